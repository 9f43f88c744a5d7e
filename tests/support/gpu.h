/* The machine's GPU, for the tests that need one. */
#ifndef HF_TESTS_SUPPORT_GPU_H
#define HF_TESTS_SUPPORT_GPU_H

#include "lib/device/device.h"
#include "tests/support/program.h"

#include <stdlib.h>

static hf_device *gpu; /* NULL if there is none */

static inline void look_for_gpu(const char *tests_that_need_it) {
    if (hf_device_open("hip", &gpu) != HF_OK && hf_device_open("cuda", &gpu) != HF_OK)
        gpu = NULL;
    /* A GPU's runtime does not survive a fork. */
    if (gpu)
        setenv("CK_FORK", "no", 1);
    else
        skip_by_name(tests_that_need_it, "there is no AMD or NVIDIA GPU", false);
}

#endif
