/* The gradient of a convolution's weights. */
#pragma once

#include <hipdnn_frontend/attributes/ConvolutionAttributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_CONVOLUTION_BWD_FILTER_X, REQUIRED) \
    INPUT(dy, DY, OPERATION_CONVOLUTION_BWD_FILTER_DY, REQUIRED) \
    OUTPUT(dw, DW, OPERATION_CONVOLUTION_BWD_FILTER_DW, REQUIRED) \
    HIPFUSE_FE_CONVOLUTION_ROWS(PARAM)
/* clang-format on */

namespace hipdnn_frontend::graph {

class ConvWgradAttributes : public ConvolutionAttributes<ConvWgradAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, CONVOLUTION_COMP_TYPE)

  private:
    Error infer() override { return shapeGradient(get_dw(), get_x(), get_dw()); }
};

using Conv_wgrad_attributes = ConvWgradAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
