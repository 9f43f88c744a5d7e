#include "tests/miopen/client.h"

#include "lib/graph/json.h"
#include "lib/plan/plan.h"

#include <stdio.h>
#include <stdlib.h>

miopenHandle_t handle;

static hf_device *device;
static const char *log_path;
static struct {
    hf_arena arena;
    HF_LIST(descriptor) descriptors, operations;
    HF_LIST(tensor *) tensors;
    HF_LIST(void *) allocations;
    unsigned short random[3];
} test;

static const hf_dtype dtypes[] = {
    [miopenHalf] = HF_HALF,
    [miopenFloat] = HF_FLOAT,
    [miopenInt32] = HF_INT32,
    [miopenInt8] = HF_INT8,
    [miopenBFloat16] = HF_BFLOAT16,
    [miopenDouble] = HF_DOUBLE,
    [miopenFloat8_fnuz] = HF_FP8_E4M3_FNUZ,
    [miopenBFloat8_fnuz] = HF_FP8_E5M2_FNUZ,
    [miopenInt64] = HF_INT64,
};

void choose_device(void) {
    static hf_arena names;
    log_path = hf_arena_printf(&names, "%s/log", scratch_folder());
    setenv("HIPDNN_LOG_FILE", log_path, 1);
    setenv("HIPDNN_LOG_LEVEL", "error", 1);
    if (hf_device_open(NULL, &device) != HF_OK)
        return;
    printf("on %s\n", hf_device_name(device));
    fflush(stdout);
    /* A GPU's runtime does not survive a fork. */
    if (!strncmp(hf_device_name(device), "hip", 3) || !strncmp(hf_device_name(device), "cuda", 4))
        setenv("CK_FORK", "no", 1);
}

static void set_up(void) {
    memset(&test, 0, sizeof test);
    remove(log_path);
    assert_succeeds(miopenCreate(&handle));
}

static void tear_down(void) {
    for (int i = 0; i < test.descriptors.count; i++)
        assert_succeeds(miopenBackendDestroyDescriptor(test.descriptors.items[i]));
    for (int i = 0; i < test.allocations.count; i++)
        hf_device_free(device, test.allocations.items[i]);
    hf_arena_free(&test.arena);
    assert_succeeds(miopenDestroy(handle));
}

TCase *add_case(Suite *suite, const char *name) {
    TCase *made = tcase_create(name);
    tcase_add_checked_fixture(made, set_up, tear_down);
    tcase_set_timeout(made, 300);
    suite_add_tcase(suite, made);
    return made;
}

const char *last_message(void) {
    static char line[2100];
    line[0] = 0;
    FILE *log = fopen(log_path, "r");
    while (log && fgets(line, sizeof line, log))
        continue;
    if (log)
        fclose(log);
    return line;
}

descriptor unfinalized(miopenBackendDescriptorType_t kind, const setting *settings) {
    descriptor d;
    assert_succeeds(miopenBackendCreateDescriptor(kind, &d));
    HF_PUSH(&test.arena, test.descriptors, d);
    for (const setting *s = settings; s && s->count; s++)
        if (s->values)
            assert_succeeds(miopenBackendSetAttribute(d, s->name, s->type, s->count, (void *)s->values));
    return d;
}

descriptor finalized(miopenBackendDescriptorType_t kind, const setting *settings) {
    descriptor d = unfinalized(kind, settings);
    assert_succeeds(miopenBackendFinalize(d));
    return d;
}

void destroy(descriptor d) {
    for (int i = 0; i < test.descriptors.count; i++)
        if (test.descriptors.items[i] == d)
            test.descriptors.items[i] = NULL;
    assert_succeeds(miopenBackendDestroyDescriptor(d));
}

shape channels_last(shape dense) {
    int64_t stride = dense.dims[1];
    for (int axis = dense.rank - 1; axis > 1; stride *= dense.dims[axis--])
        dense.strides[axis] = stride;
    dense.strides[0] = stride;
    dense.strides[1] = 1;
    return dense;
}

