#include "tests/device/gpu_double.h"
#include "tests/support/suite.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

const char *double_path(const char *choice) {
    static char path[PATH_MAX + 32];
    ck_assert_ptr_nonnull(realpath("/proc/self/exe", path));
    snprintf(strrchr(path, '/'), 32, "/../device/%s_double.so", choice);
    return path;
}

gpu_double *preload_double(const char *choice) {
    void *library = dlopen(double_path(choice), RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(library, "%s", dlerror());
    return dlsym(library, "double_state");
}
