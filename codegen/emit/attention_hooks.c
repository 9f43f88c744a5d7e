/* The hooks that the main loops of attention share. */
#include "codegen/cost.h"
#include "codegen/emit/emitter.h"
#include "codegen/schedule/attention.h"

static const char *argument_of(emitter *e, ir_role role, const char *name, int64_t value) {
    return emit_index_argument(e, hf_arena_printf(e->arena, "%s_%s", ir_role_names[role], name), value);
}

static void print_pages(emitter *e, ir_role role) {
    const hf_rows *container = &e->schedule->attention->tensors[role == IR_K_PAGES ? IR_K : IR_V];
    const char *size = hf_arena_printf(e->arena, "%s_page_size", ir_role_names[role]);
    emit_divisor_argument(e, size, container->count);
    hf_text_printf(
        &e->hooks,
        "    HF_INLINE static Divisor page_size(const Args &args) { return args.%s; }\n"
        "    HF_INLINE static index_t last_page(const Args &args) { return %s; }\n",
        size,
        argument_of(e, role, "last_page",
                    hf_min(hf_access_buffer(e->schedule, container->access)->shape.dims[IR_BATCH_AXIS] - 1,
                           INT32_MAX)));
}

static void print_tensor(emitter *e, ir_role role) {
    const hf_rows *rows = &e->schedule->attention->tensors[role];
    if (!rows->access) {
        hf_text_printf(&e->hooks, "struct Tensor%s : Absent {};\n\n", ir_role_names[role]);
        return;
    }
    bool has_size = role <= IR_DO;
    hf_text_printf(
        &e->hooks,
        "struct Tensor%s {\n    typedef %s Type;\n"
        "    static constexpr int EXISTS = 1, SIZE = %d, ALIGNMENT = %d, RUNS_ALONG_ROWS = %d;\n"
        "    HF_INLINE static const Type *start(const Args &args, index_t batch, index_t head) {\n",
        ir_role_names[role], emit_type(e, rows->access->value), has_size ? (int)rows->size : 0,
        has_size ? rows->alignment : 0, has_size && !rows->alignment && rows->row_stride == 1);
    const char *offset = emit_offset(e, rows->access);
    hf_text_printf(&e->hooks, "    return &%s[%s];\n    }\n", emit_pointer_argument(e, rows->access->value),
                   offset);
    hf_text_printf(&e->hooks, "    HF_INLINE static index_t row_stride(const Args &args) { return %s; }\n",
                   argument_of(e, role, "row_stride", rows->row_stride));
    hf_text_printf(&e->hooks, "    HF_INLINE static index_t column_stride(const Args &args) { return %s; }\n",
                   has_size && rows->alignment ? "1"
                                               : argument_of(e, role, "column_stride", rows->column_stride));
    if (role == IR_K_PAGES || role == IR_V_PAGES)
        print_pages(e, role);
    if (rows->access->description)
        emit_box_of_rows(e, rows->access);
    hf_text_append(&e->hooks, "};\n\n");
}

static const char **given_values(const emitter *e) {
    static const char *const scores[] = {[IR_PEAK] = "peak", [IR_MASS] = "mass", [IR_RAW_SCORE] = "score"};
    const char **given = HF_NEW(e->arena, const char *, e->program->instructions.count);
    for (ir_value value = 0; value < e->program->instructions.count; value++) {
        const ir_instruction *instruction = ir_at(e->program, value);
        if (instruction->opcode == IR_SCORE)
            given[value] = scores[instruction->subject];
        if (instruction->opcode == IR_ROW_TOTAL)
            given[value] = instruction->subject == IR_PEAK ? "totals.peak" : "totals.mass";
        if (instruction->opcode == IR_ATTEND)
            given[value] = value == e->schedule->attention->sums[1] ? "sums.at[1]" : "sums.at[0]";
    }
    return given;
}

static void print_function(emitter *e, ir_role role) {
    ir_value result = e->schedule->attention->roles.of[role];
    hf_text_printf(&e->hooks, "constexpr bool %s_loads = %d;\n", ir_role_names[role],
                   hf_function_loads(e->schedule, role));
    hf_text_printf(
        &e->hooks,
        "HF_INLINE Total %s(const Args &args, Spot spot, Total score, Total peak = 0, Total mass = 0)",
        ir_role_names[role]);
    if (result == IR_NONE) {
        hf_text_append(&e->hooks, " { return 1; }\n\n");
        return;
    }
    hf_text_append(&e->hooks, " {\n    const auto [batch, head, query, key] = spot;\n"
                              "    constexpr int e = 0;\n    ScoreInputs<1> in;\n");
    bool *is_needed = hf_function_values(e->schedule, role);
    emit_loads(e, HF_SCOPE_SCORES, is_needed);
    emit_values(e, is_needed, given_values(e));
    hf_text_printf(&e->hooks, "    return v%d;\n}\n\n", result);
}

