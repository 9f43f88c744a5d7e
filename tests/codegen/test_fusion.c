/* How many kernels a graph takes, and what goes through the workspace. */
#include "tests/codegen/explain_text.h"

#include <stdio.h>
#include <time.h>

static const char *const targets[] = {"sm_90a", "gfx942", "gfx1100", "gfx1030", "cpu"};

#define RELU_BATCHNORM_BACKWARD(dims, channels)                                                              \
    "x: f16" dims " nhwc; dy: f16" dims " nhwc; m: f32" channels "; r: f32" channels "; w: f32" channels     \
    "; b: f32" channels ";"                                                                                  \
    "y: f32" dims " virtual = batchnorm_inference(x, m, r, w, b); g: f16 virtual = relu_bwd(dy, y);"         \
    "dx: f16" dims " nhwc, dw: f32" channels ", db: f32" channels " = batchnorm_backward(g, x, m, r, w)"

#define TALL_PRODUCT(n) "a: bf16[32768,768]; b: bf16[768," n "]; t: f32[32768," n "] virtual = matmul(a, b);"
#define PRODUCT_NORM(n)                                                                                      \
    TALL_PRODUCT(n)                                                                                          \
    "x: bf16[32768," n "]; u: f32 virtual = add(t, x); w: bf16[" n "]; y: bf16[32768," n                     \
    "] = layernorm(u, w, w, 1e-5)"

/* clang-format off */
#define PRODUCT_OF_VIEWS                                                                                     \
    "x: bf16[8,512,3072]; r: bf16[4096,3072] virtual = " RESHAPE("x") "; w: bf16[1024,2048];"                \
    "a: bf16[4096,1024] virtual = " SLICE("r", "[0,1024]", "[1,1]") ";"                                      \
    "t: bf16[4096,2048] virtual = matmul(a, w); y: bf16[8,512,2048] = " RESHAPE("t")
/* clang-format on */

#define ATTENTION(q, kv, fields)                                                                             \
    "q: bf16" q "; k: bf16" kv "; v: bf16" kv "; o: bf16" q " = sdpa(q, k, v, " fields ")"
#define TRAINED_ATTENTION(length, size)                                                                      \
    "q: bf16[2,16," length "," size "]; k: bf16[2,4," length "," size "]; v: bf16[2,4," length "," size "];" \
    "o: bf16[2,16," length "," size "], stats: f32[2,16," length ",1] = sdpa(q, k, v, causal_mask=true);"    \
    "do: bf16[2,16," length "," size "]; dq: bf16[2,16," length "," size "], dk: bf16[2,4," length "," size  \
    "], dv: bf16[2,4," length "," size "] = sdpa_backward(q, k, v, o, do, stats, causal_mask=true)"
#define SOFT_CAPPED(probabilities)                                                                           \
    "q: bf16[4,16,4096,128]; kt: bf16[4,16,128,4096] strides[8388608,524288,1,128]; v: bf16[4,16,4096,128];" \
    "s: f32[4,16,4096,4096] virtual = matmul(q, kt); a: f32 virtual = mul(s, 0.002);"                        \
    "c: f32 virtual = tanh_fwd(a); x: f32 virtual = mul(c, 50); m: f32[4,16,4096,1] virtual = "              \
    "reduce_max(x);"                                                                                         \
    "d: f32 virtual = sub(x, m); e: f32 virtual = exp(d); z: f32[4,16,4096,1] virtual = reduce_add(e);"      \
    "p: " probabilities " virtual = div(e, z); o: bf16[4,16,4096,128] = matmul(p, v)"

