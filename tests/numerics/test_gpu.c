/* What takes a real GPU: stream capture, and a tensor of 2^31 elements. */
#include "lib/device/library.h"
#include "lib/plan/plan.h"
#include "lib/reference/reference.h"
#include "tests/reference/values.h"
#include "tests/support/gpu.h"
#include "tests/support/graph_text.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TENSORS = 12, POISON = 0x7B };

static bool is_cuda;

/* A plan, with device memory for each bound tensor. */
typedef struct problem {
    hf_device *device;
    hf_graph *graph;
    hf_plan *plan;
    int64_t uids[MOST_TENSORS];
    void *pointers[MOST_TENSORS];
    hf_bindings bindings;
} problem;

static size_t bytes_of(const problem *p, int tensor) {
    return (size_t)hf_tensor_span_bytes(&p->graph->tensors.items[tensor]);
}

/* Fails if the memory does not suffice. */
static hf_status set_up(problem *p) {
    int count = p->graph->tensors.count;
    ck_assert_int_le(count, MOST_TENSORS);
    assert_ok(hf_plan_create(p->device, p->graph, &p->plan));
    p->bindings = (hf_bindings){count, p->uids, p->pointers, NULL};
    for (int i = 0; i < count; i++) {
        p->uids[i] = p->graph->tensors.items[i].uid;
        if (hf_tensor_is_bound(&p->graph->tensors.items[i]))
            HF_TRY(hf_device_allocate(p->device, bytes_of(p, i), &p->pointers[i]));
    }
    return hf_device_allocate(p->device, (size_t)hf_plan_describe(p->plan).workspace_bytes + 1,
                              &p->bindings.workspace);
}

static void tear_down(problem *p) {
    for (int i = 0; i < MOST_TENSORS; i++)
        if (p->pointers[i])
            hf_device_free(p->device, p->pointers[i]);
    if (p->bindings.workspace)
        hf_device_free(p->device, p->bindings.workspace);
    hf_plan_destroy(p->plan);
    hf_graph_destroy(p->graph);
}

/* The CUDA driver and the HIP runtime have these with the same parameters. */
static struct vendor {
    int (*create_stream)(void **stream, unsigned flags);
    int (*destroy_stream)(void *stream);
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*instantiate)(void **executable, void *graph, unsigned long long flags);
    int (*launch)(void *executable, void *stream);
    int (*destroy_executable)(void *executable);
    int (*destroy_graph)(void *graph);
    int (*retain_context)(void **context, int device); /* CUDA alone */
    int (*set_context)(void *context);
} vendor;

enum { NON_BLOCKING_STREAM = 1, STRICTEST_CAPTURE = 0 };

#define SYMBOL(member, name) {(name), offsetof(struct vendor, member)}
static const hf_symbol cuda_symbols[] = {
    SYMBOL(create_stream, "cuStreamCreate"),
    SYMBOL(destroy_stream, "cuStreamDestroy_v2"),
    SYMBOL(begin_capture, "cuStreamBeginCapture_v2"),
    SYMBOL(end_capture, "cuStreamEndCapture"),
    SYMBOL(instantiate, "cuGraphInstantiateWithFlags"),
    SYMBOL(launch, "cuGraphLaunch"),
    SYMBOL(destroy_executable, "cuGraphExecDestroy"),
    SYMBOL(destroy_graph, "cuGraphDestroy"),
    SYMBOL(retain_context, "cuDevicePrimaryCtxRetain"),
    SYMBOL(set_context, "cuCtxSetCurrent"),
};
static const hf_symbol hip_symbols[] = {
    SYMBOL(create_stream, "hipStreamCreateWithFlags"),   SYMBOL(destroy_stream, "hipStreamDestroy"),
    SYMBOL(begin_capture, "hipStreamBeginCapture"),      SYMBOL(end_capture, "hipStreamEndCapture"),
    SYMBOL(instantiate, "hipGraphInstantiateWithFlags"), SYMBOL(launch, "hipGraphLaunch"),
    SYMBOL(destroy_executable, "hipGraphExecDestroy"),   SYMBOL(destroy_graph, "hipGraphDestroy"),
};

static void *create_stream(void) {
    hf_library cuda = {&hf_cuda_toolkit, {"libcuda.so.1"}, cuda_symbols, HF_COUNT(cuda_symbols), NULL};
    hf_library hip = {
        &hf_rocm_toolkit, {"libamdhip64.so.7", "libamdhip64.so.6"}, hip_symbols, HF_COUNT(hip_symbols), NULL};
    assert_ok(hf_library_open(is_cuda ? &cuda : &hip, NULL, &vendor));
    void *context = NULL, *stream = NULL;
    if (is_cuda) {
        ck_assert_int_eq(vendor.retain_context(&context, 0), 0);
        ck_assert_int_eq(vendor.set_context(context), 0);
    }
    ck_assert_int_eq(vendor.create_stream(&stream, NON_BLOCKING_STREAM), 0);
    return stream;
}

