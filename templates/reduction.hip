// Reduces along the `reduced` index for each `kept` index, with all that comes before and after: a pass may
// use the totals of the passes before it, so a norm or a softmax is one kernel.
//
// Parameters:
//   IS_COLUMN      vectors and neighbouring threads lie along `kept`; otherwise along `reduced`
//   REDUCED_LANES  the threads that share a total, out of CLUSTER blocks of THREADS
//   CHUNKS         the vectors that a thread loads before it uses any: a batch
//   IS_RESIDENT    one batch is all that a thread has, so its loads serve every pass
//   IS_SPLIT       several blocks share `reduced`, and each stores a partial total
//   SPLIT_BATCHES  0 if those blocks take turns, or else the batches in a row that each takes
//   HAS_EDGES      the elements before a row's first aligned vector and after its last are taken singly
//   NESTED_RUN     0, or the last pass also has a total for each run of this length, as for a block scale
//   IS_CROSSED     a block walks many rows, and also keeps a partial total for each place in them,
//                  as for the weight gradients of a norm
// Hooks:
//   for each total    load_kept, derive, store_kept, row_start, row_length
//   for each element  load, compute, store
//   for each run      total_run, derive_run
//   for crossing      prefetch_ahead, finish_crossing, store_crossing

constexpr int KEPT_LANES = THREADS * CLUSTER / REDUCED_LANES;
constexpr int KEPT_VECTOR = IS_COLUMN ? VECTOR : 1, REDUCED_VECTOR = IS_COLUMN ? 1 : VECTOR;
constexpr index_t CHUNK_STEP = REDUCED_LANES * REDUCED_VECTOR, BATCH_STEP = CHUNKS * CHUNK_STEP;
// On the host each element of a vector has its own total, or the loop over them would not be SIMD.
constexpr int TOTALS = IS_COLUMN || WAVE == 1 ? VECTOR : 1;
// The `load` that a resident thread starts with: all that comes from memory and not from a cache.
constexpr int AHEAD = -1;

static_assert(THREADS % WAVE == 0 && (CLUSTER == 1 || KEPT_LANES == 1) && (!IS_SPLIT || PASSES == 1));
static_assert(!IS_CROSSED || (IS_RESIDENT && (!HAS_EDGES || KEPT_LANES == 1)));
static_assert(!HAS_EDGES || !IS_RESIDENT || REDUCED_LANES >= 2 * VECTOR);

// What a thread has loaded of its row.
struct Loaded {
    KeptInputs<KEPT_VECTOR> kept;
    Inputs<VECTOR> chunks[CHUNKS];
    Inputs<1> edge;
};

struct Reduction {
    const Args &args;
    const int thread, reduced_lane; // within the cluster
    const index_t split;
    char *const shared;
    index_t kept, length; // a row past the last has no length
    index_t begin, end;   // of its whole vectors
    u32 turn;             // the merges of rows so far
    Loaded in;
    Held held[KEPT_VECTOR];
    KeptOutputs<KEPT_VECTOR> kept_out;
    CrossingTotals crossing[IS_CROSSED ? CHUNKS : 1][VECTOR], edge_crossing[VECTOR];

    HF_INLINE void enter_row(index_t row) {
        kept = row;
        length = kept < args.kept_size ? row_length(args, kept) : 0;
        begin = HAS_EDGES && length ? (0 - row_start(args, kept)) % VECTOR : 0;
        end = HAS_EDGES ? length - (length - begin) % VECTOR : length;
    }

    HF_INLINE index_t place(index_t batch, int chunk) const {
        return begin + batch * BATCH_STEP + chunk * CHUNK_STEP + reduced_lane * REDUCED_VECTOR;
    }

    // It is `length` or more if there is no such element.
    HF_INLINE index_t edge_place(index_t index) const {
        return IS_SPLIT && split ? length : index < begin ? index : end + index - begin;
    }

    template <int PASS> HF_INLINE void load_batch(index_t batch) {
        HF_UNROLL
        for (int chunk = 0; chunk < CHUNKS; chunk++)
            if (place(batch, chunk) < end)
                load<PASS>(args, kept, place(batch, chunk), in.chunks[chunk]);
    }

    template <int PASS> HF_INLINE void load_edge(index_t index) {
        if constexpr (HAS_EDGES)
            if (edge_place(index) < length)
                load<PASS>(args, kept, edge_place(index), in.edge);
    }

    template <int PASS, int LAST = PASS> HF_INLINE void load_resident() {
        load_batch<PASS>(first_batch());
        load_edge<PASS>(reduced_lane);
        if constexpr (PASS < LAST)
            load_resident<PASS + 1, LAST>();
    }

