/* Reshape, permute, slice and concatenate: their checks and their lowering. An element goes straight from its
 * input's type to the output's, whatever the compute type. */
#include "codegen/ir/view.h"
#include "lib/graph/check.h"
#include "lib/graph/custom.h"
#include "lib/graph/lower.h"

#include <inttypes.h>

enum { X = HF_CUSTOM_INPUT, Y = HF_CUSTOM_OUTPUT };

hf_status hf_check_reshape(const hf_graph *graph, const hf_node *node) {
    if (hf_tensor_elements(hf_node_tensor(graph, node, X)) !=
        hf_tensor_elements(hf_node_tensor(graph, node, Y)))
        return hf_mismatch(graph, node, X, Y, "a reshape keeps the number of elements");
    return HF_OK;
}

static hf_status read_order(const hf_node *node, int rank, int *order) {
    int64_t axes[IR_RANK] = {0};
    ir_axes seen = 0;
    HF_TRY(hf_parameter_integers(node, "axes", rank, axes));
    for (int axis = 0; axis < rank; axis++)
        seen |= axes[axis] >= 0 && axes[axis] < rank ? 1U << axes[axis] : 0;
    if (seen != (1U << rank) - 1)
        return hf_fail(HF_BAD_PARAM, "DATA needs \"axes\" that list each number from 0 to %d once", rank - 1);
    for (int axis = 0, first = IR_RANK - rank; axis < IR_RANK; axis++)
        order[axis] = axis < first ? axis : first + (int)axes[axis - first];
    return HF_OK;
}

hf_status hf_check_permute(const hf_graph *graph, const hf_node *node) {
    const hf_tensor *x = hf_node_tensor(graph, node, X), *y = hf_node_tensor(graph, node, Y);
    int order[IR_RANK];
    HF_TRY(read_order(node, x->rank, order));
    ir_shape permuted = ir_permutation(ir_shape_of(x->rank, x->dims), order).shapes[IR_AFTER];
    if (x->rank != y->rank || !ir_same_shape(permuted, ir_shape_of(y->rank, y->dims)))
        return hf_mismatch(graph, node, X, Y,
                           "the result must have the input's dims in the order of \"axes\"");
    return HF_OK;
}

static hf_status read_slice(const hf_node *node, int rank, ir_slice *slice) {
    for (int axis = 0; axis < IR_RANK; axis++) {
        slice->starts[axis] = 0;
        slice->steps[axis] = 1;
    }
    HF_TRY(hf_parameter_integers(node, "start", rank, slice->starts + IR_RANK - rank));
    return hf_parameter_integers(node, "step", rank, slice->steps + IR_RANK - rank);
}

hf_status hf_check_slice(const hf_graph *graph, const hf_node *node) {
    const hf_tensor *x = hf_node_tensor(graph, node, X), *y = hf_node_tensor(graph, node, Y);
    if (x->rank != y->rank)
        return hf_mismatch(graph, node, X, Y, "a slice keeps the rank");
    ir_slice slice;
    HF_TRY(read_slice(node, x->rank, &slice));
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t start = slice.starts[IR_RANK - x->rank + axis], step = slice.steps[IR_RANK - x->rank + axis];
        if (step < 1)
            return hf_fail(HF_BAD_PARAM, "the step of axis %d is %" PRId64 "; it must be at least 1", axis,
                           step);
        if (start < 0 || start >= x->dims[axis] || (x->dims[axis] - 1 - start) / step < y->dims[axis] - 1)
            return hf_fail(HF_BAD_PARAM,
                           "%s, so axis %d does not have %" PRId64 " elements from %" PRId64
                           " on in steps of %" PRId64,
                           hf_describe_field(graph, node, X).chars, axis, y->dims[axis], start, step);
    }
    return HF_OK;
}

hf_status hf_check_concatenate(const hf_graph *graph, const hf_node *node) {
    const hf_tensor *y = hf_node_tensor(graph, node, Y);
    int64_t along = -1, length = 0;
    HF_TRY(hf_parameter_integer(node, "axis", &along));
    if (along < 0 || along >= y->rank)
        return hf_fail(HF_BAD_PARAM, "DATA needs an \"axis\" from 0 to %d", y->rank - 1);
    for (int field = X; field < X + hf_custom_input_count(node); field++) {
        const hf_tensor *x = hf_node_tensor(graph, node, field);
        bool fits = x->rank == y->rank;
        for (int axis = 0; fits && axis < y->rank; axis++)
            fits = axis == along ? x->dims[axis] <= y->dims[axis] - length : x->dims[axis] == y->dims[axis];
        if (!fits)
            return hf_mismatch(graph, node, field, Y,
                               "the inputs must add up to it along the axis, and equal it along the others");
        length += x->dims[along];
    }
    if (length != y->dims[along])
        return hf_fail(HF_BAD_PARAM, "%s, but the inputs have only %" PRId64 " along axis %" PRId64,
                       hf_describe_field(graph, node, Y).chars, length, along);
    return HF_OK;
}

static ir_value converted_input(hf_lowering *lowering, int field) {
    return ir_cast(lowering->program, hf_node_tensor(lowering->graph, lowering->node, Y)->type,
                   hf_lower_raw_input(lowering, field));
}

/* The conversion stays with what is computed, so that it comes between no view and its memory. */
static ir_value viewed_input(hf_lowering *lowering) {
    ir_value x = hf_lower_raw_input(lowering, X);
    return ir_at(lowering->program, x)->opcode == IR_LOAD ? x : converted_input(lowering, X);
}

static void lower_regrouping(hf_lowering *lowering, ir_regrouping regrouping) {
    hf_lower_output(lowering, Y, ir_regroup(lowering->program, viewed_input(lowering), &regrouping));
}

void hf_lower_reshape(hf_lowering *lowering) {
    lower_regrouping(lowering, ir_reshaping(hf_lower_shape(lowering, X), hf_lower_shape(lowering, Y)));
}

void hf_lower_permute(hf_lowering *lowering) {
    int order[IR_RANK];
    if (hf_lower_has_read(
            lowering,
            read_order(lowering->node, hf_node_tensor(lowering->graph, lowering->node, X)->rank, order)))
        lower_regrouping(lowering, ir_permutation(hf_lower_shape(lowering, X), order));
}

void hf_lower_slice(hf_lowering *lowering) {
    ir_slice slice;
    if (hf_lower_has_read(
            lowering,
            read_slice(lowering->node, hf_node_tensor(lowering->graph, lowering->node, X)->rank, &slice)))
        hf_lower_output(
            lowering, Y,
            ir_cut_out(lowering->program, viewed_input(lowering), hf_lower_shape(lowering, Y), &slice));
}

void hf_lower_concatenate(hf_lowering *lowering) {
    ir_value pieces[HF_MOST_CUSTOM_INPUTS];
    int count = hf_custom_input_count(lowering->node),
        rank = hf_node_tensor(lowering->graph, lowering->node, Y)->rank;
    for (int i = 0; i < count; i++)
        pieces[i] = converted_input(lowering, X + i);
    int64_t axis = 0;
    if (hf_lower_has_read(lowering, hf_parameter_integer(lowering->node, "axis", &axis)))
        hf_lower_output(lowering, Y, ir_join(lowering->program, IR_RANK - rank + (int)axis, count, pieces));
}
