#include "lib/reference/philox.h"
#include "tests/miopen/results.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { BATCHES = 3, M = 5, N = 7, K = 6 };

START_TEST(matmul_takes_b_either_way) {
    tensor *a = input(miopenHalf, DIMS(BATCHES, M, K)),
           *b = input(miopenHalf, _i ? DIMS(1, N, K) : DIMS(1, K, N));
    tensor *c = matmul(a, b, output(miopenFloat, DIMS(BATCHES, M, N)));
    run();
    double *expected = numbers(c->count);
    for (int i = 0; i < c->count; i++)
        for (int k = 0; k < K; k++)
            expected[i] += a->values[i / N * K + k] * b->values[_i ? i % N * K + k : k * N + i % N];
    expect_values(c, expected, "C");
}
END_TEST

static tensor *sizes_of(double first, double second, double third) {
    tensor *sizes = input(miopenInt32, DIMS(BATCHES, 1, 1));
    memcpy(sizes->values, (double[]){first, second, third}, BATCHES * sizeof(double));
    return sizes;
}

START_TEST(matmul_overrides_its_sizes) {
    tensor *a = input(miopenFloat, DIMS(BATCHES, M, K)), *b = input(miopenFloat, DIMS(BATCHES, K, N)),
           *c = output(miopenFloat, DIMS(BATCHES, M, N));
    tensor *rows = sizes_of(M, 2, 4), *columns = sizes_of(3, N, 6), *depths = sizes_of(4, K, 0);
    a->values[K - 1] = b->values[(K - 1) * N] = a->values[(M + 3) * K] = NAN;
    descriptor parameters =
        DESCRIBE(MATMUL, MODE(MATMUL_COMP_TYPE, DATA_TYPE, miopenFloat), FLOAT(MATMUL_PADDING_VALUE, -3));
    ADD(MATMUL, LINK(OPERATION_MATMUL_DESC, parameters), PORT(OPERATION_MATMUL_ADESC, a),
        PORT(OPERATION_MATMUL_BDESC, b), PORT(OPERATION_MATMUL_CDESC, c),
        PORT(OPERATION_MATMUL_GEMM_M_OVERRIDE_DESC, rows),
        PORT(OPERATION_MATMUL_GEMM_N_OVERRIDE_DESC, columns),
        PORT(OPERATION_MATMUL_GEMM_K_OVERRIDE_DESC, depths));
    run();
    double *expected = numbers(c->count);
    for (int i = 0; i < c->count; i++) {
        int batch = i / (M * N), row = i / N % M, column = i % N;
        for (int k = 0; k < depths->values[batch]; k++)
            expected[i] += a->values[i / N * K + k] * b->values[(batch * K + k) * N + column];
        if (row >= rows->values[batch] || column >= columns->values[batch])
            expected[i] = -3;
    }
    expect_values(c, expected, "C");
}
END_TEST

START_TEST(all_reductions) {
    enum { MODES = MIOPEN_REDUCE_TENSOR_NORM2 + 1 };
    tensor *x = input(miopenFloat, DIMS(M, N)), *y[MODES];
    for (int mode = 0; mode < MODES; mode++)
        y[mode] = reduction(mode, x, output(miopenFloat, DIMS(M, 1)));
    run();
    double expected[MODES][M];
    for (int row = 0; row < M; row++) {
        double sum = 0, product = 1, least = INFINITY, most = -INFINITY, magnitudes = 0, squares = 0;
        for (const double *v = &x->values[row * N]; v < &x->values[(row + 1) * N]; v++) {
            sum += *v, product *= *v, magnitudes += fabs(*v), squares += *v * *v;
            least = fmin(least, *v), most = fmax(most, *v);
        }
        const double results[] = {sum,     product,    least,        most, fmax(most, -least),
                                  sum / N, magnitudes, sqrt(squares)};
        for (int mode = 0; mode < MODES; mode++)
            expected[mode][row] = results[mode];
    }
    for (int mode = 0; mode < MODES; mode++)
        expect_values(y[mode], expected[mode], "reduction");
}
END_TEST

START_TEST(reshape_transposes_only_with_swapped_strides) {
    tensor *x = input(miopenFloat, DIMS(2, M, N)),
           *regrouped = reshape(x, output(miopenFloat, DIMS(2, N, M)));
    tensor *transposed = reshape(x, output(miopenFloat, (shape){3, {2, N, M}, {M * N, 1, N}}));
    run();
    double *expected = numbers(x->count);
    for (int i = 0; i < x->count; i++)
        expected[i] = x->values[i / (M * N) * M * N + i % M * N + i / M % N];
    expect_values(transposed, expected, "transpose");
    expect_values(regrouped, x->values, "reshape");
}
END_TEST

