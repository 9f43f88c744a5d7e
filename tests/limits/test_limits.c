/* The limits of docs/operations.md: what is at one works, and what is past it is refused by name. Each test
 * is a process with a cap on its memory and processor time, which the command inherits. */
#include "lib/graph/binary/binary.h"
#include "lib/graph/json.h"
#include "lib/plan/plan.h"
#include "tests/cli/shell.h"
#include "tests/hipdnn/client.h"
#include "tests/support/large_graphs.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* As the manual gives them, and not from the library's headers. */
enum {
    NODES = 131072,
    TENSORS = 262144,
    POINTERS = 16384,
    NAME_BYTES = 4096,
    LIST_ELEMENTS = 1048576,
    FILE_BYTES = 256 << 20,
    JSON_VALUES = 8388608,
    JSON_DEPTH = 2048,
    CACHE_PATH_BYTES = 504,
};

static void cap(rlim_t mebibytes) {
#ifdef __SANITIZE_ADDRESS__
    (void)mebibytes; /* it maps terabytes, and is several times as slow */
#else
    const rlim_t seconds = 20;
    ck_assert_int_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){mebibytes << 20, mebibytes << 20}), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds}), 0);
#endif
}

/* The caller frees it. */
static char *repeated(const char *head, const char *piece, int count, const char *tail) {
    size_t length = strlen(piece);
    char *text = malloc(strlen(head) + length * (size_t)count + strlen(tail) + 1);
    ck_assert_ptr_nonnull(text);
    char *end = stpcpy(text, head);
    for (int i = 0; i < count; i++)
        end = mempcpy(end, piece, length);
    stpcpy(end, tail);
    return text;
}

#define EMPTY_GRAPH "\"tensors\":[],\"nodes\":[]"

/* Each is at its limit with `count` pieces. */
static const struct {
    const char *head, *piece, *tail;
    int count;
    const char *refusal;
} texts[] = {
    {"{\"name\":\"", "n", "\"," EMPTY_GRAPH "}", NAME_BYTES, "a name has 4097 bytes; the limit is 4096"},
    {"{\"nodes\":[],\"tensors\":[{\"uid\":1,\"dims\":[1],\"name\":\"", "n", "\"}]}", NAME_BYTES,
     "the limit is 4096"},
    {"{\"tensors\":[],\"nodes\":[{\"type\":\"MatmulAttributes\",\"name\":\"", "n", "\"}]}", NAME_BYTES,
     "the limit is 4096"},
    {"{\"nodes\":[],\"tensors\":[{\"uid\":1,\"dims\":[1", ",1", "]}]}", 7, "has 9 entries; the most is 8"},
    {"{\"tensors\":[],\"nodes\":[{\"type\":\"CustomOpAttributes\",\"data\":\"", "d", "\"}]}", LIST_ELEMENTS,
     "has 1048577 elements; the limit is 1048576"},
    /* Six values stand before the pieces, and the string's punctuation is none. */
    {"{" EMPTY_GRAPH ",\"a\":\"\\\",[{\",\"b\":[{ }", ",true", "]}", JSON_VALUES - 6,
     "has 8388609 values; the limit is 8388608"},
};

START_TEST(json_is_read_up_to_each_limit) {
    cap(512);
    hf_graph *graph;
    char *json = repeated(texts[_i].head, texts[_i].piece, texts[_i].count, texts[_i].tail);
    assert_ok(hf_graph_from_json(json, strlen(json), &graph));
    hf_graph_destroy(graph);
    free(json);
    json = repeated(texts[_i].head, texts[_i].piece, texts[_i].count + 1, texts[_i].tail);
    FAILS(hipdnnBackendCreateAndDeserializeJsonGraph_ext(&(descriptor){NULL}, json, strlen(json)), BAD_PARAM,
          texts[_i].refusal);
    free(json);
}

