/* The shape checks of attention and its backward, and the limits of their kernels. */
#include "codegen/ir/attention.h"
#include "lib/graph/attention.h"
#include "lib/graph/check.h"

#include <inttypes.h>

typedef struct checker {
    const hf_graph *graph;
    const hf_node *node;
    const hf_attention_fields *f;
} checker;

typedef enum fit { EXACTLY, OR_1 } fit;

static const hf_tensor *tensor_in(const checker *c, int field) {
    return hf_node_tensor(c->graph, c->node, field);
}

static const char *label_of(const checker *c, int field) {
    return c->node->operation->fields[field].label;
}

static hf_status reject(const checker *c, hf_status status, int field, const char *rule) {
    return hf_fail(status, "%s; %s", hf_describe_field(c->graph, c->node, field).chars, rule);
}

static hf_status expect_rank(const checker *c, const int *fields, int count) {
    for (int i = 0; i < count; i++)
        if (tensor_in(c, fields[i]) && tensor_in(c, fields[i])->rank != HF_ATTENTION_RANK)
            return reject(c, HF_BAD_PARAM, fields[i], "it must have 4 dimensions");
    return HF_OK;
}

/* With OR_1 it may also lack leading dimensions. */
static hf_status expect_dims(const checker *c, int field, const int64_t *dims, fit rule) {
    const hf_tensor *tensor = tensor_in(c, field);
    if (!tensor)
        return HF_OK;
    bool fits = rule == OR_1 ? tensor->rank <= HF_ATTENTION_RANK : tensor->rank == HF_ATTENTION_RANK;
    for (int axis = 0; fits && axis < tensor->rank; axis++)
        fits = tensor->dims[axis] == dims[HF_ATTENTION_RANK - tensor->rank + axis] ||
               (rule == OR_1 && tensor->dims[axis] == 1);
    if (fits)
        return HF_OK;
    return hf_fail(HF_BAD_PARAM, "%s and %s; %s must %s %s",
                   hf_describe_field(c->graph, c->node, c->f->q).chars,
                   hf_describe_field(c->graph, c->node, field).chars, label_of(c, field),
                   rule == OR_1 ? "broadcast to" : "be", hf_format_dims(HF_ATTENTION_RANK, dims).chars);
}

static hf_status expect_type(const checker *c, int field, hf_dtype type, hf_dtype other) {
    const hf_tensor *tensor = tensor_in(c, field);
    if (!tensor || tensor->type == type || tensor->type == other)
        return HF_OK;
    return hf_fail(HF_BAD_PARAM, "%s is %s of type %s; it must be %s%s%s", label_of(c, field),
                   hf_tensor_label(tensor).chars, hf_dtype_describe(tensor->type)->name,
                   hf_dtype_describe(type)->name, other ? " or " : "",
                   other ? hf_dtype_describe(other)->name : "");
}

static hf_status expect_scalars(const checker *c, const int *fields, int count) {
    for (int i = 0; i < count; i++)
        HF_TRY(hf_expect_one_element(c->graph, c->node, fields[i]));
    return HF_OK;
}

static hf_status check_keys_or_values(const checker *c, int field, const hf_attention *a) {
    const hf_tensor *tensor = tensor_in(c, field), *table = hf_page_table(c->graph, c->node, field);
    if (a->scores[HF_HEAD_AXIS] % tensor->dims[HF_HEAD_AXIS])
        return hf_mismatch(c->graph, c->node, c->f->q, field, "Q's heads must be a multiple of the other's");
    if (!table && tensor->dims[HF_BATCH_AXIS] != a->scores[HF_BATCH_AXIS])
        return hf_mismatch(c->graph, c->node, c->f->q, field, "their batches must be equal");
    int64_t rows = hf_key_capacity(c->graph, c->node, field), keys = a->scores[HF_FEATURE_AXIS];
    if (!table)
        return rows == keys ? HF_OK
                            : hf_mismatch(c->graph, c->node, c->f->k, c->f->v, "their lengths must be equal");
    if (keys < 1)
        return hf_fail(HF_BAD_PARAM, "MAX_SEQ_LEN_KV is %" PRId64 "; it must be at least 1", keys);
    if (rows < keys)
        return hf_fail(HF_BAD_PARAM,
                       "%s, so its page table has room for %" PRId64 " keys, but a batch may have %" PRId64,
                       hf_describe_field(c->graph, c->node, field).chars, rows, keys);
    return hf_tensor_is_ragged(tensor) ? reject(c, HF_BAD_PARAM, field, "it cannot be both paged and ragged")
                                       : HF_OK;
}

