// Conversions and the IR's elementwise primitives, on one element. They mean the same on every target.
template <class T> HF_INLINE T from_bits(u64 bits) {
    return bit_cast<T>(Unsigned<sizeof(T)>(bits));
}

template <class T> HF_INLINE T highest() {
    if constexpr (is_real<T>)
        return T(from_bits<f32>(0x7f800000));
    else
        return T(is_same<T, u8> ? 255 : ~0ull >> (65 - 8 * sizeof(T)));
}

template <class T> HF_INLINE T lowest() {
    return is_same<T, u8> ? T(0) : T(-highest<T>() - 1);
}

// Rounds toward zero and marks a lost remainder in the last bit, so that a further rounding is still correct.
HF_INLINE f32 round_to_odd(f64 x) {
    const f32 nearest = f32(x);
    const u32 truncated = bit_cast<u32>(nearest) - (math::abs(f64(nearest)) > math::abs(x));
    return bit_cast<f32>(truncated | (f64(nearest) != x));
}

HF_INLINE f64 round_to_odd(i64 x) {
    const bool is_exact = x > -(1ll << 53) && x < 1ll << 53;
    return f64(is_exact || !(x & 0x7ff) ? x : (x & ~0x7ffll) | 0x800);
}

// Not by way of f64: that is slow, and NVRTC 13.0 drops some conversions of a choice between two constants.
HF_INLINE f32 round_to_odd(i32 x) {
    const bool is_exact = x > -(1 << 24) && x < 1 << 24;
    return f32(is_exact || !(x & 0xff) ? x : (x & ~0xff) | 0x100);
}

template <class To, class From> HF_INLINE To saturate(From x) {
    const From whole = math::rint(x);
    return whole >= From(highest<To>()) ? highest<To>()
           : whole > From(lowest<To>()) ? To(whole)
           : x == x                     ? lowest<To>()
                                        : To(0);
}

// Rounds to nearest even. To an integer type it saturates, and NaN gives 0.
template <class To, class From> HF_INLINE To convert(From x) {
    constexpr bool IS_VIA_FLOAT = is_same<To, f16> || is_same<To, bf16> || is_narrow<To>;
    if constexpr (is_same<To, From>)
        return x;
    else if constexpr (is_same<From, f16>)
        return convert<To>(widen(x));
    else if constexpr (is_same<From, bf16>)
        return convert<To>(bit_cast<f32>(u32(x.bits) << 16));
    else if constexpr (is_narrow<From>)
        return convert<To>(x.value());
    else if constexpr (is_same<From, b8>)
        return convert<To>(i32(x.bits != 0));
    else if constexpr (is_same<To, b8>)
        return {x != 0};
    else if constexpr (IS_VIA_FLOAT && (sizeof(From) == 8 || is_same<From, i32>))
        return convert<To>(round_to_odd(x));
    else if constexpr (is_narrow<To>)
        return To::nearest(f32(x));
    else if constexpr (is_same<To, f16>)
        return to_f16(f32(x));
    else if constexpr (is_same<To, bf16>)
        return to_bf16(f32(x));
    else if constexpr (is_real<To>)
        return To(x);
    else if constexpr (is_real<From>)
        return saturate<To>(x);
    else
        return i64(x) > i64(highest<To>())  ? highest<To>()
               : i64(x) < i64(lowest<To>()) ? lowest<To>()
                                            : To(x);
}

