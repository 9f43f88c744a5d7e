#include "codegen/schedule/schedule.h"

#include "codegen/cost.h"

hf_schedule *hf_schedule_region(const hf_region *region, const hf_chip *chip, hf_knobs knobs) {
    static void (*const schedulers[])(hf_schedule *) = {
        [HF_ELEMENTWISE] = hf_schedule_elementwise, [HF_REDUCTION] = hf_schedule_reduction,
        [HF_CONTRACTION] = hf_schedule_contraction, [HF_ATTENTION] = hf_schedule_attention,
        [HF_PACKING] = hf_schedule_packing,
    };
    hf_schedule *s = HF_NEW(region->program->arena, hf_schedule, 1);
    *s = (hf_schedule){
        .region = *region, .chip = chip, .knobs = knobs, .cluster = 1, .passes.carried = IR_NONE};
    for (int bundle = 0; bundle < HF_MAX_BUNDLES; bundle++)
        s->bundles[bundle].size = 1;
    schedulers[region->domain.kind](s);
    return s;
}

void hf_set_parameter(hf_schedule *s, const char *name, int value) {
    HF_PUSH(s->region.program->arena, s->parameters, (hf_parameter){name, value});
}

int hf_knob_or(const hf_schedule *s, hf_knob knob, int choice) {
    return s->knobs.values[knob] ? s->knobs.values[knob] : choice;
}

int hf_block_threads(const hf_schedule *s, int choice) {
    return (int)hf_max(s->chip->wave_size, hf_knob_or(s, HF_KNOB_THREADS, choice));
}
