/* The corners of convolution and pooling, which random values and small random shapes do not reach. */
#include "tests/numerics/cases.h"

/* clang-format off */
#define SAME_3X3 "pre=[1,1], post=[1,1]"
#define ALL_DIRECTIONS(x, w, y, parameters) \
    "x: " x "; w: " w "; dy: " y "; y: " y " = convolution(x, w, " parameters "); " \
    "dx: " x " = convolution_dgrad(dy, w, " parameters "); dw: " w " = convolution_wgrad(x, dy, " parameters ")"
#define MAX_POOL(T, x, y, parameters) \
    "x: " T x "; dy: " T y "; y: " T y ", i: i32" y " = resample(x, " parameters "); " \
    "dx: " T x " = resample_backward(dy, i, " parameters ")"
#define AVERAGES(T, x, y, parameters) \
    "x: " T x "; dy: " T y "; " \
    "y: " T y " = resample(x, mode=avgpool_exclude_padding, " parameters "); " \
    "z: " T y " = resample(x, mode=avgpool_include_padding, " parameters "); " \
    "dx: " T x " = resample_backward(dy, mode=avgpool_exclude_padding, " parameters "); " \
    "dz: " T x " = resample_backward(dy, mode=avgpool_include_padding, " parameters ")"
#define PADDED_CHANNELS(T, channels) \
    "a: " T "[2,8,15,15] nhwc; v: " T "[" channels ",8,1,1]; x: " T "[2," channels ",15,15] virtual = convolution(a, v); " \
    "w: " T "[24," channels ",3,3] nhwc; y: f32[2,24,8,8] nhwc = convolution(x, w, stride=[2,2], " SAME_3X3 "); " \
    "dy: " T "[2,24,13,13] nhwc; dw: f32[24," channels ",3,3] = convolution_wgrad(x, dy)"
