/* Prints loads and stores. A hook receives one index for each bundle, under the bundle's name, and is a
 * template over the WIDTH of its vector. */
#include "codegen/emit/emitter.h"

#include <inttypes.h>
#include <string.h>

typedef struct addressing {
    emitter *e;
    bool is_located[HF_MAX_BUNDLES]; /* whether the hook has split the bundle's index into coordinates */
    bool has_offsets;                /* whether it has them all in variables */
} addressing;

static const char *pack_width(const emitter *e, const hf_access *access) {
    return hf_vector_stride(e->schedule, access) || hf_vector_straddles(e->schedule, access) ? "WIDTH" : "1";
}

ir_value emit_stored_value(const emitter *e, ir_value store) {
    const hf_access *access = e->schedule->accesses.items;
    while (access->value != store)
        access++;
    ir_value value = ir_at(e->program, store)->operands[0];
    const ir_instruction *cast = ir_at(e->program, value);
    bool rounds_late = cast->opcode == IR_CAST && (cast->type == HF_FP8_E4M3 || cast->type == HF_FP8_E5M2) &&
                       ir_at(e->program, cast->operands[0])->type == HF_FLOAT &&
                       access->scope == HF_SCOPE_BODY && hf_vector_stride(e->schedule, access) == 1 &&
                       !hf_vector_straddles(e->schedule, access);
    return rounds_late ? cast->operands[0] : value;
}

void emit_packs(emitter *e, const char *name, int scope, bool of_stores) {
    hf_text_printf(&e->hooks, "template <int WIDTH> struct %s {\n", name);
    for (int i = 0; i < e->schedule->accesses.count; i++) {
        const hf_access *access = &e->schedule->accesses.items[i];
        if (access->scope == scope && hf_is_store(e->schedule, access) == of_stores && !access->guard)
            hf_text_printf(&e->hooks, "    Pack<%s, %s> v%d;\n",
                           emit_type(e, of_stores ? emit_stored_value(e, access->value) : access->value),
                           pack_width(e, access), access->value);
    }
    if (e->schedule->contraction && scope == HF_SCOPE_BODY && !of_stores)
        hf_text_append(&e->hooks, "    Pack<Total, WIDTH> sums[ACCUMULATORS];\n");
    if (scope == HF_SCOPE_BODY && !of_stores && ir_has_opcode(e->program, IR_WINNER))
        hf_text_append(&e->hooks, "    Pack<i32, WIDTH> winners;\n");
    if (scope >= HF_SCOPE_A && hf_guard_count(e->schedule, scope))
        hf_text_append(&e->hooks, "    bool is_present;\n    int count;\n");
    if (e->schedule->passes.carried != IR_NONE && scope == HF_SCOPE_BODY && of_stores)
        hf_text_append(&e->hooks, "    Pack<Total, WIDTH> carried;\n");
    hf_text_append(&e->hooks, "};\n\n");
}

/* Accesses with equal strides read the same argument, so that the compiler sees their offsets to be equal. */
static const char *stride(emitter *e, const hf_access *access, int bundle, int axis) {
    const hf_access *first = e->schedule->accesses.items;
    while (memcmp(first->steps[bundle], access->steps[bundle], sizeof access->steps[bundle]) != 0)
        first++;
    const char *name = hf_arena_printf(e->arena, "%s%d_stride%d", e->schedule->bundles[bundle].name, axis,
                                       (int)(first - e->schedule->accesses.items));
    return emit_index_argument(e, name, access->steps[bundle][axis].stride);
}

static const char *coordinate(addressing *a, int bundle, int axis) {
    const hf_bundle *of = &a->e->schedule->bundles[bundle];
    if (of->is_fixed) {
        int64_t inner = 1;
        for (int later = axis + 1; later < of->axis_count; later++)
            inner *= of->sizes[later];
        return hf_arena_printf(a->e->arena, "%s / %" PRId64 " %% %" PRId64, of->name, inner, of->sizes[axis]);
    }
    if (!a->is_located[bundle])
        hf_text_printf(&a->e->hooks, "    const auto %s_place = %s.locate(%s);\n", of->name,
                       emit_axes_argument(a->e, of), of->name);
    a->is_located[bundle] = true;
    return hf_arena_printf(a->e->arena, "%s_place.at[%d]", of->name, axis);
}

static bool is_ragged(const emitter *e, const hf_access *access) {
    return ir_is_ragged_access(e->program, ir_at(e->program, access->value));
}

