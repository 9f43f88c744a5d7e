/* The hooks of templates/reduction.hip and of a contraction's epilogue. Most take the pass as a template
 * parameter, and hold a branch for each.
 *
 * A kept value is computed once, by `derive`, before the first pass that can have it. Every other value is
 * computed again, from the loads, in each pass that needs it. */
#include "codegen/emit/emitter.h"
#include "codegen/schedule/reduction.h"

enum { AHEAD = -1 };

static int value_count(const emitter *e) {
    return e->program->instructions.count;
}

static hf_level level(const emitter *e, ir_value value) {
    return e->schedule->passes.levels[value];
}

static bool is_reduce_at(const emitter *e, ir_value value, hf_level wanted) {
    return ir_at(e->program, value)->opcode == IR_REDUCE && level(e, value) == wanted;
}

static bool is_held(const emitter *e, ir_value value) {
    const ir_instruction *instruction = ir_at(e->program, value);
    return level(e, value) == HF_LEVEL_KEPT && instruction->opcode != IR_STORE &&
           instruction->opcode != IR_ADDRESS && !ir_is_tuple(instruction);
}

/* Whether the value is the same throughout a nested run, and so throughout a thread's vector. */
static bool is_per_run(const emitter *e, ir_value value) {
    const hf_domain *domain = &e->schedule->region.domain;
    int64_t size = ir_at(e->program, value)->shape.dims[domain->run_axis];
    return domain->is_nested && level(e, value) == HF_LEVEL_ELEMENT && size > 1 &&
           size < domain->shape.dims[domain->run_axis];
}

static bool is_work_of(const emitter *e, ir_value value, int pass) {
    const hf_passes *passes = &e->schedule->passes;
    if (ir_at(e->program, value)->opcode == IR_REDUCE && level(e, value) != HF_LEVEL_ELEMENT)
        return passes->first[value] == pass + (level(e, value) == HF_LEVEL_KEPT);
    /* A pass that loads again must not follow a store, which may have overwritten an input. */
    bool is_early = passes->is_resident && !e->schedule->region.domain.is_nested;
    return ir_at(e->program, value)->opcode == IR_STORE && level(e, value) == HF_LEVEL_ELEMENT &&
           pass == (is_early ? passes->first[value] : passes->count - 1);
}

static bool *work_of(const emitter *e, int pass) {
    bool *is_work = emit_flags(e);
    for (ir_value value = 0; value < value_count(e); value++)
        is_work[value] = is_work_of(e, value, pass);
    return is_work;
}

/* The expressions for the kept values that exist before a pass. */
static const char **held_before(const emitter *e, int pass) {
    const char **given = HF_NEW(e->arena, const char *, value_count(e));
    for (ir_value value = 0; value < value_count(e); value++)
        if (is_held(e, value) && e->schedule->passes.first[value] < pass)
            given[value] = hf_arena_printf(e->arena, "held.v%d", value);
    if (e->schedule->passes.carried != IR_NONE && pass > 1)
        given[e->schedule->passes.carried] = "in.sums[0][e]";
    return given;
}

/* Adds the expressions for the results of the reduces in the struct `name`, which `is_there` flags. */
static void give_results(const emitter *e, const char *name, const bool *is_there, const char **given) {
    for (ir_value value = 0; value < value_count(e); value++) {
        const ir_instruction *instruction = ir_at(e->program, value);
        if (is_there[value] && !ir_is_tuple(instruction))
            given[value] = hf_arena_printf(e->arena, "%s.v%d.value", name, value);
        if (instruction->opcode == IR_PART && is_there[instruction->operands[0]])
            given[value] = hf_arena_printf(e->arena, "%s.v%d.part(%d)", name, instruction->operands[0],
                                           instruction->subject);
    }
}

/* `pass` counts only at the kept level. */
static bool *reduces_at(const emitter *e, hf_level wanted, int pass) {
    bool *is_chosen = emit_flags(e);
    for (ir_value value = 0; value < value_count(e); value++)
        is_chosen[value] =
            is_reduce_at(e, value, wanted) && (wanted != HF_LEVEL_KEPT || is_work_of(e, value, pass));
    return is_chosen;
}

