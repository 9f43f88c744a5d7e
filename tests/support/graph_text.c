/* A recursive-descent parser for the notation. The first error sticks, and makes all further input look
 * empty. */
#include "tests/support/graph_text.h"

#include "lib/graph/mode.h"
#include "lib/graph/window.h"
#include "tests/support/suite.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_OUTPUTS = 8, MOST_LIST_ENTRIES = 8, SKIPPED = -1 };

typedef struct parser {
    const char *next;
    hf_graph *graph;
    hf_arena scratch;
    bool failed;
} parser;

static void reject(parser *p, const char *expected) {
    if (!p->failed)
        hf_error_set("graph notation: expected %s at %s", expected, hf_quote(p->next).chars);
    p->failed = true;
    p->next = "";
}

static char peek(parser *p) {
    p->next += strspn(p->next, " \t\n");
    return *p->next;
}

static bool is_word_char(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool accept(parser *p, const char *token) {
    size_t length = strlen(token);
    if (!peek(p) || strncmp(p->next, token, length) != 0 ||
        (is_word_char(*token) && is_word_char(p->next[length])))
        return false;
    p->next += length;
    return true;
}

static void expect(parser *p, const char *token) {
    if (!accept(p, token))
        reject(p, token);
}

static const char *parse_word(parser *p) {
    if (!is_word_char(peek(p)))
        reject(p, "a name");
    const char *start = p->next;
    while (is_word_char(*p->next))
        p->next++;
    return hf_arena_printf(&p->scratch, "%.*s", (int)(p->next - start), start);
}

static bool sees_number(parser *p) {
    char *end;
    (void)strtod(p->next, &end);
    return end != p->next && !is_word_char(*end);
}

/* Integers are read as such, since a double would round the large ones. */
static hf_number parse_number(parser *p, hf_dtype type) {
    char *real_end, *integer_end;
    hf_number real = {.real = strtod(p->next, &real_end)};
    hf_number integer = {.integer = strtoll(p->next, &integer_end, 10)};
    if (real_end == p->next)
        reject(p, "a number");
    else
        p->next = real_end;
    bool is_whole = integer_end == real_end && !hf_dtype_describe(type)->is_floating;
    return is_whole ? hf_number_convert(integer, HF_INT64, type) : hf_number_convert(real, HF_DOUBLE, type);
}

static int parse_integers(parser *p, int64_t *integers) {
    int count = 0;
    do
        integers[count++] = parse_number(p, HF_INT64).integer;
    while (count < HF_MAX_RANK && accept(p, ","));
    expect(p, "]");
    return count;
}

static hf_dtype parse_dtype(parser *p) {
    for (hf_dtype type = HF_UNSET; type < HF_DTYPE_COUNT; type++) {
        const hf_dtype_info *info = hf_dtype_describe(type);
        if (accept(p, info->name) || (type != HF_UNSET && accept(p, info->kernel_name)))
            return type;
    }
    reject(p, "a type");
    return HF_FLOAT;
}

static int find_tensor(const hf_graph *graph, const char *name) {
    for (int i = 0; i < graph->tensors.count; i++)
        if (strcmp(graph->tensors.items[i].name, name) == 0)
            return i;
    return -1;
}

static int add_tensor(parser *p, const char *name) {
    hf_tensor tensor = {.uid = p->graph->tensors.count + 1, .name = name, .alignment = HF_DEFAULT_ALIGNMENT};
    assert_ok(hf_graph_add_tensor(p->graph, &tensor));
    return p->graph->tensors.count - 1;
}

static int parse_tensor_name(parser *p) {
    const char *name = parse_word(p);
    int index = find_tensor(p->graph, name);
    return index >= 0 ? index : add_tensor(p, name);
}

static void parse_value(parser *p, hf_tensor *tensor) {
    tensor->has_value = true;
    hf_number_write(tensor->type, parse_number(p, tensor->type), tensor->value);
}

static void set_channels_last(hf_tensor *tensor) {
    int64_t stride = tensor->dims[1];
    tensor->strides[1] = 1;
    for (int i = tensor->rank - 1; i >= 2; i--) {
        tensor->strides[i] = stride;
        stride *= tensor->dims[i];
    }
    tensor->strides[0] = stride;
}

static void set_heads_inside(hf_tensor *tensor) {
    tensor->strides[1] = tensor->dims[3];
    tensor->strides[2] = tensor->dims[1] * tensor->dims[3];
}

static bool parse_trait(parser *p, hf_tensor *tensor) {
    const char *start = p->next;
    if (accept(p, "virtual")) {
        tensor->is_virtual = true;
    } else if (accept(p, "runtime")) {
        tensor->is_runtime_scalar = true;
    } else if (accept(p, "ragged")) {
        tensor->ragged = (hf_raggedness){.multiplier = 1, .tensor = find_tensor(p->graph, parse_word(p))};
        if (tensor->ragged.tensor < 0)
            reject(p, "offsets that are named earlier");
        if (accept(p, "*"))
            tensor->ragged.multiplier = parse_number(p, HF_INT64).integer;
    } else if (accept(p, "bshd")) {
        set_heads_inside(tensor);
    } else if (accept(p, "align")) {
        tensor->alignment = parse_number(p, HF_INT64).integer;
    } else if (accept(p, "uid")) {
        tensor->uid = parse_number(p, HF_INT64).integer;
    } else if (tensor->rank >= 2 && accept(p, "nhwc")) {
        set_channels_last(tensor);
    } else if (accept(p, "strides")) {
        expect(p, "[");
        if (parse_integers(p, tensor->strides) != tensor->rank)
            reject(p, "as many strides as dims");
    } else if (accept(p, "=") && sees_number(p)) {
        parse_value(p, tensor);
    } else {
        p->next = start;
        return false;
    }
    return true;
}

static int parse_declaration(parser *p) {
    if (accept(p, "_"))
        return SKIPPED;
    int index = parse_tensor_name(p);
    if (!accept(p, ":"))
        return index;
    hf_tensor *tensor = &p->graph->tensors.items[index];
    if (tensor->type != HF_UNSET)
        reject(p, "a name that is not yet declared");
    tensor->type = parse_dtype(p);
    tensor->rank = accept(p, "[") ? parse_integers(p, tensor->dims) : 0;
    hf_tensor_set_dense(tensor);
    while (parse_trait(p, tensor))
        continue;
    return index;
}

static int parse_input(parser *p) {
    if (!sees_number(p))
        return parse_tensor_name(p);
    int index = add_tensor(p, "");
    p->graph->tensors.items[index].type = HF_FLOAT;
    parse_value(p, &p->graph->tensors.items[index]);
    return index;
}

/* Until the end of the text, fields hold indices in place of uids, which a later declaration may still set.
 */
static void parse_field(parser *p, hf_field_kind kind, hf_field *field) {
    field->is_set = true;
    if (kind == HF_KIND_INPUT || kind == HF_KIND_OUTPUT) {
        field->tensor = parse_input(p);
    } else if (kind == HF_KIND_TENSOR_LIST) {
        int64_t *list =
            field->list ? (int64_t *)field->list : HF_NEW(&p->scratch, int64_t, MOST_LIST_ENTRIES);
        ck_assert_int_lt(field->list_count, MOST_LIST_ENTRIES);
        list[field->list_count++] = parse_input(p);
        field->list = list;
    } else if (hf_kind_is_bytes(kind)) {
        expect(p, "`");
        field->bytes = p->next;
        field->list_count = (int)strcspn(p->next, "`");
        p->next += field->list_count;
        expect(p, "`");
    } else if (hf_kind_is_number_list(kind)) {
        int64_t *list = HF_NEW(&p->scratch, int64_t, HF_MAX_RANK);
        expect(p, "[");
        field->list_count = parse_integers(p, list);
        field->list = list;
    } else if (kind == HF_KIND_DATA_TYPE) {
        field->integer = parse_dtype(p);
    } else if (kind == HF_KIND_FLOAT) {
        field->real = parse_number(p, HF_FLOAT).real;
    } else if (hf_kind_is_mode(kind) && !sees_number(p)) {
        field->integer = hf_mode_parse(kind, parse_word(p));
    } else {
        field->integer = accept(p, "true") ? 1 : parse_number(p, HF_INT64).integer;
    }
}

/* The first field of the kind from `*cursor` on, which then moves past it. */
static hf_field *next_field(parser *p, const hf_node *node, hf_field_kind kind, int *cursor) {
    while (*cursor < node->operation->field_count)
        if (node->operation->fields[(*cursor)++].kind == kind)
            return &node->fields[*cursor - 1];
    reject(p, "fewer tensors");
    return &node->fields[0];
}

static void parse_argument(parser *p, hf_node *node, int *cursor) {
    const char *start = p->next, *label = is_word_char(peek(p)) ? parse_word(p) : "";
    if (!accept(p, "=")) {
        p->next = start;
        hf_field *field = next_field(p, node, HF_KIND_INPUT, cursor);
        if (!accept(p, "_"))
            parse_field(p, HF_KIND_INPUT, field);
    } else if (strcmp(label, "compute") == 0) {
        node->compute_type = parse_dtype(p);
    } else if (strcmp(label, "name") == 0) {
        node->name = parse_word(p);
    } else {
        int field = 0, count = node->operation->field_count;
        while (field < count && strcasecmp(node->operation->fields[field].label, label) != 0)
            field++;
        if (field < count)
            parse_field(p, node->operation->fields[field].kind, &node->fields[field]);
        else
            reject(p, "the label of a field before the \"=\"");
    }
}

static hf_node parse_operation(parser *p) {
    const char *name = parse_word(p);
    bool reduces = strncmp(name, "reduce_", strlen("reduce_")) == 0;
    const hf_operation *operation = &hf_operations[reduces ? HF_OP_REDUCTION : HF_OP_POINTWISE];
    int mode = hf_mode_parse(operation->fields[0].kind, reduces ? name + strlen("reduce_") : name);
    for (int i = 0; i < HF_OPERATION_COUNT; i++) {
        if (strcmp(name, hf_operations[i].name) == 0) {
            operation = &hf_operations[i];
            mode = 0;
        }
    }
    if (mode < 0)
        reject(p, "an operation or a mode");
    hf_node node = {operation, "", HF_FLOAT, HF_NEW(&p->scratch, hf_field, operation->field_count)};
    node.fields[0] = (hf_field){.is_set = mode > 0, .integer = mode};
    return node;
}

static void take_broadcast_shape(const hf_graph *graph, const hf_node *node, hf_tensor *output) {
    int64_t reversed[HF_MAX_RANK] = {1};
    output->rank = 1;
    for (int field = HF_POINTWISE_IN_0; field <= HF_POINTWISE_IN_2; field++) {
        const hf_tensor *input = hf_node_tensor(graph, node, field);
        for (int i = 0; input && i < input->rank; i++)
            if (input->dims[input->rank - 1 - i] > reversed[i])
                reversed[i] = input->dims[input->rank - 1 - i];
        if (input && input->rank > output->rank)
            output->rank = input->rank;
    }
    for (int i = 0; i < output->rank; i++)
        output->dims[i] = reversed[output->rank - 1 - i];
    hf_tensor_set_dense(output);
}

static void parse_statement(parser *p) {
    int outputs[MOST_OUTPUTS], output_count = 0, input_cursor = 0, output_cursor = 0;
    do
        outputs[output_count++] = parse_declaration(p);
    while (output_count < MOST_OUTPUTS && accept(p, ","));
    if (!accept(p, "="))
        return;

    hf_node node = parse_operation(p);
    expect(p, "(");
    do
        parse_argument(p, &node, &input_cursor);
    while (accept(p, ","));
    expect(p, ")");
    for (int i = 0; i < output_count; i++)
        *next_field(p, &node, HF_KIND_OUTPUT, &output_cursor) =
            (hf_field){.is_set = outputs[i] != SKIPPED, .tensor = outputs[i]};
    if (p->failed)
        return;
    if (node.operation->id == HF_OP_POINTWISE && outputs[0] != SKIPPED &&
        p->graph->tensors.items[outputs[0]].rank == 0)
        take_broadcast_shape(p->graph, &node, &p->graph->tensors.items[outputs[0]]);
    assert_ok(hf_graph_add_node(p->graph, &node));
}

static void default_to(hf_node *node, int field, hf_field value) {
    value.is_set = true;
    if (field != HF_NO_FIELD && !node->fields[field].is_set)
        node->fields[field] = value;
}

static void complete_window(const hf_graph *graph, hf_node *node, const hf_window_fields *fields) {
    static const int64_t zeros[HF_MAX_RANK], ones[HF_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    const hf_tensor *x = hf_node_tensor(graph, node, fields->x);
    int count = x && x->rank > 2 ? x->rank - 2 : 1;
    default_to(node, fields->pre, (hf_field){.list = zeros, .list_count = count});
    default_to(node, fields->post, (hf_field){.list = zeros, .list_count = count});
    default_to(node, fields->stride, (hf_field){.list = ones, .list_count = count});
    default_to(node, fields->dilation, (hf_field){.list = ones, .list_count = count});
    default_to(
        node, fields->mode,
        (hf_field){.integer = fields->w == HF_NO_FIELD ? HIPDNN_RESAMPLE_MAXPOOL : HIPDNN_CROSS_CORRELATION});
}

static void list_ports(hf_graph *graph, hf_node *node, int list, int first, int most) {
    int64_t *uids = HF_NEW(&graph->arena, int64_t, most);
    int count = 0;
    for (; count < most && node->fields[first + count].is_set; count++)
        uids[count] = hf_node_tensor(graph, node, first + count)->uid;
    node->fields[list] = (hf_field){.is_set = true, .list = uids, .list_count = count};
}

static void finish(hf_graph *graph) {
    hf_tensor *tensors = graph->tensors.items;
    for (int i = 0; i < graph->tensors.count; i++) {
        if (tensors[i].rank == 0)
            tensors[i].dims[0] = tensors[i].strides[0] = tensors[i].rank = 1;
        if (tensors[i].ragged.multiplier)
            tensors[i].ragged.uid = tensors[tensors[i].ragged.tensor].uid;
    }
    for (int i = 0; i < graph->nodes.count; i++) {
        hf_node *node = &graph->nodes.items[i];
        if (node->operation->id == HF_OP_CUSTOM) {
            list_ports(graph, node, HF_CUSTOM_INPUTS, HF_CUSTOM_INPUT, HF_MOST_CUSTOM_INPUTS);
            list_ports(graph, node, HF_CUSTOM_OUTPUTS, HF_CUSTOM_OUTPUT, HF_MOST_CUSTOM_OUTPUTS);
        }
        if (hf_window_fields_of(node))
            complete_window(graph, node, hf_window_fields_of(node));
        for (int j = 0; j < node->operation->field_count; j++) {
            hf_field *field = &node->fields[j];
            if (hf_node_names_tensor(node, j))
                field->integer = tensors[field->tensor].uid;
            for (int k = 0; node->operation->fields[j].kind == HF_KIND_TENSOR_LIST && k < field->list_count;
                 k++)
                ((int64_t *)field->list)[k] = tensors[field->list[k]].uid;
        }
    }
}

static hf_status parse_graph(void *context) {
    parser *p = context;
    do {
        if (peek(p) && peek(p) != ';')
            parse_statement(p);
    } while (accept(p, ";"));
    if (peek(p))
        reject(p, ";");
    if (p->failed)
        return HF_INTERNAL_ERROR;
    finish(p->graph);
    return hf_graph_validate(p->graph);
}

HF_PRINTF(2, 0) static hf_status parse_formatted(hf_graph **graph, const char *format, va_list arguments) {
    char *text;
    ck_assert_int_ge(vasprintf(&text, format, arguments), 0);
    parser p = {.next = text};
    assert_ok(hf_graph_create(&p.graph));
    hf_status status = hf_arena_guard(&p.scratch, parse_graph, &p);
    hf_arena_free(&p.scratch);
    *graph = status == HF_OK ? p.graph : NULL;
    if (status != HF_OK)
        hf_graph_destroy(p.graph);
    free(text);
    return status;
}

hf_status try_graph_from_text(hf_graph **graph, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    hf_status status = parse_formatted(graph, format, arguments);
    va_end(arguments);
    return status;
}

hf_graph *graph_from_text(const char *format, ...) {
    hf_graph *graph;
    va_list arguments;
    va_start(arguments, format);
    hf_status status = parse_formatted(&graph, format, arguments);
    va_end(arguments);
    ck_assert_msg(status == HF_OK, "%s\nin: %.1000s", hf_error_message(), format);
    return graph;
}

int tensor_named(const hf_graph *graph, const char *name) {
    int index = find_tensor(graph, name);
    ck_assert_msg(index >= 0, "the graph has no tensor %s", name);
    return index;
}

hf_key take_key(hf_graph *graph) {
    hf_graph *canonical;
    hf_key key;
    assert_ok(hf_graph_canonicalize(graph, &canonical, &key));
    hf_graph_destroy(canonical);
    hf_graph_destroy(graph);
    return key;
}
