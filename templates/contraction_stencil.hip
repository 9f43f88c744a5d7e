// The direct contraction in which neighbouring results meet the same elements of the SLIDING operand: a
// depthwise convolution and its gradients. A thread sums ROWS x COLUMNS results for a vector of channels.
// Each step of k gives them TERM_ROWS x TERM_COLUMNS terms, for which it loads each of those elements once.
//
// A block is LANES vectors by SLOTS. With SHARED_STEPS, each slot takes patches of its own, and the other
// operand waits in shared memory. Without, the slots divide the steps of one patch.

constexpr int LANES = TILE_N / VECTOR, SLOTS = THREADS / LANES;
constexpr int RESULTS = ROWS * COLUMNS, TAPS = TERM_ROWS * TERM_COLUMNS;
typedef Operand<SLIDING> Sliding;
typedef Operand<1 - SLIDING> Fixed;
typedef Pack<Total, VECTOR> Vector;

static_assert((SHARED_STEPS ? SHARED_STEPS * TAPS : SLOTS * RESULTS) * LANES * sizeof(Vector) <=
              SHARED_BYTES);

template <int VALUE> struct Number {
    static constexpr int IS = VALUE;
};
template <int... VALUES> struct Numbers {
    static constexpr int COUNT = sizeof...(VALUES);
    template <int... MORE> using Doubled = Numbers<VALUES..., COUNT + VALUES..., MORE...>;
    // Clang folds at most 256 expressions.
    template <class Step> HF_INLINE static void each(Step step) {
        [[maybe_unused]] const int in_order[] = {(step(Number<VALUES>()), 0)...};
    }
};
template <int COUNT> struct Below {
    typedef typename Below<COUNT / 2>::All Half;
    typedef Either<COUNT % 2, typename Half::template Doubled<COUNT - 1>, typename Half::template Doubled<>>
        All;
};
template <> struct Below<0> {
    typedef Numbers<> All;
};

// Calls step(Number<i>()) for each i below COUNT. With an unrolled loop, compilers give up on some patches
// and keep them in memory. With recursion, they optimize the calls again at each level.
template <int COUNT, class Step> HF_INLINE void each_number(Step step) {
    Below<COUNT>::All::each(step);
}

// One direction of a patch: at which of its PLACES a result meets a term.
template <int COUNT, int TERMS, int STEP, int TERM_STEP> struct Slide {
    static constexpr int FIRST = most<-TERM_STEP, 0> * (TERMS - 1);
    static constexpr int PLACES = FIRST + (COUNT - 1) * STEP + most<TERM_STEP, 0> * (TERMS - 1) + 1;

    HF_INLINE static constexpr int place_of(int result, int term) {
        return FIRST + result * STEP + term * TERM_STEP;
    }
    // These give -1 if there is none.
    HF_INLINE static constexpr int term_at(int place, int result) {
        const int term = (place - place_of(result, 0)) / TERM_STEP;
        return term >= 0 && term < TERMS && place_of(result, term) == place ? term : -1;
    }
    HF_INLINE static constexpr int result_at(int place) {
        int result = COUNT - 1;
        while (result >= 0 && term_at(place, result) < 0)
            result--;
        return result;
    }
};
typedef Slide<ROWS, TERM_ROWS, ROW_STEP, TERM_ROW_STEP> Down;
typedef Slide<COLUMNS, TERM_COLUMNS, COLUMN_STEP, TERM_COLUMN_STEP> Across;

template <class Source> HF_INLINE Vector computed(const Args &args, const typename Source::Loaded &in) {
    Vector vector;
    HF_UNROLL
    for (int e = 0; e < VECTOR; e++)
        vector.set(e, Source::compute(args, in, e));
    return vector;
}

// What the epilogue asks of a main loop.
struct Results {
    const index_t first_n;
    const Vector *sums;

    HF_INLINE index_t n(int) const { return first_n; }
    HF_INLINE void get(int row, int, Inputs<VECTOR> &in) const { in.sums[0] = sums[row]; }
    HF_INLINE void put(int, int, const Outputs<VECTOR> &) const {}
    template <int PASS, class Rows>
    HF_INLINE void sweep(Rows &epilogue, Totals<PASS> (&none)[RESULTS_AT_ONCE]) {
        CrossingTotals crossing[1][VECTOR];
        epilogue.template apply<PASS, 1>(*this, none, crossing);
    }

