/* The tuner: its verdict on samples, and whole searches on the host and on the GPU if there is one. */
#include "lib/base/log.h"
#include "lib/plan/counters.h"
#include "lib/plan/stopwatch.h"
#include "tests/support/gpu.h"
#include "tests/support/graph_text.h"
#include "tests/support/suite.h"
#include "tools/harness/harness.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    hf_samples challenger, holder;
    bool wins;
} races[] = {
    {{{9, 9, 9, 9, 9, 9, 9, 9, 9}}, {{10, 10, 10, 10, 10, 10, 10, 10, 10}}, true},
    {{{90, 9, 9, 9, 9, 9, 9, 9, 50}}, {{10, 10, 1, 10, 10, 10, 10, 10, 10}}, true}, /* outliers */
    {{{99, 99, 99, 99, 99, 99, 99, 99, 99}}, {{100, 100, 100, 100, 100, 100, 100, 100, 100}}, false},
    {{{8, 12, 8, 12, 8, 12, 8, 8, 8}}, {{10, 10, 10, 10, 10, 10, 10, 10, 10}}, false}, /* noise */
    {{{9, 9, 9, 9, 9, 9, 9, 9, 9}}, {{8, 12, 8, 12, 8, 12, 12, 12, 12}}, false},
};

START_TEST(a_winner_beats_the_noise) {
    ck_assert_int_eq(hf_samples_beat(races[_i].challenger, races[_i].holder), races[_i].wins);
}

static hf_device *host(void) {
    hf_device *device;
    assert_ok(hf_device_open("cpu", &device));
    return device;
}

static void expect_right(hf_device *device, const hf_graph *graph, hf_plan *plan, int offset_elements) {
    hf_harness *harness;
    assert_ok(hf_harness_create(device, graph, &(hf_harness_options){.offset_elements = offset_elements},
                                &harness));
    assert_ok(hf_harness_run(harness, plan));
    assert_ok(hf_harness_check(harness, NULL));
    hf_harness_destroy(harness);
}

static void tune_and_run(hf_device *device, const char *text) {
    hf_graph *graph = graph_from_text("%s", text);
    hf_plan *tuned, *later;
    assert_ok(hf_plan_create_with(device, graph, (hf_plan_options){.wants_tuning = true}, &tuned));
    hf_plan_facts facts = hf_plan_describe(tuned);
    ck_assert_msg(facts.options.is_tuned, "not tuned: %s", hf_error_message());
    ck_assert_int_gt(facts.compiled_count, facts.launch_count);
    expect_right(device, graph, tuned, 0);
    expect_right(device, graph, tuned, 1);

    for (int asks = 0; asks < 2; asks++) {
        int64_t compiled = hf_counter_value(HF_KERNELS_COMPILED);
        assert_ok(hf_plan_create_with(device, graph, (hf_plan_options){.wants_tuning = asks}, &later));
        ck_assert_int_eq(hf_counter_value(HF_KERNELS_COMPILED), compiled);
        hf_plan_facts found = hf_plan_describe(later);
        ck_assert(found.options.is_tuned);
        ck_assert_mem_eq(&found.options.knobs, &facts.options.knobs, sizeof(hf_knobs));
        hf_plan_destroy(later);
    }
    hf_plan_destroy(tuned);
    hf_graph_destroy(graph);
}

START_TEST(later_plans_get_the_winner) {
    tune_and_run(_i ? gpu : host(),
                 "x: f16[512,1024]; w: f16[1024]; e: f32 runtime; y: f16[512,1024] = rmsnorm(x, w, e)");
}

START_TEST(a_large_problem_goes_round_its_buffers) {
    hf_graph *graph = graph_from_text("x: f32[%d]; y: f32 = neg(x)", _i ? 1 << 25 : 1 << 23);
    hf_device *device = _i ? gpu : host();
    hf_plan *plan;
    assert_ok(hf_plan_create(device, graph, &plan));
    hf_stopwatch watch = {.plan = plan, .device = device};
    assert_ok(hf_stopwatch_prepare(&watch, 0));
    ck_assert_int_eq(watch.set_count, _i ? 2 : 5);
    double seconds = 0;
    assert_ok(hf_stopwatch_time(&watch, plan->aligned, watch.set_count, &seconds));
    ck_assert_double_gt(seconds, 0);
    for (int set = 0; set < watch.set_count; set++) {
        float first[2];
        for (int port = 0; port < 2; port++)
            assert_ok(hf_device_download(device, &first[port], watch.sets[set].pointers[port], sizeof(float),
                                         NULL));
        ck_assert(first[0] >= 0.25 && first[0] <= 2 && first[1] == -first[0]);
    }
    hf_stopwatch_free(&watch);
    hf_plan_destroy(plan);
    hf_graph_destroy(graph);
}

