/* Saves and loads graphs. Loading makes the descriptors that a caller would have made, so that a loaded graph
 * is read, extended and finalized like any other. */
#include "lib/hipdnn/serialize.h"

#include "lib/graph/json.h"
#include "lib/hipdnn/graph.h"
#include "lib/hipdnn/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct loader {
    hf_arena scratch;
    const hf_graph *graph;
    hf_descriptor *descriptor;
    hf_descriptor **tensors;
    int sorted_count;           /* so many of the tensors are in order of uid */
    hf_descriptor **operations; /* in the graph's order */
} loader;

static hf_status set_string(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                            const char *string) {
    return hf_attribute_set(descriptor, name, (int64_t)strlen(string), string);
}

static hf_status set_type(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name, hf_dtype type) {
    return type == HF_UNSET ? HF_OK
                            : hf_attribute_set_integer(descriptor, name, hf_dtype_describe(type)->api);
}

static int compare_uid(const void *uid, const void *tensor) {
    int64_t a = *(const int64_t *)uid;
    int64_t b = hf_value_integer(*(hf_descriptor *const *)tensor, HIPDNN_ATTR_TENSOR_UNIQUE_ID);
    return (a > b) - (a < b);
}

static hf_descriptor *find_tensor(const loader *l, int64_t uid) {
    hf_descriptor *const *found =
        bsearch(&uid, l->tensors, (size_t)l->sorted_count, sizeof(hf_descriptor *), compare_uid);
    return found ? *found : NULL;
}

static hf_status load_raggedness(const loader *l, const hf_tensor *tensor, hf_descriptor *to) {
    hf_descriptor *offsets = find_tensor(l, tensor->ragged.uid);
    if (!offsets)
        return hf_fail(HF_BAD_PARAM,
                       "%s: its ragged offsets have uid %" PRId64
                       ", which no tensor has that is not ragged itself",
                       hf_tensor_label(tensor).chars, tensor->ragged.uid);
    HF_TRY(hf_attribute_set(to, HIPDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC, 1, &offsets));
    return hf_attribute_set_integer(to, HIPDNN_ATTR_TENSOR_RAGGED_OFFSET_MULTIPLIER,
                                    tensor->ragged.multiplier);
}

static hf_status load_tensor(const loader *l, const hf_tensor *tensor, hf_descriptor **descriptor) {
    const hf_graph *graph = l->graph;
    hf_tensor typed = *tensor;
    if (typed.type == HF_UNSET && !typed.has_value)
        typed.type = typed.is_virtual ? graph->intermediate_type : graph->io_type;
    /* This names the tensor in its message, as the setters below would not. */
    HF_TRY(hf_tensor_validate(&typed));

    HF_TRY(hf_descriptor_create(HIPDNN_BACKEND_TENSOR_DESCRIPTOR, descriptor));
    hf_descriptor *to = *descriptor;
    HF_TRY(hf_attribute_set_integer(to, HIPDNN_ATTR_TENSOR_UNIQUE_ID, typed.uid));
    HF_TRY(set_string(to, HIPDNN_ATTR_TENSOR_NAME_EXT, typed.name));
    HF_TRY(set_type(to, HIPDNN_ATTR_TENSOR_DATA_TYPE, typed.type));
    HF_TRY(hf_attribute_set(to, HIPDNN_ATTR_TENSOR_DIMENSIONS, typed.rank, typed.dims));
    HF_TRY(hf_attribute_set(to, HIPDNN_ATTR_TENSOR_STRIDES, typed.rank, typed.strides));
    HF_TRY(hf_attribute_set_integer(to, HIPDNN_ATTR_TENSOR_IS_VIRTUAL, typed.is_virtual));
    HF_TRY(hf_attribute_set_integer(to, HIPDNN_ATTR_TENSOR_IS_RUNTIME_PASS_BY_VALUE_EXT,
                                    typed.is_runtime_scalar));
    HF_TRY(hf_attribute_set_integer(to, HIPDNN_ATTR_TENSOR_BYTE_ALIGNMENT, typed.alignment));
    if (typed.has_value)
        HF_TRY(hf_attribute_set(to, HIPDNN_ATTR_TENSOR_VALUE_EXT, hf_dtype_bytes(typed.type), typed.value));
    if (typed.ragged.multiplier)
        HF_TRY(load_raggedness(l, &typed, to));
    return hf_descriptor_finalize(to);
}

