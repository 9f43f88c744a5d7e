/* Built twice: IS_CUDA is 0 for the double of libamdhip64, and 1 for that of libcuda. */
#include "tests/device/gpu_double.h"

#include "lib/device/code_object.h"
#include "lib/device/vendor_api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, CAPTURE_GLOBAL = 0, CAPTURE_RELAXED = 2, HOST_PORTABLE = 1 };

#define REQUIRE(condition)                                                                                   \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            complaint = "the double requires " #condition;                                                   \
            return INVALID_VALUE;                                                                            \
        }                                                                                                    \
    } while (0)

#define EXPORTED __attribute__((visibility("default")))

typedef struct module {
    int device;
    const void *image;
    uint32_t allowed_shared_bytes;
    hf_code_object object; /* for HIP only */
} module;

static const char *const amd_chips[] = {"gfx942:sramecc+:xnack-", "gfx1100"};
static const int capabilities[][2] = {{9, 0}, {8, 0}};

static _Thread_local const char *complaint = "another error";
static _Thread_local int current = IS_CUDA ? DOUBLE_NO_DEVICE : 0, capture_mode = CAPTURE_GLOBAL;
static _Thread_local int own_launches, last_launch;

static void set_device(int device) {
    current = device;
}

static int get_device(void) {
    return current;
}

static int get_capture_mode(void) {
    return capture_mode;
}

static int count_own_launches(void) {
    return own_launches;
}

EXPORTED gpu_double double_state = {.driver_version = 13000,
                                    .cuda_argument_bytes = sizeof(void *),
                                    .set_device = set_device,
                                    .get_device = get_device,
                                    .get_capture_mode = get_capture_mode,
                                    .count_own_launches = count_own_launches};

/* Any call that allocates or waits. */
static int blocking_call(void) {
    double_state.blocking_calls++;
    REQUIRE(current != DOUBLE_NO_DEVICE);
    REQUIRE(!double_state.is_capturing || capture_mode == CAPTURE_RELAXED);
    return 0;
}

static int count_devices(int *count) {
    *count = DOUBLE_DEVICE_COUNT;
    return double_state.start_error;
}

static int allocate(void **pointer, size_t size) {
    REQUIRE(blocking_call() == 0 && size > 0);
    if (size > 1UL << 34 || posix_memalign(pointer, 256, size) != 0)
        return OUT_OF_MEMORY;
    double_state.live_objects++;
    return 0;
}

static int release(void *pointer) {
    REQUIRE(blocking_call() == 0);
    free(pointer);
    double_state.live_objects--;
    return 0;
}

static int allocate_pinned(void **pointer, size_t size, unsigned flags) {
    REQUIRE(flags == HOST_PORTABLE);
    int code = allocate(pointer, size);
    double_state.pinned_objects += code == 0;
    return code;
}

static int release_pinned(void *pointer) {
    REQUIRE(double_state.pinned_objects > 0);
    double_state.pinned_objects--;
    return release(pointer);
}

/* As the real library does, this finds the file's size from its section table, which comes last. */
static size_t image_size(const void *image) {
    uint64_t table = 0;
    uint16_t sections = 0;
    memcpy(&table, (const char *)image + 40, sizeof table);
    memcpy(&sections, (const char *)image + 60, sizeof sections);
    return table + 64UL * sections;
}

static int load_module(void **result, const void *image) {
    module loaded = {.device = current, .image = image, .allowed_shared_bytes = (IS_CUDA ? 48 : 64) << 10};
    if (!IS_CUDA) {
        REQUIRE(hf_code_object_read(image, image_size(image), &loaded.object) == HF_OK);
        const char *architecture = loaded.object.architecture;
        REQUIRE(strncmp(architecture, amd_chips[current], strcspn(amd_chips[current], ":")) == 0);
    }
    int code = allocate(result, sizeof loaded);
    if (code == 0)
        memcpy(*result, &loaded, sizeof loaded);
    return code;
}

static int unload_module(void *handle) {
    REQUIRE(((module *)handle)->device == current);
    return release(handle);
}

static int find_function(void **function, void *handle, const char *name) {
    const module *m = handle;
    REQUIRE(IS_CUDA || strcmp(name, m->object.kernel_name) == 0);
    *function = handle;
    return 0;
}

