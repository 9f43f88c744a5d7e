/* The order in which fusion meets the work. Stores come by their depth in main loops, so that a gradient is
 * finished while its inputs are fresh, and those can leave the workspace. Each value comes just before its
 * first use. */
#include "codegen/cost.h"
#include "codegen/ir/attention.h"
#include "codegen/passes/passes.h"

#include <stdlib.h>

typedef struct root {
    int depth;
    ir_value store;
} root;

static int compare_roots(const void *first, const void *second) {
    const root *a = first, *b = second;
    return a->depth != b->depth ? a->depth - b->depth : a->store - b->store;
}

static bool has_form(const ir_instruction *instruction, ir_attention_form form) {
    return instruction->attention && instruction->attention->form == form;
}

/* For each gradient of values, the gradient of keys whose kernel it could join. Else IR_NONE. */
static const ir_value *find_leaders(const ir_program *p) {
    int count = p->instructions.count;
    bool *is_needed = HF_NEW(p->arena, bool, count);
    ir_value *leaders = HF_NEW(p->arena, ir_value, count), *by_stats = HF_NEW(p->arena, ir_value, count);
    for (ir_value value = 0; value < count; value++) {
        is_needed[value] = ir_at(p, value)->opcode == IR_STORE;
        leaders[value] = by_stats[value] = IR_NONE;
    }
    ir_mark_needed(p, NULL, is_needed);
    for (ir_value value = 0; value < count; value++) {
        const ir_instruction *attend = ir_at(p, value);
        if (is_needed[value] && has_form(attend, IR_KEY_GRADIENT))
            by_stats[ir_roles_of(attend).of[IR_STATS]] = value;
        if (has_form(attend, IR_VALUE_GRADIENT))
            leaders[value] = by_stats[ir_roles_of(attend).of[IR_STATS]];
    }
    return leaders;
}

static int list_roots(const ir_program *p, const ir_value *leaders, root *roots) {
    int *depths = HF_NEW(p->arena, int, p->instructions.count), count = 0;
    for (ir_value value = 0; value < p->instructions.count; value++) {
        const ir_instruction *instruction = ir_at(p, value);
        for (int i = 0; i < instruction->operand_count; i++)
            depths[value] = (int)hf_max(depths[value], depths[instruction->operands[i]]);
        depths[value] += instruction->opcode == IR_CONTRACT || instruction->opcode == IR_ATTEND;
        if (leaders[value] != IR_NONE)
            depths[value] = (int)hf_max(depths[value], depths[leaders[value]]);
        if (instruction->opcode == IR_STORE)
            roots[count++] = (root){depths[value], value};
    }
    qsort(roots, (size_t)count, sizeof *roots, compare_roots);
    return count;
}

static ir_value first_missing(const ir_instruction *of, ir_value leader, const ir_value *renamed) {
    for (int i = 0; i < of->operand_count; i++)
        if (renamed[of->operands[i]] == IR_NONE)
            return of->operands[i];
    return leader != IR_NONE && renamed[leader] == IR_NONE ? leader : IR_NONE;
}

ir_program *hf_order(const ir_program *program) {
    int count = program->instructions.count;
    ir_program *result = ir_program_for_rewriting(program);
    ir_value *renamed = HF_NEW(program->arena, ir_value, count),
             *path = HF_NEW(program->arena, ir_value, count);
    for (ir_value value = 0; value < count; value++)
        renamed[value] = IR_NONE;
    const ir_value *leaders = find_leaders(program);
    root *roots = HF_NEW(program->arena, root, count);
    for (const root *next = roots, *end = roots + list_roots(program, leaders, roots); next < end; next++) {
        path[0] = next->store;
        for (int length = 1; length > 0;) {
            ir_value top = path[length - 1],
                     missing = first_missing(ir_at(program, top), leaders[top], renamed);
            if (missing != IR_NONE)
                path[length++] = missing;
            else
                renamed[path[--length]] = ir_append_renamed(result, *ir_at(program, top), renamed);
        }
    }
    return result;
}
