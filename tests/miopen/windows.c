#include "tests/miopen/results.h"

/* x is (BATCH, CHANNELS, HEIGHT, WIDTH) and y is (BATCH, filters, ROWS, COLUMNS), but in a transposed
 * convolution, where they trade dims. */
enum {
    BATCH = 2,
    CHANNELS = 4,
    FILTERS = 6,
    HEIGHT = 7,
    WIDTH = 6,
    TAPS_DOWN = 3,
    TAPS_ACROSS = 2,
    ROWS = 4,
    COLUMNS = 5
};
static const int64_t pre[] = {1, 0}, strides[] = {2, 1};

/* The place in its plane that a tap of an output reads, or -1 in the padding. */
static int tap_place(int out, int tap, int dilation) {
    int row = out / COLUMNS % ROWS * (int)strides[0] + tap / TAPS_ACROSS - (int)pre[0];
    int column = out % COLUMNS * (int)strides[1] + tap % TAPS_ACROSS * dilation - (int)pre[1];
    return row >= 0 && row < HEIGHT && column >= 0 && column < WIDTH ? row * WIDTH + column : -1;
}

typedef struct convolution {
    miopenConvolutionMode_t mode;
    int groups;
    double alpha, beta;
    tensor *x, *w;
} convolution;

static const convolution convolutions[] = {
    {.mode = miopenConvolution, .groups = 1, .alpha = 1.5, .beta = -0.5},
    {.mode = miopenTranspose, .groups = 1, .alpha = 1, .beta = 0},
    {.mode = miopenGroupConv, .groups = 2, .alpha = 2, .beta = 0},
};

static void convolve(const void *context, double *y) {
    enum { TAPS = TAPS_DOWN * TAPS_ACROSS, OUTPUTS = BATCH * FILTERS * ROWS * COLUMNS };
    const convolution *c = context;
    bool is_transposed = c->mode == miopenTranspose;
    int depth = CHANNELS / c->groups;
    memset(y, 0, (is_transposed ? BATCH * CHANNELS * HEIGHT * WIDTH : OUTPUTS) * sizeof *y);
    for (int out = 0; out < OUTPUTS; out++) {
        int batch = out / (FILTERS * ROWS * COLUMNS), filter = out / (ROWS * COLUMNS) % FILTERS;
        for (int i = 0; i < depth * TAPS; i++) {
            int place = tap_place(out, i % TAPS, 2),
                channel = filter / (FILTERS / c->groups) * depth + i / TAPS;
            int in = (batch * CHANNELS + channel) * HEIGHT * WIDTH + place;
            if (place >= 0)
                y[is_transposed ? in : out] +=
                    c->x->values[is_transposed ? out : in] * c->w->values[filter * depth * TAPS + i];
        }
    }
}

static descriptor describe_convolution(miopenConvolutionMode_t mode) {
    return DESCRIBE(CONVOLUTION, MODE(CONVOLUTION_COMP_TYPE, DATA_TYPE, miopenFloat),
                    MODE(CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, mode), INTEGER(CONVOLUTION_SPATIAL_DIMS, 2),
                    INTEGERS(CONVOLUTION_DILATIONS, 1, 2),
                    LIST(CONVOLUTION_FILTER_STRIDES, INT64, 2, strides),
                    LIST(CONVOLUTION_PRE_PADDINGS, INT64, 2, pre), INTEGERS(CONVOLUTION_POST_PADDINGS, 1, 1));
}

#define FORWARD_PORTS(c, parameters, y)                                                                      \
    LINK(OPERATION_CONVOLUTION_FORWARD_CONV_DESC, parameters), PORT(OPERATION_CONVOLUTION_FORWARD_X, (c).x), \
        PORT(OPERATION_CONVOLUTION_FORWARD_W, (c).w), PORT(OPERATION_CONVOLUTION_FORWARD_Y, y),              \
        DOUBLE(OPERATION_CONVOLUTION_FORWARD_ALPHA, (c).alpha)

