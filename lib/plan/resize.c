#include "lib/plan/resize.h"

#include "lib/graph/custom.h"
#include "lib/graph/ties.h"

#include <inttypes.h>
#include <string.h>

typedef struct resizer {
    hf_arena scratch;
    const hf_graph *graph;
    const hf_overrides *overrides;
    hf_graph *resized;
    bool *is_given;                   /* for each tensor */
    HF_LIST(hf_tensor_axis) unbacked; /* axes that take their size from no input */
    int64_t (*sizes)[HF_MAX_RANK];    /* for each tensor and axis; 0 until it is known */
} resizer;

static hf_status override(resizer *r, int64_t uid, int rank, const int64_t *dims, const int64_t *strides) {
    int index = 0;
    while (index < r->resized->tensors.count && r->resized->tensors.items[index].uid != uid)
        index++;
    if (index == r->resized->tensors.count)
        return hf_fail(HF_BAD_PARAM, "no tensor of the graph has the uid %" PRId64, uid);
    hf_tensor *tensor = &r->resized->tensors.items[index];
    if (r->is_given[index])
        return hf_fail(HF_BAD_PARAM, "%s is overridden twice", hf_tensor_label(tensor).chars);
    if (rank != tensor->rank)
        return hf_fail(HF_BAD_PARAM, "%s has rank %d, not %d", hf_tensor_label(tensor).chars, tensor->rank,
                       rank);
    r->is_given[index] = true;
    memcpy(tensor->dims, dims, (size_t)rank * sizeof *dims);
    memcpy(tensor->strides, strides, (size_t)rank * sizeof *strides);
    return hf_tensor_validate(tensor);
}

static bool is_inferred(const resizer *r, int tensor) {
    return r->graph->tensors.items[tensor].is_virtual && !r->is_given[tensor];
}

static int64_t *size_at(const resizer *r, hf_tensor_axis at) {
    return &r->sizes[at.tensor][at.axis];
}

static hf_status ask_for_override(const resizer *r, hf_tensor_axis at, const char *verb) {
    return hf_fail(HF_BAD_PARAM,
                   "%s must be overridden too: the graph does not show whether its axis %d is %s",
                   hf_tensor_label(&r->graph->tensors.items[at.tensor]).chars, at.axis, verb);
}

/* The largest offer wins, as the others are broadcast. */
static void offer(const resizer *r, int node, hf_tensor_axis to, int64_t size) {
    if (is_inferred(r, to.tensor) && r->graph->tensors.items[to.tensor].producer == node &&
        size > *size_at(r, to))
        *size_at(r, to) = size;
}

static hf_status follow_tie(const resizer *r, int node, const hf_tie *tie) {
    int64_t own = *size_at(r, tie->own), anchor = *size_at(r, tie->anchor), shifted;
    if (tie->strength == HF_LIKELY_TIED && anchor > 1 && own == 0)
        return ask_for_override(r, tie->own, "reduced");
    /* A window that does not fit gets a result of 1, so that validation blames the window. */
    if (anchor && !__builtin_add_overflow(anchor, tie->shift, &shifted))
        offer(r, node, tie->own, shifted < 1 ? 1 : (shifted - 1) / tie->block_size + 1);
    if (own && tie->strength != HF_COUNTS_BLOCKS && !__builtin_sub_overflow(own, tie->shift, &shifted))
        offer(r, node, tie->anchor, shifted);
    return HF_OK;
}

/* A reduction that shrinks nothing is meant for a size of 1, and of several it could be any. */
static hf_status check_reduction(const resizer *r, const hf_node *node) {
    int x = node->fields[HF_REDUCTION_X].tensor, y = node->fields[HF_REDUCTION_Y].tensor, ones = 0,
        grown = -1;
    const hf_tensor *built = &r->graph->tensors.items[x];
    for (int axis = 0; axis < built->rank; axis++) {
        ones += built->dims[axis] == 1;
        grown = built->dims[axis] == 1 && r->sizes[x][axis] > 1 ? axis : grown;
    }
    return ones > 1 && grown >= 0 && is_inferred(r, y)
               ? ask_for_override(r, (hf_tensor_axis){y, grown}, "reduced")
               : HF_OK;
}

