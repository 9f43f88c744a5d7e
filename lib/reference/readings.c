#include "lib/reference/readings.h"

static hf_status find(void *context) {
    hf_readings *readings = context;
    const hf_graph *graph = readings->graph;
    readings->first = HF_NEW(&readings->arena, const hf_reading *, graph->tensors.count);
    for (int index = graph->nodes.count - 1; index >= 0; index--) {
        const hf_node *node = &graph->nodes.items[index];
        for (int field = node->operation->field_count - 1; field >= 0; field--) {
            if (!hf_node_reads(node, field))
                continue;
            const hf_reading **first = &readings->first[node->fields[field].tensor];
            *first = hf_arena_copy(&readings->arena, &(hf_reading){node, field, *first}, sizeof(hf_reading));
        }
    }
    return HF_OK;
}

hf_status hf_readings_find(const hf_graph *graph, hf_readings *readings) {
    *readings = (hf_readings){.graph = graph};
    hf_status status = hf_arena_guard(&readings->arena, find, readings);
    if (status != HF_OK)
        hf_readings_free(readings);
    return status;
}

void hf_readings_free(hf_readings *readings) {
    hf_arena_free(&readings->arena);
}
