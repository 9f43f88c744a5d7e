/* A client of libhipfuse_miopen.so on the device that HIPFUSE_DEVICE chooses. All that it makes lasts until
 * the test ends, and any error fails the test. */
#ifndef HF_TESTS_MIOPEN_CLIENT_H
#define HF_TESTS_MIOPEN_CLIENT_H

#include "tests/support/suite.h"

#include <math.h>
#include <miopen/miopen.h>

#define KIND(name) MIOPEN_BACKEND_##name##_DESCRIPTOR
typedef miopenBackendDescriptor_t descriptor;

extern miopenHandle_t handle;

/* Call it first, in test_suite. */
void choose_device(void);
TCase *add_case(Suite *suite, const char *name);

/* The last line of the library's log. */
const char *last_message(void);
#define assert_succeeds(call) ck_assert_msg((call) == miopenStatusSuccess, "%s", last_message())
#define assert_refused(call, status, words)                                                                  \
    do {                                                                                                     \
        ck_assert_int_eq(call, status);                                                                      \
        ck_assert_msg(strstr(last_message(), words), "no \"%s\" in: %s", words, last_message());             \
    } while (0)

/* One without values is left out. A list of them ends with a count of 0. */
typedef struct setting {
    miopenBackendAttributeName_t name;
    miopenBackendAttributeType_t type;
    int64_t count;
    const void *values;
} setting;

#define SETTINGS(...) ((const setting[]){__VA_ARGS__, {0}})
#define LIST(name, type, count, values) {MIOPEN_ATTR_##name, MIOPEN_TYPE_##type, count, values}
#define MODE(name, type, value) LIST(name, type, 1, &(int){value})
#define INTEGER(name, value) LIST(name, INT64, 1, &(int64_t){value})
#define INTEGERS(name, ...)                                                                                  \
    LIST(name, INT64, HF_COUNT(((int64_t[]){__VA_ARGS__})), ((int64_t[]){__VA_ARGS__}))
#define FLOAT(name, value) LIST(name, FLOAT, 1, &(float){value})
#define DOUBLE(name, value) LIST(name, DOUBLE, 1, &(double){value})
#define LINK(name, target) LIST(name, BACKEND_DESCRIPTOR, 1, &(descriptor){target})
#define PORT(name, tensor) LIST(name, BACKEND_DESCRIPTOR, 1, descriptor_of(tensor))
#define HANDLE(name) LIST(name, HANDLE, 1, &handle)

descriptor unfinalized(miopenBackendDescriptorType_t kind, const setting *settings);
descriptor finalized(miopenBackendDescriptorType_t kind, const setting *settings);
#define DESCRIBE(kind, ...) finalized(KIND(kind), SETTINGS(__VA_ARGS__))
/* Destroys it ahead of the test's end. */
void destroy(descriptor d);

typedef struct shape {
    int rank;
    int64_t dims[5], strides[5]; /* row-major if the strides are 0 */
} shape;

#define DIMS(...) ((shape){.rank = HF_COUNT(((int64_t[]){__VA_ARGS__})), .dims = {__VA_ARGS__}})
shape channels_last(shape dense);

typedef struct tensor {
    descriptor descriptor;
    int64_t uid;
    miopenDataType_t type;
    shape shape;
    int count;
    double *values; /* in row-major order: a run takes them, and leaves here what the memory then holds */
    void *memory;
} tensor;

/* Seeded values from -1 to 1, or from -9 to 9 for integers. */
tensor *input(miopenDataType_t type, shape dims);
tensor *scalar(miopenDataType_t type, double value);
/* Filled with NaN. */
tensor *output(miopenDataType_t type, shape dims);
tensor *virtual_tensor(miopenDataType_t type, shape dims);
const descriptor *descriptor_of(const tensor *t);
double *numbers(int count);
double *snapshot(const tensor *t);

/* These add to the graph that is being built. */
void add_operation(descriptor operation);
#define ADD(kind, ...) add_operation(DESCRIBE(OPERATION_##kind, __VA_ARGS__))
descriptor pointwise_mode(miopenPointwiseMode_t mode);
tensor *pointwise(miopenPointwiseMode_t mode, tensor *x, tensor *b, tensor *y);
tensor *matmul(tensor *a, tensor *b, tensor *c);
tensor *reduction(miopenReduceTensorOp_t mode, tensor *x, tensor *y);
tensor *reshape(tensor *x, tensor *y);

/* Ends the graph that is being built, and leaves it unfinalized. */
descriptor take_graph(void);
descriptor plan_of(descriptor graph);
/* Of all the test's tensors, with their values uploaded. */
descriptor pack_for(descriptor plan);
void download(void);
void execute(descriptor plan);
/* Plans and executes the graph that is being built, and gives the plan. */
descriptor run(void);

const char *json_of(descriptor plan);
int64_t workspace_of(descriptor plan);
/* The launches of the plan's graph on a target, that run this template, or any for "". */
int count_kernels(descriptor plan, const char *target, const char *template_name);

/* Allows the rounding of the tensor's type, and 2^-16 for the arithmetic, of the largest finite value. */
void expect_values(const tensor *t, const double *expected, const char *what);
/* The same for alpha result + beta before, which overwrites the result. */
void expect_blend(const tensor *t, double alpha, double *result, double beta, const double *before,
                  const char *what);

/* A reference, which computes y from the values of its context's tensors. */
typedef void formula(const void *context, double *y);
/* The gradient of the sum of y dy with respect to x, by central differences. */
double *differentiate(formula *forward, const void *context, tensor *x, const tensor *dy);

#endif
