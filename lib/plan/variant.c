/* Builds a variant with as little work as the cache allows: a stored plan whose kernels all load needs no
 * pipeline, and a new plan needs a compiler only for the kernels that no other plan has stored. */
#include "lib/plan/variant.h"

#include "lib/base/log.h"
#include "lib/base/switch.h"
#include "lib/plan/counters.h"
#include "lib/plan/recipe.h"
#include "lib/plan/stored.h"

#include <stdlib.h>
#include <string.h>

typedef struct builder {
    hf_recipe recipe;
    hf_cache *cache;
    hf_variant *variant;
} builder;

typedef struct hf_shelved_kernel {
    hf_key key;
    hf_kernel *kernel;
    struct hf_shelved_kernel *next;
} shelved_kernel;

void hf_shelf_free(hf_shelf *shelf, hf_device *device) {
    while (shelf->kernels) {
        shelved_kernel *first = shelf->kernels;
        shelf->kernels = first->next;
        hf_device_unload(device, first->kernel);
        free(first);
    }
    pthread_mutex_destroy(&shelf->mutex);
}

static bool take_from_shelf(hf_variant *variant, int kernel) {
    const shelved_kernel *found = variant->shelf ? variant->shelf->kernels : NULL;
    while (found && !hf_key_equal(found->key, variant->blueprint.kernels[kernel].key))
        found = found->next;
    if (found)
        variant->kernels[kernel] = found->kernel;
    return found != NULL;
}

static hf_status put_on_shelf(hf_variant *variant, int kernel) {
    shelved_kernel *added = malloc(sizeof *added);
    if (!added) {
        hf_device_unload(variant->device, variant->kernels[kernel]);
        return hf_out_of_memory();
    }
    *added = (shelved_kernel){variant->blueprint.kernels[kernel].key, variant->kernels[kernel],
                              variant->shelf->kernels};
    variant->shelf->kernels = added;
    return HF_OK;
}

static hf_status load(hf_variant *variant, int kernel, const void *code, size_t size) {
    hf_geometry geometry = hf_kernel_geometry(&variant->blueprint, kernel);
    HF_TRY(hf_device_load(variant->device, code, size, &geometry, &variant->kernels[kernel]));
    return variant->shelf ? put_on_shelf(variant, kernel) : HF_OK;
}

static void unload_all(hf_variant *variant) {
    for (int i = 0; variant->kernels && !variant->shelf && i < variant->blueprint.kernel_count; i++)
        if (variant->kernels[i])
            hf_device_unload(variant->device, variant->kernels[i]);
    variant->kernels = NULL;
}

typedef struct kernel_slot {
    hf_variant *variant;
    int kernel;
} kernel_slot;

static bool load_if_accepted(const hf_cached_kernel *cached, void *context) {
    const kernel_slot *slot = context;
    if (load(slot->variant, slot->kernel, cached->code, cached->code_size) == HF_OK)
        return true;
    hf_log(HIPDNN_SEV_WARN, "cached kernel %s does not load, so it counts as missing: %s",
           hf_key_to_hex(cached->key).chars, hf_error_message());
    return false;
}

static bool load_cached_kernel(builder *b, int kernel) {
    return take_from_shelf(b->variant, kernel) ||
           hf_cache_offer_kernel(b->cache, b->variant->blueprint.kernels[kernel].key, &b->recipe.arena,
                                 load_if_accepted, &(kernel_slot){b->variant, kernel});
}

static bool make_room_for_kernels(hf_variant *variant) {
    variant->kernels = HF_NEW(&variant->arena, hf_kernel *, variant->blueprint.kernel_count);
    return variant->kernels != NULL;
}

static bool load_cached_plan(builder *b) {
    hf_variant *variant = b->variant;
    bool is_whole = hf_recipe_find(&b->recipe, b->cache, &variant->arena, &variant->blueprint) &&
                    make_room_for_kernels(variant);
    for (int kernel = 0; is_whole && kernel < variant->blueprint.kernel_count; kernel++)
        is_whole = load_cached_kernel(b, kernel);
    for (int kernel = 0; is_whole && kernel < variant->blueprint.kernel_count; kernel++)
        hf_count(HF_KERNEL_HITS);
    hf_count(is_whole ? HF_PLAN_HITS : HF_PLAN_MISSES);
    if (!is_whole)
        unload_all(variant);
    return is_whole;
}

