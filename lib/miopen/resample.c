/* Resampling and its gradient: pooling, and interpolation at the centres of the windows. */
#include "codegen/cost.h"
#include "lib/graph/mode.h"
#include "lib/graph/window.h"
#include "lib/miopen/interpolation.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define FWD(name) ATTR(OPERATION_RESAMPLE_FWD_##name)
#define BWD(name) ATTR(OPERATION_RESAMPLE_BWD_##name)

enum { WINDOW, STRIDE, PRE, POST, LENGTH_COUNT, LONGEST_AXIS_BITS = 48 };

static const mi_attribute length_names[] = {ATTR(RESAMPLE_WINDOW_DIMS), ATTR(RESAMPLE_STRIDES),
                                            ATTR(RESAMPLE_PRE_PADDINGS), ATTR(RESAMPLE_POST_PADDINGS)};

/* The state of a RESAMPLE. */
typedef struct resampling {
    int rank;
    int64_t mode, padding;
    int64_t units[HF_MAX_SPATIAL_RANK]; /* each axis's common denominator, which is 1 in pooling */
    int64_t lengths[LENGTH_COUNT][HF_MAX_SPATIAL_RANK]; /* the numerators over that */
    bool skips_nan;
    bool copies_edges; /* so pooling reads a padded copy of x */
} resampling;

static bool interpolates(const resampling *r) {
    return r->mode == MIOPEN_RESAMPLE_NEAREST || r->mode == MIOPEN_RESAMPLE_BILINEAR;
}

static hf_status read_axis(const mi_descriptor *d, int axis, resampling *r) {
    miopenFraction_t given[LENGTH_COUNT];
    int64_t unit = 1;
    bool overflows = false;
    for (int i = 0; i < LENGTH_COUNT; i++) {
        miopenFraction_t f = mi_fraction(d, length_names[i], axis);
        if (f.numerator < (i < PRE))
            return hf_fail(HF_BAD_PARAM, "%s has %" PRId64 "/%" PRId64 "; it must %s",
                           mi_name(length_names[i]), f.numerator, f.denominator,
                           i < PRE ? "be positive" : "not be negative");
        int64_t divisor = hf_common_factor(f.numerator, f.denominator);
        given[i] = (miopenFraction_t){f.numerator / divisor, f.denominator / divisor};
        if (given[i].denominator > 1 && !interpolates(r))
            return hf_fail(HF_NOT_SUPPORTED, "%s has %" PRId64 "/%" PRId64 "; pooling needs whole numbers",
                           mi_name(length_names[i]), f.numerator, f.denominator);
        overflows = overflows || __builtin_mul_overflow(unit / hf_common_factor(unit, given[i].denominator),
                                                        given[i].denominator, &unit);
    }
    for (int i = 0; !overflows && i < LENGTH_COUNT; i++)
        overflows =
            __builtin_mul_overflow(given[i].numerator, unit / given[i].denominator, &r->lengths[i][axis]) ||
            r->lengths[i][axis] > INT32_MAX;
    r->units[axis] = unit;
    if (overflows || unit > INT32_MAX)
        return hf_fail(HF_NOT_SUPPORTED,
                       "over one denominator, the window, stride and paddings of spatial dimension %d need "
                       "numbers above %d",
                       axis, INT32_MAX);
    return HF_OK;
}

hf_status mi_finalize_resample(mi_descriptor *d) {
    int64_t rank = mi_integer(d, ATTR(RESAMPLE_SPATIAL_DIMS));
    if (rank > HF_MAX_SPATIAL_RANK)
        return hf_fail(HF_NOT_SUPPORTED, "%s is %" PRId64 "; the most is %d",
                       mi_name(ATTR(RESAMPLE_SPATIAL_DIMS)), rank, HF_MAX_SPATIAL_RANK);
    resampling *r = d->state = malloc(sizeof *r);
    if (!r)
        return hf_out_of_memory();
    *r = (resampling){.rank = (int)rank,
                      .mode = mi_integer(d, ATTR(RESAMPLE_MODE)),
                      .padding = mi_integer(d, ATTR(RESAMPLE_PADDING_MODE)),
                      .skips_nan = mi_integer(d, ATTR(RESAMPLE_NAN_PROPAGATION)) == MIOPEN_NOT_PROPAGATE_NAN};
    bool pads = false, pads_a_window = false;
    for (int i = 0; i < r->rank; i++) {
        HF_TRY(read_axis(d, i, r));
        for (int side = PRE; side <= POST; side++) {
            pads |= r->lengths[side][i] > 0;
            pads_a_window |= r->lengths[side][i] >= r->lengths[WINDOW][i];
        }
    }
    bool sums_padding = pads && r->mode == MIOPEN_RESAMPLE_AVGPOOL_INCLUDE_PADDING;
    if (sums_padding && r->padding == MIOPEN_NEG_INF_PAD)
        return hf_fail(HF_NOT_SUPPORTED, "an average that includes padding cannot have MIOPEN_NEG_INF_PAD");
    /* Copies of an element that a window already holds do not change its maximum. */
    r->copies_edges = r->padding == MIOPEN_EDGE_VAL_PAD &&
                      (sums_padding || (pads_a_window && r->mode == MIOPEN_RESAMPLE_MAXPOOL));
    return HF_OK;
}

