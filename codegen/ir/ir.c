#include "codegen/ir/ir.h"

#include <string.h>

const ir_opcode_info ir_opcodes[IR_OPCODE_COUNT] = {
#define OPCODE(id, name, operand_count, class, cost) {name, operand_count, IR_CLASS_##class, cost},
#include "codegen/ir/opcodes.def"
};

const ir_combiner_info ir_combiners[IR_COMBINER_COUNT] = {
    [IR_SUM] = {"sum", "Sum", 1, 1},
    [IR_PRODUCT] = {"product", "Product", 1, 1},
    [IR_MINIMUM] = {"minimum", "Minimum", 1, 1},
    [IR_MAXIMUM] = {"maximum", "Maximum", 1, 1},
    [IR_MOMENTS] = {"moments", "Moments", IR_MOMENT_COUNT, 4},
    [IR_SOFTMAX] = {"softmax", "Softmax", IR_SOFTMAX_PART_COUNT, 4},
};

ir_shape ir_shape_of(int rank, const int64_t *dims) {
    ir_shape shape;
    for (int axis = 0; axis < IR_RANK; axis++)
        shape.dims[axis] = axis < IR_RANK - rank ? 1 : dims[axis - (IR_RANK - rank)];
    return shape;
}

int64_t ir_elements(ir_shape shape) {
    int64_t elements = 1;
    for (int axis = 0; axis < IR_RANK; axis++)
        elements *= shape.dims[axis];
    return elements;
}

bool ir_same_shape(ir_shape a, ir_shape b) {
    return memcmp(a.dims, b.dims, sizeof a.dims) == 0;
}

ir_axes ir_long_axes(ir_shape shape) {
    ir_axes axes = 0;
    for (int axis = 0; axis < IR_RANK; axis++)
        axes |= (ir_axes)(shape.dims[axis] > 1) << axis;
    return axes;
}

ir_shape ir_collapse(ir_shape shape, ir_axes axes) {
    for (int axis = 0; axis < IR_RANK; axis++)
        if (ir_has_axis(axes, axis))
            shape.dims[axis] = 1;
    return shape;
}

ir_shape ir_count_runs(ir_shape shape, const int32_t *runs) {
    for (int axis = 0; axis < IR_RANK; axis++)
        if (runs[axis])
            shape.dims[axis] = (shape.dims[axis] + runs[axis] - 1) / runs[axis];
    return shape;
}

ir_axes ir_axes_of_runs(const int32_t *runs) {
    ir_axes axes = 0;
    for (int axis = 0; axis < IR_RANK; axis++)
        axes |= (ir_axes)(runs[axis] != 0) << axis;
    return axes;
}

int64_t ir_bytes(hf_dtype type, ir_shape shape) {
    return ir_elements(shape) * hf_dtype_bytes(type);
}

int64_t ir_span_bytes(const ir_buffer *buffer) {
    int64_t last = 0;
    for (int axis = 0; axis < IR_RANK; axis++)
        last += (buffer->shape.dims[axis] - 1) * buffer->strides[axis];
    return (last + 1) * hf_dtype_bytes(buffer->type);
}

bool ir_is_packed(const ir_buffer *buffer) {
    return buffer->tensor != IR_NONE && hf_dtype_describe(buffer->type)->bits < 8;
}

int64_t ir_list_stride(const ir_buffer *buffer) {
    int64_t stride = 0;
    for (int axis = 0; axis < IR_RANK; axis++)
        stride += buffer->strides[axis];
    return stride;
}

bool ir_same_layout(const ir_buffer *a, const ir_buffer *b) {
    return hf_dtype_describe(a->type)->bits == hf_dtype_describe(b->type)->bits &&
           ir_same_shape(a->shape, b->shape) && memcmp(a->strides, b->strides, sizeof a->strides) == 0;
}

ir_program *ir_program_create(hf_arena *arena) {
    return ir_program_derive(&(ir_program){.arena = arena, .buffers = HF_NEW(arena, ir_buffer_list, 1)});
}

ir_program *ir_program_derive(const ir_program *from) {
    ir_program *program = HF_NEW(from->arena, ir_program, 1);
    program->arena = from->arena;
    program->buffers = from->buffers;
    return program;
}

ir_program *ir_program_for_rewriting(const ir_program *from) {
    ir_program *program = ir_program_derive(from);
    program->instructions.capacity = from->instructions.count + from->instructions.count / 4;
    program->instructions.items = HF_NEW(from->arena, ir_instruction, program->instructions.capacity);
    return program;
}

int ir_add_buffer(ir_program *program, ir_buffer buffer) {
    HF_PUSH(program->arena, *program->buffers, buffer);
    return program->buffers->count - 1;
}

ir_value ir_append(ir_program *program, ir_instruction instruction) {
    HF_PUSH(program->arena, program->instructions, instruction);
    return program->instructions.count - 1;
}

ir_value ir_append_renamed(ir_program *program, ir_instruction instruction, const ir_value *renamed) {
    for (int i = 0; i < instruction.operand_count; i++)
        instruction.operands[i] = renamed[instruction.operands[i]];
    return ir_append(program, instruction);
}

bool ir_has_opcode(const ir_program *program, ir_opcode opcode) {
    for (ir_value value = 0; value < program->instructions.count; value++)
        if (ir_at(program, value)->opcode == opcode)
            return true;
    return false;
}

ir_value ir_before_widening(const ir_program *program, ir_value value) {
    const ir_instruction *cast = ir_at(program, value);
    bool widens =
        cast->opcode == IR_CAST && hf_dtype_holds(cast->type, ir_at(program, cast->operands[0])->type);
    return widens ? cast->operands[0] : value;
}

void ir_mark_needed(const ir_program *program, const bool *is_given, bool *is_needed) {
    for (ir_value value = program->instructions.count - 1; value >= 0; value--) {
        if (!is_needed[value] || (is_given && is_given[value]))
            continue;
        const ir_instruction *instruction = ir_at(program, value);
        for (int i = 0; i < instruction->operand_count; i++)
            is_needed[instruction->operands[i]] = true;
    }
}
