/* Execution plans, variant packs, and execute. */
#include "lib/miopen/plan.h"

#include "lib/miopen/program.h"
#include "lib/plan/plan_state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 100, MOST_POLLS = 600000 };

typedef struct plan_state {
    hf_device *device;
    const mi_program *program;
    mi_program *loaded_program; /* the same, if it came from JSON */
    hf_plan *plan;
    int port_count;
    int64_t *graph_uids, *caller_uids; /* of each tensor that needs a pointer */
} plan_state;

typedef struct pack_entry {
    int64_t uid;
    void *pointer;
} pack_entry;

void mi_free_plan(void *state) {
    plan_state *p = state;
    hf_plan_destroy(p->plan);
    mi_free_program(p->loaded_program);
    free(p->graph_uids);
    free(p->caller_uids);
    free(p);
}

static hf_status find_program(mi_descriptor *d, plan_state *p) {
    const mi_attribute json_name = ATTR(EXECUTION_PLAN_JSON_REPRESENTATION);
    const mi_descriptor *config = mi_pointer(d, ATTR(EXECUTION_PLAN_ENGINE_CONFIG));
    if (config) {
        const mi_descriptor *graph =
            mi_pointer(mi_pointer(config, ATTR(ENGINECFG_ENGINE)), ATTR(ENGINE_OPERATION_GRAPH));
        p->program = graph->state;
        char *json;
        HF_TRY(mi_program_to_json(p->program, &json));
        hf_status status = mi_put(d, json_name, MIOPEN_TYPE_CHAR, (int64_t)strlen(json) + 1, json);
        free(json);
        return status;
    }
    const mi_value *json = mi_value_of(d, json_name);
    if (!json->items)
        return hf_fail(HF_BAD_PARAM, "neither %s nor %s is set", mi_name(ATTR(EXECUTION_PLAN_ENGINE_CONFIG)),
                       mi_name(json_name));
    HF_TRY(mi_program_from_json(json->items, (size_t)json->count, &p->loaded_program));
    p->program = p->loaded_program;
    return HF_OK;
}

static bool read_caller_uid(const char *name, int64_t *uid) {
    char *end;
    if (strncmp(name, MI_NAME_PREFIX, strlen(MI_NAME_PREFIX)) != 0)
        return false;
    *uid = strtoll(name + strlen(MI_NAME_PREFIX), &end, 10);
    return !*end;
}

static hf_status list_ports(plan_state *p, const hf_graph *graph) {
    p->graph_uids = calloc((size_t)graph->tensors.count, sizeof(int64_t));
    p->caller_uids = calloc((size_t)graph->tensors.count, sizeof(int64_t));
    if (!p->graph_uids || !p->caller_uids)
        return hf_out_of_memory();
    for (int i = 0; i < graph->tensors.count; i++) {
        const hf_tensor *tensor = &graph->tensors.items[i];
        if (!hf_tensor_is_bound(tensor))
            continue;
        if (!read_caller_uid(tensor->name, &p->caller_uids[p->port_count]))
            return hf_fail(HF_BAD_PARAM, "the JSON is no plan of this library's: %s is not named by a uid",
                           hf_tensor_label(tensor).chars);
        p->graph_uids[p->port_count++] = tensor->uid;
    }
    if (p->port_count > HF_MAX_PORTS)
        return hf_fail(HF_NOT_SUPPORTED, "%d tensors need a pointer; the most is %d", p->port_count,
                       HF_MAX_PORTS);
    return HF_OK;
}

hf_status mi_finalize_plan(mi_descriptor *d) {
    plan_state *p = d->state = calloc(1, sizeof *p);
    if (!p)
        return hf_out_of_memory();
    p->device = ((miopenHandle_t)mi_pointer(d, ATTR(EXECUTION_PLAN_HANDLE)))->device;
    HF_TRY(find_program(d, p));
    int64_t workspace_bytes = 0;
    if (p->program->graph) {
        HF_TRY(list_ports(p, p->program->graph));
        HF_TRY(hf_plan_create(p->device, p->program->graph, &p->plan));
        workspace_bytes = hf_plan_describe(p->plan).workspace_bytes;
    }
    return mi_put(d, ATTR(EXECUTION_PLAN_WORKSPACE_SIZE), MIOPEN_TYPE_INT64, 1, &workspace_bytes);
}

static int by_uid(const void *a, const void *b) {
    int64_t first = ((const pack_entry *)a)->uid, second = ((const pack_entry *)b)->uid;
    return (first > second) - (first < second);
}