static const struct {
    const char *name, *graph;
    int most_kernels;
    int64_t most_workspace;
} cases[] = {
    {"bias and GELU", "x: bf16[16384,8192]; b: bf16[8192]; t: f32 virtual = add(x, b); y: bf16 = gelu_fwd(t)",
     1, 0},
    {"residual and RMSNorm, both stored",
     "x: bf16[32768,4096]; r: bf16[32768,4096]; w: bf16[4096]; s: bf16 = add(x, r); y: bf16[32768,4096] = "
     "rmsnorm(s, w, 1e-5)",
     1, 0},
    {"softmax in five nodes",
     "x: f32[4096,1000]; m: f32[4096,1] virtual = reduce_max(x); d: f32 virtual = sub(x, m); e: f32 virtual "
     "= exp(d);"
     "s: f32[4096,1] virtual = reduce_add(e); y: f32 = div(e, s)",
     1, 0},
    {"matmul, bias and GELU",
     "a: bf16[16384,768]; w: bf16[768,3072]; b: bf16[3072]; c: f32[16384,3072] virtual = matmul(a, w);"
     "t: f32 virtual = add(c, b); y: bf16 = gelu_fwd(t)",
     1, 0},
    {"a cheap prologue",
     "a: f16[512,256]; r: f16 virtual = relu_fwd(a); b: f16[256,128]; c: f16[512,128] = matmul(r, b)", 1, 0},
    {"two products of one operand, gated",
     "x: bf16[4096,4096]; g: bf16[4096,14336]; u: bf16[4096,14336]; s: f32[4096,14336] virtual = matmul(x, "
     "g);"
     "t: f32[4096,14336] virtual = matmul(x, u); r: f32 virtual = swish_fwd(s); y: bf16 = mul(r, t)",
     1, 0},
    {"a product and a norm of its short rows", PRODUCT_NORM("256"), 1, 0},
    {"a product and its quantization",
     TALL_PRODUCT("4096") "y: e4m3[32768,4096], s: e8m0[32768,128] = block_scale_quantize(t, block_size=32)",
     1, 0},
    /* The products would take 512 MiB. */
    {"a product and the sums of its columns", TALL_PRODUCT("4096") "s: f32[1,4096] = reduce_add(t)", 3,
     5 << 20},
    {"a product and the largest of each long row", TALL_PRODUCT("4096") "s: f32[32768,1] = reduce_max(t)", 2,
     5 << 20},
    {"a product and its largest magnitude", TALL_PRODUCT("4096") "s: f32[1,1] = reduce_amax(t)", 3, 5 << 20},
    {"a norm before a narrow product stores only its statistics",
     "x: bf16[131072,1024]; w: bf16[1024]; n: bf16[131072,1024] virtual = rmsnorm(x, w, 1e-5); b: "
     "bf16[1024,8];"
     "y: bf16[131072,8] = matmul(n, b)",
     2, 1 << 20},
    /* As bfloat16 they would take 112 MiB. */
    {"quantized weights stay so while decoding",
     "x: bf16[4,4096]; q: e2m1[4096,14336] strides[1,4096]; s: e8m0[128,14336] strides[1,128];"
     "w: f32[4096,14336] virtual = block_scale_dequantize(q, s, block_size=[32,1]); y: bf16[4,14336] = "
     "matmul(x, w)",
     2, 4 << 20},
    {"convolution, batchnorm inference, residual and ReLU",
     "x: f16[128,128,28,28] nhwc; w: f16[128,128,3,3] nhwc; s: f32[1,128,1,1];"
     "c: f32[128,128,28,28] virtual = convolution(x, w, pre=[1,1], post=[1,1]);"
     "r: f32[1,128,1,1]; z: f16[128,128,28,28] nhwc; n: f32[128,128,28,28] virtual = batchnorm_inference(c, "
     "s, r, s, s);"
     "t: f32 virtual = add(n, z); y: f16[128,128,28,28] nhwc = relu_fwd(t)",
     1, 0},
    {"a convolution leaves the statistics of its tiles",
     "x: f16[128,64,56,56] nhwc; w: f16[256,64,1,1] nhwc; c: f16[128,256,56,56] nhwc = convolution(x, w); s: "
     "f32[1,256,1,1] = reduce_add(c)",
     3, 4 << 20},
    {"genstats and bn_finalize need no more than those",
     "x: f16[128,64,56,56] nhwc; w: f16[256,64,1,1] nhwc; c: f16[128,256,56,56] nhwc = convolution(x, w);"
     "s: f32[1,256,1,1] virtual, q: f32[1,256,1,1] virtual = custom(c, id=`hipfuse.genstats`); k: "
     "f32[1,256,1,1];"
     "g: f32[1,256,1,1], h: f32[1,256,1,1], m: f32[1,256,1,1], r: f32[1,256,1,1] ="
     "custom(s, q, k, k, 1e-5, 401408, id=`hipfuse.bn_finalize`)",
     3, 8 << 20},
    {"random numbers and functions in an epilogue",
     "x: f16[4096,512]; w: f16[512,1024]; t: f32[4096,1024] virtual = matmul(x, w); s: i64 runtime; o: "
     "i64[1];"
     "k: f32[4096,1024] virtual = custom(s, o, id=`hipfuse.rng`, data=`{\"distribution\":\"bernoulli\"}`);"
     "c: f32[4096,1024] virtual = custom(t, id=`hipfuse.cos`); y: f16[4096,1024] = mul(c, k)",
     1, 0},
    {"a data gradient and ReLU backward",
     "dy: f16[128,128,28,28] nhwc; w: f16[128,128,3,3] nhwc; x: f16[128,128,56,56] nhwc;"
     "g: f32[128,128,56,56] virtual = convolution_dgrad(dy, w, stride=[2,2], pre=[1,1], post=[1,1]); dx: "
     "f16[128,128,56,56] nhwc = relu_bwd(g, x)",
     1, 0},
    {"ReLU and max pooling with its index",
     "x: f16[128,64,112,112] nhwc; r: f16 virtual = relu_fwd(x);"
     "y: f16[128,64,56,56] nhwc, i: i32[128,64,56,56] nhwc = resample(r, window=[3,3], stride=[2,2], "
     "pre=[1,1], post=[1,1])",
     1, 0},
    {"attention", ATTENTION("[4,32,4096,128]", "[4,8,4096,128]", "causal_mask=true"), 1, 0},
    {"attention with a bias, dropout and a gate",
     "bias: f32[4096,4096]; seed: i64[1]; offset: i64[1]; g: bf16[4,32,4096,64];" ATTENTION(
         "[4,32,4096,64]", "[4,32,4096,64]",
         "attn_mask=bias, seed=seed, offset=offset, dropout_probability=0.1") "; y: bf16 = mul(o, g)",
     1, 0},
    {"attention spelled out, with a soft cap", SOFT_CAPPED("f32"), 1, 0},
    {"the same with rounded probabilities", SOFT_CAPPED("bf16"), 1, 0},
    /* The workspace has one float for each query. */
    {"attention and its backward", TRAINED_ATTENTION("4096", "64"), 3, 2 * 16 * 4096 * 4 + 256},
    {"the same, 16 times as long", TRAINED_ATTENTION("65536", "64"), 3, 2 * 16 * 65536 * 4 + 256},
    /* The scores would take 8 GiB. */
    {"the gradient of a bias for each key",
     "q: f16[8,32,128,64]; k: f16[8,32,65536,64]; v: f16[8,32,65536,64]; o: f16[8,32,128,64];"
     "do: f16[8,32,128,64]; stats: f32[8,32,128,1]; dq: f16[8,32,128,64], dk: f16[8,32,65536,64],"
     "dv: f16[8,32,65536,64], dbias: f32[65536] = sdpa_backward(q, k, v, o, do, stats)",
     5, 33 << 20},
    {"decoding", ATTENTION("[2,32,1,128]", "[2,8,32768,128]", "compute=f32"), 2, 3 << 20},
    {"the same, 32 times as long", ATTENTION("[2,32,1,128]", "[2,8,1048576,128]", "compute=f32"), 2, 3 << 20},
    {"views of tensors in memory cost nothing", PRODUCT_OF_VIEWS, 1, 0},
    {"reshapes around a matmul do not end its kernel",
     "x: f16[8,512,256]; a: f16[4096,256] virtual = " RESHAPE(
         "x") "; w: f16[256,64]; t: f16[4096,64] virtual = matmul(a, w);"
              "r: f16[8,512,64] virtual = " RESHAPE(
                  "t") "; s: f16[8,512,64]; u: f16 virtual = add(r, s); g: f16[64];"
                       "n: f16[8,512,64] virtual = layernorm(u, g, g, 1e-5); y: f16[64,64,64] = " RESHAPE(
                           "n"),
     1, 0},
    {"an embedding and its norm",
     "t: f16[1,30000,768]; i: i64[8,512,1]; e: f16[8,512,768] virtual = " GATHER(
         "t, i", "1") "; g: f16[768];"
                      "y: f16[8,512,768] = layernorm(e, g, g, 1e-5)",
     1, 0},
    {"the pieces of a concatenation are stored in place",
     "a: f16[4096,512]; w: f16[512,1024]; t: f16[4096,1024] virtual = matmul(a, w); n: f16 virtual = neg(t);"
     "y: f16[4096,2048] = " CONCATENATE("t, n", "1"),
     1, 0},
    {"unrelated work of one shape", "a: f32[1000]; b: f32[1000]; y: f32 = exp(a); z: f32 = neg(b)", 1, 0},
    {"nodes whose results nobody wants",
     "a: f32[64,64]; y: f32 = neg(a); c: f32[64,64] virtual = matmul(a, a)", 1, 0},
    {"RMSNorm and MXFP8",
     "x: bf16[32768,4096]; w: bf16[4096]; n: f32[32768,4096] virtual = rmsnorm(x, w, 1e-5);"
     "y: e4m3[32768,4096], s: e8m0[32768,128] = block_scale_quantize(n, block_size=32)",
     1, 0},
    {"a quantization and its inverse",
     "x: f32[512,512]; q: e2m1[512,512] virtual, s: e4m3[512,32] virtual = block_scale_quantize(x, "
     "block_size=16);"
     "y: f32[512,512] = block_scale_dequantize(q, s, block_size=[16])",
     1, 0},
    /* The smaller virtual tensor would take 196 MiB in the large one, and dx 256 MiB below. */
    {"batchnorm backward after ReLU", RELU_BATCHNORM_BACKWARD("[4,32,16,16]", "[1,32,1,1]"), 1, 0},
    {"the same, large", RELU_BATCHNORM_BACKWARD("[128,256,56,56]", "[1,256,1,1]"), 3, 4 << 20},
    {"layernorm backward needs no copy to run in place",
     "dy: bf16[32768,4096]; x: bf16[32768,4096]; w: bf16[4096]; m: f32[32768,1]; r: f32[32768,1];"
     "dx: bf16[32768,4096], dw: bf16[4096], db: bf16[4096] = layernorm_backward(dy, x, w, m, r)",
     3, 32 << 20},
    {"a product is stored where it is narrowest",
     "a: bf16[4096,512]; b: bf16[512,1024]; c: bf16[4096,1024] virtual = matmul(a, b); e: f32 virtual = "
     "neg(c);"
     "s: f32[4096,1] = reduce_max(e)",
     2, (8 << 20) + 256},
    {"workspace slots are reused",
     "x: f16[1024,1024]; w: f16[1024,1024]; a: f16[1024,1024] virtual = matmul(x, w); b: f16[1024,1024] "
     "virtual = matmul(a, w);"
     "c: f16[1024,1024] virtual = matmul(b, w); d: f16[1024,1024] virtual = matmul(c, w); y: f16[1024,1024] "
     "= matmul(d, w)",
     5, (4 << 20) + 256},
};

