/* Reading and writing JSON. The cases spell double quotes as single ones. */
#include "lib/graph/json.h"
#include "tests/support/graph_text.h"
#include "tests/support/suite.h"

#include <ctype.h>
#include <glob.h>
#include <jansson.h>
#include <stdlib.h>

static char *requote(const char *text) {
    char *json = strdup(text);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return json;
}

static hf_status load(const char *text, hf_graph **graph) {
    char *json = requote(text);
    hf_status status = hf_graph_from_json(json, strlen(json), graph);
    free(json);
    return status == HF_OK ? hf_graph_validate(*graph) : status;
}

static char *save(const hf_graph *graph) {
    char *json;
    assert_ok(hf_graph_to_json(graph, &json));
    return json;
}

static hf_graph *reload(const hf_graph *graph) {
    char *json = save(graph);
    hf_graph *copy;
    assert_ok(hf_graph_from_json(json, strlen(json) + 1, &copy));
    assert_ok(hf_graph_validate(copy));
    free(json);
    return copy;
}

#define GRAPH(tensors, node)                                                                                 \
    "{'io_data_type':'float','compute_data_type':'float','tensors':[" tensors "],'nodes':[{" node "}]}"
#define X_AND_Y "{'uid':0,'dims':[4,8]},{'uid':1,'dims':[4,8]}"
#define POINTWISE(fields) "'type':'PointwiseAttributes','in_0_tensor_uid':0,'out_0_tensor_uid':1," fields
#define WITH_X(fields) GRAPH("{'uid':0," fields "},{'uid':1,'dims':[4,8]}", POINTWISE("'operation':'neg'"))
#define WITH_NODE(fields) GRAPH(X_AND_Y, POINTWISE(fields))
#define SCALAR(fields) WITH_X("'dims':[1]," fields)
#define NEG "; y: f32[4,8] = neg(x)"
#define NORM(type, fields)                                                                                   \
    GRAPH(X_AND_Y ",{'uid':2,'dims':[8]},{'uid':3,'dims':[1]},{'uid':4,'dims':[8]},{'uid':5,'dims':[8]}",    \
          "'type':'" type "Attributes','x_tensor_uid':0,'scale_tensor_uid':2," fields)
#define BLOCKS(type, fields)                                                                                 \
    GRAPH(X_AND_Y ",{'uid':2,'dims':[4,2]}",                                                                 \
          "'type':'BlockScale" type                                                                          \
          "Attributes','x_tensor_uid':0,'y_tensor_uid':1,'scale_tensor_uid':2," fields)
#define NORM_INPUTS "x: f32[4,8]; w: f32[8]; e: f32; y: f32[4,8]"
#define FORWARD "'bias_tensor_uid':2,'epsilon_tensor_uid':3,'y_tensor_uid':1,"
#define BACKWARD "'dy_tensor_uid':0,'dx_tensor_uid':1,'dscale_tensor_uid':4,'dbias_tensor_uid':5,"

