// The lowest layer on NVIDIA GPUs.
#define HF_INLINE __device__ __forceinline__
#define HF_UNROLL _Pragma("unroll")
#define HF_UNROLL_BY(count) HF_PRAGMA(unroll(count))
#define HF_EACH_ELEMENT HF_UNROLL
#define HF_MAY_ALIAS
#define HF_COPY_BYTES memcpy

#define HF_CLUSTER
#define HF_BOUNDS __launch_bounds__(THREADS)

// From Hopper on, a kernel is launched before the one ahead of it in the stream has ended. It must call this
// before it touches global memory.
HF_INLINE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

#define HF_KERNEL(run)                                                                                       \
    extern "C" __global__ void HF_CLUSTER HF_BOUNDS hipfuse_kernel(const __grid_constant__ Args args) {      \
        extern __shared__ __align__(128) char shared[];                                                      \
        const index_t block =                                                                                \
            sizeof(index_t) == 4 ? blockIdx.x : index_t(blockIdx.y) * GRID_WIDTH + blockIdx.x;               \
        await_earlier_kernels();                                                                             \
        run(args, HF_ORDERED(block), threadIdx.x, shared);                                                   \
    }

template <class To, class From> HF_INLINE To bit_cast(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

HF_INLINE void barrier() {
    __syncthreads();
}
HF_INLINE u32 shuffle_word(u32 word, int source_lane) {
    return __shfl_sync(~0u, word, source_lane);
}
HF_INLINE u32 swap_word(u32 word, int, int distance) {
    return __shfl_xor_sync(~0u, word, distance);
}
HF_INLINE void expect_aligned(const void *, int) {}
HF_INLINE u32 multiply_high(u32 a, u32 b) {
    return __umulhi(a, b);
}
HF_INLINE u64 multiply_high(u64 a, u64 b) {
    return __umul64hi(a, b);
}

HF_INLINE f32 widen(f16 x) {
    f32 y;
    asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x.bits));
    return y;
}

HF_INLINE f16 to_f16(f32 x) {
    f16 y;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y.bits) : "f"(x));
    return y;
}

HF_INLINE bf16 to_bf16(f32 x) {
    bf16 y;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(y.bits) : "f"(x));
    return y;
}

template <int EXPONENT_BITS> HF_INLINE f32 widen_fp8(u16 code) {
    u32 pair;
    if constexpr (EXPONENT_BITS == 4)
        asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(code));
    else
        pair = code << 8;
    return widen(f16{u16(pair)});
}

template <int EXPONENT_BITS> HF_INLINE u16 to_fp8(f32 low, f32 high) {
    u16 pair;
    if constexpr (EXPONENT_BITS == 4)
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
    else
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
    return pair;
}

// A conversion by itself runs at a quarter of the rate of a pair.
HF_INLINE f32 round_to_bf16(f32 x) {
    u32 pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, 0f00000000;" : "=r"(pair) : "f"(x));
    return bit_cast<f32>(pair);
}

HF_INLINE f32 round_to_tf32(f32 x) {
    u32 bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
    return bit_cast<f32>(bits);
}

// Spelled so, two conversions and their packing become one instruction.
HF_INLINE u32 join_halves(u16 low, u16 high) {
    u32 word;
    asm("mov.b32 %0, {%1, %2};" : "=r"(word) : "h"(low), "h"(high));
    return word;
}

