/* Attention that is too large for the reference, which checks samples of it; what a window costs; and the
 * repeatability of the bits. Smaller ones on the host check the test's own arithmetic. */
#include "tests/numerics/runs.h"
#include "tests/reference/values.h"

#include <math.h>
#include <time.h>

enum { Q, K, V, O, HEAD_AXIS = 1, ROW_AXIS, SAMPLED_QUERIES = 5, REPEATS = 5, TIMINGS = 5 };

#define ATTENTION(type, q, kv, fields)                                                                       \
    "q: " type q "; k: " type kv "; v: " type kv "; o: " type q " = sdpa(q, k, v, " fields ")"
#define CAUSAL "causal_mask_bottom_right=true"
#define WINDOW "left_bound=511, " CAUSAL

enum { ON_HOST = 2 };
static const char *const graphs[] = {
    ATTENTION("f16", "[1,2,16384,16]", "[1,1,16384,16]", WINDOW),
    ATTENTION("f16", "[2,4,1,16]", "[2,2,40000,16]", CAUSAL),
    ATTENTION("bf16", "[4,32,4096,128] bshd", "[4,8,4096,128] bshd", CAUSAL),
    ATTENTION("f16", "[2,16,16384,64]", "[2,16,16384,64]", WINDOW),
    ATTENTION("bf16", "[32,32,1,128]", "[32,8,8192,128]", CAUSAL),
};

/* The last queries of a causal attention are the same attention on all keys. So are any, on the keys up to
 * theirs. `place` runs from 0 to 1 through the batches, the heads and the queries. */
static void check_queries(const run *whole, const char *text, double place) {
    hf_graph *graph = graph_from_text("%s", text);
    hf_tensor *tensors = graph->tensors.items;
    int64_t queries = tensors[Q].dims[ROW_AXIS],
            count = queries < SAMPLED_QUERIES ? queries : SAMPLED_QUERIES;
    int64_t batch = lround(place * (double)(tensors[Q].dims[0] - 1)), heads = tensors[Q].dims[HEAD_AXIS];
    int64_t head = lround(place * (double)(heads - 1)), first = lround(place * (double)(queries - count));
    void *buffers[O + 1];
    for (int i = Q; i <= O; i++) {
        hf_tensor *tensor = &tensors[i];
        buffers[i] = hf_harness_buffer(whole->harness, i);
        narrow(tensor, &buffers[i], 0, batch, 1);
        narrow(tensor, &buffers[i], HEAD_AXIS, head / (heads / tensor->dims[HEAD_AXIS]), 1);
        if (i == Q || i == O)
            narrow(tensor, &buffers[i], ROW_AXIS, first, count);
        else
            tensor->dims[ROW_AXIS] -= queries - first - count;
    }
    assert_ok(hf_graph_validate(graph));
    hf_reference *reference = NULL;
    assert_ok(hf_reference_run(graph, buffers, &reference));
    hf_comparison comparison = hf_reference_compare(reference, O, buffers[O]);
    ck_assert_msg(comparison.wrong == 0 && comparison.undecided == 0, "%s", comparison.first_wrong);
    hf_reference_destroy(reference);
    hf_graph_destroy(graph);
}

START_TEST(samples_are_right) {
    enum { SAMPLES = 12 };
    run whole = start(graphs[_i], _i >= ON_HOST);
    for (int sample = 0; sample < SAMPLES; sample++)
        check_queries(&whole, graphs[_i], (double)sample / (SAMPLES - 1));
    finish(&whole);
}
END_TEST

static hf_status execute(void *context) {
    const run *again = context;
    hf_bindings bindings = hf_harness_bindings(again->harness);
    return hf_plan_execute(again->plan, &bindings, NULL);
}

/* On the host this is processor time, which other processes do not add to. */
static double least_seconds(const char *text, bool is_on_gpu) {
    run timed = start(text, is_on_gpu);
    double least = INFINITY;
    for (int i = 0; i < TIMINGS; i++) {
        double seconds = 0;
        clock_t before = clock();
        assert_ok(hf_device_time(timed.device, NULL, execute, &timed, &seconds));
        least = fmin(least, is_on_gpu ? seconds : (double)(clock() - before) / CLOCKS_PER_SEC);
    }
    finish(&timed);
    return least;
}