static void print_totals(emitter *e, const char *heading, const bool *is_member) {
    hf_text members = {.arena = e->arena}, steps = {.arena = e->arena};
    for (ir_value value = 0; value < value_count(e); value++) {
        if (!is_member[value])
            continue;
        hf_text_printf(&members, "    %s<%s> v%d;\n",
                       ir_combiners[ir_at(e->program, value)->combiner].kernel_type, emit_type(e, value),
                       value);
        hf_text_printf(&steps, " step(v%d, other.v%d);", value, value);
    }
    hf_text_printf(
        &e->hooks,
        "%s {\n    static constexpr bool EXISTS = %d;\n%s"
        "    template <class Self, class Step> HF_INLINE void each(Self &other, Step step) {%s }\n};\n\n",
        heading, members.length > 0, hf_text_string(&members), hf_text_string(&steps));
}

static void print_types(emitter *e) {
    emit_packs(e, "KeptInputs", HF_SCOPE_KEPT, false);
    emit_packs(e, "KeptOutputs", HF_SCOPE_KEPT, true);
    emit_packs(e, "Inputs", HF_SCOPE_BODY, false);
    emit_packs(e, "Outputs", HF_SCOPE_BODY, true);
    emit_packs(e, "CrossingOutputs", HF_SCOPE_ACROSS, true);
    hf_text_append(&e->hooks, "struct Held {\n");
    for (ir_value value = 0; value < value_count(e); value++)
        if (is_held(e, value))
            hf_text_printf(&e->hooks, "    %s v%d;\n", emit_type(e, value), value);
    hf_text_append(&e->hooks, "};\n\ntemplate <int PASS> struct Totals {};\n\n");
    for (int pass = 0; pass < e->schedule->passes.count; pass++)
        print_totals(e, hf_arena_printf(e->arena, "template <> struct Totals<%d>", pass),
                     reduces_at(e, HF_LEVEL_KEPT, pass));
    print_totals(e, "struct RunTotals", reduces_at(e, HF_LEVEL_ELEMENT, 0));
    print_totals(e, "struct CrossingTotals", reduces_at(e, HF_LEVEL_CROSSING, 0));
}

static void print_derive(emitter *e, int pass) {
    const char **given = held_before(e, pass);
    give_results(e, "totals", reduces_at(e, HF_LEVEL_KEPT, pass - 1), given);
    bool *is_needed = emit_flags(e);
    for (ir_value value = 0; value < value_count(e); value++)
        is_needed[value] = level(e, value) == HF_LEVEL_KEPT && e->schedule->passes.first[value] == pass &&
                           !ir_is_tuple(ir_at(e->program, value));
    emit_values(e, is_needed, given);
    for (ir_value value = 0; value < value_count(e); value++)
        if (is_held(e, value) && e->schedule->passes.first[value] == pass)
            hf_text_printf(&e->hooks, "    held.v%d = v%d;\n", value, value);
}

/* Loads that all rows share come from a cache, so they can wait for their pass and save registers till then.
 */
static bool *loads_of(const emitter *e, int pass) {
    ir_value carried = e->schedule->passes.carried;
    bool *is_needed = work_of(e, pass), *is_given = emit_flags(e);
    for (ir_value value = 0; value < value_count(e); value++) {
        is_given[value] =
            (level(e, value) == HF_LEVEL_KEPT && !is_needed[value]) || (value == carried && pass > 0);
        is_needed[value] |= value == carried && pass == 0;
        if (pass == AHEAD)
            is_needed[value] = e->schedule->passes.loads_all_at_once || hf_is_streamed(e->schedule, value);
    }
    if (pass != AHEAD)
        ir_mark_needed(e->program, is_given, is_needed);
    return is_needed;
}

