/* Random numbers, each a function of the seed, the offset and its element's place in row-major order. */
#include "lib/graph/rng.h"

#include "lib/graph/check.h"
#include "lib/graph/custom.h"
#include "lib/graph/lower.h"

#include <float.h>
#include <math.h>

static const char *const distributions[] = {
    [HF_UNIFORM] = "uniform", [HF_NORMAL] = "normal", [HF_BERNOULLI] = "bernoulli"};

/* The difference of two such numbers fits a float. */
#define LARGEST (FLT_MAX / 2.0)

static const struct {
    const char *key;
    hf_distribution owner;
    size_t offset;
    double fallback, least, most;
} parameters[] = {
    {"minimum", HF_UNIFORM, offsetof(hf_rng, minimum), 0, -LARGEST, LARGEST},
    {"maximum", HF_UNIFORM, offsetof(hf_rng, maximum), 1, -LARGEST, LARGEST},
    {"mean", HF_NORMAL, offsetof(hf_rng, mean), 0, -LARGEST, LARGEST},
    {"deviation", HF_NORMAL, offsetof(hf_rng, deviation), 1, 0, LARGEST},
    {"probability", HF_BERNOULLI, offsetof(hf_rng, probability), 0.5, 0, 1},
};

hf_status hf_rng_of(const hf_node *node, hf_rng *rng) {
    int distribution = -1;
    HF_TRY(hf_parameter_choice(node, "distribution", distributions, HF_COUNT(distributions), &distribution));
    if (distribution < 0)
        return hf_fail(HF_BAD_PARAM,
                       "DATA needs a \"distribution\": \"uniform\", \"normal\" or \"bernoulli\"");
    rng->distribution = (hf_distribution)distribution;
    for (int i = 0; i < HF_COUNT(parameters); i++) {
        double given = NAN;
        HF_TRY(hf_parameter_real(node, parameters[i].key, &given));
        if (!isnan(given) && parameters[i].owner != rng->distribution)
            return hf_fail(HF_BAD_PARAM, "\"%s\" belongs to the distribution \"%s\", not to \"%s\"",
                           parameters[i].key, distributions[parameters[i].owner],
                           distributions[distribution]);
        if (given < parameters[i].least || given > parameters[i].most)
            return hf_fail(HF_BAD_PARAM, "\"%s\" is %g; it must be %g to %g", parameters[i].key, given,
                           parameters[i].least, parameters[i].most);
        *(double *)((char *)rng + parameters[i].offset) = isnan(given) ? parameters[i].fallback : given;
    }
    if (rng->minimum > rng->maximum)
        return hf_fail(HF_BAD_PARAM, "\"minimum\" is %g, which is above the \"maximum\" of %g", rng->minimum,
                       rng->maximum);
    return HF_OK;
}

hf_status hf_check_rng(const hf_graph *graph, const hf_node *node) {
    HF_TRY(hf_expect_one_element(graph, node, HF_RNG_SEED));
    HF_TRY(hf_expect_one_element(graph, node, HF_RNG_OFFSET));
    return hf_rng_of(node, &(hf_rng){0});
}

static ir_value row_major_place(ir_program *p, ir_shape shape) {
    ir_value place = IR_NONE;
    for (int axis = 0; axis < IR_RANK; axis++) {
        if (shape.dims[axis] == 1)
            continue;
        ir_value coordinate = ir_cast(p, HF_INT64, ir_index(p, axis, shape.dims[axis]));
        place = place == IR_NONE
                    ? coordinate
                    : ir_fma(p, place, ir_uniform(p, place, (double)shape.dims[axis]), coordinate);
    }
    return place == IR_NONE ? ir_constant(p, HF_INT64, (hf_number){0}) : place;
}

static ir_value draw(hf_lowering *lowering, ir_value place) {
    ir_program *p = lowering->program;
    return ir_draw(p, ir_cast(p, HF_INT64, hf_lower_raw_input(lowering, HF_RNG_SEED)),
                   ir_cast(p, HF_INT64, hf_lower_raw_input(lowering, HF_RNG_OFFSET)), place);
}

/* From 0 to just below 1. */
static ir_value fraction(hf_lowering *lowering, ir_value place) {
    ir_program *p = lowering->program;
    hf_dtype type = lowering->compute_type == HF_DOUBLE ? HF_DOUBLE : HF_FLOAT;
    return ir_scale(p, ir_cast(p, type, draw(lowering, place)), 1.0 / IR_DRAW_VALUES);
}

/* Box and Muller's method. Two neighbours share a radius and an angle, and lie a quarter turn apart. */
static ir_value standard_normal(hf_lowering *lowering, ir_value place) {
    ir_program *p = lowering->program;
    ir_value even = ir_scale(p, ir_binary(p, IR_DIV, place, ir_number(p, place, 2)), 2);
    ir_value first = fraction(lowering, even),
             turns = fraction(lowering, ir_add(p, even, ir_number(p, even, 1)));
    ir_value radius =
        ir_unary(p, IR_SQRT, ir_scale(p, ir_unary(p, IR_LOG, ir_sub(p, ir_number(p, first, 1), first)), -2));
    turns =
        ir_select(p, ir_binary(p, IR_EQUAL, place, even), turns, ir_sub(p, turns, ir_number(p, turns, 0.25)));
    return ir_mul(p, radius, ir_unary(p, IR_COS, ir_scale(p, turns, 2 * M_PI)));
}

/* The parameters are arguments, so that a new probability is no new kernel. */
static ir_value sample(hf_lowering *lowering, const hf_rng *rng, ir_value place) {
    ir_program *p = lowering->program;
    if (rng->distribution == HF_BERNOULLI) {
        ir_value drawn = draw(lowering, place);
        return ir_binary(p, IR_LESS, drawn,
                         ir_uniform(p, drawn, nearbyint(rng->probability * IR_DRAW_VALUES)));
    }
    if (rng->distribution == HF_NORMAL) {
        ir_value z = standard_normal(lowering, place);
        return ir_fma(p, z, ir_uniform(p, z, rng->deviation), ir_uniform(p, z, rng->mean));
    }
    ir_value u = fraction(lowering, place);
    return ir_fma(p, u, ir_uniform(p, u, rng->maximum - rng->minimum), ir_uniform(p, u, rng->minimum));
}

void hf_lower_rng(hf_lowering *lowering) {
    hf_rng rng = {0};
    ir_value place = row_major_place(lowering->program, hf_lower_shape(lowering, HF_RNG_Y));
    if (hf_lower_has_read(lowering, hf_rng_of(lowering->node, &rng)))
        hf_lower_output(lowering, HF_RNG_Y, sample(lowering, &rng, place));
}
