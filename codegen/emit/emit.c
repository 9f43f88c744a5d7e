#include "codegen/emit/emit.h"

#include "codegen/cost.h"
#include "codegen/emit/emitter.h"
#include "codegen/schedule/attention.h"
#include "templates/templates.h"

#include <inttypes.h>

enum { MOST_FILES = 6 };

/* The files that come before the generated hooks, and after them. */
typedef struct template {
    const char *name, *prelude[MOST_FILES], *files[MOST_FILES];
    void (*print_hooks)(emitter *);
}
template;

static const template *template_of(const hf_schedule *s) {
    static const template regions[] = {
        [HF_ELEMENTWISE] = {"elementwise", {NULL}, {"elementwise.hip"}, emit_elementwise_hooks},
        [HF_REDUCTION] = {"reduction",
                          {"combiners.hip", "merging.hip"},
                          {"reduction.hip"},
                          emit_reduction_hooks},
        [HF_TRANSPOSITION] = {"transposition", {NULL}, {"transposition.hip"}, emit_transposition_hooks},
        [HF_PACKING] = {"packing", {NULL}, {"packing.hip"}, emit_packing_hooks},
    };
    static const template main_loops[] = {
        [HF_LOOP_GENERAL] = {"contraction",
                             {"combiners.hip", "merging.hip", "matrix.hip"},
                             {"places.hip", "epilogue.hip", "feeding.hip", "staging.hip", "contraction.hip"},
                             emit_contraction_hooks},
        [HF_LOOP_CDNA] = {"contraction_cdna",
                          {"combiners.hip", "merging.hip", "matrix.hip"},
                          {"places.hip", "epilogue.hip", "feeding.hip", "staging.hip",
                           "contraction_cdna.hip"},
                          emit_contraction_hooks},
        [HF_LOOP_CPU] = {"contraction_cpu",
                         {"combiners.hip", "merging.hip", "simd.hip"},
                         {"places.hip", "epilogue.hip", "panels.hip", "sweeping.hip", "contraction_cpu.hip"},
                         emit_contraction_hooks},
        [HF_LOOP_DIRECT] = {"contraction_direct",
                            {"combiners.hip", "merging.hip"},
                            {"places.hip", "epilogue.hip", "contraction_direct.hip"},
                            emit_contraction_hooks},
        [HF_LOOP_STENCIL] = {"contraction_stencil",
                             {"combiners.hip", "merging.hip"},
                             {"places.hip", "epilogue.hip", "contraction_stencil.hip"},
                             emit_contraction_hooks},
        [HF_LOOP_HALO] = {"contraction_halo",
                          {"combiners.hip", "merging.hip", "matrix.hip"},
                          {"places.hip", "epilogue.hip", "feeding.hip", "staging.hip",
                           "contraction_halo.hip"},
                          emit_contraction_hooks},
        [HF_LOOP_HOPPER] = {"contraction_hopper",
                            {"combiners.hip", "merging.hip", "hopper.hip"},
                            {"places.hip", "epilogue.hip", "ring.hip", "slabs.hip", "exchange.hip",
                             "contraction_hopper.hip"},
                            emit_contraction_hooks},
    };
    static const template attention_loops[] = {
        [HF_LOOP_GENERAL] = {"attention",
                             {"matrix.hip", "strips.hip", "operands.hip"},
                             {"band.hip", "scores.hip", "results.hip", "forms.hip", "buffers.hip",
                              "attention.hip"},
                             emit_attention_hooks},
        [HF_LOOP_CPU] = {"attention_cpu",
                         {"simd.hip", "strips.hip", "operands.hip"},
                         {"band.hip", "scores.hip", "results.hip", "forms.hip", "attention_cpu.hip"},
                         emit_attention_hooks},
        [HF_LOOP_HOPPER] = {"attention_hopper",
                            {"hopper.hip", "strips.hip", "operands.hip"},
                            {"band.hip", "scores.hip", "results.hip", "forms.hip", "boxes.hip",
                             "attention_hopper.hip"},
                            emit_attention_hooks},
    };
    if (s->attention)
        return &attention_loops[s->attention->loop];
    return s->contraction ? &main_loops[s->contraction->loop] : &regions[s->region.domain.kind];
}

