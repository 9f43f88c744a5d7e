/* The gradient of a convolution's input. */
#pragma once

#include <hipdnn_frontend/attributes/ConvolutionAttributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(dy, DY, OPERATION_CONVOLUTION_BWD_DATA_DY, REQUIRED) \
    INPUT(w, W, OPERATION_CONVOLUTION_BWD_DATA_W, REQUIRED) \
    OUTPUT(dx, DX, OPERATION_CONVOLUTION_BWD_DATA_DX, REQUIRED) \
    HIPFUSE_FE_CONVOLUTION_ROWS(PARAM)
/* clang-format on */

namespace hipdnn_frontend::graph {

class ConvDgradAttributes : public ConvolutionAttributes<ConvDgradAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, CONVOLUTION_COMP_TYPE)

  private:
    Error infer() override { return shapeGradient(get_dx(), get_dy(), get_w()); }
};

using Conv_dgrad_attributes = ConvDgradAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
