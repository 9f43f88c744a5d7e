// The main loop of attention on Hopper. The last four waves only feed the rings, and give their registers to
// the others. Those are teams of four waves with 64 own rows each. Weights go to the second product from
// their registers.

constexpr int TEAMS = WAVES / 4, TEAM_THREADS = 4 * WAVE;

template <class T, int COUNT> HF_INLINE void pin_all(Registers<T, COUNT> &registers) {
    if constexpr (sizeof(T) == 4)
        pin(registers.at);
    else
        pin_all(registers.at);
}

template <class T, int COUNT> HF_INLINE void pin_all(T (&parts)[COUNT]) {
    HF_UNROLL
    for (T &part : parts)
        pin_all(part);
}

struct Engine {
    typedef Registers<Layout::Own, STRIPS * PIECES> Weights;
    const Args &args;
    const int team, thread, lane;
    Rings rings;

    HF_INLINE void begin(const Place &place) const {
        if (place.first < place.end)
            rings.own.await_full();
    }

    HF_INLINE void end(const Place &place) {
        if (place.first < place.end)
            rings.own.release(lane);
    }

    // The copy engine knows a tensor's end but not a batch's, and a weight of zero does not remove a NaN.
    // Each team writes the same zeros, and so need not wait for the others.
    template <int SIDE> HF_INLINE void await_rows(const Place &place, const Step &step) {
        const auto &ring = rings.other<SIDE>();
        ring.await_full();
        const i32 live_rows = place.other_length - step.at;
        if (TensorKeyLengths::EXISTS && (SIDE || IS_SUMMED<SIDE>) && live_rows < TILE_N) {
            HF_UNROLL_BY(1)
            for (u32 offset = 16 * thread; offset < OTHER_BYTES<SIDE>; offset += 16 * TEAM_THREADS)
                if (i32(offset / ROW_BYTES % TILE_N) >= live_rows)
                    store_bytes<16>(rings.shared + (ring.tile() - ring.base) + offset, Registers<u32, 4>{});
            show_to_copy_engine();
            barrier_of_threads<TEAM_THREADS>(1 + team);
        }
    }

    template <class Visit> HF_INLINE void each_step(const Place &place, Visit visit) {
        HF_UNROLL_BY(1)
        for (Step step(args, place); step.exists(place); step.advance(args, place)) {
            await_rows<0>(place, step);
            await_rows<1>(place, step);
            visit(step);
            rings.first.release(lane);
            rings.second.release(lane);
        }
    }

    // An instruction takes 32 bytes of each row.
    template <int SIDE> HF_INLINE void multiply(Scores (&scores)[FRAGMENTS]) {
        const u64 own = describe_tile(
                      rings.own.tile() + SIDE * OWN_BYTES<0> + team * 4 * Layout::OWN * ROW_BYTES, true),
                  other = describe_tile(rings.other<SIDE>().tile(), true);
        begin_multiplies();
        HF_UNROLL
        for (int column = 0; column < OtherTensor<SIDE>::SIZE; column += Layout::STRIP) {
            const int box = column / BOX_COLUMNS, within = column % BOX_COLUMNS * sizeof(Element);
            multiply_async(*scores, own + (box * TILE_M * ROW_BYTES + within) / 16,
                           other + (box * TILE_N * ROW_BYTES + within) / 16, column > 0);
        }
        commit_multiplies();
    }

    HF_INLINE Weights weigh(const Scores (&scores)[FRAGMENTS]) const {
        Weights weights;
        Strip strip;
        HF_UNROLL
        for (int i = 0; i < STRIPS * PIECES; i++) {
            strip = i % PIECES ? remainder_of(strip) : scores[0][i / PIECES];
            weights.at[i] = Layout::as_own(strip, lane);
        }
        return weights;
    }

    // An instruction takes 16 whole rows.
    template <int SIDE> HF_INLINE void accumulate(Sums<SIDE> &sums, Weights &weights) {
        const u64 other = describe_tile(rings.other<SIDE>().tile(), false, TILE_N * ROW_BYTES);
        pin_all(sums);
        pin_all(weights);
        begin_multiplies();
        HF_UNROLL
        for (int i = 0; i < STRIPS * PIECES; i++)
            multiply_async(*sums, weights.at[i], other + i / PIECES * Layout::STRIP * ROW_BYTES / 16);
        commit_multiplies();
    }

    template <int PENDING, class... Results> HF_INLINE void await(Results &...results) const {
        wait_for_multiplies<PENDING>();
        (pin_all(results), ...);
    }

    HF_INLINE const StepTotals &totals() const { return rings.totals(); }
};

