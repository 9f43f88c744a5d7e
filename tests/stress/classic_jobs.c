/* Jobs on the classic API. The dense layer is a convolution of single pixels, and a ReLU in place. */
#include "tests/stress/dense_layer.h"
#include "tests/stress/job.h"

#include <hipdnn.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct parts {
    hipdnnHandle_t handle;
    hipdnnTensorDescriptor_t x, y;
    hipdnnFilterDescriptor_t w;
    hipdnnConvolutionDescriptor_t convolution;
    hipdnnActivationDescriptor_t relu;
} made;

/* The thread that prepares a crowd owns these. */
static struct parts common;

void clean_up_job(void) {
    EXPECT(!made.x || !hipdnnDestroyTensorDescriptor(made.x));
    EXPECT(!made.y || !hipdnnDestroyTensorDescriptor(made.y));
    EXPECT(!made.w || !hipdnnDestroyFilterDescriptor(made.w));
    EXPECT(!made.convolution || !hipdnnDestroyConvolutionDescriptor(made.convolution));
    EXPECT(!made.relu || !hipdnnDestroyActivationDescriptor(made.relu));
    EXPECT(!made.handle || !hipdnnDestroy(made.handle));
    made = (struct parts){0};
}

bool blames_the_caller(int status) {
    return status == HIPDNN_STATUS_BAD_PARAM;
}

static void describe(void) {
    const hipdnnTensorFormat_t format = HIPDNN_TENSOR_NCHW;
    STEP(hipdnnCreateTensorDescriptor(&made.x));
    STEP(hipdnnSetTensor4dDescriptor(made.x, format, HIPDNN_DATA_FLOAT, ROWS, DEPTH, 1, 1));
    STEP(hipdnnCreateTensorDescriptor(&made.y));
    STEP(hipdnnSetTensor4dDescriptor(made.y, format, HIPDNN_DATA_FLOAT, ROWS, COLUMNS, 1, 1));
    STEP(hipdnnCreateFilterDescriptor(&made.w));
    STEP(hipdnnSetFilter4dDescriptor(made.w, format, HIPDNN_DATA_FLOAT, COLUMNS, DEPTH, 1, 1));
    STEP(hipdnnCreateConvolutionDescriptor(&made.convolution));
    STEP(hipdnnSetConvolution2dDescriptor(made.convolution, 0, 0, 1, 1, 1, 1, HIPDNN_CROSS_CORRELATION,
                                          HIPDNN_DATA_FLOAT));
    STEP(hipdnnCreateActivationDescriptor(&made.relu));
    STEP(hipdnnSetActivationDescriptor(made.relu, HIPDNN_ACTIVATION_RELU, HIPDNN_PROPAGATE_NAN, 0, 0, 0));
}

static void run_dense_layer(const struct parts *p) {
    dense_layer solved = solved_dense_layer(), data = solved;
    memset(data.y, -1, sizeof data.y);
    for (int i = 0; i < DEPTH * COLUMNS; i++)
        data.w[i] = solved.w[i % DEPTH * COLUMNS + i / DEPTH];
    const float one = 1, zero = 0;
    STEP(hipdnnConvolutionForward(made.handle, &one, p->x, data.x, p->w, data.w, p->convolution,
                                  HIPDNN_CONVOLUTION_FWD_ALGO_GEMM, NULL, 0, &zero, p->y, data.y));
    STEP(hipdnnActivationForward(made.handle, p->relu, &one, p->y, data.y, &zero, p->y, data.y));
    expect_results(data.y, solved.y, ROWS * COLUMNS);
}

static void convolve_and_activate(void) {
    STEP(hipdnnCreate(&made.handle));
    describe();
    run_dense_layer(&made);
}

static void prepare_common_descriptors(void) {
    describe();
    common = made;
}

/* A handle is for one thread at a time. */
static void use_common_descriptors(void) {
    STEP(hipdnnCreate(&made.handle));
    run_dense_layer(&common);
}

/* It has enough blocks that the threads of `cpu` help with it. */
static void activate_many(void) {
    enum { COUNT = 1 << 19 };
    const float one = 1, zero = 0;
    float *values = malloc(2 * sizeof(float[COUNT]));
    EXPECT(values);
    float *expected = values + COUNT;
    for (int i = 0; i < COUNT; i++) {
        values[i] = (float)(i % 7 - 3);
        expected[i] = values[i] > 0 ? values[i] : 0;
    }
    STEP(hipdnnCreate(&made.handle));
    STEP(hipdnnCreateTensorDescriptor(&made.x));
    STEP(hipdnnSetTensor4dDescriptor(made.x, HIPDNN_TENSOR_NCHW, HIPDNN_DATA_FLOAT, 1, 1, 1, COUNT));
    STEP(hipdnnActivationForward(made.handle, common.relu, &one, made.x, values, &zero, made.x, values));
    expect_results(values, expected, COUNT);
    free(values);
}

const sweep sweeps[] = {
    {"allocations", convolve_and_activate, "cpu", FAULT_ALLOCATION, true},
    {"sqlite", convolve_and_activate, "cpu", FAULT_SQLITE_CALL, false},
    {"clang", convolve_and_activate, "cpu", FAULT_COMPILER, false},
    {"hip", convolve_and_activate, "hip", FAULT_RUNTIME, false},
    {0},
};

const crowd crowds[] = {
    {"own_descriptors", convolve_and_activate, "cpu", NULL, false},
    {"common_descriptors", use_common_descriptors, "cpu", prepare_common_descriptors, true},
    {"large_launches", activate_many, "cpu", prepare_common_descriptors, false},
    {0},
};
