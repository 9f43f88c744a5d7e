/* Jobs on MIOpen's graph API: the dense layer, through a plan and through that plan's JSON. */
#include "lib/base/status.h"
#include "tests/stress/dense_layer.h"
#include "tests/stress/job.h"

#include <miopen/miopen.h>
#include <string.h>

typedef miopenBackendDescriptor_t descriptor;

enum { X = 1, W, Y, PRODUCT };

static _Thread_local miopenHandle_t handle;
static _Thread_local descriptor owned[32];
static _Thread_local int owned_count;

/* The thread that prepares a crowd owns these. */
static struct {
    miopenHandle_t handle;
    descriptor plan;
} common;
static _Thread_local bool is_borrowing;

#define SET(to, name, type, ...)                                                                             \
    STEP(miopenBackendSetAttribute(to, MIOPEN_ATTR_##name, MIOPEN_TYPE_##type, __VA_ARGS__))
#define LINK(to, name, child) SET(to, name, BACKEND_DESCRIPTOR, 1, &(child))
#define GET(from, name, type, ...)                                                                           \
    STEP(miopenBackendGetAttribute(from, MIOPEN_ATTR_##name, MIOPEN_TYPE_##type, __VA_ARGS__))
#define CREATE(type) create(MIOPEN_BACKEND_##type##_DESCRIPTOR)

void clean_up_job(void) {
    while (owned_count > 0)
        EXPECT(miopenBackendDestroyDescriptor(owned[--owned_count]) == miopenStatusSuccess);
    EXPECT(!handle || is_borrowing || miopenDestroy(handle) == miopenStatusSuccess);
    handle = NULL;
    memset((void *)owned, 0, sizeof owned);
}

bool blames_the_caller(int status) {
    return status == miopenStatusBadParm;
}

static descriptor create(miopenBackendDescriptorType_t type) {
    EXPECT(owned_count < HF_COUNT(owned));
    STEP(miopenBackendCreateDescriptor(type, &owned[owned_count]));
    return owned[owned_count++];
}

static descriptor finalized(descriptor made) {
    STEP(miopenBackendFinalize(made));
    return made;
}

static descriptor matrix(int64_t uid, int64_t rows, int64_t columns) {
    descriptor made = CREATE(TENSOR);
    SET(made, TENSOR_UNIQUE_ID, INT64, 1, &uid);
    SET(made, TENSOR_DATA_TYPE, DATA_TYPE, 1, &(miopenDataType_t){miopenFloat});
    SET(made, TENSOR_DIMENSIONS, INT64, 3, (int64_t[]){1, rows, columns});
    SET(made, TENSOR_STRIDES, INT64, 3, (int64_t[]){rows * columns, columns, 1});
    SET(made, TENSOR_IS_VIRTUAL, BOOLEAN, 1, &(bool){uid == PRODUCT});
    return finalized(made);
}

static descriptor matmul(descriptor a, descriptor b, descriptor c) {
    descriptor settings = CREATE(MATMUL), made = CREATE(OPERATION_MATMUL);
    SET(settings, MATMUL_COMP_TYPE, DATA_TYPE, 1, &(miopenDataType_t){miopenFloat});
    finalized(settings);
    LINK(made, OPERATION_MATMUL_DESC, settings);
    LINK(made, OPERATION_MATMUL_ADESC, a);
    LINK(made, OPERATION_MATMUL_BDESC, b);
    LINK(made, OPERATION_MATMUL_CDESC, c);
    return finalized(made);
}

static descriptor relu(descriptor x, descriptor y) {
    descriptor settings = CREATE(POINTWISE), made = CREATE(OPERATION_POINTWISE);
    SET(settings, POINTWISE_MODE, POINTWISE_MODE, 1, &(miopenPointwiseMode_t){MIOPEN_POINTWISE_RELU_FWD});
    SET(settings, POINTWISE_MATH_PREC, DATA_TYPE, 1, &(miopenDataType_t){miopenFloat});
    finalized(settings);
    LINK(made, OPERATION_POINTWISE_PW_DESCRIPTOR, settings);
    LINK(made, OPERATION_POINTWISE_XDESC, x);
    LINK(made, OPERATION_POINTWISE_YDESC, y);
    return finalized(made);
}

static descriptor plan_dense_layer(void) {
    descriptor x = matrix(X, ROWS, DEPTH), w = matrix(W, DEPTH, COLUMNS), y = matrix(Y, ROWS, COLUMNS);
    descriptor product = matrix(PRODUCT, ROWS, COLUMNS);
    descriptor operations[] = {matmul(x, w, product), relu(product, y)};
    descriptor graph = CREATE(OPERATIONGRAPH), heuristic = CREATE(ENGINEHEUR), configuration;
    SET(graph, OPERATIONGRAPH_HANDLE, HANDLE, 1, &handle);
    SET(graph, OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, 2, operations);
    finalized(graph);
    LINK(heuristic, ENGINEHEUR_OPERATION_GRAPH, graph);
    SET(heuristic, ENGINEHEUR_MODE, HEUR_MODE, 1, &(miopenBackendHeurMode_t){MIOPEN_HEUR_MODE_A});
    finalized(heuristic);
    GET(heuristic, ENGINEHEUR_RESULTS, BACKEND_DESCRIPTOR, 1, &(int64_t){0}, &configuration);
    descriptor plan = CREATE(EXECUTION_PLAN);
    SET(plan, EXECUTION_PLAN_HANDLE, HANDLE, 1, &handle);
    LINK(plan, EXECUTION_PLAN_ENGINE_CONFIG, configuration);
    return finalized(plan);
}

static descriptor through_json(descriptor plan) {
    char json[8192];
    int64_t size;
    GET(plan, EXECUTION_PLAN_JSON_REPRESENTATION, CHAR, sizeof json, &size, json);
    expect_same_each_time(json, (size_t)size);
    descriptor loaded = CREATE(EXECUTION_PLAN);
    SET(loaded, EXECUTION_PLAN_HANDLE, HANDLE, 1, &handle);
    SET(loaded, EXECUTION_PLAN_JSON_REPRESENTATION, CHAR, size, json);
    return finalized(loaded);
}

static void run(descriptor plan) {
    char room[64 << 10];
    dense_layer solved = solved_dense_layer(), data = solved;
    memset(data.y, -1, sizeof data.y);
    int64_t workspace_bytes;
    GET(plan, EXECUTION_PLAN_WORKSPACE_SIZE, INT64, 1, &(int64_t){0}, &workspace_bytes);
    EXPECT((size_t)workspace_bytes <= sizeof room);
    descriptor pack = CREATE(VARIANT_PACK);
    SET(pack, VARIANT_PACK_UNIQUE_IDS, INT64, 3, (int64_t[]){X, W, Y});
    SET(pack, VARIANT_PACK_DATA_POINTERS, VOID_PTR, 3, (void *[]){data.x, data.w, data.y});
    SET(pack, VARIANT_PACK_WORKSPACE, VOID_PTR, 1, (void *[]){room});
    finalized(pack);
    STEP(miopenBackendExecute(handle, plan, pack));
    expect_results(data.y, solved.y, ROWS * COLUMNS);
}

static void plan_and_run(void) {
    STEP(miopenCreate(&handle));
    descriptor plan = plan_dense_layer();
    run(plan);
    forget_cache_in_memory();
    run(through_json(plan));
}

static void prepare_common_plan(void) {
    STEP(miopenCreate(&handle));
    common.handle = handle;
    common.plan = plan_dense_layer();
}

static void use_common_plan(void) {
    handle = common.handle, is_borrowing = true;
    run(common.plan);
    run(through_json(common.plan));
}

const sweep sweeps[] = {
    {"allocations", plan_and_run, "cpu", FAULT_ALLOCATION, true},
    {"sqlite", plan_and_run, "cpu", FAULT_SQLITE_CALL, false},
    {"clang", plan_and_run, "cpu", FAULT_COMPILER, false},
    {"hip", plan_and_run, "hip", FAULT_RUNTIME, false},
    {0},
};

const crowd crowds[] = {
    {"own_handles", plan_and_run, "cpu", NULL, false},
    {"one_handle", use_common_plan, "cpu", prepare_common_plan, true},
    {0},
};
