/* The schedule of templates/attention_hopper.hip. It takes attention whose rows the copy engine can walk and
 * the matrix instruction can multiply as they lie. */
#include "codegen/cost.h"
#include "codegen/schedule/attention.h"
#include "codegen/schedule/hopper.h"

#include <math.h>

enum {
    TEAM_WAVES = 4,
    TEAM_ROWS = TEAM_WAVES * HF_WAVE_ROWS,
    BOX_COLUMNS = HF_STEP_BYTES / 2,
    LONGEST_STEP = 128,
    MOST_STAGES = 4,
    /* A lone team is bound by memory, which is slower with more than this under way to each core. */
    LONE_TEAM_BYTES = 128 << 10,
    SPARE_REGISTERS = 32, /* beyond a crew's budget, for totals that are read early */
    BARRIER_BYTES = 16,   /* of a stage */
};

/* A block has a feeding team, and some that compute. */
static const struct crew {
    int feeding, computing; /* the registers of a lane */
    int budget;             /* for the sums, the scores and the weights */
    int shortest_steps[2];  /* that pay, with one product of scores and with two */
    double narrow_cost;     /* of a row with narrow heads, where more teams hide more of the softmax */
} crews[] = {
    [1] = {24, 240, 192, {32, 32}, 0},
    [2] = {24, 240, 192, {32, 32}, 1},
    [3] = {32, 160, 128, {128, 64}, 0.82},
    [4] = {24, 112, 80, {64, 64}, 0.89},
};

typedef struct design {
    hf_attention_tiling tiling;
    int stages, own_stages;
    bool overlaps;
} design;

/* A ragged tensor has no known end, and a page may be shorter than a box. */
static hf_description *describe_rows(const hf_schedule *s, ir_role role, int box_rows) {
    const hf_attention_schedule *a = s->attention;
    const hf_rows *rows = &a->tensors[role];
    const ir_buffer *buffer = hf_access_buffer(s, rows->access);
    hf_description *result = hf_new_description(s, rows->access);
    bool is_paged =
        (role == IR_K && a->tensors[IR_K_PAGES].access) || (role == IR_V && a->tensors[IR_V_PAGES].access);
    if (!result || is_paged || buffer->offset_multiplier || buffer->type != a->element ||
        !hf_walks_evenly(s, rows->access, HF_BUNDLE_BATCH))
        return NULL;
    hf_tile_map *map = &result->map;
    map->rank = 4;
    int pack = role == IR_Q ? a->pack : 1, row_axis = pack > 1 ? 2 : 1, head_axis = 3 - row_axis;
    map->box[0] = BOX_COLUMNS;
    map->box[1] = (uint32_t)(pack > 1 ? pack : box_rows);
    map->more_planes = (uint16_t)(pack > 1 ? box_rows / pack - 1 : 0);
    map->swizzle_bytes = HF_STEP_BYTES;
    map->loads_whole_rows = true;
    bool is_walkable = hf_set_map_axis(map, 0, rows->size, (hf_step){.stride = rows->column_stride}) &&
                       hf_set_map_axis(map, row_axis, rows->count, (hf_step){.stride = rows->row_stride}) &&
                       hf_set_map_axis(map, head_axis, buffer->shape.dims[IR_HEAD_AXIS],
                                       (hf_step){.stride = buffer->strides[IR_HEAD_AXIS]}) &&
                       hf_set_map_axis(map, 3, s->bundles[HF_BUNDLE_BATCH].size,
                                       hf_inner_step(s, rows->access, HF_BUNDLE_BATCH));
    bool fills_packs =
        pack == 1 || ((int64_t)map->sizes[head_axis] == a->attention->scores.dims[IR_HEAD_AXIS] &&
                      (box_rows % pack == 0 || a->own_rows <= box_rows));
    return is_walkable && fills_packs && (int64_t)map->sizes[row_axis] == rows->count ? result : NULL;
}

static int shared_bytes(const hf_attention_schedule *a, design d) {
    int own = BARRIER_BYTES,
        stage = 2 * BARRIER_BYTES + (a->owns_keys ? 2 * d.tiling.step * (int)sizeof(float) : 0);
    for (int side = 0; side < 2; side++) {
        int row_bytes = hf_attention_depth(a, d.tiling, side) * hf_dtype_bytes(a->element);
        own += hf_side_is_multiplied(a, side) ? hf_attention_tile_rows(d.tiling) * row_bytes : 0;
        stage += d.tiling.step * row_bytes;
    }
    return d.own_stages * own + d.stages * stage;
}

/* A lane has half a register for each column of a wave's results. Weights take the place of their scores,
 * unless they stay while the next ones are made. */
static int registers(const hf_schedule *s, design d) {
    const hf_attention_schedule *a = s->attention;
    int columns = d.tiling.step * (1 + a->multiplies_second + hf_function_registers(s) / 2) +
                  d.tiling.step / 2 * (a->pieces - !d.overlaps);
    for (int side = 0; side < 2; side++)
        columns += a->sums[side] != IR_NONE ? hf_attention_depth(a, d.tiling, side) : 0;
    /* The budget leaves no room for arithmetic on the scores, or for long indices. */
    bool is_plain =
        ir_at(s->region.program, a->roles.of[IR_LOGIT])->opcode == IR_SCORE && !hf_has_long_offsets(s);
    return columns / 2 + (is_plain ? 0 : 8);
}

