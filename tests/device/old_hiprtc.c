/* The real hipRTC, behind a wrapper that refuses an option in the words of ROCm 6.1's. */
#include "lib/device/code_object.h"
#include "lib/device/toolchain.h"
#include "lib/plan/plan.h"
#include "tests/device/kernels.h"
#include "tests/support/graph_text.h"

#include <stdlib.h>

static int refusals;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
__typeof__(hf_rtc_compile) __real_hf_rtc_compile, __wrap_hf_rtc_compile;

hf_status __wrap_hf_rtc_compile(const hf_rtc *rtc, hf_options *options, const char *source,
                                hf_binary *binary) {
    for (int i = 0; i < options->count; i++)
        if (strcmp(options->words[i], "--hiprtc-no-builtin-header") == 0) {
            refusals++;
            return hf_fail(HF_INTERNAL_ERROR, "error: unknown argument: '%s'", options->words[i]);
        }
    return __real_hf_rtc_compile(rtc, options, source, binary);
}
/* NOLINTEND(bugprone-reserved-identifier) */

START_TEST(kernels_compile_beside_the_builtin_header) {
    hf_graph *graph =
        graph_from_text("x: f16[64,64]; s: f32[64,1] = reduce_add(x); y: f16[64,64] = matmul(x, x)");
    hf_target target;
    hf_explanation made;
    assert_ok(hf_target_parse("gfx942", &target));
    assert_ok(hf_plan_explain(&target, graph, &made));
    ck_assert_int_eq(made.blueprint.kernel_count, 2);
    for (int i = 0; i < made.blueprint.kernel_count; i++) {
        hf_binary binary;
        hf_code_object object;
        assert_ok(hf_compile(&target, made.blueprint.kernels[i].source, &binary));
        assert_ok(hf_code_object_read(binary.code, binary.size, &object));
        ck_assert_str_eq(object.architecture, "gfx942");
        free(binary.code);
    }
    ck_assert_int_eq(refusals, 1);
    hf_explanation_free(&made);
    hf_graph_destroy(graph);
}

Suite *test_suite(void) {
    Suite *suite = suite_create("old hipRTC");
    if (has_compiler("an older hipRTC", "gfx942"))
        tcase_add_test(add_case(suite, "old hipRTC"), kernels_compile_beside_the_builtin_header);
    return suite;
}