START_TEST(graphs_take_few_kernels) {
    for (int target = 0; target < HF_COUNT(targets); target++) {
        hf_explanation made = explain_text(targets[target], cases[_i].graph);
        ck_assert_msg(made.blueprint.launch_count <= cases[_i].most_kernels &&
                          made.blueprint.workspace_bytes <= cases[_i].most_workspace,
                      "%s on %s: %d kernels, %lld bytes", cases[_i].name, targets[target],
                      made.blueprint.launch_count, (long long)made.blueprint.workspace_bytes);
        hf_explanation_free(&made);
    }
}
END_TEST

START_TEST(a_norm_backward_reads_its_inputs_once_on_a_gpu) {
    hf_explanation made = explain_text(
        targets[_i], "dy: bf16[32768,4096]; x: bf16[32768,4096]; w: bf16[4096];"
                     "dx: bf16[32768,4096], dw: bf16[4096], db: bf16[4096] = layernorm_backward(dy, x, w)");
    ck_assert_int_eq(made.blueprint.launch_count, 2);
    for (int tensor = 0; tensor < made.blueprint.tensor_count; tensor++)
        ck_assert_int_le(made.blueprint.tensor_uses[tensor].last_read, 0);
    hf_explanation_free(&made);
}
END_TEST

START_TEST(a_costly_prologue_is_stored) {
    hf_explanation made = explain_text("sm_90a", "a: f16[8192,4096]; g: f16 virtual = gelu_fwd(a); b: "
                                                 "f16[4096,8192]; c: f16[8192,8192] = matmul(g, b)");
    ck_assert_int_eq(made.blueprint.launch_count, 2);
    hf_explanation_free(&made);
}
END_TEST