static void print_results(emitter *e, int scope, const char *suffix, const char *types, const char *indices) {
    emit_packs(e, hf_arena_printf(e->arena, "%sInputs", types), scope, false);
    emit_packs(e, hf_arena_printf(e->arena, "%sOutputs", types), scope, true);
    emit_moves(e, scope, suffix, types, indices);
    hf_text_printf(
        &e->hooks,
        "template <int WIDTH>\nHF_INLINE void compute%s(const Args &args, const %sInputs<WIDTH> &in, int e, "
        "Registers<Total, 2> sums, RowTotals totals, %sOutputs<WIDTH> &out) {\n",
        suffix, types, types);
    emit_values(e, hf_result_values(e->schedule, scope), given_values(e));
    hf_text_append(&e->hooks, "}\n\n");
}

/* Only where tiles differ in their work is there a reason to pair them, or to mix packs. The other rows of
 * the mixed ones are to fit the cache. */
static void add_order(emitter *e) {
    enum { MIXED_ROWS_PER_CORE = 384 };
    const hf_attention_schedule *a = e->schedule->attention;
    bool is_uneven = a->attention->right_bound < IR_UNBOUNDED;
    int64_t mixed = hf_ceil_div((int64_t)MIXED_ROWS_PER_CORE * e->schedule->chip->cores,
                                a->row_tiles * hf_attention_tile_rows(a->tiling));
    int64_t zigzag = is_uneven ? hf_max(0, a->packs - mixed) / 2 * 2 : a->packs;
    emit_index_argument(e, "tiles", a->tiles);
    emit_index_argument(e, "pairs", is_uneven ? zigzag * a->row_tiles / 2 : 0);
    emit_divisor_argument(e, "splits", a->splits);
    emit_divisor_argument(e, "row_tiles", a->row_tiles);
    emit_index_argument(e, "zigzag_packs", zigzag);
    emit_divisor_argument(e, "last_packs", hf_max(1, a->packs - zigzag));
}

static void add_arguments(emitter *e) {
    const hf_attention_schedule *a = e->schedule->attention;
    const int64_t *results = a->attend.shape.dims;
    add_order(e);
    emit_divisor_argument(e, "packs_per_batch", results[IR_HEAD_AXIS] / a->pack);
    emit_index_argument(e, "heads", a->attention->scores.dims[IR_HEAD_AXIS]);
    emit_index_argument(e, "batch_period", results[IR_BATCH_AXIS]);
    emit_index_argument(e, "column_period",
                        hf_ceil_div(results[IR_COLUMN_AXIS], a->tiling.step) * a->tiling.step);
    emit_index_argument(e, "left_bound", a->attention->left_bound);
    emit_index_argument(e, "right_bound", a->attention->right_bound);
    emit_real_argument(e, "scale", a->attend.type, a->attention->scale);
}

void emit_attention_hooks(emitter *e) {
    const hf_attention_schedule *a = e->schedule->attention;
    add_arguments(e);
    hf_text_printf(
        &e->hooks,
        "typedef %s Element;\ntypedef %s Total;\ntypedef %s Layout;\ntypedef Totals<Total> RowTotals;\n\n",
        hf_dtype_describe(a->element)->kernel_name, hf_dtype_describe(a->attend.type)->kernel_name,
        a->layout);
    for (ir_role role = IR_Q; role < IR_ROLE_COUNT; role++)
        print_tensor(e, role);
    emit_packs(e, "ScoreInputs", HF_SCOPE_SCORES, false);
    for (ir_role role = IR_LOGIT; role < IR_Q; role++)
        print_function(e, role);
    print_results(e, HF_SCOPE_BODY, "", "",
                  "index_t split, index_t batch, index_t head, index_t row, index_t column, bool is_live");
    print_results(e, HF_SCOPE_KEPT, "_row", "Row",
                  "index_t split, index_t batch, index_t head, index_t row, bool is_live");
    if (a->loop == HF_LOOP_HOPPER)
        emit_attention_instructions(e);
}
