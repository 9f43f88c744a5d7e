/* Groups a program's work into kernels by iteration space, in one pass in program order.
 *
 * Groups run in the order of their creation, and work never joins a group before the last one that it depends
 * on, so no cycle can form. Cones are kept small and only a few groups are tried, so the time is linear. */
#include "codegen/attention.h"
#include "codegen/cost.h"
#include "codegen/passes/fusion.h"
#include "codegen/product.h"

enum {
    /* A cone this large is cut, so that any root fits a group of its own. */
    MOST_CONE_VALUES = 256,
    MOST_CONE_INSTRUCTIONS = 512,
    MOST_CONE_ACCESSES = 16,
    SECTOR_BYTES = 32,
    SHORT_PIECE_BYTES = 256,
};

static bool join(fusion *f, int index, const hf_domain *guest, ir_value root) {
    fusion_group *group = &f->groups.items[index];
    hf_domain joined = group->domain;
    /* An epilogue takes rows or columns. A kernel that takes both reads them only once. */
    if (joined.kind == HF_CONTRACTION && guest->kind == HF_REDUCTION && hf_is_crossed(f->program, root))
        return false;
    if (!hf_domain_join(&joined, guest, group->inner_axis, f->chip) ||
        !fusion_has_room(f, index, &joined, root))
        return false;
    group->domain = joined;
    return true;
}

static int choose_group(fusion *f, const hf_domain *domain, ir_value root, int ready, int inner_axis) {
    int count = f->groups.count;
    if (ready >= 0 && ready < count && join(f, ready, domain, root))
        return ready;
    /* Beside work that it does not depend on, it saves a launch and any loads that they share; but not where
     * that would have it cross its memory against the grain. */
    for (int index = count - 1; index > ready && index >= hf_max(0, count - FUSION_RECENT_GROUPS); index--) {
        const fusion_group *group = &f->groups.items[index];
        bool runs_alike =
            group->inner_axis == inner_axis || !ir_same_shape(group->domain.shape, domain->shape);
        if (runs_alike && !hf_has_main_loop(&group->domain) && join(f, index, domain, root))
            return index;
    }
    HF_PUSH(f->program->arena, f->groups, (fusion_group){.domain = *domain, .inner_axis = inner_axis});
    return count;
}

/* Whether a row of the group lies in short pieces that end inside sectors, as a channel of 7 x 7 pictures
 * does. Blocks would then write parts of each other's sectors, which is slower than a further kernel. */
static bool would_share_sectors(const fusion *f, int group, ir_value stored, const hf_layout *layout) {
    const hf_domain *rows = &f->groups.items[group].domain;
    int64_t piece = 1;
    for (int place = IR_RANK - 1; place >= 0; place--) {
        int64_t size = rows->shape.dims[layout->axes[place]];
        if (size > 1 && !ir_has_axis(rows->reduced_axes, layout->axes[place]))
            break;
        piece *= size;
    }
    int64_t bytes = piece * layout->element_bytes;
    return f->chip->vendor != HF_VENDOR_CPU && rows->kind == HF_REDUCTION && piece > 1 &&
           bytes < SHORT_PIECE_BYTES && bytes % SECTOR_BYTES &&
           piece < ir_elements(ir_collapse(rows->shape, ~rows->reduced_axes)) &&
           ir_same_shape(rows->shape, ir_at(f->program, stored)->shape) &&
           (double)(ir_elements(rows->shape) * layout->element_bytes) > hf_launch_cost(f->chip) / 2;
}

static int place(fusion *f, const hf_domain *domain, ir_value root, const hf_layout *layout) {
    int ready = f->values[root].ready;
    if (domain->kind == HF_ELEMENTWISE && ready >= 0 && ready < f->groups.count)
        ready += would_share_sectors(f, ready, root, layout);
    int group = choose_group(f, domain, root, ready, hf_inner_axis(layout, domain->shape));
    if (domain->kind != HF_ELEMENTWISE) {
        f->values[root].home = group;
        /* Partial results lie in different blocks, so only a later kernel can merge them. */
        f->values[root].ready = group + (domain->splits > 1);
    }
    fusion_add_root(f, group, root);
    return group;
}

int fusion_place_output(fusion *f, ir_value value, int buffer) {
    hf_domain domain = hf_simple_domain(HF_ELEMENTWISE, ir_at(f->program, value)->shape);
    hf_layout layout = hf_layout_of_buffer(ir_buffer_at(f->program, buffer));
    int group = place(f, &domain, value, &layout);
    fusion_add_output(f, group, value, buffer);
    return group;
}

