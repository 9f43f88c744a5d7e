#include "lib/classic/graphs/formula.h"

#include <math.h>

static unsigned axes_of_size_one(const classic_layout *result) {
    unsigned axes = 0;
    for (int axis = 0; axis < result->rank; axis++)
        axes |= (unsigned)(result->dims[axis] == 1) << axis;
    return axes;
}

static hf_uid reduce(const formula *f, hipdnnReduceTensorOp_t mode, hf_uid x, unsigned axes) {
    if (axes)
        return hf_sketch_reduce(f->sketch, mode, x, axes);
    /* A node must reduce some axis. This is the reduction of one element. */
    if (mode == HIPDNN_REDUCE_TENSOR_MUL_NO_ZEROS)
        return SELECT(x, x, CONSTANT(1));
    return mode == HIPDNN_REDUCE_TENSOR_NORM1 || mode == HIPDNN_REDUCE_TENSOR_NORM2 ? UNARY(ABS, x) : x;
}

/* Each element's row-major place among the reduced axes. */
static hf_uid places(const formula *f, hf_uid x, unsigned axes) {
    hf_tensor like = hf_sketch_describe(f->sketch, x);
    hf_uid place = CONSTANT(0);
    for (int axis = 0; axis < like.rank; axis++) {
        if (!(axes >> axis & 1) || like.dims[axis] == 1)
            continue;
        hf_uid coordinate = hf_sketch_coordinates(f->sketch, like.rank, axis, like.dims[axis]);
        place = BINARY(ADD, BINARY(MUL, place, CONSTANT((double)like.dims[axis])), coordinate);
    }
    return place;
}

/* A graph has no integer of 16 bits, so each becomes its low byte and its high one. */
static hf_uid split_into_bytes(const formula *f, hf_uid x) {
    hf_tensor like = hf_sketch_describe(f->sketch, x);
    x = hf_sketch_reshape(f->sketch, x, 2, (int64_t[]){hf_tensor_elements(&like), 1});
    hf_uid high = BINARY(DIV, x, CONSTANT(256)), low = BINARY(SUB, x, BINARY(MUL, high, CONSTANT(256)));
    return SELECT(hf_sketch_coordinates(f->sketch, 2, 1, 2), high, low);
}

/* The first place that has the extreme. If there is a NaN, the extreme is one too. */
static void store_indices(const formula *f, hf_uid x, hf_uid extreme, unsigned axes) {
    hf_uid wins = BINARY(LOGICAL_OR, BINARY(CMP_EQ, x, extreme), BINARY(CMP_NEQ, x, x));
    int bytes = f->request->index_bytes;
    f->sketch->compute_type = bytes == 8 ? HF_INT64 : HF_INT32;
    hf_uid first =
        reduce(f, HIPDNN_REDUCE_TENSOR_MIN, SELECT(wins, places(f, x, axes), CONSTANT(INFINITY)), axes);
    if (bytes == 2)
        first = split_into_bytes(f, first);

    hf_tensor indices = hf_sketch_describe(f->sketch, first);
    indices.name = classic_role_name(CLASSIC_INDICES);
    indices.type = bytes <= 2 ? HF_UINT8 : f->sketch->compute_type;
    indices.is_virtual = false;
    hf_sketch_assign(f->sketch, classic_bind(f->draft, CLASSIC_INDICES, indices), first);
}

void classic_build_reduction(classic_draft *draft, const void *request) {
    FORMULA(draft, request);
    /* The two APIs list the modes in one order. */
    hipdnnReduceTensorOp_t mode = HIPDNN_REDUCE_TENSOR_ADD + f->request->setting.mode;
    unsigned axes = axes_of_size_one(&f->request->tensors[CLASSIC_C]);
    hf_uid a = INPUT(A);
    if (mode == HIPDNN_REDUCE_TENSOR_AMAX) {
        a = UNARY(ABS, classic_skip_nan(f, a, CONSTANT(0)));
        mode = HIPDNN_REDUCE_TENSOR_MAX;
    } else if (mode == HIPDNN_REDUCE_TENSOR_MIN || mode == HIPDNN_REDUCE_TENSOR_MAX) {
        a = classic_skip_nan(f, a, CONSTANT(mode == HIPDNN_REDUCE_TENSOR_MIN ? INFINITY : -INFINITY));
    }
    hf_uid result = reduce(f, mode, a, axes);
    BLEND(C, result);
    if (f->request->index_bytes)
        store_indices(f, a, result, axes);
}

void classic_build_bias_gradient(classic_draft *draft, const void *request) {
    FORMULA(draft, request);
    BLEND(DB,
          reduce(f, HIPDNN_REDUCE_TENSOR_ADD, INPUT(DY), axes_of_size_one(&f->request->tensors[CLASSIC_DB])));
}
