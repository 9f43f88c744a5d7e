/* One block computes a whole result of a reduce, so a reduce with few results leaves most cores idle.
 * Splitting it costs launches and keeps its consumers out of its kernel; this pass weighs the two. */
#include "codegen/cost.h"
#include "codegen/ir/build.h"
#include "codegen/passes/layout.h"
#include "codegen/passes/passes.h"
#include "codegen/product.h"

#include <math.h>

enum {
    BLOCKS_PER_CORE = 4,
    /* A block of a split column reduction covers this much of a row. */
    STRIP_BYTES = 512,
    LEAST_ROWS_PER_SPLIT = 32,
    LEAST_ROWS_PER_CROSSING = 8,
    LEAST_BYTES_PER_SPLIT = 16 << 10,
    /* How far back a reduce over the other axes is looked for. */
    NEARBY_INSTRUCTIONS = 128,
};

/* The share of the chip's bandwidth that an unsplit reduce can reach. */
static double unsplit_efficiency(const hf_chip *chip, int64_t results, int element_bytes, bool is_column) {
    if (!is_column)
        return fmin(1, (double)results * chip->most_cluster / chip->cores);
    /* Narrower strips of columns make more blocks, but use less of each cache line. */
    double best = 0;
    for (int strip = 16; strip <= HF_GPU_LINE_BYTES; strip *= 2) {
        double blocks = (double)hf_ceil_div(results * element_bytes, strip);
        best = fmax(best, fmin((double)strip / HF_GPU_LINE_BYTES, blocks / chip->cores));
    }
    return best;
}

static int choose_splits(const hf_chip *chip, const ir_instruction *reduce, ir_shape input,
                         const hf_layout *layout) {
    int64_t results = ir_elements(reduce->shape), length = ir_elements(input) / results;
    bool is_column = !ir_has_axis(reduce->axes, hf_inner_axis(layout, input));
    double traffic = 2.0 * (double)ir_elements(input) * layout->element_bytes;
    double unsplit = traffic / unsplit_efficiency(chip, results, layout->element_bytes, is_column);
    if (unsplit <= traffic + 2 * hf_launch_cost(chip))
        return 1;

    int64_t blocks = is_column ? hf_ceil_div(results * layout->element_bytes, STRIP_BYTES) : results;
    int64_t block_bytes = hf_ceil_div(results, blocks) * length * layout->element_bytes;
    int64_t most = hf_min(length / LEAST_ROWS_PER_SPLIT, block_bytes / LEAST_BYTES_PER_SPLIT);
    return (int)hf_max(1, hf_min(most, (int64_t)BLOCKS_PER_CORE * chip->cores / blocks));
}

static bool crosses(const ir_program *p, const ir_instruction *columns, const ir_instruction *rows) {
    if (columns->opcode != IR_REDUCE || rows->opcode != IR_REDUCE)
        return false;
    ir_shape input = ir_at(p, columns->operands[0])->shape;
    return rows->axes == (ir_long_axes(input) & ~columns->axes) && rows->splits == 1 &&
           !ir_axes_of_runs(rows->runs) && ir_same_shape(ir_at(p, rows->operands[0])->shape, input);
}

/* Whether a reduce over the rows that this one crosses comes shortly before it, so that they can share a
 * kernel. */
static bool crosses_reduced_rows(const ir_program *p, ir_value value) {
    for (ir_value earlier = value - 1; earlier >= 0 && earlier >= value - NEARBY_INSTRUCTIONS; earlier--)
        if (crosses(p, ir_at(p, value), ir_at(p, earlier)))
            return true;
    return false;
}

bool hf_is_crossed(const ir_program *program, ir_value reduce) {
    for (ir_value later = reduce + 1;
         later < hf_min(program->instructions.count, reduce + NEARBY_INSTRUCTIONS); later++)
        if (ir_at(program, later)->splits > 1 &&
            crosses(program, ir_at(program, later), ir_at(program, reduce)))
            return true;
    return false;
}

