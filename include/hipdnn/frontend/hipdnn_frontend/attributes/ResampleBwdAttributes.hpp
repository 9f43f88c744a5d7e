/* The gradient of pooling. */
#pragma once

#include <hipdnn_frontend/attributes/ResampleAttributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(dy, DY, OPERATION_RESAMPLE_BWD_DYDESC, REQUIRED) \
    INPUT(index, INDEX, OPERATION_RESAMPLE_BWD_IDXDESC, NULLABLE) \
    OUTPUT(dx, DX, OPERATION_RESAMPLE_BWD_DXDESC, REQUIRED) \
    HIPFUSE_FE_RESAMPLE_ROWS(PARAM)
/* clang-format on */

namespace hipdnn_frontend::graph {

class ResampleBwdAttributes : public ResampleAttributes<ResampleBwdAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, RESAMPLE_BWD_DESCRIPTOR, RESAMPLE_COMP_TYPE)

  private:
    Error infer() override {
        HIPDNN_CHECK_ERROR(checkModes());
        Dims dims = get_dy()->get_dim();
        HIPDNN_CHECK_ERROR(windows().spread(get_dy(), dims));
        detail::shape(get_dx(), dims, get_dy());
        return {};
    }
};

using Resample_bwd_attributes = ResampleBwdAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
