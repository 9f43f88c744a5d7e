/* Operations on the elements of tensors, reductions, and the handle's table of plans. */
#include "tests/classic/cases.h"

#include <stdint.h>

static const shape filled[] = {
    {{2, 3, 4, 5}, F16, WITH_GAPS}, {{2, 8, 3, 5}, I8X4, NCHW}, {{7, 3}, I32, NCHW}};

START_TEST(set_and_scale) {
    tensor y = random_tensor(filled[_i]);
    double element, value = y.shape.type == I32 ? 123456789 : -7, *expected = zeroes(y.count);
    OK(hipdnnScaleTensor(handle, ARG(y), scalar(&y, 1.5)));
    expect_blend(&y, 1.5, y.values, 0, "the scaled tensor");
    write_element(y.shape.type, value, &element);
    OK(hipdnnSetTensor(handle, ARG(y), &element));
    for (int i = 0; i < y.count; i++)
        expected[i] = value;
    expect_values(&y, expected, "the set tensor");
}
END_TEST

static const struct {
    shape a, c;
    double beta;
} additions[] = {
    {{{1, 3, 1, 1}, F32, NCHW}, {{2, 3, 4, 5}, F32, NHWC}, 1},
    {{{2, 3, 4, 5}, F32, NHWC}, {{2, 3, 4, 5}, F16, NCHW}, 0},
    {{{2, 8, 3, 5}, I8, NCHW}, {{2, 8, 3, 5}, I8X4, NCHW}, -2},
};

static void expect_addition(const tensor *a, const tensor *c, double alpha, double beta) {
    double *result = zeroes(c->count);
    for (int i = 0; i < c->count; i++)
        result[i] = a->values[matching(c, i, a)];
    OK(hipdnnAddTensor(handle, scalar(c, alpha), ARG(*a), scalar(c, beta), ARG(*c)));
    expect_blend(c, alpha, result, beta, "c");
}

START_TEST(add) {
    tensor a = random_tensor(additions[_i].a), c = output_for(additions[_i].c, additions[_i].beta);
    expect_addition(&a, &c, 0.5, additions[_i].beta);
}
END_TEST

START_TEST(one_handle_keeps_many_plans_apart) {
    for (int round = 0; round < 2; round++) {
        for (int rows = 2; rows < 40; rows++) {
            shape form = {{rows, 16}, F32, NCHW};
            double beta = (rows + round) % 2 * 0.25 * rows;
            tensor a = random_tensor(form), c = output_for(form, beta);
            expect_addition(&a, &c, rows + round, beta);
        }
    }
}
END_TEST

START_TEST(pointers_need_only_the_alignment_of_an_element) {
    shape form = {{4, 16}, F32, NCHW};
    tensor a = random_tensor(form), c = random_tensor(form);
    expect_addition(&a, &c, 2, 1);
    c.data = (float *)device_bytes(c.bytes + sizeof(float)) + 1;
    upload(&c);
    expect_addition(&a, &c, 2, 1);
}
END_TEST

static const struct {
    hipdnnOpTensorOp_t mode;
    hipdnnNanPropagation_t nan_mode;
    hipdnnDataType_t type;
    double beta;
} operations[] = {
    {HIPDNN_OP_TENSOR_ADD, SKIPS, F16, 0.5},    {HIPDNN_OP_TENSOR_MUL, SKIPS, F64, 0},
    {HIPDNN_OP_TENSOR_MIN, SKIPS, F32, 0},      {HIPDNN_OP_TENSOR_MAX, SKIPS, F32, -1},
    {HIPDNN_OP_TENSOR_MAX, PROPAGATES, F32, 0}, {HIPDNN_OP_TENSOR_SQRT, SKIPS, F32, 0},
    {HIPDNN_OP_TENSOR_NOT, SKIPS, F32, 2},
};

START_TEST(operate) {
    hipdnnOpTensorOp_t mode = operations[_i].mode, got_mode;
    hipdnnNanPropagation_t nan_mode = operations[_i].nan_mode, got_nan_mode;
    hipdnnDataType_t type = operations[_i].type, compute_type = type == F64 ? F64 : F32, got_type;
    void *operation = NEW(OpTensor);
    OK(hipdnnSetOpTensorDescriptor(operation, mode, compute_type, nan_mode));
    OK(hipdnnGetOpTensorDescriptor(operation, &got_mode, &got_type, &got_nan_mode));
    ck_assert(got_mode == mode && got_type == compute_type && got_nan_mode == nan_mode);

    double beta = operations[_i].beta;
    shape form = {{2, 3, 4, 5}, type, NCHW};
    tensor a = random_tensor(form), b = random_tensor((shape){{2, 1, 4, 1}, type, NCHW}),
           c = output_for(form, beta);
    a.values[0] = b.values[1] = NAN;
    upload(&a);
    upload(&b);
    double *result = zeroes(c.count);
    for (int i = 0; i < c.count; i++) {
        double p = 2 * a.values[i], q = -0.75 * b.values[matching(&c, i, &b)];
        double each[] = {p + q, p * q, fmin(p, q), fmax(p, q), sqrt(p), 1 - p};
        result[i] = nan_mode == PROPAGATES && isnan(p + q) ? NAN : each[mode];
    }
    bool is_unary = mode >= HIPDNN_OP_TENSOR_SQRT;
    OK(hipdnnOpTensor(handle, operation, scalar(&c, 2), ARG(a), scalar(&c, -0.75), b.desc,
                      is_unary ? NULL : b.data, scalar(&c, beta), ARG(c)));
    expect_blend(&c, 1, result, beta, "c");
}
END_TEST

