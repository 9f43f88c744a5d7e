#include "tools/cli/files.h"

#include "lib/graph/binary/stored_plan.h"
#include "lib/graph/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

hf_status cli_file_error(const char *verb, const char *path) {
    const char *reason = strerror(errno);
    return hf_fail(HF_BAD_PARAM, "cannot %s %s: %s", verb, hf_quote(path).chars, reason);
}

/* A FlatBuffer starts with its root's offset, a small multiple of 4. No JSON does. */
static bool is_flatbuffer(const uint8_t *data, size_t size) {
    return size >= 4 && data[0] % 4 == 0 && (data[0] || data[1] || data[2]) && data[3] == 0;
}

/* JSON holds no NUL, so little is read of a file that has neither format. The caller frees the data. */
static hf_status read_bytes(FILE *file, const char *path, uint8_t **data, size_t *size) {
    for (size_t most = 1 << 16; most <= HF_MAX_JSON_BYTES; most *= 2) {
        size_t capacity = most + 1; /* so that a file of the most bytes shows its end */
        uint8_t *grown = realloc(*data, capacity);
        if (!grown)
            return hf_out_of_memory();
        *data = grown;
        *size += fread(grown + *size, 1, capacity - *size, file);
        if (ferror(file))
            return cli_file_error("read", path);
        if (feof(file) || (!is_flatbuffer(grown, *size) && memchr(grown, 0, *size)))
            return HF_OK;
    }
    return hf_fail(HF_BAD_PARAM, "%s is too large; the limit for a graph's file is %d MiB",
                   hf_quote(path).chars, HF_MAX_JSON_BYTES >> 20);
}

static hf_status read_graph(FILE *file, const char *path, hf_graph **graph) {
    uint8_t *data = NULL;
    size_t size = 0;
    hf_status status = read_bytes(file, path, &data, &size);
    if (status != HF_OK) {
        free(data);
        return status;
    }
    status = is_flatbuffer(data, size) ? hf_graph_from_saved(data, size, graph)
                                       : hf_graph_from_json((const char *)data, size, graph);
    free(data);
    if (status == HF_OK)
        status = hf_graph_validate(*graph);
    if (status == HF_OK)
        status = hf_graph_check_support(*graph);
    if (status == HF_OK)
        return HF_OK;
    hf_graph_destroy(*graph);
    *graph = NULL;
    return hf_fail(status, "%s: %s", hf_quote(path).chars, hf_error_message());
}

hf_status cli_load_graph(const char *path, hf_graph **graph) {
    if (strcmp(path, "-") == 0)
        return read_graph(stdin, path, graph);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return cli_file_error("read", path);
    hf_status status = read_graph(file, path, graph);
    fclose(file);
    return status;
}

hf_status cli_make_folder(const char *path) {
    hf_status status = HF_OK;
    for (size_t end = 0; status == HF_OK && path[end];) {
        end += 1 + strcspn(path + end + 1, "/");
        char *part = strndup(path, end);
        if (!part)
            return hf_out_of_memory();
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            status = cli_file_error("create", part);
        free(part);
    }
    return status;
}

hf_label cli_uid_name(const hf_tensor *tensor) {
    hf_label label;
    snprintf(label.chars, sizeof label.chars, CLI_UID_PREFIX "%" PRId64, tensor->uid);
    return label;
}

static bool is_plain(const char *name) {
    size_t length = strlen(name);
    hf_label quoted = hf_quote(name);
    bool is_printable = strlen(quoted.chars) == length + 2 && strncmp(quoted.chars + 1, name, length) == 0;
    return is_printable && length > 0 && name[0] != '.' && name[0] != '-' && !strchr(name, '/') &&
           strncmp(name, CLI_UID_PREFIX, strlen(CLI_UID_PREFIX)) != 0;
}

static int compare_names(const void *left, const void *right, void *graph) {
    const hf_tensor *tensors = ((const hf_graph *)graph)->tensors.items;
    return strcmp(tensors[*(const int *)left].name, tensors[*(const int *)right].name);
}

hf_status cli_name_tensors(const hf_graph *graph, hf_arena *arena, const char ***names) {
    int *bound = HF_NEW(arena, int, graph->tensors.count), count = 0;
    *names = HF_NEW(arena, const char *, graph->tensors.count);
    if (!bound || !*names)
        return hf_out_of_memory();
    for (int i = 0; i < graph->tensors.count; i++)
        if (hf_tensor_is_bound(&graph->tensors.items[i]))
            bound[count++] = i;
    qsort_r(bound, (size_t)count, sizeof *bound, compare_names, (void *)graph);
    for (int i = 0; i < count; i++) {
        const hf_tensor *tensor = &graph->tensors.items[bound[i]];
        bool is_unique = (i == 0 || compare_names(&bound[i - 1], &bound[i], (void *)graph) != 0) &&
                         (i + 1 == count || compare_names(&bound[i], &bound[i + 1], (void *)graph) != 0);
        const char *name = is_unique && is_plain(tensor->name)
                               ? tensor->name
                               : hf_arena_string(arena, cli_uid_name(tensor).chars);
        if (!name)
            return hf_out_of_memory();
        (*names)[bound[i]] = name;
    }
    return HF_OK;
}
