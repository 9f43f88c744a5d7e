// The convolution of an image with few channels, which is A. Each batch is a patch of pixels, and a block
// takes a run of them. It loads the halo that a patch's windows cover, which is LINES of LINE elements, and
// gathers the fragments of STEPS steps from that.
//
// If it SUMS_PIXELS, as a weight gradient does, each patch has its own B, and the run adds up to one tile of
// a split. Otherwise each has a tile of results, and B stays.
//
// Parameters, for mma.sync:
//   PAIRED_TERMS  a bit for each eight terms that lie in the halo as four aligned words
//   IS_UNSTAGED   the epilogue takes the sums from their registers

constexpr int HALO = LINES * LINE, DEPTH = STEPS * TILE_K;
typedef Operand<0> Image;

struct Step {
    Tile<Operand<1>, TILE_N> b;
};

struct Shared {
    // The epilogue's rows take the halo's place. Zeros follow, for the terms that do not exist.
    static constexpr u32 ZEROS_AT = most<HALO + HALO % 2, sizeof(Staging::Rows) / sizeof(Element)>;
    alignas(16) Element halo[ZEROS_AT + HALO];
    alignas(16) u32 places[DEPTH]; // of the terms in a window, in bytes
    Step steps[STAGES][STEPS];
};

static_assert(sizeof(Shared) <= SHARED_BYTES && TILE_K % Unit::K == 0);

// One step of A, as a unit sees it.
struct Windows {
    typedef ::Element Element;
    static constexpr bool RUNS_ALONG_DEPTH = false, HAS_ROWS = false;
    const Args &args;
    const index_t first_m;
    const char *const halo;
    const u32 *const places;
    const int first_k;

    HF_INLINE const Element *at(u32 side, u32 k, u32 more_side = 0, u32 more_k = 0) const {
        const index_t m = op::min(first_m + side + more_side, args.m_size - 1);
        const u32 window = place_in_halo(args, m, 0).at[0] * sizeof(Element);
        return reinterpret_cast<const Element *>(halo + (window + (places + more_k)[first_k + k]));
    }
};

template <int COUNT>
HF_INLINE auto load_along_depth(const Windows &windows, int side, int k, int lane_side, int lane_k) {
    if (PAIRED_TERMS && PAIRED_TERMS >> (windows.first_k + k) / 8 & 1)
        return load_shared<Registers<Element, COUNT>>(windows.at(side, k, lane_side, lane_k));
    return load_along_depth<COUNT, Windows>(windows, side, k, lane_side, lane_k);
}

// A lane has two of each eight columns of sums. With B's rows in this order, its columns of two neighbouring
// fragments are a vector of results.
struct OrderOfVectors {
    HF_INLINE static u32 source_of(u32 row) {
        return row / 32 * 32 + row % 8 / 2 * 8 + row % 32 / 8 * 2 + row % 2;
    }
};

// What the epilogue asks of a main loop, for a lane's two rows in a row of fragments.
struct Unstaged {
    static constexpr int ROWS = 2, LANES = 4;
    const index_t first_n;
    const Registers<Total, Unit::RESULTS> (&sums)[FRAGMENTS_N];
    int vector;

    HF_INLINE index_t n(int) const { return first_n + vector * LANES * VECTOR; }
    HF_INLINE void get(int row, int, Inputs<VECTOR> &in) const {
        in.sums[0] = collect<Total, VECTOR>(
            0, [&](index_t e) { return sums[2 * vector + e / 4].at[e % 4 / 2 * 4 + 2 * row + e % 2]; });
    }
    HF_INLINE void put(int, int, const Outputs<VECTOR> &) const {}
    template <int PASS, class Rows> HF_INLINE void sweep(Rows &epilogue, Totals<PASS> (&none)[ROWS]) {
        CrossingTotals crossing[1][VECTOR];
        HF_UNROLL
        for (vector = 0; vector < FRAGMENTS_N / 2; vector++)
            epilogue.template apply<PASS, 1>(*this, none, crossing);
    }
};

