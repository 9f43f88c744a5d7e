/* Reads hipDNN's Graph table. Slots that it does not know are skipped, as FlatBuffers intends. */
#include "lib/graph/binary/binary.h"
#include "lib/graph/binary/flatbuffer.h"
#include "lib/graph/binary/graph_schema.h"
#include "lib/graph/mode.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct reader {
    hf_flat_table root;
    hf_graph *graph;
    hf_arena scratch;
} reader;

hf_status hf_check_engine_api(int64_t major, int64_t minor) {
    if (major < 1 || (major == 1 && minor <= HF_NEWEST_ENGINE_API_MINOR))
        return HF_OK;
    return hf_fail(HF_NOT_SUPPORTED,
                   "it needs version %" PRId64 ".%" PRId64 " of hipDNN's engine API; hipfuse knows 1.%d",
                   major, minor, HF_NEWEST_ENGINE_API_MINOR);
}

static hf_status read_dtype(hf_flat_table table, int slot, hf_dtype *type) {
    int number = hf_flat_byte(table, slot);
    if (number >= HF_DTYPE_COUNT)
        return hf_fail(HF_BAD_PARAM, "unknown data type %d", number);
    *type = (hf_dtype)number;
    return HF_OK;
}

static hf_status read_layout(hf_flat_table table, hf_tensor *tensor) {
    hf_flat_vector dims = hf_flat_scalars(table, TENSOR_DIMS, sizeof(int64_t));
    hf_flat_vector strides = hf_flat_scalars(table, TENSOR_STRIDES, sizeof(int64_t));
    if (dims.count > HF_MAX_RANK)
        return hf_fail(HF_BAD_PARAM, "it has %d dims; the most is %d", dims.count, HF_MAX_RANK);
    if (strides.count != 0 && strides.count != dims.count)
        return hf_fail(HF_BAD_PARAM, "it has %d dims but %d strides", dims.count, strides.count);
    tensor->rank = dims.count;
    if (dims.count)
        memcpy(tensor->dims, dims.bytes, (size_t)dims.count * sizeof(int64_t));
    if (strides.count)
        memcpy(tensor->strides, strides.bytes, (size_t)strides.count * sizeof(int64_t));
    else
        hf_tensor_set_dense(tensor);
    HF_FLAT_READ(table, TENSOR_ALIGNMENT, &tensor->alignment);
    return HF_OK;
}

static hf_status read_raggedness(hf_flat_table table, hf_raggedness *ragged) {
    int64_t multiplier = 1;
    HF_FLAT_READ(table, TENSOR_RAGGED_MULTIPLIER, &multiplier);
    if (multiplier < 1)
        return hf_fail(HF_BAD_PARAM, "its ragged offset multiplier is %" PRId64 "; it must be positive",
                       multiplier);
    if (HF_FLAT_READ(table, TENSOR_RAGGED_UID, &ragged->uid))
        ragged->multiplier = multiplier;
    return HF_OK;
}

/* Whether the float is a NaN whose fraction the tensor's 16-bit type can keep. */
static bool narrow_nan(const uint8_t *stored, hf_tensor *tensor) {
    uint32_t bits;
    memcpy(&bits, stored, sizeof bits);
    int dropped = dropped_fraction_bits(tensor->type);
    uint32_t fraction = (bits & 0x7fffff) >> dropped, exponent = 0x7fff & ~(0x7fffffU >> dropped);
    uint16_t code = (uint16_t)((bits >> 16 & 0x8000) | exponent | fraction);
    memcpy(tensor->value, &code, sizeof code);
    return isnan(hf_number_read(HF_FLOAT, stored).real) && fraction != 0;
}

