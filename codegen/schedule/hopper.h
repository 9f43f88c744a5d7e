/* What the parts of Hopper's schedule share: tile_maps.c and window_maps.c describe accesses to the copy
 * engine, hopper_memory.c divides the shared memory, and contraction_hopper.c does the rest. */
#ifndef HF_CODEGEN_SCHEDULE_HOPPER_H
#define HF_CODEGEN_SCHEDULE_HOPPER_H

#include "codegen/schedule/contraction.h"

enum {
    HF_WAVE_ROWS = 16,
};

typedef struct hf_hopper_design {
    hf_schedule *s;
    hf_tile_rules rules;
    hf_wgmma_tile tile;
    int waves; /* that compute */
    /* Of A. The instruction takes what follows them for the other rows, whose results nobody wants. */
    int loaded_rows;
    /* In its cluster. Blocks that meet over rows are faster if each goes at its own pace. */
    bool shares_operand;
    /* The rest is the shared memory's division. */
    int chunk, slab_bytes, slabs, exchange_bytes;
    int stage_bytes, stages, inbox_bytes, last_input_pass, vector_bytes;
    int shared_bytes;
} hf_hopper_design;

/* The operand's own load, or NULL if it is computed. */
hf_access *hf_operand_load(const hf_schedule *s, int operand);
/* These give NULL if the copy engine cannot walk it. */
hf_description *hf_describe_operand(const hf_schedule *s, int operand);
hf_description *hf_describe_epilogue_access(const hf_schedule *s, const hf_access *access);

/* With no axes yet. */
hf_description *hf_new_description(const hf_schedule *s, const hf_access *access);
bool hf_set_map_axis(hf_tile_map *map, int index, int64_t size, hf_step step);

/* Makes each run of k whole steps, so that no step spans two taps. False if that would waste too much. */
bool hf_pad_depth(hf_schedule *s);
/* Describes a nest's operand whose boxes run along the bundles `inner` and `outer`, or gives NULL. */
hf_description *hf_describe_windows(const hf_schedule *s, const hf_access *load, int inner, int outer);

/* Also gives a description to each of the epilogue's accesses that the copy engine can walk and has room for.
 */
void hf_divide_shared_memory(hf_hopper_design *d);

#endif
