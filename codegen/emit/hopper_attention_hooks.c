/* The hooks of templates/attention_hopper.hip: where the copy engine finds a tensor's rows, and the matrix
 * instructions, whose lists of registers no template can spell. */
#include "codegen/emit/emitter.h"
#include "codegen/schedule/attention.h"

#include <inttypes.h>

enum { STRIP_COLUMNS = 16, STRIP_REGISTERS = 8 };

void emit_box_of_rows(emitter *e, const hf_access *access) {
    hf_step head = hf_inner_step(e->schedule, access, HF_BUNDLE_HEAD);
    const char *heads = hf_arena_printf(e->arena, "i32(%s / %" PRId64 ")", head.stride ? "head" : "0",
                                        head.run ? head.run : 1);
    bool is_packed =
        e->schedule->attention->pack > 1 && access == e->schedule->attention->tensors[IR_Q].access;
    hf_text_printf(&e->hooks,
                   "    HF_INLINE static Box<4> box(const Args &args, index_t batch, index_t head, i32 "
                   "column, i32 row) {\n"
                   "        return {&%s, {{column, %s, %s, i32(%s)}}};\n    }\n",
                   emit_map_argument(e, access), is_packed ? heads : "row", is_packed ? "row" : heads,
                   hf_moves_along(e->schedule, access, HF_BUNDLE_BATCH) ? "batch" : "0");
}

/* Opens the function, and gives the instruction up to its sums, and their bindings. */
static const char *begin_instruction(emitter *e, int columns, const char *parameters, const char **bindings) {
    const char *type = hf_dtype_describe(e->schedule->attention->element)->kernel_name;
    hf_text start = {.arena = e->arena}, sums = {.arena = e->arena};
    hf_text_printf(&start, "wgmma.mma_async.sync.aligned.m64n%dk16.f32.%s.%s {", columns, type, type);
    for (int i = 0; i < columns / 2; i++) {
        hf_text_printf(&start, "%s%%%d", i ? ", " : "", i);
        hf_text_printf(&sums, "%s\"+f\"(d[%d].at[%d])", i ? ", " : "", i / STRIP_REGISTERS,
                       i % STRIP_REGISTERS);
    }
    hf_text_append(&start, "}");
    hf_text_printf(&e->hooks, "HF_INLINE void multiply_async(Registers<f32, %d> (&d)[%d], %s) {\n",
                   STRIP_REGISTERS, columns / STRIP_COLUMNS, parameters);
    *bindings = sums.chars;
    return start.chars;
}

static void print_product_of_rows(emitter *e, int columns) {
    const char *bindings, *start = begin_instruction(e, columns, "u64 a, u64 b, bool adds", &bindings);
    int next = columns / 2;
    hf_text_printf(&e->hooks,
                   "    asm volatile(\"{ .reg .pred p; setp.ne.b32 p, %%%d, 0;\\n\"\n"
                   "        \"%s, %%%d, %%%d, p, 1, 1, 0, 0; }\"\n"
                   "        : %s\n        : \"l\"(a), \"l\"(b), \"r\"(u32(adds)));\n}\n\n",
                   next + 2, start, next, next + 1, bindings);
}

static void print_weighted_sum(emitter *e, int columns) {
    const char *bindings, *start = begin_instruction(e, columns, "Registers<u32, 4> a, u64 b", &bindings);
    int next = columns / 2;
    hf_text_printf(&e->hooks,
                   "    asm volatile(\"%s, {%%%d, %%%d, %%%d, %%%d}, %%%d, 1, 1, 1, 1;\"\n"
                   "        : %s\n        : \"r\"(a.at[0]), \"r\"(a.at[1]), \"r\"(a.at[2]), \"r\"(a.at[3]), "
                   "\"l\"(b));\n}\n\n",
                   start, next, next + 1, next + 2, next + 3, next + 4, bindings);
}

/* Two gradients share a kernel only if their sizes are equal. */
void emit_attention_instructions(emitter *e) {
    const hf_attention_schedule *a = e->schedule->attention;
    print_product_of_rows(e, a->tiling.step);
    print_weighted_sum(e, hf_attention_depth(a, a->tiling, a->sums[1] != IR_NONE));
}