static hf_status read_value(hf_flat_table table, hf_tensor *tensor) {
    int tag = hf_flat_byte(table, TENSOR_VALUE_TAG);
    if (tag == 0)
        return HF_OK;
    if (tag >= HF_COUNT(value_members))
        return hf_fail(HF_BAD_PARAM, "unknown value type %d", tag);
    hf_dtype stored = value_members[tag].stored;
    uint8_t bytes[sizeof tensor->value] = {0};
    if (!hf_flat_read_struct(table, TENSOR_VALUE, bytes, (size_t)hf_dtype_bytes(stored)))
        return hf_fail(HF_BAD_PARAM, "it has a value type but no value");
    if (tensor->type == HF_UNSET)
        tensor->type = value_members[tag].type;
    tensor->has_value = true;
    if (tensor->type == stored || (tag == RAW_BYTE_TAG && value_tag(tensor->type) == RAW_BYTE_TAG))
        memcpy(tensor->value, bytes, sizeof bytes);
    else if (stored != HF_FLOAT || hf_dtype_bytes(tensor->type) != 2 || !narrow_nan(bytes, tensor))
        hf_number_write(tensor->type, hf_number_convert(hf_number_read(stored, bytes), stored, tensor->type),
                        tensor->value);
    return HF_OK;
}

static hf_status read_tensor(reader *r, hf_flat_table table, const char *name) {
    hf_tensor tensor = {
        .uid = hf_flat_int64(table, TENSOR_UID),
        .name = name,
        .alignment = HF_DEFAULT_ALIGNMENT,
        .is_virtual = hf_flat_byte(table, TENSOR_IS_VIRTUAL),
        .is_runtime_scalar = hf_flat_byte(table, TENSOR_IS_RUNTIME_SCALAR),
    };
    HF_TRY(read_dtype(table, TENSOR_TYPE, &tensor.type));
    HF_TRY(read_layout(table, &tensor));
    HF_TRY(read_raggedness(table, &tensor.ragged));
    HF_TRY(read_value(table, &tensor));
    return hf_graph_add_tensor(r->graph, &tensor);
}

static int64_t integer_at(const void *bytes, size_t size) {
    hf_dtype type = size == sizeof(int64_t) ? HF_INT64 : size == sizeof(int32_t) ? HF_INT32 : HF_UINT8;
    return hf_number_read(type, bytes).integer;
}

static hf_field read_list(reader *r, hf_flat_table table, int slot, hf_field_kind kind) {
    size_t size = stored_size(kind);
    hf_flat_vector vector = hf_flat_scalars(table, slot, size);
    hf_field field = {.is_set = vector.count > 0, .list_count = vector.count};
    if (kind == HF_KIND_BYTES) {
        field.bytes = (const char *)vector.bytes;
        return field;
    }
    int64_t *list = HF_NEW(&r->scratch, int64_t, vector.count);
    for (int i = 0; i < vector.count; i++)
        list[i] = integer_at(vector.bytes + (size_t)i * size, size);
    field.list = list;
    return field;
}

/* An absent scalar is 0, unless the schema makes it optional. */
static hf_status read_scalar(hf_flat_table table, int slot, const hf_field_info *info, hf_field *field) {
    size_t size = stored_size(info->kind);
    uint8_t bytes[sizeof(int64_t)] = {0};
    field->is_set = hf_flat_read(table, slot, bytes, size, size) || info->use == HF_USE_REQUIRED;
    if (info->kind == HF_KIND_FLOAT) {
        field->real = hf_number_read(HF_FLOAT, bytes).real;
        return HF_OK;
    }
    int64_t number = integer_at(bytes, size);
    bool is_mode = hf_kind_is_mode(info->kind);
    if (number == 0 && (is_mode || info->use == HF_USE_ZEROED))
        field->is_set = false;
    if (!field->is_set)
        return HF_OK;
    field->integer = info->kind == HF_KIND_BOOLEAN ? number != 0 : number - mode_shift(info->kind);
    if ((is_mode && !hf_mode_name(info->kind, field->integer)) ||
        (info->kind == HF_KIND_DATA_TYPE && number >= HF_DTYPE_COUNT))
        return hf_fail(HF_BAD_PARAM, "unknown \"%s\" %" PRId64, info->key, number);
    return HF_OK;
}

