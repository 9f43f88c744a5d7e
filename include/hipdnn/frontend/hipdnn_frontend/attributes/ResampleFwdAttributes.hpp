/* Pooling. */
#pragma once

#include <hipdnn_frontend/attributes/ResampleAttributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_RESAMPLE_FWD_XDESC, REQUIRED) \
    OUTPUT(y, Y, OPERATION_RESAMPLE_FWD_YDESC, REQUIRED) \
    OUTPUT(index, INDEX, OPERATION_RESAMPLE_FWD_IDXDESC, NULLABLE) \
    PARAM(std::optional<bool>, generate_index, RESAMPLE_GENERATE_INDEX_EXT, {}) \
    HIPFUSE_FE_RESAMPLE_ROWS(PARAM)
/* clang-format on */

namespace hipdnn_frontend::graph {

class ResampleFwdAttributes : public ResampleAttributes<ResampleFwdAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, RESAMPLE_FWD_DESCRIPTOR, RESAMPLE_COMP_TYPE)

    ResampleFwdAttributes &set_is_inference(bool isInference) { return set_generate_index(!isInference); }

  private:
    Error infer() override {
        HIPDNN_CHECK_ERROR(checkModes());
        Dims dims = get_x()->get_dim();
        HIPDNN_CHECK_ERROR(windows().slide(get_x(), dims));
        detail::shape(get_y(), dims, get_x());
        detail::shape(get_index(), dims, get_x());
        detail::defaultType(get_index(), DataType::INT32);
        return {};
    }
};

using Resample_fwd_attributes = ResampleFwdAttributes;
using Resample_attributes = ResampleFwdAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
