#include "tests/miopen/results.h"

enum { BATCH = 3, CHANNELS = 6, PIXELS = 8, COUNT = BATCH * CHANNELS * PIXELS };
static const float epsilon = 0.01f;

typedef struct norm {
    miopenBackendNormMode_t mode;
    shape statistics, parameters;
    bool recomputes; /* the backward gets epsilon in place of the statistics */
    tensor *x, *scale, *bias;
} norm;

#define SHAPE(...)                                                                                           \
    {                                                                                                        \
        .rank = 3, .dims = { __VA_ARGS__ }                                                                   \
    }
static const norm norms[] = {
    {.mode = MIOPEN_LAYER_NORM, .statistics = SHAPE(BATCH, 1, 1), .parameters = SHAPE(1, CHANNELS, PIXELS)},
    {.mode = MIOPEN_INSTANCE_NORM,
     .statistics = SHAPE(BATCH, CHANNELS, 1),
     .parameters = SHAPE(1, CHANNELS, 1),
     .recomputes = true},
    {.mode = MIOPEN_BATCH_NORM, .statistics = SHAPE(1, CHANNELS, 1), .parameters = SHAPE(1, CHANNELS, 1)},
    {.mode = MIOPEN_GROUP_NORM, .statistics = SHAPE(BATCH, 2, 1), .parameters = SHAPE(1, CHANNELS, 1)},
    {.mode = MIOPEN_RMS_NORM,
     .statistics = SHAPE(BATCH, CHANNELS, 1),
     .parameters = SHAPE(1, 1, PIXELS),
     .recomputes = true},
};

/* The element of a smaller tensor that serves element i of x. */
static int owner(shape of, int i) {
    int64_t batch = i / (CHANNELS * PIXELS) * of.dims[0] / BATCH,
            channel = i / PIXELS % CHANNELS * of.dims[1] / CHANNELS;
    return (int)((batch * of.dims[1] + channel) * of.dims[2] + i % PIXELS * of.dims[2] / PIXELS);
}

typedef struct moments {
    double mean[COUNT], variance[COUNT], inverse[COUNT];
} moments;

static moments moments_of(const norm *n) {
    moments m = {0};
    double share = (double)(n->statistics.dims[0] * n->statistics.dims[1]) / COUNT;
    for (int i = 0; i < COUNT && n->mode != MIOPEN_RMS_NORM; i++)
        m.mean[owner(n->statistics, i)] += share * n->x->values[i];
    for (int i = 0; i < COUNT; i++)
        m.variance[owner(n->statistics, i)] +=
            share * pow(n->x->values[i] - m.mean[owner(n->statistics, i)], 2);
    for (int i = 0; i < COUNT; i++)
        m.inverse[i] = 1 / sqrt(m.variance[i] + epsilon);
    return m;
}

static void apply(const norm *n, const double *mean, const double *inverse, double *y) {
    for (int i = 0; i < COUNT; i++) {
        int statistic = owner(n->statistics, i), parameter = owner(n->parameters, i);
        y[i] = (n->x->values[i] - mean[statistic]) * inverse[statistic] * n->scale->values[parameter] +
               n->bias->values[parameter];
    }
}

static void normalize(const void *context, double *y) {
    moments m = moments_of(context);
    apply(context, m.mean, m.inverse, y);
}

static norm with_inputs(norm n) {
    n.x = input(miopenFloat, DIMS(BATCH, CHANNELS, PIXELS));
    n.scale = input(miopenFloat, n.parameters);
    n.bias = input(miopenFloat, n.parameters);
    return n;
}

