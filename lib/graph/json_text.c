#include "lib/graph/json_text.h"

#include "lib/graph/json.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 2048, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_BITS = 10 };

typedef struct reader {
    char *text, *next, *end; /* a copy, with a NUL after it */
    char *decoded;           /* as long as the text; a string is decoded at its own offset */
    bool rejects_duplicates;
    int depth;
} reader;

/* Of the character at `text`, or 0 if it is not UTF-8. */
static int utf8_length(const char *text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return bytes[0] < 0x80;
    int length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code >= least[length] && code <= 0x10ffff && (code & ~0x7ffU) != HIGH_SURROGATE ? length : 0;
}

bool hf_is_utf8(const char *string) {
    while (*string && utf8_length(string))
        string += utf8_length(string);
    return !*string;
}

static hf_status refuse(const reader *r, const char *problem) {
    size_t line = 1, column = 1;
    for (const char *c = r->text; c < r->next; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + ((*c & 0xc0) != 0x80);
    }
    char excerpt[24] = "";
    memcpy(excerpt, r->next, strnlen(r->next, sizeof excerpt - 1));
    const char *place = r->next == r->end ? "the end" : "a NUL byte";
    return hf_fail(HF_BAD_PARAM, "broken JSON at line %zu, column %zu: %s at %s", line, column, problem,
                   *excerpt ? hf_quote(excerpt).chars : place);
}

static void skip_spaces(reader *r) {
    while (*r->next == ' ' || *r->next == '\n' || *r->next == '\r' || *r->next == '\t')
        r->next++;
}

static bool take(reader *r, const char *word) {
    skip_spaces(r);
    bool is_there = *r->next == *word && strncmp(r->next, word, strlen(word)) == 0;
    r->next += is_there ? strlen(word) : 0;
    return is_there;
}

/* The number of a \uXXXX, or 0. */
static uint32_t escaped_unit(const char *text) {
    char digits[5] = "";
    if (text[0] == '\\' && text[1] == 'u')
        memcpy(digits, text + 2, strnlen(text + 2, sizeof digits - 1));
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (uint32_t)strtoul(digits, NULL, 16) : 0;
}

static char *append_utf8(char *out, uint32_t code) {
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(trailing ? 0xff80U >> trailing | code >> 6 * trailing : code);
    while (trailing-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * trailing & 0x3f));
    return out;
}

static hf_status read_escape(reader *r, char **out) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = r->next[1] ? strchr(letters, r->next[1]) : NULL;
    uint32_t code = letter ? (uint32_t)meanings[letter - letters] : escaped_unit(r->next);
    int length = letter ? 2 : 6;
    uint32_t high = code - HIGH_SURROGATE;
    uint32_t low = high >> SURROGATE_BITS ? UINT32_MAX : escaped_unit(r->next + length) - LOW_SURROGATE;
    if (low >> SURROGATE_BITS == 0) {
        code = 0x10000 + (high << SURROGATE_BITS | low);
        length *= 2;
    }
    if (code == 0 || (code & ~0x7ffU) == HIGH_SURROGATE)
        return refuse(r, "invalid escape");
    *out = append_utf8(*out, code);
    r->next += length;
    return HF_OK;
}

/* Starts after the opening quote. */
static hf_status read_string(reader *r, const char **string) {
    char *out = r->decoded + (r->next - r->text);
    *string = out;
    while (*r->next != '"') {
        int length = utf8_length(r->next);
        if (length == 0 || (unsigned char)*r->next < ' ')
            return refuse(r, length ? "unfinished string" : "invalid UTF-8");
        if (*r->next == '\\') {
            HF_TRY(read_escape(r, &out));
        } else {
            out = mempcpy(out, r->next, (size_t)length);
            r->next += length;
        }
    }
    *out = '\0';
    r->next++;
    return HF_OK;
}

static bool skip_digits(char **text) {
    const char *start = *text;
    while (**text >= '0' && **text <= '9')
        ++*text;
    return *text > start;
}

static hf_status read_real(reader *r, json_t **value) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return hf_out_of_memory();
    double real = strtod_l(r->next, NULL, plain);
    freelocale(plain);
    *value = json_real(real);
    return isinf(real) ? refuse(r, "too big real number") : HF_OK;
}

static hf_status read_number(reader *r, json_t **value) {
    char *digits = r->next + (*r->next == '-'), *end = digits;
    if (!skip_digits(&end))
        return refuse(r, "a value is expected");
    const char *integer_end = end;
    bool is_valid = *digits != '0' || end == digits + 1;
    if (*end == '.') {
        end++;
        is_valid &= skip_digits(&end);
    }
    if (*end == 'e' || *end == 'E') {
        end += end[1] == '+' || end[1] == '-' ? 2 : 1;
        is_valid &= skip_digits(&end);
    }
    if (!is_valid)
        return refuse(r, "invalid number");
    if (end != integer_end) {
        HF_TRY(read_real(r, value));
    } else {
        errno = 0;
        json_int_t integer = strtoll(r->next, NULL, 10);
        if (errno)
            return refuse(r, "too big integer");
        *value = json_integer(integer);
    }
    r->next = end;
    return HF_OK;
}

/* NOLINTBEGIN(misc-no-recursion): it ends at DEEPEST. */
static hf_status read_value(reader *r, json_t **value);

static hf_status read_key(reader *r, const json_t *object, const char **key) {
    if (!take(r, "\""))
        return refuse(r, "a key is expected");
    char *quote = r->next - 1;
    HF_TRY(read_string(r, key));
    if (r->rejects_duplicates && json_object_get(object, *key)) {
        r->next = quote;
        return refuse(r, "duplicate object key");
    }
    return take(r, ":") ? HF_OK : refuse(r, "':' is expected");
}

