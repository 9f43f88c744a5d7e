/* The canonical form of a graph, and its key.
 *
 * Nodes are placed depth first from the sinks, the nodes whose outputs nothing reads. A node's inputs have a
 * fixed order, so only the order of the sinks is open. They are sorted by hashes that flow forward and
 * backward through the graph until the sinks differ; where they stay alike the graph is symmetric, and one is
 * singled out. The key hashes everything in the final order, so an unlucky order is a miss, never a wrong
 * hit. */
#include "lib/graph/formula.h"
#include "lib/graph/order.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TENSOR_WORDS = 6 + 2 * HF_MAX_RANK, KEY_WORDS = sizeof(hf_key) / sizeof(uint64_t) };
_Static_assert(HF_MOST_FIELDS <= 64, "a key has one bit for each field");
enum { STORED, VIRTUAL, BAKED, RUNTIME, RAGGED };

typedef struct sink {
    uint64_t hash;
    int node;
} sink;

typedef struct canonicalizer {
    const hf_graph *graph;
    hf_graph *canonical;
    hf_key *key;
    hf_arena scratch;
    int *order;
    uint64_t *node_hashes, *tensor_hashes;
} canonicalizer;

static int storage_of(const hf_tensor *tensor) {
    if (hf_tensor_is_scalar(tensor))
        return tensor->has_value ? BAKED : RUNTIME;
    return tensor->is_virtual ? VIRTUAL : STORED;
}

/* Writes all that matters about a tensor, and returns the end. */
static uint64_t *put_tensor(uint64_t *words, const hf_tensor *tensor) {
    int storage = storage_of(tensor);
    *words++ = (uint64_t)(hf_tensor_is_ragged(tensor) ? RAGGED : storage);
    if (hf_tensor_is_ragged(tensor))
        *words++ = (uint64_t)tensor->ragged.multiplier;
    *words++ = tensor->type;
    *words++ = (uint64_t)tensor->rank;
    *words = storage == STORED ? (uint64_t)tensor->alignment : 0;
    if (storage == BAKED)
        memcpy(words, tensor->value, (size_t)hf_dtype_bytes(tensor->type));
    words++;
    for (int i = 0; i < tensor->rank; i++) {
        *words++ = (uint64_t)tensor->dims[i];
        *words++ =
            storage == STORED && hf_tensor_stride_matters(tensor, i) ? (uint64_t)tensor->strides[i] : 0;
    }
    return words;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15) + word + 1;
    return (hash ^ hash >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
}

/* A field's value, apart from which tensor it names. */
static uint64_t field_value(const hf_node *node, int index) {
    const hf_field *field = &node->fields[index];
    uint64_t bits = 0;
    if (!field->is_set)
        return 0;
    switch (node->operation->fields[index].kind) {
    case HF_KIND_INPUT:
    case HF_KIND_OUTPUT:
    case HF_KIND_INPUT_LIST:
    case HF_KIND_OUTPUT_LIST: return 0;
    case HF_KIND_STRING:
    case HF_KIND_BYTES:
        for (int i = 0; i < field->list_count; i++)
            bits = mix(bits, (uint8_t)field->bytes[i]);
        return bits;
    /* A graph that is declined for its list must not find the plan of one without. */
    case HF_KIND_TENSOR_LIST: return field->list_count > 1;
    case HF_KIND_INT32_LIST:
    case HF_KIND_INT64_LIST:
        for (int i = 0; i < field->list_count; i++)
            bits = mix(bits, (uint64_t)field->list[i]);
        return bits;
    case HF_KIND_BOOLEAN: return field->integer != 0;
    case HF_KIND_FLOAT: memcpy(&bits, &field->real, sizeof bits); return bits;
    default: return (uint64_t)field->integer;
    }
}

static bool is_present(const hf_node *node, int field) {
    return node->operation->fields[field].use == HF_USE_ZEROED ? field_value(node, field) != 0
                                                               : node->fields[field].is_set;
}

static void seed_hashes(canonicalizer *c) {
    const hf_graph *graph = c->graph;
    c->tensor_hashes = HF_NEW(&c->scratch, uint64_t, graph->tensors.count);
    c->node_hashes = HF_NEW(&c->scratch, uint64_t, graph->nodes.count);
    for (int i = 0; i < graph->tensors.count; i++) {
        uint64_t words[MOST_TENSOR_WORDS], *end = put_tensor(words, &graph->tensors.items[i]);
        for (const uint64_t *word = words; word < end; word++)
            c->tensor_hashes[i] = mix(c->tensor_hashes[i], *word);
    }
    for (int i = 0; i < graph->nodes.count; i++) {
        const hf_node *node = &graph->nodes.items[i];
        uint64_t hash = mix(node->operation->operation_type, node->compute_type);
        for (int field = 0; field < node->operation->field_count; field++)
            if (is_present(node, field))
                hash = mix(mix(hash, (uint64_t)field), field_value(node, field));
        c->node_hashes[i] = hash;
    }
}

