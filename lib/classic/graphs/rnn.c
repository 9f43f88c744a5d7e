#include "lib/classic/graphs/draft.h"
#include "lib/classic/graphs/rnn_cells.h"

typedef struct builder {
    classic_draft *draft;
    hf_sketch *s;
    const rnn_request *r;
    rnn_cell_facts cell;
} builder;

static builder begin(classic_draft *draft, const rnn_request *r) {
    draft->sketch.compute_type = classic_dtype(rnn_wide_type(r->type));
    return (builder){draft, &draft->sketch, r, rnn_facts_of(r->cell)};
}

static bool is_given(const builder *b, rnn_slot slot) {
    return b->r->given >> slot & 1;
}

/* Steps and parameters start at multiples of H elements. Saying so spares a plan its second variant. */
static hf_tensor array_in(const builder *b, rnn_slot slot) {
    const rnn_request *r = b->r;
    const hf_dtype data = classic_dtype(r->type), wide = b->s->compute_type;
    const int64_t rows = r->rows, hidden = r->hidden, gates = b->cell.gates * hidden;
    const struct {
        const char *name;
        hf_dtype type;
        int64_t rows, columns;
    } arrays[RNN_SLOT_COUNT] = {[RNN_MATRIX] = {"weights", data, gates, r->width},
                                [RNN_SECOND_MATRIX] = {"reverse weights", data, gates, r->width},
                                [RNN_BIAS] = {"bias", data, 1, gates},
                                [RNN_INPUT] = {"input", data, rows, r->width},
                                [RNN_OUTPUT] = {"output", data, rows, hidden},
                                [RNN_MASK] = {"mask", HF_BOOLEAN, rows, r->width},
                                [RNN_PROJECTED] = {"projected input", wide, rows, gates},
                                [RNN_SAVED] = {"saved gates", wide, rows, b->cell.saved * hidden},
                                [RNN_H] = {"h", data, rows, hidden},
                                [RNN_C] = {"c", wide, rows, hidden},
                                [RNN_CARRIED_H] = {"carried h", data, rows, hidden},
                                [RNN_CARRIED_C] = {"carried c", wide, rows, hidden},
                                [RNN_NEXT_H] = {"next h", data, rows, hidden},
                                [RNN_NEXT_C] = {"next c", wide, rows, hidden},
                                [RNN_OUTER_H] = {"hidden state", data, rows, hidden},
                                [RNN_OUTER_C] = {"cell state", data, rows, hidden},
                                [RNN_D_GATES] = {"gates' gradient", data, rows, gates},
                                [RNN_SECOND_D_GATES] = {"reverse gates' gradient", data, rows, gates},
                                [RNN_D_RECURRENT] = {"recurrent gradient", data, rows, gates},
                                [RNN_PENDING] = {"pending gradient", data, rows, gates}};
    bool is_aligned = hidden * hf_dtype_bytes(data) % HF_DEFAULT_ALIGNMENT == 0;
    return (hf_tensor){.name = arrays[slot].name,
                       .type = arrays[slot].type,
                       .rank = 2,
                       .dims = {arrays[slot].rows, arrays[slot].columns},
                       .strides = {arrays[slot].columns * (slot == RNN_OUTPUT ? r->directions : 1), 1},
                       .alignment = is_aligned ? HF_DEFAULT_ALIGNMENT : hf_dtype_bytes(arrays[slot].type)};
}

/* None, if the slot has no pointer. */
static hf_uid bind(const builder *b, rnn_slot slot) {
    return is_given(b, slot) ? classic_bind(b->draft, (int)slot, array_in(b, slot)) : 0;
}

static void store(const builder *b, rnn_slot slot, hf_uid value) {
    if (is_given(b, slot))
        hf_sketch_assign(b->s, bind(b, slot), value);
}

