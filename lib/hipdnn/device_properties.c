/* Device properties describe a handle's device, a device by its number, or one that was described as JSON. */
#include "lib/graph/json_text.h"
#include "lib/hipdnn/handle.h"
#include "lib/hipdnn/kinds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hf_status read_json(const hf_descriptor *properties, hf_device_listing *device) {
    const char *text = hf_value_elements(properties, HIPDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION);
    json_t *json;
    hf_status status = hf_json_parse(text, strlen(text), &json);
    const char *target = json_string_value(json_object_get(json, "target"));
    const json_t *name = json_object_get(json, "device_name"), *id = json_object_get(json, "device_id");
    if (status == HF_OK && (!target || (name && !json_is_string(name)) || (id && !json_is_integer(id))))
        status = hf_fail(HF_BAD_PARAM, "it needs the string \"target\", and may have the string "
                                       "\"device_name\" and the integer \"device_id\"");
    *device = (hf_device_listing){.ordinal = (int)json_integer_value(id)};
    snprintf(device->name, sizeof device->name, "%s", json_is_string(name) ? json_string_value(name) : "");
    status = status == HF_OK ? hf_target_parse(target, &device->target)
                             : hf_fail(status, "the JSON of the device properties cannot be read: %s",
                                       hf_error_message());
    json_decref(json);
    return status;
}

static hf_device_listing listing_of(const hf_device *device) {
    hf_device_listing listing = {.ordinal = hf_device_ordinal(device), .target = *hf_device_target(device)};
    snprintf(listing.name, sizeof listing.name, "%s", hf_device_name(device));
    return listing;
}

/* The number counts among the devices of the vendor that hipdnnCreate would take. */
static hf_status find_by_number(const hf_descriptor *properties, hf_device_listing *found) {
    hf_device *current;
    HF_TRY(hf_device_open(NULL, &current));
    *found = listing_of(current);
    int wanted = (int)hf_value_integer(properties, HIPDNN_ATTR_DEVICEPROP_DEVICE_ID);
    if (hf_value_count(properties, HIPDNN_ATTR_DEVICEPROP_DEVICE_ID) == 0 || wanted == found->ordinal)
        return HF_OK;
    hf_device_listing all[32];
    for (int i = found->target.is_simulated ? 0 : hf_device_list(all, HF_COUNT(all)); i-- > 0;)
        if (!*all[i].problem && all[i].ordinal == wanted &&
            all[i].target.chip.vendor == found->target.chip.vendor) {
            *found = all[i];
            return HF_OK;
        }
    return hf_fail(HF_BAD_PARAM, "no device has the id %d", wanted);
}

static hf_status store_json(hf_descriptor *properties, const hf_device_listing *device) {
    const hf_chip *chip = &device->target.chip;
    /* A name that was cut short may end in half a character. */
    json_t *json =
        json_pack("{s:i,s:s,s:s,s:i,s:i,s:i}", "device_id", device->ordinal, "device_name",
                  hf_is_utf8(device->name) ? device->name : "", "target", device->target.name, "cores",
                  chip->cores, "wave_size", chip->wave_size, "shared_bytes", chip->shared_bytes);
    char *text;
    HF_TRY(hf_json_dump(json, 0, &text));
    hf_status status = hf_value_store_string(properties, HIPDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, text);
    free(text);
    return status;
}

hf_status hf_finalize_device_properties(hf_descriptor *properties) {
    hipdnnHandle_t handle = hf_value_pointer(properties, HIPDNN_ATTR_DEVICEPROP_HANDLE);
    hf_device_listing device;
    if (handle)
        device = listing_of(handle->device);
    else if (hf_value_count(properties, HIPDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION) > 0)
        HF_TRY(read_json(properties, &device));
    else
        HF_TRY(find_by_number(properties, &device));
    HF_TRY(store_json(properties, &device));
    return hf_value_store_integer(properties, HIPDNN_ATTR_DEVICEPROP_DEVICE_ID, device.ordinal);
}

hf_status hf_check_device_properties(const hf_descriptor *holder, hipdnnBackendAttributeName_t name,
                                     const hf_descriptor *graph) {
    const hf_descriptor *properties = hf_value_pointer(holder, name);
    if (!properties)
        return HF_OK;
    hf_device_listing described;
    HF_TRY(read_json(properties, &described));
    const char *actual = hf_device_target(hf_handle_of(graph)->device)->name;
    if (strcmp(described.target.name, actual) == 0)
        return HF_OK;
    return hf_fail(HF_NOT_SUPPORTED,
                   "the device properties are those of %s, but the graph's handle is on %s; `hipfuse "
                   "precompile` builds for other targets",
                   described.target.name, actual);
}