bool hf_may_compile(void) {
    return !hf_switch("HIPFUSE_NO_COMPILE", false);
}

/* What did compile is kept even if another kernel did not. */
static hf_status compile_missing(builder *b, int count, const int *missing) {
    const hf_design *design = &b->recipe.design;
    if (!hf_may_compile())
        return hf_fail(
            HF_NOT_SUPPORTED,
            "kernel %s of graph %s for %s is not in the cache, and HIPFUSE_NO_COMPILE forbids compiling it",
            hf_key_to_hex(b->recipe.blueprint.kernels[missing[0]].key).chars,
            hf_key_to_hex(b->recipe.graph_key).chars, design->target->name);
    hf_binary *binaries = HF_NEW(&b->recipe.arena, hf_binary, count);
    if (!binaries)
        return hf_out_of_memory();
    hf_status status = hf_recipe_compile(&b->recipe, count, missing, binaries);
    for (int i = 0; i < count; i++) {
        if (binaries[i].code)
            hf_recipe_store_kernel(&b->recipe, b->cache, missing[i], &binaries[i]);
        if (status == HF_OK)
            status = load(b->variant, missing[i], binaries[i].code, binaries[i].size);
        free(binaries[i].code);
    }
    b->variant->compiled_count = count;
    return status;
}

/* The variant takes the blueprint in its stored form, which sheds the IR and the sources. */
static hf_status build_plan(builder *b) {
    hf_variant *variant = b->variant;
    HF_TRY(hf_recipe_design(&b->recipe));
    const hf_blueprint *fresh = &b->recipe.blueprint;
    size_t size;
    const void *bytes = hf_blueprint_encode(fresh, &b->recipe.arena, &size);
    int *missing = HF_NEW(&b->recipe.arena, int, fresh->kernel_count), missing_count = 0;
    if (!bytes || !missing ||
        !hf_blueprint_decode(bytes, size, fresh->tensor_count, &variant->arena, &variant->blueprint) ||
        !make_room_for_kernels(variant))
        return hf_out_of_memory();

    for (int kernel = 0; kernel < fresh->kernel_count; kernel++) {
        bool is_cached = load_cached_kernel(b, kernel);
        hf_count(is_cached ? HF_KERNEL_HITS : HF_KERNEL_MISSES);
        if (!is_cached)
            missing[missing_count++] = kernel;
    }
    if (missing_count)
        HF_TRY(compile_missing(b, missing_count, missing));
    hf_recipe_store_plan(&b->recipe, b->cache);
    return HF_OK;
}

hf_status hf_variant_create(hf_device *device, const hf_graph *graph, hf_key graph_key,
                            hf_plan_options options, hf_shelf *shelf, hf_variant **variant) {
    builder b = {.recipe = hf_recipe_of(graph, graph_key, hf_device_target(device), options),
                 .cache = hf_cache_default(),
                 .variant = calloc(1, sizeof *b.variant)};
    if (!b.variant)
        return hf_out_of_memory();
    b.variant->device = device;
    b.variant->shelf = shelf;
    if (shelf)
        pthread_mutex_lock(&shelf->mutex);
    hf_status status = load_cached_plan(&b) ? HF_OK : build_plan(&b);
    if (shelf)
        pthread_mutex_unlock(&shelf->mutex);
    b.variant->options = b.recipe.design.options;
    hf_recipe_free(&b.recipe);
    if (status == HF_OK)
        *variant = b.variant;
    else
        hf_variant_destroy(b.variant);
    return status;
}

void hf_variant_destroy(hf_variant *variant) {
    if (!variant)
        return;
    unload_all(variant);
    hf_arena_free(&variant->arena);
    free(variant);
}
