// Hopper's copy engine, its barriers in shared memory, and its matrix instruction for a group of four waves.
// Places in shared memory are 32-bit addresses here.

struct alignas(64) TileMap {
    u64 words[16];
};

// Where a box starts in its tensor, innermost axis first. If it IS_IM2COL, its rows are pixels: they are
// counted from the start, and each is then moved by the offsets.
template <int RANK, bool IS_IM2COL = false> struct Box {
    const TileMap *map;
    Registers<i32, RANK> start;
    u16 offsets[3];
};

HF_INLINE void prefetch_map(const TileMap *map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(map));
}

// A phase ends when `count` threads have arrived and all the bytes that they announced have come.
HF_INLINE void create_barrier(u32 barrier, int count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(count) : "memory");
}

// All the threads of the cluster call this before any uses a barrier.
template <int BLOCKS> HF_INLINE void publish_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster;\n\tfence.proxy.async.shared::cta;" ::: "memory");
    barrier();
    if constexpr (BLOCKS > 1)
        asm volatile("barrier.cluster.arrive.relaxed;\n\tbarrier.cluster.wait;" ::: "memory");
}

HF_INLINE void announce_bytes(u32 barrier, u32 bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

template <int BLOCKS> HF_INLINE void arrive(u32 barrier, int rank) {
    if constexpr (BLOCKS > 1)
        asm volatile("{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1;\n\t"
                     "mbarrier.arrive.shared::cluster.b64 _, [a]; }" ::"r"(barrier),
                     "r"(rank)
                     : "memory");
    else
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

HF_INLINE void await_phase(u32 barrier, u32 parity) {
    asm volatile(
        "{ .reg .pred p;\nAGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n\t@!p bra AGAIN; }" ::
            "r"(barrier),
        "r"(parity)
        : "memory");
}

// With SHARERS above 1, the box and its count of bytes go to the same places in each block of the cluster.
template <int SHARERS = 1, int RANK, bool IS_IM2COL>
HF_INLINE void load_box(u32 to, Box<RANK, IS_IM2COL> from, u32 barrier) {
    const i32 *at = from.start.at;
    const u16 *offsets = from.offsets;
#define HF_COPY(form, place, options, more)                                                                  \
    asm volatile("cp.async.bulk.tensor." form ".mbarrier::complete_tx::bytes" options " [%0], [%1, {" place  \
                 "}], [%2]" more ";" ::"r"(to),                                                              \
                 "l"(from.map), "r"(barrier), "h"(u16((1 << SHARERS) - 1)), "r"(at[0]), "r"(at[1]),          \
                 "r"(at[2]), "r"(at[least<3, RANK - 1>]), "r"(at[RANK - 1]), "h"(offsets[0]),                \
                 "h"(offsets[1]), "h"(offsets[2])                                                            \
                 : "memory")
#define HF_COPY_TO_SHARERS(form, place, more)                                                                \
    if constexpr (SHARERS > 1)                                                                               \
        HF_COPY(form, place, ".multicast::cluster", more ", %3");                                            \
    else                                                                                                     \
        HF_COPY(form, place, "", more)
#define HF_COPY_OF_RANK(rank, place, moved_by)                                                               \
    if constexpr (RANK == rank && IS_IM2COL) {                                                               \
        HF_COPY_TO_SHARERS(#rank "d.shared::cluster.global.im2col", place, ", {" moved_by "}");              \
    } else if constexpr (RANK == rank) {                                                                     \
        HF_COPY_TO_SHARERS(#rank "d.shared::cluster.global", place, "");                                     \
    }
    HF_COPY_OF_RANK(3, "%4, %5, %6", "%9")
    HF_COPY_OF_RANK(4, "%4, %5, %6, %7", "%9, %10")
    HF_COPY_OF_RANK(5, "%4, %5, %6, %7, %8", "%9, %10, %11")
}

// Brings it to the cache.
HF_INLINE void prefetch_box(Box<4> from) {
    const i32 *at = from.start.at;
    asm volatile("cp.async.bulk.prefetch.tensor.4d.L2.global [%0, {%1, %2, %3, %4}];" ::"l"(from.map),
                 "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]));
}

// Four 8 x 8 matrices of 16-bit elements, as accumulators hold them. Lane l names a row of number l / 8.
HF_INLINE Registers<u32, 4> read_matrices(u32 row) {
    Registers<u32, 4> r;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r.at[0]), "=r"(r.at[1]), "=r"(r.at[2]), "=r"(r.at[3])
                 : "r"(row)
                 : "memory");
    return r;
}

HF_INLINE void write_matrices(u32 row, Registers<u32, 4> r) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row), "r"(r.at[0]),
                 "r"(r.at[1]), "r"(r.at[2]), "r"(r.at[3])
                 : "memory");
}

// Each thread that wrote or read a part of a box calls this before one of them has it stored or overwritten.
HF_INLINE void show_to_copy_engine() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

HF_INLINE void store_box(Box<4> to, u32 from) {
    const i32 *at = to.start.at;
    asm volatile(
        "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1, %2, %3, %4}], [%5];" ::"l"(to.map),
        "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), "r"(from)
        : "memory");
}

HF_INLINE void commit_boxes() {
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Until all but the latest groups have left shared memory.
template <int GROUPS_LEFT_PENDING> HF_INLINE void wait_for_boxes() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(GROUPS_LEFT_PENDING) : "memory");
}

// How the copy engine permutes the 16-byte pieces of rows of this length.
template <int ROW_BYTES> HF_INLINE u32 swizzled(u32 offset) {
    return offset ^ (offset >> 3 & (ROW_BYTES - 16));
}

// Describes an operand in rows of 128 swizzled bytes. Where those run along the side, each box of 64 columns
// follows the last.
HF_INLINE u64 describe_tile(u32 address, bool runs_along_depth, u64 box_bytes = 8192) {
    constexpr u64 SWIZZLE = 1ull << 62, EIGHT_ROWS = 1024 / 16;
    return SWIZZLE | EIGHT_ROWS << 32 | (runs_along_depth ? 1 : box_bytes / 16) << 16 |
           (address & 0x3ffff) >> 4;
}

HF_INLINE void begin_multiplies() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

HF_INLINE void commit_multiplies() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int GROUPS_LEFT_PENDING> HF_INLINE void wait_for_multiplies() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(GROUPS_LEFT_PENDING) : "memory");
}

// Keeps the compiler from moving a use of the sums across a wait.
template <class T, int COUNT> HF_INLINE void pin(T (&sums)[COUNT]) {
    HF_UNROLL
    for (T &sum : sums)
        if constexpr (is_real<T>)
            asm volatile("" : "+f"(sum)::"memory");
        else
            asm volatile("" : "+r"(sum)::"memory");
}

template <int COUNT> HF_INLINE void keep_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}

template <int COUNT> HF_INLINE void claim_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}

// A barrier for some of the block's waves. Number 0 is the whole block's.
template <int COUNT> HF_INLINE void barrier_of_threads(int number) {
    asm volatile("bar.sync %0, %1;" ::"r"(number), "n"(COUNT) : "memory");
}

HF_INLINE bool elect_lane() {
    u32 is_elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, ~0; selp.u32 %0, 1, 0, p; }" : "=r"(is_elected));
    return is_elected;
}
