/* How values look in JSON, for both the readers and the writers. Functions that make a value give NULL
 * when memory runs out. */
#ifndef HF_GRAPH_JSON_VALUE_H
#define HF_GRAPH_JSON_VALUE_H

#include "lib/graph/graph.h"
#include "lib/graph/json_text.h"

json_t *hf_json_from_graph(const hf_graph *graph);
hf_status hf_json_to_graph(const json_t *json, hf_graph **graph);

/* Bytes that are not UTF-8 make the whole string Latin-1, so that any name can be written. */
json_t *hf_json_from_name(const char *name);
json_t *hf_json_from_integers(const int64_t *integers, int count);

/* JSON has no infinity or NaN, so those are the strings "inf", "-inf" and "nan". */
json_t *hf_json_from_real(double real);
bool hf_json_to_real(const json_t *json, double *real);

/* A baked scalar's "value" and "value_type". Reading gives a tensor without a type that of its value. */
json_t *hf_json_from_scalar(const hf_tensor *tensor);
const char *hf_json_value_type(hf_dtype type);
hf_status hf_json_to_scalar(const json_t *value, const char *value_type, hf_tensor *tensor);

/* A second key under which a field is written and read, or NULL. */
const char *hf_json_other_key(const hf_field_info *field);

#endif
