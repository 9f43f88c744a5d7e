/* A sketch gives the graph that its text would. */
#include "lib/graph/sketch.h"

#include "tests/support/graph_text.h"
#include "tests/support/suite.h"

static hf_uid matrix(hf_sketch *s, int64_t rows, int64_t columns) {
    return hf_sketch_tensor(
        s, (hf_tensor){.type = HF_HALF, .rank = 2, .dims = {rows, columns}, .strides = {columns, 1}});
}

START_TEST(infers_the_results) {
    hf_sketch sketch = hf_sketch_begin(HF_FLOAT), *s = &sketch;
    hf_uid x = matrix(s, 4, 6), square = hf_sketch_matmul(s, x, hf_sketch_transpose(s, x, 0, 1));
    hf_uid sums = hf_sketch_reduce(s, HIPDNN_REDUCE_TENSOR_ADD, hf_sketch_slice(s, square, 1, 1, 3), 2);
    hf_uid scaled = hf_sketch_apply(s, HIPDNN_POINTWISE_MUL, hf_sketch_constant(s, 0.5), sums, 0);
    hf_uid both = hf_sketch_concatenate(s, 1, 2, (hf_uid[]){square, scaled}, 0);
    hf_sketch_assign(s, matrix(s, 2, 10), hf_sketch_reshape(s, both, 2, (int64_t[]){2, 10}));
    hf_graph *graph;
    assert_ok(hf_sketch_finish(s, &graph));
    hf_graph *expected = graph_from_text("x: f16[4,6]; t: f16[6,4] virtual = " PERMUTE(
        "x", "[1,0]") "; q: f32[4,4] virtual = matmul(x, t);"
                      "p: f32[4,3] virtual = custom(q, id=`hipfuse.slice`, data=`{\"start\":[0,1]}`); r: "
                      "f32[4,1] virtual = reduce_add(p);"
                      "h: f32 virtual = mul(0.5, r); b: f32[4,5] virtual = " CONCATENATE(
                          "q, h", "1") "; v: f32[2,10] virtual = " RESHAPE("b") "; y: f16 = identity(v)");
    ck_assert(hf_key_equal(take_key(graph), take_key(expected)));
}
END_TEST

START_TEST(joins_more_pieces_than_a_node_takes) {
    hf_sketch sketch = hf_sketch_begin(HF_FLOAT);
    hf_uid pieces[100];
    for (int i = 0; i < HF_COUNT(pieces); i++)
        pieces[i] = matrix(&sketch, 1, 3);
    hf_sketch_concatenate(&sketch, 0, HF_COUNT(pieces), pieces, matrix(&sketch, 100, 3));
    hf_graph *graph;
    assert_ok(hf_sketch_finish(&sketch, &graph));
    ck_assert_int_eq(graph->nodes.count, 3);
    hf_graph_destroy(graph);
}
END_TEST

START_TEST(keeps_the_first_failure) {
    hf_sketch sketch = hf_sketch_begin(HF_FLOAT);
    hf_uid x = hf_sketch_reshape(&sketch, matrix(&sketch, 1, 1), 9, (int64_t[9]){0});
    hf_sketch_assign(&sketch, matrix(&sketch, 1, 1), hf_sketch_matmul(&sketch, x, x));
    hf_graph *graph;
    assert_fails(hf_sketch_finish(&sketch, &graph), HF_BAD_PARAM, "9");
    ck_assert_ptr_null(graph);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("sketch");
    TCase *tests = tcase_create("sketch");
    tcase_add_test(tests, infers_the_results);
    tcase_add_test(tests, joins_more_pieces_than_a_node_takes);
    tcase_add_test(tests, keeps_the_first_failure);
    suite_add_tcase(suite, tests);
    return suite;
}
