/* The IR: a list of instructions in dependency order, each of which yields one whole tensor.
 *
 * Every shape has IR_RANK dimensions, padded with leading ones, and elementwise instructions broadcast their
 * operands. An axis therefore means the same in all the values of a fused kernel. A program lives in a
 * guarded arena, so nothing here can fail. */
#ifndef HF_CODEGEN_IR_H
#define HF_CODEGEN_IR_H

#include "lib/base/arena.h"
#include "lib/base/dtype.h"
#include "lib/base/text.h"

/* Only attend, join and random have more operands than IR_MAX_ARITY. */
enum { IR_RANK = 8, IR_MAX_ARITY = 3, IR_MAX_OPERANDS = 10, IR_NONE = -1 };
enum { IR_ROW_AXIS = IR_RANK - 2, IR_COLUMN_AXIS = IR_RANK - 1 };

typedef int ir_value;     /* the index of an instruction */
typedef unsigned ir_axes; /* a bit for each axis */

typedef struct ir_shape {
    int64_t dims[IR_RANK];
} ir_shape;

typedef enum ir_opcode {
#define OPCODE(id, ...) IR_##id,
#include "codegen/ir/opcodes.def"
    IR_OPCODE_COUNT
} ir_opcode;

typedef enum ir_class {
    IR_CLASS_SOURCE,
    IR_CLASS_CONVERSION, /* any type */
    IR_CLASS_ARITHMETIC, /* operands and result in one compute type */
    IR_CLASS_FLOATING,   /* the same, but f32 or f64 */
    IR_CLASS_COMPARISON,
    IR_CLASS_LOGIC,
    IR_CLASS_SELECTION,
    IR_CLASS_STRUCTURE, /* not elementwise */
} ir_class;

typedef struct ir_opcode_info {
    const char *name;
    int operand_count;
    ir_class class;
    int cost;
} ir_opcode_info;

extern const ir_opcode_info ir_opcodes[IR_OPCODE_COUNT];

typedef enum ir_combiner {
    IR_SUM,
    IR_PRODUCT,
    IR_MINIMUM,
    IR_MAXIMUM,
    IR_MOMENTS,
    IR_SOFTMAX,
    IR_COMBINER_COUNT
} ir_combiner;
/* The parts of moments. M2 is the sum of squared distances from the mean. */
typedef enum ir_moment { IR_COUNT, IR_MEAN, IR_M2, IR_MOMENT_COUNT } ir_moment;

/* The parts of an online softmax: the maximum, and the sum of exp(x - maximum). */
enum { IR_PEAK, IR_MASS, IR_SOFTMAX_PART_COUNT };

typedef struct ir_combiner_info {
    const char *name, *kernel_type;
    int part_count;
    int state_count; /* the numbers that the kernel's type holds */
} ir_combiner_info;

extern const ir_combiner_info ir_combiners[IR_COMBINER_COUNT];

/* Memory that a load reads or a store writes. */
typedef struct ir_buffer {
    int tensor; /* of the graph, or IR_NONE for a slot of the workspace */
    hf_dtype type;
    ir_shape shape;
    int64_t strides[IR_RANK]; /* in elements; 0 where the size is 1 */
    int alignment;
    int64_t workspace_offset;
    /* Above 0, it is ragged: a batch starts at this multiple of its entry in the buffer `offsets`, and its
     * stride only tells how well that is aligned. No kernel but attention's can address it. */
    int64_t offset_multiplier;
    int offsets;
    /* A view is another way to address part of a buffer, and has no tensor or slot of its own. */
    int whole;      /* that buffer plus 1, or 0 */
    int64_t origin; /* in bytes */
} ir_buffer;

typedef struct ir_instruction {
    ir_opcode opcode;
    hf_dtype type;
    ir_shape shape;
    int operand_count;
    ir_value operands[IR_MAX_OPERANDS];
    hf_number number;     /* of a constant or uniform */
    int subject;          /* the buffer of a load, store or address; a scalar's tensor; a part's number */
    ir_axes axes;         /* that a reduce removes, or that a join runs along */
    ir_combiner combiner; /* of a reduce */
    /* Above 1, a reduce yields this many partial results along its first axis. Which elements go into which
     * is the schedule's choice. A contraction yields sums over pieces of its depth, and attention results
     * for pieces of the keys, along axis 0. */
    int splits;
    /* For each axis, 0 or a length of runs, of which the last may be short. A reduce yields a result for each
     * run along its one axis. A repeat or a load gives each run one element of its operand or buffer. */
    int32_t runs[IR_RANK];
    bool may_approximate; /* the result only reaches 16-bit types, so a few more ulps of error are unseen */
    bool is_transposed;   /* of a contraction: its results run along its first operand's side in memory */
    const struct ir_nest *nest; /* of a contraction; NULL for a matrix product */
    const struct ir_attention *attention;
    const struct ir_slice *slice; /* a view has this or the next */
    const struct ir_regrouping *regrouping;
} ir_instruction;

