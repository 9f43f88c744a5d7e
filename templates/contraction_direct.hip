// The contraction whose results share too little for a matrix instruction: depthwise convolution and pooling.
// A thread owns a vector of results, ROUNDS times, and walks their terms alone. Each of the OPERANDS may move
// with all four indices.
//
// Parameters:
//   TERMS  0, or a result has just so many, which are all loaded before any is used

// The values of FOLD.
enum { SUM, MAX, PADDED_MAX, MATCH };

struct Results {
    const index_t first_n;
    Total totals[VECTOR];
    i32 winners[VECTOR];

    template <int INDEX> using Source = Operand<least<INDEX, OPERANDS - 1>>;

    struct Term {
        Source<0>::Loaded a;
        Source<1>::Loaded b;
        Source<2>::Loaded c;
        bool is_present;

        template <int INDEX, class Loaded>
        HF_INLINE static bool load(const Args &args, const Place &place, index_t k, Loaded &in) {
            Source<INDEX>::load(args, place.batch, place.first_m, place.first_n, k, in);
            return Source<INDEX>::is_present(args, place.batch, place.first_m, place.first_n, k);
        }
        HF_INLINE void load(const Args &args, const Place &place, index_t k) {
            is_present = load<0>(args, place, k, a) & load<1>(args, place, k, b) & load<2>(args, place, k, c);
        }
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
            const bool wins = (NAMES_WINNERS && winner < 0) | (!(a <= best) & (best == best));
            totals[e] = wins ? a : best;
            winners[e] = wins ? i32(k) : winner;
        }
    }

    HF_INLINE void take(const Args &args, index_t k, const Term &term) {
        if (term.is_present || FOLD == PADDED_MAX) {
            HF_EACH_ELEMENT
            for (int e = 0; e < VECTOR; e++)
                fold(e, k, Source<0>::compute(args, term.a, e), Source<1>::compute(args, term.b, e),
                     Source<2>::compute(args, term.c, e));
        }
    }

    HF_INLINE void accumulate(const Args &args, const Place &place) {
        HF_UNROLL
        for (int e = 0; e < VECTOR; e++) {
            totals[e] = FOLD == MAX || FOLD == PADDED_MAX ? lowest<Total>() : Total(0);
            winners[e] = -1;
        }
        if constexpr (TERMS > 0) {
            Term terms[most<TERMS, 1>] = {};
            HF_UNROLL
            for (int k = 0; k < TERMS; k++)
                terms[k].load(args, place, k);
            HF_UNROLL
            for (int k = 0; k < TERMS; k++)
                take(args, k, terms[k]);
        } else {
            HF_UNROLL_BY(2)
            for (index_t k = place.first_k; k < place.end_k; k++) {
                Term term = {};
                term.load(args, place, k);
                take(args, k, term);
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
