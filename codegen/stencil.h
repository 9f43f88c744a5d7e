/* A stencil is a direct contraction in which neighbouring results meet the same elements of one operand, as
 * in a depthwise convolution and its gradients. A thread that owns a patch of results loads each of those
 * once. */
#ifndef HF_CODEGEN_STENCIL_H
#define HF_CODEGEN_STENCIL_H

#include "codegen/product.h"

enum {
    HF_STENCIL_THREADS = 128,
    HF_STENCIL_CHANNELS = 128, /* the most in a block */
    HF_DIVIDING_BLOCKS = 3,    /* that a core holds, of those that divide their terms */
};

enum { HF_DOWN, HF_ACROSS, HF_SLIDES };

/* A loop over results and one over terms that move the same coordinate. */
typedef struct hf_slide {
    int result_loop, term_loop; /* IR_NONE if the stencil has no such direction */
    int64_t result_step, term_step;
} hf_slide;

typedef struct hf_stencil {
    int sliding; /* the operand that has those coordinates; the other one is fixed */
    hf_slide slides[HF_SLIDES];
    /* A block's threads share one patch of results and divide its terms, as in a weight gradient. Otherwise
     * each has its own patch, and they share the fixed operand. */
    bool divides_terms;
} hf_stencil;

/* False if the contraction is none, or if the chip has no loop for one. */
bool hf_find_stencil(const hf_chip *chip, const ir_instruction *contract, hf_stencil *stencil);

/* Whether a loop over results runs along their channels. */
bool hf_is_channel_loop(const ir_nest *nest, const ir_loop *loop);

#endif
