/* Graphs in hipDNN's JSON format. */
#ifndef HF_GRAPH_JSON_H
#define HF_GRAPH_JSON_H

#include "lib/graph/graph.h"

enum { HF_MAX_JSON_BYTES = 256 << 20, HF_MAX_JSON_VALUES = 1 << 23 };

/* `size` may count a final NUL. The result is not validated. */
hf_status hf_graph_from_json(const char *json, size_t size, hf_graph **graph);
/* The graph need not be validated. The caller frees the string. */
hf_status hf_graph_to_json(const hf_graph *graph, char **json);

#endif
