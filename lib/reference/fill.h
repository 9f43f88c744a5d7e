/* What the files that make seeded inputs share. */
#ifndef HF_REFERENCE_FILL_H
#define HF_REFERENCE_FILL_H

#include "lib/reference/readings.h"

/* SplitMix64. */
static inline uint64_t hf_next_bits(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static inline double hf_uniform(uint64_t *state, double low, double high) {
    return low + (high - low) * ((double)(hf_next_bits(state) >> 11) * 0x1p-53);
}

/* Fills the tensor if it has a part in an attention that asks for values of its own, and tells whether so. */
bool hf_fill_for_attention(const hf_readings *readings, int tensor, uint64_t *state, void *buffer);

#endif
