/* Decoding has few queries and many keys. Each block then takes a piece of the keys, and a reduce merges
 * their results. */
#include "codegen/attention.h"
#include "codegen/cost.h"
#include "codegen/ir/build.h"
#include "codegen/passes/passes.h"

enum {
    TILE_ROWS = 64,
    WAVE_ROWS = 16,
    /* A block of one wave needs several others beside it to keep a core's memory busy. */
    WAVES_PER_CORE = 4,
    LEAST_KEYS_PER_SPLIT = 256,
    /* With several tiles of queries, the partial results cost more. */
    LEAST_KEYS_PER_WIDE_SPLIT = 2048,
    MOST_SPLITS = 128,
};

/* Whether Hopper's copy engine is likely to bring the rows. One block then keeps a core's memory busy. */
static bool is_copied(const ir_program *p, const ir_instruction *attend, ir_role role, ir_role pages) {
    ir_roles roles = ir_roles_of(attend);
    const ir_instruction *rows = ir_at(p, roles.of[role]);
    if (rows->opcode != IR_LOAD || roles.of[pages] != IR_NONE)
        return false;
    const ir_buffer *buffer = ir_buffer_at(p, rows->subject);
    bool is_turned = role == IR_K && attend->attention->has_keys_as_columns;
    return buffer->type == attend->attention->element && hf_dtype_bytes(buffer->type) == 2 &&
           !buffer->offset_multiplier && buffer->strides[is_turned ? IR_ROW_AXIS : IR_COLUMN_AXIS] == 1 &&
           buffer->strides[is_turned ? IR_COLUMN_AXIS : IR_ROW_AXIS] % 8 == 0;
}

/* The fewest that leave hardly a core idle in the last round of tiles, or else `most`. */
static int64_t splits_to_fill(const hf_chip *chip, int64_t tiles, int64_t most) {
    int64_t splits = 1;
    while (splits < most && 16 * tiles * splits < 15 * hf_ceil_div(tiles * splits, chip->cores) * chip->cores)
        splits++;
    return splits;
}

static int choose_splits(const ir_program *p, const ir_instruction *attend, const hf_chip *chip) {
    const ir_attention *attention = attend->attention;
    if (attention->form != IR_FORWARD || attention->has_ragged_results || attend->shape.dims[0] > 1 ||
        ir_roles_of(attend).of[IR_WEIGHT] != IR_NONE)
        return 1;
    int pack = hf_attention_pack(p, attend);
    int64_t queries = attend->shape.dims[IR_ROW_AXIS], rows = queries * pack;
    int64_t packs = ir_elements(ir_collapse(attend->shape, 3U << IR_ROW_AXIS)) / pack;
    int64_t wanted = chip->vendor == HF_VENDOR_CPU
                         ? chip->cores / (packs * hf_ceil_div(rows, TILE_ROWS))
                         : (int64_t)chip->cores * WAVES_PER_CORE / (packs * hf_ceil_div(rows, WAVE_ROWS));
    if (chip->has_wgmma && rows <= TILE_ROWS && is_copied(p, attend, IR_K, IR_K_PAGES) &&
        is_copied(p, attend, IR_V, IR_V_PAGES))
        wanted = splits_to_fill(chip, packs, wanted);
    int64_t most = hf_keys_in_band(attention, hf_min(queries, TILE_ROWS)) /
                   (rows <= TILE_ROWS ? LEAST_KEYS_PER_SPLIT : LEAST_KEYS_PER_WIDE_SPLIT);
    /* Halving a short piece saves less than the merge costs. */
    return most < 3 ? 1 : (int)hf_max(1, hf_min(hf_min(wanted, most), MOST_SPLITS));
}

static ir_value merge_totals(ir_program *p, ir_value attend, ir_shape shape) {
    ir_value peaks = ir_broadcast(p, shape, ir_row_total(p, attend, IR_PEAK));
    ir_value masses = ir_broadcast(p, shape, ir_row_total(p, attend, IR_MASS));
    ir_value merged = ir_reduce(p, IR_SOFTMAX, peaks, 1);
    ir_at(p, merged)->operands[ir_at(p, merged)->operand_count++] = masses;
    return merged;
}

/* The totals are merged again for each column, which lets one kernel do all. */
static ir_value merge_results(ir_program *p, ir_value attend) {
    ir_shape shape = ir_at(p, attend)->shape;
    ir_value totals = merge_totals(p, attend, shape), mass = ir_part(p, totals, IR_MASS);
    ir_value shrink = ir_exp_below(p, ir_row_total(p, attend, IR_PEAK), ir_part(p, totals, IR_PEAK));
    ir_value sum = ir_dot(p, attend, ir_mul(p, ir_row_total(p, attend, IR_MASS), shrink), 1);
    return ir_quotient_or_zero(p, sum, mass);
}

ir_program *hf_split_keys(ir_program *program, const hf_chip *chip) {
    if (!ir_has_opcode(program, IR_ATTEND))
        return program;
    ir_program *p = ir_program_for_rewriting(program);
    ir_value *renamed = HF_NEW(p->arena, ir_value, program->instructions.count);
    ir_value *totals =
        HF_NEW(p->arena, ir_value, program->instructions.count); /* of a split attend; else 0 */
    for (ir_value value = 0; value < program->instructions.count; value++) {
        ir_instruction instruction = *ir_at(program, value);
        int splits = instruction.opcode == IR_ATTEND ? choose_splits(program, &instruction, chip) : 1;
        if (splits > 1) {
            instruction.shape.dims[0] = instruction.splits = splits;
            ir_value pieces = ir_append_renamed(p, instruction, renamed);
            totals[value] = merge_totals(p, pieces, ir_collapse(instruction.shape, 1U << IR_COLUMN_AXIS));
            renamed[value] = merge_results(p, pieces);
        } else if (instruction.opcode == IR_ROW_TOTAL && totals[instruction.operands[0]]) {
            renamed[value] = ir_part(p, totals[instruction.operands[0]], instruction.subject);
        } else {
            renamed[value] = ir_append_renamed(p, instruction, renamed);
        }
    }
    return hf_simplify(p);
}
