/* The runtime of both GPU vendors. Each call makes its device current, and leaves the thread as it found it.
 */
#include "lib/device/gpu.h"

#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/device/elf_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hf_status check(const hf_gpu_vendor *vendor, int code, hf_status failure, const char *action) {
    if (code == 0)
        return HF_OK;
    if (code == HF_GPU_OUT_OF_MEMORY)
        failure = HIPDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
    return hf_fail(failure, "%s cannot %s: %s (error %d)", vendor->title, action, vendor->explain(code),
                   code);
}

hf_status hf_gpu_count(const hf_gpu_vendor *vendor, int *count) {
    *count = 0;
    if (vendor->load() != HF_OK)
        return hf_fail(HF_NOT_SUPPORTED, "%s is not usable: %s", vendor->title, hf_error_message());
    int code = vendor->count_devices(count);
    if (code != 0)
        *count = 0;
    return code == HF_GPU_NO_DEVICE ? HF_OK : check(vendor, code, HF_NOT_SUPPORTED, "start");
}

hf_status hf_gpu_current(const hf_gpu_vendor *vendor, int *ordinal) {
    return check(vendor, vendor->current_device(ordinal), HF_INTERNAL_ERROR, "tell the current device");
}

hf_status hf_gpu_describe(const hf_gpu_vendor *vendor, int ordinal, hf_device *device) {
    hf_gpu_identity identity = {0};
    HF_TRY(check(vendor, vendor->identify(ordinal, &identity), HF_INTERNAL_ERROR, "describe a device"));
    *device = (hf_device){.runtime = &hf_gpu_runtime, .vendor = vendor, .ordinal = ordinal};
    snprintf(device->name, sizeof device->name, "%s:%d %.100s", vendor->choice, ordinal, identity.model);
    if (hf_target_parse(identity.architecture, &device->target) != HF_OK)
        return hf_fail(HF_NOT_SUPPORTED, "%s: %s", device->name, hf_error_message());
    return HF_OK;
}

hf_status hf_gpu_attach(hf_device *device) {
    const hf_gpu_vendor *vendor = device->vendor;
    return check(vendor, vendor->attach ? vendor->attach(device) : 0, HF_INTERNAL_ERROR, "open the device");
}

/* The time for which a device is current. */
typedef struct visit {
    const hf_gpu_vendor *vendor;
    const hf_gpu_functions *api;
    int previous;
    bool is_relaxed;
    int capture_mode;
} visit;

static hf_status enter(const hf_device *device, visit *v) {
    *v = (visit){.vendor = device->vendor, .api = device->vendor->functions};
    return check(v->vendor, v->vendor->enter(device, &v->previous), HF_INTERNAL_ERROR, "select the device");
}

/* For calls that would end a stream capture in progress, though they have nothing to do with its stream. */
static hf_status enter_beside_capture(const hf_device *device, visit *v) {
    HF_TRY(enter(device, v));
    v->capture_mode = HF_GPU_CAPTURE_MODE_RELAXED;
    v->is_relaxed = v->api->swap_capture_mode(&v->capture_mode) == 0;
    return HF_OK;
}

static void leave(visit *v) {
    if (v->is_relaxed)
        v->api->swap_capture_mode(&v->capture_mode);
    if (v->previous != HF_GPU_WAS_CURRENT)
        v->vendor->leave(v->previous);
}

static hf_status leave_with(visit *v, int code, hf_status failure, const char *action) {
    leave(v);
    return check(v->vendor, code, failure, action);
}

static hf_status find_resident_blocks(const hf_device *device, hf_kernel *kernel) {
    const hf_geometry *g = &kernel->geometry;
    int blocks = 0;
    HF_TRY(check(device->vendor, device->vendor->count_resident_blocks(device, kernel, &blocks),
                 HF_INTERNAL_ERROR, "tell a kernel's occupancy"));
    if (blocks <= 0)
        return hf_fail(HF_NOT_SUPPORTED, "%s has no room for %u blocks of %u threads and %u shared bytes",
                       device->name, g->persistent_cluster, g->threads, g->shared_bytes);
    hf_log(HIPDNN_SEV_INFO, "%s runs %d blocks of %u threads and %u shared bytes at once, in clusters of %u",
           device->name, blocks, g->threads, g->shared_bytes, g->persistent_cluster);
    kernel->resident_blocks = (uint32_t)blocks;
    return HF_OK;
}

