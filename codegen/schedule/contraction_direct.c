/* The schedule of templates/contraction_direct.hip. */
#include "codegen/cost.h"
#include "codegen/schedule/contraction.h"

enum {
    GPU_THREADS = 256,
    HOST_TERMS_PER_BLOCK = 4096,
    WIDEST_GPU_VECTOR = 8,
    MOST_TERMS_AT_ONCE = 16,
    MOST_TERM_REGISTERS = 64
};

/* The vector suits the main operand. */
int hf_direct_width(hf_schedule *s) {
    const hf_access *main = hf_main_operand_access(s);
    int64_t width = s->vectors[HF_SCOPE_BODY].width;
    if (main) {
        hf_choose_vector(s, main->scope, HF_BUNDLE_N, main);
        width = hf_min(s->vectors[main->scope].width, hf_fitting_width(s, HF_SCOPE_BODY, HF_BUNDLE_N));
    }
    for (int operand = 0; operand < s->contraction->operand_count; operand++)
        width = hf_min(width, hf_fitting_width(s, HF_SCOPE_A + operand, HF_BUNDLE_N));
    return (int)(s->chip->vendor == HF_VENDOR_CPU ? width : hf_min(width, WIDEST_GPU_VECTOR));
}

void hf_share_vector(hf_schedule *s, int width) {
    s->vectors[HF_SCOPE_BODY] = (hf_vector){.bundle = HF_BUNDLE_N, .width = width};
    for (int operand = 0; operand < s->contraction->operand_count; operand++)
        s->vectors[HF_SCOPE_A + operand] = s->vectors[HF_SCOPE_BODY];
}

/* A GPU would otherwise wait for each term of a small window in turn, and divide to find it. */
static int terms_at_once(const hf_schedule *s) {
    const hf_contraction *c = s->contraction;
    int64_t terms = s->bundles[HF_BUNDLE_K].size, registers = 0;
    for (int operand = 0; operand < c->operand_count; operand++)
        registers += hf_loaded_registers(s, HF_SCOPE_A + operand);
    bool fits = terms <= MOST_TERMS_AT_ONCE && terms * registers <= MOST_TERM_REGISTERS;
    return s->chip->vendor != HF_VENDOR_CPU && c->contract.splits == 1 && !hf_depth_of_tap(s) && fits
               ? (int)terms
               : 0;
}

bool hf_schedule_direct_loop(hf_schedule *s) {
    hf_contraction *c = s->contraction;
    if (!hf_is_direct(&c->contract))
        return false;
    c->loop = HF_LOOP_DIRECT;
    c->element = c->contract.type;
    int width = hf_direct_width(s);
    hf_share_vector(s, width);

    bool is_host = s->chip->vendor == HF_VENDOR_CPU;
    int rounds = is_host ? hf_power_of_two(HOST_TERMS_PER_BLOCK / c->product.k, 1, 64) : 1;
    s->threads = is_host ? 1 : hf_block_threads(s, GPU_THREADS);
    s->blocks = hf_ceil_div(hf_set_tile(s, 1, width, 1), (int64_t)s->threads * rounds);
    s->bundles[HF_BUNDLE_K].is_fixed = terms_at_once(s) > 0;
    hf_set_parameter(s, "TERMS", terms_at_once(s));
    hf_set_parameter(s, "ROUNDS", rounds);
    hf_set_parameter(s, "OPERANDS", c->operand_count);
    hf_set_parameter(s, "NAMES_WINNERS", ir_has_opcode(s->region.program, IR_WINNER));
    hf_set_parameter(s, "FOLD", (int)c->contract.nest->fold);
    return true;
}
