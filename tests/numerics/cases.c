/* A kernel takes longer to compile than to run, so a case packs many modes into one graph. A dropped element
 * can hide in the rounding of a very long float sum, so such shapes are also summed as integers. */
#include "tests/numerics/cases.h"

#include "tests/reference/values.h"

/* clang-format off */
/* In these, T is the outputs' type and C the compute type. */
#define CALL(name, T, mode, operands, C) "; " name ": " T " = " mode "(" operands ", compute=" C ")"
#define ON(operands, mode, T, C) CALL(#mode, T, #mode, operands, C)

#define ARITHMETIC(T, C) \
    ON("a", abs, T, C) ON("a", neg, T, C) ON("a", ceil, T, C) ON("a", floor, T, C) ON("a", identity, T, C) \
    ON("a, b", add, T, C) ON("a, b", sub, T, C) ON("a, b", mul, T, C) ON("a, b", div, T, C) \
    ON("a, b", add_square, T, C) ON("a, b", max, T, C) ON("a, b", min, T, C) ON("a", relu_fwd, T, C) \
    ON("a, b", relu_bwd, T, C)
#define TRUTHS(T, C) \
    ON("a, b", cmp_eq, T, C) ON("a, b", cmp_neq, T, C) ON("a, b", cmp_ge, T, C) ON("a, b", cmp_gt, T, C) \
    ON("a, b", cmp_le, T, C) ON("a, b", cmp_lt, T, C) ON("a, b", logical_and, T, C) \
    ON("a, b", logical_or, T, C) ON("a", logical_not, T, C) ON("a, b, a", binary_select, T, C)
#define FUNCTIONS(T, C) \
    ON("p", log, T, C) ON("p", sqrt, T, C) ON("p", rsqrt, T, C) ON("p", reciprocal, T, C) ON("x", exp, T, C) \
    ON("x", erf, T, C) ON("x", sin, T, C) ON("x", tan, T, C) ON("x", tanh_fwd, T, C) \
    ON("x", sigmoid_fwd, T, C)
#define ACTIVATIONS(T, C) \
    ON("x", elu_fwd, T, C) ON("x", softplus_fwd, T, C) ON("x", swish_fwd, T, C) ON("x", gelu_fwd, T, C) \
    ON("x", gelu_approx_tanh_fwd, T, C) ON("dy, x", elu_bwd, T, C) ON("dy, x", softplus_bwd, T, C) \
    ON("dy, x", swish_bwd, T, C) ON("dy, x", gelu_bwd, T, C) ON("dy, x", gelu_approx_tanh_bwd, T, C) \
    ON("dy, x", sigmoid_bwd, T, C) ON("dy, x", tanh_bwd, T, C)
