/* hipfuse run: plans a graph, executes it, and on request saves, checks and times the results. */
#include "lib/device/host.h"
#include "tools/cli/command.h"
#include "tools/cli/files.h"
#include "tools/cli/npy.h"
#include "tools/harness/harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE, KNOB, INPUT, OUTPUT_DIR, CHECK, TIME };

typedef struct run_state {
    hf_graph *graph;
    hf_device *device;
    hf_plan_options options;
    hf_harness *harness;
    hf_plan *plan;
    hf_bindings bindings;
    hf_arena arena;
    const char **names; /* for each bound tensor */
} run_state;

static bool is_input(const run_state *s, int tensor) {
    return hf_harness_buffer(s->harness, tensor) && s->graph->tensors.items[tensor].producer < 0;
}

static hf_status report_unknown_input(const run_state *s, const char *name) {
    const hf_graph *graph = s->graph;
    hf_arena arena = {0};
    hf_text names = {.arena = &arena};
    for (int i = 0; i < graph->tensors.count; i++)
        if (is_input(s, i))
            hf_text_printf(&names, "%s%s", names.length ? ", " : "", s->names[i]);
    hf_error_set("the graph has no single input named %s; its inputs are: %s", hf_quote(name).chars,
                 names.length ? hf_text_string(&names) : "none");
    hf_arena_free(&arena);
    return HF_BAD_PARAM;
}

static hf_status find_input(const run_state *s, const char *name, int *index) {
    const hf_graph *graph = s->graph;
    int namesakes = 0;
    int64_t uid = strtoll(name + strnlen(name, strlen(CLI_UID_PREFIX)), NULL, 10);
    for (int i = 0; i < graph->tensors.count; i++) {
        const hf_tensor *tensor = &graph->tensors.items[i];
        if (!is_input(s, i))
            continue;
        bool has_uid = tensor->uid == uid && strcmp(name, cli_uid_name(tensor).chars) == 0;
        if (!has_uid && strcmp(name, tensor->name) != 0)
            continue;
        *index = i;
        namesakes++;
        if (has_uid)
            return HF_OK;
    }
    return namesakes == 1 ? HF_OK : report_unknown_input(s, name);
}

static hf_status load_input(const run_state *s, const char *assignment) {
    size_t name_length = strcspn(assignment, "=");
    char *name = strndup(assignment, name_length);
    int index = 0;
    hf_status status = name ? find_input(s, name, &index) : hf_out_of_memory();
    free(name);
    HF_TRY(status);
    hf_tensor padded = hf_padded_form(&s->graph->tensors.items[index]);
    return cli_npy_read(assignment + name_length + 1, &padded, hf_harness_buffer(s->harness, index));
}

static hf_status save_outputs(const run_state *s, const char *folder) {
    HF_TRY(cli_make_folder(folder));
    for (int i = 0; i < s->graph->tensors.count; i++) {
        const hf_tensor *tensor = &s->graph->tensors.items[i];
        char *path;
        if (!hf_tensor_is_output(tensor))
            continue;
        if (asprintf(&path, "%s/%s.npy", folder, s->names[i]) < 0)
            return hf_out_of_memory();
        hf_tensor padded = hf_padded_form(tensor);
        hf_status status = cli_npy_write(path, &padded, hf_harness_buffer(s->harness, i));
        if (status == HF_OK)
            printf("saved: %s\n", hf_quote(path).chars);
        free(path);
        HF_TRY(status);
    }
    return HF_OK;
}

static hf_status check_outputs(const run_state *s) {
    hf_status verdict = HF_OK;
    for (int i = 0; i < s->graph->tensors.count; i++) {
        const hf_tensor *tensor = &s->graph->tensors.items[i];
        hf_comparison result;
        if (!hf_tensor_is_output(tensor))
            continue;
        HF_TRY(hf_harness_compare(s->harness, i, &result));
        printf("check %s: %s, max error %.3g, relative error %.3g", s->names[i],
               result.wrong ? "WRONG" : "ok", result.max_absolute_error, result.relative_error);
        if (result.undecided)
            printf(", %" PRId64 " of %" PRId64 " elements undecided", result.undecided, result.elements);
        putchar('\n');
        if (result.wrong && verdict == HF_OK)
            verdict = hf_fail(
                HF_INTERNAL_ERROR, "%s differs from the reference in %" PRId64 " of %" PRId64 " elements: %s",
                hf_tensor_label(tensor).chars, result.wrong, result.elements, result.first_wrong);
    }
    return verdict;
}

static hf_status create_plan(run_state *s, double *seconds) {
    hf_plan_destroy(s->plan);
    s->plan = NULL;
    double start = hf_seconds_now();
    HF_TRY(hf_plan_create_with(s->device, s->graph, s->options, &s->plan));
    *seconds = hf_seconds_now() - start;
    return HF_OK;
}

static void print_plan_time(const char *title, const hf_plan *plan, double seconds) {
    int compiled = hf_plan_describe(plan).compiled_count;
    printf("%s: %.3f ms, %d kernel%s compiled\n", title, seconds * 1e3, compiled, cli_plural(compiled));
}

static hf_status execute(void *context) {
    run_state *s = context;
    return hf_plan_execute(s->plan, &s->bindings, NULL);
}

