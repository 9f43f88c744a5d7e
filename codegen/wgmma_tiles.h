/* Chooses the tile of Hopper's main loop: lists them, drops the illegal ones, and predicts each one's time.
 */
#ifndef HF_CODEGEN_WGMMA_TILES_H
#define HF_CODEGEN_WGMMA_TILES_H

#include "codegen/product.h"

enum { HF_STEP_BYTES = 128 }; /* of each operand's row in a stage; also the widest swizzle */

/* What an epilogue, a layout or a knob demands of a tile. 0 demands nothing. */
typedef struct hf_tile_rules {
    int m, n;
    int n_multiple;
    int longest_side;
    bool spans_row;
    bool may_keep[2]; /* whether A, which must be the same in each batch, and B may stay in shared memory */
    /* The rest describe the epilogue. */
    int epilogue_instructions; /* for each result */
    bool has_inputs;           /* with an element for each result */
    bool is_lean;              /* it leaves a team the registers for a larger tile */
} hf_tile_rules;

typedef struct hf_wgmma_tile {
    int m, n; /* of results; 0 if no tile is legal */
    int cluster_m, cluster_n;
    int teams; /* 2 if half the waves multiply while the others finish the tile before */
    /* Above 0, one operand is loaded once for all the tiles of a block that share it. */
    int kept_steps;
    bool keeps_a;
    double microseconds;
} hf_wgmma_tile;

/* Whether a team's epilogue takes about as long as its main loop, and must not wait for its stores too. */
bool hf_needs_second_slab(hf_product product, hf_tile_rules rules);

/* Whether the tile's sums take most of a team's registers. */
bool hf_is_largest_of_team(hf_product product, hf_wgmma_tile tile);

/* Whether tiles are best taken row by row, so that neighbouring cores load the same part of A. */
bool hf_has_few_columns(hf_product product, hf_wgmma_tile tile);

hf_wgmma_tile hf_choose_wgmma_tile(const hf_chip *chip, hf_product product, hf_tile_rules rules);

#endif
