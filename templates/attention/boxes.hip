// Hopper's shared memory for attention, and the wave that fills it. A tile of rows lies in boxes of 64
// columns, one after the other. The own rows and each side's other rows have a ring of stages.

constexpr int WAVES = THREADS / WAVE - 4, BOX_COLUMNS = 64, ROW_BYTES = BOX_COLUMNS * sizeof(Element);
template <int SIDE> constexpr u32 OWN_BYTES = IS_MULTIPLIED<SIDE> * TILE_M * DEPTH<SIDE> * sizeof(Element);
template <int SIDE> constexpr u32 OTHER_BYTES = TILE_N * DEPTH<SIDE> * sizeof(Element);

// Offsets in shared memory: of the buffers, and then of the barriers.
constexpr u32 FIRST_AT = OWN_STAGES * (OWN_BYTES<0> + OWN_BYTES<1>),
              SECOND_AT = FIRST_AT + STAGES * OTHER_BYTES<0>;
constexpr u32 TOTALS_AT = SECOND_AT + STAGES * OTHER_BYTES<1>;
constexpr u32 BARRIERS_AT = TOTALS_AT + OWNS_KEYS * STAGES * sizeof(StepTotals);

static_assert(BARRIERS_AT + 16 * (OWN_STAGES + 2 * STAGES) <= SHARED_BYTES && TILE_M == WAVES * Layout::OWN &&
              FRAGMENTS == 1);

// Where one party stands in a ring. A stage is empty once each wave that computes has released it.
template <int COUNT, u32 TILES_AT, u32 BYTES, u32 FULL_AT> struct Ring {
    const u32 base;
    u32 stage = 0, parity = 0;

    HF_INLINE u32 tile() const { return base + TILES_AT + stage * BYTES; }
    HF_INLINE u32 full() const { return base + FULL_AT + 8 * stage; }
    HF_INLINE u32 empty() const { return full() + 8 * COUNT; }
    HF_INLINE void await_full() const { await_phase(full(), parity); }
    HF_INLINE void await_empty() const { await_phase(empty(), parity ^ 1); }

    HF_INLINE void create_barriers(int fillers) const {
        HF_UNROLL
        for (int i = 0; i < 2 * COUNT; i++)
            create_barrier(full() + 8 * i, i < COUNT ? fillers : WAVES);
    }

    HF_INLINE void advance() {
        const bool wraps = stage == COUNT - 1;
        stage = wraps ? 0 : stage + 1;
        parity ^= wraps;
    }

    // From the start, to where advance() leads to the start.
    HF_INLINE void step_back() {
        stage = COUNT - 1;
        parity = 1;
    }

    HF_INLINE Ring next() const {
        Ring ahead = *this;
        ahead.advance();
        return ahead;
    }

    HF_INLINE void release(int lane) {
        if (lane == 0)
            arrive<1>(empty(), 0);
        advance();
    }
};

struct Rings {
    char *const shared;
    Ring<OWN_STAGES, 0, OWN_BYTES<0> + OWN_BYTES<1>, BARRIERS_AT> own{shared_address(shared)};
    Ring<STAGES, FIRST_AT, OTHER_BYTES<0>, BARRIERS_AT + 16 * OWN_STAGES> first{own.base};
    Ring<STAGES, SECOND_AT, OTHER_BYTES<1>, BARRIERS_AT + 16 * (OWN_STAGES + STAGES)> second{own.base};

    template <int SIDE> HF_INLINE auto &other() {
        if constexpr (SIDE)
            return second;
        else
            return first;
    }
    // They come and go with the first side's rows.
    HF_INLINE StepTotals &totals() const {
        return reinterpret_cast<StepTotals *>(shared + TOTALS_AT)[first.stage];
    }

    HF_INLINE void create_barriers() const {
        own.create_barriers(1);
        first.create_barriers(1 + OWNS_KEYS * WAVE);
        second.create_barriers(1);
    }
};

// Blocks stay, and are dealt their work forward and backward in turn: first pairs of tiles, then single ones.
template <class Visit> HF_INLINE void each_place(const Args &args, Visit visit) {
    HF_UNROLL_BY(1)
    for (index_t first = 0, within = blockIdx.x, half = 0; first + within < args.tiles - args.pairs;) {
        const index_t deal = first + within;
        visit(locate(args, deal + op::min(deal, args.pairs) + half));
        half = !half && deal < args.pairs;
        if (!half) {
            first += gridDim.x;
            within = gridDim.x - 1 - within;
        }
    }
}

struct Producer {
    const Args &args;
    const int lane;
    Rings rings;

    template <class Tensor, int ROWS, int COLUMNS>
    HF_INLINE void load_rows(u32 to, u32 barrier, index_t batch, index_t head, i32 row) const {
        HF_UNROLL
        for (int column = 0; column < COLUMNS; column += BOX_COLUMNS)
            load_box(to + column / BOX_COLUMNS * ROWS * ROW_BYTES,
                     Tensor::box(args, batch, head, column, row), barrier);
    }

    template <int LAST = IS_MULTIPLIED<1>> HF_INLINE void load_own(const Place &place) {
        auto &ring = rings.own;
        ring.await_empty();
        if (elect_lane()) {
            // A box has whole packs of heads.
            announce_bytes(ring.full(), (OWN_BYTES<0> + OWN_BYTES<1>) / TILE_M * (TILE_M / PACK * PACK));
            load_rows<OwnTensor<0>, TILE_M, DEPTH_0>(ring.tile(), ring.full(), place.batch, place.head,
                                                     place.first_row / PACK);
            if constexpr (LAST)
                load_rows<OwnTensor<LAST>, TILE_M, DEPTH_1>(ring.tile() + OWN_BYTES<0>, ring.full(),
                                                            place.batch, place.head, place.first_row);
        }
        ring.advance();
    }

    template <int SIDE> HF_INLINE void load_other(const Place &place, const Step &step) {
        auto &ring = rings.other<SIDE>();
        ring.await_empty();
        if (elect_lane()) {
            announce_bytes(ring.full(), OTHER_BYTES<SIDE>);
            load_rows<OtherTensor<SIDE>, TILE_N, DEPTH<SIDE>>(ring.tile(), ring.full(), place.batch,
                                                              step.head, step.at);
        }
    }

    HF_INLINE void load_step(const Place &place, const Step &step) {
        QueryTotals totals[TILE_N / WAVE];
        HF_UNROLL
        for (int i = 0; i < OWNS_KEYS * TILE_N / WAVE; i++)
            totals[i] = StepTotals::load(args, place, step, i * WAVE + lane);
        load_other<0>(place, step);
        load_other<1>(place, step);
        if constexpr (OWNS_KEYS) {
            HF_UNROLL
            for (int i = 0; i < TILE_N / WAVE; i++)
                rings.totals().set(i * WAVE + lane, totals[i]);
            arrive<1>(rings.first.full(), 0);
        }
        rings.first.advance();
        rings.second.advance();
    }

    HF_INLINE void run() {
        each_place(args, [&](const Place &place) {
            if (place.first >= place.end)
                return;
            load_own(place);
            HF_UNROLL_BY(1)
            for (int sweep = 0; sweep < 1 + HAS_TERM + HAS_WEIGHT; sweep++) {
                HF_UNROLL_BY(1)
                for (Step step(args, place); step.exists(place); step.advance(args, place))
                    load_step(place, step);
            }
        });
    }
};
