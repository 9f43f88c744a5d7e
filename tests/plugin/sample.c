#include "tests/plugin/sample.h"

#include "lib/reference/reference.h"
#include "tests/support/suite.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Huge but finite in each floating type. */
enum { POISON = 0x7B };

const char *const kinds[KIND_COUNT] = {
    [POINTWISE] = "x: bf16[8,100] uid 0; b: f32[1,100]; s: f32 runtime; t: f32 virtual = add(x, b); "
                  "u: f32 virtual = mul(t, s); y: bf16 = gelu_fwd(u)",
    [COLUMN_SUMS] = "x: f32[40000,8]; y: f32[1,8] = reduce_add(x)",
    [LAYERNORM] =
        "x: f16[5,96]; w: f32[1,96]; b: f32[1,96]; "
        "y: f16[5,96], m: f32[5,1], r: f32[5,1] = layernorm(x, w, b, 1e-5, dim_count=1, phase=training)",
    [MATMUL] = "a: f32[2,17,24]; w: f32[1,24,33]; b: f32[1,1,33]; t: f32[2,17,33] virtual = matmul(a, w); "
               "u: f32 virtual = add(t, b); y: f32 = relu_fwd(u, upper_clip=6)",
    [CONVOLUTION] = "x: f32[2,4,9,9] nhwc; w: f32[8,4,3,3] nhwc; "
                    "y: f32[2,8,5,5] nhwc = convolution(x, w, pre=[1,1], post=[1,1], stride=[2,2])",
    [ATTENTION] = "q: f32[1,4,9,16]; k: f32[1,2,12,16]; v: f32[1,2,12,16]; o: f32[1,4,9,16] = sdpa(q, k, v)",
    [VIEWS] = "x: f32[4,6]; t: f32[2,12] virtual = " RESHAPE("x") "; y: f32 = neg(t)",
};

void *poisoned(size_t bytes) {
    if (bytes == 0)
        return NULL;
    void *memory = malloc(bytes);
    ck_assert_ptr_nonnull(memory);
    return memset(memory, POISON, bytes);
}

sample sample_from_text(const char *text) {
    sample made = {.graph = graph_from_text("%s", text)};
    ck_assert_int_le(made.graph->tensors.count, MOST_TENSORS);
    hf_readings readings;
    assert_ok(hf_readings_find(made.graph, &readings));
    for (int i = 0; i < made.graph->tensors.count; i++) {
        const hf_tensor *tensor = &made.graph->tensors.items[i];
        made.uids[i] = tensor->uid;
        if (!hf_tensor_is_bound(tensor))
            continue;
        made.pointers[i] = poisoned((size_t)hf_tensor_span_bytes(tensor));
        if (!hf_tensor_is_output(tensor))
            hf_reference_fill(&readings, i, 1, made.pointers[i]);
    }
    hf_readings_free(&readings);
    return made;
}

void poison_outputs(const sample *made) {
    const hf_tensor *tensors = made->graph->tensors.items;
    for (int i = 0; i < made->graph->tensors.count; i++)
        if (hf_tensor_is_output(&tensors[i]))
            memset(made->pointers[i], POISON, (size_t)hf_tensor_span_bytes(&tensors[i]));
}

void check_outputs(const sample *made) {
    const hf_tensor *tensors = made->graph->tensors.items;
    hf_reference *reference;
    assert_ok(hf_reference_run(made->graph, made->pointers, &reference));
    for (int i = 0; i < made->graph->tensors.count; i++) {
        if (!hf_tensor_is_output(&tensors[i]))
            continue;
        hf_comparison result = hf_reference_compare(reference, i, made->pointers[i]);
        ck_assert_msg(result.wrong == 0, "%s: %s", tensors[i].name, result.first_wrong);
        ck_assert_int_lt(result.undecided, result.elements);
    }
    hf_reference_destroy(reference);
}

void sample_free(sample *made) {
    for (int i = 0; i < MOST_TENSORS; i++)
        free(made->pointers[i]);
    hf_graph_destroy(made->graph);
}

const char *built_file(const char *relative) {
    static char path[2 * PATH_MAX];
    ck_assert_ptr_nonnull(realpath("/proc/self/exe", path));
    snprintf(strrchr(path, '/'), PATH_MAX, "/%s", relative);
    return path;
}
