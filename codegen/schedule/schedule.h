/* A schedule says how a template runs a region: its parameters, its launch, and how it walks memory.
 *
 * A template sees the iteration space as a few linear indices, such as `kept` and `reduced`. Each stands for
 * a bundle of the region's axes. Sizes and strides are kernel arguments; only facts of structure, such as a
 * stride of 0 or 1, reach the source. */
#ifndef HF_CODEGEN_SCHEDULE_H
#define HF_CODEGEN_SCHEDULE_H

#include "codegen/ir/nest.h"
#include "codegen/knobs.h"
#include "codegen/passes/layout.h"
#include "codegen/passes/passes.h"

enum { HF_MAX_BUNDLES = 7, HF_MAX_BUNDLE_AXES = 2 * IR_RANK };

/* The splits of a reduction's domain that has no reduces, and so may be split as its schedule likes. */
enum { HF_ANY_SPLITS = 0 };

/* The bundles of each template. */
enum { HF_BUNDLE_POSITION };
enum { HF_BUNDLE_KEPT, HF_BUNDLE_REDUCED, HF_BUNDLE_SPLIT };
enum {
    HF_BUNDLE_BATCH,
    HF_BUNDLE_M,
    HF_BUNDLE_N,
    HF_BUNDLE_K,
    HF_BUNDLE_PARTIAL,
    HF_BUNDLE_TAP,
    HF_BUNDLE_LINE
};

/* A scope is a set of hooks that share their indices and their vector. ACROSS is what runs at a right angle
 * to the body: a transposition's other tensors, or a reduction's crossing totals. */
enum {
    HF_SCOPE_BODY,
    HF_SCOPE_KEPT,
    HF_SCOPE_ACROSS,
    HF_SCOPE_A,
    HF_SCOPE_B,
    HF_SCOPE_SECOND_B,
    HF_SCOPE_COUNT
};

typedef struct hf_bundle {
    const char *name;
    int64_t size;
    int axis_count;                    /* after neighbours that every access walks evenly have merged */
    int64_t sizes[HF_MAX_BUNDLE_AXES]; /* outermost first */
    bool is_fixed; /* its sizes reach the source, so that a constant index is located while compiling */
} hf_bundle;

/* How an access moves along an axis: by `stride` after each `run` positions. Both are 0 if it stays, and
 * `run` is 0 if it moves at each. */
typedef struct hf_step {
    int64_t stride, run;
} hf_step;

/* A load, a store or an index, in one scope. */
typedef struct hf_access {
    ir_value value;
    int scope;
    hf_step steps[HF_MAX_BUNDLES][HF_MAX_BUNDLE_AXES];
    int64_t origin; /* the offset where all indices are 0, which may lie outside the buffer */
    /* NULL, or the coordinate of a nest that this index stands for. Where it is out of range, the scope's
     * other accesses do not happen. */
    const ir_coordinate *guard;
    bool
        cuts_vectors; /* the guard may end within a vector, whose other elements are read but count as zero */
    const struct hf_description
        *description; /* NULL, unless the copy engine moves it in place of the hooks */
} hf_access;

/* A thread takes `width` neighbours along a bundle. As a rule they lie along its innermost axis, whose size
 * `width` divides. */
typedef struct hf_vector {
    int bundle, width;
    /* The exception: the template takes the elements that whole vectors leave over one by one. Vectors may
     * then straddle the bundle's axes, and they start where they are aligned in `leader`, if there is one. */
    bool has_edges;
    const hf_access *leader;
} hf_vector;

typedef struct hf_parameter {
    const char *name;
    int value;
} hf_parameter;

/* How many values an instruction of a reduction or an epilogue has. */
typedef enum hf_level {
    HF_LEVEL_ELEMENT,
    HF_LEVEL_KEPT,     /* one for each total */
    HF_LEVEL_CROSSING, /* one for each place in a row, and split */
    HF_LEVEL_PROLOGUE, /* only a contraction's operands need it */
} hf_level;

/* What the hooks of a reduction or an epilogue need to know. */
typedef struct hf_passes {
    int count;
    const int *first; /* for each value: the first pass that can have it */
    const hf_level *levels;
    bool is_resident; /* what a pass loads stays in registers for the later ones */
    bool loads_all_at_once;
    /* Where each run is a row: the kept indices from one run to the next along its axis. */
    int64_t kept_per_run;
    ir_value
        carried; /* IR_NONE, or the value that takes the place of an epilogue's sums after the first pass */
} hf_passes;

typedef struct hf_schedule {
    hf_region region; /* its domain's kind is the template's, which may differ from what fusion gave */
    const hf_chip *chip;
    hf_knobs knobs;
    hf_bundle bundles[HF_MAX_BUNDLES];
    hf_vector vectors[HF_SCOPE_COUNT];
    HF_LIST(hf_access) accesses;
    HF_LIST(hf_parameter) parameters;
    int64_t blocks;
    int threads, shared_bytes, cluster;
    bool is_persistent;        /* any number of clusters can do all the work */
    int least_resident_blocks; /* that NVIDIA's compiler must leave registers for; with 0 it guesses */
    hf_passes passes;
    struct hf_contraction *contraction;      /* NULL for the other templates */
    struct hf_attention_schedule *attention; /* likewise */
} hf_schedule;

