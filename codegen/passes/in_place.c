/* An output may share its pointer with an input of the same layout that it is computed from pointwise, unless
 * the graph itself needs the input again after the output exists. Recomputation can break that, by reading
 * the input in a kernel after the one that overwrote it.
 *
 * The writing region is then moved behind the readers, which is free. Where that is impossible, the output
 * gets a detour through the workspace, which only an execute with such pointers takes. */
#include "codegen/cost.h"
#include "codegen/passes/passes.h"

#include <string.h>

/* How many values back from an output its inputs are looked for. Beyond, execute refuses a shared pointer. */
enum { LONGEST_SEARCH = 512 };
/* Each pair of an output and an input may take a walk over much of the program, so the walks of a round share
 * a number of steps. Pairs that come after those are left as they are. Moving a region past an instruction
 * takes far longer than a step. */
enum { LEAST_STEPS = 1 << 22, STEPS_PER_VALUE = 32, STEPS_TO_PASS = 32 };

typedef struct overlap {
    ir_value load, store;
} overlap;

typedef struct protection {
    ir_program *program;
    hf_regions *regions;
    hf_tensor_use *uses;
    ir_value *last_use;          /* for each value; for a load, of its casts too */
    ir_value *last_follower;     /* for each value: the last that is made from it, stores aside, or 0 */
    int64_t *searched, *follows; /* for each value: the last walk, backward and forward, that met it */
    int64_t walk, steps_left;
    hf_regions detours;
} protection;

static ir_value before_cast(const ir_program *p, ir_value value) {
    return ir_at(p, value)->opcode == IR_CAST ? ir_at(p, value)->operands[0] : value;
}

static void find_last_uses(protection *s) {
    const ir_program *p = s->program;
    for (ir_value value = 0; value < p->instructions.count; value++)
        for (int i = 0; i < ir_at(p, value)->operand_count; i++)
            s->last_use[before_cast(p, ir_at(p, value)->operands[i])] = value;
}

static void find_last_followers(protection *s) {
    const ir_program *p = s->program;
    for (ir_value value = p->instructions.count - 1; value >= 0; value--) {
        const ir_instruction *user = ir_at(p, value);
        for (int i = 0; user->opcode != IR_STORE && i < user->operand_count; i++) {
            ir_value *last = &s->last_follower[user->operands[i]];
            *last = (ir_value)hf_max(*last, hf_max(value, s->last_follower[value]));
        }
    }
}

/* Whether some instruction needs both the input and something made from the output. */
static bool graph_needs_both(protection *s, overlap pair) {
    const ir_program *p = s->program;
    ir_value output = ir_at(p, pair.store)->operands[0];
    int64_t mark = ++s->walk;
    s->follows[output] = mark;
    int64_t last = hf_min(s->last_use[pair.load], s->last_follower[output]);
    for (ir_value value = output + 1; value <= last; value++) {
        if (--s->steps_left < 0)
            return true;
        bool reads_input = false, follows_output = false;
        for (int i = 0; i < ir_at(p, value)->operand_count; i++) {
            ir_value operand = ir_at(p, value)->operands[i];
            follows_output |= s->follows[operand] == mark;
            reads_input |= s->follows[operand] != mark && before_cast(p, operand) == pair.load;
        }
        if (reads_input && follows_output)
            return true;
        if (follows_output)
            s->follows[value] = mark;
    }
    return false;
}

static hf_tensor_use *use_of(const protection *s, ir_value access) {
    return &s->uses[ir_whole_of(s->program, ir_at(s->program, access)->subject)];
}

static bool is_hazard(protection *s, overlap pair) {
    return !hf_can_overwrite(use_of(s, pair.load), use_of(s, pair.store), true) && !graph_needs_both(s, pair);
}

static bool stores_to(const ir_program *region, int whole) {
    for (ir_value value = 0; value < region->instructions.count; value++)
        if (ir_at(region, value)->opcode == IR_STORE &&
            ir_whole_of(region, ir_at(region, value)->subject) == whole)
            return true;
    return false;
}

