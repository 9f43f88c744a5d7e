/* When each buffer is in use, and where the workspace's buffers lie so that those in use together are apart.
 */
#include "codegen/cost.h"
#include "codegen/ir/build.h"
#include "codegen/passes/passes.h"

#include <string.h>

/* The operands of a contraction or of attention are read by many threads, everything else by the thread that
 * owns its position. */
static const bool *find_operand_values(const ir_program *program) {
    bool *feeds_contraction = HF_NEW(program->arena, bool, program->instructions.count);
    for (ir_value value = 0; value < program->instructions.count; value++) {
        const ir_instruction *instruction = ir_at(program, value);
        for (int i = 0; (instruction->opcode == IR_CONTRACT || instruction->opcode == IR_ATTEND) &&
                        i < instruction->operand_count;
             i++)
            feeds_contraction[instruction->operands[i]] = true;
    }
    ir_mark_needed(program, NULL, feeds_contraction);
    return feeds_contraction;
}

/* Whether each thread stores, to any output that could share the input's pointer, the place that it loads. */
static bool stores_where_it_loads(const ir_program *region, int loaded) {
    const ir_buffer *from = ir_buffer_at(region, loaded),
                    *input = ir_buffer_at(region, ir_whole_of(region, loaded));
    for (ir_value value = 0; value < region->instructions.count; value++) {
        const ir_instruction *store = ir_at(region, value);
        if (store->opcode != IR_STORE || ir_is_in_workspace(region, store->subject) ||
            !ir_same_layout(ir_buffer_at(region, ir_whole_of(region, store->subject)), input))
            continue;
        const ir_buffer *to = ir_buffer_at(region, store->subject);
        if (!ir_same_layout(to, from) || to->origin != from->origin)
            return false;
    }
    return true;
}

static void note_loads(const ir_program *region, int index, int last, hf_tensor_use *uses) {
    const bool *feeds_contraction = find_operand_values(region);
    for (ir_value value = 0; value < region->instructions.count; value++) {
        const ir_instruction *instruction = ir_at(region, value);
        if (ir_is_ragged_access(region, instruction)) {
            hf_tensor_use *use = &uses[ir_buffer_at(region, instruction->subject)->offsets];
            use->last_read = (int32_t)hf_max(use->last_read, index);
            use->is_read_by_owner = false;
        }
        hf_tensor_use *use =
            ir_reads_buffer(instruction) ? &uses[ir_whole_of(region, instruction->subject)] : NULL;
        if (use && use->last_read <= last) {
            use->is_read_by_owner = (use->last_read != index || use->is_read_by_owner) &&
                                    ir_is_plain_load(instruction) && !feeds_contraction[value] &&
                                    stores_where_it_loads(region, instruction->subject);
            use->last_read = index;
        }
    }
}

void hf_update_buffer_uses(const hf_regions *regions, int first, int last, hf_tensor_use *uses) {
    for (int index = first; index <= last; index++)
        note_loads(regions->items[index].program, index, last, uses);
    for (int index = last; index >= first; index--) {
        const ir_program *region = regions->items[index].program;
        for (ir_value value = 0; value < region->instructions.count; value++) {
            const ir_instruction *store = ir_at(region, value);
            hf_tensor_use *use =
                store->opcode == IR_STORE ? &uses[ir_whole_of(region, store->subject)] : NULL;
            if (use && (use->written == IR_NONE || use->written >= first))
                use->written = index;
        }
    }
}

hf_tensor_use *hf_find_buffer_uses(const ir_program *program, const hf_regions *regions) {
    hf_tensor_use *uses = HF_NEW(program->arena, hf_tensor_use, program->buffers->count);
    for (int buffer = 0; buffer < program->buffers->count; buffer++)
        uses[buffer] = (hf_tensor_use){.last_read = IR_NONE, .written = IR_NONE, .detour = IR_NONE};
    hf_update_buffer_uses(regions, 0, regions->count - 1, uses);
    return uses;
}

/* A region starts where the last one that touched its largest input ended, which is still in the cache. */
void hf_alternate_directions(const ir_program *program, hf_regions *regions) {
    enum { CACHED_ANYWAY_BYTES = 8 << 20 };
    bool *ends_at_the_end = HF_NEW(program->arena, bool, program->buffers->count);
    for (int index = 0; index < regions->count; index++) {
        hf_region *region = &regions->items[index];
        const ir_instruction *instructions = region->program->instructions.items;
        int64_t largest = CACHED_ANYWAY_BYTES;
        bool has_direction = !hf_has_main_loop(&region->domain) && region->domain.splits == 1 &&
                             !region->domain.crossing_splits;
        for (int i = 0; i < region->program->instructions.count && has_direction; i++) {
            int64_t bytes = ir_bytes(instructions[i].type, instructions[i].shape);
            if (instructions[i].opcode == IR_LOAD && bytes > largest) {
                largest = bytes;
                region->is_reversed = ends_at_the_end[instructions[i].subject];
            }
        }
        for (int i = 0; i < region->program->instructions.count; i++)
            if (instructions[i].opcode == IR_LOAD || instructions[i].opcode == IR_STORE)
                ends_at_the_end[instructions[i].subject] = !region->is_reversed;
    }
}

