/* What all main loops of attention have in common: the operands, the indices, and the form's parameters. */
#include "codegen/schedule/attention.h"

#include "codegen/cost.h"

enum { TRADED_VECTOR = 8 };

static ir_role role_on(bool is_of_keys, int side) {
    static const ir_role roles[2][2] = {{IR_Q, IR_DO}, {IR_K, IR_V}};
    return roles[is_of_keys][side];
}

ir_role hf_own_role(const hf_attention_schedule *a, int side) {
    return role_on(a->owns_keys, side);
}

ir_role hf_other_role(const hf_attention_schedule *a, int side) {
    return role_on(!a->owns_keys, side);
}

bool hf_side_is_multiplied(const hf_attention_schedule *a, int side) {
    return side == 0 || a->multiplies_second;
}

int hf_attention_depth(const hf_attention_schedule *a, hf_attention_tiling tiling, int side) {
    return (int)hf_ceil_div(a->sizes[side], tiling.grain) * tiling.grain;
}

int hf_attention_tile_rows(hf_attention_tiling tiling) {
    return tiling.own_rows * tiling.fragments * tiling.waves;
}

static void find_attends(hf_schedule *s) {
    hf_attention_schedule *a = s->attention;
    const ir_program *p = s->region.program;
    a->sums[0] = a->sums[1] = IR_NONE;
    for (ir_value value = 0; value < p->instructions.count; value++) {
        const ir_instruction *attend = ir_at(p, value);
        if (attend->opcode != IR_ATTEND)
            continue;
        ir_attention_form form = attend->attention->form;
        if (form != IR_SCORE_GRADIENT)
            a->sums[form == IR_FORWARD || form == IR_VALUE_GRADIENT] = value;
        if (attend->operand_count > a->attend.operand_count)
            a->attend = *attend;
    }
    a->attention = a->attend.attention;
    a->roles = ir_roles_of(&a->attend);
    a->owns_keys = hf_attention_owns_keys(a->attention);
    a->sums_scores = a->attention->form == IR_SCORE_GRADIENT;
    a->multiplies_second = a->sums_scores || a->sums[0] != IR_NONE;
    a->pack = hf_attention_pack(p, &a->attend);
    a->packs = ir_elements(ir_collapse(a->attend.shape, 3U << IR_ROW_AXIS)) / a->attend.splits / a->pack;
    a->own_rows = a->attend.shape.dims[IR_ROW_AXIS] * a->pack;
    int64_t heads =
        a->owns_keys ? a->attention->scores.dims[IR_HEAD_AXIS] / a->attend.shape.dims[IR_HEAD_AXIS] : 1;
    a->group = hf_common_factor(heads, hf_common_factor(hf_heads_sharing(p, &a->attend, IR_K),
                                                        hf_heads_sharing(p, &a->attend, IR_V)));
    a->rounds = heads / a->group;
}

bool *hf_function_values(const hf_schedule *s, ir_role role) {
    const ir_program *p = s->region.program;
    bool *is_needed = HF_NEW(p->arena, bool, p->instructions.count);
    if (s->attention->roles.of[role] != IR_NONE)
        is_needed[s->attention->roles.of[role]] = true;
    ir_mark_needed(p, NULL, is_needed);
    return is_needed;
}

bool *hf_result_values(const hf_schedule *s, int scope) {
    const ir_program *p = s->region.program;
    bool *is_needed = HF_NEW(p->arena, bool, p->instructions.count);
    bool *is_given = HF_NEW(p->arena, bool, p->instructions.count);
    for (ir_value value = 0; value < p->instructions.count; value++) {
        const ir_instruction *instruction = ir_at(p, value);
        is_given[value] = instruction->opcode == IR_ATTEND || instruction->opcode == IR_ROW_TOTAL;
        is_needed[value] =
            instruction->opcode == IR_STORE &&
            ir_same_shape(instruction->shape, s->region.domain.shape) == (scope == HF_SCOPE_BODY);
    }
    ir_mark_needed(p, is_given, is_needed);
    return is_needed;
}

