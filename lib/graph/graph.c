/* Building a graph, and the small questions that others ask of one. */
#include "lib/graph/graph.h"

#include "lib/graph/attention.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hf_status hf_graph_create(hf_graph **graph) {
    *graph = calloc(1, sizeof **graph);
    if (!*graph)
        return hf_out_of_memory();
    (*graph)->name = "";
    return HF_OK;
}

void hf_graph_destroy(hf_graph *graph) {
    if (graph)
        hf_arena_free(&graph->arena);
    free(graph);
}

static hf_status copy_name(hf_graph *graph, const char *name, const char **copy) {
    size_t length = name ? strlen(name) : 0;
    if (length > HF_MAX_NAME_BYTES)
        return hf_fail(HF_BAD_PARAM, "a name has %zu bytes; the limit is %d", length, HF_MAX_NAME_BYTES);
    const char *made = length ? hf_arena_string(&graph->arena, name) : "";
    if (!made)
        return hf_out_of_memory();
    *copy = made;
    return HF_OK;
}

hf_status hf_graph_set_name(hf_graph *graph, const char *name) {
    return copy_name(graph, name, &graph->name);
}

static bool is_dtype(hf_dtype type) {
    return (unsigned)type < HF_DTYPE_COUNT;
}

hf_status hf_graph_add_tensor(hf_graph *graph, const hf_tensor *tensor) {
    if (tensor->rank < 0 || tensor->rank > HF_MAX_RANK || !is_dtype(tensor->type))
        return hf_tensor_validate(tensor);
    if (graph->tensors.count == HF_MAX_TENSORS)
        return hf_fail(HF_BAD_PARAM, "the graph has too many tensors; the limit is %d", HF_MAX_TENSORS);
    hf_tensor copy = *tensor;
    copy.producer = -1;
    HF_TRY(copy_name(graph, tensor->name, &copy.name));
    hf_tensor *items = hf_arena_reserve(&graph->arena, graph->tensors.items, graph->tensors.count,
                                        &graph->tensors.capacity, sizeof copy);
    if (!items)
        return hf_out_of_memory();
    graph->tensors.items = items;
    items[graph->tensors.count++] = copy;
    return HF_OK;
}

static hf_field *copy_fields(hf_arena *arena, const hf_field *fields, int count) {
    hf_field *copies = hf_arena_copy(arena, fields, (size_t)count * sizeof *fields);
    for (int i = 0; copies && i < count; i++) {
        copies[i].bytes = NULL;
        if (fields[i].list_count == 0)
            continue;
        if (fields[i].bytes) {
            char *bytes = HF_NEW(arena, char, (size_t)fields[i].list_count + 1);
            if (!bytes)
                return NULL;
            copies[i].bytes = memcpy(bytes, fields[i].bytes, (size_t)fields[i].list_count);
            continue;
        }
        copies[i].list = hf_arena_copy(arena, fields[i].list, (size_t)fields[i].list_count * sizeof(int64_t));
        if (!copies[i].list)
            return NULL;
    }
    return copies;
}

hf_status hf_graph_add_node(hf_graph *graph, const hf_node *node) {
    if (!is_dtype(node->compute_type))
        return hf_fail(HF_BAD_PARAM, "%s: %d is no compute type", node->operation->name, node->compute_type);
    if (graph->nodes.count == HF_MAX_NODES)
        return hf_fail(HF_BAD_PARAM, "the graph has too many nodes; the limit is %d", HF_MAX_NODES);
    for (int i = 0; i < node->operation->field_count; i++)
        if (node->fields[i].list_count > HF_MAX_ELEMENTS)
            return hf_fail(HF_BAD_PARAM, "%s has %d elements; the limit is %d",
                           node->operation->fields[i].label, node->fields[i].list_count, HF_MAX_ELEMENTS);
    hf_node copy = *node;
    HF_TRY(copy_name(graph, node->name, &copy.name));
    copy.fields = copy_fields(&graph->arena, node->fields, node->operation->field_count);
    if (!copy.fields)
        return hf_out_of_memory();
    hf_node *items = hf_arena_reserve(&graph->arena, graph->nodes.items, graph->nodes.count,
                                      &graph->nodes.capacity, sizeof copy);
    if (!items)
        return hf_out_of_memory();
    graph->nodes.items = items;
    items[graph->nodes.count++] = copy;
    return HF_OK;
}

const hf_tensor *hf_node_tensor(const hf_graph *graph, const hf_node *node, int field) {
    return node->fields[field].is_set ? &graph->tensors.items[node->fields[field].tensor] : NULL;
}

int64_t hf_tensor_elements(const hf_tensor *tensor) {
    int64_t elements = 1;
    for (int i = 0; i < tensor->rank; i++)
        elements *= tensor->dims[i];
    return elements;
}

int64_t hf_tensor_span_bytes(const hf_tensor *tensor) {
    int64_t span = 1;
    for (int i = 0; i < tensor->rank; i++)
        span += (tensor->dims[i] - 1) * tensor->strides[i];
    return (span * hf_dtype_describe(tensor->type)->bits + 7) / 8;
}

int64_t hf_tensor_least_bytes(const hf_tensor *tensor) {
    hf_tensor overlaid = *tensor;
    if (hf_tensor_is_ragged(tensor))
        overlaid.strides[HF_BATCH_AXIS] = 0;
    return hf_tensor_span_bytes(&overlaid);
}

bool hf_tensor_is_scalar(const hf_tensor *tensor) {
    return tensor->has_value || tensor->is_runtime_scalar;
}

bool hf_tensor_is_bound(const hf_tensor *tensor) {
    return !tensor->has_value && (tensor->is_runtime_scalar || !tensor->is_virtual);
}

bool hf_tensor_is_output(const hf_tensor *tensor) {
    return hf_tensor_is_bound(tensor) && tensor->producer >= 0;
}

bool hf_tensor_is_ragged(const hf_tensor *tensor) {
    return tensor->ragged.multiplier && !tensor->is_virtual && !hf_tensor_is_scalar(tensor);
}

bool hf_tensor_stride_matters(const hf_tensor *tensor, int axis) {
    if (hf_tensor_is_ragged(tensor) && (axis == HF_BATCH_AXIS || axis == HF_SEQUENCE_AXIS))
        return axis == HF_SEQUENCE_AXIS;
    return tensor->dims[axis] > 1;
}

void hf_tensor_set_dense(hf_tensor *tensor) {
    /* Sizes that overflow are for validation to report. */
    int64_t stride = 1;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        tensor->strides[i] = stride;
        if (__builtin_mul_overflow(stride, tensor->dims[i], &stride))
            stride = INT64_MAX;
    }
}

/* Fails for an empty name, and for one so long that the label would lose its end. */
static bool label_by_name(hf_label *label, const char *noun, const char *name) {
    return name && *name &&
           snprintf(label->chars, sizeof label->chars, "%s %s", noun, hf_quote(name).chars) <
               (int)sizeof label->chars;
}

hf_label hf_tensor_label(const hf_tensor *tensor) {
    hf_label label;
    if (!label_by_name(&label, "tensor", tensor->name))
        snprintf(label.chars, sizeof label.chars, "tensor %" PRId64, tensor->uid);
    return label;
}

hf_label hf_node_label(const hf_graph *graph, const hf_node *node) {
    hf_label label;
    if (!label_by_name(&label, node->operation->name, node->name))
        snprintf(label.chars, sizeof label.chars, "%s (node %td)", node->operation->name,
                 node - graph->nodes.items);
    return label;
}
