/* A view of a computed value ends its kernel, and frameworks wrap each matmul in reshapes. So this pass keeps
 * each regrouping pending. Elementwise work and reduces go on in the shape that their latest operand was
 * computed in, and a view is only made where something else needs it. On the way, opposite ones cancel. */
#include "codegen/cost.h"
#include "codegen/ir/build.h"
#include "codegen/ir/view.h"
#include "codegen/passes/passes.h"

#include <string.h>

enum { MOST_HOISTED_VALUES = 64 };

/* A value of the new program, seen through a regrouping. That is NULL where it would change nothing. */
typedef struct pending {
    ir_value value;
    const ir_regrouping *regrouping;
} pending;

typedef struct made_view {
    ir_regrouping regrouping;
    ir_value result;
    const struct made_view *next;
} made_view;

typedef struct value_facts {
    ir_value anchor;  /* the latest reduce or main loop that it needs but through memory, or IR_NONE */
    bool is_function; /* of attention's scores, whose axes are fixed */
    const made_view *views;
} value_facts;

typedef struct mover {
    ir_program *p;
    pending *renamed;
    HF_LIST(value_facts) facts; /* for each value of the new program */
} mover;

static bool lies_in_memory(const ir_instruction *instruction) {
    return instruction->opcode == IR_VIEW || instruction->opcode == IR_JOIN ||
           instruction->opcode == IR_LOCATE || ir_is_plain_load(instruction);
}

static value_facts *facts_of(mover *m, ir_value wanted) {
    for (ir_value value = m->facts.count; value <= wanted; value++) {
        const ir_instruction *instruction = ir_at(m->p, value);
        bool is_computed = instruction->operand_count && !lies_in_memory(instruction);
        value_facts facts = {.anchor = is_computed && !ir_is_elementwise(instruction) ? value : IR_NONE,
                             .is_function = instruction->opcode == IR_SCORE};
        for (int i = 0; ir_is_elementwise(instruction) && i < instruction->operand_count; i++) {
            facts.anchor = (ir_value)hf_max(facts.anchor, m->facts.items[instruction->operands[i]].anchor);
            facts.is_function |= m->facts.items[instruction->operands[i]].is_function;
        }
        HF_PUSH(m->p->arena, m->facts, facts);
    }
    return &m->facts.items[wanted];
}

static pending seen_through(const mover *m, ir_value value, const ir_regrouping *r) {
    return (pending){value, ir_is_identity(r) ? NULL : hf_arena_copy(m->p->arena, r, sizeof *r)};
}

static ir_shape shape_of(const mover *m, pending of) {
    return of.regrouping ? of.regrouping->shapes[IR_AFTER] : ir_at(m->p, of.value)->shape;
}

static bool restrict_to(const ir_regrouping *r, int side, ir_shape shape, ir_regrouping *part) {
    return ir_restrict(*r, side, ~ir_long_axes(shape), part);
}

/* Whether the value can be computed in the other shape, from views of what lies in memory. */
static bool can_hoist(const mover *m, ir_value value, const ir_regrouping *r, /* NOLINT(misc-no-recursion) */
                      int *allowance) {
    const ir_instruction *instruction = ir_at(m->p, value);
    if (ir_is_identity(r))
        return true;
    if (instruction->opcode == IR_INDEX)
        return r->count == 1 && __builtin_popcount(ir_long_axes(r->shapes[IR_AFTER])) == 1;
    if (ir_is_plain_load(instruction)) {
        ir_buffer buffer = *ir_buffer_at(m->p, instruction->subject);
        return ir_can_view(&buffer) && ir_regroup_strides(&buffer, r);
    }
    if (!ir_is_elementwise(instruction) || --*allowance < 0)
        return lies_in_memory(instruction);
    for (int i = 0; i < instruction->operand_count; i++) {
        ir_regrouping part;
        if (!restrict_to(r, IR_BEFORE, ir_at(m->p, instruction->operands[i])->shape, &part) ||
            !can_hoist(m, instruction->operands[i], &part, allowance))
            return false;
    }
    return true;
}

/* What only makes its operand larger is better done after the trip through memory. */
static bool enlarges(const mover *m, ir_value value, const ir_regrouping *r) {
    const ir_instruction *instruction = ir_at(m->p, value);
    return ir_before_widening(m->p, value) != value ||
           (instruction->opcode == IR_BROADCAST &&
            restrict_to(r, IR_BEFORE, ir_at(m->p, instruction->operands[0])->shape, &(ir_regrouping){0}));
}

static ir_value regroup(mover *m, ir_value value, const ir_regrouping *r);

static ir_value make_view(mover *m, ir_value value, const ir_regrouping *r) { /* NOLINT(misc-no-recursion) */
    ir_instruction instruction = *ir_at(m->p, value);
    if (lies_in_memory(&instruction) ||
        !(enlarges(m, value, r) || can_hoist(m, value, r, &(int){MOST_HOISTED_VALUES})))
        return ir_regroup(m->p, value, r);
    instruction.shape = r->shapes[IR_AFTER];
    for (int i = 0; i < instruction.operand_count; i++) {
        ir_regrouping part;
        restrict_to(r, IR_BEFORE, ir_at(m->p, instruction.operands[i])->shape, &part);
        instruction.operands[i] = regroup(m, instruction.operands[i], &part);
    }
    return ir_append(m->p, instruction);
}

