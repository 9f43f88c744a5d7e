/* Nearest and linear interpolation along one axis, and their gradients, made of gathers. */
#ifndef HF_MIOPEN_INTERPOLATION_H
#define HF_MIOPEN_INTERPOLATION_H

#include "lib/miopen/builder.h"

/* Output o reads the input at (origin + o step) / unit, or at the end that this lies beyond. Places are
 * integers so that no rounding picks the wrong neighbour. They must stay below 2^53. */
typedef struct mi_sampling {
    int axis;
    int64_t inputs, outputs;
    int64_t origin, step, unit;
    bool is_linear; /* or else it takes the nearest element, and the first of two */
} mi_sampling;

hf_uid mi_interpolate(mi_builder *b, const mi_sampling *how, hf_uid x);
hf_uid mi_interpolate_gradient(mi_builder *b, const mi_sampling *how, hf_uid dy);

#endif