static const struct {
    const char *json, *graph;
} readings[] = {
    {BLOCKS("Quantize", "'block_size':4,'axis':1,'transpose':true"),
     "x: f32[4,8]; y: f32[4,8], s: f32[4,2] = block_scale_quantize(x, block_size=4, axis=1, transpose=true)"},
    {BLOCKS("Dequantize", "'block_size':[1,5],'is_negative_scale':true"),
     "x: f32[4,8]; s: f32[4,2]; y: f32[4,8] = block_scale_dequantize(x, s, block_size=[1,5], "
     "is_negative_scale=true)"},
    {WITH_NODE("'operation':'NEG','in_1_tensor_uid':null,'unknown':{}"), "x: f32[4,8]" NEG},
    {WITH_NODE(
         "'parameters':{'operation':'relu_fwd'},'attributes':{'relu_upper_clip':6,'relu_lower_clip':0.1}"),
     "x: f32[4,8]; y: f32 = relu_fwd(x, upper_clip=6, lower_clip=0.1)"},
    {WITH_NODE("'inputs':{'operation':'max','in_1_tensor_uid':0},'compute_data_type':'DOUBLE'"),
     "x: f32[4,8]; y: f32 = max(x, x, compute=f64)"},
    {WITH_X("'dims':[4,8],'data_type':'float16','strides':[1,4],'alignment':2"),
     "x: f16[4,8] strides[1,4] align 2" NEG},
    {WITH_X("'dims':[4,8],'data_type':'UNSET','name':null,'value_type':'NONE'"), "x: f32[4,8]" NEG},
    {SCALAR("'is_runtime_pass_by_value':true"), "x: f32 runtime" NEG},
    {SCALAR("'data_type':'half','value_type':'Float32Value','value':0.1"), "x: f16 = 0.1" NEG},
    {SCALAR("'value_type':'Float64Value','value':3"), "x: f64 = 3" NEG},
    {SCALAR("'data_type':'int8','value_type':'Float8Value','value':254"), "x: i8 = -2" NEG},
    {SCALAR("'data_type':'boolean','value_type':'BoolValue','value':true"), "x: b8 = 1" NEG},
    {SCALAR("'data_type':'float','value':'-Infinity'"), "x: f32 = -inf" NEG},
    {"{'io_type':'half','intermediate_type':'bfloat16','compute_type':'double','tensors':[" X_AND_Y
     ",{'uid':2,'dims':[4,1],'virtual':true}],"
     "'nodes':[{'type':'ReductionAttributes','mode':'MAX_OP','inputs':{'in_tensor_uid':0},'outputs':{'out_"
     "tensor_uid':2}},"
     "{'type':'PointwiseAttributes','operation':'neg','in_0_tensor_uid':2,'out_0_tensor_uid':1}]}",
     "x: f16[4,8]; m: bf16[4,1] virtual = reduce_max(x, compute=f64); y: f16[4,8] = neg(m, compute=f64)"},
    {NORM("Layernorm", FORWARD "'forward_phase':'training'"),
     NORM_INPUTS " = layernorm(x, w, w, e, phase=2)"},
    {NORM("RMSNorm", FORWARD "'forward_phase':1,'inv_rms_tensor_uid':null"),
     NORM_INPUTS " = rmsnorm(x, w, e, w, phase=1)"},
    {NORM("LayernormBackward", BACKWARD "'epsilon_uid':3"),
     NORM_INPUTS ", g: f32[8], b: f32[8] = layernorm_backward(x, x, w, epsilon=e)"},
};

START_TEST(is_read_as) {
    hf_graph *graph;
    assert_ok(load(readings[_i].json, &graph));
    ck_assert(hf_key_equal(take_key(graph), take_key(graph_from_text("%s", readings[_i].graph))));
}
END_TEST

