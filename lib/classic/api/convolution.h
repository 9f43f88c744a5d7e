/* A convolution's descriptor, and the shapes that it allows. */
#ifndef HF_CLASSIC_API_CONVOLUTION_H
#define HF_CLASSIC_API_CONVOLUTION_H

#include "lib/classic/api/call.h"

typedef struct classic_convolution {
    classic_header header;
    classic_setting setting;
    hipdnnMathType_t math_type;
    int group_count; /* 0 until it is set */
} classic_convolution;

extern const classic_kind classic_convolution_kind;

/* The algorithms run the same kernels. The first uses the handle's memory, and any other the caller's. Both
 * have these numbers in all three directions. */
enum { CLASSIC_WITHOUT_WORKSPACE, CLASSIC_WITH_WORKSPACE };

/* y gets x's type, and the dims of the forward result. */
hipdnnStatus_t classic_convolved_dims(const classic_convolution *given, const classic_layout *x,
                                      const classic_layout *w, classic_layout *y);
hipdnnStatus_t classic_check_convolution(const classic_convolution *given, const classic_layout *x,
                                         const classic_layout *w, const classic_layout *y);

#endif
