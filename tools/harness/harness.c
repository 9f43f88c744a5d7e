/* Each bound tensor has an image on the host: guard, elements and guard, just as they lie on the device. A
 * run uploads every image, and afterwards only the elements of outputs may differ from it.
 *
 * Most tensors' host buffers lie within their images. Those with padding, and ragged offsets, have buffers
 * apart, from which each run stages the images anew, since the caller may have changed the lengths. */
#include "tools/harness/harness.h"

#include "lib/graph/check.h"
#include "tools/harness/ragged.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GUARD_BYTES = 4096,
    READ_POISON = 0xFF,   /* NaN in most floating types, so that a stray read spoils a result */
    WRITE_POISON = 0x7B,  /* huge but finite, so that it cannot pass for an expected NaN */
    UNSET_OFFSETS = 0xA5, /* negative, and not what a caller would write by mistake */
};

typedef struct buffer {
    uint8_t *image, *device;
    uint8_t *apart;           /* the host buffer, unless it lies in the image */
    size_t start, span, size; /* the elements lie in [start, start + span) of `size` bytes */
    int partner;              /* the tensor that shares its pointer, or -1 */
} buffer;

struct hf_harness {
    hf_device *device;
    const hf_graph *graph;
    hf_readings readings;
    buffer *buffers, workspace;
    void **elements; /* for each tensor, its first element on the host */
    int64_t *uids;
    void **pointers;
    int bound_count;
    hf_reference *reference;
    hf_arena arena;   /* of the last run */
    hf_usage *usages; /* for each tensor, in that run */
};

static bool is_output(const hf_tensor *tensor) {
    return hf_tensor_is_bound(tensor) && tensor->producer >= 0;
}

