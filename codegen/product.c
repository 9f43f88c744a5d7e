#include "codegen/product.h"

#include "codegen/blueprint.h"
#include "codegen/cost.h"
#include "codegen/halo.h"

#include <math.h>

/* Every main loop can stop at a multiple of this along k. */
enum { DEPTH_GRAIN = 128 };

hf_role hf_role_of(const ir_instruction *contract, const ir_loop *loop) {
    if (!(loop->tensors & IR_RESULT))
        return HF_ROLE_K;
    bool moves_a = loop->tensors & hf_product_tensor(contract, 0),
         moves_b = loop->tensors & hf_product_tensor(contract, 1);
    return moves_a == moves_b ? HF_ROLE_BATCH : moves_a ? HF_ROLE_M : HF_ROLE_N;
}

int hf_side_axis(const ir_instruction *contract, int side) {
    const ir_nest *nest = contract->nest;
    if (!nest)
        return side != contract->is_transposed ? IR_COLUMN_AXIS : IR_ROW_AXIS;
    ir_axes axes = 0;
    for (int i = 0; i < nest->loop_count; i++)
        if (hf_role_of(contract, &nest->loops[i]) == (side ? HF_ROLE_N : HF_ROLE_M))
            axes |= ir_moved_axes(nest, &nest->loops[i], IR_RESULT);
    return !axes || ir_has_axis(axes, nest->channel_axis) ? nest->channel_axis : 31 - __builtin_clz(axes);
}

bool hf_has_plain_columns(const ir_program *program, const ir_instruction *contract) {
    int64_t columns = hf_product_of(program, contract).n;
    return !hf_is_direct(contract) && !hf_has_halo(contract) &&
           columns == contract->shape.dims[hf_side_axis(contract, 1)] && (columns > 1 || !contract->nest);
}

bool hf_has_groups(const ir_instruction *contract) {
    const ir_nest *nest = contract->nest;
    for (const ir_loop *loop = nest->loops; loop < nest->loops + nest->loop_count; loop++)
        if (hf_role_of(contract, loop) == HF_ROLE_BATCH &&
            ir_has_axis(ir_moved_axes(nest, loop, ~0U), nest->channel_axis))
            return true;
    return false;
}

int hf_channel_vector(int64_t channels, hf_dtype type) {
    return hf_power_of_two(channels, 1, HF_WIDEST_ACCESS_BYTES / hf_dtype_bytes(type));
}

static hf_product product_of_nest(const ir_program *program, const ir_instruction *contract) {
    int64_t sizes[] = {1, 1, 1, 1};
    for (int i = 0; i < contract->nest->loop_count; i++)
        sizes[hf_role_of(contract, &contract->nest->loops[i])] *= contract->nest->loops[i].size;
    int64_t distinct = 0;
    for (int i = 0; i < contract->operand_count; i++)
        distinct += ir_elements(ir_at(program, contract->operands[i])->shape);
    return (hf_product){sizes[HF_ROLE_BATCH],
                        sizes[HF_ROLE_M],
                        sizes[HF_ROLE_N],
                        sizes[HF_ROLE_K],
                        ir_at(program, contract->operands[0])->type,
                        1,
                        distinct};
}

hf_product hf_product_of(const ir_program *program, const ir_instruction *contract) {
    if (contract->nest)
        return hf_split_product(product_of_nest(program, contract), contract->splits);
    const ir_instruction *a = ir_at(program, hf_product_operand(contract, 0)),
                         *b = ir_at(program, hf_product_operand(contract, 1));
    hf_product product = {.batches = 1,
                          .m = a->shape.dims[hf_side_axis(contract, 0)],
                          .n = b->shape.dims[hf_side_axis(contract, 1)],
                          .k = a->shape.dims[hf_depth_axis(contract, 0)],
                          .type = a->type,
                          .accumulators = 1};
    for (int axis = 0; axis < IR_ROW_AXIS; axis++) {
        int64_t shared = hf_min(a->shape.dims[axis], b->shape.dims[axis]);
        product.batches *= shared;
        product.m *= a->shape.dims[axis] / shared;
        product.n *= b->shape.dims[axis] / shared;
    }
    return hf_split_product(product, contract->splits);
}

hf_product hf_split_product(hf_product whole, int splits) {
    whole.batches *= splits;
    if (splits > 1)
        whole.k = hf_ceil_div(whole.k, (int64_t)splits * DEPTH_GRAIN) * DEPTH_GRAIN;
    return whole;
}

double hf_product_cost(const hf_chip *chip, hf_product product) {
    double results = (double)product.batches * (double)product.m * (double)product.n * product.accumulators;
    return results * (double)product.k * hf_dtype_bytes(product.type) / chip->balance;
}

/* Wide tiles are few, and may leave cores idle. Those that share a row are flat too, and wait for their
 * loads. That is weighed against a launch and a trip through memory. */
int64_t hf_longest_epilogue_row(const hf_chip *chip, hf_product product, bool has_plain_operands) {
    enum { TILE_ROWS = 64, TRIP_BYTES = 8 };
    const double flat_slowdown = 1.4;
    int64_t widest = HF_WIDEST_TILE / product.accumulators, longest = widest;
    if (has_plain_operands && hf_wgmma_multiplies(chip, product.type))
        longest = HF_MOST_ROW_BLOCKS * (hf_is_fp8_operand(product.type) ? widest / 2 : widest);
    double rows = (double)product.batches * (double)product.m;
    double blocks = (double)product.batches * (double)hf_ceil_div(product.m, TILE_ROWS) *
                    (double)hf_ceil_div(product.n, widest);
    double cost = hf_product_cost(chip, product);
    double spanned = (product.n > widest && longest > widest ? flat_slowdown : 1) * cost *
                     fmax(blocks, chip->cores) / (double)hf_ceil_div(product.n, widest) * TILE_ROWS / rows;
    return spanned < cost + 2 * hf_launch_cost(chip) + TRIP_BYTES * rows * (double)product.n
               ? longest
               : HF_PARTIAL_SPAN;
}
