/* Batch normalization with a given mean and variance. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_BATCHNORM_INFERENCE_VARIANCE_X_EXT, REQUIRED) \
    INPUT(mean, MEAN, OPERATION_BATCHNORM_INFERENCE_VARIANCE_MEAN_EXT, REQUIRED) \
    INPUT(variance, VARIANCE, OPERATION_BATCHNORM_INFERENCE_VARIANCE_VARIANCE_EXT, REQUIRED) \
    INPUT(scale, SCALE, OPERATION_BATCHNORM_INFERENCE_VARIANCE_SCALE_EXT, REQUIRED) \
    INPUT(bias, BIAS, OPERATION_BATCHNORM_INFERENCE_VARIANCE_BIAS_EXT, REQUIRED) \
    INPUT(epsilon, EPSILON, OPERATION_BATCHNORM_INFERENCE_VARIANCE_EPSILON_EXT, REQUIRED) \
    OUTPUT(y, Y, OPERATION_BATCHNORM_INFERENCE_VARIANCE_Y_EXT, REQUIRED)
/* clang-format on */

namespace hipdnn_frontend::graph {

class BatchnormInferenceAttributesVarianceExt : public Attributes<BatchnormInferenceAttributesVarianceExt> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, BATCHNORM_INFERENCE_VARIANCE_DESCRIPTOR_EXT,
                         BATCHNORM_INF_VAR_COMP_TYPE_EXT)

  private:
    Error infer() override {
        detail::shapeLike(get_y(), get_x());
        return {};
    }
};

using Batchnorm_inference_attributes_variance_ext = BatchnormInferenceAttributesVarianceExt;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
