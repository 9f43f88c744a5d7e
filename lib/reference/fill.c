/* Seeded inputs. The nodes that read a tensor decide what it is filled with, so that results are finite and
 * each branch of a mode is taken. */
#include "lib/reference/fill.h"

#include "lib/graph/custom.h"
#include "lib/graph/statistics.h"
#include "lib/reference/evaluate.h"
#include "lib/reference/taps.h"

#include <HipdnnReduceTensorOp.h>
#include <string.h>

/* Where readers differ, the last of these wins. */
typedef enum content {
    SIGNED,
    COARSE, /* so few values that many are equal, and many zero */
    SPARSE_FACTORS,
    FACTORS, /* so near to 1 or -1 that a long product stays in range */
    POSITIVE,
    COUNT,
    MOMENTUM,
    EPSILON,
} content;

static const struct {
    const char *label;
    content content;
} labelled[] = {
    {"VARIANCE", POSITIVE}, {"INV_VARIANCE", POSITIVE}, {"PREV_VARIANCE", POSITIVE},
    {"INV_RMS", POSITIVE},  {"MOMENTUM", MOMENTUM},     {"EPSILON", EPSILON},
};

static content pointwise_content(int64_t mode, int field) {
    switch (mode) {
    case HIPDNN_POINTWISE_LOG:
    case HIPDNN_POINTWISE_SQRT:
    case HIPDNN_POINTWISE_RSQRT:
    case HIPDNN_POINTWISE_RECIPROCAL: return POSITIVE;
    case HIPDNN_POINTWISE_DIV: return field == HF_POINTWISE_IN_1 ? POSITIVE : SIGNED;
    case HIPDNN_POINTWISE_BINARY_SELECT: return field == HF_POINTWISE_IN_2 ? COARSE : SIGNED;
    case HIPDNN_POINTWISE_CMP_EQ:
    case HIPDNN_POINTWISE_CMP_NEQ:
    case HIPDNN_POINTWISE_LOGICAL_AND:
    case HIPDNN_POINTWISE_LOGICAL_OR:
    case HIPDNN_POINTWISE_LOGICAL_NOT: return COARSE;
    default: return SIGNED;
    }
}

static content custom_content(const hf_node *node, int field) {
    static const content of_finalize[HF_MOST_FIELDS] = {
        [HF_FINALIZE_SQUARES] = POSITIVE,  [HF_FINALIZE_EPSILON] = EPSILON,
        [HF_FINALIZE_COUNT] = COUNT,       [HF_FINALIZE_PREV_VARIANCE] = POSITIVE,
        [HF_FINALIZE_MOMENTUM] = MOMENTUM,
    };
    switch (hf_extension_of(node)) {
    case HF_EXTENSION_pow: return field == HF_CUSTOM_INPUT ? POSITIVE : SIGNED;
    case HF_EXTENSION_mod: return field == HF_CUSTOM_INPUT ? SIGNED : POSITIVE;
    case HF_EXTENSION_bn_finalize: return of_finalize[field];
    default: return SIGNED;
    }
}

static content content_for(const hf_node *node, int field) {
    if (node->operation->id == HF_OP_CUSTOM)
        return custom_content(node, field);
    if (node->operation->id == HF_OP_POINTWISE)
        return pointwise_content(node->fields[HF_POINTWISE_MODE].integer, field);
    if (node->operation->id == HF_OP_REDUCTION) {
        int64_t mode = node->fields[HF_REDUCTION_MODE].integer;
        return mode == HIPDNN_REDUCE_TENSOR_MUL            ? FACTORS
               : mode == HIPDNN_REDUCE_TENSOR_MUL_NO_ZEROS ? SPARSE_FACTORS
                                                           : SIGNED;
    }
    for (int i = 0; i < HF_COUNT(labelled); i++)
        if (strcmp(node->operation->fields[field].label, labelled[i].label) == 0)
            return labelled[i].content;
    return SIGNED;
}

/* The output of a node that is positive if its inputs are, as in sqrt(mean + epsilon); else -1. */
static int sign_keeping_output(const hf_node *node) {
    if (node->operation->id == HF_OP_REDUCTION)
        return node->fields[HF_REDUCTION_Y].tensor;
    int64_t mode = node->operation->id == HF_OP_POINTWISE ? node->fields[HF_POINTWISE_MODE].integer : 0;
    bool keeps =
        mode == HIPDNN_POINTWISE_ADD || mode == HIPDNN_POINTWISE_MUL || mode == HIPDNN_POINTWISE_IDENTITY;
    return keeps ? node->fields[HF_POINTWISE_OUT].tensor : -1;
}

