/* The parts of test_miopen_results. */
#ifndef HF_TESTS_MIOPEN_RESULTS_H
#define HF_TESTS_MIOPEN_RESULTS_H

#include "tests/miopen/client.h"

void add_attention_tests(TCase *tests);
void add_norm_tests(TCase *tests);
void add_operation_tests(TCase *tests);
void add_pointwise_tests(TCase *tests);
void add_resample_tests(TCase *tests);
void add_window_tests(TCase *tests);

#endif
