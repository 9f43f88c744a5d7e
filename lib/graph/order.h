/* The walk that finds cycles and puts producers before their consumers. */
#ifndef HF_GRAPH_ORDER_H
#define HF_GRAPH_ORDER_H

#include "lib/graph/graph.h"

/* Writes to `order` the nodes that the roots depend on, and the roots, in depth-first post-order. NULL roots
 * stand for the first `root_count` nodes. Uids must be resolved, and `scratch` guarded. */
hf_status hf_graph_order(const hf_graph *graph, const int *roots, int root_count, hf_arena *scratch,
                         int *order);

/* Marks a tensor, by its index, and all that it is computed from. `pending` has room for every tensor. */
void hf_mark_sources(const hf_graph *graph, int tensor, bool *is_source, int *pending);

#endif
