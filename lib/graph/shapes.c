/* The shape check of each operation. Most say that a field has a shape derived from another's. */
#include "lib/graph/check.h"
#include "lib/graph/mode.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct shape {
    int rank;
    int64_t dims[HF_MAX_RANK];
} shape;

hf_phrase hf_describe_field(const hf_graph *graph, const hf_node *node, int field) {
    const hf_tensor *tensor = hf_node_tensor(graph, node, field);
    hf_label name = hf_quote(tensor->name);
    if (!*tensor->name)
        snprintf(name.chars, sizeof name.chars, "(uid %" PRId64 ")", tensor->uid);
    hf_phrase result;
    snprintf(result.chars, sizeof result.chars, "%s %s is %s", node->operation->fields[field].label,
             name.chars, hf_format_dims(tensor->rank, tensor->dims).chars);
    return result;
}

hf_status hf_mismatch(const hf_graph *graph, const hf_node *node, int first, int second, const char *rule) {
    return hf_fail(HF_BAD_PARAM, "%s and %s; %s", hf_describe_field(graph, node, first).chars,
                   hf_describe_field(graph, node, second).chars, rule);
}

/* The tensor's size in `axis` when it is aligned on the right with a shape of `rank` dimensions. */
static int64_t aligned_dim(const hf_tensor *tensor, int rank, int axis) {
    int own_axis = axis - (rank - tensor->rank);
    return own_axis < 0 ? 1 : tensor->dims[own_axis];
}

static shape aligned_shape(const hf_tensor *tensor, int rank) {
    shape result = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        result.dims[axis] = aligned_dim(tensor, rank, axis);
    return result;
}

static shape shape_of(const hf_graph *graph, const hf_node *node, int field) {
    const hf_tensor *tensor = hf_node_tensor(graph, node, field);
    return aligned_shape(tensor, tensor->rank);
}

static bool broadcasts_to(const hf_tensor *from, const hf_tensor *to) {
    for (int axis = 0; axis < from->rank; axis++)
        if (from->dims[axis] != 1 && from->dims[axis] != aligned_dim(to, from->rank, axis))
            return false;
    return true;
}

typedef enum rank_rule { SAME_RANK, LEADING_ONES_OPTIONAL } rank_rule;

/* Those of the fields that are set must have the shape, which follows from the field `source`. */
static hf_status expect(const hf_graph *graph, const hf_node *node, int source, shape wanted, rank_rule rule,
                        const int *fields, int count) {
    for (int i = 0; i < count; i++) {
        const hf_tensor *tensor = hf_node_tensor(graph, node, fields[i]);
        if (!tensor)
            continue;
        shape found = aligned_shape(tensor, wanted.rank);
        bool rank_fits = rule == SAME_RANK ? tensor->rank == wanted.rank : tensor->rank <= wanted.rank;
        if (!rank_fits || memcmp(found.dims, wanted.dims, (size_t)wanted.rank * sizeof(int64_t)) != 0)
            return hf_fail(
                HF_BAD_PARAM, "%s and %s; %s must be %s%s", hf_describe_field(graph, node, source).chars,
                hf_describe_field(graph, node, fields[i]).chars, node->operation->fields[fields[i]].label,
                hf_format_dims(wanted.rank, wanted.dims).chars,
                rule == SAME_RANK ? "" : ", with or without leading 1s");
    }
    return HF_OK;
}

hf_status hf_expect_like(const hf_graph *graph, const hf_node *node, int source, const int *fields,
                         int count) {
    return expect(graph, node, source, shape_of(graph, node, source), SAME_RANK, fields, count);
}

hf_status hf_expect_one_element(const hf_graph *graph, const hf_node *node, int field) {
    const hf_tensor *tensor = hf_node_tensor(graph, node, field);
    if (tensor && hf_tensor_elements(tensor) != 1)
        return hf_fail(HF_BAD_PARAM, "%s; it must have one element",
                       hf_describe_field(graph, node, field).chars);
    return HF_OK;
}

