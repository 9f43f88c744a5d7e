/* Elements of 4 and 6 bits share bytes, and one thread must own each byte. A kernel whose vectors fall on
 * byte boundaries stores them itself. Any other writes a byte for each element to the workspace, and
 * templates/packing.hip packs those at the end. */
#include "codegen/cost.h"
#include "codegen/schedule/schedule.h"

enum { GPU_THREADS = 256, GPU_BYTES_PER_THREAD = 4, HOST_BYTES_PER_BLOCK = 4096 };

void hf_schedule_packing(hf_schedule *s) {
    const ir_instruction *store = ir_at(s->region.program, s->region.program->instructions.count - 1);
    bool is_host = s->chip->vendor == HF_VENDOR_CPU;
    int bits = hf_dtype_describe(store->type)->bits,
        per_thread = is_host ? HOST_BYTES_PER_BLOCK : GPU_BYTES_PER_THREAD;
    s->bundles[HF_BUNDLE_POSITION] = (hf_bundle){.name = "position", .size = ir_elements(store->shape)};
    s->threads = is_host ? 1 : GPU_THREADS;
    s->blocks =
        hf_ceil_div(hf_ceil_div(ir_elements(store->shape) * bits, 8), (int64_t)s->threads * per_thread);
    hf_set_parameter(s, "BITS", bits);
    hf_set_parameter(s, "BYTES_PER_THREAD", per_thread);
}

static bool stores_packed_elements(const ir_program *p) {
    for (ir_value value = 0; value < p->instructions.count; value++)
        if (ir_at(p, value)->opcode == IR_STORE && ir_is_packed(ir_buffer_at(p, ir_at(p, value)->subject)))
            return true;
    return false;
}

static void stage(ir_program *program, hf_regions *regions, int writer, int output) {
    hf_region packing = hf_copy_from_workspace(program, output, HF_PACKING);
    for (int index = writer; index < regions->count; index++) {
        const ir_program *region = regions->items[index].program;
        for (ir_value value = 0; value < region->instructions.count; value++) {
            ir_instruction *access = ir_at(region, value);
            if ((access->opcode == IR_LOAD || access->opcode == IR_STORE) && access->subject == output)
                access->subject = ir_at(packing.program, 0)->subject;
        }
    }
    HF_PUSH(program->arena, *regions, packing);
}

void hf_stage_packed_outputs(ir_program *program, hf_regions *regions, const hf_chip *chip) {
    for (int index = 0, count = regions->count; index < count; index++) {
        if (!stores_packed_elements(regions->items[index].program))
            continue;
        const hf_schedule *s = hf_schedule_region(&regions->items[index], chip, (hf_knobs){0});
        for (int i = 0; i < s->accesses.count; i++) {
            const hf_access *access = &s->accesses.items[i];
            const ir_instruction *store = ir_at(s->region.program, access->value);
            /* In attention and in Hopper's loop a thread has too few neighbours, and only alignment decides
             * which loop runs. */
            if (store->opcode == IR_STORE && ir_is_packed(hf_access_buffer(s, access)) &&
                (!hf_vector_alignment(s, access) || s->attention || (s->contraction && chip->has_wgmma)))
                stage(program, regions, index, store->subject);
        }
    }
}
