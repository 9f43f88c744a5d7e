/* Test doubles of libamdhip64 and libcuda, with two devices each. They run no kernel, but refuse every call
 * that the real library would refuse or get wrong, and record each launch. */
#ifndef HF_TESTS_DEVICE_GPU_DOUBLE_H
#define HF_TESTS_DEVICE_GPU_DOUBLE_H

#include "codegen/blueprint.h"

enum { DOUBLE_DEVICE_COUNT = 2, DOUBLE_NO_DEVICE = -1, DOUBLE_MILLISECONDS_PER_LAUNCH = 2 };
/* The CUDA double's cores lie in groups, which a cluster cannot span. */
enum { DOUBLE_CORE_GROUPS = 4, DOUBLE_CORES_PER_GROUP = 7, DOUBLE_CORE_SHARED_BYTES = 228 << 10 };

/* What the CUDA double makes of a tile map. The numbers are those of cuda.h. */
typedef struct double_tensor_map {
    void *address;
    uint64_t sizes[5], strides[4];
    uint16_t box[5]; /* under im2col: the channels, the pixels, and zeros */
    int16_t lower[3], upper[3];
    uint8_t steps[5], rank, type, swizzle, promotion;
} double_tensor_map;

typedef struct recorded_launch {
    int device;
    hf_geometry geometry;
    bool is_early;
    void *stream;
    size_t argument_bytes;
    uint8_t arguments[HF_MAX_ARGUMENT_BYTES];
} recorded_launch;

typedef struct gpu_double {
    /* Set by the test. */
    int start_error, driver_version;
    size_t cuda_argument_bytes; /* that double reads no cubin; by default it records the first word */
    bool is_capturing;
    /* Act for the calling thread, as the application would. A CUDA thread starts on DOUBLE_NO_DEVICE. */
    void (*set_device)(int device);
    int (*get_device)(void);
    int (*get_capture_mode)(void);
    int (*count_own_launches)(void);

    _Atomic int live_objects;   /* modules, allocations and events */
    _Atomic int pinned_objects; /* those of them that are host memory */
    _Atomic int blocking_calls;
    _Atomic int occupancy_queries;
    _Atomic int launch_count;
    recorded_launch launches[16]; /* the first ones */
} gpu_double;

/* `choice` is "hip" or "cuda". The file is found from the test program's folder. */
const char *double_path(const char *choice);
/* Loads the double as an application loads the real library, before hipfuse looks for it. */
gpu_double *preload_double(const char *choice);

#endif
