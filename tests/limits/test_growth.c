/* Ten times the nodes take about ten times as long. Times are the processor's, so a busy machine does not
 * count; the bound leaves room for a large graph's cache misses, and a quadratic step would be at 100. */
#include "lib/graph/binary/binary.h"
#include "lib/graph/json.h"
#include "lib/plan/plan.h"
#include "tests/cli/shell.h"
#include "tests/hipdnn/client.h"
#include "tests/support/large_graphs.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { MOST_GROWTH = 30 };

static double seconds_used(int who) {
    struct rusage usage;
    ck_assert_int_eq(getrusage(who, &usage), 0);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/* `seconds_for` destroys the graph. A delay only adds, so a large graph that seems slow gets further tries.
 */
static void expect_linear(double (*seconds_for)(hf_graph *), large_shape shape, int nodes) {
    double small = seconds_for(large_graph(shape, nodes / 10)), large = 0;
    for (int tries = 0; tries < 3 && (tries == 0 || large >= MOST_GROWTH * small); tries++)
        large = seconds_for(large_graph(shape, nodes));
    ck_assert_msg(large < MOST_GROWTH * small, "%d nodes take %.3f s, and a tenth of them %.3f s", nodes,
                  large, small);
}

static double seconds_in_passes(hf_graph *graph) {
    hf_target target;
    assert_ok(hf_target_parse("gfx942", &target));
    double start = seconds_used(RUSAGE_SELF);
    assert_ok(hf_plan_workspace_bytes(&target, graph, &(int64_t){0}));
    hf_graph_destroy(graph);
    return seconds_used(RUSAGE_SELF) - start;
}

START_TEST(the_passes_are_linear) {
    expect_linear(seconds_in_passes, _i, 10000);
}

static double seconds_to_configure(descriptor graph, double start) {
    hipdnnHandle_t handle = open_handle("cpu");
    OK(SET(graph, OPERATIONGRAPH_HANDLE, HANDLE, 1, &handle));
    configuration_for(finalized(graph));
    return seconds_used(RUSAGE_SELF) - start;
}

static double seconds_through_json(hf_graph *graph) {
    char *json;
    double start = seconds_used(RUSAGE_SELF);
    assert_ok(hf_graph_to_json(graph, &json));
    descriptor loaded = load_json(json);
    free(json);
    hf_graph_destroy(graph);
    return seconds_to_configure(loaded, start);
}

static double seconds_through_binary(hf_graph *graph) {
    uint8_t *data;
    size_t size;
    descriptor loaded;
    double start = seconds_used(RUSAGE_SELF);
    assert_ok(hf_graph_to_binary(graph, &data, &size));
    OK(hipdnnBackendCreateAndDeserializeGraph_ext(&loaded, data, size));
    free(data);
    hf_graph_destroy(graph);
    return seconds_to_configure(own(loaded), start);
}

START_TEST(the_backend_is_linear) {
    open_handle("cpu");
    expect_linear(_i ? seconds_through_json : seconds_through_binary, LARGE_OUTPUTS, 4000);
}

static double seconds_to_explain(hf_graph *graph) {
    write_graph(graph);
    double start = seconds_used(RUSAGE_CHILDREN);
    assert_contains(shell(0, "hipfuse explain $S/graph.json --target gfx942 | tail -n 1"), "writes t");
    return seconds_used(RUSAGE_CHILDREN) - start;
}

START_TEST(the_command_is_linear) {
    expect_linear(seconds_to_explain, LARGE_OUTPUTS, 10000);
}

Suite *test_suite(void) {
    Suite *suite = suite_create("growth");
    TCase *tests = add_case(suite);
    tcase_add_loop_test(tests, the_passes_are_linear, 0, LARGE_SHAPE_COUNT);
    tcase_add_loop_test(tests, the_backend_is_linear, 0, 2);
    tcase_add_test(tests, the_command_is_linear);
    return suite;
}
