#include "lib/miopen/interpolation.h"

#include "codegen/cost.h"

#include <stdio.h>
#include <stdlib.h>

#define APPLY(mode, x, y) mi_binary(b, HIPDNN_POINTWISE_##mode, x, y)
#define NUMBER(value) hf_sketch_constant(&b->sketch, (double)(value))
#define SELECT(condition, x, y) hf_sketch_apply(&b->sketch, HIPDNN_POINTWISE_BINARY_SELECT, x, y, condition)

static bool is_identity(const mi_sampling *how) {
    return how->origin == 0 && how->step == how->unit && how->inputs == how->outputs;
}

/* A gradient's taps go up to twice as far as the outputs. */
static hf_dtype place_type(const mi_sampling *how) {
    int64_t farthest = 2 * how->outputs * how->step + llabs(how->origin) + (how->inputs + 1) * how->unit;
    return farthest > INT32_MAX ? HF_INT64 : HF_INT32;
}

static hf_uid place_of(mi_builder *b, const mi_sampling *how, hf_uid output) {
    hf_uid place = APPLY(ADD, APPLY(MUL, output, NUMBER(how->step)), NUMBER(how->origin));
    place = APPLY(MAX, place, NUMBER(0));
    return APPLY(MIN, place, NUMBER((how->inputs - 1) * how->unit));
}

static hf_uid nearest_to(mi_builder *b, const mi_sampling *how, hf_uid place) {
    int64_t under_half = (how->unit - 1) / 2;
    return APPLY(DIV, APPLY(ADD, place, NUMBER(under_half)), NUMBER(how->unit));
}

/* The indices have the table's rank, and their dims replace its own where they are not 1, and on the axis. */
static hf_uid gather(mi_builder *b, hf_uid table, int axis, hf_uid indices) {
    hf_tensor like = mi_shape(b, table), given = mi_shape(b, indices);
    for (int i = 0; i < like.rank; i++)
        like.dims[i] = i == axis || given.dims[i] != 1 ? given.dims[i] : like.dims[i];
    char data[32];
    snprintf(data, sizeof data, "{\"axis\":%d}", axis);
    hf_uid found = hf_sketch_virtual(&b->sketch, like.type, like.rank, like.dims);
    hf_sketch_extension(&b->sketch, "gather", data, 2, (hf_uid[]){table, indices}, found);
    return found;
}

/* x share / unit. An element without a share adds 0, even if it is infinite or NaN. */
static hf_uid weigh(mi_builder *b, const mi_sampling *how, hf_uid x, hf_uid share) {
    hf_uid part = how->is_linear ? APPLY(MUL, x, APPLY(DIV, share, NUMBER(how->unit))) : x;
    return SELECT(share, part, NUMBER(0));
}

hf_uid mi_interpolate(mi_builder *b, const mi_sampling *how, hf_uid x) {
    if (is_identity(how))
        return x;
    hf_dtype compute_type = b->sketch.compute_type;
    b->sketch.compute_type = place_type(how);
    hf_uid place =
        place_of(b, how, hf_sketch_coordinates(&b->sketch, mi_shape(b, x).rank, how->axis, how->outputs));
    hf_uid y;
    if (how->is_linear) {
        hf_uid lower = APPLY(DIV, place, NUMBER(how->unit)), upper = APPLY(ADD, lower, NUMBER(1));
        hf_uid lower_share = APPLY(SUB, APPLY(MUL, upper, NUMBER(how->unit)), place);
        hf_uid upper_share = APPLY(SUB, NUMBER(how->unit), lower_share);
        b->sketch.compute_type = compute_type;
        mi_use_real_arithmetic(b);
        y = weigh(b, how, gather(b, x, how->axis, lower), lower_share);
        y = APPLY(ADD, y, weigh(b, how, gather(b, x, how->axis, upper), upper_share));
    } else {
        y = gather(b, x, how->axis, nearest_to(b, how, place));
    }
    b->sketch.compute_type = compute_type;
    return y;
}

/* An input is read by outputs that lie less than this far from it, or beyond it at an end. */
static int64_t reach_of(const mi_sampling *how) {
    return how->is_linear ? how->unit : how->unit / 2 + 1;
}

/* The first output that may read input i > 0 is (i unit + this) / step, if that is positive. */
static int64_t lead_of(const mi_sampling *how) {
    return how->step - reach_of(how) - how->origin;
}

static int64_t most_readers(const mi_sampling *how) {
    int64_t within = (2 * reach_of(how) - 2) / how->step + 1;
    int64_t of_first = (reach_of(how) - how->origin + how->step - 1) / how->step;
    int64_t of_last = how->outputs - ((how->inputs - 1) * how->unit + lead_of(how)) / how->step;
    int64_t most = hf_max(within, hf_max(of_first, of_last));
    return how->inputs == 1 || most > how->outputs ? how->outputs : most;
}

/* In units, and 0 for an output that does not exist. */
static hf_uid share_of(mi_builder *b, const mi_sampling *how, hf_uid input, hf_uid output) {
    hf_uid place = place_of(b, how, output), share;
    if (how->is_linear) {
        hf_uid distance =
            mi_unary(b, HIPDNN_POINTWISE_ABS, APPLY(SUB, place, APPLY(MUL, input, NUMBER(how->unit))));
        share = APPLY(MAX, APPLY(SUB, NUMBER(how->unit), distance), NUMBER(0));
    } else {
        share = APPLY(CMP_EQ, nearest_to(b, how, place), input);
    }
    return APPLY(MUL, share, APPLY(CMP_LT, output, NUMBER(how->outputs)));
}

/* There is no scatter, so each input sums the outputs that may have read it, along a new first axis. */
hf_uid mi_interpolate_gradient(mi_builder *b, const mi_sampling *how, hf_uid dy) {
    if (is_identity(how))
        return dy;
    hf_sketch *s = &b->sketch;
    hf_tensor like = mi_shape(b, dy);
    int rank = like.rank + 1, axis = how->axis + 1;
    int64_t dims[HF_MAX_RANK + 1] = {1};
    for (int i = 0; i < like.rank; i++)
        dims[i + 1] = like.dims[i];

    hf_dtype compute_type = s->compute_type;
    s->compute_type = place_type(how);
    hf_uid input = hf_sketch_coordinates(s, rank, axis, how->inputs);
    hf_uid first = APPLY(ADD, APPLY(MUL, input, NUMBER(how->unit)), NUMBER(lead_of(how)));
    first = APPLY(MAX, APPLY(DIV, first, NUMBER(how->step)), NUMBER(0));
    first = SELECT(input, first, input);
    hf_uid output = APPLY(ADD, first, hf_sketch_coordinates(s, rank, 0, most_readers(how)));
    hf_uid share = share_of(b, how, input, output);

    s->compute_type = compute_type;
    mi_use_real_arithmetic(b);
    hf_uid terms = weigh(b, how, gather(b, hf_sketch_reshape(s, dy, rank, dims), axis, output), share);
    hf_uid dx = hf_sketch_reduce(s, HIPDNN_REDUCE_TENSOR_ADD, terms, 1);
    s->compute_type = compute_type;
    like.dims[how->axis] = how->inputs;
    return hf_sketch_reshape(s, dx, like.rank, like.dims);
}
