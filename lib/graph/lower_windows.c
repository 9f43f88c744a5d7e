/* Convolution and resampling, as contractions over nests of loops. A backward operation relates the same
 * elements of x, w and y as its forward one, and only has another of them for its result. */
#include "codegen/cost.h"
#include "codegen/ir/nest.h"
#include "lib/graph/lower.h"
#include "lib/graph/mode.h"
#include "lib/graph/window.h"

#include <math.h>

/* A group with no more pairs of channels than this is too small for a matrix instruction. */
enum { MOST_DIRECT_PAIRS = 16 };

typedef struct relation {
    hf_lowering *lowering;
    ir_program *p;
    hf_window window;
    ir_shape x_shape, y_shape;
    unsigned x, w, y; /* the contraction's tensors that lie as each does */
    ir_nest *nest;
} relation;

static int channel_axis(const relation *r) {
    return IR_RANK - r->window.rank - 1;
}

static int spatial_axis(const relation *r, int index) {
    return IR_RANK - r->window.rank + index;
}

static int coordinate(relation *r, unsigned tensors, int axis, int64_t limit) {
    return ir_add_coordinate(r->nest, (ir_coordinate){.tensors = tensors, .axis = axis, .limit = limit});
}

static void relate_images_and_channels(relation *r) {
    int axis = channel_axis(r);
    int64_t images = r->x_shape.dims[axis - 1], channels = r->x_shape.dims[axis],
            filters = r->y_shape.dims[axis];
    int64_t own_channels = channels / r->window.groups, own_filters = filters / r->window.groups;
    int image = coordinate(r, r->x | r->y, axis - 1, images);
    int x_channel = coordinate(r, r->x, axis, channels), y_channel = coordinate(r, r->y, axis, filters);
    int w_filter = coordinate(r, r->w, axis - 1, filters),
        w_channel = coordinate(r, r->w, axis, own_channels);
    ir_add_loop(r->nest, images, r->x | r->y)->steps[image] = 1;

    ir_loop *group = ir_add_loop(r->nest, r->window.groups, r->x | r->w | r->y);
    group->steps[x_channel] = own_channels;
    group->steps[y_channel] = group->steps[w_filter] = own_filters;
    ir_loop *filter = ir_add_loop(r->nest, own_filters, r->w | r->y);
    filter->steps[y_channel] = filter->steps[w_filter] = 1;
    ir_loop *channel = ir_add_loop(r->nest, own_channels, r->x | r->w);
    channel->steps[x_channel] = channel->steps[w_channel] = 1;
    r->nest->is_direct = !r->w || (r->window.groups > 1 && own_channels * own_filters <= MOST_DIRECT_PAIRS);
}

/* One spatial axis: its coordinates in x and y, and the tap's in w, which moves by `forward`. */
typedef struct axis_places {
    int x, y, tap, forward;
} axis_places;

static axis_places add_places(relation *r, int index) {
    const hf_window_axis *along = &r->window.axes[index];
    int axis = spatial_axis(r, index);
    axis_places places = {.forward = r->window.is_flipped ? -1 : 1};
    places.x = ir_add_coordinate(r->nest, (ir_coordinate){r->x, axis, -along->pre, along->input, r->x});
    places.y = ir_add_coordinate(r->nest, (ir_coordinate){r->y, axis, 0, along->output, r->y});
    places.tap =
        ir_add_coordinate(r->nest, (ir_coordinate){r->w, axis, r->window.is_flipped ? along->window - 1 : 0,
                                                   along->window, r->w | r->y});
    return places;
}

/* x = output * stride + tap * dilation - pre */
static void walk_outputs(relation *r, int index) {
    const hf_window_axis *along = &r->window.axes[index];
    axis_places at = add_places(r, index);
    ir_loop *output = ir_add_loop(r->nest, along->output, r->x | r->y);
    output->steps[at.x] = along->stride;
    output->steps[at.y] = 1;
    ir_loop *tap = ir_add_loop(r->nest, along->window, r->x | r->w);
    tap->steps[at.x] = along->dilation;
    tap->steps[at.tap] = at.forward;
}

static int64_t floor_div(int64_t a, int64_t b) {
    return (a - (a % b + b) % b) / b;
}