// A thread has the same places in every ABREAST-th line. Those that are left over repeat another's work.
struct Halo {
    static constexpr int ABREAST = least<most<THREADS / LINE, 1>, LINES>, DOWN = (LINES - 1) / ABREAST + 1;
    static constexpr int ACROSS = (LINE - 1) / THREADS + 1;
    Image::Loaded in[ACROSS][DOWN];

    // Calls step(the element, start(its tap), its line).
    template <class Start, class Step> HF_INLINE void each_element(u32 thread, Start start, Step step) {
        const u32 first_line = op::min<u32>(thread / LINE, ABREAST - 1);
        HF_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            const auto top = start((i * THREADS + thread) % LINE);
            HF_UNROLL
            for (int j = 0; j < DOWN; j++)
                step(in[i][j], top,
                     (j + 1) * ABREAST <= LINES ? j * ABREAST + first_line
                                                : op::min<u32>(j * ABREAST + first_line, LINES - 1));
        }
    }

    // Unless `thread` is taken afresh, compilers keep each element's address from patch to patch.
    HF_INLINE void fetch(const Args &args, index_t batch, int thread) {
        each_element(
            afresh(thread) % THREADS,
            [&](u32 tap) { return taken_afresh(Image::anchor(args, batch, 0, 0, tap)); },
            [&](Image::Loaded &loaded, Image::Anchor top, u32 line) {
                Image::load(args, top, line, loaded);
            });
    }

    HF_INLINE void deposit(const Args &args, Element *halo, int thread) {
        each_element(
            thread, [&](u32 tap) { return halo + tap; },
            [&](Image::Loaded &loaded, Element *top, u32 line) {
                top[line * LINE] = for_unit(Image::compute(args, loaded, 0));
            });
    }
};

struct Contraction {
    const Args &args;
    const int thread;
    Shared &shared;
    const int lane = thread % WAVE, wave_m = thread / WAVE / WAVES_N, wave_n = thread / WAVE % WAVES_N;
    Halo next;

    // Where B is absent, A must not bring in a NaN from beyond the last window.
    HF_INLINE void list_places(const Place &place) const {
        HF_UNROLL_BY(1)
        for (int k = thread; k < DEPTH; k += THREADS) {
            const bool exists = k < place.end_k && Operand<1>::is_present(args, place.batch, 0, k);
            shared.places[k] =
                (exists ? place_in_halo(args, 0, k).at[0] : Shared::ZEROS_AT) * sizeof(Element);
        }
    }

    HF_INLINE void load_b(const Place &place, Step *steps) const {
        Feeder<1, Either<IS_UNSTAGED, OrderOfVectors, PlainOrder>> feeder{args, place};
        const int own = afresh(thread) % THREADS;
        HF_UNROLL_BY(SUMS_PIXELS && sizeof feeder.in <= 48 ? STEPS : 1)
        for (int step = 0; step < STEPS; step++) {
            feeder.fetch<SUMS_PIXELS>(steps[step], step * TILE_K, own);
            feeder.deposit<SUMS_PIXELS>(steps[step], step * TILE_K, own);
        }
        if constexpr (Operand<1>::IS_COPIED)
            commit_copies();
    }

    HF_INLINE void await_operands() const {
        if constexpr (Operand<1>::IS_COPIED)
            wait_for_copies<0>();
        barrier();
    }

    HF_INLINE void multiply(index_t first_m, const Step *steps, Sums &sums) const {
        HF_UNROLL_BY(PAIRED_TERMS ? STEPS : 1)
        for (int step = 0; step < STEPS; step++) {
            const Windows windows{args, first_m, reinterpret_cast<const char *>(shared.halo), shared.places,
                                  step * TILE_K};
            HF_UNROLL
            for (int k = 0; k < TILE_K; k += Unit::K) {
                Unit::A a[FRAGMENTS_M];
                HF_UNROLL
                for (int i = 0; i < FRAGMENTS_M; i++)
                    a[i] = Unit::load_a(windows, wave_m * WAVE_M + i * Unit::M, k, lane);
                HF_UNROLL
                for (int j = 0; j < FRAGMENTS_N; j++) {
                    const Unit::B b = Unit::load_b(steps[step].b, wave_n * WAVE_N + j * Unit::N, k, lane);
                    HF_UNROLL
                    for (int i = 0; i < FRAGMENTS_M; i++)
                        Unit::multiply(a[i], b, sums[i][j]);
                }
            }
        }
    }

