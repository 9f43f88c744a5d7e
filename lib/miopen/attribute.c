/* Sets, reads and checks the attributes of all descriptors, by attributes.def. */
#include "lib/miopen/descriptor.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef enum row_count { ONE, MANY, SPATIAL } row_count;
typedef enum row_use { REQUIRED, OPTIONAL, DEFAULTED, READ_ONLY, IGNORED, UNIMPLEMENTED } row_use;
enum { OF_ANY_OPERATION = -1 };

typedef struct row {
    const char *name;
    miopenBackendDescriptorType_t owner;
    mi_type type, other_type;
    int target; /* the kind of descriptor that it links to */
    row_count count;
    row_use use;
    double fallback;
} row;

#define EITHER(first, second) .type = MIOPEN_TYPE_##first, .other_type = MIOPEN_TYPE_##second
#define OF(name) EITHER(name, name)
#define LINK(kind) OF(BACKEND_DESCRIPTOR), .target = KIND(kind)
#define ANY_OPERATION OF(BACKEND_DESCRIPTOR), .target = OF_ANY_OPERATION
#define REAL EITHER(FLOAT, DOUBLE)
#define INT64_OR_FRACTION EITHER(INT64, FRACTION)
#define INT64_OR_TENSOR EITHER(INT64, BACKEND_DESCRIPTOR), .target = KIND(TENSOR)
#define DEFAULT(value) DEFAULTED, .fallback = (value)

