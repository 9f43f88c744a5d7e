/* Batchnorm's statistics in two steps: each channel's sums, and the scale and bias that follow from them. */
#include "lib/graph/statistics.h"

#include "lib/graph/check.h"
#include "lib/graph/custom.h"
#include "lib/graph/lower.h"

#define F(field) HF_FINALIZE_##field

hf_status hf_check_genstats(const hf_graph *graph, const hf_node *node) {
    return hf_expect_per_channel(graph, node, HF_GENSTATS_X,
                                 HF_FIELD_LIST(HF_GENSTATS_SUM, HF_GENSTATS_SQUARES));
}

hf_status hf_check_bn_finalize(const hf_graph *graph, const hf_node *node) {
    int inputs = hf_custom_input_count(node), outputs = hf_custom_output_count(node);
    if (!(inputs == 6 && outputs == 4) && !(inputs == 9 && outputs == 6))
        return hf_fail(
            HF_BAD_PARAM,
            "it has %d inputs and %d outputs, but hipfuse.bn_finalize takes 6 and 4, or with running "
            "statistics 9 and 6",
            inputs, outputs);
    HF_TRY(hf_expect_one_element(graph, node, F(EPSILON)));
    HF_TRY(hf_expect_one_element(graph, node, F(COUNT)));
    HF_TRY(hf_expect_one_element(graph, node, F(MOMENTUM)));
    return hf_expect_like(graph, node, F(SUM),
                          HF_FIELD_LIST(F(SQUARES), F(SCALE), F(BIAS), F(PREV_MEAN), F(PREV_VARIANCE),
                                        F(EQ_SCALE), F(EQ_BIAS), F(MEAN), F(INV_VARIANCE), F(NEXT_MEAN),
                                        F(NEXT_VARIANCE)));
}

void hf_lower_genstats(hf_lowering *lowering) {
    ir_axes axes = ~ir_long_axes(hf_lower_shape(lowering, HF_GENSTATS_SUM));
    ir_value x = hf_lower_real(lowering, HF_GENSTATS_X);
    hf_lower_output(lowering, HF_GENSTATS_SUM, ir_reduce(lowering->program, IR_SUM, x, axes));
    hf_lower_output(lowering, HF_GENSTATS_SQUARES, ir_dot(lowering->program, x, x, axes));
}

/* count / (count - 1), unless the count is 1. */
static ir_value bessel_factor(ir_program *p, ir_value count) {
    ir_value one = ir_number(p, count, 1);
    return ir_select(p, ir_binary(p, IR_LESS, one, count), ir_binary(p, IR_DIV, count, ir_sub(p, count, one)),
                     one);
}

void hf_lower_bn_finalize(hf_lowering *lowering) {
    ir_program *p = lowering->program;
    ir_value count = hf_lower_real(lowering, F(COUNT));
    ir_value mean = ir_binary(p, IR_DIV, hf_lower_real(lowering, F(SUM)), count);
    ir_value mean_square = ir_binary(p, IR_DIV, hf_lower_real(lowering, F(SQUARES)), count);
    /* Rounding can take the difference below zero. */
    ir_value variance =
        ir_binary(p, IR_MAX, ir_fma(p, ir_unary(p, IR_NEG, mean), mean, mean_square), ir_number(p, mean, 0));
    ir_value inverse = ir_unary(p, IR_RSQRT, ir_add(p, variance, hf_lower_real(lowering, F(EPSILON))));
    ir_value gain = ir_mul(p, inverse, hf_lower_real(lowering, F(SCALE)));
    hf_lower_output(lowering, F(EQ_SCALE), gain);
    hf_lower_output(lowering, F(EQ_BIAS),
                    ir_fma(p, ir_unary(p, IR_NEG, mean), gain, hf_lower_real(lowering, F(BIAS))));
    hf_lower_output(lowering, F(MEAN), mean);
    hf_lower_output(lowering, F(INV_VARIANCE), inverse);
    if (!hf_lower_has(lowering, F(MOMENTUM)))
        return;
    hf_lower_running(lowering, F(MOMENTUM), F(PREV_MEAN), F(NEXT_MEAN), mean);
    hf_lower_running(lowering, F(MOMENTUM), F(PREV_VARIANCE), F(NEXT_VARIANCE),
                     ir_mul(p, variance, bessel_factor(p, count)));
}
