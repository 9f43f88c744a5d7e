/* How a contraction gets its operands, and leaves its results. The fast main loops copy aligned rows straight
 * from memory. An operand that is computed or lies badly takes a slower loop, unless an earlier kernel stores
 * it as they want it. */
#include "codegen/cost.h"
#include "codegen/halo.h"
#include "codegen/passes/fusion.h"

#include <math.h>

enum {
    MOST_PROLOGUE_ACCESSES = 6,
    /* How many results a contraction gets from each load of an operand's element. */
    TILE_SIDE = 128,
    GATHERING_TILE_SIDE = 32,
    STENCIL_READS = 3, /* patches overlap */
    GATHER_BYTES = 3,  /* what it costs to locate and load one element under a window */
    SMALL_ELEMENTS = 1 << 16,
};

const ir_buffer *fusion_buffer_of(const fusion *f, ir_value value) {
    const ir_instruction *instruction = ir_at(f->program, value);
    if (f->values[value].buffer != IR_NONE)
        return ir_buffer_at(f->program, f->values[value].buffer);
    return ir_is_plain_load(instruction) ? ir_buffer_at(f->program, instruction->subject) : NULL;
}

/* Hopper's instruction transposes only 16-bit operands. */
static bool must_run_along_depth(const fusion *f, hf_dtype type) {
    return hf_wgmma_multiplies(f->chip, type) && hf_dtype_bytes(type) != 2;
}

/* Whether each pixel meets only itself, as under a filter of one tap with no stride or padding. */
static bool has_no_window(const ir_nest *nest) {
    bool is_plain = !ir_guarded_tensors(nest);
    for (int i = 0; i < nest->loop_count; i++)
        for (int c = 0; c < nest->coordinate_count; c++)
            if (nest->coordinates[c].axis > nest->channel_axis && nest->loops[i].steps[c])
                is_plain &= nest->loops[i].steps[c] == 1 && nest->coordinates[c].limit == nest->loops[i].size;
    return is_plain;
}

/* Under a window, vectors can only run along the channels. A GPU wants them padded to whole vectors, which
 * cannot be done within a group. Too few are otherwise no better in another order. */
static bool nest_lies_well(const fusion *f, const ir_instruction *contract, const ir_buffer *buffer) {
    const ir_nest *nest = contract->nest;
    int64_t channels = buffer->shape.dims[nest->channel_axis];
    if (nest->is_direct || channels == 1)
        return true;
    int64_t channel_stride = buffer->strides[nest->channel_axis];
    if (has_no_window(nest)) /* vectors may run along the pixels too */
        return channel_stride == 1 || f->chip->vendor == HF_VENDOR_CPU ||
               channel_stride * hf_dtype_bytes(buffer->type) % (HF_WIDEST_ACCESS_BYTES / 2) == 0;
    bool is_padded = f->chip->vendor != HF_VENDOR_CPU && !hf_has_groups(contract);
    if (is_padded && channels % hf_channel_vector(channels, buffer->type))
        return false;
    return channel_stride == 1 ||
           (!is_padded && channels * hf_dtype_bytes(buffer->type) % (HF_WIDEST_ACCESS_BYTES / 2));
}

/* An image with a halo, or its filters, which a block loads element by element and then keeps. */
static bool is_read_once(const fusion *f, const ir_instruction *contract, int side) {
    hf_halo halo;
    return hf_find_halo(f->chip, f->program, contract, &halo) && (side == 0 || !halo.sums_pixels);
}

/* Pointers count as aligned, since fusion must not depend on them. */
static bool lies_well(const fusion *f, const ir_instruction *contract, int side) {
    const ir_buffer *buffer = fusion_buffer_of(f, hf_product_operand(contract, side));
    if (!buffer)
        return false;
    if (is_read_once(f, contract, side))
        return true;
    if (contract->nest)
        return nest_lies_well(f, contract, buffer);
    int inner_axis = hf_depth_axis(contract, side);
    if (buffer->strides[inner_axis] != 1 && !must_run_along_depth(f, buffer->type))
        inner_axis = hf_side_axis(contract, side);
    bool is_aligned = buffer->strides[inner_axis] == 1;
    for (int axis = 0; axis < IR_RANK; axis++)
        is_aligned &= axis == inner_axis ||
                      buffer->strides[axis] % (HF_WIDEST_ACCESS_BYTES / hf_dtype_bytes(buffer->type)) == 0;
    return is_aligned;
}

/* What the slower loop loses, as a multiple of the arithmetic's best time. */
static double slowdown(const fusion *f, const ir_instruction *contract, hf_dtype type, bool is_computed) {
    if (contract->nest && !is_computed)
        return 3; /* each element is located by itself */
    if (hf_is_direct(contract) || hf_has_halo(contract))
        return 0;
    if (hf_wgmma_multiplies(f->chip, type))
        return is_computed ? 1.5 : 3;
    return hf_unit_multiplies(f->chip, type) && !is_computed ? 1 : 0;
}

