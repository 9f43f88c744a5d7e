/* From a graph to IR primitives. */
#ifndef HF_GRAPH_LOWER_H
#define HF_GRAPH_LOWER_H

#include "codegen/ir/build.h"
#include "lib/graph/graph.h"

/* Takes a canonical graph and a guarded arena. If `is_unaligned`, pointers are only trusted to be aligned to
 * one element. */
ir_program *hf_lower(const hf_graph *graph, bool is_unaligned, hf_arena *arena);

/* The rest is for the operations' own lowering functions. */
typedef struct hf_lowering {
    const hf_graph *graph;
    const hf_node *node;
    ir_program *program;
    hf_dtype compute_type; /* f32, f64, i32 or i64 */
    ir_value *tensor_values;
    int *tensor_buffers; /* each plus 1, or 0 */
    bool is_unaligned;
} hf_lowering;

bool hf_lower_has(const hf_lowering *lowering, int field);
/* Whether a node's parameters were read. Only memory can be lacking, which abandons the lowering. */
bool hf_lower_has_read(const hf_lowering *lowering, hf_status reading);
ir_shape hf_lower_shape(const hf_lowering *lowering, int field);
/* An input in its tensor's type, and in the compute type. */
ir_value hf_lower_raw_input(hf_lowering *lowering, int field);
ir_value hf_lower_input(hf_lowering *lowering, int field);
/* For operations with no integer meaning: in double if that is the compute type, and else in float. */
ir_value hf_lower_real(hf_lowering *lowering, int field);
/* Rounds a result to its tensor's type and, unless that is virtual, stores it. Skips an unset field. */
void hf_lower_output(hf_lowering *lowering, int field, ir_value value);
/* Outputs a running statistic: (1 - momentum) * previous + momentum * batch. */
void hf_lower_running(hf_lowering *lowering, int momentum_field, int previous_field, int next_field,
                      ir_value batch);

void hf_lower_formula(hf_lowering *lowering);
#define OPERATION(id, stem, ...) void hf_lower_##stem(hf_lowering *lowering);
#define FIELD(...)
#define END(id)
#include "lib/graph/operations.def"
#define EXTENSION(name, ...) void hf_lower_##name(hf_lowering *lowering);
#include "lib/graph/extensions.def"

#endif