static int upload(void *to, const void *from, size_t size, void *stream) {
    (void)stream;
    memcpy(to, from, size);
    return blocking_call();
}

static int download(void *to, const void *from, size_t size, void *stream) {
    return upload(to, from, size, stream);
}

static int synchronize(void *stream) {
    (void)stream;
    return blocking_call();
}

static int create_event(void **event, unsigned flags) {
    REQUIRE(flags == 0);
    return allocate(event, sizeof(int));
}

static int destroy_event(void *event) {
    return release(event);
}

static int record_event(void *event, void *stream) {
    (void)stream;
    *(int *)event = double_state.launch_count * DOUBLE_MILLISECONDS_PER_LAUNCH;
    return 0;
}

static int wait_for_event(void *event) {
    return synchronize(event);
}

static int milliseconds(float *elapsed, void *start, void *end) {
    *elapsed = (float)(*(int *)end - *(int *)start);
    return 0;
}

static int swap_capture_mode(int *mode) {
    int previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return 0;
}

static int check_amd_launch(const module *m, const hf_geometry *geometry, void **extra) {
    const hf_code_object *object = &m->object;
    REQUIRE(memcmp(m->image, "\177ELF", 4) == 0);
    REQUIRE(extra && extra[0] == (void *)1 && extra[2] == (void *)2 && extra[4] == (void *)3);
    size_t argument_bytes = *(size_t *)extra[3];
    REQUIRE(object->argument_count == 1 && argument_bytes == (size_t)object->argument_bytes);
    REQUIRE(geometry->threads <= (uint32_t)object->max_threads);
    REQUIRE((uint64_t)geometry->grid[0] * geometry->threads <= UINT32_MAX);
    REQUIRE(geometry->shared_bytes + (uint32_t)object->group_bytes <= m->allowed_shared_bytes);
    return 0;
}

