/* Matmul, reduction, reshape, concatenation, random numbers and statistics. */
#include "lib/graph/json_text.h"
#include "lib/miopen/builder.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MATMUL(name) ATTR(OPERATION_MATMUL_##name)

/* Replaces x's elements from the override's size on, along the axis that is `from_end`. */
static hf_status cut_off(mi_builder *b, mi_attribute override, hf_uid *x, int from_end, double filler,
                         hf_dtype type) {
    hf_uid sizes = mi_port(b, override);
    if (!sizes)
        return HF_OK;
    hf_tensor expected = mi_shape(b, mi_port(b, MATMUL(CDESC))), given = mi_shape(b, sizes),
              whole = mi_shape(b, *x);
    for (int axis = 0; axis < expected.rank; axis++)
        if (axis >= expected.rank - 2 || given.dims[axis] == 1)
            expected.dims[axis] = 1;
    HF_TRY(mi_expect_dims(b, override, expected));
    if (given.type != HF_INT32 && given.type != HF_INT64)
        return hf_fail(HF_BAD_PARAM, "%s must be int32 or int64", mi_name(override));
    int64_t length = whole.dims[whole.rank - from_end];

    hf_sketch *s = &b->sketch;
    hf_dtype compute_type = s->compute_type;
    s->compute_type = length > INT32_MAX ? HF_INT64 : given.type;
    hf_uid positions = hf_sketch_coordinates(s, 2, 2 - from_end, length);
    hf_uid is_inside = mi_binary(b, HIPDNN_POINTWISE_CMP_LT, positions, sizes);
    s->compute_type = compute_type;
    hf_uid cut =
        hf_sketch_apply(s, HIPDNN_POINTWISE_BINARY_SELECT, *x, hf_sketch_constant(s, filler), is_inside);
    hf_sketch_assign(s, *x = mi_virtual_like(b, type, cut), cut);
    return HF_OK;
}

hf_status mi_add_matmul(mi_builder *b) {
    const mi_descriptor *matmul = mi_pointer(b->operation, MATMUL(DESC));
    int64_t batches = mi_integer(b->operation, MATMUL(IRREGULARLY_STRIDED_BATCH_COUNT));
    if (batches != 0 && batches != 1)
        return hf_fail(HF_NOT_SUPPORTED, "%s is %" PRId64 "; give batches a dimension and a stride",
                       mi_name(MATMUL(IRREGULARLY_STRIDED_BATCH_COUNT)), batches);
    mi_compute_in(b, mi_dtype(mi_integer(matmul, ATTR(MATMUL_COMP_TYPE))));
    hf_uid left = mi_port(b, MATMUL(ADESC)), right = mi_port(b, MATMUL(BDESC)), c = mi_port(b, MATMUL(CDESC));
    hf_tensor a_shape = mi_shape(b, left), b_shape = mi_shape(b, right);
    int last = a_shape.rank - 1;
    if (last < 1 || b_shape.rank != a_shape.rank || mi_shape(b, c).rank != a_shape.rank)
        return hf_fail(HF_BAD_PARAM, "the ranks of A, B and C must be equal and at least 2");
    if (b_shape.dims[last - 1] != a_shape.dims[last] && b_shape.dims[last] == a_shape.dims[last])
        right = hf_sketch_transpose(&b->sketch, right, last - 1, last);
    /* Both operands are cut, since either may hold NaN there. */
    HF_TRY(cut_off(b, MATMUL(GEMM_K_OVERRIDE_DESC), &left, 1, 0, a_shape.type));
    HF_TRY(cut_off(b, MATMUL(GEMM_K_OVERRIDE_DESC), &right, 2, 0, b_shape.type));
    bool pads = mi_has(b->operation, MATMUL(GEMM_M_OVERRIDE_DESC)) ||
                mi_has(b->operation, MATMUL(GEMM_N_OVERRIDE_DESC));
    hf_uid product = pads ? mi_virtual_like(b, b->sketch.compute_type, c) : c;
    hf_sketch_node(&b->sketch, HF_OP_MATMUL,
                   HF_FIELDS([HF_MATMUL_A] = hf_port(left), [HF_MATMUL_B] = hf_port(right),
                             [HF_MATMUL_C] = hf_port(product)));
    double padding = mi_real(matmul, ATTR(MATMUL_PADDING_VALUE));
    HF_TRY(cut_off(b, MATMUL(GEMM_M_OVERRIDE_DESC), &product, 2, padding, b->sketch.compute_type));
    HF_TRY(cut_off(b, MATMUL(GEMM_N_OVERRIDE_DESC), &product, 1, padding, b->sketch.compute_type));
    if (pads)
        hf_sketch_assign(&b->sketch, c, product);
    return HF_OK;
}

