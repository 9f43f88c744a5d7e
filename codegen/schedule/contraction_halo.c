/* The schedule of templates/contraction_halo.hip. The loops over pixels are cut into patches, and further
 * loops, which make the indices line and tap, run over a patch's halo. */
#include "codegen/cost.h"
#include "codegen/halo.h"
#include "codegen/schedule/wave_grid.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEP_BYTES = 64,
    LEAST_COLUMNS = 32,
    MOST_HALO_REGISTERS = 64,
    MOST_HELD_REGISTERS = 120,
};

static int64_t distance_along(const hf_schedule *s, const ir_coordinate *coordinate) {
    const hf_access *main = hf_main_access(s, HF_SCOPE_A, false);
    return main ? llabs(hf_access_step(s, main, coordinate->axis).stride) : 0;
}

/* How a block loads a halo: each thread stays at some places of a line, and walks down the lines. */
typedef struct halo_walk {
    int count, coordinates[IR_MAX_COORDINATES]; /* outermost first */
    int64_t lines;                              /* above 1, they run along the first coordinate */
    int64_t share;                              /* the elements of one thread */
} halo_walk;

/* The coordinates that a halo spans, in the order of the image's memory. */
static halo_walk sort_coordinates(const hf_schedule *s, const hf_halo *halo) {
    const ir_coordinate *all = s->contraction->contract.nest->coordinates;
    halo_walk walk = {.lines = 1};
    for (int i = 0; i < s->contraction->contract.nest->coordinate_count; i++) {
        if (halo->extents[i] == 1)
            continue;
        int place = walk.count++;
        for (; place > 0 && distance_along(s, &all[walk.coordinates[place - 1]]) < distance_along(s, &all[i]);
             place--)
            walk.coordinates[place] = walk.coordinates[place - 1];
        walk.coordinates[place] = i;
    }
    return walk;
}

/* Neighbouring threads must keep enough neighbours in memory to fill a sector. */
static halo_walk choose_walk(const hf_schedule *s, const hf_halo *halo) {
    enum { LEAST_RUN = 16, LOCATING = 6 /* a place in a line costs as much as so many loads */ };
    const halo_walk sorted = sort_coordinates(s, halo);
    int64_t threads = (int64_t)HF_HALO_WAVES * s->chip->wave_size, least = INT64_MAX, run = halo->elements;
    halo_walk best = sorted;
    for (int first = 0; first < sorted.count; first++) {
        halo_walk walk = sorted;
        run /= halo->extents[sorted.coordinates[first]];
        if (run >= LEAST_RUN) {
            memmove(walk.coordinates + 1, walk.coordinates, (size_t)first * sizeof *walk.coordinates);
            walk.coordinates[0] = sorted.coordinates[first];
            walk.lines = halo->extents[walk.coordinates[0]];
        }
        int64_t line = halo->elements / walk.lines, places = hf_ceil_div(line, threads);
        walk.share = places * hf_ceil_div(walk.lines, hf_max(1, threads / line));
        if (walk.share + LOCATING * places < least) {
            least = walk.share + LOCATING * places;
            best = walk;
        }
    }
    return best;
}

/* A further coordinate, the nest's last, tells where in the halo a pixel meets a term. */
static void cut_into_patches(hf_schedule *s, const hf_halo *halo, const halo_walk *walk) {
    hf_contraction *c = s->contraction;
    ir_nest *nest = HF_NEW(s->region.program->arena, ir_nest, 1);
    *nest = *c->contract.nest;
    unsigned image = 1U << halo->image;
    const int *sorted = walk->coordinates, count = walk->count;
    for (int i = 0; i < nest->loop_count; i++)
        if (nest->loops[i].tensors & image && !hf_is_window_loop(halo, &nest->loops[i]))
            c->roles[i] = HF_ROLE_BATCH;
    for (int side = 0; side < HF_SLIDES; side++)
        hf_cut_loop(c, nest, halo->loops[side], halo->sides[side], halo->sums_pixels ? HF_ROLE_K : HF_ROLE_M);

    int place = ir_add_coordinate(nest, (ir_coordinate){.limit = halo->elements, .guarded = image});
    for (int i = 0; i < nest->loop_count; i++)
        for (int j = 0; j < count && (c->roles[i] == HF_ROLE_M || c->roles[i] == HF_ROLE_K); j++)
            nest->loops[i].steps[place] =
                nest->loops[i].steps[place] * halo->extents[sorted[j]] + nest->loops[i].steps[sorted[j]];
    hf_replace_nest(s, nest);
    /* These stay within the reach of the others, and so need no further guard. */
    for (int j = 0; j < count; j++) {
        c->roles[nest->loop_count] = j == 0 && walk->lines > 1 ? HF_ROLE_LINE : HF_ROLE_TAP;
        ir_add_loop(nest, halo->extents[sorted[j]], image)->steps[sorted[j]] = 1;
    }
}