hf_status hf_expect_all_or_none(const hf_node *node, const int *fields, int count) {
    for (int i = 1; i < count; i++) {
        bool is_set = node->fields[fields[i]].is_set;
        if (is_set != node->fields[fields[0]].is_set)
            return hf_fail(HF_BAD_PARAM, "%s is set but %s is not; they come together",
                           node->operation->fields[fields[is_set ? i : 0]].label,
                           node->operation->fields[fields[is_set ? 0 : i]].label);
    }
    return HF_OK;
}

hf_status hf_expect_broadcast(const hf_graph *graph, const hf_node *node, int input, int output) {
    if (broadcasts_to(hf_node_tensor(graph, node, input), hf_node_tensor(graph, node, output)))
        return HF_OK;
    return hf_mismatch(graph, node, input, output,
                       "counted from the right, each dimension of an input must be 1 or equal the output's");
}

hf_status hf_check_pointwise(const hf_graph *graph, const hf_node *node) {
    int64_t mode = node->fields[HF_POINTWISE_MODE].integer;
    int arity = hf_pointwise_arity(mode);
    for (int field = HF_POINTWISE_IN_0; field <= HF_POINTWISE_IN_2; field++) {
        const hf_tensor *input = hf_node_tensor(graph, node, field);
        if ((input != NULL) != (field - HF_POINTWISE_IN_0 < arity))
            return hf_fail(HF_BAD_PARAM, "%s takes %d input%s, but %s is %s",
                           hf_mode_name(HF_KIND_POINTWISE_MODE, mode), arity, arity == 1 ? "" : "s",
                           node->operation->fields[field].label, input ? "set" : "not set");
        if (input)
            HF_TRY(hf_expect_broadcast(graph, node, field, HF_POINTWISE_OUT));
    }
    return HF_OK;
}

hf_status hf_check_reduction(const hf_graph *graph, const hf_node *node) {
    const hf_tensor *x = hf_node_tensor(graph, node, HF_REDUCTION_X);
    const hf_tensor *y = hf_node_tensor(graph, node, HF_REDUCTION_Y);
    if (x->rank != y->rank)
        return hf_mismatch(graph, node, HF_REDUCTION_X, HF_REDUCTION_Y, "their ranks must be equal");
    if (!broadcasts_to(y, x))
        return hf_mismatch(graph, node, HF_REDUCTION_X, HF_REDUCTION_Y,
                           "each dimension of Y must be 1 or equal X's");
    for (int axis = 0; axis < y->rank; axis++)
        if (y->dims[axis] == 1)
            return HF_OK;
    return hf_mismatch(graph, node, HF_REDUCTION_X, HF_REDUCTION_Y, "Y must be 1 in at least one dimension");
}

hf_status hf_check_matmul(const hf_graph *graph, const hf_node *node) {
    shape a = shape_of(graph, node, HF_MATMUL_A), b = shape_of(graph, node, HF_MATMUL_B), c = a;
    int rows = a.rank - 2, columns = a.rank - 1;
    if (a.rank < 2 || a.rank != b.rank)
        return hf_mismatch(graph, node, HF_MATMUL_A, HF_MATMUL_B, "their ranks must be equal and at least 2");
    if (a.dims[columns] != b.dims[rows])
        return hf_mismatch(graph, node, HF_MATMUL_A, HF_MATMUL_B, "A's last dimension must equal B's rows");
    for (int axis = 0; axis < rows; axis++) {
        c.dims[axis] = a.dims[axis] > b.dims[axis] ? a.dims[axis] : b.dims[axis];
        if (c.dims[axis] % a.dims[axis] != 0 || c.dims[axis] % b.dims[axis] != 0)
            return hf_mismatch(graph, node, HF_MATMUL_A, HF_MATMUL_B,
                               "in each batch dimension one size must divide the other");
    }
    c.dims[columns] = b.dims[columns];
    return expect(graph, node, HF_MATMUL_A, c, SAME_RANK, HF_FIELD_LIST(HF_MATMUL_C));
}