static void add_accesses(hf_schedule *s) {
    hf_attention_schedule *a = s->attention;
    const bool *in_body = hf_result_values(s, HF_SCOPE_BODY), *in_rows = hf_result_values(s, HF_SCOPE_KEPT);
    const bool *in_function[IR_Q];
    for (ir_role role = IR_LOGIT; role < IR_Q; role++)
        in_function[role] = hf_function_values(s, role);
    for (ir_value value = 0; value < s->region.program->instructions.count; value++) {
        bool in_scores = false;
        for (ir_role role = IR_LOGIT; role < IR_Q; role++)
            in_scores |= in_function[role][value];
        if (in_body[value])
            hf_add_access(s, HF_SCOPE_BODY, value);
        if (in_rows[value])
            hf_add_access(s, HF_SCOPE_KEPT, value);
        if (in_scores)
            hf_add_access(s, HF_SCOPE_SCORES, value);
    }
    int next = s->accesses.count;
    for (ir_role role = IR_Q; role < IR_ROLE_COUNT; role++)
        if (a->roles.of[role] != IR_NONE)
            hf_add_access(s, HF_SCOPE_TENSORS, a->roles.of[role]);
    for (ir_role role = IR_Q; role < IR_ROLE_COUNT; role++)
        if (a->roles.of[role] != IR_NONE)
            a->tensors[role].access = &s->accesses.items[next++];
}

static bool loads_along(const hf_schedule *s, const hf_access *access, int bundle) {
    return access->scope == HF_SCOPE_SCORES && hf_access_buffer(s, access) &&
           hf_moves_along(s, access, bundle);
}

bool hf_function_loads(const hf_schedule *s, ir_role role) {
    const bool *is_needed = hf_function_values(s, role);
    for (const hf_access *access = s->accesses.items; access < s->accesses.items + s->accesses.count;
         access++)
        if (is_needed[access->value] &&
            (loads_along(s, access, HF_BUNDLE_QUERY) || loads_along(s, access, HF_BUNDLE_KEY)))
            return true;
    return false;
}

int hf_function_registers(const hf_schedule *s) {
    /* Scores share a block of Philox for dropout, but each draw has its own. */
    int count = ir_has_opcode(s->region.program, IR_RANDOM) + 3 * ir_has_opcode(s->region.program, IR_DRAW);
    for (const hf_access *access = s->accesses.items; access < s->accesses.items + s->accesses.count;
         access++)
        count += loads_along(s, access, s->attention->owns_keys ? HF_BUNDLE_QUERY : HF_BUNDLE_KEY);
    return 2 * count;
}

#define IN(scope) (1U << HF_SCOPE_##scope)

/* A bundle of one axis, whatever its size, along which only some scopes move. */
static void set_axis(hf_schedule *s, int bundle, const char *name, int64_t size, int axis, unsigned scopes) {
    s->bundles[bundle] = (hf_bundle){.name = name, .size = size, .axis_count = 1, .sizes = {size}};
    for (hf_access *access = s->accesses.items; access < s->accesses.items + s->accesses.count; access++)
        if (scopes >> access->scope & 1)
            access->steps[bundle][0] = hf_access_step(s, access, axis);
}