static int round_up(int64_t value, int grain) {
    return (int)hf_ceil_div(value, grain) * grain;
}

static hf_wave_grid choose_grid(const hf_schedule *s, const hf_halo *halo) {
    const hf_contraction *c = s->contraction;
    int64_t rows = (int64_t)halo->sides[HF_DOWN] * halo->sides[HF_ACROSS];
    if (halo->sums_pixels)
        rows = hf_ceil_div(halo->terms, hf_ceil_div(halo->terms, HF_HALO_ROWS));
    int waves_m = hf_power_of_two(hf_ceil_div(rows, HF_FRAGMENT_SIDE), 2, HF_HALO_WAVES);
    bool has_long_filters =
        !halo->sums_pixels &&
        halo->terms * hf_dtype_bytes(c->product.type) * HF_HALO_COLUMNS > s->chip->shared_bytes / 3;
    return (hf_wave_grid){.m = round_up(rows, waves_m * HF_FRAGMENT_SIDE),
                          .columns = hf_power_of_two(c->product.n, LEAST_COLUMNS,
                                                     has_long_filters ? LEAST_COLUMNS : HF_HALO_COLUMNS),
                          .depth_bytes = STEP_BYTES,
                          .waves_m = waves_m,
                          .waves_n = HF_HALO_WAVES / waves_m,
                          .stages = halo->sums_pixels && s->chip->has_async_copy ? 2 : 1};
}

/* As the template's struct Shared has it. */
static int shared_bytes(const hf_schedule *s, const hf_halo *halo, hf_wave_grid grid, int steps) {
    enum { PIECE = 16 };
    int element_bytes = hf_dtype_bytes(s->contraction->product.type);
    int halo_bytes = round_up(halo->elements * element_bytes, PIECE);
    return (int)hf_max(halo_bytes, hf_grid_staging_bytes(s, grid)) + halo_bytes +
           steps * (STEP_BYTES / element_bytes * (int)sizeof(uint32_t) +
                    grid.stages * hf_grid_tile_bytes(s, grid, 1));
}

const hf_access *hf_place_in_halo(const hf_schedule *s) {
    const ir_nest *nest = s->contraction->contract.nest;
    const hf_access *place = s->accesses.items;
    while (place->guard != &nest->coordinates[nest->coordinate_count - 1])
        place++;
    return place;
}

static int64_t place_of_term(const hf_schedule *s, const hf_access *place, int64_t k) {
    const hf_bundle *terms = &s->bundles[HF_BUNDLE_K];
    int64_t offset = 0;
    for (int axis = terms->axis_count - 1; axis >= 0; k /= terms->sizes[axis--])
        offset += k % terms->sizes[axis] * place->steps[HF_BUNDLE_K][axis].stride;
    return offset;
}

/* Shared memory limits this loop, and a word costs it no more than half of one. */
static int find_paired_terms(const hf_schedule *s, int steps) {
    enum { BLOCK = 8, MOST_UNROLLED_STEPS = 7 };
    const hf_contraction *c = s->contraction;
    const hf_access *place = hf_place_in_halo(s);
    if (c->matrix_unit != HF_MATRIX_MMA_SYNC || hf_dtype_bytes(c->element) != 2 ||
        steps > MOST_UNROLLED_STEPS || hf_guard_count(s, HF_SCOPE_B))
        return 0;
    for (int axis = 0; axis < s->bundles[HF_BUNDLE_M].axis_count; axis++)
        if (place->steps[HF_BUNDLE_M][axis].stride % 2)
            return 0;
    int64_t terms = s->bundles[HF_BUNDLE_K].size;
    int paired = (1 << steps * STEP_BYTES / 2 / BLOCK) - 1;
    for (int64_t k = 0; k < terms; k += 2)
        if (k + 1 == terms || place_of_term(s, place, k) % 2 ||
            place_of_term(s, place, k + 1) != place_of_term(s, place, k) + 1)
            paired &= ~(1 << k / BLOCK);
    return paired & ((1 << terms / BLOCK) - 1) ? paired : 0;
}