double *numbers(int count) {
    return HF_NEW(&test.arena, double, count);
}

double *snapshot(const tensor *t) {
    return memcpy(numbers(t->count), t->values, (size_t)t->count * sizeof(double));
}

static void *allocate(size_t size) {
    void *memory;
    assert_ok(hf_device_allocate(device, size, &memory));
    HF_PUSH(&test.arena, test.allocations, memory);
    return memory;
}

static size_t bytes_of(const tensor *t) {
    return (size_t)t->count * (size_t)hf_dtype_bytes(dtypes[t->type]);
}

/* Uids go down in large steps, so that they have nothing in common with the library's own. */
static tensor *new_tensor(miopenDataType_t type, shape dims, bool is_virtual) {
    tensor *t = HF_NEW(&test.arena, tensor, 1);
    *t = (tensor){
        .uid = (INT64_C(3) - test.tensors.count) * 10000000000, .type = type, .shape = dims, .count = 1};
    for (int axis = dims.rank - 1; axis >= 0; t->count *= (int)dims.dims[axis--])
        t->shape.strides[axis] = dims.strides[axis] ? dims.strides[axis] : t->count;
    t->descriptor =
        DESCRIBE(TENSOR, INTEGER(TENSOR_UNIQUE_ID, t->uid), MODE(TENSOR_DATA_TYPE, DATA_TYPE, type),
                 LIST(TENSOR_DIMENSIONS, INT64, dims.rank, dims.dims),
                 LIST(TENSOR_STRIDES, INT64, dims.rank, t->shape.strides),
                 LIST(TENSOR_IS_VIRTUAL, BOOLEAN, 1, &is_virtual));
    if (!is_virtual) {
        t->values = numbers(t->count);
        t->memory = allocate(bytes_of(t));
    }
    HF_PUSH(&test.arena, test.tensors, t);
    return t;
}

static hf_number to_type(const tensor *t, double value) {
    return hf_number_convert((hf_number){.real = value}, HF_DOUBLE, dtypes[t->type]);
}

static double from_type(const tensor *t, hf_number number) {
    return hf_number_convert(number, dtypes[t->type], HF_DOUBLE).real;
}

tensor *input(miopenDataType_t type, shape dims) {
    tensor *t = new_tensor(type, dims, false);
    double range = hf_dtype_describe(dtypes[type])->is_floating ? 1 : 9;
    for (int i = 0; i < t->count; i++)
        t->values[i] = from_type(t, to_type(t, range * (2 * erand48(test.random) - 1)));
    return t;
}

tensor *scalar(miopenDataType_t type, double value) {
    tensor *t = new_tensor(type, DIMS(1, 1, 1, 1), false);
    t->values[0] = from_type(t, to_type(t, value));
    return t;
}

tensor *output(miopenDataType_t type, shape dims) {
    tensor *t = new_tensor(type, dims, false);
    for (int i = 0; i < t->count; i++)
        t->values[i] = NAN;
    return t;
}

tensor *virtual_tensor(miopenDataType_t type, shape dims) {
    return new_tensor(type, dims, true);
}

const descriptor *descriptor_of(const tensor *t) {
    return t ? &t->descriptor : NULL;
}

void add_operation(descriptor operation) {
    HF_PUSH(&test.arena, test.operations, operation);
}

descriptor pointwise_mode(miopenPointwiseMode_t mode) {
    return DESCRIBE(POINTWISE, MODE(POINTWISE_MODE, POINTWISE_MODE, mode),
                    MODE(POINTWISE_MATH_PREC, DATA_TYPE, miopenFloat));
}

tensor *pointwise(miopenPointwiseMode_t mode, tensor *x, tensor *b, tensor *y) {
    y = y ? y : virtual_tensor(miopenFloat, x->shape);
    ADD(POINTWISE, LINK(OPERATION_POINTWISE_PW_DESCRIPTOR, pointwise_mode(mode)),
        PORT(OPERATION_POINTWISE_XDESC, x), PORT(OPERATION_POINTWISE_BDESC, b),
        PORT(OPERATION_POINTWISE_YDESC, y));
    return y;
}