// The forward, with each step's softmax during the product of the step before with the values. That step may
// be the last of the place before, which is then stored. The very first product has no use.
template <class Loop> struct OverlappedForward {
    Loop &engine;
    const i32 first_row;
    // As members, these would double the time to compile.
    Sums<1> &sums;
    typename Loop::Weights &weights;
    OnlineSoftmax &softmax;
    Place summed;
    bool has_summed = false;

    HF_INLINE void finish_product(bool has_values) {
        engine.template await<0>(sums, weights);
        if (has_values)
            engine.rings.second.release(engine.lane);
        else
            engine.rings.second.advance();
    }

    HF_INLINE void store_summed(OnlineSoftmax totals) {
        if (has_summed)
            store_attention({engine.args, summed, summed.first_row + first_row, engine.lane}, {totals}, sums);
    }

    template <bool IS_FIRST> HF_INLINE void take_step(const Rows &rows, const Step &step, bool is_last) {
        Scores scores[FRAGMENTS];
        engine.template await_rows<0>(rows.place, step);
        engine.template multiply<0>(scores);
        engine.template accumulate<1>(sums, weights);
        engine.template await<1>(scores);
        engine.rings.first.release(rows.lane);
        if (is_last)
            engine.end(rows.place);
        const OnlineSoftmax before = softmax;
        if constexpr (IS_FIRST)
            softmax = {};
        const PerRow shrink = absorb(softmax, rows, step, *scores);
        // A wait for the next values here also keeps the assembler from moving the next one before the
        // softmax.
        pin_all(scores);
        engine.rings.second.next().await_full();
        finish_product(!IS_FIRST || has_summed);
        weights = engine.weigh(scores);
        if constexpr (IS_FIRST) {
            store_summed(before);
            each_result<SUM_STRIPS<1>>([&](int j, int r) { sums[0][j].at[r] = 0; });
        } else {
            scale_rows(*sums, shrink);
        }
    }

    HF_INLINE void take_place(const Place &place) {
        const Rows rows{engine.args, place, place.first_row + first_row, engine.lane};
        Step step(engine.args, place), ahead = step;
        engine.begin(place);
        if (!step.exists(place)) {
            engine.end(place);
            return Forward{rows}.store();
        }
        ahead.advance(engine.args, place);
        take_step<true>(rows, step, !ahead.exists(place));
        HF_UNROLL_BY(1)
        while (ahead.exists(place)) {
            step = ahead;
            ahead.advance(engine.args, place);
            take_step<false>(rows, step, !ahead.exists(place));
        }
        // Only the last step can reach past the length.
        if constexpr (TensorKeyLengths::EXISTS)
            engine.template await_rows<1>(place, step);
        summed = place;
        has_summed = true;
    }

    HF_INLINE void run() {
        engine.rings.second.step_back();
        each_place(engine.args, [&](const Place &place) { take_place(place); });
        engine.template accumulate<1>(sums, weights);
        finish_product(has_summed);
        store_summed(softmax);
    }
};

template <class Loop> HF_INLINE void consume(Loop engine, i32 first_row) {
    if constexpr (OVERLAPS) {
        Sums<1> sums = {};
        typename Loop::Weights weights = {};
        OnlineSoftmax softmax;
        OverlappedForward<Loop>{engine, first_row, sums, weights, softmax}.run();
    } else {
        each_place(engine.args, [&](const Place &place) {
            attend(engine, {engine.args, place, place.first_row + first_row, engine.lane});
        });
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) hipfuse_kernel(const __grid_constant__ Args args) {
    extern __shared__ __align__(1024) char shared[];
    const int thread = threadIdx.x, wave = uniform(thread / WAVE);
    if (wave == 0 && elect_lane())
        Rings{shared}.create_barriers();
    if (wave == WAVES && elect_lane()) {
        prefetch_map(OwnTensor<0>::box(args, 0, 0, 0, 0).map);
        prefetch_map(OtherTensor<0>::box(args, 0, 0, 0, 0).map);
        prefetch_map(OtherTensor<1>::box(args, 0, 0, 0, 0).map);
    }
    publish_barriers<1>();
    await_earlier_kernels();

    if (wave >= WAVES) {
        if constexpr (TEAMS > 1)
            keep_registers<FEEDING_REGISTERS>();
        if (wave == WAVES)
            Producer{args, thread % WAVE, {shared}}.run();
    } else {
        if constexpr (TEAMS > 1)
            claim_registers<COMPUTING_REGISTERS>();
        consume(Engine{args, wave / 4, thread % TEAM_THREADS, thread & (WAVE - 1), {shared}},
                wave * Layout::OWN);
    }
}