static const char *ragged_start(emitter *e, const hf_access *access) {
    const ir_buffer *buffer = hf_access_buffer(e->schedule, access);
    const char *offsets = emit_offsets_argument(e, access);
    const char *step = emit_index_argument(e, hf_arena_printf(e->arena, "offset_stride%d", access->value),
                                           ir_list_stride(ir_buffer_at(e->program, buffer->offsets)));
    return hf_arena_printf(e->arena, "%s[batch * %s] * %s", offsets, step,
                           emit_index_argument(e, hf_arena_printf(e->arena, "multiplier%d", access->value),
                                               buffer->offset_multiplier));
}

static const char *numbered(emitter *e, const char *stem, const hf_access *access) {
    return hf_arena_printf(e->arena, "%s%d", stem, (int)(access - e->schedule->accesses.items));
}

static void add_term(hf_text *sum, const char *term) {
    hf_text_printf(sum, "%s%s", sum->length ? " + " : "", term);
}

static void add_steps(addressing *a, const hf_access *access, int bundle, hf_text *sum) {
    if (bundle == HF_BUNDLE_BATCH && is_ragged(a->e, access)) {
        add_term(sum, ragged_start(a->e, access));
        return;
    }
    const hf_bundle *along = &a->e->schedule->bundles[bundle];
    bool is_even = hf_walks_evenly(a->e->schedule, access, bundle);
    for (int axis = is_even && along->axis_count ? along->axis_count - 1 : 0; axis < along->axis_count;
         axis++) {
        hf_step step = access->steps[bundle][axis];
        if (!step.stride)
            continue;
        add_term(sum, is_even ? along->name : coordinate(a, bundle, axis));
        if (step.run)
            hf_text_printf(sum, " / %" PRId64, step.run);
        if (step.stride != 1)
            hf_text_printf(sum, " * %s", stride(a->e, access, bundle, axis));
    }
}

/* Counts from `anchor`, or from the access's origin if that is NULL. */
static const char *offset_along(addressing *a, const hf_access *access, unsigned bundles,
                                const char *anchor) {
    hf_text sum = {.arena = a->e->arena};
    if (anchor)
        add_term(&sum, anchor);
    for (int bundle = 0; bundle < HF_MAX_BUNDLES; bundle++)
        if (bundles >> bundle & 1)
            add_steps(a, access, bundle, &sum);
    if (access->origin && !anchor)
        add_term(&sum, emit_index_argument(a->e, numbered(a->e, "origin", access), access->origin));
    return sum.length ? sum.chars : "0";
}

static const char *offset(addressing *a, const hf_access *access) {
    unsigned anchored = a->e->anchored_bundles;
    return offset_along(a, access, ~anchored, anchored ? numbered(a->e, "anchor.at", access) : NULL);
}

void emit_anchor(emitter *e, int scope, unsigned bundles, const char *indices) {
    addressing a = {.e = e};
    hf_text values = {.arena = e->arena};
    hf_text_append(&e->hooks, "struct Anchor {\n");
    for (int i = 0; i < e->schedule->accesses.count; i++)
        if (e->schedule->accesses.items[i].scope == scope)
            hf_text_printf(&e->hooks, "    index_t at%d;\n", i);
    hf_text_printf(&e->hooks, "};\n\nHF_INLINE static Anchor anchor(const Args &args, %s) {\n", indices);
    for (int i = 0; i < e->schedule->accesses.count; i++)
        if (e->schedule->accesses.items[i].scope == scope)
            hf_text_printf(&values, "index_t(%s), ",
                           offset_along(&a, &e->schedule->accesses.items[i], bundles, NULL));
    hf_text_printf(&e->hooks, "    return {%s};\n}\n\n", hf_text_string(&values));
}

const char *emit_offset(emitter *e, const hf_access *access) {
    return offset(&(addressing){.e = e}, access);
}

static const char *limit(emitter *e, const hf_access *guard) {
    return emit_index_argument(e, numbered(e, "limit", guard), guard->guard->limit);
}

/* A coordinate below 0 wraps around, and so lies above its limit too. */
void emit_presence(emitter *e, int scope, emit_filter *is_chosen) {
    addressing a = {.e = e};
    hf_text tests = {.arena = e->arena};
    for (int i = 0; i < e->schedule->accesses.count; i++) {
        const hf_access *access = &e->schedule->accesses.items[i];
        if (access->scope != scope || !access->guard || (is_chosen && !is_chosen(e->schedule, access)))
            continue;
        const char *at = offset(&a, access);
        hf_text_printf(&tests, " & (index_t(%s) < %s)", at, limit(e, access));
    }
    hf_text_printf(&e->hooks, "    return true%s;\n", hf_text_string(&tests));
}

