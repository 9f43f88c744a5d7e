/* Decides how each contraction is laid over the chip: which way its results run, and whether its depth is
 * split, so that a product with few results still has work for every core. */
#include "codegen/cost.h"
#include "codegen/halo.h"
#include "codegen/ir/build.h"
#include "codegen/passes/layout.h"
#include "codegen/passes/passes.h"
#include "codegen/stencil.h"
#include "codegen/wgmma_tiles.h"

#include <math.h>

enum { LEAST_SPLIT_DEPTH = 256, MOST_SPLITS = 1024, PARTIAL_BYTES = 6 };

/* The merge is a launch and a trip to the cache. */
#define MERGE_LAUNCHES 1.35

/* Whether B's side has taps, and channels that leave part of a vector over. Only A's can take in their
 * padding. */
static bool has_ragged_columns(const ir_program *p, const ir_instruction *contract) {
    const ir_nest *nest = contract->nest;
    const ir_instruction *b = ir_at(p, contract->operands[1]);
    int64_t channels = b->shape.dims[nest->channel_axis];
    bool has_taps = false;
    for (int i = 0; i < nest->loop_count; i++)
        has_taps |= hf_role_of(contract, &nest->loops[i]) == HF_ROLE_N &&
                    ir_moved_axes(nest, &nest->loops[i], IR_RESULT) >> (nest->channel_axis + 1);
    return has_taps && !nest->is_direct && !hf_has_groups(contract) &&
           channels % hf_channel_vector(channels, b->type);
}

/* A result with gaps has them between its rows only, and the phases of a stride cannot share a row. */
static bool nest_is_transposed(const ir_instruction *contract, int inner_axis) {
    const ir_nest *nest = contract->nest;
    unsigned roles = 0;
    for (const ir_loop *loop = nest->loops; loop < nest->loops + nest->loop_count; loop++)
        if (ir_has_axis(ir_moved_axes(nest, loop, IR_RESULT), inner_axis))
            roles |= 1U << hf_role_of(contract, loop);
    bool has_phases = roles & 1U << HF_ROLE_BATCH && inner_axis > nest->channel_axis;
    return roles & 1U << HF_ROLE_M && !has_phases && !nest->is_direct &&
           !(ir_guarded_tensors(nest) & IR_RESULT);
}

/* An image with a halo is always A. */
static bool orient_halo(ir_program *p, const hf_chip *chip, ir_instruction *contract) {
    hf_halo halo;
    if (!hf_find_halo(chip, p, contract, &halo))
        return false;
    ir_nest *nest = hf_arena_copy(p->arena, contract->nest, sizeof *nest);
    nest->has_halo = true;
    contract->nest = nest;
    contract->is_transposed = halo.image;
    return true;
}

/* Results run as the first output that is made from them element by element. */
static void orient(ir_program *p, const hf_chip *chip) {
    int *output = HF_NEW(p->arena, int, p->instructions.count); /* its buffer, plus 1 */
    for (ir_value value = p->instructions.count - 1; value >= 0; value--) {
        ir_instruction *instruction = ir_at(p, value);
        if (instruction->opcode == IR_STORE)
            output[value] = instruction->subject + 1;
        if (instruction->opcode == IR_CONTRACT && !orient_halo(p, chip, instruction)) {
            hf_layout layout = hf_layout_of_buffer(output[value] ? ir_buffer_at(p, output[value] - 1)
                                                                 : &(ir_buffer){.type = HF_FLOAT});
            int inner_axis = hf_inner_axis(&layout, instruction->shape);
            instruction->is_transposed =
                instruction->nest ? (output[value] && nest_is_transposed(instruction, inner_axis)) ||
                                        (chip->vendor != HF_VENDOR_CPU && has_ragged_columns(p, instruction))
                                  : inner_axis == IR_ROW_AXIS;
        } else if (output[value] && (instruction->opcode == IR_STORE || ir_is_elementwise(instruction))) {
            for (int i = 0; i < instruction->operand_count; i++)
                if (ir_same_shape(ir_at(p, instruction->operands[i])->shape, instruction->shape))
                    output[instruction->operands[i]] = output[value];
        }
    }
}