static bool design_for_teams(const hf_schedule *s, int teams, design *d) {
    const hf_attention_schedule *a = s->attention;
    *d = (design){.tiling = {.own_rows = HF_WAVE_ROWS,
                             .strip = 16,
                             .vector = 2,
                             .fragments = 1,
                             .waves = teams * TEAM_WAVES,
                             .step = LONGEST_STEP,
                             .grain = BOX_COLUMNS},
                  .stages = 2,
                  .own_stages = 1,
                  .overlaps = a->attention->form == IR_FORWARD && a->roles.of[IR_WEIGHT] == IR_NONE};
    while (registers(s, *d) > crews[teams].budget || shared_bytes(a, *d) > s->chip->shared_bytes)
        if ((d->tiling.step /= 2) < crews[teams].shortest_steps[a->multiplies_second])
            return false;
    /* The next tile's own rows come first, and then steps further ahead. */
    design more = *d;
    more.own_stages = 2;
    int step_bytes = d->tiling.step * (a->sizes[0] + a->sizes[1]) * hf_dtype_bytes(a->element);
    int most =
        teams > 1 ? MOST_STAGES : (int)hf_min(MOST_STAGES, hf_max(d->stages, LONE_TEAM_BYTES / step_bytes));
    for (; more.stages <= most && shared_bytes(a, more) <= s->chip->shared_bytes; more.stages++)
        *d = more;
    return true;
}

/* Taller tiles have more padding, fill the chip less evenly, and meet more keys beyond a mask's edge. */
static double narrow_cost(const hf_schedule *s, int teams) {
    const hf_attention_schedule *a = s->attention;
    int rows = teams * TEAM_ROWS;
    double tiles = (double)(a->packs * a->attend.splits * hf_ceil_div(a->own_rows, rows));
    bool is_uneven = a->attention->right_bound < IR_UNBOUNDED;
    return crews[teams].narrow_cost * rows * ceil(tiles / s->chip->cores) *
           (double)(is_uneven ? hf_keys_in_band(a->attention, a->own_rows / a->pack) + rows : 1);
}

static bool choose_design(const hf_schedule *s, design *d) {
    const hf_attention_schedule *a = s->attention;
    int best = a->own_rows > TEAM_ROWS ? 2 : 1, most = hf_knob_or(s, HF_KNOB_TILE, INT32_MAX) / TEAM_ROWS;
    bool is_narrow = hf_max(a->sizes[0], a->sizes[1]) <= BOX_COLUMNS;
    if (best == 2 && is_narrow && !a->owns_keys && !a->tensors[IR_BLOCK_MASK].access)
        for (int teams = 3; teams < HF_COUNT(crews) && teams <= most; teams++)
            if (narrow_cost(s, teams) < narrow_cost(s, best) && design_for_teams(s, teams, d))
                best = teams;
    return most >= 2 && design_for_teams(s, best, d);
}

bool hf_schedule_hopper_attention(hf_schedule *s) {
    hf_attention_schedule *a = s->attention;
    design d;
    if (!s->chip->has_wgmma || !a->matrix_unit || a->sums_scores || a->rounds > 1 || !choose_design(s, &d))
        return false;
    const ir_role moved[] = {hf_other_role(a, 0), hf_other_role(a, 1), hf_own_role(a, 0), hf_own_role(a, 1)};
    hf_description *descriptions[HF_COUNT(moved)];
    int count = HF_COUNT(moved) - !a->multiplies_second, teams = d.tiling.waves / TEAM_WAVES;
    for (int i = 0; i < count; i++)
        if (!(descriptions[i] = describe_rows(s, moved[i], i < 2 ? d.tiling.step : teams * TEAM_ROWS)))
            return false;
    for (int i = 0; i < count; i++)
        a->tensors[moved[i]].access->description = descriptions[i];

    a->matrix_unit = HF_MATRIX_NONE;
    a->reads_totals_early =
        a->owns_keys && registers(s, d) + d.tiling.step / 2 <= crews[teams].budget + SPARE_REGISTERS;
    a->layout = "RowStrips<Element>";
    s->threads = (teams + 1) * TEAM_WAVES * s->chip->wave_size;
    s->shared_bytes = shared_bytes(a, d);
    hf_use_attention_tiling(s, HF_LOOP_HOPPER, d.tiling);
    s->blocks = hf_min(s->blocks, 2L * s->chip->cores);
    s->is_persistent = true;
    hf_set_parameter(s, "STAGES", d.stages);
    hf_set_parameter(s, "OWN_STAGES", d.own_stages);
    hf_set_parameter(s, "OVERLAPS", d.overlaps);
    hf_set_parameter(s, "FEEDING_REGISTERS", crews[teams].feeding);
    hf_set_parameter(s, "COMPUTING_REGISTERS", crews[teams].computing);
    return true;
}