static const struct {
    const char *json;
    hf_status status;
    const char *message;
} refusals[] = {
    {"", HF_BAD_PARAM, "broken JSON"},
    {"{\n'tensors': [,]}", HF_BAD_PARAM, "broken JSON at line 2, column 13"},
    {"{} {}", HF_BAD_PARAM, "broken JSON"},
    {"\xff\xfe{", HF_BAD_PARAM, "the JSON is in UTF-16"},
    {"\xef\xbb\xbf", HF_BAD_PARAM, "broken JSON"},
    {"{'min_required_engine_api_version':{'major':1,'minor':5}}", HF_NOT_SUPPORTED, "it needs version 1.5"},
    {"[]", HF_BAD_PARAM, "it must be an object"},
    {BLOCKS("Quantize", "'block_size':4294967300"), HF_BAD_PARAM, "must be within 32 bits"},
    {BLOCKS("Dequantize", "'block_size':4"), HF_BAD_PARAM, "must be an array of integers"},
    {"{'nodes':[]}", HF_BAD_PARAM, "\"tensors\" must be an array"},
    {"{'tensors':[7]}", HF_BAD_PARAM, "tensors[0]: it must be an object"},
    {"{'tensors':[{'dims':[1]}]}", HF_BAD_PARAM, "\"uid\" is missing"},
    {"{'tensors':[{'uid':1.5}]}", HF_BAD_PARAM, "\"uid\" must be an integer"},
    {"{'tensors':[],'nodes':[]}", HF_BAD_PARAM, "the graph has no nodes"},
    {WITH_X("'name':'x'"), HF_BAD_PARAM, "tensors[0] \"x\": \"dims\" is missing"},
    {WITH_X("'name':5"), HF_BAD_PARAM, "\"name\" must be a string"},
    {WITH_X("'dims':[]"), HF_BAD_PARAM, "tensor 0 has rank 0"},
    {WITH_X("'dims':'${case.dims}'"), HF_BAD_PARAM, "\"dims\" must be an array of integers"},
    {WITH_X("'dims':[4,'8']"), HF_BAD_PARAM, "\"dims\" must be an array of integers"},
    {WITH_X("'dims':[1,1,1,1,1,1,1,1,1]"), HF_BAD_PARAM, "\"dims\" has 9 entries; the most is 8"},
    {WITH_X("'dims':[99999999999999999999]"), HF_BAD_PARAM, "too big integer"},
    {WITH_X("'dims':[4,8],'strides':[1]"), HF_BAD_PARAM, "it has 2 dims but 1 strides"},
    {SCALAR("'data_type':'float\\u001b'"), HF_BAD_PARAM, "unknown \"data_type\" \"float\\x1b\""},
    {SCALAR("'virtual':'no'"), HF_BAD_PARAM, "\"virtual\" must be true or false"},
    {SCALAR("'value_type':'Float32Value'"), HF_BAD_PARAM, "\"value\" is missing"},
    {SCALAR("'value_type':'Other','value':1"), HF_BAD_PARAM, "unknown \"value_type\" \"Other\""},
    {SCALAR("'value':'one'"), HF_BAD_PARAM, "\"value\" must be a number"},
    {SCALAR("'value':'nan(0x1)'"), HF_BAD_PARAM, "\"value\" must be a number"},
    {SCALAR("'value_type':'Float8Value','value':256"), HF_BAD_PARAM, "raw byte"},
    {SCALAR("'ragged_offset_tensor_uid':1"), HF_BAD_PARAM, "has the ragged offsets tensor 1, which is float"},
    {SCALAR("'ragged_offset_tensor_uid':9"), HF_BAD_PARAM, "its ragged offset tensor names uid 9"},
    {SCALAR("'ragged_offset_tensor_uid':0"), HF_BAD_PARAM, "which is ragged itself"},
    {SCALAR("'ragged_offset_tensor_uid':'o'"), HF_BAD_PARAM, "must be an integer"},
    {SCALAR("'ragged_offset_multiplier':0"), HF_BAD_PARAM, "\"ragged_offset_multiplier\" must be positive"},
    {WITH_NODE("'operation':'gelu'"), HF_BAD_PARAM, "nodes[0]: unknown \"operation\" \"gelu\""},
    {WITH_NODE("'operation':'unset'"), HF_BAD_PARAM, "MODE (operation) is required"},
    {WITH_NODE("'operation':'elu_fwd','elu_alpha':[]"), HF_BAD_PARAM, "\"elu_alpha\" must be a number"},
    {WITH_NODE("'operation':'add','in_1_tensor_uid':9"), HF_BAD_PARAM,
     "IN_1 names uid 9, which no tensor has"},
    {NORM("Batchnorm", FORWARD "'peer_stats_tensor_uid':[9]"), HF_BAD_PARAM, "PEER_STATS names uid 9"},
    {GRAPH(X_AND_Y, ""), HF_BAD_PARAM, "\"type\" is missing"},
    {GRAPH(X_AND_Y, "'type':'Frobnicate'"), HF_BAD_PARAM, "unknown node type \"Frobnicate\""},
    {GRAPH(X_AND_Y, "'type':'CustomOpAttributes','name':'heads','data':[1,256]"), HF_BAD_PARAM,
     "nodes[0] \"heads\": \"data\" must be bytes, from 0 to 255"},
};

START_TEST(is_refused) {
    hf_graph *graph;
    assert_fails(load(refusals[_i].json, &graph), refusals[_i].status, refusals[_i].message);
    hf_graph_destroy(graph);
}
END_TEST

#define CHANNELS "x: f32[2,3]; c: f32[1,3]; y: f32[2,3]"