/* The templates of a plan's kernels on Hopper. */
static const struct {
    const char *templates, *graph;
} hopper_plans[] = {
    {"contraction_hopper ", PRODUCT_NORM("1024")},
    {"contraction_hopper reduction ", PRODUCT_NORM("2048")},
    {"contraction_hopper reduction ",
     "a: bf16[16384,4096]; b: bf16[4096,768]; t: bf16[16384,768] virtual = matmul(a, b); w: bf16[768];"
     "y: bf16[16384,768] = rmsnorm(t, w, 1e-5)"},
    {"contraction_hopper reduction reduction ",
     TALL_PRODUCT(
         "768") "x: bf16[32768,768]; w: f32[768]; m: f32[32768,1]; r: f32[32768,1];"
                "dx: bf16[32768,768], dw: f32[768], db: f32[768] = layernorm_backward(t, x, w, m, r)"},
    {"contraction_hopper ", PRODUCT_OF_VIEWS},
    /* Few results, so the depth is split. */
    {"contraction_hopper reduction ", "a: f16[64,65536]; b: f16[65536,64]; c: f16[64,64] = matmul(a, b)"},
    /* Rows that the copy engine cannot walk are copied first, if the product is large enough to pay for it.
     */
    {"elementwise contraction_hopper ",
     "a: f16[4096,4095]; b: f16[4095,4096]; c: f16[4096,4096] = matmul(a, b)"},
    {"contraction ", "a: f16[64,63]; b: f16[63,64]; c: f16[64,64] = matmul(a, b)"},
    {"transposition contraction_hopper ",
     "a: i8[4096,4096]; b: i8[4096,4096]; c: i32[4096,4096] = matmul(a, b, compute=i32)"},
    {"contraction_hopper ",
     "x: f16[8,96,6,40,40] nhwc; w: f16[96,96,3,3,3] nhwc;"
     "y: f16[8,96,6,20,20] nhwc = convolution(x, w, stride=[1,2,2], pre=[1,1,1], post=[1,1,1])"},
    {"contraction_hopper ",
     "dy: f16[128,256,14,14] nhwc; w: f16[256,256,3,3] nhwc;"
     "dx: f16[128,256,28,28] nhwc = convolution_dgrad(dy, w, stride=[2,2], pre=[1,1], post=[1,1])"},
    {"contraction_hopper ", "dy: f16[64,512,7,7] nhwc; w: f16[512,512,3,3] nhwc;"
                            "dx: f16[64,512,7,7] nhwc = convolution_dgrad(dy, w, pre=[1,1], post=[1,1])"},
    {"contraction_hopper reduction ",
     "x: f16[128,128,28,28] nhwc; dy: f16[128,128,28,28] nhwc;"
     "dw: f16[128,128,3,3] nhwc = convolution_wgrad(x, dy, pre=[1,1], post=[1,1])"},
    {"transposition transposition contraction_hopper ",
     "x: f16[128,128,28,28]; w: f16[128,128,3,3];"
     "y: f16[128,128,28,28] = convolution(x, w, pre=[1,1], post=[1,1])"},
    {"contraction_halo ",
     "x: f16[128,3,224,224]; w: f16[64,3,7,7];"
     "y: f16[128,64,112,112] nhwc = convolution(x, w, stride=[2,2], pre=[3,3], post=[3,3])"},
    {"contraction_halo reduction ",
     "x: f16[128,3,224,224] nhwc; dy: f16[128,64,112,112] nhwc;"
     "dw: f16[64,3,7,7] = convolution_wgrad(x, dy, stride=[2,2], pre=[3,3], post=[3,3])"},
    {"contraction_hopper ",
     "x: f16[128,24,56,56]; w: f16[144,24,1,1]; y: f16[128,144,56,56] = convolution(x, w)"},
    {"contraction_hopper reduction ",
     "x: f16[128,32,28,28]; dy: f16[128,192,28,28]; dw: f16[192,32,1,1] = convolution_wgrad(x, dy)"},
    /* The phases of a stride would each store every other pixel of a plane. */
    {"transposition contraction_hopper transposition ",
     "dy: f16[128,512,28,28]; w: f16[512,256,1,1];"
     "dx: f16[128,256,56,56] = convolution_dgrad(dy, w, stride=[2,2])"},
    /* The copy engine has 8 bits for the place of a tap, and steps over at most 8 pixels. */
    {"contraction ", "x: f16[8,64,300,300] nhwc; w: f16[64,64,2,2] nhwc;"
                     "y: f16[8,64,44,44] nhwc = convolution(x, w, dilation=[256,256])"},
    {"contraction ", "x: f16[64,64,90,90] nhwc; w: f16[64,64,2,2] nhwc;"
                     "y: f16[64,64,10,10] nhwc = convolution(x, w, stride=[9,9])"},
    {"attention_hopper attention_hopper attention_hopper ", TRAINED_ATTENTION("4096", "128")},
    {"attention_hopper ", SOFT_CAPPED("bf16")},
    {"attention_hopper reduction ", ATTENTION("[2,32,1,128]", "[2,8,32768,128]", "compute=f32")},
    /* Only a rounded result may come from the FP8 instruction. The other takes copies in half. */
    {"contraction_hopper ",
     "a: e4m3[4096,4096]; b: e4m3[4096,4096] strides[1,4096]; c: bf16[4096,4096] = matmul(a, b)"},
    {"elementwise elementwise contraction_hopper ",
     "a: e4m3[4096,2048]; b: e4m3[2048,4096] strides[1,2048]; c: f32[4096,4096] = matmul(a, b)"},
};

