#include "lib/miopen/builder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct mi_known_tensor {
    const hf_tensor *tensor;
    hf_uid in_sketch;
} known_tensor;

static int by_uid(const void *a, const void *b) {
    int64_t first = ((const known_tensor *)a)->tensor->uid, second = ((const known_tensor *)b)->tensor->uid;
    return (first > second) - (first < second);
}

/* Counts them, and lists them too unless the list is NULL. */
static size_t gather_tensors(const mi_value *operations, known_tensor *list) {
    size_t count = 0;
    for (int64_t i = 0; i < operations->count; i++) {
        const mi_descriptor *operation = mi_link(operations, i);
        for (const mi_value *value = operation->values; value < operation->values + operation->row_count;
             value++) {
            if (value->type != MIOPEN_TYPE_BACKEND_DESCRIPTOR || !value->count ||
                mi_link(value, 0)->kind != KIND(TENSOR))
                continue;
            for (int64_t j = 0; list && j < value->count; j++)
                list[count + (size_t)j].tensor = mi_describe(mi_link(value, j));
            count += (size_t)value->count;
        }
    }
    return count;
}

static bool have_same_dims(const hf_tensor *a, const hf_tensor *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

hf_status mi_list_tensors(mi_builder *b, const mi_value *operations) {
    size_t count = gather_tensors(operations, NULL);
    if (!(b->tensors = calloc(count + 1, sizeof *b->tensors)))
        return hf_out_of_memory();
    count = gather_tensors(operations, b->tensors);
    qsort(b->tensors, count, sizeof *b->tensors, by_uid);
    for (size_t i = 0; i < count; i++) {
        const hf_tensor *next = b->tensors[i].tensor,
                        *last = i ? b->tensors[b->tensor_count - 1].tensor : NULL;
        if (!last || last->uid != next->uid)
            b->tensors[b->tensor_count++].tensor = next;
        else if (!have_same_dims(last, next) || last->type != next->type ||
                 last->is_virtual != next->is_virtual ||
                 memcmp(last->strides, next->strides, sizeof next->strides) != 0)
            return hf_fail(HF_BAD_PARAM, "two different tensors have the uid %" PRId64, next->uid);
    }
    return HF_OK;
}

hf_uid mi_tensor(mi_builder *b, const mi_descriptor *tensor) {
    if (!tensor)
        return 0;
    hf_tensor named = *mi_describe(tensor);
    known_tensor *known =
        bsearch(&(known_tensor){.tensor = &named}, b->tensors, b->tensor_count, sizeof *known, by_uid);
    if (!known->in_sketch) {
        char name[32];
        snprintf(name, sizeof name, MI_NAME_PREFIX "%" PRId64, named.uid);
        named.name = name;
        known->in_sketch = hf_sketch_tensor(&b->sketch, named);
    }
    return known->in_sketch;
}

hf_uid mi_port(mi_builder *b, mi_attribute name) {
    return mi_tensor(b, mi_pointer(b->operation, name));
}

hf_tensor mi_shape(mi_builder *b, hf_uid tensor) {
    return hf_sketch_describe(&b->sketch, tensor);
}

hf_status mi_expect_dims(mi_builder *b, mi_attribute name, hf_tensor like) {
    const mi_descriptor *given = mi_pointer(b->operation, name);
    HF_TRY(b->sketch.status);
    if (!given || have_same_dims(mi_describe(given), &like))
        return HF_OK;
    const hf_tensor *tensor = mi_describe(given);
    return hf_fail(HF_BAD_PARAM, "%s (uid %" PRId64 ") is %s; it must be %s", mi_name(name), tensor->uid,
                   hf_format_dims(tensor->rank, tensor->dims).chars,
                   hf_format_dims(like.rank, like.dims).chars);
}

void mi_compute_in(mi_builder *b, hf_dtype type) {
    const hf_dtype_info *info = hf_dtype_describe(type);
    b->sketch.compute_type = info->bits >= 32 ? type : info->is_floating ? HF_FLOAT : HF_INT32;
}

hf_uid mi_virtual_like(mi_builder *b, hf_dtype type, hf_uid like) {
    hf_tensor shape = mi_shape(b, like);
    return hf_sketch_virtual(&b->sketch, type, shape.rank, shape.dims);
}

hf_uid mi_integer_port(mi_builder *b, mi_attribute name) {
    if (mi_value_of(b->operation, name)->type == MIOPEN_TYPE_BACKEND_DESCRIPTOR)
        return mi_port(b, name);
    int64_t value = mi_integer(b->operation, name);
    hf_tensor tensor = {.type = HF_INT64, .rank = 1, .dims = {1}, .strides = {1}, .has_value = true};
    memcpy(tensor.value, &value, sizeof value);
    return hf_sketch_tensor(&b->sketch, tensor);
}

hf_uid mi_unary(mi_builder *b, hipdnnPointwiseMode_t mode, hf_uid x) {
    return hf_sketch_apply(&b->sketch, mode, x, 0, 0);
}

hf_uid mi_binary(mi_builder *b, hipdnnPointwiseMode_t mode, hf_uid x, hf_uid y) {
    return hf_sketch_apply(&b->sketch, mode, x, y, 0);
}

hf_uid mi_times(mi_builder *b, hf_uid x, hf_uid y) {
    return mi_binary(b, HIPDNN_POINTWISE_MUL, x, y);
}

hf_uid mi_unless_nan(mi_builder *b, hf_uid x, hf_uid otherwise) {
    return hf_sketch_apply(&b->sketch, HIPDNN_POINTWISE_BINARY_SELECT, x, otherwise,
                           mi_binary(b, HIPDNN_POINTWISE_CMP_EQ, x, x));
}

hf_dtype mi_use_real_arithmetic(mi_builder *b) {
    hf_dtype previous = b->sketch.compute_type;
    if (!hf_dtype_describe(previous)->is_floating)
        b->sketch.compute_type = HF_DOUBLE;
    return previous;
}

hf_uid mi_scaled(mi_builder *b, hf_uid x, double factor) {
    if (factor == 1 || !x)
        return x;
    hf_dtype previous = mi_use_real_arithmetic(b);
    hf_uid product = mi_times(b, x, hf_sketch_constant(&b->sketch, factor));
    b->sketch.compute_type = previous;
    return product;
}

void mi_copy(mi_builder *b, hf_uid to, hf_uid from) {
    hf_sketch_extension(&b->sketch, "reshape", NULL, 1, &from, to);
}

mi_blend mi_begin_blend(mi_builder *b, mi_attribute output, mi_attribute alpha, mi_attribute beta) {
    mi_blend blend = {mi_port(b, output), 0, mi_real(b->operation, alpha), mi_real(b->operation, beta)};
    blend.result = blend.alpha == 1 && blend.beta == 0
                       ? blend.output
                       : mi_virtual_like(b, b->sketch.compute_type, blend.output);
    return blend;
}

hf_status mi_end_blend(mi_builder *b, mi_blend blend) {
    if (blend.result == blend.output)
        return HF_OK;
    mi_use_real_arithmetic(b);
    hf_uid sum = mi_scaled(b, blend.result, blend.alpha);
    if (blend.beta != 0) {
        hf_tensor before = mi_shape(b, blend.output);
        if (before.is_virtual)
            return hf_fail(HF_BAD_PARAM,
                           "BETA is %g, but the output, %s, is virtual and holds nothing to add", blend.beta,
                           before.name);
        sum = mi_binary(b, HIPDNN_POINTWISE_ADD, sum,
                        mi_scaled(b, hf_sketch_tensor(&b->sketch, before), blend.beta));
    }
    hf_sketch_assign(&b->sketch, blend.output, sum);
    return HF_OK;
}
