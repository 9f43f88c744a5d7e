/* Finds attention that a graph spells out: a product, elementwise work and row reduces on its result, and a
 * second product, with nothing else that needs the scores.
 *
 * Every rounding that the graph declares is kept. Where the weights are just exp(x - max(x)) / sum,
 * unrounded, the division can wait until the end, and one sweep over the keys is enough. */
#include "codegen/ir/attention.h"
#include "codegen/ir/build.h"
#include "codegen/passes/passes.h"

enum { MOST_FUNCTION_VALUES = 96, MOST_FUNCTION_INPUTS = 12 };

/* Lifts the last piece of a small weight above half's subnormals. */
#define HALF_HEADROOM 0x1p14

typedef struct match {
    ir_value product, peak, mass; /* the peak may be IR_NONE */
    ir_value weight;
} match;

typedef struct recognizer {
    const ir_program *program;
    ir_value *product_of; /* for each value: the last product that it follows from row by row, or IR_NONE */
    int *uses;
    ir_value *walked; /* for each value: the second product whose walk met it last */
    match *matches;   /* for each second product; else its weight is 0 */
    int *subjects;    /* for each value that a score replaces: its subject, plus 1 */
} recognizer;

static bool is_matrix_product(const ir_instruction *instruction) {
    return instruction->opcode == IR_CONTRACT && !instruction->nest &&
           (instruction->type == HF_FLOAT || instruction->type == HF_DOUBLE);
}

static bool is_row_reduce(const ir_instruction *instruction, ir_combiner combiner) {
    return instruction->opcode == IR_REDUCE && instruction->combiner == combiner &&
           instruction->operand_count == 1 && instruction->axes == 1U << IR_COLUMN_AXIS &&
           !ir_axes_of_runs(instruction->runs);
}

static void trace_products(recognizer *r) {
    for (ir_value value = 0; value < r->program->instructions.count; value++) {
        const ir_instruction *instruction = ir_at(r->program, value);
        bool follows = ir_is_elementwise(instruction) || is_row_reduce(instruction, IR_MAXIMUM) ||
                       is_row_reduce(instruction, IR_SUM);
        r->product_of[value] = is_matrix_product(instruction) ? value : IR_NONE;
        for (int i = 0; i < instruction->operand_count; i++) {
            r->uses[instruction->operands[i]]++;
            if (follows && r->product_of[instruction->operands[i]] > r->product_of[value])
                r->product_of[value] = r->product_of[instruction->operands[i]];
        }
    }
}

static bool take_reduce(const recognizer *r, ir_value value, match *m) {
    const ir_instruction *reduce = ir_at(r->program, value);
    ir_value *slot = reduce->combiner == IR_SUM ? &m->mass : &m->peak;
    bool fits =
        *slot == IR_NONE && reduce->type == ir_at(r->program, m->product)->type &&
        ir_same_shape(ir_at(r->program, reduce->operands[0])->shape, ir_at(r->program, m->product)->shape);
    *slot = value;
    return fits;
}

/* Walks back from the weights to the first product, and fails if anything on the way is used elsewhere. */
static bool walk_functions(recognizer *r, ir_value second, match *m) {
    ir_value found[MOST_FUNCTION_VALUES + IR_MAX_OPERANDS] = {m->weight};
    int count = 1, outside_uses = -1, inputs = 0;
    for (int next = 0; next < count; next++) {
        const ir_instruction *instruction = ir_at(r->program, found[next]);
        outside_uses += r->uses[found[next]];
        if (count > MOST_FUNCTION_VALUES ||
            (instruction->opcode == IR_REDUCE && !take_reduce(r, found[next], m)))
            return false;
        for (int i = 0; found[next] != m->product && i < instruction->operand_count; i++) {
            ir_value operand = instruction->operands[i];
            bool follows = r->product_of[operand] == m->product, is_new = r->walked[operand] != second;
            r->walked[operand] = second;
            outside_uses -= follows;
            inputs += is_new && !follows && ir_at(r->program, operand)->opcode != IR_CONSTANT;
            if (is_new && follows)
                found[count++] = operand;
        }
    }
    return outside_uses == 0 && inputs <= MOST_FUNCTION_INPUTS && m->mass != IR_NONE && m->peak < m->mass;
}

