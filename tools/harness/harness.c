/* Runs a plan on a harness's buffers, and checks what it has left in them. */
#include "tools/harness/buffers.h"

#include "lib/graph/check.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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
        if (!hf_tensor_is_output(tensor))
            stage_input(&harness->buffers[i], &usages[i]);
    }
    return HF_OK;
}

static hf_status upload(hf_harness *harness, size_t workspace_bytes) {
    const buffer *workspace = &harness->workspace;
    HF_TRY(hf_harness_renew_workspace(harness, workspace_bytes));
    HF_TRY(hf_device_upload(harness->device, workspace->device, workspace->image, workspace->size, NULL));
    for (int i = 0; i < harness->graph->tensors.count; i++) {
        buffer *next = &harness->buffers[i];
        if (hf_tensor_is_output(&harness->graph->tensors.items[i]))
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
    int output = hf_tensor_is_output(&tensors[index]) ? index : home->partner;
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
    if (!hf_tensor_is_output(output))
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
        if (!hf_tensor_is_output(&tensors[i]))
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
