/* Reads a graph from JSON. Real files are looser than what hipDNN writes, so a field may stand in any of a
 * node's groups, null is the same as a missing key, case is ignored in names of modes and types, and unknown
 * keys are skipped. What is present but makes no sense is an error. */
#include "lib/graph/binary/binary.h"
#include "lib/graph/json.h"
#include "lib/graph/json_value.h"
#include "lib/graph/mode.h"

#include <string.h>
#include <strings.h>

typedef struct reader {
    const json_t *root;
    hf_graph *graph;
    hf_arena scratch;
} reader;

/* A key and its value, which is NULL if absent. Reading an absent member leaves the result as it is. */
typedef struct member {
    const char *key;
    const json_t *value;
} member;

static member get(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return (member){key, json_is_null(value) ? NULL : value};
}

static member get_either(const json_t *object, const char *key, const char *old_key) {
    return get(object, get(object, key).value ? key : old_key);
}

static hf_status must_be(member m, const char *what) {
    return hf_fail(HF_BAD_PARAM, "\"%s\" must be %s", m.key, what);
}

static hf_status require(member m) {
    return m.value ? HF_OK : hf_fail(HF_BAD_PARAM, "\"%s\" is missing", m.key);
}

static hf_status read_string(member m, const char **string) {
    if (m.value && !json_is_string(m.value))
        return must_be(m, "a string");
    if (m.value)
        *string = json_string_value(m.value);
    return HF_OK;
}

static hf_status read_integer(member m, int64_t *integer) {
    if (m.value && !json_is_integer(m.value))
        return must_be(m, "an integer");
    if (m.value)
        *integer = json_integer_value(m.value);
    return HF_OK;
}

static hf_status read_flag(member m, bool *flag) {
    if (m.value && !json_is_boolean(m.value))
        return must_be(m, "true or false");
    if (m.value)
        *flag = json_is_true(m.value);
    return HF_OK;
}

static hf_status read_integers(member m, int64_t *integers, int capacity, int *count) {
    size_t size = json_array_size(m.value);
    if (m.value && !json_is_array(m.value))
        return must_be(m, "an array of integers");
    if (size > (size_t)capacity)
        return hf_fail(HF_BAD_PARAM, "\"%s\" has %zu entries; the most is %d", m.key, size, capacity);
    for (size_t i = 0; i < size; i++) {
        if (!json_is_integer(json_array_get(m.value, i)))
            return must_be(m, "an array of integers");
        integers[i] = json_integer_value(json_array_get(m.value, i));
    }
    *count = (int)size;
    return HF_OK;
}

static hf_status read_dtype(member m, hf_dtype *type) {
    const char *name = "unset";
    HF_TRY(read_string(m, &name));
    if (strcasecmp(name, "float16") == 0)
        name = "half";
    for (*type = HF_UNSET; *type < HF_DTYPE_COUNT; ++*type)
        if (strcasecmp(name, hf_dtype_describe(*type)->name) == 0)
            return HF_OK;
    return hf_fail(HF_BAD_PARAM, "unknown \"%s\" %s", m.key, hf_quote(name).chars);
}

static hf_status read_layout(const json_t *json, hf_tensor *tensor) {
    int stride_count;
    HF_TRY(require(get(json, "dims")));
    HF_TRY(read_integers(get(json, "dims"), tensor->dims, HF_MAX_RANK, &tensor->rank));
    HF_TRY(read_integers(get(json, "strides"), tensor->strides, HF_MAX_RANK, &stride_count));
    if (stride_count == 0)
        hf_tensor_set_dense(tensor);
    else if (stride_count != tensor->rank)
        return hf_fail(HF_BAD_PARAM, "it has %d dims but %d strides", tensor->rank, stride_count);
    return read_integer(get(json, "alignment"), &tensor->alignment);
}

static hf_status read_raggedness(const json_t *json, hf_raggedness *ragged) {
    member offsets = get(json, "ragged_offset_tensor_uid"), given = get(json, "ragged_offset_multiplier");
    int64_t multiplier = 1;
    HF_TRY(read_integer(given, &multiplier));
    if (multiplier < 1)
        return must_be(given, "positive");
    ragged->multiplier = offsets.value ? multiplier : 0;
    return read_integer(offsets, &ragged->uid);
}

