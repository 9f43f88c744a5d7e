/* What each kind of descriptor does beyond holding its attributes. */
#include "lib/miopen/builder.h"
#include "lib/miopen/plan.h"

#include <stdlib.h>
#include <string.h>

static hf_status finalize_tensor(mi_descriptor *d) {
    const mi_value *dims = mi_value_of(d, ATTR(TENSOR_DIMENSIONS)),
                   *strides = mi_value_of(d, ATTR(TENSOR_STRIDES));
    if (dims->count != strides->count)
        return hf_fail(HF_BAD_PARAM, "the tensor has %d dimensions and %d strides", (int)dims->count,
                       (int)strides->count);
    if (dims->count > HF_MAX_RANK)
        return hf_fail(HF_NOT_SUPPORTED, "the tensor has %d dimensions; the most is %d", (int)dims->count,
                       HF_MAX_RANK);
    hf_tensor *tensor = d->state = malloc(sizeof *tensor);
    if (!tensor)
        return hf_out_of_memory();
    *tensor = (hf_tensor){.uid = mi_integer(d, ATTR(TENSOR_UNIQUE_ID)),
                          .name = "",
                          .type = mi_dtype(mi_integer(d, ATTR(TENSOR_DATA_TYPE))),
                          .rank = (int)dims->count,
                          .alignment = HF_DEFAULT_ALIGNMENT,
                          .is_virtual = mi_integer(d, ATTR(TENSOR_IS_VIRTUAL))};
    memcpy(tensor->dims, dims->items, (size_t)tensor->rank * sizeof(int64_t));
    memcpy(tensor->strides, strides->items, (size_t)tensor->rank * sizeof(int64_t));
    return hf_tensor_validate(tensor);
}

const hf_tensor *mi_describe(const mi_descriptor *tensor) {
    return tensor->state;
}

#define ROW(id, ...) [KIND(id)] = {.name = #id, __VA_ARGS__}
static const mi_kind kinds[] = {
    ROW(TENSOR, .finalize = finalize_tensor, .free_state = free),
    ROW(CONVOLUTION),
    ROW(MATMUL),
    ROW(POINTWISE),
    ROW(REDUCTION),
    ROW(RESAMPLE, .finalize = mi_finalize_resample, .free_state = free),
    ROW(RNG, .finalize = mi_finalize_rng, .free_state = free),
    ROW(OPERATION_CONCAT, .add = mi_add_concat),
    ROW(OPERATION_CONVOLUTION_FORWARD, .add = mi_add_convolution),
    ROW(OPERATION_CONVOLUTION_BACKWARD_DATA, .add = mi_add_data_gradient),
    ROW(OPERATION_CONVOLUTION_BACKWARD_FILTER, .add = mi_add_filter_gradient),
    ROW(OPERATION_GEN_STATS, .add = mi_add_statistics),
    ROW(OPERATION_MATMUL, .add = mi_add_matmul),
    ROW(OPERATION_NORM_FORWARD, .add = mi_add_norm),
    ROW(OPERATION_NORM_BACKWARD, .add = mi_add_norm_backward),
    ROW(OPERATION_POINTWISE, .add = mi_add_pointwise, .finalize = mi_finalize_pointwise),
    ROW(OPERATION_REDUCTION, .add = mi_add_reduction),
    ROW(OPERATION_RESAMPLE_FWD, .add = mi_add_resample),
    ROW(OPERATION_RESAMPLE_BWD, .add = mi_add_resample_backward),
    ROW(OPERATION_RESHAPE, .add = mi_add_reshape),
    ROW(OPERATION_RNG, .add = mi_add_rng),
    ROW(OPERATION_SIGNAL, .add = mi_add_signal),
    ROW(OPERATIONGRAPH, .finalize = mi_finalize_graph, .free_state = mi_free_program),
    ROW(ENGINEHEUR, .finalize = mi_finalize_heuristic),
    ROW(ENGINE, .finalize = mi_finalize_engine),
    ROW(ENGINECFG),
    ROW(EXECUTION_PLAN, .finalize = mi_finalize_plan, .free_state = mi_free_plan),
    ROW(VARIANT_PACK, .finalize = mi_finalize_pack, .free_state = free),
};

const mi_kind *mi_kind_of(miopenBackendDescriptorType_t kind) {
    return (unsigned)kind < HF_COUNT(kinds) && kinds[kind].name ? &kinds[kind] : NULL;
}