typedef bool field_test(const hf_node *node, int field);

/* A ragged tensor's offsets go wherever it goes. NULL for the others. */
static uint64_t *hash_of_offsets(const canonicalizer *c, const hf_node *node, int field) {
    const hf_tensor *tensor = hf_node_tensor(c->graph, node, field);
    return hf_tensor_is_ragged(tensor) ? &c->tensor_hashes[tensor->ragged.tensor] : NULL;
}

/* The node takes in the hashes on one side, and hands its own to the other by addition, which forgets order.
 */
static void pass_hashes(canonicalizer *c, int index, field_test *is_source, field_test *is_destination) {
    const hf_node *node = &c->graph->nodes.items[index];
    uint64_t *own = &c->node_hashes[index];
    for (int field = 0; field < node->operation->field_count; field++) {
        if (!is_source(node, field))
            continue;
        const uint64_t *offsets = hash_of_offsets(c, node, field);
        *own =
            mix(*own, c->tensor_hashes[node->fields[field].tensor] + (offsets ? mix(*offsets, RAGGED) : 0));
    }
    for (int field = 0; field < node->operation->field_count; field++) {
        if (!is_destination(node, field))
            continue;
        uint64_t *offsets = hash_of_offsets(c, node, field);
        c->tensor_hashes[node->fields[field].tensor] += mix(*own, (uint64_t)field);
        if (offsets)
            *offsets += mix(*own, ~(uint64_t)field);
    }
}

static void refine_hashes(canonicalizer *c) {
    for (int i = c->graph->nodes.count - 1; i >= 0; i--)
        pass_hashes(c, c->order[i], hf_node_writes, hf_node_reads);
    for (int i = 0; i < c->graph->nodes.count; i++)
        pass_hashes(c, c->order[i], hf_node_reads, hf_node_writes);
}

static int compare_sinks(const void *left, const void *right) {
    const sink *a = left, *b = right;
    return a->hash != b->hash ? (a->hash > b->hash) - (a->hash < b->hash) : a->node - b->node;
}

/* Needs some topological order in c->order. Large graphs get few rounds, which keeps the time linear. */
static void sort_sinks(canonicalizer *c, int *nodes, int count) {
    sink *sinks = HF_NEW(&c->scratch, sink, count);
    seed_hashes(c);
    int ties = count;
    for (int rounds = 4 + 4096 / c->graph->nodes.count; rounds > 0 && ties > 0; rounds--) {
        refine_hashes(c);
        for (int i = 0; i < count; i++)
            sinks[i] = (sink){c->node_hashes[nodes[i]], nodes[i]};
        qsort(sinks, (size_t)count, sizeof *sinks, compare_sinks);
        int earlier_ties = ties, tied = 0;
        ties = 0;
        for (int i = 1; i < count; i++)
            if (sinks[i].hash == sinks[i - 1].hash && ties++ == 0)
                tied = sinks[i].node;
        if (ties == earlier_ties)
            c->node_hashes[tied]++;
    }
    for (int i = 0; i < count; i++)
        nodes[i] = sinks[i].node;
}

static hf_status order_nodes(canonicalizer *c) {
    const hf_graph *graph = c->graph;
    bool *is_read = HF_NEW(&c->scratch, bool, graph->nodes.count);
    for (int i = 0; i < graph->nodes.count; i++) {
        const hf_node *node = &graph->nodes.items[i];
        for (int field = 0; field < node->operation->field_count; field++)
            if (hf_node_reads(node, field) && hf_node_tensor(graph, node, field)->producer >= 0)
                is_read[hf_node_tensor(graph, node, field)->producer] = true;
    }
    int *sinks = HF_NEW(&c->scratch, int, graph->nodes.count), count = 0;
    for (int i = 0; i < graph->nodes.count; i++)
        if (!is_read[i])
            sinks[count++] = i;

    c->order = HF_NEW(&c->scratch, int, graph->nodes.count);
    HF_TRY(hf_graph_order(graph, sinks, count, &c->scratch, c->order));
    if (count == 1)
        return HF_OK;
    sort_sinks(c, sinks, count);
    return hf_graph_order(graph, sinks, count, &c->scratch, c->order);
}

/* `places` has, for each tensor of the original, one more than its index in the copy, or 0. */
static hf_status copy_tensor(const canonicalizer *c, int index, int *places) { /* NOLINT(misc-no-recursion) */
    if (places[index])
        return HF_OK;
    hf_tensor tensor = c->graph->tensors.items[index];
    if (hf_tensor_is_ragged(&tensor)) {
        HF_TRY(copy_tensor(c, tensor.ragged.tensor, places));
        tensor.ragged.tensor = places[tensor.ragged.tensor] - 1;
    } else {
        tensor.ragged = (hf_raggedness){0};
    }
    int storage = storage_of(&tensor);
    tensor.is_virtual = storage == VIRTUAL;
    tensor.is_runtime_scalar = storage == RUNTIME;
    if (storage != STORED) {
        tensor.alignment = HF_DEFAULT_ALIGNMENT;
        hf_tensor_set_dense(&tensor);
    }
    places[index] = c->canonical->tensors.count + 1;
    return hf_graph_add_tensor(c->canonical, &tensor);
}

