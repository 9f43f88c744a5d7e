/* The gradients of layer normalization. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(dy, DY, OPERATION_LAYERNORM_BACKWARD_DY_EXT, REQUIRED) \
    INPUT(x, X, OPERATION_LAYERNORM_BACKWARD_X_EXT, REQUIRED) \
    INPUT(scale, SCALE, OPERATION_LAYERNORM_BACKWARD_SCALE_EXT, REQUIRED) \
    INPUT(mean, MEAN, OPERATION_LAYERNORM_BACKWARD_MEAN_EXT, NULLABLE) \
    INPUT(inv_variance, INV_VARIANCE, OPERATION_LAYERNORM_BACKWARD_INV_VARIANCE_EXT, NULLABLE) \
    INPUT(epsilon, EPSILON, OPERATION_LAYERNORM_BACKWARD_EPSILON_EXT, NULLABLE) \
    OUTPUT(dx, DX, OPERATION_LAYERNORM_BACKWARD_DX_EXT, REQUIRED) \
    OUTPUT(dscale, DSCALE, OPERATION_LAYERNORM_BACKWARD_DSCALE_EXT, REQUIRED) \
    OUTPUT(dbias, DBIAS, OPERATION_LAYERNORM_BACKWARD_DBIAS_EXT, REQUIRED) \
    PARAM(int64_t, normalized_dim_count, LAYERNORM_BACKWARD_NORMALIZED_DIM_COUNT_EXT, 0)
/* clang-format on */

namespace hipdnn_frontend::graph {

class LayernormBackwardAttributes : public Attributes<LayernormBackwardAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, LAYERNORM_BACKWARD_DESCRIPTOR_EXT, LAYERNORM_BACKWARD_COMP_TYPE_EXT)

    LayernormBackwardAttributes &set_saved_mean_and_inv_variance(const TensorPtr &mean,
                                                                 const TensorPtr &invVariance) {
        return set_mean(mean).set_inv_variance(invVariance);
    }

  private:
    Error infer() override {
        detail::shapeLike(get_dx(), get_x());
        detail::shapeLike(get_dscale(), get_scale());
        detail::shapeLike(get_dbias(), get_scale());
        return detail::countNormalizedDims(get_x(), get_scale(), normalized_dim_count);
    }
};

using Layernorm_backward_attributes = LayernormBackwardAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
