/* JSON text to Jansson's values and back. When an allocation fails, Jansson's own reader and printer drop
 * characters or blame the text, so the library calls only these. */
#ifndef HF_GRAPH_JSON_TEXT_H
#define HF_GRAPH_JSON_TEXT_H

#include "lib/base/status.h"
#include "lib/base/text.h"

#include <jansson.h>
#include <stdbool.h>

/* An object or an array. Of Jansson's flags it knows JSON_REJECT_DUPLICATES. A failure leaves NULL. */
hf_status hf_json_load(const char *text, size_t size, size_t flags, json_t **json);
/* For a file's contents: skips a byte-order mark, and `size` may count a final NUL. */
hf_status hf_json_parse(const char *text, size_t size, json_t **json);

/* These take the value, which is NULL if memory ran out. */
void hf_json_append(hf_text *text, json_t *json, size_t flags);
/* The caller frees the text. */
hf_status hf_json_dump(json_t *json, size_t flags, char **text);
/* The same, compactly. A value that `is_partial` also means that memory ran out. */
hf_status hf_json_print(json_t *json, bool is_partial, char **text);

bool hf_is_utf8(const char *string);

#endif
