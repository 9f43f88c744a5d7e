/* Spreads a reduction over threads. The aim is that each thread holds its share of a row in registers, so
 * that memory is read once, and that a core has enough such threads to keep its loads in flight. */
#include "codegen/cost.h"
#include "codegen/schedule/reduction.h"

enum {
    /* What a thread takes of a row at once: as a rule, and where the row would not fit otherwise. */
    ROW_ELEMENTS = 32,
    LONG_ROW_ELEMENTS = 64,
    /* Across passes, each chunk also keeps its address. */
    MOST_CHUNKS = 16,
    LEAST_ROW_THREADS = 128,
    CLUSTER_THREADS = 256,
    MOST_THREADS = 512,
    COLUMN_THREADS = 256,
    MOST_COLUMN_LANES = 32,
    LEAST_COLUMN_CHUNKS = 4,
    MOST_COLUMN_CHUNKS = 8,
    COLUMN_LOAD_REGISTERS = 16,
    /* What loads and totals may take of a thread's registers, so that a core still holds several blocks. */
    LOAD_REGISTERS = 40,
    STATE_REGISTERS = 48,
    COLUMN_SHARED_BYTES = 32 << 10,
    MAILBOX_BYTES = 16,
};

/* The registers that the totals and the kept values which the body uses take, for each kept position. */
static int state_registers(const hf_schedule *s) {
    const ir_program *p = s->region.program;
    bool *is_held = HF_NEW(p->arena, bool, p->instructions.count);
    int bytes = 2 * hf_totals_bytes(s, HF_LEVEL_KEPT);
    for (ir_value value = 0; value < p->instructions.count; value++) {
        const ir_instruction *instruction = ir_at(p, value);
        bool is_in_body = s->passes.levels[value] != HF_LEVEL_KEPT || instruction->opcode == IR_REDUCE;
        for (int i = 0; i < instruction->operand_count && is_in_body; i++)
            is_held[instruction->operands[i]] = true;
    }
    for (ir_value value = 0; value < p->instructions.count; value++)
        if (is_held[value] && s->passes.levels[value] == HF_LEVEL_KEPT &&
            ir_long_axes(ir_at(p, value)->shape))
            bytes += (int)hf_max(4, hf_dtype_bytes(ir_at(p, value)->type));
    return bytes / 4;
}

bool hf_has_thread_per_element(const hf_schedule *s) {
    return s->chip->vendor != HF_VENDOR_CPU && s->bundles[HF_BUNDLE_REDUCED].size <= MOST_THREADS &&
           s->bundles[HF_BUNDLE_KEPT].size <= 2L * s->chip->cores;
}

bool hf_crossed_rows_keep_their_edges(const hf_schedule *s) {
    int lanes = hf_crossing_lanes(s->bundles[HF_BUNDLE_REDUCED].size);
    bool has_block_per_row = lanes >= hf_knob_or(s, HF_KNOB_THREADS, HF_CROSSING_THREADS);
    bool has_bytes = false;
    for (int i = 0; i < s->accesses.count; i++)
        has_bytes |= hf_dtype_bytes(ir_at(s->region.program, s->accesses.items[i].value)->type) == 1;
    return has_block_per_row && s->bundles[HF_BUNDLE_KEPT].axis_count == 1 &&
           s->region.domain.crossing_splits % (has_bytes ? 16 : 8) == 0;
}

bool hf_is_streamed(const hf_schedule *s, ir_value load) {
    const hf_domain *domain = &s->region.domain;
    ir_axes axes = ir_long_axes(ir_at(s->region.program, load)->shape),
            kept = ir_long_axes(domain->shape) & ~domain->reduced_axes;
    return (axes & kept) || !kept || (domain->run_length && !domain->is_nested);
}

static int chunks_for(const hf_schedule *s, int elements) {
    int registers = 0;
    for (int i = 0; i < s->accesses.count; i++) {
        const hf_access *access = &s->accesses.items[i];
        if (access->scope == HF_SCOPE_BODY && !hf_is_store(s, access) && hf_is_streamed(s, access->value))
            registers += hf_vector_registers(s, access);
    }
    int64_t chunks =
        hf_min(elements / s->vectors[HF_SCOPE_BODY].width, LOAD_REGISTERS / hf_max(1, registers));
    return hf_knob_or(s, HF_KNOB_CHUNKS,
                      (int)hf_max(1, hf_min(chunks, s->passes.count > 1 ? MOST_CHUNKS : ROW_ELEMENTS)));
}

