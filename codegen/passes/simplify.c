/* Rewrites that never change a result's bits, in one pass over the program. */
#include "codegen/ir/build.h"
#include "codegen/ir/view.h"
#include "codegen/passes/passes.h"

#include <string.h>
#include <xxhash.h>

typedef struct simplifier {
    ir_program *program;
    ir_value *table; /* open addressing over the distinct instructions */
    size_t table_mask;
} simplifier;

typedef struct signature {
    int64_t words[10];
    XXH128_hash_t view;
    ir_shape shape;
    int32_t runs[IR_RANK];
    ir_value operands[IR_MAX_OPERANDS];
} signature;

/* Equal views count as the same, whichever node has made them. */
static XXH128_hash_t hash_view(const ir_program *p, const ir_instruction *of) {
    if (of->slice)
        return XXH3_128bits(of->slice, sizeof *of->slice);
    if (of->regrouping)
        return XXH3_128bits(of->regrouping, sizeof *of->regrouping);
    const ir_buffer *buffer = of->opcode == IR_LOAD ? ir_buffer_at(p, of->subject) : NULL;
    return buffer ? XXH3_128bits_withSeed(buffer->strides, sizeof buffer->strides, (uint64_t)buffer->origin)
                  : (XXH128_hash_t){0};
}

static signature signature_of(const ir_program *p, ir_value value) {
    const ir_instruction *of = ir_at(p, value);
    signature result = {.words = {of->opcode, of->type, of->number.integer,
                                  of->opcode == IR_LOAD ? ir_whole_of(p, of->subject) : of->subject, of->axes,
                                  of->combiner, of->may_approximate, of->operand_count,
                                  (int64_t)(intptr_t)of->nest, (int64_t)(intptr_t)of->attention},
                        .view = hash_view(p, of),
                        .shape = of->shape};
    memcpy(result.runs, of->runs, sizeof of->runs);
    memcpy(result.operands, of->operands, sizeof of->operands);
    return result;
}

/* The first value that computes the same. */
static ir_value share(simplifier *s, ir_value value) {
    /* Sizes that happen to be equal must not change the kernel's source. */
    if (ir_at(s->program, value)->opcode == IR_UNIFORM)
        return value;
    signature wanted = signature_of(s->program, value);
    size_t slot = XXH3_64bits(&wanted, sizeof wanted) & s->table_mask;
    for (; s->table[slot] != IR_NONE; slot = (slot + 1) & s->table_mask) {
        signature found = signature_of(s->program, s->table[slot]);
        if (memcmp(&found, &wanted, sizeof wanted) == 0)
            return s->table[slot];
    }
    return s->table[slot] = value;
}

static ir_value fold_cast(ir_program *p, hf_dtype type, ir_value value) {
    /* A cast to E5M2 saturates, so it does not give back the infinities of an E5M2. */
    if (type != HF_FP8_E5M2)
        value = ir_before_widening(p, value);
    const ir_instruction *from = ir_at(p, value);
    if (from->opcode == IR_CONSTANT)
        return ir_constant(p, type, hf_number_convert(from->number, from->type, type));
    return ir_cast(p, type, value);
}

static bool is_one(const ir_program *p, ir_value value) {
    const ir_instruction *constant = ir_at(p, value);
    return constant->opcode == IR_CONSTANT &&
           (hf_dtype_describe(constant->type)->is_floating ? constant->number.real == 1
                                                           : constant->number.integer == 1);
}

/* A load can repeat its elements itself. */
static ir_value fold_repeat(ir_program *p, ir_value value) {
    ir_instruction repeat = *ir_at(p, value), load = *ir_at(p, repeat.operands[0]);
    return ir_is_plain_load(&load) ? ir_load_repeated(p, load.subject, &repeat) : value;
}

static ir_value fold_view(ir_program *p, ir_value value) {
    const ir_instruction *view = ir_at(p, value), *load = ir_at(p, view->operands[0]);
    int buffer = ir_is_plain_load(load) ? ir_view_buffer(p, load->subject, view) : IR_NONE;
    return buffer == IR_NONE ? value : ir_load(p, buffer);
}

static ir_value rewrite(ir_program *p, ir_value value) {
    const ir_instruction instruction = *ir_at(p, value);
    ir_value first = instruction.operands[0], second = instruction.operands[1];
    switch (instruction.opcode) {
    case IR_CAST: return fold_cast(p, instruction.type, first);
    case IR_MUL: return is_one(p, first) ? second : is_one(p, second) ? first : value;
    case IR_DIV: return is_one(p, second) ? first : value;
    case IR_REPEAT: return fold_repeat(p, value);
    case IR_VIEW: return fold_view(p, value);
    default: return value;
    }
}

ir_program *hf_simplify(const ir_program *program) {
    /* The table stays under half full. */
    size_t table_size = 16;
    while (table_size < 2 * (size_t)program->instructions.count)
        table_size *= 2;
    simplifier s = {ir_program_for_rewriting(program), HF_NEW(program->arena, ir_value, table_size),
                    table_size - 1};
    for (size_t slot = 0; slot < table_size; slot++)
        s.table[slot] = IR_NONE;

    ir_value *renamed = HF_NEW(program->arena, ir_value, program->instructions.count);
    for (ir_value value = 0; value < program->instructions.count; value++)
        renamed[value] =
            share(&s, rewrite(s.program, ir_append_renamed(s.program, *ir_at(program, value), renamed)));
    return hf_order(s.program);
}
