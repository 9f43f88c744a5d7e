/* The life of a descriptor, and the storage of its values. */
#include "lib/hipdnn/descriptor.h"

#include "lib/hipdnn/handle.h"
#include "lib/hipdnn/host/route.h"
#include "lib/hipdnn/kinds.h"
#include "lib/hipdnn/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DESCRIPTOR_TAG = 0x68666473 };

int64_t hf_item_read(const hf_attribute *row, const void *element) {
    size_t size = (size_t)hf_element_type_of(row)->size;
    union {
        uint8_t flag;
        int32_t enumerator;
        int64_t number;
    } copy = {.number = 0};
    memcpy(&copy, element, size);
    return size == sizeof copy.flag         ? copy.flag != 0
           : size == sizeof copy.enumerator ? copy.enumerator
                                            : copy.number;
}

void hf_item_write(const hf_attribute *row, int64_t integer, void *element) {
    size_t size = (size_t)hf_element_type_of(row)->size;
    if (size == sizeof(bool))
        memcpy(element, &(bool){integer != 0}, size);
    else if (size == sizeof(int32_t))
        memcpy(element, &(int32_t){(int32_t)integer}, size);
    else
        memcpy(element, &integer, size);
}

const hf_attribute *hf_attribute_find(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    for (int i = 0; i < descriptor->kind->row_count; i++)
        if (descriptor->kind->rows[i].name == name)
            return &descriptor->kind->rows[i];
    return NULL;
}

const hf_attribute *hf_attribute_form(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    for (int i = 0; i < descriptor->kind->row_count; i++)
        if (descriptor->kind->rows[i].name % HF_FORM_STEP == name % HF_FORM_STEP &&
            descriptor->values[i].is_given)
            return &descriptor->kind->rows[i];
    return NULL;
}

static ptrdiff_t index_of(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    return hf_attribute_find(descriptor, name) - descriptor->kind->rows;
}

static const void *elements_of(const hf_value *value) {
    return value->large ? value->large : value->small;
}

int64_t hf_value_count(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    return descriptor->values[index_of(descriptor, name)].count;
}

const void *hf_value_elements(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    return elements_of(&descriptor->values[index_of(descriptor, name)]);
}

int64_t hf_value_integer(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    ptrdiff_t index = index_of(descriptor, name);
    return hf_item_read(&descriptor->kind->rows[index], elements_of(&descriptor->values[index]));
}

void *hf_value_pointer(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    return *(void *const *)hf_value_elements(descriptor, name);
}

static void release_value(const hf_attribute *row, const hf_value *value) {
    hf_descriptor *const *children = elements_of(value);
    for (int64_t i = 0; row->type == HIPDNN_TYPE_BACKEND_DESCRIPTOR && i < value->count; i++)
        hf_descriptor_release(children[i]);
    if (row->type == HIPDNN_TYPE_HANDLE && value->count > 0)
        hf_handle_release(*(const hipdnnHandle_t *)elements_of(value));
    free(value->large);
}

/* Leaves the value as it was if memory runs out. */
static hf_status append(const hf_attribute *row, hf_value *value, int64_t count, const void *elements) {
    size_t size = (size_t)hf_element_type_of(row)->size;
    size_t old_bytes = (size_t)value->count * size, new_bytes = (size_t)count * size;
    char *bytes = (char *)value->small;
    if (old_bytes + new_bytes + size > sizeof value->small) {
        bytes = realloc(value->large, old_bytes + new_bytes + size);
        if (!bytes)
            return hf_out_of_memory();
        if (!value->large)
            memcpy(bytes, value->small, old_bytes);
        value->large = bytes;
        memset(bytes + old_bytes + new_bytes, 0, size);
    }
    if (count > 0)
        memcpy(bytes + old_bytes, elements, new_bytes);

    hf_descriptor *const *children = elements_of(value);
    for (int64_t i = 0; row->type == HIPDNN_TYPE_BACKEND_DESCRIPTOR && i < count; i++)
        hf_descriptor_retain(children[value->count + i]);
    if (row->type == HIPDNN_TYPE_HANDLE && count > 0)
        hf_handle_retain(*(const hipdnnHandle_t *)elements_of(value));
    value->count += (int32_t)count;
    value->is_given = true;
    return HF_OK;
}