static void replay(const problem *p, void *executable, void *stream, uint64_t seed) {
    const hf_graph *graph = p->graph;
    void **buffers = create_buffers(graph, NULL);
    hf_readings readings;
    assert_ok(hf_readings_find(graph, &readings));
    for (int i = 0; i < graph->tensors.count; i++) {
        if (!buffers[i])
            continue;
        if (graph->tensors.items[i].producer < 0)
            hf_reference_fill(&readings, i, seed, buffers[i]);
        else
            memset(buffers[i], POISON, bytes_of(p, i));
        assert_ok(hf_device_upload(gpu, p->pointers[i], buffers[i], bytes_of(p, i), stream));
    }
    hf_readings_free(&readings);
    ck_assert_int_eq(vendor.launch(executable, stream), 0);
    hf_reference *reference = NULL;
    assert_ok(hf_reference_run(graph, buffers, &reference));
    for (int i = 0; i < graph->tensors.count; i++) {
        if (!buffers[i] || graph->tensors.items[i].producer < 0)
            continue;
        assert_ok(hf_device_download(gpu, buffers[i], p->pointers[i], bytes_of(p, i), stream));
        hf_comparison comparison = hf_reference_compare(reference, i, buffers[i]);
        ck_assert_msg(comparison.wrong == 0, "%s%s", graph->tensors.items[i].name, comparison.first_wrong);
    }
    hf_reference_destroy(reference);
    destroy_buffers(graph, buffers);
}

/* Large enough for partial sums in the workspace, and for rows that several blocks share. Each seed gives
 * attention other lengths. */
static const char *const captured_graphs[] = {
    ("x: bf16[3000,256]; dy: bf16[3000,256]; w: f32[256]; m: f32[3000,1]; r: f32[3000,1]; "
     "dx: bf16[3000,256], dw: f32[256], db: f32[256] = layernorm_backward(dy, x, w, m, r)"),
    "x: f32[4,131072]; w: f32[131072]; y: f32[4,131072] = rmsnorm(x, w, 1e-5); all: f32[1,1] = "
    "reduce_amax(y)",
    ("q: f16[5,2,200,64]; k: f16[5,1,300,64]; v: f16[5,1,300,64]; lq: i32[5]; lk: i32[5]; o: f16[5,2,200,64] "
     "= "
     "sdpa(q, k, v, seq_len_q=lq, seq_len_kv=lk, causal_mask_bottom_right=true)"),
    ("q: f16[5,4,1,64]; k: f16[5,1,3000,64]; v: f16[5,1,3000,64]; lq: i32[5]; lk: i32[5]; o: f16[5,4,1,64] = "
     "sdpa(q, k, v, seq_len_q=lq, seq_len_kv=lk)"),
};

START_TEST(a_first_execution_is_captured_and_replayed) {
    problem p = {.device = gpu, .graph = graph_from_text("%s", captured_graphs[_i])};
    assert_ok(set_up(&p));
    void *stream = create_stream(), *captured = NULL, *executable = NULL;
    ck_assert_int_eq(vendor.begin_capture(stream, STRICTEST_CAPTURE), 0);
    hf_status status = hf_plan_execute(p.plan, &p.bindings, stream);
    int code = vendor.end_capture(stream, &captured);
    assert_ok(status);
    ck_assert_int_eq(code, 0);
    ck_assert_int_eq(vendor.instantiate(&executable, captured, 0), 0);
    for (uint64_t seed = 1; seed <= 3; seed++)
        replay(&p, executable, stream, seed);
    ck_assert_int_eq(vendor.destroy_executable(executable), 0);
    ck_assert_int_eq(vendor.destroy_graph(captured), 0);
    ck_assert_int_eq(vendor.destroy_stream(stream), 0);
    tear_down(&p);
}
END_TEST

/* The host holds one noisy ramp. Each plane of x is a window of it, and so has a mean of its own. */
enum { X, WEIGHT, BIAS, Y, MEAN, INV_VARIANCE };
enum { BATCH = 2, MOST_CHANNELS = 2048, PLANE = 1024 * 512, WINDOW_STEP = 128 };
static float ramp[PLANE + BATCH * MOST_CHANNELS * WINDOW_STEP], weights[MOST_CHANNELS], biases[MOST_CHANNELS];

static float *element_of(const problem *p, int tensor, int64_t offset) {
    return (float *)p->pointers[tensor] + offset;
}

