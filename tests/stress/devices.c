#include "tests/device/gpu_double.h"
#include "tests/device/kernels.h"
#include "tests/stress/job.h"

#include <stdlib.h>

static gpu_double *gpu;

bool is_wanted(const char *test, const char *device, bool is_sampled) {
    if (!is_sampled && getenv("HIPFUSE_TEST_SAMPLE"))
        return false;
    return strcmp(device, "cpu") == 0 || has_compiler(test, strcmp(device, "hip") == 0 ? "gfx942" : "sm_90a");
}

void choose_device(const char *device) {
    setenv("HIPFUSE_DEVICE", device, 1);
    gpu = strcmp(device, "cpu") == 0 ? NULL : preload_double(device);
}

int count_gpu_objects(void) {
    return gpu ? gpu->live_objects : 0;
}

void expect_results(const float *results, const float *expected, int count) {
    static _Thread_local int launches_seen;
    if (gpu) {
        EXPECT(gpu->count_own_launches() > launches_seen);
        launches_seen = gpu->count_own_launches();
        return;
    }
    for (int i = 0; i < count; i++)
        if (results[i] != expected[i])
            give_up("result %d is %g, not %g", i, results[i], expected[i]);
}