/* As many as the chip runs at once, for each block then walks all its rows. Clusters leave some cores over.
 */
int hf_crossing_splits(const hf_chip *chip, int64_t rows, int64_t row_length) {
    if (row_length > hf_longest_crossed_row(chip))
        return 0;
    int64_t threads = hf_max(HF_CROSSING_THREADS, hf_crossing_lanes(row_length));
    int64_t at_once = (int64_t)chip->cores * HF_MOST_CROSSING_THREADS / threads;
    if (threads > HF_MOST_CROSSING_THREADS)
        at_once = at_once * 7 / 8;
    /* Rows of odd length are aligned alike if they are a multiple of 8 apart. */
    if (row_length % 8)
        at_once = at_once < 24 ? 0 : at_once - at_once % 8;
    return (int)hf_min(at_once, hf_max(2, rows * hf_crossing_lanes(row_length) / threads / 2));
}

static int splits_for(const hf_chip *chip, const ir_program *p, ir_value value, const hf_layout *layout) {
    const ir_instruction *reduce = ir_at(p, value);
    int64_t rows = ir_extent(p, reduce->operands[0], reduce->axes);
    int alone = choose_splits(chip, reduce, ir_at(p, reduce->operands[0])->shape, layout);
    int crossing = ir_is_tuple(reduce) ? 0 : hf_crossing_splits(chip, rows, ir_elements(reduce->shape));
    /* Crossing spares a pass over the inputs, and costs the traffic of the partial results. */
    bool pays = crossing && (alone > 1 || rows >= (int64_t)LEAST_ROWS_PER_CROSSING * crossing);
    return pays && crosses_reduced_rows(p, value) ? crossing : alone;
}

/* Makes the last instruction yield partial results over some of its axes, and appends their merge. */
static ir_value split(ir_program *p, ir_value value, ir_axes axes, int64_t splits) {
    ir_instruction *partial = ir_at(p, value), merge = *partial;
    int split_axis = __builtin_ctz(axes);
    partial->axes = axes;
    partial->splits = (int)splits;
    partial->shape = ir_collapse(ir_at(p, partial->operands[0])->shape, axes);
    partial->shape.dims[split_axis] = splits;

    merge.axes &= ir_long_axes(partial->shape);
    if (!merge.axes)
        return value;
    merge.operand_count = ir_combiners[merge.combiner].part_count;
    for (int part = 0; part < merge.operand_count; part++)
        merge.operands[part] = merge.operand_count > 1 ? ir_part(p, value, part) : value;
    return ir_append(p, merge);
}

static ir_value split_alone(ir_program *p, ir_value value, const hf_chip *chip, const hf_layout *layout) {
    int splits = splits_for(chip, p, value, layout);
    return splits > 1 ? split(p, value, ir_at(p, value)->axes, splits) : value;
}

bool hf_epilogue_can_reduce(const ir_program *program, const ir_instruction *contract) {
    return contract->splits == 1 && (!contract->nest || hf_has_plain_columns(program, contract));
}

int64_t hf_row_tiles(const ir_program *program, const ir_instruction *contract) {
    hf_product product = hf_product_of(program, contract);
    int64_t tiles = product.batches * hf_ceil_div(product.m, HF_PARTIAL_SPAN);
    return hf_has_plain_columns(program, contract) && product.m >= HF_PARTIAL_SPAN / 2 && product.n > 1 &&
                   tiles <= INT32_MAX
               ? tiles
               : 0;
}