void emit_count(emitter *e, int scope) {
    const char *count = "WIDTH";
    for (int i = 0; i < e->schedule->accesses.count; i++) {
        const hf_access *access = &e->schedule->accesses.items[i];
        if (access->scope == scope && access->cuts_vectors)
            count = hf_arena_printf(e->arena, "op::min(index_t(WIDTH), %s - index_t(%s))", limit(e, access),
                                    emit_offset(e, access));
    }
    hf_text_printf(&e->hooks, "    return %s;\n", count);
}

void emit_coordinates(emitter *e, int count, const hf_access *const *guards) {
    addressing a = {.e = e};
    hf_text values = {.arena = e->arena};
    for (int i = 0; i < count; i++)
        hf_text_printf(&values, "%si32(%s)", i ? ", " : "", offset(&a, guards[i]));
    hf_text_printf(&e->hooks, "    return {{%s}};\n", values.chars);
}

static const hf_bundle *vector_bundle(const emitter *e, const hf_access *access) {
    return &e->schedule->bundles[e->schedule->vectors[access->scope].bundle];
}

/* The expression for the stride between the vector's elements. */
static const char *element_stride(emitter *e, const hf_access *access) {
    int64_t step = hf_vector_stride(e->schedule, access);
    if (step <= 1)
        return step ? "1" : "0";
    return stride(e, access, e->schedule->vectors[access->scope].bundle,
                  vector_bundle(e, access)->axis_count - 1);
}

/* Each element is located by itself, inside a function of its own index. */
static void print_straddling(emitter *e, const hf_access *access) {
    const char *index = vector_bundle(e, access)->name, *type = emit_type(e, access->value);
    bool is_store = hf_is_store(e->schedule, access);
    if (is_store)
        hf_text_printf(&e->hooks, "    distribute(%s, out.v%d, [&](index_t %s) {\n", index, access->value,
                       index);
    else
        hf_text_printf(&e->hooks, "    in.v%d = collect<%s, WIDTH>(%s, [&](index_t %s) {\n", access->value,
                       type, index, index);
    const char *place = emit_offset(e, access);
    if (hf_access_buffer(e->schedule, access))
        place = hf_arena_printf(e->arena, "%s%s[%s]", is_store ? "&" : "",
                                emit_pointer_argument(e, access->value), place);
    hf_text_printf(&e->hooks, "    return %s;\n    });\n", place);
}

static void print_load(addressing *a, const hf_access *access) {
    emitter *e = a->e;
    const ir_buffer *buffer = hf_access_buffer(e->schedule, access);
    const char *width = pack_width(e, access);
    const char *at = a->has_offsets ? hf_arena_printf(e->arena, "at%d", access->value) : offset(a, access);
    hf_text_printf(&e->hooks, "    in.v%d = ", access->value);
    if (!buffer) {
        hf_text_printf(&e->hooks, "count_from<%s, %s>(%s, %s);\n", emit_type(e, access->value), width, at,
                       element_stride(e, access));
        return;
    }
    const char *pointer = emit_pointer_argument(e, access->value);
    int alignment = hf_vector_alignment(e->schedule, access);
    if (ir_is_packed(buffer) && alignment)
        hf_text_printf(&e->hooks, "load_codes<%s, %d>(%s, %s);\n", width, alignment, pointer, at);
    else if (ir_is_packed(buffer))
        hf_text_printf(&e->hooks, "gather_codes<%s>(%s, %s, %s);\n", width, pointer, at,
                       element_stride(e, access));
    else if (hf_vector_stride(e->schedule, access) > 1)
        hf_text_printf(&e->hooks, "gather_pack<%s>(&%s[%s], %s);\n", width, pointer, at,
                       element_stride(e, access));
    else
        hf_text_printf(&e->hooks, "load_pack<%s, %d>(&%s[%s]);\n", width, alignment, pointer, at);
}