/* The same relation for each element of x in turn, which tries every output and tap. */
static void search_outputs(relation *r, int index) {
    const hf_window_axis *along = &r->window.axes[index];
    axis_places at = add_places(r, index);
    int miss = ir_add_coordinate(r->nest, (ir_coordinate){.origin = along->pre, .limit = 1, .guarded = r->y});
    r->nest->coordinates[at.x].origin = 0;
    ir_loop *input = ir_add_loop(r->nest, along->input, r->x | r->y);
    input->steps[at.x] = input->steps[miss] = 1;
    ir_loop *output = ir_add_loop(r->nest, along->output, r->w | r->y);
    output->steps[at.y] = 1;
    output->steps[miss] = -along->stride;
    ir_loop *tap = ir_add_loop(r->nest, along->window, r->w | r->y);
    tap->steps[at.tap] = at.forward;
    tap->steps[miss] = -along->dilation;
}

/* The rows that have an element in the image, if those of a row lie at these offsets from its window's start.
 */
static ir_range rows_that_meet(const hf_window_axis *along, int64_t stride, ir_range offsets) {
    return (ir_range){-floor_div(offsets.highest - along->pre, stride),
                      floor_div(along->input - 1 + along->pre - offsets.lowest, stride)};
}

/* The same relation, solved for the elements of x, so that each gathers its terms. With f the common factor
 * of stride and dilation, the taps that are stride / f apart meet the same elements, which form a phase:
 *
 *   x = row * stride + phase * dilation + gap - pre
 *   tap = turn * stride / f + phase
 *   output = row - turn * dilation / f
 *
 * No tap meets the elements with a gap between 1 and f - 1. Where fewer rows then overhang the image, all
 * this is mirrored: taps count back from the last, and phases and gaps from the end of their row. */
static void walk_inputs(relation *r, int index) {
    const hf_window_axis *along = &r->window.axes[index];
    int64_t stride = along->output > 1 ? along->stride : 1,
            dilation = along->window > 1 ? along->dilation : 1;
    int64_t factor = hf_common_factor(stride, dilation), phases = stride / factor;
    int64_t turns = hf_ceil_div(along->window, phases), spread = (phases - 1) * dilation + factor - 1;
    int64_t reach = (along->window - 1) * dilation;
    ir_range rows = rows_that_meet(along, stride, (ir_range){0, spread}),
             mirrored = rows_that_meet(along, stride, (ir_range){reach - spread, reach});
    int sign = mirrored.highest - mirrored.lowest < rows.highest - rows.lowest ? -1 : 1;
    int64_t first_row = (sign < 0 ? mirrored : rows).lowest, last_row = (sign < 0 ? mirrored : rows).highest;
    /* Where stride and dilation dwarf the image, nearly all the rows of each phase lie outside it. */
    if ((double)(last_row - first_row + 1) * (double)stride * (double)turns >
        2.0 * (double)along->input * (double)along->output * (double)along->window) {
        search_outputs(r, index);
        return;
    }
    axis_places at = add_places(r, index);
    int in_gap = ir_add_coordinate(r->nest, (ir_coordinate){.limit = 1, .guarded = r->w | r->y});
    r->nest->coordinates[at.x].origin += first_row * stride + (sign < 0 ? reach : 0);
    r->nest->coordinates[at.tap].origin += sign < 0 ? (along->window - 1) * at.forward : 0;
    r->nest->coordinates[at.y].origin += first_row;

    ir_loop *row = ir_add_loop(r->nest, last_row - first_row + 1, r->x | r->y);
    row->steps[at.x] = stride;
    row->steps[at.y] = 1;
    ir_loop *phase = ir_add_loop(r->nest, phases, r->x | r->w | r->y);
    phase->steps[at.x] = sign * dilation;
    phase->steps[at.tap] = (int64_t)sign * at.forward;
    ir_loop *gap = ir_add_loop(r->nest, factor, r->x | r->w | r->y);
    gap->steps[at.x] = sign;
    gap->steps[in_gap] = 1;
    ir_loop *turn = ir_add_loop(r->nest, turns, r->w | r->y);
    turn->steps[at.tap] = sign * phases * at.forward;
    turn->steps[at.y] = -sign * dilation / factor;
}

static relation relate(hf_lowering *lowering, unsigned x, unsigned w, unsigned y) {
    const hf_window_fields *fields = hf_window_fields_of(lowering->node);
    relation r = {.lowering = lowering,
                  .p = lowering->program,
                  .window = hf_window_of(lowering->graph, lowering->node),
                  .x_shape = hf_lower_shape(lowering, fields->x),
                  .y_shape = hf_lower_shape(lowering, fields->y),
                  .x = x,
                  .w = w,
                  .y = y,
                  .nest = HF_NEW(lowering->program->arena, ir_nest, 1)};
    r.nest->channel_axis = channel_axis(&r);
    relate_images_and_channels(&r);
    for (int index = 0; index < r.window.rank; index++)
        (x & IR_RESULT ? walk_inputs : walk_outputs)(&r, index);
    return r;
}