static hf_status load(hf_device *device, const void *code, size_t size, hf_kernel *kernel) {
    /* The vendor is not told the size, and would read past the end of a file that is cut short. */
    if (hf_elf_machine(code, size) != device->vendor->elf_machine)
        return hf_fail(HF_BAD_PARAM, "the binary is not a whole kernel for %s", device->target.name);
    /* HIP may read the image for as long as the module lives. */
    kernel->image = malloc(size);
    if (!kernel->image)
        return hf_out_of_memory();
    memcpy(kernel->image, code, size);

    visit v;
    HF_TRY(enter_beside_capture(device, &v));
    void *module = NULL;
    int result = v.api->load_module(&module, kernel->image);
    if (result == 0) {
        kernel->module = module;
        result = v.api->find_function(&kernel->function, module, HF_KERNEL_SYMBOL);
    }
    if (result == 0 && v.vendor->allow_shared_bytes)
        result = v.vendor->allow_shared_bytes(kernel->function, kernel->geometry.shared_bytes);
    hf_status status = check(v.vendor, result, HF_INTERNAL_ERROR, "load a kernel");
    if (status == HF_OK && kernel->geometry.persistent_cluster && v.vendor->count_resident_blocks)
        status = find_resident_blocks(device, kernel);
    leave(&v);
    return status;
}

static void unload(hf_device *device, hf_kernel *kernel) {
    visit v;
    if (kernel->module && enter_beside_capture(device, &v) == HF_OK) {
        v.api->unload_module(kernel->module);
        leave(&v);
    }
    free(kernel->image);
}

static hf_status enqueue_kernel(const hf_device *device, hf_kernel_call call) {
    uint32_t resident = call.kernel->resident_blocks;
    if (resident && call.geometry.grid[0] > resident)
        call.geometry.grid[0] = resident;
    return check(device->vendor, device->vendor->launch(device, &call), HF_EXECUTION_FAILED,
                 "launch a kernel");
}

/* The driver says only that a value is invalid, so the message lists them all. */
static hf_status encode_tile_map(const hf_gpu_vendor *vendor, const hf_tile_map *m, void *encoded) {
    int code = vendor->encode_tile_map(m, encoded);
    if (code == 0)
        return HF_OK;
    int64_t sizes[HF_TILE_MAP_MOST_RANK], strides[HF_TILE_MAP_MOST_RANK] = {m->element_bytes};
    int rank = m->rank < HF_TILE_MAP_MOST_RANK ? (int)m->rank : HF_TILE_MAP_MOST_RANK;
    memcpy(sizes, m->sizes, sizeof m->sizes);
    memcpy(strides + 1, m->strides, sizeof m->strides);
    return hf_fail(HF_EXECUTION_FAILED,
                   "%s cannot map the tensor at %#" PRIx64
                   " with sizes %s and byte strides %s to %s of %ux%u, "
                   "swizzled over %u bytes: %s (error %d)",
                   vendor->title, m->address, hf_format_dims(rank, sizes).chars,
                   hf_format_dims(rank, strides).chars, m->is_im2col ? "im2col boxes" : "tiles", m->box[0],
                   m->box[1], m->swizzle_bytes, vendor->explain(code), code);
}