#define FORWARD_PORTS(n, phase, y, mean, inverse)                                                            \
    MODE(OPERATION_NORM_FWD_MODE, NORM_MODE, (n).mode),                                                      \
        MODE(OPERATION_NORM_FWD_PHASE, NORM_FWD_PHASE, MIOPEN_NORM_FWD_##phase),                             \
        PORT(OPERATION_NORM_FWD_XDESC, (n).x), PORT(OPERATION_NORM_FWD_SCALE_DESC, (n).scale),               \
        PORT(OPERATION_NORM_FWD_BIAS_DESC, (n).bias), PORT(OPERATION_NORM_FWD_YDESC, y),                     \
        PORT(OPERATION_NORM_FWD_MEAN_DESC, mean), PORT(OPERATION_NORM_FWD_INV_VARIANCE_DESC, inverse)

START_TEST(norm_and_its_gradients) {
    norm n = with_inputs(norms[_i]);
    tensor *small = scalar(miopenFloat, epsilon), *dy = input(miopenFloat, n.x->shape),
           *y = output(miopenFloat, n.x->shape);
    tensor *mean = n.mode == MIOPEN_RMS_NORM ? NULL : output(miopenFloat, n.statistics),
           *inverse = output(miopenFloat, n.statistics);
    tensor *dx = output(miopenFloat, n.x->shape), *dscale = output(miopenFloat, n.parameters),
           *dbias = output(miopenFloat, n.parameters);
    ADD(NORM_FORWARD, FORWARD_PORTS(n, TRAINING, y, mean, inverse),
        PORT(OPERATION_NORM_FWD_EPSILON_DESC, small));
    ADD(NORM_BACKWARD, MODE(OPERATION_NORM_BWD_MODE, NORM_MODE, n.mode), PORT(OPERATION_NORM_BWD_XDESC, n.x),
        PORT(OPERATION_NORM_BWD_DYDESC, dy), PORT(OPERATION_NORM_BWD_SCALE_DESC, n.scale),
        PORT(OPERATION_NORM_BWD_MEAN_DESC, n.recomputes ? NULL : mean),
        PORT(OPERATION_NORM_BWD_INV_VARIANCE_DESC, n.recomputes ? NULL : inverse),
        PORT(OPERATION_NORM_BWD_EPSILON_DESC, n.recomputes ? small : NULL),
        PORT(OPERATION_NORM_BWD_DXDESC, dx), PORT(OPERATION_NORM_BWD_DSCALE_DESC, dscale),
        PORT(OPERATION_NORM_BWD_DBIAS_DESC, dbias));
    run();
    moments m = moments_of(&n);
    double expected[COUNT];
    normalize(&n, expected);
    expect_values(y, expected, "Y");
    if (mean)
        expect_values(mean, m.mean, "MEAN");
    expect_values(inverse, m.inverse, "INV_VARIANCE");
    expect_values(dx, differentiate(normalize, &n, n.x, dy), "DX");
    expect_values(dscale, differentiate(normalize, &n, n.scale, dy), "DSCALE");
    expect_values(dbias, differentiate(normalize, &n, n.bias, dy), "DBIAS");
}
END_TEST

START_TEST(batchnorm_updates_its_running_statistics) {
    norm n = with_inputs(norms[MIOPEN_BATCH_NORM]);
    tensor *mean = input(miopenFloat, n.statistics), *variance = input(miopenFloat, n.statistics);
    tensor *next_mean = output(miopenFloat, n.statistics), *next_variance = output(miopenFloat, n.statistics);
    ADD(NORM_FORWARD, FORWARD_PORTS(n, TRAINING, output(miopenFloat, n.x->shape), NULL, NULL),
        PORT(OPERATION_NORM_FWD_EPSILON_DESC, scalar(miopenFloat, epsilon)),
        PORT(OPERATION_NORM_FWD_EXP_AVG_FACTOR_DESC, scalar(miopenFloat, 0.25)),
        PORT(OPERATION_NORM_FWD_INPUT_RUNNING_MEAN_DESC, mean),
        PORT(OPERATION_NORM_FWD_INPUT_RUNNING_VAR_DESC, variance),
        PORT(OPERATION_NORM_FWD_OUTPUT_RUNNING_MEAN_DESC, next_mean),
        PORT(OPERATION_NORM_FWD_OUTPUT_RUNNING_VAR_DESC, next_variance));
    run();
    moments m = moments_of(&n);
    for (int c = 0; c < CHANNELS; c++) {
        m.mean[c] = 0.75 * mean->values[c] + 0.25 * m.mean[c];
        m.variance[c] =
            0.75 * variance->values[c] + 0.25 * m.variance[c] * BATCH * PIXELS / (BATCH * PIXELS - 1);
    }
    expect_values(next_mean, m.mean, "running mean");
    expect_values(next_variance, m.variance, "running variance");
}
END_TEST

START_TEST(in_inference_only_batchnorm_reads_statistics) {
    norm batch = with_inputs(norms[MIOPEN_BATCH_NORM]), layer = with_inputs(norms[MIOPEN_LAYER_NORM]);
    tensor *mean = input(miopenFloat, batch.statistics), *inverse = input(miopenFloat, batch.statistics);
    tensor *batch_y = output(miopenFloat, batch.x->shape), *layer_y = output(miopenFloat, batch.x->shape);
    ADD(NORM_FORWARD, FORWARD_PORTS(batch, INFERENCE, batch_y, mean, inverse));
    ADD(NORM_FORWARD, FORWARD_PORTS(layer, INFERENCE, layer_y, NULL, NULL),
        PORT(OPERATION_NORM_FWD_EPSILON_DESC, scalar(miopenFloat, epsilon)));
    run();
    double expected[COUNT];
    apply(&batch, mean->values, inverse->values, expected);
    expect_values(batch_y, expected, "batchnorm");
    normalize(&layer, expected);
    expect_values(layer_y, expected, "layernorm");
}
END_TEST

START_TEST(a_scale_of_one_element_does_not_choose_the_axes) {
    norm n = norms[MIOPEN_LAYER_NORM];
    n.parameters = DIMS(1, 1, 1);
    n = with_inputs(n);
    tensor *y = output(miopenFloat, n.x->shape);
    ADD(NORM_FORWARD, FORWARD_PORTS(n, INFERENCE, y, NULL, NULL),
        PORT(OPERATION_NORM_FWD_EPSILON_DESC, scalar(miopenFloat, epsilon)));
    run();
    double expected[COUNT];
    normalize(&n, expected);
    expect_values(y, expected, "Y");
}
END_TEST

void add_norm_tests(TCase *tests) {
    tcase_add_loop_test(tests, norm_and_its_gradients, 0, HF_COUNT(norms));
    tcase_add_test(tests, batchnorm_updates_its_running_statistics);
    tcase_add_test(tests, in_inference_only_batchnorm_reads_statistics);
    tcase_add_test(tests, a_scale_of_one_element_does_not_choose_the_axes);
}
