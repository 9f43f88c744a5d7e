/* An engine configuration: choices held to the engine's knobs, and what can be told without building a plan.
 */
#include "lib/graph/order.h"
#include "lib/hipdnn/host/route.h"
#include "lib/hipdnn/kinds.h"
#include "lib/hipdnn/knobs.h"

#include <inttypes.h>
#include <string.h>

/* These three say in `legal` what the knob takes. */
static bool allows_integer(const hf_setting_constraint *c, int64_t value, hf_text *legal) {
    bool is_listed = false;
    for (int i = 0; i < c->valid_count; i++) {
        hf_text_printf(legal, "%s%" PRId64, i ? ", " : "one of ", c->valid_integers[i]);
        is_listed |= c->valid_integers[i] == value;
    }
    if (c->valid_count > 0)
        return is_listed;
    uint64_t step = c->step > 1 ? (uint64_t)c->step : 1;
    hf_text_printf(legal, "from %" PRId64 " to %" PRId64 " in steps of %" PRIu64, c->min_integer,
                   c->max_integer, step);
    return value >= c->min_integer && value <= c->max_integer &&
           ((uint64_t)value - (uint64_t)c->min_integer) % step == 0;
}

static bool allows_real(const hf_setting_constraint *c, double value, hf_text *legal) {
    hf_text_printf(legal, "from %g to %g", c->min_real, c->max_real);
    return value >= c->min_real && value <= c->max_real;
}

static bool allows_string(const hf_setting_constraint *c, const char *value, hf_text *legal) {
    bool is_listed = false;
    for (int i = 0; i < c->valid_count; i++) {
        hf_text_printf(legal, "%s%s", i ? ", " : "one of ", hf_quote(c->valid_strings[i]).chars);
        is_listed |= strcmp(c->valid_strings[i], value) == 0;
    }
    if (c->valid_count > 0)
        return is_listed;
    hf_text_printf(legal, "at most %d bytes long", c->max_length);
    return c->max_length <= 0 || strlen(value) <= (size_t)c->max_length;
}

static hf_status check_value(const hf_engine_knob *knob, hf_setting_value value, hf_text *legal) {
    static const char *const type_names[] = {
        [HF_SETTING_INTEGER] = "INT64", [HF_SETTING_REAL] = "DOUBLE", [HF_SETTING_STRING] = "CHAR"};
    const hf_setting_constraint *c = &knob->constraint;
    hf_label id = hf_quote(knob->id);
    if (value.type != knob->default_value.type)
        return hf_fail(HF_BAD_PARAM, "knob %s has type HIPDNN_TYPE_%s, not HIPDNN_TYPE_%s", id.chars,
                       type_names[knob->default_value.type], type_names[value.type]);
    if (c->type != value.type)
        return HF_OK;
    if (value.type == HF_SETTING_INTEGER && !allows_integer(c, value.integer, legal))
        return hf_fail(HF_BAD_PARAM, "knob %s is %" PRId64 "; it must be %s", id.chars, value.integer,
                       hf_text_string(legal));
    if (value.type == HF_SETTING_REAL && !allows_real(c, value.real, legal))
        return hf_fail(HF_BAD_PARAM, "knob %s is %g; it must be %s", id.chars, value.real,
                       hf_text_string(legal));
    if (value.type == HF_SETTING_STRING && !allows_string(c, value.string, legal))
        return hf_fail(HF_BAD_PARAM, "knob %s is %s; it must be %s", id.chars, hf_quote(value.string).chars,
                       hf_text_string(legal));
    return HF_OK;
}

static hf_status check_setting(const hf_engine_details *details, const hf_knob_setting *setting) {
    hf_arena scratch = {0};
    hf_text legal = {.arena = &scratch};
    const hf_engine_knob *knob = hf_find_knob(details, setting->id);
    for (int i = 0; !knob && i < details->knob_count; i++)
        hf_text_printf(&legal, "%s%s", i ? ", " : "", hf_quote(details->knobs[i].id).chars);
    hf_status status =
        knob ? check_value(knob, setting->value, &legal)
             : hf_fail(HF_BAD_PARAM, "the engine has no knob %s; it has %s", hf_quote(setting->id).chars,
                       details->knob_count ? hf_text_string(&legal) : "none");
    hf_arena_free(&scratch);
    return status;
}

