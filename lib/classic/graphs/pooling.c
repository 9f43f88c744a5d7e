/* y may have any size. A larger one than the formula's, as from rounding up, gets more padding at the end,
 * and a smaller one pools only the part of x that it covers. */
#include "lib/classic/graphs/resample.h"

#include <math.h>

typedef struct pooling {
    resampling how;
    hf_tensor covered, pooled;
} pooling;

static pooling fit(const formula *f, classic_role x, classic_role y) {
    static const hipdnnResampleMode_t modes[] = {
        [CLASSIC_POOL_MAX] = HIPDNN_RESAMPLE_MAXPOOL,
        [CLASSIC_POOL_WITH_PADDING] = HIPDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING,
        [CLASSIC_POOL_WITHOUT_PADDING] = HIPDNN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING,
        [CLASSIC_POOL_MAX_DETERMINISTIC] = HIPDNN_RESAMPLE_MAXPOOL};
    const classic_window *window = &f->request->setting.window;
    pooling p = {.how = {.mode = modes[f->request->setting.mode], .rank = window->rank},
                 .covered = hf_sketch_describe(f->sketch, classic_like(f, x)),
                 .pooled = hf_sketch_describe(f->sketch, classic_like(f, y))};
    for (int i = 0; i < window->rank; i++) {
        int64_t size = p.how.window[i] = window->sizes[i], stride = p.how.stride[i] = window->strides[i];
        int64_t pad = p.how.pre[i] = window->pads[i];
        int64_t end = (p.pooled.dims[2 + i] - 1) * stride + size - pad, beyond = end - p.covered.dims[2 + i];
        if (beyond <= -stride)
            p.covered.dims[2 + i] = end;
        p.how.post[i] = beyond > 0 ? beyond : 0;
    }
    return p;
}

static hf_uid pool(const formula *f, const pooling *p, hf_uid index) {
    hf_uid x = INPUT(X);
    for (int axis = 2; axis < p->covered.rank; axis++)
        if (p->covered.dims[axis] < f->request->tensors[CLASSIC_X].dims[axis])
            x = hf_sketch_slice(f->sketch, x, axis, 0, p->covered.dims[axis]);
    if (p->how.mode == HIPDNN_RESAMPLE_MAXPOOL)
        x = classic_skip_nan(f, x, CONSTANT(-INFINITY));
    return classic_resample(f, HF_OP_RESAMPLE, &p->how, x, index, &p->pooled);
}

void classic_build_pooling(classic_draft *draft, const void *request) {
    FORMULA(draft, request);
    pooling p = fit(f, CLASSIC_X, CLASSIC_Y);
    BLEND(Y, pool(f, &p, 0));
}

static hf_uid extend_with_zeroes(const formula *f, hf_uid part, const classic_layout *whole) {
    for (int axis = 2; axis < whole->rank; axis++) {
        hf_tensor rest = hf_sketch_describe(f->sketch, part);
        rest.dims[axis] = whole->dims[axis] - rest.dims[axis];
        if (rest.dims[axis] == 0)
            continue;
        hf_uid zeroes = hf_sketch_virtual(f->sketch, rest.type, rest.rank, rest.dims);
        hf_sketch_assign(f->sketch, zeroes, CONSTANT(0));
        part = hf_sketch_concatenate(f->sketch, axis, 2, (hf_uid[]){part, zeroes}, 0);
    }
    return part;
}

/* The API keeps nothing between the two calls, so the maxima are found again. */
void classic_build_pooling_gradient(classic_draft *draft, const void *request) {
    FORMULA(draft, request);
    pooling p = fit(f, CLASSIC_DX, CLASSIC_DY);
    hf_uid index = 0;
    if (p.how.mode == HIPDNN_RESAMPLE_MAXPOOL) {
        index = hf_sketch_virtual(f->sketch, HF_INT32, p.pooled.rank, p.pooled.dims);
        pool(f, &p, index);
    }
    hf_uid dx = classic_resample(f, HF_OP_RESAMPLE_BACKWARD, &p.how, INPUT(DY), index, &p.covered);
    BLEND(DX, extend_with_zeroes(f, dx, &f->request->tensors[CLASSIC_DX]));
}
