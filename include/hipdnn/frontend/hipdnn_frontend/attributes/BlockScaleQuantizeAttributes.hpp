/* Conversion to a narrow type, with a scale for each block of an axis. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_BLOCK_SCALE_QUANTIZE_XDESC, REQUIRED) \
    OUTPUT(y, Y, OPERATION_BLOCK_SCALE_QUANTIZE_YDESC, REQUIRED) \
    OUTPUT(scale, SCALE, OPERATION_BLOCK_SCALE_QUANTIZE_SCALE_DESC, REQUIRED) \
    PARAM(std::optional<int32_t>, block_size, OPERATION_BLOCK_SCALE_QUANTIZE_BLOCK_SIZE, {}) \
    PARAM(std::optional<int64_t>, axis, OPERATION_BLOCK_SCALE_QUANTIZE_AXIS_EXT, {}) \
    PARAM(bool, transpose, OPERATION_BLOCK_SCALE_QUANTIZE_TRANSPOSE_EXT, false)
/* clang-format on */

namespace hipdnn_frontend::graph {

class BlockScaleQuantizeAttributes : public Attributes<BlockScaleQuantizeAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, BLOCK_SCALE_QUANTIZE_DESCRIPTOR,
                         OPERATION_BLOCK_SCALE_QUANTIZE_MATH_PREC)

  private:
    Error infer() override {
        if (!block_size)
            return detail::unset("block_size");
        if (*block_size < 1)
            return detail::invalid("block_size is below 1");
        Dims blocks = get_x()->get_dim();
        int64_t along = axis.value_or(static_cast<int64_t>(blocks.size()) - 1);
        HIPDNN_CHECK_ERROR(detail::needAxis(along, get_x()));
        int64_t &count = blocks[static_cast<size_t>(along)];
        count = (count - 1) / *block_size + 1;
        std::optional<int64_t> innermost;
        if (transpose)
            innermost = along;
        detail::shape(get_y(), get_x()->get_dim(), get_x(), innermost);
        detail::shape(get_scale(), blocks, get_x(), innermost);
        return {};
    }
};

using Block_scale_quantize_attributes = BlockScaleQuantizeAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
