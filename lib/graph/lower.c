#include "lib/graph/lower.h"

#include "codegen/blueprint.h"
#include "codegen/ir/attention.h"
#include "lib/graph/attention.h"

static void (*const lowering_functions[HF_OPERATION_COUNT])(hf_lowering *) = {
#define OPERATION(id, stem, ...) hf_lower_##stem,
#define FIELD(...)
#define END(id)
#include "lib/graph/operations.def"
};

static int buffer_of_tensor(hf_lowering *lowering, int index) { /* NOLINT(misc-no-recursion) */
    if (lowering->tensor_buffers[index])
        return lowering->tensor_buffers[index] - 1;
    const hf_tensor *tensor = &lowering->graph->tensors.items[index];
    ir_buffer buffer = {.tensor = index,
                        .type = tensor->type,
                        .shape = ir_shape_of(tensor->rank, tensor->dims),
                        .alignment = hf_dtype_bytes(tensor->type)};
    for (int axis = 0; axis < tensor->rank; axis++)
        buffer.strides[IR_RANK - tensor->rank + axis] = tensor->dims[axis] > 1 ? tensor->strides[axis] : 0;
    if (!lowering->is_unaligned && tensor->alignment > buffer.alignment)
        buffer.alignment =
            tensor->alignment < HF_WIDEST_ACCESS_BYTES ? (int)tensor->alignment : HF_WIDEST_ACCESS_BYTES;
    if (hf_tensor_is_ragged(tensor)) {
        buffer.offset_multiplier = tensor->ragged.multiplier;
        buffer.offsets = buffer_of_tensor(lowering, tensor->ragged.tensor);
        buffer.strides[IR_BATCH_AXIS] = tensor->strides[HF_SEQUENCE_AXIS];
    }
    lowering->tensor_buffers[index] = ir_add_buffer(lowering->program, buffer) + 1;
    return lowering->tensor_buffers[index] - 1;
}

static ir_value lower_source(hf_lowering *lowering, int index) {
    const hf_tensor *tensor = &lowering->graph->tensors.items[index];
    if (tensor->has_value)
        return ir_constant(lowering->program, tensor->type, hf_number_read(tensor->type, tensor->value));
    if (tensor->is_runtime_scalar)
        return ir_scalar(lowering->program, tensor->type, index);
    return ir_load(lowering->program, buffer_of_tensor(lowering, index));
}

bool hf_lower_has(const hf_lowering *lowering, int field) {
    return lowering->node->fields[field].is_set;
}

bool hf_lower_has_read(const hf_lowering *lowering, hf_status reading) {
    if (reading != HF_OK)
        hf_arena_exhausted(lowering->program->arena);
    return reading == HF_OK;
}

ir_shape hf_lower_shape(const hf_lowering *lowering, int field) {
    const hf_tensor *tensor = hf_node_tensor(lowering->graph, lowering->node, field);
    return ir_shape_of(tensor->rank, tensor->dims);
}

ir_value hf_lower_raw_input(hf_lowering *lowering, int field) {
    return lowering->tensor_values[lowering->node->fields[field].tensor];
}

ir_value hf_lower_input(hf_lowering *lowering, int field) {
    return ir_cast(lowering->program, lowering->compute_type, hf_lower_raw_input(lowering, field));
}

ir_value hf_lower_real(hf_lowering *lowering, int field) {
    hf_dtype type = lowering->compute_type == HF_DOUBLE ? HF_DOUBLE : HF_FLOAT;
    return ir_cast(lowering->program, type, hf_lower_raw_input(lowering, field));
}

void hf_lower_output(hf_lowering *lowering, int field, ir_value value) {
    if (!hf_lower_has(lowering, field))
        return;
    int index = lowering->node->fields[field].tensor;
    const hf_tensor *tensor = &lowering->graph->tensors.items[index];
    value = ir_cast(lowering->program, tensor->type, value);
    value = ir_broadcast(lowering->program, hf_lower_shape(lowering, field), value);
    lowering->tensor_values[index] = value;
    if (!tensor->is_virtual)
        ir_store(lowering->program, buffer_of_tensor(lowering, index), value);
}

static hf_dtype arithmetic_type(hf_dtype declared) {
    switch (declared) {
    case HF_DOUBLE:
    case HF_INT32:
    case HF_INT64: return declared;
    case HF_INT4:
    case HF_INT8:
    case HF_UINT8: return HF_INT32;
    default: return HF_FLOAT;
    }
}

ir_program *hf_lower(const hf_graph *graph, bool is_unaligned, hf_arena *arena) {
    hf_lowering lowering = {.graph = graph,
                            .program = ir_program_create(arena),
                            .tensor_values = HF_NEW(arena, ir_value, graph->tensors.count),
                            .tensor_buffers = HF_NEW(arena, int, graph->tensors.count),
                            .is_unaligned = is_unaligned};
    for (int index = 0; index < graph->tensors.count; index++)
        if (graph->tensors.items[index].producer < 0)
            lowering.tensor_values[index] = lower_source(&lowering, index);
    for (int index = 0; index < graph->nodes.count; index++) {
        lowering.node = &graph->nodes.items[index];
        lowering.compute_type = arithmetic_type(lowering.node->compute_type);
        lowering_functions[lowering.node->operation->id](&lowering);
    }
    return lowering.program;
}