static void store_side_by_side(const builder *b, rnn_slot slot, int count, const hf_uid *pieces) {
    if (count == 1)
        store(b, slot, pieces[0]);
    else if (is_given(b, slot))
        hf_sketch_concatenate(b->s, 1, count, pieces, bind(b, slot));
}

static void split(const builder *b, hf_uid whole, int count, hf_uid *pieces) {
    for (int64_t i = 0; i < count; i++)
        pieces[i] = count == 1 ? whole : hf_sketch_slice(b->s, whole, 1, i * b->r->hidden, b->r->hidden);
}

/* Either may be none. */
static hf_uid sum(const builder *b, hf_uid x, hf_uid y) {
    if (x && y)
        return hf_sketch_apply(b->s, HIPDNN_POINTWISE_ADD, x, y, 0);
    return x ? x : y;
}

static hf_uid transposed(const builder *b, hf_uid matrix) {
    return hf_sketch_transpose(b->s, matrix, 0, 1);
}

static hf_uid linear(const builder *b, hf_uid x) {
    return sum(b, hf_sketch_matmul(b->s, x, transposed(b, bind(b, RNN_MATRIX))), bind(b, RNN_BIAS));
}

void rnn_build_projection(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    hf_uid x = bind(&b, RNN_INPUT);
    if (is_given(&b, RNN_MATRIX)) {
        store(&b, RNN_PROJECTED, linear(&b, x));
        return;
    }
    hf_uid gates[RNN_MOST_GATES] = {0};
    if (is_given(&b, RNN_BIAS))
        split(&b, bind(&b, RNN_BIAS), b.cell.gates, gates);
    for (int gate = 0; gate < b.cell.gates; gate++)
        gates[gate] = sum(&b, x, gates[gate]);
    store_side_by_side(&b, RNN_PROJECTED, b.cell.gates, gates);
}

void rnn_build_step(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    rnn_step v = {.before = {bind(&b, RNN_CARRIED_H), bind(&b, RNN_CARRIED_C)}};
    split(&b, bind(&b, RNN_PROJECTED), b.cell.gates, v.input);
    split(&b, linear(&b, v.before.h), b.cell.gates, v.recurrent);
    rnn_cell_forward(b.s, b.r->cell, &v);
    store(&b, RNN_OUTPUT, v.after.h);
    store(&b, RNN_NEXT_H, v.after.h);
    store(&b, RNN_NEXT_C, v.after.c);
    store_side_by_side(&b, RNN_SAVED, b.cell.saved, v.saved);
}

/* The whole gradient of h, from the part in a slot and the part that is pending. */
static hf_uid settled(const builder *b, rnn_slot slot) {
    if (!is_given(b, RNN_PENDING))
        return bind(b, slot);
    hf_uid through_r = hf_sketch_matmul(b->s, bind(b, RNN_PENDING), bind(b, RNN_MATRIX));
    return sum(b, through_r, b->cell.mixes_in_state ? bind(b, slot) : 0);
}

void rnn_build_step_gradient(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    rnn_step v = {.before = {b.cell.mixes_in_state ? bind(&b, RNN_H) : 0, bind(&b, RNN_C)}};
    rnn_step d = {
        .after = {sum(&b, settled(&b, RNN_CARRIED_H), bind(&b, RNN_OUTPUT)), bind(&b, RNN_CARRIED_C)}};
    split(&b, bind(&b, RNN_SAVED), b.cell.saved, v.saved);
    rnn_cell_backward(b.s, b.r->cell, &v, &d);
    store_side_by_side(&b, RNN_D_GATES, b.cell.gates, d.input);
    store(&b, RNN_NEXT_C, d.before.c);
    if (b.cell.mixes_in_state) {
        store_side_by_side(&b, RNN_D_RECURRENT, b.cell.gates, d.recurrent);
        store(&b, RNN_NEXT_H, d.before.h);
    }
}

void rnn_build_settling(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    store(&b, RNN_NEXT_H, settled(&b, RNN_NEXT_H));
}

