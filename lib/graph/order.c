#include "lib/graph/order.h"

enum { UNSEEN, ON_PATH, PLACED };

typedef struct step {
    int node, next_field;
} step;

/* Each node of the path reads what the next one writes, and the last one reads from `first`. */
static hf_status report_cycle(const hf_graph *graph, const step *path, int depth, int first,
                              hf_arena *scratch) {
    enum { MOST_NAMED = 4 };
    hf_text text = {.arena = scratch};
    int length = 0;
    do {
        const step *reader = &path[depth - ++length];
        const hf_node *node = &graph->nodes.items[reader->node];
        if (length <= MOST_NAMED)
            hf_text_printf(&text, " -> %s -> %s",
                           hf_tensor_label(hf_node_tensor(graph, node, reader->next_field - 1)).chars,
                           hf_node_label(graph, node).chars);
    } while (path[depth - length].node != first);
    if (length > MOST_NAMED)
        hf_text_printf(&text, " -> ... (%d nodes in all)", length);
    return hf_fail(HF_BAD_PARAM, "the graph has a cycle: %s%s",
                   hf_node_label(graph, &graph->nodes.items[first]).chars, hf_text_string(&text));
}

hf_status hf_graph_order(const hf_graph *graph, const int *roots, int root_count, hf_arena *scratch,
                         int *order) {
    uint8_t *state = HF_NEW(scratch, uint8_t, graph->nodes.count);
    step *path = HF_NEW(scratch, step, graph->nodes.count);
    for (int i = 0; i < root_count; i++) {
        int root = roots ? roots[i] : i, depth = 0;
        if (state[root] == UNSEEN)
            path[depth++] = (step){root, 0};
        while (depth > 0) {
            step *top = &path[depth - 1];
            const hf_node *node = &graph->nodes.items[top->node];
            if (top->next_field == node->operation->field_count) {
                state[top->node] = PLACED;
                *order++ = top->node;
                depth--;
                continue;
            }
            state[top->node] = ON_PATH;
            int field = top->next_field++;
            int producer = hf_node_reads(node, field) ? hf_node_tensor(graph, node, field)->producer : -1;
            if (producer >= 0 && state[producer] == ON_PATH)
                return report_cycle(graph, path, depth, producer, scratch);
            if (producer >= 0 && state[producer] == UNSEEN)
                path[depth++] = (step){producer, 0};
        }
    }
    return HF_OK;
}

void hf_mark_sources(const hf_graph *graph, int tensor, bool *is_source, int *pending) {
    int count = 0;
    is_source[pending[count++] = tensor] = true;
    while (count) {
        int producer = graph->tensors.items[pending[--count]].producer;
        const hf_node *node = producer < 0 ? NULL : &graph->nodes.items[producer];
        for (int field = 0; node && field < node->operation->field_count; field++)
            if (hf_node_reads(node, field) && !is_source[node->fields[field].tensor])
                is_source[pending[count++] = node->fields[field].tensor] = true;
    }
}
