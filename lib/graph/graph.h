/* A graph of tensors and nodes, as every face of the library hands it to the compiler. */
#ifndef HF_GRAPH_GRAPH_H
#define HF_GRAPH_GRAPH_H

#include "lib/base/arena.h"
#include "lib/base/dtype.h"
#include "lib/base/key.h"
#include "lib/base/text.h"
#include "lib/graph/operation.h"

/* docs/operations.md lists these limits for users. */
enum {
    HF_MAX_RANK = 8,
    HF_MAX_NODES = 1 << 17,
    HF_MAX_TENSORS = 1 << 18,
    HF_MAX_NAME_BYTES = 4096,
    HF_MAX_ELEMENTS = 1 << 20, /* of any list, so that a wild count is refused before an element is read */
};
enum { HF_DEFAULT_ALIGNMENT = 16 };

/* Batch b of a ragged tensor starts at element offsets[b] * multiplier, whatever its first stride. */
typedef struct hf_raggedness {
    int64_t multiplier; /* 0 unless it is ragged */
    int64_t uid;        /* of the offsets */
    int tensor;         /* their index in the graph; set by validation */
} hf_raggedness;

typedef struct hf_tensor {
    int64_t uid;
    const char *name; /* never NULL in a graph */
    hf_dtype type;
    int rank;
    int64_t dims[HF_MAX_RANK], strides[HF_MAX_RANK];
    int64_t alignment; /* in bytes, of the pointer that execute expects */
    bool is_virtual;
    bool has_value;         /* a scalar that is baked into the plan; this outranks the next flag */
    bool is_runtime_scalar; /* a scalar that execute reads through a host pointer */
    uint8_t value[8];       /* one element of `type` */
    int producer;           /* the index of the node that writes it, or -1; set by validation */
    hf_raggedness ragged;
} hf_tensor;

/* The value of one row of the operation table. */
typedef struct hf_field {
    bool is_set;
    int64_t integer; /* a tensor's uid, a flag, a number or the C API's number for a mode */
    double real;
    const int64_t *list; /* of uids or numbers */
    const char *bytes;   /* in place of a list; in a graph, a NUL follows them */
    int list_count;
    int tensor; /* of an input or output: its index in the graph; set by validation */
} hf_field;

typedef struct hf_node {
    const hf_operation *operation;
    const char *name; /* never NULL in a graph */
    hf_dtype compute_type;
    hf_field *fields; /* one for each of the operation's rows */
} hf_node;

typedef struct hf_graph {
    hf_arena arena; /* holds all that the graph points to */
    const char *name;
    hf_dtype compute_type, intermediate_type, io_type; /* defaults for what is unset */
    bool has_preferred_engine, is_override_shape_enabled;
    int64_t preferred_engine;
    HF_LIST(hf_tensor) tensors;
    HF_LIST(hf_node) nodes;
} hf_graph;

hf_status hf_graph_create(hf_graph **graph);
void hf_graph_destroy(hf_graph *graph);
/* These copy deeply, and refuse what is past a limit. A NULL name becomes "". */
hf_status hf_graph_set_name(hf_graph *graph, const char *name);
hf_status hf_graph_add_tensor(hf_graph *graph, const hf_tensor *tensor);
hf_status hf_graph_add_node(hf_graph *graph, const hf_node *node);

/* Gives unset types their defaults, resolves uids, and checks tensors, shapes and the absence of cycles. The
 * nodes keep their order, which may be any. All functions below take a validated graph. */
hf_status hf_graph_validate(hf_graph *graph);
/* The part of validation that needs no other tensor. */
hf_status hf_tensor_validate(const hf_tensor *tensor);

/* HF_NOT_SUPPORTED, with the reason, for a valid graph that the compiler has no kernels for. */
hf_status hf_graph_check_support(const hf_graph *graph);
hf_status hf_node_check_support(const hf_graph *graph, const hf_node *node);

/* A validated copy in which nodes follow their producers, and in which the order of nodes and of tensors
 * depends on structure alone. Tensors that no node reads or writes are left out. Graphs with one key have the
 * same canonical form but for names, uids and the strides that do not matter: virtual tensors become
 * dense, scalars are not virtual, and tensor lists are dropped, so ask the original whether it is supported.
 */
hf_status hf_graph_canonicalize(const hf_graph *graph, hf_graph **canonical, hf_key *key);

/* The tensor in an input or output field, or NULL if the field is unset. */
const hf_tensor *hf_node_tensor(const hf_graph *graph, const hf_node *node, int field);
/* How many trailing dimensions a layernorm or its backward normalizes, inferred from the scale if unset. */
int hf_layernorm_dim_count(const hf_graph *graph, const hf_node *node);

/* The size of a quantize's or dequantize's blocks along each axis of x, which is 1 where there are none. */
void hf_block_sizes(const hf_graph *graph, const hf_node *node, int64_t sizes[HF_MAX_RANK]);

/* Whether the field is an input, or an output, and is set. */
static inline bool hf_node_reads(const hf_node *node, int field) {
    return node->fields[field].is_set && node->operation->fields[field].kind == HF_KIND_INPUT;
}

static inline bool hf_node_writes(const hf_node *node, int field) {
    return node->fields[field].is_set && node->operation->fields[field].kind == HF_KIND_OUTPUT;
}

static inline bool hf_node_names_tensor(const hf_node *node, int field) {
    return hf_node_reads(node, field) || hf_node_writes(node, field);
}

int64_t hf_tensor_elements(const hf_tensor *tensor);
/* The bytes from the first element to the end of the last. */
int64_t hf_tensor_span_bytes(const hf_tensor *tensor);
/* The same, but the batches of a ragged tensor lie on each other, as offsets of 0 put them. */
int64_t hf_tensor_least_bytes(const hf_tensor *tensor);
/* Whether it has a baked value or the run-time flag, either of which outranks the virtual flag. */
bool hf_tensor_is_scalar(const hf_tensor *tensor);
/* Whether execute needs a pointer for it: it is not virtual and has no baked value. */
bool hf_tensor_is_bound(const hf_tensor *tensor);
bool hf_tensor_is_output(const hf_tensor *tensor);
/* A virtual tensor has no memory, and so no offsets into it. */
bool hf_tensor_is_ragged(const hf_tensor *tensor);
/* Not along a size of 1, nor between the batches of a ragged tensor. The stride of its rows always does, as
 * it tells how well the batches are aligned. */
bool hf_tensor_stride_matters(const hf_tensor *tensor, int axis);
/* Gives it row-major strides without gaps. */
void hf_tensor_set_dense(hf_tensor *tensor);

/* For messages: `tensor "x"` or `tensor 7`, and `matmul "ffn_up"` or `matmul (node 3)`. */
hf_label hf_tensor_label(const hf_tensor *tensor);
hf_label hf_node_label(const hf_graph *graph, const hf_node *node);

#endif