static void print_load(emitter *e, int pass) {
    bool *is_loaded = loads_of(e, pass);
    for (int earlier = AHEAD; earlier < pass && e->schedule->passes.is_resident; earlier++) {
        const bool *was_loaded = loads_of(e, earlier);
        for (ir_value value = 0; value < value_count(e); value++)
            is_loaded[value] &= !was_loaded[value];
    }
    emit_loads(e, HF_SCOPE_BODY, is_loaded);
}

static void print_compute(emitter *e, int pass) {
    const char **given = held_before(e, pass + 1);
    bool *is_needed = work_of(e, pass);
    for (ir_value value = 0; value < value_count(e); value++) {
        if (is_per_run(e, value)) {
            given[value] = hf_arena_printf(e->arena, "run.v%d", value);
            is_needed[value] = false;
        }
    }
    ir_value carried = pass == 0 ? e->schedule->passes.carried : IR_NONE;
    if (carried != IR_NONE)
        is_needed[carried] = true;
    emit_values(e, is_needed, given);
    if (carried != IR_NONE)
        hf_text_printf(&e->hooks, "    out.carried.set(e, v%d);\n", carried);
}

static void print_store(emitter *e, int pass) {
    emit_stores(e, HF_SCOPE_BODY, work_of(e, pass));
}

static void begin_hook(emitter *e, const char *signature) {
    hf_text_printf(&e->hooks, "template <int WIDTH>\nHF_INLINE void %s {\n", signature);
}

static void print_for_each_pass(emitter *e, const char *signature, int first, int count,
                                void (*print)(emitter *, int)) {
    hf_text_printf(&e->hooks, "template <int PASS, int WIDTH>\nHF_INLINE void %s {\n", signature);
    for (int pass = first; pass < count; pass++) {
        hf_text_printf(&e->hooks, "  if constexpr (PASS == %d) {\n", pass);
        print(e, pass);
        hf_text_append(&e->hooks, "  }\n");
    }
    hf_text_append(&e->hooks, "}\n\n");
}

static void print_kept_hooks(emitter *e, const char *row) {
    begin_hook(e, hf_arena_printf(e->arena, "load_kept(const Args &args, %s, KeptInputs<WIDTH> &in)", row));
    emit_loads(e, HF_SCOPE_KEPT, NULL);
    hf_text_append(&e->hooks, "}\n\n");
    print_for_each_pass(
        e,
        "derive(const Args &args, const KeptInputs<WIDTH> &in, int e, const Totals<PASS - 1> &totals, "
        "Held &held, KeptOutputs<WIDTH> &out)",
        0, e->schedule->passes.count + 1, print_derive);
    begin_hook(e, hf_arena_printf(
                      e->arena,
                      "store_kept(const Args &args, %s, index_t split, const KeptOutputs<WIDTH> &out)", row));
    emit_stores(e, HF_SCOPE_KEPT, NULL);
    hf_text_append(&e->hooks, "}\n\n");
}

static void print_run_hooks(emitter *e) {
    const char **given = held_before(e, e->schedule->passes.count);
    begin_hook(
        e,
        "total_run(const Args &args, const Held &held, const Inputs<WIDTH> &in, int e, RunTotals &totals)");
    emit_values(e, reduces_at(e, HF_LEVEL_ELEMENT, 0), given);

    hf_text members = {.arena = e->arena}, results = {.arena = e->arena};
    bool *is_needed = emit_flags(e);
    for (ir_value value = 0; value < value_count(e); value++) {
        is_needed[value] = is_per_run(e, value);
        if (is_needed[value] && ir_at(e->program, value)->opcode != IR_STORE) {
            hf_text_printf(&members, " %s v%d;", emit_type(e, value), value);
            hf_text_printf(&results, "    run.v%d = v%d;\n", value, value);
        }
    }
    hf_text_printf(&e->hooks, "}\n\nstruct Run {%s };\n\n", hf_text_string(&members));
    begin_hook(e, "derive_run(const Args &args, const Held &held, const Inputs<WIDTH> &in, const RunTotals "
                  "&totals, Run &run, "
                  "Outputs<WIDTH> &out, int e = 0)");
    give_results(e, "totals", reduces_at(e, HF_LEVEL_ELEMENT, 0), given);
    emit_values(e, is_needed, given);
    hf_text_printf(&e->hooks, "%s}\n\n", hf_text_string(&results));
}

