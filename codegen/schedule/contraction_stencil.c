/* The schedule of templates/contraction_stencil.hip. It cuts the sliding loops into patches: m and tap count
 * within one, batch and k from one to the next, and n runs along the channels. */
#include "codegen/cost.h"
#include "codegen/schedule/contraction.h"

#include <stdlib.h>

enum {
    SHARED_BYTES = 32 << 10,
    LINE_CHANNELS = 64,
    MOST_ROUNDS = 8,
    BLOCKS_PER_CORE = 16,
    EPILOGUE_REGISTERS = 48
};

/* A term that the fixed operand lacks is skipped, so the sliding one needs no
 * guard against it. */
static void cut_into_patches(hf_schedule *s, const hf_stencil *stencil, const hf_patch_shape *patch) {
    hf_contraction *c = s->contraction;
    ir_nest *nest = HF_NEW(s->region.program->arena, ir_nest, 1);
    unsigned sliding = 1U << stencil->sliding, fixed = 1U << !stencil->sliding;
    *nest = *c->contract.nest;
    for (int i = 0; i < HF_SLIDES; i++) {
        hf_cut_loop(c, nest, stencil->slides[i].result_loop, patch->sides[i].results, HF_ROLE_M);
        hf_cut_loop(c, nest, stencil->slides[i].term_loop, patch->sides[i].terms, HF_ROLE_TAP);
    }
    for (int i = 0; i < nest->coordinate_count; i++)
        if (nest->coordinates[i].guarded & fixed)
            nest->coordinates[i].guarded &= ~sliding;
    hf_replace_nest(s, nest);
}

bool hf_assign_stencil_roles(hf_schedule *s) {
    hf_contraction *c = s->contraction;
    if (!hf_find_stencil(s->chip, &c->contract, &c->stencil))
        return false;
    const ir_nest *nest = c->contract.nest;
    for (int i = 0; i < nest->loop_count; i++) {
        const ir_loop *loop = &nest->loops[i];
        c->roles[i] = !(loop->tensors & IR_RESULT)                ? HF_ROLE_K
                      : hf_is_channel_loop(nest, loop)            ? HF_ROLE_N
                      : loop->tensors & 1U << !c->stencil.sliding ? HF_ROLE_GROUP
                                                                  : HF_ROLE_BATCH;
    }
    c->loop = HF_LOOP_STENCIL;
    return true;
}

static bool is_channels_last(const hf_schedule *s) {
    const hf_access *main = hf_main_operand_access(s);
    int along = s->contraction->stencil.divides_terms ? HF_BUNDLE_K : HF_BUNDLE_BATCH;
    int64_t pixel_stride = main ? llabs(hf_inner_step(s, main, along).stride) : 0;
    return !pixel_stride || hf_inner_step(s, main, HF_BUNDLE_N).stride < pixel_stride;
}

/* What is the same for each result counts once, unless guards keep the compiler from seeing that. */
static int results_at_once(const hf_schedule *s) {
    int registers = 0, count = (int)s->contraction->product.m;
    for (int i = 0; i < s->accesses.count; i++) {
        const hf_access *access = &s->accesses.items[i];
        if (access->scope <= HF_SCOPE_KEPT && !access->guard && !hf_is_store(s, access) &&
            (hf_guard_count(s, HF_SCOPE_BODY) || hf_moves_along(s, access, HF_BUNDLE_M)))
            registers += hf_vector_registers(s, access);
    }
    while (count > 1 && (s->contraction->product.m % count || count * registers > EPILOGUE_REGISTERS))
        count--;
    return count;
}

static int64_t count_patches(const hf_contraction *c) {
    int64_t patches = 1;
    for (int i = 0; i < c->contract.nest->loop_count; i++)
        patches *= c->roles[i] == HF_ROLE_BATCH ? c->contract.nest->loops[i].size : 1;
    return patches;
}

