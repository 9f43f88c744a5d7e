/* A plan's JSON representation. It holds the program and no code, and `hipfuse explain` reads it. */
#include "lib/graph/json.h"
#include "lib/graph/json_value.h"
#include "lib/miopen/program.h"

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
    json_t *root = program->graph ? hf_json_from_graph(program->graph) : json_object();
    bool failed = program->signal_count && json_object_set_new(root, SIGNALS_KEY, signals_to_json(program));
    return hf_json_print(root, failed, json);
}

static hf_status read_signals(const json_t *signals, mi_program **program) {
    if (signals && !json_array_size(signals))
        return hf_fail(HF_BAD_PARAM, "\"" SIGNALS_KEY "\" must be a list of signals");
    mi_program *made = *program = mi_new_program(json_array_size(signals));
    if (!made)
        return hf_out_of_memory();
    for (size_t i = 0; i < json_array_size(signals); i++) {
        const json_t *signal = json_array_get(signals, i), *flag = json_object_get(signal, "flag");
        const json_t *value = json_object_get(signal, "value"), *waits = json_object_get(signal, "waits");
        if (!json_is_integer(flag) || !json_is_integer(value) || !json_is_boolean(waits))
            return hf_fail(HF_BAD_PARAM, "signal %zu needs a \"flag\", a \"value\" and \"waits\"", i);
        made->signals[made->signal_count++] = (mi_signal){.flag = json_integer_value(flag),
                                                          .value = json_integer_value(value),
                                                          .waits = json_is_true(waits)};
    }
    return HF_OK;
}

hf_status mi_program_from_json(const char *json, size_t size, mi_program **program) {
    json_t *root;
    size = strnlen(json, size);
    HF_TRY(hf_json_parse(json, size, &root));
    const json_t *signals = json_object_get(root, SIGNALS_KEY);
    bool has_graph = !signals || json_object_size(root) > 1;
    hf_status status = read_signals(signals, program);
    json_decref(root);
    if (status != HF_OK || !has_graph)
        return status;
    HF_TRY(hf_graph_from_json(json, size, &(*program)->graph));
    return hf_graph_validate((*program)->graph);
}
