/* Builds a graph in expressions, for the faces that do not receive one.
 *
 * A tensor is named by its uid. Those count from 1, so 0 is none. The first failure is kept and makes all
 * later calls do nothing, so only hf_sketch_finish needs checking. */
#ifndef HF_GRAPH_SKETCH_H
#define HF_GRAPH_SKETCH_H

#include "lib/graph/graph.h"

#include <HipdnnPointwiseMode.h>
#include <HipdnnReduceTensorOp.h>

typedef int hf_uid;

typedef struct hf_sketch {
    hf_graph *graph;
    hf_status status;
    hf_dtype compute_type; /* of the next nodes, and of the results that they make for themselves */
    const char *name;      /* for messages, of the next nodes and of tensors without one; it may be NULL */
} hf_sketch;

hf_sketch hf_sketch_begin(hf_dtype compute_type);
/* Validates the graph, and hands it over or destroys it. */
hf_status hf_sketch_finish(hf_sketch *s, hf_graph **graph);

/* A copy with the next uid. An alignment of 0 is the default one. */
hf_uid hf_sketch_tensor(hf_sketch *s, hf_tensor tensor);
/* One element of no type for 0, or after a failure. */
hf_tensor hf_sketch_describe(const hf_sketch *s, hf_uid tensor);
hf_uid hf_sketch_virtual(hf_sketch *s, hf_dtype type, int rank, const int64_t *dims);
hf_uid hf_sketch_constant(hf_sketch *s, double value);

/* `fields` has HF_MOST_FIELDS elements, as in HF_FIELDS([HF_MATMUL_A] = hf_port(a), ...). */
void hf_sketch_node(hf_sketch *s, hf_operation_id operation, const hf_field *fields);
#define HF_FIELDS(...) ((const hf_field[HF_MOST_FIELDS]){__VA_ARGS__})

static inline hf_field hf_port(hf_uid tensor) {
    return (hf_field){.is_set = tensor != 0, .integer = tensor};
}

static inline hf_field hf_integer_field(int64_t integer) {
    return (hf_field){.is_set = true, .integer = integer};
}

static inline hf_field hf_real_field(double real) {
    return (hf_field){.is_set = true, .real = real};
}

static inline hf_field hf_list_field(int count, const int64_t *list) {
    return (hf_field){.is_set = true, .list = list, .list_count = count};
}

/* One of extensions.def, by its name, with one output. `data` is JSON, or NULL. */
void hf_sketch_extension(hf_sketch *s, const char *name, const char *data, int input_count,
                         const hf_uid *inputs, hf_uid output);
/* The same with several. */
void hf_sketch_extension_outputs(hf_sketch *s, const char *name, const char *data, int input_count,
                                 const hf_uid *inputs, int output_count, const int64_t *outputs);
/* Converts and broadcasts. */
void hf_sketch_assign(hf_sketch *s, hf_uid to, hf_uid from);

/* These give virtual tensors. An unused operand is 0, and `axes` has a bit for each axis from the first. */
hf_uid hf_sketch_apply(hf_sketch *s, hipdnnPointwiseMode_t mode, hf_uid a, hf_uid b, hf_uid c);
hf_uid hf_sketch_reduce(hf_sketch *s, hipdnnReduceTensorOp_t mode, hf_uid x, unsigned axes);
hf_uid hf_sketch_matmul(hf_sketch *s, hf_uid a, hf_uid b);
/* 0 to length - 1 along the axis. Its other dims are 1. */
hf_uid hf_sketch_coordinates(hf_sketch *s, int rank, int axis, int64_t length);

/* These keep their input's type. */
hf_uid hf_sketch_reshape(hf_sketch *s, hf_uid x, int rank, const int64_t *dims);
hf_uid hf_sketch_transpose(hf_sketch *s, hf_uid x, int first_axis, int second_axis);
hf_uid hf_sketch_slice(hf_sketch *s, hf_uid x, int axis, int64_t start, int64_t length);
/* Of any number of pieces, into the output unless that is 0. */
hf_uid hf_sketch_concatenate(hf_sketch *s, int axis, int count, const hf_uid *pieces, hf_uid output);

#endif