static void make_bundles(hf_schedule *s) {
    const hf_attention_schedule *a = s->attention;
    const int64_t *scores = a->attention->scores.dims, *results = a->attend.shape.dims;
    ir_axes batch_axes = ir_long_axes(a->attention->scores) % (1U << IR_HEAD_AXIS);
    hf_layout row_major = hf_access_layout(s, NULL);
    if (batch_axes & ~(1U << IR_BATCH_AXIS))
        hf_bundle_axes(s, HF_BUNDLE_BATCH, "batch", batch_axes, &row_major);
    else
        set_axis(s, HF_BUNDLE_BATCH, "batch", scores[IR_BATCH_AXIS], IR_BATCH_AXIS, ~0U);
    set_axis(s, HF_BUNDLE_HEAD, "head", results[IR_HEAD_AXIS], IR_HEAD_AXIS, ~0U);
    set_axis(s, HF_BUNDLE_QUERY, "query", scores[IR_ROW_AXIS], IR_ROW_AXIS, IN(SCORES));
    set_axis(s, HF_BUNDLE_KEY, "key", scores[IR_COLUMN_AXIS], IR_COLUMN_AXIS, IN(SCORES));
    set_axis(s, HF_BUNDLE_ROW, "row", results[IR_ROW_AXIS], IR_ROW_AXIS, IN(BODY) | IN(KEPT));
    set_axis(s, HF_BUNDLE_COLUMN, "column", results[IR_COLUMN_AXIS], IR_COLUMN_AXIS, IN(BODY));
    set_axis(s, HF_BUNDLE_KEY_SPLIT, "split", a->attend.splits, 0,
             a->attend.splits > 1 ? IN(BODY) | IN(KEPT) : 0);
    s->vectors[HF_SCOPE_KEPT] = s->vectors[HF_SCOPE_SCORES] = (hf_vector){.width = 1};
}

static void describe_rows(hf_schedule *s, ir_role role) {
    hf_attention_schedule *a = s->attention;
    hf_rows *rows = &a->tensors[role];
    const ir_buffer *buffer = hf_access_buffer(s, rows->access);
    if (role == IR_QUERY_LENGTHS || role == IR_KEY_LENGTHS) {
        rows->access->steps[HF_BUNDLE_BATCH][0] = (hf_step){.stride = ir_list_stride(buffer)};
        rows->access->steps[HF_BUNDLE_HEAD][0] = (hf_step){0};
        return;
    }
    int64_t sharers = hf_heads_sharing(s->region.program, &a->attend, role);
    hf_step *head = &rows->access->steps[HF_BUNDLE_HEAD][0];
    head->run = head->stride && sharers > 1 ? sharers : 0;

    bool is_turned = role == IR_K && a->attention->has_keys_as_columns;
    int down = is_turned ? IR_COLUMN_AXIS : IR_ROW_AXIS, across = is_turned ? IR_ROW_AXIS : IR_COLUMN_AXIS;
    rows->count = buffer->shape.dims[down];
    rows->size = buffer->shape.dims[across];
    rows->row_stride = buffer->strides[down];
    rows->column_stride = buffer->strides[across];
    int64_t distances = HF_WIDEST_ACCESS_BYTES | buffer->alignment;
    for (int axis = 0; axis < IR_RANK; axis++)
        distances |= axis == across ? 0 : buffer->strides[axis] * hf_dtype_bytes(buffer->type);
    rows->alignment = rows->column_stride == 1 || rows->size == 1 ? (int)(distances & -distances) : 0;
}

/* Lanes that have pairs of 16-bit results trade them, to store 16 bytes each. */
static bool trades_results(const hf_schedule *s) {
    const hf_attention_schedule *a = s->attention;
    bool trades = a->tiling.vector == 2 && a->tiling.strip == 16 && !a->sums_scores &&
                  hf_fitting_width(s, HF_SCOPE_BODY, HF_BUNDLE_COLUMN) >= TRADED_VECTOR &&
                  hf_attention_depth(a, a->tiling, a->sums[1] != IR_NONE) % (4 * TRADED_VECTOR) == 0;
    int stores = 0;
    for (const hf_access *access = s->accesses.items; access < s->accesses.items + s->accesses.count;
         access++) {
        if (access->scope != HF_SCOPE_BODY)
            continue;
        stores += hf_is_store(s, access);
        trades &= hf_is_store(s, access) ? hf_dtype_bytes(hf_access_buffer(s, access)->type) == 2 &&
                                               hf_inner_step(s, access, HF_BUNDLE_COLUMN).stride == 1
                                         : !hf_moves_along(s, access, HF_BUNDLE_COLUMN);
    }
    return trades && stores;
}

