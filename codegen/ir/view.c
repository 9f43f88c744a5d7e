#include "codegen/ir/view.h"

#include "codegen/cost.h"
#include "codegen/ir/build.h"

static ir_value append_view(ir_program *p, ir_value value, ir_instruction view) {
    view.opcode = IR_VIEW;
    view.type = ir_at(p, value)->type;
    view.operands[view.operand_count++] = value;
    return ir_append(p, view);
}

ir_value ir_cut_out(ir_program *p, ir_value value, ir_shape shape, const ir_slice *slice) {
    if (ir_same_shape(ir_at(p, value)->shape, shape))
        return value;
    return append_view(
        p, value, (ir_instruction){.shape = shape, .slice = hf_arena_copy(p->arena, slice, sizeof *slice)});
}

static ir_value append_regrouping(ir_program *p, ir_value value, ir_regrouping r) {
    if (ir_is_identity(&r))
        return value;
    return append_view(
        p, value,
        (ir_instruction){.shape = r.shapes[IR_AFTER], .regrouping = hf_arena_copy(p->arena, &r, sizeof r)});
}

ir_value ir_regroup(ir_program *p, ir_value value, const ir_regrouping *regrouping) {
    int8_t axes[IR_RANK];
    ir_order_after(regrouping, axes);
    ir_buffer best = ir_dense_buffer(ir_at(p, value)->type, regrouping->shapes[IR_BEFORE], axes, 1);
    if (ir_regroup_strides(&best, regrouping))
        return append_regrouping(p, value, *regrouping);
    ir_shape digits;
    int order[IR_RANK];
    ir_spell_out(*regrouping, &digits, order);
    ir_regrouping rest = *regrouping;
    rest.shapes[IR_BEFORE] = digits;
    return append_regrouping(
        p, append_regrouping(p, value, ir_reshaping(regrouping->shapes[IR_BEFORE], digits)), rest);
}

/* A join that is full becomes the first operand of the next. */
ir_value ir_join(ir_program *p, int axis, int count, const ir_value *values) {
    ir_value joined = values[0];
    for (int next = 1; next < count;) {
        ir_instruction join = {.opcode = IR_JOIN,
                               .type = ir_at(p, joined)->type,
                               .shape = ir_at(p, joined)->shape,
                               .operand_count = 1,
                               .operands = {joined},
                               .axes = 1U << axis};
        for (; next < count && join.operand_count < IR_MAX_OPERANDS; next++) {
            join.operands[join.operand_count++] = values[next];
            join.shape.dims[axis] += ir_at(p, values[next])->shape.dims[axis];
        }
        joined = ir_append(p, join);
    }
    return joined;
}

ir_value ir_fetch(ir_program *p, ir_value table, ir_value positions) {
    hf_dtype type = ir_at(p, table)->type;
    ir_value count = ir_integer_uniform(p, ir_elements(ir_at(p, table)->shape));
    ir_value address = ir_append(p, (ir_instruction){.opcode = IR_LOCATE,
                                                     .type = type,
                                                     .shape = ir_shape_of(0, NULL),
                                                     .operand_count = 1,
                                                     .operands = {table}});
    return ir_ternary(p, IR_FETCH, positions, count, address);
}

bool ir_can_view(const ir_buffer *buffer) {
    return !ir_is_packed(buffer) && !buffer->offset_multiplier;
}

static void cut_out(ir_buffer *view, const ir_buffer *from, const ir_slice *slice) {
    int64_t skipped = 0;
    for (int axis = 0; axis < IR_RANK; axis++) {
        skipped += slice->starts[axis] * from->strides[axis] * hf_dtype_bytes(from->type);
        view->strides[axis] = view->shape.dims[axis] > 1 ? from->strides[axis] * slice->steps[axis] : 0;
    }
    view->origin += skipped;
    view->alignment = (int)hf_common_factor(from->alignment, skipped);
}

/* Goes outward through both shapes. `run` counts the old elements that lie `stride` apart and have no new
 * axis yet; an old axis may lengthen it only if it continues it in memory. */
static bool reshape(ir_buffer *view, const ir_buffer *from) {
    int64_t run = 1, stride = 0;
    for (int axis = IR_RANK - 1, old = IR_RANK - 1; axis >= 0; axis--) {
        int64_t size = view->shape.dims[axis];
        for (; run % size; run *= from->shape.dims[old--]) {
            if (run == 1)
                stride = from->strides[old];
            else if (from->shape.dims[old] > 1 && from->strides[old] != stride * run)
                return false;
        }
        view->strides[axis] = size > 1 ? stride : 0;
        stride *= size;
        run /= size;
    }
    return true;
}

ir_buffer ir_dense_buffer(hf_dtype type, ir_shape shape, const int8_t *axes, int row_alignment) {
    ir_buffer buffer = {.tensor = IR_NONE, .type = type, .shape = shape};
    int64_t stride = 1, grain = hf_max(1, row_alignment / hf_dtype_bytes(type));
    for (int place = IR_RANK - 1; place >= 0; place--) {
        int axis = (int)axes[place];
        buffer.strides[axis] = shape.dims[axis] > 1 ? stride : 0;
        stride *= shape.dims[axis];
        if (stride > 1)
            stride = hf_ceil_div(stride, grain) * grain;
    }
    return buffer;
}

bool ir_regroup_strides(ir_buffer *buffer, const ir_regrouping *regrouping) {
    ir_buffer digits = *buffer, permuted = *buffer;
    int order[IR_RANK];
    ir_spell_out(*regrouping, &digits.shape, order);
    if (!reshape(&digits, buffer))
        return false;
    for (int axis = 0; axis < IR_RANK; axis++) {
        permuted.shape.dims[axis] = digits.shape.dims[order[axis]];
        permuted.strides[axis] = digits.strides[order[axis]];
    }
    buffer->shape = regrouping->shapes[IR_AFTER];
    return reshape(buffer, &permuted);
}

int ir_view_buffer(ir_program *p, int buffer, const ir_instruction *view) {
    const ir_buffer *from = ir_buffer_at(p, buffer);
    ir_buffer part = *from;
    if (!ir_can_view(from) || (view->regrouping && !ir_regroup_strides(&part, view->regrouping)))
        return IR_NONE;
    part.tensor = IR_NONE;
    part.shape = view->shape;
    part.whole = ir_whole_of(p, buffer) + 1;
    if (view->slice)
        cut_out(&part, from, view->slice);
    return ir_add_buffer(p, part);
}

int ir_piece_buffer(ir_program *p, int buffer, const ir_instruction *join, int operand) {
    int along = __builtin_ctz(join->axes);
    ir_slice slice = {0};
    for (int axis = 0; axis < IR_RANK; axis++)
        slice.steps[axis] = 1;
    for (int earlier = 0; earlier < operand; earlier++)
        slice.starts[along] += ir_at(p, join->operands[earlier])->shape.dims[along];
    return ir_view_buffer(
        p, buffer, &(ir_instruction){.shape = ir_at(p, join->operands[operand])->shape, .slice = &slice});
}