hf_region hf_copy_from_workspace(ir_program *program, int output, hf_region_kind kind) {
    ir_buffer staging = *ir_buffer_at(program, output);
    staging.tensor = IR_NONE;
    staging.alignment = HF_WORKSPACE_ALIGNMENT;
    hf_region copy = {.domain = hf_simple_domain(kind, staging.shape), .program = ir_program_derive(program)};
    ir_store(copy.program, output, ir_load(copy.program, ir_add_buffer(program, staging)));
    return copy;
}

static int64_t slot_bytes(const ir_buffer *buffer) {
    return hf_ceil_div(ir_span_bytes(buffer), HF_WORKSPACE_ALIGNMENT) * HF_WORKSPACE_ALIGNMENT;
}

typedef struct span {
    int64_t begin, end;
} span;

typedef struct slot {
    span place;
    const struct slot *next; /* of those that the same region is the last to read */
} slot;

/* The free parts of the workspace by address, of which the last is endless. They are few where the slots are
 * many, as when a forward pass keeps every layer's result. */
typedef HF_LIST(span) gap_list;

static void remove_gap(gap_list *gaps, span *gap) {
    memmove(gap, gap + 1, (size_t)(gaps->items + --gaps->count - gap) * sizeof *gap);
}

/* From the lowest gap that is large enough. */
static span take_span(gap_list *gaps, int64_t bytes) {
    span *gap = gaps->items;
    while (gap->end - gap->begin < bytes)
        gap++;
    span taken = {gap->begin, gap->begin + bytes};
    gap->begin = taken.end;
    if (gap->begin == gap->end)
        remove_gap(gaps, gap);
    return taken;
}

static void free_span(hf_arena *arena, gap_list *gaps, span freed) {
    HF_PUSH(arena, *gaps, freed);
    span *gap = &gaps->items[gaps->count - 1];
    for (; gap > gaps->items && gap[-1].begin > freed.begin; gap--)
        gap[0] = gap[-1];
    *gap = freed;
    if (gap[0].end == gap[1].begin) {
        gap[0].end = gap[1].end;
        remove_gap(gaps, gap + 1);
    }
    if (gap > gaps->items && gap[-1].end == gap[0].begin) {
        gap[-1].end = gap[0].end;
        remove_gap(gaps, gap);
    }
}

int64_t hf_assign_workspace(ir_program *program, const hf_regions *regions, const hf_regions *detours) {
    hf_arena *arena = program->arena;
    const hf_tensor_use *uses = hf_find_buffer_uses(program, regions);
    bool *has_slot = HF_NEW(arena, bool, program->buffers->count);
    const slot **expiring = HF_NEW(arena, const slot *, regions->count);
    gap_list gaps = {0};
    HF_PUSH(arena, gaps, (span){0, INT64_MAX});
    int64_t total = 0;
    for (int index = 0; index < regions->count; index++) {
        const ir_program *region = regions->items[index].program;
        for (ir_value value = 0; value < region->instructions.count; value++) {
            const ir_instruction *store = ir_at(region, value);
            int whole = store->opcode == IR_STORE ? ir_whole_of(program, store->subject) : IR_NONE;
            if (whole == IR_NONE || !ir_is_in_workspace(program, whole) || has_slot[whole])
                continue;
            has_slot[whole] = true;
            ir_buffer *buffer = ir_buffer_at(program, whole);
            int64_t last = hf_max(index, uses[whole].last_read);
            slot taken = {take_span(&gaps, slot_bytes(buffer)), expiring[last]};
            expiring[last] = hf_arena_copy(arena, &taken, sizeof taken);
            buffer->workspace_offset = taken.place.begin;
            total = hf_max(total, taken.place.end);
            if (total > HF_MAX_WORKSPACE_BYTES)
                return total;
        }
        for (const slot *expired = expiring[index]; expired; expired = expired->next)
            free_span(arena, &gaps, expired->place);
    }
    for (int index = 0; index < detours->count && total <= HF_MAX_WORKSPACE_BYTES; index++) {
        ir_buffer *buffer = ir_buffer_at(program, ir_at(detours->items[index].program, 0)->subject);
        buffer->workspace_offset = total;
        total += slot_bytes(buffer);
    }
    /* Execute rounds the caller's pointer up. */
    return total ? total + HF_WORKSPACE_ALIGNMENT : 0;
}
