// A matrix unit as attention sees it. A wave has OWN rows, each of which meets a strip of STRIP others. A
// lane holds COUNT of those results, from ROWS own rows, and SHARERS lanes share a row. Results become the
// own operand of the next product without leaving the registers.
//
//   slot(r)           which of the lane's rows result r lies in
//   result(slot, i)   the i-th result in that row
//   own(lane, slot)   that row
//   other(lane, r)    its place in the strip: a part for the lane plus one for r

template <class To, class From, int COUNT>
HF_INLINE Pack<To, COUNT> convert_all(const Registers<From, COUNT> &from) {
    return collect<To, COUNT>(0, [&](index_t i) { return convert<To>(from.at[i]); });
}

// NVIDIA's results are laid out like its A. So are those of Hopper's instruction, for each wave.
template <class Element> struct RowStrips {
    static constexpr int OWN = 16, STRIP = 16, COUNT = 8, ROWS = 2, SHARERS = 4, SHARER_STEP = 1;
    typedef Registers<u32, 4> Own;

    HF_INLINE static constexpr int slot(int r) { return r / 2 % 2; }
    HF_INLINE static constexpr int result(int slot, int i) { return i / 2 * 4 + slot * 2 + i % 2; }
    HF_INLINE static int own(int lane, int slot) { return lane / 4 + 8 * slot; }
    HF_INLINE static int other(int lane, int r) { return lane % 4 * 2 + r % 2 + r / 4 * 8; }
    HF_INLINE static Own as_own(const Registers<f32, COUNT> &results, int) {
        return bit_cast<Own>(convert_all<Element>(results));
    }
};

template <class Unit, class Element> struct MmaStrips : RowStrips<Element> {
    typedef Registers<u32, 4> Own, Other;

    template <class Tile> HF_INLINE static Own load_own(const Tile &tile, int side, int k, int lane) {
        return Unit::load_a(tile, side, k, lane);
    }
    template <class Tile> HF_INLINE static Other load_other(const Tile &tile, int side, int k, int lane) {
        return Unit::load_b(tile, side, k, lane);
    }
    HF_INLINE static void multiply(Own own, Other other, Registers<f32, 8> &results) {
        Unit::multiply(own, other, results);
    }
};

// AMD's results are laid out like its B, so the own rows are the instruction's columns. The other rows are
// fed to it in the order that gives each lane neighbours.
template <class Unit, class Element> struct ColumnStrips {
    static constexpr int OWN = 16, STRIP = Unit::K, PARTS = STRIP / 16, COUNT = PARTS * Unit::RESULTS,
                         ROWS = 1;
    static constexpr int SHARERS = WAVE / OWN, SHARER_STEP = OWN;
    // On gfx11 the halves of the wave have every other result, and both need all of an operand.
    static constexpr bool ALTERNATES = Unit::PER_LANE > COUNT;
    typedef typename Unit::B Own;
    typedef Registers<typename Unit::A, PARTS> Other;

    HF_INLINE static constexpr int slot(int) { return 0; }
    HF_INLINE static constexpr int result(int, int i) { return i; }
    HF_INLINE static int own(int lane, int) { return lane % OWN; }
    HF_INLINE static int other(int lane, int r) { return lane / OWN * COUNT + r; }

    template <class Tile> struct Reordered : Tile {
        HF_INLINE auto at(u32 side, u32 k, u32 row, u32 more_k) const {
            const u32 sharer = ALTERNATES ? row % 2 : row / Unit::RESULTS,
                      r = ALTERNATES ? row / 2 : row % Unit::RESULTS;
            return Tile::at(side, k, sharer * COUNT + r, more_k);
        }
    };

    template <class Tile> HF_INLINE static Own load_own(const Tile &tile, int side, int k, int lane) {
        return Unit::load_b(tile, side, k, lane);
    }
    template <class Tile> HF_INLINE static Other load_other(const Tile &tile, int side, int k, int lane) {
        Other parts;
        HF_UNROLL
        for (int part = 0; part < PARTS; part++)
            parts.at[part] = Unit::load_a(Reordered<Tile>{tile}, side + part * Unit::RESULTS, k, lane);
        return parts;
    }
    HF_INLINE static void multiply(Own own, Other other, Registers<f32, COUNT> &results) {
        auto parts = bit_cast<Registers<Registers<f32, Unit::RESULTS>, PARTS>>(results);
        HF_UNROLL
        for (int part = 0; part < PARTS; part++)
            Unit::multiply(other.at[part], own, parts.at[part]);
        results = bit_cast<Registers<f32, COUNT>>(parts);
    }
    HF_INLINE static Own as_own(const Registers<f32, COUNT> &results, int lane) {
        const auto mine = convert_all<Element>(results);
        if constexpr (ALTERNATES) {
            const auto theirs = move_words(mine, [&](u32 word) { return swap_word(word, lane, OWN); });
            Registers<u32, COUNT> both;
            HF_UNROLL
            for (int i = 0; i < COUNT; i++)
                both.at[i] = (lane < OWN) == (i < COUNT / 2) ? mine.words[i % (COUNT / 2)]
                                                             : theirs.words[i % (COUNT / 2)];
            return bit_cast<Own>(both);
        } else {
            return bit_cast<Own>(mine);
        }
    }
};

// For the types and chips without a matrix instruction: a lane has one result.
template <class Total> struct DotStrips {
    static constexpr int STRIP = 8, OWN = WAVE / STRIP, COUNT = 1, ROWS = 1, SHARERS = STRIP, SHARER_STEP = 1;
    typedef Registers<Total, STRIP> Own, Other;

    HF_INLINE static constexpr int slot(int) { return 0; }
    HF_INLINE static constexpr int result(int, int) { return 0; }
    HF_INLINE static int own(int lane, int) { return lane / STRIP; }
    HF_INLINE static int other(int lane, int) { return lane % STRIP; }

    template <class Tile> HF_INLINE static Own load_own(const Tile &tile, int side, int k, int lane) {
        return bit_cast<Own>(convert_all<Total>(load_along_depth<STRIP>(tile, side, k, own(lane, 0), 0)));
    }
    template <class Tile> HF_INLINE static Other load_other(const Tile &tile, int side, int k, int lane) {
        return bit_cast<Other>(convert_all<Total>(load_along_depth<STRIP>(tile, side, k, other(lane, 0), 0)));
    }
    HF_INLINE static void multiply(const Own &own, const Other &other, Registers<Total, 1> &result) {
        HF_UNROLL
        for (int k = 0; k < STRIP; k++)
            result.at[0] = op::fma(own.at[k], other.at[k], result.at[0]);
    }
    HF_INLINE static Own as_own(const Registers<Total, 1> &result, int lane) {
        Own row;
        HF_UNROLL
        for (int k = 0; k < STRIP; k++)
            row.at[k] = move_words(result.at[0],
                                   [&](u32 word) { return shuffle_word(word, lane - lane % STRIP + k); });
        return row;
    }
};

// A CPU's vector lanes are the own rows, so nothing ever crosses them.
template <int LANES> struct SimdStrips {
    static constexpr int OWN = LANES, STRIP = 1, COUNT = LANES, ROWS = LANES, SHARERS = 1, SHARER_STEP = 1;

    HF_INLINE static constexpr int slot(int r) { return r; }
    HF_INLINE static constexpr int result(int slot, int) { return slot; }
    HF_INLINE static int own(int, int slot) { return slot; }
    HF_INLINE static int other(int, int) { return 0; }
};