static bool borrows_pointer(const hf_harness *harness, int tensor) {
    return harness->buffers[tensor].partner >= 0 && is_output(&harness->graph->tensors.items[tensor]);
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
    if (!is_output(output) || !is_device_input || !are_free || !have_one_layout(output, input))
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

static size_t host_bytes(const hf_tensor *tensor) {
    hf_tensor padded = hf_padded_form(tensor);
    return (size_t)hf_tensor_span_bytes(&padded);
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
    if (!is_output(&graph->tensors.items[index]))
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

void *hf_harness_buffer(const hf_harness *harness, int tensor) {
    return harness->elements[tensor];
}

hf_bindings hf_harness_bindings(const hf_harness *harness) {
    const buffer *workspace = &harness->workspace;
    return (hf_bindings){harness->bound_count, harness->uids, harness->pointers,
                         workspace->device ? workspace->device + workspace->start : NULL};
}

static void stage_offsets(hf_harness *harness, int index) {
    const buffer *offsets = &harness->buffers[index];
    size_t unset = 0;
    while (unset < offsets->span && offsets->apart[unset] == UNSET_OFFSETS)
        unset++;
    if (unset == offsets->span)
        hf_pack_offsets(harness->graph, index, harness->usages, offsets->image + offsets->start);
    else
        memcpy(offsets->image + offsets->start, offsets->apart, offsets->span);
}

static void stage_input(const buffer *input, const hf_usage *usage) {
    uint8_t nan[sizeof(double)] = {0}, *elements = input->image + input->start;
    size_t bytes = (size_t)hf_dtype_bytes(usage->view.type);
    hf_element_write(usage->view.type, nan, 0, hf_exactly(NAN));
    for (size_t at = 0; at < input->span; at += bytes)
        memcpy(elements + at, nan, bytes);
    hf_copy_used(usage, elements, HF_DEVICE_SIDE, input->apart, HF_PADDED_SIDE);
}

static hf_status stage(void *context) {
    hf_harness *harness = context;
    const hf_graph *graph = harness->graph;
    hf_usage *usages = harness->usages = HF_NEW(&harness->arena, hf_usage, graph->tensors.count);
    for (int i = 0; i < graph->tensors.count; i++)
        if (harness->buffers[i].apart && hf_has_padding(graph, i))
            HF_TRY(hf_find_usage(&harness->arena, graph, harness->elements, i, &usages[i]));
    for (int i = 0; i < graph->tensors.count; i++)
        if (harness->buffers[i].apart && !hf_has_padding(graph, i))
            stage_offsets(harness, i);
    for (int i = 0; i < graph->tensors.count; i++) {
        const hf_tensor *tensor = &graph->tensors.items[i];
        if (!harness->buffers[i].apart || !hf_has_padding(graph, i))
            continue;
        if (hf_tensor_is_ragged(tensor)) {
            const buffer *offsets = &harness->buffers[tensor->ragged.tensor];
            HF_TRY(hf_place_batches(&harness->arena, graph, i, offsets->image + offsets->start, &usages[i]));
        }
        if (!is_output(tensor))
            stage_input(&harness->buffers[i], &usages[i]);
    }
    return HF_OK;
}

static hf_status upload(hf_harness *harness, size_t workspace_bytes) {
    buffer *workspace = &harness->workspace;
    release(harness->device, workspace);
    HF_TRY(create_image(workspace, 0, workspace_bytes));
    HF_TRY(create_device_memory(harness->device, workspace));
    HF_TRY(hf_device_upload(harness->device, workspace->device, workspace->image, workspace->size, NULL));
    for (int i = 0; i < harness->graph->tensors.count; i++) {
        buffer *next = &harness->buffers[i];
        if (is_output(&harness->graph->tensors.items[i]))
            memset(next->image, WRITE_POISON, next->size);
        if (next->device)
            HF_TRY(hf_device_upload(harness->device, next->device, next->image, next->size, NULL));
    }
    return HF_OK;
}

/* Copies the elements along the axes from `axis` on, and none of the gaps between them. */
static void copy_elements(const hf_tensor *tensor, int axis, uint8_t *to, const uint8_t *from) {
    int64_t bytes = hf_dtype_bytes(tensor->type);
    if (axis == tensor->rank) {
        memcpy(to, from, (size_t)bytes);
        return;
    }
    for (int64_t i = 0; i < tensor->dims[axis]; i++) {
        int64_t offset = i * tensor->strides[axis] * bytes;
        copy_elements(tensor, axis + 1, to + offset, from + offset);
    }
}

static void copy_tensor(const hf_tensor *tensor, uint8_t *to, const uint8_t *from) {
    if (hf_tensor_is_dense(tensor))
        memcpy(to, from, (size_t)hf_tensor_span_bytes(tensor));
    else
        copy_elements(tensor, 0, to, from);
}

static hf_status expect_unchanged(const buffer *home, const uint8_t *seen, const char *owner,
                                  const char *inside) {
    if (memcmp(seen, home->image, home->size) == 0)
        return HF_OK;
    size_t at = 0;
    while (seen[at] == home->image[at])
        at++;
    const char *place = at < home->start                 ? "the guard before"
                        : at >= home->start + home->span ? "the guard after"
                                                         : inside;
    return hf_fail(HF_INTERNAL_ERROR, "the plan wrote to %s %s, at byte %" PRId64 " of its %zu", place, owner,
                   (int64_t)at - (int64_t)home->start, home->span);
}

static hf_status expect_clear_end(const hf_tensor *tensor, const uint8_t *elements) {
    int64_t bits = hf_tensor_elements(tensor) * hf_dtype_describe(tensor->type)->bits;
    if (bits % 8 == 0 || elements[bits / 8] >> bits % 8 == 0)
        return HF_OK;
    return hf_fail(HF_INTERNAL_ERROR, "the plan did not clear the spare bits of the last byte of %s",
                   hf_tensor_label(tensor).chars);
}

/* Takes the rows that exist, and puts back in `seen` what lay there before the run. */
static void take_ragged(hf_harness *harness, int output, const buffer *home, uint8_t *seen) {
    const hf_usage *usage = &harness->usages[output];
    memset(harness->elements[output], 0, host_bytes(&harness->graph->tensors.items[output]));
    hf_copy_used(usage, harness->elements[output], HF_PADDED_SIDE, seen + home->start, HF_DEVICE_SIDE);
    hf_copy_used(usage, seen + home->start, HF_DEVICE_SIDE, home->image + home->start, HF_DEVICE_SIDE);
}

static hf_status download_tensor(hf_harness *harness, int index, uint8_t *seen) {
    const hf_tensor *tensors = harness->graph->tensors.items;
    const buffer *home = &harness->buffers[index];
    HF_TRY(hf_device_download(harness->device, seen, home->device, home->size, NULL));
    int output = is_output(&tensors[index]) ? index : home->partner;
    if (output < 0)
        return expect_unchanged(home, seen, hf_tensor_label(&tensors[index]).chars, "the input");
    if (hf_is_laid_out_by_offsets(harness->graph, output)) {
        take_ragged(harness, output, home, seen);
        return expect_unchanged(home, seen, hf_tensor_label(&tensors[output]).chars, "a gap in");
    }
    copy_tensor(&tensors[output], harness->elements[output], seen + home->start);
    HF_TRY(expect_clear_end(&tensors[output], harness->elements[output]));
    /* The image of an input that shares its pointer keeps the old elements, which the reference needs. */
    if (output != index)
        copy_tensor(&tensors[output], seen + home->start, home->image + home->start);
    return expect_unchanged(home, seen, hf_tensor_label(&tensors[output]).chars, "a gap in");
}

static hf_status download_all(hf_harness *harness, uint8_t *seen) {
    for (int i = 0; i < harness->graph->tensors.count; i++)
        if (harness->buffers[i].device)
            HF_TRY(download_tensor(harness, i, seen));
    const buffer *workspace = &harness->workspace;
    HF_TRY(hf_device_download(harness->device, seen, workspace->device, workspace->size, NULL));
    memset(seen + workspace->start, READ_POISON, workspace->span);
    return expect_unchanged(workspace, seen, "the workspace", "");
}

static hf_status download(hf_harness *harness) {
    size_t largest = harness->workspace.size;
    for (int i = 0; i < harness->graph->tensors.count; i++)
        if (harness->buffers[i].size > largest)
            largest = harness->buffers[i].size;
    uint8_t *seen = malloc(largest);
    hf_status status = seen ? download_all(harness, seen) : hf_out_of_memory();
    free(seen);
    return status;
}

hf_status hf_harness_run(hf_harness *harness, hf_plan *plan) {
    hf_reference_destroy(harness->reference);
    harness->reference = NULL;
    hf_arena_free(&harness->arena);
    HF_TRY(hf_arena_guard(&harness->arena, stage, harness));
    HF_TRY(upload(harness, (size_t)hf_plan_describe(plan).workspace_bytes));
    hf_bindings bindings = hf_harness_bindings(harness);
    HF_TRY(hf_plan_execute(plan, &bindings, NULL));
    HF_TRY(hf_device_synchronize(harness->device, NULL));
    return download(harness);
}

hf_status hf_harness_compare(hf_harness *harness, int tensor, hf_comparison *comparison) {
    const hf_tensor *output = &harness->graph->tensors.items[tensor];
    if (!is_output(output))
        return hf_fail(HF_BAD_PARAM, "%s is not an output", hf_tensor_label(output).chars);
    if (!harness->reference)
        HF_TRY(hf_reference_run(harness->graph, harness->elements, &harness->reference));
    *comparison = hf_reference_compare(harness->reference, tensor, harness->elements[tensor]);
    return HF_OK;
}

const hf_reference *hf_harness_reference(const hf_harness *harness) {
    return harness->reference;
}

hf_status hf_harness_check(hf_harness *harness, hf_comparison *total) {
    const hf_tensor *tensors = harness->graph->tensors.items, *first_wrong = NULL;
    hf_comparison sum = {0};
    for (int i = 0; i < harness->graph->tensors.count; i++) {
        if (!is_output(&tensors[i]))
            continue;
        hf_comparison one;
        HF_TRY(hf_harness_compare(harness, i, &one));
        if (one.wrong && !first_wrong) {
            first_wrong = &tensors[i];
            memcpy(sum.first_wrong, one.first_wrong, sizeof sum.first_wrong);
        }
        sum.elements += one.elements;
        sum.wrong += one.wrong;
        sum.undecided += one.undecided;
        sum.max_absolute_error = fmax(sum.max_absolute_error, one.max_absolute_error);
        sum.relative_error = fmax(sum.relative_error, one.relative_error);
    }
    if (total)
        *total = sum;
    if (!first_wrong)
        return HF_OK;
    return hf_fail(HF_INTERNAL_ERROR, "%" PRId64 " of %" PRId64 " elements are wrong; the first is in %s: %s",
                   sum.wrong, sum.elements, hf_tensor_label(first_wrong).chars, sum.first_wrong);
}
