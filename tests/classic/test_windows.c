/* Pooling and LRN. */
#include "tests/classic/layer.h"

typedef struct pooling_case {
    hipdnnPoolingMode_t mode;
    hipdnnNanPropagation_t nan_mode;
    shape x;
    int y_dims[MOST_DIMS], window[3], pads[3], strides[3];
    double beta;
} pooling_case;

#define WITH_PADDING HIPDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
#define WITHOUT_PADDING HIPDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING
static const pooling_case poolings[] = {
    {HIPDNN_POOLING_MAX, SKIPS, {{2, 2, 6, 5}, F64, NCHW}, {2, 2, 3, 4}, {3, 2}, {1, 0}, {2, 1}, 0},
    {WITHOUT_PADDING,
     SKIPS,
     {{1, 2, 4, 3, 5}, F64, NHWC},
     {1, 2, 2, 3, 3},
     {2, 3, 3},
     {0, 1, 1},
     {2, 1, 2},
     0},
    /* A y that is rounded up, and then two that cover only a part of x. */
    {HIPDNN_POOLING_MAX_DETERMINISTIC,
     PROPAGATES,
     {{2, 8, 6, 6}, F16, NHWC},
     {2, 8, 3, 3},
     {3, 3},
     {0, 0},
     {2, 2},
     0.5},
    {WITH_PADDING, SKIPS, {{2, 2, 7, 8}, F64, NCHW}, {2, 2, 2, 3}, {3, 2}, {1, 0}, {2, 2}, 0},
    {HIPDNN_POOLING_MAX, PROPAGATES, {{2, 3, 11}, F32, WITH_GAPS}, {2, 3, 3}, {2}, {0}, {2}, -1},
};

static hipdnnStatus_t pool(const layer *l, const void *alpha, const void *beta) {
    return hipdnnPoolingForward(handle, l->desc, alpha, ARG(l->x), beta, ARG(l->y), true);
}

static hipdnnStatus_t pool_back(const layer *l, const void *alpha, const void *beta) {
    return hipdnnPoolingBackward(handle, l->desc, alpha, ARG(l->y), ARG(l->dy), ARG(l->x), beta, ARG(l->dx));
}

static bool is_in_window(const layer *l, int output, int input) {
    const pooling_case *row = l->row;
    int from[MOST_DIMS] = {0}, to[MOST_DIMS] = {0};
    coordinates_of(&l->x, input, from);
    coordinates_of(&l->y, output, to);
    bool is_inside = from[0] == to[0] && from[1] == to[1];
    for (int i = 0; i < l->x.rank - 2; i++) {
        int tap = from[2 + i] + row->pads[i] - to[2 + i] * row->strides[i];
        is_inside &= tap >= 0 && tap < row->window[i];
    }
    return is_inside;
}

/* Each input's share in an output. */
static const double *shares_in(const layer *l, int output) {
    const pooling_case *row = l->row;
    const double *x = l->x.values;
    double *shares = zeroes(l->x.count);
    int winner = -1, count = 0, taps = 1;
    for (int i = 0; i < l->x.rank - 2; i++)
        taps *= row->window[i];
    for (int i = 0; i < l->x.count; i++) {
        if (!is_in_window(l, output, i))
            continue;
        shares[i] = 1;
        count++;
        if (winner < 0 || x[i] > x[winner] ||
            (isnan(x[i]) != isnan(x[winner]) && isnan(row->nan_mode == SKIPS ? x[winner] : x[i])))
            winner = i;
    }
    for (int i = 0; i < l->x.count; i++)
        shares[i] = row->mode == WITH_PADDING      ? shares[i] / taps
                    : row->mode == WITHOUT_PADDING ? shares[i] / count
                                                   : i == winner;
    return shares;
}

static void pool_by_loops(const layer *l, double *y) {
    for (int output = 0; output < l->y.count; output++) {
        const double *shares = shares_in(l, output);
        for (int i = 0; i < l->x.count; i++)
            y[output] += shares[i] != 0 ? shares[i] * l->x.values[i] : 0;
    }
}

static void pool_back_by_loops(const layer *l, double *dx) {
    for (int output = 0; output < l->y.count; output++) {
        const double *shares = shares_in(l, output);
        for (int i = 0; i < l->x.count; i++)
            dx[i] += shares[i] * l->dy.values[output];
    }
}