static bool reads_results_of(const ir_program *reader, const ir_program *writer) {
    for (ir_value value = 0; value < reader->instructions.count; value++)
        if (ir_reads_buffer(ir_at(reader, value)) &&
            stores_to(writer, ir_whole_of(reader, ir_at(reader, value)->subject)))
            return true;
    return false;
}

static void postpone_writer(protection *s, overlap pair) {
    hf_region *regions = s->regions->items;
    int writer = use_of(s, pair.store)->written, last_reader = use_of(s, pair.load)->last_read;
    for (int index = writer + 1; index <= last_reader; index++) {
        s->steps_left -= (int64_t)STEPS_TO_PASS * regions[index].program->instructions.count;
        if (s->steps_left < 0 || reads_results_of(regions[index].program, regions[writer].program))
            return;
    }
    hf_region moved = regions[writer];
    memmove(&regions[writer], &regions[writer + 1], (size_t)(last_reader - writer) * sizeof *regions);
    regions[last_reader] = moved;
    hf_update_buffer_uses(s->regions, writer, last_reader, s->uses);
}

static void add_detour(protection *s, overlap pair) {
    int output = ir_whole_of(s->program, ir_at(s->program, pair.store)->subject);
    if (ir_is_packed(ir_buffer_at(s->program, output)))
        return;
    s->uses[output].detour = s->detours.count;
    HF_PUSH(s->program->arena, s->detours, hf_copy_from_workspace(s->program, output, HF_ELEMENTWISE));
}

/* The two may be the same view of their tensors. */
static bool lie_alike(const ir_program *p, overlap pair) {
    int from = ir_at(p, pair.load)->subject, to = ir_at(p, pair.store)->subject;
    return ir_same_layout(ir_buffer_at(p, from), ir_buffer_at(p, to)) &&
           ir_same_layout(ir_buffer_at(p, ir_whole_of(p, from)), ir_buffer_at(p, ir_whole_of(p, to)));
}

/* Calls `mend` for each input that an output may overwrite, and cannot yet. The search ends at other outputs.
 */
static void mend_hazards(protection *s, void (*mend)(protection *, overlap)) {
    const ir_program *p = s->program;
    bool *is_output = HF_NEW(p->arena, bool, p->instructions.count);
    s->steps_left = LEAST_STEPS + (int64_t)STEPS_PER_VALUE * p->instructions.count;
    for (ir_value store = 0; store < p->instructions.count; store++) {
        if (ir_at(p, store)->opcode != IR_STORE)
            continue;
        ir_value found[LONGEST_SEARCH + IR_MAX_OPERANDS] = {ir_at(p, store)->operands[0]};
        int64_t walk = ++s->walk;
        for (int next = 0, count = 1; next < count && use_of(s, store)->detour == IR_NONE; next++) {
            const ir_instruction *instruction = ir_at(p, found[next]);
            overlap pair = {found[next], store};
            if (instruction->opcode == IR_LOAD && lie_alike(p, pair) && is_hazard(s, pair))
                mend(s, pair);
            for (int i = 0;
                 ir_is_elementwise(instruction) && count < LONGEST_SEARCH && i < instruction->operand_count;
                 i++) {
                ir_value operand = instruction->operands[i];
                if (s->searched[operand] != walk && !is_output[operand])
                    found[count++] = operand;
                s->searched[operand] = walk;
            }
        }
        is_output[found[0]] = ir_at(p, found[0])->opcode != IR_LOAD;
    }
}

hf_regions hf_protect_in_place_outputs(ir_program *program, hf_regions *regions) {
    protection s = {.program = program,
                    .regions = regions,
                    .uses = hf_find_buffer_uses(program, regions),
                    .last_use = HF_NEW(program->arena, ir_value, program->instructions.count),
                    .last_follower = HF_NEW(program->arena, ir_value, program->instructions.count),
                    .searched = HF_NEW(program->arena, int64_t, program->instructions.count),
                    .follows = HF_NEW(program->arena, int64_t, program->instructions.count)};
    find_last_uses(&s);
    find_last_followers(&s);
    mend_hazards(&s, postpone_writer);
    mend_hazards(&s, add_detour);
    return s.detours;
}
