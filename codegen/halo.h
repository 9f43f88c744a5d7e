/* An image with too few channels to fill a vector, such as a photograph, makes a poor operand: each element
 * under each tap would be located and loaded by itself. So a block loads a halo once, which is all that the
 * windows of a patch of pixels cover, and takes its operand from that. */
#ifndef HF_CODEGEN_HALO_H
#define HF_CODEGEN_HALO_H

#include "codegen/stencil.h"

enum {
    HF_HALO_BLOCKS_PER_CORE = 6,
    HF_HALO_WAVES = 4,
    HF_HALO_ROWS = 192,
    HF_HALO_COLUMNS = 64 /* the most results in a tile */
};

typedef struct hf_halo {
    int image;        /* the operand */
    bool sums_pixels; /* as a weight gradient does; otherwise they are results */
    /* The loops over pixels that patches cut, or IR_NONE, and a patch's sides along them. */
    int loops[HF_SLIDES], sides[HF_SLIDES];
    int64_t extents[IR_MAX_COORDINATES]; /* of a halo; 1 where the coordinate is not the image's */
    int64_t elements, patches;
    int64_t terms; /* of one window */
} hf_halo;

/* False if the contraction has no such image, or if the chip has no loop for it. */
bool hf_find_halo(const hf_chip *chip, const ir_program *program, const ir_instruction *contract,
                  hf_halo *halo);

/* Whether the loop runs over the taps or the channels of a window. */
bool hf_is_window_loop(const hf_halo *halo, const ir_loop *loop);

static inline bool hf_has_halo(const ir_instruction *contract) {
    return contract->nest && contract->nest->has_halo;
}

#endif
