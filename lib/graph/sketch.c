#include "lib/graph/sketch.h"

#include <stdio.h>
#include <string.h>

hf_sketch hf_sketch_begin(hf_dtype compute_type) {
    hf_sketch s = {.compute_type = compute_type};
    s.status = hf_graph_create(&s.graph);
    return s;
}

hf_status hf_sketch_finish(hf_sketch *s, hf_graph **graph) {
    if (s->status == HF_OK)
        s->status = hf_graph_validate(s->graph);
    if (s->status != HF_OK)
        hf_graph_destroy(s->graph);
    *graph = s->status == HF_OK ? s->graph : NULL;
    s->graph = NULL;
    return s->status;
}

hf_uid hf_sketch_tensor(hf_sketch *s, hf_tensor tensor) {
    if (s->status != HF_OK)
        return 0;
    tensor.uid = s->graph->tensors.count + 1;
    tensor.name = tensor.name ? tensor.name : s->name;
    tensor.alignment = tensor.alignment ? tensor.alignment : HF_DEFAULT_ALIGNMENT;
    s->status = hf_graph_add_tensor(s->graph, &tensor);
    return s->status == HF_OK ? (hf_uid)tensor.uid : 0;
}

hf_tensor hf_sketch_describe(const hf_sketch *s, hf_uid tensor) {
    return s->status == HF_OK && tensor ? s->graph->tensors.items[tensor - 1]
                                        : (hf_tensor){.rank = 1, .dims = {1}};
}

hf_uid hf_sketch_virtual(hf_sketch *s, hf_dtype type, int rank, const int64_t *dims) {
    hf_tensor tensor = {.type = type, .rank = rank, .is_virtual = true};
    if (rank > 0 && rank <= HF_MAX_RANK) {
        memcpy(tensor.dims, dims, (size_t)rank * sizeof *dims);
        hf_tensor_set_dense(&tensor);
    }
    return hf_sketch_tensor(s, tensor);
}

hf_uid hf_sketch_constant(hf_sketch *s, double value) {
    hf_tensor tensor = {.type = s->compute_type, .rank = 1, .dims = {1}, .strides = {1}, .has_value = true};
    hf_number_write(tensor.type, hf_number_convert((hf_number){.real = value}, HF_DOUBLE, tensor.type),
                    tensor.value);
    return hf_sketch_tensor(s, tensor);
}

void hf_sketch_node(hf_sketch *s, hf_operation_id operation, const hf_field *fields) {
    if (s->status == HF_OK)
        s->status = hf_graph_add_node(s->graph, &(hf_node){.operation = &hf_operations[operation],
                                                           .name = s->name,
                                                           .compute_type = s->compute_type,
                                                           .fields = (hf_field *)fields});
}

static hf_field text_field(const char *text) {
    return (hf_field){.is_set = text != NULL, .bytes = text, .list_count = text ? (int)strlen(text) : 0};
}

void hf_sketch_extension_outputs(hf_sketch *s, const char *name, const char *data, int input_count,
                                 const hf_uid *inputs, int output_count, const int64_t *outputs) {
    char id[64];
    int64_t uids[HF_MOST_CUSTOM_INPUTS];
    snprintf(id, sizeof id, "hipfuse.%s", name);
    if (s->status == HF_OK && input_count > HF_MOST_CUSTOM_INPUTS)
        s->status = hf_fail(HF_NOT_SUPPORTED, "%s takes at most %d inputs", id, HF_MOST_CUSTOM_INPUTS);
    for (int i = 0; s->status == HF_OK && i < input_count; i++)
        uids[i] = inputs[i];
    hf_sketch_node(
        s, HF_OP_CUSTOM,
        HF_FIELDS([HF_CUSTOM_ID] = text_field(id), [HF_CUSTOM_INPUTS] = hf_list_field(input_count, uids),
                  [HF_CUSTOM_OUTPUTS] = hf_list_field(output_count, outputs),
                  [HF_CUSTOM_DATA] = text_field(data)));
}

void hf_sketch_extension(hf_sketch *s, const char *name, const char *data, int input_count,
                         const hf_uid *inputs, hf_uid output) {
    hf_sketch_extension_outputs(s, name, data, input_count, inputs, 1, &(int64_t){output});
}

static void add_pointwise(hf_sketch *s, hipdnnPointwiseMode_t mode, const hf_uid *operands, hf_uid result) {
    hf_sketch_node(
        s, HF_OP_POINTWISE,
        HF_FIELDS([HF_POINTWISE_MODE] = hf_integer_field(mode), [HF_POINTWISE_IN_0] = hf_port(operands[0]),
                  [HF_POINTWISE_IN_1] = hf_port(operands[1]), [HF_POINTWISE_IN_2] = hf_port(operands[2]),
                  [HF_POINTWISE_OUT] = hf_port(result)));
}

void hf_sketch_assign(hf_sketch *s, hf_uid to, hf_uid from) {
    add_pointwise(s, HIPDNN_POINTWISE_IDENTITY, (hf_uid[]){from, 0, 0}, to);
}

/* Validation reports dims that do not broadcast. */
static hf_tensor broadcast(hf_tensor a, hf_tensor b) {
    hf_tensor longer = a.rank > b.rank ? a : b, shorter = a.rank > b.rank ? b : a;
    for (int axis = 0, skipped = longer.rank - shorter.rank; axis < shorter.rank; axis++)
        if (shorter.dims[axis] > longer.dims[skipped + axis])
            longer.dims[skipped + axis] = shorter.dims[axis];
    return longer;
}