static layer pooling_layer(const pooling_case *row) {
    layer l = {pool, pool_back, pool_by_loops, pool_back_by_loops, .row = row, .desc = NEW(Pooling)};
    add_tensors(&l, row->x, row->y_dims, row->beta);
    OK(hipdnnSetPoolingNdDescriptor(l.desc, row->mode, row->nan_mode, l.x.rank - 2, row->window, row->pads,
                                    row->strides));
    return l;
}

START_TEST(pooling) {
    layer l = pooling_layer(&poolings[_i]);
    /* Ties and NaN, where no finite difference is taken. */
    for (int i = 0; l.x.shape.type != F64 && i < l.x.count; i++)
        l.x.values[i] = i % 29 ? round(2 * l.x.values[i]) : NAN;
    upload(&l.x);
    check_layer(&l, poolings[_i].beta);
}
END_TEST

START_TEST(a_maximum_can_skip_nan) {
    layer l = pooling_layer(&poolings[0]);
    for (int i = 0; i < l.x.count; i += 7)
        l.x.values[i] = NAN;
    upload(&l.x);
    double *y = zeroes(l.y.count), *dx = zeroes(l.x.count);
    pool_by_loops(&l, y);
    pool_back_by_loops(&l, dx);
    run_plainly(&l);
    OK(pool_back(&l, scalar(&l.y, 1), scalar(&l.y, 0)));
    expect_values(&l.y, y, "y");
    expect_values(&l.dx, dx, "dx");
}
END_TEST

typedef struct lrn_case {
    hipdnnLRNMode_t mode;
    int n;
    shape x;
    double beta;
} lrn_case;

static const lrn_case lrns[] = {
    {HIPDNN_LRN_CROSS_CHANNEL, 4, {{2, 6, 2, 3}, F64, NCHW}, 0},
    {HIPDNN_LRN_CROSS_CHANNEL, 5, {{2, 3, 4, 3}, F16, NHWC}, 0.5},
    {HIPDNN_LRN_CROSS_CHANNEL, 3, {{2, 8, 2, 3}, I8X4, NCHW}, 1},
    {HIPDNN_LRN_WITHIN_CHANNEL, 3, {{1, 2, 4, 5}, F64, NCHW}, 0},
    {HIPDNN_LRN_WITHIN_CHANNEL, 2, {{1, 4, 2, 3}, I8X4, NCHW}, 0},
};
static const double lrn_alpha = 1.75, lrn_beta = 0.75, lrn_k = 2;

/* The cases that blend go through the functions that take a workspace. */
static hipdnnStatus_t normalize(const layer *l, const void *alpha, const void *beta) {
    const lrn_case *row = l->row;
    if (row->beta != 0)
        return hipdnnLRNCrossChannelForwardEx(handle, l->desc, row->mode, alpha, ARG(l->x), beta, ARG(l->y),
                                              1 << 16, device_bytes(1 << 16), true);
    return hipdnnLRNCrossChannelForward(handle, l->desc, row->mode, alpha, ARG(l->x), beta, ARG(l->y), true);
}

static hipdnnStatus_t normalize_back(const layer *l, const void *alpha, const void *beta) {
    const lrn_case *row = l->row;
    if (row->beta != 0)
        return hipdnnLRNCrossChannelBackwardEx(handle, l->desc, row->mode, alpha, ARG(l->y), ARG(l->dy),
                                               ARG(l->x), beta, ARG(l->dx), 1 << 16, device_bytes(1 << 16));
    return hipdnnLRNCrossChannelBackward(handle, l->desc, row->mode, alpha, ARG(l->y), ARG(l->dy), ARG(l->x),
                                         beta, ARG(l->dx));
}

/* Of a neighbour's square in the base of the middle element. */
static double weight_of(const layer *l, int middle, int neighbour) {
    const lrn_case *row = l->row;
    int from[MOST_DIMS] = {0}, to[MOST_DIMS] = {0};
    coordinates_of(&l->x, middle, from);
    coordinates_of(&l->x, neighbour, to);
    double weight = lrn_alpha;
    for (int axis = 0; axis < l->x.rank; axis++) {
        int n = (row->mode == HIPDNN_LRN_CROSS_CHANNEL ? axis == 1 : axis > 1) ? row->n : 1;
        int tap = to[axis] - from[axis] + (n - 1) / 2;
        weight *= tap >= 0 && tap < n ? 1.0 / n : 0;
    }
    return weight;
}

static double base_at(const layer *l, int middle) {
    double base = lrn_k;
    for (int i = 0; i < l->x.count; i++)
        base += weight_of(l, middle, i) * l->x.values[i] * l->x.values[i];
    return base;
}

