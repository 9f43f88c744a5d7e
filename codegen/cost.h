/* The cost model's constants and the integer arithmetic that sizing needs. Costs are in bytes of memory
 * traffic, the currency that memory-bound kernels are paid in. */
#ifndef HF_CODEGEN_COST_H
#define HF_CODEGEN_COST_H

#include "codegen/target.h"

#include <stdint.h>

enum { HF_GPU_LINE_BYTES = 128 }; /* of its caches */

/* What one arithmetic instruction on one element costs, given that it mostly overlaps with memory traffic. */
#define HF_BYTES_PER_INSTRUCTION 0.05

/* The traffic that fits in the time that a further launch takes, or that waking the host's threads takes. */
static inline double hf_launch_cost(const hf_chip *chip) {
    /* AMD's is an estimate: no launch there overlaps the one before. */
    static const double microseconds[] = {
        [HF_VENDOR_AMD] = 2.5, [HF_VENDOR_NVIDIA] = 2, [HF_VENDOR_CPU] = 20};
    return microseconds[chip->vendor] * chip->bytes_per_microsecond;
}

static inline int64_t hf_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t hf_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t hf_ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static inline int64_t hf_common_factor(int64_t a, int64_t b) {
    return b ? hf_common_factor(b, a % b) : a;
}

/* The least power of two that is at least `value`, within two other powers of two. */
static inline int hf_power_of_two(int64_t value, int lowest, int highest) {
    int power = lowest;
    while (power < value && power < highest)
        power *= 2;
    return power;
}

/* A kernel that reduces rows can sum their columns on the way, if a thread's share of a row is small enough
 * that it can hold a total for each element. */
enum { HF_CROSSING_ELEMENTS = 16, HF_CROSSING_THREADS = 256, HF_MOST_CROSSING_THREADS = 512 };

static inline int64_t hf_longest_crossed_row(const hf_chip *chip) {
    return chip->vendor == HF_VENDOR_CPU
               ? 0
               : (int64_t)HF_CROSSING_ELEMENTS * HF_MOST_CROSSING_THREADS * chip->most_cluster;
}

static inline int hf_crossing_lanes(int64_t row_length) {
    return hf_power_of_two(row_length / HF_CROSSING_ELEMENTS, 8, 1 << 30);
}

#endif
