/* Batch normalization with a given mean and inverse standard deviation. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_BATCHNORM_INFERENCE_X_EXT, REQUIRED) \
    INPUT(mean, MEAN, OPERATION_BATCHNORM_INFERENCE_MEAN_EXT, REQUIRED) \
    INPUT(inv_variance, INV_VARIANCE, OPERATION_BATCHNORM_INFERENCE_INV_VARIANCE_EXT, REQUIRED) \
    INPUT(scale, SCALE, OPERATION_BATCHNORM_INFERENCE_SCALE_EXT, REQUIRED) \
    INPUT(bias, BIAS, OPERATION_BATCHNORM_INFERENCE_BIAS_EXT, REQUIRED) \
    OUTPUT(y, Y, OPERATION_BATCHNORM_INFERENCE_Y_EXT, REQUIRED)
/* clang-format on */

namespace hipdnn_frontend::graph {

class BatchnormInferenceAttributes : public Attributes<BatchnormInferenceAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, BATCHNORM_INFERENCE_DESCRIPTOR_EXT, BATCHNORM_INF_COMP_TYPE_EXT)

  private:
    Error infer() override {
        detail::shapeLike(get_y(), get_x());
        return {};
    }
};

using Batchnorm_inference_attributes = BatchnormInferenceAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
