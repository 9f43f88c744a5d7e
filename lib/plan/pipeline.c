#include "lib/plan/pipeline.h"

#include "codegen/emit/emit.h"
#include "lib/device/compiler.h"
#include "lib/graph/lower.h"

#include <limits.h>
#include <string.h>

typedef struct pipeline {
    const hf_design *design;
    hf_arena *arena;
    hf_blueprint *blueprint;
    int *kernel_table; /* open addressing by key: a kernel's index plus 1, or 0 */
    size_t table_size;
} pipeline;

static void print_ir(hf_text *text, const ir_program *program, const hf_regions *regions) {
    hf_text_append(text, "program:\n");
    ir_print(program, text);
    for (int index = 0; index < regions->count; index++) {
        hf_text_printf(text, "\nkernel %d:\n", index);
        ir_print(regions->items[index].program, text);
    }
}

/* Launches with the same source share a kernel. */
static int add_kernel(pipeline *p, const char *source) {
    const hf_target *target = p->design->target;
    hf_blueprint *blueprint = p->blueprint;
    hf_key key = hf_key_with(hf_key_with(hf_key_with((hf_key){{0}}, source), target->name),
                             hf_compiler_options(target));
    size_t slot;
    memcpy(&slot, key.bytes, sizeof slot);
    for (slot %= p->table_size; p->kernel_table[slot]; slot = (slot + 1) % p->table_size)
        if (hf_key_equal(blueprint->kernels[p->kernel_table[slot] - 1].key, key))
            return p->kernel_table[slot] - 1;
    p->kernel_table[slot] = blueprint->kernel_count + 1;
    blueprint->kernels[blueprint->kernel_count] = (hf_kernel_source){key, hf_arena_string(p->arena, source)};
    return blueprint->kernel_count++;
}

typedef struct region_job {
    pipeline *pipeline;
    hf_region region;
    hf_arena scratch;
    const char *source;
    hf_launch launch;
} region_job;

static hf_status schedule_and_emit(void *context) {
    region_job *job = context;
    const hf_target *target = job->pipeline->design->target;
    ir_program in_scratch = *job->region.program;
    in_scratch.arena = &job->scratch;
    hf_region region = job->region;
    region.program = &in_scratch;
    hf_schedule *schedule = hf_schedule_region(&region, &target->chip, job->pipeline->design->options.knobs);
    return hf_emit(schedule, target, &job->source, &job->launch);
}

static hf_status keep_launch(void *context) {
    region_job *job = context;
    hf_arena *arena = job->pipeline->arena;
    hf_launch launch = job->launch;
    launch.kernel = add_kernel(job->pipeline, job->source);
    launch.arguments = hf_arena_copy(arena, launch.arguments, (size_t)launch.argument_bytes);
    launch.patches =
        hf_arena_copy(arena, launch.patches, (size_t)launch.patch_count * sizeof *launch.patches);
    launch.summary = hf_arena_string(arena, launch.summary);
    hf_blueprint *blueprint = job->pipeline->blueprint;
    blueprint->launches[blueprint->launch_count + blueprint->detour_count] = launch;
    return HF_OK;
}

/* Printing a kernel takes far more memory than its result, so each has an arena of its own. */
static hf_status add_launch(pipeline *p, hf_region region) {
    region_job job = {.pipeline = p, .region = region};
    hf_status status = hf_arena_guard(&job.scratch, schedule_and_emit, &job);
    if (status == HF_OK)
        status = hf_arena_guard(p->arena, keep_launch, &job);
    hf_arena_free(&job.scratch);
    return status;
}

static hf_status add_launches(pipeline *p, const hf_regions *regions, int *count) {
    for (; *count < regions->count; ++*count) {
        HF_TRY(ir_verify(regions->items[*count].program, "fusion"));
        HF_TRY(add_launch(p, regions->items[*count]));
    }
    return HF_OK;
}