/* A block is LANES vectors of channels by as many slots as its threads fill. */
static void size_blocks(hf_schedule *s, int width, bool has_lanes) {
    hf_contraction *c = s->contraction;
    int64_t vectors = c->product.n / width, vector_bytes = (int64_t)width * hf_dtype_bytes(c->contract.type);
    int64_t terms = s->bundles[HF_BUNDLE_K].size * s->bundles[HF_BUNDLE_TAP].size;
    /* Equal shares of a larger number would start inside a cache line, and leave threads over. */
    bool has_whole_lines = !c->stencil.divides_terms && c->product.n % LINE_CHANNELS == 0;
    int64_t most_lanes = has_lanes ? (has_whole_lines ? LINE_CHANNELS : HF_STENCIL_CHANNELS) / width : 1;
    if (!c->stencil.divides_terms)
        most_lanes = hf_max(1, hf_min(most_lanes, SHARED_BYTES / vector_bytes / terms));
    int64_t tiles = hf_ceil_div(vectors, most_lanes), lanes = hf_ceil_div(vectors, tiles);
    s->threads =
        hf_power_of_two(hf_knob_or(s, HF_KNOB_THREADS, 0), HF_STENCIL_THREADS, 2 * HF_STENCIL_THREADS);
    s->shared_bytes =
        (int)(vector_bytes * (c->stencil.divides_terms ? s->threads * c->product.m : terms * lanes));

    c->patches = count_patches(c);
    int64_t slots = s->threads / lanes, columns = tiles * (c->product.batches / c->patches);
    int64_t rounds = columns * c->patches / slots / ((int64_t)s->chip->cores * BLOCKS_PER_CORE);
    c->patches_per_block = c->stencil.divides_terms ? 1 : slots * hf_min(1 + rounds, MOST_ROUNDS);
    s->blocks = columns * hf_ceil_div(c->patches, c->patches_per_block);
    if (c->stencil.divides_terms)
        s->least_resident_blocks = HF_DIVIDING_BLOCKS * HF_STENCIL_THREADS / s->threads;
    hf_set_tile(s, 1, (int)lanes * width, 1);
    hf_set_parameter(s, "SHARED_STEPS", c->stencil.divides_terms ? 0 : (int)s->bundles[HF_BUNDLE_K].size);
}

bool hf_schedule_stencil_loop(hf_schedule *s) {
    hf_contraction *c = s->contraction;
    if (c->loop != HF_LOOP_STENCIL)
        return false;
    c->element = c->contract.type;
    bool has_lanes = is_channels_last(s);
    /* The fixed operand's terms, with those of the overhang, must fit in shared memory. */
    int widest = hf_direct_width(s);
    while (!c->stencil.divides_terms && widest > hf_narrowest_vector(s, widest) &&
           widest * c->product.k * hf_dtype_bytes(c->element) > SHARED_BYTES / 2)
        widest /= 2;
    hf_patch_shape patch = hf_choose_patch(s, &c->stencil, widest, has_lanes);

    cut_into_patches(s, &c->stencil, &patch);
    hf_lay_out_indices(s);
    s->bundles[HF_BUNDLE_M].is_fixed = s->bundles[HF_BUNDLE_TAP].is_fixed = true;
    s->bundles[HF_BUNDLE_TAP].name = "tap";
    c->product.k = hf_ceil_div(s->bundles[HF_BUNDLE_K].size, c->contract.splits);
    hf_share_vector(s, patch.width);
    size_blocks(s, patch.width, has_lanes);

    static const char *const names[][4] = {{"ROWS", "TERM_ROWS", "ROW_STEP", "TERM_ROW_STEP"},
                                           {"COLUMNS", "TERM_COLUMNS", "COLUMN_STEP", "TERM_COLUMN_STEP"}};
    for (int i = 0; i < HF_SLIDES; i++) {
        hf_set_parameter(s, names[i][0], patch.sides[i].results);
        hf_set_parameter(s, names[i][1], patch.sides[i].terms);
        hf_set_parameter(s, names[i][2], patch.sides[i].result_step);
        hf_set_parameter(s, names[i][3], patch.sides[i].term_step);
    }
    hf_set_parameter(s, "SLIDING", c->stencil.sliding);
    hf_set_parameter(s, "RESULTS_AT_ONCE", c->stencil.divides_terms ? 1 : results_at_once(s));
    return true;
}
