/* Turns the operations of an OPERATIONGRAPH into a program. */
#include "lib/miopen/builder.h"

#include <stdio.h>
#include <stdlib.h>

mi_program *mi_new_program(size_t most_signals) {
    return calloc(1, sizeof(mi_program) + most_signals * sizeof(mi_signal));
}

void mi_free_program(void *program) {
    if (program)
        hf_graph_destroy(((mi_program *)program)->graph);
    free(program);
}

static hf_status add_operations(mi_builder *b, const mi_value *operations) {
    bool is_attention;
    b->sketch.name = "MIOpen's attention";
    HF_TRY(mi_add_attention(b, operations, &is_attention));
    for (int i = 0; !is_attention && i < operations->count; i++) {
        b->operation = mi_link(operations, i);
        const mi_kind *kind = mi_kind_of(b->operation->kind);
        /* The sketch's own numbers for nodes and tensors would mean nothing to the caller. */
        snprintf(b->operation_name, sizeof b->operation_name, "%s (operation %d)", kind->name, i);
        b->sketch.name = b->operation_name;
        hf_status status = kind->add(b);
        status = status == HF_OK ? b->sketch.status : status;
        if (status != HF_OK)
            return hf_fail(status, "%s: %s", b->operation_name, hf_error_message());
    }
    return HF_OK;
}

hf_status mi_finalize_graph(mi_descriptor *d) {
    const mi_value *operations = mi_value_of(d, ATTR(OPERATIONGRAPH_OPS));
    mi_program *program = d->state = mi_new_program((size_t)operations->count);
    if (!program)
        return hf_out_of_memory();
    mi_builder b = {.sketch = hf_sketch_begin(HF_FLOAT), .program = program};
    if (b.sketch.status == HF_OK)
        b.sketch.status = mi_list_tensors(&b, operations);
    hf_status status = b.sketch.status == HF_OK ? add_operations(&b, operations) : b.sketch.status;
    /* A sketch that has failed describes placeholders, so a later complaint about shapes is not the cause. */
    b.sketch.status = b.sketch.status == HF_OUT_OF_MEMORY ? hf_out_of_memory() : status;
    free(b.tensors);
    if (b.sketch.status == HF_OK && b.sketch.graph->nodes.count == 0) {
        hf_graph_destroy(b.sketch.graph);
    } else {
        HF_TRY(hf_sketch_finish(&b.sketch, &program->graph));
        HF_TRY(hf_graph_check_support(program->graph));
    }
    HF_TRY(mi_check_signals(program));
    return mi_put(d, ATTR(OPERATIONGRAPH_ENGINE_GLOBAL_COUNT), MIOPEN_TYPE_INT64, 1, &(int64_t){1});
}
