/* From tensor, operation and graph descriptors to the graph that the compiler takes. */
#include "lib/hipdnn/graph.h"

#include "lib/hipdnn/kinds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static hf_dtype type_of(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    return hf_value_count(descriptor, name) ? hf_dtype_from_api((int)hf_value_integer(descriptor, name))
                                            : HF_UNSET;
}

static int64_t uid_of(const hf_descriptor *tensor) {
    return hf_value_integer(tensor, HIPDNN_ATTR_TENSOR_UNIQUE_ID);
}

static void copy_value(void *to, const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    int size = hf_element_type_of(hf_attribute_find(descriptor, name))->size;
    memcpy(to, hf_value_elements(descriptor, name), (size_t)(hf_value_count(descriptor, name) * size));
}

static hf_descriptor *offsets_of(const hf_descriptor *tensor) {
    return hf_value_pointer(tensor, HIPDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC);
}

static bool has_offsets(const hf_descriptor *tensor) {
    return offsets_of(tensor) || hf_value_count(tensor, HF_ATTR_RAGGED_OFFSET_UID) > 0;
}

static hf_tensor tensor_of(const hf_descriptor *descriptor) {
    hf_tensor tensor = {
        .uid = uid_of(descriptor),
        .name = hf_value_elements(descriptor, HIPDNN_ATTR_TENSOR_NAME_EXT),
        .type = type_of(descriptor, HIPDNN_ATTR_TENSOR_DATA_TYPE),
        .rank = (int)hf_value_count(descriptor, HIPDNN_ATTR_TENSOR_DIMENSIONS),
        .alignment = hf_value_integer(descriptor, HIPDNN_ATTR_TENSOR_BYTE_ALIGNMENT),
        .is_virtual = hf_value_integer(descriptor, HIPDNN_ATTR_TENSOR_IS_VIRTUAL),
        .has_value = hf_value_count(descriptor, HIPDNN_ATTR_TENSOR_VALUE_EXT) > 0,
        .is_runtime_scalar = hf_value_integer(descriptor, HIPDNN_ATTR_TENSOR_IS_RUNTIME_PASS_BY_VALUE_EXT),
        .producer = -1,
    };
    if (has_offsets(descriptor)) {
        tensor.ragged.multiplier = hf_value_integer(descriptor, HIPDNN_ATTR_TENSOR_RAGGED_OFFSET_MULTIPLIER);
        tensor.ragged.uid = hf_value_integer(descriptor, HF_ATTR_RAGGED_OFFSET_UID);
    }
    copy_value(tensor.dims, descriptor, HIPDNN_ATTR_TENSOR_DIMENSIONS);
    copy_value(tensor.strides, descriptor, HIPDNN_ATTR_TENSOR_STRIDES);
    copy_value(tensor.value, descriptor, HIPDNN_ATTR_TENSOR_VALUE_EXT);
    return tensor;
}

hf_status hf_check_scalar_size(const hf_descriptor *descriptor, int64_t count) {
    hf_tensor tensor = tensor_of(descriptor);
    if (tensor.type == HF_UNSET)
        return hf_fail(HF_BAD_PARAM, "%s: its data type must be set before its value",
                       hf_tensor_label(&tensor).chars);
    if (count != hf_dtype_bytes(tensor.type))
        return hf_fail(HF_BAD_PARAM, "%s: a value of type %s has %d bytes, not %" PRId64,
                       hf_tensor_label(&tensor).chars, hf_dtype_describe(tensor.type)->name,
                       hf_dtype_bytes(tensor.type), count);
    return HF_OK;
}

/* A descriptor of the offsets outranks a uid, and is read as either. */
static hf_status finalize_offsets(hf_descriptor *descriptor, const hf_tensor *tensor) {
    int64_t multiplier = hf_value_integer(descriptor, HIPDNN_ATTR_TENSOR_RAGGED_OFFSET_MULTIPLIER);
    if (multiplier < 1)
        return hf_fail(HF_BAD_PARAM, "%s has the ragged offset multiplier %" PRId64 "; it must be positive",
                       hf_tensor_label(tensor).chars, multiplier);
    const hf_descriptor *offsets = offsets_of(descriptor);
    if (offsets && has_offsets(offsets))
        return hf_fail(HF_BAD_PARAM, "%s has ragged offsets that are ragged themselves",
                       hf_tensor_label(tensor).chars);
    return offsets ? hf_value_store_integer(descriptor, HF_ATTR_RAGGED_OFFSET_UID, uid_of(offsets)) : HF_OK;
}

