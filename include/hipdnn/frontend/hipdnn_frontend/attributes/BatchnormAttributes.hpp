/* Batch normalization in training. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_BATCHNORM_X_EXT, REQUIRED) \
    INPUT(scale, SCALE, OPERATION_BATCHNORM_SCALE_EXT, REQUIRED) \
    INPUT(bias, BIAS, OPERATION_BATCHNORM_BIAS_EXT, REQUIRED) \
    INPUT(epsilon, EPSILON, OPERATION_BATCHNORM_EPSILON_EXT, REQUIRED) \
    INPUT(prev_running_mean, PREV_RUNNING_MEAN, OPERATION_BATCHNORM_PREV_RUNNING_MEAN_EXT, NULLABLE) \
    INPUT(prev_running_variance, PREV_RUNNING_VARIANCE, OPERATION_BATCHNORM_PREV_RUNNING_VARIANCE_EXT, NULLABLE) \
    INPUT(momentum, MOMENTUM, OPERATION_BATCHNORM_MOMENTUM_EXT, NULLABLE) \
    OUTPUT(y, Y, OPERATION_BATCHNORM_Y_EXT, REQUIRED) \
    OUTPUT(mean, MEAN, OPERATION_BATCHNORM_MEAN_EXT, NULLABLE) \
    OUTPUT(inv_variance, INV_VARIANCE, OPERATION_BATCHNORM_INV_VARIANCE_EXT, NULLABLE) \
    OUTPUT(next_running_mean, NEXT_RUNNING_MEAN, OPERATION_BATCHNORM_NEXT_RUNNING_MEAN_EXT, NULLABLE) \
    OUTPUT(next_running_variance, NEXT_RUNNING_VARIANCE, OPERATION_BATCHNORM_NEXT_RUNNING_VARIANCE_EXT, NULLABLE) \
    PARAM(Tensors, peer_stats, OPERATION_BATCHNORM_PEER_STATS_EXT, {})
/* clang-format on */

namespace hipdnn_frontend::graph {

class BatchnormAttributes : public Attributes<BatchnormAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, BATCHNORM_DESCRIPTOR_EXT, BATCHNORM_COMP_TYPE_EXT)

    BatchnormAttributes &set_previous_running_stats(const TensorPtr &mean, const TensorPtr &variance,
                                                    const TensorPtr &momentum) {
        return set_prev_running_mean(mean).set_prev_running_variance(variance).set_momentum(momentum);
    }

  private:
    Error infer() override {
        detail::shapeLike(get_y(), get_x());
        return detail::shapePerChannel(get_x(), tensors(detail::Direction::OUT));
    }
};

using Batchnorm_attributes = BatchnormAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
