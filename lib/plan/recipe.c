#include "lib/plan/recipe.h"

#include "lib/base/log.h"
#include "lib/device/device.h"
#include "lib/graph/json.h"
#include "lib/plan/counters.h"
#include "lib/plan/stored.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hf_recipe hf_recipe_of(const hf_graph *graph, hf_key graph_key, const hf_target *target,
                       hf_plan_options options) {
    hf_key key = hf_key_with(hf_key_with(graph_key, target->name), hf_generator);
    hf_label keyed = hf_plan_options_format(
        options.is_tuned ? (hf_plan_options){.is_unaligned = options.is_unaligned} : options);
    key = hf_key_with(hf_key_with(key, hf_compiler_options(target)), keyed.chars);
    return (hf_recipe){
        .design = {.graph = graph, .target = target, .options = options}, .graph_key = graph_key, .key = key};
}

void hf_recipe_free(hf_recipe *recipe) {
    hf_arena_free(&recipe->arena);
}

/* A plan's bytes in the cache are its options as a string, and then its blueprint. */
typedef struct entry {
    hf_plan_options options;
    const char *blueprint;
    size_t size;
} entry;

static const void *encode_entry(hf_recipe *recipe, const char *options, size_t *size) {
    size_t head = strlen(options) + 1, tail;
    const void *blueprint = hf_blueprint_encode(&recipe->blueprint, &recipe->arena, &tail);
    char *bytes = blueprint ? hf_arena_alloc(&recipe->arena, head + tail, 1) : NULL;
    if (!bytes)
        return NULL;
    memcpy(bytes, options, head);
    memcpy(bytes + head, blueprint, tail);
    *size = head + tail;
    return bytes;
}

static bool find_entry(hf_recipe *recipe, hf_cache *cache, entry *found) {
    const void *bytes;
    size_t size;
    if (!hf_cache_find_plan(cache, recipe->key, &recipe->arena, &bytes, &size) || !memchr(bytes, '\0', size))
        return false;
    size_t head = strlen(bytes) + 1;
    *found = (entry){.blueprint = (const char *)bytes + head, .size = size - head};
    return hf_plan_options_parse(bytes, &found->options) == HF_OK;
}

bool hf_recipe_find(hf_recipe *recipe, hf_cache *cache, hf_arena *arena, hf_blueprint *blueprint) {
    entry found;
    if (!find_entry(recipe, cache, &found) || (recipe->design.options.is_tuned && !found.options.is_tuned))
        return false;
    if (found.options.is_tuned)
        recipe->design.options = found.options;
    return hf_blueprint_decode(found.blueprint, found.size, recipe->design.graph->tensors.count, arena,
                               blueprint);
}

bool hf_recipe_is_cached(hf_recipe *recipe, hf_cache *cache) {
    hf_blueprint stored;
    bool is_whole = hf_recipe_find(recipe, cache, &recipe->arena, &stored);
    for (int kernel = 0; is_whole && kernel < stored.kernel_count; kernel++)
        is_whole =
            hf_cache_find_kernel(cache, stored.kernels[kernel].key, &recipe->arena, &(hf_cached_kernel){0});
    return is_whole;
}

hf_status hf_recipe_design(hf_recipe *recipe) {
    return hf_design_blueprint(&recipe->design, &recipe->arena, &recipe->blueprint);
}

typedef struct compile_queue {
    const hf_recipe *recipe;
    int count;
    const int *kernels;
    hf_binary *binaries;
    atomic_int next, status;
    char message[2048]; /* of the first failure, since messages are kept per thread */
} compile_queue;