static void normalize_by_loops(const layer *l, double *y) {
    for (int i = 0; i < l->x.count; i++)
        y[i] = l->x.values[i] * pow(base_at(l, i), -lrn_beta);
}

static void normalize_back_by_loops(const layer *l, double *dx) {
    const double *x = l->x.values;
    for (int j = 0; j < l->x.count; j++) {
        double base = base_at(l, j);
        for (int i = 0; i < l->x.count; i++)
            dx[i] += l->dy.values[j] * pow(base, -lrn_beta) *
                     ((i == j) - lrn_beta * x[j] / base * 2 * weight_of(l, j, i) * x[i]);
    }
}

START_TEST(lrn) {
    const lrn_case *row = &lrns[_i];
    layer l = {normalize,  normalize_back,  normalize_by_loops, normalize_back_by_loops,
               .row = row, .desc = NEW(LRN)};
    hipdnnLRNMode_t mode;
    unsigned n;
    double got[3];
    OK(hipdnnSetLRNDescriptor(l.desc, row->mode, (unsigned)row->n, lrn_alpha, lrn_beta, lrn_k));
    OK(hipdnnGetLRNDescriptor(l.desc, &mode, &n, got, got + 1, got + 2));
    ck_assert(mode == row->mode && (int)n == row->n && got[0] == lrn_alpha && got[1] == lrn_beta &&
              got[2] == lrn_k);
    add_tensors(&l, row->x, row->x.dims, row->beta);
    check_layer(&l, row->beta);

    double *y = zeroes(l.x.count);
    normalize_by_loops(&l, y);
    l.y = l.x;
    OK(normalize(&l, scalar(&l.y, 1), scalar(&l.y, row->beta)));
    expect_blend(&l.y, 1, y, row->beta, "y in place");
}
END_TEST

START_TEST(descriptors_read_back) {
    layer l = pooling_layer(&poolings[0]);
    int got[6];
    hipdnnPoolingMode_t mode;
    hipdnnNanPropagation_t nan_mode;
    OK(hipdnnGetPooling2dForwardOutputDim(l.desc, l.x.desc, got, got + 1, got + 2, got + 3));
    ck_assert_mem_eq(got, poolings[0].y_dims, 4 * sizeof(int));
    OK(hipdnnSetPooling2dDescriptor(l.desc, WITH_PADDING, PROPAGATES, 6, 5, 4, 3, 2, 1));
    OK(hipdnnGetPooling2dDescriptor(l.desc, &mode, &nan_mode, got, got + 1, got + 2, got + 3, got + 4,
                                    got + 5));
    ck_assert(mode == WITH_PADDING && nan_mode == PROPAGATES);
    ck_assert_mem_eq(got, ((int[]){6, 5, 4, 3, 2, 1}), sizeof got);
}
END_TEST

START_TEST(bad_arguments_are_refused) {
    layer l = pooling_layer(&poolings[0]);
    const void *one = scalar(&l.y, 1);
    FAILS(hipdnnSetPooling2dDescriptor(l.desc, 0, SKIPS, 2, 0, 0, 0, 1, 1), BAD_PARAM, "window size 1 is 0");
    FAILS(hipdnnPoolingBackward(handle, l.desc, one, NULL, NULL, ARG(l.dy), NULL, NULL, one, ARG(l.dx)),
          BAD_PARAM, "x_desc is NULL");
    l.y = random_tensor((shape){{2, 3, 3, 4}, F64, NCHW});
    FAILS(pool(&l, one, one), BAD_PARAM, "batch and channels");
    void *desc = NEW(LRN);
    FAILS(hipdnnSetLRNDescriptor(desc, 1, 0, 1, 1, 1), BAD_PARAM, "n is 0");
    FAILS(hipdnnSetLRNDescriptor(desc, 1, 5, 1, 1, 0), BAD_PARAM, "k is 0");
    FAILS(hipdnnLRNCrossChannelForward(handle, desc, 1, one, ARG(l.x), one, ARG(l.dx), false), BAD_PARAM,
          "lrn has not been set");
}
END_TEST

Suite *test_suite(void) {
    TCase *tests;
    Suite *suite = classic_suite("windows", &tests);
    ADD_SAMPLED(tests, pooling, poolings, 3);
    tcase_add_test(tests, a_maximum_can_skip_nan);
    ADD_SAMPLED(tests, lrn, lrns, 3);
    tcase_add_test(tests, descriptors_read_back);
    tcase_add_test(tests, bad_arguments_are_refused);
    add_hiprtc_test(suite, 8);
    return suite;
}
