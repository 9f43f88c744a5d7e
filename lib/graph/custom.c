#include "lib/graph/custom.h"

#include "lib/graph/check.h"
#include "lib/graph/formula.h"
#include "lib/graph/json_text.h"
#include "lib/graph/lower.h"

#include <string.h>
#include <strings.h>

typedef struct extension {
    const char *id;
    hf_status (*check)(const hf_graph *graph, const hf_node *node);
    void (*lower)(hf_lowering *lowering);
    int least_inputs, most_inputs, least_outputs, most_outputs;
    const char *keys;
} extension;

static const extension extensions[] = {
#define EXTENSION(name, ...) {"hipfuse." #name, hf_check_##name, hf_lower_##name, __VA_ARGS__},
#include "lib/graph/extensions.def"
};

static hf_status open_list(hf_node *node, int list, int first, int most) {
    hf_field *uids = &node->fields[list];
    uids->list_count = uids->is_set ? uids->list_count : 0;
    if (uids->list_count > most)
        return hf_fail(HF_NOT_SUPPORTED, "%s has %d tensors; the limit is %d",
                       node->operation->fields[list].label, uids->list_count, most);
    for (int i = 0; i < most; i++)
        node->fields[first + i] =
            i < uids->list_count ? (hf_field){.is_set = true, .integer = uids->list[i]} : (hf_field){0};
    return HF_OK;
}

hf_status hf_open_ports(hf_node *node) {
    const hf_field *id = &node->fields[HF_CUSTOM_ID];
    if (!id->is_set || !id->bytes || (int)strlen(id->bytes) != id->list_count)
        return hf_fail(HF_BAD_PARAM, "ID (custom_op_id) must be a name, such as plugin.operation");
    HF_TRY(open_list(node, HF_CUSTOM_INPUTS, HF_CUSTOM_INPUT, HF_MOST_CUSTOM_INPUTS));
    HF_TRY(open_list(node, HF_CUSTOM_OUTPUTS, HF_CUSTOM_OUTPUT, HF_MOST_CUSTOM_OUTPUTS));
    return hf_custom_output_count(node) ? HF_OK : hf_fail(HF_BAD_PARAM, "OUTPUTS has no tensor");
}

hf_extension_id hf_extension_of(const hf_node *node) {
    if (node->operation->id != HF_OP_CUSTOM)
        return HF_EXTENSION_COUNT;
    int id = 0;
    while (id < HF_EXTENSION_COUNT && strcmp(extensions[id].id, node->fields[HF_CUSTOM_ID].bytes) != 0)
        id++;
    return (hf_extension_id)id;
}

/* No data is an empty object. */
static hf_status parse_data(const hf_node *node, json_t **data) {
    const hf_field *field = &node->fields[HF_CUSTOM_DATA];
    bool is_empty = !field->is_set || field->list_count == 0;
    hf_status status = hf_json_load(is_empty ? "{}" : field->bytes, is_empty ? 2 : (size_t)field->list_count,
                                    JSON_REJECT_DUPLICATES, data);
    if (status == HF_BAD_PARAM)
        return hf_fail(status, "DATA must be a JSON object: %s", hf_error_message());
    if (status != HF_OK || json_is_object(*data))
        return status;
    json_decref(*data);
    return hf_fail(HF_BAD_PARAM, "DATA must be a JSON object");
}

hf_status hf_parameter_integer(const hf_node *node, const char *key, int64_t *integer) {
    json_t *data;
    HF_TRY(parse_data(node, &data));
    const json_t *value = json_object_get(data, key);
    bool is_legal = !value || json_is_integer(value);
    *integer = json_is_integer(value) ? json_integer_value(value) : *integer;
    json_decref(data);
    return is_legal ? HF_OK : hf_fail(HF_BAD_PARAM, "\"%s\" must be an integer", key);
}