void hf_value_clear(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name) {
    ptrdiff_t index = index_of(descriptor, name);
    release_value(&descriptor->kind->rows[index], &descriptor->values[index]);
    descriptor->values[index] = (hf_value){0};
}

hf_status hf_value_store(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name, int64_t count,
                         const void *elements) {
    const hf_attribute *row = hf_attribute_find(descriptor, name);
    hf_value *value = &descriptor->values[row - descriptor->kind->rows];
    if (row->appends || (value->count == 0 && !row->is_variant))
        return append(row, value, count, elements);

    hf_value replacement = {0};
    HF_TRY(append(row, &replacement, count, elements));
    const hf_attribute *old = row->is_variant ? hf_attribute_form(descriptor, name) : row;
    if (old)
        hf_value_clear(descriptor, old->name);
    *value = replacement;
    return HF_OK;
}

hf_status hf_value_store_integer(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                                 int64_t integer) {
    int64_t element = 0;
    hf_item_write(hf_attribute_find(descriptor, name), integer, &element);
    return hf_value_store(descriptor, name, 1, &element);
}

hf_status hf_value_store_string(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                                const char *string) {
    return hf_value_store(descriptor, name, (int64_t)strlen(string), string);
}

hf_status hf_value_copy(hf_descriptor *to, hipdnnBackendAttributeName_t name, const hf_descriptor *from,
                        hipdnnBackendAttributeName_t from_name) {
    return hf_value_store(to, name, hf_value_count(from, from_name), hf_value_elements(from, from_name));
}

hf_status hf_value_add_child(hf_descriptor *parent, hipdnnBackendAttributeName_t name,
                             hf_status (*fill)(hf_descriptor *child, const void *source),
                             const void *source) {
    const hf_attribute *row = hf_attribute_find(parent, name);
    hf_descriptor *child;
    HF_TRY(hf_descriptor_create(row->child, &child));
    hf_status status = fill(child, source);
    if (status == HF_OK)
        status = hf_descriptor_finalize(child);
    if (status == HF_OK)
        status = append(row, &parent->values[row - parent->kind->rows], 1, (const void *)&child);
    hf_descriptor_release(child);
    return status;
}

hf_status hf_descriptor_create(hipdnnBackendDescriptorType_t type, hf_descriptor **descriptor) {
    HF_TRY(HF_NOT_NULL(descriptor));
    *descriptor = NULL;
    const hf_descriptor_kind *kind = hf_descriptor_kind_find(type);
    if (!kind)
        return hf_fail(HF_NOT_SUPPORTED, "hipfuse does not implement descriptor type %d", (int)type);

    hf_descriptor *made = calloc(1, sizeof *made + (size_t)kind->row_count * sizeof(hf_value));
    if (!made)
        return hf_out_of_memory();
    made->tag = DESCRIPTOR_TAG;
    made->kind = kind;
    atomic_init(&made->references, 1);
    for (int i = 0; i < kind->row_count; i++)
        if (kind->rows[i].has_default) {
            made->values[i].count = 1;
            hf_item_write(&kind->rows[i], kind->rows[i].default_value, made->values[i].small);
        }
    *descriptor = made;
    return HF_OK;
}

void hf_descriptor_retain(hf_descriptor *descriptor) {
    atomic_fetch_add(&descriptor->references, 1);
}

/* A descriptor that failed to finalize keeps nothing of the attempt, so that it can be mended. */
static void forget_results(hf_descriptor *descriptor) {
    if (descriptor->program)
        hf_program_destroy(descriptor->program);
    if (descriptor->route)
        hf_route_destroy(descriptor->route);
    descriptor->program = NULL;
    descriptor->route = NULL;
    for (int i = 0; i < descriptor->kind->row_count; i++)
        if (descriptor->kind->rows[i].use == HF_ATTRIBUTE_RESULT && !descriptor->kind->rows[i].has_default)
            hf_value_clear(descriptor, descriptor->kind->rows[i].name);
}