static hf_status read_field(reader *r, hf_flat_table table, int slot, const hf_field_info *info,
                            hf_field *field) {
    hf_field_kind kind = info->kind;
    if (kind == HF_KIND_STRING) {
        field->bytes = hf_flat_string(table, slot);
        field->list_count = (int)strlen(field->bytes);
        field->is_set = field->list_count > 0;
    } else if (kind == HF_KIND_BYTES || hf_kind_is_number_list(kind) || hf_kind_is_tensor_list(kind)) {
        *field = read_list(r, table, slot, kind);
    } else {
        return read_scalar(table, slot, info, field);
    }
    return HF_OK;
}

static hf_status read_node(reader *r, hf_flat_table table, const char *name) {
    int tag = hf_flat_byte(table, NODE_TAG);
    hf_flat_table attributes = hf_flat_child(table, NODE_ATTRIBUTES);
    if (tag == 0 || !attributes.at)
        return hf_fail(HF_BAD_PARAM, "it has no attributes");
    if (tag >= HF_COUNT(node_members))
        return hf_fail(HF_NOT_SUPPORTED, "unknown node type %d", tag);
    hf_field fields[HF_MOST_FIELDS] = {0};
    hf_node node = {.operation = &hf_operations[node_members[tag]], .name = name, .fields = fields};
    HF_TRY(read_dtype(table, NODE_COMPUTE_TYPE, &node.compute_type));
    if (node.compute_type == HF_UNSET)
        node.compute_type = r->graph->compute_type;
    for (int i = 0; i < node.operation->attribute_count; i++)
        HF_TRY(read_field(r, attributes, i, &node.operation->fields[i], &fields[i]));
    return hf_graph_add_node(r->graph, &node);
}

static hf_status read_each(reader *r, const char *key, int slot, int name_slot,
                           hf_status (*read_one)(reader *, hf_flat_table, const char *name)) {
    hf_flat_vector items = hf_flat_links(r->root, slot);
    for (int i = 0; i < items.count && !items.reader->problem; i++) {
        hf_flat_table item = hf_flat_table_at(items, i);
        const char *name = hf_flat_string(item, name_slot);
        hf_status status = read_one(r, item, name);
        if (status != HF_OK)
            return hf_fail(status, "%s[%d]%s%s: %s", key, i, *name ? " " : "",
                           *name ? hf_quote(name).chars : "", hf_error_message());
    }
    return HF_OK;
}

static hf_status read_graph(void *context) {
    reader *r = context;
    hf_graph *graph = r->graph;
    uint32_t engine_api[3] = {0};
    hf_flat_read(r->root, GRAPH_ENGINE_API, engine_api, sizeof engine_api, sizeof *engine_api);
    HF_TRY(hf_check_engine_api(engine_api[0], engine_api[1]));
    HF_TRY(hf_graph_set_name(graph, hf_flat_string(r->root, GRAPH_NAME)));
    HF_TRY(read_dtype(r->root, GRAPH_COMPUTE_TYPE, &graph->compute_type));
    HF_TRY(read_dtype(r->root, GRAPH_INTERMEDIATE_TYPE, &graph->intermediate_type));
    HF_TRY(read_dtype(r->root, GRAPH_IO_TYPE, &graph->io_type));
    graph->has_preferred_engine = HF_FLAT_READ(r->root, GRAPH_PREFERRED_ENGINE, &graph->preferred_engine);
    graph->is_override_shape_enabled = hf_flat_byte(r->root, GRAPH_OVERRIDES_SHAPES);
    HF_TRY(read_each(r, "tensors", GRAPH_TENSORS, TENSOR_NAME, read_tensor));
    return read_each(r, "nodes", GRAPH_NODES, NODE_NAME, read_node);
}

hf_status hf_graph_from_binary(const uint8_t *data, size_t size, hf_graph **graph) {
    *graph = NULL;
    hf_flat_reader flat;
    reader r = {.root = hf_flat_open(&flat, data, size)};
    HF_TRY(hf_graph_create(&r.graph));
    hf_status status = hf_flat_close(&flat, hf_arena_guard(&r.scratch, read_graph, &r));
    hf_arena_free(&r.scratch);
    if (status != HF_OK) {
        hf_graph_destroy(r.graph);
        return hf_fail(status, "binary graph: %s", hf_error_message());
    }
    *graph = r.graph;
    return HF_OK;
}