/* Only the heads may be shared in runs. */
static bool has_plain_batches(ir_shape operand, ir_shape scores) {
    bool is_plain = scores.dims[IR_HEAD_AXIS] % operand.dims[IR_HEAD_AXIS] == 0;
    for (int axis = 0; axis < IR_HEAD_AXIS; axis++)
        is_plain &= operand.dims[axis] == 1 || operand.dims[axis] == scores.dims[axis];
    return is_plain;
}

static bool has_suitable_shapes(const ir_program *p, const ir_instruction *first,
                                const ir_instruction *second) {
    ir_shape scores = first->shape, q = ir_at(p, first->operands[0])->shape,
             v = ir_at(p, second->operands[1])->shape;
    int64_t longest = first->type == HF_DOUBLE ? IR_LONGEST_DOUBLE_HEAD : IR_LONGEST_HEAD;
    bool fits = first->type == second->type && ir_same_shape(ir_at(p, second->operands[0])->shape, scores) &&
                q.dims[IR_COLUMN_AXIS] <= longest && v.dims[IR_COLUMN_AXIS] <= longest;
    for (int axis = IR_HEAD_AXIS; axis < IR_RANK; axis++)
        fits &= scores.dims[axis] <= IR_LONGEST_SEQUENCE;
    return fits && has_plain_batches(q, scores) && has_plain_batches(v, scores) &&
           has_plain_batches(ir_at(p, first->operands[1])->shape, scores);
}

static bool find_match(recognizer *r, ir_value value) {
    const ir_instruction *second = ir_at(r->program, value);
    if (!is_matrix_product(second))
        return false;
    match m = {r->product_of[second->operands[0]], IR_NONE, IR_NONE, second->operands[0]};
    if (m.product == IR_NONE || r->matches[m.product].weight ||
        !has_suitable_shapes(r->program, ir_at(r->program, m.product), second) ||
        !walk_functions(r, value, &m))
        return false;
    r->matches[value] = m;
    r->subjects[m.product] = IR_RAW_SCORE + 1;
    r->subjects[m.mass] = IR_MASS + 1;
    if (m.peak != IR_NONE)
        r->subjects[m.peak] = IR_PEAK + 1;
    return true;
}

static bool is_binary(const ir_program *p, ir_value value, ir_opcode opcode, ir_value first,
                      ir_value second) {
    const ir_instruction *instruction = ir_at(p, value);
    return instruction->opcode == opcode && instruction->operands[0] == first &&
           instruction->operands[1] == second;
}

static bool has_plain_terms(const ir_program *p, const match *m) {
    const ir_instruction *term = ir_at(p, ir_at(p, m->mass)->operands[0]);
    return m->peak != IR_NONE && term->opcode == IR_EXP &&
           is_binary(p, term->operands[0], IR_SUB, ir_at(p, m->peak)->operands[0], m->peak);
}

static bool is_reciprocal_of(const ir_program *p, ir_value value, ir_value divisor) {
    const ir_instruction *quotient = ir_at(p, value), *dividend = ir_at(p, quotient->operands[0]);
    return quotient->opcode == IR_DIV && quotient->operands[1] == divisor &&
           dividend->opcode == IR_CONSTANT && dividend->number.real == 1;
}

static bool has_plain_weights(const ir_program *p, const match *m) {
    ir_value term = ir_at(p, m->mass)->operands[0];
    const ir_instruction *weight = ir_at(p, m->weight);
    bool is_product = weight->opcode == IR_MUL &&
                      (weight->operands[0] == term || weight->operands[1] == term) &&
                      is_reciprocal_of(p, weight->operands[weight->operands[0] == term], m->mass);
    return has_plain_terms(p, m) && (is_product || is_binary(p, m->weight, IR_DIV, term, m->mass));
}