/* A NULL-ended list. */
static const char *const *lowest_layer(const hf_target *target) {
    static const char *const layers[][3] = {
        [HF_VENDOR_AMD] = {"clang.hip", "amd.hip"},
        [HF_VENDOR_NVIDIA] = {"nvidia.hip"},
    };
    static const char *const cpu[] = {"clang.hip", "host_math.hip", "cpu.hip", NULL};
    static const char *const simulator[] = {"clang.hip", "host_math.hip", "host_abi.h", "sim.hip", NULL};
    if (target->is_simulated)
        return simulator;
    return target->chip.vendor == HF_VENDOR_CPU ? cpu : layers[target->chip.vendor];
}

static void append_file(hf_text *source, const char *name) {
    if (!name)
        return;
    hf_text_append(source, hf_template(name));
    hf_text_append(source, "\n");
}

static void append_prelude(hf_text *source, const emitter *e, const hf_target *target) {
    append_file(source, "types.hip");
    hf_text_printf(source, "typedef u%d index_t;\nconstexpr int WAVE = %d, GRID_WIDTH = %d;\n\n",
                   8 * e->index_bytes, target->chip.wave_size, HF_GRID_WIDTH);
    for (const char *const *file = lowest_layer(target); *file; file++)
        append_file(source, *file);
    append_file(source, "narrow.hip");
    append_file(source, "elements.hip");
    append_file(source, "memory.hip");
    append_file(source, hf_has_packed_access(e->schedule) ? "packed.hip" : NULL);
    for (int i = 0; i < MOST_FILES; i++)
        append_file(source, template_of(e->schedule)->prelude[i]);
    bool is_random = ir_has_opcode(e->program, IR_RANDOM) || ir_has_opcode(e->program, IR_DRAW);
    append_file(source, is_random ? "random.hip" : NULL);
    if ((e->schedule->contraction && e->schedule->contraction->matrix_unit != HF_MATRIX_NONE) ||
        (e->schedule->attention && e->schedule->attention->matrix_unit != HF_MATRIX_NONE))
        append_file(source, target->chip.vendor == HF_VENDOR_AMD ? "matrix_amd.hip" : "matrix_nvidia.hip");
}

/* 32 bits serve where no offset, index or count of threads reaches 2^31, overshoot at the edges included. */
static int index_bytes(const hf_schedule *s) {
    const int64_t limit = INT32_MAX, overshoot = 1 << 26;
    bool fits = s->blocks <= limit / s->threads && !hf_has_long_offsets(s);
    if (s->contraction && s->contraction->loop == HF_LOOP_DIRECT)
        fits &= s->contraction->product.batches * s->contraction->product.m * s->contraction->product.n <=
                limit - overshoot;
    for (int bundle = 0; bundle < HF_MAX_BUNDLES; bundle++)
        fits &= s->bundles[bundle].size <= limit - overshoot;
    for (int i = 0; i < s->accesses.count; i++) {
        if (s->accesses.items[i].guard) {
            const ir_nest *nest = s->contraction->contract.nest;
            ir_range range = ir_coordinate_range(nest, (int)(s->accesses.items[i].guard - nest->coordinates));
            fits &= range.lowest >= -limit && range.highest <= limit;
        }
    }
    return fits ? 4 : 8;
}

