/* Every attribute of every descriptor, as rows. An operation's rows come from operations.def. */
#include "lib/hipdnn/kinds.h"

#include "lib/graph/mode.h"
#include "lib/hipdnn/host/roster.h"
#include "lib/hipdnn/serialize.h"

/* clang-format off */
#define ROW(attribute, use_, ...) \
    {.name = HIPDNN_ATTR_##attribute, .label = "HIPDNN_ATTR_" #attribute, .use = HF_ATTRIBUTE_##use_, __VA_ARGS__},

#define SOME(type_, least, most) .type = HIPDNN_TYPE_##type_, .min_count = (least), .max_count = (most)
#define ONE(type)                SOME(type, 1, 1)
#define LIST(type)               SOME(type, 0, HF_MAX_ELEMENTS)
#define STRING                   LIST(CHAR), .read = HF_READ_STRING
#define NAME                     SOME(CHAR, 0, HF_MAX_NAME_BYTES), .read = HF_READ_STRING, .is_name = true
#define CHILD(type)              ONE(BACKEND_DESCRIPTOR), .child = HIPDNN_BACKEND_##type##_DESCRIPTOR
#define CHILDREN                 LIST(BACKEND_DESCRIPTOR), .read = HF_READ_WHOLE
#define CHILDREN_OF(type)        CHILDREN, .child = HIPDNN_BACKEND_##type##_DESCRIPTOR
#define DEFAULT(value)           .has_default = true, .default_value = (value)
#define BUFFERS                  LIST(FLATBUFFER_DATA_STRUCT_EXT)
#define VARIANT                  .is_variant = true
#define TRIGGER(action)          ONE(BOOLEAN), DEFAULT(false), .take = (action)

/* A further type of the attribute in the row before. */
#define FORM(attribute, type_, ...) \
    {.name = HF_ATTR_AS(HIPDNN_ATTR_##attribute, HIPDNN_TYPE_##type_), .label = "HIPDNN_ATTR_" #attribute, \
     .use = HF_ATTRIBUTE_OPTIONAL, __VA_ARGS__},

static const hf_attribute tensor_rows[] = {
    ROW(TENSOR_UNIQUE_ID,                    OPTIONAL,      ONE(INT64), DEFAULT(0))
    ROW(TENSOR_NAME_EXT,                     OPTIONAL,      NAME)
    ROW(TENSOR_DATA_TYPE,                    REQUIRED,      ONE(DATA_TYPE))
    ROW(TENSOR_DIMENSIONS,                   REQUIRED,      SOME(INT64, 1, HF_MAX_RANK))
    ROW(TENSOR_STRIDES,                      REQUIRED,      SOME(INT64, 1, HF_MAX_RANK))
    ROW(TENSOR_IS_VIRTUAL,                   OPTIONAL,      ONE(BOOLEAN), DEFAULT(false))
    ROW(TENSOR_VALUE_EXT,                    OPTIONAL,      SOME(CHAR, 1, 8), .read = HF_READ_WHOLE,
                                                            .check_count = hf_check_scalar_size)
    ROW(TENSOR_IS_BY_VALUE,                  RESULT,        ONE(BOOLEAN))
    ROW(TENSOR_IS_RUNTIME_PASS_BY_VALUE_EXT, OPTIONAL,      ONE(BOOLEAN), DEFAULT(false))
    ROW(TENSOR_BYTE_ALIGNMENT,               OPTIONAL,      ONE(INT64), DEFAULT(HF_DEFAULT_ALIGNMENT))
    ROW(TENSOR_RAGGED_OFFSET_DESC,           OPTIONAL,      CHILD(TENSOR))
    ROW(TENSOR_RAGGED_OFFSET_MULTIPLIER,     OPTIONAL,      ONE(INT64), DEFAULT(1))
    FORM(TENSOR_RAGGED_OFFSET_DESC,          INT64,         ONE(INT64))
};

static const hf_attribute graph_rows[] = {
    ROW(OPERATIONGRAPH_HANDLE,                        REQUIRED, ONE(HANDLE))
    ROW(OPERATIONGRAPH_OPS,                           REQUIRED, SOME(BACKEND_DESCRIPTOR, 0, HF_MAX_NODES),
                                                                .read = HF_READ_WHOLE, .appends = true)
    ROW(OPERATIONGRAPH_COMPUTE_DATA_TYPE_EXT,         OPTIONAL, ONE(DATA_TYPE))
    ROW(OPERATIONGRAPH_INTERMEDIATE_DATA_TYPE_EXT,    OPTIONAL, ONE(DATA_TYPE))
    ROW(OPERATIONGRAPH_IO_DATA_TYPE_EXT,              OPTIONAL, ONE(DATA_TYPE))
    ROW(OPERATIONGRAPH_PREFERRED_ENGINE_ID_EXT,       OPTIONAL, SOME(INT64, 0, 1))
    ROW(OPERATIONGRAPH_NAME_EXT,                      OPTIONAL, NAME)
    ROW(OPERATIONGRAPH_IS_OVERRIDE_SHAPE_ENABLED_EXT, OPTIONAL, ONE(BOOLEAN), DEFAULT(false))
    ROW(OPERATIONGRAPH_ENGINE_GLOBAL_COUNT,           RESULT,   ONE(INT64), DEFAULT(0), .compute = hf_count_engines)
};

static const hf_attribute device_rows[] = {
    ROW(DEVICEPROP_HANDLE,              OPTIONAL, ONE(HANDLE))
    ROW(DEVICEPROP_DEVICE_ID,           OPTIONAL, ONE(INT32))
    ROW(DEVICEPROP_JSON_REPRESENTATION, OPTIONAL, STRING)
};

static const hf_attribute heuristic_rows[] = {
    ROW(ENGINEHEUR_MODE,             REQUIRED, ONE(HEUR_MODE))
    ROW(ENGINEHEUR_OPERATION_GRAPH,  REQUIRED, CHILD(OPERATIONGRAPH))
    ROW(ENGINEHEUR_RESULTS,          RESULT,   LIST(BACKEND_DESCRIPTOR), .compute = hf_fill_configurations)
    ROW(ENGINEHEUR_SM_COUNT_TARGET,  OPTIONAL, ONE(INT32), DEFAULT(0))
    ROW(ENGINEHEUR_DEVICEPROP,       OPTIONAL, CHILD(DEVICEPROP))
    ROW(ENGINEHEUR_FIND_FIRST_EXT,   OPTIONAL, ONE(BOOLEAN), DEFAULT(false))
    ROW(ENGINEHEUR_POLICY_ORDER_EXT, OPTIONAL, SOME(INT64, 0, HF_MOST_OFFERS))
};

static const hf_attribute engine_rows[] = {
    ROW(ENGINE_OPERATION_GRAPH,     REQUIRED, CHILD(OPERATIONGRAPH))
    ROW(ENGINE_GLOBAL_INDEX,        REQUIRED, ONE(INT64))
    ROW(ENGINE_CU_COUNT_TARGET_EXT, OPTIONAL, ONE(INT32), DEFAULT(0))
    ROW(ENGINE_DEVICEPROP,          OPTIONAL, CHILD(DEVICEPROP))
    ROW(ENGINE_KNOB_INFO,           RESULT,   CHILDREN_OF(KNOB_INFO))
    ROW(KNOB_INFO_SERIALIZED_VALUE, RESULT,   BUFFERS, .appends = true)
    ROW(ENGINE_BEHAVIOR_NOTE,       RESULT,   LIST(BEHAVIOR_NOTE))
    ROW(ENGINE_NUMERICAL_NOTE,      RESULT,   LIST(NUMERICAL_NOTE))
    ROW(ENGINE_LAYOUT_INFO,         RESULT,   CHILDREN_OF(LAYOUT_INFO))
    ROW(ENGINE_NAME_EXT,            RESULT,   STRING)
};

static const hf_attribute layout_info_rows[] = {
    ROW(LAYOUT_INFO_TENSOR_UID, REQUIRED, ONE(INT64))
    ROW(LAYOUT_INFO_TYPES,      OPTIONAL, LIST(LAYOUT_TYPE))
};

static const hf_attribute knob_info_rows[] = {
    ROW(KNOB_INFO_TYPE,                REQUIRED, NAME)
    ROW(KNOB_INFO_DESCRIPTION,         OPTIONAL, STRING)
    ROW(KNOB_INFO_DEFAULT_VALUE,       REQUIRED, VARIANT, ONE(INT64))
    FORM(KNOB_INFO_DEFAULT_VALUE,      DOUBLE,   VARIANT, ONE(DOUBLE))
    FORM(KNOB_INFO_DEFAULT_VALUE,      CHAR,     VARIANT, STRING)
    ROW(KNOB_INFO_DEFAULT_VALUE_TYPE,  RESULT,   ONE(INT64))
    ROW(KNOB_INFO_MINIMUM_VALUE,       OPTIONAL, VARIANT, SOME(INT64, 0, 1))
    FORM(KNOB_INFO_MINIMUM_VALUE,      DOUBLE,   VARIANT, SOME(DOUBLE, 0, 1))
    ROW(KNOB_INFO_MAXIMUM_VALUE,       OPTIONAL, VARIANT, SOME(INT64, 0, 1))
    FORM(KNOB_INFO_MAXIMUM_VALUE,      DOUBLE,   VARIANT, SOME(DOUBLE, 0, 1))
    ROW(KNOB_INFO_STRIDE,              OPTIONAL, SOME(INT64, 0, 1))
    ROW(KNOB_INFO_VALID_VALUES_INT,    OPTIONAL, LIST(INT64))
    ROW(KNOB_INFO_VALID_VALUES_STRING, OPTIONAL, LIST(CHAR))
    ROW(KNOB_INFO_STRING_MAX_LENGTH,   OPTIONAL, SOME(INT32, 0, 1))
    ROW(KNOB_INFO_DEPRECATED,          OPTIONAL, ONE(BOOLEAN), DEFAULT(false))
};

static const hf_attribute knob_choice_rows[] = {
    ROW(KNOB_CHOICE_KNOB_TYPE,   REQUIRED, NAME)
    ROW(KNOB_CHOICE_KNOB_VALUE,  REQUIRED, VARIANT, ONE(INT64))
    FORM(KNOB_CHOICE_KNOB_VALUE, DOUBLE,   VARIANT, ONE(DOUBLE))
    FORM(KNOB_CHOICE_KNOB_VALUE, CHAR,     VARIANT, STRING)
};

static const hf_attribute configuration_rows[] = {
    ROW(ENGINECFG_ENGINE,             REQUIRED, CHILD(ENGINE))
    ROW(ENGINECFG_KNOB_CHOICES,       OPTIONAL, CHILDREN_OF(KNOB_CHOICE), .appends = true)
    ROW(KNOB_CHOICE_SERIALIZED_VALUE, OPTIONAL, BUFFERS, .appends = true, .take = hf_take_serialized_choices)
    ROW(ENGINECFG_INTERMEDIATE_INFO,  RESULT,   CHILDREN_OF(INTERMEDIATE_INFO))
    ROW(ENGINECFG_WORKSPACE_SIZE,     RESULT,   ONE(INT64), DEFAULT(0), .compute = hf_compute_workspace_size)
};

static const hf_attribute intermediate_info_rows[] = {
    ROW(INTERMEDIATE_INFO_UNIQUE_ID,            REQUIRED, ONE(INT64))
    ROW(INTERMEDIATE_INFO_SIZE,                 REQUIRED, ONE(INT64))
    ROW(INTERMEDIATE_INFO_DEPENDENT_DATA_UIDS,  OPTIONAL, LIST(INT64))
    ROW(INTERMEDIATE_INFO_DEPENDENT_ATTRIBUTES, OPTIONAL, LIST(ATTRIB_NAME))
};

/* Every such descriptor stands for the process's one cache, which plans use with or without it. */
static const hf_attribute kernel_cache_rows[] = {
    ROW(KERNEL_CACHE_IS_ENGINECFG_KERNEL_CACHED, RESULT, CHILD(ENGINECFG), .answer = hf_answer_is_cached)
};

/* A plan needs either its configuration, or a handle and its JSON. */
static const hf_attribute plan_rows[] = {
    ROW(EXECUTION_PLAN_HANDLE,                        OPTIONAL, ONE(HANDLE))
    ROW(EXECUTION_PLAN_ENGINE_CONFIG,                 OPTIONAL, CHILD(ENGINECFG))
    ROW(EXECUTION_PLAN_JSON_REPRESENTATION,           OPTIONAL, SOME(CHAR, 0, 1 << 28), .read = HF_READ_STRING,
                                                                .print = hf_plan_to_json)
    ROW(EXECUTION_PLAN_KERNEL_CACHE,                  OPTIONAL, CHILD(KERNEL_CACHE))
    ROW(EXECUTION_PLAN_DEVICEPROP,                    OPTIONAL, CHILD(DEVICEPROP))
    ROW(EXECUTION_PLAN_WORKSPACE_SIZE,                RESULT,   ONE(INT64), .read = HF_READ_EXACT)
    ROW(EXECUTION_PLAN_TENSOR_UIDS_EXT,               RESULT,   LIST(INT64), .appends = true)
    ROW(EXECUTION_PLAN_COMPUTED_INTERMEDIATE_UIDS,    RESULT,   LIST(INT64), .appends = true)
    ROW(EXECUTION_PLAN_RUN_ONLY_INTERMEDIATE_UIDS,    RESULT,   LIST(INT64), .appends = true)
    ROW(EXECUTION_PLAN_ENGINE_GLOBAL_INDEX_EXT,       RESULT,   ONE(INT64))
    ROW(EXECUTION_PLAN_IS_OVERRIDE_SHAPE_ENABLED_EXT, RESULT,   ONE(BOOLEAN))
};

static const hf_attribute variant_pack_rows[] = {
    ROW(VARIANT_PACK_UNIQUE_IDS,              REQUIRED, LIST(INT64))
    ROW(VARIANT_PACK_DATA_POINTERS,           REQUIRED, LIST(VOID_PTR))
    ROW(VARIANT_PACK_WORKSPACE,               OPTIONAL, ONE(VOID_PTR), DEFAULT(0))
    ROW(VARIANT_PACK_INTERMEDIATES,           OPTIONAL, LIST(VOID_PTR))
    ROW(VARIANT_PACK_OVERRIDE_UNIQUE_IDS_EXT, OPTIONAL, LIST(INT64))
    ROW(VARIANT_PACK_OVERRIDE_SHAPES_EXT,     OPTIONAL, LIST(INT64))
    ROW(VARIANT_PACK_OVERRIDE_STRIDES_EXT,    OPTIONAL, LIST(INT64))
    ROW(VARIANT_PACK_OVERRIDE_LENGTHS_EXT,    OPTIONAL, LIST(INT64))
};

static const hf_attribute profiling_rows[] = {
    ROW(PROFILING_HANDLE_EXT,      REQUIRED, ONE(HANDLE))
    ROW(PROFILING_START_EXT,       OPTIONAL, TRIGGER(hf_start_timing))
    ROW(PROFILING_STOP_EXT,        OPTIONAL, TRIGGER(hf_stop_timing))
    ROW(PROFILING_DEVICE_SYNC_EXT, OPTIONAL, TRIGGER(hf_wait_before_timing))
    ROW(PROFILING_ELAPSED_MS_EXT,  RESULT,   ONE(FLOAT))
};

/* The attribute that each kind of field is. A plain number or flag reads as zero if unset means zero. */
#define FIELD_INPUT(use)            CHILD(TENSOR)
#define FIELD_OUTPUT(use)           CHILD(TENSOR)
#define FIELD_TENSOR_LIST(use)      CHILDREN, .child = HIPDNN_BACKEND_TENSOR_DESCRIPTOR
#define FIELD_INPUT_LIST(use)       FIELD_TENSOR_LIST(use)
#define FIELD_OUTPUT_LIST(use)      FIELD_TENSOR_LIST(use)
#define FIELD_STRING(use)           STRING
#define FIELD_BYTES(use)            LIST(CHAR)
#define FIELD_BOOLEAN(use)          ONE(BOOLEAN), .has_default = (use) == HF_USE_ZEROED
#define FIELD_INT32(use)            ONE(INT32)
#define FIELD_INT32_LIST(use)       LIST(INT32)
#define FIELD_INT64(use)            ONE(INT64), .has_default = (use) == HF_USE_ZEROED
#define FIELD_INT64_LIST(use)       LIST(INT64)
#define FIELD_FLOAT(use)            ONE(FLOAT)
#define FIELD_POINTWISE_MODE(use)   ONE(POINTWISE_MODE)
#define FIELD_REDUCTION_MODE(use)   ONE(REDUCTION_OPERATOR_TYPE)
#define FIELD_CONVOLUTION_MODE(use) ONE(CONVOLUTION_MODE)
#define FIELD_RESAMPLE_MODE(use)    ONE(RESAMPLE_MODE)
#define FIELD_PADDING_MODE(use)     ONE(PADDING_MODE)
#define FIELD_PHASE(use)            ONE(NORM_FWD_PHASE)
#define FIELD_PHASE_NUMBER(use)     ONE(NORM_FWD_PHASE)
#define FIELD_ALIGNMENT(use)        ONE(DIAGONAL_ALIGNMENT_EXT), .has_default = true
#define FIELD_IMPLEMENTATION(use)   ONE(ATTENTION_IMPLEMENTATION_EXT), .has_default = true
#define FIELD_DATA_TYPE(use)        ONE(DATA_TYPE)

#define HF_ATTRIBUTE_NULLABLE HF_ATTRIBUTE_OPTIONAL
#define HF_ATTRIBUTE_OMITTED  HF_ATTRIBUTE_OPTIONAL
#define HF_ATTRIBUTE_ZEROED   HF_ATTRIBUTE_OPTIONAL

#define OPERATION(id, stem, descriptor, operation_type, compute_type, ...) \
    static const hf_attribute id##_rows[] = { \
        ROW(OPERATION_TYPE_EXT, RESULT,   ONE(OPERATION_TYPE_EXT), DEFAULT(HIPDNN_OPERATION_TYPE_##operation_type)) \
        ROW(OPERATION_NAME_EXT, OPTIONAL, NAME) \
        ROW(compute_type,       REQUIRED, ONE(DATA_TYPE))
#define FIELD(operation, id, attribute, kind, use, ...) ROW(attribute, use, FIELD_##kind(HF_USE_##use))
#define END(id) }; /* NOLINT(bugprone-macro-parentheses) */
#include "lib/graph/operations.def"

#define KIND(type, name, rows, finalize) \
    {HIPDNN_BACKEND_##type##_DESCRIPTOR, name, rows, HF_COUNT(rows), finalize, NULL},

static const hf_descriptor_kind kinds[] = {
    KIND(VARIANT_PACK,      "variant pack",         variant_pack_rows,      hf_finalize_variant_pack)
    KIND(TENSOR,            "tensor",               tensor_rows,            hf_finalize_tensor)
    KIND(OPERATIONGRAPH,    "graph",                graph_rows,             hf_finalize_graph)
    KIND(DEVICEPROP,        "device properties",    device_rows,            hf_finalize_device_properties)
    KIND(ENGINEHEUR,        "heuristic",            heuristic_rows,         hf_finalize_heuristic)
    KIND(ENGINE,            "engine",               engine_rows,            hf_finalize_engine)
    KIND(LAYOUT_INFO,       "layout info",          layout_info_rows,       NULL)
    KIND(KNOB_INFO,         "knob",                 knob_info_rows,         hf_finalize_knob_info)
    KIND(KNOB_CHOICE,       "knob choice",          knob_choice_rows,       NULL)
    KIND(ENGINECFG,         "engine configuration", configuration_rows,     hf_finalize_configuration)
    KIND(INTERMEDIATE_INFO, "intermediate info",    intermediate_info_rows, NULL)
    KIND(KERNEL_CACHE,      "kernel cache",         kernel_cache_rows,      NULL)
    KIND(EXECUTION_PLAN,    "plan",                 plan_rows,              hf_finalize_plan)
    {HIPDNN_BACKEND_PROFILING_CONTROL_EXT, "profiling control", profiling_rows, HF_COUNT(profiling_rows), hf_finalize_profiling, NULL},
#define OPERATION(id, stem, descriptor, ...) \
    {HIPDNN_BACKEND_OPERATION_##descriptor, #stem, id##_rows, HF_COUNT(id##_rows), NULL, &hf_operations[HF_OP_##id]},
#define FIELD(...)
#define END(id)
#include "lib/graph/operations.def"
};

/* The types' numbers are small, but for a few from 10000 on. */
#define SLOT(type)               ((type) < 10000 ? (type) : (type) - 10000 + 64)
#define PLAIN(type, c_type)      [SLOT(HIPDNN_TYPE_##type)] = {"HIPDNN_TYPE_" #type, sizeof(c_type), false, 0, 0},
#define RANGE(type, first, last) [SLOT(HIPDNN_TYPE_##type)] = {"HIPDNN_TYPE_" #type, sizeof(int), true, first, last},

static const hf_element_type element_types[] = {
    PLAIN(HANDLE,                  void *)
    PLAIN(BACKEND_DESCRIPTOR,      void *)
    PLAIN(VOID_PTR,                void *)
    PLAIN(BOOLEAN,                 bool)
    PLAIN(CHAR,                    char)
    PLAIN(INT32,                   int32_t)
    PLAIN(INT64,                   int64_t)
    PLAIN(FLOAT,                   float)
    PLAIN(DOUBLE,                  double)
    PLAIN(ATTRIB_NAME,             hipdnnBackendAttributeName_t)
    PLAIN(FLATBUFFER_DATA_STRUCT_EXT, hipdnnBackendFlatbufferData_t)
    PLAIN(NUMERICAL_NOTE,          hipdnnBackendNumericalNote_t)
    PLAIN(BEHAVIOR_NOTE,           hipdnnBackendBehaviorNote_t)
    PLAIN(OPERATION_TYPE_EXT,      hipdnnOperationType_ext_t)
    RANGE(ATTENTION_IMPLEMENTATION_EXT, HIPDNN_ATTENTION_IMPLEMENTATION_AUTO_EXT, HIPDNN_ATTENTION_IMPLEMENTATION_UNIFIED_EXT)
    RANGE(DIAGONAL_ALIGNMENT_EXT,  HIPDNN_DIAGONAL_ALIGNMENT_TOP_LEFT_EXT, HIPDNN_DIAGONAL_ALIGNMENT_BOTTOM_RIGHT_EXT)
    RANGE(CONVOLUTION_MODE,        HIPDNN_CONVOLUTION,         HIPDNN_CROSS_CORRELATION)
    RANGE(DATA_TYPE,               HIPDNN_DATA_FLOAT,          HIPDNN_DATA_FP8_E5M2_FNUZ)
    RANGE(HEUR_MODE,               HIPDNN_HEUR_MODE_FALLBACK,  HIPDNN_HEUR_MODE_B)
    RANGE(LAYOUT_TYPE,             HIPDNN_LAYOUT_TYPE_PREFERRED_NCHW, HIPDNN_LAYOUT_TYPE_PREFERRED_NHWC)
    RANGE(NORM_FWD_PHASE,          HIPDNN_NORM_FWD_INFERENCE,  HIPDNN_NORM_FWD_TRAINING)
    RANGE(PADDING_MODE,            HIPDNN_PADDING_NEG_INF_PAD, HIPDNN_PADDING_ZERO_PAD)
    RANGE(POINTWISE_MODE,          HIPDNN_POINTWISE_ABS,       HIPDNN_POINTWISE_TANH_FWD)
    RANGE(REDUCTION_OPERATOR_TYPE, HIPDNN_REDUCE_TENSOR_ADD,   HIPDNN_REDUCE_TENSOR_MUL_NO_ZEROS)
    RANGE(RESAMPLE_MODE,           HIPDNN_RESAMPLE_MAXPOOL,    HIPDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING)
};
/* clang-format on */

const hf_descriptor_kind *hf_descriptor_kind_find(hipdnnBackendDescriptorType_t type) {
    for (int i = 0; i < HF_COUNT(kinds); i++)
        if (kinds[i].type == type)
            return &kinds[i];
    return NULL;
}

const hf_element_type *hf_element_type_of(const hf_attribute *row) {
    return &element_types[SLOT(row->type)];
}
