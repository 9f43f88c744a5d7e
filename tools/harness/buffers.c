/* Creates a harness's buffers, and frees them. */
#include "tools/harness/buffers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 4096 };

static bool borrows_pointer(const hf_harness *harness, int tensor) {
    return harness->buffers[tensor].partner >= 0 &&
           hf_tensor_is_output(&harness->graph->tensors.items[tensor]);
}

/* The buffer whose device memory holds the tensor. */
static buffer *home_of(const hf_harness *harness, int tensor) {
    return &harness->buffers[borrows_pointer(harness, tensor) ? harness->buffers[tensor].partner : tensor];
}

static hf_status create_image(buffer *made, size_t offset, size_t span) {
    made->start = GUARD_BYTES + offset;
    made->span = span;
    made->size = made->start + span + GUARD_BYTES;
    made->image = malloc(made->size);
    if (!made->image)
        return hf_out_of_memory();
    memset(made->image, READ_POISON, made->size);
    return HF_OK;
}

static hf_status create_device_memory(hf_device *device, buffer *made) {
    void *pointer = NULL;
    HF_TRY(hf_device_allocate(device, made->size, &pointer));
    made->device = pointer;
    return HF_OK;
}

static void release(hf_device *device, buffer *released) {
    if (released->device)
        hf_device_free(device, released->device);
    free(released->image);
    free(released->apart);
    *released = (buffer){.partner = -1};
}

static bool have_one_layout(const hf_tensor *a, const hf_tensor *b) {
    bool same = a->type == b->type && a->rank == b->rank && hf_tensor_is_ragged(a) == hf_tensor_is_ragged(b);
    if (same && hf_tensor_is_ragged(a))
        same = a->ragged.tensor == b->ragged.tensor && a->ragged.multiplier == b->ragged.multiplier;
    for (int axis = 0; same && axis < a->rank; axis++)
        same = a->dims[axis] == b->dims[axis] && (a->dims[axis] == 1 || a->strides[axis] == b->strides[axis]);
    return same;
}

static hf_status share_pointer(hf_harness *harness, hf_shared_pointer pair) {
    int count = harness->graph->tensors.count;
    if (pair.output < 0 || pair.output >= count || pair.input < 0 || pair.input >= count)
        return hf_fail(HF_BAD_PARAM, "tensors %d and %d cannot share a pointer: the graph has %d tensors",
                       pair.output, pair.input, count);
    const hf_tensor *output = &harness->graph->tensors.items[pair.output];
    const hf_tensor *input = &harness->graph->tensors.items[pair.input];
    bool is_device_input = hf_tensor_is_bound(input) && input->producer < 0 && !input->is_runtime_scalar;
    bool are_free = harness->buffers[pair.output].partner < 0 && harness->buffers[pair.input].partner < 0;
    if (!hf_tensor_is_output(output) || !is_device_input || !are_free || !have_one_layout(output, input))
        return hf_fail(HF_BAD_PARAM,
                       "%s cannot share a pointer with %s: that takes one output and one input "
                       "of the same type and layout",
                       hf_tensor_label(output).chars, hf_tensor_label(input).chars);
    harness->buffers[pair.output].partner = pair.input;
    harness->buffers[pair.input].partner = pair.output;
    return HF_OK;
}

static int64_t device_bytes(const hf_graph *graph, int tensor) {
    return hf_is_laid_out_by_offsets(graph, tensor) ? hf_ragged_bytes(graph, tensor)
                                                    : hf_tensor_span_bytes(&graph->tensors.items[tensor]);
}

static hf_status allocate_buffer(hf_harness *harness, int index, const hf_harness_options *options,
                                 bool is_apart) {
    const hf_tensor *tensor = &harness->graph->tensors.items[index];
    buffer *made = &harness->buffers[index];
    size_t offset = (size_t)options->offset_elements * (size_t)hf_dtype_bytes(tensor->type);
    HF_TRY(create_image(made, offset, (size_t)device_bytes(harness->graph, index)));
    if (is_apart && !(made->apart = calloc(1, host_bytes(tensor))))
        return hf_out_of_memory();
    harness->elements[index] = is_apart ? made->apart : made->image + made->start;
    if (tensor->is_runtime_scalar || borrows_pointer(harness, index))
        return HF_OK;
    return create_device_memory(harness->device, made);
}

static hf_status name_failure(hf_status status, const hf_graph *graph, int tensor) {
    return status == HF_OK
               ? HF_OK
               : hf_fail(status, "cannot allocate %" PRId64 " bytes for %s: %s", device_bytes(graph, tensor),
                         hf_tensor_label(&graph->tensors.items[tensor]).chars, hf_error_message());
}

static hf_status create_buffer(hf_harness *harness, int index, const hf_harness_options *options) {
    const hf_graph *graph = harness->graph;
    /* Only an attention says how long a ragged tensor's batches are. */
    if (hf_tensor_is_ragged(&graph->tensors.items[index]))
        HF_TRY(hf_graph_check_support(graph));
    /* What another node reads has no padding, and to know that spares a walk over the graph. */
    const hf_reading *use = harness->readings.first[index];
    bool has_padding = (!use || hf_attention_fields_of(use->node)) && hf_has_padding(graph, index);
    HF_TRY(name_failure(allocate_buffer(harness, index, options, has_padding), graph, index));
    if (!hf_tensor_is_output(&graph->tensors.items[index]))
        hf_reference_fill(&harness->readings, index, options->seed, harness->elements[index]);
    return HF_OK;
}

