/* The parts of validation. */
#ifndef HF_GRAPH_CHECK_H
#define HF_GRAPH_CHECK_H

#include "lib/graph/graph.h"

/* Whether two elements of a valid tensor share an address. */
bool hf_tensor_overlaps_itself(const hf_tensor *tensor);
/* Whether its elements fill its span, each with an address of its own. */
bool hf_tensor_is_dense(const hf_tensor *tensor);

/* Whether it has `count` elements, all along one axis. */
bool hf_tensor_is_list(const hf_tensor *tensor, int64_t count);

typedef struct hf_phrase {
    char chars[3 * sizeof(hf_label)];
} hf_phrase;

/* As `A "x" is [4,128,64]`. */
hf_phrase hf_describe_field(const hf_graph *graph, const hf_node *node, int field);
/* Fails with both fields' descriptions and the rule that they break. */
hf_status hf_mismatch(const hf_graph *graph, const hf_node *node, int first, int second, const char *rule);

/* A list of fields, as the two arguments that the helpers take. */
#define HF_FIELD_LIST(...) (const int[]){__VA_ARGS__}, HF_COUNT(((const int[]){__VA_ARGS__}))

hf_status hf_expect_one_element(const hf_graph *graph, const hf_node *node, int field);
hf_status hf_expect_all_or_none(const hf_node *node, const int *fields, int count);
hf_status hf_expect_broadcast(const hf_graph *graph, const hf_node *node, int input, int output);
/* Those of the fields that are set must have the source's dimensions, or those with 1 in all but axis 1. */
hf_status hf_expect_like(const hf_graph *graph, const hf_node *node, int source, const int *fields,
                         int count);
hf_status hf_expect_per_channel(const hf_graph *graph, const hf_node *node, int x, const int *fields,
                                int count);
/* Each input of a custom node must broadcast to its first output. */
hf_status hf_check_custom_broadcast(const hf_graph *graph, const hf_node *node);

hf_status hf_check_formula(const hf_graph *graph, const hf_node *node);
hf_status hf_check_attention_support(const hf_graph *graph, const hf_node *node);

/* The shape checks. The node's required fields are set and resolved, and the caller adds its label to the
 * message. */
#define OPERATION(id, stem, ...) hf_status hf_check_##stem(const hf_graph *graph, const hf_node *node);
#define FIELD(...)
#define END(id)
#include "lib/graph/operations.def"
#define EXTENSION(name, ...) hf_status hf_check_##name(const hf_graph *graph, const hf_node *node);
#include "lib/graph/extensions.def"

#endif