/* Each is written with this text in it, which follows hipDNN's layout, and reads back the same. */
static const struct {
    const char *graph, *json;
} writings[] = {
    {"x: bf16[4,8] strides[1,4] uid 0" NEG,
     "{'uid':0,'name':'x','data_type':'bfloat16','dims':[4,8],'strides':[1,4],'virtual':false}"},
    {"x: f32 runtime align 4" NEG, "'alignment':4,'is_runtime_pass_by_value':true"},
    {"x: f32 runtime" NEG, "'min_required_engine_api_version':{'major':1,'minor':2,'patch':0}"},
    {"x: f16 = 0.5" NEG, "'value_type':'Float16Value','value':0.5"},
    {"x: f32 = -0.0" NEG, "'value_type':'Float32Value','value':-0.0"},
    {"x: f32 = 0.1" NEG, "'value':0.1000000014901161"},
    {"x: f64 = 5e-324" NEG, "'Float64Value'"},
    {"x: bf16 = -inf" NEG, "'value_type':'BFloat16Value','value':'-inf'"},
    {"x: f32 = nan" NEG, "'value':'nan'"},
    {"x: f64 = -nan" NEG, "'value':'nan(0xfff8000000000000)'"},
    {"x: i64 = 9223372036854775807" NEG, "'value_type':'Int64Value','value':9223372036854775807"},
    {"x: i8 = -1" NEG, "'value_type':'Float8Value','value':255"},
    {"x: b8 = 1" NEG, "'value_type':'BoolValue','value':true"},
    {"y: f32 = max(1, 2)", "'inputs':{'operation':'max_op','relu_lower_clip':null,"},
    {"y: f32 = relu_fwd(1, upper_clip=inf)", "'relu_upper_clip':'inf'"},
    {"x: f32[4]; y: f32[1] = reduce_min(x, is_deterministic=true)",
     "'mode':'min','in_tensor_uid':1,'out_tensor_uid':2,'is_deterministic':true}"},
    {"x: f32[2,2]; y: f32[2,2] = matmul(x, x, name=m)",
     "{'name':'m','type':'MatmulAttributes','compute_data_type':'float','inputs':{'a_tensor_uid':1,'b_tensor_"
     "uid':1},'outputs':{'c_tensor_uid':2}}"},
    {CHANNELS " = batchnorm(x, c, c, 1e-5)",
     "'peer_stats_tensor_uid':[],'prev_running_mean_tensor_uid':null"},
    {CHANNELS " = batchnorm_inference(x, c, c, c, c)", "'BatchnormInferenceAttributes'"},
    {CHANNELS " = batchnorm_variance(x, c, c, c, c, 1e-5)", "'BatchnormInferenceAttributesVarianceExt'"},
    {CHANNELS ", g: f32[1,3], b: f32[1,3] = batchnorm_backward(x, x, scale=c, peer_stats=c)",
     "'peer_stats_tensor_uid':[2]"},
    {CHANNELS " = layernorm(x, c, c, 1e-5, phase=training)", "'normalized_dim_count':0,'forward_phase':2"},
    {CHANNELS ", g: f32[3], b: f32[3] = layernorm_backward(x, x, c, epsilon=1)",
     "'epsilon_tensor_uid':6,'epsilon_uid':6"},
    {CHANNELS " = rmsnorm(x, c, 1e-5, phase=training)",
     "'epsilon_tensor_uid':4},'outputs':{'y_tensor_uid':3},'forward_phase':'TRAINING'"},
    {CHANNELS ", g: f32[3] = rmsnorm_backward(x, x, c, r); r: f32[2,1]", "'dscale_tensor_uid':4}"},
};

START_TEST(is_written_as) {
    hf_graph *graph = graph_from_text("%s", writings[_i].graph), *copy = reload(graph);
    char *json = save(graph), *again = save(copy), *expected = requote(writings[_i].json);
    ck_assert_msg(strstr(json, expected), "no %s in %s", expected, json);
    ck_assert_str_eq(again, json);
    ck_assert(hf_key_equal(take_key(copy), take_key(graph)));
    free(json);
    free(again);
    free(expected);
}
END_TEST

START_TEST(names_and_graph_settings_survive) {
    hf_graph *graph = graph_from_text("x: f32[4,8]" NEG);
    graph->name = "\"größe\"\n";
    graph->tensors.items[0].name = "caf\xe9";
    graph->io_type = HF_HALF;
    graph->has_preferred_engine = graph->is_override_shape_enabled = true;
    graph->preferred_engine = INT64_MIN;
    hf_graph *copy = reload(graph);
    ck_assert_str_eq(copy->name, graph->name);
    ck_assert_str_eq(copy->tensors.items[0].name, "café");
    ck_assert(copy->io_type == HF_HALF && copy->intermediate_type == HF_UNSET &&
              copy->is_override_shape_enabled);
    ck_assert(copy->has_preferred_engine && copy->preferred_engine == INT64_MIN);
    hf_graph_destroy(copy);
    hf_graph_destroy(graph);
}
END_TEST

enum { CRLF = 1, MARK = 2, REORDERED = 4, OTHER_CASE = 8, NON_ASCII = 16, ESCAPED = 32 };
static const int disguises[] = {CRLF,
                                MARK,
                                REORDERED,
                                OTHER_CASE,
                                NON_ASCII,
                                NON_ASCII | ESCAPED,
                                CRLF | MARK | REORDERED | OTHER_CASE | NON_ASCII};