static hf_status read_members(reader *r, json_t *parent) {
    bool is_object = json_is_object(parent);
    const char *closing = is_object ? "}" : "]";
    if (take(r, closing))
        return HF_OK;
    do {
        const char *key = NULL;
        json_t *member;
        if (is_object)
            HF_TRY(read_key(r, parent, &key));
        HF_TRY(read_value(r, &member));
        if (is_object ? json_object_set_new_nocheck(parent, key, member)
                      : json_array_append_new(parent, member))
            return hf_out_of_memory();
    } while (take(r, ","));
    if (take(r, closing))
        return HF_OK;
    return refuse(r, is_object ? "',' or '}' is expected" : "',' or ']' is expected");
}

/* It leaves the value NULL if there is no memory for it. */
static hf_status read_any_kind(reader *r, json_t **value) {
    if (take(r, "{") || take(r, "[")) {
        *value = r->next[-1] == '{' ? json_object() : json_array();
        return *value ? read_members(r, *value) : HF_OK;
    }
    if (r->depth == 1)
        return refuse(r, "'{' or '[' is expected");
    const char *string;
    if (take(r, "\"")) {
        HF_TRY(read_string(r, &string));
        *value = json_string_nocheck(string);
    } else if (take(r, "true")) {
        *value = json_true();
    } else if (take(r, "false")) {
        *value = json_false();
    } else if (take(r, "null")) {
        *value = json_null();
    } else {
        return read_number(r, value);
    }
    return HF_OK;
}

static hf_status read_value(reader *r, json_t **value) {
    *value = NULL;
    hf_status status = ++r->depth > DEEPEST ? refuse(r, "too deep nesting") : read_any_kind(r, value);
    skip_spaces(r);
    if (--r->depth == 0 && status == HF_OK && *value && r->next != r->end)
        status = refuse(r, "the end is expected");
    if (status == HF_OK)
        return *value ? HF_OK : hf_out_of_memory();
    json_decref(*value);
    *value = NULL;
    return status;
}
/* NOLINTEND(misc-no-recursion) */

hf_status hf_json_load(const char *text, size_t size, size_t flags, json_t **json) {
    /* Reading stops at a NUL, so what follows one is not copied. */
    size_t length = size ? strnlen(text, size) : 0;
    char *copy = calloc(2, length + 2);
    *json = NULL;
    if (!copy)
        return hf_out_of_memory();
    reader r = {.text = length ? memcpy(copy, text, length) : copy,
                .next = copy,
                .end = copy + length + (length < size),
                .decoded = copy + length + 2,
                .rejects_duplicates = flags & JSON_REJECT_DUPLICATES};
    hf_status status = read_value(&r, json);
    free(copy);
    return status;
}

static bool starts_with(const char *text, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/* Each value but the root follows a comma or an opening bracket. */
static size_t count_values(const char *text, size_t size) {
    size_t count = 1;
    bool may_follow = false;
    for (size_t at = 0; at < size; at++) {
        char next = text[at];
        if ((unsigned char)next <= ' ')
            continue;
        count += may_follow && next != ']' && next != '}';
        may_follow = next == ',' || next == '[' || next == '{';
        if (next == '"')
            for (at++; at < size && text[at] != '"'; at++)
                at += text[at] == '\\';
    }
    return count;
}

/* Jansson takes over 200 bytes for a value that is written in three, so both are bounded beforehand. */
static hf_status check_limits(const char *text, size_t size) {
    if (size > HF_MAX_JSON_BYTES)
        return hf_fail(HF_BAD_PARAM, "the JSON has %zu bytes; the limit is %d MiB", size,
                       HF_MAX_JSON_BYTES >> 20);
    size_t values = size > HF_MAX_JSON_VALUES ? count_values(text, size) : 0;
    if (values > HF_MAX_JSON_VALUES)
        return hf_fail(HF_BAD_PARAM, "the JSON has %zu values; the limit is %d", values, HF_MAX_JSON_VALUES);
    return HF_OK;
}

hf_status hf_json_parse(const char *text, size_t size, json_t **json) {
    static const char utf8_mark[] = "\xef\xbb\xbf";
    *json = NULL;
    HF_TRY(check_limits(text, size));
    if (starts_with(text, size, "\xff\xfe") || starts_with(text, size, "\xfe\xff"))
        return hf_fail(HF_BAD_PARAM, "the JSON is in UTF-16; save it as UTF-8");
    if (size > 0 && text[size - 1] == '\0')
        size--;
    size_t start = starts_with(text, size, utf8_mark) ? strlen(utf8_mark) : 0;
    return hf_json_load(text + start, size - start, 0, json);
}

static int append_piece(const char *piece, size_t length, void *context) {
    hf_text *text = context;
    hf_text_append_bytes(text, piece, length);
    return text->failed ? -1 : 0;
}

void hf_json_append(hf_text *text, json_t *json, size_t flags) {
    if (!json || json_dump_callback(json, append_piece, text, flags) != 0)
        text->failed = true;
    json_decref(json);
}

hf_status hf_json_dump(json_t *json, size_t flags, char **text) {
    hf_arena arena = {0};
    hf_text printed = {.arena = &arena};
    hf_json_append(&printed, json, flags);
    *text = printed.failed ? NULL : strdup(printed.chars);
    hf_arena_free(&arena);
    return *text ? HF_OK : hf_out_of_memory();
}

hf_status hf_json_print(json_t *json, bool is_partial, char **text) {
    if (is_partial)
        json_decref(json);
    return hf_json_dump(is_partial ? NULL : json, JSON_COMPACT, text);
}
