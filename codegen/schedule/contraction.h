/* What the schedules of a contraction share. contraction.c finds the operands, the indices and the epilogue's
 * needs, and each main loop has a file that tiles them. */
#ifndef HF_CODEGEN_SCHEDULE_CONTRACTION_H
#define HF_CODEGEN_SCHEDULE_CONTRACTION_H

#include "codegen/schedule/schedule.h"
#include "codegen/stencil.h"
#include "codegen/wgmma_tiles.h"

typedef enum hf_main_loop {
    HF_LOOP_GENERAL,
    HF_LOOP_CDNA,
    HF_LOOP_CPU,
    HF_LOOP_HOPPER,
    HF_LOOP_DIRECT,
    HF_LOOP_STENCIL,
    HF_LOOP_HALO,
} hf_main_loop;

/* Operand i has the scope HF_SCOPE_A + i: A, and then a B for each accumulator or a direct loop's other
 * operands. */
typedef struct hf_operand {
    ir_value value;
    bool runs_along_depth;
    bool is_copied; /* straight from memory to shared memory */
} hf_operand;

typedef struct hf_contraction {
    ir_instruction contract; /* the first; in the schedule's program they have lost their operands */
    hf_product product;
    int operand_count;
    hf_operand operands[IR_MAX_ARITY];
    bool folds[2];               /* whether m and n take the batch axes that only their operand has */
    hf_role roles[IR_MAX_LOOPS]; /* of a nest's loops */
    ir_value guard;              /* an index, for the accesses that are guards */
    bool has_coordinates;        /* each of the operands' has a guard */
    int64_t depth_padding; /* what the innermost axis of k has gained, to be whole steps of Hopper's loop */
    int64_t longer_splits, split_surplus; /* so many of the first are deeper than product.k, by so much */
    hf_tile_rules rules;
    hf_main_loop loop;
    struct {
        int rows, columns; /* of results in a tile, or in a cluster's tiles */
        int swath;         /* the rows of those that are numbered together */
    } tiling;
    hf_dtype element; /* as the loop holds the operands */
    hf_matrix_unit matrix_unit;
    const char *unit;        /* its type in the prelude */
    int instruction_columns; /* of Hopper's matrix instruction */
    hf_stencil stencil;
    int64_t patches, patches_per_block; /* in each of its groups */
} hf_contraction;

/* An access as Hopper's loop moves it, in boxes. */
typedef struct hf_description {
    enum {
        HF_WALK_MATRIX,      /* the copy engine walks two bundles, and up to two axes of the batch */
        HF_WALK_COORDINATES, /* it takes those of a nest */
        HF_WALK_PIECES,      /* the lanes store 16 bytes each, and the map only gives the boxes' shape */
    } walk;
    hf_tile_map map;
    int batch_axes[2];                                   /* of a matrix; IR_NONE where there is none */
    const hf_access *coordinates[HF_TILE_MAP_MOST_RANK]; /* the guard for each axis of the map */
    int offset; /* in shared memory, among the epilogue's inputs or among its outputs */
} hf_description;

/* One direction of a stencil's patch, whose steps have no common factor. */
typedef struct hf_patch_side {
    int results, terms, result_step, term_step;
} hf_patch_side;

typedef struct hf_patch_shape {
    int width;
    hf_patch_side sides[HF_SLIDES];
} hf_patch_shape;

/* These return false if the loop cannot run the contraction. */
bool hf_schedule_cpu_loop(hf_schedule *s);
bool hf_schedule_stencil_loop(hf_schedule *s);
bool hf_schedule_direct_loop(hf_schedule *s);
bool hf_schedule_halo_loop(hf_schedule *s);
bool hf_schedule_hopper_loop(hf_schedule *s);
bool hf_schedule_cdna_loop(hf_schedule *s);
/* This one runs any. */
void hf_schedule_general_loop(hf_schedule *s);

/* Makes the bundles anew from the accesses, and sets what follows from them. */
void hf_lay_out_indices(hf_schedule *s);
/* Whether the scope has no use for the bundle's index. */
bool hf_scope_stays(const hf_schedule *s, int scope, int bundle);

/* For the loops without a matrix instruction, whose scopes all have one vector. */
int hf_direct_width(hf_schedule *s);
void hf_share_vector(hf_schedule *s, int width);
/* Also settles that the loop is a stencil's, or returns false. */
bool hf_assign_stencil_roles(hf_schedule *s);
hf_patch_shape hf_choose_patch(hf_schedule *s, const hf_stencil *stencil, int widest, bool is_channels_last);

/* The guard that tells where in a halo a pixel meets a term. */
const hf_access *hf_place_in_halo(const hf_schedule *s);

/* ragged.c */
void hf_take_in_channel_padding(hf_schedule *s);

/* nest.c */
/* The operands' accesses must have been added. */
void hf_assign_roles(hf_schedule *s);
/* The axes of the result that n runs along. */
ir_axes hf_nest_row_axes(const hf_schedule *s);

void hf_add_guards(hf_schedule *s);
/* Leaves the loop with the steps between its pieces, and adds one for those within a piece. */
void hf_cut_loop(hf_contraction *c, ir_nest *nest, int index, int piece, hf_role role);
/* Takes a copy of the nest with longer loops, and guards what they may reach. */
void hf_replace_nest(hf_schedule *s, ir_nest *nest);
/* Makes one coordinate of two that k runs over, where rows follow each other in memory. */
void hf_join_rows_of_pixels(hf_schedule *s);
/* Adds the operands' other coordinates as guards that always hold. */
void hf_add_coordinates(hf_schedule *s);
/* The bit of a nest's set of tensors. */
unsigned hf_scope_tensor(const hf_schedule *s, int scope);
/* Whether the access is a guard of A that takes terms from all the results of a batch alike. */
bool hf_guards_terms(const hf_schedule *s, const hf_access *access);
/* The steps of k that such guards take away together, or 0 if skipping those would not pay. */
int64_t hf_depth_of_tap(const hf_schedule *s);
void hf_bundle_loops(hf_schedule *s);
/* The access of a stencil's sliding operand, or else of the largest; NULL if it has none. */
const hf_access *hf_main_operand_access(const hf_schedule *s);

/* Sets the parameters that follow from a tile of results, and returns how many tiles there are. */
int64_t hf_set_tile(hf_schedule *s, int m, int n, int swath);

#endif
