/* A convolution. */
#pragma once

#include <hipdnn_frontend/attributes/ConvolutionAttributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_CONVOLUTION_FORWARD_X, REQUIRED) \
    INPUT(w, W, OPERATION_CONVOLUTION_FORWARD_W, REQUIRED) \
    OUTPUT(y, Y, OPERATION_CONVOLUTION_FORWARD_Y, REQUIRED) \
    HIPFUSE_FE_CONVOLUTION_ROWS(PARAM)
/* clang-format on */

namespace hipdnn_frontend::graph {

class ConvFpropAttributes : public ConvolutionAttributes<ConvFpropAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, CONVOLUTION_FORWARD_DESCRIPTOR, CONVOLUTION_COMP_TYPE)

  private:
    Error infer() override {
        HIPDNN_CHECK_ERROR(detail::needSameRank(get_x(), get_w(), 3));
        Dims dims = get_x()->get_dim();
        dims[1] = get_w()->get_dim()[0];
        HIPDNN_CHECK_ERROR(windowsOf(get_w()).slide(get_x(), dims));
        detail::shape(get_y(), dims, get_x());
        return {};
    }
};

using Conv_fprop_attributes = ConvFpropAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