    HF_INLINE void finish(const Args &args, index_t batch, int first) {
        const Place place{batch, 0, first_n};
        Epilogue<RESULTS_AT_ONCE, 1, false> epilogue{args, place, 0};
        HF_UNROLL
        for (int row = 0; row < RESULTS_AT_ONCE; row++)
            epilogue.begin_inside(row, first + row);
        epilogue.run(*this);
    }
};

struct Patch {
    const Args &args;
    const index_t batch, n;
    Vector sums[RESULTS];

    HF_INLINE void load_places(index_t k, Sliding::Loaded (&in)[Down::PLACES][Across::PLACES]) const {
        Sliding::Anchor anchor = Sliding::anchor(args, batch, k);
        if constexpr (SHARED_STEPS > 0) // a weight gradient is no quicker for it
            anchor = taken_afresh(anchor);
        each_number<Down::PLACES * Across::PLACES>([&](auto number) {
            constexpr int Y = decltype(number)::IS / Across::PLACES,
                          X = decltype(number)::IS % Across::PLACES;
            constexpr int ROW = Down::result_at(Y), COLUMN = Across::result_at(X);
            constexpr int TAP = Down::term_at(Y, ROW) * TERM_COLUMNS + Across::term_at(X, COLUMN);
            if constexpr (ROW >= 0 && COLUMN >= 0)
                Sliding::load(args, anchor, ROW * COLUMNS + COLUMN, n, TAP, in[Y][X]);
        });
    }

    template <int ROW, int TAP>
    HF_INLINE void add_tap(const Sliding::Loaded *in, const Vector &factor, bool is_present) {
        each_number<COLUMNS>([&](auto number) {
            constexpr int COLUMN = decltype(number)::IS, X = Across::place_of(COLUMN, TAP % TERM_COLUMNS);
            const Vector met = computed<Sliding>(args, in[X]);
            Vector &sum = sums[ROW * COLUMNS + COLUMN];
            HF_UNROLL
            for (int e = 0; e < VECTOR; e++)
                if (is_present)
                    sum.set(e, op::fma(met[e], factor[e], sum[e]));
        });
    }

    // `factor_of(tap)` gives the fixed operand. Each row of places is widened once, and then done with.
    template <class Factor> HF_INLINE void add_step(index_t k, Fixed::Anchor fixed, Factor factor_of) {
        Sliding::Loaded in[Down::PLACES][Across::PLACES];
        load_places(k, in);
        each_number<Down::PLACES * ROWS * TERM_COLUMNS>([&](auto number) {
            constexpr int NUMBER = decltype(number)::IS, Y = NUMBER / TERM_COLUMNS / ROWS;
            constexpr int ROW = NUMBER / TERM_COLUMNS % ROWS, TERM_ROW = Down::term_at(Y, ROW);
            constexpr int TAP = TERM_ROW * TERM_COLUMNS + NUMBER % TERM_COLUMNS;
            if constexpr (TERM_ROW >= 0)
                add_tap<ROW, TAP>(in[Y], factor_of(TAP), Fixed::is_present(args, fixed, 0, n, TAP));
        });
    }
};

// Rows of COUNT vectors in shared memory. Their pieces of 16 bytes lie apart, so that lanes do not meet in a
// bank.
template <int COUNT> struct Shelf {
    static constexpr int PIECES = most<sizeof(Vector) / 16, 1>;
    typedef Pack<Total, VECTOR / PIECES> Part;
    typedef Registers<Part, PIECES> Pieces;
    char *const shared;

    HF_INLINE Part *at(index_t row, int piece, int column) const {
        return reinterpret_cast<Part *>(shared) + (row * PIECES + piece) * COUNT + column;
    }

    HF_INLINE void put(index_t row, int column, const Vector &vector) const {
        HF_UNROLL
        for (int i = 0; i < PIECES; i++)
            store_bytes<16>(at(row, i, column), bit_cast<Pieces>(vector).at[i]);
    }
    HF_INLINE Vector get(index_t row, int column) const {
        Pieces pieces;
        HF_UNROLL
        for (int i = 0; i < PIECES; i++)
            pieces.at[i] = load_bytes<Part, 16>(at(row, i, column));
        return bit_cast<Vector>(pieces);
    }
};

