/* A place where kernels run: an AMD GPU, an NVIDIA GPU, the host's cores or the simulator. Vendors' libraries
 * are loaded when first needed. Every function may be called from any thread. */
#ifndef HF_DEVICE_DEVICE_H
#define HF_DEVICE_DEVICE_H

#include "codegen/blueprint.h"
#include "codegen/target.h"

#include <stddef.h>

typedef struct hf_device hf_device;
typedef struct hf_kernel hf_kernel;

/* The cores of the host that this thread may run on. */
int hf_usable_cores(void);

/* `choice` is "auto", "hip", "cuda", "cpu" or "sim:TARGET"; NULL takes HIPFUSE_DEVICE, else "auto". A GPU
 * is the calling thread's current one, unless it has a number, as in "hip:1". Devices live as long as the
 * process, and one device is always the same pointer. */
hf_status hf_device_open(const char *choice, hf_device **device);
const hf_target *hf_device_target(const hf_device *device);
/* For people, as "cuda:0 NVIDIA H100 80GB HBM3". */
const char *hf_device_name(const hf_device *device);
/* The vendor's number for a GPU, and 0 on the host. */
int hf_device_ordinal(const hf_device *device);

typedef struct hf_device_listing {
    char choice[16]; /* "hip", "cuda" or "cpu" */
    int ordinal;
    char name[128];
    hf_target target;
    char problem[256]; /* empty, or why this kind of device cannot be used; then only `choice` is set */
} hf_device_listing;

/* Lists the devices in the order in which "auto" prefers them, and returns how many it wrote. */
int hf_device_list(hf_device_listing *listings, int capacity);

/* No launch may ask for more shared memory than `geometry` has. A persistent kernel's launches also share its
 * threads and cluster. Its grid is ignored, and `code` is not kept. */
hf_status hf_device_load(hf_device *device, const void *code, size_t size, const hf_geometry *geometry,
                         hf_kernel **kernel);
void hf_device_unload(hf_device *device, hf_kernel *kernel);

/* On a GPU this only enqueues: it allocates nothing, takes no lock and can be captured. On the host it
 * returns when the work is done. `arguments` is aligned to 16 bytes. From Hopper on, a kernel must execute
 * griddepcontrol.wait before it touches global memory. */
hf_status hf_device_launch(hf_device *device, hf_kernel *kernel, const hf_geometry *geometry,
                           const void *arguments, size_t argument_bytes, void *stream);

/* Aligned to 256 bytes. */
hf_status hf_device_allocate(hf_device *device, size_t size, void **pointer);
void hf_device_free(hf_device *device, void *pointer);
/* Host memory that a GPU reads and writes directly. It is aligned likewise. */
hf_status hf_device_allocate_pinned(hf_device *device, size_t size, void **pointer);
void hf_device_free_pinned(hf_device *device, void *pointer);
/* These two run after the stream's earlier work, and return when the copy is done. */
hf_status hf_device_upload(hf_device *device, void *to, const void *from, size_t size, void *stream);
hf_status hf_device_download(hf_device *device, void *to, const void *from, size_t size, void *stream);
hf_status hf_device_synchronize(hf_device *device, void *stream);

/* A moment in a stream's work. A zeroed one is unset; one that is set may be set again, and must be freed. */
typedef struct hf_mark {
    void *event;    /* on a GPU */
    double seconds; /* on the host */
} hf_mark;

hf_status hf_device_mark(hf_device *device, void *stream, hf_mark *mark);
/* Waits for the work before `end`. */
hf_status hf_device_seconds_between(hf_device *device, hf_mark start, hf_mark end, double *seconds);
void hf_device_free_mark(hf_device *device, hf_mark mark);

/* The device time of what `enqueue` puts on the stream. */
hf_status hf_device_time(hf_device *device, void *stream, hf_status (*enqueue)(void *context), void *context,
                         double *seconds);

#endif