/* A later choice of a knob replaces an earlier one, so there are no more settings than knobs. */
static hf_status gather_settings(hf_descriptor *configuration, const hf_engine_details *details) {
    hf_descriptor *const *choices = hf_value_elements(configuration, HIPDNN_ATTR_ENGINECFG_KNOB_CHOICES);
    hf_knob_setting *settings = HF_NEW(&configuration->arena, hf_knob_setting, details->knob_count);
    hf_engine_config *config = HF_NEW(&configuration->arena, hf_engine_config, 1);
    if (!settings || !config)
        return hf_out_of_memory();
    *config = (hf_engine_config){.engine_id = details->engine_id, .settings = settings};
    for (int64_t i = 0; i < hf_value_count(configuration, HIPDNN_ATTR_ENGINECFG_KNOB_CHOICES); i++) {
        hf_knob_setting setting = hf_setting_of(choices[i]);
        HF_TRY(check_setting(details, &setting));
        int place = 0;
        while (place < config->setting_count && strcmp(settings[place].id, setting.id) != 0)
            place++;
        settings[place] = setting;
        config->setting_count += place == config->setting_count;
    }
    configuration->settings = config;
    return HF_OK;
}

typedef struct intermediate {
    const hf_graph *graph;
    const hf_tensor *tensor; /* as it lies in memory */
} intermediate;

static hf_status store_sources(hf_descriptor *info, const intermediate *of, hf_arena *scratch) {
    const hf_graph *graph = of->graph;
    int *pending = HF_NEW(scratch, int, graph->tensors.count);
    bool *is_found = HF_NEW(scratch, bool, graph->tensors.count);
    int64_t *uids = HF_NEW(scratch, int64_t, graph->tensors.count), count = 0;
    if (!pending || !is_found || !uids)
        return hf_out_of_memory();
    int tensor = 0;
    while (graph->tensors.items[tensor].uid != of->tensor->uid)
        tensor++;
    hf_mark_sources(graph, tensor, is_found, pending);
    for (int i = 0; i < graph->tensors.count; i++)
        if (is_found[i] && graph->tensors.items[i].producer < 0 &&
            hf_tensor_is_bound(&graph->tensors.items[i]))
            uids[count++] = graph->tensors.items[i].uid;
    return hf_value_store(info, HIPDNN_ATTR_INTERMEDIATE_INFO_DEPENDENT_DATA_UIDS, count, uids);
}

static hf_status describe_intermediate(hf_descriptor *info, const void *source) {
    static const hipdnnBackendAttributeName_t shaping[] = {
        HIPDNN_ATTR_TENSOR_DATA_TYPE, HIPDNN_ATTR_TENSOR_DIMENSIONS, HIPDNN_ATTR_TENSOR_STRIDES};
    const intermediate *of = source;
    HF_TRY(hf_value_store_integer(info, HIPDNN_ATTR_INTERMEDIATE_INFO_UNIQUE_ID, of->tensor->uid));
    HF_TRY(
        hf_value_store_integer(info, HIPDNN_ATTR_INTERMEDIATE_INFO_SIZE, hf_tensor_span_bytes(of->tensor)));
    HF_TRY(
        hf_value_store(info, HIPDNN_ATTR_INTERMEDIATE_INFO_DEPENDENT_ATTRIBUTES, HF_COUNT(shaping), shaping));
    hf_arena scratch = {0};
    hf_status status = store_sources(info, of, &scratch);
    hf_arena_free(&scratch);
    return status;
}

hf_status hf_finalize_configuration(hf_descriptor *configuration) {
    const hf_route *route = hf_engine_of(configuration)->route;
    HF_TRY(gather_settings(configuration, &route->details));
    for (int i = 0; i < route->partition.tensors.count; i++) {
        const hf_shared_tensor *shared = &route->partition.tensors.items[i];
        if (shared->is_at_cut)
            HF_TRY(hf_value_add_child(configuration, HIPDNN_ATTR_ENGINECFG_INTERMEDIATE_INFO,
                                      describe_intermediate, &(intermediate){route->graph, &shared->tensor}));
    }
    return hf_store_serialized_choices(configuration);
}

hf_status hf_compute_workspace_size(const hf_descriptor *configuration, int64_t count, void *size) {
    (void)count;
    int64_t bytes;
    HF_TRY(
        hf_route_workspace_bytes(hf_engine_of(configuration)->route, hf_settings_of(configuration), &bytes));
    memcpy(size, &bytes, sizeof bytes);
    return HF_OK;
}

hf_status hf_answer_is_cached(const hf_descriptor *configuration, bool *is_cached) {
    return hf_route_is_cached(hf_engine_of(configuration)->route, hf_settings_of(configuration), is_cached);
}
