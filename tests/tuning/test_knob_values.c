/* Every value of every knob that tuning sets gives the reference's results and the same workspace: on the GPU
 * if there is one, and on the simulator. CK_RUN_CASE=gpu picks one of the two. */
#include "lib/plan/stored.h"
#include "tests/support/gpu.h"
#include "tests/support/graph_text.h"
#include "tests/support/suite.h"
#include "tools/harness/harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const graphs[] = {
    "x: f16[37,528]; b: f16[528]; t: f32 virtual = add(x, b); y: f16 = relu_fwd(t)",
    "x: f16[2,48,9,8]; y: f16[2,48,9,8] nhwc = neg(x)",
    "x: bf16[9,1000]; w: bf16[1000]; y: bf16[9,1000] = rmsnorm(x, w, 1e-5)",
    "x: f32[300,72]; y: f32[1,72] = reduce_add(x)",
    ("x: f32[40,256]; dy: f32[40,256]; w: f32[256]; m: f32[40,1]; r: f32[40,1]; "
     "dx: f32[40,256], dw: f32[256], db: f32[256] = layernorm_backward(dy, x, w, m, r)"),
    ("x: bf16[9,512]; w: bf16[512]; t: f32[9,512] virtual = rmsnorm(x, w, 1e-5); "
     "y: e2m1[9,512], s: e8m0[9,16] = block_scale_quantize(t, block_size=32)"),
    "a: f16[136,40]; b: f16[40,72]; c: f16[136,72] = matmul(a, b)",
    ("x: f16[2,24,9,9] nhwc; w: f16[24,1,3,3]; y: f16[2,24,7,7] nhwc = convolution(x, w); "
     "dw: f32[24,1,3,3] = convolution_wgrad(x, y)"),
    /* For the GPU alone: sm_80 has no clusters to share a row. */
    "x: bf16[24,32768]; w: bf16[32768]; y: bf16[24,32768] = rmsnorm(x, w, 1e-5)",
};

enum { MOST_TRIALS = 64, MIXTURES = 8 };

typedef struct trial {
    hf_device *device;
    const hf_graph *graph;
    hf_plan_options options;
    hf_key launches;
    hf_plan *plan;
    pthread_t thread;
    char problem[1000];
} trial;

static hf_key launches_of(const trial *t) {
    hf_explanation made;
    size_t size;
    assert_ok(hf_plan_explain_with(hf_device_target(t->device), t->graph, t->options, &made));
    const void *bytes = hf_blueprint_encode(&made.blueprint, &made.arena, &size);
    hf_key key = hf_key_of(bytes, size);
    hf_explanation_free(&made);
    return key;
}

/* Many values give the same launches, which need only one run. */
static int add_if_new(trial *trials, int count, trial next) {
    next.launches = launches_of(&next);
    for (int i = 0; i < count; i++)
        if (hf_key_equal(trials[i].launches, next.launches))
            return count;
    ck_assert_int_lt(count, MOST_TRIALS);
    trials[count] = next;
    return count + 1;
}

static void *build(void *context) {
    trial *t = context;
    if (hf_plan_create_with(t->device, t->graph, t->options, &t->plan) != HF_OK)
        snprintf(t->problem, sizeof t->problem, "%s", hf_error_message());
    return NULL;
}

static void run(trial *t, hf_harness *harness, int64_t workspace_bytes) {
    if (!t->plan)
        return;
    if (hf_plan_describe(t->plan).workspace_bytes != workspace_bytes)
        snprintf(t->problem, sizeof t->problem, "the workspace differs");
    else if (hf_harness_run(harness, t->plan) != HF_OK || hf_harness_check(harness, NULL) != HF_OK)
        snprintf(t->problem, sizeof t->problem, "%s", hf_error_message());
    hf_plan_destroy(t->plan);
}

static int highest_tuned(int knob) {
    return hf_knob_infos[knob].use == HF_KNOB_TUNED ? hf_knob_infos[knob].highest : 0;
}

/* Tuning sets several knobs at once, so a few mixtures are tried too. */
static hf_knobs mixture(uint32_t *state) {
    hf_knobs knobs;
    for (int knob = 0; knob < HF_KNOB_COUNT; knob++) {
        *state = *state * 1664525 + 1013904223;
        knobs.values[knob] = highest_tuned(knob) >> (*state >> 16) % 5;
    }
    return knobs;
}

static void try_every_value(hf_device *device, const char *text) {
    static trial trials[MOST_TRIALS];
    hf_graph *graph = graph_from_text("%s", text);
    int count = add_if_new(trials, 0, (trial){.device = device, .graph = graph}), failures = 0;
    for (int knob = 0; knob < HF_KNOB_COUNT; knob++) {
        for (int value = 1; value <= highest_tuned(knob); value *= 2) {
            trial next = {.device = device, .graph = graph};
            next.options.knobs.values[knob] = value;
            count = add_if_new(trials, count, next);
        }
    }
    uint32_t state = (uint32_t)strlen(text);
    for (int i = 0; i < MIXTURES; i++)
        count = add_if_new(trials, count,
                           (trial){.device = device, .graph = graph, .options.knobs = mixture(&state)});
    ck_assert_msg(count > 1, "no knob changes %s", text);
    for (int i = 0; i < count; i++)
        ck_assert_int_eq(pthread_create(&trials[i].thread, NULL, build, &trials[i]), 0);
    for (int i = 0; i < count; i++)
        pthread_join(trials[i].thread, NULL);

    hf_harness *harness;
    int64_t workspace_bytes;
    assert_ok(hf_harness_create(device, graph, NULL, &harness));
    assert_ok(hf_plan_workspace_bytes(hf_device_target(device), graph, &workspace_bytes));
    for (trial *t = trials; t < trials + count; t++) {
        run(t, harness, workspace_bytes);
        if (*t->problem)
            fprintf(stderr, "with \"%s\": %s\n", hf_plan_options_format(t->options).chars, t->problem);
        failures += *t->problem != '\0';
    }
    hf_harness_destroy(harness);
    hf_graph_destroy(graph);
    ck_assert_msg(failures == 0, "%d of %d plans fail for %s", failures, count, text);
}

START_TEST(on_the_simulator) {
    hf_device *simulator;
    assert_ok(hf_device_open("sim:sm_80", &simulator));
    try_every_value(simulator, graphs[_i]);
}

START_TEST(on_the_gpu) {
    try_every_value(gpu, graphs[_i]);
}

static void add_case(Suite *suite, const char *name, const TTest *test, int count) {
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, test, 0, count);
    suite_add_tcase(suite, tests);
}

Suite *test_suite(void) {
    Suite *suite = suite_create("knob values");
    add_case(suite, "sim", on_the_simulator, HF_COUNT(graphs) - 1);
    look_for_gpu("knob values on a GPU");
    if (gpu)
        add_case(suite, "gpu", on_the_gpu, HF_COUNT(graphs));
    return suite;
}
