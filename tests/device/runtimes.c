/* The HIP and CUDA paths, against the doubles. The kernels come from the real compilers. */
#include "tests/device/gpu_double.h"
#include "tests/device/kernels.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define ARGUMENTS "struct arguments { float *p; long n; };\n"
#define FAILED HIPDNN_STATUS_EXECUTION_FAILED

static const struct vendor {
    const char *choice, *device_file, *targets[DOUBLE_DEVICE_COUNT], *source;
} vendors[] = {
    {"hip", "/dev/kfd", {"gfx942", "gfx1100"}, ARGUMENTS AMD_KERNEL "{ a.p[a.n] = 1; }"},
    {"cuda", "/dev/nvidiactl", {"sm_90a", "sm_80"}, ARGUMENTS NVIDIA_KERNEL "{ a.p[a.n] = 1; }"},
};

enum { HIP, CUDA };

/* The linker sends the library's calls of access() here, so that a test decides which device file there is.
 */
static const char *present_file = "";
int __wrap_access(const char *path, int mode);  /* NOLINT: the linker chooses the name. */
int __wrap_access(const char *path, int mode) { /* NOLINT */
    (void)mode;
    errno = ENOENT;
    return strcmp(path, present_file) == 0 ? 0 : -1;
}

typedef struct job {
    hf_device *device;
    hf_kernel *kernel;
    hf_geometry geometry;
    size_t argument_bytes;
} job;

static _Alignas(16) const uint64_t arguments[3] = {0x1122334455667788, 5};
static char stream;

static job job_on(int vendor, hf_device *device) {
    return (job){device, load_source(device, vendors[vendor].source, 64 << 10), GEOMETRY(7, 3, 256, 64 << 10),
                 16};
}

static hf_status launch(void *context) {
    const job *j = context;
    return hf_device_launch(j->device, j->kernel, &j->geometry, arguments, j->argument_bytes, &stream);
}

START_TEST(opens_and_lists_both_devices) {
    preload_double(vendors[HIP].choice)->start_error = _i == HIP ? 0 : 100;
    gpu_double *gpu = preload_double(vendors[_i].choice);
    hf_device *first = open_device("auto");
    gpu->set_device(1);
    hf_device *devices[] = {first, open_device("auto")};
    ck_assert_ptr_eq(open_device(vendors[_i].choice), devices[1]);
    ck_assert_ptr_eq(open_device(_i == HIP ? "hip:0" : "cuda:0"), first);
    assert_fails(hf_device_open(_i == HIP ? "hip:2" : "cuda:-1", &first), HF_BAD_PARAM, "has GPUs 0 to 1");

    hf_device_listing listings[32];
    int count = hf_device_list(listings, HF_COUNT(listings));
    ck_assert_str_eq(listings[count - 1].choice, "cpu");
    ck_assert_str_eq(listings[0].problem, _i == HIP ? "" : "the HIP runtime finds no GPU");
    for (int i = 0; i < DOUBLE_DEVICE_COUNT; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s:%d Double %d", vendors[_i].choice, i, i);
        ck_assert_str_eq(hf_device_name(devices[i]), name);
        ck_assert_str_eq(hf_device_target(devices[i])->name, vendors[_i].targets[i]);
        ck_assert_str_eq(listings[_i + i].name, name);
        ck_assert_int_eq(listings[_i + i].ordinal, i);
    }
    ck_assert_int_eq(hf_device_list(listings, 1), 1);
}

START_TEST(auto_takes_the_cpu_only_where_there_is_no_gpu) {
    gpu_double *doubles[] = {preload_double("hip"), preload_double("cuda")};
    hf_device *device = NULL;
    doubles[1 - _i]->start_error = 100;
    doubles[_i]->start_error = 35;
    ck_assert_ptr_eq(open_device("auto"), open_device("cpu"));
    present_file = vendors[_i].device_file;
    assert_fails(hf_device_open("auto", &device), HF_NOT_SUPPORTED, "shows a GPU, but");
    /* The user has hidden all GPUs. */
    doubles[_i]->start_error = 100;
    ck_assert_ptr_eq(open_device("auto"), open_device("cpu"));
    assert_fails(hf_device_open(vendors[_i].choice, &device), HF_NOT_SUPPORTED, "finds no GPU");
}