static content content_of(const hf_readings *readings, int tensor, int lookahead) {
    content chosen = SIGNED;
    for (const hf_reading *use = readings->first[tensor]; use; use = use->next) {
        content wanted = content_for(use->node, use->field);
        int output = lookahead > 0 && wanted == SIGNED ? sign_keeping_output(use->node) : -1;
        if (output >= 0 && content_of(readings, output, lookahead - 1) >= POSITIVE)
            wanted = POSITIVE;
        chosen = wanted > chosen ? wanted : chosen;
    }
    return chosen;
}

static double draw(uint64_t *state, content kind, hf_dtype type, double factor_spread) {
    /* Integers and packed numbers have few values below 1. */
    double scale = !hf_is_real(type) ? 8 : hf_dtype_describe(type)->bits < 8 ? 3 : 1;
    switch (kind) {
    case COARSE: return nearbyint(hf_uniform(state, -1.6, 1.6));
    case SPARSE_FACTORS:
    case FACTORS:
        if (kind == SPARSE_FACTORS && hf_next_bits(state) % 4 == 0)
            return 0;
        scale = hf_next_bits(state) & 1 ? 1 : -1;
        return scale * exp(hf_uniform(state, -factor_spread, factor_spread));
    case POSITIVE: return scale * hf_uniform(state, 0.25, 2);
    case COUNT: return nearbyint(hf_uniform(state, 16, 64));
    case MOMENTUM: return hf_uniform(state, 0.05, 0.3);
    case EPSILON: return hf_uniform(state, 1e-4, 1e-3);
    default: return type == HF_BOOLEAN ? (double)(hf_next_bits(state) & 1) : scale * hf_uniform(state, -1, 1);
    }
}

/* The node that takes the tensor as the index of a max pooling, or NULL. */
static const hf_node *index_reader(const hf_readings *readings, int tensor) {
    for (const hf_reading *use = readings->first[tensor]; use; use = use->next)
        if (use->node->operation->id == HF_OP_RESAMPLE_BACKWARD && use->field == HF_RESAMPLE_BACKWARD_INDEX)
            return use->node;
    return NULL;
}

/* Any tap of each window may have won. */
static void fill_winners(uint64_t *state, const hf_taps *taps, const hf_view *view, void *buffer) {
    int64_t element = 0;
    hf_index index = {0};
    for (HF_EACH(index, view, HF_ALL_AXES)) {
        int64_t tap = (int64_t)(hf_next_bits(state) % (uint64_t)taps->count);
        hf_bounded winner = hf_integer(hf_tap_input(taps, element++ % taps->outputs, tap));
        hf_element_write(view->type, buffer, hf_view_offset(view, &index),
                         hf_convert(winner, HF_INT64, view->type));
    }
}

/* How many entries a gather picks from with the tensor as its indices, or 0. */
static int64_t gathered_entries(const hf_readings *readings, int tensor) {
    for (const hf_reading *use = readings->first[tensor]; use; use = use->next) {
        int64_t axis = 0;
        if (hf_extension_of(use->node) == HF_EXTENSION_gather && use->field == HF_CUSTOM_INPUT + 1 &&
            hf_parameter_integer(use->node, "axis", &axis) == HF_OK)
            return hf_node_tensor(readings->graph, use->node, HF_CUSTOM_INPUT)->dims[axis];
    }
    return 0;
}

void hf_reference_fill(const hf_readings *readings, int tensor, uint64_t seed, void *buffer) {
    enum { LOOKAHEAD = 2 };
    const hf_graph *graph = readings->graph;
    const hf_tensor *filled = &graph->tensors.items[tensor];
    content kind = content_of(readings, tensor, LOOKAHEAD);
    double factor_spread = fmin(0.3, 1 / sqrt((double)hf_tensor_elements(filled)));
    uint64_t state = hf_next_bits(&seed) + (uint64_t)tensor;
    state = hf_next_bits(&state);
    if (kind == SIGNED && hf_fill_for_attention(readings, tensor, &state, buffer))
        return;
    hf_view view = hf_view_of_buffer(filled, buffer);
    const hf_node *pooling = index_reader(readings, tensor);
    if (pooling) {
        hf_taps taps = hf_taps_of(graph, pooling);
        fill_winners(&state, &taps, &view, buffer);
        return;
    }
    int64_t entries = gathered_entries(readings, tensor);
    hf_index index = {0};
    for (HF_EACH(index, &view, HF_ALL_AXES)) {
        double value = entries ? (double)(hf_next_bits(&state) % (uint64_t)entries)
                               : draw(&state, kind, view.type, factor_spread);
        hf_bounded element = hf_round_to(hf_exactly(view.type == HF_UINT8 ? fabs(value) : value), view.type);
        hf_element_write(view.type, buffer, hf_view_offset(&view, &index), element);
    }
}
