#include "codegen/schedule/wave_grid.h"

#include "codegen/cost.h"

enum { PADDING_BYTES = 16, STAGING_PADDING = 8, EPILOGUE_REGISTERS = 16, SWATH = 8 };

static int element_bytes(const hf_schedule *s) {
    return hf_dtype_bytes(s->contraction->element);
}

static int total_bytes(const hf_schedule *s) {
    return hf_dtype_bytes(s->contraction->contract.type);
}

static bool is_tf32(const hf_schedule *s) {
    return s->contraction->element == HF_FLOAT && s->knobs.values[HF_KNOB_TF32] && hf_unit_has_tf32(s->chip);
}

static const char *unit_type(const hf_schedule *s) {
    static const char *const names[] = {
        [HF_MATRIX_NONE] = "OuterProduct",    [HF_MATRIX_MFMA] = "Mfma",
        [HF_MATRIX_WMMA_GFX11] = "WmmaGfx11", [HF_MATRIX_WMMA_GFX12] = "WmmaGfx12",
        [HF_MATRIX_MMA_SYNC] = "MmaSync",
    };
    hf_arena *arena = s->region.program->arena;
    hf_matrix_unit unit = s->contraction->matrix_unit;
    return hf_arena_printf(arena, "%s<%s, Total%s>", names[unit], is_tf32(s) ? "tf32" : "Element",
                           unit == HF_MATRIX_MFMA ? hf_arena_printf(arena, ", %d", s->chip->cdna) : "");
}

static void choose_matrix_unit(hf_schedule *s) {
    hf_contraction *c = s->contraction;
    c->element = c->product.type;
    if (hf_is_fp8_operand(c->element) && !hf_unit_multiplies(s->chip, c->element))
        c->element = HF_HALF;
    c->matrix_unit =
        is_tf32(s) || hf_unit_multiplies(s->chip, c->element) ? s->chip->matrix_unit : HF_MATRIX_NONE;
    c->unit = unit_type(s);
}

/* Gathering a fragment from single bytes costs more than turning does, even where that forgoes an
 * asynchronous copy. */
static bool turns_operands(const hf_schedule *s) {
    hf_matrix_unit unit = s->contraction->matrix_unit;
    return unit == HF_MATRIX_MFMA || (unit != HF_MATRIX_NONE && element_bytes(s) == 1);
}

/* A lane's reads must each lie within a piece of 16 bytes. */
static bool is_swizzled(const hf_schedule *s) {
    return s->contraction->matrix_unit == HF_MATRIX_MMA_SYNC || turns_operands(s);
}

static void plan_operand(hf_schedule *s, int index) {
    hf_operand *operand = &s->contraction->operands[index];
    int scope = HF_SCOPE_A + index, side_bundle = index ? HF_BUNDLE_N : HF_BUNDLE_M;
    const hf_access *main = hf_main_access(s, scope, false);
    hf_choose_vector(s, scope, operand->runs_along_depth ? HF_BUNDLE_K : side_bundle, main);
    s->vectors[scope].width = (int)hf_min(s->vectors[scope].width, 16 / element_bytes(s));
    int bytes = s->vectors[scope].width * element_bytes(s);
    operand->is_copied = s->chip->has_async_copy && main && main->value == operand->value &&
                         s->contraction->element == s->contraction->product.type && bytes >= 4 &&
                         hf_vector_alignment(s, main) == bytes &&
                         (operand->runs_along_depth || !turns_operands(s));
}

void hf_plan_feeding(hf_schedule *s) {
    s->vectors[HF_SCOPE_BODY].width = (int)hf_min(s->vectors[HF_SCOPE_BODY].width, 8);
    choose_matrix_unit(s);
    for (int operand = 0; operand <= s->contraction->product.accumulators; operand++)
        plan_operand(s, operand);
}

static int thread_count(const hf_schedule *s, hf_wave_grid grid) {
    return grid.waves_m * grid.waves_n * s->chip->wave_size;
}

static int tile_n(const hf_schedule *s, hf_wave_grid grid) {
    return grid.columns / s->contraction->product.accumulators;
}

int64_t hf_grid_blocks(const hf_schedule *s, hf_wave_grid grid) {
    const hf_product *product = &s->contraction->product;
    return product->batches * hf_ceil_div(product->m, grid.m) * hf_ceil_div(product->n, tile_n(s, grid));
}

int hf_grid_tile_bytes(const hf_schedule *s, hf_wave_grid grid, int side) {
    int padding = is_swizzled(s) ? 0 : PADDING_BYTES, extent = side ? grid.columns : grid.m;
    return s->contraction->operands[side].runs_along_depth
               ? extent * (grid.depth_bytes + padding)
               : grid.depth_bytes / element_bytes(s) * (extent * element_bytes(s) + padding);
}