static const struct {
    const char *variable, *file;
} places[] = {
    {"ROCM_PATH", "lib/libamdhip64.so.7"},
    {"ROCM_PATH", "lib64/libamdhip64.so.6"},
    {"XDG_DATA_HOME", "hipfuse/rocm/lib/libamdhip64.so.6"},
    {"HOME", ".local/share/hipfuse/rocm/lib/libamdhip64.so.6"},
};

static hf_status hide_runtime(const char *unused) {
    (void)unused;
    unsetenv("ROCM_PATH");
    unsetenv("XDG_DATA_HOME");
    setenv("HOME", scratch_folder(), 1);
    hf_device *device = NULL;
    bool is_absent = hf_device_open("hip", &device) != HF_OK && strstr(hf_error_message(), "found no lib");
    return is_absent ? HF_OK : hf_fail(HF_NOT_SUPPORTED, "one is installed for the whole system");
}

START_TEST(finds_the_runtime_once_it_is_installed) {
    assert_ok(hide_runtime(NULL));
    preload_double("cuda")->start_error = 100;
    present_file = "/dev/kfd";
    hf_device *device = NULL;
    assert_fails(hf_device_open("auto", &device), HF_NOT_SUPPORTED, "found no libamdhip64.so.7");

    char root[256], path[PATH_MAX];
    snprintf(root, sizeof root, "%s/root%d", scratch_folder(), _i);
    snprintf(path, sizeof path, "%s/%s", root, places[_i].file);
    for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ck_assert_int_eq(mkdir(path, 0700), 0);
        *slash = '/';
    }
    ck_assert_int_eq(symlink(double_path("hip"), path), 0);
    setenv(places[_i].variable, root, 1);
    ck_assert_str_eq(hf_device_name(open_device("auto")), "hip:0 Double 0");
}

START_TEST(works_on_its_device_whichever_is_current) {
    gpu_double *gpu = preload_double(vendors[_i].choice);
    gpu->set_device(1);
    hf_device *device = open_device(vendors[_i].choice);
    for (int current = _i == CUDA ? DOUBLE_NO_DEVICE : 0; current < DOUBLE_DEVICE_COUNT; current++) {
        gpu->set_device(current);
        gpu->launch_count = 0;
        job j = job_on(_i, device);
        double seconds = 0;
        assert_ok(hf_device_time(device, &stream, launch, &j, &seconds));
        ck_assert_double_eq(seconds, 1e-3 * DOUBLE_MILLISECONDS_PER_LAUNCH);
        const recorded_launch *seen = gpu->launches;
        ck_assert(seen->device == 1 && seen->stream == &stream);
        ck_assert_mem_eq(&seen->geometry, &j.geometry, sizeof j.geometry);
        ck_assert_mem_eq(seen->arguments, arguments, seen->argument_bytes);

        void *memory = NULL;
        uint64_t copy = 0;
        assert_ok(hf_device_allocate(device, sizeof copy, &memory));
        assert_ok(hf_device_upload(device, memory, arguments, sizeof copy, NULL));
        assert_ok(hf_device_download(device, &copy, memory, sizeof copy, NULL));
        ck_assert_uint_eq(copy, arguments[0]);
        hf_device_free(device, memory);
        assert_ok(hf_device_allocate_pinned(device, sizeof copy, &memory));
        ck_assert_int_eq(gpu->pinned_objects, 1);
        hf_device_free_pinned(device, memory);
        ck_assert_int_eq(gpu->pinned_objects, 0);
        assert_fails(hf_device_allocate(device, 1UL << 40, &memory),
                     HIPDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED, "allocate");
        hf_device_unload(device, j.kernel);
        ck_assert_int_eq(gpu->get_device(), current);
        ck_assert_int_eq(gpu->live_objects, 0);
    }
}

