#include "codegen/passes/layout.h"

#include "codegen/blueprint.h"
#include "codegen/cost.h"
#include "codegen/ir/view.h"
#include "codegen/product.h"

hf_layout hf_row_major(int64_t weight, hf_dtype type) {
    hf_layout layout = {.weight = weight, .element_bytes = hf_dtype_bytes(type)};
    for (int axis = 0; axis < IR_RANK; axis++)
        layout.axes[axis] = (int8_t)axis;
    return layout;
}

/* Broadcast axes count as outermost. */
static int64_t distance(const ir_buffer *buffer, int axis) {
    return buffer->strides[axis] ? buffer->strides[axis] : INT64_MAX;
}

hf_layout hf_layout_of_buffer(const ir_buffer *buffer) {
    hf_layout layout = hf_row_major(1, buffer->type);
    for (int axis = 0; axis < IR_RANK; axis++) {
        int place = axis;
        for (; place > 0 && distance(buffer, layout.axes[place - 1]) < distance(buffer, axis); place--)
            layout.axes[place] = layout.axes[place - 1];
        layout.axes[place] = (int8_t)axis;
        layout.weight *= buffer->strides[axis] ? buffer->shape.dims[axis] : 1;
    }
    return layout;
}

hf_layout hf_layout_to_view(hf_layout own, const ir_instruction *view) {
    if (!view->regrouping)
        return own;
    ir_buffer buffer = ir_dense_buffer(view->type, view->regrouping->shapes[IR_BEFORE], own.axes, 1);
    if (!ir_regroup_strides(&buffer, view->regrouping))
        ir_order_after(view->regrouping, own.axes);
    return own;
}

static hf_layout regrouped_layout(hf_layout operand, const ir_instruction *view) {
    ir_buffer buffer = ir_dense_buffer(view->type, view->regrouping->shapes[IR_BEFORE],
                                       hf_layout_to_view(operand, view).axes, 1);
    ir_regroup_strides(&buffer, view->regrouping);
    return hf_layout_of_buffer(&buffer);
}

static hf_layout infer_layout(const ir_program *program, const ir_instruction *instruction,
                              const hf_layout *known) {
    if (instruction->opcode == IR_LOAD || instruction->opcode == IR_STORE)
        return hf_layout_of_buffer(ir_buffer_at(program, instruction->subject));
    int64_t elements = ir_elements(instruction->shape);
    if (instruction->opcode == IR_CONTRACT && !hf_is_direct(instruction)) {
        hf_layout layout = hf_row_major(elements, instruction->type);
        hf_move_inward(&layout, hf_side_axis(instruction, 1));
        return layout;
    }
    if (instruction->regrouping)
        return regrouped_layout(known[instruction->operands[0]], instruction);
    if (instruction->opcode == IR_ATTEND)
        return hf_row_major(elements, instruction->type);
    hf_layout layout = hf_row_major(0, instruction->type);
    for (int i = 0; i < instruction->operand_count; i++)
        if (known[instruction->operands[i]].weight > layout.weight)
            layout = known[instruction->operands[i]];
    layout.weight = layout.weight < elements ? layout.weight : elements;
    return layout;
}

hf_layout *hf_infer_layouts(const ir_program *program) {
    hf_layout *layouts = HF_NEW(program->arena, hf_layout, program->instructions.count);
    for (ir_value value = 0; value < program->instructions.count; value++)
        layouts[value] = infer_layout(program, ir_at(program, value), layouts);
    return layouts;
}

int hf_inner_axis(const hf_layout *layout, ir_shape shape) {
    int place = IR_RANK - 1;
    while (place > 0 && shape.dims[layout->axes[place]] == 1)
        place--;
    return shape.dims[layout->axes[place]] > 1 ? layout->axes[place] : IR_COLUMN_AXIS;
}

void hf_move_inward(hf_layout *layout, int axis) {
    for (int place = 0; place + 1 < IR_RANK; place++) {
        if (layout->axes[place] == axis) {
            layout->axes[place] = layout->axes[place + 1];
            layout->axes[place + 1] = (int8_t)axis;
        }
    }
}

int hf_add_workspace_buffer(ir_program *program, hf_dtype type, ir_shape shape, const hf_layout *layout,
                            int row_alignment) {
    ir_buffer buffer = ir_dense_buffer(type, shape, layout->axes, row_alignment);
    buffer.alignment = HF_WORKSPACE_ALIGNMENT;
    return ir_add_buffer(program, buffer);
}
