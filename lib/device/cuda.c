/* NVIDIA's side of gpu.h: the CUDA driver. Work goes to a device's primary context, which is the one that the
 * CUDA runtime uses, so the application's pointers and streams are valid in it. */
#include "lib/device/gpu.h"
#include "lib/device/library.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_SHARED_BYTES = 48 * 1024,
    EARLY_LAUNCH_CAPABILITY = 9,
    EARLY_LAUNCH_DRIVER = 12030, /* before 12.3 a captured graph has no edge for it */
};

static struct cuda_functions {
    hf_gpu_functions gpu;
    HF_CUDA_FUNCTIONS(HF_OWN_FIELD)
} cuda;

#define GPU_SYMBOL(field, amd, nvidia, parameters) {#nvidia, offsetof(struct cuda_functions, gpu.field)},
#define OWN_SYMBOL(result, name, parameters) {#name, offsetof(struct cuda_functions, name)},
static const hf_symbol symbols[] = {HF_GPU_FUNCTIONS(GPU_SYMBOL) HF_CUDA_FUNCTIONS(OWN_SYMBOL)};

static hf_library library = {&hf_cuda_toolkit, {"libcuda.so.1"}, symbols, HF_COUNT(symbols), NULL};

/* The driver may create its device files only when it starts. */
static bool may_have_gpu(void) {
    return true;
}

static hf_status open_library(void) {
    return hf_library_open(&library, NULL, &cuda);
}

static hf_status load(void) {
    static hf_setup setup = HF_SETUP_INITIALIZER;
    return hf_setup_ensure(&setup, open_library);
}

static int count_devices(int *count) {
    int code = cuda.cuInit(0);
    return code ? code : cuda.gpu.count_devices(count);
}

/* A thread without a context is on device 0, as in the CUDA runtime. */
static int current_device(int *ordinal) {
    void *context = NULL;
    *ordinal = 0;
    int code = cuda.cuCtxGetCurrent(&context), current = 0, handle = 0;
    if (code != 0 || !context)
        return code;
    code = cuda.cuCtxGetDevice(&current);
    while (code == 0 && (code = cuda.cuDeviceGet(&handle, *ordinal)) == 0 && handle != current)
        ++*ordinal;
    return code;
}

static int identify(int ordinal, hf_gpu_identity *identity) {
    int handle = 0, major = 0, minor = 0;
    int code = cuda.cuDeviceGet(&handle, ordinal);
    if (code == 0)
        code = cuda.cuDeviceGetName(identity->model, sizeof identity->model - 1, handle);
    if (code == 0)
        code = cuda.cuDeviceGetAttribute(&major, HF_CUDA_CAPABILITY_MAJOR, handle);
    if (code == 0)
        code = cuda.cuDeviceGetAttribute(&minor, HF_CUDA_CAPABILITY_MINOR, handle);
    snprintf(identity->architecture, sizeof identity->architecture, "sm_%d%d", major, minor);
    return code;
}

static int attach(hf_device *device) {
    int handle = 0, major = 0, driver = 0;
    int code = cuda.cuDeviceGet(&handle, device->ordinal);
    if (code == 0)
        code = cuda.cuDeviceGetAttribute(&major, HF_CUDA_CAPABILITY_MAJOR, handle);
    if (code == 0)
        code = cuda.cuDriverGetVersion(&driver);
    device->launches_early = major >= EARLY_LAUNCH_CAPABILITY && driver >= EARLY_LAUNCH_DRIVER;
    return code ? code : cuda.cuDevicePrimaryCtxRetain(&device->context, handle);
}

static int enter(const hf_device *device, int *previous) {
    void *current = NULL;
    int code = cuda.cuCtxGetCurrent(&current);
    *previous = HF_GPU_WAS_CURRENT;
    if (code != 0 || current == device->context)
        return code;
    *previous = 0; /* the thread's stack of contexts remembers it */
    return cuda.cuCtxPushCurrent_v2(device->context);
}

static void leave(int previous) {
    (void)previous;
    void *ours = NULL;
    cuda.cuCtxPopCurrent_v2(&ours);
}

static int allow_shared_bytes(void *function, uint32_t bytes) {
    if (bytes <= DEFAULT_SHARED_BYTES)
        return 0;
    return cuda.cuFuncSetAttribute(function, HF_CUDA_MAX_DYNAMIC_SHARED_BYTES, (int)bytes);
}

static hf_cuda_launch configure(const hf_geometry *g, void *stream, hf_cuda_attribute *attribute) {
    return (hf_cuda_launch){.grid = {g->grid[0], g->grid[1], 1},
                            .block = {g->threads, 1, 1},
                            .shared_bytes = g->shared_bytes,
                            .stream = stream,
                            .attributes = attribute,
                            .attribute_count = 1};
}

/* A cluster lies within one group of cores, so some cores may be left over. */
static int count_clustered_blocks(const hf_kernel *kernel, int *blocks) {
    hf_geometry one = kernel->geometry;
    one.grid[0] = one.persistent_cluster;
    one.grid[1] = 1;
    hf_cuda_attribute cluster = {HF_CUDA_LAUNCH_CLUSTER, {one.persistent_cluster, 1, 1}};
    hf_cuda_launch configuration = configure(&one, NULL, &cluster);
    int code = cuda.cuOccupancyMaxActiveClusters(blocks, kernel->function, &configuration);
    *blocks *= (int)one.persistent_cluster;
    return code;
}

