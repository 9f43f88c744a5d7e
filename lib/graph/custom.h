/* Custom operations. One whose id is in extensions.def is the compiler's own, and its data is a JSON object
 * of parameters. Any other has a registered formula, or belongs to a plugin. */
#ifndef HF_GRAPH_CUSTOM_H
#define HF_GRAPH_CUSTOM_H

#include "lib/graph/graph.h"

typedef enum hf_extension_id {
#define EXTENSION(name, ...) HF_EXTENSION_##name,
#include "lib/graph/extensions.def"
    HF_EXTENSION_COUNT
} hf_extension_id;

/* HF_EXTENSION_COUNT for a node that is no extension. */
hf_extension_id hf_extension_of(const hf_node *node);

/* These leave a parameter as it is if the data lacks it. After the node's check, they fail only for lack
 * of memory. */
hf_status hf_parameter_integer(const hf_node *node, const char *key, int64_t *integer);
hf_status hf_parameter_integers(const hf_node *node, const char *key, int count, int64_t *integers);
hf_status hf_parameter_real(const hf_node *node, const char *key, double *real);
/* The index of a string among `names`, whatever its letter case, or -1 for any other value. */
hf_status hf_parameter_choice(const hf_node *node, const char *key, const char *const *names, int count,
                              int *choice);

/* Fills the ports from the node's two lists. */
hf_status hf_open_ports(hf_node *node);
hf_status hf_check_custom_support(const hf_graph *graph, const hf_node *node);

static inline int hf_custom_input_count(const hf_node *node) {
    return node->fields[HF_CUSTOM_INPUTS].list_count;
}

static inline int hf_custom_output_count(const hf_node *node) {
    return node->fields[HF_CUSTOM_OUTPUTS].list_count;
}

#endif
