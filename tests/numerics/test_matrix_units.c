/* What the matrix units compute when a knob picks the tile or the precision: every type that has an
 * instruction, CDNA's main loop at small sizes, and TF32. CK_RUN_CASE picks a device, as sim:gfx942 or gpu.
 *
 *   HIPFUSE_TEST_PRODUCT_COUNT=500   that many random matmuls in CDNA's main loop */
#include "lib/base/dtype.h"
#include "lib/device/sim_banks.h"
#include "tests/numerics/random_product.h"
#include "tests/reference/values.h"
#include "tests/support/gpu.h"
#include "tests/support/graph_text.h"
#include "tests/support/suite.h"
#include "tools/harness/harness.h"

#include <math.h>
#include <stdlib.h>

/* N keeps an operand's last dimension innermost, and T the one before it. */
#define N(rows, columns) "[" #rows "," #columns "]"
#define T(rows, columns) "[" #rows "," #columns "] strides[1," #rows "]"
#define MATMUL(type, A, B, m, n, k, result, compute)                                                         \
    "a: " type A(m, k) "; b: " type B(k, n) "; c: " result N(m, n) " = matmul(a, b, compute=" compute ")"
#define BF16(A, B, m, n, k) MATMUL("bf16", A, B, m, n, k, "bf16", "f32")
#define PRODUCT(m, n, k) "a: bf16" N(m, k) "; b: bf16" N(k, n) "; t: f32" N(m, n) " virtual = matmul(a, b); "

#define ALL_BYTES "a: -128 ~ 127; b: -128 ~ 127"

static const char *const devices[] = {"sim:gfx90a",  "sim:gfx942", "sim:gfx1100",
                                      "sim:gfx1201", "sim:sm_80",  "gpu"};
enum {
    GFX90A = 1,
    GFX942 = 2,
    GFX1100 = 4,
    GFX1201 = 8,
    SM_80 = 16,
    GPU = 32,
    CDNA = GFX90A | GFX942,
    ALL = 63
};

static const struct product_case {
    int devices;
    int tile;
    const char *graph, *inputs;
    const char *source; /* words that the contraction's source must have, where it is simulated */
} cases[] = {
    /* clang-format off */
    /* In NN and TT each operand runs once along k and once across it. */
    {ALL, 64, MATMUL("i8", N, N, 80, 112, 208, "i32", "i32"), ALL_BYTES, "typedef i8 Element"},
    {ALL, 64, MATMUL("i8", T, T, 48, 37, 144, "i32", "i32"), ALL_BYTES, "typedef i8 Element"},
    {CDNA | SM_80 | GPU, 64, MATMUL("f64", N, N, 70, 66, 50, "f64", "f64"), NULL, "typedef f64 Element"},
    {CDNA | SM_80 | GPU, 64, MATMUL("f64", T, T, 34, 41, 26, "f64", "f64"), NULL, "typedef f64 Element"},
    {GFX942, 64, MATMUL("e4m3fnuz", N, N, 40, 48, 144, "bf16", "f32"), NULL, "typedef e4m3fnuz Element"},
    {GFX942, 64, MATMUL("e5m2fnuz", T, T, 48, 40, 80, "bf16", "f32"), NULL, "typedef e5m2fnuz Element"},
    {GFX1201 | GPU, 64, MATMUL("e4m3", N, N, 40, 48, 144, "bf16", "f32"), NULL, "typedef e4m3 Element"},
    {GFX1201 | GPU, 64, MATMUL("e5m2", T, T, 48, 40, 80, "bf16", "f32"), NULL, "typedef e5m2 Element"},
    /* Taken for gfx942's own FP8, these would be halved, and -0 would be NaN. */
    {GFX942, 64, MATMUL("e4m3", N, T, 40, 48, 144, "bf16", "f32"), "a: 448 -0.0 0x1p-9 -3 1.125", "typedef f16 Element"},
    {GFX942, 256, MATMUL("e5m2", T, N, 48, 48, 80, "bf16", "f32"), "a: 57344 -0.0 0x1p-16 -3 1.25", "typedef f16 Element"},

    /* CDNA's loop: layouts with tails, and sizes at which it runs once, or twice. */
    {CDNA, 256, BF16(N, N, 264, 280, 136), NULL, "TILE_N = 256"},
    {CDNA, 256, BF16(T, T, 264, 40, 200), NULL, "TILE_N = 256"},
    {GFX942, 256, BF16(N, T, 33, 257, 128), NULL, "TILE_N = 256"},
    {GFX942, 256, BF16(T, N, 8, 8, 1), NULL, "TILE_N = 256"},
    {CDNA, 256, BF16(N, T, 1, 1, 8), NULL, "TILE_N = 256"},
    {CDNA, 128, BF16(N, N, 130, 136, 64), NULL, "THREADS = 256"},
    {GFX942, 128, BF16(T, N, 36, 44, 65), NULL, "TILE_N = 128"},
    /* More tiles than chiplets, and no multiple of them. */
    {GFX942, 128, "a: f16[11,9,16]; b: f16[11,16,8]; c: f32[11,9,8] = matmul(a, b)", NULL, "TILE_N = 128"},
    {CDNA, 128, BF16(N, T, 24, 40, 6152), "a: 0 ~ 1; b: 0 ~ 1", "IS_SPLIT = 1"},
    {CDNA, 256, MATMUL("i8", N, N, 40, 272, 272, "i32", "i32"), ALL_BYTES, "TILE_N = 256"},
    {GFX942, 256, MATMUL("e4m3fnuz", T, T, 48, 40, 272, "bf16", "f32"), NULL, "typedef e4m3fnuz Element"},
    {GFX942, 256, MATMUL("f32", T, T, 36, 70, 72, "f32", "f32"), NULL, "TILE_N = 256"},
    {GFX90A, 128, MATMUL("f64", N, N, 130, 34, 38, "f64", "f64"), NULL, "TILE_N = 128"},
    {GFX942, 256, PRODUCT(72, 136, 72) "u: bf16[72,136]; s: f32[72,136] virtual = matmul(a, u);"
     "g: f32 virtual = swish_fwd(t); y: bf16 = mul(g, s)", NULL, "ACCUMULATORS = 2"},
    {GFX942, 256, PRODUCT(136, 200, 72) "w: bf16[200]; y: bf16[136,200] = rmsnorm(t, w, 1e-5)", NULL, "PASSES = 2"},
    {GFX942, 256, PRODUCT(264, 200, 72) "y: bf16 = relu_fwd(t); s: f32[1,200] = reduce_add(t)", NULL, "TILE_M = 128"},
    /* clang-format on */
};