START_TEST(loads_and_launches_during_a_capture) {
    gpu_double *gpu = preload_double(vendors[_i].choice);
    gpu->is_capturing = true;
    job j = job_on(_i, open_device(vendors[_i].choice));
    gpu->blocking_calls = 0;
    assert_ok(launch(&j));
    ck_assert_int_eq(gpu->blocking_calls, 0);
    hf_device_unload(j.device, j.kernel);
    ck_assert_int_eq(gpu->live_objects, 0);
    ck_assert_int_eq(gpu->get_capture_mode(), 0);
}

START_TEST(a_refused_binary_leaves_nothing_behind) {
    gpu_double *gpu = preload_double(vendors[_i].choice);
    hf_device *device = open_device(vendors[_i].choice);
    hf_binary binary = compile_for(vendors[_i].targets[1], vendors[_i].source);
    hf_kernel *kernel = NULL;
    assert_fails(hf_device_load(device, binary.code, binary.size / 2, &(hf_geometry){0}, &kernel),
                 HF_BAD_PARAM, "not a whole");
    assert_fails(
        hf_device_load(device, binary.code, binary.size, &(hf_geometry){.shared_bytes = 1 << 20}, &kernel),
        HF_INTERNAL_ERROR, _i == HIP ? "architecture" : "value <= 227");
    ck_assert_ptr_null(kernel);
    ck_assert_int_eq(gpu->live_objects, 0);
    free(binary.code);
}

START_TEST(the_double_holds_a_launch_against_the_metadata) {
    static const struct {
        hf_geometry geometry;
        size_t argument_bytes;
        const char *complaint;
    } mistakes[] = {
        {GEOMETRY(1, 1, 64, 0), 8, "argument_bytes"}, {GEOMETRY(1, 1, 64, 0), 24, "argument_bytes"},
        {GEOMETRY(1, 1, 512, 0), 16, "max_threads"},  {GEOMETRY(1 << 24, 1, 256, 0), 16, "UINT32_MAX"},
        {GEOMETRY(1, 65536, 64, 0), 16, "grid_y"},    {GEOMETRY(1, 1, 64, 65540), 16, "allowed_shared_bytes"},
    };
    gpu_double *gpu = preload_double("hip");
    hf_device *device = open_device("hip");
    hf_kernel *kernel = load_source(device, vendors[HIP].source, 1 << 20);
    for (int i = 0; i < HF_COUNT(mistakes); i++)
        assert_fails(launch(&(job){device, kernel, mistakes[i].geometry, mistakes[i].argument_bytes}), FAILED,
                     mistakes[i].complaint);
    ck_assert_int_eq(gpu->launch_count, 0);
    hf_device_unload(device, kernel);
}

static const struct {
    int device, driver_version;
    bool is_early;
} machines[] = {{0, 13000, true}, {0, 12030, true}, {0, 12020, false}, {1, 13000, false}};

START_TEST(launches_early_from_hopper_and_driver_12_3_on) {
    gpu_double *gpu = preload_double("cuda");
    gpu->driver_version = machines[_i].driver_version;
    gpu->is_capturing = true;
    gpu->set_device(machines[_i].device);
    job j = job_on(CUDA, open_device("cuda"));
    assert_ok(launch(&j));
    ck_assert_int_eq(gpu->launches->is_early, machines[_i].is_early);
    ck_assert_mem_eq(&gpu->launches->geometry, &j.geometry, sizeof j.geometry);
    ck_assert_ptr_eq(gpu->launches->stream, &stream);
    hf_device_unload(j.device, j.kernel);
}