/* The longer list has more inputs than one node takes. */
START_TEST(concat_joins_its_inputs) {
    enum { MOST = 46, WIDTH = 4 };
    int count = _i ? MOST : 3;
    tensor *pieces[] = {input(miopenFloat, DIMS(2, WIDTH)), input(miopenFloat, DIMS(2, WIDTH)),
                        input(miopenFloat, DIMS(2, WIDTH))};
    tensor *y = output(miopenFloat, DIMS(2, count * WIDTH));
    descriptor inputs[MOST];
    for (int i = 0; i < count; i++)
        inputs[i] = pieces[i % 3]->descriptor;
    ADD(CONCAT, INTEGER(OPERATION_CONCAT_AXIS, 1),
        LIST(OPERATION_CONCAT_INPUT_DESCS, BACKEND_DESCRIPTOR, count, inputs),
        PORT(OPERATION_CONCAT_OUTPUT_DESC, y));
    run();
    double *expected = numbers(y->count);
    for (int i = 0; i < y->count; i++)
        expected[i] = pieces[i / WIDTH % count % 3]->values[i / WIDTH / count * WIDTH + i % WIDTH];
    expect_values(y, expected, "concat");
}
END_TEST

START_TEST(concat_refuses_an_input_with_its_outputs_pointer) {
    tensor *head = input(miopenFloat, DIMS(2, 4)), *tail = input(miopenFloat, DIMS(3, 4)),
           *y = output(miopenFloat, DIMS(5, 4));
    head->memory = y->memory;
    ADD(CONCAT, INTEGER(OPERATION_CONCAT_AXIS, 0), INTEGER(OPERATION_CONCAT_INPLACE_INDEX, 0),
        LIST(OPERATION_CONCAT_INPUT_DESCS, BACKEND_DESCRIPTOR, 2,
             ((descriptor[]){head->descriptor, tail->descriptor})),
        PORT(OPERATION_CONCAT_OUTPUT_DESC, y));
    descriptor plan = plan_of(take_graph());
    assert_refused(miopenBackendExecute(handle, plan, pack_for(plan)), miopenStatusBadParm,
                   "has the pointer of");
}
END_TEST

static double uniform_at(uint64_t seed, uint32_t offset, int place) {
    return (hf_philox((hf_philox_block){{(uint32_t)place / 4, 0, offset, 0}}, seed).words[place % 4] >> 8) *
           0x1p-24;
}

START_TEST(all_distributions) {
    const int64_t baked_seed = INT64_C(0x123456789abcdef1);
    tensor *seed = scalar(miopenInt64, 77), *offset = scalar(miopenInt64, 5), *y[3];
    for (int kind = 0; kind < 3; kind++) {
        descriptor rng = DESCRIBE(
            RNG, MODE(RNG_DISTRIBUTION, RNG_DISTRIBUTION, kind), DOUBLE(RNG_BERNOULLI_DIST_PROBABILITY, 0.25),
            DOUBLE(RNG_UNIFORM_DIST_MINIMUM, -2), DOUBLE(RNG_UNIFORM_DIST_MAXIMUM, 3),
            DOUBLE(RNG_NORMAL_DIST_MEAN, 1), DOUBLE(RNG_NORMAL_DIST_STANDARD_DEVIATION, 0.5));
        y[kind] = output(miopenFloat, DIMS(4, 16));
        setting seeding = kind ? (setting)PORT(OPERATION_RNG_SEED, seed)
                               : (setting)LIST(OPERATION_RNG_SEED, INT64, 1, &baked_seed);
        ADD(RNG, LINK(OPERATION_RNG_DESC, rng), PORT(OPERATION_RNG_YDESC, y[kind]), seeding,
            PORT(OPERATION_RNG_OFFSET_DESC, kind ? offset : NULL));
    }
    run();
    double expected[3][64];
    for (int i = 0; i < 64; i++) {
        double radius = sqrt(-2 * log(1 - uniform_at(77, 5, i & ~1))),
               angle = 2 * M_PI * uniform_at(77, 5, i | 1);
        expected[MIOPEN_RNG_DISTRIBUTION_BERNOULLI][i] = uniform_at((uint64_t)baked_seed, 0, i) < 0.25;
        expected[MIOPEN_RNG_DISTRIBUTION_UNIFORM][i] = -2 + 5 * uniform_at(77, 5, i);
        expected[MIOPEN_RNG_DISTRIBUTION_NORMAL][i] = 1 + 0.5 * radius * (i % 2 ? sin(angle) : cos(angle));
    }
    for (int kind = 0; kind < 3; kind++)
        expect_values(y[kind], expected[kind], "rng");
}
END_TEST

START_TEST(statistics_are_sums_of_channels) {
    tensor *x = input(miopenHalf, DIMS(2, 3, 4, 5)), *sum = output(miopenFloat, DIMS(1, 3, 1, 1)),
           *squares = output(miopenFloat, DIMS(1, 3, 1, 1));
    ADD(GEN_STATS, MODE(OPERATION_GENSTATS_MATH_PREC, DATA_TYPE, miopenFloat),
        PORT(OPERATION_GENSTATS_XDESC, x), PORT(OPERATION_GENSTATS_SUMDESC, sum),
        PORT(OPERATION_GENSTATS_SQSUMDESC, squares));
    run();
    double expected[2][3] = {0};
    for (int i = 0; i < x->count; i++) {
        expected[0][i / 20 % 3] += x->values[i];
        expected[1][i / 20 % 3] += x->values[i] * x->values[i];
    }
    expect_values(sum, expected[0], "sum");
    expect_values(squares, expected[1], "sum of squares");
}
END_TEST

