/* Data that is cut short, corrupted, senseless or too new gets a status and a message. */
#include "lib/graph/binary/binary.h"
#include "lib/graph/binary/flatbuffer.h"
#include "lib/graph/binary/graph_schema.h"
#include "lib/graph/json_plan.h"
#include "tests/binary/flatc.h"

#include <stdlib.h>

/* Whether the data loads. If so, `again` is what it gives when it is saved again. */
typedef bool loader(bytes data, bytes *again);

static bool blames_data(hf_status status, const char *message) {
    if (status != HF_OK && ((status != HF_BAD_PARAM && status != HF_NOT_SUPPORTED) || !*message))
        ck_abort_msg("status %d, with the message \"%s\"", status, message);
    return status != HF_OK;
}

static bool loads_as_graph(bytes data, bytes *again) {
    descriptor graph;
    hipdnnGetLastErrorString((char[1]){0}, 1);
    hf_status status = hipdnnBackendCreateAndDeserializeGraph_ext(&graph, data.data, data.size);
    if (blames_data(status, last_error()))
        return false;
    again->data = (uint8_t *)save_json(graph);
    again->size = strlen((char *)again->data);
    OK(hipdnnBackendDestroyDescriptor(graph));
    return true;
}

/* This stops short of compiling. */
static bool loads_as_plan(bytes data, bytes *again) {
    hf_stored_plan plan;
    hf_error_clear();
    hf_status status = hf_stored_plan_from_binary(data.data, data.size, &plan);
    if (blames_data(status, hf_error_message()))
        return false;
    assert_ok(hf_stored_plan_to_binary(&plan, &again->data, &again->size));
    hf_graph_destroy(plan.graph);
    return true;
}

static const struct {
    const char *name;
    loader *load;
} files[] = {
    {"graph.bin", loads_as_graph}, {"graph_and_plan.bin", loads_as_graph}, {"plan.bin", loads_as_plan}};

static bool is_refused_or_unchanged(loader *load, bytes data, bytes whole) {
    bytes again;
    if (!load(data, &again))
        return true;
    bool is_same = again.size == whole.size && memcmp(again.data, whole.data, whole.size) == 0;
    free(again.data);
    return is_same;
}

static bytes loaded_whole(loader *load, bytes data) {
    bytes whole;
    ck_assert(load(data, &whole));
    return keep(whole.data, whole.size);
}

/* Only padding can go unmissed. */
START_TEST(a_cut_is_noticed) {
    bytes data = sample(files[_i].name), whole = loaded_whole(files[_i].load, data);
    for (size_t size = 1; size < data.size; size++) {
        bytes cut = {memcpy(malloc(size), data.data, size), size};
        if (!is_refused_or_unchanged(files[_i].load, cut, whole))
            ck_abort_msg("%s gives something else when cut to %zu bytes", files[_i].name, size);
        free(cut.data);
    }
}
END_TEST

/* A graph has no checksum, so another number in it is another graph. A plan has one. */
START_TEST(a_changed_byte_does_no_harm) {
    bool is_plan = _i;
    loader *load = is_plan ? loads_as_plan : loads_as_graph;
    bytes data = sample(is_plan ? "plan.bin" : "graph.bin"), whole = loaded_whole(load, data);
    for (size_t at = 0; at < data.size; at++) {
        uint8_t flipped = (uint8_t)(1 << (at / 4 + at) % 8);
        data.data[at] ^= flipped;
        if (!is_refused_or_unchanged(load, data, whole) && is_plan)
            ck_abort_msg("a change of byte %zu gives another plan", at);
        data.data[at] ^= flipped;
    }
}
END_TEST

#define NODE(type, fields) "{nodes:[{name:'n',attributes_type:" type "Attributes,attributes:{" fields "}}]}"

static const struct {
    const char *text;
    hf_status status;
    const char *message;
} senseless[] = {
    {"{io_data_type:19}", HF_BAD_PARAM, "unknown data type 19"},
    {"{tensors:[{name:'x',data_type:-1}]}", HF_BAD_PARAM, "tensors[0] \"x\": unknown data type 255"},
    {"{tensors:[{dims:[1,1,1,1,1,1,1,1,1]}]}", HF_BAD_PARAM, "it has 9 dims; the most is 8"},
    {"{tensors:[{dims:[4,8],strides:[1]}]}", HF_BAD_PARAM, "it has 2 dims but 1 strides"},
    {"{tensors:[{dims:[1],ragged_offset_multiplier:0}]}", HF_BAD_PARAM, "multiplier is 0"},
    {"{tensors:[{dims:[1],value_type:Int32Value}]}", HF_BAD_PARAM, "a value type but no value"},
    {"{tensors:[{dims:[1099511627776,1099511627776],data_type:FLOAT}]}", HF_BAD_PARAM, "overflow"},
    {"{name:'a\\u0000b'}", HF_BAD_PARAM, "a string does not end where its length says"},
    {"{nodes:[{}]}", HF_BAD_PARAM, "nodes[0]: it has no attributes"},
    {NODE("Pointwise", "operation:48"), HF_BAD_PARAM, "nodes[0] \"n\": unknown \"operation\" 48"},
    {NODE("Sdpa", "mma_core_mode:77"), HF_BAD_PARAM, "unknown \"mma_core_mode\" 77"},
    {NODE("Matmul", "a_tensor_uid:4"), HF_BAD_PARAM, "A has uid 4, which no tensor has"},
    {"{min_required_engine_api_version:{major:1,minor:5,patch:0}}", HF_NOT_SUPPORTED, "version 1.5"},
    {"{min_required_engine_api_version:{major:2,minor:0,patch:0}}", HF_NOT_SUPPORTED, "version 2.0"},
};