enum { FIRST = 1 << 0, SECOND = 1 << 1, THIRD = 1 << 2 };

static void convolve(relation r, int first, int second, int result) {
    hf_lowering *lowering = r.lowering;
    ir_value a = hf_lower_input(lowering, first), b = hf_lower_input(lowering, second);
    hf_lower_output(lowering, result,
                    ir_contract_nest(r.p, lowering->compute_type, hf_lower_shape(lowering, result), r.nest, 2,
                                     (ir_value[]){a, b}));
}

void hf_lower_convolution(hf_lowering *lowering) {
    convolve(relate(lowering, FIRST, SECOND, IR_RESULT), HF_CONVOLUTION_X, HF_CONVOLUTION_W,
             HF_CONVOLUTION_Y);
}

void hf_lower_convolution_dgrad(hf_lowering *lowering) {
    convolve(relate(lowering, IR_RESULT, SECOND, FIRST), HF_CONVOLUTION_DGRAD_DY, HF_CONVOLUTION_DGRAD_W,
             HF_CONVOLUTION_DGRAD_DX);
}

void hf_lower_convolution_wgrad(hf_lowering *lowering) {
    convolve(relate(lowering, SECOND, IR_RESULT, FIRST), HF_CONVOLUTION_WGRAD_DY, HF_CONVOLUTION_WGRAD_X,
             HF_CONVOLUTION_WGRAD_DW);
}

/* The type that holds any position in an image, or in its padding. */
static hf_dtype position_type(const relation *r) {
    double reach = 1;
    for (int index = 0; index < r->window.rank; index++) {
        const hf_window_axis *along = &r->window.axes[index];
        reach *= (double)hf_max(along->input + along->pre, along->output * along->stride + along->window);
    }
    return reach < INT32_MAX ? HF_INT32 : HF_INT64;
}

static ir_value position(const relation *r, ir_shape shape, int index) {
    int axis = spatial_axis(r, index);
    return ir_cast(r->p, position_type(r), ir_index(r->p, axis, shape.dims[axis]));
}

static ir_value size(const relation *r, ir_value like, int64_t value) {
    return ir_uniform(r->p, like, (double)value);
}

/* For each output, where its window starts in x. */
static ir_value window_start(const relation *r, int index) {
    const hf_window_axis *along = &r->window.axes[index];
    ir_value output = position(r, r->y_shape, index);
    return ir_fma(r->p, output, size(r, output, along->stride), size(r, output, -along->pre));
}

static ir_value average_divisor(const relation *r, ir_value like, bool counts_padding) {
    ir_program *p = r->p;
    ir_value count = IR_NONE;
    int64_t whole = 1;
    for (int index = 0; index < r->window.rank; index++) {
        const hf_window_axis *along = &r->window.axes[index];
        ir_value start = window_start(r, index), zero = ir_number(p, start, 0);
        ir_value end = ir_binary(p, IR_MIN, ir_add(p, start, size(r, start, along->window)),
                                 size(r, start, along->input));
        ir_value inside = ir_binary(p, IR_MAX, ir_sub(p, end, ir_binary(p, IR_MAX, start, zero)), zero);
        count = index ? ir_mul(p, count, inside) : inside;
        whole *= along->window;
    }
    return counts_padding
               ? size(r, like, whole)
               : ir_cast(p, ir_at(p, like)->type, ir_binary(p, IR_MAX, count, ir_number(p, count, 1)));
}

/* The row-major position in the image that a winning tap lies on, or -1 in the padding. */
static ir_value position_of_winner(const relation *r, ir_value winner) {
    ir_program *p = r->p;
    ir_value taps = ir_cast(p, position_type(r), winner), zero = ir_number(p, taps, 0), flat = zero;
    ir_value is_inside = ir_binary(p, IR_AT_MOST, zero, taps);
    int64_t pitch = 1;
    for (int index = r->window.rank - 1; index >= 0; index--) {
        const hf_window_axis *along = &r->window.axes[index];
        ir_value outer = index ? ir_binary(p, IR_DIV, taps, size(r, taps, along->window)) : zero;
        ir_value at =
            ir_add(p, window_start(r, index), ir_fma(p, outer, size(r, taps, -along->window), taps));
        is_inside = ir_binary(p, IR_BOTH, is_inside,
                              ir_binary(p, IR_BOTH, ir_binary(p, IR_AT_MOST, zero, at),
                                        ir_binary(p, IR_LESS, at, size(r, at, along->input))));
        flat = ir_fma(p, at, size(r, at, pitch), flat);
        pitch *= along->input;
        taps = outer;
    }
    return ir_select(p, is_inside, flat, ir_number(p, flat, -1));
}