tensor *matmul(tensor *a, tensor *b, tensor *c) {
    descriptor parameters = DESCRIBE(MATMUL, MODE(MATMUL_COMP_TYPE, DATA_TYPE, miopenFloat));
    ADD(MATMUL, LINK(OPERATION_MATMUL_DESC, parameters), PORT(OPERATION_MATMUL_ADESC, a),
        PORT(OPERATION_MATMUL_BDESC, b), PORT(OPERATION_MATMUL_CDESC, c));
    return c;
}

tensor *reduction(miopenReduceTensorOp_t mode, tensor *x, tensor *y) {
    descriptor parameters = DESCRIBE(REDUCTION, MODE(REDUCTION_OPERATOR, REDUCTION_OPERATOR_TYPE, mode),
                                     MODE(REDUCTION_COMP_TYPE, DATA_TYPE, miopenFloat));
    ADD(REDUCTION, LINK(OPERATION_REDUCTION_DESC, parameters), PORT(OPERATION_REDUCTION_XDESC, x),
        PORT(OPERATION_REDUCTION_YDESC, y));
    return y;
}

tensor *reshape(tensor *x, tensor *y) {
    ADD(RESHAPE, PORT(OPERATION_RESHAPE_XDESC, x), PORT(OPERATION_RESHAPE_YDESC, y));
    return y;
}

/* The operations are shuffled, since their order must not matter. */
descriptor take_graph(void) {
    descriptor *items = test.operations.items;
    int count = test.operations.count;
    for (int i = count - 1; i > 0; i--) {
        int other = (int)(nrand48(test.random) % (i + 1));
        descriptor moved = items[i];
        items[i] = items[other];
        items[other] = moved;
    }
    test.operations.count = 0;
    return unfinalized(
        KIND(OPERATIONGRAPH),
        SETTINGS(HANDLE(OPERATIONGRAPH_HANDLE), LIST(OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, count, items)));
}

descriptor plan_of(descriptor graph) {
    assert_succeeds(miopenBackendFinalize(graph));
    descriptor engine =
        DESCRIBE(ENGINE, LINK(ENGINE_OPERATION_GRAPH, graph), INTEGER(ENGINE_GLOBAL_INDEX, 0));
    descriptor config = DESCRIBE(ENGINECFG, LINK(ENGINECFG_ENGINE, engine));
    return DESCRIBE(EXECUTION_PLAN, HANDLE(EXECUTION_PLAN_HANDLE),
                    LINK(EXECUTION_PLAN_ENGINE_CONFIG, config));
}

static void *element_of(const tensor *t, char *bytes, int index) {
    int64_t offset = 0;
    for (int axis = t->shape.rank - 1; axis >= 0; index /= (int)t->shape.dims[axis--])
        offset += index % t->shape.dims[axis] * t->shape.strides[axis];
    return bytes + offset * hf_dtype_bytes(dtypes[t->type]);
}

descriptor pack_for(descriptor plan) {
    int64_t *uids = HF_NEW(&test.arena, int64_t, test.tensors.count), count = 0;
    void **pointers = HF_NEW(&test.arena, void *, test.tensors.count);
    for (int i = 0; i < test.tensors.count; i++) {
        const tensor *t = test.tensors.items[i];
        if (!t->memory)
            continue;
        char *bytes = HF_NEW(&test.arena, char, bytes_of(t));
        for (int j = 0; j < t->count; j++)
            hf_number_write(dtypes[t->type], to_type(t, t->values[j]), element_of(t, bytes, j));
        assert_ok(hf_device_upload(device, t->memory, bytes, bytes_of(t), NULL));
        uids[count] = t->uid;
        pointers[count++] = t->memory;
    }
    void *workspace = workspace_of(plan) ? allocate((size_t)workspace_of(plan)) : NULL;
    return DESCRIBE(VARIANT_PACK, LIST(VARIANT_PACK_UNIQUE_IDS, INT64, count, uids),
                    LIST(VARIANT_PACK_DATA_POINTERS, VOID_PTR, count, pointers),
                    LIST(VARIANT_PACK_WORKSPACE, VOID_PTR, 1, &workspace));
}