static hf_status read_tensor(reader *r, const json_t *json) {
    hf_tensor tensor = {.alignment = HF_DEFAULT_ALIGNMENT};
    const char *value_type = "";
    HF_TRY(require(get(json, "uid")));
    HF_TRY(read_integer(get(json, "uid"), &tensor.uid));
    HF_TRY(read_string(get(json, "name"), &tensor.name));
    HF_TRY(read_dtype(get(json, "data_type"), &tensor.type));
    HF_TRY(read_layout(json, &tensor));
    HF_TRY(read_raggedness(json, &tensor.ragged));
    HF_TRY(read_flag(get(json, "virtual"), &tensor.is_virtual));
    HF_TRY(read_flag(get(json, "is_runtime_pass_by_value"), &tensor.is_runtime_scalar));
    HF_TRY(read_string(get(json, "value_type"), &value_type));
    if (strcasecmp(value_type, "NONE") != 0 && (*value_type || get(json, "value").value)) {
        HF_TRY(require(get(json, "value")));
        HF_TRY(hf_json_to_scalar(get(json, "value").value, value_type, &tensor));
    }
    return hf_graph_add_tensor(r->graph, &tensor);
}

static member find_in_node(const json_t *node, const char *key) {
    static const char *const groups[] = {"inputs", "outputs", "parameters", "attributes"};
    member m = get(node, key);
    for (int i = 0; !m.value && i < HF_COUNT(groups); i++)
        m = get(json_object_get(node, groups[i]), key);
    return m;
}

static hf_status read_mode(member m, hf_field_kind kind, hf_field *field) {
    const char *name = json_string_value(m.value);
    /* The schema and the C API number the convolution modes differently, so a number is ambiguous. */
    if (!name && (!json_is_integer(m.value) || kind == HF_KIND_CONVOLUTION_MODE))
        return must_be(m, "a string");
    field->integer = name ? hf_mode_parse(kind, name) : json_integer_value(m.value);
    field->is_set = !hf_mode_is_unset(kind, field->integer);
    if (name && field->integer < 0)
        return hf_fail(HF_BAD_PARAM, "unknown \"%s\" %s", m.key, hf_quote(name).chars);
    return HF_OK;
}

static hf_status expect_32_bits(member m, const int64_t *integers, int count) {
    for (int i = 0; i < count; i++)
        if (integers[i] < INT32_MIN || integers[i] > INT32_MAX)
            return must_be(m, "within 32 bits");
    return HF_OK;
}

/* Bytes may also be a string, which is how people write the parameters of hipfuse's own operations. */
static hf_status read_bytes(reader *r, member m, hf_field_kind kind, hf_field *field) {
    if (kind == HF_KIND_STRING || json_is_string(m.value)) {
        HF_TRY(read_string(m, &field->bytes));
        field->list_count = (int)strlen(field->bytes);
        return HF_OK;
    }
    int64_t *numbers = HF_NEW(&r->scratch, int64_t, json_array_size(m.value));
    HF_TRY(read_integers(m, numbers, INT32_MAX, &field->list_count));
    uint8_t *bytes = HF_NEW(&r->scratch, uint8_t, field->list_count);
    field->bytes = (const char *)bytes;
    for (int i = 0; i < field->list_count; i++) {
        if (numbers[i] < 0 || numbers[i] > UINT8_MAX)
            return must_be(m, "bytes, from 0 to 255");
        bytes[i] = (uint8_t)numbers[i];
    }
    return HF_OK;
}

static hf_status read_field(reader *r, const json_t *node, const hf_field_info *info, hf_field *field) {
    member m = find_in_node(node, info->key);
    if (!m.value && hf_json_other_key(info))
        m = find_in_node(node, hf_json_other_key(info));
    field->is_set = m.value != NULL;
    if (!m.value)
        return HF_OK;
    switch (info->kind) {
    case HF_KIND_FLOAT:
        if (!hf_json_to_real(m.value, &field->real))
            return must_be(m, "a number");
        /* The C API takes a float, and both ways in must lead to one key. */
        field->real = (float)field->real;
        return HF_OK;
    case HF_KIND_BOOLEAN:
        field->integer = json_is_true(m.value);
        return json_is_boolean(m.value) ? HF_OK : must_be(m, "true or false");
    case HF_KIND_DATA_TYPE: {
        hf_dtype type;
        HF_TRY(read_dtype(m, &type));
        field->integer = type;
        return HF_OK;
    }
    case HF_KIND_STRING:
    case HF_KIND_BYTES: return read_bytes(r, m, info->kind, field);
    case HF_KIND_INT32:
        HF_TRY(read_integer(m, &field->integer));
        return expect_32_bits(m, &field->integer, 1);
    case HF_KIND_INT32_LIST:
    case HF_KIND_INT64_LIST:
    case HF_KIND_INPUT_LIST:
    case HF_KIND_OUTPUT_LIST:
    case HF_KIND_TENSOR_LIST: {
        int64_t *list = HF_NEW(&r->scratch, int64_t, json_array_size(m.value));
        field->list = list;
        HF_TRY(read_integers(m, list, INT32_MAX, &field->list_count));
        return info->kind == HF_KIND_INT32_LIST ? expect_32_bits(m, list, field->list_count) : HF_OK;
    }
    default:
        return hf_kind_is_mode(info->kind) ? read_mode(m, info->kind, field)
                                           : read_integer(m, &field->integer);
    }
}