struct Block {
    const Args &args;
    const Place first; // of its first patch and lane
    const index_t end_batch;
    const int thread;
    const Shelf<SHARED_STEPS ? LANES : SLOTS * LANES> shelf;
    const int lane = thread % LANES, slot = thread / LANES;
    const index_t n = first.first_n + lane * VECTOR;
    const bool has_work = slot < SLOTS && n < args.n_size;

    // Neighbouring threads take neighbouring taps, as a filter lies in memory.
    HF_INLINE void share_fixed() const {
        constexpr int TERMS = most<SHARED_STEPS, 1> * TAPS;
        HF_UNROLL_BY(4)
        for (int i = thread; i < LANES * TERMS; i += THREADS) {
            Fixed::Loaded in;
            Fixed::load(args, Fixed::anchor(args, first.batch, i % TERMS / TAPS), 0,
                        op::min(first.first_n + i / TERMS * VECTOR, args.n_size - VECTOR), i % TAPS, in);
            shelf.put(i % TERMS, i / TERMS, computed<Fixed>(args, in));
        }
        barrier();
    }

    HF_INLINE void take_patches() const {
        share_fixed();
        HF_UNROLL_BY(1)
        for (index_t batch = first.batch + slot; has_work && batch < end_batch; batch += SLOTS) {
            Patch patch{args, batch, n};
            HF_UNROLL_BY(1)
            for (index_t k = first.first_k; k < first.end_k; k++)
                patch.add_step(k, Fixed::anchor(args, batch, k),
                               [&](int tap) { return shelf.get(k * TAPS + tap, lane); });
            HF_UNROLL
            for (int m = 0; m < RESULTS; m += RESULTS_AT_ONCE)
                Results{n, &patch.sums[m]}.finish(args, patch.batch, m);
        }
    }

    HF_INLINE void divide_steps() const {
        Patch patch{args, first.batch, n};
        HF_UNROLL_BY(1)
        for (index_t k = first.first_k + slot; has_work && k < first.end_k; k += SLOTS) {
            const Fixed::Anchor anchor = Fixed::anchor(args, first.batch, k);
            Fixed::Loaded in[TAPS];
            HF_UNROLL
            for (int tap = 0; tap < TAPS; tap++)
                Fixed::load(args, anchor, 0, n, tap, in[tap]);
            patch.add_step(k, anchor, [&](int tap) { return computed<Fixed>(args, in[tap]); });
        }
        HF_UNROLL
        for (int m = 0; m < RESULTS; m++)
            if (has_work)
                shelf.put(m, thread, patch.sums[m]);
        barrier();
        HF_UNROLL_BY(1)
        for (int m = slot; has_work && m < RESULTS; m += SLOTS) {
            Vector sum = {};
            for (int other = 0; other < SLOTS; other++) {
                const Vector part = shelf.get(m, other * LANES + lane);
                HF_UNROLL
                for (int e = 0; e < VECTOR; e++)
                    sum.set(e, op::add(sum[e], part[e]));
            }
            Results{n, &sum}.finish(args, patch.batch, m);
        }
    }
};

// A group is the patches that meet the same part of the fixed operand: a split, or a phase of a strided
// gradient. Neighbouring blocks take the same pixels of all the channels and groups.
HF_INLINE void contraction(const Args &args, index_t block, int thread, char *shared) {
    const index_t across = (args.n_size - 1) / TILE_N + 1, groups = args.batch_size / args.patches;
    const index_t group = block / across % groups, patch = block / across / groups * args.patches_per_block;
    if (patch >= args.patches)
        return;
    const index_t batch = group * args.patches + patch;
    const index_t first_k = start_of_split(args, batch);
    const index_t end_k = SHARED_STEPS ? SHARED_STEPS : start_of_split(args, batch, 1);
    const Block work{args,
                     {batch, 0, block % across * TILE_N, first_k, end_k},
                     batch + op::min(args.patches_per_block, args.patches - patch),
                     thread,
                     {shared}};
    if constexpr (SHARED_STEPS > 0)
        work.take_patches();
    else
        work.divide_steps();
}

HF_KERNEL(contraction)
