/* What the files that print a kernel share. Generated code names the region's value 7 `v7`, wherever it is
 * kept. */
#ifndef HF_CODEGEN_EMITTER_H
#define HF_CODEGEN_EMITTER_H

#include "codegen/schedule/schedule.h"

typedef struct emitter {
    const hf_schedule *schedule;
    const ir_program *program;
    hf_arena *arena;
    int index_bytes;
    uint32_t tile_maps;
    hf_text fields; /* of struct Args */
    HF_LIST(const char *) field_names;
    HF_LIST(uint8_t) arguments;
    HF_LIST(hf_patch) patches;
    hf_text hooks;
    unsigned anchored_bundles; /* those whose part of an offset the hooks being printed find in `anchor` */
} emitter;

static inline const char *emit_type(const emitter *e, ir_value value) {
    return hf_dtype_describe(ir_at(e->program, value)->type)->kernel_name;
}

/* A cleared flag for each value. */
static inline bool *emit_flags(const emitter *e) {
    return HF_NEW(e->arena, bool, e->program->instructions.count);
}

/* arguments.c: each adds a field to struct Args unless it has it, and returns the expression that reads it.
 */
const char *emit_index_argument(emitter *e, const char *name, int64_t value);
void emit_divisor_argument(emitter *e, const char *name, int64_t size);
const char *emit_axes_argument(emitter *e, const hf_bundle *bundle);
const char *emit_pointer_argument(emitter *e, ir_value access);
/* The offsets of a ragged buffer. */
const char *emit_offsets_argument(emitter *e, const hf_access *ragged);
const char *emit_real_argument(emitter *e, const char *name, hf_dtype type, double value);
const char *emit_map_argument(emitter *e, const hf_access *access);
const char *emit_number_argument(emitter *e, ir_value uniform_or_scalar);

/* accesses.c */
/* The value that a store puts into its vector. For FP8 that is the float, which is rounded in pairs later. */
ir_value emit_stored_value(const emitter *e, ir_value store);
/* Prints a struct with a vector for each of the scope's loads and indices, or for each of its stores. */
void emit_packs(emitter *e, const char *name, int scope, bool of_stores);
/* Print the statements that fill `in`, and that write `out`. `is_chosen` is NULL for all of the scope's. */
void emit_loads(emitter *e, int scope, const bool *is_chosen);
void emit_stores(emitter *e, int scope, const bool *is_chosen);
void emit_guarded_loads(emitter *e, int scope, const char *condition);
void emit_prefetches(emitter *e, int scope, const bool *is_chosen);
/* Prints both as the hooks loadSUFFIX and storeSUFFIX, over the structs TYPESInputs and TYPESOutputs. */
void emit_moves(emitter *e, int scope, const char *suffix, const char *types, const char *indices);
/* Prints what the access's offset needs, and returns its expression. */
const char *emit_offset(emitter *e, const hf_access *access);
typedef bool emit_filter(const hf_schedule *s, const hf_access *access);
/* Prints the statements that return whether the scope's guards are in range. `is_chosen` is NULL for all. */
void emit_presence(emitter *e, int scope, emit_filter *is_chosen);
/* Prints those that return how many elements of a vector that is present lie before its guard's end. */
void emit_count(emitter *e, int scope);
/* Prints those that return the guards' own values. */
void emit_coordinates(emitter *e, int count, const hf_access *const *guards);
/* Prints struct Anchor, with what the bundles add to each offset and guard of the scope, and the hook
 * `anchor` that makes one from those indices. */
void emit_anchor(emitter *e, int scope, unsigned bundles, const char *indices);
/* Prints the statement that copies the scope's only load to `place`. */
void emit_async_copy(emitter *e, int scope);

/* values.c: prints straight-line code for element `e` that computes the flagged values and all that they
 * need. `given` holds, for each value, NULL or an expression that already has it. It flags what it printed.
 */
void emit_values(emitter *e, bool *is_needed, const char *const *given);
/* The flags of the region's stores. */
bool *emit_find_stores(const emitter *e);

/* Each template's hooks. */
void emit_elementwise_hooks(emitter *e);
void emit_transposition_hooks(emitter *e);
void emit_packing_hooks(emitter *e);
void emit_reduction_hooks(emitter *e);
void emit_contraction_hooks(emitter *e);
/* Those of a reduction's passes, which an epilogue has too. `row` and `place` declare their indices. */
void emit_pass_hooks(emitter *e, const char *row, const char *place);
/* What Hopper's loop has in place of the operands' hooks. */
void emit_hopper_hooks(emitter *e);
void emit_attention_hooks(emitter *e);
/* What Hopper's loop of attention has besides. */
void emit_box_of_rows(emitter *e, const hf_access *access);
void emit_attention_instructions(emitter *e);

#endif
