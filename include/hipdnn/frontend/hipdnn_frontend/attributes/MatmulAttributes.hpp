/* A product of matrices, in batches. */
#pragma once

#include <hipdnn_frontend/attributes/Attributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(a, A, OPERATION_MATMUL_ADESC, REQUIRED) \
    INPUT(b, B, OPERATION_MATMUL_BDESC, REQUIRED) \
    OUTPUT(c, C, OPERATION_MATMUL_CDESC, REQUIRED)
/* clang-format on */

namespace hipdnn_frontend::graph {

class MatmulAttributes : public Attributes<MatmulAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, MATMUL_DESCRIPTOR, MATMUL_COMP_TYPE)

  private:
    Error infer() override {
        HIPDNN_CHECK_ERROR(detail::needSameRank(get_a(), get_b(), 2));
        Dims dims = get_a()->get_dim(), b = get_b()->get_dim();
        size_t rows = dims.size() - 2;
        if (dims.back() != b[rows])
            return detail::invalid("the columns of " + detail::describe(get_a()) + " are not the rows of " +
                                   detail::describe(get_b()));
        for (size_t axis = 0; axis < rows; axis++)
            dims[axis] = std::max(dims[axis], b[axis]);
        dims.back() = b.back();
        detail::shape(get_c(), dims);
        return {};
    }
};

using Matmul_attributes = MatmulAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
