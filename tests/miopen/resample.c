/* Interpolation, and pooling with edge padding. */
#include "tests/miopen/results.h"

enum { PLANES = 2, MOST_AXES = 3 };

/* All but the two sizes are numerators over the denominator. */
typedef struct axis {
    int inputs, outputs;
    int64_t window, stride, pre, post, denominator;
} axis;

typedef struct resampling {
    miopenResampleMode_t mode;
    miopenDataType_t type;
    int rank;
    axis axes[MOST_AXES];
    double beta;
    bool has_index;
    tensor *x;
} resampling;

#define CASE(name, data_type, count, ...)                                                                    \
    .mode = MIOPEN_RESAMPLE_##name, .type = miopen##data_type, .rank = (count), .axes = {__VA_ARGS__}

static const resampling resamplings[] = {
    /* cuDNN's doubling, and a shrinking whose first and last places lie far outside. */
    {CASE(BILINEAR, Float, 2, {4, 8, 4, 1, 1, 2, 2}, {7, 10, 6, 5, 13, 17, 3}), .beta = 0.5},
    /* Every other place is a tie. */
    {CASE(NEAREST, Half, 2, {3, 6, 2, 1, 0, 1, 2}, {7, 3, 7, 7, 0, 0, 3})},
    {CASE(AVGPOOL, Float, 2, {5, 3, 3, 2, 2, 1, 1}, {1, 4, 2, 1, 1, 3, 1})},
    {CASE(MAXPOOL, Float, 1, {6, 4, 3, 2, 2, 1, 1}), .has_index = true},
    /* The first window is all padding. */
    {CASE(MAXPOOL, Float, 1, {5, 5, 2, 2, 3, 2, 1})},
    /* The last axis has places beyond int32. */
    {CASE(BILINEAR, Double, 3, {1, 3, 1, 1, 0, 0, 3}, {2, 2, 1, 1, 0, 0, 1},
          {3, 5, 600000001, 600000001, 1, 9, 1000000007})},
};

static int clamped(double place, const axis *a) {
    return (int)fmin(fmax(place, 0), a->inputs - 1);
}

/* The result for one output, of the part of x that the axes before this one have chosen. */
static double sample(const resampling *r, int depth, int part,
                     const int *out) { /* NOLINT(misc-no-recursion) */
    if (depth == r->rank)
        return r->x->values[part];
    const axis *a = &r->axes[depth];
    double start = (double)(out[depth] * a->stride - a->pre) / (double)a->denominator;
    double centre = (double)(2 * (out[depth] * a->stride - a->pre) + a->window - a->denominator) /
                    (2.0 * (double)a->denominator);
    part *= a->inputs;
    if (r->mode == MIOPEN_RESAMPLE_NEAREST)
        return sample(r, depth + 1, part + clamped(ceil(centre - 0.5), a), out);
    if (r->mode == MIOPEN_RESAMPLE_BILINEAR) {
        double low = sample(r, depth + 1, part + clamped(floor(centre), a), out);
        return low +
               (centre - floor(centre)) * (sample(r, depth + 1, part + clamped(ceil(centre), a), out) - low);
    }
    double sum = 0, most = -INFINITY;
    for (int tap = 0; tap < a->window; tap++) {
        double value = sample(r, depth + 1, part + clamped(start + tap, a), out);
        sum += value, most = fmax(most, value);
    }
    return r->mode == MIOPEN_RESAMPLE_MAXPOOL ? most : sum / (double)a->window;
}

static void resample(const void *context, double *y) {
    const resampling *r = context;
    int count = PLANES;
    for (int i = 0; i < r->rank; i++)
        count *= r->axes[i].outputs;
    for (int place = 0; place < count; place++) {
        int out[MOST_AXES] = {0}, plane = place;
        for (int i = r->rank - 1; i >= 0; plane /= r->axes[i--].outputs)
            out[i] = plane % r->axes[i].outputs;
        y[place] = sample(r, 0, plane, out);
    }
}

static shape shape_of(const resampling *r, bool is_output) {
    shape dims = {.rank = 2 + r->rank, .dims = {1, PLANES}};
    for (int i = 0; i < r->rank; i++)
        dims.dims[2 + i] = is_output ? r->axes[i].outputs : r->axes[i].inputs;
    return r->type == miopenHalf ? channels_last(dims) : dims;
}

