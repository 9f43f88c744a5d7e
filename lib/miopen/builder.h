/* What the operations share as they add themselves to a sketch. */
#ifndef HF_MIOPEN_BUILDER_H
#define HF_MIOPEN_BUILDER_H

#include "lib/graph/sketch.h"
#include "lib/miopen/program.h"

struct mi_builder {
    hf_sketch sketch;
    mi_program *program;
    const mi_descriptor *operation; /* the one that is being added */
    char operation_name[80];
    struct mi_known_tensor *tensors; /* the caller's, in the order of their uids */
    size_t tensor_count;
};

/* The caller frees the list, after a failure too. */
hf_status mi_list_tensors(mi_builder *b, const mi_value *operations);
/* The caller's tensor in the sketch, where its first use puts it. NULL gives 0. */
hf_uid mi_tensor(mi_builder *b, const mi_descriptor *tensor);
/* The same for an attribute of the operation. */
hf_uid mi_port(mi_builder *b, mi_attribute name);
/* The attribute's tensor, or else its number as a constant, which is 0 if it is unset. */
hf_uid mi_integer_port(mi_builder *b, mi_attribute name);
hf_tensor mi_shape(mi_builder *b, hf_uid tensor);
/* An unset attribute passes. */
hf_status mi_expect_dims(mi_builder *b, mi_attribute name, hf_tensor like);

/* Narrow types compute in float or int32, and so do the steps within an operation. */
void mi_compute_in(mi_builder *b, hf_dtype type);
/* An integer compute type, which would round factors, becomes double. It gives the type before. */
hf_dtype mi_use_real_arithmetic(mi_builder *b);
hf_uid mi_virtual_like(mi_builder *b, hf_dtype type, hf_uid like);
hf_uid mi_unary(mi_builder *b, hipdnnPointwiseMode_t mode, hf_uid x);
hf_uid mi_binary(mi_builder *b, hipdnnPointwiseMode_t mode, hf_uid x, hf_uid y);
hf_uid mi_times(mi_builder *b, hf_uid x, hf_uid y);
hf_uid mi_unless_nan(mi_builder *b, hf_uid x, hf_uid otherwise);
/* x itself, if the factor is 1. */
hf_uid mi_scaled(mi_builder *b, hf_uid x, double factor);
/* Converts once, whatever the compute type, and may reshape. */
void mi_copy(mi_builder *b, hf_uid to, hf_uid from);

/* output = alpha result + beta output. An operation writes `result` between the two calls. */
typedef struct mi_blend {
    hf_uid output, result;
    double alpha, beta;
} mi_blend;

mi_blend mi_begin_blend(mi_builder *b, mi_attribute output, mi_attribute alpha, mi_attribute beta);
hf_status mi_end_blend(mi_builder *b, mi_blend blend);

hf_status mi_finalize_pointwise(mi_descriptor *d);
hf_status mi_finalize_resample(mi_descriptor *d);
hf_status mi_finalize_rng(mi_descriptor *d);

hf_status mi_add_concat(mi_builder *b);
hf_status mi_add_convolution(mi_builder *b);
hf_status mi_add_data_gradient(mi_builder *b);
hf_status mi_add_filter_gradient(mi_builder *b);
hf_status mi_add_matmul(mi_builder *b);
hf_status mi_add_norm(mi_builder *b);
hf_status mi_add_norm_backward(mi_builder *b);
hf_status mi_add_pointwise(mi_builder *b);
hf_status mi_add_reduction(mi_builder *b);
hf_status mi_add_resample(mi_builder *b);
hf_status mi_add_resample_backward(mi_builder *b);
hf_status mi_add_reshape(mi_builder *b);
hf_status mi_add_rng(mi_builder *b);
hf_status mi_add_signal(mi_builder *b);
hf_status mi_add_statistics(mi_builder *b);
/* Of a program whose graph is validated. */
hf_status mi_check_signals(const mi_program *program);
/* Adds all the operations at once, if they are one of MIOpen's two attention graphs. */
hf_status mi_add_attention(mi_builder *b, const mi_value *operations, bool *is_attention);

#endif