    // Every thread has its kept inputs before any stores, so running statistics may be updated in place.
    HF_INLINE void load_ahead() {
        if (length)
            load_kept(args, kept, in.kept);
        if constexpr (IS_RESIDENT)
            load_resident<AHEAD>();
    }

    template <int PASS, int WIDTH>
    HF_INLINE void compute_vector(index_t at, index_t limit, const Inputs<WIDTH> &inputs,
                                  Totals<PASS> (&batch)[TOTALS], CrossingTotals (&crossing_totals)[VECTOR]) {
        Run run;
        Outputs<WIDTH> out;
        if constexpr (NESTED_RUN && PASS == PASSES - 1) {
            RunTotals totals;
            HF_UNROLL
            for (int e = 0; e < WIDTH; e++)
                total_run(args, held[0], inputs, e, totals);
            merge_lanes<most<NESTED_RUN / VECTOR, 1>, 1>(totals, thread % WAVE);
            derive_run(args, held[0], inputs, totals, run, out);
        }
        if (at >= limit)
            return;
        HF_EACH_ELEMENT
        for (int e = 0; e < WIDTH; e++)
            compute<PASS>(args, held[e % KEPT_VECTOR], inputs, e, run, batch[e % TOTALS], crossing_totals[e],
                          out);
        store<PASS>(args, kept, at, out);
    }

    // Where no chunk follows a missing one, the compiler knows how many elements a batch has so far.
    template <int PASS> HF_INLINE void compute_batch(index_t index, Totals<PASS> (&batch)[TOTALS]) {
        constexpr bool MAY_STOP = WAVE > 1 && Totals<PASS>::EXISTS && !(NESTED_RUN && PASS == PASSES - 1);
        HF_UNROLL
        for (int chunk = 0; chunk < CHUNKS; chunk++) {
            if (MAY_STOP && place(index, chunk) >= end)
                return;
            compute_vector<PASS>(place(index, chunk), end, in.chunks[chunk], batch,
                                 crossing[IS_CROSSED ? chunk : 0]);
        }
    }

    template <int PASS> HF_INLINE void compute_edge(index_t index, Totals<PASS> (&batch)[TOTALS]) {
        if constexpr (HAS_EDGES)
            compute_vector<PASS>(edge_place(index), length, in.edge, batch, edge_crossing);
    }

    template <int PASS>
    HF_INLINE static void absorb(Totals<PASS> (&totals)[TOTALS], Totals<PASS> (&batch)[TOTALS]) {
        HF_EACH_ELEMENT
        for (int e = 0; e < TOTALS; e++)
            totals[e].each(batch[e], [](auto &total, auto &part) { total.absorb(part); });
    }

    HF_INLINE index_t first_batch() const { return IS_SPLIT ? split * most<SPLIT_BATCHES, 1> : 0; }

    // Every other pass goes backwards, to meet what the last one left in the cache.
    template <int PASS> HF_INLINE void stream(Totals<PASS> (&totals)[TOTALS]) {
        Totals<PASS> batch[TOTALS];
        for (index_t index = reduced_lane; HAS_EDGES && edge_place(index) < length; index += REDUCED_LANES) {
            load_edge<PASS>(index);
            compute_edge<PASS>(index, batch);
            absorb(totals, batch);
        }
        const index_t all = (args.reduced_size - 1) / BATCH_STEP + 1;
        const index_t last = SPLIT_BATCHES ? op::min(all, first_batch() + SPLIT_BATCHES) : all;
        HF_UNROLL_BY(1)
        for (index_t index = first_batch(); index < last;
             index += IS_SPLIT && !SPLIT_BATCHES ? args.split_size : 1) {
            load_batch<PASS>(PASS % 2 ? all - 1 - index : index);
            compute_batch<PASS>(PASS % 2 ? all - 1 - index : index, batch);
            absorb(totals, batch);
        }
        HF_UNROLL
        for (int e = 0; e < TOTALS; e++)
            totals[e].each(totals[e], [](auto &total, auto &) { total.conclude(); });
    }

    template <int PASS> HF_INLINE void merge_threads(Totals<PASS> (&totals)[TOTALS]) {
        if constexpr (IS_COLUMN) {
            merge_columns<REDUCED_LANES, KEPT_LANES, SHARED_BYTES>(totals, thread, shared);
        } else {
            for (int e = 1; e < TOTALS; e++)
                merge(totals[0], totals[e]);
            if (CLUSTER > 1 && PASS == 0 && !IS_CROSSED)
                await_cluster<CLUSTER>();
            merge_row<REDUCED_LANES, CLUSTER, THREADS>(
                totals[0], thread, reinterpret_cast<Meeting<SHARED_BYTES> *>(shared), turn++);
        }
    }