static hf_status create_offsets(hf_harness *harness, const hf_harness_options *options) {
    const hf_graph *graph = harness->graph;
    for (int i = 0; i < graph->tensors.count; i++) {
        int offsets = graph->tensors.items[i].ragged.tensor;
        if (!hf_is_laid_out_by_offsets(graph, i) || harness->elements[offsets])
            continue;
        HF_TRY(name_failure(allocate_buffer(harness, offsets, options, true), graph, offsets));
        memset(harness->elements[offsets], UNSET_OFFSETS, harness->buffers[offsets].span);
    }
    return HF_OK;
}

/* A tensor that no node touches may have any size, so it gets no buffer. */
static hf_status create_buffers(hf_harness *harness, const hf_harness_options *options) {
    const hf_graph *graph = harness->graph;
    for (const hf_node *node = graph->nodes.items; node < graph->nodes.items + graph->nodes.count; node++)
        for (int field = 0; field < node->operation->field_count; field++)
            if (hf_node_names_tensor(node, field) && hf_tensor_is_bound(hf_node_tensor(graph, node, field)) &&
                !harness->elements[node->fields[field].tensor])
                HF_TRY(create_buffer(harness, node->fields[field].tensor, options));
    HF_TRY(create_offsets(harness, options));
    for (int i = 0; i < options->shared_count; i++)
        if (!harness->elements[options->shared[i].input])
            return hf_fail(HF_BAD_PARAM, "%s has no pointer to share, since no node reads it",
                           hf_tensor_label(&graph->tensors.items[options->shared[i].input]).chars);
    return HF_OK;
}

static hf_status populate(hf_harness *harness, const hf_harness_options *options) {
    const hf_tensor *tensors = harness->graph->tensors.items;
    int count = harness->graph->tensors.count;
    harness->buffers = calloc((size_t)count + 1, sizeof *harness->buffers);
    harness->elements = calloc((size_t)count + 1, sizeof *harness->elements);
    harness->uids = calloc((size_t)count + 1, sizeof *harness->uids);
    harness->pointers = calloc((size_t)count + 1, sizeof *harness->pointers);
    if (!harness->buffers || !harness->elements || !harness->uids || !harness->pointers)
        return hf_out_of_memory();
    for (int i = 0; i < count; i++)
        harness->buffers[i].partner = -1;
    for (int i = 0; i < options->shared_count; i++)
        HF_TRY(share_pointer(harness, options->shared[i]));
    HF_TRY(hf_readings_find(harness->graph, &harness->readings));
    HF_TRY(create_buffers(harness, options));
    for (int i = 0; i < count; i++) {
        if (!harness->elements[i])
            continue;
        const buffer *home = home_of(harness, i);
        harness->uids[harness->bound_count] = tensors[i].uid;
        harness->pointers[harness->bound_count++] = (home->device ? home->device : home->image) + home->start;
    }
    return HF_OK;
}

hf_status hf_harness_create(hf_device *device, const hf_graph *graph, const hf_harness_options *options,
                            hf_harness **harness) {
    *harness = NULL;
    if (options && options->offset_elements < 0)
        return hf_fail(HF_BAD_PARAM, "the pointer offset %d is negative", options->offset_elements);
    hf_harness *made = calloc(1, sizeof *made);
    if (!made)
        return hf_out_of_memory();
    made->device = device;
    made->graph = graph;
    hf_status status = populate(made, options ? options : &(hf_harness_options){0});
    if (status == HF_OK)
        *harness = made;
    else
        hf_harness_destroy(made);
    return status;
}

void hf_harness_destroy(hf_harness *harness) {
    if (!harness)
        return;
    for (int i = 0; harness->buffers && i < harness->graph->tensors.count; i++)
        release(harness->device, &harness->buffers[i]);
    release(harness->device, &harness->workspace);
    hf_reference_destroy(harness->reference);
    hf_arena_free(&harness->arena);
    hf_readings_free(&harness->readings);
    free(harness->buffers);
    free(harness->elements);
    free(harness->uids);
    free(harness->pointers);
    free(harness);
}

hf_status hf_harness_renew_workspace(hf_harness *harness, size_t bytes) {
    release(harness->device, &harness->workspace);
    HF_TRY(create_image(&harness->workspace, 0, bytes));
    return create_device_memory(harness->device, &harness->workspace);
}

void *hf_harness_buffer(const hf_harness *harness, int tensor) {
    return harness->elements[tensor];
}

hf_bindings hf_harness_bindings(const hf_harness *harness) {
    const buffer *workspace = &harness->workspace;
    return (hf_bindings){harness->bound_count, harness->uids, harness->pointers,
                         workspace->device ? workspace->device + workspace->start : NULL};
}