int hf_grid_staging_bytes(const hf_schedule *s, hf_wave_grid grid) {
    return grid.waves_m * HF_FRAGMENT_SIDE * (grid.columns + STAGING_PADDING) * total_bytes(s);
}

int hf_grid_shared_bytes(const hf_schedule *s, hf_wave_grid grid) {
    int64_t stage = hf_grid_tile_bytes(s, grid, 0) + hf_grid_tile_bytes(s, grid, 1);
    int64_t crossing =
        (int64_t)grid.waves_m * grid.waves_n * tile_n(s, grid) * hf_totals_bytes(s, HF_LEVEL_CROSSING);
    return (int)hf_max(stage * grid.stages, hf_max(hf_grid_staging_bytes(s, grid), crossing));
}

int hf_grid_sum_registers(const hf_schedule *s, hf_wave_grid grid) {
    return grid.m * grid.columns / thread_count(s, grid) * total_bytes(s) / 4;
}

int64_t hf_grid_fetch_registers(const hf_schedule *s, hf_wave_grid grid) {
    int64_t registers = 0;
    for (int operand = 0; operand <= s->contraction->product.accumulators; operand++) {
        int scope = HF_SCOPE_A + operand;
        int64_t side = operand ? tile_n(s, grid) : grid.m;
        int64_t vectors = side * (grid.depth_bytes / element_bytes(s)) / s->vectors[scope].width;
        /* Two more for each address, and one for each coordinate that may leave its range, other than the
         * vector's own. */
        registers += hf_ceil_div(vectors, thread_count(s, grid)) *
                     (2 + hf_guard_count(s, scope) - hf_has_cut_vectors(s, scope) +
                      (s->contraction->operands[operand].is_copied ? 0 : hf_loaded_registers(s, scope)));
    }
    return registers;
}

bool hf_grid_is_allowed(const hf_schedule *s, hf_wave_grid grid) {
    const hf_tile_rules *rules = &s->contraction->rules;
    int n = tile_n(s, grid);
    return (!rules->m || grid.m == rules->m) && (!rules->n || n == rules->n) && n >= rules->n_multiple &&
           (!rules->spans_row || n >= s->contraction->product.n) && hf_max(grid.m, n) <= rules->longest_side;
}

/* No tile has fewer rows than a fragment. */
bool hf_grid_is_half_padding(const hf_schedule *s, hf_wave_grid grid) {
    return (grid.m > HF_FRAGMENT_SIDE && 2 * s->contraction->product.m <= grid.m) ||
           2 * s->contraction->product.n <= tile_n(s, grid);
}

/* A thread that has one vector of each row loads only once what all rows share, unless guards hide that. */
static int epilogue_chunks(const hf_schedule *s, hf_wave_grid grid) {
    bool shares_loads = s->contraction->loop == HF_LOOP_HALO && !hf_guard_count(s, HF_SCOPE_BODY) &&
                        tile_n(s, grid) <= s->vectors[HF_SCOPE_BODY].width * s->chip->wave_size;
    int registers = hf_loaded_registers(s, HF_SCOPE_BODY);
    for (int i = 0; shares_loads && i < s->accesses.count; i++) {
        const hf_access *access = &s->accesses.items[i];
        if (access->scope == HF_SCOPE_BODY && !hf_is_store(s, access) &&
            !hf_moves_along(s, access, HF_BUNDLE_M))
            registers -= hf_vector_registers(s, access);
    }
    return hf_power_of_two(EPILOGUE_REGISTERS / hf_max(1, registers) / 2 + 1, 1, 4);
}

void hf_use_grid(hf_schedule *s, hf_main_loop loop, hf_wave_grid grid) {
    s->contraction->loop = loop;
    s->threads = thread_count(s, grid);
    s->blocks = hf_set_tile(s, grid.m, tile_n(s, grid), SWATH);
    s->shared_bytes = hf_grid_shared_bytes(s, grid);
    hf_set_parameter(s, "TILE_K", grid.depth_bytes / element_bytes(s));
    hf_set_parameter(s, "WAVES_M", grid.waves_m);
    hf_set_parameter(s, "STAGES", grid.stages);
    hf_set_parameter(s, "CHIPLETS", s->chip->chiplets);
    hf_set_parameter(s, "IS_SWIZZLED", is_swizzled(s));
    hf_set_parameter(s, "TURNS_OPERANDS", turns_operands(s));
    hf_set_parameter(s, "IS_TF32", is_tf32(s));
    hf_set_parameter(s, "EPILOGUE_CHUNKS", epilogue_chunks(s, grid));
}
