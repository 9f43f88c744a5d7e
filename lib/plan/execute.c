/* Checks a set of pointers and launches a plan's kernels with them. This is on every call's path, so it
 * allocates nothing and, for pointers that are as aligned as declared, takes no lock. */
#include "lib/plan/plan_state.h"

#include <inttypes.h>
#include <string.h>

typedef struct execution {
    const hf_plan *plan;
    const hf_variant *variant;
    char **pointers; /* for each port */
    char *workspace;
    char **diverted; /* for each detour: NULL, or its output's own pointer */
} execution;

static const hf_tensor *tensor_of(const hf_plan *plan, int port) {
    return &plan->graph->tensors.items[plan->ports[port].tensor];
}

static const hf_tensor_use *use_of(const execution *x, int port) {
    return &x->variant->blueprint.tensor_uses[x->plan->ports[port].tensor];
}

static int find_port(const hf_plan *plan, int64_t uid) {
    int low = 0, high = plan->port_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (plan->ports[middle].uid < uid)
            low = middle + 1;
        else
            high = middle;
    }
    return low < plan->port_count && plan->ports[low].uid == uid ? low : -1;
}

static hf_status bind_pointers(execution *x, const hf_bindings *bindings) {
    for (int64_t i = 0; i < bindings->count; i++) {
        int port = find_port(x->plan, bindings->uids[i]);
        if (port < 0)
            continue;
        if (x->pointers[port] && x->pointers[port] != bindings->pointers[i])
            return hf_fail(HF_BAD_PARAM, "uid %" PRId64 " of %s is repeated with two different pointers",
                           bindings->uids[i], hf_tensor_label(tensor_of(x->plan, port)).chars);
        x->pointers[port] = bindings->pointers[i];
    }
    int64_t workspace_bytes = x->variant->blueprint.workspace_bytes;
    if (workspace_bytes && !bindings->workspace)
        return hf_fail(HIPDNN_STATUS_BAD_PARAM_NULL_POINTER,
                       "the plan needs a workspace of %" PRId64 " bytes, and has no pointer to one",
                       workspace_bytes);
    if (workspace_bytes)
        x->workspace = (char *)bindings->workspace + -(uintptr_t)bindings->workspace % HF_WORKSPACE_ALIGNMENT;
    return HF_OK;
}

static hf_status check_pointers(const execution *x, bool *is_unaligned) {
    for (int port = 0; port < x->plan->port_count; port++) {
        const hf_tensor *tensor = tensor_of(x->plan, port);
        uintptr_t address = (uintptr_t)x->pointers[port];
        if (!address)
            return hf_fail(HF_BAD_PARAM, "the pointer for %s (uid %" PRId64 ") is missing",
                           hf_tensor_label(tensor).chars, tensor->uid);
        if (tensor->is_runtime_scalar)
            continue;
        if (address & (uintptr_t)(hf_dtype_bytes(tensor->type) - 1))
            return hf_fail(HF_BAD_PARAM, "the pointer for %s is not aligned to its elements of %d bytes",
                           hf_tensor_label(tensor).chars, hf_dtype_bytes(tensor->type));
        *is_unaligned |= (address & (uintptr_t)(tensor->alignment - 1) & (HF_WIDEST_ACCESS_BYTES - 1)) != 0;
    }
    return HF_OK;
}

static bool have_same_layout(const hf_tensor *a, const hf_tensor *b) {
    for (int back = 1; back <= HF_MAX_RANK; back++) {
        int64_t a_size = back <= a->rank ? a->dims[a->rank - back] : 1,
                b_size = back <= b->rank ? b->dims[b->rank - back] : 1;
        if (a_size != b_size || (a_size > 1 && a->strides[a->rank - back] != b->strides[b->rank - back]))
            return false;
    }
    return hf_dtype_describe(a->type)->bits == hf_dtype_describe(b->type)->bits;
}

static const hf_patch *find_patch(const hf_launch *launch, hf_patch_kind kind) {
    const hf_patch *patch = launch->patches;
    while (patch->kind != kind)
        patch++;
    return patch;
}

static char **output_pointer(const execution *x, const hf_launch *detour) {
    return &x->pointers[x->plan->port_of_tensor[find_patch(detour, HF_PATCH_POINTER)->source]];
}

/* Ports whose pointers have the same hash form a chain. A link is a port plus 1, or 0 at the end. */
typedef uint16_t port_link;
_Static_assert(HF_MAX_PORTS < UINT16_MAX, "a link holds any port");

