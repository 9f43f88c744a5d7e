/* Matrix instructions multiply narrow numbers exactly and far faster than floats, so operands that fit such a
 * type take it. */
#include "codegen/ir/build.h"
#include "codegen/passes/passes.h"
#include "codegen/product.h"

static hf_dtype type_before_widening(const ir_program *p, ir_value value) {
    if (ir_at(p, value)->opcode == IR_REPEAT)
        value = ir_at(p, value)->operands[0];
    return ir_at(p, ir_before_widening(p, value))->type;
}

/* The significant bits that a factor adds to a product. A power of two adds none. */
static int factor_bits(hf_dtype type) {
    return type == HF_FP8_E8M0 ? 0 : hf_dtype_describe(type)->precision;
}

/* A dequantized element is a short code times a short scale. bfloat16 has float's range, down to 2^-133. */
static bool is_short_product(const ir_program *p, const ir_instruction *product, hf_dtype type) {
    if (product->opcode != IR_MUL || hf_dtype_bytes(type) != 2)
        return false;
    hf_dtype a = type_before_widening(p, product->operands[0]),
             b = type_before_widening(p, product->operands[1]);
    bool is_in_range =
        type == HF_BFLOAT16 || hf_dtype_largest(a) * hf_dtype_largest(b) <= hf_dtype_largest(type);
    return is_in_range && hf_dtype_bytes(a) == 1 && hf_dtype_bytes(b) == 1 &&
           factor_bits(a) + factor_bits(b) <= hf_dtype_describe(type)->precision;
}

static bool fits(const ir_program *p, ir_value operand, hf_dtype type) {
    return hf_dtype_holds(type, ir_at(p, operand)->type) || is_short_product(p, ir_at(p, operand), type);
}

static bool is_offered(const hf_chip *chip, const ir_instruction *contract, hf_dtype type) {
    if (contract->type != (type == HF_INT8 ? HF_INT32 : HF_FLOAT))
        return false;
    /* FP8 instructions keep fewer bits of their sums than a float has. */
    if (hf_is_fp8_operand(type) && !contract->may_approximate)
        return false;
    return hf_dtype_bytes(type) == 2 || hf_unit_multiplies(chip, type) || hf_wgmma_multiplies(chip, type);
}

static void narrow_operands(ir_program *p, ir_instruction *contract, const hf_chip *chip) {
    static const hf_dtype types[] = {HF_INT8,          HF_FP8_E4M3, HF_FP8_E5M2, HF_FP8_E4M3_FNUZ,
                                     HF_FP8_E5M2_FNUZ, HF_HALF,     HF_BFLOAT16};
    ir_value a = ir_before_widening(p, contract->operands[0]),
             b = ir_before_widening(p, contract->operands[1]);
    for (int i = 0; i < HF_COUNT(types); i++) {
        bool is_natural =
            hf_dtype_bytes(types[i]) == 2 || ir_at(p, a)->type == types[i] || ir_at(p, b)->type == types[i];
        if (is_natural && is_offered(chip, contract, types[i]) && fits(p, a, types[i]) &&
            fits(p, b, types[i])) {
            contract->operands[0] = ir_cast(p, types[i], a);
            contract->operands[1] = ir_cast(p, types[i], b);
            return;
        }
    }
}

ir_program *hf_narrow_products(ir_program *program, const hf_chip *chip) {
    if (!ir_has_opcode(program, IR_CONTRACT))
        return program;
    ir_program *result = ir_program_for_rewriting(program);
    ir_value *renamed = HF_NEW(program->arena, ir_value, program->instructions.count);
    for (ir_value value = 0; value < program->instructions.count; value++) {
        ir_instruction instruction = *ir_at(program, value);
        for (int i = 0; i < instruction.operand_count; i++)
            instruction.operands[i] = renamed[instruction.operands[i]];
        if (instruction.opcode == IR_CONTRACT && !hf_is_direct(&instruction))
            narrow_operands(result, &instruction, chip);
        renamed[value] = ir_append(result, instruction);
    }
    return hf_simplify(result);
}
