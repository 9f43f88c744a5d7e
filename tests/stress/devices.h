/* The devices on which jobs run: `cpu`, and the doubles "hip" and "cuda". */
#ifndef HF_TESTS_STRESS_DEVICES_H
#define HF_TESTS_STRESS_DEVICES_H

#include <stdbool.h>

/* Whether the test of this name is to run. One that lacks its device's compiler is reported as skipped. */
bool is_wanted(const char *test, const char *device, bool is_sampled);
void choose_device(const char *device);
/* Modules, allocations and events; 0 on `cpu`. */
int count_gpu_objects(void);
/* The doubles run no kernel, so there it checks that this thread has launched one since the last call. */
void expect_results(const float *results, const float *expected, int count);

#endif