START_TEST(a_persistent_grid_shrinks_to_what_runs_at_once) {
    /* The double has four groups of seven cores. */
    static const struct {
        uint32_t cluster, shared_kib, asked, launched;
    } grids[] = {{0, 200, 600, 600}, {1, 200, 600, 28}, {1, 100, 600, 56}, {1, 200, 5, 5},
                 {2, 200, 600, 24},  {3, 100, 600, 48}, {4, 200, 600, 16}, {4, 200, 12, 12}};
    gpu_double *gpu = preload_double("cuda");
    job j = {.device = open_device("cuda"), .geometry = {.grid[1] = 1, .threads = 384}, .argument_bytes = 16};
    hf_binary binary = compile_for("sm_90a", vendors[CUDA].source);
    for (int i = 0; i < HF_COUNT(grids); i++) {
        j.geometry.grid[0] = grids[i].asked;
        j.geometry.shared_bytes = grids[i].shared_kib << 10;
        j.geometry.persistent_cluster = grids[i].cluster;
        assert_ok(hf_device_load(j.device, binary.code, binary.size, &j.geometry, &j.kernel));
        gpu->occupancy_queries = 0;
        assert_ok(launch(&j));
        ck_assert_uint_eq(gpu->launches[i].geometry.grid[0], grids[i].launched);
        ck_assert_int_eq(gpu->occupancy_queries, 0);
        hf_device_unload(j.device, j.kernel);
    }
    j.geometry.persistent_cluster = 8;
    assert_fails(hf_device_load(j.device, binary.code, binary.size, &j.geometry, &j.kernel), HF_NOT_SUPPORTED,
                 "no room for 8 blocks");
    ck_assert_int_eq(gpu->live_objects, 0);
    free(binary.code);
}

START_TEST(a_map_of_pixels_reaches_the_kernel_in_the_drivers_form) {
    _Alignas(16) hf_tile_map given = {.address = 0x7000,
                                      .sizes = {64, 9, 7, 5, 2},
                                      .strides = {128, 1152, 8064, 40320},
                                      .box = {64, 128},
                                      .rank = 5,
                                      .element_bytes = 2,
                                      .swizzle_bytes = 128,
                                      .is_im2col = 1,
                                      .pixels = {{-1, -2, 2}, {0, 3, 1}, {-16, -4, 8}}};
    gpu_double *gpu = preload_double("cuda");
    job j = job_on(CUDA, open_device("cuda"));
    j.geometry.tile_maps = 1;
    gpu->cuda_argument_bytes = sizeof given;
    assert_ok(hf_device_launch(j.device, j.kernel, &j.geometry, &given, sizeof given, NULL));
    double_tensor_map seen;
    memcpy(&seen, gpu->launches->arguments, sizeof seen);
    ck_assert(seen.rank == 5 && seen.box[0] == 64 && seen.box[1] == 128 && seen.steps[0] == 1 &&
              seen.steps[4] == 1);
    for (int i = 0; i < 4; i++)
        ck_assert(seen.sizes[i + 1] == given.sizes[i + 1] && seen.strides[i] == given.strides[i]);
    for (int i = 0; i < 3; i++)
        ck_assert(seen.lower[i] == given.pixels[i].lower && seen.upper[i] == given.pixels[i].upper &&
                  seen.steps[i + 1] == given.pixels[i].step);

    given.pixels[2].lower = -17;
    assert_fails(hf_device_launch(j.device, j.kernel, &j.geometry, &given, sizeof given, NULL), FAILED,
                 "to im2col boxes of 64x128");
    hf_device_unload(j.device, j.kernel);
}
END_TEST