    HF_INLINE void finish(const Place &place, const Sums &sums) const {
        finish_tile(args, place, afresh(thread) % THREADS, reinterpret_cast<char *>(shared.halo), sums);
    }

    template <class Loop = Unstaged>
    HF_INLINE void finish_unstaged(const Place &place, const Sums &sums) const {
        HF_UNROLL
        for (int i = 0; i < FRAGMENTS_M; i++) {
            Epilogue<Loop::ROWS, Loop::LANES> epilogue{args, place, lane};
            HF_UNROLL
            for (int row = 0; row < Loop::ROWS; row++)
                epilogue.begin_inside(row, wave_m * WAVE_M + i * Unit::M + Unit::row(lane, 2 * row));
            Loop loop{place.first_n + lane % Loop::LANES * VECTOR, sums[i]};
            epilogue.run(loop);
        }
    }

    HF_INLINE void take_patches(Place place, index_t end) {
        next.fetch(args, place.batch, thread);
        list_places(place);
        load_b(place, shared.steps[0]);
        HF_UNROLL_BY(1)
        for (; place.batch < end; place.batch++) {
            next.deposit(args, shared.halo, thread);
            await_operands();
            if (place.batch + 1 < end)
                next.fetch(args, place.batch + 1, thread);
            Sums sums = {};
            // Otherwise compilers keep each fragment's addresses from patch to patch.
            const Contraction anew{args, int(afresh(thread) % THREADS), shared};
            anew.multiply(0, shared.steps[0], sums);
            if constexpr (IS_UNSTAGED) {
                barrier();
                anew.finish_unstaged(place, sums);
            } else {
                finish(place, sums);
                barrier();
            }
        }
    }

    // With two STAGES, B is a patch ahead as the halo is.
    HF_INLINE void sum_patches(Place place, index_t end, Sums &sums) {
        auto fetch = [&](int stage) {
            if (place.batch >= end)
                return;
            next.fetch(args, place.batch, thread);
            if constexpr (STAGES > 1)
                load_b(place, shared.steps[stage]);
        };
        fetch(0);
        HF_UNROLL_BY(1)
        for (int stage = 0; place.batch < end; stage = (stage + 1) % STAGES) {
            if constexpr (STAGES == 1)
                load_b(place, shared.steps[0]);
            list_places(place);
            next.deposit(args, shared.halo, thread);
            await_operands();
            place.batch++;
            fetch((stage + 1) % STAGES);
            multiply(place.first_m, shared.steps[stage], sums);
            barrier();
        }
    }
};

HF_INLINE void contraction(const Args &args, index_t block, int thread, char *shared) {
    const Place tile = Tiles<>{args}.place(block);
    const index_t split = SUMS_PIXELS ? tile.batch * args.patches : 0,
                  first = tile.batch * args.patches_per_block;
    if (split >= args.batch_size || (!SUMS_PIXELS && first >= args.patches))
        return;
    const index_t end = split + op::min(first + args.patches_per_block, args.patches);
    const Place place{split + first, tile.first_m, tile.first_n, 0, args.k_size};
    Contraction state{args, thread, *reinterpret_cast<Shared *>(shared)};
    HF_UNROLL_BY(1)
    for (int i = thread; i < HALO; i += THREADS)
        state.shared.halo[Shared::ZEROS_AT + i] = {};
    if constexpr (SUMS_PIXELS) {
        Sums sums = {};
        state.sum_patches(place, end, sums);
        state.finish({split, tile.first_m, tile.first_n}, sums);
    } else {
        state.take_patches(place, end);
    }
}

HF_KERNEL(contraction)