static hf_status copy_node(const canonicalizer *c, const hf_node *node, int *places) {
    hf_graph *canonical = c->canonical;
    HF_TRY(hf_graph_add_node(canonical, node));
    int index = canonical->nodes.count - 1;
    for (int i = 0; i < node->operation->field_count; i++) {
        hf_field *field = &canonical->nodes.items[index].fields[i];
        hf_field_kind kind = node->operation->fields[i].kind;
        if (kind == HF_KIND_TENSOR_LIST || (!is_present(node, i) && kind != HF_KIND_INPUT_LIST))
            *field = (hf_field){0};
        if (!hf_node_names_tensor(node, i))
            continue;
        HF_TRY(copy_tensor(c, field->tensor, places));
        field->tensor = places[field->tensor] - 1;
        if (hf_node_writes(node, i))
            canonical->tensors.items[field->tensor].producer = index;
    }
    return HF_OK;
}

static uint64_t *put_field(uint64_t *words, const hf_node *node, int index, const int *places) {
    const hf_field *field = &node->fields[index];
    hf_field_kind kind = node->operation->fields[index].kind;
    if (!hf_kind_is_bytes(kind) && !hf_kind_is_number_list(kind)) {
        *words++ =
            hf_node_names_tensor(node, index) ? (uint64_t)places[field->tensor] : field_value(node, index);
        return words;
    }
    *words++ = (uint64_t)field->list_count;
    for (int i = 0; i < field->list_count; i++)
        *words++ = hf_kind_is_bytes(kind) ? (uint8_t)field->bytes[i] : (uint64_t)field->list[i];
    return words;
}

/* Another process may give the same id another meaning. */
static uint64_t *put_formula(uint64_t *words, const hf_node *node) {
    const hf_formula *formula = hf_formula_of(node);
    if (!formula)
        return words;
    memcpy(words, &formula->key, sizeof formula->key);
    return words + KEY_WORDS;
}

static hf_key hash_graph(canonicalizer *c, const int *places) {
    const hf_graph *graph = c->graph, *canonical = c->canonical;
    size_t most = 2 + (size_t)canonical->tensors.count * MOST_TENSOR_WORDS;
    for (const hf_node *node = graph->nodes.items; node < graph->nodes.items + graph->nodes.count; node++) {
        most += 3 + KEY_WORDS;
        for (int field = 0; field < node->operation->field_count; field++)
            most += 1 + (size_t)node->fields[field].list_count;
    }
    uint64_t *words = HF_NEW(&c->scratch, uint64_t, most), *end = words;

    *end++ = graph->is_override_shape_enabled;
    *end++ = (uint64_t)canonical->tensors.count;
    for (int i = 0; i < canonical->tensors.count; i++) {
        const hf_tensor *tensor = &canonical->tensors.items[i];
        end = put_tensor(end, tensor);
        if (hf_tensor_is_ragged(tensor))
            *end++ = (uint64_t)tensor->ragged.tensor;
    }
    for (int i = 0; i < graph->nodes.count; i++) {
        const hf_node *node = &graph->nodes.items[c->order[i]];
        *end++ = node->operation->operation_type;
        *end++ = node->compute_type;
        uint64_t *presence = end++;
        for (int field = 0; field < node->operation->field_count; field++) {
            if (!is_present(node, field))
                continue;
            *presence |= UINT64_C(1) << field;
            end = put_field(end, node, field, places);
        }
        end = put_formula(end, node);
    }
    return hf_key_of(words, (size_t)(end - words) * sizeof *words);
}

static hf_status canonicalize(void *context) {
    canonicalizer *c = context;
    const hf_graph *graph = c->graph;
    HF_TRY(order_nodes(c));
    int *places = HF_NEW(&c->scratch, int, graph->tensors.count);
    for (int i = 0; i < graph->nodes.count; i++)
        HF_TRY(copy_node(c, &graph->nodes.items[c->order[i]], places));
    *c->key = hash_graph(c, places);
    c->canonical->is_override_shape_enabled = graph->is_override_shape_enabled;
    return hf_graph_set_name(c->canonical, graph->name);
}

hf_status hf_graph_canonicalize(const hf_graph *graph, hf_graph **canonical, hf_key *key) {
    canonicalizer c = {.graph = graph, .key = key};
    *canonical = NULL;
    HF_TRY(hf_graph_create(&c.canonical));
    hf_status status = hf_arena_guard(&c.scratch, canonicalize, &c);
    hf_arena_free(&c.scratch);
    if (status == HF_OK)
        *canonical = c.canonical;
    else
        hf_graph_destroy(c.canonical);
    return status;
}