static int launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                  unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **parameters,
                  void **extra) {
    const module *m = function;
    recorded_launch record = {
        .device = current,
        .geometry = {.grid = {grid_x, grid_y}, .threads = block_x, .shared_bytes = shared_bytes},
        .stream = stream};
    REQUIRE(m->device == current);
    REQUIRE(grid_x <= INT32_MAX && grid_y <= 65535 && grid_z == 1);
    REQUIRE(block_x <= 1024 && block_y == 1 && block_z == 1);
    REQUIRE(shared_bytes <= m->allowed_shared_bytes);
    REQUIRE(IS_CUDA ? parameters && !extra : !parameters);
    if (!IS_CUDA && check_amd_launch(m, &record.geometry, extra) != 0)
        return INVALID_VALUE;
    record.argument_bytes = IS_CUDA ? double_state.cuda_argument_bytes : *(size_t *)extra[3];
    REQUIRE(record.argument_bytes <= sizeof record.arguments);
    memcpy(record.arguments, IS_CUDA ? parameters[0] : extra[1], record.argument_bytes);
    own_launches++;
    last_launch = double_state.launch_count++;
    if (last_launch < HF_COUNT(double_state.launches))
        double_state.launches[last_launch] = record;
    return 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations. */
#define DECLARE(result, name, parameters) EXPORTED result name parameters;
#define ALIAS(field, amd, nvidia, parameters)                                                                \
    EXPORTED int amd parameters __attribute__((alias(#field)));                                              \
    EXPORTED int nvidia parameters __attribute__((alias(#field)));
/* NOLINTEND(bugprone-macro-parentheses) */
HF_GPU_FUNCTIONS(ALIAS)
HF_HIP_FUNCTIONS(DECLARE)
HF_CUDA_FUNCTIONS(DECLARE)

int hipGetDevice(int *ordinal) {
    *ordinal = current;
    return 0;
}

int hipSetDevice(int ordinal) {
    REQUIRE(ordinal >= 0 && ordinal < DOUBLE_DEVICE_COUNT);
    current = ordinal;
    return 0;
}

int hipGetDevicePropertiesR0600(hf_hip_properties *properties, int ordinal) {
    enum { SIZE = 1472, GCN_ARCH_NAME = 1160 };
    char *bytes = memset(properties, 'x', SIZE);
    snprintf(bytes, 256, "Double %d", ordinal);
    snprintf(bytes + GCN_ARCH_NAME, 256, "%s", amd_chips[ordinal]);
    return 0;
}

int hipGetLastError(void) {
    return 0;
}

const char *hipGetErrorString(int code) {
    (void)code;
    return complaint;
}

/* CUDA's handles of devices are not their ordinals here, and a context is the address of its device's number.
 */
enum { FIRST_HANDLE = 70 };
static int contexts[] = {0, 1};
static _Thread_local int pushed[4], depth;
static bool is_initialized;

int cuInit(unsigned flags) {
    is_initialized = flags == 0;
    return double_state.start_error;
}

int cuDeviceGet(int *device, int ordinal) {
    REQUIRE(is_initialized && ordinal < DOUBLE_DEVICE_COUNT);
    *device = FIRST_HANDLE + ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, (size_t)size, "Double %d", device - FIRST_HANDLE);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    if (attribute == HF_CUDA_CORE_COUNT)
        *value = DOUBLE_CORE_GROUPS * DOUBLE_CORES_PER_GROUP;
    else
        *value = capabilities[device - FIRST_HANDLE][attribute == HF_CUDA_CAPABILITY_MINOR];
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &contexts[device - FIRST_HANDLE];
    return 0;
}

int cuCtxGetCurrent(void **context) {
    *context = current == DOUBLE_NO_DEVICE ? NULL : &contexts[current];
    return 0;
}

int cuCtxGetDevice(int *device) {
    REQUIRE(current != DOUBLE_NO_DEVICE);
    *device = FIRST_HANDLE + current;
    return 0;
}

int cuCtxPushCurrent_v2(void *context) {
    REQUIRE(depth < HF_COUNT(pushed));
    pushed[depth++] = current;
    current = *(int *)context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context) {
    REQUIRE(depth > 0);
    *context = &contexts[current];
    current = pushed[--depth];
    return 0;
}

int cuFuncSetAttribute(void *function, int attribute, int value) {
    REQUIRE(attribute == HF_CUDA_MAX_DYNAMIC_SHARED_BYTES && value <= 227 << 10);
    ((module *)function)->allowed_shared_bytes = (uint32_t)value;
    return 0;
}

int cuGetErrorString(int code, const char **text) {
    *text = hipGetErrorString(code);
    return 0;
}

int cuDriverGetVersion(int *version) {
    *version = double_state.driver_version;
    return 0;
}

static bool is_hopper(void) {
    return current != DOUBLE_NO_DEVICE && capabilities[current][0] >= 9;
}

int cuLaunchKernelEx(const hf_cuda_launch *l, void *function, void **parameters, void **extra) {
    REQUIRE(l->attribute_count == 1 && l->attributes->id == HF_CUDA_LAUNCH_EARLY && is_hopper());
    REQUIRE(!double_state.is_capturing || double_state.driver_version >= 12030);
    int code = launch(function, l->grid[0], l->grid[1], l->grid[2], l->block[0], l->block[1], l->block[2],
                      l->shared_bytes, l->stream, parameters, extra);
    if (code == 0 && last_launch < HF_COUNT(double_state.launches))
        double_state.launches[last_launch].is_early = l->attributes->value[0] == 1;
    return code;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *function, int threads, size_t shared) {
    const module *m = function;
    double_state.occupancy_queries++;
    REQUIRE(m->device == current && threads > 0 && shared <= m->allowed_shared_bytes);
    int by_threads = threads > 1024 ? 0 : 2048 / threads;
    int by_memory = (int)(DOUBLE_CORE_SHARED_BYTES / (shared + 1024));
    *blocks = by_threads < by_memory ? by_threads : by_memory;
    return 0;
}

int cuOccupancyMaxActiveClusters(int *clusters, void *function, const hf_cuda_launch *l) {
    REQUIRE(l->attribute_count == 1 && l->attributes->id == HF_CUDA_LAUNCH_CLUSTER && is_hopper());
    const unsigned *cluster = l->attributes->value;
    REQUIRE(cluster[0] >= 1 && cluster[0] <= 8 && cluster[1] == 1 && cluster[2] == 1);
    REQUIRE(l->grid[0] > 0 && l->grid[0] % cluster[0] == 0 && l->grid[1] == 1 && l->grid[2] == 1);
    int blocks = 0;
    int code =
        cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, (int)l->block[0], l->shared_bytes);
    *clusters = blocks * DOUBLE_CORES_PER_GROUP / (int)cluster[0] * DOUBLE_CORE_GROUPS;
    return code;
}

static int check_tensor_map(const double_tensor_map *map) {
    static const uint32_t element_bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    REQUIRE(map->type < HF_COUNT(element_bytes) && map->swizzle <= 3 && (uintptr_t)map->address % 16 == 0);
    for (int i = 0; i < map->rank; i++) {
        REQUIRE(map->sizes[i] > 0 && map->sizes[i] <= 1UL << 32 && map->steps[i] > 0 && map->steps[i] <= 8);
        REQUIRE(i == 0 || (map->strides[i - 1] % 16 == 0 && map->strides[i - 1] < 1UL << 40));
    }
    uint32_t row_bytes = map->box[0] * element_bytes[map->type];
    REQUIRE(row_bytes % 16 == 0 && (map->swizzle == 0 || row_bytes <= 16U << map->swizzle));
    return 0;
}

/* The real driver too may clear the map before it reads the other arguments. */
static int encode_tensor(double_tensor_map *map, double_tensor_map start, const uint64_t *sizes,
                         const uint64_t *strides, const uint32_t *steps) {
    REQUIRE(is_hopper() && (uintptr_t)map % 64 == 0 && start.rank >= 1 && start.rank <= HF_COUNT(map->sizes));
    memset(map, 0, HF_TILE_MAP_BYTES);
    *map = start;
    memcpy(map->sizes, sizes, start.rank * sizeof *sizes);
    memcpy(map->strides, strides, (start.rank - 1U) * sizeof *strides);
    for (int i = 0; i < start.rank; i++)
        map->steps[i] = (uint8_t)steps[i];
    return check_tensor_map(map);
}

static double_tensor_map tensor_at(void *address, int type, uint32_t rank, int swizzle, int promotion) {
    return (double_tensor_map){.address = address,
                               .rank = (uint8_t)rank,
                               .type = (uint8_t)type,
                               .swizzle = (uint8_t)swizzle,
                               .promotion = (uint8_t)promotion};
}

int cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, void *address, const uint64_t *sizes,
                           const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
                           int interleave, int swizzle, int promotion, int fill) {
    REQUIRE(rank <= 5 && interleave == 0 && fill == 0);
    double_tensor_map start = tensor_at(address, type, rank, swizzle, promotion);
    for (uint32_t i = 0; i < rank; i++) {
        REQUIRE(box[i] > 0 && box[i] <= 256);
        start.box[i] = (uint16_t)box[i];
    }
    return encode_tensor(map, start, sizes, strides, steps);
}

int cuTensorMapEncodeIm2col(void *map, int type, uint32_t rank, void *address, const uint64_t *sizes,
                            const uint64_t *strides, const int *lower, const int *upper, uint32_t channels,
                            uint32_t pixels, const uint32_t *steps, int interleave, int swizzle,
                            int promotion, int fill) {
    static const int farthest[] = {[3] = 32768, [4] = 128, [5] = 16};
    REQUIRE(rank >= 3 && rank <= 5 && channels <= 256 && pixels <= 1024 && interleave == 0 && fill == 0);
    double_tensor_map start = tensor_at(address, type, rank, swizzle, promotion);
    start.box[0] = (uint16_t)channels;
    start.box[1] = (uint16_t)pixels;
    for (uint32_t i = 0; i < rank - 2; i++) {
        REQUIRE(lower[i] >= -farthest[rank] && lower[i] < farthest[rank]);
        REQUIRE(upper[i] >= -farthest[rank] && upper[i] < farthest[rank]);
        REQUIRE((int64_t)sizes[1 + i] + upper[i] > lower[i]);
        start.lower[i] = (int16_t)lower[i];
        start.upper[i] = (int16_t)upper[i];
    }
    return encode_tensor(map, start, sizes, strides, steps);
}
