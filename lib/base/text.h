/* A growing string in an arena. If the arena runs out, `failed` is set and further appends do nothing. */
#ifndef HF_BASE_TEXT_H
#define HF_BASE_TEXT_H

#include "lib/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct hf_text {
    hf_arena *arena;
    char *chars;
    size_t length, capacity;
    bool failed;
} hf_text;

void hf_text_append(hf_text *text, const char *string);
void hf_text_append_bytes(hf_text *text, const char *bytes, size_t length);
void hf_text_printf(hf_text *text, const char *format, ...) HF_PRINTF(2, 3);
/* Never NULL. */
const char *hf_text_string(const hf_text *text);

/* Short strings by value, to be used as `hf_quote(name).chars` among a message's arguments. */
typedef struct hf_label {
    char chars[200];
} hf_label;

/* A user's text in double quotes, shortened if need be. Control characters and bytes that are not UTF-8 are
 * escaped, so the result is safe on a terminal. */
hf_label hf_quote(const char *string);
/* As "[4,128,64]". */
hf_label hf_format_dims(int rank, const int64_t *dims);

#endif