/* In the cost model's bytes. A block draws its operands at about twice its share of the bandwidth. */
static double general_cost(const hf_chip *chip, hf_product product) {
    enum { SIDE = 64, BLOCKS_PER_CORE = 3 };
    double rows = (double)hf_min(product.m, SIDE), columns = (double)hf_min(product.n, SIDE);
    double blocks =
        (double)product.batches * (double)hf_ceil_div(product.m, SIDE) * (double)hf_ceil_div(product.n, SIDE);
    /* A flat tile does little between its loads, so a core needs several to keep memory busy. */
    double at_once = chip->cores * (2 * fmin(rows, columns) <= SIDE ? BLOCKS_PER_CORE : 1);
    return fmax(blocks, at_once) * fmax(rows + columns, SIDE) * (double)product.k *
           hf_dtype_bytes(product.type) / 2;
}

/* A core packs its tile's operands and then multiplies them, as floats at the least. */
static double cpu_cost(const hf_chip *chip, hf_product product) {
    hf_product tile = {
        .batches = 1,
        .m = hf_min(product.m, HF_CPU_LEAST_SIDE),
        .n = hf_min(product.n, product.m <= HF_CPU_THIN_SIDE ? HF_CPU_FLAT_TILE : HF_CPU_LEAST_SIDE),
        .k = product.k,
        .type = hf_dtype_bytes(product.type) > 4 ? HF_DOUBLE : HF_FLOAT,
        .accumulators = 1};
    double tiles = (double)product.batches * (double)hf_ceil_div(product.m, tile.m) *
                   (double)hf_ceil_div(product.n, tile.n);
    double packing = (double)(tile.m + tile.n) * (double)tile.k * hf_dtype_bytes(product.type) / 2;
    return fmax(tiles, chip->cores) * (packing + hf_product_cost(chip, tile));
}

/* A block has all the taps of its channels, and the splits are as many as fill the chip once. Unless the
 * channels come last, a block has one, and needs few registers. */
static int choose_stencil_splits(const hf_chip *chip, const ir_nest *nest, int64_t terms,
                                 bool is_channels_last) {
    enum { THIN_BLOCKS_PER_CORE = 12, LEAST_TERMS = 128, LEAST_THIN_TERMS = 4096 };
    int64_t channels = 1;
    for (const ir_loop *loop = nest->loops; loop < nest->loops + nest->loop_count; loop++)
        channels *= hf_is_channel_loop(nest, loop) ? loop->size : 1;
    int64_t most =
        is_channels_last
            ? hf_min((int64_t)chip->cores * HF_DIVIDING_BLOCKS / hf_ceil_div(channels, HF_STENCIL_CHANNELS),
                     terms / LEAST_TERMS)
            : hf_min((int64_t)chip->cores * THIN_BLOCKS_PER_CORE / channels, terms / LEAST_THIN_TERMS);
    return terms < LEAST_SPLIT_DEPTH * 2L ? 1 : (int)hf_max(1, most);
}

static bool has_empty_split(hf_product whole, int splits) {
    return hf_split_product(whole, splits).k * (splits - 1) >= whole.k;
}

/* As many as fill the chip, for blocks that each have the sums of whole windows. */
static int choose_halo_splits(const hf_chip *chip, const hf_halo *halo, hf_product whole) {
    enum { LEAST_PATCHES = 4 };
    int64_t tiles = hf_ceil_div(whole.m, HF_HALO_ROWS) * hf_ceil_div(whole.n, HF_HALO_COLUMNS);
    int64_t most =
        hf_min((int64_t)chip->cores * HF_HALO_BLOCKS_PER_CORE / tiles, halo->patches / LEAST_PATCHES);
    int splits = halo->sums_pixels ? (int)hf_max(1, most) : 1;
    while (has_empty_split(whole, splits)) /* another loop may take the product after all */
        splits--;
    return splits;
}

/* Each thread has a few results, and walks their terms alone. */
static double direct_cost(const hf_chip *chip, hf_product product) {
    double at_once = chip->cores * (chip->vendor == HF_VENDOR_CPU ? 16 : 8192);
    return fmax((double)product.batches * (double)product.m * (double)product.n, at_once) * (double)product.k;
}

/* Whether the channels under each tap are likely to fill the copy engine's boxes. Along k they may be padded
 * to twice their length. */
