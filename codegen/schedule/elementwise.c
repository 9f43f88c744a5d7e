/* The schedule of templates/elementwise.hip: all axes as one index, in the order of the main output. Two
 * kinds of elementwise region are better served by other templates, and are passed on. */
#include "codegen/cost.h"
#include "codegen/schedule/schedule.h"

enum {
    GPU_THREADS = 128,
    /* Enough loads in flight to hide the memory's latency. */
    REGISTERS_IN_FLIGHT = 16,
    MOST_CHUNKS = 4,
    /* Work for one call of a host kernel, large enough that the call is not felt. */
    HOST_BLOCK_ELEMENTS = 8192,
    /* Per-column operands of this many bytes an element are worth holding, over this many rows a block. */
    HELD_BYTES = 16,
    HELD_ROWS = 128,
};

/* A large tensor that runs along another axis than the main one does. */
static const hf_access *find_across(const hf_schedule *s, const hf_access *main) {
    hf_layout layout = hf_access_layout(s, main);
    int inner = hf_inner_axis(&layout, s->region.domain.shape);
    for (int i = 0; i < s->accesses.count; i++) {
        const hf_access *access = &s->accesses.items[i];
        hf_layout other = hf_access_layout(s, access);
        int other_inner = hf_inner_axis(&other, s->region.domain.shape);
        if (other.weight == layout.weight && other_inner != inner &&
            hf_access_step(s, access, other_inner).stride == 1)
            return access;
    }
    return NULL;
}

/* The axes along which all the per-column operands stay the same, if there are enough of those operands, as
 * in a channels-last batchnorm. Loading them again for each vector would cost more than the tensors do. */
static ir_axes find_rows(const hf_schedule *s, const hf_access *main) {
    ir_shape shape = s->region.domain.shape;
    hf_layout layout = hf_access_layout(s, main);
    int inner = hf_inner_axis(&layout, shape), bytes = 0;
    ir_axes rows = ir_long_axes(shape);
    for (int i = 0; i < s->accesses.count; i++) {
        const ir_instruction *load = ir_at(s->region.program, s->accesses.items[i].value);
        if (load->shape.dims[inner] > 1 && !ir_same_shape(load->shape, shape)) {
            rows &= ~ir_long_axes(load->shape);
            bytes += hf_dtype_bytes(load->type);
        }
    }
    bool fills_chip = ir_elements(shape) * layout.element_bytes > (int64_t)hf_launch_cost(s->chip) / 4;
    bool has_rows = ir_elements(ir_collapse(shape, ~rows)) >= HELD_ROWS && shape.dims[inner] % 4 == 0;
    return bytes >= HELD_BYTES && fills_chip && has_rows ? rows : 0;
}

static int choose_chunks(const hf_schedule *s, int64_t vectors) {
    bool fills_chip = vectors >= (int64_t)s->chip->cores * GPU_THREADS * MOST_CHUNKS * 16;
    int registers = (int)hf_max(1, hf_loaded_registers(s, HF_SCOPE_BODY));
    int chunks = fills_chip ? hf_power_of_two(REGISTERS_IN_FLIGHT / registers, 1, MOST_CHUNKS) : 1;
    return hf_knob_or(s, HF_KNOB_CHUNKS, chunks);
}

static void schedule_one_index(hf_schedule *s, const hf_access *main) {
    hf_layout layout = hf_access_layout(s, main);
    hf_bundle_axes(s, HF_BUNDLE_POSITION, "position", ~0U, &layout);
    hf_choose_vector(s, HF_SCOPE_BODY, HF_BUNDLE_POSITION, main);
    hf_allow_edges(s, main);

    bool is_host = s->chip->vendor == HF_VENDOR_CPU;
    int width = s->vectors[HF_SCOPE_BODY].width;
    int64_t vectors = s->bundles[HF_BUNDLE_POSITION].size / width;
    int chunks = is_host ? 1 : choose_chunks(s, vectors), rounds = is_host ? HOST_BLOCK_ELEMENTS / width : 1;
    s->threads = is_host ? 1 : hf_block_threads(s, GPU_THREADS);
    s->blocks = hf_ceil_div(vectors, (int64_t)s->threads * chunks * rounds);
    hf_set_parameter(s, "VECTOR", width);
    hf_set_parameter(s, "CHUNKS", chunks);
    hf_set_parameter(s, "ROUNDS", rounds);
    hf_set_parameter(s, "HAS_EDGE", s->vectors[HF_SCOPE_BODY].has_edges);
}

void hf_schedule_elementwise(hf_schedule *s) {
    for (ir_value value = 0; value < s->region.program->instructions.count; value++)
        hf_add_access(s, HF_SCOPE_BODY, value);
    const hf_access *main = hf_main_access(s, HF_SCOPE_BODY, true);
    bool is_plain = !hf_has_packed_access(s);
    const hf_access *across = is_plain ? find_across(s, main) : NULL;
    ir_axes rows = is_plain && s->chip->vendor != HF_VENDOR_CPU ? find_rows(s, main) : 0;
    if (across) {
        s->region.domain.kind = HF_TRANSPOSITION;
        hf_schedule_transposition(s, main, across);
    } else if (rows) {
        /* A column reduction with no reduces holds them in registers. */
        hf_domain *domain = &s->region.domain;
        domain->kind = HF_REDUCTION;
        domain->reduced_axes = rows;
        domain->splits = HF_ANY_SPLITS;
        s->accesses.count = 0;
        hf_schedule_reduction(s);
    } else {
        schedule_one_index(s, main);
    }
}