void download(void) {
    for (int i = 0; i < test.tensors.count; i++) {
        const tensor *t = test.tensors.items[i];
        if (!t->memory)
            continue;
        char *bytes = HF_NEW(&test.arena, char, bytes_of(t));
        assert_ok(hf_device_download(device, bytes, t->memory, bytes_of(t), NULL));
        for (int j = 0; j < t->count; j++)
            t->values[j] = from_type(t, hf_number_read(dtypes[t->type], element_of(t, bytes, j)));
    }
}

void execute(descriptor plan) {
    assert_succeeds(miopenBackendExecute(handle, plan, pack_for(plan)));
    download();
}

descriptor run(void) {
    descriptor plan = plan_of(take_graph());
    execute(plan);
    return plan;
}

const char *json_of(descriptor plan) {
    const miopenBackendAttributeName_t name = MIOPEN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION;
    int64_t size;
    assert_succeeds(miopenBackendGetAttribute(plan, name, MIOPEN_TYPE_CHAR, 0, &size, &(char){0}));
    char *json = HF_NEW(&test.arena, char, size);
    assert_succeeds(miopenBackendGetAttribute(plan, name, MIOPEN_TYPE_CHAR, size, &size, json));
    return json;
}

int64_t workspace_of(descriptor plan) {
    int64_t bytes, count;
    assert_succeeds(miopenBackendGetAttribute(plan, MIOPEN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                              MIOPEN_TYPE_INT64, 1, &count, &bytes));
    return bytes;
}

int count_kernels(descriptor plan, const char *target, const char *template_name) {
    const char *json = json_of(plan);
    hf_graph *graph;
    hf_target parsed;
    hf_explanation explanation;
    assert_ok(hf_graph_from_json(json, strlen(json), &graph));
    assert_ok(hf_graph_validate(graph));
    assert_ok(hf_target_parse(target, &parsed));
    assert_ok(hf_plan_explain(&parsed, graph, &explanation));
    int count = 0;
    for (int i = 0; i < explanation.blueprint.launch_count; i++)
        count += strstr(explanation.blueprint.launches[i].template_name, template_name) != NULL;
    hf_explanation_free(&explanation);
    hf_graph_destroy(graph);
    return count;
}

void expect_values(const tensor *t, const double *expected, const char *what) {
    const hf_dtype_info *type = hf_dtype_describe(dtypes[t->type]);
    double largest = 0;
    for (int i = 0; i < t->count; i++)
        largest = isfinite(expected[i]) ? fmax(largest, fabs(expected[i])) : largest;
    double tolerance = type->is_floating ? largest * (0x1p-16 + ldexp(1, -type->precision)) : 0;
    for (int i = 0; i < t->count; i++) {
        double found = t->values[i];
        if (!(isnan(expected[i]) ? isnan(found)
                                 : found == expected[i] || fabs(found - expected[i]) <= tolerance))
            ck_abort_msg("%s: element %d is %.9g, not %.9g", what, i, found, expected[i]);
    }
}

void expect_blend(const tensor *t, double alpha, double *result, double beta, const double *before,
                  const char *what) {
    for (int i = 0; i < t->count; i++)
        result[i] = alpha * result[i] + (beta != 0 ? beta * before[i] : 0);
    expect_values(t, result, what);
}

double *differentiate(formula *forward, const void *context, tensor *x, const tensor *dy) {
    const double step = 0x1p-20;
    double *gradient = numbers(x->count), *above = numbers(dy->count), *below = numbers(dy->count);
    for (int i = 0; i < x->count; i++) {
        double middle = x->values[i];
        x->values[i] = middle + step;
        forward(context, above);
        x->values[i] = middle - step;
        forward(context, below);
        x->values[i] = middle;
        for (int j = 0; j < dy->count; j++)
            gradient[i] += dy->values[j] * (above[j] - below[j]) / (2 * step);
    }
    return gradient;
}