/* For each value: the contraction whose epilogue can compute it before any reduce, or a negative number. */
static const ir_value *find_epilogues(const ir_program *p) {
    enum { AFTER_REDUCE = -2 };
    ir_value *epilogue = HF_NEW(p->arena, ir_value, p->instructions.count);
    for (ir_value value = 0; value < p->instructions.count; value++) {
        const ir_instruction *instruction = ir_at(p, value);
        epilogue[value] =
            instruction->opcode == IR_CONTRACT && hf_epilogue_can_reduce(p, instruction) ? value : IR_NONE;
        for (int i = 0; i < instruction->operand_count && instruction->opcode != IR_CONTRACT; i++) {
            ir_value from = epilogue[instruction->operands[i]];
            if (from == IR_NONE || epilogue[value] == AFTER_REDUCE)
                continue;
            bool stays = from != AFTER_REDUCE && ir_is_elementwise(instruction) &&
                         ir_same_shape(instruction->shape, ir_at(p, from)->shape);
            epilogue[value] = stays ? (ir_value)hf_max(epilogue[value], from) : AFTER_REDUCE;
        }
    }
    return epilogue;
}

/* For each value, the elements of the largest one that is made from it before the next contraction. */
static const int64_t *find_largest_uses(const ir_program *p) {
    int64_t *largest = HF_NEW(p->arena, int64_t, p->instructions.count);
    for (ir_value value = p->instructions.count - 1; value >= 0; value--) {
        const ir_instruction *user = ir_at(p, value);
        largest[value] = hf_max(largest[value], ir_elements(user->shape));
        for (int i = 0; i < user->operand_count && user->opcode != IR_CONTRACT; i++)
            largest[user->operands[i]] = hf_max(largest[user->operands[i]], largest[value]);
    }
    return largest;
}

/* Leaves the reduce, or its first stage, in a form that the contraction's kernel takes, and returns the last
 * stage; or IR_NONE. A long row whose total is spread over it again is better read once by a kernel of its
 * own.
 */
static ir_value split_for_epilogue(ir_program *p, ir_value value, ir_value product, const hf_chip *chip,
                                   bool is_spread) {
    const ir_instruction *reduce = ir_at(p, value), *contract = ir_at(p, product);
    int inner_axis = hf_side_axis(contract, 1);
    ir_axes along_row = 1U << inner_axis;
    int64_t length = contract->shape.dims[inner_axis], tiles = hf_ceil_div(length, HF_PARTIAL_SPAN);
    if (reduce->axes == along_row &&
        length <= hf_longest_epilogue_row(chip, hf_product_of(p, contract), true))
        return value;
    if (reduce->axes & along_row)
        return is_spread || length < HF_PARTIAL_SPAN / 4 || tiles > INT32_MAX
                   ? IR_NONE
                   : split(p, value, along_row, tiles);
    tiles = hf_row_tiles(p, contract);
    bool takes_columns = reduce->axes == (ir_long_axes(contract->shape) & ~along_row) && tiles > 1;
    return takes_columns && !crosses_reduced_rows(p, value) ? split(p, value, reduce->axes, tiles) : IR_NONE;
}

ir_program *hf_split_reductions(const ir_program *program, const hf_chip *chip) {
    const hf_layout *layouts = hf_infer_layouts(program);
    const ir_value *epilogues = find_epilogues(program);
    const int64_t *largest_uses = find_largest_uses(program);
    ir_program *result = ir_program_for_rewriting(program);
    ir_value *renamed = HF_NEW(program->arena, ir_value, program->instructions.count);
    for (ir_value value = 0; value < program->instructions.count; value++) {
        const ir_instruction *instruction = ir_at(program, value);
        ir_value whole = renamed[value] = ir_append_renamed(result, *instruction, renamed);
        if (instruction->opcode != IR_REDUCE || ir_axes_of_runs(instruction->runs))
            continue;
        ir_value input = instruction->operands[0], last = IR_NONE;
        if (epilogues[input] >= 0)
            last = split_for_epilogue(result, whole, renamed[epilogues[input]], chip,
                                      largest_uses[value] >= ir_elements(ir_at(program, input)->shape));
        renamed[value] = last == whole
                             ? whole
                             : split_alone(result, last == IR_NONE ? whole : last, chip, &layouts[input]);
    }
    return result;
}
