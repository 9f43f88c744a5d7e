/* An operation on each element of one to three tensors, which broadcast. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(input_0, IN_0, OPERATION_POINTWISE_IN_0_EXT, REQUIRED) \
    INPUT(input_1, IN_1, OPERATION_POINTWISE_IN_1_EXT, NULLABLE) \
    INPUT(input_2, IN_2, OPERATION_POINTWISE_IN_2_EXT, NULLABLE) \
    OUTPUT(output_0, OUT_0, OPERATION_POINTWISE_OUT_0_EXT, REQUIRED) \
    PARAM(PointwiseMode, mode, POINTWISE_MODE, {}) \
    PARAM(std::optional<float>, relu_lower_clip, POINTWISE_RELU_LOWER_CLIP, {}) \
    PARAM(std::optional<float>, relu_upper_clip, POINTWISE_RELU_UPPER_CLIP, {}) \
    PARAM(std::optional<float>, relu_lower_clip_slope, POINTWISE_RELU_LOWER_CLIP_SLOPE, {}) \
    PARAM(std::optional<float>, swish_beta, POINTWISE_SWISH_BETA, {}) \
    PARAM(std::optional<float>, elu_alpha, POINTWISE_ELU_ALPHA, {}) \
    PARAM(std::optional<float>, softplus_beta, POINTWISE_SOFTPLUS_BETA, {}) \
    PARAM(std::optional<int64_t>, axis, POINTWISE_AXIS, {})
/* clang-format on */

namespace hipdnn_frontend::graph {

class PointwiseAttributes : public Attributes<PointwiseAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, POINTWISE_DESCRIPTOR, POINTWISE_MATH_PREC)

  private:
    Error infer() override {
        return detail::shapePointwise(mode, tensors(detail::Direction::IN), get_output_0());
    }
};

using Pointwise_attributes = PointwiseAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
