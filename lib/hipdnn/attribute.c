/* The one setter and the one getter, which hold a caller to an attribute's row. */
#include "lib/hipdnn/descriptor.h"
#include "lib/hipdnn/handle.h"
#include "lib/hipdnn/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static hf_status find_row(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                          hipdnnBackendAttributeType_t type, const hf_attribute **row) {
    /* Every plan takes its sizes as arguments, so all that is left for the older flag to mean is the newer.
     */
    if (name == HIPDNN_ATTR_OPERATIONGRAPH_IS_DYNAMIC_SHAPE_ENABLED &&
        descriptor->kind->type == HIPDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
        name = HIPDNN_ATTR_OPERATIONGRAPH_IS_OVERRIDE_SHAPE_ENABLED_EXT;
    *row = (unsigned)name < HF_FORM_STEP ? hf_attribute_find(descriptor, name) : NULL;
    if (*row && (*row)->type != type && (unsigned)type <= HIPDNN_TYPE_CHAR &&
        hf_attribute_find(descriptor, HF_ATTR_AS(name, type)))
        *row = hf_attribute_find(descriptor, HF_ATTR_AS(name, type));
    if (!*row)
        return hf_fail(HF_NOT_SUPPORTED, "%s descriptors do not support attribute %d", descriptor->kind->name,
                       (int)name);
    return HF_OK;
}

static hf_status check_type(const hf_attribute *row, hipdnnBackendAttributeType_t type) {
    if (type != row->type)
        return hf_fail(HF_BAD_PARAM, "%s has type %s, not type %d", row->label, hf_element_type_of(row)->name,
                       (int)type);
    return HF_OK;
}

static hf_status check_count(const hf_descriptor *descriptor, const hf_attribute *row, int64_t count) {
    int64_t most = row->max_count - (row->appends ? hf_value_count(descriptor, row->name) : 0);
    if (count >= row->min_count && count <= most)
        return row->check_count ? row->check_count(descriptor, count) : HF_OK;
    if (most < row->max_count && count > most)
        return hf_fail(HF_BAD_PARAM,
                       "%s has %" PRId64 " elements and cannot take %" PRId64 " more; the limit is %d",
                       row->label, row->max_count - most, count, row->max_count);
    if (row->min_count == most)
        return hf_fail(HF_BAD_PARAM, "%s takes a count of %d, not %" PRId64, row->label, row->min_count,
                       count);
    return hf_fail(HF_BAD_PARAM, "%s takes a count from %d to %" PRId64 ", not %" PRId64, row->label,
                   row->min_count, most, count);
}

static hf_status check_elements(const hf_attribute *row, int64_t count, const char *elements) {
    const hf_element_type *type = hf_element_type_of(row);
    for (int64_t i = 0; type->is_enumeration && i < count; i++) {
        int64_t number = hf_item_read(row, elements + i * type->size);
        if (number < type->first || number > type->last)
            return hf_fail(HF_BAD_PARAM, "%s: %" PRId64 " is not a value of %s", row->label, number,
                           type->name);
    }
    for (int64_t i = 0; row->type == HIPDNN_TYPE_BACKEND_DESCRIPTOR && i < count; i++) {
        void *child;
        memcpy(&child, elements + i * type->size, sizeof child);
        HF_TRY(hf_descriptor_check_finalized(child, row->child, row->label));
    }
    return HF_OK;
}

static hf_status store_handle(hf_descriptor *descriptor, const hf_attribute *row, const void *element) {
    hipdnnHandle_t handle;
    memcpy(&handle, element, sizeof(hipdnnHandle_t));
    HF_TRY(hf_handle_check(handle));
    return hf_value_store(descriptor, row->name, 1, &handle);
}

hf_status hf_attribute_set(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name, int64_t count,
                           const void *elements) {
    const hf_attribute *row = hf_attribute_find(descriptor, name);
    if (!elements && (count != 0 || row->min_count > 0))
        return hf_fail(HIPDNN_STATUS_BAD_PARAM_NULL_POINTER, "%s: the values are NULL", row->label);
    HF_TRY(check_count(descriptor, row, count));
    if (count == 0)
        return hf_value_store(descriptor, name, 0, "");
    HF_TRY(check_elements(row, count, elements));
    if (row->take)
        return row->take(descriptor, count, elements);
    if (row->type == HIPDNN_TYPE_HANDLE)
        return store_handle(descriptor, row, elements);
    if (row->type == HIPDNN_TYPE_BOOLEAN)
        return hf_value_store_integer(descriptor, name, hf_item_read(row, elements));
    if (row->read == HF_READ_STRING)
        count = (int64_t)strnlen(elements, (size_t)count);
    return hf_value_store(descriptor, name, count, elements);
}

hf_status hf_attribute_set_integer(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                                   int64_t integer) {
    int64_t element = 0;
    hf_item_write(hf_attribute_find(descriptor, name), integer, &element);
    return hf_attribute_set(descriptor, name, 1, &element);
}

