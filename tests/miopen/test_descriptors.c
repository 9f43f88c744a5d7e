/* Attributes, ownership and bad arguments. */
#include "tests/miopen/client.h"

#define ATTR(name) MIOPEN_ATTR_##name
#define TYPE(name) MIOPEN_TYPE_##name

static bool is_covered[ATTR(OPERATION_RNG_OFFSET_DESC) + 1];

static size_t size_of(miopenBackendAttributeType_t type) {
    switch (type) {
    case TYPE(BOOLEAN):
    case TYPE(CHAR): return 1;
    case TYPE(FRACTION): return sizeof(miopenFraction_t);
    case TYPE(HANDLE):
    case TYPE(INT64):
    case TYPE(DOUBLE):
    case TYPE(VOID_PTR):
    case TYPE(BACKEND_DESCRIPTOR): return sizeof(int64_t);
    default: return sizeof(int);
    }
}

static void expect_settings(descriptor d, const setting *settings) {
    for (const setting *s = settings; s->count; s++) {
        int64_t count = -1;
        void *found = numbers(2 * (int)s->count);
        assert_succeeds(miopenBackendGetAttribute(d, s->name, s->type, s->count, &count, found));
        ck_assert_int_eq(count, s->count);
        ck_assert_msg(!memcmp(found, s->values, (size_t)count * size_of(s->type)), "attribute %d differs",
                      s->name);
        is_covered[s->name] = true;
    }
}

static descriptor round_trip(miopenBackendDescriptorType_t kind, const setting *settings) {
    descriptor d = finalized(kind, settings);
    expect_settings(d, settings);
    return d;
}

static void expect_empty(descriptor d, miopenBackendAttributeName_t name, miopenBackendAttributeType_t type) {
    int64_t count = -1;
    assert_succeeds(miopenBackendGetAttribute(d, name, type, 1, &count, numbers(1)));
    ck_assert_int_eq(count, 0);
    is_covered[name] = true;
}

static miopenStatus_t set(descriptor d, setting s) {
    return miopenBackendSetAttribute(d, s.name, s.type, s.count, (void *)s.values);
}

static descriptor link_in(descriptor d, miopenBackendAttributeName_t name) {
    descriptor found = NULL;
    int64_t count;
    assert_succeeds(miopenBackendGetAttribute(d, name, TYPE(BACKEND_DESCRIPTOR), 1, &count, &found));
    ck_assert_int_eq(count, 1);
    is_covered[name] = true;
    return found;
}

static tensor *some(void) {
    return input(miopenFloat, DIMS(2, 4));
}