static hf_status check_lengths(const checker *c, const hf_attention *a) {
    const int lengths[] = {c->f->seq_len_q, c->f->seq_len_kv};
    HF_TRY(hf_expect_all_or_none(c->node, lengths, HF_COUNT(lengths)));
    for (int i = 0; i < HF_COUNT(lengths) && tensor_in(c, lengths[i]); i++) {
        HF_TRY(expect_type(c, lengths[i], HF_INT32, HF_UNSET));
        if (!hf_tensor_is_list(tensor_in(c, lengths[i]), a->scores[HF_BATCH_AXIS]))
            return hf_mismatch(c->graph, c->node, c->f->q, lengths[i],
                               "there must be one length for each batch");
    }
    for (int field = 0; field < c->node->operation->field_count && !tensor_in(c, lengths[0]); field++) {
        bool is_tensor = hf_node_names_tensor(c->node, field);
        const char *reason = field == c->f->padding_mask && c->node->fields[field].integer ? "set"
                             : is_tensor && hf_tensor_is_ragged(tensor_in(c, field))       ? "ragged"
                             : hf_page_table(c->graph, c->node, field)                     ? "paged"
                                                                                           : NULL;
        if (reason)
            return hf_fail(HF_BAD_PARAM, "%s is %s, which needs SEQ_LEN_Q and SEQ_LEN_KV", label_of(c, field),
                           reason);
    }
    return HF_OK;
}

static hf_status check_band(const checker *c, const hf_attention *a) {
    const int bounds[] = {c->f->left_bound, c->f->right_bound};
    for (int i = 0; i < HF_COUNT(bounds); i++) {
        const hf_field *bound = &c->node->fields[bounds[i]];
        if (bound->is_set && bound->integer < HF_NO_BOUND)
            return hf_fail(HF_BAD_PARAM, "%s is %" PRId64 "; it must be at least 0, or -1 for none",
                           label_of(c, bounds[i]), bound->integer);
    }
    if (c->node->fields[c->f->alibi_mask].integer && (a->right_bound != 0 || a->is_bottom_right))
        return hf_fail(HF_BAD_PARAM, "ALIBI_MASK needs causal masking from the top left");
    return HF_OK;
}

static hf_status check_dropout(const checker *c, const hf_attention *a) {
    const hf_attention_fields *f = c->f;
    double probability = c->node->fields[f->dropout_probability].real;
    HF_TRY(hf_expect_all_or_none(c->node, HF_FIELD_LIST(f->seed, f->offset)));
    HF_TRY(expect_scalars(c, HF_FIELD_LIST(f->seed, f->offset, f->dropout_scale)));
    HF_TRY(expect_type(c, f->seed, HF_INT64, HF_INT32));
    HF_TRY(expect_type(c, f->offset, HF_INT64, HF_INT32));
    HF_TRY(expect_dims(c, f->dropout_mask, a->scores, OR_1));
    if (!(probability >= 0 && probability <= 1))
        return hf_fail(HF_BAD_PARAM, "DROPOUT_PROBABILITY is %g; it must be from 0 to 1", probability);
    if (tensor_in(c, f->dropout_mask) && tensor_in(c, f->seed))
        return hf_fail(HF_BAD_PARAM, "DROPOUT_MASK and SEED are both set; dropout takes one of them");
    if (probability > 0 && !tensor_in(c, f->dropout_mask) && !tensor_in(c, f->seed))
        return hf_fail(HF_BAD_PARAM,
                       "DROPOUT_PROBABILITY is %g, which needs SEED and OFFSET, or DROPOUT_MASK",
                       probability);
    return HF_OK;
}

static hf_status expect_rows(const checker *c, int field, const hf_attention *a, int64_t columns) {
    return expect_dims(c, field, (const int64_t[]){a->scores[0], a->scores[1], a->scores[2], columns},
                       EXACTLY);
}

static hf_status check_both_directions(const checker *c, hf_attention *a) {
    const hf_attention_fields *f = c->f;
    HF_TRY(expect_rank(c, HF_FIELD_LIST(f->q, f->k, f->v)));
    *a = hf_attention_of(c->graph, c->node);
    if (tensor_in(c, f->k)->dims[HF_FEATURE_AXIS] != tensor_in(c, f->q)->dims[HF_FEATURE_AXIS])
        return hf_mismatch(c->graph, c->node, f->q, f->k,
                           "their last dimensions, the head size, must be equal");
    HF_TRY(check_keys_or_values(c, f->k, a));
    HF_TRY(check_keys_or_values(c, f->v, a));
    HF_TRY(expect_rows(c, f->o, a, tensor_in(c, f->v)->dims[HF_FEATURE_AXIS]));
    HF_TRY(expect_rows(c, f->stats, a, 1));
    HF_TRY(expect_dims(c, f->attn_mask, a->scores, OR_1));
    HF_TRY(hf_expect_one_element(c->graph, c->node, f->scale));
    HF_TRY(check_lengths(c, a));
    HF_TRY(check_band(c, a));
    return check_dropout(c, a);
}

