/* The schedule of templates/transposition.hip: the main output runs along `n`, and other tensors along `m`.
 */
#include "codegen/cost.h"
#include "codegen/schedule/schedule.h"

enum {
    GPU_THREADS = 128,
    /* What a thread's patch may take, and how much straight-line code it may become. */
    PATCH_REGISTERS = 80,
    PATCH_INSTRUCTIONS = 2048,
    MOST_REGROUPED_BYTES = 32 << 10,
};

/* The layout's innermost axes, up to the first of `others`. */
static ir_axes inner_axes_before(const hf_layout *layout, ir_axes others) {
    ir_axes axes = 0;
    for (int place = IR_RANK - 1; place >= 0 && !ir_has_axis(others, layout->axes[place]); place--)
        axes |= 1U << layout->axes[place];
    return axes;
}

static bool patch_is_too_large(const hf_schedule *s) {
    int along_m = s->vectors[HF_SCOPE_ACROSS].width, along_n = s->vectors[HF_SCOPE_BODY].width, registers = 0,
        instructions = 0;
    for (int i = 0; i < s->accesses.count; i++) {
        const hf_access *access = &s->accesses.items[i];
        if (access->scope == HF_SCOPE_ACROSS)
            registers += along_n * hf_vector_registers(s, access);
        else if (!hf_is_store(s, access))
            registers += (s->bundles[HF_BUNDLE_M].axis_count &&
                                  access->steps[HF_BUNDLE_M][s->bundles[HF_BUNDLE_M].axis_count - 1].stride
                              ? along_m
                              : 1) *
                         hf_vector_registers(s, access);
    }
    for (ir_value value = 0; value < s->region.program->instructions.count; value++)
        instructions += ir_opcodes[ir_at(s->region.program, value)->opcode].cost;
    return along_m * along_n > 1 &&
           (registers > PATCH_REGISTERS || instructions * along_m * along_n > PATCH_INSTRUCTIONS);
}

/* Shares a wave's lanes between the two directions so that both touch long stretches of memory. */
static int choose_lanes_along_n(const hf_schedule *s, int n_bytes, int m_bytes) {
    int lanes = 1;
    while (lanes < s->chip->wave_size && lanes * n_bytes < s->chip->wave_size / (2 * lanes) * m_bytes &&
           (int64_t)lanes * s->vectors[HF_SCOPE_BODY].width < s->bundles[HF_BUNDLE_N].size)
        lanes *= 2;
    return lanes;
}

/* Whether the outputs along n are one whole access for each thread, and a wave's row of them less than a
 * line. */
static bool should_regroup(const hf_schedule *s, const hf_access *main, int lanes_n, int waves_n) {
    int stores = 0;
    for (int i = 0; i < s->accesses.count; i++)
        stores += s->accesses.items[i].scope == HF_SCOPE_BODY && hf_is_store(s, &s->accesses.items[i]);
    const ir_instruction *store = ir_at(s->region.program, main->value);
    return stores == 1 && hf_is_store(s, main) && hf_dtype_bytes(store->type) > 1 && waves_n > 1 &&
           s->vectors[HF_SCOPE_BODY].width * hf_dtype_bytes(store->type) == HF_WIDEST_ACCESS_BYTES &&
           lanes_n * HF_WIDEST_ACCESS_BYTES < HF_GPU_LINE_BYTES &&
           s->threads * s->vectors[HF_SCOPE_ACROSS].width * HF_WIDEST_ACCESS_BYTES <= MOST_REGROUPED_BYTES;
}

void hf_schedule_transposition(hf_schedule *s, const hf_access *main, const hf_access *across) {
    ir_shape shape = s->region.domain.shape;
    hf_layout along_n = hf_access_layout(s, main), along_m = hf_access_layout(s, across);
    ir_axes n_axes = inner_axes_before(&along_n, 1U << hf_inner_axis(&along_m, shape)) & ir_long_axes(shape);
    ir_axes m_axes = inner_axes_before(&along_m, n_axes) & ir_long_axes(shape);
    for (int i = 0; i < s->accesses.count; i++) {
        hf_access *access = &s->accesses.items[i];
        hf_layout layout = hf_access_layout(s, access);
        if (layout.weight > 1 && ir_has_axis(m_axes, hf_inner_axis(&layout, shape)))
            access->scope = HF_SCOPE_ACROSS;
    }
    hf_bundle_axes(s, HF_BUNDLE_BATCH, "batch", ~(m_axes | n_axes), &along_n);
    hf_bundle_axes(s, HF_BUNDLE_M, "m", m_axes, &along_m);
    hf_bundle_axes(s, HF_BUNDLE_N, "n", n_axes, &along_n);
    hf_choose_vector(s, HF_SCOPE_BODY, HF_BUNDLE_N, main);
    hf_choose_vector(s, HF_SCOPE_ACROSS, HF_BUNDLE_M, across);

    int *n_width = &s->vectors[HF_SCOPE_BODY].width, *m_width = &s->vectors[HF_SCOPE_ACROSS].width;
    bool is_host = s->chip->vendor == HF_VENDOR_CPU;
    while (!is_host && patch_is_too_large(s))
        *(*m_width >= *n_width ? m_width : n_width) /= 2;
    int wave = s->chip->wave_size;
    int lanes_n = choose_lanes_along_n(s, *n_width * along_n.element_bytes, *m_width * along_m.element_bytes);
    s->threads = is_host ? 1 : hf_block_threads(s, GPU_THREADS);
    int waves_n = hf_power_of_two(hf_ceil_div(s->bundles[HF_BUNDLE_N].size, (int64_t)lanes_n * *n_width), 1,
                                  s->threads / wave);
    int64_t tile_n = (int64_t)waves_n * lanes_n * *n_width,
            tile_m = (int64_t)s->threads / waves_n / lanes_n * *m_width;
    s->blocks = s->bundles[HF_BUNDLE_BATCH].size * hf_ceil_div(s->bundles[HF_BUNDLE_M].size, tile_m) *
                hf_ceil_div(s->bundles[HF_BUNDLE_N].size, tile_n);
    bool regroups = should_regroup(s, main, lanes_n, waves_n);
    s->shared_bytes = regroups ? s->threads * *m_width * HF_WIDEST_ACCESS_BYTES : 0;
    hf_set_parameter(s, "REGROUPS", regroups);
    hf_set_parameter(s, "VECTOR_M", *m_width);
    hf_set_parameter(s, "VECTOR_N", *n_width);
    hf_set_parameter(s, "LANES_N", lanes_n);
    hf_set_parameter(s, "WAVES_N", waves_n);
}
