/* What each kind of device implements for device.c. */
#ifndef HF_DEVICE_RUNTIME_H
#define HF_DEVICE_RUNTIME_H

#include "lib/device/device.h"

#define HF_EXECUTION_FAILED HIPDNN_STATUS_EXECUTION_FAILED

typedef struct hf_runtime hf_runtime;
typedef struct hf_gpu_vendor hf_gpu_vendor;

struct hf_device {
    const hf_runtime *runtime;
    const hf_gpu_vendor *vendor; /* NULL on the host */
    int ordinal;
    void *context;       /* CUDA's primary context */
    bool launches_early; /* a kernel may start before the one ahead of it has ended */
    hf_target target;
    char name[128];
    hf_device *next;
};

struct hf_kernel {
    void *module, *function;
    hf_geometry geometry;             /* that it was loaded for */
    uint32_t resident_blocks;         /* of a persistent kernel, how many run at once; 0 if not known */
    void *image;                      /* on a GPU, the module's code */
    _Atomic double seconds_per_block; /* on `cpu`, as last measured; 0 before the first launch */
};

typedef struct hf_kernel_call {
    hf_kernel *kernel;
    hf_geometry geometry;
    const void *arguments;
    size_t argument_bytes;
    void *stream;
} hf_kernel_call;

typedef enum hf_direction { HF_TO_DEVICE, HF_TO_HOST } hf_direction;

struct hf_runtime {
    hf_status (*load)(hf_device *device, const void *code, size_t size, hf_kernel *kernel);
    /* Also takes a kernel whose loading failed. */
    void (*unload)(hf_device *device, hf_kernel *kernel);
    hf_status (*launch)(hf_device *device, const hf_kernel_call *call);
    hf_status (*allocate)(hf_device *device, size_t size, void **pointer);
    void (*release)(hf_device *device, void *pointer);
    hf_status (*allocate_pinned)(hf_device *device, size_t size, void **pointer);
    void (*release_pinned)(hf_device *device, void *pointer);
    hf_status (*copy)(hf_device *device, hf_direction direction, void *to, const void *from, size_t size,
                      void *stream);
    hf_status (*synchronize)(hf_device *device, void *stream);
    hf_status (*mark)(hf_device *device, void *stream, hf_mark *mark);
    hf_status (*seconds_between)(hf_device *device, hf_mark start, hf_mark end, double *seconds);
    void (*free_mark)(hf_device *device, hf_mark mark); /* NULL if marks have no events */
};

extern const hf_runtime hf_gpu_runtime, hf_host_runtime;

#endif
