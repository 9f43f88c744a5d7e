#include "tests/reference/values.h"

#include "lib/reference/reference.h"
#include "lib/reference/view.h"
#include "tests/support/suite.h"

#include <stdlib.h>

double next_uniform(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t mixed = (*state ^ *state >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return (double)(mixed >> 11) * 0x1p-53;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

static const char *find_entry(const char *text, const char *name) {
    for (; text; text = strchr(text, ';')) {
        text += strspn(text, "; ");
        if (strncmp(text, name, strlen(name)) == 0 && text[strlen(name)] == ':')
            return text + strlen(name) + 1;
    }
    return NULL;
}

typedef struct list {
    const char *first, *next;
    int64_t used; /* of the item at `next` */
} list;

static hf_bounded read_item(list *items, hf_dtype type) {
    char *end = NULL;
    double value = strtod(items->next, &end);
    if (end == items->next)
        ck_abort_msg("no number at \"%s\"", items->next);
    bool is_ramp = *end == '>';
    double last = is_ramp ? strtod(end + 1, &end) : value;
    int64_t count = *end == '*' ? strtoll(end + 1, &end, 10) : 1;
    if (is_ramp)
        value += (last - value) * (double)items->used / (double)(count - 1);
    hf_bounded number = hf_is_real(type) || is_ramp ? hf_round_to(hf_exactly(value), type)
                                                    : hf_integer(strtoll(items->next, NULL, 0));
    if (++items->used == count) {
        const char *rest = skip_spaces(end);
        *items = (list){items->first, *rest == ';' || *rest == '\0' ? items->first : rest, 0};
    }
    return number;
}

static double tie_at(int64_t position, hf_dtype type) {
    static const double specials[] = {0, -0.0, INFINITY, -INFINITY, NAN, -NAN};
    if (position < HF_COUNT(specials))
        return specials[position];
    int64_t n = position - HF_COUNT(specials), side = n % 3 - 1;
    double value = ldexp((double)(16 + n / 6 % 16), (int)(n / 96) - 139), toward = side > 0 ? INFINITY : 0;
    if (side != 0)
        value = type == HF_FLOAT ? nextafterf((float)value, (float)toward) : nextafter(value, toward);
    return n / 3 % 2 ? -value : value;
}

static bool starts_with(const char *text, const char *word) {
    return strncmp(skip_spaces(text), word, strlen(word)) == 0;
}

bool write_values(const char *text, const hf_tensor *tensor, void *buffer) {
    const char *entry = find_entry(text, tensor->name);
    if (!entry)
        return false;
    char *end = NULL;
    double low = strtod(entry, &end);
    bool is_range = starts_with(end, "~"), has_codes = starts_with(entry, "codes"),
         has_ties = starts_with(entry, "ties");
    double width = is_range ? strtod(skip_spaces(end) + 1, NULL) - low : 0;
    uint64_t state = (uint64_t)tensor->uid;
    hf_view view = hf_view_of_buffer(tensor, buffer);
    hf_index index = {0};
    list items = {entry, entry, 0};
    int64_t position = 0;
    for (HF_EACH(index, &view, HF_ALL_AXES)) {
        int64_t offset = hf_view_offset(&view, &index);
        if (has_codes) {
            hf_code_write(hf_dtype_describe(view.type)->bits, buffer, offset, (unsigned)position++);
        } else if (has_ties || is_range) {
            double value = has_ties ? tie_at(position++, view.type) : low + width * next_uniform(&state);
            hf_element_write(view.type, buffer, offset, hf_round_to(hf_exactly(value), view.type));
        } else {
            hf_element_write(view.type, buffer, offset, read_item(&items, view.type));
        }
    }
    return true;
}

void **create_buffers(const hf_graph *graph, const char *text) {
    void **buffers = calloc((size_t)graph->tensors.count, sizeof *buffers);
    ck_assert_ptr_nonnull(buffers);
    hf_readings readings;
    assert_ok(hf_readings_find(graph, &readings));
    for (int i = 0; i < graph->tensors.count; i++) {
        const hf_tensor *tensor = &graph->tensors.items[i];
        if (!hf_tensor_is_bound(tensor))
            continue;
        hf_tensor padded = hf_padded_form(tensor);
        buffers[i] = calloc(1, (size_t)hf_tensor_span_bytes(&padded));
        ck_assert_ptr_nonnull(buffers[i]);
        if (tensor->producer < 0 && !write_values(text, tensor, buffers[i]))
            hf_reference_fill(&readings, i, 0, buffers[i]);
    }
    hf_readings_free(&readings);
    return buffers;
}

void destroy_buffers(const hf_graph *graph, void **buffers) {
    for (int i = 0; i < graph->tensors.count; i++)
        free(buffers[i]);
    free(buffers);
}
