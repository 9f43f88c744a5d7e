// Attention and its gradients, as one wave computes them for FRAGMENTS x Layout::OWN own rows. A main loop
// brings the rows and multiplies them. It is an Engine, whose products may run until they are awaited:
//
//   begin(place), end(place)          around all the use of a place's own rows
//   each_step(place, visit)           has a step's other rows at hand during visit(step)
//   multiply<SIDE>(scores)            own rows by other rows
//   accumulate<SIDE>(sums, weights)   adds the weighted other rows; takes what weigh(scores) gives
//   await<PENDING>(results...)        until no more than the last PENDING products are running
//   totals()                          the step's StepTotals
//
// Parameters:
//   READS_TOTALS_EARLY  before a step's products, behind whose operands a read of shared memory would wait

template <int SIDE> constexpr int SUM_STRIPS = IS_SUMMED<SIDE> ? DEPTH<SIDE> / Layout::STRIP : 1;
template <int SIDE> using Sums = Strip[FRAGMENTS][SUM_STRIPS<SIDE>];

template <class Visit> HF_INLINE void each_fragment(const Rows &rows, Visit visit) {
    HF_OUTER_LOOP
    for (int f = 0; f < FRAGMENTS; f++)
        visit(f, rows.fragment(f));
}

template <int SIDE, class Engine>
HF_INLINE void add_weighted(Engine &engine, Sums<SIDE> &sums, Scores (&scores)[FRAGMENTS]) {
    auto &&weights = engine.weigh(scores);
    engine.template accumulate<SIDE>(sums, weights);
    engine.template await<0>(sums, weights);
}

// Turns scores into weights, and returns the factors by which the earlier ones have shrunk.
HF_INLINE PerRow absorb(OnlineSoftmax &softmax, const Rows &own, const Step &step, Scores &scores) {
    own.take_logits(step, scores);
    const PerRow shrink = softmax.absorb(own, scores);
    if constexpr (HAS_FACTOR)
        own.each_factor(step, [&](int j, int r, Total factor) { scores[j].at[r] *= factor; });
    return shrink;
}

HF_INLINE void store_attention(const Rows &rows, const OnlineSoftmax (&softmax)[FRAGMENTS], Sums<1> &sums) {
    each_fragment(rows, [&](int f, const Rows &own) {
        const PerRow mass = HAS_WEIGHT ? softmax[f].mass : sum_across_lanes(softmax[f].mass, rows.lane);
        if constexpr (!HAS_WEIGHT)
            scale_rows(sums[f], for_each_row([&](int slot) {
                           return mass.at[slot] == 0 ? 0 : reciprocal(mass.at[slot]);
                       }));
        const PerRow peak =
            for_each_row([&](int slot) { return softmax[f].peak.at[slot] * rows.args.scale; });
        store_results<SUM_STRIPS<1>>(own, 0, peak, mass, [&](int, int j, int r) { return sums[f][j].at[r]; });
    });
}

struct Forward {
    const Rows rows;
    OnlineSoftmax softmax[FRAGMENTS];
    Sums<1> sums = {};

    // Calls visit(the fragment, its rows, the step, its scores), and then adds the values if it has left
    // weights.
    template <bool ADDS_VALUES, class Engine, class Visit> HF_INLINE void sweep(Engine &engine, Visit visit) {
        engine.each_step(rows.place, [&](const Step &step) {
            Scores scores[FRAGMENTS];
            engine.template multiply<0>(scores);
            engine.template await<0>(scores);
            each_fragment(rows, [&](int f, const Rows &own) { visit(f, own, step, scores[f]); });
            if constexpr (ADDS_VALUES)
                add_weighted<1>(engine, sums, scores);
        });
    }

    template <class Engine> HF_INLINE void run_online(Engine &engine) {
        sweep<true>(engine, [&](int f, const Rows &own, const Step &step, Scores &scores) {
            scale_rows(sums[f], absorb(softmax[f], own, step, scores));
        });
    }