static const row rows[] = {
#define ATTRIBUTE(kind, id, types, how_many, usage)                                                          \
    {.name = "MIOPEN_ATTR_" #id, .owner = KIND(kind), types, .count = how_many, .use = usage}, /* NOLINT */
#include "lib/miopen/attributes.def"
};

enum {
#define ATTRIBUTE(kind, id, ...) ROW_##id,
#include "lib/miopen/attributes.def"
};

static int row_index(mi_attribute name) {
    switch (name) {
#define ATTRIBUTE(kind, id, ...)                                                                             \
    case ATTR(id): return ROW_##id;
#include "lib/miopen/attributes.def"
    default: return -1;
    }
}

/* How many values each enumeration has, but for the data types, which have a gap. */
static const int mode_counts[MIOPEN_TYPE_RNG_DISTRIBUTION + 1] = {
    [MIOPEN_TYPE_CONVOLUTION_MODE] = miopenDepthwise + 1,
    [MIOPEN_TYPE_HEUR_MODE] = MIOPEN_HEUR_MODES_COUNT,
    [MIOPEN_TYPE_NAN_PROPOGATION] = MIOPEN_PROPAGATE_NAN + 1,
    [MIOPEN_TYPE_POINTWISE_MODE] = MIOPEN_POINTWISE_RECIPROCAL + 1,
    [MIOPEN_TYPE_GENSTATS_MODE] = MIOPEN_GENSTATS_SUM_SQSUM + 1,
    [MIOPEN_TYPE_REDUCTION_OPERATOR_TYPE] = MIOPEN_REDUCE_TENSOR_NORM2 + 1,
    [MIOPEN_TYPE_RESAMPLE_MODE] = MIOPEN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING + 1,
    [MIOPEN_TYPE_PADDING_MODE] = MIOPEN_EDGE_VAL_PAD + 1,
    [MIOPEN_TYPE_SIGNAL_MODE] = MIOPEN_SIGNAL_WAIT + 1,
    [MIOPEN_TYPE_NORM_MODE] = MIOPEN_RMS_NORM + 1,
    [MIOPEN_TYPE_NORM_FWD_PHASE] = MIOPEN_NORM_FWD_TRAINING + 1,
    [MIOPEN_TYPE_RNG_DISTRIBUTION] = MIOPEN_RNG_DISTRIBUTION_NORMAL + 1,
};

hf_dtype mi_dtype(int64_t miopen_type) {
    static const hf_dtype types[] = {
        [miopenHalf] = HF_HALF,
        [miopenFloat] = HF_FLOAT,
        [miopenInt32] = HF_INT32,
        [miopenInt8] = HF_INT8,
        [miopenBFloat16] = HF_BFLOAT16,
        [miopenDouble] = HF_DOUBLE,
        [miopenFloat8_fnuz] = HF_FP8_E4M3_FNUZ,
        [miopenBFloat8_fnuz] = HF_FP8_E5M2_FNUZ,
        [miopenInt64] = HF_INT64,
    };
    return miopen_type >= 0 && miopen_type < HF_COUNT(types) ? types[miopen_type] : HF_UNSET;
}

hf_status mi_begin_values(mi_descriptor *d) {
    while (rows[d->first_row].owner != d->kind)
        d->first_row++;
    do
        d->row_count++;
    while (d->first_row + d->row_count < HF_COUNT(rows) &&
           rows[d->first_row + d->row_count].owner == d->kind);
    d->values = calloc((size_t)d->row_count, sizeof *d->values);
    return d->values ? HF_OK : hf_out_of_memory();
}

static void free_value(const mi_value *value) {
    for (int64_t i = 0; value->type == MIOPEN_TYPE_BACKEND_DESCRIPTOR && i < value->count; i++)
        mi_release(((void **)value->items)[i]);
    free(value->items);
}

void mi_free_values(mi_descriptor *d) {
    for (int i = 0; i < d->row_count; i++)
        free_value(&d->values[i]);
    free(d->values);
}

hf_status mi_check_values(const mi_descriptor *d) {
    int64_t spatial_dims = 0;
    for (int i = 0; i < d->row_count; i++) {
        int index = d->first_row + i;
        const mi_value *value = &d->values[i];
        if (rows[index].use == REQUIRED && !value->items)
            return hf_fail(HF_BAD_PARAM, "%s is not set", rows[index].name);
        if (value->items && (index == ROW_CONVOLUTION_SPATIAL_DIMS || index == ROW_RESAMPLE_SPATIAL_DIMS))
            spatial_dims = *(int64_t *)value->items;
        if (rows[index].count == SPATIAL && value->count != spatial_dims)
            return hf_fail(HF_BAD_PARAM, "%s has %" PRId64 " elements, but SPATIAL_DIMS is %" PRId64,
                           rows[index].name, value->count, spatial_dims);
    }
    return HF_OK;
}

static hf_status find_row(const mi_descriptor *d, mi_attribute name, mi_type type, const row **found) {
    int index = row_index(name);
    if (index < 0)
        return hf_fail(HF_BAD_PARAM, "no descriptor has the attribute %d", (int)name);
    const row *r = *found = &rows[index];
    if (r->owner != d->kind)
        return hf_fail(HF_BAD_PARAM, "%s is no attribute of a %s", r->name, mi_kind_of(d->kind)->name);
    if (r->use == UNIMPLEMENTED)
        return hf_fail(MI_NOT_IMPLEMENTED, "%s is not implemented, as in MIOpen", r->name);
    if (type != r->type && type != r->other_type)
        return hf_fail(HF_BAD_PARAM, "%s has the attribute type %d, not %d", r->name, (int)r->type,
                       (int)type);
    return HF_OK;
}

static hf_status check_link(const row *r, const mi_descriptor *target) {
    if (!target)
        return hf_fail(HF_BAD_PARAM, "%s is given a NULL descriptor", r->name);
    const mi_kind *kind = mi_kind_of(target->kind);
    if (r->target == OF_ANY_OPERATION ? !kind->add : (int)target->kind != r->target)
        return hf_fail(HF_BAD_PARAM, "%s does not take a %s", r->name, kind->name);
    if (!target->is_finalized)
        return hf_fail(HF_BAD_PARAM, "%s is given a %s that is not finalized", r->name, kind->name);
    return HF_OK;
}

static miopenFraction_t fraction_at(const mi_value *value, int64_t i) {
    return value->type == MIOPEN_TYPE_FRACTION ? ((const miopenFraction_t *)value->items)[i]
                                               : (miopenFraction_t){((const int64_t *)value->items)[i], 1};
}

static hf_status take_fraction(const row *r, miopenFraction_t given, miopenFraction_t *kept) {
    *kept = given;
    return given.denominator < 1
               ? hf_fail(HF_BAD_PARAM, "%s is given a denominator of %" PRId64, r->name, given.denominator)
               : HF_OK;
}

static hf_status take_element(const row *r, mi_value *value, const void *from, int64_t i) {
    int64_t *integers = value->items;
    switch (value->type) {
    case MIOPEN_TYPE_CHAR: ((char *)value->items)[i] = ((const char *)from)[i]; return HF_OK;
    case MIOPEN_TYPE_FLOAT: ((double *)value->items)[i] = ((const float *)from)[i]; return HF_OK;
    case MIOPEN_TYPE_DOUBLE: ((double *)value->items)[i] = ((const double *)from)[i]; return HF_OK;
    case MIOPEN_TYPE_BOOLEAN: integers[i] = ((const uint8_t *)from)[i] != 0; return HF_OK;
    case MIOPEN_TYPE_INT32: integers[i] = ((const int32_t *)from)[i]; return HF_OK;
    case MIOPEN_TYPE_INT64: integers[i] = ((const int64_t *)from)[i]; return HF_OK;
    case MIOPEN_TYPE_FRACTION:
        return take_fraction(r, ((const miopenFraction_t *)from)[i], (miopenFraction_t *)value->items + i);
    case MIOPEN_TYPE_BACKEND_DESCRIPTOR: {
        mi_descriptor *target = ((mi_descriptor *const *)from)[i];
        HF_TRY(check_link(r, target));
        target->references++;
        ((void **)value->items)[i] = target;
        return HF_OK;
    }
    case MIOPEN_TYPE_HANDLE:
    case MIOPEN_TYPE_VOID_PTR:
        if (!(((void **)value->items)[i] = ((void *const *)from)[i]) && value->type == MIOPEN_TYPE_HANDLE)
            return hf_fail(HF_BAD_PARAM, "%s is given a NULL handle", r->name);
        return HF_OK;
    default:
        integers[i] = ((const int *)from)[i];
        if (value->type == MIOPEN_TYPE_DATA_TYPE ? mi_dtype(integers[i]) == HF_UNSET
                                                 : integers[i] < 0 || integers[i] >= mode_counts[value->type])
            return hf_fail(HF_BAD_PARAM, "%s has no value %" PRId64, r->name, integers[i]);
        return HF_OK;
    }
}

static hf_status give_whole(const row *r, miopenFraction_t kept, int64_t *whole) {
    if (kept.numerator % kept.denominator)
        return hf_fail(HF_BAD_PARAM, "%s holds %" PRId64 "/%" PRId64 "; read it as a fraction", r->name,
                       kept.numerator, kept.denominator);
    *whole = kept.numerator / kept.denominator;
    return HF_OK;
}

static hf_status give_element(const row *r, const mi_value *value, mi_type type, void *to, int64_t i) {
    const void *items = value->items;
    const int64_t *integers = items;
    switch (type) {
    case MIOPEN_TYPE_CHAR: ((char *)to)[i] = ((const char *)items)[i]; break;
    case MIOPEN_TYPE_FLOAT: ((float *)to)[i] = (float)((const double *)items)[i]; break;
    case MIOPEN_TYPE_DOUBLE: ((double *)to)[i] = ((const double *)items)[i]; break;
    case MIOPEN_TYPE_BOOLEAN: ((bool *)to)[i] = integers[i]; break;
    case MIOPEN_TYPE_INT64: return give_whole(r, fraction_at(value, i), (int64_t *)to + i);
    case MIOPEN_TYPE_FRACTION: ((miopenFraction_t *)to)[i] = fraction_at(value, i); break;
    case MIOPEN_TYPE_BACKEND_DESCRIPTOR:
    case MIOPEN_TYPE_HANDLE:
    case MIOPEN_TYPE_VOID_PTR: ((void **)to)[i] = ((void *const *)items)[i]; break;
    default: ((int *)to)[i] = (int)integers[i];
    }
    return HF_OK;
}

hf_status mi_put(mi_descriptor *d, mi_attribute name, mi_type type, int64_t count, const void *elements) {
    int index = row_index(name);
    mi_value value = {.type = type};
    size_t size = type == MIOPEN_TYPE_CHAR       ? 1
                  : type == MIOPEN_TYPE_FRACTION ? sizeof(miopenFraction_t)
                                                 : sizeof(int64_t);
    if (count && !(value.items = calloc((size_t)count, size)))
        return hf_out_of_memory();
    for (; value.count < count; value.count++) {
        hf_status status = take_element(&rows[index], &value, elements, value.count);
        if (status != HF_OK) {
            free_value(&value);
            return status;
        }
    }
    free_value(&d->values[index - d->first_row]);
    d->values[index - d->first_row] = value;
    return HF_OK;
}

hf_status mi_set(mi_descriptor *d, mi_attribute name, mi_type type, int64_t count, const void *elements) {
    const row *r;
    if (d->is_finalized)
        return hf_fail(HIPDNN_STATUS_NOT_INITIALIZED, "the %s is already finalized",
                       mi_kind_of(d->kind)->name);
    HF_TRY(find_row(d, name, type, &r));
    if (r->use == READ_ONLY)
        return hf_fail(HF_BAD_PARAM, "%s is read-only", r->name);
    if (r->count == ONE ? count != 1 : count < (r->use == REQUIRED) || count > INT_MAX)
        return hf_fail(HF_BAD_PARAM, "%s cannot have %" PRId64 " elements", r->name, count);
    if (count && !elements)
        return hf_fail(HF_BAD_PARAM, "the array for %s is NULL", r->name);
    return r->use == IGNORED ? HF_OK : mi_put(d, name, type, count, elements);
}

hf_status mi_get(const mi_descriptor *d, mi_attribute name, mi_type type, int64_t capacity, int64_t *count,
                 void *elements) {
    const row *r;
    if (!d->is_finalized)
        return hf_fail(HIPDNN_STATUS_NOT_INITIALIZED, "the %s is not finalized", mi_kind_of(d->kind)->name);
    HF_TRY(find_row(d, name, type, &r));
    if (r->count == ONE ? capacity != 1 : capacity < 0)
        return hf_fail(HF_BAD_PARAM, "%s cannot have %" PRId64 " elements", r->name, capacity);
    mi_value value = *mi_value_of(d, name);
    hf_number fallback;
    if (!value.items && r->use == DEFAULTED) {
        fallback = r->type == MIOPEN_TYPE_FLOAT ? (hf_number){.real = r->fallback}
                                                : (hf_number){.integer = (int64_t)r->fallback};
        value = (mi_value){r->type, 1, &fallback};
    }
    if (value.items &&
        (value.type == MIOPEN_TYPE_BACKEND_DESCRIPTOR) != (type == MIOPEN_TYPE_BACKEND_DESCRIPTOR))
        return hf_fail(HF_BAD_PARAM, "%s holds the attribute type %d, not %d", r->name, (int)value.type,
                       (int)type);
    for (int64_t i = 0; value.items && i < value.count && i < capacity; i++)
        HF_TRY(give_element(r, &value, type, elements, i));
    *count = value.count;
    return HF_OK;
}

const char *mi_name(mi_attribute name) {
    return rows[row_index(name)].name;
}

const mi_value *mi_value_of(const mi_descriptor *d, mi_attribute name) {
    return &d->values[row_index(name) - d->first_row];
}

bool mi_has(const mi_descriptor *d, mi_attribute name) {
    return mi_value_of(d, name)->items != NULL;
}

int64_t mi_integer(const mi_descriptor *d, mi_attribute name) {
    const int64_t *items = mi_value_of(d, name)->items;
    return items ? *items : (int64_t)rows[row_index(name)].fallback;
}

double mi_real(const mi_descriptor *d, mi_attribute name) {
    const double *items = mi_value_of(d, name)->items;
    return items ? *items : rows[row_index(name)].fallback;
}

miopenFraction_t mi_fraction(const mi_descriptor *d, mi_attribute name, int index) {
    return fraction_at(mi_value_of(d, name), index);
}

void *mi_pointer(const mi_descriptor *d, mi_attribute name) {
    void *const *items = mi_value_of(d, name)->items;
    return items ? *items : NULL;
}