/* Checks the ports against the wide one, X or DX, and sets the compute type. */
static hf_status begin(mi_builder *b, const mi_descriptor *d, mi_attribute wide, mi_attribute narrow,
                       mi_attribute index) {
    const resampling *r = d->state;
    hf_tensor like = *mi_describe(mi_pointer(b->operation, wide));
    if (like.rank != HF_FIRST_SPATIAL_AXIS + r->rank)
        return hf_fail(HF_BAD_PARAM, "%s is %s; it must have a batch, channels and %d spatial dimensions",
                       mi_name(wide), hf_format_dims(like.rank, like.dims).chars, r->rank);
    for (int i = 0; i < r->rank; i++) {
        int64_t *size = &like.dims[HF_FIRST_SPATIAL_AXIS + i];
        if (*size > (INT64_C(1) << LONGEST_AXIS_BITS) / r->units[i])
            return hf_fail(HF_NOT_SUPPORTED,
                           "spatial dimension %d of %s, times its denominator, is above 2^%d", i,
                           mi_name(wide), LONGEST_AXIS_BITS);
        int64_t room = *size * r->units[i] + r->lengths[PRE][i] + r->lengths[POST][i] - r->lengths[WINDOW][i];
        if (room < 0)
            return hf_fail(HF_BAD_PARAM,
                           "spatial dimension %d of %s, with its padding, is shorter than the window", i,
                           mi_name(wide));
        *size = room / r->lengths[STRIDE][i] + 1;
    }
    if (mi_has(b->operation, index) && r->mode != MIOPEN_RESAMPLE_MAXPOOL)
        return hf_fail(HF_BAD_PARAM, "only a maximum takes %s", mi_name(index));
    if (mi_has(b->operation, index) && r->copies_edges)
        return hf_fail(HF_NOT_SUPPORTED, "with %s, edge padding must be shorter than the window",
                       mi_name(index));
    mi_compute_in(b, mi_dtype(mi_integer(d, ATTR(RESAMPLE_COMP_TYPE))));
    HF_TRY(mi_expect_dims(b, index, like));
    return mi_expect_dims(b, narrow, like);
}

/* A window that starts at s has its centre at s + (window - 1) / 2. Padding with the edges is interpolation
 * too, with a window and a stride of 1. */
static mi_sampling sampling_of(const resampling *r, const hf_tensor *wide, int i) {
    int64_t unit = r->units[i], pre = r->lengths[PRE][i], size = wide->dims[HF_FIRST_SPATIAL_AXIS + i];
    int64_t window = r->copies_edges ? 1 : r->lengths[WINDOW][i],
            stride = r->copies_edges ? 1 : r->lengths[STRIDE][i];
    return (mi_sampling){.axis = HF_FIRST_SPATIAL_AXIS + i,
                         .inputs = size,
                         .outputs = (size * unit + pre + r->lengths[POST][i] - window) / stride + 1,
                         .origin = window - unit - 2 * pre,
                         .step = 2 * stride,
                         .unit = 2 * unit,
                         .is_linear = r->mode == MIOPEN_RESAMPLE_BILINEAR};
}

typedef hf_uid sampler(mi_builder *b, const mi_sampling *how, hf_uid from);

static hf_uid along_each_axis(mi_builder *b, const resampling *r, hf_tensor wide, sampler *sample,
                              hf_uid from) {
    for (int i = 0; i < r->rank; i++) {
        mi_sampling how = sampling_of(r, &wide, i);
        from = sample(b, &how, from);
    }
    return from;
}