/* How often the kernel loads each element of an operand: for each tile, and each tap that meets it. */
static double reads_of_each(const fusion *f, const ir_instruction *contract, int side, int tile_side) {
    hf_stencil stencil;
    if (hf_find_stencil(f->chip, contract, &stencil))
        return side == stencil.sliding ? STENCIL_READS : 1;
    if (hf_has_halo(contract) && side == 0)
        return STENCIL_READS;
    hf_product product = hf_product_of(f->program, contract);
    double terms = (double)product.batches * (double)product.m * (double)product.n * (double)product.k;
    double shared_by = hf_is_direct(contract) ? 1 : (double)hf_min(side ? product.m : product.n, tile_side);
    return terms / shared_by /
           (double)ir_elements(ir_at(f->program, hf_product_operand(contract, side))->shape);
}

static bool storing_pays(fusion *f, const ir_instruction *contract, int side) {
    ir_value operand = hf_product_operand(contract, side);
    const ir_instruction *input = ir_at(f->program, operand);
    hf_product product = hf_product_of(f->program, contract);
    bool is_computed = !fusion_is_input(f, operand, FUSION_NEW_GROUP);
    double lost = slowdown(f, contract, input->type, is_computed) * hf_product_cost(f->chip, product);
    double bytes = (double)ir_bytes(input->type, input->shape);
    if (contract->nest && !is_computed && f->chip->vendor != HF_VENDOR_CPU)
        lost = fmax(lost, reads_of_each(f, contract, side, GATHERING_TILE_SIDE) *
                              (double)ir_elements(input->shape) * GATHER_BYTES);
    if (!is_computed)
        return fusion_buffer_of(f, operand) && f->values[operand].buffer == IR_NONE &&
               !lies_well(f, contract, side) && lost > 2 * bytes + hf_launch_cost(f->chip);

    /* A prologue is computed again for each tile that uses it. */
    fusion_tally cone = fusion_measure(f, operand, NULL);
    double once = cone.loaded_bytes / 4 +
                  cone.instructions * (double)ir_elements(input->shape) * HF_BYTES_PER_INSTRUCTION;
    lost += fmax(0, reads_of_each(f, contract, side, TILE_SIDE) - 1) * once;
    if (cone.accesses > MOST_PROLOGUE_ACCESSES)
        return true;
    if (f->values[operand].ready == IR_NONE || f->values[operand].home == IR_NONE)
        return lost > 2 * bytes + hf_launch_cost(f->chip);
    /* The kernel that made its inputs can store it. That is spared only for a norm whose own input can be
     * read again. */
    bool is_norm = f->groups.items[f->values[operand].home].domain.kind == HF_REDUCTION;
    return !is_norm || lost + cone.loaded_bytes + hf_launch_cost(f->chip) > 2 * bytes;
}

static hf_domain bare_domain(const ir_instruction *contract) {
    hf_domain domain = hf_simple_domain(HF_CONTRACTION, contract->shape);
    domain.has_nest = contract->nest;
    return domain;
}

/* Short rows stay dense, since padding would multiply their size. Under a window they are worth a whole
 * vector, and those of a small operand are worth what the copy engine needs. */
static int row_alignment(const fusion *f, const ir_instruction *contract, const ir_instruction *input,
                         int inner_axis) {
    int64_t length = input->shape.dims[inner_axis], row_bytes = length * hf_dtype_bytes(input->type);
    if (row_bytes >= HF_WIDEST_ACCESS_BYTES)
        return row_bytes < 4L * HF_GPU_LINE_BYTES || row_bytes % HF_WIDEST_ACCESS_BYTES == 0
                   ? HF_WIDEST_ACCESS_BYTES
                   : HF_GPU_LINE_BYTES;
    if (!contract->nest || hf_is_direct(contract) || length == 1 || f->chip->vendor == HF_VENDOR_CPU)
        return 1;
    return ir_elements(input->shape) <= SMALL_ELEMENTS
               ? HF_WIDEST_ACCESS_BYTES
               : hf_channel_vector(length, input->type) * hf_dtype_bytes(input->type);
}

int fusion_stage_operand(fusion *f, const ir_instruction *contract, int side) {
    ir_value operand = hf_product_operand(contract, side);
    hf_domain domain = bare_domain(contract);
    if (!fusion_measure(f, operand, &domain).has_foreign_runs && !storing_pays(f, contract, side))
        return IR_NONE;
    const ir_instruction *input = ir_at(f->program, operand);
    hf_layout layout = f->layouts[operand];
    int inner_axis = hf_inner_axis(&layout, input->shape);
    if (contract->nest)
        inner_axis = contract->nest->is_direct || is_read_once(f, contract, side)
                         ? inner_axis
                         : contract->nest->channel_axis;
    else if (inner_axis < IR_ROW_AXIS || must_run_along_depth(f, input->type))
        inner_axis = hf_depth_axis(contract, side);
    hf_move_inward(&layout, inner_axis);
    return hf_add_workspace_buffer(
        f->program, input->type, input->shape, &layout,
        is_read_once(f, contract, side) ? 1 : row_alignment(f, contract, input, inner_axis));
}