START_TEST(convolution_and_its_gradients) {
    convolution c = convolutions[_i];
    shape wide = DIMS(BATCH, CHANNELS, HEIGHT, WIDTH), narrow = DIMS(BATCH, FILTERS, ROWS, COLUMNS);
    c.x = input(miopenFloat, c.mode == miopenTranspose ? narrow : wide);
    c.w = input(miopenFloat, DIMS(FILTERS, CHANNELS / c.groups, TAPS_DOWN, TAPS_ACROSS));
    tensor *dy = input(miopenFloat, c.mode == miopenTranspose ? wide : narrow);
    /* With a beta of 0 the outputs start as NaN, and must not be read. */
    tensor *(*result)(miopenDataType_t, shape) = c.beta != 0 ? input : output;
    tensor *y = result(miopenFloat, dy->shape), *dx = result(miopenFloat, c.x->shape),
           *dw = result(miopenFloat, c.w->shape);
    const double *y_before = snapshot(y), *dx_before = snapshot(dx), *dw_before = snapshot(dw);
    descriptor parameters = describe_convolution(c.mode);
    ADD(CONVOLUTION_FORWARD, FORWARD_PORTS(c, parameters, y),
        FLOAT(OPERATION_CONVOLUTION_FORWARD_BETA, (float)c.beta));
    ADD(CONVOLUTION_BACKWARD_DATA, LINK(OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, parameters),
        PORT(OPERATION_CONVOLUTION_BWD_DATA_DY, dy), PORT(OPERATION_CONVOLUTION_BWD_DATA_W, c.w),
        PORT(OPERATION_CONVOLUTION_BWD_DATA_DX, dx), DOUBLE(OPERATION_CONVOLUTION_BWD_DATA_ALPHA, c.alpha),
        DOUBLE(OPERATION_CONVOLUTION_BWD_DATA_BETA, c.beta));
    ADD(CONVOLUTION_BACKWARD_FILTER, LINK(OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, parameters),
        PORT(OPERATION_CONVOLUTION_BWD_FILTER_DY, dy), PORT(OPERATION_CONVOLUTION_BWD_FILTER_X, c.x),
        PORT(OPERATION_CONVOLUTION_BWD_FILTER_DW, dw),
        DOUBLE(OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, c.alpha),
        DOUBLE(OPERATION_CONVOLUTION_BWD_FILTER_BETA, c.beta));
    run();
    double *expected = numbers(y->count);
    convolve(&c, expected);
    expect_blend(y, c.alpha, expected, c.beta, y_before, "Y");
    expect_blend(dx, c.alpha, differentiate(convolve, &c, c.x, dy), c.beta, dx_before, "DX");
    expect_blend(dw, c.alpha, differentiate(convolve, &c, c.w, dy), c.beta, dw_before, "DW");
}
END_TEST

START_TEST(convolution_residual_bias_and_relu_are_one_kernel) {
    convolution c = {.mode = miopenConvolution, .groups = 1, .alpha = 0.5};
    c.x = input(miopenHalf, channels_last(DIMS(BATCH, CHANNELS, HEIGHT, WIDTH)));
    c.w = input(miopenHalf, channels_last(DIMS(FILTERS, CHANNELS, TAPS_DOWN, TAPS_ACROSS)));
    shape dims = channels_last(DIMS(BATCH, FILTERS, ROWS, COLUMNS));
    tensor *z = input(miopenHalf, dims), *bias = input(miopenHalf, DIMS(1, FILTERS, 1, 1));
    tensor *convolved = virtual_tensor(miopenFloat, dims), *sum = virtual_tensor(miopenFloat, dims);
    ADD(CONVOLUTION_FORWARD, FORWARD_PORTS(c, describe_convolution(c.mode), convolved));
    ADD(POINTWISE, LINK(OPERATION_POINTWISE_PW_DESCRIPTOR, pointwise_mode(MIOPEN_POINTWISE_ADD)),
        PORT(OPERATION_POINTWISE_XDESC, convolved), PORT(OPERATION_POINTWISE_BDESC, z),
        PORT(OPERATION_POINTWISE_YDESC, sum), FLOAT(OPERATION_POINTWISE_ALPHA1, 3),
        FLOAT(OPERATION_POINTWISE_ALPHA2, -2));
    tensor *y = pointwise(MIOPEN_POINTWISE_RELU_FWD, pointwise(MIOPEN_POINTWISE_ADD, sum, bias, NULL), NULL,
                          output(miopenHalf, dims));
    descriptor plan = run();
    double *expected = numbers(y->count);
    convolve(&c, expected);
    for (int i = 0; i < y->count; i++)
        expected[i] = fmax(
            3 * c.alpha * expected[i] - 2 * z->values[i] + bias->values[i / (ROWS * COLUMNS) % FILTERS], 0);
    expect_values(y, expected, "Y");
    ck_assert_int_eq(count_kernels(plan, "cpu", ""), 1);
    ck_assert_int_eq(count_kernels(plan, "gfx942", ""), 1);
    ck_assert_int_eq(count_kernels(plan, "sm_90a", ""), 1);
}
END_TEST

typedef struct pooling {
    miopenResampleMode_t mode;
    miopenBackendPaddingMode_t padding;
    bool has_index;
    double alpha, beta;
    tensor *x;
} pooling;

static const pooling poolings[] = {
    {.mode = MIOPEN_RESAMPLE_MAXPOOL, .padding = MIOPEN_NEG_INF_PAD, .has_index = true, .alpha = 1},
    {.mode = MIOPEN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING, .padding = MIOPEN_ZERO_PAD, .alpha = 2, .beta = 0.5},
    {.mode = MIOPEN_RESAMPLE_MAXPOOL, .padding = MIOPEN_ZERO_PAD, .alpha = -1},
    {.mode = MIOPEN_RESAMPLE_AVGPOOL_INCLUDE_PADDING, .padding = MIOPEN_ZERO_PAD, .alpha = 1},
};