static bool has_wide_taps(const ir_instruction *contract, hf_dtype type) {
    enum { BOX_BYTES = 128 };
    const ir_nest *nest = contract->nest;
    int64_t sizes[] = {1, 1, 1, 1}, channels[] = {1, 1, 1, 1};
    for (const ir_loop *loop = nest->loops; loop < nest->loops + nest->loop_count; loop++) {
        sizes[hf_role_of(contract, loop)] *= loop->size;
        if (ir_has_axis(ir_moved_axes(nest, loop, ~0U), nest->channel_axis))
            channels[hf_role_of(contract, loop)] = loop->size;
    }
    if (channels[HF_ROLE_K] > 1)
        return channels[HF_ROLE_K] == sizes[HF_ROLE_K] ||
               2 * channels[HF_ROLE_K] * hf_dtype_bytes(type) >= BOX_BYTES;
    bool is_wide = true;
    for (hf_role side = HF_ROLE_M; side <= HF_ROLE_N; side++)
        is_wide &= channels[side] == sizes[side] || channels[side] * hf_dtype_bytes(type) % BOX_BYTES == 0;
    return is_wide;
}

/* A product whose long side is computed on the way, as quantized weights are, stays on the general loop. */
static bool expects_wgmma(const hf_chip *chip, const ir_program *p, const ir_instruction *contract) {
    hf_product product = hf_product_of(p, contract);
    ir_value longer = hf_product_operand(contract, product.n > product.m);
    return hf_wgmma_multiplies(chip, product.type) &&
           (!contract->nest || has_wide_taps(contract, product.type)) &&
           (ir_at(p, longer)->opcode == IR_LOAD || hf_min(product.m, product.n) >= HF_PARTIAL_SPAN);
}

static int choose_splits(const hf_chip *chip, const ir_program *p, const ir_instruction *contract,
                         const hf_layout *first_operand) {
    hf_product whole = hf_product_of(p, contract);
    hf_stencil stencil;
    if (contract->nest && hf_find_stencil(chip, contract, &stencil))
        return stencil.divides_terms
                   ? choose_stencil_splits(
                         chip, contract->nest, whole.k,
                         hf_inner_axis(first_operand, ir_at(p, contract->operands[0])->shape) ==
                             contract->nest->channel_axis)
                   : 1;
    hf_halo halo;
    if (hf_find_halo(chip, p, contract, &halo))
        return choose_halo_splits(chip, &halo, whole);
    double results = (double)ir_elements(contract->shape), least_cost = INFINITY;
    int best = 1;
    for (int splits = 1; splits == 1 || splits <= hf_min(MOST_SPLITS, whole.k / LEAST_SPLIT_DEPTH);
         splits += 1 + splits / 8) {
        hf_product part = hf_split_product(whole, splits);
        double cost =
            splits == 1 ? 0 : MERGE_LAUNCHES * hf_launch_cost(chip) + PARTIAL_BYTES * splits * results;
        if (cost >= least_cost)
            break;
        if (has_empty_split(whole, splits))
            continue;
        cost += hf_is_direct(contract) ? direct_cost(chip, part)
                : expects_wgmma(chip, p, contract)
                    ? hf_choose_wgmma_tile(chip, part,
                                           (hf_tile_rules){.may_keep = {false, splits == 1},
                                                           .is_lean = splits == 1 && !contract->nest})
                              .microseconds *
                          chip->bytes_per_microsecond
                : chip->vendor == HF_VENDOR_CPU ? cpu_cost(chip, part)
                                                : general_cost(chip, part);
        if (cost < least_cost) {
            least_cost = cost;
            best = splits;
        }
    }
    return best;
}

ir_program *hf_arrange_products(ir_program *program, const hf_chip *chip) {
    if (!ir_has_opcode(program, IR_CONTRACT))
        return program;
    orient(program, chip);
    const hf_layout *layouts = hf_infer_layouts(program);
    ir_program *result = ir_program_for_rewriting(program);
    ir_value *renamed = HF_NEW(program->arena, ir_value, program->instructions.count);
    for (ir_value value = 0; value < program->instructions.count; value++) {
        renamed[value] = ir_append_renamed(result, *ir_at(program, value), renamed);
        ir_instruction *contract = ir_at(result, renamed[value]);
        if (contract->opcode != IR_CONTRACT || contract->shape.dims[0] > 1 ||
            (contract->nest && contract->nest->fold != IR_FOLD_SUM))
            continue;
        contract->splits =
            choose_splits(chip, result, contract, &layouts[ir_at(program, value)->operands[0]]);
        contract->shape.dims[0] = contract->splits;
        renamed[value] = ir_reduce(result, IR_SUM, renamed[value], 1U << 0);
    }
    return result;
}