    // Weights that are rounded or changed after the division need the final peak and mass, and terms that
    // are rounded need the final peak.
    template <class Engine> HF_INLINE void run_in_sweeps(Engine &engine) {
        sweep<false>(engine, [&](int f, const Rows &own, const Step &step, Scores &scores) {
            absorb(softmax[f], own, step, scores);
        });
        if constexpr (HAS_TERM) {
            each_fragment(rows, [&](int f, const Rows &) { softmax[f].mass = {}; });
            sweep<false>(engine, [&](int f, const Rows &own, const Step &step, Scores &scores) {
                own.each_spot<term_loads>(step, [&](int j, int r, Spot spot) {
                    scores[j].at[r] =
                        term(rows.args, spot, scores[j].at[r], softmax[f].peak.at[Layout::slot(r)]);
                });
                own.mask(step, scores, 0);
                PerRow added = {};
                each_result<STRIPS>([&](int j, int r) { added.at[Layout::slot(r)] += scores[j].at[r]; });
                softmax[f].mass =
                    for_each_row([&](int slot) { return softmax[f].mass.at[slot] + added.at[slot]; });
            });
        }
        each_fragment(rows, [&](int f, const Rows &) {
            softmax[f].mass = sum_across_lanes(softmax[f].mass, rows.lane);
        });
        sweep<true>(engine, [&](int f, const Rows &own, const Step &step, Scores &scores) {
            own.each_spot<weight_loads>(step, [&](int j, int r, Spot spot) {
                const int slot = Layout::slot(r);
                scores[j].at[r] = weight(rows.args, spot, scores[j].at[r], softmax[f].peak.at[slot],
                                         softmax[f].mass.at[slot]);
            });
            own.mask(step, scores, 0);
        });
    }

    HF_INLINE void store() { store_attention(rows, softmax, sums); }

    template <class Engine> HF_INLINE void run(Engine &engine) {
        engine.begin(rows.place);
        if constexpr (HAS_WEIGHT)
            run_in_sweeps(engine);
        else
            run_online(engine);
        engine.end(rows.place);
        store();
    }
};

// Computes the probabilities again from the forward's stats. Each sum has one owner, so its bits never vary.
struct Backward {
    const Rows rows;
    PerRow shifts[FRAGMENTS], deltas[FRAGMENTS] = {};

    // The lane's part of the sum of dO * O.
    template <class O> HF_INLINE Total find_delta(index_t head, i32 query) const {
        constexpr int PIECE = 8;
        const auto *o = row_of<O>(rows.args, rows.place.batch, head, query);
        const auto *gradient = row_of<TensorDO>(rows.args, rows.place.batch, head, query);
        Total delta = 0;
        HF_UNROLL_BY((HAS_WHOLE_PIECES<O, PIECE> && HAS_WHOLE_PIECES<TensorDO, PIECE> ? 4 : 1))
        for (int first = 0; first < O::SIZE; first += Layout::SHARERS * PIECE) {
            const int column = first + rows.lane / Layout::SHARER_STEP % Layout::SHARERS * PIECE;
            const auto left = load_piece<O, PIECE>(rows.args, o, column);
            const auto right = load_piece<TensorDO, PIECE>(rows.args, gradient, column);
            HF_UNROLL
            for (int e = 0; e < PIECE; e++)
                delta = op::fma(convert<Total>(left[e]), convert<Total>(right[e]), delta);
        }
        return delta;
    }

    HF_INLINE void load_totals(int f, const Rows &own) {
        HF_OUTER_LOOP
        for (int slot = 0; slot < Layout::ROWS; slot++) {
            QueryTotals totals;
            if (own.has(slot)) {
                totals.load(own.args, own.place.batch, own.head(slot), own.row(slot));
                if constexpr (TensorO::EXISTS)
                    totals.delta = find_delta<TensorO>(own.head(slot), own.row(slot));
            }
            shifts[f].at[slot] = totals.shift;
            deltas[f].at[slot] = totals.delta;
        }
        if constexpr (TensorO::EXISTS)
            deltas[f] = sum_across_lanes(deltas[f], own.lane);
    }