static void run_both_ways(const resampling *r, tensor *y, tensor *dy, tensor *dx, tensor *index) {
    miopenFraction_t windows[MOST_AXES], strides[MOST_AXES], pre[MOST_AXES], post[MOST_AXES];
    for (int i = 0; i < r->rank; i++) {
        const axis *a = &r->axes[i];
        windows[i] = (miopenFraction_t){a->window, a->denominator};
        strides[i] = (miopenFraction_t){a->stride, a->denominator};
        pre[i] = (miopenFraction_t){a->pre, a->denominator};
        post[i] = (miopenFraction_t){a->post, a->denominator};
    }
    descriptor parameters = DESCRIBE(
        RESAMPLE, MODE(RESAMPLE_MODE, RESAMPLE_MODE, r->mode), MODE(RESAMPLE_COMP_TYPE, DATA_TYPE, r->type),
        MODE(RESAMPLE_PADDING_MODE, PADDING_MODE, MIOPEN_EDGE_VAL_PAD),
        INTEGER(RESAMPLE_SPATIAL_DIMS, r->rank), LIST(RESAMPLE_WINDOW_DIMS, FRACTION, r->rank, windows),
        LIST(RESAMPLE_STRIDES, FRACTION, r->rank, strides),
        LIST(RESAMPLE_PRE_PADDINGS, FRACTION, r->rank, pre),
        LIST(RESAMPLE_POST_PADDINGS, FRACTION, r->rank, post));
    ADD(RESAMPLE_FWD, LINK(OPERATION_RESAMPLE_FWD_DESC, parameters), PORT(OPERATION_RESAMPLE_FWD_XDESC, r->x),
        PORT(OPERATION_RESAMPLE_FWD_YDESC, y), PORT(OPERATION_RESAMPLE_FWD_IDXDESC, index),
        DOUBLE(OPERATION_RESAMPLE_FWD_BETA, r->beta));
    ADD(RESAMPLE_BWD, LINK(OPERATION_RESAMPLE_BWD_DESC, parameters), PORT(OPERATION_RESAMPLE_BWD_DYDESC, dy),
        PORT(OPERATION_RESAMPLE_BWD_DXDESC, dx), PORT(OPERATION_RESAMPLE_BWD_IDXDESC, index),
        PORT(OPERATION_RESAMPLE_BWD_XDESC, index ? NULL : r->x),
        DOUBLE(OPERATION_RESAMPLE_BWD_BETA, r->beta));
    run();
}

static void check_resampling(resampling r) {
    r.x = input(r.type, shape_of(&r, false));
    tensor *dy = input(r.type, shape_of(&r, true)), *y = input(r.type, dy->shape),
           *dx = input(r.type, r.x->shape);
    tensor *index = r.has_index ? output(miopenInt32, dy->shape) : NULL;
    const double *y_before = snapshot(y), *dx_before = snapshot(dx);
    run_both_ways(&r, y, dy, dx, index);
    double *expected = numbers(y->count);
    resample(&r, expected);
    for (int i = 0; index && i < y->count; i++)
        ck_assert_double_eq(
            r.x->values[i / (y->count / PLANES) * (dx->count / PLANES) + (int)index->values[i]], expected[i]);
    expect_blend(y, 1, expected, r.beta, y_before, "Y");
    expect_blend(dx, 1, differentiate(resample, &r, r.x, dy), r.beta, dx_before, "DX");
}

START_TEST(resampling_and_its_gradient) {
    check_resampling(resamplings[_i]);
}
END_TEST

/* The places are 0, 1/2, 1 and so on. */
START_TEST(an_infinity_reaches_only_what_has_a_share_of_it) {
    resampling r = {CASE(BILINEAR, Float, 1, {3, 6, 4, 1, 1, 2, 2})};
    r.x = input(r.type, shape_of(&r, false));
    tensor *dy = input(r.type, shape_of(&r, true)), *y = output(r.type, dy->shape),
           *dx = output(r.type, r.x->shape);
    memcpy(r.x->values, (double[]){1, INFINITY, 3, 2, 4, 8}, sizeof(double[6]));
    memcpy(dy->values, (double[]){1, 2, INFINITY, 4, 5, 6, 1, 1, 1, 1, 1, 1}, sizeof(double[12]));
    run_both_ways(&r, y, dy, dx, NULL);
    expect_values(y, (double[]){1, INFINITY, INFINITY, INFINITY, 3, 3, 2, 3, 4, 6, 8, 8}, "Y");
    expect_values(dx, (double[]){2, INFINITY, 13, 1.5, 2, 2.5}, "DX");
}
END_TEST

void add_resample_tests(TCase *tests) {
    tcase_add_loop_test(tests, resampling_and_its_gradient, 0, HF_COUNT(resamplings));
    tcase_add_test(tests, an_infinity_reaches_only_what_has_a_share_of_it);
}