#define BOTH_WAYS(mode, parameters) \
    CALL(#mode "_y", "f32", #mode "_fwd", "x, " parameters, "f32") \
    CALL(#mode "_dx", "f32", #mode "_bwd", "dy, x, " parameters, "f32")
#define AB(type) "a: " type "[331]; b: " type "[331]"
#define XP(type) "x: " type "[1021]; p: " type "[1021]"
#define XDY(type) "x: " type "[1021]; dy: " type "[1021]"

/* To every type from the compute type C, and from every compute type. */
#define CAST(T, C) CALL("to_" T "_by_" C, T, "identity", "x", C)
#define CASTS(from, C) \
    "x: " from "[131]" CAST("f32", C) CAST("f16", C) CAST("bf16", C) CAST("f64", C) CAST("i8", C) \
    CAST("u8", C) \
    CAST("i32", C) CAST("i64", C) CAST("b8", C) CALL("by_f32", "f64", "identity", "x", "f32") \
    CALL("by_f64", "f64", "identity", "x", "f64") CALL("by_i32", "i64", "identity", "x", "i32") \
    CALL("by_i64", "i64", "identity", "x", "i64")
#define REAL_EDGES \
    "x: 0 -0 0.5 1.5 2.5 -0.5 -1.5 0.49999997 126.5 127.5 -128.5 254.5 255.5 256 257 259 2049 2051 65504 " \
    "65519 " \
    "65520 -1e5 0x1p-24 0x1p-25 0x3p-25 0x1p-133 0x1p-149 2147483520 0x1p31 -0x1p31 -3e9 0x1p63 -0x1p63 " \
    "1e19 " \
    "3.39e38 3.4e38 inf -inf nan"
#define INT32_EDGES "x: 0 1 -1 127 128 -128 -129 255 256 257 259 2049 2051 65519 65520 16777217 16777219 " \
    "0x1010001 -0x1010001 0x102ffff -0x102ffff 0x40400001 2147483647 -2147483648"
/* The lists' lengths share no factor, so every pair occurs. */
#define REAL_PAIRS "a: 0 -0 1 -1 2.5 -2.5 1e-30 3e38 inf -inf nan; " \
    "b: 0 1 -1 2.5 0.3 -7 1e30 -3e37 1e-3 4 inf -inf nan"
#define INTEGER_PAIRS(low, high) "a: 0 1 -1 7 -7 100 46341 " low " " high "; b: 0 1 -1 2 -2 7 65536 3 " \
    low " " high

#define SUMS(T, C) \
    ON("x", reduce_add, T, C) ON("x", reduce_min, T, C) ON("x", reduce_max, T, C) ON("x", reduce_amax, T, C) \
    ON("x", reduce_avg, T, C) ON("x", reduce_norm1, T, C) ON("x", reduce_norm2, T, C)
#define REDUCTIONS(x, T, C) "x: " x "; f: " x SUMS(T, C) ON("f", reduce_mul, T, C) \
    ON("f", reduce_mul_no_zeros, T, C)
#define SUM_AND_MAX(x, y) \
    "x: " x ON("x", reduce_add, "f32" y, "f32") ON("x", reduce_max, "f32" y, "f32") \
    "; t: i32 virtual = mul(x, 1000); exact: i32" y " = reduce_add(t, compute=i32)"
#define SOFTMAX(type, x, y) \
    "x: " type x "; m: f32" y " virtual = reduce_max(x); d: f32 virtual = sub(x, m); " \
    "e: f32 virtual = exp(d); " \
    "s: f32" y " virtual = reduce_add(e); y: " type x " = div(e, s)"

/* X declares the data, W the weights and S the statistics. */
#define NORM(X, W) "x: " X "; y: " X "; w: " W "; b: " W "; eps: f64 = 1e-5; "
#define BACKWARD(X, W) "x: " X "; dy: " X "; dx: " X "; w: " W "; dw: " W "; db: " W "; "
#define SAVED(S) "m: " S "; r: " S "; "
#define BATCHNORM(X, W) NORM(X, W) SAVED(W) "y, m, r = batchnorm(x, w, b, eps)"
#define RUNNING(X, W, momentum, C) \
    NORM(X, W) SAVED(W) "pm: " W "; pv: " W "; nm: " W "; nv: " W "; k: " momentum "; " \
    "y, m, r, nm, nv = batchnorm(x, w, b, eps, prev_mean=pm, prev_variance=pv, momentum=k, compute=" C ")"
#define LAYERNORM(X, W, S) NORM(X, W) SAVED(S) "y, m, r = layernorm(x, w, b, eps)"
#define RMSNORM(X, W, S) NORM(X, W) "r: " S "; y, r = rmsnorm(x, w, eps, b)"

#define MATMUL(a, b, c, C) "a: " a "; b: " b "; c: " c " = matmul(a, b, compute=" C ")"
#define LAYOUTS(name, T, M, N, K) \
    {name "_nn", MATMUL(T "[" #M "," #K "]", T "[" #K "," #N "]", "f32[" #M "," #N "]", "f32")}, \
    {name "_nt", MATMUL(T "[" #M "," #K "]", T "[" #K "," #N "] strides[1," #K "]", T "[" #M "," #N "]", \
    "f32")}, \
    {name "_tn", MATMUL(T "[" #M "," #K "] strides[1," #M "]", T "[" #K "," #N "]", T "[" #M "," #N "]", \
    "f32")}, \
    {name "_tt", MATMUL(T "[" #M "," #K "] strides[1," #M "]", T "[" #K "," #N "] strides[1," #K "]", \
                        "f32[" #M "," #N "] strides[1," #M "]", "f32")}
#define ADD(a, b, y) "a: " a "; b: " b "; y: " y " = add(a, b)"
#define RESIDUAL(T, rows, width) \
    "x: " T "[" #rows "," #width "]; h: " T "[" #rows "," #width "]; w: " T "[" #width "]; " \
    "s: " T " = add(x, h); y: " T "[" #rows "," #width "] = rmsnorm(s, w, 1e-6)"
#define ROWS_BACKWARD(T, rows, width, call) \
    BACKWARD(T "[" #rows "," #width "]", "f32[" #width "]") SAVED("f32[" #rows ",1]") "dx, dw, db = " call
#define LAYERNORM_BACKWARD(T, rows, width) ROWS_BACKWARD(T, rows, width, "layernorm_backward(dy, x, w, m, r)")
#define RMSNORM_BACKWARD(T, rows, width) ROWS_BACKWARD(T, rows, width, "rmsnorm_backward(dy, x, w, r)")
#define BOTH_ORDERS(X) \
    "a: " X "; b: " X " nhwc; first: " X " = add(a, b); last: " X " nhwc = sub(a, b)"

#define EACH_NARROW(DO, with) \
    DO("e4m3", with) DO("e5m2", with) DO("e4m3fnuz", with) DO("e5m2fnuz", with) DO("e8m0", with) \
    DO("e2m1", with) DO("e2m3", with) DO("e3m2", with) DO("i4", with)
#define DECODE(T, C) "; " T "_codes: " T "[259]" CALL("from_" T, C, "identity", T "_codes", C)
#define CODES(T, unused) T "_codes: codes; "
#define RECODE(T, unused) "; " T "_codes: " T "[259]" CALL("same_" T, T, "identity", T "_codes", "f32")
/* These make q and s from x, and y from q and s. */
#define QUANTIZE(q, s, parameters) "; q: " q ", s: " s " = block_scale_quantize(x, block_size=" parameters ")"
#define DEQUANTIZE(y, parameters) "; y: " y " = block_scale_dequantize(q, s, block_size=" parameters ")"
/* Blocks of 32: zeros, with NaN, with an infinity, huge, tiny, at a step of the scale and just past it. */
#define BLOCK_EDGES \
    "x: 0*32 1*7 nan 2*24 -inf 3*31 -3e38>3e38*32 -1e-36>1e-36*32 -448>441*32 -448.0001>17*32 -6>5.625*32"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
const numerics_case general_cases[] = {
    /* Pointwise modes. */
    {"arithmetic_f32", AB("f32") ARITHMETIC("f32", "f32"), "a: -4 ~ 4; b: -4 ~ 4"},
    {"arithmetic_f32_edges", AB("f32") ARITHMETIC("f32", "f32"), REAL_PAIRS},
    {"arithmetic_f64_edges", AB("f64") ARITHMETIC("f64", "f64"), REAL_PAIRS},
    {"arithmetic_f16", AB("f16") ARITHMETIC("f16", "f16"), "a: -300 ~ 300; b: -300 ~ 300"},
    {"arithmetic_bf16", AB("bf16") ARITHMETIC("bf16", "bf16"), "a: -4 ~ 4; b: -4 ~ 4"},
    {"arithmetic_i32", AB("i32") ARITHMETIC("i32", "i32"), INTEGER_PAIRS("-2147483648", "2147483647")},
    {"arithmetic_i64", AB("i64") ARITHMETIC("i64", "i64"), INTEGER_PAIRS("-9223372036854775808",
     "9223372036854775807")},
    {"arithmetic_i8_u8", "a: i8[331]; b: u8[331]" ARITHMETIC("i8", "u8"), "a: -128 ~ 127; "
     "b: 0 1 2 3 128 255 17"},
    {"truths_f32", AB("f32") TRUTHS("b8", "f32"), REAL_PAIRS},
    {"truths_f64_as_f16", AB("f64") TRUTHS("f16", "f64"), "a: 0 1 1.0000000001 1e-300 nan; b: 0 1 -2 nan"},
    {"truths_i64", AB("i64") TRUTHS("i64", "i64"), "a: 0 -1 0x100000000 9007199254740993 5; "
     "b: 0 5 9007199254740992 1"},
    {"truths_b8", AB("b8") TRUTHS("b8", "b8")},
    {"truths_as_f16_transposed", "x: f16[2,16,9,4,16] strides[1728,108,12,1,0]; "
     "q: f16 virtual = div(x, x, compute=i32); s: f16 virtual = add(q, x); "
     "t: f16[2,16,9,4,16] strides[9216,1,64,16,576] = cmp_gt(s, q); n: f16[1,16,1,1,1] = reduce_add(t, compute=i32)"},
    {"truths_before_conversion", AB("f32") TRUTHS("i32", "i32"), "a: 0 0.25 1.5 -2 nan; b: 0 0.4 2 -2"},
    {"functions_f32", XP("f32") FUNCTIONS("f32", "f32"), "x: -6 ~ 6; p: 0.01 ~ 4"},
    {"functions_f32_wide", XP("f32") FUNCTIONS("f32", "f32"), "x: -110 ~ 110; p: 1 ~ 1e30"},
    {"functions_f32_small", XP("f32") FUNCTIONS("f32", "f32"), "x: -1e-3 ~ 1e-3; p: 0.999 ~ 1.001"},
    {"functions_f32_edges", XP("f32") FUNCTIONS("f32", "f32"),
     "x: 0 -0 1e-30 88.7 89 -104 1e4 -1e4 inf -inf nan; p: 0 1 -1 1e-37 3e38 inf -inf nan"},
    {"functions_f64", XP("f64") FUNCTIONS("f64", "f64"), "x: -30 ~ 30; p: 0.01 ~ 100"},
    {"functions_f64_edges", XP("f64") FUNCTIONS("f64", "f64"),
     "x: 0 1e-200 709 710 -746 1e4 inf -inf nan; p: 0 1 -1 1e-300 1e300 inf nan"},
    {"functions_f16", XP("f16") FUNCTIONS("f16", "f32"), "x: -12 ~ 12"},
    {"functions_i32", XP("i32") FUNCTIONS("i32", "i32"), "x: -25 ~ 25; p: -2 ~ 1000"},
    {"activations_f32", XDY("f32") ACTIVATIONS("f32", "f32"), "x: -8 ~ 8"},
    {"activations_f32_edges", XDY("f32")
     ACTIVATIONS("f32", "f32"), "x: 0 -0 1e-20 20 -20 100 -100 1e4 -1e4 nan"},
    {"activations_f64", XDY("f64") ACTIVATIONS("f64", "f64"), "x: -8 ~ 8"},
    {"activations_bf16", XDY("bf16") ACTIVATIONS("bf16", "f32"), "x: -4 ~ 4"},
    {"activations_i64", XDY("i64") ACTIVATIONS("i64", "i64"), "dy: -1000 ~ 1000"},
    {"activation_parameters",
     XDY("f32") BOTH_WAYS(relu, "lower_clip=-1, upper_clip=2, lower_slope=0.1")
     BOTH_WAYS(elu, "elu_alpha=0.3")
     BOTH_WAYS(softplus, "softplus_beta=2.5") BOTH_WAYS(swish, "swish_beta=1.7")
     "; six: f32 = relu_fwd(x, upper_clip=6); leaky: f32 = relu_fwd(x, lower_slope=0.01)",
     "x: -9 -3.3 -1 -0.4 0 0.7 2 2.1 6 7.5 nan"},
    {"gen_index", "x: f32[3,1,67]; i: i32[5,3,4,67] = gen_index(x, axis=0, compute=i32); j: f16[5,3,4,67] = "
     "gen_index(x, axis=2); k: i64[5,3,4,67] nhwc = gen_index(x, axis=3, compute=i64); l: f32 = add(i, k)"},

    /* Types. */
    {"casts_f32", CASTS("f32", "f32"), REAL_EDGES},
    {"casts_f16", CASTS("f16", "f16"), REAL_EDGES},
    {"casts_bf16", CASTS("bf16", "bf16"), REAL_EDGES},
    {"casts_f64", CASTS("f64", "f64"), REAL_EDGES " 2049.0000001 257.000000001 2147483647.5 2147483646.5 "
     "1e300 1e-300"},
    {"casts_i8", CASTS("i8", "i8"), "x: 0 1 -1 127 -128 77"},
    {"casts_u8", CASTS("u8", "u8"), "x: 0 1 127 128 255"},
    {"casts_i32", CASTS("i32", "i32"), INT32_EDGES},
    {"casts_i64", CASTS("i64", "i64"), INT32_EDGES " 2147483648 -2147483649 0x100000000 9007199254740993 "
     "0x1000001000000001 0x1010000000000001 9223372036854775807 -9223372036854775808"},
    {"casts_b8", CASTS("b8", "b8"), "x: 0 1 2 255 0"},
    {"narrow_codes_to_f32", EACH_NARROW(DECODE, "f32"), EACH_NARROW(CODES, ), .keeps_signs = true},
    {"narrow_codes_to_f64", EACH_NARROW(DECODE, "f64"), EACH_NARROW(CODES, ), .keeps_signs = true},
    {"narrow_codes_to_themselves", EACH_NARROW(RECODE, ), EACH_NARROW(CODES, ), .keeps_signs = true},
    {"narrow_ties_from_f32", "x: f32[" TIE_COUNT "]" EACH_NARROW(CAST, "f32"), "x: ties",
     .keeps_signs = true},
    {"narrow_ties_from_f64", "x: f64[" TIE_COUNT "]" EACH_NARROW(CAST, "f64"), "x: ties",
     .keeps_signs = true},
    {"narrow_from_integers", "x: i32[131]" EACH_NARROW(CAST, "i4"), INT32_EDGES " 3 5 7 8 -9 17 19 -25 464"},
    {"narrow_virtuals_and_scalars", "x: f32[301]; k: e2m1 = -1.5; l: e4m3 runtime; n: i4 runtime; "
     "a: e2m3 virtual = mul(x, k); b: e5m2fnuz virtual = add(a, l, compute=e4m3); c: i4 virtual = sub(b, n); "
     "d: e8m0 virtual = identity(x); y: f32 = add(c, d); z: f32 = mul(a, b)", "x: -6 ~ 6; n: -3"},
    {"packed_odd_rows", ADD("e2m1[7,33]", "e3m2[33]", "e2m3[7,33]") "; z: i4 = sub(a, b)",
     .offset_elements = 1},
    {"packed_transposed", ADD("e2m3[35,67] strides[1,35]", "i4[35,67]", "e2m1[35,67]")
     "; z: e3m2[35,67] strides[1,35] = sub(a, b)"},
    {"packed_in_place", "x: e2m1[9,127]; y: e2m1 = neg(x)", .in_place = "y=x"},
    {"packed_reductions", "x: e2m1[13,65]; r: e3m2[13,1] = reduce_add(x); c: i4[1,65] = reduce_add(x)"},
    {"packed_matmul", MATMUL("e4m3[33,64]", "e2m1[64,41] strides[1,64]", "e3m2[33,41]", "f32")},
    {"virtual_tensors_round", "x: f32[1025]; h: f16 virtual = mul(x, 1.1); g: bf16 virtual = add(h, x); "
     "i: i8 virtual = mul(g, 90); t: b8 virtual = sub(i, 3); p: f32 virtual = mul(x, x); q: f32 = sub(p, h); "
     "y: f32 = add(i, t); z: f32 = mul(g, h)"},
    {"scalars", "x: f32[7,9]; a: f64 = 0.1; b: f16 = 2.5; c: i64 = -3; d: f32 runtime; e: f64 runtime; "
     "f: bf16 runtime; g: i8 runtime; h: b8 runtime; s: f32[1]; t1: f32 virtual = mul(x, a); "
     "t2: f32 virtual = "
     "add(t1, b); t3: f32 virtual = sub(t2, c); t4: f32 virtual = mul(t3, d); t5: f32 virtual = add(t4, e); "
     "t6: f32 virtual = sub(t5, f); t7: f32 virtual = add(t6, g); t8: f32 virtual = mul(t7, s); "
     "y: f32 = binary_select(t8, x, h)", "h: 1"},
    {"scalars_alone", "a: f32 runtime; y: f32[1] = add(a, 2); z: f16[3,5] = identity(7)"},

    /* Sizes and layouts. */
    {"size_1", ADD("f32[1]", "f32[1]", "f32")},
    {"size_7", ADD("f16[7]", "f16[7]", "f16")},
    {"size_9", ADD("f16[9]", "f16[9]", "f16")},
    {"size_63x65", ADD("f32[63,65]", "f32[65]", "f32")},
    {"size_129x127", ADD("bf16[129,127]", "f32[129,1]", "bf16")},
    {"size_1023", ADD("i8[1023]", "f64[1023]", "f16")},
    {"size_1024", ADD("f16[1024]", "f16[1024]", "f16")},
    {"size_1025", ADD("f16[1025]", "f16[1025]", "f16")},
    {"size_300007", ADD("f16[300007]", "f16[300007]", "f16")},
    {"channels_last", ADD("f16[2,24,5,7] nhwc", "f32[1,24,1,1]", "f16[2,24,5,7] nhwc")},
    {"channels_first_to_last", ADD("f32[3,33,9,15]", "f32[3,33,9,15] nhwc", "f16[3,33,9,15] nhwc")},
    {"both_channel_orders", BOTH_ORDERS("bf16[2,64,12,12]")},
    {"both_channel_orders_odd", BOTH_ORDERS("f16[3,67,7,11]")},
    {"bias_on_odd_width", ADD("bf16[67,1001]", "bf16[1001]", "bf16")},
    {"transposed", ADD("f32[131,67] strides[1,131]", "f32[131,67]", "f32")},
    {"transposed_aligned", ADD("f16[256,128]", "f16[128]", "f16[256,128] strides[1,256]")},
    {"padded_rows", ADD("f32[17,64] strides[68,1]", "f32[17,64] strides[65,1]", "f32[17,64] strides[72,1]")},
    {"spread_elements", ADD("f16[5,33] strides[100,3]", "u8[33] strides[2]", "i8[5,33] strides[67,2]")},
    {"stride_0", ADD("f32[6,40,8] strides[0,8,1]", "f32[6,40,8] strides[1,0,0]", "f32")},
    {"overlapping_input", ADD("f32[30,16] strides[1,1]", "f32[1]", "f32")},
    {"rank_8", ADD("f32[2,3,2,3,2,3,2,5] nhwc", "f16[2,1,2,1,2,1,2,1]", "f32")},
    {"mixed_ranks", ADD("f32[5,1,16]", "f32[3,1]", "f32[2,5,3,16]")},
    {"alignment_2_and_4", ADD("f16[8,128] align 2", "f32[8,128] align 4", "f16[8,128] align 2"),
     .offset_elements = 1},
    {"offsets_0_to_3", ADD("f16[8,128]", "f32[128]", "f16"), .offset_elements = 3, .tries_all_offsets = true},
    {"offset_past_32_bits", ADD("f32[2,16] strides[1073741824,1]", "f32[16]",
     "f32[2,16] strides[1073741824,1]"),
     .needs_gpu = true},

    /* Reductions. */
    {"reduce_rows_f32", REDUCTIONS("f32[13,257]", "f32[13,1]", "f32")},
    {"reduce_columns_f16", REDUCTIONS("f16[129,65]", "f16[1,65]", "f32")},
    {"reduce_whole_f64", REDUCTIONS("f64[37,300]", "f64[1,1]", "f64")},
    {"reduce_rows_i32", REDUCTIONS("i32[9,127]", "i32[9,1]", "i32"), "x: -2e9 ~ 2e9; f: 3 -5 7 1 11 0 13 -1"},
    {"reduce_columns_i64", REDUCTIONS("i64[63,9]", "i64[1,9]", "i64"), "x: -9e18 ~ 9e18; "
     "f: 3 -5 7 1 11 0 13 -1 9"},
    {"reduce_i8", "x: i8[7,1023]" SUMS("i32[7,1]", "i8"), "x: -128 ~ 127"},
    {"reduce_u8_b8", "x: u8[7,100]; t: b8[7,100]; y: u8[7,1] = reduce_add(x, compute=u8); any: b8[7,1] = "
     "reduce_max(t, compute=b8); count: f32[7,1] = reduce_add(t)", "x: 0 ~ 5"},
    {"reduce_edges", REDUCTIONS("f32[6,3]", "f32[6,1]", "f32"),
     "x: 1 nan 2 inf 1 2 -inf -inf -inf inf -inf 0 -3 -2 -1 0 0 0; "
     "f: 0 0 0 2 0 3 nan 0 1 inf 2 -1 inf 0 1 1 2 3"},
    {"reduce_nothing", "x: f32[33,1]" SUMS("f32[33,1]", "f32")},
    {"rows_of_2", SUM_AND_MAX("f32[1031,2]", "[1031,1]")},
    {"rows_of_7", SUM_AND_MAX("f16[300,7]", "[300,1]")},
    {"rows_of_63", SUM_AND_MAX("f32[65,63]", "[65,1]"), "x: -2 ~ -1"},
    {"rows_of_64", SUM_AND_MAX("bf16[65,64]", "[65,1]")},
    {"rows_of_129", SUM_AND_MAX("f32[9,129]", "[9,1]")},
    {"rows_of_1025", SUM_AND_MAX("f16[5,1025]", "[5,1]"), "x: -2 ~ -1"},
    {"rows_of_5000", SUM_AND_MAX("f16[3,5000]", "[3,1]")},
    {"rows_of_70000", SUM_AND_MAX("f32[3,70000]", "[3,1]")},
    {"tall_columns", SUM_AND_MAX("f32[20011,3]", "[1,3]"), "x: -2 ~ -1"},
    {"wide_columns", SUM_AND_MAX("bf16[1000,264]", "[1,264]")},
    {"whole_tensor", SUM_AND_MAX("f32[7,211,199]", "[1,1,1]")},
    {"middle_axis", SUM_AND_MAX("f32[5,67,24]", "[5,1,24]")},
    {"outer_and_inner_axes", SUM_AND_MAX("f16[11,6,31]", "[1,6,1]")},
    {"alternate_axes_of_8", SUM_AND_MAX("f32[2,3,4,3,2,5,2,3]", "[2,1,4,1,2,1,2,1]")},
    {"reduce_channels_last", SUM_AND_MAX("f16[3,40,7,9] nhwc", "[3,40,1,1] strides[100,2,1,1]")},
    {"reduce_padded_rows", SUM_AND_MAX("f32[9,128] strides[131,1]", "[9,1]")},
    {"reduce_stride_0", SUM_AND_MAX("f32[9,50,4] strides[4,0,1]", "[9,1,1]")},
    {"reduce_offset", SUM_AND_MAX("f16[9,256]", "[9,1]"), .offset_elements = 3},
    {"reduce_both_ways", "x: f32[70,90]; r: f32[70,1] = reduce_add(x); c: f32[1,90] = reduce_max(x); "
     "t: f32[1,1] = reduce_norm2(r); y: f32 = mul(r, c)"},
    {"softmax_rows", SOFTMAX("f16", "[33,1000]", "[33,1]"), "x: -9 ~ 9"},
    {"softmax_long_rows", SOFTMAX("f32", "[2,70000]", "[2,1]"), "x: -9 ~ 9"},
    /* An online softmax meets a maximum that is -inf for long, and then keeps rising. */
    {"softmax_rising_rows", SOFTMAX("f32", "[3,20000]", "[3,1]"),
     "x: -inf*9000 -9>9*11000 -200>200*20000 -inf*19999 1"},
    {"softmax_rows_of_131072", SOFTMAX("bf16", "[40,131072]", "[40,1]"), "x: -9 ~ 9", .needs_gpu = true},
    {"softmax_rows_of_50257", SOFTMAX("f16", "[40,50257]", "[40,1]"), "x: -9 ~ 9", .needs_gpu = true},
    {"softmax_rows_of_262144", SOFTMAX("f32", "[3,262144]", "[3,1]"), "x: -inf*100000 -9>9*300000",
     .needs_gpu = true},
    {"softmax_masked", SOFTMAX("f32", "[5,9]", "[5,1]"), "x: 1 -inf 300 -2 -inf 0.5 299"},
    {"softmax_columns", SOFTMAX("f32", "[3,65,17]", "[3,1,17]")},

    /* Batchnorm. */
    {"batchnorm", RUNNING("f32[4,5,9,7]", "f32[1,5,1,1]", "f64 = 0.1", "f32")},
    {"batchnorm_channels_last", RUNNING("f16[8,24,13,13] nhwc", "f32[1,24,1,1]", "f32 runtime", "f32")},
    {"batchnorm_f64", RUNNING("f64[65,9]", "f64[1,9]", "f64[1]", "f64")},
    {"batchnorm_of_one", RUNNING("f32[1,7,1]", "f32[1,7,1]", "f32 = 0.5", "f32")},
    {"batchnorm_bare", NORM("bf16[2,3,4,5,8]", "bf16[1,3,1,1,1]")
     "y = batchnorm(x, w, b, eps, compute=bf16)"},
    {"batchnorm_offset_data", BATCHNORM("f32[8,4,32,32]", "f32[1,4,1,1]"), "x: 9999 ~ 10001"},
    {"batchnorm_offset_data_channels_last",
     BATCHNORM("f32[8,4,32,32] nhwc", "f32[1,4,1,1]"), "x: 9999 ~ 10001"},
    {"batchnorm_constant", BATCHNORM("f32[8,4,32,32]", "f32[1,4,1,1]"), "x: 3.3"},
    {"long_constant_sums", "x: f32[40000,64]; y: f32[1,64] = reduce_add(x); v: f32[17,400001]; w: f32[17,1] = reduce_avg(v)", "x: 0.1; v: 0.1"},
    {"sum_beside_sum_of_squares", "x: f32[2,4]; s: f32[2,1] = reduce_add(x); n: f32[2,1] = reduce_norm2(x)"},
    {"long_softmax_sums", "z: f32[16,50257] strides[0,0]; i: f32 virtual = gen_index(z, axis=1); c: f32 virtual = min(i, 1);"
     "x: f32 virtual = mul(c, -18.1); m: f32[16,1] virtual = reduce_max(x); d: f32 virtual = sub(x, m); e: f32 virtual = exp(d);"
     "s: f32[16,1] = reduce_add(e); ramp: f32 virtual = mul(i, 2e-9); top: f32[16,1] virtual = reduce_max(ramp);"
     "below: f32 virtual = sub(ramp, top); w: f32 virtual = exp(below); t: f32[16,1] = reduce_add(w)"},
    {"columns_held_over_a_strided_input", "x: f32[1024,1024] strides[2,2048]; a: f32[1024]; b: f32[1024]; c: f32[1024]; d: f32[1024];"
     "t: f32 virtual = add(x, a); u: f32 virtual = mul(t, b); v: f32 virtual = add(u, c); y: f32 = mul(v, d)"},
    {"relu_keeps_every_int64", "x: i64[5]; y: i64 = relu_fwd(x, compute=i64); d: i64 = relu_bwd(x, x, compute=i64)",
     "x: 9007199254740993 4611686018427387907 -9007199254740993 7 0"},
    {"batchnorm_inference", NORM("f16[2,9,5,8]", "f32[1,9,1,1]") SAVED("f32[1,9,1,1]")
     "y = batchnorm_inference(x, m, r, w, b)"},
    {"batchnorm_inference_channels_last", NORM("f16[16,64,28,28] nhwc", "f32[1,64,1,1]")
     SAVED("f32[1,64,1,1]")
     "y = batchnorm_inference(x, m, r, w, b)"},
    {"batchnorm_variance", "x: i8[2,16,5,3] nhwc; w: f16[1,16,1,1]; b: f16[1,16,1,1]; eps: f32 runtime; "
     SAVED("f32[1,16,1,1]") "y: f32[2,16,5,3] nhwc = batchnorm_variance(x, m, r, w, b, eps, compute=i32)"},
    {"batchnorm_backward", BACKWARD("f32[3,5,11,13]", "f32[1,5,1,1]") SAVED("f32[1,5,1,1]")
     "dx, dw, db = batchnorm_backward(dy, x, m, r, w)"},
    {"batchnorm_backward_unsaved", BACKWARD("bf16[4,16,9,9] nhwc", "f32[1,16,1,1]")
     "dx, dw, db = batchnorm_backward(dy, x, scale=w)"},
    {"batchnorm_relu_backward", "x: f16[4,8,6,6]; dy: f16[4,8,6,6] nhwc; w: f32[1,8,1,1]; b: f32[1,8,1,1]; "
     SAVED("f32[1,8,1,1]") "y: f32[4,8,6,6] virtual = batchnorm_inference(x, m, r, w, b); g: f32 virtual = "
     "relu_bwd(dy, y); dx: f16[4,8,6,6], dw: f32[1,8,1,1], db: f32[1,8,1,1] = batchnorm_backward(g, x, m, "
     "r, w)"},

    /* Layernorm and RMSNorm. */
    {"layernorm", LAYERNORM("f32[3,11,127]", "f32[127]", "f32[3,11,1]")},
    {"layernorm_two_dims", LAYERNORM("bf16[5,8,128]", "bf16[1,8,128]", "bf16[5,1,1]")},
    {"layernorm_rows_of_1", LAYERNORM("f32[9,1]", "f32[1]", "f32[9,1]")},
    {"layernorm_rows_of_5000", LAYERNORM("f16[3,5000]", "f32[5000]", "f32[3,1]"), .offset_elements = 1},
    {"layernorm_rows_of_70000", LAYERNORM("f32[2,70000]", "f32[70000]", "f32[2,1]")},
    {"layernorm_offset_data", LAYERNORM("f32[6,1025]", "f32[1025]", "f32[6,1]"), "x: 9999 ~ 10001"},
    {"layernorm_transposed", NORM("f64[33,20] strides[1,33]", "f64[1,20]")
     "y = layernorm(x, w, b, eps, dim_count=1, compute=f64)"},
    {"layernorm_backward", BACKWARD("f32[67,129]", "f32[129]") SAVED("f32[67,1]")
     "dx, dw, db = layernorm_backward(dy, x, w, m, r)"},
    {"layernorm_backward_unsaved", BACKWARD("f16[300,4,16]", "f32[1,4,16]")
     "eps: f32 runtime; dx, dw, db = layernorm_backward(dy, x, w, epsilon=eps)"},
    {"layernorm_backward_default_epsilon", BACKWARD("f64[5,9]", "f64[9]")
     "dx, dw, db = layernorm_backward(dy, x, w, compute=f64)", "x: -0.01 ~ 0.01"},
    {"rmsnorm", RMSNORM("f32[17,1023]", "f32[1023]", "f32[17,1]")},
    {"rmsnorm_channels", RMSNORM("f16[2,19,5,8]", "f32[1,19,1,1]", "f32[2,1,5,8]")},
    {"rmsnorm_over_nothing", RMSNORM("f32[5,9]", "f32[1,1]", "f32[5,9]")},
    {"residual_rmsnorm", RESIDUAL("bf16", 9, 4096)},
    {"residual_rmsnorm_1001", RESIDUAL("bf16", 19, 1001)},
    {"residual_rmsnorm_4097", RESIDUAL("f16", 9, 4097)},
    {"residual_rmsnorm_65536", RESIDUAL("bf16", 300, 65536), .needs_gpu = true},
    {"layernorm_backward_6000_rows", LAYERNORM_BACKWARD("bf16", 6000, 64)},
    {"layernorm_backward_3000_rows", LAYERNORM_BACKWARD("f16", 3000, 520)},
    {"layernorm_backward_4097", LAYERNORM_BACKWARD("bf16", 2000, 4097), .needs_gpu = true},
    {"layernorm_backward_4096", LAYERNORM_BACKWARD("bf16", 3000, 4096), .needs_gpu = true},
    {"layernorm_backward_32768", LAYERNORM_BACKWARD("bf16", 700, 32768), .needs_gpu = true},
    {"rmsnorm_backward_6000_rows", RMSNORM_BACKWARD("f32", 6000, 64)},
    {"rmsnorm_backward_3000_rows", RMSNORM_BACKWARD("bf16", 3000, 520)},
    {"rmsnorm_backward_4097", RMSNORM_BACKWARD("f16", 2000, 4097), .needs_gpu = true},
    {"rmsnorm_backward_4096", RMSNORM_BACKWARD("f32", 3000, 4096), .needs_gpu = true},
    {"rmsnorm_backward_32768", RMSNORM_BACKWARD("bf16", 700, 32768), .needs_gpu = true},
    {"rmsnorm_backward", BACKWARD("bf16[130,256]", "f32[256]") "r: f32[130,1]; "
     "dx, dw, db = rmsnorm_backward(dy, x, w, r)"},
    {"rmsnorm_backward_channels", "x: f32[3,7,5,5]; dy: f32[3,7,5,5] nhwc; w: f32[1,7,1,1]; r: f32[3,1,5,5]; "
     "dx: f32[3,7,5,5], dw: f32[1,7,1,1] = rmsnorm_backward(dy, x, w, r)"},

    /* Block scales. */
    {"quantize_mxfp8_edges", "x: f32[5,256]" QUANTIZE("e4m3[5,256]", "e8m0[5,8]", "32"), BLOCK_EDGES},
    {"quantize_nvfp4_edges", "x: f32[5,256]" QUANTIZE("e2m1[5,256]", "e4m3[5,16]", "16"), BLOCK_EDGES},
    {"quantize_128_ragged", "x: bf16[7,300]" QUANTIZE("e5m2[7,300]", "f32[7,3]", "128"),
     .offset_elements = 1},
    {"quantize_odd_blocks", "x: f64[5,45]" QUANTIZE("e2m3[5,45]", "f64[5,7]", "7, compute=f64")},
    {"quantize_columns", "x: f16[2,70,33]"
     QUANTIZE("e2m1[2,70,33] strides[2310,1,70]", "e8m0[2,3,33]", "32, axis=1, transpose=true")},
    {"quantize_rmsnorm", "a: bf16[9,4096]; w: bf16[4096]; x: f32[9,4096] virtual = rmsnorm(a, w, 1e-5)"
     QUANTIZE("e4m3[9,4096]", "e8m0[9,128]", "32")},
    {"quantize_layernorm", "a: f16[11,1000]; w: f32[1000]; b: f32[1000]; "
     "x: f16[11,1000] = layernorm(a, w, b, 1e-5)" QUANTIZE("i4[11,1000]", "bf16[11,63]", "16")},
    {"quantize_matmul", "a: bf16[40,64]; b: bf16[64,96]; x: f32[40,96] virtual = matmul(a, b)"
     QUANTIZE("e4m3fnuz[40,96]", "e8m0[40,3]", "32")},
    {"quantize_and_use_scale", "x: f32[6,96]; k: f32[3]" QUANTIZE("i8[6,96]", "f32[6,3] virtual", "32")
     "; t: f32 = mul(s, k); top: f32[6,1] = reduce_max(s)"},
    {"quantize_dequantize", "x: bf16[9,200]" QUANTIZE("e2m1[9,200] virtual", "e8m0[9,7] virtual", "32")
     DEQUANTIZE("bf16[9,200]", "[32]")},
    {"dequantize_mxfp4", "q: e2m1[9,256]; s: e8m0[9,8]" DEQUANTIZE("bf16[9,256]", "[32]"),
     "q: codes; s: 1 0x1p-100 0x1p100 nan 4 0x1p127 0.5"},
    {"dequantize_tiles", "q: e4m3[2,130,200]; s: f32[2,2,13]" DEQUANTIZE("f16[2,130,200]", "[128,16]"),
     "q: codes", .offset_elements = 3},
    {"dequantize_negative_scale", "q: e3m2[21,9] strides[1,21]; s: i8[5,9]"
     DEQUANTIZE("f32[21,9]", "[5,1], is_negative_scale=true")},
    {"dequantize_quantize", "p: e2m1[5,400]; r: e4m3[5,25]; "
     "x: f32[5,400] virtual = block_scale_dequantize(p, r, block_size=[16])"
     QUANTIZE("e4m3[5,400]", "e8m0[5,4]", "128")},
    {"dequantize_matmul", "q: e4m3[40,128]; s: e8m0[40,4]; p: e2m1[128,72] strides[1,128]; r: e8m0[4,72]"
     DEQUANTIZE("bf16[40,128] virtual", "[32]")
     "; b: bf16[128,72] virtual = block_scale_dequantize(p, r, block_size=[32,1]); "
     "c: f32[40,72] = matmul(y, b)"},

    /* Outputs in the place of inputs. */
    {"in_place", "a: f16[33,65]; b: f16[33,65]; s: f16 = add(a, b); d: f16 = sub(a, b)",
     .in_place = "s=a d=b"},
    {"in_place_beside_transposed", "x: f32[65,33] strides[1,70]; y: f32[65,33] strides[1,70] = exp(x); "
     "z: f32 = neg(x)", .in_place = "y=x"},
    {"in_place_beside_broadcast", "x: f32[300]; y: f32 = add(x, 1); b: f32[40,300]; z: f32 = mul(b, x); "
     "u: f32 = add(b, y)", .in_place = "y=x"},
    {"in_place_beside_reductions", "x: f32[300,70]; y: f32 = mul(x, 2); c: f32[1,70] = reduce_add(x); "
     "r: f32[300,1] = reduce_max(y)", .in_place = "y=x"},
    {"in_place_softmax", SOFTMAX("f32", "[3,20000]", "[3,1]"), .in_place = "y=x"},
    {"in_place_residual_rmsnorm", RESIDUAL("f16", 9, 4097), .in_place = "s=h y=x"},
    {"in_place_running_statistics", RUNNING("f32[16,6,23,23]", "f32[1,6,1,1]", "f32 = 0.25", "f32"),
     .in_place = "nm=pm nv=pv"},
    {"in_place_epilogue", "a: f16[70,40]; b: f16[40,72]; c: f32[70,72]; "
     "t: f32[70,72] virtual = matmul(a, b); "
     "y: f32 = add(t, c)", .in_place = "y=c"},
    {"in_place_beside_matmul", "a: f32[150,40]; b: f32[40,150]; y: f32 = tanh_fwd(a); "
     "c: f32[150,150] = matmul(y, b); "
     "d: f32[150,150] = matmul(a, b)", .in_place = "y=a"},

    /* Matmul. */
    LAYOUTS("matmul_f16_tiles", "f16", 256, 256, 320),
    LAYOUTS("matmul_bf16_tails", "bf16", 129, 67, 71),
    LAYOUTS("matmul_f32", "f32", 65, 132, 100),
    LAYOUTS("matmul_odd_steps", "f32", 77, 83, 499),
    LAYOUTS("matmul_few_rows", "bf16", 3, 531, 203),
    LAYOUTS("matmul_few_columns", "f32", 139, 3, 301),
    {"matmul_long_dots", MATMUL("f32[16,2,1100]", "f32[16,1100,70] strides[77000,1,1100]", "f32[16,2,70]", "f32")},
    {"matmul_f64_dots", MATMUL("f64[1,499]", "f64[499,67] strides[1,499]", "f64[1,67]", "f64")},
    {"matmul_i8_dots", MATMUL("i8[4,333]", "i8[333,35] strides[1,333]", "i32[4,35]", "i32")},
    {"matmul_wide_tiles", MATMUL("f32[4,259,19]", "f32[4,19,263]", "f32[4,259,263]", "f32")},
    {"matmul_odd_in_place", "a: f32[21,30]; b: f32[30,53]; x: f32[21,53]; t: f32[21,53] virtual = matmul(a, b); "
     "y: f32 = add(t, x)", .in_place = "y=x"},
    {"matmul_bf16_tiles", MATMUL("bf16[384,256]", "bf16[256,256] strides[1,256]",
     "bf16[384,256] strides[1,384]", "bf16")},
    {"matmul_aligned_tails", MATMUL("f16[136,72]", "f16[72,200]", "f16[136,200]", "f16")},
    {"matmul_f32_tiles", MATMUL("f32[256,512]", "f32[512,128]", "f32[256,128]", "f32")},
    {"matmul_f64", MATMUL("f64[33,65]", "f64[65,31]", "f64[33,31]", "f64")},
    {"matmul_f16_in_f64", MATMUL("f16[17,64]", "f16[64,24]", "f64[17,24]", "f64")},
    {"matmul_i8", MATMUL("i8[65,128]", "i8[128,72] strides[1,128]", "i32[65,72]", "i32"), "a: -128 ~ 127; "
     "b: -128 ~ 127"},
    {"matmul_u8_i8_in_f32", MATMUL("u8[20,33]", "i8[33,40]", "i8[20,40]", "f32")},
    {"matmul_i32", MATMUL("i32[9,17]", "i32[17,11]", "i32[9,11]", "i32"), "a: -2e9 ~ 2e9"},
    {"matmul_i64", MATMUL("i64[9,17]", "i64[17,11]", "i64[9,11]", "i64"), "a: -9e18 ~ 9e18"},
    {"matmul_b8", MATMUL("b8[19,3]", "b8[3,21]", "b8[19,21]", "b8")},
    {"matmul_f16_bf16", MATMUL("f16[40,48]", "bf16[48,56]", "f32[40,56]", "f32")},
    {"matmul_f16_f32", MATMUL("f16[40,48]", "f32[48,56]", "f32[40,56]", "f32")},
    {"matmul_of_ones", MATMUL("f16[1,1]", "f16[1,1]", "f16[1,1]", "f32")},
    {"matmul_outer_product", MATMUL("f16[70,1]", "f16[1,130]", "f32[70,130]", "f32")},
    {"matmul_one_row", MATMUL("bf16[1,1024]", "bf16[1024,257] strides[1,1024]", "f32[1,257]", "f32")},
    {"matmul_one_column", MATMUL("f32[257,129]", "f32[129,1]", "f32[257,1]", "f32")},
    {"matmul_deep", MATMUL("f16[16,5000]", "f16[5000,24]", "f32[16,24]", "f32"), "a: 0 ~ 1; b: 0 ~ 1"},
    {"matmul_nan_stays_put", MATMUL("f16[5,9]", "f16[9,7]", "f32[5,7]", "f32"),
     "a: 1 2 3 4 5 6 7 8 9 nan 1 2 3 4 5 6 7 8 9 1 2 3 4 5 6 7 8 inf"},
    {"matmul_padded", MATMUL("f16[64,40] strides[48,1]", "f16[40,64] strides[131,2]",
     "f16[64,64] strides[65,1]", "f32")},
    {"matmul_stride_0", MATMUL("f16[33,32] strides[0,1]", "f16[32,40] strides[0,1]", "f32[33,40]", "f32")},
    {"matmul_offset", MATMUL("f16[128,64]", "f16[64,128]", "f16[128,128]", "f32"), .offset_elements = 1},
    {"matmul_batches", MATMUL("f16[3,33,64]", "f16[3,64,40]", "f16[3,33,40]", "f32")},
    {"matmul_shared_weights", MATMUL("bf16[5,24,64]", "bf16[1,64,72]", "bf16[5,24,72]", "f32")},
    {"matmul_divisible_batches",
     MATMUL("f16[2,6,17,32]", "f16[4,2,32,24]", "f32[4,6,17,24] strides[2448,24,144,1]", "f32")},
    {"matmul_rank_8", MATMUL("f32[2,1,2,1,4,1,5,7]", "f32[1,3,2,1,2,2,7,3]", "f32[2,3,2,1,4,2,5,3]", "f32")},
    {"matmul_bias_gelu", "a: bf16[256,128]; b: bf16[128,256] strides[1,128]; bias: bf16[256]; "
     "t: f32[256,256] virtual = "
     "matmul(a, b); u: f32 virtual = add(t, bias); y: bf16 = gelu_fwd(u)"},
    {"matmul_epilogue_outputs", "a: f16[67,40]; b: f16[40,70]; s: f32[67,1]; k: f32 runtime; "
     "t: f16[67,70] virtual = "
     "matmul(a, b); u: f32 = mul(t, s); i: i32 virtual = gen_index(t, axis=1); v: f32 virtual = mul(i, k); "
     "y: b8[67,70] strides[1,67] = cmp_gt(u, v)"},
    /* These prologues do not map 0 to 0, so a tail must be zeroed after them. */
    {"matmul_prologues", "x: f32[70,45]; w: i8[45,66]; s: f16[66]; a: f16 virtual = exp(x); "
     "b: f16 virtual = add(w, s); "
     "c: f32[70,66] = matmul(a, b)"},
    {"matmul_prologue_divisible_batches", "a: f16[4,32,64]; x: f16[2,64,32]; s: f32[2,1,1]; "
     "b: f16 virtual = add(x, s); "
     "t: f32[4,32,32] virtual = matmul(a, b); y: f16 = relu_fwd(t)"},
    {"matmul_chain", "x: f16[33,64]; w: f32[64]; u: f16[64,48]; v: f16[48,64]; "
     "n: f16[33,64] virtual = rmsnorm(x, w, 1e-5); "
     "h: f16[33,48] virtual = matmul(n, u); g: f16 virtual = swish_fwd(h); "
     "o: f32[33,64] virtual = matmul(g, v); "
     "y: f32 = add(o, x); top: f32[33,1] = reduce_max(o)"},
    {"matmul_split_depth", MATMUL("bf16[2,9,40000]", "bf16[2,40000,40] strides[1600000,1,40000]", "bf16[2,9,40]",
     "f32"), "a: 0 ~ 1; b: 0 ~ 1"},
    {"matmul_split_depth_gated", "x: bf16[4,6000]; w: f32[6000]; g: bf16[6000,72]; u: bf16[6000,72]; "
     "n: bf16[4,6000] virtual = rmsnorm(x, w, 1e-5); s: f32[4,72] virtual = matmul(n, g); "
     "t: f32[4,72] virtual = matmul(n, u); r: f32 virtual = relu_fwd(s); y: bf16 = mul(r, t)"},
    {"matmul_three_share_an_operand", "x: f16[70,64]; a: f16[64,96]; b: f16[64,96]; c: f16[64,96]; "
     "q: f16[70,96] = matmul(x, a); k: f16[70,96] = matmul(x, b); v: f32[70,96] = matmul(x, c)"},
    {"matmul_heads", MATMUL("f16[2,3,130,64] strides[24960,64,192,1]", "f16[2,3,64,136] strides[26112,64,1,192]",
     "f16[2,3,130,136]", "f32")},
    {"matmul_shared_left", MATMUL("f16[1,72,64]", "f16[3,64,136]", "f16[3,72,136]", "f32")},
    {"matmul_long_row_norm", "a: bf16[200,64]; b: bf16[64,760] strides[1,64]; x: bf16[200,760]; g: bf16[760]; "
     "h: bf16[760]; t: f32[200,760] virtual = matmul(a, b); u: bf16 = add(t, x); "
     "y: bf16[200,760] = layernorm(u, g, h, 1e-5)", .in_place = "u=x", .offset_elements = 1,
     .tries_all_offsets = true},
    {"matmul_norm_and_quantize", "a: bf16[150,64]; b: bf16[64,256]; g: bf16[256]; "
     "t: f32[150,256] virtual = matmul(a, b); x: f32[150,256] virtual = rmsnorm(t, g, 1e-5)"
     QUANTIZE("e4m3[150,256]", "e8m0[150,8]", "32")},
    {"matmul_column_moments", "a: f16[600,32]; b: f16[32,72]; t: f32[600,72] virtual = matmul(a, b); "
     "x: f32 virtual = add(t, 1000); w: f32[1,72]; h: f32[1,72]; "
     "y: f16[600,72], m: f32[1,72], r: f32[1,72] = batchnorm(x, w, h, 1e-5)"},
    {"matmul_scaled_operands", "p: e4m3[40,128]; r: e8m0[40,4]; q: e2m1[128,64] strides[1,128]; s: e4m3[8,64]; "
     "a: f32[40,128] virtual = block_scale_dequantize(p, r, block_size=[32]); "
     "b: f32[128,64] virtual = block_scale_dequantize(q, s, block_size=[16,1]); "
     "x: f32[40,64] virtual = matmul(a, b); y: e4m3[40,64], z: e8m0[40,2] = block_scale_quantize(x, block_size=32)"},
    /* A float result keeps the small terms that an FP8 instruction would drop beside the first. */
    {"matmul_fp8_to_float", MATMUL("e4m3[8,128]", "e4m3[128,16] strides[1,128]", "f32[8,16]", "f32"),
     "a: 448 0.125*127; b: 448*16 1*2032"},
    {"matmul_fp8", MATMUL("e4m3[300,1040]", "e4m3[1040,144] strides[1,1040]", "bf16[300,144]", "f32"),
     "a: 0 ~ 1; b: 0 ~ 1"},
    {"matmul_many_tiles", "a: bf16[4200,200]; b: bf16[200,2056] strides[1,200]; h: bf16[2056]; "
     "x: bf16[4200,2056]; t: f32[4200,2056] virtual = matmul(a, b); u: f32 virtual = add(t, h); "
     "y: bf16 = add(u, x)", .in_place = "y=x", .needs_gpu = true},
    {"matmul_repacked", MATMUL("f16[1501,1001] strides[1,1501]", "f16[1001,699]", "f16[1501,699]", "f32"),
     .needs_gpu = true},
    /* On Hopper: an operand that stays in shared memory. The first is replaced for each batch. */
    {"matmul_keeps_b", "a: f16[3,35001,72]; b: f16[3,72,40]; c: f32[3,1,40]; "
     "t: f32[3,35001,40] virtual = matmul(a, b); y: f16 = add(t, c)", .needs_gpu = true},
    {"matmul_keeps_two_bs", "a: bf16[40000,24]; b: bf16[24,200] strides[1,24]; c: bf16[24,200] strides[1,24]; "
     "t: f32[40000,200] virtual = matmul(a, b); u: f32[40000,200] virtual = matmul(a, c); y: bf16 = mul(t, u)",
     .needs_gpu = true},
    {"matmul_keeps_a", "a: f16[1,140,88]; b: f16[45,88,1000]; c: f32[1,140,1]; "
     "t: f32[45,140,1000] virtual = matmul(a, b); y: f16 = add(t, c)", .needs_gpu = true},
    {"matmul_keeps_a_few_rows", MATMUL("bf16[9,136]", "bf16[136,80000]", "f32[9,80000]", "f32"), .needs_gpu = true},
    /* And totals that cross a cluster, the last for teams that each have two blocks of rows. */
    {"matmul_layernorm_in_clusters", "a: bf16[11400,256]; b: bf16[256,712] strides[1,256]; s: bf16[11400,712]; "
     "t: f32[11400,712] virtual = matmul(a, b); u: f32 virtual = add(t, s); g: bf16[1,712]; h: bf16[1,712]; "
     "mean: f32[11400,1]; r: f32[11400,1]; y: bf16[11400,712], mean, r = layernorm(u, g, h, 1e-2, dim_count=1)",
     .needs_gpu = true},
    {"matmul_two_totals_in_teams", "a: f16[11400,128]; b: f16[128,384] strides[1,128]; t: f32[11400,384] virtual = matmul(a, b); "
     "p: f32[11400,1] virtual = reduce_max(t); d: f32 virtual = sub(t, p); q: f32[11400,1] virtual = reduce_amax(d); "
     "y: f16 = mul(d, q)", .needs_gpu = true},
};
/* clang-format on */

const int general_case_count = sizeof general_cases / sizeof general_cases[0];