static void expect_refusal(bytes data, hf_status status, const char *message) {
    descriptor graph = (descriptor)&data;
    expect_status("loading", __LINE__,
                  hipdnnBackendCreateAndDeserializeGraph_ext(&graph, data.data, data.size), status, message);
    ck_assert_ptr_null(graph);
}

START_TEST(nonsense_is_named) {
    expect_refusal(flatc_write("Graph", NULL, senseless[_i].text), senseless[_i].status,
                   senseless[_i].message);
}
END_TEST

static hf_flat_field same_item(hf_flat_builder *builder, const void *item) {
    (void)builder;
    return *(const hf_flat_field *)item;
}

/* A graph whose list in `slot` names one table `count` times, and which has a slot of a later version. */
static bytes graph_listing(hf_flat_builder *builder, int slot, hf_flat_field table, int count) {
    hf_flat_field fields[40] = {[39] = HF_FLAT(int64_t, -1)};
    fields[slot] = hf_flat_add_each(builder, &table, count, 0, same_item);
    bytes data;
    assert_ok(hf_flat_finish(builder, hf_flat_add_table(builder, fields, HF_COUNT(fields)), NULL, &data.data,
                             &data.size));
    return keep(data.data, data.size);
}

/* 400 kB that stand for 400 MB. */
START_TEST(shared_offsets_cannot_exhaust_memory) {
    enum { LENGTH = 4000, COUNT = 100000 };
    char *name = (char *)keep(calloc(LENGTH + 1, 1), LENGTH + 1).data;
    hf_flat_builder builder = {0};
    hf_flat_field tensor[] = {[TENSOR_NAME] = hf_flat_add_string(&builder, memset(name, 'x', LENGTH))};
    expect_refusal(
        graph_listing(&builder, GRAPH_TENSORS, hf_flat_add_table(&builder, tensor, HF_COUNT(tensor)), COUNT),
        HF_BAD_PARAM, "far more data than it has");
}
END_TEST

START_TEST(a_later_field_is_skipped_but_no_later_operation) {
    hf_flat_builder builder = {0};
    EXPECT(load_graph(graph_listing(&builder, GRAPH_NODES, HF_FLAT_ABSENT, 0)), OPERATIONGRAPH_NAME_EXT, CHAR,
           char, "");
    hf_flat_field node[] = {
        [NODE_TAG] = HF_FLAT(uint8_t, 22), [NODE_ATTRIBUTES] = hf_flat_add_table(&builder, NULL, 0)};
    expect_refusal(graph_listing(&builder, GRAPH_NODES, hf_flat_add_table(&builder, node, HF_COUNT(node)), 1),
                   HF_NOT_SUPPORTED, "unknown node type 22");
}
END_TEST

START_TEST(data_may_lie_at_any_address) {
    bytes data = sample("graph.bin"), room = keep(malloc(data.size + 1), data.size + 1);
    expect_same_graph(load_graph((bytes){memcpy(room.data + 1, data.data, data.size), data.size}),
                      sample_graph());
}
END_TEST

START_TEST(other_data_is_no_graph) {
    expect_refusal(sample("graph.json"), HF_BAD_PARAM, "damaged or no FlatBuffer");
    expect_refusal(sample("plan.bin"), HF_BAD_PARAM, "damaged or no FlatBuffer");
    expect_refusal(flatc_write("SerializedGraphAndPlan", "HDGP", "{plan_blob:[1]}"), HF_BAD_PARAM,
                   "without a graph");
    expect_refusal((bytes){(uint8_t *)"", 0}, HF_BAD_PARAM, "0 bytes");
    expect_refusal((bytes){NULL, 8}, HIPDNN_STATUS_BAD_PARAM_NULL_POINTER, "data is NULL");
}
END_TEST

void add_damage_tests(TCase *cases) {
    tcase_add_loop_test(cases, a_cut_is_noticed, 0, HF_COUNT(files));
    tcase_add_loop_test(cases, a_changed_byte_does_no_harm, 0, 2);
    tcase_add_loop_test(cases, nonsense_is_named, 0, HF_COUNT(senseless));
    tcase_add_test(cases, shared_offsets_cannot_exhaust_memory);
    tcase_add_test(cases, a_later_field_is_skipped_but_no_later_operation);
    tcase_add_test(cases, data_may_lie_at_any_address);
    tcase_add_test(cases, other_data_is_no_graph);
}
