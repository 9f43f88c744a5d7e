/* How many neighbouring elements a thread takes, and how wide an instruction each access may use for them. */
#include "codegen/cost.h"
#include "codegen/schedule/schedule.h"

enum {
    WIDEST_VECTOR = 16,
    /* So many 4- or 6-bit elements fill whole bytes. */
    PACKED_GROUP = 4,
    /* Edges pay from this many vectors on. */
    LEAST_VECTORS_BETWEEN_EDGES = 32,
};

bool hf_vector_straddles(const hf_schedule *s, const hf_access *access) {
    hf_vector vector = s->vectors[access->scope];
    return vector.has_edges &&
           (!hf_walks_evenly(s, access, vector.bundle) || hf_inner_step(s, access, vector.bundle).run);
}

int64_t hf_vector_stride(const hf_schedule *s, const hf_access *access) {
    hf_vector vector = s->vectors[access->scope];
    hf_step step = hf_inner_step(s, access, vector.bundle);
    return vector.width > 1 && !step.run ? step.stride : 0;
}

int hf_vector_alignment(const hf_schedule *s, const hf_access *access) {
    const ir_buffer *buffer = hf_access_buffer(s, access);
    hf_vector vector = s->vectors[access->scope];
    int64_t bits =
        ir_is_packed(buffer) ? hf_dtype_describe(buffer->type)->bits : 8 * hf_dtype_bytes(buffer->type);
    if (hf_vector_stride(s, access) != 1 || hf_vector_straddles(s, access))
        return (int)bits / 8;
    /* The lowest bit that is set in any of the distances between vectors. */
    int64_t distances =
        8L * (HF_WIDEST_ACCESS_BYTES | buffer->alignment) | vector.width * bits | access->origin % 256 * bits;
    for (int bundle = 0; bundle < HF_MAX_BUNDLES; bundle++) {
        int axes = s->bundles[bundle].axis_count;
        if (bundle == vector.bundle)
            axes = vector.has_edges ? 0 : axes - 1;
        for (int axis = 0; axis < axes; axis++) {
            hf_step step = access->steps[bundle][axis];
            int64_t shift = vector.leader ? vector.leader->steps[bundle][axis].stride : 0;
            distances |= (step.run ? step.stride | shift : step.stride - shift) % 256 * bits;
        }
    }
    return (int)(distances & -distances) / 8;
}

/* A vector fills an access of the narrowest large tensor, unless the widest would then need more than two. */
static int widest_vector(const hf_schedule *s, int scope, const hf_access *main) {
    hf_layout large = hf_access_layout(s, main);
    int64_t narrowest = large.element_bytes, widest = large.element_bytes;
    for (int i = 0; i < s->accesses.count; i++) {
        hf_layout other = hf_access_layout(s, &s->accesses.items[i]);
        if (s->accesses.items[i].scope == scope && other.weight == large.weight) {
            narrowest = hf_min(narrowest, other.element_bytes);
            widest = hf_max(widest, other.element_bytes);
        }
    }
    int64_t width = hf_min(HF_WIDEST_ACCESS_BYTES / narrowest, HF_WIDEST_ACCESS_BYTES / widest * 2);
    return s->chip->vendor == HF_VENDOR_CPU ? WIDEST_VECTOR : (int)width;
}

int hf_fitting_width(const hf_schedule *s, int scope, int bundle) {
    const hf_bundle *along = &s->bundles[bundle];
    int64_t lengths = WIDEST_VECTOR | (along->axis_count ? along->sizes[along->axis_count - 1] : 1);
    for (int i = 0; i < s->accesses.count; i++) {
        const hf_access *access = &s->accesses.items[i];
        hf_step step = hf_inner_step(s, access, bundle);
        /* A vector is absent as a whole, and runs forward. */
        if (access->scope == scope)
            lengths |=
                step.run | (step.stride < 0 || (step.stride && access->guard && !access->cuts_vectors));
    }
    bool is_along_runs = s->contraction ? scope == HF_SCOPE_BODY : bundle == HF_BUNDLE_REDUCED;
    if (is_along_runs && s->region.domain.run_length)
        lengths |= s->region.domain.run_length | s->region.domain.shape.dims[s->region.domain.run_axis];
    return (int)(lengths & -lengths);
}