static hf_status load_tensors(loader *l, bool are_ragged) {
    int count = l->sorted_count;
    for (int i = 0; i < l->graph->tensors.count; i++) {
        const hf_tensor *tensor = &l->graph->tensors.items[i];
        if ((tensor->ragged.multiplier != 0) == are_ragged)
            HF_TRY(load_tensor(l, tensor, &l->tensors[count++]));
    }
    l->sorted_count = count;
    return hf_sort_tensor_descriptors(l->tensors, (size_t)count);
}

static hf_status set_tensors(loader *l, hf_descriptor *to, const hf_field_info *info, const int64_t *uids,
                             int count) {
    hf_descriptor **tensors = HF_NEW(&l->scratch, hf_descriptor *, count);
    for (int i = 0; i < count; i++) {
        tensors[i] = find_tensor(l, uids[i]);
        if (!tensors[i])
            return hf_fail(HF_BAD_PARAM, "%s has uid %" PRId64 ", which no tensor has", info->label, uids[i]);
    }
    return hf_attribute_set(to, info->attribute, count, tensors);
}

static hf_status load_field(loader *l, hf_descriptor *to, const hf_field_info *info, const hf_field *field) {
    switch (info->kind) {
    case HF_KIND_INPUT:
    case HF_KIND_OUTPUT: return set_tensors(l, to, info, &field->integer, 1);
    case HF_KIND_STRING:
    case HF_KIND_BYTES: return hf_attribute_set(to, info->attribute, field->list_count, field->bytes);
    case HF_KIND_INPUT_LIST:
    case HF_KIND_OUTPUT_LIST:
    case HF_KIND_TENSOR_LIST: return set_tensors(l, to, info, field->list, field->list_count);
    case HF_KIND_INT32_LIST: {
        int32_t *list = HF_NEW(&l->scratch, int32_t, field->list_count);
        for (int i = 0; i < field->list_count; i++)
            list[i] = (int32_t)field->list[i];
        return hf_attribute_set(to, info->attribute, field->list_count, list);
    }
    case HF_KIND_INT64_LIST: return hf_attribute_set(to, info->attribute, field->list_count, field->list);
    case HF_KIND_FLOAT: return hf_attribute_set(to, info->attribute, 1, &(float){(float)field->real});
    case HF_KIND_DATA_TYPE: return set_type(to, info->attribute, (hf_dtype)field->integer);
    default:
        if (field->integer == 0 && info->use == HF_USE_ZEROED)
            return HF_OK;
        return hf_attribute_set_integer(to, info->attribute, field->integer);
    }
}

static hf_status load_operation(loader *l, const hf_node *node, hf_descriptor **descriptor) {
    const hf_operation *operation = node->operation;
    HF_TRY(hf_descriptor_create(operation->descriptor_type, descriptor));
    hf_descriptor *to = *descriptor;
    HF_TRY(set_string(to, HIPDNN_ATTR_OPERATION_NAME_EXT, node->name));
    HF_TRY(set_type(to, operation->compute_type_attribute,
                    node->compute_type != HF_UNSET ? node->compute_type : l->graph->compute_type));
    for (int i = 0; i < operation->attribute_count; i++) {
        hf_status status =
            node->fields[i].is_set ? load_field(l, to, &operation->fields[i], &node->fields[i]) : HF_OK;
        if (status != HF_OK)
            return hf_fail(status, "%s: %s", hf_node_label(l->graph, node).chars, hf_error_message());
    }
    return hf_descriptor_finalize(to);
}