static int count_resident_blocks(const hf_device *device, const hf_kernel *kernel, int *blocks) {
    const hf_geometry *g = &kernel->geometry;
    if (g->persistent_cluster > 1)
        return count_clustered_blocks(kernel, blocks);
    int handle = 0, cores = 0;
    int code = cuda.cuDeviceGet(&handle, device->ordinal);
    if (code == 0)
        code = cuda.cuDeviceGetAttribute(&cores, HF_CUDA_CORE_COUNT, handle);
    if (code == 0)
        code = cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel->function, (int)g->threads,
                                                                g->shared_bytes);
    *blocks *= cores;
    return code;
}

/* The driver refuses the -1 that stands for an unknown size, here and in the next function. */
static int element_type(const hf_tile_map *map) {
    switch (map->element_bytes) {
    case 1: return HF_CUDA_MAP_UINT8;
    case 2: return HF_CUDA_MAP_UINT16;
    case 4: return map->rounds_to_tf32 ? HF_CUDA_MAP_TF32 : HF_CUDA_MAP_UINT32;
    case 8: return HF_CUDA_MAP_UINT64;
    default: return -1;
    }
}

static int swizzle(const hf_tile_map *map) {
    switch (map->swizzle_bytes) {
    case 0: return HF_CUDA_MAP_NO_SWIZZLE;
    case 32: return HF_CUDA_MAP_SWIZZLE_32;
    case 64: return HF_CUDA_MAP_SWIZZLE_64;
    case 128: return HF_CUDA_MAP_SWIZZLE_128;
    default: return -1;
    }
}

static int encode_tile_map(const hf_tile_map *map, void *encoded) {
    const uint32_t box[HF_TILE_MAP_MOST_RANK] = {map->box[0], map->box[1], map->more_planes + 1U, 1, 1};
    uint32_t steps[HF_TILE_MAP_MOST_RANK] = {1, 1, 1, 1, 1};
    bool fetches_ahead = map->sizes[0] * map->element_bytes >= 256 && !map->loads_whole_rows;
    int fetch = fetches_ahead ? HF_CUDA_MAP_FETCH_256 : HF_CUDA_MAP_FETCH_128;
    void *address = NULL;
    memcpy((void *)&address, &map->address, sizeof address);
    if (!map->is_im2col)
        return cuda.cuTensorMapEncodeTiled(encoded, element_type(map), map->rank, address, map->sizes,
                                           map->strides, box, steps, HF_CUDA_MAP_NO_INTERLEAVE, swizzle(map),
                                           fetch, HF_CUDA_MAP_ZERO_FILL);
    int lower[HF_COUNT(map->pixels)], upper[HF_COUNT(map->pixels)];
    for (int i = 0; i < HF_COUNT(map->pixels); i++) {
        lower[i] = map->pixels[i].lower;
        upper[i] = map->pixels[i].upper;
        steps[1 + i] = map->pixels[i].step ? (uint32_t)map->pixels[i].step : 1;
    }
    return cuda.cuTensorMapEncodeIm2col(
        encoded, element_type(map), map->rank, address, map->sizes, map->strides, lower, upper, box[0],
        box[1], steps, HF_CUDA_MAP_NO_INTERLEAVE, swizzle(map), fetch, HF_CUDA_MAP_ZERO_FILL);
}

static int launch(const hf_device *device, const hf_kernel_call *call) {
    const hf_geometry *g = &call->geometry;
    void *parameters[] = {(void *)call->arguments};
    if (!device->launches_early)
        return cuda.gpu.launch(call->kernel->function, g->grid[0], g->grid[1], 1, g->threads, 1, 1,
                               g->shared_bytes, call->stream, parameters, NULL);
    hf_cuda_attribute early = {HF_CUDA_LAUNCH_EARLY, {1}};
    hf_cuda_launch configuration = configure(g, call->stream, &early);
    return cuda.cuLaunchKernelEx(&configuration, call->kernel->function, parameters, NULL);
}

static const char *explain(int code) {
    const char *text = NULL;
    return cuda.cuGetErrorString(code, &text) == 0 && text ? text : "unknown error";
}

const hf_gpu_vendor hf_cuda_vendor = {
    .choice = "cuda",
    .title = "the CUDA driver",
    .device_file = "/dev/nvidiactl",
    .elf_machine = EM_CUDA,
    .functions = &cuda.gpu,
    .may_have_gpu = may_have_gpu,
    .load = load,
    .count_devices = count_devices,
    .current_device = current_device,
    .identify = identify,
    .attach = attach,
    .enter = enter,
    .leave = leave,
    .allow_shared_bytes = allow_shared_bytes,
    .count_resident_blocks = count_resident_blocks,
    .encode_tile_map = encode_tile_map,
    .launch = launch,
    .explain = explain,
};
