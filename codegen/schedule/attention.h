/* What the schedules of attention share. attention.c finds the operands and the indices, and each main loop
 * has a file that tiles them. */
#ifndef HF_CODEGEN_SCHEDULE_ATTENTION_H
#define HF_CODEGEN_SCHEDULE_ATTENTION_H

#include "codegen/attention.h"
#include "codegen/schedule/contraction.h"

/* The first is HF_BUNDLE_BATCH. Scores have a query and a key, and results a row and a column. */
enum {
    HF_BUNDLE_HEAD = 1,
    HF_BUNDLE_QUERY,
    HF_BUNDLE_KEY,
    HF_BUNDLE_ROW,
    HF_BUNDLE_COLUMN,
    HF_BUNDLE_KEY_SPLIT
};
enum { HF_SCOPE_SCORES = HF_SCOPE_A, HF_SCOPE_TENSORS = HF_SCOPE_B };

/* An operand in memory, as rows of a batch and a head. */
typedef struct hf_rows {
    hf_access *access; /* NULL if there is none */
    int64_t count, size, row_stride, column_stride;
    int alignment; /* in bytes, of each row; 0 if its elements are no neighbours */
} hf_rows;

typedef struct hf_attention_tiling {
    int own_rows;  /* of one fragment */
    int strip;     /* the other rows that a fragment meets at once */
    int vector;    /* the most neighbouring results that a lane has */
    int fragments; /* of each wave */
    int waves;     /* that compute */
    int step;      /* the other rows of one step */
    int grain;     /* that the head sizes are padded to */
} hf_attention_tiling;

typedef struct hf_attention_schedule {
    ir_instruction attend; /* of two, the one with more operands */
    const ir_attention *attention;
    ir_roles roles;
    hf_rows tensors[IR_ROLE_COUNT];
    /* Side 0 is Q and K, and side 1 is dO and V. */
    ir_value sums[2]; /* the attend that sums a side's other rows, or IR_NONE */
    int sizes[2];
    bool owns_keys, sums_scores, multiplies_second, reads_totals_early;
    int pack;
    int64_t group, rounds; /* a key's heads: those that share their values too, and how many such groups */
    int64_t own_rows;
    int pieces; /* of an element each, that make a weight */
    hf_main_loop loop;
    hf_dtype element; /* as the loop holds the rows */
    hf_matrix_unit matrix_unit;
    const char *layout; /* its type in the prelude */
    hf_attention_tiling tiling;
    int64_t row_tiles, splits, packs, tiles;
} hf_attention_schedule;

/* These return false, and change nothing, if the loop cannot run the attention. */
bool hf_schedule_cpu_attention(hf_schedule *s);
bool hf_schedule_hopper_attention(hf_schedule *s);
/* This one runs any. */
void hf_schedule_general_attention(hf_schedule *s);

/* A side's head size, padded. */
int hf_attention_depth(const hf_attention_schedule *a, hf_attention_tiling tiling, int side);
int hf_attention_tile_rows(hf_attention_tiling tiling);
bool hf_side_is_multiplied(const hf_attention_schedule *a, int side);
ir_role hf_own_role(const hf_attention_schedule *a, int side);
ir_role hf_other_role(const hf_attention_schedule *a, int side);
/* Sets the parameters that follow from the tiling, and the blocks. */
void hf_use_attention_tiling(hf_schedule *s, hf_main_loop loop, hf_attention_tiling tiling);
/* Whether a function of the scores reads memory by query or key. */
bool hf_function_loads(const hf_schedule *s, ir_role role);
/* What the functions hold for each score while their loads are under way. */
int hf_function_registers(const hf_schedule *s);
/* Flags what a function of the scores needs. */
bool *hf_function_values(const hf_schedule *s, ir_role role);
/* Flags what the stores of a scope need, down to the attends and their row totals. */
bool *hf_result_values(const hf_schedule *s, int scope);

#endif
