/* Each bound tensor has an image on the host: guard, elements and guard, just as they lie on the device. A
 * run uploads every image, and afterwards only the elements of outputs may differ from it.
 *
 * Most tensors' host buffers lie within their images. Those with padding, and ragged offsets, have buffers
 * apart, from which each run stages the images anew, since the caller may have changed the lengths. */
#ifndef HF_TOOLS_HARNESS_BUFFERS_H
#define HF_TOOLS_HARNESS_BUFFERS_H

#include "tools/harness/harness.h"
#include "tools/harness/ragged.h"

enum {
    READ_POISON = 0xFF,   /* NaN in most floating types, so that a stray read spoils a result */
    WRITE_POISON = 0x7B,  /* huge but finite, so that it cannot pass for an expected NaN */
    UNSET_OFFSETS = 0xA5, /* negative, and not what a caller would write by mistake */
};

typedef struct buffer {
    uint8_t *image, *device;
    uint8_t *apart;           /* the host buffer, unless it lies in the image */
    size_t start, span, size; /* the elements lie in [start, start + span) of `size` bytes */
    int partner;              /* the tensor that shares its pointer, or -1 */
} buffer;

struct hf_harness {
    hf_device *device;
    const hf_graph *graph;
    hf_readings readings;
    buffer *buffers, workspace;
    void **elements; /* for each tensor, its first element on the host */
    int64_t *uids;
    void **pointers;
    int bound_count;
    hf_reference *reference;
    hf_arena arena;   /* of the last run */
    hf_usage *usages; /* for each tensor, in that run */
};

static inline size_t host_bytes(const hf_tensor *tensor) {
    hf_tensor padded = hf_padded_form(tensor);
    return (size_t)hf_tensor_span_bytes(&padded);
}

/* Replaces the workspace with one that is poisoned on the host. */
hf_status hf_harness_renew_workspace(hf_harness *harness, size_t bytes);

#endif