static hf_uid bind_or_zero(const builder *b, rnn_slot slot) {
    return is_given(b, slot) ? bind(b, slot) : hf_sketch_constant(b->s, 0);
}

void rnn_build_entry(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    store(&b, RNN_CARRIED_H, bind_or_zero(&b, RNN_OUTER_H));
    store(&b, RNN_CARRIED_C, bind_or_zero(&b, RNN_OUTER_C));
}

void rnn_build_exit(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    store(&b, RNN_OUTER_H, bind(&b, RNN_NEXT_H));
    store(&b, RNN_OUTER_C, bind(&b, RNN_NEXT_C));
}

static hf_uid masked(const builder *b, hf_uid x, hf_uid mask) {
    hf_uid scaled =
        hf_sketch_apply(b->s, HIPDNN_POINTWISE_MUL, x, classic_scalar(b->draft, RNN_KEPT_SCALE), 0);
    return hf_sketch_apply(b->s, HIPDNN_POINTWISE_BINARY_SELECT, scaled, hf_sketch_constant(b->s, 0), mask);
}

void rnn_build_dropout(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    const hf_tensor word = {
        .type = HF_INT64, .rank = 1, .dims = {1}, .strides = {1}, .is_runtime_scalar = true};
    const hf_uid stream[] = {classic_bind(draft, RNN_SEED, word), classic_bind(draft, RNN_OFFSET, word)};
    hf_uid drawn = hf_sketch_virtual(b.s, HF_FLOAT, 2, array_in(&b, RNN_MASK).dims);
    hf_sketch_extension(b.s, "rng", "{\"distribution\":\"uniform\"}", 2, stream, drawn);
    hf_uid mask =
        hf_sketch_apply(b.s, HIPDNN_POINTWISE_CMP_GE, drawn, classic_scalar(draft, RNN_PROBABILITY), 0);
    store(&b, RNN_MASK, mask);
    store(&b, RNN_INPUT, masked(&b, bind(&b, RNN_INPUT), mask));
}

static hf_uid input_gradient(const builder *b, rnn_slot d_gates, rnn_slot matrix) {
    if (is_given(b, matrix))
        return hf_sketch_matmul(b->s, bind(b, d_gates), bind(b, matrix));
    hf_uid gates[RNN_MOST_GATES] = {0}, total = 0;
    split(b, bind(b, d_gates), b->cell.gates, gates);
    for (int gate = 0; gate < b->cell.gates; gate++)
        total = sum(b, total, gates[gate]);
    return total;
}

void rnn_build_input_gradient(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    hf_uid dx = input_gradient(&b, RNN_D_GATES, RNN_MATRIX);
    if (is_given(&b, RNN_SECOND_D_GATES))
        dx = sum(&b, dx, input_gradient(&b, RNN_SECOND_D_GATES, RNN_SECOND_MATRIX));
    store(&b, RNN_INPUT, is_given(&b, RNN_MASK) ? masked(&b, dx, bind(&b, RNN_MASK)) : dx);
}

static void accumulate(const builder *b, rnn_slot slot, hf_uid value) {
    store(b, slot, sum(b, bind(b, slot), value));
}

void rnn_build_weight_gradient(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    hf_uid d_gates = bind(&b, RNN_D_GATES);
    if (is_given(&b, RNN_MATRIX))
        accumulate(&b, RNN_MATRIX, hf_sketch_matmul(b.s, transposed(&b, d_gates), bind(&b, RNN_INPUT)));
    if (is_given(&b, RNN_BIAS))
        accumulate(&b, RNN_BIAS, hf_sketch_reduce(b.s, HIPDNN_REDUCE_TENSOR_ADD, d_gates, 1));
}

void rnn_build_copy(classic_draft *draft, const void *request) {
    const builder b = begin(draft, request);
    hf_sketch_assign(b.s, classic_bind(draft, RNN_MATRIX, array_in(&b, RNN_INPUT)), bind(&b, RNN_INPUT));
}