static void *compile_from_queue(void *context) {
    compile_queue *queue = context;
    const hf_target *target = queue->recipe->design.target;
    for (int index = queue->next++; index < queue->count && queue->status == HF_OK; index = queue->next++) {
        const hf_kernel_source *kernel = &queue->recipe->blueprint.kernels[queue->kernels[index]];
        hf_binary binary;
        hf_status status = hf_compile(target, kernel->source, &binary);
        if (status == HF_OK) {
            queue->binaries[index] = binary;
            hf_count(HF_KERNELS_COMPILED);
            hf_log(HIPDNN_SEV_INFO, "compiled kernel %s for %s in %.0f ms", hf_key_to_hex(kernel->key).chars,
                   target->name, 1e3 * binary.compile_seconds);
        } else if (atomic_compare_exchange_strong(&queue->status, &(int){HF_OK}, (int)status)) {
            snprintf(queue->message, sizeof queue->message, "%s", hf_error_message());
        }
    }
    return NULL;
}

static int useful_threads(const hf_target *target) {
    bool is_serialized =
        target->chip.vendor == HF_VENDOR_AMD && !target->is_simulated; /* by hipRTC's own lock */
    return is_serialized ? 1 : hf_usable_cores();
}

hf_status hf_recipe_compile(const hf_recipe *recipe, int count, const int *kernels, hf_binary *binaries) {
    enum { MOST_HELPERS = 15 };
    compile_queue queue = {.recipe = recipe, .count = count, .kernels = kernels, .binaries = binaries};
    for (int index = 0; index < count; index++)
        binaries[index] = (hf_binary){0};
    pthread_t helpers[MOST_HELPERS];
    int started = 0, threads = useful_threads(recipe->design.target);
    while (started < MOST_HELPERS && started + 1 < threads && started + 1 < count &&
           pthread_create(&helpers[started], NULL, compile_from_queue, &queue) == 0)
        started++;
    compile_from_queue(&queue);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return queue.status == HF_OK ? HF_OK : hf_fail(queue.status, "%s", queue.message);
}

hf_geometry hf_kernel_geometry(const hf_blueprint *blueprint, int kernel) {
    for (int i = 0; i < blueprint->launch_count + blueprint->detour_count; i++)
        if (blueprint->launches[i].kernel == kernel)
            return blueprint->launches[i].geometry;
    return (hf_geometry){0};
}

void hf_recipe_store_kernel(const hf_recipe *recipe, hf_cache *cache, int kernel, const hf_binary *binary) {
    hf_cache_put_kernel(
        cache, &(hf_cached_kernel){.key = recipe->blueprint.kernels[kernel].key,
                                   .target = recipe->design.target->name,
                                   .code = binary->code,
                                   .code_size = binary->size,
                                   .source = recipe->blueprint.kernels[kernel].source,
                                   .compiler = binary->compiler,
                                   .compile_seconds = binary->compile_seconds,
                                   .registers = binary->registers,
                                   .shared_bytes =
                                       (int)hf_kernel_geometry(&recipe->blueprint, kernel).shared_bytes});
}

void hf_recipe_store_plan(hf_recipe *recipe, hf_cache *cache) {
    entry old;
    if (!recipe->design.options.is_tuned && find_entry(recipe, cache, &old) && old.options.is_tuned)
        return;
    const hf_blueprint *blueprint = &recipe->blueprint;
    hf_label options = hf_plan_options_format(recipe->design.options);
    size_t size;
    const void *bytes = encode_entry(recipe, options.chars, &size);
    hf_key *keys = HF_NEW(&recipe->arena, hf_key, blueprint->kernel_count);
    char *json = NULL;
    if (!bytes || !keys || hf_graph_to_json(recipe->design.graph, &json) != HF_OK)
        return;
    for (int i = 0; i < blueprint->kernel_count; i++)
        keys[i] = blueprint->kernels[i].key;
    hf_cache_put_plan(cache, &(hf_cached_plan){.key = recipe->key,
                                               .target = recipe->design.target->name,
                                               .generator = hf_generator,
                                               .options = options.chars,
                                               .graph = json,
                                               .blueprint = bytes,
                                               .blueprint_size = size,
                                               .kernels = keys,
                                               .kernel_count = blueprint->kernel_count});
    free(json);
}