    // Calls use(P * factor, dS) in each step.
    template <class Engine, class Use> HF_INLINE void sweep(Engine &engine, Use use) {
        if constexpr (!OWNS_KEYS)
            each_fragment(rows, [&](int f, const Rows &own) { load_totals(f, own); });
        engine.begin(rows.place);
        engine.each_step(rows.place, [&](const Step &step) {
            auto query = [&](int j, int r) { return j * Layout::STRIP + Layout::other(rows.lane, r); };
            Scores p[FRAGMENTS], ds[FRAGMENTS], early_shifts, early_deltas;
            if constexpr (READS_TOTALS_EARLY)
                each_result<STRIPS>([&](int j, int r) {
                    early_shifts[j].at[r] = engine.totals().shifts[query(j, r)];
                    early_deltas[j].at[r] = engine.totals().deltas[query(j, r)];
                });
            engine.template multiply<0>(p);
            if constexpr (IS_MULTIPLIED<1>)
                engine.template multiply<1>(ds);
            engine.template await<IS_MULTIPLIED<1>>(p);
            each_fragment(rows, [&](int f, const Rows &own) {
                own.take_logits(step, p[f]);
                each_result<STRIPS>([&](int j, int r) {
                    const Total shift = READS_TOTALS_EARLY ? early_shifts[j].at[r]
                                        : OWNS_KEYS        ? engine.totals().shifts[query(j, r)]
                                                           : shifts[f].at[Layout::slot(r)];
                    p[f][j].at[r] = QueryTotals::probability(rows.args, p[f][j].at[r], shift);
                });
            });
            if constexpr (IS_MULTIPLIED<1>)
                engine.template await<0>(ds);
            each_fragment(rows, [&](int f, const Rows &own) {
                own.each_factor(step, [&](int j, int r, Total factor) {
                    if constexpr (IS_MULTIPLIED<1>) {
                        const Total delta = READS_TOTALS_EARLY ? early_deltas[j].at[r]
                                            : OWNS_KEYS        ? engine.totals().deltas[query(j, r)]
                                                               : deltas[f].at[Layout::slot(r)];
                        ds[f][j].at[r] = p[f][j].at[r] * (ds[f][j].at[r] * factor - delta);
                    }
                    p[f][j].at[r] *= factor;
                });
            });
            use(p, ds);
        });
        engine.end(rows.place);
    }
};

template <class Engine> HF_INLINE void sum_gradients(Engine &engine, const Rows &rows) {
    Sums<0> first = {};
    Sums<1> second = {};
    Place place = rows.place;
    Backward backward{{rows.args, place, rows.first, rows.lane}};
    HF_UNROLL_BY(1)
    for (int round = 0; round < ROUNDS; round++, place.head += GROUP) {
        backward.sweep(engine, [&](Scores(&p)[FRAGMENTS], Scores(&ds)[FRAGMENTS]) {
            if constexpr (SUMS_0 && SUMS_1) {
                auto &&weights = engine.weigh(p), &&slopes = engine.weigh(ds);
                engine.template accumulate<1>(second, weights);
                engine.template accumulate<0>(first, slopes);
                engine.template await<0>(first, second, weights, slopes);
            } else if constexpr (SUMS_0) {
                add_weighted<0>(engine, first, ds);
            } else {
                add_weighted<1>(engine, second, p);
            }
        });
    }
    each_fragment(rows, [&](int f, const Rows &own) {
        store_results<SUM_STRIPS<SUMS_1>>(own, 0, {}, backward.deltas[f], [&](int side, int j, int r) {
            return side ? second[f][j % SUM_STRIPS<1>].at[r] : first[f][j % SUM_STRIPS<0>].at[r];
        });
    });
}

// A block has one tile of the result, and its split is the tile's place along the keys. It visits all the
// tiles of scores that fold onto that.
template <class Engine> HF_INLINE void sum_score_gradients(Engine &engine, const Rows &rows) {
    const Args &args = rows.args;
    const Place &tile = rows.place;
    const i32 first_key = i32(tile.split) * TILE_N, period = i32(args.column_period);
    Scores sums[FRAGMENTS] = {};
    Place place = tile;
    for (place.batch = tile.batch; place.batch < args.batch_size; place.batch += args.batch_period) {
        for (place.head = tile.head; place.head < args.heads; place.head += args.head_size) {
            for (i32 below = 0; tile.first_row + below < i32(args.query_size); below += i32(args.row_size)) {
                place.first_row = tile.first_row + below;
                place.find_band(args);
                place.first =
                    first_key + (op::max(place.first - first_key, 0) + period - 1) / period * period;
                const Rows folded{args, place, rows.first + below, rows.lane};
                Backward{folded}.sweep(engine, [&](Scores(&)[FRAGMENTS], Scores(&ds)[FRAGMENTS]) {
                    each_fragment(folded, [&](int f, const Rows &own) {
                        each_result<STRIPS>([&](int j, int r) {
                            sums[f][j].at[r] += own.has(Layout::slot(r)) ? ds[f][j].at[r] : 0;
                        });
                    });
                });
            }
        }
    }
    place = tile;
    place.own_length = i32(args.row_size);
    each_fragment({args, place, rows.first, rows.lane}, [&](int f, const Rows &own) {
        store_results<STRIPS>(own, first_key, {}, {}, [&](int, int j, int r) { return sums[f][j].at[r]; });
    });
}

template <class Engine> HF_INLINE void attend(Engine &engine, const Rows &rows) {
    if constexpr (SUMS_SCORES)
        sum_score_gradients(engine, rows);
    else if constexpr (TensorDO::EXISTS)
        sum_gradients(engine, rows);
    else
        Forward{rows}.run(engine);
}
