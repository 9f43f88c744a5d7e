/* The reference interpreter as an installed library, which writes its results to the caller's buffers. */
#include <hipfuse_reference.h>

#include "lib/graph/binary/stored_plan.h"
#include "lib/graph/json.h"
#include "lib/reference/reference.h"
#include "lib/reference/view.h"

#include <string.h>

typedef struct execution {
    hf_graph *graph;
    size_t count;
    const int64_t *uids;
    void *const *pointers;
    hf_arena arena;
    hf_reference *reference;
} execution;

static hf_status find_buffer(const execution *e, const hf_tensor *tensor, void **buffer) {
    if (hf_tensor_is_ragged(tensor))
        return hf_fail(HF_NOT_SUPPORTED, "%s is ragged; the reference takes padded tensors",
                       hf_tensor_label(tensor).chars);
    for (size_t i = 0; i < e->count && hf_tensor_is_bound(tensor); i++)
        if (e->uids[i] == tensor->uid)
            *buffer = e->pointers[i];
    if (hf_tensor_is_output(tensor) && !*buffer)
        return hf_fail(HF_BAD_PARAM, "the reference has no buffer for %s", hf_tensor_label(tensor).chars);
    return HF_OK;
}

static void write_output(const execution *e, int tensor, const int64_t *integers, void *buffer) {
    hf_view view = hf_view_of_buffer(&e->graph->tensors.items[tensor], buffer);
    /* A packed tensor has no gaps, and its spare bits are 0. */
    if (hf_dtype_describe(view.type)->bits < 8)
        memset(buffer, 0, (size_t)hf_tensor_span_bytes(&e->graph->tensors.items[tensor]));
    hf_index index = {0};
    int64_t element = 0;
    for (HF_EACH(index, &view, HF_ALL_AXES)) {
        hf_bounded real = hf_exactly(hf_reference_expect(e->reference, tensor, element).value);
        hf_bounded value = integers ? hf_integer(integers[element]) : hf_round_to(real, view.type);
        hf_element_write(view.type, buffer, hf_view_offset(&view, &index), value);
        element++;
    }
}

static hf_status interpret(void *context) {
    execution *e = context;
    const hf_tensor *tensors = e->graph->tensors.items;
    int count = e->graph->tensors.count;
    void **buffers = HF_NEW(&e->arena, void *, count);
    int64_t **integers = HF_NEW(&e->arena, int64_t *, count);
    for (int i = 0; i < count; i++)
        HF_TRY(find_buffer(e, &tensors[i], &buffers[i]));
    HF_TRY(hf_reference_run(e->graph, buffers, &e->reference));
    /* An expectation is a double, which does not hold every int64. */
    for (int i = 0; i < count; i++) {
        if (!hf_tensor_is_output(&tensors[i]) || tensors[i].type != HF_INT64)
            continue;
        integers[i] = HF_NEW(&e->arena, int64_t, hf_tensor_elements(&tensors[i]));
        HF_TRY(hf_reference_integers(e->graph, buffers, i, integers[i]));
    }
    for (int i = 0; i < count; i++)
        if (hf_tensor_is_output(&tensors[i]))
            write_output(e, i, integers[i], buffers[i]);
    return HF_OK;
}

static hf_status execute(const void *graph, size_t size, bool is_json, execution e) {
    hf_error_clear();
    if (!graph || (e.count > 0 && (!e.uids || !e.pointers)))
        return hf_fail(HIPDNN_STATUS_BAD_PARAM_NULL_POINTER, "%s NULL",
                       !graph   ? "the graph is"
                       : e.uids ? "the pointers are"
                                : "the uids are");
    HF_TRY(is_json ? hf_graph_from_json(graph, size, &e.graph) : hf_graph_from_saved(graph, size, &e.graph));
    hf_status status = hf_graph_validate(e.graph);
    if (status == HF_OK)
        status = hf_arena_guard(&e.arena, interpret, &e);
    hf_reference_destroy(e.reference);
    hf_arena_free(&e.arena);
    hf_graph_destroy(e.graph);
    return status;
}

hipdnnStatus_t hipfuseReferenceExecuteJson(const char *graph, size_t size, size_t count, const int64_t *uids,
                                           void *const *pointers) {
    return execute(graph, size, true, (execution){.count = count, .uids = uids, .pointers = pointers});
}

hipdnnStatus_t hipfuseReferenceExecuteBinary(const uint8_t *graph, size_t size, size_t count,
                                             const int64_t *uids, void *const *pointers) {
    return execute(graph, size, false, (execution){.count = count, .uids = uids, .pointers = pointers});
}

const char *hipfuseReferenceGetLastErrorString(void) {
    return hf_error_message();
}