START_TEST(without_scratch_memory_the_default_serves) {
    hf_graph *graph = graph_from_text("x: f32[1099511627776,256]; y: f32 = abs(x)");
    hf_plan *plan;
    assert_fails(hf_plan_tune(host(), graph, hf_cache_default(), &(hf_tuning){0}), HIPDNN_STATUS_ALLOC_FAILED,
                 "bytes of scratch memory");
    assert_ok(hf_plan_create_with(host(), graph, (hf_plan_options){.wants_tuning = true}, &plan));
    ck_assert(!hf_plan_describe(plan).options.is_tuned);
    hf_plan_destroy(plan);
    hf_graph_destroy(graph);
}

/* On this chip the knob would give another kernel, and so a candidate with a line in the log. */
START_TEST(tf32_is_never_tried) {
    char path[512], log[16384] = "";
    snprintf(path, sizeof path, "%s/tuning.log", scratch_folder());
    setenv("HIPDNN_LOG_FILE", path, 1);
    hf_log_set_level(HIPDNN_SEV_INFO);
    hf_device *device;
    assert_ok(hf_device_open("sim:sm_80", &device));
    hf_graph *graph = graph_from_text("a: f32[8,2]; b: f32[2,2]; c: f32[8,2] = matmul(a, b)");
    assert_ok(hf_plan_tune(device, graph, hf_cache_default(), &(hf_tuning){0}));
    hf_log_set_level(HIPDNN_SEV_OFF);
    FILE *file = fopen(path, "r");
    ck_assert(file && fread(log, 1, sizeof log - 1, file) > 0 && fclose(file) == 0);
    ck_assert_ptr_nonnull(strstr(log, "hipfuse.vector=1 takes"));
    ck_assert_ptr_null(strstr(log, "hipfuse.tf32"));
    hf_graph_destroy(graph);
}

/* Each tensor is a port, and so has its own index in a set. */
START_TEST(attention_gets_full_lengths_and_safe_offsets) {
    hf_graph *graph = graph_from_text(
        "queries: i32[2]; keys: i32[2]; offsets: i64[3]; blocks: u8[1,1,1,1];"
        "q: f32[2,1,3,8] strides[1000000000000000,8,8,1] ragged offsets; k: f32[2,1,5,8] strides[0,8,8,1] "
        "ragged offsets;"
        "o: f32[2,1,3,8] = sdpa(q, k, k, seq_len_q=queries, seq_len_kv=keys, block_mask=blocks)");
    hf_port ports[7];
    for (int i = 0; i < HF_COUNT(ports); i++)
        ports[i] = (hf_port){graph->tensors.items[i].uid, i};
    hf_plan plan = {.graph = graph, .ports = ports, .port_count = HF_COUNT(ports)};
    hf_stopwatch watch = {.plan = &plan, .device = host()};
    assert_ok(hf_stopwatch_prepare(&watch, 0));
    void *const *pointers = watch.sets[0].pointers;
    ck_assert_mem_eq(pointers[tensor_named(graph, "queries")], ((int32_t[]){3, 3}), sizeof(int32_t[2]));
    ck_assert_mem_eq(pointers[tensor_named(graph, "keys")], ((int32_t[]){5, 5}), sizeof(int32_t[2]));
    ck_assert_mem_eq(pointers[tensor_named(graph, "offsets")], (int64_t[3]){0}, sizeof(int64_t[3]));
    ck_assert_uint_eq(*(uint8_t *)pointers[tensor_named(graph, "blocks")], UINT8_MAX);
    ck_assert_float_ge(((float *)pointers[tensor_named(graph, "k")])[5 * 8 - 1], 0.25F);
    hf_stopwatch_free(&watch);
    hf_graph_destroy(graph);
}

Suite *test_suite(void) {
    look_for_gpu("tuning on a GPU");
    Suite *suite = suite_create("tuning");
    TCase *tests = tcase_create("tuning");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, a_winner_beats_the_noise, 0, HF_COUNT(races));
    tcase_add_loop_test(tests, later_plans_get_the_winner, 0, gpu ? 2 : 1);
    tcase_add_loop_test(tests, a_large_problem_goes_round_its_buffers, 0, gpu ? 2 : 1);
    tcase_add_test(tests, without_scratch_memory_the_default_serves);
    tcase_add_test(tests, tf32_is_never_tried);
    tcase_add_test(tests, attention_gets_full_lengths_and_safe_offsets);
    suite_add_tcase(suite, tests);
    return suite;
}
