/* Handles, and descriptors: the values of their rows in attributes.def, and what finalizing makes of those.
 */
#ifndef HF_MIOPEN_DESCRIPTOR_H
#define HF_MIOPEN_DESCRIPTOR_H

#include "lib/device/device.h"
#include "lib/graph/graph.h"

#include <miopen/miopen.h>
#include <stdatomic.h>

#define ATTR(name) MIOPEN_ATTR_##name
#define KIND(name) MIOPEN_BACKEND_##name##_DESCRIPTOR

/* hipDNN has no status for miopenStatusNotImplemented, and this library loads no plugins. */
#define MI_NOT_IMPLEMENTED HIPDNN_STATUS_PLUGIN_ERROR

typedef struct miopenBackendDescriptor mi_descriptor;
typedef miopenBackendAttributeName_t mi_attribute;
typedef miopenBackendAttributeType_t mi_type;
typedef struct mi_builder mi_builder;

struct miopenHandle {
    hf_device *device;
    miopenAcceleratorQueue_t stream;
};

typedef struct mi_value {
    mi_type type; /* as it was set */
    int64_t count;
    void *items; /* int64_t, double, miopenFraction_t, void * or char; NULL while it is unset */
} mi_value;

struct miopenBackendDescriptor {
    miopenBackendDescriptorType_t kind;
    atomic_int references; /* the caller's, and one for each link to it */
    bool is_finalized;
    bool is_lent; /* a heuristic made it, so the caller has no reference */
    int first_row, row_count;
    mi_value *values;
    void *state; /* of its kind, from finalizing */
};

typedef struct mi_kind {
    const char *name;
    hf_status (*finalize)(mi_descriptor *d); /* after the table's checks */
    void (*free_state)(void *state);
    hf_status (*add)(mi_builder *b); /* of an operation */
} mi_kind;

/* NULL for a type of descriptor that cannot be created. */
const mi_kind *mi_kind_of(miopenBackendDescriptorType_t kind);

hf_status mi_create(miopenBackendDescriptorType_t kind, mi_descriptor **made);
hf_status mi_reinitialize(mi_descriptor *d, miopenBackendDescriptorType_t kind);
hf_status mi_finalize(mi_descriptor *d);
/* It takes NULL. */
void mi_release(mi_descriptor *d);

/* Gives a descriptor of a known kind its unset values. */
hf_status mi_begin_values(mi_descriptor *d);
void mi_free_values(mi_descriptor *d);
/* Whether all that the table requires is set. */
hf_status mi_check_values(const mi_descriptor *d);

hf_status mi_set(mi_descriptor *d, mi_attribute name, mi_type type, int64_t count, const void *elements);
/* The same for the library itself, which also writes what is read-only. */
hf_status mi_put(mi_descriptor *d, mi_attribute name, mi_type type, int64_t count, const void *elements);
hf_status mi_get(const mi_descriptor *d, mi_attribute name, mi_type type, int64_t capacity, int64_t *count,
                 void *elements);

/* These take an attribute that the descriptor has. An unset one gives its default, or NULL. */
const char *mi_name(mi_attribute name);
const mi_value *mi_value_of(const mi_descriptor *d, mi_attribute name);
bool mi_has(const mi_descriptor *d, mi_attribute name);
int64_t mi_integer(const mi_descriptor *d, mi_attribute name);
double mi_real(const mi_descriptor *d, mi_attribute name);
void *mi_pointer(const mi_descriptor *d, mi_attribute name);
/* Of a list that is set. */
miopenFraction_t mi_fraction(const mi_descriptor *d, mi_attribute name, int index);

static inline const mi_descriptor *mi_link(const mi_value *value, int64_t index) {
    return ((void *const *)value->items)[index];
}

/* HF_UNSET for an unknown number. */
hf_dtype mi_dtype(int64_t miopen_type);
/* Of a finalized tensor descriptor, with the caller's uid. */
const hf_tensor *mi_describe(const mi_descriptor *tensor);

#endif