namespace math {
using ::ceil, ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::floor, ::fma, ::log, ::log1p, ::rint, ::rsqrt, ::sin,
    ::sqrt, ::tan, ::tanh;
using ::cos, ::fmod, ::pow;

HF_INLINE f32 abs(f32 x) {
    return fabsf(x);
}
HF_INLINE f64 abs(f64 x) {
    return fabs(x);
}

HF_INLINE f32 min(f32 a, f32 b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

HF_INLINE f32 max(f32 a, f32 b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

HF_INLINE f32 quick_exp2(f32 x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

HF_INLINE f32 quick_reciprocal(f32 x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

HF_INLINE f32 quick_divide(f32 a, f32 b) {
    asm("div.full.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
} // namespace math

HF_INLINE u32 shared_address(const void *pointer) {
    return u32(__cvta_generic_to_shared(pointer));
}

HF_INLINE void prefetch(const void *pointer) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(pointer));
}

// The blocks of a cluster send each other words, which the receiver counts in one of its two mailboxes. That
// needs no fence, unlike the cluster's barrier, which would wait for all the stores to memory.
//
// A block may only be sent to once it has set them up: so each joins, which gives its rank, and then awaits
// the others.
template <int BLOCKS> HF_INLINE int join_cluster(u64 *mailboxes, int thread) {
    int rank = 0;
    if constexpr (BLOCKS > 1) {
        if (thread < 2)
            asm volatile(
                "mbarrier.init.shared::cta.b64 [%0], 1;\n\tfence.mbarrier_init.release.cluster;" ::"r"(
                    shared_address(mailboxes + thread))
                : "memory");
        asm volatile("barrier.cluster.arrive.relaxed;\n\tmov.u32 %0, %%cluster_ctarank;"
                     : "=r"(rank)::"memory");
    }
    return rank;
}

template <int BLOCKS> HF_INLINE void await_cluster() {
    if constexpr (BLOCKS > 1)
        asm volatile("barrier.cluster.wait;" ::: "memory");
}

template <bool IN_PIECES_OF_16 = false, class T>
HF_INLINE void send_to_block(int rank, T *place, const T &value, u64 *mailbox) {
    const auto words = bit_cast<Registers<u32, sizeof value / 4>>(value);
    u32 to, counter;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(to) : "r"(shared_address(place)), "r"(rank));
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(counter) : "r"(shared_address(mailbox)), "r"(rank));
    HF_UNROLL
    for (int i = 0; i < int(sizeof value / 4); i += IN_PIECES_OF_16 ? 4 : 1)
        if constexpr (IN_PIECES_OF_16)
            asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, "
                         "%4}, [%5];" ::"r"(to + 4 * i),
                         "r"(words.at[i]), "r"(words.at[i + 1]), "r"(words.at[i + 2]), "r"(words.at[i + 3]),
                         "r"(counter)
                         : "memory");
        else
            asm volatile(
                "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(to + 4 * i),
                "r"(words.at[i]), "r"(counter)
                : "memory");
}

// From a shuffle, the compiler knows that all lanes agree.
HF_INLINE int uniform(int value) {
    return shuffle_word(value, 0);
}

// The assembler orders them as it likes.
HF_INLINE void pin_instructions() {}

// What is computed from the result cannot leave a loop, and so holds no register throughout.
HF_INLINE u32 afresh(u32 value) {
    asm volatile("" : "+r"(value));
    return value;
}

// `phase` is the parity of the mailbox's earlier deliveries. One thread of the block is the announcer.
template <int BYTES> HF_INLINE void await_delivery(u64 *mailbox, int phase, bool is_announcer) {
    if (is_announcer)
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(mailbox)),
                     "n"(BYTES)
                     : "memory");
    for (u32 is_done = 0; !is_done;)
        asm volatile(
            "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
            : "=r"(is_done)
            : "r"(shared_address(mailbox)), "r"(phase)
            : "memory");
}

// Writes BYTES, of which the first `copied` come from the source and the rest are zeros. Where the
// neighbours follow soon, it pays if the cache FETCHES_LINE.
template <int BYTES, bool FETCHES_LINE = false>
HF_INLINE void copy_async(void *shared, const void *source, int copied) {
    if constexpr (FETCHES_LINE)
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(shared_address(shared)),
                     "l"(source), "n"(BYTES), "r"(copied));
    else if constexpr (BYTES == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(shared)),
                     "l"(source), "r"(copied));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(shared)),
                     "l"(source), "n"(BYTES), "r"(copied));
}

HF_INLINE void commit_copies() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int GROUPS_LEFT_PENDING> HF_INLINE void wait_for_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(GROUPS_LEFT_PENDING) : "memory");
}

template <bool IS_TRANSPOSED> HF_INLINE Registers<u32, 4> load_matrices(const void *row) {
    Registers<u32, 4> r;
    if constexpr (IS_TRANSPOSED)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(r.at[0]), "=r"(r.at[1]), "=r"(r.at[2]), "=r"(r.at[3])
                     : "r"(shared_address(row)));
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(r.at[0]), "=r"(r.at[1]), "=r"(r.at[2]), "=r"(r.at[3])
                     : "r"(shared_address(row)));
    return r;
}

// 16 x 8 results, over 32 bytes of k.
template <Format FORMAT, class Total>
HF_INLINE void mma_sync(Registers<u32, 4> a, Registers<u32, 2> b, Registers<Total, 4> &c) {
#define HF_MMA(form, sum)                                                                                    \
    asm("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"          \
        : sum(c.at[0]), sum(c.at[1]), sum(c.at[2]), sum(c.at[3])                                             \
        : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b.at[0]), "r"(b.at[1]))
    if constexpr (FORMAT == Format::F16)
        HF_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
    else if constexpr (FORMAT == Format::BF16)
        HF_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
    else if constexpr (FORMAT == Format::TF32)
        HF_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
    else
        HF_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
}

HF_INLINE void mma_sync(f64 a, f64 b, Registers<f64, 2> &c) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c.at[0]), "+d"(c.at[1])
        : "d"(a), "d"(b));
}