/* Sends a value through the workspace. If its users end up in the same group, the store is dropped again. */
static void cut(fusion *f, ir_value value) {
    fusion_place_output(f, value, fusion_add_buffer(f, value));
}

static void bound_cone(fusion *f, ir_value value) {
    const ir_instruction *instruction = ir_at(f->program, value);
    for (;;) {
        fusion_tally cone = fusion_measure(f, value, NULL);
        if (cone.values <= MOST_CONE_VALUES && cone.instructions <= MOST_CONE_INSTRUCTIONS &&
            cone.accesses <= MOST_CONE_ACCESSES)
            return;
        ir_value largest = IR_NONE;
        int largest_size = 0;
        for (int i = 0; i < instruction->operand_count; i++) {
            int size = fusion_measure(f, instruction->operands[i], NULL).values;
            if (size > largest_size) {
                largest = instruction->operands[i];
                largest_size = size;
            }
        }
        cut(f, largest);
    }
}

static void inherit_readiness(fusion *f, ir_value value) {
    const ir_instruction *instruction = ir_at(f->program, value);
    for (int i = 0; i < instruction->operand_count; i++)
        f->values[value].ready =
            (int)hf_max(f->values[value].ready, f->values[instruction->operands[i]].ready);
}

static void visit_elementwise(fusion *f, ir_value value) {
    const ir_instruction *instruction = ir_at(f->program, value);
    for (int i = 0; i < instruction->operand_count; i++)
        f->values[value].is_function |= f->values[instruction->operands[i]].is_function;
    if (f->values[value].is_function)
        return;
    bound_cone(f, value);
    inherit_readiness(f, value);
    int ready = f->values[value].ready;
    if (ready != IR_NONE && ready < f->groups.count &&
        hf_domain_can_store(&f->groups.items[ready].domain, ir_at(f->program, value)->shape))
        f->values[value].home = ready;
}

static void visit_contract(fusion *f, ir_value value) {
    const ir_instruction *contract = ir_at(f->program, value);
    for (int side = 0; side < contract->operand_count; side++) {
        int buffer = fusion_stage_operand(f, contract, side);
        if (buffer != IR_NONE)
            fusion_place_output(f, hf_product_operand(contract, side), buffer);
    }
    int group = fusion_find_sibling(f, value);
    if (group == IR_NONE) {
        group = f->groups.count;
        HF_PUSH(f->program->arena, f->groups,
                (fusion_group){.domain = fusion_product_domain(f, contract, 1),
                               .inner_axis = hf_side_axis(contract, 1)});
    } else {
        f->groups.items[group].domain = fusion_product_domain(f, contract, 2);
    }
    f->values[value].home = f->values[value].ready = group;
    fusion_add_root(f, group, value);
}

/* Attention takes its tensors from memory, and is quickest on aligned rows. */
static void stage_tensors(fusion *f, const ir_instruction *attend) {
    ir_roles roles = ir_roles_of(attend);
    for (ir_role role = IR_Q; role < IR_ROLE_COUNT; role++) {
        if (roles.of[role] == IR_NONE || fusion_buffer_of(f, roles.of[role]))
            continue;
        const ir_instruction *tensor = ir_at(f->program, roles.of[role]);
        hf_layout layout = f->layouts[roles.of[role]];
        hf_move_inward(&layout,
                       role == IR_K && attend->attention->has_keys_as_columns ? IR_ROW_AXIS : IR_COLUMN_AXIS);
        fusion_place_output(f, roles.of[role],
                            hf_add_workspace_buffer(f->program, tensor->type, tensor->shape, &layout, 1));
    }
}

static int find_partner(const fusion *f, const ir_instruction *attend) {
    enum { FARTHEST_PARTNER = 64 }; /* the users of its gradient may come between */
    for (int index = f->groups.count - 1; index >= hf_max(0, f->groups.count - FARTHEST_PARTNER); index--) {
        const fusion_group *group = &f->groups.items[index];
        int attends = 0;
        for (int i = 0; i < group->roots.count; i++)
            attends += group->roots.items[i] != group->roots.items[0] &&
                       ir_at(f->program, group->roots.items[i])->attention;
        if (group->domain.kind == HF_ATTENTION && !attends &&
            hf_gradients_can_join(f->chip, ir_at(f->program, group->roots.items[0]), attend))
            return index;
    }
    return IR_NONE;
}

