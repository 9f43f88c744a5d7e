/* How an engine runs a graph. Mostly that is one step. But hipfuse's engine, built in or as a plugin, also
 * takes a graph with other plugins' custom operations: each of those is a step of the engine that owns it,
 * and what lies between them is fused. */
#ifndef HF_HIPDNN_HOST_ROUTE_H
#define HF_HIPDNN_HOST_ROUTE_H

#include "lib/hipdnn/host/step.h"
#include "lib/plan/partition.h"

typedef struct hf_route {
    hf_arena arena;
    const hf_graph *graph;
    hf_partition partition; /* empty unless the graph is cut; then each part is a step */
    hf_step *steps;
    int step_count;
    hf_engine_details details; /* of all steps together */
} hf_route;

/* NOT_SUPPORTED, with the reason, if the engine declines. The roster and the graph outlive the route. */
hf_status hf_route_find(const hf_roster *roster, const hf_offer *engine, const hf_graph *graph,
                        int core_target, hf_route **route);
void hf_route_destroy(hf_route *route);

static inline bool hf_route_is_cut(const hf_route *route) {
    return route->partition.parts.count > 0;
}

/* Neither compiles anything. A route with no step of the built-in engine is not cached. */
hf_status hf_route_workspace_bytes(const hf_route *route, const hf_engine_config *config, int64_t *bytes);
hf_status hf_route_is_cached(const hf_route *route, const hf_engine_config *config, bool *is_cached);

/* A route that is ready to run. It is outlived by the route. */
typedef struct hf_program {
    const hf_route *route;
    int64_t workspace_bytes;
    int intermediate_count; /* the tensors at cuts */
    hf_built_step steps[];
} hf_program;

hf_status hf_program_build(const hf_route *route, const hf_engine_config *config, hf_program **program);
void hf_program_destroy(hf_program *program);

typedef struct hf_arguments {
    hf_bindings bindings;
    hf_overrides overrides;
    /* None, or one for each tensor at a cut. Where it is NULL, the tensor lies in the workspace. */
    int64_t intermediate_count;
    void *const *intermediates;
} hf_arguments;

/* `roster` and `stream` are the executing handle's. This allocates nothing and takes no lock, unless shapes
 * are overridden or a pointer is unaligned. */
hf_status hf_program_execute(const hf_program *program, const hf_roster *roster,
                             const hf_arguments *arguments, void *stream);

#endif