static hf_status read_operation(member m, const hf_operation **operation) {
    const char *type = "";
    HF_TRY(require(m));
    HF_TRY(read_string(m, &type));
    for (*operation = hf_operations; *operation < hf_operations + HF_OPERATION_COUNT; ++*operation)
        if (strcasecmp(type, (*operation)->serialized_name) == 0)
            return HF_OK;
    return hf_fail(HF_BAD_PARAM, "unknown node type %s", hf_quote(type).chars);
}

static hf_status read_node(reader *r, const json_t *json) {
    hf_node node = {0};
    HF_TRY(read_operation(get(json, "type"), &node.operation));
    HF_TRY(read_string(get(json, "name"), &node.name));
    HF_TRY(read_dtype(get(json, "compute_data_type"), &node.compute_type));
    if (node.compute_type == HF_UNSET)
        node.compute_type = r->graph->compute_type;
    node.fields = HF_NEW(&r->scratch, hf_field, node.operation->field_count);
    for (int i = 0; i < node.operation->attribute_count; i++)
        HF_TRY(read_field(r, json, &node.operation->fields[i], &node.fields[i]));
    return hf_graph_add_node(r->graph, &node);
}

static hf_status read_each(reader *r, const char *key, hf_status (*read_one)(reader *, const json_t *)) {
    member m = get(r->root, key);
    if (!json_is_array(m.value))
        return must_be(m, "an array");
    for (size_t i = 0; i < json_array_size(m.value); i++) {
        const json_t *item = json_array_get(m.value, i);
        hf_status status =
            json_is_object(item) ? read_one(r, item) : hf_fail(HF_BAD_PARAM, "it must be an object");
        if (status == HF_OK)
            continue;
        const char *name = json_string_value(json_object_get(item, "name"));
        if (name && *name)
            return hf_fail(status, "%s[%zu] %s: %s", key, i, hf_quote(name).chars, hf_error_message());
        return hf_fail(status, "%s[%zu]: %s", key, i, hf_error_message());
    }
    return HF_OK;
}

static hf_status check_engine_api(member m) {
    int64_t major = 1, minor = 0;
    if (m.value && !json_is_object(m.value))
        return must_be(m, "an object");
    HF_TRY(read_integer(get(m.value, "major"), &major));
    HF_TRY(read_integer(get(m.value, "minor"), &minor));
    return hf_check_engine_api(major, minor);
}

static hf_status read_graph(void *context) {
    reader *r = context;
    hf_graph *graph = r->graph;
    const char *name = "";
    if (!json_is_object(r->root))
        return hf_fail(HF_BAD_PARAM, "it must be an object");
    HF_TRY(check_engine_api(get(r->root, "min_required_engine_api_version")));
    HF_TRY(read_string(get(r->root, "name"), &name));
    HF_TRY(hf_graph_set_name(graph, name));
    HF_TRY(read_dtype(get_either(r->root, "compute_data_type", "compute_type"), &graph->compute_type));
    HF_TRY(read_dtype(get_either(r->root, "io_data_type", "io_type"), &graph->io_type));
    HF_TRY(read_dtype(get_either(r->root, "intermediate_data_type", "intermediate_type"),
                      &graph->intermediate_type));
    graph->has_preferred_engine = get(r->root, "preferred_engine_id").value != NULL;
    HF_TRY(read_integer(get(r->root, "preferred_engine_id"), &graph->preferred_engine));
    HF_TRY(read_flag(get(r->root, "is_override_shape_enabled"), &graph->is_override_shape_enabled));
    HF_TRY(read_each(r, "tensors", read_tensor));
    return read_each(r, "nodes", read_node);
}

hf_status hf_json_to_graph(const json_t *json, hf_graph **graph) {
    *graph = NULL;
    reader r = {.root = json};
    HF_TRY(hf_graph_create(&r.graph));
    hf_status status = hf_arena_guard(&r.scratch, read_graph, &r);
    hf_arena_free(&r.scratch);
    if (status != HF_OK) {
        hf_graph_destroy(r.graph);
        return hf_fail(status, "JSON graph: %s", hf_error_message());
    }
    *graph = r.graph;
    return HF_OK;
}

hf_status hf_graph_from_json(const char *json, size_t size, hf_graph **graph) {
    *graph = NULL;
    json_t *root;
    HF_TRY(hf_json_parse(json, size, &root));
    hf_status status = hf_json_to_graph(root, graph);
    json_decref(root);
    return status;
}