/* What was made goes before the values, whose handles keep its plugins loaded. */
void hf_descriptor_release(hf_descriptor *descriptor) {
    if (!descriptor || atomic_fetch_sub(&descriptor->references, 1) > 1)
        return;
    forget_results(descriptor);
    if (descriptor->timing)
        hf_timing_destroy(descriptor->timing);
    if (descriptor->graph)
        hf_graph_destroy(descriptor->graph);
    for (int i = 0; i < descriptor->kind->row_count; i++)
        release_value(&descriptor->kind->rows[i], &descriptor->values[i]);
    hf_arena_free(&descriptor->arena);
    free(descriptor);
}

hf_status hf_descriptor_check(const hf_descriptor *descriptor, const char *role) {
    if (!descriptor)
        return hf_fail(HIPDNN_STATUS_BAD_PARAM_NULL_POINTER, "%s is NULL", role);
    if (descriptor->tag != DESCRIPTOR_TAG)
        return hf_fail(HF_BAD_PARAM, "%s is not a descriptor", role);
    return HF_OK;
}

hf_status hf_descriptor_check_type(const hf_descriptor *descriptor, hipdnnBackendDescriptorType_t type,
                                   const char *role) {
    HF_TRY(hf_descriptor_check(descriptor, role));
    if (type ? descriptor->kind->type != type : !descriptor->kind->operation)
        return hf_fail(HF_BAD_PARAM, "%s: expected a descriptor of kind %s, not %s", role,
                       type ? hf_descriptor_kind_find(type)->name : "operation", descriptor->kind->name);
    return HF_OK;
}

hf_status hf_descriptor_check_finalized(const hf_descriptor *descriptor, hipdnnBackendDescriptorType_t type,
                                        const char *role) {
    HF_TRY(hf_descriptor_check_type(descriptor, type, role));
    if (!descriptor->is_finalized)
        return hf_fail(HIPDNN_STATUS_BAD_PARAM_NOT_FINALIZED, "%s: the %s descriptor is not finalized", role,
                       descriptor->kind->name);
    return HF_OK;
}

/* For messages: the descriptor's name after a space, if it has one. */
static hf_label name_suffix(const hf_descriptor *descriptor) {
    hf_label suffix = {""};
    for (int i = 0; i < descriptor->kind->row_count && !*suffix.chars; i++)
        if (descriptor->kind->rows[i].is_name && descriptor->values[i].count > 0)
            snprintf(suffix.chars, sizeof suffix.chars, " %.198s",
                     hf_quote(elements_of(&descriptor->values[i])).chars);
    return suffix;
}

hf_status hf_descriptor_finalize(hf_descriptor *descriptor) {
    HF_TRY(hf_descriptor_check(descriptor, "descriptor"));
    const hf_descriptor_kind *kind = descriptor->kind;
    if (descriptor->is_finalized)
        return hf_fail(HF_BAD_PARAM, "%s%s is already finalized", kind->name, name_suffix(descriptor).chars);
    for (int i = 0; i < kind->row_count; i++)
        if (kind->rows[i].use == HF_ATTRIBUTE_REQUIRED &&
            (kind->rows[i].is_variant ? !hf_attribute_form(descriptor, kind->rows[i].name)
                                      : descriptor->values[i].count == 0))
            return hf_fail(HF_BAD_PARAM, "%s%s: %s is required, but not set", kind->name,
                           name_suffix(descriptor).chars, kind->rows[i].label);
    hf_status status = kind->finalize ? kind->finalize(descriptor) : HF_OK;
    if (status == HF_OK)
        descriptor->is_finalized = true;
    else
        forget_results(descriptor);
    return status;
}

hipdnnStatus_t hipdnnBackendCreateDescriptor(hipdnnBackendDescriptorType_t type,
                                             hipdnnBackendDescriptor_t *descriptor) {
    return HF_REPORT(hf_descriptor_create(type, descriptor));
}

hipdnnStatus_t hipdnnBackendFinalize(hipdnnBackendDescriptor_t descriptor) {
    return HF_REPORT(hf_descriptor_finalize(descriptor));
}

hipdnnStatus_t hipdnnBackendDestroyDescriptor(hipdnnBackendDescriptor_t descriptor) {
    HF_CHECK(hf_descriptor_check(descriptor, "descriptor"));
    hf_descriptor_release(descriptor);
    return HF_OK;
}