static hf_status add_up_pieces(const resizer *r, const hf_node *node) {
    int y = node->fields[HF_CUSTOM_OUTPUT].tensor;
    int64_t along = 0, sum = 0;
    HF_TRY(hf_parameter_integer(node, "axis", &along));
    for (int i = 0; i < hf_custom_input_count(node); i++)
        sum += r->sizes[node->fields[HF_CUSTOM_INPUT + i].tensor][along];
    if (is_inferred(r, y))
        r->sizes[y][along] = sum;
    return HF_OK;
}

/* A reshape pins runs of its input's axes, each followed by the output's that hold the same elements. One
 * axis of the output takes them all. Among several, nothing shows which is to change. Sizes of 1 could belong
 * to either neighbour, so they are left out, and validation finds the elements of one that has grown. */
static hf_status follow_merges(const resizer *r, const hf_node *node, const hf_ties *ties) {
    int y = node->fields[HF_CUSTOM_OUTPUT].tensor;
    int64_t built = 1, wanted = 1, placed = 1;
    bool is_changed = false;
    for (int i = 0; i < ties->pins.count && is_inferred(r, y); i++) {
        hf_tensor_axis at = ties->pins.items[i].axis;
        int64_t size = hf_size_at(r->graph, at);
        if (size == 1)
            continue;
        if (at.tensor != y) {
            built *= size;
            wanted *= *size_at(r, at);
            is_changed |= *size_at(r, at) != size;
            continue;
        }
        if (size == built)
            *size_at(r, at) = wanted;
        else if (is_changed)
            return ask_for_override(r, at, "to change");
        placed *= size;
        if (placed == built) {
            built = wanted = placed = 1;
            is_changed = false;
        }
    }
    return HF_OK;
}

/* The count would stay as it is while the elements that it counts change. */
static hf_status check_baked_count(resizer *r, const hf_node *node) {
    hf_ties ties = {.graph = r->graph, .arena = &r->scratch};
    HF_TRY(hf_add_custom_ties(&ties, node));
    for (int i = 0; i < ties.pins.count; i++) {
        const hf_pin *pin = &ties.pins.items[i];
        if (*size_at(r, pin->axis) != hf_size_at(r->graph, pin->axis))
            return hf_fail(HF_BAD_PARAM, "%s cannot follow axis %d of %s: %s",
                           hf_node_label(r->graph, node).chars, pin->axis.axis,
                           hf_tensor_label(&r->graph->tensors.items[pin->axis.tensor]).chars, pin->reason);
    }
    return HF_OK;
}

/* What ties between two axes cannot say. */
static hf_status follow_node(resizer *r, const hf_node *node, const hf_ties *ties) {
    switch (hf_extension_of(node)) {
    case HF_EXTENSION_concatenate: return add_up_pieces(r, node);
    case HF_EXTENSION_reshape: return follow_merges(r, node, ties);
    case HF_EXTENSION_bn_finalize: return check_baked_count(r, node);
    default: return node->operation->id == HF_OP_REDUCTION ? check_reduction(r, node) : HF_OK;
    }
}

/* What no tie reaches keeps its size, and validation judges that. Each tensor is checked at once, so that no
 * later node's sums and products overflow. */
static hf_status settle(resizer *r, const hf_node *node, int written) {
    hf_tensor *tensor = &r->resized->tensors.items[written];
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t *size = &r->sizes[written][axis];
        bool is_filled = node->operation->id == HF_OP_POINTWISE && *size == 0 && tensor->dims[axis] > 1;
        if (is_filled || hf_extension_of(node) == HF_EXTENSION_rng)
            HF_PUSH(&r->scratch, r->unbacked, (hf_tensor_axis){written, axis});
        tensor->dims[axis] = *size = *size ? *size : tensor->dims[axis];
    }
    hf_tensor_set_dense(tensor);
    return hf_tensor_validate(tensor);
}

