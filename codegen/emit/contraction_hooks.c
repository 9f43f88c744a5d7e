/* The hooks that a contraction's main loops share. */
#include "codegen/cost.h"
#include "codegen/emit/emitter.h"
#include "codegen/schedule/contraction.h"

typedef struct operand_indices {
    const char *names, *declarations;
    /* Where many accesses differ by constants, the indices that they share make an anchor. */
    unsigned anchored_bundles;
    const char *anchored;
} operand_indices;

enum { BATCH_AND_K = 1U << HF_BUNDLE_BATCH | 1U << HF_BUNDLE_K };

static operand_indices indices_of(const hf_contraction *c, int operand) {
    if (c->loop == HF_LOOP_STENCIL)
        return (operand_indices){"anchor, m, n, tap", "Anchor anchor, index_t m, index_t n, index_t tap",
                                 BATCH_AND_K, "index_t batch, index_t k"};
    if (c->loop == HF_LOOP_DIRECT)
        return (operand_indices){.names = "batch, m, n, k",
                                 .declarations = "index_t batch, index_t m, index_t n, index_t k"};
    if (c->loop == HF_LOOP_HALO && operand == 0)
        return (operand_indices){"anchor, line", "Anchor anchor, index_t line", ~(1U << HF_BUNDLE_LINE),
                                 "index_t batch, index_t m, index_t k, index_t tap"};
    return operand ? (operand_indices){.names = "batch, n, k",
                                       .declarations = "index_t batch, index_t n, index_t k"}
                   : (operand_indices){.names = "batch, m, k",
                                       .declarations = "index_t batch, index_t m, index_t k"};
}

/* Where an operand is absent, as in the padding, it is zero whatever its prologue would make of zero. */
static void print_load_and_compute(emitter *e, int index, operand_indices indices) {
    bool is_guarded = hf_guard_count(e->schedule, HF_SCOPE_A + index) > 0;
    const hf_contraction *c = e->schedule->contraction;
    ir_value value = c->operands[index].value;
    const char *type = hf_is_direct(&c->contract) ? emit_type(e, value) : "Element";
    hf_text_printf(
        &e->hooks,
        "template <int WIDTH>\nHF_INLINE static void load(const Args &args, %s, Inputs<WIDTH> &in) {\n",
        indices.declarations);
    if (is_guarded) {
        hf_text_printf(
            &e->hooks,
            "    in = {};\n    in.is_present = is_present(args, %s);\n    in.count = count_of(args, %s);\n",
            indices.names, indices.names);
        emit_guarded_loads(e, HF_SCOPE_A + index, "in.is_present");
    } else {
        emit_loads(e, HF_SCOPE_A + index, NULL);
    }
    hf_text_printf(&e->hooks,
                   "}\n\ntemplate <int WIDTH>\nHF_INLINE static %s compute(const Args &args, const "
                   "Inputs<WIDTH> &in, int e) {\n",
                   type);
    bool *is_needed = emit_flags(e);
    is_needed[value] = true;
    emit_values(e, is_needed, NULL);
    const ir_instruction *source = ir_at(e->program, ir_before_widening(e->program, value));
    if (hf_has_cut_vectors(e->schedule, HF_SCOPE_A + index))
        hf_text_append(&e->hooks, "    if (e >= in.count) return {};\n");
    if (is_guarded && (source->opcode != IR_LOAD || source->type == HF_FP8_E8M0))
        hf_text_printf(&e->hooks, "    if (!in.is_present) return {};\n");
    hf_text_printf(&e->hooks, "    return convert<%s>(v%d);\n", type, value);
}