static void print_crossing_hooks(emitter *e, const char *place) {
    const char **given = HF_NEW(e->arena, const char *, value_count(e));
    give_results(e, "crossing", reduces_at(e, HF_LEVEL_CROSSING, 0), given);
    bool *is_needed = emit_find_stores(e);
    for (ir_value value = 0; value < value_count(e); value++)
        is_needed[value] &= level(e, value) == HF_LEVEL_CROSSING;
    begin_hook(e, "finish_crossing(const CrossingTotals &crossing, int e, CrossingOutputs<WIDTH> &out)");
    emit_values(e, is_needed, given);
    hf_text_append(&e->hooks, "}\n\n");
    begin_hook(e,
               hf_arena_printf(
                   e->arena,
                   "store_crossing(const Args &args, index_t split, %s, const CrossingOutputs<WIDTH> &out)",
                   place));
    emit_stores(e, HF_SCOPE_ACROSS, NULL);
    hf_text_append(&e->hooks, "}\n\n");
}

static void print_row_hooks(emitter *e) {
    const hf_domain *domain = &e->schedule->region.domain;
    const hf_access *leader = e->schedule->vectors[HF_SCOPE_BODY].leader;
    hf_text_append(&e->hooks,
                   "HF_INLINE index_t row_start(const Args &args, index_t kept, index_t reduced = 0) {\n");
    const char *start = leader ? emit_offset(e, leader) : "0";
    hf_text_printf(&e->hooks,
                   "    return %s;\n}\n\nHF_INLINE index_t row_length(const Args &args, index_t kept) {\n",
                   start);
    int64_t short_run = domain->run_length ? domain->shape.dims[domain->run_axis] % domain->run_length : 0;
    if (short_run) {
        const char *per_run = emit_index_argument(e, "kept_per_run", e->schedule->passes.kept_per_run);
        const char *runs = emit_index_argument(e, "runs", hf_domain_runs(domain).dims[domain->run_axis]);
        hf_text_printf(&e->hooks, "    if ((kept / %s + 1) %% %s == 0) return %s;\n", per_run, runs,
                       emit_index_argument(e, "short_run", short_run));
    }
    hf_text_append(&e->hooks, "    return args.reduced_size;\n}\n\n");
}

void emit_pass_hooks(emitter *e, const char *row, const char *place) {
    int passes = e->schedule->passes.count;
    const char *indices = hf_arena_printf(e->arena, "const Args &args, %s, %s", row, place);
    print_types(e);
    print_kept_hooks(e, row);
    print_for_each_pass(e, hf_arena_printf(e->arena, "load(%s, Inputs<WIDTH> &in)", indices),
                        e->schedule->passes.is_resident ? AHEAD : 0, passes, print_load);
    print_run_hooks(e);
    print_for_each_pass(
        e,
        "compute(const Args &args, const Held &held, const Inputs<WIDTH> &in, int e, const Run &run, "
        "Totals<PASS> &totals, CrossingTotals &crossing, Outputs<WIDTH> &out)",
        0, passes, print_compute);
    print_for_each_pass(e, hf_arena_printf(e->arena, "store(%s, const Outputs<WIDTH> &out)", indices), 0,
                        passes, print_store);
    print_crossing_hooks(e, place);
}

void emit_reduction_hooks(emitter *e) {
    emit_pass_hooks(e, "index_t kept", "index_t reduced");
    print_row_hooks(e);
    hf_text_append(&e->hooks,
                   "HF_INLINE void prefetch_ahead(const Args &args, index_t kept, index_t reduced) {\n");
    if (e->schedule->region.domain.crossing_splits)
        emit_prefetches(e, HF_SCOPE_BODY, loads_of(e, AHEAD));
    hf_text_append(&e->hooks, "}\n\n");
}