static void visit_attend(fusion *f, ir_value value) {
    const ir_instruction *attend = ir_at(f->program, value);
    stage_tensors(f, attend);
    int group = find_partner(f, attend);
    if (group == IR_NONE) {
        hf_domain domain = hf_simple_domain(HF_ATTENTION, attend->shape);
        bool has_row_totals =
            attend->attention->form == IR_FORWARD || attend->attention->form == IR_QUERY_GRADIENT;
        domain.reduced_axes = has_row_totals ? 1U << IR_COLUMN_AXIS : 0;
        group = f->groups.count;
        HF_PUSH(f->program->arena, f->groups, (fusion_group){.domain = domain, .inner_axis = IR_COLUMN_AXIS});
    }
    f->values[value].home = f->values[value].ready = group;
    fusion_add_root(f, group, value);
}

static void visit_reduce(fusion *f, ir_value value) {
    ir_value input = ir_at(f->program, value)->operands[0];
    bound_cone(f, value);
    hf_domain domain = hf_domain_of_reduce(ir_at(f->program, value), ir_at(f->program, input)->shape);
    if (fusion_measure(f, input, &domain).has_foreign_runs)
        cut(f, input);
    inherit_readiness(f, value);
    place(f, &domain, value, &f->layouts[input]);
}

/* Outside the kernel that made the runs, a repeat is a way to load. */
static void visit_repeat(fusion *f, ir_value value) {
    ir_value operand = ir_at(f->program, value)->operands[0];
    if (f->values[operand].buffer == IR_NONE)
        cut(f, operand);
    int home = f->values[operand].home;
    f->values[value].ready = home + !fusion_repeats_own_runs(f, value, home);
}

static void visit_store(fusion *f, ir_value value, int buffer) {
    if (ir_at(f->program, value)->opcode == IR_JOIN && f->values[value].buffer == buffer)
        return;
    /* No other kernel could take it. */
    if (ir_buffer_at(f->program, buffer)->offset_multiplier) {
        fusion_add_root(f, f->values[value].ready, value);
        fusion_add_output(f, f->values[value].ready, value, buffer);
        return;
    }
    int staged = fusion_stage_result(f, value, buffer);
    if (staged != IR_NONE) {
        fusion_place_output(f, value, staged);
        f->values[value].ready++;
    }
    fusion_place_output(f, value, buffer);
}

static void visit(fusion *f, ir_value value) {
    const ir_instruction *instruction = ir_at(f->program, value);
    ir_value first = instruction->operands[0];
    f->values[value] = (fusion_value){
        .ready = IR_NONE, .home = IR_NONE, .buffer = IR_NONE, .is_function = instruction->opcode == IR_SCORE};
    if (ir_is_elementwise(instruction)) {
        visit_elementwise(f, value);
    } else if (instruction->opcode == IR_REDUCE) {
        visit_reduce(f, value);
    } else if (instruction->opcode == IR_REPEAT) {
        visit_repeat(f, value);
    } else if (instruction->opcode == IR_PART || instruction->opcode == IR_WINNER ||
               instruction->opcode == IR_ROW_TOTAL) {
        f->values[value].ready = f->values[first].ready;
        f->values[value].home = f->values[first].home;
    } else if (instruction->opcode == IR_VIEW) {
        fusion_visit_view(f, value);
    } else if (instruction->opcode == IR_JOIN) {
        fusion_visit_join(f, value);
    } else if (instruction->opcode == IR_LOCATE) {
        fusion_visit_locate(f, value);
    } else if (instruction->opcode == IR_CONTRACT) {
        visit_contract(f, value);
    } else if (instruction->opcode == IR_ATTEND) {
        visit_attend(f, value);
    } else if (instruction->opcode == IR_STORE) {
        visit_store(f, first, instruction->subject);
    }
}

hf_regions hf_fuse(ir_program *program, const hf_chip *chip) {
    fusion f = {.program = program,
                .chip = chip,
                .layouts = hf_infer_layouts(program),
                .values = HF_NEW(program->arena, fusion_value, program->instructions.count)};
    f.destinations = fusion_find_destinations(&f);
    for (ir_value value = 0; value < program->instructions.count; value++)
        visit(&f, value);
    return fusion_extract(&f);
}
