/* Multiplication of each block by its scale. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(x, X, OPERATION_BLOCK_SCALE_DEQUANTIZE_XDESC, REQUIRED) \
    INPUT(scale, SCALE, OPERATION_BLOCK_SCALE_DEQUANTIZE_SCALE_DESC, REQUIRED) \
    OUTPUT(y, Y, OPERATION_BLOCK_SCALE_DEQUANTIZE_YDESC, REQUIRED) \
    PARAM(std::vector<int32_t>, block_size, OPERATION_BLOCK_SCALE_DEQUANTIZE_BLOCK_SIZE, {}) \
    PARAM(bool, is_negative_scale, OPERATION_BLOCK_SCALE_DEQUANTIZE_NEG_SCALE, false)
/* clang-format on */

namespace hipdnn_frontend::graph {

class BlockScaleDequantizeAttributes : public Attributes<BlockScaleDequantizeAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, BLOCK_SCALE_DEQUANTIZE_DESCRIPTOR,
                         OPERATION_BLOCK_SCALE_DEQUANTIZE_MATH_PREC)

    /* Entries before `index` that are not yet set become 1. A negative index changes nothing. */
    BlockScaleDequantizeAttributes &set_block_size(int32_t value, int32_t index = 0) {
        if (index >= 0) {
            auto at = static_cast<size_t>(index);
            block_size.resize(std::max(block_size.size(), at + 1), 1);
            block_size[at] = value;
        }
        return *this;
    }

    BlockScaleDequantizeAttributes &set_block_size(const int32_t *values, int32_t length = 1) {
        block_size.assign(values, values + (values ? std::max(length, 0) : 0));
        return *this;
    }

  private:
    Error infer() override {
        detail::shapeLike(get_y(), get_x());
        return block_size.empty() ? detail::unset("block_size") : Error();
    }
};

using Block_scale_dequantize_attributes = BlockScaleDequantizeAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