int hf_narrowest_vector(const hf_schedule *s, int fitting) {
    return hf_has_packed_access(s) ? (int)hf_min(fitting, PACKED_GROUP) : 1;
}

void hf_choose_vector(hf_schedule *s, int scope, int bundle, const hf_access *main) {
    hf_vector *vector = &s->vectors[scope];
    int fitting = hf_fitting_width(s, scope, bundle);
    int64_t wanted = hf_min(widest_vector(s, scope, main), hf_knob_or(s, HF_KNOB_VECTOR, WIDEST_VECTOR));
    *vector = (hf_vector){.bundle = bundle, .width = (int)hf_min(fitting, wanted)};
    /* A vector that takes many narrow accesses coalesces worse than the same elements spread over lanes. */
    if (main && s->chip->vendor != HF_VENDOR_CPU && !ir_is_packed(hf_access_buffer(s, main))) {
        int alignment = hf_vector_alignment(s, main);
        if (alignment < HF_WIDEST_ACCESS_BYTES)
            vector->width = alignment / hf_dtype_bytes(hf_access_buffer(s, main)->type);
    }
    vector->width = (int)hf_max(vector->width, hf_narrowest_vector(s, fitting));
}

int hf_fit_kept_vector(const hf_schedule *s, int width) {
    int64_t lengths = width | hf_fitting_width(s, HF_SCOPE_KEPT, HF_BUNDLE_KEPT) | s->passes.kept_per_run;
    return (int)(lengths & -lengths);
}

void hf_allow_edges(hf_schedule *s, const hf_access *main) {
    if (!main || s->region.domain.has_nest)
        return;
    hf_vector *vector = &s->vectors[main->scope], plain = *vector;
    bool is_host = s->chip->vendor == HF_VENDOR_CPU;
    int widest =
        (int)hf_min(widest_vector(s, main->scope, main), hf_knob_or(s, HF_KNOB_VECTOR, WIDEST_VECTOR));
    int least_vectors = !is_host ? LEAST_VECTORS_BETWEEN_EDGES : s->contraction ? 1 : 2;
    if (2 * plain.width >= widest || hf_has_packed_access(s) || s->region.domain.run_length ||
        s->bundles[plain.bundle].size < (int64_t)widest * least_vectors)
        return;
    *vector = (hf_vector){plain.bundle, widest, true, is_host ? NULL : main};
    bool has_runs = false;
    for (int bundle = 0; bundle < HF_MAX_BUNDLES; bundle++)
        for (int axis = 0; axis < s->bundles[bundle].axis_count; axis++)
            has_runs |= main->steps[bundle][axis].run != 0;
    if (has_runs || hf_vector_stride(s, main) != 1 || hf_vector_straddles(s, main) ||
        (!is_host && hf_vector_alignment(s, main) < HF_WIDEST_ACCESS_BYTES))
        *vector = plain;
}

int hf_vector_registers(const hf_schedule *s, const hf_access *access) {
    int64_t count =
        hf_vector_stride(s, access) || hf_vector_straddles(s, access) ? s->vectors[access->scope].width : 1;
    return (int)hf_ceil_div(count * hf_dtype_bytes(ir_at(s->region.program, access->value)->type), 4);
}

int hf_loaded_registers(const hf_schedule *s, int scope) {
    int registers = 0;
    for (int i = 0; i < s->accesses.count; i++)
        if (s->accesses.items[i].scope == scope && !hf_is_store(s, &s->accesses.items[i]) &&
            !s->accesses.items[i].guard)
            registers += hf_vector_registers(s, &s->accesses.items[i]);
    return registers;
}