namespace op {
using math::ceil, math::erf, math::exp, math::exp2, math::expm1, math::floor, math::log, math::log1p,
    math::rsqrt, math::sin, math::sqrt, math::tan, math::tanh;
using math::cos, math::fmod, math::pow;

// Integers wrap.
template <class T> using Wrapping = Either<is_real<T>, T, Unsigned<sizeof(T)>>;
template <class T> HF_INLINE T neg(T x) {
    return T(-Wrapping<T>(x));
}
template <class T> HF_INLINE T add(T a, T b) {
    return T(Wrapping<T>(a) + Wrapping<T>(b));
}
template <class T> HF_INLINE T sub(T a, T b) {
    return T(Wrapping<T>(a) - Wrapping<T>(b));
}
template <class T> HF_INLINE T mul(T a, T b) {
    return T(Wrapping<T>(a) * Wrapping<T>(b));
}

template <class T> HF_INLINE T div(T a, T b) {
    if constexpr (is_real<T>)
        return a / b;
    else
        return b == 0 ? 0 : b == -1 ? neg(a) : a / b;
}

template <class T> HF_INLINE T fma(T a, T b, T c) {
    if constexpr (is_real<T>)
        return math::fma(a, b, c);
    else
        return add(mul(a, b), c);
}

template <class T> HF_INLINE T abs(T x) {
    if constexpr (is_real<T>)
        return math::abs(x);
    else
        return x < 0 ? neg(x) : x;
}

// NaN propagates.
template <class T> HF_INLINE T min(T a, T b) {
    return a < b || a != a ? a : b;
}
template <class T> HF_INLINE T max(T a, T b) {
    return a > b || a != a ? a : b;
}
HF_INLINE f32 min(f32 a, f32 b) {
    return math::min(a, b);
}
HF_INLINE f32 max(f32 a, f32 b) {
    return math::max(a, b);
}

template <class T> HF_INLINE T sigmoid(T x) {
    return 1 / (1 + exp(-x));
}
template <class T> HF_INLINE T normal_cdf(T x) {
    return T(0.5) * math::erfc(x * T(-0.70710678118654752));
}

template <class T> HF_INLINE b8 equal(T a, T b) {
    return {a == b};
}
template <class T> HF_INLINE b8 less(T a, T b) {
    return {a < b};
}
template <class T> HF_INLINE b8 at_most(T a, T b) {
    return {a <= b};
}
HF_INLINE b8 both(b8 a, b8 b) {
    return {a.bits && b.bits};
}
HF_INLINE b8 either(b8 a, b8 b) {
    return {a.bits || b.bits};
}
HF_INLINE b8 invert(b8 a) {
    return {!a.bits};
}
template <class T> HF_INLINE T select(b8 condition, T if_true, T if_false) {
    return condition.bits ? if_true : if_false;
}
template <class Address> HF_INLINE auto fetch(i64 position, i64 count, Address table) {
    return table[u64(position) < u64(count) ? position : 0];
}
template <class T> HF_INLINE T broadcast(T x) {
    return x;
}
template <class T> HF_INLINE T repeat(T x) {
    return x;
}
HF_INLINE e8m0 inverse(e8m0 x) {
    return {u8(254 - x.bits)};
}

// The least scale with scale * limit >= magnitude, or the largest finite one. Rounding to nearest gives it or
// the one before it, and a fused multiply-add tells which exactly.
template <class Scale, class T> HF_INLINE Scale cover(T magnitude, T limit) {
    typedef Unsigned<sizeof(Scale)> Code;
    typedef Either<is_same<Scale, f64>, f64, T> Exact;
    Code largest = bit_cast<Code>(convert<Scale>(highest<T>()));
    if constexpr (!is_narrow<Scale>)
        largest -= 1;
    const Exact quotient = is_real<Scale> ? Exact(magnitude) / limit : Exact(magnitude) * (1 / limit);
    const Scale nearest = convert<Scale>(quotient);
    const Exact excess = math::fma(convert<Exact>(nearest), Exact(limit), -Exact(magnitude));
    const Code code = bit_cast<Code>(nearest) + (excess < 0);
    return magnitude != magnitude ? nearest : bit_cast<Scale>(code < largest ? code : largest);
}
} // namespace op

// For results that only reach 16-bit types. These are built on the hardware's exp2 and reciprocal.
namespace quick {
constexpr f32 LOG2_E = 1.44269504f;

HF_INLINE f32 div(f32 a, f32 b) {
    return math::quick_divide(a, b);
}

// The hardware flushes subnormal results, and the square of the root does not.
HF_INLINE f32 exp(f32 x) {
    const f32 root = math::quick_exp2(x * (LOG2_E / 2));
    return root * root;
}

HF_INLINE f32 sigmoid(f32 x) {
    return math::quick_reciprocal(1 + math::quick_exp2(x * -LOG2_E));
}

HF_INLINE f32 tanh(f32 x) {
    const f32 square = x * x;
    const f32 small =
        op::fma(x * square, op::fma(square, op::fma(square, -17 / 315.f, 2 / 15.f), -1 / 3.f), x);
    return square < 0.04f ? small : op::fma(sigmoid(2 * x), 2.f, -1.f);
}

// The polynomial is a minimax fit of log2 of the tail's area. It gives the area to within 2e-7, and to within
// 0.1% of itself for as long as that is a normal number.
HF_INLINE f32 normal_cdf(f32 x) {
    constexpr f32 COEFFICIENTS[] = {
        4.4687194480e-8f, -9.7416423346e-7f, 9.6704495449e-6f,  -1.8924525197e-5f, -5.9596190034e-4f,
        7.7174729319e-3f, -5.2965807354e-2f, -4.5905800216e-1f, -1.1511204287f,    -1};
    f32 exponent = -8.0418099957e-10f;
    HF_UNROLL
    for (const f32 coefficient : COEFFICIENTS)
        exponent = op::fma(op::abs(x), exponent, coefficient);
    const f32 tail = math::quick_exp2(exponent);
    return x > 0 ? 1 - tail : tail;
}
} // namespace quick
