/* The state that the parts of fusion share: fuse.c groups the work, materialize.c decides what goes
 * through memory, operands.c does both for contractions and views.c for views, and extract.c turns each group
 * into a program.
 *
 * Only reduces, contractions, attends and stores are placed in groups. An elementwise value belongs to none:
 * each group that needs it computes it, unless an earlier one has stored it. The values that a group computes
 * to reach a root are that root's cone. */
#ifndef HF_CODEGEN_FUSION_H
#define HF_CODEGEN_FUSION_H

#include "codegen/passes/layout.h"
#include "codegen/passes/passes.h"

/* Stands for a group that comes after all others. */
enum { FUSION_NEW_GROUP = INT32_MAX };
/* How many of the latest groups are tried for work that depends on none of them. */
enum { FUSION_RECENT_GROUPS = 6 };

typedef struct fusion_output {
    ir_value value;
    int buffer;
} fusion_output;

typedef struct fusion_group {
    hf_domain domain;
    int inner_axis;
    HF_LIST(ir_value) roots;
    HF_LIST(fusion_output) outputs;
} fusion_group;

typedef struct fusion_value {
    int ready;                  /* the first group that may use it, or IR_NONE for any */
    int home;                   /* the group that stores it or could, or IR_NONE */
    int buffer;                 /* where its home stores it, or IR_NONE */
    bool is_function;           /* of attention's scores, so that only an attend can compute it */
    unsigned visited, gathered; /* the last walks that met it */
} fusion_value;

typedef struct fusion {
    ir_program *program;
    const hf_chip *chip;
    const hf_layout *layouts;
    fusion_value *values;
    const int *destinations; /* for each join: its buffer */
    HF_LIST(fusion_group) groups;
    unsigned walk;
} fusion;

/* The size of some cones, which stands for the registers, arguments and compile time that they take. */
typedef struct fusion_tally {
    int values, accesses, reductions;
    double loaded_bytes;
    int instructions;
    const hf_domain *domain; /* NULL, or that of the kernel, for the next member */
    bool has_foreign_runs;   /* a repeat that the kernel cannot address */
} fusion_tally;

/* Whether a group takes the value from memory or from its arguments, rather than compute it. */
bool fusion_is_input(const fusion *f, ir_value value, int group);
/* The cone that a new group would need. `domain` may be NULL. */
fusion_tally fusion_measure(fusion *f, ir_value root, const hf_domain *domain);
/* Whether the group stays within the limits of a kernel with one more root, which gives it this domain. */
bool fusion_has_room(fusion *f, int group, const hf_domain *domain, ir_value root);
/* Whether a repeat spreads the totals of the group's own runs, which costs nothing there. */
bool fusion_repeats_own_runs(const fusion *f, ir_value repeat, int group);
int fusion_add_buffer(fusion *f, ir_value value);

/* Makes a value a root of a group, and has earlier groups store what its cone is to load. */
void fusion_add_root(fusion *f, int group, ir_value root);
void fusion_add_output(fusion *f, int group, ir_value value, int buffer);
/* Finds a group to store the value, and returns it. */
int fusion_place_output(fusion *f, ir_value value, int buffer);

const int *fusion_find_destinations(const fusion *f);
void fusion_visit_view(fusion *f, ir_value view);
void fusion_visit_join(fusion *f, ir_value join);
void fusion_visit_locate(fusion *f, ir_value locate);

/* Where a new group would load the value from, or NULL. */
const ir_buffer *fusion_buffer_of(const fusion *f, ir_value value);
/* A new workspace buffer if an operand is better stored before its contraction, or IR_NONE. */
int fusion_stage_operand(fusion *f, const ir_instruction *contract, int side);
/* The same for a value that a contraction would scatter over an output, and that a later kernel had better
 * transpose. */
int fusion_stage_result(fusion *f, ir_value value, int output);
/* The group of an earlier contraction that has the same A and room for a second B, or IR_NONE. */
int fusion_find_sibling(fusion *f, ir_value contract);
hf_domain fusion_product_domain(fusion *f, const ir_instruction *contract, int accumulators);

hf_regions fusion_extract(fusion *f);

#endif