hf_status mi_add_reduction(mi_builder *b) {
#define SAME(name) [MIOPEN_REDUCE_TENSOR_##name] = HIPDNN_REDUCE_TENSOR_##name
    static const hipdnnReduceTensorOp_t modes[] = {SAME(ADD),  SAME(MUL), SAME(MIN),   SAME(MAX),
                                                   SAME(AMAX), SAME(AVG), SAME(NORM1), SAME(NORM2)};
    const mi_descriptor *reduction = mi_pointer(b->operation, ATTR(OPERATION_REDUCTION_DESC));
    mi_compute_in(b, mi_dtype(mi_integer(reduction, ATTR(REDUCTION_COMP_TYPE))));
    hf_uid x = mi_port(b, ATTR(OPERATION_REDUCTION_XDESC)), y = mi_port(b, ATTR(OPERATION_REDUCTION_YDESC));
    hf_sketch_node(&b->sketch, HF_OP_REDUCTION,
                   HF_FIELDS([HF_REDUCTION_MODE] =
                                 hf_integer_field(modes[mi_integer(reduction, ATTR(REDUCTION_OPERATOR))]),
                             [HF_REDUCTION_X] = hf_port(x), [HF_REDUCTION_Y] = hf_port(y)));
    return HF_OK;
}

static bool is_transpose(hf_tensor x, hf_tensor y) {
    int last = x.rank - 1;
    return last > 0 && x.rank == y.rank && memcmp(x.dims, y.dims, (size_t)(last - 1) * sizeof *x.dims) == 0 &&
           x.dims[last] == y.dims[last - 1] && x.dims[last - 1] == y.dims[last] &&
           x.strides[last] == y.strides[last - 1] && x.strides[last - 1] == y.strides[last];
}

hf_status mi_add_reshape(mi_builder *b) {
    hf_uid x = mi_port(b, ATTR(OPERATION_RESHAPE_XDESC)), y = mi_port(b, ATTR(OPERATION_RESHAPE_YDESC));
    int rank = mi_shape(b, x).rank;
    mi_copy(b, y,
            is_transpose(mi_shape(b, x), mi_shape(b, y))
                ? hf_sketch_transpose(&b->sketch, x, rank - 2, rank - 1)
                : x);
    return HF_OK;
}

hf_status mi_add_concat(mi_builder *b) {
    const mi_value *inputs = mi_value_of(b->operation, ATTR(OPERATION_CONCAT_INPUT_DESCS));
    int64_t axis = mi_integer(b->operation, ATTR(OPERATION_CONCAT_AXIS));
    int64_t in_place = mi_integer(b->operation, ATTR(OPERATION_CONCAT_INPLACE_INDEX));
    hf_uid y = mi_port(b, ATTR(OPERATION_CONCAT_OUTPUT_DESC));
    hf_tensor joined = mi_shape(b, y);
    if (axis < 0 || axis >= joined.rank)
        return hf_fail(HF_BAD_PARAM, "AXIS is %" PRId64 ", and the output has %d dimensions", axis,
                       joined.rank);
    if (in_place < 0 || in_place >= inputs->count)
        return hf_fail(HF_BAD_PARAM, "INPLACE_INDEX is %" PRId64 ", and there are %" PRId64 " inputs",
                       in_place, inputs->count);
    for (int64_t i = 0, left = joined.dims[axis]; i < inputs->count; i++)
        if ((left -= mi_describe(mi_link(inputs, i))->dims[axis]) < 0)
            return hf_fail(HF_BAD_PARAM, "along AXIS, the inputs are longer than the output's %" PRId64,
                           joined.dims[axis]);
    hf_uid *pieces = calloc((size_t)inputs->count, sizeof *pieces);
    if (!pieces)
        return hf_out_of_memory();
    for (int64_t i = 0; i < inputs->count; i++)
        pieces[i] = mi_tensor(b, mi_link(inputs, i));
    hf_sketch_concatenate(&b->sketch, (int)axis, (int)inputs->count, pieces, y);
    free(pieces);
    return HF_OK;
}