#define POOL_3X3 "window=[3,3], stride=[2,2], " SAME_3X3
#define OVERPADDED "window=[2,2], stride=[2,1], pre=[3,2], post=[2,3]"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
const numerics_case window_cases[] = {
    {"convolution_3x3", ALL_DIRECTIONS("f16[2,64,9,11] nhwc", "f16[32,64,3,3] nhwc", "f16[2,32,9,11] nhwc", SAME_3X3)},
    {"convolution_of_ones", ALL_DIRECTIONS("f32[1,1,1]", "f32[1,1,1]", "f32[1,1,1]", "stride=[1]")},
    {"convolution_to_one_pixel", ALL_DIRECTIONS("bf16[3,16,5,4] nhwc", "bf16[24,16,5,4] nhwc", "bf16[3,24,1,1]",
     "mode=convolution")},
    {"convolution_of_padding_alone", ALL_DIRECTIONS("f16[2,16,1,1]", "f16[16,16,1,1]", "f16[2,16,2,2]",
     "stride=[2,2], " SAME_3X3)},
    {"convolution_far_apart", ALL_DIRECTIONS("f32[2,8,5] nhwc", "f32[8,8,2] nhwc", "f32[2,8,2] nhwc",
     "pre=[2147483647], post=[2147483647], stride=[2147483647], dilation=[2147483647]")},
    {"convolution_far_apart_and_coprime", ALL_DIRECTIONS("f32[2,3,3,3,3]", "f32[4,3,2,2,2]", "f32[2,4,2,2,2]",
     "pre=[99999,99999,99999], post=[99999,99999,99999], stride=[100000,100000,100000], "
     "dilation=[99999,99999,99999]")},
    {"convolution_offset", ALL_DIRECTIONS("f16[2,16,6,6] nhwc", "f16[16,16,3,3] nhwc", "f16[2,16,6,6] nhwc", SAME_3X3),
     .offset_elements = 1},
    {"convolution_stem", "x: f16[2,3,30,30] nhwc; w: f16[64,3,7,7] nhwc; t: f32[2,64,15,15] virtual = "
     "convolution(x, w, pre=[3,3], post=[3,3], stride=[2,2]); u: f16 virtual = relu_fwd(t); "
     "y: f16[2,64,8,8] nhwc = resample(u, padding=neg_inf_pad, " POOL_3X3 ")"},
    {"halo_of_a_photograph", ALL_DIRECTIONS("f16[3,3,45,70] nhwc", "f16[72,3,7,7] nhwc", "f16[3,72,23,35] nhwc",
     "pre=[3,3], post=[3,3], stride=[2,2]")},
    {"halo_channels_first", ALL_DIRECTIONS("bf16[2,3,33,32]", "bf16[20,3,3,3]", "bf16[2,20,33,32]",
     "mode=convolution, " SAME_3X3)},
    {"halo_of_a_sound", ALL_DIRECTIONS("f16[3,1,2000]", "f16[16,1,251]", "f16[3,16,584] nhwc", "stride=[3]")},
    {"halo_of_a_film", ALL_DIRECTIONS("f16[2,2,5,14,19] nhwc", "f16[8,2,3,3,2] nhwc", "f16[2,8,3,10,6] nhwc",
     "dilation=[1,2,1], stride=[1,1,3]")},
    {"halo_of_many_patches", "x: f16[1,1,330,330]; w: f16[8,1,2,2]; y: f16[1,8,329,329] nhwc = convolution(x, w)"},
    /* The copy engine can walk this one, and Hopper's loop has no empty splits. */
    {"halo_or_matrix", "x: f16[1,1,33800]; dy: f16[1,64,4224] nhwc; "
     "dw: f16[64,1,16] = convolution_wgrad(x, dy, stride=[8])"},
    {"halo_of_floats", ALL_DIRECTIONS("f32[2,3,20,20] nhwc", "f32[40,3,5,5]", "f32[2,40,16,16] nhwc", "stride=[1,1]")},
    {"halo_i8", "x: i8[2,12,19,19] nhwc; w: i8[32,12,3,3] nhwc; y: i32[2,32,19,19] nhwc = "
     "convolution(x, w, compute=i32, " SAME_3X3 ")", "x: -128 ~ 127; w: -128 ~ 127"},
    /* A window's odd line ends inside a word, whose other half is the next pixel's. */
    {"halo_in_words", "x: f16[1,3,21,37] nhwc; w: f16[40,3,5,5] nhwc; b: f32[1,40,1,1]; r: f16[1,40,9,17] nhwc; "
     "t: f32[1,40,9,17] virtual = convolution(x, w, stride=[2,2]); u: f32 virtual = add(t, b); "
     "y: f16[1,40,9,17] nhwc = add(u, r)", "x: -1>1*15 nan 1>-1*450 inf -1>1*1864"},
    {"halo_of_whole_words", "x: bf16[2,4,16,16] nhwc; w: bf16[128,4,3,3] nhwc; "
     "y: f32[2,128,16,16] nhwc = convolution(x, w, " SAME_3X3 ")"},
    {"halo_with_a_prologue", "a: u8[2,3,20,24] nhwc; m: f32[1,3,1,1]; x: f16[2,3,20,24] virtual = sub(a, m); "
     "w: f16[32,3,3,3]; b: f32[1,32,1,1]; t: f32[2,32,20,24] virtual = convolution(x, w, " SAME_3X3 "); "
     "y: f32[2,32,20,24] nhwc = add(t, b)"},
    /* The last row and column lie under no window, but under those of a patch's overhang. */
    {"halo_nan_stays_put", ALL_DIRECTIONS("f16[1,1,12,12]", "f16[8,1,3,3]", "f16[1,8,5,5]", "stride=[2,2]"),
     "x: 1*11 nan 2*120 inf*12"},
    {"convolution_result_transposed", "dy: f16[8,16,32,32]; w: f16[16,64,1,1]; "
     "dx: f16[8,64,64,64] = convolution_dgrad(dy, w, stride=[2,2])"},
    /* x is padded in the workspace, whose other bytes are NaN. */
    {"convolution_of_3_padded_channels", PADDED_CHANNELS("f16", "3")},
    {"convolution_of_13_padded_channels", PADDED_CHANNELS("bf16", "13")},
    {"convolution_of_6_padded_floats", PADDED_CHANNELS("f32", "6")},
    /* The filters go through the workspace, but a group's padding would be the next group's channels. */
    {"convolution_of_ragged_groups", "v: f16[24,6,3,3]; m: f32[24,1,1,1] virtual = reduce_amax(v); "
     "w: f16[24,6,3,3] virtual = div(v, m); x: f16[2,18,8,8]; y: f16[2,24,8,8] = convolution(x, w, " SAME_3X3 "); "
     "dy: f16[2,24,16,16]; dx: f16[2,18,16,16] = convolution_dgrad(dy, w, " SAME_3X3 ")", "x: 1*384 nan 1*1919"},
    {"depthwise_packed_offset", "x: f16[2,32,4,4] nhwc; dy: f16[2,32,4,4] nhwc; "
     "dw: e2m3[32,1,5,5] strides[1,1,160,32] = convolution_wgrad(x, dy, pre=[2,2], post=[2,2])", .offset_elements = 1},
    {"depthwise_nan_stays_put", ALL_DIRECTIONS("f16[2,8,17,17] nhwc", "f16[8,1,3,3]", "f16[2,8,9,9] nhwc",
     "stride=[2,2], " SAME_3X3), "x: 1*100 inf -1*2000 nan 0.5*2522; dy: 1*92 inf -1*300 nan 2*902"},
    {"depthwise_31x31", ALL_DIRECTIONS("f32[4,4,20,20] nhwc", "f32[4,1,31,31]", "f32[4,4,20,20] nhwc",
     "pre=[15,15], post=[15,15]")},
    {"convolution_separable", "x: f16[2,32,8,8] nhwc; d: f16[32,1,3,3]; w: f16[16,32,1,1]; "
     "t: f32[2,32,8,8] virtual = convolution(x, d, " SAME_3X3 "); u: f16 virtual = relu_fwd(t, upper_clip=6); "
     "y: f16[2,16,8,8] nhwc = convolution(u, w)"},
    {"convolution_stride_0", "x: f16[2,16,6,6] strides[0,1,96,0]; w: f16[16,16,3,3] strides[16,1,0,0]; "
     "y: f32[2,16,6,6] nhwc = convolution(x, w, " SAME_3X3 ")"},
    {"convolution_of_a_broadcast", "a: f32[1,8,1,1]; x: f32[2,8,5,5] virtual = exp(a); w: f32[8,8,3,3]; "
     "y: f32[2,8,5,5] = convolution(x, w, " SAME_3X3 ")"},
    {"convolution_of_its_own_input", "x: f32[4,4,3,3]; y: f32[4,4,3,3] = convolution(x, x, " SAME_3X3 ")"},
    {"convolution_in_place", "x: f16[2,32,8,8] nhwc; w: f16[32,32,3,3] nhwc; "
     "t: f32[2,32,8,8] virtual = convolution(x, w, " SAME_3X3 "); y: f16[2,32,8,8] nhwc = add(t, x)",
     .in_place = "y=x"},
    /* A row's end lies beside the next row's start, so padding that is read and not replaced shows. */
    {"convolution_nan_stays_put", "x: f16[2,8,6,6] nhwc; w: f16[16,8,3,3] nhwc; "
     "y: f32[2,16,6,6] nhwc = convolution(x, w, " SAME_3X3 "); dx: f32[2,8,11,11] nhwc = "
     "convolution_dgrad(x, v, stride=[2,2], " SAME_3X3 "); v: f16[8,8,3,3] nhwc", "x: 1*11 nan -1*300 inf 0.5*263"},
    {"convolution_infinite_weight", "x: f32[1,2,20,20]; w: f32[16,2,3,3]; y: f32[1,16,20,20] = "
     "convolution(x, w, " SAME_3X3 ")", "w: inf -1>1*287"},
    /* What follows a pixel's last channel in memory must not fill up a step of Hopper's loop. */
    {"convolution_of_ragged_channels", "x: f16[2,40,5,5] nhwc; w: f16[16,40,3,3] strides[576,1,192,64]; "
     "y: f32[2,16,5,5] nhwc = convolution(x, w, " SAME_3X3 ")", "x: 1*24 nan -1*1975"},
    {"convolution_lacks_taps", "dy: f16[2,64,5,5] nhwc; w: f16[64,64,3,3] nhwc; v: f16[64,64,1,1] nhwc; "
     "dx: f16[2,64,10,10] nhwc = convolution_dgrad(dy, w, stride=[2,2], " SAME_3X3 "); "
     "dz: f16[2,64,10,10] nhwc = convolution_dgrad(dy, v, stride=[2,2])", "dy: 1*12 inf -1*1000 nan 0.5*2186"},
    {"convolution_i8", "x: i8[2,64,7,7] nhwc; w: i8[32,64,3,3] nhwc; y: i32[2,32,7,7] nhwc = "
     "convolution(x, w, compute=i32, " SAME_3X3 ")", "x: -128 ~ 127; w: -128 ~ 127"},
    {"convolution_mixed_types", "x: u8[2,3,9,9] nhwc; w: e4m3[8,3,3,3]; y: bf16[2,8,7,7] = convolution(x, w)"},
    {"wgrad_deep", "x: f32[8,8,28,28]; dy: f32[8,8,28,28]; dw: f32[8,8,3,3] = convolution_wgrad(x, dy, " SAME_3X3 ")"},

    {"maxpool_ties", MAX_POOL("f16", "[2,8,7,9] nhwc", "[2,8,4,5] nhwc", "padding=neg_inf_pad, " POOL_3X3),
     "x: 1 1 -1 1 0"},
    {"maxpool_padding_wins", MAX_POOL("f32", "[1,3,7,9]", "[1,3,4,5]", "padding=zero_pad, " POOL_3X3), "x: -2 ~ -1"},
    {"maxpool_padding_ties", MAX_POOL("f32", "[1,3,7,9]", "[1,3,4,5]", POOL_3X3), "x: 0 -1 -0.0 -2"},
    {"maxpool_nan", MAX_POOL("f32", "[1,3,7,9]", "[1,3,4,5]", "padding=neg_inf_pad, " POOL_3X3),
     "x: 1 nan inf nan -3*9 2*10"},
    {"maxpool_of_minus_infinity", MAX_POOL("bf16", "[1,3,7,9]", "[1,3,4,5]", "padding=neg_inf_pad, " POOL_3X3),
     "x: -inf"},
    {"maxpool_of_nothing", MAX_POOL("f16", "[2,4,3,3]", "[2,4,4,7]", "padding=neg_inf_pad, " OVERPADDED)},
    {"maxpool_i64", MAX_POOL("i64", "[2,4,3,3]", "[2,4,4,7]", "compute=i64, padding=neg_inf_pad, " OVERPADDED),
     "x: 9007199254740992 9007199254740993 -9223372036854775807 5; dy: -9e18 ~ 9e18"},
    {"maxpool_without_index", "x: f16[2,8,3,3] nhwc; y: f16[2,8,4,7] nhwc = resample(x, padding=neg_inf_pad, " OVERPADDED "); "
     "a: f32[1,3,7,9]; b: f32[1,3,4,5] = resample(a, padding=zero_pad, " POOL_3X3 "); "
     "i: i32[1,2,3,3]; j: i32[1,2,4,7] = resample(i, compute=i32, padding=neg_inf_pad, " OVERPADDED ")",
     "x: -1 nan -inf -inf -3*9 2 -inf*40; a: -2 ~ -1; i: -2147483648*9 -5 3"},
    {"maxpool_global", MAX_POOL("f32", "[2,3,40,50]", "[2,3,1,1]", "window=[40,50]")},
    {"maxpool_stray_indices", "dy: f32[1,2,4]; i: i32[1,2,4]; dx: f32[1,2,8] = "
     "resample_backward(dy, i, window=[2], stride=[2])", "i: -1 3 0 2147483647 1 -7 8 6; dy: nan 1 2 3 4 inf 5 6"},
    {"averages_of_nothing", AVERAGES("f32", "[2,4,3,3]", "[2,4,4,7]", OVERPADDED)},
    {"averages_global", AVERAGES("f16", "[3,72,7,7] nhwc", "[3,72,1,1]", "window=[7,7]")},
    {"averages_nan_stays_put", AVERAGES("f32", "[1,3,7,9]", "[1,3,4,5]", POOL_3X3), "x: 1*8 nan 2*50; dy: 1*4 inf 2*21"},
    {"averages_i8", AVERAGES("i8", "[2,8,7,9] nhwc", "[2,8,4,5] nhwc", "compute=i32, " POOL_3X3), "x: -128 ~ 127"},

    {"convolution_many_tiles", ALL_DIRECTIONS("f16[32,64,28,28] nhwc", "f16[64,64,3,3] nhwc", "f16[32,64,28,28] nhwc",
     SAME_3X3), .needs_gpu = true},
    {"convolution_many_strided_tiles", ALL_DIRECTIONS("bf16[16,64,41,41] nhwc", "bf16[136,64,3,3] nhwc",
     "bf16[16,136,21,21] nhwc", "stride=[2,2], " SAME_3X3), .needs_gpu = true},
    {"convolution_many_tiles_1d", ALL_DIRECTIONS("f16[5,128,3000] nhwc", "f16[72,128,3] nhwc", "f16[5,72,2700] nhwc",
     "dilation=[300], pre=[300], mode=convolution"), .needs_gpu = true},
    {"convolution_many_tiles_3d", ALL_DIRECTIONS("bf16[3,64,6,13,17] nhwc", "bf16[96,64,2,3,3] nhwc",
     "bf16[3,96,6,7,6] nhwc", "stride=[1,2,3], pre=[0,1,2], post=[1,1,0]"), .needs_gpu = true},
    {"convolution_many_grouped_tiles", ALL_DIRECTIONS("f16[4,192,19,23] nhwc", "f16[384,64,3,3] nhwc",
     "f16[4,384,17,21] nhwc", "dilation=[2,2], " SAME_3X3), .needs_gpu = true},
    {"convolution_many_tiles_nchw", ALL_DIRECTIONS("f16[32,128,28,28]", "f16[64,128,3,3]", "f16[32,64,28,28]",
     SAME_3X3), .needs_gpu = true},
    {"wgrad_uneven_splits", "x: f16[64,32,28,28]; dy: f16[64,96,28,28]; dw: f32[96,32,1,1] = convolution_wgrad(x, dy)",
     .needs_gpu = true},
    {"convolution_thin_nchw", ALL_DIRECTIONS("f16[24,24,56,56]", "f16[144,24,1,1]", "f16[24,144,56,56]",
     "stride=[1,1]"), .needs_gpu = true},
    {"convolution_large_stem", ALL_DIRECTIONS("f16[8,3,224,224] nhwc", "f16[64,3,7,7] nhwc", "f16[8,64,112,112] nhwc",
     "pre=[3,3], post=[3,3], stride=[2,2]"), .needs_gpu = true},
    {"convolution_large_depthwise", ALL_DIRECTIONS("f16[16,192,28,28] nhwc", "f16[192,1,7,7]", "f16[16,192,28,28] nhwc",
     "pre=[3,3], post=[3,3]"), .needs_gpu = true},
};
/* clang-format on */

const int window_case_count = sizeof window_cases / sizeof window_cases[0];