static ir_value regroup(mover *m, ir_value value, const ir_regrouping *r) { /* NOLINT(misc-no-recursion) */
    if (ir_is_identity(r))
        return value;
    for (const made_view *made = facts_of(m, value)->views; made; made = made->next)
        if (memcmp(&made->regrouping, r, sizeof *r) == 0)
            return made->result;
    made_view made = {*r, make_view(m, value, r), NULL};
    made.next = facts_of(m, value)->views;
    facts_of(m, value)->views = hf_arena_copy(m->p->arena, &made, sizeof made);
    return made.result;
}

static ir_value realize(mover *m, pending of) {
    return of.regrouping ? regroup(m, of.value, of.regrouping) : of.value;
}

static pending follow_with(mover *m, pending of, const ir_regrouping *r) {
    ir_regrouping both;
    if (of.regrouping && ir_compose(*of.regrouping, *r, &both))
        return seen_through(m, of.value, &both);
    return seen_through(m, realize(m, of), r);
}

/* The regrouping of the operand whose kernel the work can join, or NULL. */
static const ir_regrouping *choose_frame(mover *m, const ir_instruction *user, ir_shape domain) {
    const ir_regrouping *frame = NULL;
    ir_value latest = IR_NONE;
    for (int i = 0; i < user->operand_count; i++) {
        pending operand = m->renamed[user->operands[i]];
        value_facts facts = *facts_of(m, operand.value);
        if (facts.is_function)
            return NULL;
        if (ir_same_shape(shape_of(m, operand), domain) && facts.anchor > latest) {
            latest = facts.anchor;
            frame = operand.regrouping;
        }
    }
    return frame;
}

/* Appends an elementwise instruction or a reduce in the shape before the frame, if all its axes allow it. */
static bool work_in_frame(mover *m, ir_instruction work, const ir_regrouping *frame, pending *result) {
    ir_regrouping parts[IR_MAX_OPERANDS], own;
    for (int i = 0; i < work.operand_count; i++)
        if (!restrict_to(frame, IR_AFTER, shape_of(m, m->renamed[work.operands[i]]), &parts[i]))
            return false;
    if (!restrict_to(frame, IR_AFTER, work.shape, &own))
        return false;
    for (int i = 0; i < work.operand_count; i++) {
        ir_regrouping back = ir_inverse(parts[i]);
        work.operands[i] = realize(m, follow_with(m, m->renamed[work.operands[i]], &back));
    }
    work.shape = own.shapes[IR_BEFORE];
    if (work.opcode == IR_REDUCE)
        work.axes = ir_long_axes(frame->shapes[IR_BEFORE]) & ~ir_long_axes(work.shape);
    *result = seen_through(m, ir_append(m->p, work), &own);
    return true;
}

static bool store_through(mover *m, int buffer, pending stored) {
    ir_regrouping back = ir_inverse(*stored.regrouping);
    int view =
        ir_view_buffer(m->p, buffer, &(ir_instruction){.shape = back.shapes[IR_AFTER], .regrouping = &back});
    if (view != IR_NONE)
        ir_store(m->p, view, stored.value);
    return view != IR_NONE;
}

static pending move(mover *m, ir_instruction instruction) {
    pending first = instruction.operand_count ? m->renamed[instruction.operands[0]] : (pending){0}, result;
    if (instruction.regrouping)
        return follow_with(m, first, instruction.regrouping);
    if (instruction.opcode == IR_STORE && first.regrouping && store_through(m, instruction.subject, first))
        return first;
    if (instruction.opcode == IR_PART)
        return (pending){ir_part(m->p, first.value, instruction.subject), first.regrouping};
    bool is_reduce = instruction.opcode == IR_REDUCE && !ir_axes_of_runs(instruction.runs);
    if (is_reduce || ir_is_elementwise(&instruction)) {
        const ir_regrouping *frame =
            choose_frame(m, &instruction, is_reduce ? shape_of(m, first) : instruction.shape);
        if (frame && work_in_frame(m, instruction, frame, &result))
            return result;
    }
    for (int i = 0; i < instruction.operand_count; i++)
        instruction.operands[i] = realize(m, m->renamed[instruction.operands[i]]);
    return (pending){ir_append(m->p, instruction), NULL};
}

ir_program *hf_move_regroupings(ir_program *program) {
    if (!ir_has_opcode(program, IR_VIEW))
        return program;
    int count = program->instructions.count;
    mover m = {.p = ir_program_for_rewriting(program),
               .facts = {.items = HF_NEW(program->arena, value_facts, count), .capacity = count},
               .renamed = HF_NEW(program->arena, pending, count)};
    for (ir_value value = 0; value < count; value++)
        m.renamed[value] = move(&m, *ir_at(program, value));
    return hf_simplify(m.p);
}