static hf_status check_page_table(const checker *c, int field, const hf_attention *a) {
    if (!tensor_in(c, field))
        return HF_OK;
    HF_TRY(expect_type(c, field, HF_INT32, HF_UNSET));
    int64_t pages = tensor_in(c, field)->dims[HF_SEQUENCE_AXIS];
    return expect_dims(c, field, (const int64_t[]){a->scores[HF_BATCH_AXIS], 1, pages, 1}, EXACTLY);
}

static hf_status check_block_mask(const checker *c, const hf_attention *a) {
    const hf_tensor *mask = tensor_in(c, HF_SDPA_BLOCK_MASK);
    if (!mask)
        return HF_OK;
    HF_TRY(expect_type(c, HF_SDPA_BLOCK_MASK, HF_UINT8, HF_UNSET));
    const int64_t dims[] = {mask->dims[0] == 1 ? 1 : a->scores[0], mask->dims[1] == 1 ? 1 : a->scores[1],
                            (a->scores[2] - 1) / IR_MASK_BLOCK + 1,
                            (a->scores[3] - 1) / IR_MASK_BLOCK / 8 + 1};
    return expect_dims(c, HF_SDPA_BLOCK_MASK, dims, EXACTLY);
}

hf_status hf_check_sdpa(const hf_graph *graph, const hf_node *node) {
    const checker *c = &(checker){graph, node, hf_attention_fields_of(node)};
    hf_attention a;
    HF_TRY(expect_rank(c, HF_FIELD_LIST(HF_SDPA_PAGE_TABLE_K, HF_SDPA_PAGE_TABLE_V, HF_SDPA_BLOCK_MASK)));
    HF_TRY(check_both_directions(c, &a));
    HF_TRY(check_page_table(c, HF_SDPA_PAGE_TABLE_K, &a));
    HF_TRY(check_page_table(c, HF_SDPA_PAGE_TABLE_V, &a));
    HF_TRY(check_block_mask(c, &a));
    HF_TRY(expect_dims(c, HF_SDPA_SINK_TOKEN, (const int64_t[]){1, a.scores[HF_HEAD_AXIS], 1, 1}, OR_1));
    HF_TRY(expect_rows(c, HF_SDPA_MAX, &a, 1));
    HF_TRY(expect_rows(c, HF_SDPA_SUM_EXP, &a, 1));
    HF_TRY(expect_dims(c, HF_SDPA_RNG_DUMP, a.scores, EXACTLY));
    if (node->fields[HF_SDPA_GENERATE_STATS].integer && !tensor_in(c, HF_SDPA_STATS))
        return hf_fail(HF_BAD_PARAM, "GENERATE_STATS is set, but STATS is not");
    return expect_scalars(c, HF_FIELD_LIST(HF_SDPA_DESCALE_Q, HF_SDPA_DESCALE_K, HF_SDPA_DESCALE_V,
                                           HF_SDPA_DESCALE_S, HF_SDPA_SCALE_S, HF_SDPA_SCALE_O,
                                           HF_SDPA_AMAX_S, HF_SDPA_AMAX_O));
}

static hf_status check_bias_gradient(const checker *c, const hf_attention *a) {
    const hf_tensor *mask = tensor_in(c, HF_SDPA_BACKWARD_ATTN_MASK);
    if (tensor_in(c, HF_SDPA_BACKWARD_DBIAS) && mask && mask->type == HF_BOOLEAN)
        return hf_fail(HF_BAD_PARAM, "DBIAS is set, but ATTN_MASK is boolean, and has no gradient");
    return expect_dims(c, HF_SDPA_BACKWARD_DBIAS, a->scores, OR_1);
}

hf_status hf_check_sdpa_backward(const hf_graph *graph, const hf_node *node) {
    const checker *c = &(checker){graph, node, hf_attention_fields_of(node)};
    hf_attention a;
    HF_TRY(check_both_directions(c, &a));
    HF_TRY(expect_dims(c, HF_SDPA_BACKWARD_DO, tensor_in(c, HF_SDPA_BACKWARD_O)->dims, EXACTLY));
    HF_TRY(expect_dims(c, HF_SDPA_BACKWARD_DQ, tensor_in(c, HF_SDPA_BACKWARD_Q)->dims, EXACTLY));
    HF_TRY(expect_dims(c, HF_SDPA_BACKWARD_DK, tensor_in(c, HF_SDPA_BACKWARD_K)->dims, EXACTLY));
    HF_TRY(expect_dims(c, HF_SDPA_BACKWARD_DV, tensor_in(c, HF_SDPA_BACKWARD_V)->dims, EXACTLY));
    HF_TRY(hf_expect_one_element(graph, node, HF_SDPA_BACKWARD_DROPOUT_SCALE_INV));
    return check_bias_gradient(c, &a);
}

