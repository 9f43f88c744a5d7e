/* The gradients of RMSNorm. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(dy, DY, OPERATION_RMSNORM_BACKWARD_DY_EXT, REQUIRED) \
    INPUT(x, X, OPERATION_RMSNORM_BACKWARD_X_EXT, REQUIRED) \
    INPUT(scale, SCALE, OPERATION_RMSNORM_BACKWARD_SCALE_EXT, REQUIRED) \
    INPUT(inv_rms, INV_RMS, OPERATION_RMSNORM_BACKWARD_INV_RMS_EXT, REQUIRED) \
    OUTPUT(dx, DX, OPERATION_RMSNORM_BACKWARD_DX_EXT, REQUIRED) \
    OUTPUT(dscale, DSCALE, OPERATION_RMSNORM_BACKWARD_DSCALE_EXT, REQUIRED) \
    OUTPUT(dbias, DBIAS, OPERATION_RMSNORM_BACKWARD_DBIAS_EXT, NULLABLE)
/* clang-format on */

namespace hipdnn_frontend::graph {

class RMSNormBackwardAttributes : public Attributes<RMSNormBackwardAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, RMSNORM_BACKWARD_DESCRIPTOR_EXT, RMSNORM_BACKWARD_COMP_TYPE_EXT)

    HIPFUSE_FE_PROPERTY(bool, compute_dbias, computesDbias_)
    RMSNormBackwardAttributes &has_dbias(bool hasDbias) { return set_compute_dbias(hasDbias); }

  private:
    Error infer() override {
        detail::shapeLike(get_dx(), get_x());
        detail::shapeLike(get_dscale(), get_scale());
        detail::shapeLike(get_dbias(), get_scale());
        return {};
    }

    bool computesDbias_ = false;
};

using Rmsnorm_backward_attributes = RMSNormBackwardAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