static hf_status set(hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                     hipdnnBackendAttributeType_t type, int64_t count, const void *values) {
    HF_TRY(hf_descriptor_check(descriptor, "descriptor"));
    if (descriptor->is_finalized)
        return hf_fail(HIPDNN_STATUS_NOT_INITIALIZED, "the %s descriptor is finalized, and cannot be changed",
                       descriptor->kind->name);
    const hf_attribute *row;
    HF_TRY(find_row(descriptor, name, type, &row));
    if (row->use == HF_ATTRIBUTE_RESULT)
        return hf_fail(HF_NOT_SUPPORTED, "%s is read-only", row->label);
    HF_TRY(check_type(row, type));
    return hf_attribute_set(descriptor, row->name, count, values);
}

static void copy_out(const hf_attribute *row, const void *elements, int64_t count, char *values) {
    memcpy(values, elements, (size_t)count * (size_t)hf_element_type_of(row)->size);
    if (row->read == HF_READ_STRING)
        values[count - 1] = '\0';
    for (int64_t i = 0; row->type == HIPDNN_TYPE_BACKEND_DESCRIPTOR && i < count; i++)
        hf_descriptor_retain(((hf_descriptor *const *)elements)[i]);
}

/* `printed` takes the place of the value, unless it is NULL. */
static hf_status read_value(const hf_descriptor *descriptor, const hf_attribute *row, const char *printed,
                            int64_t requested, int64_t *count, void *values) {
    int64_t available = (printed ? (int64_t)strlen(printed) : hf_value_count(descriptor, row->name)) +
                        (row->read == HF_READ_STRING);
    if (requested == 0 || !values) {
        HF_TRY(HF_NOT_NULL(count));
        *count = available;
        return HF_OK;
    }
    if (requested < 0 || (row->read == HF_READ_WHOLE && requested < available) ||
        (row->read == HF_READ_EXACT && requested != available))
        return hf_fail(HF_BAD_PARAM, "%s has a count of %" PRId64 ", but %" PRId64 " were requested",
                       row->label, available, requested);

    int64_t given = requested < available ? requested : available;
    if (given > 0 && row->compute)
        HF_TRY(row->compute(descriptor, given, values));
    else if (given > 0)
        copy_out(row, printed ? printed : hf_value_elements(descriptor, row->name), given, values);
    if (count)
        *count = given;
    return HF_OK;
}

static hf_status ask(const hf_descriptor *descriptor, const hf_attribute *row, int64_t requested,
                     int64_t *count, const void *values) {
    HF_TRY(HF_NOT_NULL(count));
    HF_TRY(HF_NOT_NULL(values));
    HF_TRY(check_count(descriptor, row, requested));
    HF_TRY(check_elements(row, 1, values));
    void *child;
    memcpy(&child, values, sizeof child);
    bool is_yes;
    HF_TRY(row->answer(child, &is_yes));
    *count = is_yes;
    return HF_OK;
}

static hf_status get(const hf_descriptor *descriptor, hipdnnBackendAttributeName_t name,
                     hipdnnBackendAttributeType_t type, int64_t requested, int64_t *count, void *values) {
    HF_TRY(hf_descriptor_check(descriptor, "descriptor"));
    /* A loaded graph is read before it has a handle to be finalized with. */
    if (!descriptor->is_finalized && descriptor->kind->type != HIPDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
        return hf_fail(HIPDNN_STATUS_NOT_INITIALIZED,
                       "the %s descriptor is not finalized, and cannot be read", descriptor->kind->name);
    const hf_attribute *row;
    HF_TRY(find_row(descriptor, name, type, &row));
    if (row->type == HIPDNN_TYPE_HANDLE)
        return hf_fail(HF_NOT_SUPPORTED, "%s is write-only", row->label);
    const hf_attribute *form = row->is_variant ? hf_attribute_form(descriptor, row->name) : NULL;
    HF_TRY(check_type(form ? form : row, type));
    if (row->answer)
        return ask(descriptor, row, requested, count, values);
    char *printed = NULL;
    if (row->print)
        HF_TRY(row->print(descriptor, &printed));
    hf_status status = read_value(descriptor, row, printed, requested, count, values);
    free(printed);
    return status;
}

hipdnnStatus_t hipdnnBackendSetAttribute(hipdnnBackendDescriptor_t descriptor,
                                         hipdnnBackendAttributeName_t name, hipdnnBackendAttributeType_t type,
                                         int64_t count, const void *values) {
    return HF_REPORT(set(descriptor, name, type, count, values));
}

hipdnnStatus_t hipdnnBackendGetAttribute(hipdnnBackendDescriptor_t descriptor,
                                         hipdnnBackendAttributeName_t name, hipdnnBackendAttributeType_t type,
                                         int64_t requested, int64_t *count, void *values) {
    return HF_REPORT(get(descriptor, name, type, requested, count, values));
}