static double element_value(const problem *p, int tensor, int64_t offset) {
    float value = NAN;
    assert_ok(hf_device_download(p->device, &value, element_of(p, tensor, offset), sizeof value, NULL));
    return value;
}

static void upload_batchnorm(const problem *p, int64_t channels) {
    uint64_t state = 0;
    for (int i = 0; i < HF_COUNT(ramp); i++)
        ramp[i] = (float)(8.0 * i / HF_COUNT(ramp) - 4 + next_uniform(&state));
    for (int i = 0; i < channels; i++) {
        weights[i] = (float)(1 + next_uniform(&state));
        biases[i] = (float)next_uniform(&state);
    }
    assert_ok(hf_device_upload(p->device, p->pointers[WEIGHT], weights, bytes_of(p, WEIGHT), NULL));
    assert_ok(hf_device_upload(p->device, p->pointers[BIAS], biases, bytes_of(p, BIAS), NULL));
    for (int64_t plane = 0; plane < BATCH * channels; plane++)
        assert_ok(hf_device_upload(p->device, element_of(p, X, plane * PLANE), ramp + plane * WINDOW_STEP,
                                   PLANE * sizeof(float), NULL));
}

/* The means of neighbouring channels lie 1e-3 apart, ten times the tolerance. */
static void check_channel(const problem *p, int64_t channels, int64_t channel) {
    static float y[PLANE];
    double sum = 0, squares = 0, count = (double)BATCH * PLANE;
    for (int64_t plane = channel; plane < BATCH * channels; plane += channels) {
        for (const float *x = ramp + plane * WINDOW_STEP, *end = x + PLANE; x < end; x++) {
            sum += *x;
            squares += (double)*x * *x;
        }
    }
    double mean = sum / count, inv_variance = 1 / sqrt(squares / count - mean * mean + 1e-5);
    ck_assert_double_eq_tol(element_value(p, MEAN, channel), mean, 1e-4);
    ck_assert_double_eq_tol(element_value(p, INV_VARIANCE, channel), inv_variance, 1e-4);
    int64_t wrong = 0;
    for (int64_t plane = channel; plane < BATCH * channels; plane += channels) {
        assert_ok(hf_device_download(p->device, y, element_of(p, Y, plane * PLANE), sizeof y, NULL));
        for (int i = 0; i < PLANE; i++) {
            double normalized = (ramp[plane * WINDOW_STEP + i] - mean) * inv_variance;
            wrong += !(fabs(y[i] - (normalized * weights[channel] + biases[channel])) < 1e-3);
        }
    }
    ck_assert_msg(wrong == 0, "%d elements of channel %d are wrong", (int)wrong, (int)channel);
}

/* With two channels on the host, the test's own arithmetic is checked where there is no GPU. */
START_TEST(a_large_batchnorm_is_right) {
    int channels = _i ? MOST_CHANNELS : 2;
    problem p = {.device = gpu};
    if (!_i)
        assert_ok(hf_device_open("cpu", &p.device));
    p.graph = graph_from_text(
        "x: f32[2,%1$d,1024,512]; w: f32[1,%1$d,1,1]; b: f32[1,%1$d,1,1]; "
        "y: f32[2,%1$d,1024,512], m: f32[1,%1$d,1,1], r: f32[1,%1$d,1,1] = batchnorm(x, w, b, 1e-5)",
        channels);
    if (set_up(&p) == HF_OK) {
        upload_batchnorm(&p, channels);
        assert_ok(hf_plan_execute(p.plan, &p.bindings, NULL));
        const int samples[] = {0, 1, channels / 3, channels / 2 - 1, channels / 2, channels - 1};
        for (int i = 0; i < HF_COUNT(samples); i++)
            check_channel(&p, channels, samples[i]);
    } else {
        ck_assert_msg(p.device == gpu, "%s", hf_error_message());
        skip_by_name("batchnorm of 2^31 elements", "the GPU has no 16 GiB free", false);
    }
    tear_down(&p);
}
END_TEST

Suite *test_suite(void) {
    look_for_gpu("stream capture, and batchnorm of 2^31 elements");
    is_cuda = gpu && hf_device_target(gpu)->chip.vendor == HF_VENDOR_NVIDIA;
    Suite *suite = suite_create("gpu");
    TCase *tests = tcase_create("gpu");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, a_large_batchnorm_is_right, 0, gpu ? 2 : 1);
    if (gpu)
        tcase_add_loop_test(tests, a_first_execution_is_captured_and_replayed, 0, HF_COUNT(captured_graphs));
    suite_add_tcase(suite, tests);
    return suite;
}
