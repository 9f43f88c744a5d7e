/* Attention: each attribute, type and layout, the shapes of decoding, and the same spelled out in matmuls. */
#include "tests/numerics/cases.h"

/* clang-format off */
/* The sizes are batches, heads, heads of K and V, queries, keys, and the head sizes of Q and of V. */
#define DIMS(b, h, s, d) "[" #b "," #h "," #s "," #d "] "
#define OPERANDS(T, layout, b, h, g, sq, skv, d, dv) \
    "q: " T DIMS(b, h, sq, d) layout "; k: " T DIMS(b, g, skv, d) layout "; v: " T DIMS(b, g, skv, dv) layout "; "
#define GRADIENTS(T, layout, b, h, g, sq, skv, d, dv) \
    "do: " T DIMS(b, h, sq, dv) layout "; dq: " T DIMS(b, h, sq, d) layout "; " \
    "dk: " T DIMS(b, g, skv, d) layout "; dv: " T DIMS(b, g, skv, dv) layout "; "
#define RESULTS(T, traits, b, h, g, sq, skv, d, dv) \
    "o: " T DIMS(b, h, sq, dv) traits "; stats: f32" DIMS(b, h, sq, 1) "; "
#define GIVEN(T, layout, b, h, g, sq, skv, d, dv) \
    "given_o: " T DIMS(b, h, sq, dv) layout "; given_stats: f32" DIMS(b, h, sq, 1) "; "

#define FORWARD_NODE(fields) "o, stats = sdpa(q, k, v, " fields "); "
#define CHAINED_NODES(fields) FORWARD_NODE(fields) "dq, dk, dv = sdpa_backward(q, k, v, o, do, stats, " fields ")"
#define GIVEN_NODE(outputs, fields) outputs " = sdpa_backward(q, k, v, given_o, do, given_stats, " fields ")"

#define FORWARD(T, layout, fields, ...) \
    OPERANDS(T, layout, __VA_ARGS__) RESULTS(T, layout, __VA_ARGS__) FORWARD_NODE(fields)
#define TRAINING(T, layout, fields, ...) \
    OPERANDS(T, layout, __VA_ARGS__) RESULTS(T, layout, __VA_ARGS__) GRADIENTS(T, layout, __VA_ARGS__) \
    CHAINED_NODES(fields)
/* Gradients inherit the tolerance of a computed O, which is wide in 16 bits. Seeded O and stats have none. */
#define BACKWARD_TENSORS(T, layout, ...) \
    OPERANDS(T, layout, __VA_ARGS__) GIVEN(T, layout, __VA_ARGS__) GRADIENTS(T, layout, __VA_ARGS__)
#define APART(T, layout, fields, ...) \
    BACKWARD_TENSORS(T, layout, __VA_ARGS__) RESULTS(T, layout, __VA_ARGS__) FORWARD_NODE(fields) \
    GIVEN_NODE("dq, dk, dv", fields)
#define BIAS_GRADIENT(T, bias, fields, ...) \
    BACKWARD_TENSORS(T, "", __VA_ARGS__) "bias: " bias "; dbias: " bias "; " \
    GIVEN_NODE("dq, dk, dv, dbias", "attn_mask=bias, " fields)