hf_status hf_expect_per_channel(const hf_graph *graph, const hf_node *node, int x, const int *fields,
                                int count) {
    shape channels = shape_of(graph, node, x);
    if (channels.rank < 2)
        return hf_fail(HF_BAD_PARAM, "%s; its rank must be at least 2",
                       hf_describe_field(graph, node, x).chars);
    for (int axis = 0; axis < channels.rank; axis++)
        if (axis != 1)
            channels.dims[axis] = 1;
    return expect(graph, node, x, channels, SAME_RANK, fields, count);
}

#define F(field) HF_BATCHNORM_##field
hf_status hf_check_batchnorm(const hf_graph *graph, const hf_node *node) {
    HF_TRY(hf_expect_all_or_none(
        node, HF_FIELD_LIST(F(PREV_MEAN), F(PREV_VARIANCE), F(MOMENTUM), F(NEXT_MEAN), F(NEXT_VARIANCE))));
    HF_TRY(hf_expect_per_channel(graph, node, F(X),
                                 HF_FIELD_LIST(F(SCALE), F(BIAS), F(MEAN), F(INV_VARIANCE), F(PREV_MEAN),
                                               F(PREV_VARIANCE), F(NEXT_MEAN), F(NEXT_VARIANCE))));
    HF_TRY(hf_expect_one_element(graph, node, F(EPSILON)));
    HF_TRY(hf_expect_one_element(graph, node, F(MOMENTUM)));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(Y)));
}
#undef F

#define F(field) HF_BATCHNORM_INFERENCE_##field
hf_status hf_check_batchnorm_inference(const hf_graph *graph, const hf_node *node) {
    HF_TRY(
        hf_expect_per_channel(graph, node, F(X), HF_FIELD_LIST(F(MEAN), F(INV_VARIANCE), F(SCALE), F(BIAS))));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(Y)));
}
#undef F

#define F(field) HF_BATCHNORM_VARIANCE_##field
hf_status hf_check_batchnorm_variance(const hf_graph *graph, const hf_node *node) {
    HF_TRY(hf_expect_per_channel(graph, node, F(X), HF_FIELD_LIST(F(MEAN), F(VARIANCE), F(SCALE), F(BIAS))));
    HF_TRY(hf_expect_one_element(graph, node, F(EPSILON)));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(Y)));
}
#undef F

#define F(field) HF_BATCHNORM_BACKWARD_##field
hf_status hf_check_batchnorm_backward(const hf_graph *graph, const hf_node *node) {
    HF_TRY(hf_expect_all_or_none(node, HF_FIELD_LIST(F(MEAN), F(INV_VARIANCE))));
    HF_TRY(hf_expect_per_channel(graph, node, F(X),
                                 HF_FIELD_LIST(F(MEAN), F(INV_VARIANCE), F(SCALE), F(DSCALE), F(DBIAS))));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(DY), F(DX)));
}
#undef F

static int64_t normalized_count(const hf_graph *graph, const hf_node *node) {
    bool is_forward = node->operation->id == HF_OP_LAYERNORM;
    const hf_field *given =
        &node->fields[is_forward ? HF_LAYERNORM_DIM_COUNT : HF_LAYERNORM_BACKWARD_DIM_COUNT];
    if (given->is_set && given->integer != 0)
        return given->integer;
    const hf_tensor *x = hf_node_tensor(graph, node, is_forward ? HF_LAYERNORM_X : HF_LAYERNORM_BACKWARD_X);
    const hf_tensor *scale =
        hf_node_tensor(graph, node, is_forward ? HF_LAYERNORM_SCALE : HF_LAYERNORM_BACKWARD_SCALE);
    if (scale->rank < x->rank)
        return scale->rank;
    int count = 0;
    while (count < x->rank && scale->dims[scale->rank - 1 - count] != 1)
        count++;
    return count > 0 ? count : 1;
}

int hf_layernorm_dim_count(const hf_graph *graph, const hf_node *node) {
    return (int)normalized_count(graph, node);
}

