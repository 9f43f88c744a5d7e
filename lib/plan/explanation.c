/* An explanation as users read it. */
#include "lib/graph/json_text.h"
#include "lib/plan/plan_state.h"

int hf_patched_tensor(const hf_blueprint *blueprint, int launch, int patch, bool writes) {
    const hf_patch *patches = blueprint->launches[launch].patches, *wanted = &patches[patch];
    if (wanted->kind == HF_PATCH_WORKSPACE)
        return -1;
    for (const hf_patch *earlier = patches; earlier < wanted; earlier++)
        if (earlier->kind == wanted->kind && earlier->source == wanted->source)
            return -1;
    return (blueprint->tensor_uses[wanted->source].written == launch) == writes ? (int)wanted->source : -1;
}

/* Takes over both references. Once memory has run out the array is NULL, and json_pack then fails. */
static json_t *appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *uids_to_json(const hf_explanation *e, int launch, bool writes) {
    json_t *uids = json_array();
    for (int patch = 0; patch < e->blueprint.launches[launch].patch_count; patch++) {
        int tensor = hf_patched_tensor(&e->blueprint, launch, patch, writes);
        if (tensor >= 0)
            uids = appended(uids, json_integer(e->graph->tensors.items[tensor].uid));
    }
    return uids;
}

static json_t *launch_to_json(const hf_explanation *e, int index) {
    const hf_launch *launch = &e->blueprint.launches[index];
    const hf_geometry *geometry = &launch->geometry;
    return json_pack("{s:s, s:s, s:s, s:I, s:I, s:I, s:o, s:o}", "key",
                     hf_key_to_hex(e->blueprint.kernels[launch->kernel].key).chars, "template",
                     launch->template_name, "summary", launch->summary, "blocks",
                     (json_int_t)geometry->grid[0] * geometry->grid[1], "threads",
                     (json_int_t)geometry->threads, "shared_bytes", (json_int_t)geometry->shared_bytes,
                     "reads", uids_to_json(e, index, false), "writes", uids_to_json(e, index, true));
}

hf_status hf_explanation_to_json(const hf_explanation *e, const hf_target *target, char **json) {
    json_t *kernels = json_array();
    for (int i = 0; i < e->blueprint.launch_count; i++)
        kernels = appended(kernels, launch_to_json(e, i));
    int64_t workspace_bytes = e->blueprint.workspace_bytes + hf_workspace_reserve(e->graph);
    json_t *root = json_pack("{s:s, s:s, s:i, s:I, s:o}", "target", target->name, "graph_key",
                             hf_key_to_hex(e->graph_key).chars, "nodes", e->graph->nodes.count,
                             "workspace_bytes", (json_int_t)workspace_bytes, "kernels", kernels);
    return hf_json_dump(root, JSON_INDENT(2), json);
}