typedef HF_LIST(ir_buffer) ir_buffer_list;

typedef struct ir_program {
    hf_arena *arena;
    ir_buffer_list *buffers; /* shared by the programs that passes derive from this one */
    HF_LIST(ir_instruction) instructions;
} ir_program;

/* Shapes and buffers. */
ir_shape ir_shape_of(int rank, const int64_t *dims);
int64_t ir_elements(ir_shape shape);
bool ir_same_shape(ir_shape a, ir_shape b);
/* The axes whose size is above 1. */
ir_axes ir_long_axes(ir_shape shape);
/* The shape with 1 along `axes`. */
ir_shape ir_collapse(ir_shape shape, ir_axes axes);
/* The shape with one element for each run. */
ir_shape ir_count_runs(ir_shape shape, const int32_t *runs);
ir_axes ir_axes_of_runs(const int32_t *runs);
int64_t ir_bytes(hf_dtype type, ir_shape shape);
int64_t ir_span_bytes(const ir_buffer *buffer);
/* Whether several elements share bytes. The workspace gives each a byte of its own. */
bool ir_is_packed(const ir_buffer *buffer);
/* The distance between the elements of a buffer that has one long axis at most. */
int64_t ir_list_stride(const ir_buffer *buffer);
bool ir_same_layout(const ir_buffer *a, const ir_buffer *b);

static inline bool ir_has_axis(ir_axes axes, int axis) {
    return (axes >> axis) & 1U;
}

/* Programs. A pointer to an instruction or buffer is good until the next one is added. */
ir_program *ir_program_create(hf_arena *arena);
/* An empty program over the same buffers. */
ir_program *ir_program_derive(const ir_program *from);
/* The same, with room for a pass's copy of the instructions. */
ir_program *ir_program_for_rewriting(const ir_program *from);
int ir_add_buffer(ir_program *program, ir_buffer buffer);
ir_value ir_append(ir_program *program, ir_instruction instruction);
/* Appends an instruction of another program, whose operands `renamed` maps into this one. */
ir_value ir_append_renamed(ir_program *program, ir_instruction instruction, const ir_value *renamed);

static inline ir_instruction *ir_at(const ir_program *program, ir_value value) {
    return &program->instructions.items[value];
}

static inline ir_buffer *ir_buffer_at(const ir_program *program, int buffer) {
    return &program->buffers->items[buffer];
}

/* The buffer itself, unless it is a view. */
static inline int ir_whole_of(const ir_program *program, int buffer) {
    return ir_buffer_at(program, buffer)->whole ? ir_buffer_at(program, buffer)->whole - 1 : buffer;
}

static inline bool ir_is_in_workspace(const ir_program *program, int buffer) {
    return ir_buffer_at(program, ir_whole_of(program, buffer))->tensor == IR_NONE;
}

static inline bool ir_is_tuple(const ir_instruction *instruction) {
    return instruction->opcode == IR_REDUCE && ir_combiners[instruction->combiner].part_count > 1;
}

static inline bool ir_is_elementwise(const ir_instruction *instruction) {
    ir_class class = ir_opcodes[instruction->opcode].class;
    return class != IR_CLASS_SOURCE && class != IR_CLASS_STRUCTURE;
}

static inline bool ir_reads_buffer(const ir_instruction *instruction) {
    return instruction->opcode == IR_LOAD || instruction->opcode == IR_ADDRESS;
}

/* A load that repeats no element, and so gives its buffer as that lies. */
static inline bool ir_is_plain_load(const ir_instruction *instruction) {
    return instruction->opcode == IR_LOAD && !ir_axes_of_runs(instruction->runs);
}

static inline bool ir_is_ragged_access(const ir_program *program, const ir_instruction *instruction) {
    return (instruction->opcode == IR_LOAD || instruction->opcode == IR_STORE) &&
           ir_buffer_at(program, instruction->subject)->offset_multiplier;
}

bool ir_has_opcode(const ir_program *program, ir_opcode opcode);
/* Looks through a cast that loses nothing. */
ir_value ir_before_widening(const ir_program *program, ir_value value);

/* Flags, for each value, whether one of the `is_needed` ones depends on it. Values flagged in `is_given`,
 * which may be NULL, hide their operands. */
void ir_mark_needed(const ir_program *program, const bool *is_given, bool *is_needed);

/* A failure here is a fault of the compiler; `stage` names the step that made the program. */
hf_status ir_verify(const ir_program *program, const char *stage);
void ir_print(const ir_program *program, hf_text *text);
void ir_print_shape(ir_shape shape, hf_text *text);

#endif