typedef struct reduction_case {
    hipdnnReduceTensorOp_t mode;
    shape a;
    int c_dims[MOST_DIMS];
    double beta;
    int index_bytes;
    hipdnnNanPropagation_t nan_mode;
} reduction_case;

#define MODE(name) HIPDNN_REDUCE_TENSOR_##name
static const reduction_case reductions[] = {
    {MODE(ADD), {{3, 4, 5, 6}, F16, NHWC}, {1, 4, 1, 1}, 0.5, 0, SKIPS},
    {MODE(MUL), {{3, 4, 5}, F64, NCHW}, {3, 4, 1}, 0, 0, SKIPS},
    {MODE(AVG), {{3, 4, 5}, F32, WITH_GAPS}, {1, 1, 1}, 0, 0, SKIPS},
    {MODE(NORM1), {{3, 4, 5}, F32, NCHW}, {3, 4, 5}, 1, 0, SKIPS},
    {MODE(NORM2), {{3, 4, 5}, F32, NCHW}, {3, 1, 5}, 0, 0, SKIPS},
    {MODE(MUL_NO_ZEROS), {{3, 4, 5}, F32, NCHW}, {3, 4, 1}, 0, 0, SKIPS},
    {MODE(MIN), {{3, 4, 5, 6}, F32, NCHW}, {3, 1, 5, 1}, 2, 4, SKIPS},
    {MODE(MAX), {{3, 4, 5, 6}, F32, NHWC}, {3, 1, 1, 1}, 0, 8, PROPAGATES},
    {MODE(AMAX), {{3, 200}, F16, NCHW}, {3, 1}, 0, 1, SKIPS},
    {MODE(MAX), {{2, 70000}, F32, NCHW}, {2, 1}, 0, 4, SKIPS},
    {MODE(MAX), {{3, 256, 2, 256}, F32, NCHW}, {3, 1, 2, 1}, 0, 2, PROPAGATES},
    {MODE(MIN), {{3, 4}, F32, NCHW}, {3, 4}, 0, 4, PROPAGATES},
};

/* `seen` elements have come before. */
static void fold(const reduction_case *r, double value, int seen, double *result, double *index) {
    double before = seen ? *result : r->mode == MODE(MUL) || r->mode == MODE(MUL_NO_ZEROS);
    switch (r->mode) {
    case MODE(ADD):
    case MODE(AVG): *result = before + value; break;
    case MODE(MUL): *result = before * value; break;
    case MODE(MUL_NO_ZEROS): *result = value != 0 ? before * value : before; break;
    case MODE(NORM1): *result = before + fabs(value); break;
    case MODE(NORM2): *result = hypot(before, value); break;
    default:
        value = r->mode == MODE(AMAX) ? fabs(value) : value;
        bool is_better = r->mode == MODE(MIN) ? value < before : value > before;
        if (isnan(value) != isnan(before))
            is_better = r->nan_mode == PROPAGATES ? isnan(value) : isnan(before);
        if (!seen || is_better)
            *result = value, *index = seen;
    }
}