static hf_status load_properties(const hf_graph *graph, hf_descriptor *to) {
    HF_TRY(set_string(to, HIPDNN_ATTR_OPERATIONGRAPH_NAME_EXT, graph->name));
    HF_TRY(set_type(to, HIPDNN_ATTR_OPERATIONGRAPH_COMPUTE_DATA_TYPE_EXT, graph->compute_type));
    HF_TRY(set_type(to, HIPDNN_ATTR_OPERATIONGRAPH_INTERMEDIATE_DATA_TYPE_EXT, graph->intermediate_type));
    HF_TRY(set_type(to, HIPDNN_ATTR_OPERATIONGRAPH_IO_DATA_TYPE_EXT, graph->io_type));
    HF_TRY(hf_attribute_set(to, HIPDNN_ATTR_OPERATIONGRAPH_PREFERRED_ENGINE_ID_EXT,
                            graph->has_preferred_engine, &graph->preferred_engine));
    return hf_attribute_set_integer(to, HIPDNN_ATTR_OPERATIONGRAPH_IS_OVERRIDE_SHAPE_ENABLED_EXT,
                                    graph->is_override_shape_enabled);
}

static hf_status load(void *context) {
    loader *l = context;
    const hf_graph *graph = l->graph;
    l->tensors = HF_NEW(&l->scratch, hf_descriptor *, graph->tensors.count);
    l->operations = HF_NEW(&l->scratch, hf_descriptor *, graph->nodes.count);
    /* Offsets must be finalized before the tensors that have them. */
    HF_TRY(load_tensors(l, false));
    HF_TRY(load_tensors(l, true));
    for (int i = 0; i < graph->nodes.count; i++)
        HF_TRY(load_operation(l, &graph->nodes.items[i], &l->operations[i]));

    HF_TRY(hf_descriptor_create(HIPDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, &l->descriptor));
    HF_TRY(load_properties(graph, l->descriptor));
    return hf_attribute_set(l->descriptor, HIPDNN_ATTR_OPERATIONGRAPH_OPS, graph->nodes.count, l->operations);
}

hf_status hf_descriptor_from_graph(const hf_graph *graph, hf_descriptor **descriptor) {
    loader l = {.graph = graph};
    hf_status status = hf_arena_guard(&l.scratch, load, &l);
    for (int i = 0; l.tensors && i < graph->tensors.count; i++)
        hf_descriptor_release(l.tensors[i]);
    for (int i = 0; l.operations && i < graph->nodes.count; i++)
        hf_descriptor_release(l.operations[i]);
    hf_arena_free(&l.scratch);
    if (status == HF_OK)
        *descriptor = l.descriptor;
    else
        hf_descriptor_release(l.descriptor);
    return status;
}

hipdnnStatus_t hipdnnBackendCreateAndDeserializeJsonGraph_ext(hipdnnBackendDescriptor_t *graph,
                                                              const char *json, size_t size) {
    HF_CHECK(HF_NOT_NULL(graph));
    *graph = NULL;
    HF_CHECK(HF_NOT_NULL(json));
    if (size == 0)
        return HF_REPORT(hf_fail(HF_BAD_PARAM, "a JSON graph cannot have 0 bytes"));
    hf_graph *parsed;
    HF_CHECK(hf_graph_from_json(json, size, &parsed));
    hf_status status = hf_descriptor_from_graph(parsed, graph);
    hf_graph_destroy(parsed);
    return HF_REPORT(status);
}

hipdnnStatus_t hipdnnBackendGetSerializedJsonGraph_ext(hipdnnBackendDescriptor_t graph, size_t requested,
                                                       size_t *size, char *json) {
    HF_CHECK(hf_descriptor_check_type(graph, HIPDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, "graph"));
    HF_CHECK(HF_NOT_NULL(size));
    hf_graph *built;
    HF_CHECK(hf_graph_from_descriptor(graph, &built));
    char *text;
    hf_status status = hf_graph_to_json(built, &text);
    hf_graph_destroy(built);
    HF_CHECK(status);
    status = hf_report_string(text, json, requested, size);
    free(text);
    return HF_REPORT(status);
}