#define ANOTHER_DBIAS(name, dims) \
    GIVEN_NODE("dq_" #name ": f16[2,2,140,16], dk_" #name ": f16[2,2,150,16], dv_" #name ": f16[2,2,150,16], " \
               #name ": f32" dims, PADDED) "; "

#define PLAIN "compute=f32"
#define CAUSAL "causal_mask=true"
#define LOWER_CORNER "causal_mask_bottom_right=true"
#define LENGTHS(b) "lq: i32[" #b ",1,1,1]; lk: i32[" #b ",1,1,1]; "
#define PADDED "seq_len_q=lq, seq_len_kv=lk"
#define SEEDED(p) "seed=seed, offset=offset, dropout_probability=" #p
#define PAGED "page_table_k=pages, page_table_v=pages, " PADDED
#define FP8_SCALES "rq: f32[1]; rk: f32[1]; rv: f32[1]; rs: f32[1]; ss: f32[1]; so: f32[1]; "
#define FP8_NODE(fields) \
    "o, stats, _, _, _, amax_s: f32[1], amax_o: f32[1,1,1,1] = sdpa(q, k, v, descale_q=rq, descale_k=rk, " \
    "descale_v=rv, descale_s=rs, scale_s=ss, scale_o=so, " fields ")"
/* Two heads of 64, and offsets that count tokens. */
#define RAGGED(T, b, sq, skv) \
    LENGTHS(b) "q: " T DIMS(b, 2, sq, 64) "bshd ragged tq*128; o: " T DIMS(b, 2, sq, 64) "bshd ragged tq*128; " \
    "do: " T DIMS(b, 2, sq, 64) "bshd ragged tq*128; dq: " T DIMS(b, 2, sq, 64) "bshd ragged tq*128; " \
    "stats: f32" DIMS(b, 2, sq, 1) "bshd ragged tq*2; " \
    "k: " T DIMS(b, 1, skv, 64) "ragged tk*64; v: " T DIMS(b, 1, skv, 64) "ragged tk*64; " \
    "dk: " T DIMS(b, 1, skv, 64) "ragged tk*64; dv: " T DIMS(b, 1, skv, 64) "ragged tk*64; "

/* SCORES gives s, and SOFTMAX takes x. `rows` is the dims of the scores, with 1 in place of the keys. */
#define SCORES(S, scores) "s: " S scores " virtual = matmul(q, kt); "
#define SOFTMAX(S, P, rows) \
    "m: " S rows " virtual = reduce_max(x); d: " S " virtual = sub(x, m); e: " S " virtual = exp(d); " \
    "z: " S rows " virtual = reduce_add(e); p: " P " virtual = div(e, z); o = matmul(p, v)"
#define SCALED(S) "x: " S " virtual = mul(s, 0.25); "
#define BELOW_DIAGONAL(row_axis, column_axis) \
    "i: i32 virtual = gen_index(s, axis=" #row_axis ", compute=i32); " \
    "j: i32 virtual = gen_index(s, axis=" #column_axis ", compute=i32); " \
    "keep: b8 virtual = cmp_ge(i, j, compute=i32); x: f32 virtual = binary_select(t, -inf, keep); "

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
const numerics_case attention_cases[] = {
    /* Types and head sizes. */
    {"attention_f16", TRAINING("f16", "", PLAIN, 2, 2, 2, 70, 133, 64, 64)},
    {"attention_bf16_causal", APART("bf16", "bshd", CAUSAL, 1, 2, 2, 150, 150, 128, 128)},
    {"attention_f32", TRAINING("f32", "", "attn_scale_value=0.125", 2, 2, 1, 45, 77, 40, 40)},
    {"attention_f64", OPERANDS("f64", "", 1, 2, 1, 37, 50, 20, 24) GRADIENTS("f64", "", 1, 2, 1, 37, 50, 20, 24)
     "o: f64[1,2,37,24] virtual; stats: f64[1,2,37,1] virtual; " CHAINED_NODES("compute=f64, " LOWER_CORNER)},
    {"attention_heads_of_1", TRAINING("f16", "", PLAIN, 3, 2, 2, 33, 47, 1, 1)},
    {"attention_heads_of_256", APART("f16", "", CAUSAL, 1, 1, 1, 70, 70, 256, 256)},
    {"attention_heads_of_192_and_128", APART("bf16", "bshd", PLAIN, 1, 2, 1, 40, 75, 192, 128)},
    {"attention_of_mixed_types", "q: f16[1,4,35,32]; k: bf16[1,2,66,32]; v: e4m3[1,1,66,48]; o: f32[1,4,35,48]; "
     "stats: f32[1,4,35,1]; do: f16[1,4,35,48]; dq: f32[1,4,35,32]; dk: f16[1,2,66,32]; dv: bf16[1,1,66,48]; "
     CHAINED_NODES(PLAIN)},
    {"attention_fp8", FP8_SCALES OPERANDS("e4m3", "", 1, 2, 1, 70, 140, 128, 128)
     RESULTS("e4m3", "", 1, 2, 1, 70, 140, 128, 128) FP8_NODE(CAUSAL), "so: 64"},
    {"attention_fp8_padded", FP8_SCALES LENGTHS(3) "q: e4m3fnuz[3,2,40,64]; k: e5m2[3,2,90,64]; "
     "v: e5m2fnuz[3,1,90,64]; o: bf16[3,2,40,64]; stats: f32[3,2,40,1]; " FP8_NODE(PADDED),
     "lq: 33 40 7; lk: 90 0 41; rv: -1.5"},

    /* Layouts. */
    {"attention_interleaved", TRAINING("f16", "strides[28800,96,576,1]", CAUSAL, 2, 2, 2, 50, 50, 96, 96)},
    {"attention_heads_not_innermost", APART("f16", "strides[5120,2560,1,64]", PLAIN, 1, 2, 2, 45, 61, 40, 24)},
    {"attention_offset", "bias: f16[40,72]; " APART("f16", "", "attn_mask=bias", 1, 2, 1, 40, 72, 64, 64),
     .offset_elements = 1},

    /* Scales and bands. */
    {"attention_scale_tensor", "c: f32[1,1,1,1]; " APART("f16", "", "scale=c", 1, 2, 2, 33, 70, 20, 20), "c: -0.25"},
    {"attention_scale_outranked", "c: f32 runtime; "
     FORWARD("f16", "", "scale=c, attn_scale_value=0, " CAUSAL, 1, 1, 1, 40, 40, 32, 32)},
    {"attention_window", APART("f16", "", "left_bound=37, right_bound=0", 1, 1, 1, 200, 200, 64, 64)},
    {"attention_band_from_the_end", APART("bf16", "", "left_bound=9, right_bound=20, diagonal_alignment=bottom_right",
     1, 2, 1, 70, 170, 32, 32)},
    {"attention_left_bound_alone", TRAINING("f32", "", "left_bound=0, right_bound=-1", 1, 1, 1, 90, 50, 16, 16)},
    {"attention_more_queries_than_keys", TRAINING("f16", "", "right_bound=3, " LOWER_CORNER, 1, 2, 2, 8, 4, 64, 64)},
    {"attention_alibi", APART("f16", "", "alibi_mask=true, " CAUSAL, 1, 6, 2, 70, 70, 32, 32)},
    {"attention_large_logits", TRAINING("f32", "", "attn_scale_value=1", 1, 1, 1, 40, 150, 32, 32), "q: -40 ~ 40"},
    {"attention_rising_logits", FORWARD("f16", "", "attn_scale_value=1", 1, 1, 1, 33, 300, 16, 16),
     "q: 0 ~ 2; k: -12>12*4800"},

    /* Masks and lengths. */
    {"attention_boolean_mask", "mask: b8[2,1,40,67]; " APART("f16", "", "attn_mask=mask", 2, 2, 2, 40, 67, 64, 64),
     "mask: 0*67 1 0 1 1 0 0*130 1*9"},
    {"attention_masked_by_infinity", "bias: f32[33,140]; " TRAINING("f32", "", "attn_mask=bias", 1, 1, 1, 33, 140, 16, 16),
     "bias: -inf*270 -2>2*150 0 -inf 1"},
    {"attention_partly_masked_by_lowest", "bias: f32[1,1,1,150]; "
     TRAINING("f16", "", "attn_mask=bias", 1, 2, 2, 33, 150, 32, 32), "bias: -0x1.FFFFFEp127*131 0*15"},
    {"attention_rows_masked_by_lowest", "bias: f32[40,70]; " FORWARD("f16", "", "attn_mask=bias", 1, 2, 2, 40, 70, 32, 32),
     "bias: -0x1.FFFFFEp127*170 0*110"},
    {"attention_with_nan_logits", "bias: f32[70,140]; " OPERANDS("f16", "", 1, 1, 1, 70, 140, 16, 16)
     "o: f16[1,1,70,16] = sdpa(q, k, v, attn_mask=bias)", "bias: nan 0*500 inf 1*700"},
    {"attention_lengths", LENGTHS(5) APART("f16", "bshd", "padding_mask=true, " PADDED, 5, 1, 1, 70, 135, 64, 64),
     "lq: 70 -3 33 1000 9; lk: 129 50 0 1000 1"},
    {"attention_lengths_from_the_end", LENGTHS(3) "bias: f32[3,1,60,90]; "
     TRAINING("f32", "", "attn_mask=bias, left_bound=30, " LOWER_CORNER ", " PADDED, 3, 2, 1, 60, 90, 24, 24),
     "lq: 60 17 50; lk: 41 90 50"},
    {"attention_block_mask", "blocks: u8[1,2,2,2]; " FORWARD("f16", "", "block_mask=blocks", 1, 2, 1, 131, 1100, 16, 16),
     "blocks: 0x12 1 0x81 0xFE 0 0 0xE4 0xFF"},
    {"attention_sink", LENGTHS(2) "sink: f32[1,4,1,1]; " OPERANDS("bf16", "", 2, 4, 2, 40, 70, 64, 64)
     RESULTS("bf16", "", 2, 4, 2, 40, 70, 64, 64) "o, stats, top: f32[2,4,40,1], sum: f32[2,4,40,1] = "
     "sdpa(q, k, v, sink_token=sink, generate_stats=true, " LOWER_CORNER ", " PADDED ")",
     "sink: 3 -2 40 0.5; lq: 40 29; lk: 70 11"},
    {"attention_max_and_sum", OPERANDS("f32", "", 1, 2, 2, 50, 35, 32, 32) "o: f32[1,2,50,32], _, top: f32[1,2,50,1], "
     "sum: f32[1,2,50,1] = sdpa(q, k, v, implementation=unified, " LOWER_CORNER ")"},

    /* Dropout. */
    {"attention_dropout", "seed: i64[1]; offset: i64[1]; " APART("f16", "", SEEDED(0.3), 2, 2, 1, 45, 75, 64, 64)},
    {"attention_dropout_dump", LENGTHS(2) "seed: i32 = -7; offset: i32 runtime; " OPERANDS("f32", "", 2, 2, 2, 35, 50, 16, 16)
     "o: f32[2,2,35,16], _, _, _, dump: f32[2,2,35,50] = sdpa(q, k, v, " SEEDED(0.5) ", " CAUSAL ", " PADDED ")",
     "offset: -2; lq: 35 20; lk: 31 50"},
    {"attention_dropout_mask", LENGTHS(2) "keep: f32[2,1,40,70]; c: f32[1]; inverse: f32[1]; "
     BACKWARD_TENSORS("bf16", "", 2, 2, 2, 40, 70, 32, 32) RESULTS("bf16", "", 2, 2, 2, 40, 70, 32, 32)
     FORWARD_NODE("dropout_mask=keep, dropout_scale=c, " PADDED)
     GIVEN_NODE("dq, dk, dv", "dropout_mask=keep, dropout_scale=c, dropout_scale_inv=inverse, " PADDED),
     "lq: 40 21; lk: 37 70"},
    {"attention_drops_everything", "seed: i64 = 1; offset: i64 = 0; " FORWARD("f16", "", SEEDED(1), 1, 1, 1, 30, 30, 16, 16)},

    /* Ragged and paged tensors. */
    {"attention_ragged", "tq: i32[5]; tk: i64[5,1,1,1]; " RAGGED("f16", 4, 70, 90) CHAINED_NODES(LOWER_CORNER ", " PADDED),
     "lq: 33 0 70 5; lk: 90 12 71 0"},
    {"attention_ragged_out_of_order", "at: i64[4]; " LENGTHS(3)
     APART("f32", "strides[0,20,40,1] ragged at", PADDED, 3, 2, 2, 40, 40, 20, 20),
     "at: 3000 4 1400 0; lq: 40 31 9; lk: 17 33 40"},
    {"attention_paged", LENGTHS(2) "pages: i32[2,1,9,1]; q: f16[2,2,50,64]; k: f16[20,1,16,64]; v: f16[20,1,16,64]; "
     RESULTS("f16", "", 2, 2, 1, 50, 0, 64, 64) FORWARD_NODE("max_seq_len_kv=140, " LOWER_CORNER ", " PAGED),
     "lq: 50 20; lk: 144 37; pages: 7 19 3 0 12 5 99 8 1 -4 11 2 2000000000*6"},
    {"attention_paged_apart", LENGTHS(2) "kp: i32[2,1,20,1]; vp: i32[2,1,3,1]; bias: f32[2,1,1,90]; q: bf16[2,2,33,32]; "
     "k: bf16[45,2,5,32] bshd; v: bf16[7,1,48,40]; " RESULTS("bf16", "", 2, 2, 1, 33, 0, 32, 40)
     FORWARD_NODE("page_table_k=kp, page_table_v=vp, attn_mask=bias, " PADDED), "lq: 33; lk: 100 52"},

    /* Decoding. */
    {"decode", FORWARD("f16", "", "mma_core_mode=half", 1, 8, 2, 1, 2100, 64, 64)},
    {"decode_with_lengths_and_sink", LENGTHS(3) "sink: f32[1,4,1,1]; "
     FORWARD("bf16", "bshd", "sink_token=sink, " LOWER_CORNER ", " PADDED, 3, 4, 1, 3, 1500, 64, 64),
     "lq: 3 2 3; lk: 1500 70 0; sink: 7 0 -3 5"},
    {"decode_paged", LENGTHS(2) "pages: i32[2,1,40,1]; q: f16[2,4,1,128]; k: f16[83,1,32,128]; v: f16[83,1,32,128]; "
     RESULTS("f16", "", 2, 4, 1, 1, 0, 128, 128) FORWARD_NODE("left_bound=900, " LOWER_CORNER ", " PAGED),
     "lq: 1; lk: 1270 333"},
    {"decode_fp8", FP8_SCALES "bias: f32[1,4,1,1000]; q: f16[1,4,2,64]; k: e4m3[1,2,1000,64]; v: e4m3[1,2,1000,64]; "
     RESULTS("f16", "", 1, 4, 2, 2, 1000, 64, 64) FP8_NODE("attn_mask=bias")},

    /* The gradient of the bias. */
    {"dbias_whole", LENGTHS(2) BIAS_GRADIENT("f16", "f32[2,2,40,70]", CAUSAL ", " PADDED, 2, 2, 1, 40, 70, 32, 32),
     "lq: 40 13; lk: 29 70"},
    {"dbias_over_batches", BIAS_GRADIENT("bf16", "bf16[1,2,35,50]", PLAIN, 5, 2, 2, 35, 50, 32, 32)},
    {"dbias_over_heads", BIAS_GRADIENT("f32", "f32[2,1,35,50]", "left_bound=7", 2, 9, 3, 35, 50, 16, 16)},
    {"dbias_over_planes", LENGTHS(2) BIAS_GRADIENT("f16", "f32[140,150]", PADDED, 2, 2, 2, 140, 150, 16, 16),
     "lq: 135 60; lk: 70 145"},
    {"dbias_over_queries", LENGTHS(2) BIAS_GRADIENT("f16", "f32[2,1,1,150]", PADDED, 2, 2, 1, 140, 150, 16, 16),
     "lq: 140 131; lk: 133 20"},
    {"dbias_over_keys", BIAS_GRADIENT("f16", "f32[2,133,1]", CAUSAL, 2, 2, 2, 133, 140, 16, 16)},
    {"dbias_over_all", "seed: i64[1]; offset: i64[1]; " BIAS_GRADIENT("f32", "f32[1]", SEEDED(0.1), 2, 1, 1, 33, 40, 16, 16)},

    /* Among other nodes. */
    {"attention_of_computed_operands", "x: f16[1,1,50,32]; wq: f16[1,2,32,32]; y: f32[1,2,70,32]; w: i8[1,2,70,32]; "
     "q: f16[1,2,50,32] virtual = matmul(x, wq); k: f16 virtual = tanh_fwd(y); v: f16 virtual = mul(w, 0.125); "
     "o: f16[1,2,50,32] virtual = sdpa(q, k, v); gate: f16[1,2,50,32]; g: f32 virtual = sigmoid_fwd(gate); "
     "gated: f16[1,2,50,32] bshd = mul(o, g); top: f32[1,2,50,1] = reduce_amax(o)"},
    {"attention_of_computed_masks", "past: i32[2,1,1,1]; lq: i32[2,1,1,1]; lk: i32 virtual = add(past, lq, compute=i32); "
     "a: i32[2,1,40,1]; b: i32[2,1,1,70]; mask: b8 virtual = cmp_le(a, b, compute=i32); "
     OPERANDS("f32", "", 2, 2, 2, 40, 70, 16, 16) GRADIENTS("f32", "", 2, 2, 2, 40, 70, 16, 16)
     "o: f32[2,2,40,16] virtual; stats: f32[2,2,40,1] virtual; y: f16 = relu_fwd(o); half_dq: f16 = mul(dq, 0.5); "
     CHAINED_NODES("attn_mask=mask, " PADDED), "past: 30 4; lq: 40 19"},

    /* Spelled out. */
    {"spelled_in_f32", "q: f32[45,24]; kt: f32[24,70]; v: f32[70,40]; o: f32[45,40]; "
     SCORES("f32", "[45,70]") SCALED("f32") SOFTMAX("f32", "f32", "[45,1]")},
    {"spelled_with_f32_probabilities", "q: f16[3,40,32]; kt: f16[3,32,90] strides[2880,1,32]; v: f16[3,90,32]; "
     "o: f32[3,40,32]; bias: f32[40,90]; " SCORES("f32", "[3,40,90]") "x: f32 virtual = add(s, bias); "
     SOFTMAX("f32", "f32", "[3,40,1]")},
    {"spelled_with_soft_cap", "q: f16[1,2,140,64]; kt: f16[1,2,64,140] strides[17920,8960,1,64]; v: f16[1,2,140,64]; "
     "o: f16[1,2,140,64]; " SCORES("f32", "[1,2,140,140]") "a: f32 virtual = mul(s, 0.125); "
     "c: f32 virtual = tanh_fwd(a); t: f32 virtual = mul(c, 5); " BELOW_DIAGONAL(2, 3)
     SOFTMAX("f32", "f16", "[1,2,140,1]")},
    {"spelled_in_16_bits", "q: bf16[2,2,35,32]; kt: bf16[2,2,32,60]; v: bf16[2,2,60,32]; o: bf16[2,2,35,32]; "
     SCORES("bf16", "[2,2,35,60]") SCALED("bf16") SOFTMAX("bf16", "bf16", "[2,2,35,1]")},
    {"spelled_with_groups", "q: bf16[2,2,2,33,32]; kt: bf16[2,2,1,32,50] strides[3200,1600,1600,1,32]; "
     "v: bf16[2,2,1,50,48]; o: bf16[2,2,2,33,48]; bias: f32[2,1,1,1,50]; " SCORES("f32", "[2,2,2,33,50]")
     "t: f32 virtual = add(s, bias); " BELOW_DIAGONAL(3, 4) SOFTMAX("f32", "bf16", "[2,2,2,33,1]")},

    /* The first ones have more tiles than a GPU has processors. */
    {"attention_many_tiles", APART("f16", "", PLAIN, 3, 15, 15, 300, 300, 64, 64), .needs_gpu = true},
    {"attention_many_tiles_causal", APART("bf16", "bshd", CAUSAL, 2, 24, 6, 330, 330, 128, 128), .needs_gpu = true},
    {"attention_many_tiles_window", APART("f16", "bshd", "left_bound=100, " CAUSAL, 2, 8, 2, 1100, 1100, 128, 128),
     .needs_gpu = true},
    {"attention_many_tiles_of_256", FORWARD("bf16", "", CAUSAL, 2, 24, 8, 300, 300, 256, 256), .needs_gpu = true},
    {"attention_many_tiles_padded", LENGTHS(6) APART("bf16", "", LOWER_CORNER ", " PADDED, 6, 6, 3, 500, 640, 64, 64),
     "lq: 500 129 0 384 257 40; lk: 640 513 77 200 0 639", .needs_gpu = true},
    {"attention_many_tiles_paired", APART("f16", "", CAUSAL, 10, 16, 16, 260, 260, 16, 16), .needs_gpu = true},
    {"attention_many_tiles_of_four_teams", LENGTHS(10) FORWARD("bf16", "bshd", PADDED, 10, 20, 5, 250, 200, 64, 48),
     .needs_gpu = true},
    {"attention_many_tiles_in_packs_of_7", LENGTHS(20) FORWARD("bf16", "bshd", LOWER_CORNER ", " PADDED, 20, 56, 8, 3, 300, 64, 64),
     .needs_gpu = true},
    {"attention_many_tiles_in_packs_of_8", FORWARD("f16", "", LOWER_CORNER, 8, 48, 6, 50, 140, 72, 128), .needs_gpu = true},
    {"attention_many_tiles_in_packs_of_71", FORWARD("f16", "", PLAIN, 140, 71, 1, 1, 40, 32, 32), .needs_gpu = true},
    {"attention_many_tiles_of_one_team", LENGTHS(24) APART("f16", "", CAUSAL ", " PADDED, 24, 24, 24, 64, 60, 32, 32),
     "lq: 64 0 33 64 1; lk: 60 17 0 1 59 60 31", .needs_gpu = true},
    {"attention_many_tiles_block_mask", LENGTHS(4) "blocks: u8[4,24,3,1]; "
     FORWARD("f16", "", "block_mask=blocks, " PADDED, 4, 24, 6, 300, 400, 32, 32),
     "blocks: 15 0 8 1 0 0 5 10 4 2 9; lq: 300 129 300 256; lk: 400 385 130 300", .needs_gpu = true},
    {"attention_many_tiles_ragged", "tq: i32[18]; tk: i32[18]; " RAGGED("f16", 17, 512, 512)
     CHAINED_NODES(CAUSAL ", " PADDED), .needs_gpu = true},
    {"attention_long", TRAINING("f16", "bshd", PLAIN, 1, 2, 1, 1024, 1024, 128, 128), .needs_gpu = true},
    {"attention_long_of_256", APART("f16", "", "left_bound=300, right_bound=70, diagonal_alignment=bottom_right",
     1, 2, 2, 520, 900, 256, 256), .needs_gpu = true},
    {"attention_long_with_dropout", "seed: i64[1]; offset: i64[1]; bias: bf16[1,4,600,704]; "
     APART("bf16", "", "attn_mask=bias, " SEEDED(0.1), 1, 4, 4, 600, 704, 64, 64), .needs_gpu = true},
    {"attention_long_of_192_and_128", APART("bf16", "bshd", CAUSAL, 1, 3, 3, 777, 777, 192, 128), .needs_gpu = true},
    {"attention_past_32_bits", "q: f16[3,1,70,64]; k: f16[3,1,90,64] strides[1073741824,64,64,1]; v: f16[3,1,90,64]; "
     RESULTS("f16", "", 3, 1, 1, 70, 90, 64, 64) "do: f16[3,1,70,64]; dq: f16[3,1,70,64]; dk: f16[3,1,90,64]; "
     "dv: f16[3,1,90,64]; " CHAINED_NODES(PLAIN), .needs_gpu = true},
    /* Small, but too many kernels for the simulators. Each name lists the axes that remain. */
    {"dbias_in_the_other_shapes", LENGTHS(2) OPERANDS("f16", "", 2, 2, 2, 140, 150, 16, 16)
     GIVEN("f16", "", 2, 2, 2, 140, 150, 16, 16) "do: f16[2,2,140,16]; "
     ANOTHER_DBIAS(bhi, "[2,2,140,1]") ANOTHER_DBIAS(bhj, "[2,2,1,150]") ANOTHER_DBIAS(bh, "[2,2,1,1]")
     ANOTHER_DBIAS(bi, "[2,1,140,1]") ANOTHER_DBIAS(b, "[2,1,1,1]") ANOTHER_DBIAS(hj, "[2,1,150]")
     ANOTHER_DBIAS(h, "[1,2,1,1]") ANOTHER_DBIAS(i, "[140,1]") ANOTHER_DBIAS(j, "[150]"),
     "lq: 135 60; lk: 70 145", .needs_gpu = true},
};
/* clang-format on */

const int attention_case_count = sizeof attention_cases / sizeof attention_cases[0];