hf_status hf_finalize_tensor(hf_descriptor *descriptor) {
    hf_tensor tensor = tensor_of(descriptor);
    int64_t stride_count = hf_value_count(descriptor, HIPDNN_ATTR_TENSOR_STRIDES);
    if (stride_count != tensor.rank)
        return hf_fail(HF_BAD_PARAM, "%s has %d dimensions, but %" PRId64 " strides",
                       hf_tensor_label(&tensor).chars, tensor.rank, stride_count);
    /* The type may have changed since the value was set. */
    if (tensor.has_value)
        HF_TRY(hf_check_scalar_size(descriptor, hf_value_count(descriptor, HIPDNN_ATTR_TENSOR_VALUE_EXT)));
    HF_TRY(hf_tensor_validate(&tensor));
    HF_TRY(finalize_offsets(descriptor, &tensor));
    return hf_value_store_integer(descriptor, HIPDNN_ATTR_TENSOR_IS_BY_VALUE, tensor.has_value);
}

static int compare_uids(const void *left, const void *right) {
    int64_t a = uid_of(*(hf_descriptor *const *)left), b = uid_of(*(hf_descriptor *const *)right);
    return (a > b) - (a < b);
}

hf_status hf_sort_tensor_descriptors(hf_descriptor **tensors, size_t count) {
    if (count > 1)
        qsort(tensors, count, sizeof(hf_descriptor *), compare_uids);
    for (size_t i = 1; i < count; i++)
        if (tensors[i] != tensors[i - 1] && uid_of(tensors[i]) == uid_of(tensors[i - 1])) {
            hf_tensor first = tensor_of(tensors[i - 1]), second = tensor_of(tensors[i]);
            return hf_fail(HF_BAD_PARAM, "%s and %s are different tensors with the same uid %" PRId64,
                           hf_tensor_label(&first).chars, hf_tensor_label(&second).chars, first.uid);
        }
    return HF_OK;
}

typedef struct builder {
    hf_arena scratch;
    const hf_descriptor *descriptor;
    hf_graph *graph;
    HF_LIST(hf_descriptor *) tensors; /* one entry for each use */
} builder;

static const int64_t *use_tensors(builder *b, hf_descriptor *const *tensors, int64_t count) {
    int64_t *uids = HF_NEW(&b->scratch, int64_t, count);
    for (int64_t i = 0; i < count; i++) {
        HF_PUSH(&b->scratch, b->tensors, tensors[i]); /* NOLINT(bugprone-sizeof-expression) */
        if (offsets_of(tensors[i]))
            HF_PUSH(&b->scratch, b->tensors, offsets_of(tensors[i])); /* NOLINT(bugprone-sizeof-expression) */
        uids[i] = uid_of(tensors[i]);
    }
    return uids;
}

static hf_field field_of(builder *b, const hf_descriptor *operation, const hf_field_info *info) {
    int64_t count = hf_value_count(operation, info->attribute);
    const void *elements = hf_value_elements(operation, info->attribute);
    if (count == 0)
        return (hf_field){0};
    hf_field field = {.is_set = true};
    switch (info->kind) {
    case HF_KIND_INPUT:
    case HF_KIND_OUTPUT: field.integer = *use_tensors(b, elements, 1); break;
    case HF_KIND_STRING:
    case HF_KIND_BYTES:
        field.bytes = elements;
        field.list_count = (int)count;
        break;
    case HF_KIND_INPUT_LIST:
    case HF_KIND_OUTPUT_LIST:
    case HF_KIND_TENSOR_LIST:
        field.list = use_tensors(b, elements, count);
        field.list_count = (int)count;
        break;
    case HF_KIND_INT32_LIST: {
        int64_t *list = HF_NEW(&b->scratch, int64_t, count);
        for (; field.list_count < count; field.list_count++)
            list[field.list_count] = ((const int32_t *)elements)[field.list_count];
        field.list = list;
        break;
    }
    case HF_KIND_INT64_LIST:
        field.list = elements;
        field.list_count = (int)count;
        break;
    case HF_KIND_FLOAT: {
        float real;
        copy_value(&real, operation, info->attribute);
        field.real = real;
        break;
    }
    case HF_KIND_DATA_TYPE: field.integer = type_of(operation, info->attribute); break;
    default:
        field.integer = hf_value_integer(operation, info->attribute);
        field.is_set = field.integer != 0 || info->use != HF_USE_ZEROED;
    }
    return field;
}

