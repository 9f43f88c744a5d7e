/* What an operation graph comes to: a graph of the compiler's, and the signals around it. */
#ifndef HF_MIOPEN_PROGRAM_H
#define HF_MIOPEN_PROGRAM_H

#include "lib/miopen/descriptor.h"

/* The graph numbers its tensors itself, and names each of the caller's by this and its uid. Two have one name
 * where a result is blended into what its output holds. */
#define MI_NAME_PREFIX "uid "

typedef struct mi_signal {
    int64_t flag; /* the caller's uid */
    int64_t value;
    bool waits; /* for the value before the graph runs, or else sets it afterwards */
    int tensor; /* the graph's uid for a wait's Y or a set's X, or 0; JSON does not keep it */
} mi_signal;

typedef struct mi_program {
    hf_graph *graph; /* NULL if there are only signals */
    int signal_count;
    mi_signal signals[];
} mi_program;

/* NULL when memory runs out. */
mi_program *mi_new_program(size_t most_signals);
void mi_free_program(void *program);
/* The state of an OPERATIONGRAPH is its program. */
hf_status mi_finalize_graph(mi_descriptor *d);

/* A graph file, with one more key for the signals. The caller frees the string. */
hf_status mi_program_to_json(const mi_program *program, char **json);
/* The caller frees the program, after a failure too. */
hf_status mi_program_from_json(const char *json, size_t size, mi_program **program);

#endif
