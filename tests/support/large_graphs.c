#include "tests/support/large_graphs.h"

#include "tests/support/suite.h"

#include <stdio.h>

enum { SIDE = 64 };

/* Check records each assertion that holds, which would take longer than the graphs. */
static void expect_ok(hf_status status) {
    if (status != HF_OK)
        ck_abort_msg("%s", hf_error_message());
}

static int64_t add_tensor(hf_graph *graph, bool is_virtual) {
    char name[16];
    snprintf(name, sizeof name, "t%d", graph->tensors.count);
    hf_tensor tensor = {.uid = graph->tensors.count,
                        .name = name,
                        .type = HF_FLOAT,
                        .rank = 2,
                        .dims = {SIDE, SIDE},
                        .strides = {SIDE, 1},
                        .alignment = HF_DEFAULT_ALIGNMENT,
                        .is_virtual = is_virtual};
    expect_ok(hf_graph_add_tensor(graph, &tensor));
    return tensor.uid;
}

int64_t add_input(hf_graph *graph) {
    return add_tensor(graph, false);
}

static hf_field given(int64_t integer) {
    return (hf_field){.is_set = true, .integer = integer};
}

static void add_node(hf_graph *graph, hf_operation_id id, hf_field *fields) {
    expect_ok(hf_graph_add_node(
        graph, &(hf_node){.operation = &hf_operations[id], .compute_type = HF_FLOAT, .fields = fields}));
}

int64_t add_pointwise(hf_graph *graph, hipdnnPointwiseMode_t mode, int64_t first, int64_t second,
                      bool is_output) {
    int64_t result = add_tensor(graph, !is_output);
    hf_field fields[HF_MOST_FIELDS] = {[HF_POINTWISE_MODE] = given(mode),
                                       [HF_POINTWISE_IN_0] = given(first),
                                       [HF_POINTWISE_IN_1] = given(second),
                                       [HF_POINTWISE_OUT] = given(result)};
    add_node(graph, HF_OP_POINTWISE, fields);
    return result;
}

static int64_t add_matmul(hf_graph *graph, int64_t a, int64_t b) {
    int64_t result = add_tensor(graph, true);
    hf_field fields[HF_MOST_FIELDS] = {
        [HF_MATMUL_A] = given(a), [HF_MATMUL_B] = given(b), [HF_MATMUL_C] = given(result)};
    add_node(graph, HF_OP_MATMUL, fields);
    return result;
}

#define STEP(mode, first, second) add_pointwise(graph, HIPDNN_POINTWISE_##mode, first, second, false)

/* Each of these goes on from the input x, and gives its last value. */
static int64_t chain(hf_graph *graph, int64_t x, int nodes) {
    int64_t t = x;
    for (int i = 0; i < nodes; i++)
        t = i % 2 ? STEP(MUL, t, x) : STEP(ADD, t, x);
    return t;
}

static int64_t fan(hf_graph *graph, int64_t x, int nodes) { /* NOLINT(misc-no-recursion) */
    if (nodes < 3)
        return STEP(MUL, x, add_input(graph));
    int64_t left = fan(graph, x, (nodes - 1) / 2), right = fan(graph, x, nodes / 2);
    return STEP(ADD, left, right);
}

static int64_t ladder(hf_graph *graph, int64_t x, int nodes) {
    int64_t t = x;
    for (int i = 0; i < nodes / 3; i++)
        t = STEP(ADD, t, STEP(MAX, STEP(MUL, t, x), x));
    return t;
}

static int64_t outputs(hf_graph *graph, int64_t x, int nodes) {
    for (int i = 0; i < nodes; i++)
        add_pointwise(graph, HIPDNN_POINTWISE_MUL, add_input(graph), x, true);
    return x;
}

static int64_t layers(hf_graph *graph, int64_t x, int nodes) {
    int64_t t = x;
    for (int i = 0; i < nodes / 2; i++)
        t = STEP(MAX, add_matmul(graph, t, x), x);
    return t;
}

static int64_t training(hf_graph *graph, int64_t x, int nodes) {
    int64_t t = layers(graph, x, nodes / 2);
    for (int64_t activation = t; activation > x; activation -= 2)
        t = add_matmul(graph, STEP(RELU_BWD, t, activation), x);
    return t;
}

static int64_t reread(hf_graph *graph, int64_t x, int nodes) {
    int64_t t = x, first = x + 1, last = first + nodes / 3;
    for (int64_t input = first; input <= last; input++)
        add_input(graph);
    for (int64_t input = first; input <= last; input++)
        t = add_matmul(graph, add_pointwise(graph, HIPDNN_POINTWISE_ADD, input, t, true), x);
    for (int64_t input = first; input <= last; input++)
        t = STEP(ADD, t, input);
    return t;
}

hf_graph *large_graph(large_shape shape, int nodes) {
    static int64_t (*const builders[LARGE_SHAPE_COUNT])(hf_graph *, int64_t, int) = {
        [LARGE_CHAIN] = chain,     [LARGE_FAN] = fan,       [LARGE_LADDER] = ladder,
        [LARGE_OUTPUTS] = outputs, [LARGE_LAYERS] = layers, [LARGE_TRAINING] = training,
        [LARGE_REREAD] = reread};
    hf_graph *graph;
    expect_ok(hf_graph_create(&graph));
    int64_t x = add_input(graph);
    add_pointwise(graph, HIPDNN_POINTWISE_ADD, builders[shape](graph, x, nodes - 1), x, true);
    expect_ok(hf_graph_validate(graph));
    return graph;
}