#define SET(d, ...) set(d, (setting)__VA_ARGS__)
#define ROUND_TRIP(kind, ...) round_trip(KIND(kind), SETTINGS(__VA_ARGS__))
#define ANY(name) PORT(OPERATION_##name, some())
#define TWO(name)                                                                                            \
    LIST(OPERATION_##name, BACKEND_DESCRIPTOR, 2, ((descriptor[]){some()->descriptor, some()->descriptor}))
#define BLEND(operation) FLOAT(OPERATION_##operation##_ALPHA, 2), DOUBLE(OPERATION_##operation##_BETA, 0.1)

static void cover_windows(void) {
    descriptor c = ROUND_TRIP(
        CONVOLUTION, MODE(CONVOLUTION_COMP_TYPE, DATA_TYPE, miopenDouble),
        MODE(CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, miopenDepthwise), INTEGER(CONVOLUTION_SPATIAL_DIMS, 2),
        INTEGERS(CONVOLUTION_DILATIONS, 1, 2), INTEGERS(CONVOLUTION_FILTER_STRIDES, 3, 4),
        INTEGERS(CONVOLUTION_PRE_PADDINGS, 5, 6), INTEGERS(CONVOLUTION_POST_PADDINGS, 7, 8));
    ROUND_TRIP(OPERATION_CONVOLUTION_FORWARD, LINK(OPERATION_CONVOLUTION_FORWARD_CONV_DESC, c),
               ANY(CONVOLUTION_FORWARD_X), ANY(CONVOLUTION_FORWARD_W), ANY(CONVOLUTION_FORWARD_Y),
               BLEND(CONVOLUTION_FORWARD));
    ROUND_TRIP(OPERATION_CONVOLUTION_BACKWARD_DATA, LINK(OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, c),
               ANY(CONVOLUTION_BWD_DATA_DX), ANY(CONVOLUTION_BWD_DATA_W), ANY(CONVOLUTION_BWD_DATA_DY),
               BLEND(CONVOLUTION_BWD_DATA));
    ROUND_TRIP(OPERATION_CONVOLUTION_BACKWARD_FILTER, LINK(OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, c),
               ANY(CONVOLUTION_BWD_FILTER_X), ANY(CONVOLUTION_BWD_FILTER_DW), ANY(CONVOLUTION_BWD_FILTER_DY),
               BLEND(CONVOLUTION_BWD_FILTER));
    descriptor r = ROUND_TRIP(
        RESAMPLE, MODE(RESAMPLE_MODE, RESAMPLE_MODE, MIOPEN_RESAMPLE_MAXPOOL),
        MODE(RESAMPLE_COMP_TYPE, DATA_TYPE, miopenHalf),
        MODE(RESAMPLE_NAN_PROPAGATION, NAN_PROPOGATION, MIOPEN_NOT_PROPAGATE_NAN),
        MODE(RESAMPLE_PADDING_MODE, PADDING_MODE, MIOPEN_NEG_INF_PAD), INTEGER(RESAMPLE_SPATIAL_DIMS, 1),
        LIST(RESAMPLE_WINDOW_DIMS, FRACTION, 1, (&(miopenFraction_t){5, 1})), INTEGER(RESAMPLE_STRIDES, 2),
        INTEGER(RESAMPLE_PRE_PADDINGS, 3), INTEGER(RESAMPLE_POST_PADDINGS, 4));
    ROUND_TRIP(OPERATION_RESAMPLE_FWD, LINK(OPERATION_RESAMPLE_FWD_DESC, r), ANY(RESAMPLE_FWD_XDESC),
               ANY(RESAMPLE_FWD_YDESC), ANY(RESAMPLE_FWD_IDXDESC), BLEND(RESAMPLE_FWD));
    ROUND_TRIP(OPERATION_RESAMPLE_BWD, LINK(OPERATION_RESAMPLE_BWD_DESC, r), ANY(RESAMPLE_BWD_XDESC),
               ANY(RESAMPLE_BWD_YDESC), ANY(RESAMPLE_BWD_IDXDESC), ANY(RESAMPLE_BWD_DXDESC),
               ANY(RESAMPLE_BWD_DYDESC), BLEND(RESAMPLE_BWD));
}

static void cover_arithmetic(void) {
    descriptor p = ROUND_TRIP(POINTWISE, MODE(POINTWISE_MODE, POINTWISE_MODE, MIOPEN_POINTWISE_BINARY_SELECT),
                              MODE(POINTWISE_MATH_PREC, DATA_TYPE, miopenInt32),
                              MODE(POINTWISE_NAN_PROPAGATION, NAN_PROPOGATION, MIOPEN_PROPAGATE_NAN),
                              FLOAT(POINTWISE_RELU_LOWER_CLIP, 2), DOUBLE(POINTWISE_RELU_UPPER_CLIP, 3.1),
                              FLOAT(POINTWISE_RELU_LOWER_CLIP_SLOPE, 4), FLOAT(POINTWISE_ELU_ALPHA, 5),
                              FLOAT(POINTWISE_SOFTPLUS_BETA, 6), FLOAT(POINTWISE_SWISH_BETA, 7),
                              INTEGER(POINTWISE_AXIS, 8));
    ROUND_TRIP(OPERATION_POINTWISE, LINK(OPERATION_POINTWISE_PW_DESCRIPTOR, p), ANY(POINTWISE_XDESC),
               ANY(POINTWISE_BDESC), ANY(POINTWISE_TDESC), ANY(POINTWISE_YDESC),
               FLOAT(OPERATION_POINTWISE_ALPHA1, 2), FLOAT(OPERATION_POINTWISE_ALPHA2, 3));
    ROUND_TRIP(OPERATION_POINTWISE,
               LINK(OPERATION_POINTWISE_PW_DESCRIPTOR, pointwise_mode(MIOPEN_POINTWISE_GELU_BWD)),
               ANY(POINTWISE_XDESC), ANY(POINTWISE_DYDESC), ANY(POINTWISE_DXDESC));
    descriptor m =
        ROUND_TRIP(MATMUL, MODE(MATMUL_COMP_TYPE, DATA_TYPE, miopenFloat), DOUBLE(MATMUL_PADDING_VALUE, 9));
    ROUND_TRIP(OPERATION_MATMUL, LINK(OPERATION_MATMUL_DESC, m), ANY(MATMUL_ADESC), ANY(MATMUL_BDESC),
               ANY(MATMUL_CDESC), ANY(MATMUL_GEMM_M_OVERRIDE_DESC), ANY(MATMUL_GEMM_N_OVERRIDE_DESC),
               ANY(MATMUL_GEMM_K_OVERRIDE_DESC),
               INTEGER(OPERATION_MATMUL_IRREGULARLY_STRIDED_BATCH_COUNT, 0));
    descriptor r =
        ROUND_TRIP(REDUCTION, MODE(REDUCTION_OPERATOR, REDUCTION_OPERATOR_TYPE, MIOPEN_REDUCE_TENSOR_NORM2),
                   MODE(REDUCTION_COMP_TYPE, DATA_TYPE, miopenFloat));
    ROUND_TRIP(OPERATION_REDUCTION, LINK(OPERATION_REDUCTION_DESC, r), ANY(REDUCTION_XDESC),
               ANY(REDUCTION_YDESC));
    ROUND_TRIP(OPERATION_GEN_STATS, MODE(OPERATION_GENSTATS_MODE, GENSTATS_MODE, MIOPEN_GENSTATS_SUM_SQSUM),
               MODE(OPERATION_GENSTATS_MATH_PREC, DATA_TYPE, miopenFloat), ANY(GENSTATS_XDESC),
               ANY(GENSTATS_SUMDESC), ANY(GENSTATS_SQSUMDESC));
    ROUND_TRIP(OPERATION_NORM_FORWARD, MODE(OPERATION_NORM_FWD_MODE, NORM_MODE, MIOPEN_RMS_NORM),
               MODE(OPERATION_NORM_FWD_PHASE, NORM_FWD_PHASE, MIOPEN_NORM_FWD_TRAINING), ANY(NORM_FWD_XDESC),
               ANY(NORM_FWD_YDESC), ANY(NORM_FWD_MEAN_DESC), ANY(NORM_FWD_INV_VARIANCE_DESC),
               ANY(NORM_FWD_SCALE_DESC), ANY(NORM_FWD_BIAS_DESC), ANY(NORM_FWD_EPSILON_DESC),
               ANY(NORM_FWD_EXP_AVG_FACTOR_DESC), ANY(NORM_FWD_INPUT_RUNNING_MEAN_DESC),
               ANY(NORM_FWD_INPUT_RUNNING_VAR_DESC), ANY(NORM_FWD_OUTPUT_RUNNING_MEAN_DESC),
               ANY(NORM_FWD_OUTPUT_RUNNING_VAR_DESC), TWO(NORM_FWD_PEER_STAT_DESCS));
    ROUND_TRIP(OPERATION_NORM_BACKWARD, MODE(OPERATION_NORM_BWD_MODE, NORM_MODE, MIOPEN_GROUP_NORM),
               ANY(NORM_BWD_XDESC), ANY(NORM_BWD_DYDESC), ANY(NORM_BWD_DXDESC), ANY(NORM_BWD_MEAN_DESC),
               ANY(NORM_BWD_INV_VARIANCE_DESC), ANY(NORM_BWD_SCALE_DESC), ANY(NORM_BWD_EPSILON_DESC),
               ANY(NORM_BWD_DSCALE_DESC), ANY(NORM_BWD_DBIAS_DESC), TWO(NORM_BWD_PEER_STAT_DESCS));
}

static void cover_data(void) {
    ROUND_TRIP(TENSOR, INTEGER(TENSOR_UNIQUE_ID, INT64_MIN), MODE(TENSOR_DATA_TYPE, DATA_TYPE, miopenInt64),
               INTEGERS(TENSOR_DIMENSIONS, 2, 3), INTEGERS(TENSOR_STRIDES, 1, 2),
               LIST(TENSOR_IS_VIRTUAL, BOOLEAN, 1, &(bool){true}));
    ROUND_TRIP(OPERATION_RESHAPE, ANY(RESHAPE_XDESC), ANY(RESHAPE_YDESC));
    ROUND_TRIP(OPERATION_CONCAT, INTEGER(OPERATION_CONCAT_AXIS, 2), TWO(CONCAT_INPUT_DESCS),
               INTEGER(OPERATION_CONCAT_INPLACE_INDEX, 1), ANY(CONCAT_OUTPUT_DESC));
    ROUND_TRIP(OPERATION_SIGNAL, MODE(OPERATION_SIGNAL_MODE, SIGNAL_MODE, MIOPEN_SIGNAL_WAIT),
               INTEGER(OPERATION_SIGNAL_VALUE, 7), ANY(SIGNAL_FLAGDESC), ANY(SIGNAL_XDESC),
               ANY(SIGNAL_YDESC));
    descriptor r = ROUND_TRIP(RNG, MODE(RNG_DISTRIBUTION, RNG_DISTRIBUTION, MIOPEN_RNG_DISTRIBUTION_NORMAL),
                              DOUBLE(RNG_NORMAL_DIST_MEAN, 1), DOUBLE(RNG_NORMAL_DIST_STANDARD_DEVIATION, 2),
                              DOUBLE(RNG_UNIFORM_DIST_MINIMUM, 3), DOUBLE(RNG_UNIFORM_DIST_MAXIMUM, 4),
                              DOUBLE(RNG_BERNOULLI_DIST_PROBABILITY, 0.5));
    ROUND_TRIP(OPERATION_RNG, LINK(OPERATION_RNG_DESC, r), ANY(RNG_YDESC), ANY(RNG_SEED),
               ANY(RNG_OFFSET_DESC));
    ROUND_TRIP(OPERATION_RNG, LINK(OPERATION_RNG_DESC, r), ANY(RNG_YDESC),
               INTEGER(OPERATION_RNG_SEED, INT64_MAX));
    void *pointers[] = {&r, &handle};
    ROUND_TRIP(VARIANT_PACK, INTEGERS(VARIANT_PACK_UNIQUE_IDS, 9, 2),
               LIST(VARIANT_PACK_DATA_POINTERS, VOID_PTR, 2, pointers),
               LIST(VARIANT_PACK_WORKSPACE, VOID_PTR, 1, pointers));
}

static void cover_plans(void) {
    descriptor copy = DESCRIBE(OPERATION_RESHAPE, ANY(RESHAPE_XDESC), ANY(RESHAPE_YDESC));
    descriptor graph =
        ROUND_TRIP(OPERATIONGRAPH, HANDLE(OPERATIONGRAPH_HANDLE), LINK(OPERATIONGRAPH_OPS, copy));
    expect_settings(graph, SETTINGS(INTEGER(OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, 1)));
    descriptor heuristic = ROUND_TRIP(ENGINEHEUR, LINK(ENGINEHEUR_OPERATION_GRAPH, graph),
                                      MODE(ENGINEHEUR_MODE, HEUR_MODE, MIOPEN_HEUR_MODE_B),
                                      MODE(ENGINEHEUR_SM_COUNT_TARGET, INT32, 8));
    descriptor lent = link_in(link_in(heuristic, ATTR(ENGINEHEUR_RESULTS)), ATTR(ENGINECFG_ENGINE));
    const setting *of_engine = SETTINGS(LINK(ENGINE_OPERATION_GRAPH, graph), INTEGER(ENGINE_GLOBAL_INDEX, 0),
                                        MODE(ENGINE_SM_COUNT_TARGET, INT32, 8));
    expect_settings(lent, of_engine);
    descriptor engine = round_trip(KIND(ENGINE), of_engine);
    expect_empty(engine, ATTR(ENGINE_KNOB_INFO), TYPE(BACKEND_DESCRIPTOR));
    expect_empty(engine, ATTR(ENGINE_LAYOUT_INFO), TYPE(BACKEND_DESCRIPTOR));
    expect_empty(engine, ATTR(ENGINE_BEHAVIOR_NOTE), TYPE(BEHAVIOR_NOTE));
    expect_empty(engine, ATTR(ENGINE_NUMERICAL_NOTE), TYPE(NUMERICAL_NOTE));
    descriptor config =
        DESCRIBE(ENGINECFG, LINK(ENGINECFG_ENGINE, engine), LINK(ENGINECFG_KNOB_CHOICES, NULL));
    expect_empty(config, ATTR(ENGINECFG_KNOB_CHOICES), TYPE(BACKEND_DESCRIPTOR));
    expect_empty(config, ATTR(ENGINECFG_INTERMEDIATE_INFO), TYPE(BACKEND_DESCRIPTOR));
    descriptor plan =
        ROUND_TRIP(EXECUTION_PLAN, HANDLE(EXECUTION_PLAN_HANDLE), LINK(EXECUTION_PLAN_ENGINE_CONFIG, config),
                   INTEGERS(EXECUTION_PLAN_RUN_ONLY_INTERMEDIATE_UIDS, 4, 5));
    expect_empty(plan, ATTR(EXECUTION_PLAN_COMPUTED_INTERMEDIATE_UIDS), TYPE(INT64));
    const char *json = json_of(plan);
    descriptor loaded =
        ROUND_TRIP(EXECUTION_PLAN, HANDLE(EXECUTION_PLAN_HANDLE),
                   LIST(EXECUTION_PLAN_JSON_REPRESENTATION, CHAR, (int64_t)strlen(json) + 1, json));
    expect_settings(loaded, SETTINGS(INTEGER(EXECUTION_PLAN_WORKSPACE_SIZE, workspace_of(plan))));
}

START_TEST(every_attribute_is_read_back) {
    static const miopenBackendAttributeName_t all[] = {
#define ATTRIBUTE(kind, name, ...) MIOPEN_ATTR_##name,
#include "lib/miopen/attributes.def"
    };
    cover_windows();
    cover_arithmetic();
    cover_data();
    cover_plans();
    const miopenBackendAttributeName_t unimplemented[] = {
        ATTR(TENSOR_BYTE_ALIGNMENT),     ATTR(TENSOR_VECTOR_COUNT),    ATTR(TENSOR_VECTORIZED_DIMENSION),
        ATTR(TENSOR_IS_BY_VALUE),        ATTR(TENSOR_REORDERING_MODE), ATTR(TENSOR_RAGGED_OFFSET_DESC),
        ATTR(VARIANT_PACK_INTERMEDIATES)};
    for (int i = 0; i < HF_COUNT(unimplemented); i++) {
        descriptor d = unfinalized(
            unimplemented[i] == ATTR(VARIANT_PACK_INTERMEDIATES) ? KIND(VARIANT_PACK) : KIND(TENSOR), NULL);
        assert_refused(miopenBackendSetAttribute(d, unimplemented[i], TYPE(INT64), 1, numbers(1)),
                       miopenStatusNotImplemented, "not implemented");
        is_covered[unimplemented[i]] = true;
    }
    for (int i = 0; i < HF_COUNT(all); i++)
        ck_assert_msg(is_covered[all[i]], "attribute %d is not tested", all[i]);
}
END_TEST

START_TEST(defaults_and_partial_reads) {
    expect_settings(pointwise_mode(MIOPEN_POINTWISE_ADD),
                    SETTINGS(MODE(POINTWISE_NAN_PROPAGATION, NAN_PROPOGATION, MIOPEN_NOT_PROPAGATE_NAN),
                             DOUBLE(POINTWISE_RELU_LOWER_CLIP, 0),
                             FLOAT(POINTWISE_RELU_UPPER_CLIP, 0x1.fffffep127f),
                             FLOAT(POINTWISE_RELU_LOWER_CLIP_SLOPE, 0), DOUBLE(POINTWISE_ELU_ALPHA, 1),
                             FLOAT(POINTWISE_SOFTPLUS_BETA, 1), FLOAT(POINTWISE_SWISH_BETA, 1),
                             INTEGER(POINTWISE_AXIS, -1)));
    int64_t dims[] = {-1, -1}, count;
    assert_succeeds(
        miopenBackendGetAttribute(some()->descriptor, ATTR(TENSOR_DIMENSIONS), TYPE(INT64), 1, &count, dims));
    ck_assert(count == 2 && dims[0] == 2 && dims[1] == -1);
}
END_TEST

START_TEST(a_handle_keeps_its_stream) {
    miopenHandle_t other;
    miopenAcceleratorQueue_t given = (void *)numbers(1), found;
    assert_succeeds(miopenCreateWithStream(&other, given));
    assert_succeeds(miopenGetStream(other, &found));
    ck_assert_ptr_eq(found, given);
    assert_succeeds(miopenSetStream(other, NULL));
    assert_succeeds(miopenGetStream(other, &found));
    ck_assert_ptr_null(found);
    assert_succeeds(miopenDestroy(other));
}
END_TEST

START_TEST(a_heuristic_lends_its_results_and_a_plan_outlives_it) {
    tensor *x = some(), *y = reshape(x, some());
    descriptor graph = take_graph();
    assert_succeeds(miopenBackendFinalize(graph));
    descriptor heuristic = DESCRIBE(ENGINEHEUR, LINK(ENGINEHEUR_OPERATION_GRAPH, graph),
                                    MODE(ENGINEHEUR_MODE, HEUR_MODE, MIOPEN_HEUR_MODE_A));
    descriptor results[] = {graph, graph};
    int64_t count;
    assert_succeeds(miopenBackendGetAttribute(heuristic, ATTR(ENGINEHEUR_RESULTS), TYPE(BACKEND_DESCRIPTOR),
                                              0, &count, results));
    ck_assert(count == 1 && results[0] == graph);
    assert_succeeds(miopenBackendGetAttribute(heuristic, ATTR(ENGINEHEUR_RESULTS), TYPE(BACKEND_DESCRIPTOR),
                                              2, &count, results));
    ck_assert(count == 1 && results[0] != graph && results[1] == graph);
    assert_refused(miopenBackendDestroyDescriptor(results[0]), miopenStatusBadParm,
                   "belongs to its ENGINEHEUR");
    assert_succeeds(miopenBackendFinalize(results[0]));
    descriptor plan = DESCRIBE(EXECUTION_PLAN, HANDLE(EXECUTION_PLAN_HANDLE),
                               LINK(EXECUTION_PLAN_ENGINE_CONFIG, results[0]));
    destroy(heuristic);
    destroy(graph);
    destroy(x->descriptor);
    execute(plan);
    expect_values(y, x->values, "the copy");
}
END_TEST

START_TEST(initialize_repurposes_a_free_descriptor) {
    tensor *spare = some(), *used = reshape(some(), some());
    assert_refused(miopenBackendInitialize(used->descriptor, KIND(MATMUL), 1024), miopenStatusBadParm,
                   "refers to");
    assert_refused(miopenBackendInitialize(spare->descriptor, KIND(MATMUL), 1), miopenStatusBadParm,
                   "sizeInBytes");
    assert_refused(miopenBackendInitialize(spare->descriptor, KIND(KNOB_INFO), 1024),
                   miopenStatusUnsupportedOp, "cannot be created");
    expect_settings(spare->descriptor, SETTINGS(INTEGER(TENSOR_UNIQUE_ID, spare->uid)));
    assert_succeeds(miopenBackendInitialize(spare->descriptor, KIND(MATMUL), 1024));
    assert_refused(miopenBackendFinalize(spare->descriptor), miopenStatusBadParm,
                   "MATMUL_COMP_TYPE is not set");
    assert_succeeds(SET(spare->descriptor, MODE(MATMUL_COMP_TYPE, DATA_TYPE, miopenFloat)));
    assert_succeeds(miopenBackendFinalize(spare->descriptor));
}
END_TEST

#define assert_bad(call, words) assert_refused(call, miopenStatusBadParm, words)
#define FINALIZE(kind, ...) miopenBackendFinalize(unfinalized(KIND(kind), SETTINGS(__VA_ARGS__)))

START_TEST(bad_calls) {
    descriptor open = unfinalized(KIND(TENSOR), NULL), done = some()->descriptor,
               operation = unfinalized(KIND(OPERATION_RESHAPE), NULL);
    int64_t number;
    assert_bad(miopenCreate(NULL), "handle is NULL");
    assert_bad(miopenSetStream(NULL, NULL), "handle is NULL");
    assert_bad(miopenGetStream(handle, NULL), "stream is NULL");
    assert_bad(miopenBackendCreateDescriptor(KIND(TENSOR), NULL), "descriptor is NULL");
    assert_bad(miopenBackendFinalize(NULL), "descriptor is NULL");
    assert_bad(miopenBackendExecute(handle, NULL, done), "executionPlan is NULL");
    assert_bad(miopenBackendExecute(handle, done, done), "a TENSOR is given for the EXECUTION_PLAN");
    assert_refused(miopenBackendCreateDescriptor(KIND(KNOB_CHOICE), &open), miopenStatusUnsupportedOp,
                   "type 6");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
    assert_refused(miopenBackendCreateDescriptor(-1, &open), miopenStatusUnsupportedOp, "type -1");
    assert_bad(miopenBackendGetAttribute(done, ATTR(TENSOR_UNIQUE_ID), TYPE(INT64), 1, NULL, &number),
               "elementCount is NULL");
    assert_bad(miopenBackendGetAttribute(done, ATTR(TENSOR_DIMENSIONS), TYPE(INT64), 0, &number, NULL),
               "arrayOfElements is NULL");
    assert_bad(miopenBackendGetAttribute(done, ATTR(TENSOR_DIMENSIONS), TYPE(INT64), -1, &number, &number),
               "-1 elements");
    assert_refused(miopenBackendGetAttribute(open, ATTR(TENSOR_UNIQUE_ID), TYPE(INT64), 1, &number, &number),
                   miopenStatusNotInitialized, "not finalized");
    assert_refused(SET(done, INTEGER(TENSOR_UNIQUE_ID, 1)), miopenStatusNotInitialized, "already finalized");
    assert_refused(miopenBackendFinalize(done), miopenStatusNotInitialized, "already finalized");
    assert_bad(SET(open, FLOAT(TENSOR_UNIQUE_ID, 1)), "attribute type");
    assert_bad(SET(open, INTEGERS(TENSOR_UNIQUE_ID, 1, 2)), "2 elements");
    assert_bad(SET(open, LIST(TENSOR_DIMENSIONS, INT64, INT64_MAX, &number)), "elements");
    assert_bad(SET(open, LIST(TENSOR_DIMENSIONS, INT64, 1, NULL)), "is NULL");
    assert_bad(SET(open, MODE(TENSOR_DATA_TYPE, DATA_TYPE, 4)), "no value 4");
    assert_bad(SET(open, INTEGER(POINTWISE_AXIS, 1)), "no attribute of a TENSOR");
    assert_bad(SET(open, INTEGER(KNOB_INFO_STRIDE, 1)), "no descriptor has");
    assert_bad(SET(operation, LINK(OPERATION_RESHAPE_XDESC, open)), "not finalized");
    assert_bad(SET(operation, LINK(OPERATION_RESHAPE_XDESC, NULL)), "NULL descriptor");
    assert_bad(SET(unfinalized(KIND(POINTWISE), NULL), MODE(POINTWISE_MODE, POINTWISE_MODE, 50)),
               "no value 50");
    assert_bad(SET(unfinalized(KIND(OPERATIONGRAPH), NULL), LINK(OPERATIONGRAPH_OPS, done)),
               "does not take a TENSOR");
    assert_bad(SET(unfinalized(KIND(EXECUTION_PLAN), NULL), INTEGER(EXECUTION_PLAN_WORKSPACE_SIZE, 1)),
               "read-only");
}
END_TEST

#define TENSOR_HEAD INTEGER(TENSOR_UNIQUE_ID, 1), MODE(TENSOR_DATA_TYPE, DATA_TYPE, miopenFloat)
#define POOLING(mode, dims)                                                                                  \
    MODE(RESAMPLE_MODE, RESAMPLE_MODE, MIOPEN_RESAMPLE_##mode), INTEGER(RESAMPLE_SPATIAL_DIMS, dims),        \
        INTEGER(RESAMPLE_WINDOW_DIMS, 2), INTEGER(RESAMPLE_STRIDES, 2), INTEGER(RESAMPLE_PRE_PADDINGS, 1),   \
        INTEGER(RESAMPLE_POST_PADDINGS, 1)
#define STRIDE(...) LIST(RESAMPLE_STRIDES, FRACTION, 1, (&(miopenFraction_t){__VA_ARGS__}))
#define WORKSPACE LIST(VARIANT_PACK_WORKSPACE, VOID_PTR, 1, &(void *){NULL})
#define JSON(text)                                                                                           \
    HANDLE(EXECUTION_PLAN_HANDLE), LIST(EXECUTION_PLAN_JSON_REPRESENTATION, CHAR, sizeof(text), text)

START_TEST(bad_descriptors) {
    void *pointers[] = {&handle, &handle};
    assert_bad(FINALIZE(TENSOR, TENSOR_HEAD, INTEGERS(TENSOR_DIMENSIONS, 2, 2), INTEGER(TENSOR_STRIDES, 1)),
               "1 strides");
    assert_bad(FINALIZE(TENSOR, TENSOR_HEAD, INTEGER(TENSOR_DIMENSIONS, 0), INTEGER(TENSOR_STRIDES, 1)),
               "tensor 1");
    assert_refused(FINALIZE(TENSOR, TENSOR_HEAD, LIST(TENSOR_DIMENSIONS, INT64, 9, numbers(9)),
                            LIST(TENSOR_STRIDES, INT64, 9, numbers(9))),
                   miopenStatusUnsupportedOp, "the most is 8");
    assert_bad(FINALIZE(RESAMPLE, POOLING(MAXPOOL, 2)), "SPATIAL_DIMS is 2");
    assert_refused(FINALIZE(RESAMPLE, POOLING(AVGPOOL, 1),
                            MODE(RESAMPLE_PADDING_MODE, PADDING_MODE, MIOPEN_NEG_INF_PAD)),
                   miopenStatusUnsupportedOp, "includes padding");
    assert_refused(FINALIZE(RESAMPLE, POOLING(MAXPOOL, 1), STRIDE(1, 2)), miopenStatusUnsupportedOp,
                   "1/2; pooling needs whole numbers");
    assert_bad(FINALIZE(RESAMPLE, POOLING(NEAREST, 1), STRIDE(0, 2)), "STRIDES has 0/2; it must be positive");
    assert_refused(FINALIZE(RESAMPLE, POOLING(NEAREST, 1), STRIDE(1, INT64_MAX)), miopenStatusUnsupportedOp,
                   "over one denominator");
    descriptor resample = DESCRIBE(RESAMPLE, POOLING(BILINEAR, 1), STRIDE(2, 4));
    expect_settings(resample, SETTINGS(STRIDE(2, 4)));
    int64_t whole;
    assert_bad(miopenBackendGetAttribute(resample, ATTR(RESAMPLE_STRIDES), TYPE(INT64), 1, &whole, &whole),
               "holds 2/4");
    resample = unfinalized(KIND(RESAMPLE), NULL);
    assert_bad(SET(resample, STRIDE(1, 0)), "denominator");
    assert_bad(FINALIZE(RNG, DOUBLE(RNG_BERNOULLI_DIST_PROBABILITY, NAN)), "needs a finite");
    assert_bad(FINALIZE(OPERATION_POINTWISE,
                        LINK(OPERATION_POINTWISE_PW_DESCRIPTOR, pointwise_mode(MIOPEN_POINTWISE_ADD)),
                        ANY(POINTWISE_XDESC), ANY(POINTWISE_YDESC)),
               "needs MIOPEN_ATTR_OPERATION_POINTWISE_BDESC");
    assert_bad(FINALIZE(VARIANT_PACK, INTEGERS(VARIANT_PACK_UNIQUE_IDS, 1, 2),
                        LIST(VARIANT_PACK_DATA_POINTERS, VOID_PTR, 2, pointers)),
               "WORKSPACE is not set");
    assert_bad(FINALIZE(VARIANT_PACK, INTEGERS(VARIANT_PACK_UNIQUE_IDS, 1, 1),
                        LIST(VARIANT_PACK_DATA_POINTERS, VOID_PTR, 2, pointers), WORKSPACE),
               "uid 1 twice");
    assert_bad(FINALIZE(VARIANT_PACK, INTEGER(VARIANT_PACK_UNIQUE_IDS, 1),
                        LIST(VARIANT_PACK_DATA_POINTERS, VOID_PTR, 2, pointers), WORKSPACE),
               "2 pointers");
    assert_bad(FINALIZE(EXECUTION_PLAN, HANDLE(EXECUTION_PLAN_HANDLE)), "neither");
    assert_bad(FINALIZE(EXECUTION_PLAN, JSON("{\"nodes\": [")), "broken JSON at line 1, column 12");
    assert_bad(FINALIZE(EXECUTION_PLAN, JSON("{\"miopen_signals\": [1]}")), "signal 0");

    reshape(some(), some());
    descriptor graph = take_graph(), plan = plan_of(graph);
    assert_bad(FINALIZE(ENGINE, LINK(ENGINE_OPERATION_GRAPH, graph), INTEGER(ENGINE_GLOBAL_INDEX, 1)),
               "one engine");
    descriptor pack = unfinalized(
        KIND(VARIANT_PACK), SETTINGS(INTEGER(VARIANT_PACK_UNIQUE_IDS, 1),
                                     LIST(VARIANT_PACK_DATA_POINTERS, VOID_PTR, 1, pointers), WORKSPACE));
    assert_refused(miopenBackendExecute(handle, plan, pack), miopenStatusNotInitialized,
                   "VARIANT_PACK is not finalized");
    assert_succeeds(miopenBackendFinalize(pack));
    assert_bad(miopenBackendExecute(handle, plan, pack), "no pointer for uid");
}
END_TEST

#define assert_bad_graph(words) assert_bad(miopenBackendFinalize(take_graph()), words)
#define NORM(mode)                                                                                           \
    MODE(OPERATION_NORM_FWD_MODE, NORM_MODE, MIOPEN_##mode##_NORM),                                          \
        MODE(OPERATION_NORM_FWD_PHASE, NORM_FWD_PHASE, MIOPEN_NORM_FWD_INFERENCE), ANY(NORM_FWD_XDESC),      \
        ANY(NORM_FWD_YDESC)
#define SIGNAL(mode, flag)                                                                                   \
    MODE(OPERATION_SIGNAL_MODE, SIGNAL_MODE, MIOPEN_SIGNAL_##mode), INTEGER(OPERATION_SIGNAL_VALUE, 1),      \
        PORT(OPERATION_SIGNAL_FLAGDESC, flag)

START_TEST(bad_graphs) {
    matmul(some(), input(miopenFloat, DIMS(3, 5)), some());
    assert_bad_graph("A's last dimension");
    reshape(some(), input(miopenFloat, DIMS(3)));
    assert_bad_graph("OPERATION_RESHAPE (operation 0)");
    pointwise(MIOPEN_POINTWISE_MAX, some(), input(miopenFloat, DIMS(3)), some());
    assert_bad_graph("OUT \"OPERATION_POINTWISE (operation 0)\" is [2,4]");
    tensor *x = some(), twin = *x;
    twin.descriptor = DESCRIBE(TENSOR, TENSOR_HEAD, INTEGER(TENSOR_UNIQUE_ID, x->uid),
                               INTEGER(TENSOR_DIMENSIONS, 8), INTEGER(TENSOR_STRIDES, 1));
    reshape(x, &twin);
    assert_bad_graph("two different tensors have the uid");
    descriptor product = DESCRIBE(MATMUL, MODE(MATMUL_COMP_TYPE, DATA_TYPE, miopenFloat));
    ADD(MATMUL, LINK(OPERATION_MATMUL_DESC, product), ANY(MATMUL_ADESC), ANY(MATMUL_BDESC), ANY(MATMUL_CDESC),
        ANY(MATMUL_GEMM_K_OVERRIDE_DESC));
    assert_bad_graph("it must be [1,1]");
    ADD(CONCAT, INTEGER(OPERATION_CONCAT_AXIS, 2), TWO(CONCAT_INPUT_DESCS), ANY(CONCAT_OUTPUT_DESC));
    assert_bad_graph("AXIS is 2");
    ADD(NORM_FORWARD, NORM(LAYER));
    assert_bad_graph("needs MIOPEN_ATTR_OPERATION_NORM_FWD_EPSILON_DESC");
    ADD(NORM_FORWARD, NORM(GROUP), PORT(OPERATION_NORM_FWD_MEAN_DESC, output(miopenFloat, DIMS(2, 3))));
    assert_bad_graph("divide the 4 channels");
    ADD(NORM_FORWARD, NORM(BATCH), ANY(NORM_FWD_MEAN_DESC));
    assert_bad_graph("it must be [1,4]");
    ADD(NORM_FORWARD, NORM(BATCH), TWO(NORM_FWD_PEER_STAT_DESCS));
    assert_refused(miopenBackendFinalize(take_graph()), miopenStatusUnsupportedOp, "several GPUs");
    ADD(SIGNAL, SIGNAL(SET, some()));
    assert_bad_graph("must be one int64");
    ADD(SIGNAL, SIGNAL(SET, scalar(miopenInt64, 0)));
    ADD(SIGNAL, SIGNAL(WAIT, scalar(miopenInt64, 0)));
    assert_refused(miopenBackendFinalize(take_graph()), miopenStatusUnsupportedOp, "use two graphs");
    tensor *received = virtual_tensor(miopenFloat, DIMS(2, 4));
    ADD(SIGNAL, SIGNAL(WAIT, scalar(miopenInt64, 0)), PORT(OPERATION_SIGNAL_XDESC, x),
        PORT(OPERATION_SIGNAL_YDESC, received));
    reshape(received, some());
    ADD(SIGNAL, SIGNAL(SET, scalar(miopenInt64, 0)), PORT(OPERATION_SIGNAL_XDESC, reshape(x, some())));
    assert_refused(miopenBackendFinalize(take_graph()), miopenStatusUnsupportedOp, "computed from the Y");
}
END_TEST

static void add_resample(descriptor parameters, tensor *x, tensor *y, tensor *index) {
    ADD(RESAMPLE_FWD, LINK(OPERATION_RESAMPLE_FWD_DESC, parameters), PORT(OPERATION_RESAMPLE_FWD_XDESC, x),
        PORT(OPERATION_RESAMPLE_FWD_YDESC, y), PORT(OPERATION_RESAMPLE_FWD_IDXDESC, index),
        BLEND(RESAMPLE_FWD));
}

START_TEST(bad_resampling) {
    descriptor nearest = DESCRIBE(RESAMPLE, POOLING(NEAREST, 1));
    tensor *x = input(miopenFloat, DIMS(1, 1, 4)), *y = input(miopenFloat, DIMS(1, 1, 3));
    add_resample(nearest, some(), y, NULL);
    assert_bad_graph("channels and 1 spatial");
    add_resample(nearest, y, x, NULL);
    assert_bad_graph("it must be [1,1,2]");
    add_resample(DESCRIBE(RESAMPLE, POOLING(NEAREST, 1), INTEGER(RESAMPLE_WINDOW_DIMS, 7)), x, y, NULL);
    assert_bad_graph("shorter than the window");
    add_resample(nearest, x, y, input(miopenInt32, y->shape));
    assert_bad_graph("only a maximum takes");
    add_resample(nearest, x, virtual_tensor(miopenFloat, y->shape), NULL);
    assert_bad_graph("is virtual");
    add_resample(DESCRIBE(RESAMPLE, POOLING(MAXPOOL, 1), INTEGER(RESAMPLE_PRE_PADDINGS, 2),
                          MODE(RESAMPLE_PADDING_MODE, PADDING_MODE, MIOPEN_EDGE_VAL_PAD)),
                 x, y, input(miopenInt32, y->shape));
    assert_refused(miopenBackendFinalize(take_graph()), miopenStatusUnsupportedOp, "edge padding must be");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("miopen_descriptors");
    choose_device();
    TCase *tests = add_case(suite, "descriptors");
    tcase_add_test(tests, every_attribute_is_read_back);
    tcase_add_test(tests, defaults_and_partial_reads);
    tcase_add_test(tests, a_handle_keeps_its_stream);
    tcase_add_test(tests, a_heuristic_lends_its_results_and_a_plan_outlives_it);
    tcase_add_test(tests, initialize_repurposes_a_free_descriptor);
    tcase_add_test(tests, bad_calls);
    tcase_add_test(tests, bad_descriptors);
    tcase_add_test(tests, bad_graphs);
    tcase_add_test(tests, bad_resampling);
    return suite;
}