static hf_device *open_device(int index) {
    hf_device *device = gpu;
    if (1 << index != GPU)
        assert_ok(hf_device_open(devices[index], &device));
    return device;
}

static hf_plan_options with_knobs(int tile, bool allows_tf32) {
    return (hf_plan_options){.knobs.values = {[HF_KNOB_TILE] = tile, [HF_KNOB_TF32] = allows_tf32}};
}

static void expect_contraction(const hf_device *device, const hf_graph *graph, hf_plan_options options,
                               const char *template_name, const char *words) {
    hf_explanation made;
    assert_ok(hf_plan_explain_with(hf_device_target(device), graph, options, &made));
    const hf_launch *launch = made.blueprint.launches;
    while (!strstr(launch->template_name, "contraction"))
        launch++;
    ck_assert_str_eq(launch->template_name, template_name);
    ck_assert_msg(!words || strstr(made.blueprint.kernels[launch->kernel].source, words), "no \"%s\" in %s",
                  words, launch->summary);
    hf_explanation_free(&made);
}

static void run(hf_device *device, const hf_graph *graph, hf_plan_options options, hf_harness *harness) {
    hf_plan *plan = NULL;
    assert_ok(hf_plan_create_with(device, graph, options, &plan));
    assert_ok(hf_harness_run(harness, plan));
    hf_plan_destroy(plan);
}

static void expect_right(hf_device *device, const char *text, const char *inputs, hf_plan_options options) {
    hf_graph *graph = graph_from_text("%s", text);
    hf_harness *harness = NULL;
    assert_ok(hf_harness_create(device, graph, NULL, &harness));
    for (int i = 0; i < graph->tensors.count; i++)
        if (graph->tensors.items[i].producer < 0 && hf_harness_buffer(harness, i))
            write_values(inputs, &graph->tensors.items[i], hf_harness_buffer(harness, i));
    run(device, graph, options, harness);
    ck_assert_msg(hf_harness_check(harness, NULL) == HF_OK, "%s: %s", text, hf_error_message());
    hf_harness_destroy(harness);
    hf_graph_destroy(graph);
}

START_TEST(matches_the_reference) {
    const struct product_case *c = &cases[_i / HF_COUNT(devices)];
    hf_device *device = open_device(_i % HF_COUNT(devices));
    hf_plan_options options = with_knobs(c->tile, false);
    if (device != gpu) {
        hf_graph *graph = graph_from_text("%s", c->graph);
        expect_contraction(device, graph, options, c->tile > 64 ? "contraction_cdna" : "contraction",
                           c->source);
        hf_graph_destroy(graph);
    }
    expect_right(device, c->graph, c->inputs, options);
}

START_TEST(random_products_match_in_large_tiles) {
    hf_arena arena = {0};
    expect_right(open_device(_i % 3 != 0), random_product_text(&arena, _i, false), NULL,
                 with_knobs(_i % 5 ? 256 : 128, false));
    hf_arena_free(&arena);
}

static const struct {
    int tile;
    const char *graph;
} full_tiles[] = {
    {256, BF16(N, N, 256, 256, 128)},
    {256, BF16(T, T, 256, 256, 128)},
    {128, BF16(T, N, 128, 128, 128)},
    {256, MATMUL("i8", N, N, 256, 256, 256, "i32", "i32")},
    {256, MATMUL("f32", T, T, 256, 256, 64, "f32", "f32")},
};

