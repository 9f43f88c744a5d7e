// Vectors of elements, how they move, and where an index lies.

#ifndef HF_GLOBAL
#define HF_GLOBAL
#endif

template <class T> HF_INLINE T *pointer(T HF_GLOBAL *argument) {
    return (T *)argument;
}

// A vector of one element stands for a vector of any width that repeats it. On a GPU, narrow elements stay
// packed in registers until they are used.
template <class T, int COUNT> struct Pack {
    static constexpr bool IS_PACKED = WAVE > 1 && sizeof(T) < 4 && COUNT * sizeof(T) >= 4;
    static constexpr int PER_WORD = IS_PACKED ? 4 / sizeof(T) : 1, BITS = 8 * sizeof(T);
    Either<IS_PACKED, u32, T> words[COUNT / PER_WORD];

    HF_INLINE T operator[](int e) const {
        if constexpr (IS_PACKED)
            return from_bits<T>(words[e / PER_WORD] >> (e % PER_WORD * BITS));
        else
            return words[COUNT == 1 ? 0 : e];
    }

    // Elements are set in order.
    HF_INLINE void set(int e, T value) {
        if constexpr (is_same<T, b8>)
            value.bits = value.bits != 0;
        if constexpr (IS_PACKED && sizeof(T) == 2) {
            words[e / 2] = e % 2 ? join_halves(u16(words[e / 2]), value.bits) : value.bits;
        } else if constexpr (IS_PACKED) {
            const u32 bits = bit_cast<Unsigned<sizeof(T)>>(value);
            words[e / PER_WORD] = e % PER_WORD ? words[e / PER_WORD] | bits << (e % PER_WORD * BITS) : bits;
        } else {
            words[COUNT == 1 ? 0 : e] = value;
        }
    }
};

template <class T, class Move> HF_INLINE T move_words(T value, Move move) {
    auto words = bit_cast<Registers<u32, sizeof(T) / 4>>(value);
    HF_UNROLL
    for (u32 &word : words.at)
        word = move(word);
    return bit_cast<T>(words);
}

// What one instruction moves.
template <int BYTES> struct alignas(BYTES) HF_MAY_ALIAS Piece {
    Unsigned<least<BYTES, 4>> words[most<BYTES / 4, 1>];
};

template <class Value, int ALIGNMENT> HF_INLINE Value load_bytes(const void *from) {
    constexpr int STEP = least<ALIGNMENT, sizeof(Value)>;
    expect_aligned(from, STEP);
    Value value;
    if constexpr (WAVE == 1) {
        HF_COPY_BYTES(&value, from, sizeof value);
    } else {
        HF_UNROLL
        for (int i = 0; i < int(sizeof value) / STEP; i++) {
            const Piece<STEP> piece = static_cast<const Piece<STEP> *>(from)[i];
            HF_COPY_BYTES(reinterpret_cast<char *>(&value) + i * STEP, &piece, STEP);
        }
    }
    return value;
}

template <int ALIGNMENT, class Value> HF_INLINE void store_bytes(void *to, const Value &value) {
    constexpr int STEP = least<ALIGNMENT, sizeof(Value)>;
    expect_aligned(to, STEP);
    if constexpr (WAVE == 1) {
        HF_COPY_BYTES(to, &value, sizeof value);
    } else {
        HF_UNROLL
        for (int i = 0; i < int(sizeof value) / STEP; i++) {
            Piece<STEP> piece;
            HF_COPY_BYTES(&piece, reinterpret_cast<const char *>(&value) + i * STEP, STEP);
            static_cast<Piece<STEP> *>(to)[i] = piece;
        }
    }
}

template <int COUNT, int ALIGNMENT, class T> HF_INLINE Pack<T, COUNT> load_pack(const T *from) {
    return load_bytes<Pack<T, COUNT>, ALIGNMENT>(from);
}

template <int COUNT, class T> HF_INLINE Pack<T, COUNT> gather_pack(const T *from, index_t stride) {
    Pack<T, COUNT> pack;
    HF_UNROLL
    for (int e = 0; e < COUNT; e++)
        pack.set(e, from[e * stride]);
    return pack;
}

template <int COUNT, class T> HF_INLINE void scatter_pack(T *to, index_t stride, const Pack<T, COUNT> &pack) {
    HF_UNROLL
    for (int e = 0; e < COUNT; e++)
        to[e * stride] = pack[e];
}

template <class T, int COUNT> HF_INLINE Pack<T, COUNT> count_from(index_t first, index_t step) {
    Pack<T, COUNT> pack;
    HF_UNROLL
    for (int e = 0; e < COUNT; e++)
        pack.set(e, T(first + e * step));
    return pack;
}

template <class T, int COUNT> HF_INLINE Pack<T, COUNT> round_pack(const Pack<f32, COUNT> &floats) {
    Pack<T, COUNT> pack;
#if __CUDA_ARCH__ >= 890
    constexpr int EXPONENT_BITS = is_same<T, e4m3> ? 4 : 5;
    if constexpr (COUNT == 2) {
        return bit_cast<Pack<T, COUNT>>(to_fp8<EXPONENT_BITS>(floats[0], floats[1]));
    } else if constexpr (COUNT >= 4) {
        HF_UNROLL
        for (int e = 0; e < COUNT; e += 4)
            pack.words[e / 4] = join_halves(to_fp8<EXPONENT_BITS>(floats[e], floats[e + 1]),
                                            to_fp8<EXPONENT_BITS>(floats[e + 2], floats[e + 3]));
        return pack;
    }
#endif
    HF_EACH_ELEMENT
    for (int e = 0; e < COUNT; e++)
        pack.set(e, convert<T>(floats[e]));
    return pack;
}

// For vectors whose elements have no common stride.
template <class T, int COUNT, class Read> HF_INLINE Pack<T, COUNT> collect(index_t first, Read element_at) {
    Pack<T, COUNT> pack;
    HF_UNROLL
    for (int e = 0; e < COUNT; e++)
        pack.set(e, T(element_at(first + e)));
    return pack;
}

template <class T, int COUNT, class Locate>
HF_INLINE void distribute(index_t first, const Pack<T, COUNT> &pack, Locate address_of) {
    HF_UNROLL
    for (int e = 0; e < COUNT; e++)
        *address_of(first + e) = pack[e];
}

// Divides an index whose top bit is clear by multiplying.
struct Divisor {
    index_t size, multiplier, shift;

    HF_INLINE index_t quotient(index_t index) const {
        return (multiply_high(index, multiplier) + index) >> shift;
    }
};

// The axes that one linear index runs over, outermost first.
template <int COUNT> struct Axes {
    Divisor inner[COUNT - 1];

    HF_INLINE Registers<index_t, COUNT> locate(index_t index) const {
        Registers<index_t, COUNT> coordinates;
        HF_UNROLL
        for (int axis = COUNT - 1; axis > 0; axis--) {
            const index_t outer = inner[axis - 1].quotient(index);
            coordinates.at[axis] = index - outer * inner[axis - 1].size;
            index = outer;
        }
        coordinates.at[0] = index;
        return coordinates;
    }
};
