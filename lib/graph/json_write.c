/* Writes a graph in exactly the layout that hipDNN's own reader demands. */
#include "lib/graph/binary/binary.h"
#include "lib/graph/json.h"
#include "lib/graph/json_text.h"
#include "lib/graph/json_value.h"
#include "lib/graph/mode.h"

#include <string.h>

/* Jansson's setters take a NULL object or value and fail, so one flag gathers every lack of memory. */
static void put(bool *failed, json_t *object, const char *key, json_t *value) {
    *failed |= json_object_set_new(object, key, value) != 0;
}

static json_t *from_dtype(hf_dtype type) {
    return json_string(hf_dtype_describe(type)->name);
}

static json_t *from_tensor(bool *failed, const hf_tensor *tensor) {
    json_t *json = json_object();
    put(failed, json, "uid", json_integer(tensor->uid));
    put(failed, json, "name", hf_json_from_name(tensor->name));
    put(failed, json, "data_type", from_dtype(tensor->type));
    put(failed, json, "dims", hf_json_from_integers(tensor->dims, tensor->rank));
    put(failed, json, "strides", hf_json_from_integers(tensor->strides, tensor->rank));
    put(failed, json, "virtual", json_boolean(tensor->is_virtual));
    if (tensor->has_value) {
        put(failed, json, "value_type", json_string(hf_json_value_type(tensor->type)));
        put(failed, json, "value", hf_json_from_scalar(tensor));
    }
    if (tensor->alignment != HF_DEFAULT_ALIGNMENT)
        put(failed, json, "alignment", json_integer(tensor->alignment));
    if (tensor->is_runtime_scalar)
        put(failed, json, "is_runtime_pass_by_value", json_true());
    if (tensor->ragged.multiplier)
        put(failed, json, "ragged_offset_tensor_uid", json_integer(tensor->ragged.uid));
    /* Only late versions of hipDNN know this one. */
    if (tensor->ragged.multiplier > 1)
        put(failed, json, "ragged_offset_multiplier", json_integer(tensor->ragged.multiplier));
    return json;
}

static json_t *from_bytes(hf_field field) {
    json_t *array = json_array();
    for (int i = 0; i < field.list_count; i++) {
        if (json_array_append_new(array, json_integer((uint8_t)field.bytes[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

static json_t *from_field(const hf_field_info *info, hf_field field) {
    if (!field.is_set && info->use != HF_USE_ZEROED)
        return json_null();
    if (!field.is_set)
        field = (hf_field){0};
    switch (info->kind) {
    case HF_KIND_INT32_LIST:
    case HF_KIND_INT64_LIST:
    case HF_KIND_INPUT_LIST:
    case HF_KIND_OUTPUT_LIST:
    case HF_KIND_TENSOR_LIST: return hf_json_from_integers(field.list, field.list_count);
    case HF_KIND_STRING: return hf_json_from_name(field.bytes);
    case HF_KIND_BYTES: return from_bytes(field);
    case HF_KIND_BOOLEAN: return json_boolean(field.integer);
    case HF_KIND_FLOAT: return hf_json_from_real(field.real);
    case HF_KIND_DATA_TYPE: return from_dtype((hf_dtype)field.integer);
    default: break;
    }
    const char *mode = info->kind == HF_KIND_PHASE_NUMBER ? NULL : hf_mode_name(info->kind, field.integer);
    return mode ? json_string(mode) : json_integer(field.integer);
}

static json_t *place_of(bool *failed, json_t *node, hf_field_place place) {
    static const char *const keys[] = {[HF_PLACE_INPUTS] = "inputs",
                                       [HF_PLACE_OUTPUTS] = "outputs",
                                       [HF_PLACE_PARAMETERS] = "parameters",
                                       [HF_PLACE_ATTRIBUTES] = "attributes"};
    if (place == HF_PLACE_NODE)
        return node;
    const char *key = keys[place];
    if (!json_object_get(node, key))
        put(failed, node, key, json_object());
    return json_object_get(node, key);
}

static json_t *from_node(bool *failed, const hf_node *node) {
    json_t *json = json_object();
    put(failed, json, "name", hf_json_from_name(node->name));
    put(failed, json, "type", json_string(node->operation->serialized_name));
    put(failed, json, "compute_data_type", from_dtype(node->compute_type));
    for (int i = 0; i < node->operation->attribute_count; i++) {
        const hf_field_info *info = &node->operation->fields[i];
        if (!node->fields[i].is_set && info->use == HF_USE_OMITTED)
            continue;
        json_t *place = place_of(failed, json, info->place);
        put(failed, place, info->key, from_field(info, node->fields[i]));
        if (hf_json_other_key(info))
            put(failed, place, hf_json_other_key(info), from_field(info, node->fields[i]));
    }
    return json;
}

static json_t *from_properties(bool *failed, const hf_graph *graph) {
    json_t *root = json_object();
    put(failed, root, "name", hf_json_from_name(graph->name));
    put(failed, root, "compute_data_type", from_dtype(graph->compute_type));
    put(failed, root, "io_data_type", from_dtype(graph->io_type));
    put(failed, root, "intermediate_data_type", from_dtype(graph->intermediate_type));
    if (graph->has_preferred_engine)
        put(failed, root, "preferred_engine_id", json_integer(graph->preferred_engine));
    if (graph->is_override_shape_enabled)
        put(failed, root, "is_override_shape_enabled", json_true());
    int api_minor = hf_graph_engine_api_minor(graph);
    if (api_minor > 0)
        put(failed, root, "min_required_engine_api_version",
            json_pack("{si,si,si}", "major", 1, "minor", api_minor, "patch", 0));
    return root;
}

json_t *hf_json_from_graph(const hf_graph *graph) {
    bool failed = false;
    json_t *root = from_properties(&failed, graph), *tensors = json_array(), *nodes = json_array();
    for (int i = 0; i < graph->tensors.count; i++)
        if (json_array_append_new(tensors, from_tensor(&failed, &graph->tensors.items[i])) != 0)
            failed = true;
    for (int i = 0; i < graph->nodes.count; i++)
        if (json_array_append_new(nodes, from_node(&failed, &graph->nodes.items[i])) != 0)
            failed = true;
    put(&failed, root, "tensors", tensors);
    put(&failed, root, "nodes", nodes);
    if (!failed)
        return root;
    json_decref(root);
    return NULL;
}

/* Takes the object, and prints its members without the braces. */
static void print_members(hf_text *text, const char *before, json_t *object, const char *after) {
    hf_text_append(text, before);
    hf_json_append(text, object, JSON_COMPACT | JSON_EMBED);
    hf_text_append(text, after);
}

/* Prints one item at a time, since Jansson's tree of a whole graph is many times the size of its text. */
hf_status hf_graph_to_json(const hf_graph *graph, char **json) {
    hf_arena arena = {0};
    hf_text text = {.arena = &arena};
    print_members(&text, "{", from_properties(&text.failed, graph), ",\"tensors\":[");
    for (int i = 0; i < graph->tensors.count; i++)
        print_members(&text, i ? ",{" : "{", from_tensor(&text.failed, &graph->tensors.items[i]), "}");
    hf_text_append(&text, "],\"nodes\":[");
    for (int i = 0; i < graph->nodes.count; i++)
        print_members(&text, i ? ",{" : "{", from_node(&text.failed, &graph->nodes.items[i]), "}");
    hf_text_append(&text, "]}");
    *json = text.failed ? NULL : strdup(text.chars);
    hf_arena_free(&arena);
    return *json ? HF_OK : hf_out_of_memory();
}