/* Few distinct counts make few distinct kernels. */
static int round_chunks(int64_t chunks) {
    return chunks <= 6 ? (int)chunks : (int)hf_ceil_div(chunks, 2) * 2;
}

static int column_shared_bytes(const hf_schedule *s, int column_lanes, int row_lanes, hf_level level) {
    int64_t groups = row_lanes / hf_max(1, s->chip->wave_size / column_lanes);
    return groups > 1
               ? (int)groups * column_lanes * s->vectors[HF_SCOPE_BODY].width * hf_totals_bytes(s, level)
               : 0;
}

/* Divides a row's lanes into the blocks of a cluster, or gathers several short rows into a block. */
static hf_arrangement form_blocks(const hf_schedule *s, int lanes, int block, int most_cluster) {
    block = hf_block_threads(s, block);
    int cluster =
        (int)hf_max(lanes / MOST_THREADS,
                    hf_min(most_cluster, hf_knob_or(s, HF_KNOB_CLUSTER,
                                                    lanes > MOST_THREADS ? lanes / CLUSTER_THREADS : 1)));
    cluster = (int)hf_max(1, hf_min(cluster, lanes / s->chip->wave_size));
    return (hf_arrangement){.kept_lanes = cluster > 1 ? 1 : (int)hf_max(1, block / lanes),
                            .reduced_lanes = lanes,
                            .cluster = cluster};
}

static hf_arrangement arrange_whole_rows(hf_schedule *s, int64_t vectors, int least_lanes) {
    const hf_domain *domain = &s->region.domain;
    int64_t rows = s->bundles[HF_BUNDLE_KEPT].size * domain->splits;
    /* With few rows latency decides, so each row gets all the threads that it can use. */
    bool has_few_rows = rows <= 2L * s->chip->cores;
    int most_cluster =
        domain->splits == 1 && (s->passes.count > 1 || has_few_rows) ? s->chip->most_cluster : 1;
    int chunks = chunks_for(s, ROW_ELEMENTS);
    if (vectors > (int64_t)chunks * MOST_THREADS && s->passes.count > 1)
        chunks = chunks_for(s, LONG_ROW_ELEMENTS);

    int lanes = hf_power_of_two(hf_ceil_div(vectors, chunks), least_lanes, MOST_THREADS * most_cluster);
    if (has_few_rows && !s->knobs.values[HF_KNOB_CHUNKS]) {
        int least = vectors > s->chip->wave_size ? LEAST_ROW_THREADS : s->chip->wave_size;
        int spread =
            hf_power_of_two(hf_min(s->chip->cores / rows, vectors / MOST_THREADS / 2), 1, most_cluster);
        lanes = (int)hf_max(lanes, hf_power_of_two(vectors, least, MOST_THREADS * spread));
    }
    hf_arrangement threads = form_blocks(s, lanes, LEAST_ROW_THREADS, most_cluster);
    int64_t needed = hf_ceil_div(vectors, lanes);
    threads.chunks = needed <= chunks ? round_chunks(needed) : chunks_for(s, ROW_ELEMENTS);
    return threads;
}

/* A thread also holds a total for each of its elements, so it takes fewer, and the row must fit. */
static hf_arrangement arrange_crossed_rows(hf_schedule *s, int64_t vectors, int least_lanes) {
    int lanes = (int)hf_max(least_lanes, hf_crossing_lanes(s->bundles[HF_BUNDLE_REDUCED].size));
    hf_arrangement threads = form_blocks(s, lanes, HF_CROSSING_THREADS, s->chip->most_cluster);
    threads.chunks = round_chunks(hf_ceil_div(vectors, lanes));
    while (threads.kept_lanes > 1 &&
           column_shared_bytes(s, lanes, threads.kept_lanes, HF_LEVEL_CROSSING) > COLUMN_SHARED_BYTES)
        threads.kept_lanes /= 2;
    if (threads.kept_lanes > 1)
        threads.shared_bytes = column_shared_bytes(s, lanes, threads.kept_lanes, HF_LEVEL_CROSSING);
    return threads;
}