static hf_status check_sharers(const execution *x, int output, port_link first, const port_link *next) {
    const hf_blueprint *blueprint = &x->variant->blueprint;
    const hf_tensor *written = tensor_of(x->plan, output);
    for (int port = first - 1; port >= 0; port = next[port] - 1) {
        if (port == output || x->pointers[port] != x->pointers[output])
            continue;
        const hf_tensor *other = tensor_of(x->plan, port);
        if (other->producer >= 0)
            return hf_fail(HF_BAD_PARAM, "the outputs %s and %s have the same pointer",
                           hf_tensor_label(written).chars, hf_tensor_label(other).chars);
        if (hf_can_overwrite(use_of(x, port), use_of(x, output), have_same_layout(other, written)))
            continue;
        if (use_of(x, output)->detour >= 0)
            x->diverted[use_of(x, output)->detour - blueprint->launch_count] = x->pointers[output];
        else
            return hf_fail(
                HF_BAD_PARAM,
                "%s has the pointer of %s, which is still needed when it is written; an output may only "
                "overwrite an input of its layout that it is computed from pointwise",
                hf_tensor_label(written).chars, hf_tensor_label(other).chars);
    }
    return HF_OK;
}

static uint64_t chain_of(const execution *x, int port) {
    uint64_t hash = (uintptr_t)x->pointers[port] * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return hash * (uint64_t)x->plan->port_count >> 32;
}

static hf_status check_shared_pointers(const execution *x) {
    int count = x->plan->port_count;
    port_link first[count], next[count]; /* NOLINT(clang-analyzer-core.VLASize): every graph has an output */
    memset(first, 0, sizeof first);
    for (int port = count - 1; port >= 0; port--) {
        next[port] = first[chain_of(x, port)];
        first[chain_of(x, port)] = (port_link)(port + 1);
    }
    for (int port = 0; port < count; port++)
        if (tensor_of(x->plan, port)->producer >= 0)
            HF_TRY(check_sharers(x, port, first[chain_of(x, port)], next));
    return HF_OK;
}

static void apply_patch(const execution *x, const hf_patch *patch, uint8_t *arguments) {
    if (patch->kind == HF_PATCH_WORKSPACE) {
        hf_patch_pointer(patch, arguments, x->workspace + patch->source);
        return;
    }
    int port = x->plan->port_of_tensor[patch->source];
    if (patch->kind == HF_PATCH_POINTER) {
        hf_patch_pointer(patch, arguments, x->pointers[port]);
        return;
    }
    int bits = hf_dtype_describe(tensor_of(x->plan, port)->type)->bits;
    memcpy(arguments + patch->offset, x->pointers[port], (size_t)(bits + 7) / 8);
    if (bits < 8)
        arguments[patch->offset] &= (uint8_t)((1 << bits) - 1);
}

static hf_status launch(const execution *x, int index, void *stream) {
    const hf_variant *variant = x->variant;
    const hf_launch *next = &variant->blueprint.launches[index];
    _Alignas(16) uint8_t arguments[HF_MAX_ARGUMENT_BYTES + sizeof(void *)];
    memcpy(arguments, next->arguments, (size_t)next->argument_bytes);
    for (int i = 0; i < next->patch_count; i++)
        apply_patch(x, &next->patches[i], arguments);
    return hf_device_launch(variant->device, variant->kernels[next->kernel], &next->geometry, arguments,
                            (size_t)next->argument_bytes, stream);
}

static hf_status launch_all(const execution *x, void *stream) {
    const hf_blueprint *blueprint = &x->variant->blueprint;
    const hf_launch *detours = blueprint->launches + blueprint->launch_count;
    for (int i = 0; i < blueprint->detour_count; i++)
        if (x->diverted[i])
            *output_pointer(x, &detours[i]) =
                x->workspace + find_patch(&detours[i], HF_PATCH_WORKSPACE)->source;
    for (int index = 0; index < blueprint->launch_count; index++)
        HF_TRY(launch(x, index, stream));
    for (int i = 0; i < blueprint->detour_count; i++) {
        if (x->diverted[i]) {
            *output_pointer(x, &detours[i]) = x->diverted[i];
            HF_TRY(launch(x, blueprint->launch_count + i, stream));
        }
    }
    return HF_OK;
}

/* The two variants differ in their kernels alone. A plan has at most HF_MAX_PORTS ports, and fewer detours.
 */
hf_status hf_plan_execute(hf_plan *plan, const hf_bindings *bindings, void *stream) {
    char *pointers[plan->port_count + plan->aligned->blueprint.detour_count];
    memset((void *)pointers, 0, sizeof pointers);
    execution x = {.plan = plan,
                   .variant = plan->aligned,
                   .pointers = pointers,
                   .diverted = pointers + plan->port_count};
    bool is_unaligned = false;
    HF_TRY(bind_pointers(&x, bindings));
    HF_TRY(check_pointers(&x, &is_unaligned));
    HF_TRY(check_shared_pointers(&x));
    if (is_unaligned)
        HF_TRY(hf_plan_unaligned_variant(plan, &x.variant));
    return launch_all(&x, stream);
}
