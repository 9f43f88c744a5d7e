/* Which nodes read each tensor, so that a question about one input needs no walk over the whole graph. */
#ifndef HF_REFERENCE_READINGS_H
#define HF_REFERENCE_READINGS_H

#include "lib/graph/graph.h"

typedef struct hf_reading {
    const hf_node *node;
    int field;
    const struct hf_reading *next; /* of the same tensor, in the order of nodes and fields */
} hf_reading;

typedef struct hf_readings {
    const hf_graph *graph;
    const hf_reading **first; /* for each tensor */
    hf_arena arena;
} hf_readings;

hf_status hf_readings_find(const hf_graph *graph, hf_readings *readings);
void hf_readings_free(hf_readings *readings);

#endif
