// The rows' way from memory to shared memory, on any GPU. Rows past a length become zeros.
//
// Parameters:
//   TURNS_ROWS  rows that are summed also lie transposed, so that the unit's fragments are wide reads
//   PREFETCHES  a step's rows are loaded during the one before: by asynchronous copies if the chip CAN_COPY
//               and they need no change, and else into registers

constexpr int PIECE = 16 / sizeof(Element);

// Rows in shared memory, padded so that a column does not lie in one bank. In a turned tile, rows that lie a
// piece apart are written at once, and so are SKEWED too.
template <int COLUMNS, bool IS_ALONG_DEPTH, bool IS_SKEWED = false> struct Grid {
    typedef ::Element Element;
    static constexpr bool RUNS_ALONG_DEPTH = IS_ALONG_DEPTH, HAS_ROWS = true;
    char *const base;

    HF_INLINE static constexpr u32 bytes(u32 rows) {
        return (rows * (COLUMNS + PIECE) + (IS_SKEWED ? rows / PIECE * PIECE : 0)) * sizeof(Element);
    }
    HF_INLINE Element *at(u32 side, u32 k, u32 more_side = 0, u32 more_k = 0) const {
        const u32 row = IS_ALONG_DEPTH ? side + more_side : k + more_k,
                  column = IS_ALONG_DEPTH ? k + more_k : side + more_side;
        return reinterpret_cast<Element *>(base + bytes(row)) + column;
    }
};

// One step's other rows of one side.
template <int SIDE> struct Buffer {
    static constexpr bool HAS_TURNED = TURNS_ROWS && IS_SUMMED<SIDE>,
                          HAS_STRAIGHT = IS_MULTIPLIED<SIDE> || !HAS_TURNED;
    typedef Grid<DEPTH<SIDE>, true> Straight;
    typedef Grid<TILE_N, true, true> Turned;
    static constexpr u32 STRAIGHT_BYTES = HAS_STRAIGHT * Straight::bytes(TILE_N);
    static constexpr u32 BYTES = STRAIGHT_BYTES + HAS_TURNED * Turned::bytes(DEPTH<SIDE>);
    char *const base;

    HF_INLINE Straight straight() const { return {base}; }
    // With the rows as the depth of a product.
    HF_INLINE auto crosswise() const {
        if constexpr (HAS_TURNED)
            return Turned{base + STRAIGHT_BYTES};
        else
            return Grid<DEPTH<SIDE>, false>{base};
    }
};

struct Stage {
    static constexpr u32 TOTALS_AT = Buffer<0>::BYTES + Buffer<1>::BYTES,
                         BYTES = TOTALS_AT + OWNS_KEYS * sizeof(StepTotals);
    char *base;

    template <int SIDE> HF_INLINE Buffer<SIDE> buffer() const { return {base + SIDE * Buffer<0>::BYTES}; }
    HF_INLINE StepTotals &totals() const { return *reinterpret_cast<StepTotals *>(base + TOTALS_AT); }
};

template <class Type> HF_INLINE Pack<Element, PIECE> as_elements(const Pack<Type, PIECE> &piece) {
    if constexpr (is_same<Type, Element>)
        return piece;
    else
        return collect<Element, PIECE>(0, [&](index_t e) { return convert<Element>(piece[e]); });
}

// Cuts ROWS rows into patches of HEIGHT pieces, one below the other. Neighbouring threads get those that are
// neighbours in memory.
template <class Tensor, int ROWS, int COLUMNS, int HEIGHT = 1> struct Patches {
    static constexpr int ACROSS = COLUMNS / PIECE, DOWN = ROWS / HEIGHT,
                         COUNT = (ACROSS * DOWN + THREADS - 1) / THREADS;
    static constexpr bool ARE_WHOLE = HAS_WHOLE_PIECES<Tensor, PIECE>;

    // Calls visit(the thread's count of them so far, row, column), for so many AT_ONCE.
    template <int AT_ONCE, class Visit> HF_INLINE static void each(int thread, Visit visit) {
        thread = afresh(thread) % THREADS;
        HF_UNROLL_BY(AT_ONCE)
        for (int i = 0; i < COUNT; i++) {
            const u32 patch = i * THREADS + thread;
            if (ACROSS * DOWN % THREADS == 0 || patch < ACROSS * DOWN)
                visit(i, (Tensor::RUNS_ALONG_ROWS ? patch % DOWN : patch / ACROSS) * HEIGHT,
                      (Tensor::RUNS_ALONG_ROWS ? patch / DOWN : patch % ACROSS) * PIECE);
        }
    }
};

