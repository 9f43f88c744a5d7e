/* A reduction over the dims in which the output is 1. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_REDUCTION_XDESC, REQUIRED) \
    OUTPUT(y, Y, OPERATION_REDUCTION_YDESC, REQUIRED) \
    PARAM(std::optional<ReductionMode>, mode, REDUCTION_OPERATOR, {}) \
    PARAM(bool, is_deterministic, REDUCTION_IS_DETERMINISTIC, false)
/* clang-format on */

namespace hipdnn_frontend::graph {

class ReductionAttributes : public Attributes<ReductionAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, REDUCTION_DESCRIPTOR, REDUCTION_COMP_TYPE)

  private:
    Error infer() override {
        if (mode.value_or(ReductionMode::NOT_SET) == ReductionMode::NOT_SET)
            return detail::unset("the mode");
        HIPDNN_CHECK_ERROR(detail::needDims(get_y()));
        detail::shape(get_y(), {}, get_x());
        return {};
    }
};

using Reduction_attributes = ReductionAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