/* A lane then has whole vectors, and loads for two rows at once. */
static bool is_unstaged(const hf_schedule *s, hf_wave_grid grid) {
    enum { MOST_VECTOR_REGISTERS = 32 };
    const hf_contraction *c = s->contraction;
    return c->matrix_unit == HF_MATRIX_MMA_SYNC && grid.waves_n == 1 && grid.m == c->product.m &&
           c->operands[1].runs_along_depth && s->vectors[HF_SCOPE_BODY].width == 8 &&
           hf_loaded_registers(s, HF_SCOPE_BODY) <= MOST_VECTOR_REGISTERS;
}

bool hf_schedule_halo_loop(hf_schedule *s) {
    hf_contraction *c = s->contraction;
    hf_halo halo;
    if (!hf_has_halo(&c->contract) || !hf_find_halo(s->chip, s->region.program, &c->contract, &halo))
        return false;
    hf_wave_grid grid = choose_grid(s, &halo);
    halo_walk walk = choose_walk(s, &halo);
    int pixels = halo.sides[HF_DOWN] * halo.sides[HF_ACROSS];
    int steps = (int)hf_ceil_div((halo.sums_pixels ? pixels : halo.terms) * hf_dtype_bytes(c->product.type),
                                 STEP_BYTES);
    hf_plan_feeding(s);
    s->vectors[HF_SCOPE_A].width = 1;
    int64_t halo_registers = walk.share * hf_loaded_registers(s, HF_SCOPE_A);
    if (halo_registers + hf_grid_sum_registers(s, grid) > MOST_HELD_REGISTERS)
        grid.columns = LEAST_COLUMNS;
    if (grid.columns < c->rules.n_multiple || halo_registers > MOST_HALO_REGISTERS ||
        shared_bytes(s, &halo, grid, steps) > s->chip->shared_bytes)
        return false;

    c->loop = HF_LOOP_HALO;
    cut_into_patches(s, &halo, &walk);
    hf_lay_out_indices(s);
    s->bundles[HF_BUNDLE_TAP].name = "tap";
    s->bundles[HF_BUNDLE_LINE].name = "line";
    s->bundles[HF_BUNDLE_TAP].is_fixed = s->bundles[halo.sums_pixels ? HF_BUNDLE_K : HF_BUNDLE_M].is_fixed =
        true;
    hf_plan_feeding(s);
    s->vectors[HF_SCOPE_A] = (hf_vector){.bundle = HF_BUNDLE_TAP, .width = 1};
    c->operands[0].is_copied = false;
    hf_use_grid(s, HF_LOOP_HALO, grid);
    s->shared_bytes = shared_bytes(s, &halo, grid, steps);

    int64_t tiles = s->blocks / c->product.batches;
    int64_t shares = halo.sums_pixels ? c->contract.splits
                                      : hf_ceil_div((int64_t)s->chip->cores * HF_HALO_BLOCKS_PER_CORE, tiles);
    c->patches = halo.patches;
    c->patches_per_block = hf_ceil_div(halo.patches, shares);
    s->blocks = tiles * (halo.sums_pixels ? shares : hf_ceil_div(halo.patches, c->patches_per_block));
    hf_set_parameter(s, "LINES", (int)walk.lines);
    hf_set_parameter(s, "LINE", (int)(halo.elements / walk.lines));
    hf_set_parameter(s, "STEPS", steps);
    hf_set_parameter(s, "SUMS_PIXELS", halo.sums_pixels);
    hf_set_parameter(s, "PAIRED_TERMS", halo.sums_pixels ? 0 : find_paired_terms(s, steps));
    hf_set_parameter(s, "IS_UNSTAGED", !halo.sums_pixels && is_unstaged(s, grid));
    return true;
}
