/* A view, a join or a table of computed values lies in memory, and only later groups can use it. */
#include "codegen/cost.h"
#include "codegen/ir/view.h"
#include "codegen/passes/fusion.h"

static void settle(fusion *f, ir_value value, int buffer, int last_writer) {
    f->values[value].buffer = buffer;
    f->values[value].home = last_writer;
    f->values[value].ready = last_writer + 1;
}

void fusion_visit_view(fusion *f, ir_value view) {
    const ir_instruction *instruction = ir_at(f->program, view);
    ir_value operand = instruction->operands[0];
    int stored = f->values[operand].buffer, writer = f->values[operand].home;
    int buffer = stored == IR_NONE ? IR_NONE : ir_view_buffer(f->program, stored, instruction);
    if (buffer == IR_NONE) {
        hf_layout layout = hf_layout_to_view(f->layouts[operand], instruction);
        stored = hf_add_workspace_buffer(f->program, instruction->type, ir_at(f->program, operand)->shape,
                                         &layout, 1);
        writer = fusion_place_output(f, operand, stored);
        buffer = ir_view_buffer(f->program, stored, instruction);
    }
    settle(f, view, buffer, writer);
}

static bool is_row_major(const ir_buffer *buffer) {
    ir_buffer dense = ir_dense_buffer(buffer->type, buffer->shape, hf_row_major(0, buffer->type).axes, 1);
    return ir_can_view(buffer) && ir_same_layout(buffer, &dense);
}

void fusion_visit_locate(fusion *f, ir_value locate) {
    ir_instruction *instruction = ir_at(f->program, locate);
    ir_value operand = instruction->operands[0];
    const ir_instruction *table = ir_at(f->program, operand);
    int buffer = ir_is_plain_load(table) ? table->subject : f->values[operand].buffer;
    if (buffer == IR_NONE || !is_row_major(ir_buffer_at(f->program, buffer))) {
        hf_layout layout = hf_row_major(0, table->type);
        buffer = hf_add_workspace_buffer(f->program, table->type, table->shape, &layout, 1);
        f->values[locate].ready = fusion_place_output(f, operand, buffer) + 1;
    } else if (!ir_is_plain_load(table)) {
        f->values[locate].ready = f->values[operand].home + 1;
    }
    *instruction = (ir_instruction){
        .opcode = IR_ADDRESS, .type = table->type, .shape = instruction->shape, .subject = buffer};
}

/* A join is put together where it is needed next: in an output, or in its part of another join. */
const int *fusion_find_destinations(const fusion *f) {
    ir_program *p = f->program;
    int *destinations = HF_NEW(p->arena, int, p->instructions.count);
    for (ir_value value = 0; value < p->instructions.count; value++)
        destinations[value] = IR_NONE;
    for (ir_value value = p->instructions.count - 1; value >= 0; value--) {
        const ir_instruction *user = ir_at(p, value);
        if (user->opcode == IR_STORE && ir_can_view(ir_buffer_at(p, user->subject)))
            destinations[user->operands[0]] = user->subject;
        if (user->opcode != IR_JOIN)
            continue;
        if (destinations[value] == IR_NONE)
            destinations[value] = hf_add_workspace_buffer(p, user->type, user->shape, &f->layouts[value], 1);
        for (int i = 0; i < user->operand_count; i++)
            if (ir_at(p, user->operands[i])->opcode == IR_JOIN && destinations[user->operands[i]] == IR_NONE)
                destinations[user->operands[i]] = ir_piece_buffer(p, destinations[value], user, i);
    }
    return destinations;
}

static bool lies_at(const fusion *f, ir_value value, int piece) {
    int buffer = f->values[value].buffer;
    return buffer != IR_NONE && ir_whole_of(f->program, buffer) == ir_whole_of(f->program, piece) &&
           ir_buffer_at(f->program, buffer)->origin == ir_buffer_at(f->program, piece)->origin &&
           ir_same_layout(ir_buffer_at(f->program, buffer), ir_buffer_at(f->program, piece));
}

void fusion_visit_join(fusion *f, ir_value join) {
    const ir_instruction *instruction = ir_at(f->program, join);
    int last_writer = 0;
    for (int i = 0; i < instruction->operand_count; i++) {
        ir_value operand = instruction->operands[i];
        int piece = ir_piece_buffer(f->program, f->destinations[join], instruction, i);
        int writer =
            lies_at(f, operand, piece) ? f->values[operand].home : fusion_place_output(f, operand, piece);
        last_writer = (int)hf_max(last_writer, writer);
    }
    settle(f, join, f->destinations[join], last_writer);
}