/* Splits x's shape into that of the scale and that of the statistics. */
static hf_status split_layernorm(const hf_graph *graph, const hf_node *node, int x, shape *weights,
                                 shape *statistics) {
    *weights = *statistics = shape_of(graph, node, x);
    int64_t count = normalized_count(graph, node);
    if (count < 1 || count > weights->rank)
        return hf_fail(HF_BAD_PARAM, "%s and DIM_COUNT is %" PRId64 "; it must be 1 to %d",
                       hf_describe_field(graph, node, x).chars, count, weights->rank);
    for (int axis = 0; axis < weights->rank; axis++)
        (axis < weights->rank - count ? weights : statistics)->dims[axis] = 1;
    return HF_OK;
}

#define F(field) HF_LAYERNORM_##field
hf_status hf_check_layernorm(const hf_graph *graph, const hf_node *node) {
    shape weights, statistics;
    HF_TRY(split_layernorm(graph, node, F(X), &weights, &statistics));
    HF_TRY(expect(graph, node, F(X), weights, LEADING_ONES_OPTIONAL, HF_FIELD_LIST(F(SCALE), F(BIAS))));
    HF_TRY(expect(graph, node, F(X), statistics, SAME_RANK, HF_FIELD_LIST(F(MEAN), F(INV_VARIANCE))));
    HF_TRY(hf_expect_one_element(graph, node, F(EPSILON)));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(Y)));
}
#undef F

#define F(field) HF_LAYERNORM_BACKWARD_##field
hf_status hf_check_layernorm_backward(const hf_graph *graph, const hf_node *node) {
    shape weights, statistics;
    HF_TRY(hf_expect_all_or_none(node, HF_FIELD_LIST(F(MEAN), F(INV_VARIANCE))));
    HF_TRY(split_layernorm(graph, node, F(X), &weights, &statistics));
    HF_TRY(expect(graph, node, F(X), weights, LEADING_ONES_OPTIONAL,
                  HF_FIELD_LIST(F(SCALE), F(DSCALE), F(DBIAS))));
    HF_TRY(expect(graph, node, F(X), statistics, SAME_RANK, HF_FIELD_LIST(F(MEAN), F(INV_VARIANCE))));
    HF_TRY(hf_expect_one_element(graph, node, F(EPSILON)));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(DY), F(DX)));
}
#undef F

static hf_status expect_weights(const hf_graph *graph, const hf_node *node, int x, const int *fields,
                                int count) {
    const hf_tensor *data = hf_node_tensor(graph, node, x);
    for (int i = 0; i < count; i++) {
        const hf_tensor *tensor = hf_node_tensor(graph, node, fields[i]);
        if (tensor && (tensor->rank > data->rank || !broadcasts_to(tensor, data)))
            return hf_mismatch(
                graph, node, fields[i], x,
                "its rank must not exceed X's and, counted from the right, each dimension must "
                "be 1 or equal X's");
    }
    return HF_OK;
}

/* x's shape with 1 wherever the scale is not 1. */
static shape rms_shape(const hf_graph *graph, const hf_node *node, int x, int scale) {
    shape result = shape_of(graph, node, x);
    for (int axis = 0; axis < result.rank; axis++)
        if (aligned_dim(hf_node_tensor(graph, node, scale), result.rank, axis) != 1)
            result.dims[axis] = 1;
    return result;
}

#define F(field) HF_RMSNORM_##field
hf_status hf_check_rmsnorm(const hf_graph *graph, const hf_node *node) {
    HF_TRY(expect_weights(graph, node, F(X), HF_FIELD_LIST(F(SCALE), F(BIAS))));
    HF_TRY(expect(graph, node, F(SCALE), rms_shape(graph, node, F(X), F(SCALE)), SAME_RANK,
                  HF_FIELD_LIST(F(INV_RMS))));
    HF_TRY(hf_expect_one_element(graph, node, F(EPSILON)));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(Y)));
}
#undef F

