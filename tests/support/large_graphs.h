/* Graphs of any number of nodes, built in linear time. Every tensor is a 64 x 64 matrix of floats. */
#ifndef HF_TESTS_LARGE_GRAPHS_H
#define HF_TESTS_LARGE_GRAPHS_H

#include "lib/graph/graph.h"

#include <HipdnnPointwiseMode.h>

typedef enum large_shape {
    LARGE_CHAIN,
    LARGE_FAN,      /* one input is read by half the nodes, and a tree sums those */
    LARGE_LADDER,   /* residual blocks */
    LARGE_OUTPUTS,  /* each node has an output and an input of its own, and one input in common */
    LARGE_LAYERS,   /* matmuls with an activation */
    LARGE_TRAINING, /* the same, and a backward pass that needs every activation */
    LARGE_REREAD,   /* inputs that an output could overwrite, but that are read again at the end */
    LARGE_SHAPE_COUNT
} large_shape;

/* A validated graph, which the caller destroys. It has about that many nodes, and a fan no more. */
hf_graph *large_graph(large_shape shape, int nodes);

/* The parts that those are made of. Each gives a tensor's uid, which is also its index. */
int64_t add_input(hf_graph *graph);
int64_t add_pointwise(hf_graph *graph, hipdnnPointwiseMode_t mode, int64_t first, int64_t second,
                      bool is_output);

#endif
