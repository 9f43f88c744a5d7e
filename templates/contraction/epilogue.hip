// What becomes of the sums, for every main loop. It has the hooks of reduction.hip, with (batch, m) for a row
// and n for the place in it, so it can reduce rows in passes, runs in the rows, or columns.
//
// Parameters:
//   VECTOR            the neighbours along n that a thread takes at once
//   HAS_PARTIAL_ROWS  each tile stores its own totals of its rows; else a row lies in one tile or cluster
//   NESTED_RUN        0, or the last pass also has a total for each run of this length
//   HAS_GAPS          some rows lie outside the result, as the hook has_result tells
//   CARRIES           the first pass replaces the sums by the one value that later passes need of them

// A thread's ROWS rows, each of which it shares with LANES neighbours in the wave. Rows and columns past the
// end repeat the last, and count for nothing.
template <int ROWS, int LANES, bool MAY_OVERHANG = true> struct Epilogue {
    static constexpr int RUN_LANES = least<LANES, most<NESTED_RUN / VECTOR, 1>>;
    static constexpr int RUN_VECTORS = most<NESTED_RUN / VECTOR / RUN_LANES, 1>;
    // On the host each element of a vector has its own total, or the loop over them would not be SIMD.
    template <int WIDTH> static constexpr int TOTALS = WAVE == 1 ? WIDTH : 1;

    const Args &args;
    const Place &place;
    const int lane;
    index_t m[ROWS];
    bool is_live[ROWS];
    Held held[ROWS];
    KeptInputs<1> kept_in[ROWS];
    KeptOutputs<1> kept_out[ROWS];

    HF_INLINE void begin(int row, index_t at, bool is_mine = true) {
        begin_inside(row, op::min(at, args.m_size - 1), is_mine && at < args.m_size);
    }

    HF_INLINE void begin_inside(int row, index_t at, bool is_mine = true) {
        m[row] = at;
        is_live[row] = is_mine && has_result(args, place.batch, at, place.first_n);
        if (!HAS_GAPS || is_live[row])
            load_kept(args, place.batch, at, kept_in[row]);
    }

    HF_INLINE static bool exists(const Args &args, index_t n) { return !MAY_OVERHANG || n < args.n_size; }

    template <int PASS, int COUNT, int WIDTH, class Piece>
    HF_INLINE void compute_row(const Piece &piece, int row, const Inputs<WIDTH> (&in)[COUNT],
                               Totals<PASS> *batch, CrossingTotals (*crossing)[WIDTH]) {
        constexpr bool HAS_RUNS = NESTED_RUN && PASS == PASSES - 1;
        RunTotals run_totals;
        HF_UNROLL
        for (int i = 0; i < COUNT; i++) {
            Run run = {};
            Outputs<WIDTH> out = {};
            if constexpr (HAS_RUNS) {
                if (i % RUN_VECTORS == 0)
                    run_totals = total_of_run(row, &in[i]);
                derive_run(args, held[row], in[i], run_totals, run, out);
            }
            const bool is_inside = exists(args, piece.n(i));
            if ((is_inside || !Totals<PASS>::EXISTS) && (is_live[row] || !CrossingTotals::EXISTS)) {
                HF_EACH_ELEMENT
                for (int e = 0; e < WIDTH; e++)
                    compute<PASS>(args, held[row], in[i], e, run, batch[e % TOTALS<WIDTH>],
                                  crossing[CrossingTotals::EXISTS ? i : 0][e], out);
            }
            if constexpr (CARRIES && PASS == 0)
                piece.carry(row, i, out);
            if constexpr (PASS == PASSES - 1) {
                if (is_inside && is_live[row])
                    store<PASS>(args, place.batch, m[row], piece.n(i), out);
                piece.put(row, i, out);
            }
        }
    }

    HF_INLINE RunTotals total_of_run(int row, const Inputs<VECTOR> *in) const {
        RunTotals totals;
        HF_UNROLL
        for (int e = 0; e < RUN_VECTORS * VECTOR; e++)
            total_run(args, held[row], in[e / VECTOR], e % VECTOR, totals);
        merge_lanes<RUN_LANES, 1>(totals, lane);
        return totals;
    }

    // Takes COUNT vectors of each row. The piece has their places `n(i)`, and `get` and `put` for what the
    // hooks do not load and store themselves: the sums above all. `crossing` has an element for each vector.
    template <int PASS, int COUNT, int WIDTH = VECTOR, class Piece>
    HF_INLINE void apply(const Piece &piece, Totals<PASS> (&totals)[ROWS],
                         CrossingTotals (*crossing)[WIDTH]) {
        static_assert(COUNT % RUN_VECTORS == 0);
        Inputs<WIDTH> in[ROWS][COUNT];
        HF_UNROLL
        for (int i = 0; i < ROWS * COUNT; i++) {
            const int row = i / COUNT;
            const index_t n = piece.n(i % COUNT);
            if (!HAS_GAPS || is_live[row])
                load<PASS>(args, place.batch, m[row], exists(args, n) ? n : args.n_size - WIDTH,
                           in[row][i % COUNT]);
            else
                in[row][i % COUNT] = {};
            piece.get(row, i % COUNT, in[row][i % COUNT]);
        }
        HF_UNROLL
        for (int row = 0; row < ROWS; row++) {
            Totals<PASS> batch[TOTALS<WIDTH>];
            compute_row<PASS>(piece, row, in[row], batch, crossing);
            for (Totals<PASS> &part : batch) {
                part.each(part, [](auto &total, auto &) { total.settle(); });
                merge(totals[row], part);
            }
        }
    }

    // `loop.sweep(*this, totals)` applies a pass to all of the thread's vectors.
    template <int PASS, class Loop>
    HF_INLINE void run_pass(Loop &loop, const Totals<PASS - 1> *before, Totals<PASS> (&totals)[ROWS]) {
        derive_rows<PASS>(before);
        loop.sweep(*this, totals);
        if constexpr (Totals<PASS>::EXISTS) {
            HF_UNROLL
            for (int row = 0; row < ROWS; row++)
                merge_lanes<LANES, 1>(totals[row], lane);
        }
    }

    template <int PASS> HF_INLINE void derive_rows(const Totals<PASS - 1> *before) {
        HF_UNROLL
        for (int row = 0; row < ROWS; row++)
            derive<PASS>(args, kept_in[row], 0, PASS ? before[row] : Totals<PASS - 1>(), held[row],
                         kept_out[row]);
    }

    HF_INLINE void finish_rows(const Totals<PASSES - 1> *last) {
        derive_rows<PASSES>(last);
        HF_UNROLL
        for (int row = 0; row < ROWS; row++)
            if (is_live[row] && lane % LANES == 0 && place.first_n < (HAS_PARTIAL_ROWS ? args.n_size : 1))
                store_kept(args, place.batch, m[row], place.first_n / TILE_N, kept_out[row]);
    }

    // For rows whose totals need nothing from another block.
    template <int PASS = 0, class Loop>
    HF_INLINE void run(Loop &loop, const Totals<PASS - 1> *before = nullptr) {
        if constexpr (PASS < PASSES) {
            Totals<PASS> totals[ROWS];
            run_pass<PASS>(loop, before, totals);
            run<PASS + 1>(loop, totals);
        } else {
            finish_rows(before);
        }
    }
};

// Stores a tile's total of one column.
HF_INLINE void store_column(const Args &args, const Place &place, index_t n, const CrossingTotals &totals) {
    CrossingOutputs<1> out;
    finish_crossing(totals, 0, out);
    if (n < args.n_size && place.first_m < args.m_size)
        store_crossing(args, place.batch * ((args.m_size - 1) / TILE_M + 1) + place.first_m / TILE_M, n, out);
}
