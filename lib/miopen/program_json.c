/* A plan's JSON representation. It holds the program and no code, and `hipfuse explain` reads it. */
#include "lib/graph/json.h"
#include "lib/miopen/program.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define SIGNALS_KEY "miopen_signals"

static json_t *signals_to_json(const mi_program *program) {
    json_t *list = json_array();
    for (int i = 0; i < program->signal_count; i++) {
        const mi_signal *signal = &program->signals[i];
        if (json_array_append_new(list, json_pack("{sIsIsb}", "flag", (json_int_t)signal->flag, "value",
                                                  (json_int_t)signal->value, "waits", signal->waits))) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

hf_status mi_program_to_json(const mi_program *program, char **json) {
    char *graph = NULL;
    if (program->graph)
        HF_TRY(hf_graph_to_json(program->graph, &graph));
    if (!program->signal_count) {
        *json = graph;
        return HF_OK;
    }
    json_t *root = graph ? json_loads(graph, 0, NULL) : json_object();
    *json = json_object_set_new(root, SIGNALS_KEY, signals_to_json(program)) ? NULL : json_dumps(root, 0);
    json_decref(root);
    free(graph);
    return *json ? HF_OK : hf_out_of_memory();
}

static hf_status read_signals(const json_t *signals, mi_program **program) {
    if (signals && !json_array_size(signals))
        return hf_fail(HF_BAD_PARAM, "\"" SIGNALS_KEY "\" must be a list of signals");
    mi_program *made = *program = mi_new_program(json_array_size(signals));
    if (!made)
        return hf_out_of_memory();
    for (size_t i = 0; i < json_array_size(signals); i++) {
        json_int_t flag, value;
        int waits;
        if (json_unpack(json_array_get(signals, i), "{sIsIsb}", "flag", &flag, "value", &value, "waits",
                        &waits))
            return hf_fail(HF_BAD_PARAM, "signal %zu needs a \"flag\", a \"value\" and \"waits\"", i);
        made->signals[made->signal_count++] = (mi_signal){.flag = flag, .value = value, .waits = waits};
    }
    return HF_OK;
}

hf_status mi_program_from_json(const char *json, size_t size, mi_program **program) {
    json_error_t error;
    size = strnlen(json, size);
    json_t *root = json_loadb(json, size, 0, &error);
    if (!root)
        return hf_fail(HF_BAD_PARAM, "the plan's JSON is malformed at line %d, column %d", error.line,
                       error.column);
    const json_t *signals = json_object_get(root, SIGNALS_KEY);
    bool has_graph = !signals || json_object_size(root) > 1;
    hf_status status = read_signals(signals, program);
    json_decref(root);
    if (status != HF_OK || !has_graph)
        return status;
    HF_TRY(hf_graph_from_json(json, size, &(*program)->graph));
    return hf_graph_validate((*program)->graph);
}