/* Both directions have their fields in the same places. */
static void add_pooling(mi_builder *b, const resampling *r, hf_operation_id direction, hf_uid in, hf_uid out,
                        hf_uid index) {
    static const int64_t none[HF_MAX_SPATIAL_RANK];
    static const hipdnnResampleMode_t modes[] = {
        [MIOPEN_RESAMPLE_MAXPOOL] = HIPDNN_RESAMPLE_MAXPOOL,
        [MIOPEN_RESAMPLE_AVGPOOL_INCLUDE_PADDING] = HIPDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING,
        [MIOPEN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING] = HIPDNN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING,
    };
    hf_sketch_node(
        &b->sketch, direction,
        HF_FIELDS([HF_RESAMPLE_X] = hf_port(in), [HF_RESAMPLE_Y] = hf_port(out),
                  [HF_RESAMPLE_INDEX] = hf_port(index),
                  [HF_RESAMPLE_PRE] = hf_list_field(r->rank, r->copies_edges ? none : r->lengths[PRE]),
                  [HF_RESAMPLE_POST] = hf_list_field(r->rank, r->copies_edges ? none : r->lengths[POST]),
                  [HF_RESAMPLE_STRIDE] = hf_list_field(r->rank, r->lengths[STRIDE]),
                  [HF_RESAMPLE_WINDOW] = hf_list_field(r->rank, r->lengths[WINDOW]),
                  [HF_RESAMPLE_MODE] = hf_integer_field(modes[r->mode]),
                  [HF_RESAMPLE_PADDING] = hf_integer_field(
                      r->padding == MIOPEN_ZERO_PAD ? HIPDNN_PADDING_ZERO_PAD : HIPDNN_PADDING_NEG_INF_PAD)));
}

static void pool(mi_builder *b, const resampling *r, hf_uid x, hf_uid y, hf_uid index) {
    if (r->copies_edges)
        x = along_each_axis(b, r, mi_shape(b, x), mi_interpolate, x);
    if (r->mode == MIOPEN_RESAMPLE_MAXPOOL && r->skips_nan)
        x = mi_unless_nan(b, x, hf_sketch_constant(&b->sketch, -INFINITY));
    add_pooling(b, r, HF_OP_RESAMPLE, x, y, index);
}

hf_status mi_add_resample(mi_builder *b) {
    const mi_descriptor *d = mi_pointer(b->operation, FWD(DESC));
    const resampling *r = d->state;
    HF_TRY(begin(b, d, FWD(XDESC), FWD(YDESC), FWD(IDXDESC)));
    mi_blend blend = mi_begin_blend(b, FWD(YDESC), FWD(ALPHA), FWD(BETA));
    hf_uid x = mi_port(b, FWD(XDESC));
    if (interpolates(r))
        mi_copy(b, blend.result, along_each_axis(b, r, mi_shape(b, x), mi_interpolate, x));
    else
        pool(b, r, x, blend.result, mi_port(b, FWD(IDXDESC)));
    return mi_end_blend(b, blend);
}

static hf_status pool_back(mi_builder *b, const resampling *r, hf_uid dy, hf_uid dx) {
    hf_tensor wide = mi_shape(b, dx), padded = wide;
    for (int i = 0; r->copies_edges && i < r->rank; i++)
        padded.dims[HF_FIRST_SPATIAL_AXIS + i] += r->lengths[PRE][i] + r->lengths[POST][i];
    hf_uid spread = r->copies_edges
                        ? hf_sketch_virtual(&b->sketch, b->sketch.compute_type, padded.rank, padded.dims)
                        : dx;
    hf_uid index = mi_port(b, BWD(IDXDESC));
    if (r->mode == MIOPEN_RESAMPLE_MAXPOOL && !index) {
        if (!mi_has(b->operation, BWD(XDESC)))
            return hf_fail(HF_BAD_PARAM, "a maximum's gradient needs %s or %s", mi_name(BWD(IDXDESC)),
                           mi_name(BWD(XDESC)));
        double positions = 1;
        for (int axis = HF_FIRST_SPATIAL_AXIS; axis < padded.rank; axis++)
            positions *= (double)padded.dims[axis];
        index = mi_virtual_like(b, positions > INT32_MAX ? HF_INT64 : HF_INT32, dy);
        hf_uid x = mi_port(b, BWD(XDESC));
        pool(b, r, x, mi_virtual_like(b, b->sketch.compute_type, dy), index);
    }
    add_pooling(b, r, HF_OP_RESAMPLE_BACKWARD, dy, spread, index);
    if (r->copies_edges)
        mi_copy(b, dx, along_each_axis(b, r, wide, mi_interpolate_gradient, spread));
    return HF_OK;
}

hf_status mi_add_resample_backward(mi_builder *b) {
    const mi_descriptor *d = mi_pointer(b->operation, BWD(DESC));
    const resampling *r = d->state;
    HF_TRY(begin(b, d, BWD(DXDESC), BWD(DYDESC), BWD(IDXDESC)));
    mi_blend blend = mi_begin_blend(b, BWD(DXDESC), BWD(ALPHA), BWD(BETA));
    hf_uid dy = mi_port(b, BWD(DYDESC));
    hf_tensor wide = mi_shape(b, blend.output);
    HF_TRY(mi_expect_dims(b, BWD(XDESC), wide));
    HF_TRY(mi_expect_dims(b, BWD(YDESC), mi_shape(b, dy)));
    if (interpolates(r))
        mi_copy(b, blend.result, along_each_axis(b, r, wide, mi_interpolate_gradient, dy));
    else
        HF_TRY(pool_back(b, r, dy, blend.result));
    return mi_end_blend(b, blend);
}