static hf_status add_node(builder *b, const hf_descriptor *descriptor) {
    const hf_operation *operation = descriptor->kind->operation;
    hf_node node = {
        .operation = operation,
        .name = hf_value_elements(descriptor, HIPDNN_ATTR_OPERATION_NAME_EXT),
        .compute_type = type_of(descriptor, operation->compute_type_attribute),
        .fields = HF_NEW(&b->scratch, hf_field, operation->field_count),
    };
    for (int i = 0; i < operation->attribute_count; i++)
        node.fields[i] = field_of(b, descriptor, &operation->fields[i]);
    return hf_graph_add_node(b->graph, &node);
}

static hf_status add_tensors(builder *b) {
    HF_TRY(hf_sort_tensor_descriptors(b->tensors.items, (size_t)b->tensors.count));
    for (int i = 0; i < b->tensors.count; i++)
        if (i == 0 || b->tensors.items[i] != b->tensors.items[i - 1]) {
            hf_tensor tensor = tensor_of(b->tensors.items[i]);
            HF_TRY(hf_graph_add_tensor(b->graph, &tensor));
        }
    return HF_OK;
}

static hf_status build(void *context) {
    builder *b = context;
    const hf_descriptor *from = b->descriptor;
    hf_graph *graph = b->graph;
    HF_TRY(hf_graph_set_name(graph, hf_value_elements(from, HIPDNN_ATTR_OPERATIONGRAPH_NAME_EXT)));
    graph->compute_type = type_of(from, HIPDNN_ATTR_OPERATIONGRAPH_COMPUTE_DATA_TYPE_EXT);
    graph->intermediate_type = type_of(from, HIPDNN_ATTR_OPERATIONGRAPH_INTERMEDIATE_DATA_TYPE_EXT);
    graph->io_type = type_of(from, HIPDNN_ATTR_OPERATIONGRAPH_IO_DATA_TYPE_EXT);
    graph->has_preferred_engine =
        hf_value_count(from, HIPDNN_ATTR_OPERATIONGRAPH_PREFERRED_ENGINE_ID_EXT) > 0;
    graph->preferred_engine = hf_value_integer(from, HIPDNN_ATTR_OPERATIONGRAPH_PREFERRED_ENGINE_ID_EXT);
    graph->is_override_shape_enabled =
        hf_value_integer(from, HIPDNN_ATTR_OPERATIONGRAPH_IS_OVERRIDE_SHAPE_ENABLED_EXT);

    hf_descriptor *const *operations = hf_value_elements(from, HIPDNN_ATTR_OPERATIONGRAPH_OPS);
    for (int64_t i = 0; i < hf_value_count(from, HIPDNN_ATTR_OPERATIONGRAPH_OPS); i++)
        HF_TRY(add_node(b, operations[i]));
    return add_tensors(b);
}

hf_status hf_graph_from_descriptor(const hf_descriptor *descriptor, hf_graph **graph) {
    builder b = {.descriptor = descriptor};
    HF_TRY(hf_graph_create(&b.graph));
    hf_status status = hf_arena_guard(&b.scratch, build, &b);
    hf_arena_free(&b.scratch);
    if (status == HF_OK)
        *graph = b.graph;
    else
        hf_graph_destroy(b.graph);
    return status;
}

hf_status hf_finalize_graph(hf_descriptor *descriptor) {
    hf_graph *graph;
    HF_TRY(hf_graph_from_descriptor(descriptor, &graph));
    hf_status status = hf_graph_validate(graph);
    if (status != HF_OK) {
        hf_graph_destroy(graph);
        return status;
    }
    descriptor->graph = graph;
    hf_record_graph(graph);
    return HF_OK;
}