static hf_number lowest_finite(hf_dtype type) {
    bool has_sign = type != HF_BOOLEAN && type != HF_FP8_E8M0;
    double lowest = hf_dtype_describe(type)->is_floating ? -hf_dtype_largest(type) : -INFINITY;
    return hf_number_convert((hf_number){.real = has_sign ? lowest : 0}, HF_DOUBLE, type);
}

static bool has_empty_windows(const relation *r) {
    bool has_one = false;
    for (const hf_window_axis *along = r->window.axes; along < r->window.axes + r->window.rank; along++)
        has_one |=
            along->pre >= along->window || (along->output - 1) * along->stride - along->pre >= along->input;
    return has_one;
}

static void pool_maximum(relation r, ir_value x) {
    hf_lowering *lowering = r.lowering;
    bool skips_padding = lowering->node->fields[HF_RESAMPLE_PADDING].integer == HIPDNN_PADDING_NEG_INF_PAD;
    r.nest->fold = skips_padding ? IR_FOLD_MAX : IR_FOLD_PADDED_MAX;
    ir_value maximum = ir_contract_nest(r.p, ir_at(r.p, x)->type, r.y_shape, r.nest, 1, &x),
             winner = ir_winner(r.p, maximum);
    if (skips_padding && has_empty_windows(&r)) {
        hf_dtype type = hf_node_tensor(lowering->graph, lowering->node, HF_RESAMPLE_Y)->type;
        ir_value lowest = ir_constant(r.p, type, lowest_finite(type));
        maximum = ir_select(r.p, ir_binary(r.p, IR_LESS, winner, ir_number(r.p, winner, 0)), lowest,
                            ir_cast(r.p, type, maximum));
    }
    hf_lower_output(lowering, HF_RESAMPLE_Y, maximum);
    hf_lower_output(lowering, HF_RESAMPLE_INDEX, position_of_winner(&r, winner));
}

void hf_lower_resample(hf_lowering *lowering) {
    int64_t mode = lowering->node->fields[HF_RESAMPLE_MODE].integer;
    relation r = relate(lowering, FIRST, 0, IR_RESULT);
    if (mode == HIPDNN_RESAMPLE_MAXPOOL) {
        pool_maximum(r, hf_lower_input(lowering, HF_RESAMPLE_X));
        return;
    }
    ir_value x = hf_lower_real(lowering, HF_RESAMPLE_X);
    ir_value sum = ir_contract_nest(r.p, ir_at(r.p, x)->type, r.y_shape, r.nest, 1, &x);
    hf_lower_output(lowering, HF_RESAMPLE_Y,
                    ir_binary(r.p, IR_DIV, sum,
                              average_divisor(&r, sum, mode == HIPDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING)));
}

/* Each element of dx looks for its own position among the indices of the windows that cover it. */
static ir_value unpool_maximum(hf_lowering *lowering, ir_value dy) {
    relation r = relate(lowering, IR_RESULT | THIRD, 0, FIRST | SECOND);
    ir_value own = position(&r, r.x_shape, 0);
    for (int index = 1; index < r.window.rank; index++)
        own = ir_fma(r.p, own, size(&r, own, r.window.axes[index].input), position(&r, r.x_shape, index));
    ir_value named =
        ir_cast(r.p, position_type(&r), hf_lower_raw_input(lowering, HF_RESAMPLE_BACKWARD_INDEX));
    r.nest->fold = IR_FOLD_MATCH;
    return ir_contract_nest(r.p, lowering->compute_type, r.x_shape, r.nest, 3,
                            (ir_value[]){dy, named, ir_broadcast(r.p, r.x_shape, own)});
}

void hf_lower_resample_backward(hf_lowering *lowering) {
    int64_t mode = lowering->node->fields[HF_RESAMPLE_BACKWARD_MODE].integer;

    if (mode == HIPDNN_RESAMPLE_MAXPOOL) {
        hf_lower_output(lowering, HF_RESAMPLE_BACKWARD_DX,
                        unpool_maximum(lowering, hf_lower_input(lowering, HF_RESAMPLE_BACKWARD_DY)));
        return;
    }
    relation r = relate(lowering, IR_RESULT, 0, FIRST);
    ir_value dy = hf_lower_real(lowering, HF_RESAMPLE_BACKWARD_DY);
    ir_value share =
        ir_binary(r.p, IR_DIV, dy, average_divisor(&r, dy, mode == HIPDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING));
    hf_lower_output(lowering, HF_RESAMPLE_BACKWARD_DX,
                    ir_contract_nest(r.p, ir_at(r.p, dy)->type, r.x_shape, r.nest, 1, &share));
}
