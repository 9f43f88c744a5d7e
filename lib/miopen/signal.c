/* Signals. The host passes them: waits before all of a graph, and sets after it. */
#include "lib/graph/order.h"
#include "lib/miopen/builder.h"

#include <inttypes.h>
#include <stdlib.h>

#define SIGNAL(name) ATTR(OPERATION_SIGNAL_##name)

hf_status mi_add_signal(mi_builder *b) {
    const hf_tensor *flag = mi_describe(mi_pointer(b->operation, SIGNAL(FLAGDESC)));
    bool waits = mi_integer(b->operation, SIGNAL(MODE)) == MIOPEN_SIGNAL_WAIT;
    if (flag->type != HF_INT64 || hf_tensor_elements(flag) != 1 || flag->is_virtual)
        return hf_fail(HF_BAD_PARAM, "%s must be one int64, and not virtual", mi_name(SIGNAL(FLAGDESC)));
    hf_uid x = mi_port(b, SIGNAL(XDESC)), y = mi_port(b, SIGNAL(YDESC));
    b->program->signals[b->program->signal_count++] =
        (mi_signal){flag->uid, mi_integer(b->operation, SIGNAL(VALUE)), waits, waits ? y : x};
    if (!y)
        return HF_OK;
    if (!x)
        return hf_fail(HF_BAD_PARAM, "%s needs %s", mi_name(SIGNAL(YDESC)), mi_name(SIGNAL(XDESC)));
    HF_TRY(mi_expect_dims(b, SIGNAL(YDESC), mi_shape(b, x)));
    mi_copy(b, y, x);
    return HF_OK;
}

static hf_status check_set(const mi_program *program, const mi_signal *set) {
    size_t count = program->graph ? (size_t)program->graph->tensors.count : 0;
    bool *is_source = calloc(count + 1, sizeof *is_source);
    int *pending = calloc(count + 1, sizeof *pending);
    hf_status status = is_source && pending ? HF_OK : hf_out_of_memory();
    if (is_source && pending && program->graph && set->tensor)
        hf_mark_sources(program->graph, set->tensor - 1, is_source, pending);
    for (int i = 0; is_source && status == HF_OK && i < program->signal_count; i++) {
        const mi_signal *wait = &program->signals[i];
        if (wait->waits && !(wait->tensor && is_source[wait->tensor - 1]))
            status =
                hf_fail(HF_NOT_SUPPORTED,
                        "the set of flag %" PRId64 " has no X that is computed from the Y of the wait for "
                        "flag %" PRId64 "; use two graphs",
                        set->flag, wait->flag);
    }
    free(is_source);
    free(pending);
    return status;
}

/* Two graphs could wait for each other, if a set were held back by a wait that it does not depend on. */
hf_status mi_check_signals(const mi_program *program) {
    for (int i = 0; i < program->signal_count; i++)
        if (!program->signals[i].waits)
            HF_TRY(check_set(program, &program->signals[i]));
    return HF_OK;
}