#define WINDOW_AND_ITS_WORK(heads)                                                                           \
    {ATTENTION("f16", "[1," heads ",16384,64]", "[1," heads ",16384,64]", WINDOW),                           \
     ATTENTION("f16", "[1," heads ",16384,64]", "[1," heads ",512,64]", "compute=f32")}

/* Visiting every key below the diagonal would cost 16 times as much. */
START_TEST(a_window_costs_what_it_keeps) {
    static const char *const pairs[][2] = {WINDOW_AND_ITS_WORK("1"), WINDOW_AND_ITS_WORK("32")};
    ck_assert_double_lt(least_seconds(pairs[_i][0], _i), 3 * least_seconds(pairs[_i][1], _i));
}
END_TEST

#define GRADIENTS(q, kv, stats, bias)                                                                        \
    "q: f16" q "; k: f16" kv "; v: f16" kv "; do: f16" q "; bias: f32" bias "; o: f16" q                     \
    " virtual, stats: f32" stats " virtual = sdpa(q, k, v, attn_mask=bias); dq: f32" q ", dk: f32" kv        \
    ", dv: f32" kv ", dbias: f32" bias " = sdpa_backward(q, k, v, o, do, stats, attn_mask=bias)"

START_TEST(gradients_have_the_same_bits_every_time) {
    static const char *const outputs[] = {"dq", "dk", "dv", "dbias"};
    run repeated = start(_i ? GRADIENTS("[4,16,1000,64]", "[4,4,1000,64]", "[4,16,1000,1]", "[1000,1000]")
                            : GRADIENTS("[2,4,200,16]", "[2,2,200,16]", "[2,4,200,1]", "[200,200]"),
                         _i);
    for (int i = 0; i < HF_COUNT(outputs); i++)
        expect_same_bits(&repeated, outputs[i], REPEATS);
    finish(&repeated);
}
END_TEST

/* NVIDIA's lanes hold two rows each, and the other may be padding with any content. */
START_TEST(huge_logits_leave_the_bits_of_other_rows) {
    enum { HEADS = 7, PER_HEAD = 9 * 64 };
    run twice =
        start_on("q: f16[1,7,9,64]; k: f16[1,1,70,64]; v: f16[1,1,70,64]; o: f32[1,7,9,64] = sdpa(q, k, v)",
                 _i ? NULL : "sim:sm_80");
    const uint32_t *o = hf_harness_buffer(twice.harness, O);
    uint32_t before[HEADS * PER_HEAD];
    memcpy(before, o, sizeof before);
    hf_tensor first_head = twice.graph->tensors.items[Q];
    first_head.dims[HEAD_AXIS] = 1;
    ck_assert(write_values("q: 30000", &first_head, hf_harness_buffer(twice.harness, Q)));
    assert_ok(hf_harness_run(twice.harness, twice.plan));
    ck_assert_mem_ne(o, before, PER_HEAD * sizeof *o);
    for (int i = PER_HEAD; i < HEADS * PER_HEAD; i++)
        ck_assert_uint_eq(o[i], before[i]);
    finish(&twice);
}
END_TEST

Suite *test_suite(void) {
    look_for_gpu("large attention");
    Suite *suite = suite_create("large attention");
    TCase *tests = tcase_create("large attention");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, samples_are_right, 0, gpu ? HF_COUNT(graphs) : ON_HOST);
    tcase_add_loop_test(tests, a_window_costs_what_it_keeps, 0, gpu ? 2 : 1);
    tcase_add_loop_test(tests, gradients_have_the_same_bits_every_time, 0, gpu ? 2 : 1);
    tcase_add_loop_test(tests, huge_logits_leave_the_bits_of_other_rows, 0, gpu ? 2 : 1);
    suite_add_tcase(suite, tests);
    return suite;
}