static void record_tensor_uses(pipeline *p, const ir_program *program, const hf_regions *regions,
                               const hf_regions *detours) {
    hf_tensor_use *buffer_uses = hf_find_buffer_uses(program, regions);
    for (int index = 0; index < detours->count; index++)
        buffer_uses[ir_at(detours->items[index].program, 1)->subject].detour = regions->count + index;
    hf_blueprint *blueprint = p->blueprint;
    blueprint->tensor_count = p->design->graph->tensors.count;
    blueprint->tensor_uses = HF_NEW(p->arena, hf_tensor_use, blueprint->tensor_count);
    for (int tensor = 0; tensor < blueprint->tensor_count; tensor++)
        blueprint->tensor_uses[tensor] =
            (hf_tensor_use){.last_read = IR_NONE, .written = IR_NONE, .detour = IR_NONE};
    for (int buffer = 0; buffer < program->buffers->count; buffer++)
        if (ir_buffer_at(program, buffer)->tensor != IR_NONE)
            blueprint->tensor_uses[ir_buffer_at(program, buffer)->tensor] = buffer_uses[buffer];
}

/* The chip as the passes see it that weigh a further kernel. A frugal plan's has one core, and a launch costs
 * so much and arithmetic so little that no copy pays. */
static hf_chip chip_to_fill(const hf_design *design) {
    hf_chip chip = design->target->chip;
    if (design->options.cores > 0 && design->options.cores < chip.cores)
        chip.cores = design->options.cores;
    if (design->options.is_frugal) {
        chip.cores = 1;
        chip.bytes_per_microsecond = chip.balance = INT_MAX;
    }
    return chip;
}

static hf_status run_pipeline(void *context) {
    pipeline *p = context;
    const hf_design *design = p->design;
    const hf_chip filled = chip_to_fill(design);

    ir_program *program = hf_lower(design->graph, design->options.is_unaligned, p->arena);
    HF_TRY(ir_verify(program, "lowering"));
    program = hf_simplify(program);
    program = hf_move_regroupings(program);
    program = hf_recognize_attention(program);
    program = hf_split_keys(program, &filled);
    program = hf_merge_softmax_reduces(program);
    hf_allow_approximations(program);
    program = hf_narrow_products(program, &design->target->chip);
    program = hf_arrange_products(program, &filled);
    program = hf_split_reductions(program, &filled);
    HF_TRY(ir_verify(program, "simplification"));

    hf_regions regions = hf_fuse(program, &filled);
    hf_regions detours = hf_protect_in_place_outputs(program, &regions);
    hf_stage_packed_outputs(program, &regions, &design->target->chip);
    hf_alternate_directions(program, &regions);
    p->blueprint->workspace_bytes = hf_assign_workspace(program, &regions, &detours);
    if (p->blueprint->workspace_bytes > HF_MAX_WORKSPACE_BYTES)
        return hf_fail(HF_NOT_SUPPORTED,
                       "the graph's virtual tensors would need a workspace of over 2^60 bytes");
    if (design->wants_only_workspace)
        return HF_OK;
    if (design->ir)
        print_ir(design->ir, program, &regions);

    record_tensor_uses(p, program, &regions, &detours);
    p->blueprint->launches = HF_NEW(p->arena, hf_launch, regions.count + detours.count);
    p->blueprint->kernels = HF_NEW(p->arena, hf_kernel_source, regions.count + detours.count);
    p->table_size = 2 * (size_t)(regions.count + detours.count);
    p->kernel_table = HF_NEW(p->arena, int, p->table_size);
    HF_TRY(add_launches(p, &regions, &p->blueprint->launch_count));
    return add_launches(p, &detours, &p->blueprint->detour_count);
}

hf_status hf_design_blueprint(const hf_design *design, hf_arena *arena, hf_blueprint *blueprint) {
    *blueprint = (hf_blueprint){0};
    return hf_arena_guard(arena, run_pipeline,
                          &(pipeline){.design = design, .arena = arena, .blueprint = blueprint});
}