/* Parsed, the objects would take 2 GB. */
START_TEST(json_that_would_exhaust_memory_is_not_parsed) {
    cap(128);
    char *objects = repeated("[{}", ",{}", JSON_VALUES, "]"), *nest = repeated("", "[", JSON_DEPTH + 1, "");
    descriptor graph;
    FAILS(hipdnnBackendCreateAndDeserializeJsonGraph_ext(&graph, objects, strlen(objects)), BAD_PARAM,
          "values; the limit is");
    FAILS(hipdnnBackendCreateAndDeserializeJsonGraph_ext(&graph, nest, strlen(nest)), BAD_PARAM,
          "too deep nesting");
    /* A size that is believed is a crash. */
    FAILS(hipdnnBackendCreateAndDeserializeJsonGraph_ext(&graph, nest, FILE_BYTES + 1), BAD_PARAM,
          "the limit is 256 MiB");
    free(objects);
    free(nest);
}

START_TEST(names_are_bounded_in_descriptors_and_flatbuffers) {
    cap(128);
    char *name = repeated("", "n", NAME_BYTES + 1, "");
    FAILS(SET(CREATE(TENSOR), TENSOR_NAME_EXT, CHAR, NAME_BYTES + 1, name), BAD_PARAM, "from 0 to 4096");
    expect_string(finalized(matrix(1, name + 1, 2, 2)), HIPDNN_ATTR_TENSOR_NAME_EXT, name + 1);

    hf_graph *graph = large_graph(LARGE_CHAIN, 1);
    uint8_t *data;
    size_t size;
    graph->name = name;
    assert_ok(hf_graph_to_binary(graph, &data, &size));
    FAILS(hipdnnBackendCreateAndDeserializeGraph_ext(&(descriptor){NULL}, data, size), BAD_PARAM,
          "the limit is 4096");
    hf_graph_destroy(graph);
    free(data);
    free(name);
}

START_TEST(the_most_nodes_and_tensors_are_planned) {
    cap(1024);
    hf_graph *graph = large_graph(LARGE_FAN, NODES);
    while (graph->nodes.count < NODES)
        add_pointwise(graph, HIPDNN_POINTWISE_ADD, 0, 0, false);
    while (graph->tensors.count < TENSORS)
        add_input(graph);
    hf_node node = graph->nodes.items[0];
    hf_tensor tensor = graph->tensors.items[0];
    assert_fails(hf_graph_add_node(graph, &node), HF_BAD_PARAM, "too many nodes; the limit is 131072");
    assert_fails(hf_graph_add_tensor(graph, &tensor), HF_BAD_PARAM, "too many tensors; the limit is 262144");
    hf_target target;
    assert_ok(hf_target_parse("gfx942", &target));
    assert_ok(hf_graph_validate(graph));
    assert_ok(hf_plan_workspace_bytes(&target, graph, &(int64_t){0}));
    hf_graph_destroy(graph);
}

START_TEST(a_graph_descriptor_takes_the_most_nodes_and_no_more) {
    cap(128);
    static descriptor operations[NODES + 1];
    operations[0] = pointwise(HIPDNN_POINTWISE_NEG, finalized(matrix(1, "x", 2, 2)), NULL,
                              finalized(matrix(2, "y", 2, 2)));
    for (int i = 1; i <= NODES; i++)
        operations[i] = operations[0];
    descriptor graph = CREATE(OPERATIONGRAPH);
    FAILS(SET(graph, OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, NODES + 1, operations), BAD_PARAM,
          "from 0 to 131072");
    OK(SET(graph, OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, NODES, operations));
    FAILS(SET(graph, OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, 1, operations), BAD_PARAM,
          "the limit is 131072");
    ck_assert_int_eq(count_of(graph, HIPDNN_ATTR_OPERATIONGRAPH_OPS, HIPDNN_TYPE_BACKEND_DESCRIPTOR), NODES);
}