void hf_use_attention_tiling(hf_schedule *s, hf_main_loop loop, hf_attention_tiling tiling) {
    hf_attention_schedule *a = s->attention;
    a->loop = loop;
    a->tiling = tiling;
    a->row_tiles = hf_ceil_div(a->own_rows, hf_attention_tile_rows(tiling));
    a->splits =
        a->sums_scores ? hf_ceil_div(a->attend.shape.dims[IR_COLUMN_AXIS], tiling.step) : a->attend.splits;
    s->blocks = a->tiles = a->packs * a->row_tiles * a->splits;
    bool trades = trades_results(s);
    int width = trades ? TRADED_VECTOR
                       : (int)hf_min(tiling.vector, hf_fitting_width(s, HF_SCOPE_BODY, HF_BUNDLE_COLUMN));
    s->vectors[HF_SCOPE_BODY] = (hf_vector){.bundle = HF_BUNDLE_COLUMN, .width = width};

    hf_set_parameter(s, "TILE_M", hf_attention_tile_rows(tiling));
    hf_set_parameter(s, "TILE_N", tiling.step);
    hf_set_parameter(s, "DEPTH_0", hf_attention_depth(a, tiling, 0));
    hf_set_parameter(s, "DEPTH_1", hf_attention_depth(a, tiling, 1));
    hf_set_parameter(s, "FRAGMENTS", tiling.fragments);
    hf_set_parameter(s, "VECTOR", width);
    hf_set_parameter(s, "TRADES", trades);
    hf_set_parameter(s, "PIECES", a->pieces);
    hf_set_parameter(s, "READS_TOTALS_EARLY", a->reads_totals_early);
}

static void set_form(hf_schedule *s) {
    const hf_attention_schedule *a = s->attention;
    hf_set_parameter(s, "OWNS_KEYS", a->owns_keys);
    hf_set_parameter(s, "SUMS_0", a->sums[0] != IR_NONE);
    hf_set_parameter(s, "SUMS_1", a->sums[1] != IR_NONE);
    hf_set_parameter(s, "SUMS_SCORES", a->sums_scores);
    hf_set_parameter(s, "PACK", a->pack);
    hf_set_parameter(s, "GROUP", (int)a->group);
    hf_set_parameter(s, "ROUNDS", (int)a->rounds);
    hf_set_parameter(s, "IS_SPLIT", a->attend.splits > 1);
    hf_set_parameter(s, "IS_BOTTOM_RIGHT", a->attention->is_bottom_right);
    hf_set_parameter(s, "IS_SCALED", a->attention->scale != 1);
    hf_set_parameter(s, "HAS_FACTOR", a->roles.of[IR_FACTOR] != IR_NONE);
    hf_set_parameter(s, "HAS_TERM", a->roles.of[IR_TERM] != IR_NONE);
    hf_set_parameter(s, "HAS_WEIGHT", a->roles.of[IR_WEIGHT] != IR_NONE);
}

void hf_schedule_attention(hf_schedule *s) {
    hf_attention_schedule *a = s->attention = HF_NEW(s->region.program->arena, hf_attention_schedule, 1);
    find_attends(s);
    add_accesses(s);
    make_bundles(s);
    for (ir_role role = IR_Q; role < IR_ROLE_COUNT; role++)
        if (a->tensors[role].access)
            describe_rows(s, role);
    for (int side = 0; side < 2; side++)
        a->sizes[side] = (int)a->tensors[hf_other_role(a, side)].size;

    a->element = a->attention->element;
    a->matrix_unit = a->attend.type == HF_FLOAT && hf_unit_multiplies(s->chip, a->element)
                         ? s->chip->matrix_unit
                         : HF_MATRIX_NONE;
    /* Half has 11 of a float's 24 bits, and its sign gains one more for the next piece. */
    a->pieces = !a->attention->has_wide_weights || !a->matrix_unit ? 1 : a->element == HF_HALF ? 2 : 3;
    set_form(s);
    if (!hf_schedule_cpu_attention(s) && !hf_schedule_hopper_attention(s))
        hf_schedule_general_attention(s);
}
