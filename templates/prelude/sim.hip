// The lowest layer in the simulator: all that a GPU would do in hardware is a call to the host.
#define HF_UNROLL
#define HF_UNROLL_BY(count)
#define HF_EACH_ELEMENT
#define HF_NOTE_SHARED(place, bytes, is_write) simulator->note_shared(place, bytes, is_write)

static const hf_sim_services *simulator;

#define HF_KERNEL(run)                                                                                       \
    extern "C" void hipfuse_kernel(const void *arguments, u64 block, int thread, void *shared,               \
                                   const hf_sim_services *services) {                                        \
        __atomic_store_n(&simulator, services, __ATOMIC_RELAXED);                                            \
        const Args &args = *static_cast<const Args *>(arguments);                                            \
        run(args, HF_ORDERED(index_t(block)), thread, static_cast<char *>(shared));                          \
    }

HF_INLINE void barrier() {
    simulator->barrier();
}
HF_INLINE u32 shuffle_word(u32 word, int source_lane) {
    return simulator->shuffle(word, source_lane);
}

HF_INLINE u32 swap_word(u32 word, int lane, int distance) {
    return shuffle_word(word, lane ^ distance);
}

HF_INLINE void pin_instructions() {}
template <int PRIORITY> HF_INLINE void set_priority() {}
HF_INLINE u32 afresh(u32 value) {
    return value;
}
HF_INLINE int uniform(int value) {
    return shuffle_word(value, 0);
}

HF_INLINE void expect_aligned(const void *pointer, int bytes) {
    if (u64(pointer) % bytes)
        simulator->fault("a vector access is misaligned");
}

template <int BYTES, bool FETCHES_LINE = false>
HF_INLINE void copy_async(void *shared, const void *source, int copied) {
    simulator->copy_async(shared, source, BYTES, copied);
}

HF_INLINE void commit_copies() {
    simulator->commit_copies();
}
template <int GROUPS_LEFT_PENDING> HF_INLINE void wait_for_copies() {
    simulator->wait_for_copies(GROUPS_LEFT_PENDING);
}

template <bool IS_TRANSPOSED> HF_INLINE Registers<u32, 4> load_matrices(const void *row) {
    Registers<u32, 4> registers;
    simulator->load_matrices(row, IS_TRANSPOSED, registers.at);
    return registers;
}

// The tables are in the order of Format.
constexpr int NO_INSTRUCTION = -1;

template <Format FORMAT, class Total>
HF_INLINE void mma_sync(Registers<u32, 4> a, Registers<u32, 2> b, Registers<Total, 4> &c) {
    constexpr int FORMS[] = {
        HF_SIM_MMA_M16N8K16_F16, HF_SIM_MMA_M16N8K16_BF16, NO_INSTRUCTION, HF_SIM_MMA_M16N8K8_TF32,
        NO_INSTRUCTION,          HF_SIM_MMA_M16N8K32_S8,   NO_INSTRUCTION, NO_INSTRUCTION};
    simulator->matrix(FORMS[int(FORMAT)], &a, &b, &c);
}

HF_INLINE void mma_sync(f64 a, f64 b, Registers<f64, 2> &c) {
    simulator->matrix(HF_SIM_MMA_M8N8K4_F64, &a, &b, &c);
}

template <Format FORMAT, class Bits, class Total>
HF_INLINE void mfma(Bits a, Bits b, Registers<Total, 4> &c) {
    constexpr int INT8 = sizeof(Bits) == 4 ? HF_SIM_MFMA_16X16X16_I8 : HF_SIM_MFMA_16X16X32_I8;
    constexpr int FORMS[] = {HF_SIM_MFMA_16X16X16_F16, HF_SIM_MFMA_16X16X16_BF16, HF_SIM_MFMA_16X16X4_F32,
                             HF_SIM_MFMA_16X16X8_XF32, HF_SIM_MFMA_16X16X4_F64,   INT8,
                             HF_SIM_MFMA_16X16X32_FP8, HF_SIM_MFMA_16X16X32_BF8};
    simulator->matrix(FORMS[int(FORMAT)], &a, &b, &c);
}

template <Format FORMAT, class T, int COUNT, class Total>
HF_INLINE void wmma(Registers<T, COUNT> a, Registers<T, COUNT> b, Registers<Total, 8> &c) {
    constexpr int GFX11[] = {HF_SIM_WMMA_GFX11_F16, HF_SIM_WMMA_GFX11_BF16, NO_INSTRUCTION, NO_INSTRUCTION,
                             NO_INSTRUCTION,        HF_SIM_WMMA_GFX11_I8,   NO_INSTRUCTION, NO_INSTRUCTION};
    constexpr int GFX12[] = {HF_SIM_WMMA_GFX12_F16, HF_SIM_WMMA_GFX12_BF16, NO_INSTRUCTION,
                             NO_INSTRUCTION,        NO_INSTRUCTION,         HF_SIM_WMMA_GFX12_I8,
                             HF_SIM_WMMA_GFX12_FP8, HF_SIM_WMMA_GFX12_BF8};
    simulator->matrix((COUNT == 16 ? GFX11 : GFX12)[int(FORMAT)], &a, &b, &c);
}