static hf_status describe_launch(const emitter *e, hf_launch *launch) {
    enum { MOST_GRID_ROWS = 65535 };
    const hf_schedule *s = e->schedule;
    int64_t columns = e->index_bytes == 4 ? s->blocks : hf_min(s->blocks, HF_GRID_WIDTH);
    int64_t rows = hf_ceil_div(s->blocks, columns);
    if (rows > MOST_GRID_ROWS)
        return hf_fail(HF_NOT_SUPPORTED,
                       "a kernel would need %" PRId64 " blocks, more than a launch can have", s->blocks);
    if (e->arguments.count > HF_MAX_ARGUMENT_BYTES)
        return hf_fail(HF_NOT_SUPPORTED,
                       "a kernel would need %d bytes of arguments, more than a launch can have",
                       e->arguments.count);

    if (s->shared_bytes > s->chip->shared_bytes)
        return hf_fail(HF_INTERNAL_ERROR,
                       "a kernel would need %d bytes of shared memory, more than the chip has",
                       s->shared_bytes);

    hf_text summary = {.arena = e->arena};
    ir_print_shape(s->region.domain.shape, &summary);
    if (s->cluster > 1)
        hf_text_printf(&summary, " CLUSTER=%d", s->cluster);
    for (int i = 0; i < s->parameters.count; i++)
        if (s->parameters.items[i].value)
            hf_text_printf(&summary, " %s=%d", s->parameters.items[i].name, s->parameters.items[i].value);
    *launch = (hf_launch){.geometry = {.grid = {(uint32_t)columns, (uint32_t)rows},
                                       .threads = (uint32_t)s->threads,
                                       .shared_bytes = (uint32_t)s->shared_bytes,
                                       .tile_maps = e->tile_maps,
                                       .persistent_cluster = s->is_persistent ? (uint32_t)s->cluster : 0},
                          .argument_bytes = e->arguments.count,
                          .patch_count = e->patches.count,
                          .arguments = e->arguments.items,
                          .patches = e->patches.items,
                          .template_name = template_of(s)->name,
                          .summary = summary.chars};
    return HF_OK;
}

hf_status hf_emit(const hf_schedule *schedule, const hf_target *target, const char **source,
                  hf_launch *launch) {
    hf_arena *arena = schedule->region.program->arena;
    emitter e = {.schedule = schedule,
                 .program = schedule->region.program,
                 .arena = arena,
                 .index_bytes = index_bytes(schedule),
                 .fields = {.arena = arena},
                 .hooks = {.arena = arena}};
    /* The launch expects these first. */
    for (int i = 0; i < schedule->accesses.count; i++) {
        const hf_description *description = schedule->accesses.items[i].description;
        if (description && description->walk != HF_WALK_PIECES) {
            emit_map_argument(&e, &schedule->accesses.items[i]);
            e.tile_maps++;
        }
    }
    for (int bundle = 0; bundle < HF_MAX_BUNDLES && schedule->bundles[bundle].name; bundle++)
        emit_index_argument(&e, hf_arena_printf(arena, "%s_size", schedule->bundles[bundle].name),
                            schedule->bundles[bundle].size);
    emit_index_argument(&e, "reversed_blocks", schedule->region.is_reversed ? schedule->blocks : 0);
    template_of(schedule)->print_hooks(&e);
    /* The struct is aligned like a tile map, or else like the pointer that every kernel has. */
    while (e.arguments.count % (e.tile_maps ? HF_TILE_MAP_BYTES / 2 : 8))
        HF_PUSH(arena, e.arguments, 0);

    hf_text text = {.arena = arena};
    append_prelude(&text, &e, target);
    hf_text_printf(
        &text,
        "// Generated for this kernel.\nconstexpr int THREADS = %d;\nconstexpr int SHARED_BYTES = %d;\n",
        schedule->threads, schedule->shared_bytes);
    hf_text_printf(&text, "constexpr int CLUSTER = %d;\n", schedule->cluster);
    if (schedule->cluster > 1)
        hf_text_append(&text, "#undef HF_CLUSTER\n#define HF_CLUSTER __cluster_dims__(CLUSTER, 1, 1)\n");
    if (schedule->least_resident_blocks)
        hf_text_printf(&text, "#undef HF_BOUNDS\n#define HF_BOUNDS __launch_bounds__(THREADS, %d)\n",
                       schedule->least_resident_blocks);
    for (int i = 0; i < schedule->parameters.count; i++)
        hf_text_printf(&text, "constexpr int %s = %d;\n", schedule->parameters.items[i].name,
                       schedule->parameters.items[i].value);
    hf_text_printf(&text, "\nstruct Args {\n%s};\nstatic_assert(sizeof(Args) == %d);\n\n%s", e.fields.chars,
                   e.arguments.count, e.hooks.chars);
    for (int i = 0; i < MOST_FILES; i++)
        append_file(&text, template_of(schedule)->files[i]);
    *source = text.chars;
    return describe_launch(&e, launch);
}
