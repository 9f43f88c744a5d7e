/* A graph that has run once in the harness, on the CPU or on the GPU. Any error fails the running test. */
#ifndef HF_TESTS_NUMERICS_RUNS_H
#define HF_TESTS_NUMERICS_RUNS_H

#include "tests/support/gpu.h"
#include "tests/support/graph_text.h"
#include "tests/support/suite.h"
#include "tools/harness/harness.h"

#include <stdlib.h>

typedef struct run {
    hf_device *device;
    hf_graph *graph;
    hf_plan *plan;
    hf_harness *harness;
} run;

/* `host_device` is "cpu" or a simulator, or NULL for the GPU. */
static inline run start_on(const char *text, const char *host_device) {
    run made = {.device = gpu, .graph = graph_from_text("%s", text)};
    if (host_device)
        assert_ok(hf_device_open(host_device, &made.device));
    assert_ok(hf_plan_create(made.device, made.graph, &made.plan));
    assert_ok(hf_harness_create(made.device, made.graph, NULL, &made.harness));
    assert_ok(hf_harness_run(made.harness, made.plan));
    return made;
}

static inline run start(const char *text, bool is_on_gpu) {
    return start_on(text, is_on_gpu ? NULL : "cpu");
}

static inline void finish(const run *done) {
    hf_harness_destroy(done->harness);
    hf_plan_destroy(done->plan);
    hf_graph_destroy(done->graph);
}

/* Narrows an axis of a tensor to a range, in place. */
static inline void narrow(hf_tensor *tensor, void **buffer, int axis, int64_t first, int64_t count) {
    tensor->dims[axis] = count;
    *buffer = (char *)*buffer + first * tensor->strides[axis] * hf_dtype_bytes(tensor->type);
}

static inline void expect_same_bits(const run *repeated, const char *output, int runs) {
    int tensor = tensor_named(repeated->graph, output);
    size_t bytes = (size_t)hf_tensor_span_bytes(&repeated->graph->tensors.items[tensor]);
    const void *latest = hf_harness_buffer(repeated->harness, tensor);
    void *first = memcpy(malloc(bytes), latest, bytes);
    for (int i = 1; i < runs; i++) {
        assert_ok(hf_harness_run(repeated->harness, repeated->plan));
        ck_assert_msg(memcmp(latest, first, bytes) == 0, "%s differs in run %d", output, i);
    }
    free(first);
}

#endif