typedef struct waiter {
    descriptor plan, pack;
    miopenStatus_t status;
    atomic_bool is_done;
} waiter;

static void *execute_waiter(void *context) {
    waiter *w = context;
    w->status = miopenBackendExecute(handle, w->plan, w->pack);
    w->is_done = true;
    return NULL;
}

static void add_signal(miopenSignalMode_t mode, tensor *flag, int64_t value, tensor *x, tensor *y) {
    ADD(SIGNAL, MODE(OPERATION_SIGNAL_MODE, SIGNAL_MODE, mode), PORT(OPERATION_SIGNAL_FLAGDESC, flag),
        INTEGER(OPERATION_SIGNAL_VALUE, value), PORT(OPERATION_SIGNAL_XDESC, x),
        PORT(OPERATION_SIGNAL_YDESC, y));
}

static descriptor through_json(descriptor plan) {
    const char *json = json_of(plan);
    return DESCRIBE(EXECUTION_PLAN, HANDLE(EXECUTION_PLAN_HANDLE),
                    LIST(EXECUTION_PLAN_JSON_REPRESENTATION, CHAR, (int64_t)strlen(json), json));
}

START_TEST(a_wait_sees_what_was_written_before_the_set) {
    tensor *flag = scalar(miopenInt64, 0), *x = input(miopenFloat, DIMS(16));
    tensor *sent = output(miopenFloat, DIMS(16)), *received = output(miopenFloat, DIMS(16));
    add_signal(MIOPEN_SIGNAL_SET, flag, 41, NULL, NULL);
    descriptor wrong_value = through_json(plan_of(take_graph()));
    add_signal(MIOPEN_SIGNAL_SET, flag, 42, x, sent);
    descriptor sender = plan_of(take_graph());
    add_signal(MIOPEN_SIGNAL_WAIT, flag, 42, sent, received);
    waiter w = {.plan = through_json(plan_of(take_graph()))};
    w.pack = pack_for(w.plan);

    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, execute_waiter, &w), 0);
    miopenStatus_t first = miopenBackendExecute(handle, wrong_value, w.pack);
    usleep(50000);
    bool ended_early = w.is_done;
    miopenStatus_t second = miopenBackendExecute(handle, sender, w.pack);
    pthread_join(thread, NULL);
    assert_succeeds(first | second | w.status);
    ck_assert(!ended_early);
    download();
    ck_assert_double_eq(flag->values[0], 42);
    expect_values(received, x->values, "the signal's Y");
}
END_TEST

START_TEST(a_graph_waits_computes_and_sets) {
    tensor *ready = scalar(miopenInt64, 0), *done = scalar(miopenInt64, 0), *x = input(miopenFloat, DIMS(16));
    tensor *received = virtual_tensor(miopenFloat, x->shape), *y = output(miopenFloat, x->shape);
    add_signal(MIOPEN_SIGNAL_SET, ready, 1, NULL, NULL);
    descriptor sender = plan_of(take_graph());
    add_signal(MIOPEN_SIGNAL_WAIT, ready, 1, x, received);
    add_signal(MIOPEN_SIGNAL_SET, done, 2, pointwise(MIOPEN_POINTWISE_NEG, received, NULL, y), NULL);
    waiter w = {.plan = through_json(plan_of(take_graph()))};
    w.pack = pack_for(w.plan);

    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, execute_waiter, &w), 0);
    usleep(50000);
    download();
    bool started_early = done->values[0] != 0 || !isnan(y->values[0]);
    miopenStatus_t sent = miopenBackendExecute(handle, sender, w.pack);
    pthread_join(thread, NULL);
    assert_succeeds(sent | w.status);
    ck_assert(!started_early);
    download();
    ck_assert_double_eq(done->values[0], 2);
    for (int i = 0; i < y->count; i++)
        ck_assert_double_eq(y->values[i], -x->values[i]);
}
END_TEST

void add_operation_tests(TCase *tests) {
    tcase_add_loop_test(tests, matmul_takes_b_either_way, 0, 2);
    tcase_add_test(tests, matmul_overrides_its_sizes);
    tcase_add_test(tests, all_reductions);
    tcase_add_test(tests, reshape_transposes_only_with_swapped_strides);
    tcase_add_loop_test(tests, concat_joins_its_inputs, 0, is_in_sample(1, 2) ? 2 : 1);
    tcase_add_test(tests, concat_refuses_an_input_with_its_outputs_pointer);
    tcase_add_test(tests, all_distributions);
    tcase_add_test(tests, statistics_are_sums_of_channels);
    tcase_add_test(tests, a_wait_sees_what_was_written_before_the_set);
    tcase_add_test(tests, a_graph_waits_computes_and_sets);
}