/* Each output overwrites its input, as in an optimizer's step. */
START_TEST(the_most_pointers_are_bound) {
    enum { PAIRS = POINTERS / 2, ELEMENTS = 4 };
    static _Alignas(16) float memory[PAIRS][ELEMENTS];
    static int64_t uids[POINTERS];
    static void *pointers[POINTERS];
    cap(4096); /* mostly for the stacks of a large machine's threads */
    hf_graph *graph;
    assert_ok(hf_graph_create(&graph));
    for (int pair = 0; pair < PAIRS; pair++) {
        int64_t x = add_input(graph), y = add_pointwise(graph, HIPDNN_POINTWISE_ADD, x, x, true);
        for (int64_t uid = x; uid <= y; uid++) {
            hf_tensor *tensor = &graph->tensors.items[uid];
            tensor->dims[0] = 1;
            tensor->dims[1] = ELEMENTS;
            uids[uid] = uid;
            pointers[uid] = memory[pair];
        }
        memory[pair][0] = (float)pair;
    }
    hf_device *device;
    hf_plan *plan;
    assert_ok(hf_device_open("cpu", &device));
    assert_ok(hf_graph_validate(graph));
    assert_ok(hf_plan_create(device, graph, &plan));
    assert_ok(hf_plan_execute(plan, &(hf_bindings){POINTERS, uids, pointers, NULL}, NULL));
    int right = 0;
    for (int pair = 0; pair < PAIRS; pair++)
        right += memory[pair][0] == (float)(2 * pair);
    ck_assert_int_eq(right, PAIRS);
    pointers[POINTERS - 1] = pointers[1];
    assert_fails(hf_plan_execute(plan, &(hf_bindings){POINTERS, uids, pointers, NULL}, NULL), HF_BAD_PARAM,
                 "have the same pointer");
    hf_plan_destroy(plan);

    add_pointwise(graph, HIPDNN_POINTWISE_ADD, 0, 0, true);
    graph->tensors.items[POINTERS].dims[1] = ELEMENTS;
    assert_ok(hf_graph_validate(graph));
    assert_fails(hf_plan_create(device, graph, &plan), HF_NOT_SUPPORTED, "the limit is 16384");
    hf_graph_destroy(graph);
}

START_TEST(the_command_reads_a_file_up_to_the_limit) {
    cap(512);
    hf_graph *graph = large_graph(LARGE_CHAIN, 1);
    uint8_t *data;
    size_t size;
    assert_ok(hf_graph_to_binary(graph, &data, &size));
    write_scratch_file("graph.bin", data, size);
    assert_contains(
        shell(0, "truncate -s %d $S/graph.bin && hipfuse explain $S/graph.bin --target gfx942", FILE_BYTES),
        "kernels: 1");
    assert_contains(shell(1, "truncate -s +1 $S/graph.bin && hipfuse explain $S/graph.bin --target gfx942"),
                    "the limit for a graph's file is 256 MiB");
    hf_graph_destroy(graph);
    free(data);
}

START_TEST(a_cache_opens_up_to_the_longest_path) {
    static const char script[] =
        "p=$(realpath $S)/%0200d/%0200d/; mkdir -p $p; "
        "while [ ${#p} -lt %d ]; do p=${p}k; done; touch $p; hipfuse cache stats --cache $p";
    assert_contains(shell(0, script, 0, 0, CACHE_PATH_BYTES), "PLANS");
    assert_contains(shell(1, script, 0, 0, CACHE_PATH_BYTES + 1), "SQLite's limit is 504 bytes");
}

Suite *test_suite(void) {
    Suite *suite = suite_create("limits");
    TCase *tests = add_case(suite);
    tcase_add_loop_test(tests, json_is_read_up_to_each_limit, 0, HF_COUNT(texts));
    tcase_add_test(tests, json_that_would_exhaust_memory_is_not_parsed);
    tcase_add_test(tests, names_are_bounded_in_descriptors_and_flatbuffers);
    tcase_add_test(tests, the_most_nodes_and_tensors_are_planned);
    tcase_add_test(tests, a_graph_descriptor_takes_the_most_nodes_and_no_more);
    tcase_add_test(tests, the_most_pointers_are_bound);
    tcase_add_test(tests, the_command_reads_a_file_up_to_the_limit);
    tcase_add_test(tests, a_cache_opens_up_to_the_longest_path);
    return suite;
}
