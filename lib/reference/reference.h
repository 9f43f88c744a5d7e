/* The interpreter that results are checked against. It computes each node by its definition in double
 * precision, and knows nothing of the IR, the lowering or the templates. */
#ifndef HF_REFERENCE_REFERENCE_H
#define HF_REFERENCE_REFERENCE_H

#include "lib/reference/readings.h"

typedef struct hf_reference hf_reference;

/* In the functions below, `buffers` has one host pointer for each tensor of the validated graph, in its
 * order, to hf_tensor_span_bytes() bytes laid out by the tensor's strides. It is NULL where a tensor is not
 * bound. A ragged tensor's buffer is that of its padded form. */

/* The tensor itself, unless it is ragged. Then it is a plain one with room for all rows of each batch, so the
 * reference reads no offsets. The rows that do not exist are ignored in an input, and zero in an output. */
hf_tensor hf_padded_form(const hf_tensor *tensor);

/* Fills an input with seeded random values that suit the nodes that read it, such as positive ones for a
 * variance or a logarithm. */
void hf_reference_fill(const hf_readings *readings, int tensor, uint64_t seed, void *buffer);

/* Computes every output from the inputs in `buffers`, which it does not change. The graph must outlive it. */
hf_status hf_reference_run(const hf_graph *graph, void *const *buffers, hf_reference **reference);
void hf_reference_destroy(hf_reference *reference);

/* The elements of one tensor in row-major order, for which it computes only the nodes that it must. */
hf_status hf_reference_integers(const hf_graph *graph, void *const *buffers, int tensor, int64_t *integers);

typedef struct hf_comparison {
    int64_t elements;
    int64_t wrong;     /* further from the reference than rounding in the declared types explains */
    int64_t undecided; /* for which rounding could explain any value, as just beside a pole */
    double max_absolute_error;
    double relative_error; /* the norm of the errors over the norm of the reference */
    char first_wrong[200]; /* its position, the two values and the tolerance */
} hf_comparison;

hf_comparison hf_reference_compare(const hf_reference *reference, int tensor, const void *buffer);

typedef struct hf_expectation {
    double value, tolerance;
} hf_expectation;

/* One element of an output, counted in the row-major order of its dimensions. */
hf_expectation hf_reference_expect(const hf_reference *reference, int tensor, int64_t element);

#endif