START_TEST(reduce) {
    const reduction_case *r = &reductions[_i];
    tensor a = random_tensor(r->a), c = output_for(with_dims(r->a, r->c_dims), r->beta);
    /* Coarse values tie, and some are 0. */
    for (int i = 0; i < a.count; i++)
        a.values[i] = r->index_bytes && i % 97 == 0 && i < a.count / 2 ? NAN : round(4 * a.values[i]) / 4;
    /* The last place has all 16 bits set. */
    if (r->index_bytes == 2)
        a.values[a.count - 1] = 9;
    upload(&a);
    double *result = zeroes(c.count), *expected_indices = zeroes(c.count), *seen = zeroes(c.count);
    for (int i = 0; i < a.count; i++) {
        int j = matching(&a, i, &c);
        fold(r, a.values[i], (int)seen[j]++, &result[j], &expected_indices[j]);
    }
    for (int j = 0; r->mode == MODE(AVG) && j < c.count; j++)
        result[j] /= seen[j];

    void *reduction = NEW(ReduceTensor);
    hipdnnIndicesType_t type = r->index_bytes == 8   ? HIPDNN_64BIT_INDICES
                               : r->index_bytes == 2 ? HIPDNN_16BIT_INDICES
                               : r->index_bytes == 1 ? HIPDNN_8BIT_INDICES
                                                     : HIPDNN_32BIT_INDICES;
    OK(hipdnnSetReduceTensorDescriptor(reduction, r->mode, F32, r->nan_mode, r->index_bytes != 0, type));
    size_t workspace_bytes, index_bytes = (size_t)c.count * (size_t)r->index_bytes;
    OK(hipdnnGetReductionWorkspaceSize(handle, reduction, a.desc, c.desc, &workspace_bytes));
    char *indices = device_bytes(index_bytes);
    OK(hipdnnReduceTensor(handle, reduction, indices, index_bytes, device_bytes(workspace_bytes),
                          workspace_bytes, scalar(&c, -1.5), ARG(a), scalar(&c, r->beta), ARG(c)));
    expect_blend(&c, -1.5, result, r->beta, "c");
    for (int j = 0; r->index_bytes && j < c.count; j++) {
        int64_t index = 0;
        copy_to_host(&index, indices + j * r->index_bytes, (size_t)r->index_bytes);
        ck_assert_int_eq(index, (int64_t)expected_indices[j]);
    }
}
END_TEST

START_TEST(bad_arguments_are_refused) {
    tensor a = random_tensor((shape){{2, 300}, F32, NCHW}), c = random_tensor((shape){{2, 1}, F32, NCHW});
    const void *one = scalar(&c, 1);
    FAILS(hipdnnAddTensor(handle, one, ARG(a), one, ARG(c)), BAD_PARAM,
          "hipdnnAddTensor: a is [2,300] and c is [2,1]");
    FAILS(hipdnnAddTensor(NULL, one, ARG(c), one, ARG(a)), BAD_PARAM, "handle is NULL");
    FAILS(hipdnnAddTensor(handle, one, ARG(c), NULL, ARG(a)), BAD_PARAM, "beta is NULL");
    FAILS(hipdnnAddTensor(handle, one, c.desc, NULL, one, ARG(a)), BAD_PARAM, "a is NULL");
    FAILS(hipdnnScaleTensor(handle, NEW(Tensor), a.data, one), BAD_PARAM, "y_desc has not been set");
    FAILS(hipdnnSetTensor(handle, ARG(a), NULL), BAD_PARAM, "value is NULL");
    FAILS(hipdnnOpTensor(handle, a.desc, one, ARG(a), one, ARG(a), one, ARG(a)), BAD_PARAM,
          "not an OpTensor");
    void *overlapping = NEW(Tensor), *reduction = NEW(ReduceTensor);
    OK(hipdnnSetTensorNdDescriptor(overlapping, F32, 2, (int[]){2, 300}, (int[]){1, 1}));
    FAILS(hipdnnSetTensor(handle, overlapping, a.data, one), BAD_PARAM, "overlap");

    size_t bytes;
    OK(hipdnnSetReduceTensorDescriptor(reduction, MODE(MAX), F32, SKIPS, 1, HIPDNN_16BIT_INDICES));
    OK(hipdnnSetTensorNdDescriptor(overlapping, F32, 2, (int[]){2, 65537}, (int[]){1, 1}));
    FAILS(hipdnnGetReductionWorkspaceSize(handle, reduction, overlapping, c.desc, &bytes), NOT_SUPPORTED,
          "cannot count 65537");
    OK(hipdnnSetReduceTensorDescriptor(reduction, MODE(MAX), F32, SKIPS, 1, HIPDNN_8BIT_INDICES));
    FAILS(hipdnnGetReductionWorkspaceSize(handle, reduction, a.desc, c.desc, &bytes), NOT_SUPPORTED,
          "cannot count 300");
    OK(hipdnnSetReduceTensorDescriptor(reduction, MODE(MAX), F32, SKIPS, 1, HIPDNN_32BIT_INDICES));
    FAILS(hipdnnReduceTensor(handle, reduction, device_bytes(7), 7, NULL, 0, one, ARG(a), one, ARG(c)),
          BAD_PARAM, "and need 8");
    expect_values(&c, c.values, "c, which no call should have written");
}
END_TEST

Suite *test_suite(void) {
    TCase *tests;
    Suite *suite = classic_suite("tensors", &tests);
    ADD_CASES(tests, set_and_scale, filled);
    ADD_SAMPLED(tests, add, additions, 2);
    tcase_add_test(tests, one_handle_keeps_many_plans_apart);
    tcase_add_test(tests, pointers_need_only_the_alignment_of_an_element);
    ADD_SAMPLED(tests, operate, operations, 4);
    ADD_CASES(tests, reduce, reductions);
    tcase_add_test(tests, bad_arguments_are_refused);
    add_hiprtc_test(suite, 8);
    return suite;
}