START_TEST(large_tiles_have_no_bank_conflict) {
    enum { ROW_BYTES = 128, STEPS = 2, WIDEST_ACCESS_BYTES = 64 * 16 };
    int tile = full_tiles[_i].tile;
    hf_bank_count count = {0};
    hf_sim_count_banks(&count);
    expect_right(open_device(1), full_tiles[_i].graph, NULL, with_knobs(tile, false));
    hf_sim_count_banks(NULL);
    /* Each operand is written once and read at least twice, and the sums go in by words and out again. */
    int operand_bytes = 2 * tile * ROW_BYTES * STEPS, sum_bytes = 4 * tile * tile;
    ck_assert_int_ge(count.accesses, (3 * operand_bytes + (4 + 1) * sum_bytes) / WIDEST_ACCESS_BYTES);
    ck_assert_int_eq(count.conflicts, 0);
}

/* Leaves no operand halfway between two TF32 numbers, since the chips may break ties either way. */
static void adjust_operands(hf_harness *harness, const hf_graph *graph, bool rounds) {
    for (int tensor = 0; tensor < 2; tensor++) {
        float *values = hf_harness_buffer(harness, tensor);
        for (int64_t i = 0; i < hf_tensor_span_bytes(&graph->tensors.items[tensor]) / 4; i++) {
            int exponent = 0;
            float digits = ldexpf(frexpf(values[i], &exponent), 11);
            if (fabsf(digits - rintf(digits)) == 0.5F)
                digits += 0.125F;
            values[i] = ldexpf(rounds ? rintf(digits) : digits, exponent - 11);
        }
    }
}

static const struct {
    int devices, tile;
    const char *graph;
} float_products[] = {
    {ALL, 64, MATMUL("f32", N, N, 70, 68, 44, "f32", "f32")},
    {GFX942 | SM_80 | GPU, 64, MATMUL("f32", T, T, 36, 41, 52, "f32", "f32")},
    {GFX942 | GPU, 256, MATMUL("f32", N, T, 260, 136, 72, "f32", "f32")},
};

START_TEST(tf32_rounds_the_operands_only_when_asked) {
    int index = _i % HF_COUNT(devices), tile = float_products[_i / HF_COUNT(devices)].tile;
    hf_device *device = open_device(index);
    const hf_target *target = hf_device_target(device);
    bool has_tf32 = target->chip.vendor == HF_VENDOR_NVIDIA || strncmp(target->architecture, "gfx94", 5) == 0;
    hf_graph *graph = graph_from_text("%s", float_products[_i / HF_COUNT(devices)].graph);
    hf_harness *exact = NULL, *rounded = NULL;
    assert_ok(hf_harness_create(device, graph, NULL, &exact));
    assert_ok(hf_harness_create(device, graph, NULL, &rounded));
    adjust_operands(exact, graph, false);
    adjust_operands(rounded, graph, true);
    int c = tensor_named(graph, "c");

    run(device, graph, with_knobs(tile, false), exact);
    assert_ok(hf_harness_check(exact, NULL));
    run(device, graph, with_knobs(tile, false), rounded);
    assert_ok(hf_harness_check(rounded, NULL));

    hf_comparison as_float;
    run(device, graph, with_knobs(tile, true), exact);
    assert_ok(hf_harness_compare(exact, c, &as_float));
    hf_comparison as_tf32 =
        hf_reference_compare(hf_harness_reference(rounded), c, hf_harness_buffer(exact, c));
    ck_assert_int_eq((has_tf32 ? as_tf32 : as_float).wrong, 0);
    ck_assert_int_gt((has_tf32 ? as_float : as_tf32).wrong, as_float.elements / 2);
    hf_harness_destroy(exact);
    hf_harness_destroy(rounded);
    hf_graph_destroy(graph);
}

static void add_row(TCase *tests, const TTest *test, int row, int device) {
    tcase_add_loop_test(tests, test, row * HF_COUNT(devices) + device, row * HF_COUNT(devices) + device + 1);
}

static TCase *add_case(Suite *suite, const char *name) {
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
    return tests;
}

Suite *test_suite(void) {
    Suite *suite = suite_create("matrix units");
    look_for_gpu("matrix units of a GPU");
    for (int device = 0; device < HF_COUNT(devices) - !gpu; device++) {
        TCase *tests = add_case(suite, devices[device]);
        for (int row = 0; row < HF_COUNT(cases); row++)
            if (cases[row].devices & 1 << device)
                add_row(tests, matches_the_reference, row, device);
        for (int row = 0; row < HF_COUNT(float_products); row++)
            if (float_products[row].devices & 1 << device)
                add_row(tests, tf32_rounds_the_operands_only_when_asked, row, device);
    }
    const char *count = getenv("HIPFUSE_TEST_PRODUCT_COUNT");
    tcase_add_loop_test(add_case(suite, "random"), random_products_match_in_large_tiles, 0,
                        count ? (int)strtol(count, NULL, 10) : 8);
    tcase_add_loop_test(add_case(suite, "banks"), large_tiles_have_no_bank_conflict, 0, HF_COUNT(full_tiles));
    return suite;
}
