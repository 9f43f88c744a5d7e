/* Every descriptor is one structure: a kind, which is a list of attribute rows, and a value for each row.
 * Values are kept as the caller spelled them, until the kind's finalize function turns them into a tensor, a
 * graph or a plan. Only finalized descriptors become children, and those never change, so sharing them takes
 * no more than a reference count, and no cycle can form. */
#ifndef HF_HIPDNN_DESCRIPTOR_H
#define HF_HIPDNN_DESCRIPTOR_H

#include "lib/plan/plan.h"

#include <hipfuse.h>
#include <stdatomic.h>

typedef struct HipdnnBackendDescriptor hf_descriptor;

/* An attribute that takes a further type has a further row, a form, under this name. */
enum { HF_FORM_STEP = 1 << 24 };
/* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
#define HF_ATTR_AS(name, type) ((hipdnnBackendAttributeName_t)((int)(name) + HF_FORM_STEP * (int)(type)))
/* An older hipDNN gives a tensor's ragged offsets as a uid. */
#define HF_ATTR_RAGGED_OFFSET_UID HF_ATTR_AS(HIPDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC, HIPDNN_TYPE_INT64)

typedef enum hf_attribute_use {
    HF_ATTRIBUTE_REQUIRED,
    HF_ATTRIBUTE_OPTIONAL,
    HF_ATTRIBUTE_RESULT, /* read-only */
} hf_attribute_use;

typedef enum hf_attribute_read {
    HF_READ_PREFIX, /* as many elements as the caller has room for */
    HF_READ_WHOLE,  /* the caller needs room for all */
    HF_READ_EXACT,  /* the caller asks for just as many as there are */
    HF_READ_STRING, /* a prefix and a NUL */
} hf_attribute_read;

typedef struct hf_attribute {
    hipdnnBackendAttributeName_t name;
    const char *label;
    hf_attribute_use use;
    hipdnnBackendAttributeType_t type;
    int min_count, max_count;
    hf_attribute_read read;
    hipdnnBackendDescriptorType_t child; /* of descriptors: their type, or 0 for any operation */
    bool appends;                        /* a second set adds to the first */
    bool is_variant;                     /* it has only the form that was set last */
    bool is_name;                        /* messages call the descriptor by it */
    bool has_default;
    int64_t default_value;
    /* For a count that depends on another attribute. */
    hf_status (*check_count)(const hf_descriptor *descriptor, int64_t count);
    /* For a set that does more than store. */
    hf_status (*take)(hf_descriptor *descriptor, int64_t count, const void *elements);
    /* For a result that is made when it is read: writes `count` of the elements that the value counts. */
    hf_status (*compute)(const hf_descriptor *descriptor, int64_t count, void *elements);
    /* The same for a string, which the caller frees. */
    hf_status (*print)(const hf_descriptor *descriptor, char **string);
    /* For a question: the caller passes a child, and the count that comes back is 1 for yes and 0 for no. */
    hf_status (*answer)(const hf_descriptor *child, bool *is_yes);
} hf_attribute;

typedef struct hf_descriptor_kind {
    hipdnnBackendDescriptorType_t type;
    const char *name; /* for messages: "tensor" */
    const hf_attribute *rows;
    int row_count;
    hf_status (*finalize)(hf_descriptor *descriptor); /* NULL if the required attributes are all it needs */
    const hf_operation *operation;
} hf_descriptor_kind;

/* NULL for a type that the library does not implement. */
const hf_descriptor_kind *hf_descriptor_kind_find(hipdnnBackendDescriptorType_t type);

typedef struct hf_element_type {
    const char *name;
    int size;
    bool is_enumeration;
    int first, last;
} hf_element_type;

const hf_element_type *hf_element_type_of(const hf_attribute *row);

/* An unset value has no elements. Zeroes follow the last element, so that characters are a string. */
typedef struct hf_value {
    int32_t count;
    bool is_given;     /* even if it is empty */
    void *large;       /* the elements, if `small` cannot hold them */
    int64_t small[13]; /* spares most variant packs an allocation */
} hf_value;

struct HipdnnBackendDescriptor {
    uint32_t tag; /* tells a descriptor from a handle */
    atomic_int references;
    const hf_descriptor_kind *kind;
    bool is_finalized;
    hf_arena arena; /* holds what values point to */
    /* What finalizing has made, by kind. */
    hf_graph *graph;                   /* validated */
    struct hf_route *route;            /* of an engine */
    struct hf_engine_config *settings; /* of a configuration */
    struct hf_program *program;        /* of a plan */
    struct hf_timing *timing;          /* of a profiling control, from its first trigger on */
    hf_value values[];
};

hf_status hf_descriptor_create(hipdnnBackendDescriptorType_t type, hf_descriptor **descriptor);
hf_status hf_descriptor_finalize(hf_descriptor *descriptor);
void hf_descriptor_retain(hf_descriptor *descriptor);
/* Takes NULL. */
void hf_descriptor_release(hf_descriptor *descriptor);

/* These check what a caller passed. `role` names it in messages; a `type` of 0 stands for any operation. */
hf_status hf_descriptor_check(const hf_descriptor *descriptor, const char *role);
hf_status hf_descriptor_check_type(const hf_descriptor *descriptor, hipdnnBackendDescriptorType_t type,
                                   const char *role);
hf_status hf_descriptor_check_finalized(const hf_descriptor *descriptor, hipdnnBackendDescriptorType_t type,
                                        const char *role);

/* NULL if the descriptor has no such attribute. All functions below take one that it has. */
const hf_attribute *hf_attribute_find(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name);
/* Of a variant: the form that it has, or NULL. */
const hf_attribute *hf_attribute_form(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name);
/* With the checks that a caller's values get. */
hf_status hf_attribute_set(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name, int64_t count,
                           const void *elements);
/* One number, flag or enumerator. */
hf_status hf_attribute_set_integer(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                                   int64_t integer);

/* Without checks. A value keeps the descriptors and handles in it alive. */
hf_status hf_value_store(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name, int64_t count,
                         const void *elements);
hf_status hf_value_store_integer(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                                 int64_t integer);
hf_status hf_value_store_string(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                                const char *string);
/* Stores the value that `from` has. */
hf_status hf_value_copy(hf_descriptor *to, hipdnnBackendAttributeName_t name, const hf_descriptor *from,
                        hipdnnBackendAttributeName_t from_name);
void hf_value_clear(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name);
/* Appends a new descriptor of the row's child type, which `fill` readies to be finalized. */
hf_status hf_value_add_child(hf_descriptor *parent, hipdnnBackendAttributeName_t name,
                             hf_status (*fill)(hf_descriptor *child, const void *source), const void *source);
int64_t hf_value_count(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name);
const void *hf_value_elements(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name);
/* The first element; 0 or NULL if there is none. */
int64_t hf_value_integer(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name);
void *hf_value_pointer(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name);

/* Between an integer and one element of a row's type, which need not be aligned. */
int64_t hf_item_read(const hf_attribute *row, const void *element);
void hf_item_write(const hf_attribute *row, int64_t integer, void *element);

#endif
