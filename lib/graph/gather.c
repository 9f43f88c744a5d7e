/* Gather, which covers embedding lookups: its check and its lowering. */
#include "codegen/ir/view.h"
#include "lib/graph/check.h"
#include "lib/graph/custom.h"
#include "lib/graph/lower.h"

#include <math.h>

enum { TABLE = HF_CUSTOM_INPUT, INDICES, Y = HF_CUSTOM_OUTPUT };

hf_status hf_check_gather(const hf_graph *graph, const hf_node *node) {
    const hf_tensor *table = hf_node_tensor(graph, node, TABLE), *y = hf_node_tensor(graph, node, Y);
    hf_dtype index_type = hf_node_tensor(graph, node, INDICES)->type;
    int64_t along = -1;
    HF_TRY(hf_parameter_integer(node, "axis", &along));
    if (along < 0 || along >= y->rank)
        return hf_fail(HF_BAD_PARAM, "DATA needs an \"axis\" from 0 to %d", y->rank - 1);
    if (index_type != HF_INT32 && index_type != HF_INT64)
        return hf_fail(HF_BAD_PARAM, "%s, but indices must be int32 or int64",
                       hf_describe_field(graph, node, INDICES).chars);
    bool fits = table->rank == y->rank;
    for (int axis = 0; fits && axis < y->rank; axis++)
        fits = axis == along || table->dims[axis] == 1 || table->dims[axis] == y->dims[axis];
    if (!fits)
        return hf_mismatch(graph, node, TABLE, Y,
                           "the table must have the result's rank, and its dims or 1 off the axis");
    return hf_expect_broadcast(graph, node, INDICES, Y);
}

static ir_value position_in(ir_program *p, ir_shape table, int along, ir_value index) {
    ir_value position = IR_NONE;
    for (int axis = 0; axis < IR_RANK; axis++) {
        if (axis != along && table.dims[axis] == 1)
            continue;
        ir_value at = axis == along ? index : ir_cast(p, HF_INT64, ir_index(p, axis, table.dims[axis]));
        position =
            position == IR_NONE ? at : ir_fma(p, position, ir_integer_uniform(p, table.dims[axis]), at);
    }
    return position;
}

void hf_lower_gather(hf_lowering *lowering) {
    ir_program *p = lowering->program;
    const hf_tensor *y = hf_node_tensor(lowering->graph, lowering->node, Y);
    int64_t along = 0;
    if (!hf_lower_has_read(lowering, hf_parameter_integer(lowering->node, "axis", &along)))
        return;
    along += IR_RANK - y->rank;
    ir_shape table = hf_lower_shape(lowering, TABLE);
    ir_value index = ir_cast(p, HF_INT64, hf_lower_raw_input(lowering, INDICES));
    ir_value is_inside = ir_binary(p, IR_BOTH, ir_binary(p, IR_AT_MOST, ir_number(p, index, 0), index),
                                   ir_binary(p, IR_LESS, index, ir_integer_uniform(p, table.dims[along])));
    ir_value found =
        ir_cast(p, y->type,
                ir_fetch(p, hf_lower_raw_input(lowering, TABLE), position_in(p, table, (int)along, index)));
    hf_lower_output(lowering, Y, ir_select(p, is_inside, found, ir_number(p, found, NAN)));
}