/* An RNG's state is the data of its node. */
hf_status mi_finalize_rng(mi_descriptor *d) {
    static const struct distribution {
        const char *name, *keys[2];
        mi_attribute parameters[2];
    } distributions[] = {
        [MIOPEN_RNG_DISTRIBUTION_BERNOULLI] = {"bernoulli",
                                               {"probability"},
                                               {ATTR(RNG_BERNOULLI_DIST_PROBABILITY)}},
        [MIOPEN_RNG_DISTRIBUTION_UNIFORM] = {"uniform",
                                             {"minimum", "maximum"},
                                             {ATTR(RNG_UNIFORM_DIST_MINIMUM),
                                              ATTR(RNG_UNIFORM_DIST_MAXIMUM)}},
        [MIOPEN_RNG_DISTRIBUTION_NORMAL] = {"normal",
                                            {"mean", "deviation"},
                                            {ATTR(RNG_NORMAL_DIST_MEAN),
                                             ATTR(RNG_NORMAL_DIST_STANDARD_DEVIATION)}},
    };
    const struct distribution *chosen = &distributions[mi_integer(d, ATTR(RNG_DISTRIBUTION))];
    json_t *data = json_pack("{ss}", "distribution", chosen->name);
    hf_status status = data ? HF_OK : hf_out_of_memory();
    for (int i = 0; status == HF_OK && i < 2 && chosen->keys[i]; i++) {
        mi_attribute name = chosen->parameters[i];
        if (!mi_has(d, name) || !isfinite(mi_real(d, name)))
            status =
                hf_fail(HF_BAD_PARAM, "the %s distribution needs a finite %s", chosen->name, mi_name(name));
        else if (json_object_set_new(data, chosen->keys[i], json_real(mi_real(d, name))))
            status = hf_out_of_memory();
    }
    char *text = NULL;
    if (status == HF_OK)
        status = hf_json_print(json_incref(data), false, &text);
    d->state = text;
    json_decref(data);
    return status;
}

hf_status mi_add_rng(mi_builder *b) {
    const mi_descriptor *rng = mi_pointer(b->operation, ATTR(OPERATION_RNG_DESC));
    hf_uid y = mi_port(b, ATTR(OPERATION_RNG_YDESC));
    hf_uid in[] = {mi_integer_port(b, ATTR(OPERATION_RNG_SEED)),
                   mi_integer_port(b, ATTR(OPERATION_RNG_OFFSET_DESC))};
    mi_compute_in(b, mi_shape(b, y).type == HF_DOUBLE ? HF_DOUBLE : HF_FLOAT);
    hf_sketch_extension(&b->sketch, "rng", rng->state, 2, in, y);
    return HF_OK;
}

#define GENSTATS(name) ATTR(OPERATION_GENSTATS_##name)

hf_status mi_add_statistics(mi_builder *b) {
    mi_compute_in(b, mi_dtype(mi_integer(b->operation, GENSTATS(MATH_PREC))));
    hf_uid x = mi_port(b, GENSTATS(XDESC));
    int64_t sums[] = {mi_port(b, GENSTATS(SUMDESC)), mi_port(b, GENSTATS(SQSUMDESC))};
    hf_sketch_extension_outputs(&b->sketch, "genstats", NULL, 1, &x, 2, sums);
    return HF_OK;
}
