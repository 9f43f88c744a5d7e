#include "lib/base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool reserve(hf_text *text, size_t extra) {
    if (text->failed || text->length + extra < text->capacity)
        return !text->failed;
    size_t capacity = 2 * (text->length + extra) + 64;
    char *chars = hf_arena_alloc(text->arena, capacity, 1);
    text->failed = !chars;
    if (!chars)
        return false;
    if (text->length)
        memcpy(chars, text->chars, text->length);
    text->chars = chars;
    text->capacity = capacity;
    return true;
}

void hf_text_append_bytes(hf_text *text, const char *bytes, size_t length) {
    if (!reserve(text, length))
        return;
    memcpy(text->chars + text->length, bytes, length);
    text->length += length;
    text->chars[text->length] = '\0';
}

void hf_text_append(hf_text *text, const char *string) {
    hf_text_append_bytes(text, string, strlen(string));
}

void hf_text_printf(hf_text *text, const char *format, ...) {
    /* Most pieces fit this, and are then formatted once. */
    for (size_t length = 256; reserve(text, length);) {
        va_list arguments;
        va_start(arguments, format);
        length =
            (size_t)vsnprintf(text->chars + text->length, text->capacity - text->length, format, arguments);
        va_end(arguments);
        if (text->length + length < text->capacity) {
            text->length += length;
            return;
        }
        text->chars[text->length] = '\0';
    }
}

const char *hf_text_string(const hf_text *text) {
    return text->chars ? text->chars : "";
}

/* The length of the printable UTF-8 character at `bytes`, or 0. */
static size_t printable_length(const unsigned char *bytes) {
    if (bytes[0] < 0x80)
        return bytes[0] >= 0x20 && bytes[0] != 0x7f;
    bool is_c1_control = bytes[0] == 0xc2 && bytes[1] < 0xa0;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || is_c1_control)
        return 0;
    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

hf_label hf_quote(const char *string) {
    hf_label label = {"\""};
    char *end = label.chars + 1;
    const char *limit = label.chars + sizeof label.chars - sizeof "\\xff...\"";
    const unsigned char *next = (const unsigned char *)(string ? string : "");
    while (*next && end < limit) {
        size_t length = printable_length(next);
        if (!length) {
            end += snprintf(end, sizeof "\\xff", "\\x%02x", *next++);
            continue;
        }
        if (*next == '"' || *next == '\\')
            *end++ = '\\';
        end = mempcpy(end, next, length);
        next += length;
    }
    snprintf(end, sizeof "...\"", "%s\"", *next ? "..." : "");
    return label;
}

hf_label hf_format_dims(int rank, const int64_t *dims) {
    enum { LONGEST_DIM = sizeof ",-9223372036854775808" };
    hf_label label = {"["};
    size_t length = 1;
    for (int i = 0; i < rank && length + LONGEST_DIM + 1 < sizeof label.chars; i++)
        length += (size_t)snprintf(label.chars + length, LONGEST_DIM, "%s%" PRId64, i ? "," : "", dims[i]);
    label.chars[length] = ']';
    return label;
}
