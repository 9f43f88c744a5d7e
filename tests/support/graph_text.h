/* Graphs in a line of text, for tests. Statements are separated by ";" and may come in any order.
 *
 *   x: bf16[4,128]                   dense; a type has its name in kernels (f32, i8, b8, e4m3) or in JSON
 *   x: f16[2,8,4,4] nhwc             dimension 1 innermost, at any rank
 *   x: f32[4,8] strides[1,4] align 4 uid 70
 *   q: f16[2,4,9,64] bshd ragged o*8 dimension 2 outside dimension 1; offsets `o`, with a multiplier
 *   eps: f64 = 1e-5                  a baked scalar; without dims a tensor is [1]
 *   s: f32 runtime                   a run-time scalar
 *   t: f32[4,128] virtual = add(x, b)
 *   y: bf16 = relu_fwd(t, upper_clip=6, compute=f64)
 *   m: f32[4,1] = reduce_max(x)
 *   y: f32[4,8], _, r: f32[4,1] = layernorm(x, w, b, epsilon=1e-5, dim_count=1, name=norm)
 *   y: f32[4,8] = block_scale_dequantize(q, s, block_size=[2,4])
 *   y: f16[8,16,7,7] nhwc = convolution(x, w, pre=[1,1], post=[1,1], stride=[2,2], mode=convolution)
 *   y: f32[1,4,3], i: i32[1,4,3] = resample(x, window=[2], stride=[2], mode=maxpool, padding=neg_inf_pad)
 *   y: f32[2,3] = custom(x, id=`hipfuse.slice`, data=`{"start":[1,0]}`)
 *
 * A call names a pointwise mode (add, max, cmp_gt, gelu_fwd), "reduce_" and a reduction's mode, or a stem of
 * operations.def. Outputs stand in the table's order, and "_" skips one. So do inputs, or they are given by
 * their label in lower case, like all other fields: axis=1, phase=training, peer_stats=p (once per entry).
 * A number in place of an input is a baked f32 scalar. The compute type is f32 unless `compute` is given.
 * Padding defaults to 0, stride and dilation to 1, and their nodes' modes to cross_correlation and maxpool.
 * An output is a declaration, or the bare name of a tensor that is declared elsewhere. A pointwise output
 * without dims takes the broadcast shape of its inputs, which must then be declared before it.
 *
 * Tensors stand in the order in which the text first names them, and their uids count from 1. */
#ifndef HF_TESTS_GRAPH_TEXT_H
#define HF_TESTS_GRAPH_TEXT_H

#include "lib/graph/graph.h"

/* Calls of hipfuse's own custom operations. */
#define OWN(name, inputs) "custom(" inputs ", id=`hipfuse." name "`)"
#define RESHAPE(x) OWN("reshape", x)
#define PERMUTE(x, axes) "custom(" x ", id=`hipfuse.permute`, data=`{\"axes\":" axes "}`)"
#define GATHER(inputs, axis) "custom(" inputs ", id=`hipfuse.gather`, data=`{\"axis\":" axis "}`)"
#define SLICE(x, start, step)                                                                                \
    "custom(" x ", id=`hipfuse.slice`, data=`{\"start\":" start ",\"step\":" step "}`)"
#define CONCATENATE(inputs, axis) "custom(" inputs ", id=`hipfuse.concatenate`, data=`{\"axis\":" axis "}`)"
/* Each of the further members of its data starts with a comma. */
#define RNG(inputs, distribution, members)                                                                   \
    "custom(" inputs ", id=`hipfuse.rng`, data=`{\"distribution\":\"" distribution "\"" members "}`)"

/* A validated graph, which the caller destroys. Any error fails the running test. */
hf_graph *graph_from_text(const char *format, ...) HF_PRINTF(1, 2);
/* Gives the status of validation instead, and NULL in `graph` on failure. Bad notation is an internal error.
 */
hf_status try_graph_from_text(hf_graph **graph, const char *format, ...) HF_PRINTF(2, 3);

/* The index of the tensor with this name. Its absence fails the running test. */
int tensor_named(const hf_graph *graph, const char *name);

/* The canonical key. It destroys the graph. */
hf_key take_key(hf_graph *graph);

#endif