static bool is_among(int field, const int *fields, int count) {
    for (int i = 0; i < count; i++)
        if (fields[i] == field)
            return true;
    return false;
}

/* Whether the field has a row for each query or key. */
static bool has_rows(const checker *c, int field) {
    if (c->node->operation->id == HF_OP_SDPA)
        return field <= HF_SDPA_O ||
               is_among(field, HF_FIELD_LIST(HF_SDPA_STATS, HF_SDPA_MAX, HF_SDPA_SUM_EXP));
    return field <= HF_SDPA_BACKWARD_DV;
}

/* Only attention's own kernel can store to a ragged tensor, so it must not wait for these. */
static bool shapes_results(const checker *c, int field) {
    return c->node->operation->id == HF_OP_SDPA &&
           is_among(field, HF_FIELD_LIST(HF_SDPA_SINK_TOKEN, HF_SDPA_DESCALE_V, HF_SDPA_DESCALE_S,
                                         HF_SDPA_SCALE_S, HF_SDPA_SCALE_O));
}

static hf_status check_tensor_support(const checker *c, int field, bool has_ragged_output) {
    const hf_tensor *tensor = tensor_in(c, field);
    const hf_dtype_info *type = hf_dtype_describe(tensor->type);
    if (has_rows(c, field) && (!type->is_floating || type->bits < 8))
        return hf_fail(HF_NOT_SUPPORTED,
                       "%s is %s of type %s; it must have a floating type of 8 bits or more",
                       label_of(c, field), hf_tensor_label(tensor).chars, type->name);
    int longest = c->node->compute_type == HF_DOUBLE ? IR_LONGEST_DOUBLE_HEAD : IR_LONGEST_HEAD;
    if (has_rows(c, field) && tensor->dims[HF_FEATURE_AXIS] > longest)
        return hf_fail(HF_NOT_SUPPORTED, "%s; the largest head size is %d",
                       hf_describe_field(c->graph, c->node, field).chars, longest);
    /* The scores bound these for all but pages. */
    if (has_rows(c, field) && (tensor->dims[HF_BATCH_AXIS] > IR_LONGEST_SEQUENCE ||
                               tensor->dims[HF_SEQUENCE_AXIS] > IR_LONGEST_SEQUENCE))
        return hf_fail(HF_NOT_SUPPORTED, "%s; no dimension may be above %d",
                       hf_describe_field(c->graph, c->node, field).chars, IR_LONGEST_SEQUENCE);
    if (has_ragged_output && tensor->producer >= 0 && shapes_results(c, field))
        return reject(c, HF_NOT_SUPPORTED, field, "beside a ragged output, it must be an input of the graph");
    if (!hf_tensor_is_ragged(tensor))
        return HF_OK;
    const hf_tensor *offsets = &c->graph->tensors.items[tensor->ragged.tensor];
    if (offsets->producer >= 0 || offsets->is_virtual)
        return reject(c, HF_NOT_SUPPORTED, field, "its ragged offsets must be an input of the graph");
    return has_rows(c, field) ? HF_OK : reject(c, HF_NOT_SUPPORTED, field, "it cannot be ragged");
}

hf_status hf_check_attention_support(const hf_graph *graph, const hf_node *node) {
    const checker *c = &(checker){graph, node, hf_attention_fields_of(node)};
    hf_attention a = hf_attention_of(graph, node);
    for (int axis = 0; axis < HF_ATTENTION_RANK; axis++)
        if (a.scores[axis] > IR_LONGEST_SEQUENCE)
            return hf_fail(HF_NOT_SUPPORTED, "the scores are %s; no dimension may be above %d",
                           hf_format_dims(HF_ATTENTION_RANK, a.scores).chars, IR_LONGEST_SEQUENCE);
    if ((double)a.scores[0] * (double)a.scores[1] * (double)a.scores[2] * (double)a.scores[3] > 0x1p56)
        return hf_fail(HF_NOT_SUPPORTED, "the scores are %s, more than 2^56",
                       hf_format_dims(HF_ATTENTION_RANK, a.scores).chars);
    bool has_ragged_output = false;
    for (int field = 0; field < node->operation->field_count; field++)
        has_ragged_output |= hf_node_writes(node, field) && hf_tensor_is_ragged(tensor_in(c, field));
    for (int field = 0; field < node->operation->field_count; field++)
        if (hf_node_names_tensor(node, field))
            HF_TRY(check_tensor_support(c, field, has_ragged_output));
    return HF_OK;
}