static void print_operand(emitter *e, int index) {
    const hf_contraction *c = e->schedule->contraction;
    const hf_operand *operand = &c->operands[index];
    int scope = HF_SCOPE_A + index;
    operand_indices taken = indices_of(c, index);
    const char *indices = taken.declarations;
    emit_packs(e, hf_arena_printf(e->arena, "OperandInputs%d", index), scope, false);
    hf_text_printf(&e->hooks,
                   "template <> struct Operand<%d> {\n"
                   "static constexpr int WIDTH = %d, RUNS_ALONG_DEPTH = %d, IS_COPIED = %d;\n"
                   "template <int COUNT> using Inputs = OperandInputs%d<COUNT>;\n"
                   "typedef Inputs<WIDTH> Loaded;\n\n",
                   index, e->schedule->vectors[scope].width, operand->runs_along_depth, operand->is_copied,
                   index);
    if (taken.anchored)
        emit_anchor(e, scope, taken.anchored_bundles, taken.anchored);
    e->anchored_bundles = taken.anchored_bundles;
    hf_text_printf(&e->hooks, "HF_INLINE static bool is_present(const Args &args, %s) {\n", indices);
    emit_presence(e, scope, NULL);
    hf_text_printf(&e->hooks, "}\n\nHF_INLINE static int count_of(const Args &args, %s) {\n", indices);
    emit_count(e, scope);
    hf_text_append(&e->hooks, "}\n\n");
    if (c->loop == HF_LOOP_CPU) {
        hf_text_printf(&e->hooks, "HF_INLINE static void expect(const Args &args, %s) {\n", indices);
        if (!hf_guard_count(e->schedule, scope))
            emit_prefetches(e, scope, NULL);
        hf_text_append(&e->hooks, "}\n\n");
    }
    if (operand->is_copied) {
        hf_text_printf(&e->hooks,
                       "HF_INLINE static void copy(const Args &args, %s, Element *place, bool is_live) {\n",
                       indices);
        hf_text_printf(&e->hooks,
                       "    is_live &= is_present(args, %s);\n    const int count = count_of(args, %s);\n",
                       taken.names, taken.names);
        emit_async_copy(e, scope);
    } else {
        print_load_and_compute(e, index, taken);
    }
    hf_text_append(&e->hooks, "}\n};\n\n");
    e->anchored_bundles = 0;
}

static void print_operands(emitter *e) {
    const hf_contraction *c = e->schedule->contraction;
    if (c->unit)
        hf_text_printf(&e->hooks, "typedef %s Unit;\n\n", c->unit);
    for (int index = 0; index < c->operand_count; index++)
        print_operand(e, index);
}

static void print_taps(emitter *e) {
    int64_t depth = hf_depth_of_tap(e->schedule);
    hf_text_printf(&e->hooks,
                   "HF_INLINE index_t depth_of_tap(const Args &args) { return %s; }\n\n"
                   "HF_INLINE bool has_terms(const Args &args, index_t batch, index_t k) {\n",
                   depth ? emit_index_argument(e, "depth_of_tap", depth) : "1");
    emit_presence(e, HF_SCOPE_A, hf_guards_terms);
    hf_text_append(&e->hooks, "}\n\n");
}

static void print_place_in_halo(emitter *e) {
    const hf_access *place = hf_place_in_halo(e->schedule);
    hf_text_append(&e->hooks,
                   "HF_INLINE Registers<i32, 1> place_in_halo(const Args &args, index_t m, index_t k) {\n");
    emit_coordinates(e, 1, &place);
    hf_text_append(&e->hooks, "}\n\n");
}

static void add_tiling_arguments(emitter *e) {
    const hf_contraction *c = e->schedule->contraction;
    int64_t down = hf_ceil_div(c->product.m, c->tiling.rows),
            across = hf_ceil_div(c->product.n, c->tiling.columns);
    emit_divisor_argument(e, "tiles_per_batch", down * across);
    emit_divisor_argument(e, "tiles_per_swath", hf_min(down, c->tiling.swath) * across);
    emit_index_argument(e, "whole_swaths", down / c->tiling.swath);
    emit_divisor_argument(e, "last_swath", hf_max(1, down % c->tiling.swath));
    emit_divisor_argument(e, "batches_per_split", c->product.batches / c->contract.splits);
    emit_index_argument(e, "depth_per_split", c->product.k);
    emit_index_argument(e, "longer_splits", c->longer_splits);
    emit_index_argument(e, "split_surplus", c->split_surplus);
}

void emit_contraction_hooks(emitter *e) {
    const hf_contraction *c = e->schedule->contraction;
    add_tiling_arguments(e);
    if (c->patches)
        emit_index_argument(e, "patches", c->patches);
    if (c->patches_per_block)
        emit_index_argument(e, "patches_per_block", c->patches_per_block);
    hf_text_printf(
        &e->hooks, "typedef %s Element;\ntypedef %s Total;\ntemplate <int INDEX> struct Operand;\n\n",
        hf_dtype_describe(c->element)->kernel_name, hf_dtype_describe(c->contract.type)->kernel_name);
    emit_pass_hooks(e, "index_t batch, index_t m", "index_t n");
    hf_text_append(&e->hooks,
                   "HF_INLINE bool has_result(const Args &args, index_t batch, index_t m, index_t n) {\n");
    emit_presence(e, HF_SCOPE_BODY, NULL);
    hf_text_append(&e->hooks, "}\n\n");
    print_taps(e);
    if (c->loop == HF_LOOP_HALO)
        print_place_in_halo(e);
    if (c->loop == HF_LOOP_HOPPER)
        emit_hopper_hooks(e);
    else
        print_operands(e);
}
