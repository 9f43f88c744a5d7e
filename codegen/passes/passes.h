/* From lowered IR to a list of kernels. Each pass is a pure function of the program and the chip, and none
 * looks at alignment, so that a plan's unaligned variant needs the same workspace. */
#ifndef HF_CODEGEN_PASSES_H
#define HF_CODEGEN_PASSES_H

#include "codegen/blueprint.h"
#include "codegen/ir/ir.h"
#include "codegen/target.h"

/* Folds casts and identities, shares equal values, drops unused ones, and numbers the rest by structure. */
ir_program *hf_simplify(const ir_program *program);

/* Lists what the stores need, in the order that suits fusion. */
ir_program *hf_order(const ir_program *program);

/* Moves reshapes and permutations out of the way of elementwise work and reduces. */
ir_program *hf_move_regroupings(ir_program *program);

/* Turns a matmul, a softmax and a matmul into attention. */
ir_program *hf_recognize_attention(ir_program *program);

/* Splits the keys of each attention that has too few queries to fill the chip. */
ir_program *hf_split_keys(ir_program *program, const hf_chip *chip);

/* Gives long softmax rows one reduce in place of two. */
ir_program *hf_merge_softmax_reduces(const ir_program *program);

/* Sets may_approximate. A contraction keeps it only if the lowering has set it. */
void hf_allow_approximations(ir_program *program);

/* Gives each contraction the narrowest operands that lose nothing and that the chip multiplies. */
ir_program *hf_narrow_products(ir_program *program, const hf_chip *chip);

/* Sets is_transposed, and splits the depth of each contraction that has too few results to fill the chip. */
ir_program *hf_arrange_products(ir_program *program, const hf_chip *chip);

/* Turns each reduce that has too few results to fill the chip into partial results and their merge. So too
 * one that a contraction's tiles can each do a part of. */
ir_program *hf_split_reductions(const ir_program *program, const hf_chip *chip);

/* The splits of a reduce that crosses rows in their own kernel, or 0 if it cannot. */
int hf_crossing_splits(const hf_chip *chip, int64_t rows, int64_t row_length);
/* Whether a split reduce over the other axes comes shortly after this one. */
bool hf_is_crossed(const ir_program *program, ir_value reduce);

bool hf_epilogue_can_reduce(const ir_program *program, const ir_instruction *contract);
/* The splits of a reduce over all the rows of a contraction in its epilogue, or 0 if it cannot be there. */
int64_t hf_row_tiles(const ir_program *program, const ir_instruction *contract);

/* Fusion makes the first four. */
typedef enum hf_region_kind {
    HF_ELEMENTWISE,
    HF_REDUCTION,
    HF_CONTRACTION,
    HF_ATTENTION,
    HF_TRANSPOSITION,
    HF_PACKING
} hf_region_kind;

/* What one kernel iterates over. */
typedef struct hf_domain {
    hf_region_kind kind;
    ir_shape shape; /* of a contraction or attention: that of its result */
    ir_axes reduced_axes;
    int splits;
    /* Reduces over runs: of their own, or nested in the rows that the other reduces take. */
    int run_axis, run_length;
    bool is_nested;
    bool is_single_valued; /* its first reduce has no tuple */
    int crossing_splits;   /* of the partial reduces that cross the rows, over all the kept axes; or 0 */
    /* What a contraction's epilogue can reduce: whole rows up to this length, and columns in so many splits.
     */
    int64_t longest_row, row_tiles;
    bool has_nest; /* whose loops take the axes apart, so that it cannot address runs */
} hf_domain;

static inline hf_domain hf_simple_domain(hf_region_kind kind, ir_shape shape) {
    return (hf_domain){.kind = kind, .shape = shape, .splits = 1};
}

static inline bool hf_has_main_loop(const hf_domain *domain) {
    return domain->kind == HF_CONTRACTION || domain->kind == HF_ATTENTION;
}

hf_domain hf_domain_of_reduce(const ir_instruction *reduce, ir_shape input);
/* The shape with an element for each run. */
ir_shape hf_domain_runs(const hf_domain *domain);
/* Whether a kernel over the domain has one thread for each element of a value of this shape. */
bool hf_domain_can_store(const hf_domain *domain, ir_shape shape);
/* Whether a repeat's runs along the domain's run axis are the domain's own. */
bool hf_domain_has_runs_of(const hf_domain *domain, const ir_instruction *repeat);
/* Whether it can address memory in the runs of a load or a repeat. */
bool hf_domain_can_repeat(const hf_domain *domain, const ir_instruction *repeat);
/* Widens the host, whose tensors run along `inner_axis`, to do the guest's work too, if one kernel can. */
bool hf_domain_join(hf_domain *host, const hf_domain *guest, int inner_axis, const hf_chip *chip);

/* One kernel's work, as a program of its own that loads what earlier regions stored. */
typedef struct hf_region {
    hf_domain domain;
    ir_program *program;
    bool is_reversed; /* its blocks start at the end */
} hf_region;

typedef HF_LIST(hf_region) hf_regions;

/* The regions come in an order in which they can run. */
hf_regions hf_fuse(ir_program *program, const hf_chip *chip);

/* Reorders regions so that a pointwise result may overwrite the input that it is made from. Where that is not
 * enough, it returns a detour for the output: a region that copies it out of a workspace buffer. */
hf_regions hf_protect_in_place_outputs(ir_program *program, hf_regions *regions);

/* A region of the given kind that loads a new workspace buffer, of an output's layout, and stores the output.
 */
hf_region hf_copy_from_workspace(ir_program *program, int output, hf_region_kind kind);

/* Sets is_reversed. */
void hf_alternate_directions(const ir_program *program, hf_regions *regions);

/* One element for each buffer, with region indices in place of launch indices. */
hf_tensor_use *hf_find_buffer_uses(const ir_program *program, const hf_regions *regions);
/* Brings them up to date after the regions from `first` to `last` have changed places. */
void hf_update_buffer_uses(const hf_regions *regions, int first, int last, hf_tensor_use *uses);

#define HF_MAX_WORKSPACE_BYTES (INT64_C(1) << 60)

/* Gives each workspace buffer its offset, and returns the bytes that all need. It stops early once they are
 * above HF_MAX_WORKSPACE_BYTES. */
int64_t hf_assign_workspace(ir_program *program, const hf_regions *regions, const hf_regions *detours);

#endif
