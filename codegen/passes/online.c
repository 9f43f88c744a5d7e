/* A softmax over a long row would read it three times, or make a cluster of blocks meet twice. Its maximum
 * and its sum of exponentials become one reduce, which rescales the sum whenever the maximum grows. */
#include "codegen/ir/build.h"
#include "codegen/passes/passes.h"

/* Shorter rows stay in one block's registers, where two plain reduces cost less. */
enum { SHORTEST_ONLINE_ROW = 16385 };

static bool is_plain_reduce(const ir_instruction *instruction, ir_combiner combiner) {
    return instruction->opcode == IR_REDUCE && instruction->combiner == combiner &&
           instruction->operand_count == 1 && !ir_axes_of_runs(instruction->runs);
}

/* If the value is sum(exp(x - max(x))) over a long row, that maximum; else IR_NONE. */
static ir_value find_peak(const ir_program *p, ir_value value) {
    const ir_instruction *sum = ir_at(p, value), *exponential = ir_at(p, sum->operands[0]);
    if (!is_plain_reduce(sum, IR_SUM) || exponential->opcode != IR_EXP ||
        ir_extent(p, sum->operands[0], sum->axes) < SHORTEST_ONLINE_ROW)
        return IR_NONE;
    const ir_instruction *difference = ir_at(p, exponential->operands[0]),
                         *peak = ir_at(p, difference->operands[1]);
    bool matches = difference->opcode == IR_SUB && is_plain_reduce(peak, IR_MAXIMUM) &&
                   peak->axes == sum->axes && peak->operands[0] == difference->operands[0];
    return matches ? difference->operands[1] : IR_NONE;
}

ir_program *hf_merge_softmax_reduces(const ir_program *program) {
    int count = program->instructions.count;
    bool *is_peak = HF_NEW(program->arena, bool, count);
    for (ir_value value = 0; value < count; value++)
        if (find_peak(program, value) != IR_NONE)
            is_peak[find_peak(program, value)] = true;

    ir_program *p = ir_program_for_rewriting(program);
    ir_value *renamed = HF_NEW(program->arena, ir_value, count);
    for (ir_value value = 0; value < count; value++) {
        const ir_instruction *instruction = ir_at(program, value);
        if (is_peak[value]) {
            renamed[value] = ir_part(
                p, ir_reduce(p, IR_SOFTMAX, renamed[instruction->operands[0]], instruction->axes), IR_PEAK);
        } else if (find_peak(program, value) != IR_NONE) {
            /* The formula gives NaN where the maximum is not finite, and so does this. */
            ir_value peak = renamed[find_peak(program, value)],
                     mass = ir_part(p, ir_at(p, peak)->operands[0], IR_MASS);
            renamed[value] = ir_add(p, mass, ir_sub(p, peak, peak));
        } else {
            renamed[value] = ir_append_renamed(p, *instruction, renamed);
        }
    }
    return p;
}