#define F(field) HF_RMSNORM_BACKWARD_##field
hf_status hf_check_rmsnorm_backward(const hf_graph *graph, const hf_node *node) {
    HF_TRY(expect_weights(graph, node, F(X), HF_FIELD_LIST(F(SCALE), F(DBIAS))));
    shape weights =
        aligned_shape(hf_node_tensor(graph, node, F(SCALE)), hf_node_tensor(graph, node, F(X))->rank);
    HF_TRY(expect(graph, node, F(SCALE), weights, LEADING_ONES_OPTIONAL, HF_FIELD_LIST(F(DSCALE))));
    HF_TRY(expect(graph, node, F(SCALE), rms_shape(graph, node, F(X), F(SCALE)), SAME_RANK,
                  HF_FIELD_LIST(F(INV_RMS))));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(DY), F(DX)));
}
#undef F

void hf_block_sizes(const hf_graph *graph, const hf_node *node, int64_t sizes[HF_MAX_RANK]) {
    bool quantizes = node->operation->id == HF_OP_QUANTIZE;
    int rank = hf_node_tensor(graph, node, quantizes ? HF_QUANTIZE_X : HF_DEQUANTIZE_X)->rank;
    for (int axis = 0; axis < HF_MAX_RANK; axis++)
        sizes[axis] = 1;
    if (quantizes) {
        const hf_field *axis = &node->fields[HF_QUANTIZE_AXIS];
        sizes[axis->is_set ? axis->integer : rank - 1] = node->fields[HF_QUANTIZE_BLOCK_SIZE].integer;
        return;
    }
    const hf_field *given = &node->fields[HF_DEQUANTIZE_BLOCK_SIZE];
    memcpy(sizes + rank - given->list_count, given->list, (size_t)given->list_count * sizeof *sizes);
}

static hf_status expect_per_block(const hf_graph *graph, const hf_node *node, int x, int scale) {
    int64_t sizes[HF_MAX_RANK];
    hf_block_sizes(graph, node, sizes);
    shape blocks = shape_of(graph, node, x);
    for (int axis = 0; axis < blocks.rank; axis++) {
        if (sizes[axis] < 1 || sizes[axis] > INT32_MAX)
            return hf_fail(HF_BAD_PARAM, "BLOCK_SIZE is %" PRId64 " along axis %d; it must be 1 to %d",
                           sizes[axis], axis, INT32_MAX);
        blocks.dims[axis] = (blocks.dims[axis] - 1) / sizes[axis] + 1;
    }
    return expect(graph, node, x, blocks, SAME_RANK, HF_FIELD_LIST(scale));
}

#define F(field) HF_QUANTIZE_##field
hf_status hf_check_block_scale_quantize(const hf_graph *graph, const hf_node *node) {
    const hf_field *axis = &node->fields[F(AXIS)];
    int rank = hf_node_tensor(graph, node, F(X))->rank;
    if (axis->is_set && (axis->integer < 0 || axis->integer >= rank))
        return hf_fail(HF_BAD_PARAM, "%s and AXIS is %" PRId64 "; it must be 0 to %d",
                       hf_describe_field(graph, node, F(X)).chars, axis->integer, rank - 1);
    HF_TRY(expect_per_block(graph, node, F(X), F(SCALE)));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(Y)));
}
#undef F

#define F(field) HF_DEQUANTIZE_##field
hf_status hf_check_block_scale_dequantize(const hf_graph *graph, const hf_node *node) {
    int count = node->fields[F(BLOCK_SIZE)].list_count, rank = hf_node_tensor(graph, node, F(X))->rank;
    if (count < 1 || count > rank)
        return hf_fail(HF_BAD_PARAM, "%s and BLOCK_SIZE has %d entries; it must have 1 to %d",
                       hf_describe_field(graph, node, F(X)).chars, count, rank);
    HF_TRY(expect_per_block(graph, node, F(X), F(SCALE)));
    return hf_expect_like(graph, node, F(X), HF_FIELD_LIST(F(Y)));
}
#undef F