static hf_status infer_outputs(resizer *r, int index) {
    const hf_node *node = &r->graph->nodes.items[index];
    hf_graph alone = *r->graph;
    alone.nodes.items += index;
    alone.nodes.count = 1;
    hf_ties ties = {.graph = &alone, .arena = &r->scratch};
    hf_status status = hf_find_ties(&ties);
    if (status == HF_OUT_OF_MEMORY)
        return status;
    if (status != HF_OK)
        hf_error_clear();
    /* Twice, since one output may follow another. */
    for (int i = 0; i < 2 * ties.list.count; i++)
        HF_TRY(follow_tie(r, index, &ties.list.items[i % ties.list.count]));
    HF_TRY(follow_node(r, node, &ties));

    for (int field = 0; field < node->operation->field_count; field++)
        if (hf_node_writes(node, field) && is_inferred(r, node->fields[field].tensor))
            HF_TRY(settle(r, node, node->fields[field].tensor));
    for (const hf_varied_field *each = ties.fields.items;
         each && each < ties.fields.items + ties.fields.count; each++) {
        int32_t value;
        if (__builtin_mul_overflow(*size_at(r, each->source), each->factor, &value))
            return hf_fail(HF_BAD_PARAM, "%s: %s does not fit 32 bits", hf_node_label(r->graph, node).chars,
                           node->operation->fields[each->field].label);
        r->resized->nodes.items[index].fields[each->field].integer = value;
    }
    return HF_OK;
}

/* Where a size that equalled an unbacked one becomes 1, or grows from 1, broadcasting would hide the
 * difference from validation. */
static hf_status check_unbacked(const resizer *r, hf_tensor_axis unbacked) {
    int64_t kept = *size_at(r, unbacked);
    for (hf_tensor_axis at = {0}; at.tensor < r->graph->tensors.count; at.tensor++)
        for (at.axis = 0; at.axis < r->graph->tensors.items[at.tensor].rank; at.axis++)
            if (hf_size_at(r->graph, at) == kept && (*size_at(r, at) == 1) != (kept == 1))
                return ask_for_override(r, unbacked, "to change");
    return HF_OK;
}

static hf_status resize(void *context) {
    resizer *r = context;
    const hf_graph *graph = r->graph;
    const hf_overrides *given = r->overrides;
    r->is_given = HF_NEW(&r->scratch, bool, graph->tensors.count);
    r->sizes = hf_arena_alloc(&r->scratch, (size_t)graph->tensors.count, sizeof *r->sizes);
    for (int i = 0; i < graph->tensors.count; i++)
        HF_TRY(hf_graph_add_tensor(r->resized, &graph->tensors.items[i]));
    for (int i = 0; i < graph->nodes.count; i++)
        HF_TRY(hf_graph_add_node(r->resized, &graph->nodes.items[i]));

    for (int64_t i = 0, at = 0; i < given->count; at += given->ranks[i++])
        HF_TRY(override(r, given->uids[i], (int)given->ranks[i], given->dims + at, given->strides + at));
    for (int i = 0; i < graph->tensors.count; i++)
        if (!is_inferred(r, i))
            memcpy(r->sizes[i], r->resized->tensors.items[i].dims, sizeof *r->sizes);
    for (int i = 0; i < graph->nodes.count; i++)
        HF_TRY(infer_outputs(r, i));
    for (int i = 0; i < r->unbacked.count; i++)
        HF_TRY(check_unbacked(r, r->unbacked.items[i]));
    return hf_graph_validate(r->resized);
}

hf_status hf_graph_resize(const hf_graph *graph, const hf_overrides *overrides, hf_graph **resized) {
    resizer r = {.graph = graph, .overrides = overrides};
    HF_TRY(hf_graph_create(&r.resized));
    hf_status status = hf_arena_guard(&r.scratch, resize, &r);
    hf_arena_free(&r.scratch);
    if (status == HF_OK)
        *resized = r.resized;
    else
        hf_graph_destroy(r.resized);
    return status;
}
