/* Normalization over the last dims. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_LAYERNORM_X_EXT, REQUIRED) \
    INPUT(scale, SCALE, OPERATION_LAYERNORM_SCALE_EXT, REQUIRED) \
    INPUT(bias, BIAS, OPERATION_LAYERNORM_BIAS_EXT, REQUIRED) \
    INPUT(epsilon, EPSILON, OPERATION_LAYERNORM_EPSILON_EXT, REQUIRED) \
    OUTPUT(y, Y, OPERATION_LAYERNORM_Y_EXT, REQUIRED) \
    OUTPUT(mean, MEAN, OPERATION_LAYERNORM_MEAN_EXT, NULLABLE) \
    OUTPUT(inv_variance, INV_VARIANCE, OPERATION_LAYERNORM_INV_VARIANCE_EXT, NULLABLE) \
    PARAM(NormFwdPhase, forward_phase, OPERATION_LAYERNORM_FWD_PHASE_EXT, {}) \
    PARAM(int64_t, normalized_dim_count, OPERATION_LAYERNORM_NORMALIZED_DIM_COUNT_EXT, 0)
/* clang-format on */

namespace hipdnn_frontend::graph {

class LayernormAttributes : public Attributes<LayernormAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, LAYERNORM_DESCRIPTOR_EXT, LAYERNORM_COMP_TYPE_EXT)

  private:
    Error infer() override {
        HIPDNN_CHECK_ERROR(detail::countNormalizedDims(get_x(), get_scale(), normalized_dim_count));
        Dims statistics = get_x()->get_dim();
        std::fill(statistics.end() - normalized_dim_count, statistics.end(), 1);
        detail::shapeLike(get_y(), get_x());
        detail::shape(get_mean(), statistics, get_x());
        detail::shape(get_inv_variance(), statistics, get_x());
        return {};
    }
};

using Layernorm_attributes = LayernormAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