hf_schedule *hf_schedule_region(const hf_region *region, const hf_chip *chip, hf_knobs knobs);

/* Adds a packing region for each store of 4- or 6-bit elements that its own kernel cannot make. */
void hf_stage_packed_outputs(ir_program *program, hf_regions *regions, const hf_chip *chip);

/* The rest serves the templates' own schedules and hooks. */
void hf_schedule_elementwise(hf_schedule *s);
/* Takes the accesses as hf_schedule_elementwise has listed them. */
void hf_schedule_transposition(hf_schedule *s, const hf_access *main, const hf_access *across);
void hf_schedule_reduction(hf_schedule *s);
void hf_schedule_contraction(hf_schedule *s);
void hf_schedule_attention(hf_schedule *s);
void hf_schedule_packing(hf_schedule *s);

void hf_set_parameter(hf_schedule *s, const char *name, int value);
/* The knob's value, or `choice` if it has none. */
int hf_knob_or(const hf_schedule *s, hf_knob knob, int choice);
/* The same for the threads of a block, which has at least a wave. */
int hf_block_threads(const hf_schedule *s, int choice);

/* levels.c */
/* Fills in `passes`, and adds each access but those of a prologue to the scope of its level. */
void hf_find_passes(hf_schedule *s);
/* The last value of an epilogue's first pass through which later passes get all that they need of the sums.
 */
ir_value hf_find_carried_value(const hf_schedule *s);
/* A flag for each value, where there are several passes. */
bool *hf_needed_after_first_pass(const hf_schedule *s, ir_value carried);
/* An upper bound on the size of a struct with all the totals of that level. */
int hf_totals_bytes(const hf_schedule *s, hf_level level);

/* accesses.c */
/* Adds the value to the scope's accesses if it is a load, a store or an index. */
void hf_add_access(hf_schedule *s, int scope, ir_value value);
bool hf_is_store(const hf_schedule *s, const hf_access *access);
/* NULL for an index. */
const ir_buffer *hf_access_buffer(const hf_schedule *s, const hf_access *access);
/* Whether an offset into some buffer may need 64 bits. */
bool hf_has_long_offsets(const hf_schedule *s);
hf_step hf_access_step(const hf_schedule *s, const hf_access *access, int axis);
/* The access that moves the most elements of the scope, or NULL. A tie goes to a store if `prefers_stores`.
 */
const hf_access *hf_main_access(const hf_schedule *s, int scope, bool prefers_stores);
/* The order of axes that suits the access; row-major for NULL. */
hf_layout hf_access_layout(const hf_schedule *s, const hf_access *access);
int hf_guard_count(const hf_schedule *s, int scope);
bool hf_has_cut_vectors(const hf_schedule *s, int scope);
bool hf_has_packed_access(const hf_schedule *s);

/* Adds an inner axis to a bundle; `steps` has one element for each access. */
void hf_bundle_append(hf_schedule *s, int bundle, int64_t size, const hf_step *steps);
/* Makes a bundle of some of the domain's axes, in the layout's order. */
void hf_bundle_axes(hf_schedule *s, int bundle, const char *name, ir_axes axes, const hf_layout *layout);
hf_step hf_inner_step(const hf_schedule *s, const hf_access *access, int bundle);
bool hf_moves_along(const hf_schedule *s, const hf_access *access, int bundle);
/* Whether the innermost step alone describes the access's way through the bundle. */
bool hf_walks_evenly(const hf_schedule *s, const hf_access *access, int bundle);

/* vectors.c */
/* Sets the scope's vector to the width that suits its main access best. */
void hf_choose_vector(hf_schedule *s, int scope, int bundle, const hf_access *main);
/* Whether packed elements can be stored directly must depend neither on alignment nor on a knob, so this is
 * the least that a vector may be narrowed to. */
int hf_narrowest_vector(const hf_schedule *s, int fitting);
/* The widest vector, up to `width`, that also suits the kept scope of a column reduction. */
int hf_fit_kept_vector(const hf_schedule *s, int width);
/* The widest vector that lies within one row of the bundle, and within one run of each access. */
int hf_fitting_width(const hf_schedule *s, int scope, int bundle);
/* Widens the vector of the access's scope by giving it edges, where that helps. */
void hf_allow_edges(hf_schedule *s, const hf_access *main);
/* Whether the vector's elements have no common stride, so that each must be located by itself. */
bool hf_vector_straddles(const hf_schedule *s, const hf_access *access);
/* The stride between the elements of the scope's vector. */
int64_t hf_vector_stride(const hf_schedule *s, const hf_access *access);
/* The bytes to which the access's vectors are known to be aligned, at most their size and at most 16. It is 0
 * for packed elements that may start inside a byte. */
int hf_vector_alignment(const hf_schedule *s, const hf_access *access);
/* The 32-bit registers that one vector of the access takes, and that those of all the scope's loads take. */
int hf_vector_registers(const hf_schedule *s, const hf_access *access);
int hf_loaded_registers(const hf_schedule *s, int scope);

#endif
