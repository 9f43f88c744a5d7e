// Merges totals across the threads that share them: by shuffles within a wave, then through shared memory.
// Each function leaves all those threads with the same bits. `Totals` is a generated struct of combiners.
template <class Totals> HF_INLINE void merge(Totals &totals, Totals other) {
    totals.each(other, [](auto &mine, auto &theirs) { mine.merge(theirs); });
}

// Replaces each word of the totals, or of those that do not commute, by move(word).
template <bool IS_FOR_ALL, class Totals, class Move> HF_INLINE void exchange(Totals &totals, Move move) {
    totals.each(totals, [=](auto &total, auto &) {
        if (IS_FOR_ALL || !total.COMMUTES)
            total.exchange([=](auto value) { return move_words(value, move); });
    });
}

// Across LANES lanes that are STEP apart.
template <int LANES, int STEP, class Totals> HF_INLINE void merge_lanes(Totals &totals, int lane) {
    HF_UNROLL
    for (int distance = STEP; distance < LANES * STEP; distance *= 2) {
        Totals other = totals;
        exchange<true>(other, [=](u32 word) { return swap_word(word, lane, distance); });
        merge(totals, other);
    }
    if constexpr (LANES > 1)
        exchange<false>(totals, [=](u32 word) { return shuffle_word(word, lane & ~((LANES - 1) * STEP)); });
}

// Where the waves of a row meet. Merges alternate between the halves, so each needs one wait and not two.
template <int BYTES> struct Meeting {
    static constexpr int HALF = most<(BYTES - 16) / 2, 8>;
    u64 mailboxes[2];
    alignas(8) char halves[2][HALF];
};

// Across LANES neighbouring threads of a block, or of a cluster of BLOCKS. `turn` counts the earlier calls.
template <int LANES, int BLOCKS, int BLOCK_THREADS, class Totals, class Place>
HF_INLINE void merge_row(Totals &totals, int thread, Place *meeting, u32 turn) {
    constexpr int WAVES = most<LANES / WAVE, 1>;
    const int lane = thread % WAVE;
    merge_lanes<least<LANES, WAVE>, 1>(totals, lane);
    if constexpr (WAVES > 1) {
        static_assert(BLOCKS * BLOCK_THREADS / WAVE * sizeof totals <= Place::HALF);
        Totals *slots = reinterpret_cast<Totals *>(meeting->halves[turn % 2]);
        if constexpr (BLOCKS > 1) {
            if (lane < BLOCKS)
                send_to_block(lane, &slots[thread / WAVE], totals, &meeting->mailboxes[turn % 2]);
            await_delivery<WAVES * sizeof totals>(&meeting->mailboxes[turn % 2], turn / 2 % 2,
                                                  thread % BLOCK_THREADS == 0);
        } else {
            if (lane == 0)
                slots[thread / WAVE] = totals;
            barrier();
        }
        slots += thread / LANES * WAVES + lane % WAVES;
        totals = slots[0];
        HF_UNROLL
        for (int wave = WAVE; wave < WAVES; wave += WAVE)
            merge(totals, slots[wave]);
        merge_lanes<least<WAVES, WAVE>, 1>(totals, lane);
    }
}

// The block is ROWS rows of COLUMNS threads, each with COUNT totals, which merge down the columns.
template <int ROWS, int COLUMNS, int ROOM, class Totals, int COUNT>
HF_INLINE void merge_columns(Totals (&totals)[COUNT], int thread, char *shared) {
    constexpr int WAVE_ROWS = most<WAVE / COLUMNS, 1>, GROUPS = ROWS / WAVE_ROWS, WIDTH = COLUMNS * COUNT;
    HF_UNROLL
    for (int e = 0; e < COUNT; e++)
        merge_lanes<WAVE_ROWS, COLUMNS>(totals[e], thread % WAVE);
    if constexpr (GROUPS > 1) {
        static_assert(GROUPS * WIDTH * sizeof(Totals) <= ROOM);
        Totals *slots = reinterpret_cast<Totals *>(shared);
        const int row = thread / COLUMNS, column = thread % COLUMNS;
        barrier();
        HF_UNROLL
        for (int e = 0; e < COUNT; e++)
            if (row % WAVE_ROWS == 0)
                slots[row / WAVE_ROWS * WIDTH + e * COLUMNS + column] = totals[e];
        barrier();
        HF_UNROLL_BY(1)
        for (int place = thread; place < WIDTH; place += ROWS * COLUMNS) {
            Totals merged = slots[place];
            for (int group = 1; group < GROUPS; group++)
                merge(merged, slots[group * WIDTH + place]);
            slots[place] = merged;
        }
        barrier();
        HF_UNROLL
        for (int e = 0; e < COUNT; e++)
            totals[e] = slots[e * COLUMNS + column];
    }
}
