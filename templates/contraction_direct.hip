// The contraction whose results share too little for a matrix instruction: depthwise convolution and pooling.
// A thread owns a vector of results, ROUNDS times, and walks their terms alone. Each of the OPERANDS may move
// with all four indices.

// The values of FOLD.
enum { SUM, MAX, PADDED_MAX, MATCH };

struct Results {
    const index_t first_n;
    Total totals[VECTOR];
    i32 winners[VECTOR];

    template <int INDEX> struct Term {
        typedef Operand<least<INDEX, OPERANDS - 1>> Source;
        const Args &args;
        typename Source::Loaded in;

        HF_INLINE bool load(const Place &place, index_t k) {
            Source::load(args, place.batch, place.first_m, place.first_n, k, in);
            return Source::is_present(args, place.batch, place.first_m, place.first_n, k);
        }
        HF_INLINE auto operator[](int e) const { return Source::compute(args, in, e); }
    };

    template <class A, class B, class C> HF_INLINE void fold(int e, index_t k, A a, B b, C c) {
        if constexpr (FOLD == MATCH) {
            totals[e] = b == c ? op::add(totals[e], a) : totals[e];
        } else if constexpr (FOLD == SUM) {
            totals[e] = OPERANDS > 1 ? op::fma(a, b, totals[e]) : op::add(totals[e], a);
        } else {
            // Without branches, so that a CPU can vectorize it.
            const Total best = totals[e];
            const i32 winner = winners[e];
            const bool wins = (winner < 0) | (a > best) | ((a != a) & (best == best));
            totals[e] = wins ? a : best;
            winners[e] = wins ? i32(k) : winner;
        }
    }

    HF_INLINE void accumulate(const Args &args, const Place &place) {
        HF_UNROLL
        for (i32 &winner : winners)
            winner = -1;
        HF_UNROLL_BY(2)
        for (index_t k = place.first_k; k < place.end_k; k++) {
            Term<0> a{args};
            Term<1> b{args};
            Term<2> c{args};
            if ((a.load(place, k) & b.load(place, k) & c.load(place, k)) || FOLD == PADDED_MAX) {
                HF_EACH_ELEMENT
                for (int e = 0; e < VECTOR; e++)
                    fold(e, k, a[e], b[e], c[e]);
            }
        }
    }

    // What the epilogue asks of a main loop.
    HF_INLINE index_t n(int) const { return first_n; }
    template <class In> HF_INLINE void get(int, int, In &in) const {
        HF_EACH_ELEMENT
        for (int e = 0; e < VECTOR; e++) {
            in.sums[0].set(e, totals[e]);
            if constexpr (NAMES_WINNERS)
                in.winners.set(e, winners[e]);
        }
    }
    HF_INLINE void put(int, int, const Outputs<VECTOR> &) const {}
    template <int PASS> HF_INLINE void sweep(Epilogue<1, 1, false> &epilogue, Totals<PASS> (&none)[1]) {
        CrossingTotals crossing[1][VECTOR];
        epilogue.template apply<PASS, 1>(*this, none, crossing);
    }
};

HF_INLINE void contraction(const Args &args, index_t block, int thread, char *) {
    const Tiles<> vectors{args};
    for (int round = 0; round < ROUNDS; round++) {
        const index_t number = (block * ROUNDS + round) * THREADS + thread;
        if (number >= vectors.count())
            return;
        const Place place = vectors.place(number);
        Epilogue<1, 1, false> epilogue{args, place, 0};
        epilogue.begin(0, place.first_m);
        if (!epilogue.is_live[0])
            continue;
        Results results{place.first_n};
        results.accumulate(args, place);
        epilogue.run(results);
    }
}

HF_KERNEL(contraction)
