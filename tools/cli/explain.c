/* hipfuse explain: what the compiler makes of a graph, in one of several views. It compiles nothing. */
#include "lib/plan/plan.h"
#include "tools/cli/command.h"
#include "tools/cli/dot.h"
#include "tools/cli/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { TARGET, KNOB, JSON, IR, SOURCE, DOT };

static void print_tensors(const hf_explanation *e, const char *const *names, int launch, bool writes) {
    int count = 0;
    for (int patch = 0; patch < e->blueprint.launches[launch].patch_count; patch++) {
        int tensor = hf_patched_tensor(&e->blueprint, launch, patch, writes);
        const char *title = writes ? "  writes " : "  reads ";
        if (tensor >= 0)
            printf("%s%s", count++ ? ", " : title, names[tensor]);
    }
    if (count)
        putchar('\n');
}

static hf_status print_summary(hf_explanation *e, const hf_target *target) {
    const char **names;
    HF_TRY(cli_name_tensors(e->graph, &e->arena, &names));
    printf("nodes: %d\nkernels: %d\nworkspace: %" PRId64 " bytes\ntarget: %s\ngraph key: %s\n",
           e->graph->nodes.count, e->blueprint.launch_count, e->blueprint.workspace_bytes, target->name,
           hf_key_to_hex(e->graph_key).chars);
    for (int i = 0; i < e->blueprint.launch_count; i++) {
        const hf_launch *launch = &e->blueprint.launches[i];
        const hf_geometry *geometry = &launch->geometry;
        long long blocks = (long long)geometry->grid[0] * geometry->grid[1];
        printf("\nkernel %d: %s\n  %s\n", i, launch->template_name, launch->summary);
        printf("  %lld block%s of %" PRIu32 " thread%s, %" PRIu32 " bytes of shared memory\n", blocks,
               cli_plural(blocks), geometry->threads, cli_plural(geometry->threads), geometry->shared_bytes);
        print_tensors(e, names, i, false);
        print_tensors(e, names, i, true);
    }
    return HF_OK;
}

static hf_status print_json(const hf_explanation *e, const hf_target *target) {
    char *json;
    HF_TRY(hf_explanation_to_json(e, target, &json));
    puts(json);
    free(json);
    return HF_OK;
}

static void print_sources(const hf_blueprint *blueprint) {
    for (int i = 0; i < blueprint->kernel_count; i++)
        printf("%s// ==== source %s ====\n%s", i ? "\n" : "", hf_key_to_hex(blueprint->kernels[i].key).chars,
               blueprint->kernels[i].source);
}

static hf_status print_view(hf_explanation *e, const hf_target *target, const cli_arguments *arguments) {
    if (cli_value(arguments, JSON))
        return print_json(e, target);
    if (cli_value(arguments, IR))
        fputs(e->ir, stdout);
    else if (cli_value(arguments, SOURCE))
        print_sources(&e->blueprint);
    else if (cli_value(arguments, DOT))
        cli_print_dot(e);
    else
        return print_summary(e, target);
    return HF_OK;
}

static hf_status choose_target(const char *name, hf_target *target) {
    if (name)
        return hf_target_parse(name, target);
    hf_device *device;
    HF_TRY(hf_device_open(NULL, &device));
    *target = *hf_device_target(device);
    return HF_OK;
}

static hf_status run(const cli_arguments *arguments) {
    hf_target target;
    hf_graph *graph;
    hf_explanation explanation;
    hf_plan_options options;
    HF_TRY(cli_read_knobs(&arguments->options[KNOB], &options));
    HF_TRY(choose_target(cli_value(arguments, TARGET), &target));
    HF_TRY(cli_load_graph(arguments->operands.items[0], &graph));
    hf_status status = hf_plan_explain_with(&target, graph, options, &explanation);
    hf_graph_destroy(graph);
    HF_TRY(status);
    status = print_view(&explanation, &target, arguments);
    hf_explanation_free(&explanation);
    return status;
}

static hf_status check_usage(const cli_arguments *arguments) {
    HF_TRY(cli_read_knobs(&arguments->options[KNOB], &(hf_plan_options){0}));
    int views = 0;
    for (int option = JSON; option <= DOT; option++)
        views += cli_value(arguments, option) != NULL;
    return views > 1 ? hf_fail(HF_BAD_PARAM, "give only one of --json, --ir, --source and --dot") : HF_OK;
}

const cli_command cli_explain = {
    .name = "explain",
    .synopsis = "GRAPH [--target T] [--knob NAME=VALUE]... [--json | --ir | --source | --dot]",
    .summary = "Show the kernels that a graph becomes. Needs no GPU and no compiler.",
    .examples = "  hipfuse explain docs/examples/softmax.json --target gfx942\n"
                "  hipfuse explain docs/examples/softmax.json --target sm_90a --source\n"
                "  hipfuse explain docs/examples/softmax.json --dot | dot -Tsvg > softmax.svg\n",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            [TARGET] = {"target", "T",
                        "As gfx942, sm_90a or cpu; the default is the target of the default device."},
            [KNOB] = CLI_KNOB_OPTION,
            [JSON] = {"json", NULL, "Print the launches and the workspace size as JSON."},
            [IR] = {"ir", NULL, "Print the simplified IR and its regions."},
            [SOURCE] = {"source", NULL, "Print the source of each kernel."},
            [DOT] = {"dot", NULL, "Print the graph for Graphviz."},
        },
    .check_usage = check_usage,
    .run = run,
};
