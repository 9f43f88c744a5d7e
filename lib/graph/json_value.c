#include "lib/graph/json_value.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The other types are all stored as one raw byte. */
static const char *const value_types[HF_DTYPE_COUNT] = {
    [HF_FLOAT] = "Float32Value",  [HF_HALF] = "Float16Value", [HF_BFLOAT16] = "BFloat16Value",
    [HF_DOUBLE] = "Float64Value", [HF_INT32] = "Int32Value",  [HF_INT64] = "Int64Value",
    [HF_BOOLEAN] = "BoolValue",
};

const char *hf_json_value_type(hf_dtype type) {
    return value_types[type] ? value_types[type] : "Float8Value";
}

const char *hf_json_other_key(const hf_field_info *field) {
    /* hipDNN's own reader departs from the pattern for this one. */
    return field->attribute == HIPDNN_ATTR_OPERATION_LAYERNORM_BACKWARD_EPSILON_EXT ? "epsilon_uid" : NULL;
}

json_t *hf_json_from_name(const char *name) {
    if (!name || hf_is_utf8(name))
        return json_string_nocheck(name ? name : "");
    unsigned char *utf8 = malloc(2 * strlen(name) + 1), *end = utf8;
    if (!utf8)
        return NULL;
    for (const unsigned char *next = (const unsigned char *)name; *next; next++) {
        if (*next >= 0x80)
            *end++ = 0xc0 | *next >> 6;
        *end++ = *next >= 0x80 ? *next & 0xbf : *next;
    }
    json_t *json = json_stringn((const char *)utf8, (size_t)(end - utf8));
    free(utf8);
    return json;
}

json_t *hf_json_from_integers(const int64_t *integers, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        if (json_array_append_new(array, json_integer(integers[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

json_t *hf_json_from_real(double real) {
    if (isinf(real))
        return json_string(real > 0 ? "inf" : "-inf");
    return isnan(real) ? json_string("nan") : json_real(real);
}

bool hf_json_to_real(const json_t *json, double *real) {
    static const struct {
        const char *name;
        double real;
    } words[] = {{"inf", INFINITY},
                 {"infinity", INFINITY},
                 {"-inf", -INFINITY},
                 {"-infinity", -INFINITY},
                 {"nan", NAN}};
    for (int i = 0; json_is_string(json) && i < HF_COUNT(words); i++) {
        if (strcasecmp(json_string_value(json), words[i].name) == 0) {
            *real = words[i].real;
            return true;
        }
    }
    *real = json_number_value(json);
    return json_is_number(json);
}

/* Any NaN but the usual one is spelled with its bits, as "nan(0x7fc00001)". */
static json_t *from_nan(const hf_tensor *tensor) {
    uint64_t bits = 0, usual = 0;
    memcpy(&bits, tensor->value, (size_t)hf_dtype_bytes(tensor->type));
    hf_number_write(tensor->type, (hf_number){.real = NAN}, &usual);
    return bits == usual ? hf_json_from_real(NAN) : json_sprintf("nan(0x%" PRIx64 ")", bits);
}

static bool to_nan(const json_t *json, hf_tensor *tensor) {
    static const char prefix[] = "nan(0x";
    const char *text = json_string_value(json);
    if (!text || strncmp(text, prefix, strlen(prefix)) != 0 || !hf_dtype_describe(tensor->type)->is_floating)
        return false;
    char *end;
    uint64_t bits = strtoull(text + strlen(prefix), &end, 16);
    memcpy(tensor->value, &bits, (size_t)hf_dtype_bytes(tensor->type));
    return strcmp(end, ")") == 0 && isnan(hf_number_read(tensor->type, tensor->value).real);
}

json_t *hf_json_from_scalar(const hf_tensor *tensor) {
    if (!value_types[tensor->type])
        return json_integer(tensor->value[0]);
    hf_number number = hf_number_read(tensor->type, tensor->value);
    if (hf_dtype_describe(tensor->type)->is_floating)
        return isnan(number.real) ? from_nan(tensor) : hf_json_from_real(number.real);
    return tensor->type == HF_BOOLEAN ? json_boolean(number.integer) : json_integer(number.integer);
}

static hf_dtype parse_value_type(const char *name) {
    for (int type = HF_UNSET + 1; type < HF_DTYPE_COUNT; type++)
        if (strcasecmp(hf_json_value_type((hf_dtype)type), name) == 0)
            return (hf_dtype)type;
    return HF_UNSET;
}

static hf_status to_raw_byte(const json_t *value, hf_tensor *tensor) {
    json_int_t byte = json_integer_value(value);
    if (!json_is_integer(value) || byte < INT8_MIN || byte > UINT8_MAX)
        return hf_fail(HF_BAD_PARAM, "\"value\" must be the raw byte of the %s, as an integer",
                       hf_dtype_describe(tensor->type)->name);
    tensor->value[0] = (uint8_t)byte;
    return HF_OK;
}

hf_status hf_json_to_scalar(const json_t *value, const char *value_type, hf_tensor *tensor) {
    hf_dtype stored_type = *value_type ? parse_value_type(value_type) : HF_DOUBLE;
    if (stored_type == HF_UNSET)
        return hf_fail(HF_BAD_PARAM, "unknown \"value_type\" %s", hf_quote(value_type).chars);
    if (tensor->type == HF_UNSET)
        tensor->type = stored_type;
    tensor->has_value = true;
    bool is_plain_byte = tensor->type == HF_INT8 || tensor->type == HF_UINT8;
    if (!value_types[tensor->type] && (!is_plain_byte || !value_types[stored_type]))
        return to_raw_byte(value, tensor);
    if (to_nan(value, tensor))
        return HF_OK;

    hf_number number = {.integer = json_is_true(value) ? 1 : json_integer_value(value)};
    bool is_whole = json_is_integer(value) || json_is_boolean(value);
    if (!is_whole && !hf_json_to_real(value, &number.real))
        return hf_fail(HF_BAD_PARAM, "\"value\" must be a number or a boolean");
    number = hf_number_convert(number, is_whole ? HF_INT64 : HF_DOUBLE, tensor->type);
    hf_number_write(tensor->type, number, tensor->value);
    return HF_OK;
}