static void print_store(addressing *a, const hf_access *access) {
    emitter *e = a->e;
    const hf_domain *domain = &e->schedule->region.domain;
    const char *pointer = emit_pointer_argument(e, access->value), *at = offset(a, access);
    int value = access->value, alignment = hf_vector_alignment(e->schedule, access);
    hf_text_append(&e->hooks, is_ragged(e, access) ? "    if (is_live) " : "    ");
    if (domain->is_nested && access->scope == HF_SCOPE_BODY &&
        !ir_same_shape(ir_at(e->program, value)->shape, domain->shape))
        hf_text_printf(&e->hooks, "if (%s %% %d == 0) ", vector_bundle(e, access)->name, domain->run_length);
    if (ir_is_packed(hf_access_buffer(e->schedule, access)))
        hf_text_printf(&e->hooks, "store_codes<%d>(%s, %s, out.v%d);\n", alignment, pointer, at, value);
    else if (hf_vector_stride(e->schedule, access) > 1)
        hf_text_printf(&e->hooks, "scatter_pack(&%s[%s], %s, out.v%d);\n", pointer, at,
                       element_stride(e, access), value);
    else if (emit_stored_value(e, value) != ir_at(e->program, value)->operands[0])
        hf_text_printf(&e->hooks, "store_bytes<%d>(&%s[%s], round_pack<%s>(out.v%d));\n", alignment, pointer,
                       at, emit_type(e, value), value);
    else
        hf_text_printf(&e->hooks, "store_bytes<%d>(&%s[%s], out.v%d);\n", alignment, pointer, at, value);
}

static void print_copy(addressing *a, const hf_access *access) {
    const char *pointer = emit_pointer_argument(a->e, access->value), *at = offset(a, access);
    hf_text_printf(&a->e->hooks,
                   "    copy_async<%d>(place, &%s[%s], is_live ? count * sizeof(Element) : 0);\n",
                   hf_vector_alignment(a->e->schedule, access), pointer, at);
}

static void print_prefetch(addressing *a, const hf_access *access) {
    const char *pointer = emit_pointer_argument(a->e, access->value), *at = offset(a, access);
    hf_text_printf(&a->e->hooks, "    prefetch(&%s[%s]);\n", pointer, at);
}

static void print_offset(addressing *a, const hf_access *access) {
    const char *at = offset(a, access);
    hf_text_printf(&a->e->hooks, "    const index_t at%d = %s;\n", access->value, at);
}

static void print_each(addressing a, int scope, const bool *is_chosen, bool of_stores,
                       void (*print)(addressing *, const hf_access *)) {
    emitter *e = a.e;
    for (int i = 0; i < e->schedule->accesses.count; i++) {
        const hf_access *access = &e->schedule->accesses.items[i];
        if (access->scope != scope || hf_is_store(e->schedule, access) != of_stores || access->description ||
            access->guard || (is_chosen && !is_chosen[access->value]))
            continue;
        if (hf_vector_straddles(e->schedule, access))
            print_straddling(e, access);
        else
            print(&a, access);
    }
}

void emit_loads(emitter *e, int scope, const bool *is_chosen) {
    print_each((addressing){.e = e}, scope, is_chosen, false, print_load);
}

/* Offsets that come before the test share their arithmetic with those of the neighbours. */
void emit_guarded_loads(emitter *e, int scope, const char *condition) {
    print_each((addressing){.e = e}, scope, NULL, false, print_offset);
    hf_text_printf(&e->hooks, "    if (!%s) return;\n", condition);
    print_each((addressing){.e = e, .has_offsets = true}, scope, NULL, false, print_load);
}

void emit_stores(emitter *e, int scope, const bool *is_chosen) {
    print_each((addressing){.e = e}, scope, is_chosen, true, print_store);
}

void emit_prefetches(emitter *e, int scope, const bool *is_chosen) {
    addressing a = {.e = e};
    for (int i = 0; i < e->schedule->accesses.count; i++) {
        const hf_access *access = &e->schedule->accesses.items[i];
        if (access->scope == scope && (!is_chosen || is_chosen[access->value]) &&
            ir_at(e->program, access->value)->opcode == IR_LOAD &&
            !ir_is_packed(hf_access_buffer(e->schedule, access)))
            print_prefetch(&a, access);
    }
}

void emit_async_copy(emitter *e, int scope) {
    print_each((addressing){.e = e}, scope, NULL, false, print_copy);
}

void emit_moves(emitter *e, int scope, const char *suffix, const char *types, const char *indices) {
    hf_text_printf(
        &e->hooks,
        "template <int WIDTH>\nHF_INLINE void load%s(const Args &args, %s, %sInputs<WIDTH> &in) {\n", suffix,
        indices, types);
    emit_loads(e, scope, NULL);
    hf_text_printf(&e->hooks,
                   "}\n\ntemplate <int WIDTH>\nHF_INLINE void store%s(const Args &args, %s, const "
                   "%sOutputs<WIDTH> &out) {\n",
                   suffix, indices, types);
    emit_stores(e, scope, NULL);
    hf_text_append(&e->hooks, "}\n\n");
}
