/* Jobs on hipDNN's backend API. */
#include "lib/base/status.h"
#include "tests/stress/dense_layer.h"
#include "tests/stress/job.h"

#include <hipfuse.h>
#include <string.h>

typedef hipdnnBackendDescriptor_t descriptor;

enum { X = 1, W, Y, PRODUCT };

static _Thread_local hipdnnHandle_t handle;
static _Thread_local descriptor owned[96];
static _Thread_local void *buffers[16];
static _Thread_local int owned_count, buffer_count;
static _Thread_local _Alignas(16) char saved[32 << 10];
static _Thread_local size_t saved_size;

/* The thread that prepares a crowd owns these. */
static struct {
    hipdnnHandle_t handle;
    descriptor graph, plan;
} common;
static _Thread_local bool is_borrowing;

#define SET(to, name, type, ...)                                                                             \
    STEP(hipdnnBackendSetAttribute(to, HIPDNN_ATTR_##name, HIPDNN_TYPE_##type, __VA_ARGS__))
#define LINK(to, name, child) SET(to, name, BACKEND_DESCRIPTOR, 1, (descriptor[]){child})
#define GET(from, name, type, most, values)                                                                  \
    STEP(hipdnnBackendGetAttribute(from, HIPDNN_ATTR_##name, HIPDNN_TYPE_##type, most, &(int64_t){0}, values))
#define CREATE(type) create(HIPDNN_BACKEND_##type##_DESCRIPTOR)

void clean_up_job(void) {
    while (owned_count > 0)
        EXPECT(hipdnnBackendDestroyDescriptor(owned[--owned_count]) == HIPDNN_STATUS_SUCCESS);
    while (buffer_count > 0)
        EXPECT(hipfuseFree(handle, buffers[--buffer_count]) == HIPDNN_STATUS_SUCCESS);
    EXPECT(!handle || is_borrowing || hipdnnDestroy(handle) == HIPDNN_STATUS_SUCCESS);
    handle = NULL;
    memset((void *)owned, 0, sizeof owned);
}

bool blames_the_caller(int status) {
    return strstr(hipdnnGetErrorString((hipdnnStatus_t)status), "BAD_PARAM");
}

static descriptor own(descriptor made) {
    EXPECT(owned_count < HF_COUNT(owned));
    return owned[owned_count++] = made;
}

static descriptor create(hipdnnBackendDescriptorType_t type) {
    descriptor made;
    STEP(hipdnnBackendCreateDescriptor(type, &made));
    return own(made);
}

static descriptor finalized(descriptor made) {
    STEP(hipdnnBackendFinalize(made));
    return made;
}

static descriptor on_handle(descriptor graph) {
    SET(graph, OPERATIONGRAPH_HANDLE, HANDLE, 1, &handle);
    return finalized(graph);
}

static descriptor matrix(int64_t uid, const char *name, int64_t rows, int64_t columns) {
    descriptor made = CREATE(TENSOR);
    SET(made, TENSOR_UNIQUE_ID, INT64, 1, &uid);
    SET(made, TENSOR_NAME_EXT, CHAR, (int64_t)strlen(name), name);
    SET(made, TENSOR_DATA_TYPE, DATA_TYPE, 1, &(hipdnnDataType_t){HIPDNN_DATA_FLOAT});
    SET(made, TENSOR_DIMENSIONS, INT64, 2, (int64_t[]){rows, columns});
    SET(made, TENSOR_STRIDES, INT64, 2, (int64_t[]){columns, 1});
    SET(made, TENSOR_IS_VIRTUAL, BOOLEAN, 1, &(bool){uid == PRODUCT});
    return finalized(made);
}

static descriptor describe_dense_layer(void) {
    descriptor x = matrix(X, "x", ROWS, DEPTH), w = matrix(W, "poids \xc3\xa9lagu\xc3\xa9s", DEPTH, COLUMNS);
    descriptor y = matrix(Y, "y", ROWS, COLUMNS), product = matrix(PRODUCT, "product", ROWS, COLUMNS);
    descriptor matmul = CREATE(OPERATION_MATMUL), relu = CREATE(OPERATION_POINTWISE);
    SET(matmul, MATMUL_COMP_TYPE, DATA_TYPE, 1, &(hipdnnDataType_t){HIPDNN_DATA_FLOAT});
    LINK(matmul, OPERATION_MATMUL_ADESC, x);
    LINK(matmul, OPERATION_MATMUL_BDESC, w);
    LINK(matmul, OPERATION_MATMUL_CDESC, product);
    SET(relu, POINTWISE_MODE, POINTWISE_MODE, 1, &(hipdnnPointwiseMode_t){HIPDNN_POINTWISE_RELU_FWD});
    SET(relu, POINTWISE_MATH_PREC, DATA_TYPE, 1, &(hipdnnDataType_t){HIPDNN_DATA_FLOAT});
    LINK(relu, OPERATION_POINTWISE_IN_0_EXT, product);
    LINK(relu, OPERATION_POINTWISE_OUT_0_EXT, y);
    descriptor graph = CREATE(OPERATIONGRAPH), operations[] = {finalized(matmul), finalized(relu)};
    SET(graph, OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, 2, operations);
    SET(graph, OPERATIONGRAPH_IS_OVERRIDE_SHAPE_ENABLED_EXT, BOOLEAN, 1, &(bool){true});
    return on_handle(graph);
}

static descriptor from_json(const char *json) {
    descriptor graph;
    STEP(hipdnnBackendCreateAndDeserializeJsonGraph_ext(&graph, json, strlen(json)));
    return on_handle(own(graph));
}

static descriptor through_json(descriptor graph) {
    STEP(hipdnnBackendGetSerializedJsonGraph_ext(graph, sizeof saved, &saved_size, saved));
    expect_same_each_time(saved, saved_size);
    return from_json(saved);
}

static descriptor through_binary(descriptor graph) {
    STEP(hipdnnBackendGetSerializedBinaryGraph_ext(graph, sizeof saved, &saved_size, (uint8_t *)saved));
    STEP(hipdnnBackendCreateAndDeserializeGraph_ext(&graph, (uint8_t *)saved, saved_size));
    return on_handle(own(graph));
}

/* `knob`, unless it is NULL, is set to 1. */
static descriptor plan_for(descriptor graph, const char *knob) {
    descriptor heuristic = CREATE(ENGINEHEUR), configuration = CREATE(ENGINECFG);
    LINK(heuristic, ENGINEHEUR_OPERATION_GRAPH, graph);
    SET(heuristic, ENGINEHEUR_MODE, HEUR_MODE, 1, &(hipdnnBackendHeurMode_t){HIPDNN_HEUR_MODE_FALLBACK});
    finalized(heuristic);
    int64_t count = 0;
    STEP(hipdnnBackendGetAttribute(heuristic, HIPDNN_ATTR_ENGINEHEUR_RESULTS, HIPDNN_TYPE_BACKEND_DESCRIPTOR,
                                   1, &count, &configuration));
    EXPECT(count == 1);
    if (knob) {
        descriptor choice = CREATE(KNOB_CHOICE);
        SET(choice, KNOB_CHOICE_KNOB_TYPE, CHAR, (int64_t)strlen(knob), knob);
        SET(choice, KNOB_CHOICE_KNOB_VALUE, INT64, 1, &(int64_t){1});
        finalized(choice);
        LINK(configuration, ENGINECFG_KNOB_CHOICES, choice);
    }
    finalized(configuration);
    descriptor plan = CREATE(EXECUTION_PLAN);
    LINK(plan, EXECUTION_PLAN_ENGINE_CONFIG, configuration);
    return finalized(plan);
}

static void *device_memory(size_t size) {
    EXPECT(buffer_count < HF_COUNT(buffers));
    STEP(hipfuseMalloc(handle, &buffers[buffer_count], size));
    return buffers[buffer_count++];
}

static void run(descriptor plan, int64_t rows, size_t misalignment) {
    dense_layer solved = solved_dense_layer(), data = solved;
    memset(data.y, -1, sizeof data.y);
    int64_t workspace_bytes;
    GET(plan, EXECUTION_PLAN_WORKSPACE_SIZE, INT64, 1, &workspace_bytes);
    char *start = (char *)device_memory(sizeof data + misalignment) + misalignment;
    void *workspace = device_memory((size_t)workspace_bytes);
    void *pointers[] = {start, start + offsetof(dense_layer, w), start + offsetof(dense_layer, y)};
    descriptor pack = CREATE(VARIANT_PACK);
    SET(pack, VARIANT_PACK_UNIQUE_IDS, INT64, 3, (int64_t[]){X, W, Y});
    SET(pack, VARIANT_PACK_DATA_POINTERS, VOID_PTR, 3, pointers);
    SET(pack, VARIANT_PACK_WORKSPACE, VOID_PTR, 1, &workspace);
    if (rows != ROWS) {
        SET(pack, VARIANT_PACK_OVERRIDE_UNIQUE_IDS_EXT, INT64, 2, (int64_t[]){X, Y});
        SET(pack, VARIANT_PACK_OVERRIDE_LENGTHS_EXT, INT64, 2, (int64_t[]){2, 2});
        SET(pack, VARIANT_PACK_OVERRIDE_SHAPES_EXT, INT64, 4, (int64_t[]){rows, DEPTH, rows, COLUMNS});
        SET(pack, VARIANT_PACK_OVERRIDE_STRIDES_EXT, INT64, 4, (int64_t[]){DEPTH, 1, COLUMNS, 1});
    }
    finalized(pack);
    STEP(hipfuseMemcpyToDevice(handle, start, &data, sizeof data));
    STEP(hipdnnBackendExecute(handle, plan, pack));
    STEP(hipfuseMemcpyToHost(handle, &data, start, sizeof data));
    expect_results(data.y, solved.y, (int)rows * COLUMNS);
}

static void run_timed(descriptor plan) {
    descriptor timer = create(HIPDNN_BACKEND_PROFILING_CONTROL_EXT);
    SET(timer, PROFILING_HANDLE_EXT, HANDLE, 1, &handle);
    SET(timer, PROFILING_START_EXT, BOOLEAN, 1, &(bool){true});
    run(plan, ROWS, 0);
    SET(timer, PROFILING_STOP_EXT, BOOLEAN, 1, &(bool){true});
    finalized(timer);
}

static void plan_and_run(void) {
    STEP(hipdnnCreate(&handle));
    descriptor graph = describe_dense_layer(), plan = plan_for(graph, NULL), loaded;
    run_timed(plan);
    run(plan, ROWS, sizeof(float));
    run(plan, ROWS - 1, 0);
    STEP(hipdnnBackendGetSerializedBinaryGraphAndPlan_ext(graph, plan, sizeof saved, &saved_size,
                                                          (uint8_t *)saved));
    STEP(hipdnnBackendCreateAndDeserializeExecutionPlan_ext(handle, &loaded, (uint8_t *)saved, saved_size));
    run(own(loaded), ROWS, 0);
    forget_cache_in_memory();
    run(plan_for(through_binary(through_json(graph)), NULL), ROWS, 0);
}

static void store_and_find(void) {
    STEP(hipdnnCreate(&handle));
    descriptor graph = describe_dense_layer();
    run(plan_for(graph, NULL), ROWS, 0);
    forget_cache_in_memory();
    run(plan_for(graph, NULL), ROWS, 0);
}

static void prepare_common_plan(void) {
    STEP(hipdnnCreate(&handle));
    common.handle = handle;
    common.graph = describe_dense_layer();
    common.plan = plan_for(common.graph, NULL);
}

/* The threads race to be the first that needs each of the plan's variants. */
static void use_common_plan(void) {
    handle = common.handle, is_borrowing = true;
    run(common.plan, ROWS - 1, 0);
    run(common.plan, ROWS, sizeof(float));
    run_timed(common.plan);
    run(plan_for(common.graph, NULL), ROWS, 0);
    run(plan_for(through_json(common.graph), NULL), ROWS, 0);
}

static void tune_and_run(void) {
    STEP(hipdnnCreate(&handle));
    run(plan_for(describe_dense_layer(), "global.benchmarking"), ROWS, 0);
}

/* Its numbers and strings are long enough that a reader must make room for them. */
static const char permuted_norm[] =
    "{\"name\": \"a normalization of permuted rows\", \"compute_data_type\": \"float\","
    " \"io_data_type\": \"float\", \"intermediate_data_type\": \"float\", \"tensors\": ["
    "{\"uid\": 1, \"data_type\": \"float\", \"dims\": [64, 8], \"strides\": [8, 1]},"
    "{\"uid\": 2, \"data_type\": \"float\", \"dims\": [8, 64], \"strides\": [64, 1], \"virtual\": true},"
    "{\"uid\": 3, \"data_type\": \"float\", \"dims\": [1, 64], \"strides\": [64, 1]},"
    "{\"uid\": 4, \"data_type\": \"double\", \"dims\": [1], \"strides\": [1],"
    " \"value\": 12345678901234567890123456789012345678901234567890123456789012345678901234567890e-85},"
    "{\"uid\": 5, \"data_type\": \"float\", \"dims\": [8, 64], \"strides\": [64, 1]}], \"nodes\": ["
    "{\"type\": \"CustomOpAttributes\", \"compute_data_type\": \"float\","
    " \"custom_op_id\": \"hipfuse.permute\", \"input_tensor_uids\": [1], \"output_tensor_uids\": [2],"
    " \"data\": [123, 34, 97, 120, 101, 115, 34, 58, 91, 49, 44, 48, 93, 125]},"
    "{\"type\": \"RMSNormAttributes\", \"compute_data_type\": \"float\", \"forward_phase\": \"INFERENCE\","
    " \"inputs\": {\"x_tensor_uid\": 2, \"scale_tensor_uid\": 3, \"epsilon_tensor_uid\": 4},"
    " \"outputs\": {\"y_tensor_uid\": 5}}]}";

static void read_and_explain(void) {
    STEP(hipdnnCreate(&handle));
    descriptor graph = through_json(through_binary(from_json(permuted_norm))), operations[2];
    GET(graph, OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, 2, operations);
    own(operations[0]), own(operations[1]);
    STEP(hipfuseExplainGraph(graph, "gfx942", sizeof saved, &saved_size, saved));
    expect_same_each_time(saved, saved_size);

    descriptor described = CREATE(DEVICEPROP), loaded = CREATE(DEVICEPROP);
    SET(described, DEVICEPROP_HANDLE, HANDLE, 1, &handle);
    finalized(described);
    GET(described, DEVICEPROP_JSON_REPRESENTATION, CHAR, sizeof saved, saved);
    SET(loaded, DEVICEPROP_JSON_REPRESENTATION, CHAR, (int64_t)strlen(saved), saved);
    finalized(loaded);
    GET(loaded, DEVICEPROP_JSON_REPRESENTATION, CHAR, sizeof saved, saved);
    expect_same_each_time(saved, strlen(saved));
}

const sweep sweeps[] = {
    {"allocations", plan_and_run, "cpu", FAULT_ALLOCATION, true},
    {"allocations_reading", read_and_explain, "cpu", FAULT_ALLOCATION, true},
    {"allocations_tuning", tune_and_run, "cuda", FAULT_ALLOCATION, false},
    {"sqlite_allocations", store_and_find, "cpu", FAULT_SQLITE_ALLOCATION, false},
    {"sqlite", plan_and_run, "cpu", FAULT_SQLITE_CALL, true},
    {"clang", plan_and_run, "cpu", FAULT_COMPILER, false},
    {"hiprtc", store_and_find, "hip", FAULT_COMPILER, false},
    {"nvrtc", store_and_find, "cuda", FAULT_COMPILER, false},
    {"loader", plan_and_run, "cpu", FAULT_RUNTIME, true},
    {"hip", plan_and_run, "hip", FAULT_RUNTIME, false},
    {"cuda", plan_and_run, "cuda", FAULT_RUNTIME, false},
    {"cuda_tuning", tune_and_run, "cuda", FAULT_RUNTIME, false},
    {0},
};

const crowd crowds[] = {
    {"own_handles", plan_and_run, "cpu", NULL, true},
    {"one_handle", use_common_plan, "cpu", prepare_common_plan, true},
    {"reading", read_and_explain, "cpu", NULL, true},
    {"own_handles_cuda", plan_and_run, "cuda", NULL, false},
    {"one_handle_hip", use_common_plan, "hip", prepare_common_plan, false},
    {0},
};