hf_status hf_parameter_integers(const hf_node *node, const char *key, int count, int64_t *integers) {
    json_t *data;
    HF_TRY(parse_data(node, &data));
    const json_t *list = json_object_get(data, key);
    bool is_legal = !list || json_array_size(list) == (size_t)count;
    for (int i = 0; list && is_legal && i < count; i++) {
        is_legal = json_is_integer(json_array_get(list, (size_t)i));
        integers[i] = json_integer_value(json_array_get(list, (size_t)i));
    }
    json_decref(data);
    return is_legal ? HF_OK : hf_fail(HF_BAD_PARAM, "\"%s\" must be a list of %d integers", key, count);
}

hf_status hf_parameter_real(const hf_node *node, const char *key, double *real) {
    json_t *data;
    HF_TRY(parse_data(node, &data));
    const json_t *value = json_object_get(data, key);
    bool is_legal = !value || json_is_number(value);
    *real = json_is_number(value) ? json_number_value(value) : *real;
    json_decref(data);
    return is_legal ? HF_OK : hf_fail(HF_BAD_PARAM, "\"%s\" must be a number", key);
}

hf_status hf_parameter_choice(const hf_node *node, const char *key, const char *const *names, int count,
                              int *choice) {
    json_t *data;
    HF_TRY(parse_data(node, &data));
    const json_t *value = json_object_get(data, key);
    *choice = value ? -1 : *choice;
    for (int i = 0; json_is_string(value) && i < count; i++)
        if (strcasecmp(json_string_value(value), names[i]) == 0)
            *choice = i;
    json_decref(data);
    return HF_OK;
}

static bool has_word(const char *words, const char *word) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return true;
    }
    return false;
}

static hf_status check_keys(const hf_node *node, const extension *of) {
    json_t *data;
    HF_TRY(parse_data(node, &data));
    hf_status status = HF_OK;
    for (void *member = json_object_iter(data); member; member = json_object_iter_next(data, member))
        if (!has_word(of->keys, json_object_iter_key(member)))
            status =
                hf_fail(HF_BAD_PARAM, "DATA has the key %s, but %s takes %s",
                        hf_quote(json_object_iter_key(member)).chars, of->id, *of->keys ? of->keys : "none");
    json_decref(data);
    return status;
}

static hf_status check_count(const extension *of, const char *noun, int count, int least, int most) {
    if (count >= least && count <= most)
        return HF_OK;
    return hf_fail(HF_BAD_PARAM, "it has %d %s, but %s takes %s %d", count, noun, of->id,
                   least == most   ? "exactly"
                   : count < least ? "at least"
                                   : "at most",
                   count < least ? least : most);
}

hf_status hf_check_custom(const hf_graph *graph, const hf_node *node) {
    hf_extension_id id = hf_extension_of(node);
    if (id == HF_EXTENSION_COUNT)
        return hf_formula_of(node) ? hf_check_formula(graph, node) : HF_OK;
    const extension *of = &extensions[id];
    HF_TRY(check_count(of, "inputs", hf_custom_input_count(node), of->least_inputs, of->most_inputs));
    HF_TRY(check_count(of, "outputs", hf_custom_output_count(node), of->least_outputs, of->most_outputs));
    HF_TRY(check_keys(node, of));
    return of->check(graph, node);
}

hf_status hf_check_custom_support(const hf_graph *graph, const hf_node *node) {
    if (hf_extension_of(node) != HF_EXTENSION_COUNT)
        return HF_OK;
    /* The id may have been registered since the graph was validated. */
    if (hf_formula_of(node))
        return hf_check_formula(graph, node);
    return hf_fail(HF_NOT_SUPPORTED, "hipfuse has no operation %s, and this process has not registered one",
                   hf_quote(node->fields[HF_CUSTOM_ID].bytes).chars);
}

void hf_lower_custom(hf_lowering *lowering) {
    hf_extension_id id = hf_extension_of(lowering->node);
    (id == HF_EXTENSION_COUNT ? hf_lower_formula : extensions[id].lower)(lowering);
}
