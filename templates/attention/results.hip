// The epilogue, straight from the registers. Hooks: load, compute and store for vectors of results, and the
// same for what a row has one of.
//
// Parameters:
//   TRADES  a lane computes every fourth pair of 32 results, and trades them for 8 neighbours to store

// Of each four words, word i of the row's lane j becomes word j of its lane i.
template <class T> HF_INLINE T trade_pairs(const T &outputs, int lane) {
    constexpr int WORDS = sizeof(T) / 4;
    auto words = bit_cast<Registers<u32, WORDS>>(outputs);
    HF_UNROLL
    for (int distance = 1; distance < 4; distance *= 2) {
        HF_UNROLL
        for (int i = 0; i < WORDS; i++) {
            if (i & distance)
                continue;
            const u32 low = words.at[i], high = words.at[i | distance];
            const u32 theirs = swap_word(lane & distance ? low : high, lane, distance);
            words.at[i] = lane & distance ? theirs : low;
            words.at[i | distance] = lane & distance ? high : theirs;
        }
    }
    return bit_cast<T>(words);
}

// `sum_of(side, j, r)` gives the sums of COUNT strips. A row past its length counts as one with no live key.
template <int COUNT, class SumOf>
HF_INLINE void store_results(const Rows &rows, index_t first_column, const PerRow &peak, const PerRow &mass,
                             SumOf sum_of) {
    // A vector lies in one strip, unless those are single columns or it is traded.
    constexpr bool CROSSES_STRIPS = Layout::STRIP == 1;
    const Args &args = rows.args;
    const Place &place = rows.place;
    constexpr int PER_STRIP = CROSSES_STRIPS ? 1 : Layout::COUNT / Layout::ROWS,
                  SIZE = OtherTensor<SUMS_1>::SIZE;
    constexpr bool HAS_TAIL = SUMS_SCORES || SIZE < COUNT * Layout::STRIP;
    HF_OUTER_LOOP
    for (int slot = 0; slot < Layout::ROWS; slot++) {
        const index_t row = rows.row(slot), head = rows.head(slot) / (GROUP * ROUNDS);
        const bool has_row = row < args.row_size, is_live = !TensorQueryLengths::EXISTS || rows.has(slot);
        if (!TRADES && !has_row)
            continue;
        const RowTotals totals = {is_live ? peak.at[slot] : lowest<Total>(), is_live ? mass.at[slot] : 0};
        HF_OUTER_LOOP
        for (int i = 0; i < COUNT * PER_STRIP; i += VECTOR) {
            const index_t column = first_column + i / PER_STRIP * Layout::STRIP +
                                   (TRADES ? rows.lane % 4 * VECTOR
                                           : Layout::other(rows.lane, Layout::result(slot, i % PER_STRIP)));
            const bool is_inside = has_row && (!HAS_TAIL || column < (SUMS_SCORES ? args.column_size : SIZE));
            if (!TRADES && !is_inside)
                continue;
            Inputs<VECTOR> in;
            Outputs<VECTOR> out;
            load(args, place.split, place.batch, head, has_row ? row : 0, column, is_live, in);
            HF_EACH_ELEMENT
            for (int e = 0; e < VECTOR; e++) {
                auto sum = [&](int side) {
                    return is_live
                               ? sum_of(side, (i + e) / PER_STRIP, Layout::result(slot, (i + e) % PER_STRIP))
                               : 0;
                };
                compute(args, in, e, {{sum(0), sum(1)}}, totals, out);
            }
            if constexpr (TRADES)
                out = trade_pairs(out, rows.lane);
            if (is_inside)
                store(args, place.split, place.batch, head, row, column, is_live, out);
        }
        if (has_row && Layout::other(rows.lane, 0) == 0) {
            RowInputs<1> in;
            RowOutputs<1> out;
            load_row(args, place.split, place.batch, head, row, is_live, in);
            compute_row(args, in, 0, {}, totals, out);
            store_row(args, place.split, place.batch, head, row, is_live, out);
        }
    }
}