    template <int PASS> HF_INLINE void derive_all(const Totals<PASS - 1> (&previous)[TOTALS]) {
        HF_UNROLL
        for (int e = 0; e < KEPT_VECTOR; e++)
            derive<PASS>(args, in.kept, e, previous[e], held[e], kept_out);
    }

    // Runs this pass and those after it.
    template <int PASS> HF_INLINE void run(const Totals<PASS - 1> (&previous)[TOTALS]) {
        Totals<PASS> totals[TOTALS];
        if constexpr (IS_RESIDENT) {
            if (!IS_CROSSED)
                load_resident<PASS>();
            derive_all<PASS>(previous);
            compute_batch<PASS>(first_batch(), totals);
            compute_edge<PASS>(reduced_lane, totals);
            HF_UNROLL
            for (int e = 0; e < TOTALS; e++)
                totals[e].each(totals[e], [](auto &total, auto &) { total.settle(); });
        } else {
            derive_all<PASS>(previous);
            stream(totals);
        }
        if constexpr (Totals<PASS>::EXISTS)
            merge_threads(totals);
        if constexpr (PASS + 1 < PASSES) {
            run<PASS + 1>(totals);
        } else {
            derive_all<PASSES>(totals);
            if (length && reduced_lane == 0)
                store_kept(args, kept, split, kept_out);
        }
    }

    template <int WIDTH>
    HF_INLINE void store_crossing_totals(const CrossingTotals (&totals)[VECTOR], index_t at) {
        CrossingOutputs<WIDTH> out;
        HF_UNROLL
        for (int e = 0; e < WIDTH; e++)
            finish_crossing(totals[e], e, out);
        store_crossing(args, split, at, out);
    }

    // A row's loads are under way while the row before it is worked on, and come from the cache, into which
    // they were fetched earlier still. What all rows share is loaded once. All the rows of a thread have the
    // same edges.
    template <int ROOM> HF_INLINE void cross_rows(index_t first_row) {
        constexpr index_t ROWS_AHEAD = 2;
        const index_t step = args.split_size * KEPT_LANES;
        Reduction next{args, thread, reduced_lane, split, shared};
        next.enter_row(first_row);
        next.load_ahead();
        next.load_resident<0, PASSES - 1>();
        await_cluster<CLUSTER>();
        HF_UNROLL_BY(1)
        for (index_t row = first_row; row - thread / REDUCED_LANES < args.kept_size; row += step) {
            in = next.in;
            enter_row(row);
            next.enter_row(row + step);
            next.load_ahead();
            HF_UNROLL
            for (int chunk = 0; chunk < CHUNKS; chunk++)
                if (row + ROWS_AHEAD * step < args.kept_size && place(0, chunk) < end)
                    prefetch_ahead(args, row + ROWS_AHEAD * step, place(0, chunk));
            run<0>({});
        }

        // A split without rows stores the identity.
        enter_row(first_row < args.kept_size ? first_row : 0);
        HF_UNROLL
        for (int chunk = 0; chunk < CHUNKS; chunk++) {
            merge_columns<KEPT_LANES, REDUCED_LANES, ROOM>(crossing[IS_CROSSED ? chunk : 0], thread, shared);
            if (thread < REDUCED_LANES && place(0, chunk) < end)
                store_crossing_totals<VECTOR>(crossing[IS_CROSSED ? chunk : 0], place(0, chunk));
        }
        if (HAS_EDGES && edge_place(reduced_lane) < length)
            store_crossing_totals<1>(edge_crossing, edge_place(reduced_lane));
    }
};

template <bool CROSSES = IS_CROSSED>
HF_INLINE void reduction(const Args &args, index_t block, int thread, char *shared) {
    thread +=
        join_cluster<CLUSTER>(reinterpret_cast<Meeting<SHARED_BYTES> *>(shared)->mailboxes, thread) * THREADS;
    const int kept_lane = IS_COLUMN ? thread % KEPT_LANES : KEPT_LANES == 1 ? 0 : thread / REDUCED_LANES;
    const int reduced_lane = IS_COLUMN ? thread / KEPT_LANES : thread % REDUCED_LANES;
    const index_t tiles = IS_CROSSED ? 1 : (args.kept_size - 1) / (KEPT_LANES * KEPT_VECTOR) + 1;
    const index_t split = IS_SPLIT || IS_CROSSED ? block / CLUSTER / tiles : 0,
                  tile = block / CLUSTER - split * tiles;
    if (split >= args.split_size)
        return;

    Reduction state{args, thread, reduced_lane, split, shared};
    if constexpr (CROSSES) {
        state.template cross_rows<SHARED_BYTES>(split * KEPT_LANES + kept_lane);
    } else {
        state.enter_row((tile * KEPT_LANES + kept_lane) * KEPT_VECTOR);
        state.load_ahead();
        state.run<0>({});
    }
}

HF_KERNEL(reduction)