hf_uid hf_sketch_apply(hf_sketch *s, hipdnnPointwiseMode_t mode, hf_uid a, hf_uid b, hf_uid c) {
    hf_tensor like =
        broadcast(broadcast(hf_sketch_describe(s, a), hf_sketch_describe(s, b)), hf_sketch_describe(s, c));
    hf_uid result = hf_sketch_virtual(s, s->compute_type, like.rank, like.dims);
    add_pointwise(s, mode, (hf_uid[]){a, b, c}, result);
    return result;
}

hf_uid hf_sketch_coordinates(hf_sketch *s, int rank, int axis, int64_t length) {
    int64_t dims[HF_MAX_RANK];
    for (int i = 0; i < HF_MAX_RANK; i++)
        dims[i] = i == axis ? length : 1;
    hf_uid result = hf_sketch_virtual(s, s->compute_type, rank, dims), unread = hf_sketch_constant(s, 0);
    hf_sketch_node(s, HF_OP_POINTWISE,
                   HF_FIELDS([HF_POINTWISE_MODE] = hf_integer_field(HIPDNN_POINTWISE_GEN_INDEX),
                             [HF_POINTWISE_AXIS] = hf_integer_field(axis),
                             [HF_POINTWISE_IN_0] = hf_port(unread), [HF_POINTWISE_OUT] = hf_port(result)));
    return result;
}

hf_uid hf_sketch_reduce(hf_sketch *s, hipdnnReduceTensorOp_t mode, hf_uid x, unsigned axes) {
    hf_tensor like = hf_sketch_describe(s, x);
    for (int axis = 0; axis < like.rank; axis++)
        like.dims[axis] = axes >> axis & 1 ? 1 : like.dims[axis];
    hf_uid result = hf_sketch_virtual(s, s->compute_type, like.rank, like.dims);
    hf_sketch_node(s, HF_OP_REDUCTION,
                   HF_FIELDS([HF_REDUCTION_MODE] = hf_integer_field(mode), [HF_REDUCTION_X] = hf_port(x),
                             [HF_REDUCTION_Y] = hf_port(result)));
    return result;
}

hf_uid hf_sketch_matmul(hf_sketch *s, hf_uid a, hf_uid b) {
    hf_tensor rows = hf_sketch_describe(s, a), columns = hf_sketch_describe(s, b);
    if (rows.rank > 1 && columns.rank > 1)
        rows.dims[rows.rank - 1] = columns.dims[columns.rank - 2] = 1;
    hf_tensor like = broadcast(rows, columns);
    hf_uid result = hf_sketch_virtual(s, s->compute_type, like.rank, like.dims);
    hf_sketch_node(
        s, HF_OP_MATMUL,
        HF_FIELDS([HF_MATMUL_A] = hf_port(a), [HF_MATMUL_B] = hf_port(b), [HF_MATMUL_C] = hf_port(result)));
    return result;
}

static hf_uid add_view(hf_sketch *s, const char *name, const char *key, const int64_t *list, hf_uid x,
                       hf_tensor like) {
    char data[256];
    snprintf(data, sizeof data, "{\"%s\":%s}", key, hf_format_dims(like.rank, list).chars);
    hf_uid result = hf_sketch_virtual(s, like.type, like.rank, like.dims);
    hf_sketch_extension(s, name, data, 1, &x, result);
    return result;
}

hf_uid hf_sketch_reshape(hf_sketch *s, hf_uid x, int rank, const int64_t *dims) {
    hf_uid result = hf_sketch_virtual(s, hf_sketch_describe(s, x).type, rank, dims);
    hf_sketch_extension(s, "reshape", NULL, 1, &x, result);
    return result;
}

hf_uid hf_sketch_transpose(hf_sketch *s, hf_uid x, int first_axis, int second_axis) {
    const hf_tensor from = hf_sketch_describe(s, x);
    hf_tensor like = from;
    int64_t axes[HF_MAX_RANK];
    for (int axis = 0; axis < HF_MAX_RANK; axis++) {
        axes[axis] = axis == first_axis ? second_axis : axis == second_axis ? first_axis : axis;
        like.dims[axis] = from.dims[axes[axis]];
    }
    return add_view(s, "permute", "axes", axes, x, like);
}

hf_uid hf_sketch_slice(hf_sketch *s, hf_uid x, int axis, int64_t start, int64_t length) {
    hf_tensor like = hf_sketch_describe(s, x);
    int64_t starts[HF_MAX_RANK] = {0};
    starts[axis] = start;
    like.dims[axis] = length;
    return add_view(s, "slice", "start", starts, x, like);
}

/* A node takes only so many inputs, so each full group is joined first, and leads the next. */
hf_uid hf_sketch_concatenate(hf_sketch *s, int axis, int count, const hf_uid *pieces, hf_uid output) {
    char data[32];
    snprintf(data, sizeof data, "{\"axis\":%d}", axis);
    hf_tensor like = hf_sketch_describe(s, output ? output : pieces[0]);
    like.dims[axis] = 0;
    hf_uid group[HF_MOST_CUSTOM_INPUTS] = {0};
    for (int i = 0, used = 0; i < count; i++) {
        group[used++] = pieces[i];
        like.dims[axis] += hf_sketch_describe(s, pieces[i]).dims[axis];
        bool is_last = i == count - 1;
        if (!is_last && used < HF_MOST_CUSTOM_INPUTS)
            continue;
        hf_uid joined = is_last && output ? output : hf_sketch_virtual(s, like.type, like.rank, like.dims);
        hf_sketch_extension(s, "concatenate", data, used, group, joined);
        group[0] = joined;
        used = 1;
    }
    return group[0];
}
