// The operands' way from memory to shared memory. Hooks: for each Operand, either an address to copy from or
// its own load and compute.
//
// Parameters:
//   IS_SWIZZLED     so that a column does not lie in one bank, rows have their 16-byte pieces permuted,
//                   and are not padded. Asynchronous copies are slower into padded rows.
//   TURNS_OPERANDS  tiles run along k even if their operands do not, so that fragments are wide reads
//   IS_TF32         floats are rounded for the matrix unit

template <class T> HF_INLINE T for_unit(T element) {
    if constexpr (IS_TF32)
        return round_to_tf32(element);
    else
        return element;
}

// One stage of one operand.
template <class Operand, int SIDE> struct Tile {
    typedef ::Element Element;
    static constexpr bool IS_TURNED = TURNS_OPERANDS && !Operand::RUNS_ALONG_DEPTH;
    static constexpr bool RUNS_ALONG_DEPTH = Operand::RUNS_ALONG_DEPTH || IS_TURNED, HAS_ROWS = true;
    static constexpr int ROWS = RUNS_ALONG_DEPTH ? SIDE : TILE_K, COLUMNS = RUNS_ALONG_DEPTH ? TILE_K : SIDE;
    static constexpr u32 PIECE = 16 / sizeof(Element), PERMUTED = IS_SWIZZLED ? least<COLUMNS / PIECE, 8> : 1;
    alignas(16) Element rows[ROWS][COLUMNS + (IS_SWIZZLED ? 0 : PIECE)];

    // Eight neighbouring rows are read at once. Those that are written at once lie a vector apart, if turned.
    HF_INLINE static u32 shuffled(u32 row, u32 column) {
        const u32 key = row / (8 / PERMUTED) ^ (IS_TURNED ? row / most<Operand::WIDTH, 8> : 0);
        return column ^ (key % PERMUTED * PIECE);
    }
    // A place may come in two parts that share no bit. The compiler then sees that fragments differ by
    // constants, and keeps few addresses.
    HF_INLINE Element *at(u32 side, u32 k, u32 more_side = 0, u32 more_k = 0) {
        return RUNS_ALONG_DEPTH ? &rows[side + more_side][shuffled(side, k) ^ shuffled(more_side, more_k)]
                                : &rows[k + more_k][shuffled(k, side) ^ shuffled(more_k, more_side)];
    }
    HF_INLINE const Element *at(u32 side, u32 k, u32 more_side = 0, u32 more_k = 0) const {
        return const_cast<Tile *>(this)->at(side, k, more_side, more_k);
    }
};

struct Stage {
    Tile<Operand<0>, TILE_M> a;
    Tile<Operand<1>, TILE_COLUMNS> b;
};

// Which of an operand's rows a row of its tile holds. Another order needs an operand that RUNS_ALONG_DEPTH.
struct PlainOrder {
    HF_INLINE static u32 source_of(u32 row) { return row; }
};