static int compare_times(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static hf_status time_plan(run_state *s) {
    enum { LEAST_RUNS = 3, MOST_RUNS = 200, BUDGET_SECONDS = 1 };
    double times[MOST_RUNS], deadline = hf_seconds_now() + BUDGET_SECONDS, plan_seconds;
    int runs = 0;
    s->bindings = hf_harness_bindings(s->harness);
    while (runs < LEAST_RUNS || (runs < MOST_RUNS && hf_seconds_now() < deadline))
        HF_TRY(hf_device_time(s->device, NULL, execute, s, &times[runs++]));
    qsort(times, (size_t)runs, sizeof *times, compare_times);
    printf("execute: %.1f us, the median of %d runs\n", times[runs / 2] * 1e6, runs);

    HF_TRY(create_plan(s, &plan_seconds));
    print_plan_time("warm plan", s->plan, plan_seconds);
    return HF_OK;
}

static void print_facts(const run_state *s, double plan_seconds) {
    hf_plan_facts facts = hf_plan_describe(s->plan);
    printf("nodes: %d\nkernels: %d\nworkspace: %" PRId64 " bytes\n", s->graph->nodes.count,
           facts.launch_count, facts.workspace_bytes);
    printf("device: %s\ntarget: %s\n", hf_device_name(s->device), hf_device_target(s->device)->name);
    if (!hf_plan_options_are_default(facts.options))
        printf("options: %s\n", hf_plan_options_format(facts.options).chars);
    print_plan_time("plan", s->plan, plan_seconds);
}

static hf_status run_graph(run_state *s, const cli_arguments *arguments) {
    double plan_seconds;
    HF_TRY(cli_read_knobs(&arguments->options[KNOB], &s->options));
    HF_TRY(cli_load_graph(arguments->operands.items[0], &s->graph));
    HF_TRY(cli_name_tensors(s->graph, &s->arena, &s->names));
    HF_TRY(hf_device_open(cli_value(arguments, DEVICE), &s->device));
    HF_TRY(hf_harness_create(s->device, s->graph, NULL, &s->harness));
    for (int i = 0; i < arguments->options[INPUT].count; i++)
        HF_TRY(load_input(s, arguments->options[INPUT].items[i]));
    HF_TRY(create_plan(s, &plan_seconds));
    print_facts(s, plan_seconds);
    HF_TRY(hf_harness_run(s->harness, s->plan));
    if (cli_value(arguments, OUTPUT_DIR))
        HF_TRY(save_outputs(s, cli_value(arguments, OUTPUT_DIR)));
    if (cli_value(arguments, CHECK))
        HF_TRY(check_outputs(s));
    return cli_value(arguments, TIME) ? time_plan(s) : HF_OK;
}

static hf_status run(const cli_arguments *arguments) {
    run_state s = {0};
    hf_status status = run_graph(&s, arguments);
    hf_plan_destroy(s.plan);
    hf_harness_destroy(s.harness);
    hf_graph_destroy(s.graph);
    hf_arena_free(&s.arena);
    return status;
}

static hf_status check_usage(const cli_arguments *arguments) {
    HF_TRY(cli_read_knobs(&arguments->options[KNOB], &(hf_plan_options){0}));
    const cli_values *inputs = &arguments->options[INPUT];
    for (int i = 0; i < inputs->count; i++) {
        const char *sign = strchr(inputs->items[i], '=');
        if (!sign || sign == inputs->items[i] || !sign[1])
            return hf_fail(HF_BAD_PARAM, "--input takes NAME=FILE.npy, not %s",
                           hf_quote(inputs->items[i]).chars);
    }
    const char *folder = cli_value(arguments, OUTPUT_DIR);
    return folder && !*folder ? hf_fail(HF_BAD_PARAM, "--output-dir is empty") : HF_OK;
}

const cli_command cli_run = {
    .name = "run",
    .synopsis = "GRAPH [--device D] [--knob NAME=VALUE]... [--input NAME=FILE.npy]...\n"
                "                   [--output-dir DIR] [--check] [--time]",
    .summary = "Compile a graph and run it.",
    .examples = "  hipfuse run docs/examples/softmax.json --check --time\n"
                "  hipfuse run docs/examples/softmax.json --device sim:gfx942 --check\n"
                "  hipfuse run docs/examples/softmax.json --knob global.benchmarking=1 --time\n"
                "  hipfuse run docs/examples/softmax.json --input x=x.npy --output-dir results\n",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            [DEVICE] = {"device", "D",
                        "auto, hip, cuda, cpu or sim:TARGET; the default is HIPFUSE_DEVICE, else auto."},
            [KNOB] = CLI_KNOB_OPTION,
            [INPUT] = {"input", "NAME=FILE.npy", "Read an input. Those not given get seeded random values."},
            [OUTPUT_DIR] = {"output-dir", "DIR", "Save each output as DIR/NAME.npy."},
            [CHECK] = {"check", NULL, "Compare each output with the reference, and fail if one is wrong."},
            [TIME] = {"time", NULL, "Print the median execute time and the warm plan time."},
        },
    .check_usage = check_usage,
    .run = run,
};