/* A pack's state is its entries in the order of their uids. */
hf_status mi_finalize_pack(mi_descriptor *d) {
    const mi_value *uids = mi_value_of(d, ATTR(VARIANT_PACK_UNIQUE_IDS)),
                   *pointers = mi_value_of(d, ATTR(VARIANT_PACK_DATA_POINTERS));
    if (uids->count != pointers->count)
        return hf_fail(HF_BAD_PARAM, "the pack has %" PRId64 " uids and %" PRId64 " pointers", uids->count,
                       pointers->count);
    pack_entry *entries = d->state = calloc((size_t)uids->count, sizeof *entries);
    if (!entries)
        return hf_out_of_memory();
    for (int64_t i = 0; i < uids->count; i++)
        entries[i] = (pack_entry){((int64_t *)uids->items)[i], ((void **)pointers->items)[i]};
    qsort(entries, (size_t)uids->count, sizeof *entries, by_uid);
    for (int64_t i = 1; i < uids->count; i++)
        if (entries[i].uid == entries[i - 1].uid)
            return hf_fail(HF_BAD_PARAM, "the pack has uid %" PRId64 " twice", entries[i].uid);
    return HF_OK;
}

static hf_status find_pointer(const mi_descriptor *pack, int64_t uid, void **pointer) {
    size_t count = (size_t)mi_value_of(pack, ATTR(VARIANT_PACK_UNIQUE_IDS))->count;
    const pack_entry *entry = bsearch(&(pack_entry){.uid = uid}, pack->state, count, sizeof *entry, by_uid);
    if (!entry || !entry->pointer)
        return hf_fail(HF_BAD_PARAM, "the pack has no pointer for uid %" PRId64, uid);
    *pointer = entry->pointer;
    return HF_OK;
}

static hf_status wait_for(miopenHandle_t handle, const void *flag, const mi_signal *signal) {
    int64_t seen;
    for (int polls = 0; polls < MOST_POLLS; polls++) {
        HF_TRY(hf_device_download(handle->device, &seen, flag, sizeof seen, handle->stream));
        if (seen == signal->value)
            return HF_OK;
        usleep(POLL_MICROSECONDS);
    }
    return hf_fail(HF_INTERNAL_ERROR,
                   "after over a minute, the flag with uid %" PRId64 " is %" PRId64 ", not %" PRId64,
                   signal->flag, seen, signal->value);
}

/* No kernel can wait for another's memory, or knows when all its blocks are done, so the host does both. */
static hf_status pass_signals(miopenHandle_t handle, const mi_program *program, const mi_descriptor *pack,
                              bool waits) {
    for (int i = 0; i < program->signal_count; i++) {
        const mi_signal *signal = &program->signals[i];
        void *flag;
        HF_TRY(find_pointer(pack, signal->flag, &flag));
        if (signal->waits != waits)
            continue;
        atomic_thread_fence(memory_order_release);
        HF_TRY(waits ? wait_for(handle, flag, signal)
                     : hf_device_upload(handle->device, flag, &signal->value, sizeof signal->value,
                                        handle->stream));
        atomic_thread_fence(memory_order_acquire);
    }
    return HF_OK;
}

static hf_status expect_finalized(const mi_descriptor *d, miopenBackendDescriptorType_t kind) {
    if (d->kind != kind)
        return hf_fail(HF_BAD_PARAM, "a %s is given for the %s", mi_kind_of(d->kind)->name,
                       mi_kind_of(kind)->name);
    return d->is_finalized
               ? HF_OK
               : hf_fail(HIPDNN_STATUS_NOT_INITIALIZED, "the %s is not finalized", mi_kind_of(kind)->name);
}

hf_status mi_execute(miopenHandle_t handle, const mi_descriptor *plan, const mi_descriptor *pack) {
    HF_TRY(expect_finalized(plan, KIND(EXECUTION_PLAN)));
    HF_TRY(expect_finalized(pack, KIND(VARIANT_PACK)));
    const plan_state *p = plan->state;
    if (handle->device != p->device)
        return hf_fail(HF_BAD_PARAM, "the plan is for %s, and the handle for %s", hf_device_name(p->device),
                       hf_device_name(handle->device));
    void *pointers[p->port_count + 1];
    for (int i = 0; i < p->port_count; i++)
        HF_TRY(find_pointer(pack, p->caller_uids[i], &pointers[i]));
    hf_bindings bindings = {p->port_count, p->graph_uids, pointers,
                            mi_pointer(pack, ATTR(VARIANT_PACK_WORKSPACE))};
    HF_TRY(pass_signals(handle, p->program, pack, true));
    if (p->plan)
        HF_TRY(hf_plan_execute(p->plan, &bindings, handle->stream));
    return pass_signals(handle, p->program, pack, false);
}
