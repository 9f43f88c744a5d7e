/* What the compiler makes of a graph: kernel sources, and launches that lack only their pointers. */
#ifndef HF_CODEGEN_BLUEPRINT_H
#define HF_CODEGEN_BLUEPRINT_H

#include "lib/base/key.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Every kernel has this name, and takes its arguments as one struct by value. */
#define HF_KERNEL_SYMBOL "hipfuse_kernel"

enum {
    HF_MAX_ARGUMENT_BYTES = 4096,
    /* A block's index is y * HF_GRID_WIDTH + x when grid[1] is above 1. The kernel ignores surplus blocks. */
    HF_GRID_WIDTH = 1 << 20,
    HF_WORKSPACE_ALIGNMENT = 256,
    /* No kernel relies on more alignment than this. */
    HF_WIDEST_ACCESS_BYTES = 16,
};

typedef struct hf_geometry {
    uint32_t grid[2];
    uint32_t threads;
    uint32_t shared_bytes; /* dynamic; kernels declare no static shared memory */
    uint32_t tile_maps;    /* how many the arguments start with */
    /* Above 0, blocks in clusters of this many loop over the work, so the launch leaves out those that the
     * device cannot run at once. */
    uint32_t persistent_cluster;
} hf_geometry;

enum { HF_TILE_MAP_MOST_RANK = 5, HF_TILE_MAP_BYTES = 128 };

/* How the rows of a box walk an image along one axis: from `lower`, by `step`, until `upper` past its last
 * pixel. */
typedef struct hf_pixel_walk {
    int16_t lower, upper, step;
} hf_pixel_walk;

/* A tensor as Hopper's copy engine walks it, innermost axis first. The launch replaces each with the driver's
 * form, which has the same size. What lies outside the tensor reads as zero, and is not written. */
typedef struct hf_tile_map {
    uint64_t address;
    uint64_t sizes[HF_TILE_MAP_MOST_RANK];
    uint64_t strides[HF_TILE_MAP_MOST_RANK - 1]; /* in bytes, of all axes but the first */
    uint32_t box[2];                             /* the columns and rows that one copy moves */
    uint32_t rank, element_bytes;
    uint32_t swizzle_bytes; /* 0, 32, 64 or 128 */
    uint16_t rounds_to_tf32;
    uint16_t loads_whole_rows; /* at once, so that fetching ahead along them only gets in the way */
    /* If not, rows lie along the second axis. If so, they are pixels of the middle axes, and go on into the
     * next image along the last. */
    uint32_t is_im2col;
    hf_pixel_walk pixels[HF_TILE_MAP_MOST_RANK - 2];
    uint16_t more_planes; /* that a box has along the third axis, after its first */
} hf_tile_map;

_Static_assert(sizeof(hf_tile_map) == HF_TILE_MAP_BYTES, "a tile map is encoded in place");

typedef enum hf_patch_kind {
    HF_PATCH_POINTER,   /* the pointer of tensor `source` */
    HF_PATCH_SCALAR,    /* the value that the host pointer of tensor `source` points to */
    HF_PATCH_WORKSPACE, /* the workspace plus `source` bytes */
} hf_patch_kind;

/* A place in a launch's arguments that is filled at each execute. Tensors count in canonical order. The place
 * of a pointer starts out as the bytes to add to it, which a view skips. */
typedef struct hf_patch {
    uint32_t kind;
    uint32_t offset;
    int64_t source;
} hf_patch;

static inline void hf_patch_pointer(const hf_patch *patch, uint8_t *arguments, const char *pointer) {
    int64_t skipped;
    memcpy(&skipped, arguments + patch->offset, sizeof skipped);
    pointer += skipped;
    memcpy(arguments + patch->offset, (const void *)&pointer, sizeof pointer);
}

typedef struct hf_launch {
    int kernel; /* an index into the blueprint's kernels */
    hf_geometry geometry;
    int argument_bytes, patch_count;
    const uint8_t *arguments;
    const hf_patch *patches;
    const char *template_name; /* this and the next are NULL in a blueprint from a cache */
    const char *summary;       /* one line on the schedule, for people */
} hf_launch;

typedef struct hf_kernel_source {
    hf_key key;
    const char *source; /* NULL in a blueprint from a cache */
} hf_kernel_source;

/* When launches touch a tensor, which tells whether an output may share an input's pointer. */
typedef struct hf_tensor_use {
    int32_t last_read, written; /* the last launch that reads it and the first that writes it, or -1 */
    int32_t is_read_by_owner;   /* in that launch, by no thread that does not own the element's position */
    /* Of an output: -1, or the launch that copies it out of the workspace. If it shares an input's pointer
     * that is still needed, execute has the kernels use that place in the workspace instead, and ends with
     * this launch. */
    int32_t detour;
} hf_tensor_use;

static inline bool hf_can_overwrite(const hf_tensor_use *input, const hf_tensor_use *output,
                                    bool have_same_layout) {
    return input->last_read < output->written ||
           (input->last_read == output->written && input->is_read_by_owner && have_same_layout);
}

typedef struct hf_blueprint {
    int launch_count, detour_count, kernel_count, tensor_count;
    hf_launch *launches; /* those that always run, then the detours */
    hf_kernel_source *kernels;
    hf_tensor_use *tensor_uses;
    int64_t workspace_bytes;
} hf_blueprint;

#endif