hf_arrangement hf_arrange_rows(hf_schedule *s) {
    const hf_domain *domain = &s->region.domain;
    hf_vector *vector = &s->vectors[HF_SCOPE_BODY];
    int64_t length = hf_ceil_div(s->bundles[HF_BUNDLE_REDUCED].size, domain->splits);
    if (vector->width == 2 && hf_has_thread_per_element(s) && !hf_has_packed_access(s) && !domain->run_length)
        vector->width = 1;
    while (domain->crossing_splits && !vector->has_edges && vector->width > 4 &&
           MOST_THREADS * vector->width * hf_totals_bytes(s, HF_LEVEL_CROSSING) > COLUMN_SHARED_BYTES)
        vector->width /= 2;

    int64_t vectors = vector->has_edges ? length / vector->width : hf_ceil_div(length, vector->width);
    /* Enough to fill a cache line, to take the edges at once, and to hold a nested run. */
    int least_lanes = (int)hf_max(hf_power_of_two(vectors, 1, 8), vector->has_edges ? 2L * vector->width : 1);
    least_lanes = (int)hf_max(least_lanes, domain->is_nested ? domain->run_length / vector->width : 1);
    hf_arrangement threads =
        (domain->crossing_splits ? arrange_crossed_rows : arrange_whole_rows)(s, vectors, least_lanes);
    if (threads.reduced_lanes > s->chip->wave_size) {
        int64_t waves = (int64_t)threads.kept_lanes * threads.reduced_lanes / s->chip->wave_size;
        threads.shared_bytes =
            (int)hf_max(threads.shared_bytes,
                        MAILBOX_BYTES + 2 * hf_ceil_div(waves * hf_totals_bytes(s, HF_LEVEL_KEPT), 16) * 16);
    }
    return threads;
}

hf_arrangement hf_arrange_columns(hf_schedule *s) {
    hf_vector *vector = &s->vectors[HF_SCOPE_BODY];
    int block = hf_block_threads(s, COLUMN_THREADS);
    int least_width = hf_has_packed_access(s) ? 4 : 1;
    /* An AMD lane may have more registers, which are better spent on keeping the accesses wide. */
    int state_limit = s->chip->vendor == HF_VENDOR_AMD ? 2 * STATE_REGISTERS : STATE_REGISTERS;
    while (vector->width > least_width &&
           (vector->width * state_registers(s) > state_limit ||
            block * vector->width * hf_totals_bytes(s, HF_LEVEL_KEPT) > COLUMN_SHARED_BYTES))
        vector->width /= 2;
    while (block * vector->width * hf_totals_bytes(s, HF_LEVEL_KEPT) > COLUMN_SHARED_BYTES &&
           block > s->chip->wave_size)
        block /= 2;
    int64_t columns = s->bundles[HF_BUNDLE_KEPT].size / vector->width, splits = s->region.domain.splits;
    int64_t length = hf_ceil_div(s->bundles[HF_BUNDLE_REDUCED].size, hf_max(1, splits));

    int kept_lanes = hf_power_of_two(columns, 1, MOST_COLUMN_LANES);
    while (splits != HF_ANY_SPLITS && kept_lanes > 1 &&
           hf_ceil_div(columns, kept_lanes) * splits < s->chip->cores)
        kept_lanes /= 2;
    int wanted = hf_power_of_two(COLUMN_LOAD_REGISTERS / hf_max(1, hf_loaded_registers(s, HF_SCOPE_BODY)),
                                 LEAST_COLUMN_CHUNKS, MOST_COLUMN_CHUNKS);
    int chunks = chunks_for(s, wanted * vector->width);
    int lanes = hf_power_of_two(hf_ceil_div(length, chunks), 1, block / kept_lanes);
    return (hf_arrangement){block / lanes, lanes, chunks, 1,
                            column_shared_bytes(s, block / lanes, lanes, HF_LEVEL_KEPT)};
}