/* A main loop widens what it loads, but only whole bytes. */
static ir_value as_stored(const ir_program *p, ir_value value) {
    const hf_dtype_info *type = hf_dtype_describe(ir_at(p, ir_before_widening(p, value))->type);
    return type->is_floating && type->bits >= 8 ? ir_before_widening(p, value) : value;
}

static ir_value attend(ir_program *p, const ir_program *old, const ir_instruction *second, const match *m,
                       const ir_value *renamed) {
    const ir_instruction *first = ir_at(old, m->product);
    ir_roles roles = ir_no_roles();
    roles.of[IR_LOGIT] = renamed[m->peak == IR_NONE ? m->product : ir_at(old, m->peak)->operands[0]];
    roles.of[IR_Q] = renamed[as_stored(old, first->operands[0])];
    roles.of[IR_K] = renamed[as_stored(old, first->operands[1])];
    roles.of[IR_V] = renamed[as_stored(old, second->operands[1])];
    const hf_dtype types[] = {ir_at(p, roles.of[IR_Q])->type, ir_at(p, roles.of[IR_K])->type,
                              ir_at(p, roles.of[IR_V])->type,
                              ir_at(old, ir_before_widening(old, m->weight))->type};
    ir_attention attention = {.scores = first->shape,
                              .element = ir_attention_element(first->type, HF_COUNT(types), types),
                              .has_keys_as_columns = true,
                              .scale = 1,
                              .left_bound = IR_UNBOUNDED,
                              .right_bound = IR_UNBOUNDED};
    bool is_plain = has_plain_weights(old, m);
    hf_dtype of_tensors = ir_attention_element(first->type, HF_COUNT(types) - 1, types);
    /* Weights of unknown size may not fit half. */
    if (attention.element == first->type && of_tensors != first->type &&
        (is_plain || of_tensors == HF_BFLOAT16)) {
        attention.element = of_tensors;
        attention.has_wide_weights = true;
    }
    if (!is_plain) {
        roles.of[IR_TERM] = has_plain_terms(old, m) ? IR_NONE : renamed[ir_at(old, m->mass)->operands[0]];
        roles.of[IR_WEIGHT] = renamed[m->weight];
        return ir_attend(p, second->shape, attention, &roles);
    }
    if (attention.element == HF_HALF)
        roles.of[IR_FACTOR] = ir_number(p, roles.of[IR_LOGIT], HALF_HEADROOM);
    ir_value result = ir_attend(p, second->shape, attention, &roles), peak = ir_row_total(p, result, IR_PEAK);
    /* The formula gives NaN where the maximum is not finite, and so does this. */
    return ir_add(p, ir_scale(p, result, attention.element == HF_HALF ? 1 / HALF_HEADROOM : 1),
                  ir_sub(p, peak, peak));
}

ir_program *hf_recognize_attention(ir_program *program) {
    int count = program->instructions.count;
    if (!ir_has_opcode(program, IR_CONTRACT) || !ir_has_opcode(program, IR_REDUCE))
        return program;
    hf_arena *arena = program->arena;
    recognizer r = {program,
                    HF_NEW(arena, ir_value, count),
                    HF_NEW(arena, int, count),
                    HF_NEW(arena, ir_value, count),
                    HF_NEW(arena, match, count),
                    HF_NEW(arena, int, count)};
    trace_products(&r);
    bool has_match = false;
    for (ir_value value = 0; value < count; value++)
        has_match |= find_match(&r, value);
    if (!has_match)
        return program;

    ir_program *p = ir_program_for_rewriting(program);
    ir_value *renamed = HF_NEW(arena, ir_value, count);
    for (ir_value value = 0; value < count; value++) {
        const ir_instruction *instruction = ir_at(program, value);
        if (r.subjects[value])
            renamed[value] = ir_score(p, instruction->type, instruction->shape, r.subjects[value] - 1);
        else if (r.matches[value].weight)
            renamed[value] = attend(p, program, instruction, &r.matches[value], renamed);
        else
            renamed[value] = ir_append_renamed(p, *instruction, renamed);
    }
    return hf_simplify(p);
}
