/* Seeded values for those inputs of attention that plain signed numbers do not suit. */
#include "lib/reference/fill.h"
#include "lib/reference/sequences.h"

typedef struct filler {
    uint64_t *state;
    hf_view view;
    void *buffer;
} filler;

static void put(const filler *f, const hf_index *index, hf_bounded value) {
    hf_element_write(f->view.type, f->buffer, hf_view_offset(&f->view, index), value);
}

static int64_t below(const filler *f, int64_t limit) {
    return (int64_t)(hf_next_bits(f->state) % (uint64_t)limit);
}

static void fill_range(const filler *f, double low, double high) {
    hf_index index = {0};
    for (HF_EACH(index, &f->view, HF_ALL_AXES))
        put(f, &index, hf_round_to(hf_exactly(hf_uniform(f->state, low, high)), f->view.type));
}

static void fill_bits(const filler *f) {
    hf_index index = {0};
    for (HF_EACH(index, &f->view, HF_ALL_AXES))
        put(f, &index, hf_integer((int64_t)hf_next_bits(f->state)));
}

static void fill_keeps(const filler *f) {
    hf_index index = {0};
    for (HF_EACH(index, &f->view, HF_ALL_AXES))
        put(f, &index, hf_round_to(hf_exactly(below(f, 4) != 0), f->view.type));
}

/* The first batch is never empty, so that there is something to compute. */
static void fill_lengths(const filler *f, int64_t limit) {
    hf_index index = {0};
    bool is_first = true;
    for (HF_EACH(index, &f->view, HF_ALL_AXES)) {
        int64_t form = below(f, 8);
        put(f, &index, hf_integer(form < 2 ? limit : form == 2 && !is_first ? 0 : 1 + below(f, limit)));
        is_first = false;
    }
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* A step that has no factor in common with the number of pages visits each before it repeats one. */
static void fill_pages(const filler *f, int64_t pages) {
    int64_t page = below(f, pages), step = pages / 4 + below(f, pages / 2 + 1);
    while (common_divisor(step, pages) != 1)
        step++;
    hf_index index = {0};
    for (HF_EACH(index, &f->view, HF_ALL_AXES)) {
        put(f, &index, hf_integer(page));
        page = (page + step) % pages;
    }
}

static bool fill_forward_field(const filler *f, const hf_graph *graph, const hf_node *node, int field) {
    switch (field) {
    case HF_SDPA_PAGE_TABLE_K: fill_pages(f, hf_node_tensor(graph, node, HF_SDPA_K)->dims[0]); return true;
    case HF_SDPA_PAGE_TABLE_V: fill_pages(f, hf_node_tensor(graph, node, HF_SDPA_V)->dims[0]); return true;
    case HF_SDPA_BLOCK_MASK: fill_bits(f); return true;
    case HF_SDPA_DESCALE_Q:
    case HF_SDPA_DESCALE_K:
    case HF_SDPA_DESCALE_V:
    case HF_SDPA_DESCALE_S:
    case HF_SDPA_SCALE_S:
    case HF_SDPA_SCALE_O: fill_range(f, 0.5, 2); return true;
    default: return false;
    }
}

/* At the default scale the logits have a variance of 1, so the mean of their exponentials is exp(1/2). */
static bool fill_field(const filler *f, const hf_graph *graph, const hf_node *node, int field) {
    const hf_attention_fields *fields = hf_attention_fields_of(node);
    int64_t keys = hf_sequence_limit(graph, node, HF_KEYS);
    double scale = 1 / sqrt((double)hf_node_tensor(graph, node, fields->q)->dims[HF_FEATURE_AXIS]);
    if (field == fields->q)
        fill_range(f, -3, 3);
    else if (field == fields->scale)
        fill_range(f, scale / 2, 3 * scale / 2);
    else if (field == fields->stats)
        fill_range(f, log((double)keys), log((double)keys) + 1);
    else if (field == fields->seq_len_q)
        fill_lengths(f, hf_sequence_limit(graph, node, HF_QUERIES));
    else if (field == fields->seq_len_kv)
        fill_lengths(f, keys);
    else if (field == fields->seed || field == fields->offset)
        fill_bits(f);
    else if (field == fields->dropout_mask)
        fill_keeps(f);
    else if (field == fields->dropout_scale)
        fill_range(f, 1, 2);
    else
        return node->operation->id == HF_OP_SDPA && fill_forward_field(f, graph, node, field);
    return true;
}

bool hf_fill_for_attention(const hf_readings *readings, int tensor, uint64_t *state, void *buffer) {
    const hf_graph *graph = readings->graph;
    const filler f = {state, hf_view_of_buffer(&graph->tensors.items[tensor], buffer), buffer};
    for (const hf_reading *use = readings->first[tensor]; use; use = use->next)
        if (hf_attention_fields_of(use->node) && fill_field(&f, graph, use->node, use->field))
            return true;
    return false;
}