/* Whether n runs along this axis of the result alone. */
static bool has_rows_along(const ir_instruction *contract, int axis) {
    const ir_nest *nest = contract->nest;
    for (const ir_loop *loop = nest->loops; loop < nest->loops + nest->loop_count; loop++)
        if (hf_role_of(contract, loop) == HF_ROLE_N && ir_moved_axes(nest, loop, IR_RESULT) != 1U << axis)
            return false;
    return !nest->is_direct;
}

int fusion_stage_result(fusion *f, ir_value value, int output) {
    enum { SCATTER_BYTES = 16 }; /* what it costs to store one element by itself */
    int ready = f->values[value].ready;
    if (ready < 0 || ready >= f->groups.count || f->values[value].buffer != IR_NONE ||
        f->chip->vendor == HF_VENDOR_CPU)
        return IR_NONE;
    const fusion_group *group = &f->groups.items[ready];
    const ir_instruction *stored = ir_at(f->program, value);
    hf_layout layout = hf_layout_of_buffer(ir_buffer_at(f->program, output));
    bool is_scattered = group->domain.has_nest && ir_same_shape(stored->shape, group->domain.shape) &&
                        hf_inner_axis(&layout, stored->shape) != group->inner_axis &&
                        has_rows_along(ir_at(f->program, group->roots.items[0]), group->inner_axis);
    double transposing = 4.0 * (double)ir_bytes(stored->type, stored->shape) + 2 * hf_launch_cost(f->chip);
    if (!is_scattered ||
        stored->shape.dims[group->inner_axis] * hf_dtype_bytes(stored->type) < HF_WIDEST_ACCESS_BYTES ||
        (double)ir_elements(stored->shape) * SCATTER_BYTES <= transposing)
        return IR_NONE;
    hf_move_inward(&layout, group->inner_axis);
    return hf_add_workspace_buffer(f->program, stored->type, stored->shape, &layout, 1);
}

static bool are_siblings(const fusion *f, const ir_instruction *first, const ir_instruction *second) {
    if (first->nest)
        return false;
    ir_value first_b = hf_product_operand(first, 1), second_b = hf_product_operand(second, 1);
    ir_shape shape = ir_at(f->program, first_b)->shape;
    return hf_product_operand(first, 0) == hf_product_operand(second, 0) &&
           first->is_transposed == second->is_transposed && first->type == second->type &&
           ir_same_shape(first->shape, second->shape) &&
           ir_same_shape(shape, ir_at(f->program, second_b)->shape) &&
           hf_inner_axis(&f->layouts[first_b], shape) == hf_inner_axis(&f->layouts[second_b], shape) &&
           lies_well(f, first, 1) == lies_well(f, second, 1);
}

int fusion_find_sibling(fusion *f, ir_value contract) {
    const ir_instruction *second = ir_at(f->program, contract);
    if (second->nest)
        return IR_NONE;
    int ready = f->values[hf_product_operand(second, 1)].ready;
    for (int index = f->groups.count - 1;
         index > ready && index >= hf_max(0, f->groups.count - FUSION_RECENT_GROUPS); index--) {
        const fusion_group *group = &f->groups.items[index];
        if (group->domain.kind != HF_CONTRACTION)
            continue;
        int accumulators = 0;
        bool has_reduce = false;
        for (int i = 0; i < group->roots.count; i++) {
            const ir_instruction *root = ir_at(f->program, group->roots.items[i]);
            accumulators +=
                root->opcode == IR_CONTRACT && (i == 0 || group->roots.items[i] != group->roots.items[0]);
            has_reduce |= root->opcode == IR_REDUCE;
        }
        if (accumulators < HF_MOST_ACCUMULATORS && !has_reduce &&
            are_siblings(f, ir_at(f->program, group->roots.items[0]), second) &&
            fusion_has_room(f, index, &group->domain, contract))
            return index;
    }
    return IR_NONE;
}

hf_domain fusion_product_domain(fusion *f, const ir_instruction *contract, int accumulators) {
    hf_domain domain = bare_domain(contract);
    hf_product product = hf_product_of(f->program, contract);
    product.accumulators = accumulators;
    if (hf_epilogue_can_reduce(f->program, contract)) {
        domain.longest_row = hf_longest_epilogue_row(
            f->chip, product, !contract->nest && lies_well(f, contract, 0) && lies_well(f, contract, 1));
        domain.row_tiles = hf_row_tiles(f->program, contract);
    }
    return domain;
}