START_TEST(products_take_hoppers_loop_where_it_pays) {
    hf_explanation made = explain_text("sm_90a", hopper_plans[_i].graph);
    hf_text templates = {.arena = &made.arena};
    for (int index = 0; index < made.blueprint.launch_count; index++)
        hf_text_printf(&templates, "%s ", made.blueprint.launches[index].template_name);
    ck_assert_str_eq(templates.chars, hopper_plans[_i].templates);
    hf_explanation_free(&made);
}
END_TEST

/* In each graph, every %d is the size that varies. */
static const struct {
    const char *graph;
    int first, last, step, most_kernels;
    int most_on_hopper; /* whose matmul has many more tiles to choose from */
} sweeps[] = {
    {"x: f32[1,128,1,%d]; w: f32[1,128,1,1]; b: f32[1,128,1,1]; y: f32[1,128,1,%d] = batchnorm(x, w, b, "
     "1e-5)",
     100, 400, 1, 6, 6},
    {"x: bf16[%d,4096]; w: bf16[4096]; y: bf16[%d,4096] = rmsnorm(x, w, 1e-5)", 1, 4000, 13, 4, 4},
    {"x: f16[%d,1024]; w: f16[1024,1024]; y: f16[%d,1024] = matmul(x, w)", 1, 8000, 29, 8, 16},
    {ATTENTION("[1,32,1,128]", "[1,8,%d,128]", "compute=f32"), 1, 512, 1, 2, 2},
    {ATTENTION("[1,32,1,128]", "[1,8,%d,128]", "compute=f32"), 513, 40000, 97, 8, 8},
};