START_TEST(tile_maps_reach_the_kernel_in_the_drivers_form) {
    static const struct {
        uint32_t element_bytes, rounds_to_tf32, swizzle_bytes;
        int type, swizzle, promotion; /* as cuda.h numbers them */
    } maps[] = {{1, 0, 0, 0, 0, 2},
                {2, 0, 32, 1, 1, 2},
                {4, 0, 64, 2, 2, 3},
                {4, 1, 128, 11, 3, 3},
                {8, 0, 128, 4, 3, 3}};
    struct {
        _Alignas(16) hf_tile_map maps[HF_COUNT(maps)];
        uint64_t rest[2];
    } given = {.rest = {11, 12}};
    for (int i = 0; i < HF_COUNT(maps); i++)
        given.maps[i] = (hf_tile_map){.address = 0x7000 + 16 * (uint64_t)i,
                                      .sizes = {64, 50, 3, 2},
                                      .strides = {512, 25600, 76800},
                                      .box = {16, 40},
                                      .rank = 4,
                                      .element_bytes = maps[i].element_bytes,
                                      .swizzle_bytes = maps[i].swizzle_bytes,
                                      .rounds_to_tf32 = maps[i].rounds_to_tf32};
    gpu_double *gpu = preload_double("cuda");
    job j = job_on(CUDA, open_device("cuda"));
    j.geometry.tile_maps = HF_COUNT(maps);
    gpu->cuda_argument_bytes = sizeof given;
    gpu->blocking_calls = 0;
    assert_ok(hf_device_launch(j.device, j.kernel, &j.geometry, &given, sizeof given, NULL));
    ck_assert_int_eq(gpu->blocking_calls, 0);
    for (size_t i = 0; i < HF_COUNT(maps); i++) {
        double_tensor_map seen;
        memcpy(&seen, gpu->launches->arguments + i * HF_TILE_MAP_BYTES, sizeof seen);
        ck_assert_uint_eq((uintptr_t)seen.address, given.maps[i].address);
        ck_assert_mem_eq(seen.sizes, given.maps[i].sizes, sizeof seen.sizes);
        ck_assert_mem_eq(seen.strides, given.maps[i].strides, sizeof seen.strides);
        ck_assert(seen.box[0] == 16 && seen.box[1] == 40 && seen.box[2] == 1 && seen.box[3] == 1);
        ck_assert(seen.type == maps[i].type && seen.swizzle == maps[i].swizzle &&
                  seen.promotion == maps[i].promotion);
    }
    ck_assert_mem_eq(gpu->launches->arguments + sizeof given.maps, given.rest, sizeof given.rest);

    given.maps[1].strides[0] = 130;
    assert_fails(hf_device_launch(j.device, j.kernel, &j.geometry, &given, sizeof given, NULL), FAILED,
                 "at 0x7010 with sizes [64,50,3,2] and byte strides [2,130,25600,76800]");
    assert_fails(launch(&j), FAILED, "5 tile maps in 16 bytes");
    ck_assert_int_eq(gpu->launch_count, 1);
    ck_assert_int_eq(gpu->get_device(), DOUBLE_NO_DEVICE);
    hf_device_unload(j.device, j.kernel);
}

static void add_cuda_launch_tests(TCase *tests) {
    tcase_add_loop_test(tests, launches_early_from_hopper_and_driver_12_3_on, 0, HF_COUNT(machines));
    tcase_add_test(tests, a_persistent_grid_shrinks_to_what_runs_at_once);
    tcase_add_test(tests, tile_maps_reach_the_kernel_in_the_drivers_form);
    tcase_add_test(tests, a_map_of_pixels_reaches_the_kernel_in_the_drivers_form);
}

Suite *test_suite(void) {
    Suite *suite = suite_create("runtimes");
    TCase *tests = add_case(suite, "doubles");
    tcase_add_loop_test(tests, opens_and_lists_both_devices, 0, HF_COUNT(vendors));
    tcase_add_loop_test(tests, auto_takes_the_cpu_only_where_there_is_no_gpu, 0, HF_COUNT(vendors));
    if (is_available("the search for the HIP runtime", hide_runtime, NULL, false))
        tcase_add_loop_test(tests, finds_the_runtime_once_it_is_installed, 0, HF_COUNT(places));
    for (int i = 0; i < HF_COUNT(vendors); i++) {
        if (!has_compiler(i == HIP ? "kernels on the HIP double" : "kernels on the CUDA double",
                          vendors[i].targets[0]))
            continue;
        tcase_add_loop_test(tests, works_on_its_device_whichever_is_current, i, i + 1);
        tcase_add_loop_test(tests, loads_and_launches_during_a_capture, i, i + 1);
        tcase_add_loop_test(tests, a_refused_binary_leaves_nothing_behind, i, i + 1);
        if (i == HIP)
            tcase_add_test(tests, the_double_holds_a_launch_against_the_metadata);
        else
            add_cuda_launch_tests(tests);
    }
    return suite;
}