template <int SIDE>
HF_INLINE void load_own_rows(const Args &args, const Place &place, int thread, Grid<DEPTH<SIDE>, true> to) {
    typedef OwnTensor<SIDE> Tensor;
    typedef Patches<Tensor, TILE_M, DEPTH<SIDE>> Cut;
    Cut::template each<Cut::ARE_WHOLE ? 4 : 1>(thread, [&](int, u32 within, u32 column) {
        const u32 packed = place.first_row + within;
        const auto *row = row_of<Tensor>(args, place.batch, place.head + packed % PACK,
                                         op::min(i32(packed / PACK), place.own_length - 1));
        store_shared(to.at(within, column), as_elements(load_piece<Tensor, PIECE>(args, row, column)));
    });
}

// Fetching starts a step's loads, and depositing ends them.
template <int SIDE> struct Feeder {
    typedef OtherTensor<SIDE> Tensor;
    typedef Buffer<SIDE> Target;
    static constexpr int HEIGHT = !Target::HAS_TURNED                           ? 1
                                  : TILE_N * DEPTH<SIDE> >= 4 * PIECE * THREADS ? 4
                                                                                : 2;
    typedef Patches<Tensor, TILE_N, DEPTH<SIDE>, HEIGHT> Cut;
    typedef Registers<Pack<typename Tensor::Type, PIECE>, HEIGHT> Patch;
    static constexpr bool IS_EARLY = PREFETCHES && Cut::ARE_WHOLE;
    static constexpr bool IS_COPIED = CAN_COPY && IS_EARLY && STAGES > 1 && Tensor::ALIGNMENT == 16 &&
                                      is_same<typename Tensor::Type, Element>;

    const Args &args;
    const int thread;
    Patch held[IS_EARLY && !IS_COPIED ? Cut::COUNT : 1];

    struct Source {
        const Sequence<Tensor> rows;
        const i32 first, length;

        HF_INLINE Source(const Args &args, const Place &place, const Step &step)
            : rows{args, place.batch, step.head}, first(step.at), length(place.other_length) {}

        HF_INLINE bool has(i32 row) const { return first + row < length; }
        HF_INLINE auto start_of(i32 row) const { return rows[op::min(first + row, length - 1)]; }

        HF_INLINE Patch load(u32 row, u32 column) const {
            Patch patch;
            HF_UNROLL
            for (int i = 0; i < HEIGHT; i++)
                patch.at[i] = load_piece<Tensor, PIECE>(rows.args, start_of(row + i),
                                                        has(row + i) ? column : Tensor::SIZE);
            return patch;
        }
    };

    HF_INLINE void fetch(const Place &place, const Step &step, Target to) {
        const Source from(args, place, step);
        if constexpr (IS_EARLY)
            Cut::template each<Cut::COUNT>(thread, [&](int i, u32 row, u32 column) {
                if constexpr (IS_COPIED) {
                    const bool is_inside = DEPTH<SIDE> == Tensor::SIZE || column < Tensor::SIZE;
                    copy_async<16, true>(to.straight().at(row, column),
                                         from.start_of(row) + (is_inside ? column : 0),
                                         is_inside && from.has(row) ? 16 : 0);
                } else {
                    held[i] = from.load(row, column);
                }
            });
    }

    HF_INLINE static void store(const Patch &patch, Target to, u32 row, u32 column) {
        Pack<Element, PIECE> pieces[HEIGHT];
        HF_UNROLL
        for (int below = 0; below < HEIGHT; below++) {
            pieces[below] = as_elements(patch.at[below]);
            if constexpr (Target::HAS_STRAIGHT)
                store_shared(to.straight().at(row + below, column), pieces[below]);
        }
        HF_UNROLL
        for (int e = 0; e < Target::HAS_TURNED * PIECE; e++)
            store_shared(to.crosswise().at(column + e, row),
                         collect<Element, HEIGHT>(0, [&](index_t below) { return pieces[below][e]; }));
    }

    HF_INLINE void deposit(const Place &place, const Step &step, Target to) const {
        constexpr int AT_ONCE = IS_EARLY ? Cut::COUNT : Cut::ARE_WHOLE && HEIGHT <= 2 ? 2 : 1;
        const Source from(args, place, step);
        if constexpr (!IS_COPIED)
            Cut::template each<AT_ONCE>(thread, [&](int i, u32 row, u32 column) {
                store(IS_EARLY ? held[i] : from.load(row, column), to, row, column);
            });
    }
};

struct Feeders {
    static_assert(!OWNS_KEYS || TILE_N <= THREADS);
    Feeder<0> first;
    Feeder<1> second;
    QueryTotals totals;

    HF_INLINE void fetch(const Place &place, const Step &step, Stage to) {
        first.fetch(place, step, to.buffer<0>());
        second.fetch(place, step, to.buffer<1>());
        if (OWNS_KEYS && first.thread < TILE_N)
            totals = StepTotals::load(first.args, place, step, first.thread);
    }

    HF_INLINE void deposit(const Place &place, const Step &step, Stage to) const {
        first.deposit(place, step, to.buffer<0>());
        second.deposit(place, step, to.buffer<1>());
        if (OWNS_KEYS && first.thread < TILE_N)
            to.totals().set(first.thread, totals);
    }
};