static hf_status enqueue_with_tile_maps(const hf_device *device, hf_kernel_call call) {
    _Alignas(HF_CUDA_MAP_ALIGNMENT) uint8_t arguments[HF_MAX_ARGUMENT_BYTES];
    size_t count = call.geometry.tile_maps;
    if (!device->vendor->encode_tile_map)
        return hf_fail(HF_EXECUTION_FAILED, "%s has no tile maps", device->vendor->title);
    if (call.argument_bytes > sizeof arguments || count * HF_TILE_MAP_BYTES > call.argument_bytes)
        return hf_fail(HF_EXECUTION_FAILED, "a launch cannot have %zu tile maps in %zu bytes of arguments",
                       count, call.argument_bytes);
    memcpy(arguments, call.arguments, call.argument_bytes);
    for (uint8_t *place = arguments; count > 0; count--, place += HF_TILE_MAP_BYTES) {
        hf_tile_map map;
        memcpy(&map, place, sizeof map);
        HF_TRY(encode_tile_map(device->vendor, &map, place));
    }
    call.arguments = arguments;
    return enqueue_kernel(device, call);
}

static hf_status launch(hf_device *device, const hf_kernel_call *call) {
    visit v;
    HF_TRY(enter(device, &v));
    hf_status status =
        call->geometry.tile_maps ? enqueue_with_tile_maps(device, *call) : enqueue_kernel(device, *call);
    leave(&v);
    return status;
}

static hf_status allocate(hf_device *device, size_t size, void **pointer) {
    visit v;
    HF_TRY(enter_beside_capture(device, &v));
    return leave_with(&v, v.api->allocate(pointer, size), HF_INTERNAL_ERROR, "allocate memory");
}

static void release(hf_device *device, void *pointer) {
    visit v;
    if (enter_beside_capture(device, &v) != HF_OK)
        return;
    v.api->release(pointer);
    leave(&v);
}

static hf_status allocate_pinned(hf_device *device, size_t size, void **pointer) {
    visit v;
    HF_TRY(enter_beside_capture(device, &v));
    return leave_with(&v, v.api->allocate_pinned(pointer, size, HF_GPU_PINNED_FOR_ALL_DEVICES),
                      HF_INTERNAL_ERROR, "allocate pinned memory");
}

static void release_pinned(hf_device *device, void *pointer) {
    visit v;
    if (enter_beside_capture(device, &v) != HF_OK)
        return;
    v.api->release_pinned(pointer);
    leave(&v);
}

static hf_status copy(hf_device *device, hf_direction direction, void *to, const void *from, size_t size,
                      void *stream) {
    visit v;
    HF_TRY(enter(device, &v));
    int code = (direction == HF_TO_DEVICE ? v.api->upload : v.api->download)(to, from, size, stream);
    return leave_with(&v, code ? code : v.api->synchronize(stream), HF_EXECUTION_FAILED, "copy memory");
}

static hf_status synchronize(hf_device *device, void *stream) {
    visit v;
    HF_TRY(enter(device, &v));
    return leave_with(&v, v.api->synchronize(stream), HF_EXECUTION_FAILED, "finish the stream's work");
}

static hf_status set_mark(hf_device *device, void *stream, hf_mark *mark) {
    visit v;
    HF_TRY(enter(device, &v));
    int code = mark->event ? 0 : v.api->create_event(&mark->event, 0);
    return leave_with(&v, code ? code : v.api->record_event(mark->event, stream), HF_EXECUTION_FAILED,
                      "time the stream's work");
}

static hf_status seconds_between(hf_device *device, hf_mark start, hf_mark end, double *seconds) {
    visit v;
    HF_TRY(enter(device, &v));
    float milliseconds = 0;
    int code = v.api->wait_for_event(end.event);
    if (code == 0)
        code = v.api->milliseconds(&milliseconds, start.event, end.event);
    *seconds = 1e-3 * milliseconds;
    return leave_with(&v, code, HF_EXECUTION_FAILED, "time the stream's work");
}

static void free_mark(hf_device *device, hf_mark mark) {
    visit v;
    if (enter(device, &v) != HF_OK)
        return;
    v.api->destroy_event(mark.event);
    leave(&v);
}

const hf_runtime hf_gpu_runtime = {load,        unload,          launch,          allocate,
                                   release,     allocate_pinned, release_pinned,  copy,
                                   synchronize, set_mark,        seconds_between, free_mark};