// Brings one operand's tiles to shared memory. What lies past the end of k becomes zero, unless a tile
// IS_WHOLE. What lies past the end of the side repeats the last row, whose results are never stored.
//
// A thread takes patches of DEPTH vectors, from neighbouring places along k, and transposes each in its
// registers. In a tile that is not turned, a patch is one vector.
template <int INDEX, class Order = PlainOrder> struct Feeder {
    typedef Operand<INDEX> Source;
    static constexpr bool RUNS_ALONG_DEPTH = Source::RUNS_ALONG_DEPTH,
                          IS_TURNED = TURNS_OPERANDS && !RUNS_ALONG_DEPTH;
    static constexpr int SIDE = INDEX ? TILE_N : TILE_M, FIRST_IN_TILE = INDEX ? (INDEX - 1) * TILE_N : 0;
    static constexpr int WIDTH = Source::WIDTH, PER_ROW = (RUNS_ALONG_DEPTH ? TILE_K : SIDE) / WIDTH;
    static constexpr int VECTORS = SIDE * TILE_K / WIDTH, COUNT = (VECTORS + THREADS - 1) / THREADS;
    static constexpr int DEPTH = IS_TURNED ? least<COUNT, 16 / sizeof(Element)> : 1;
    // The lanes that lie side by side in a row of the operand. Eight fill a cache line, and more would meet
    // in a bank of a turned tile.
    static constexpr int ABREAST = IS_TURNED ? least<PER_ROW, 8> : PER_ROW;
    static constexpr int PATCH_ROWS = (RUNS_ALONG_DEPTH ? SIDE : TILE_K) / DEPTH;
    static_assert(!(IS_TURNED && Source::IS_COPIED));

    const Args &args;
    const Place place;
    typename Source::Loaded in[COUNT];

    template <class Buffers> HF_INLINE static Element *in_stage(Buffers &stage, u32 side, u32 k) {
        if constexpr (INDEX > 0)
            return stage.b.at(FIRST_IN_TILE + side, k);
        else
            return stage.a.at(side, k);
    }

    // Calls step(its first vector, side, k) for each of the thread's patches, with places in the tile.
    template <class Step> HF_INLINE void each_patch(int thread, Step step) {
        HF_UNROLL
        for (int i = 0; i < COUNT / DEPTH; i++) {
            const u32 patch = i * THREADS + thread, line = patch / ABREAST;
            const u32 row = (IS_TURNED ? line % PATCH_ROWS : line) * DEPTH;
            const u32 column = ((IS_TURNED ? line / PATCH_ROWS * ABREAST : 0) + patch % ABREAST) * WIDTH;
            if (VECTORS % THREADS == 0 || patch < VECTORS)
                step(i * DEPTH, RUNS_ALONG_DEPTH ? row : column, RUNS_ALONG_DEPTH ? column : row);
        }
    }

    template <bool IS_WHOLE, class Buffers>
    HF_INLINE void fetch(Buffers &stage, index_t first_k, int thread) {
        const index_t last_side = (INDEX ? args.n_size : args.m_size) - (RUNS_ALONG_DEPTH ? 1 : WIDTH);
        each_patch(thread, [&](int first, u32 side_in_tile, u32 k_in_tile) {
            const index_t side =
                op::min((INDEX ? place.first_n : place.first_m) + Order::source_of(side_in_tile), last_side);
            HF_UNROLL
            for (int i = 0; i < DEPTH; i++) {
                const index_t k = first_k + k_in_tile + i;
                const bool is_live = IS_WHOLE || k < place.end_k;
                if constexpr (Source::IS_COPIED)
                    Source::copy(args, place.batch, side, is_live ? k : 0,
                                 in_stage(stage, side_in_tile, k_in_tile), is_live);
                else if (is_live)
                    Source::load(args, place.batch, side, k, in[first + i]);
            }
        });
    }

    template <bool IS_WHOLE> HF_INLINE Pack<Element, WIDTH> computed(int vector, index_t k) const {
        Pack<Element, WIDTH> pack = {};
        if (IS_WHOLE || k < place.end_k) {
            HF_EACH_ELEMENT
            for (int e = 0; e < WIDTH; e++)
                pack.set(e, for_unit(Source::compute(args, in[vector], e)));
        }
        return pack;
    }

    template <bool IS_WHOLE, class Buffers>
    HF_INLINE void deposit(Buffers &stage, index_t first_k, int thread) {
        if constexpr (!Source::IS_COPIED)
            each_patch(thread, [&](int first, u32 side, u32 k) {
                Pack<Element, WIDTH> vectors[DEPTH];
                HF_UNROLL
                for (int i = 0; i < DEPTH; i++)
                    vectors[i] = computed<IS_WHOLE>(first + i, first_k + k + i);
                if constexpr (IS_TURNED) {
                    HF_UNROLL
                    for (int e = 0; e < WIDTH; e++)
                        store_shared(in_stage(stage, side + e, k),
                                     collect<Element, DEPTH>(0, [&](index_t i) { return vectors[i][e]; }));
                } else {
                    store_shared(in_stage(stage, side, k), *vectors);
                }
            });
    }
};

// Fetching starts the loads of all the operands' next tiles, and depositing puts those that are not copied in
// the stage.
struct Feeders {
    static constexpr bool HAS_COPIES =
        Operand<0>::IS_COPIED || Operand<1>::IS_COPIED || Operand<ACCUMULATORS>::IS_COPIED;
    Feeder<0> a;
    Feeder<1> b;
    Feeder<ACCUMULATORS> last_b;

    HF_INLINE Feeders(const Args &args, const Place &place)
        : a{args, place}, b{args, place}, last_b{args, place} {}

    template <bool IS_WHOLE = false> HF_INLINE void fetch(Stage &stage, index_t first_k, int thread) {
        a.fetch<IS_WHOLE>(stage, first_k, thread);
        b.fetch<IS_WHOLE>(stage, first_k, thread);
        if constexpr (ACCUMULATORS > 1)
            last_b.fetch<IS_WHOLE>(stage, first_k, thread);
    }

    template <bool IS_WHOLE = false> HF_INLINE void deposit(Stage &stage, index_t first_k, int thread) {
        a.deposit<IS_WHOLE>(stage, first_k, thread);
        b.deposit<IS_WHOLE>(stage, first_k, thread);
        if constexpr (ACCUMULATORS > 1)
            last_b.deposit<IS_WHOLE>(stage, first_k, thread);
    }
};