START_TEST(a_new_size_is_seldom_a_new_kernel) {
    for (int target = 0; target < HF_COUNT(targets); target++) {
        hf_key seen[64];
        int count = 0;
        for (int size = sweeps[_i].first; size <= sweeps[_i].last; size += sweeps[_i].step) {
            char text[256];
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
            snprintf(text, sizeof text, sweeps[_i].graph, size, size);
            hf_explanation made = explain_text(targets[target], text);
            for (int kernel = 0; kernel < made.blueprint.kernel_count && count < HF_COUNT(seen); kernel++) {
                int index = 0;
                for (seen[count] = made.blueprint.kernels[kernel].key;
                     !hf_key_equal(seen[index], seen[count]);)
                    index++;
                count += index == count;
            }
            hf_explanation_free(&made);
        }
        int most = target_named(targets[target]).chip.has_wgmma ? sweeps[_i].most_on_hopper
                                                                : sweeps[_i].most_kernels;
        ck_assert_msg(count <= most, "%d kernels on %s for %s", count, targets[target], sweeps[_i].graph);
    }
}
END_TEST

/* Residual blocks: each has a norm, two products and a few pointwise nodes. */
static double seconds_to_plan(int blocks) {
    hf_arena arena = {0};
    hf_text text = {.arena = &arena};
    hf_text_append(&text, "x0: f16[256,256]; w: f16[256,256]; s: f16[256]");
    for (int i = 0; i < blocks; i++)
        hf_text_printf(
            &text,
            "; n%d: f16[256,256] virtual = rmsnorm(x%d, s, 1e-5); a%d: f32[256,256] virtual = matmul(n%d, w);"
            "g%d: f16 virtual = gelu_fwd(a%d); b%d: f32[256,256] virtual = matmul(g%d, w); x%d: f16 %s = "
            "add(x%d, b%d)",
            i, i, i, i, i, i, i, i, i + 1, i + 1 < blocks ? "virtual" : "", i, i);
    hf_graph *graph = graph_from_text("%s", text.chars);
    hf_target target = target_named("gfx942");
    hf_explanation made;
    clock_t start = clock();
    assert_ok(hf_plan_explain(&target, graph, &made));
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    ck_assert_int_le(made.blueprint.launch_count, 3L * blocks);
    ck_assert_int_le(made.blueprint.kernel_count, 8);
    ck_assert_int_le(made.blueprint.workspace_bytes, 1 << 20);
    hf_explanation_free(&made);
    hf_graph_destroy(graph);
    hf_arena_free(&arena);
    return seconds;
}

START_TEST(planning_time_is_near_linear) {
    ck_assert_double_lt(seconds_to_plan(1000), 30 * seconds_to_plan(100));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("fusion");
    TCase *all = tcase_create("fusion");
    tcase_set_timeout(all, 120);
    tcase_add_loop_test(all, graphs_take_few_kernels, 0, HF_COUNT(cases));
    tcase_add_loop_test(all, a_norm_backward_reads_its_inputs_once_on_a_gpu, 0, HF_COUNT(targets) - 1);
    tcase_add_test(all, a_costly_prologue_is_stored);
    tcase_add_loop_test(all, products_take_hoppers_loop_where_it_pays, 0, HF_COUNT(hopper_plans));
    tcase_add_loop_test(all, a_new_size_is_seldom_a_new_kernel, 0, HF_COUNT(sweeps));
    tcase_add_test(all, planning_time_is_near_linear);
    suite_add_tcase(suite, all);
    return suite;
}
