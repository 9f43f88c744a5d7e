/* Division by the root mean square over the dims in which the scale is not 1. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_RMSNORM_X_EXT, REQUIRED) \
    INPUT(scale, SCALE, OPERATION_RMSNORM_SCALE_EXT, REQUIRED) \
    INPUT(epsilon, EPSILON, OPERATION_RMSNORM_EPSILON_EXT, REQUIRED) \
    INPUT(bias, BIAS, OPERATION_RMSNORM_BIAS_EXT, NULLABLE) \
    OUTPUT(y, Y, OPERATION_RMSNORM_Y_EXT, REQUIRED) \
    OUTPUT(inv_rms, INV_RMS, OPERATION_RMSNORM_INV_RMS_EXT, NULLABLE) \
    PARAM(NormFwdPhase, forward_phase, OPERATION_RMSNORM_FWD_PHASE_EXT, {})
/* clang-format on */

namespace hipdnn_frontend::graph {

class RMSNormAttributes : public Attributes<RMSNormAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, RMSNORM_DESCRIPTOR_EXT, RMSNORM_COMP_TYPE_EXT)

  private:
    Error infer() override {
        Dims statistics = get_x()->get_dim(), scale = get_scale()->get_dim();
        for (size_t back = 1; back <= std::min(statistics.size(), scale.size()); back++)
            if (scale[scale.size() - back] != 1)
                statistics[statistics.size() - back] = 1;
        detail::shapeLike(get_y(), get_x());
        detail::shape(get_inv_rms(), statistics, get_x());
        return {};
    }
};

using Rmsnorm_attributes = RMSNormAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
