/* y = x base^-beta, with base = k + alpha mean(x^2). The mean over a window is an average pooling. */
#include "lib/classic/graphs/resample.h"

static bool is_across(const classic_request *request) {
    return request->setting.mode == CLASSIC_ACROSS_CHANNELS;
}

static bool has_channels_in_fours(const classic_request *request) {
    for (int role = 0; role < CLASSIC_ROLE_COUNT; role++)
        if (request->tensors[role].type == CLASSIC_INT8X4)
            return true;
    return false;
}

/* Pooling slides along the axes from the third on, so the channels become the third. That is done with
 * strides, as an output cannot overwrite an input through a view. Channels in fours have no one stride. */
static classic_request arrange(const classic_request *request) {
    classic_request arranged = *request;
    bool swaps = is_across(request) && !has_channels_in_fours(request);
    for (int role = 0; swaps && role < CLASSIC_ROLE_COUNT; role++) {
        for (int axis = 1; axis <= 2; axis++) {
            arranged.tensors[role].dims[axis] = request->tensors[role].dims[3 - axis];
            arranged.tensors[role].strides[axis] = request->tensors[role].strides[3 - axis];
        }
    }
    return arranged;
}

static hf_uid window_mean(const formula *f, hf_operation_id direction, hf_uid x) {
    bool transposes = is_across(f->request) && has_channels_in_fours(f->request);
    x = transposes ? hf_sketch_transpose(f->sketch, x, 1, 2) : x;
    hf_tensor like = hf_sketch_describe(f->sketch, x);
    resampling how = {.mode = HIPDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING, .rank = like.rank - 2};
    for (int i = 0; i < how.rank; i++) {
        how.window[i] = is_across(f->request) && i > 0 ? 1 : f->request->setting.window.sizes[0];
        how.stride[i] = 1;
        how.pre[i] = (how.window[i] - 1) / 2;
        how.post[i] = how.window[i] / 2;
    }
    hf_uid mean = classic_resample(f, direction, &how, x, 0, &like);
    return transposes ? hf_sketch_transpose(f->sketch, mean, 1, 2) : mean;
}

static hf_uid base_of(const formula *f, hf_uid x) {
    return BINARY(ADD, FACTOR(COEFFICIENT),
                  BINARY(MUL, FACTOR(SLOPE), window_mean(f, HF_OP_RESAMPLE, BINARY(MUL, x, x))));
}

static hf_uid damp(const formula *f, hf_uid value, hf_uid base) {
    return BINARY(MUL, value, classic_power(f, base, UNARY(NEG, FACTOR(EXPONENT))));
}

void classic_build_lrn(classic_draft *draft, const void *request) {
    classic_request arranged = arrange(request);
    FORMULA(draft, &arranged);
    hf_uid x = INPUT(X);
    BLEND(Y, damp(f, x, base_of(f, x)));
}

/* dx = g - 2 alpha beta x spread(g x / base), with g = dy base^-beta */
void classic_build_lrn_gradient(classic_draft *draft, const void *request) {
    classic_request arranged = arrange(request);
    FORMULA(draft, &arranged);
    hf_uid x = INPUT(X), base = base_of(f, x), g = damp(f, INPUT(DY), base);
    hf_uid spread = window_mean(f, HF_OP_RESAMPLE_BACKWARD, BINARY(DIV, BINARY(MUL, g, x), base));
    hf_uid factor = BINARY(MUL, CONSTANT(2), BINARY(MUL, FACTOR(SLOPE), FACTOR(EXPONENT)));
    BLEND(DX, BINARY(SUB, g, BINARY(MUL, factor, BINARY(MUL, x, spread))));
}