#define FOREIGN "größe 行 🙂 "

static json_t *disguise_string(const char *key, const char *string, int disguise) {
    if (strcmp(key, "name") == 0)
        return json_sprintf("%s%s", disguise & NON_ASCII ? FOREIGN : "", string);
    char swapped[64] = "";
    ck_assert_uint_lt(strlen(string), sizeof swapped);
    for (size_t i = 0; string[i]; i++)
        swapped[i] = (char)(isupper(string[i]) ? tolower(string[i]) : toupper(string[i]));
    /* All other strings are enumerators. */
    bool is_text = strcmp(key, "custom_op_id") == 0 || strcmp(key, "data") == 0;
    return json_string(disguise & OTHER_CASE && !is_text ? swapped : string);
}

static void disguise_strings(json_t *json, int disguise) { /* NOLINT(misc-no-recursion) */
    for (size_t i = 0; i < json_array_size(json); i++)
        disguise_strings(json_array_get(json, i), disguise);
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        json_t *value = json_object_iter_value(at);
        if (json_is_string(value))
            json_object_iter_set_new(
                json, at, disguise_string(json_object_iter_key(at), json_string_value(value), disguise));
        else
            disguise_strings(value, disguise);
    }
}

static hf_graph *read_disguised(const char *path, int disguise) {
    json_t *json = json_load_file(path, 0, NULL);
    ck_assert_msg(json, "cannot read %s", path);
    disguise_strings(json, disguise);
    char *text = json_dumps(json, JSON_INDENT(1) | (disguise & REORDERED ? JSON_SORT_KEYS : 0) |
                                      (disguise & ESCAPED ? JSON_ENSURE_ASCII : 0));
    char *file = malloc(2 * strlen(text) + 8), *end = stpcpy(file, disguise & MARK ? "\xef\xbb\xbf" : "");
    for (const char *next = text; *next; *end++ = *next++)
        if (*next == '\n' && disguise & CRLF)
            *end++ = '\r';
    end = stpcpy(end, disguise & CRLF ? "\r\n" : "\n");
    hf_graph *graph;
    assert_ok(hf_graph_from_json(file, (size_t)(end - file), &graph));
    assert_ok(hf_graph_validate(graph));
    json_decref(json);
    free(text);
    free(file);
    return graph;
}

static void strip_foreign(const char **name) {
    ck_assert_msg(strncmp(*name, FOREIGN, strlen(FOREIGN)) == 0, "the name has become %s", *name);
    *name += strlen(FOREIGN);
}

/* The key decides the plan, and the text that is written again shows all else. */
START_TEST(a_disguised_file_gives_the_same_graph) {
    glob_t files;
    ck_assert_int_eq(glob("{docs/examples/*,tests/binary/samples/graph}.json", GLOB_BRACE, NULL, &files), 0);
    for (size_t file = 0; file < files.gl_pathc; file++) {
        hf_graph *clean = read_disguised(files.gl_pathv[file], 0);
        hf_graph *graph = read_disguised(files.gl_pathv[file], disguises[_i]);
        ck_assert(hf_key_equal(take_key(reload(graph)), take_key(reload(clean))));
        if (disguises[_i] & NON_ASCII) {
            strip_foreign(&graph->name);
            for (int i = 0; i < graph->tensors.count; i++)
                strip_foreign(&graph->tensors.items[i].name);
            for (int i = 0; i < graph->nodes.count; i++)
                strip_foreign(&graph->nodes.items[i].name);
        }
        char *json = save(graph), *expected = save(clean);
        ck_assert_msg(strcmp(json, expected) == 0, "%s has changed", files.gl_pathv[file]);
        free(json);
        free(expected);
        hf_graph_destroy(graph);
        hf_graph_destroy(clean);
    }
    globfree(&files);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("json");
    TCase *cases = tcase_create("json");
    tcase_add_loop_test(cases, is_read_as, 0, HF_COUNT(readings));
    tcase_add_loop_test(cases, is_refused, 0, HF_COUNT(refusals));
    tcase_add_loop_test(cases, is_written_as, 0, HF_COUNT(writings));
    tcase_add_test(cases, names_and_graph_settings_survive);
    tcase_add_loop_test(cases, a_disguised_file_gives_the_same_graph, 0, HF_COUNT(disguises));
    suite_add_tcase(suite, cases);
    return suite;
}