static void pool(const void *context, double *y) {
    const pooling *p = context;
    for (int out = 0; out < BATCH * CHANNELS * ROWS * COLUMNS; out++) {
        double sum = 0, most = -INFINITY, inside = 0;
        for (int tap = 0; tap < TAPS_DOWN * TAPS_ACROSS; tap++) {
            int place = tap_place(out, tap, 1);
            double value = place < 0 ? 0 : p->x->values[out / (ROWS * COLUMNS) * HEIGHT * WIDTH + place];
            sum += value, inside += place >= 0;
            most = place >= 0 || p->padding == MIOPEN_ZERO_PAD ? fmax(most, value) : most;
        }
        y[out] = p->mode == MIOPEN_RESAMPLE_MAXPOOL
                     ? most
                     : sum / (p->mode == MIOPEN_RESAMPLE_AVGPOOL ? TAPS_DOWN * TAPS_ACROSS : inside);
    }
}

START_TEST(pooling_and_its_gradient) {
    pooling p = poolings[_i];
    p.x = input(miopenFloat, DIMS(BATCH, CHANNELS, HEIGHT, WIDTH));
    /* The reference's fmax ignores it too. */
    if (p.mode == MIOPEN_RESAMPLE_MAXPOOL)
        p.x->values[WIDTH + 1] = NAN;
    tensor *dy = input(miopenFloat, DIMS(BATCH, CHANNELS, ROWS, COLUMNS)), *y = input(miopenFloat, dy->shape),
           *dx = input(miopenFloat, p.x->shape);
    tensor *index = p.has_index ? output(miopenInt32, dy->shape) : NULL;
    const double *y_before = snapshot(y), *dx_before = snapshot(dx);
    descriptor parameters = DESCRIBE(
        RESAMPLE, MODE(RESAMPLE_MODE, RESAMPLE_MODE, p.mode),
        MODE(RESAMPLE_PADDING_MODE, PADDING_MODE, p.padding),
        MODE(RESAMPLE_NAN_PROPAGATION, NAN_PROPOGATION, MIOPEN_NOT_PROPAGATE_NAN),
        INTEGER(RESAMPLE_SPATIAL_DIMS, 2),
        LIST(RESAMPLE_WINDOW_DIMS, FRACTION, 2, ((miopenFraction_t[]){{2 * TAPS_DOWN, 2}, {TAPS_ACROSS, 1}})),
        LIST(RESAMPLE_STRIDES, INT64, 2, strides), LIST(RESAMPLE_PRE_PADDINGS, INT64, 2, pre),
        INTEGERS(RESAMPLE_POST_PADDINGS, 1, 0));
    ADD(RESAMPLE_FWD, LINK(OPERATION_RESAMPLE_FWD_DESC, parameters), PORT(OPERATION_RESAMPLE_FWD_XDESC, p.x),
        PORT(OPERATION_RESAMPLE_FWD_YDESC, y), PORT(OPERATION_RESAMPLE_FWD_IDXDESC, index),
        DOUBLE(OPERATION_RESAMPLE_FWD_ALPHA, p.alpha), DOUBLE(OPERATION_RESAMPLE_FWD_BETA, p.beta));
    ADD(RESAMPLE_BWD, LINK(OPERATION_RESAMPLE_BWD_DESC, parameters), PORT(OPERATION_RESAMPLE_BWD_DYDESC, dy),
        PORT(OPERATION_RESAMPLE_BWD_DXDESC, dx), PORT(OPERATION_RESAMPLE_BWD_IDXDESC, index),
        PORT(OPERATION_RESAMPLE_BWD_XDESC, index ? NULL : p.x), DOUBLE(OPERATION_RESAMPLE_BWD_ALPHA, p.alpha),
        DOUBLE(OPERATION_RESAMPLE_BWD_BETA, p.beta));
    run();
    double *expected = numbers(y->count);
    pool(&p, expected);
    for (int i = 0; index && i < y->count; i++)
        ck_assert_double_eq(p.x->values[i / (ROWS * COLUMNS) * HEIGHT * WIDTH + (int)index->values[i]],
                            expected[i]);
    expect_blend(y, p.alpha, expected, p.beta, y_before, "Y");
    expect_blend(dx, p.alpha, differentiate(pool, &p, p.x, dy), p.beta, dx_before, "DX");
}
END_TEST

void add_window_tests(TCase *tests) {
    tcase_add_loop_test(tests, convolution_and_its_gradients, 0, HF_COUNT(convolutions));
    tcase_add_test(tests, convolution_residual_bias_and_relu_are_one_kernel);
    tcase_add_loop_test(tests, pooling_and_its_gradient, 0, HF_COUNT(poolings));
}
