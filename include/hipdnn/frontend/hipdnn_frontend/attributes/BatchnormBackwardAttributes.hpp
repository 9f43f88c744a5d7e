/* The gradients of batch normalization. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(dy, DY, OPERATION_BATCHNORM_BACKWARD_DY_EXT, REQUIRED) \
    INPUT(x, X, OPERATION_BATCHNORM_BACKWARD_X_EXT, REQUIRED) \
    INPUT(scale, SCALE, OPERATION_BATCHNORM_BACKWARD_SCALE_EXT, REQUIRED) \
    INPUT(mean, MEAN, OPERATION_BATCHNORM_BACKWARD_MEAN_EXT, NULLABLE) \
    INPUT(inv_variance, INV_VARIANCE, OPERATION_BATCHNORM_BACKWARD_INV_VARIANCE_EXT, NULLABLE) \
    OUTPUT(dx, DX, OPERATION_BATCHNORM_BACKWARD_DX_EXT, REQUIRED) \
    OUTPUT(dscale, DSCALE, OPERATION_BATCHNORM_BACKWARD_DSCALE_EXT, REQUIRED) \
    OUTPUT(dbias, DBIAS, OPERATION_BATCHNORM_BACKWARD_DBIAS_EXT, REQUIRED) \
    PARAM(Tensors, peer_stats, OPERATION_BATCHNORM_BACKWARD_PEER_STATS_EXT, {})
/* clang-format on */

namespace hipdnn_frontend::graph {

class BatchnormBackwardAttributes : public Attributes<BatchnormBackwardAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, BATCHNORM_BACKWARD_DESCRIPTOR_EXT, BATCHNORM_BACKWARD_COMP_TYPE_EXT)

    BatchnormBackwardAttributes &set_saved_mean_and_inv_variance(const TensorPtr &mean,
                                                                 const TensorPtr &invVariance) {
        return set_mean(mean).set_inv_variance(invVariance);
    }

  private:
    Error infer() override {
        detail::shapeLike(get_dx(), get_x());
        return detail::shapePerChannel(get_x(), {get_dscale(), get_dbias()});
    }
};

using Batchnorm_backward_attributes = BatchnormBackwardAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
