/* Every operation against plain loops in double, and every gradient against differences of those loops. */
#include "lib/device/compiler.h"
#include "tests/cli/shell.h"
#include "tests/miopen/results.h"

#include <stdlib.h>

/* The cache holds the graph of each plan that the tests before this one made. */
START_TEST(hiprtc_compiles_the_cached_graphs) {
    shell(0, "hipfuse precompile \"$S/kernels.db\" --target gfx942 --cache \"$S/amd.db\" -j 1 --shard %s",
          getenv("HIPFUSE_TEST_SAMPLE") ? "0/4" : "0/1");
    assert_contains(shell(0, "hipfuse cache list --kernels --json --cache \"$S/amd.db\""), "gfx942");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("miopen_results");
    choose_device();
    add_pointwise_tests(add_case(suite, "pointwise"));
    add_operation_tests(add_case(suite, "operations"));
    add_window_tests(add_case(suite, "windows"));
    add_resample_tests(add_case(suite, "resample"));
    add_norm_tests(add_case(suite, "norms"));
    add_attention_tests(add_case(suite, "attention"));

    hf_target target;
    char identity[64];
    if (hf_target_parse("gfx942", &target) == HF_OK &&
        hf_compiler_probe(&target, identity, sizeof identity) == HF_OK)
        tcase_add_test(add_case(suite, "hiprtc"), hiprtc_compiles_the_cached_graphs);
    else
        skip_by_name("MIOpen's operations under hipRTC", hf_error_message(), true);
    return suite;
}
