/* Views and joins move no element themselves. Each becomes another way to address a buffer: a view is loaded
 * from part of its operand's, and a join's operands are stored to parts of its own. */
#ifndef HF_CODEGEN_IR_VIEW_H
#define HF_CODEGEN_IR_VIEW_H

#include "codegen/ir/regrouping.h"

typedef struct ir_slice {
    int64_t starts[IR_RANK], steps[IR_RANK];
} ir_slice;

ir_value ir_cut_out(ir_program *p, ir_value value, ir_shape shape, const ir_slice *slice);
/* It makes two views if no layout of the value would let strides describe one. */
ir_value ir_regroup(ir_program *p, ir_value value, const ir_regrouping *regrouping);
ir_value ir_join(ir_program *p, int axis, int count, const ir_value *values);

/* The elements of `table` at int64 row-major positions. One outside it gives the first. */
ir_value ir_fetch(ir_program *p, ir_value table, ir_value positions);

/* `axes` go from the outermost to the innermost. The only gaps pad the rows to `row_alignment` bytes. */
ir_buffer ir_dense_buffer(hf_dtype type, ir_shape shape, const int8_t *axes, int row_alignment);
/* Gives a buffer the shape and strides after the regrouping, if there are such. */
bool ir_regroup_strides(ir_buffer *buffer, const ir_regrouping *regrouping);
/* The same view of a buffer, or IR_NONE if no strides describe it. */
int ir_view_buffer(ir_program *p, int buffer, const ir_instruction *view);
/* The same for the part of a join's buffer that one operand fills. */
int ir_piece_buffer(ir_program *p, int buffer, const ir_instruction *join, int operand);
bool ir_can_view(const ir_buffer *buffer);

#endif
