// What a lane does to its scores between two products. Hooks: logit, factor, term and weight, each of one
// score and its spot.

typedef Registers<Total, Layout::COUNT> Strip;
typedef Registers<Total, Layout::ROWS> PerRow;
constexpr int STRIPS = TILE_N / Layout::STRIP;
typedef Strip Scores[STRIPS];
constexpr Total LOG2_E = 1.4426950408889634;
// Where the weights are rounded to 16 bits anyway, an exponent may be one multiply-add.
constexpr bool IS_ROUGH = sizeof(Element) == 2 && PIECES == 1 && !HAS_WEIGHT;

// Calls step(the strip, the place in it) for each of a lane's results.
template <int COUNT, class Visit> HF_INLINE void each_result(Visit visit) {
    HF_OUTER_LOOP
    for (int j = 0; j < COUNT; j++) {
        HF_EACH_ELEMENT
        for (int r = 0; r < Layout::COUNT; r++)
            visit(j, r);
    }
}

template <class Value> HF_INLINE PerRow for_each_row(Value value_of) {
    PerRow values;
    HF_EACH_ELEMENT
    for (int slot = 0; slot < Layout::ROWS; slot++)
        values.at[slot] = value_of(slot);
    return values;
}

// Gives each lane the total of all that share its rows.
template <class Combine> HF_INLINE PerRow across_lanes(PerRow values, int lane, Combine combine) {
    HF_UNROLL
    for (int sharer = 1; sharer < Layout::SHARERS; sharer *= 2) {
        const PerRow theirs =
            move_words(values, [&](u32 word) { return swap_word(word, lane, sharer * Layout::SHARER_STEP); });
        values = for_each_row([&](int slot) { return combine(values.at[slot], theirs.at[slot]); });
    }
    return values;
}

HF_INLINE PerRow sum_across_lanes(PerRow values, int lane) {
    return across_lanes(values, lane, [](Total a, Total b) { return a + b; });
}

HF_INLINE Total power_of_two(Total exponent) {
    if constexpr (is_same<Total, f64>)
        return op::exp2(exponent);
    else if constexpr (WAVE == 1) // subnormal results are slow there
        return exponent < -125 ? 0 : math::quick_exp2(exponent < -125 ? 0 : exponent);
    else
        return math::quick_exp2(exponent);
}

HF_INLINE Total reciprocal(Total mass) {
    return IS_ROUGH ? math::quick_divide(1, f32(mass)) : 1 / mass;
}

// What is left of weights that are wider than an element, once that has been taken from them.
HF_INLINE Strip remainder_of(Strip weights) {
    HF_UNROLL
    for (Total &weight : weights.at)
        weight -= convert<Total>(convert<Element>(weight));
    return weights;
}

// One lane's part of Layout::OWN own rows.
struct Rows {
    const Args &args;
    const Place &place;
    const i32 first;
    const int lane;

    HF_INLINE Rows fragment(int f) const { return {args, place, first + f * Layout::OWN, lane}; }
    HF_INLINE i32 row(int slot) const { return u32(first + Layout::own(lane, slot)) / PACK; }
    HF_INLINE index_t head(int slot) const {
        return place.head + u32(first + Layout::own(lane, slot)) % PACK;
    }
    HF_INLINE bool has(int slot) const { return row(slot) < place.own_length; }

    // A position is a lane's part and a constant, in different bits. Spelled so, scores that share a block of
    // random numbers compute it once, and the compiler keeps no register for each score between the steps.
    template <bool CLAMPS_OWN, bool CLAMPS_OTHER, class Visit>
    HF_INLINE void visit_spots(const Step &step, Visit visit) const {
        constexpr u32 POSITIVE = ~0u >> 2;
        const u32 lane_own =
            afresh(first + Layout::own(lane, 0)) & POSITIVE & ~Layout::own(0, Layout::ROWS - 1);
        const u32 lane_other = afresh(step.at + Layout::other(lane, 0)) & POSITIVE &
                               ~((TILE_N - Layout::STRIP) | Layout::other(0, Layout::COUNT - 1));
        each_result<STRIPS>([&](int j, int r) {
            const u32 packed = lane_own | Layout::own(0, Layout::slot(r));
            const i32 mine = packed / PACK, met = lane_other | (j * Layout::STRIP + Layout::other(0, r));
            const index_t own = CLAMPS_OWN ? op::min(mine, place.own_length - 1) : mine,
                          other = CLAMPS_OTHER ? op::min(met, place.other_length - 1) : met;
            visit(j, r,
                  OWNS_KEYS ? Spot{place.batch, step.head, other, own}
                            : Spot{place.batch, place.head + packed % PACK, own, other});
        });
    }

    // Calls visit(j, r, its spot). A hook that LOADS by query or key never sees one past the length.
    template <bool LOADS, class Visit> HF_INLINE void each_spot(const Step &step, Visit visit) const {
        if constexpr (LOADS) {
            if (step.at + TILE_N > place.other_length)
                return visit_spots<true, true>(step, visit);
        }
        visit_spots<LOADS, false>(step, visit);
    }

    // Only the steps at the band's edges have scores that are not live.
    HF_INLINE void mask(const Step &step, Scores &scores, Total dead) const {
        const i32 top = u32(first) / PACK, bottom = u32(first + Layout::OWN - 1) / PACK;
        if (step.at >= bottom + place.lowest &&
            step.at + TILE_N <= op::min(top + place.highest + 1, place.other_length))
            return;
        const i32 lane_first = step.at + Layout::other(lane, 0);
        each_result<STRIPS>([&](int j, int r) {
            const i32 own = row(Layout::slot(r)), within = j * Layout::STRIP + Layout::other(0, r);
            const i32 begin = own + place.lowest - lane_first,
                      end = op::min(own + place.highest + 1, place.other_length) - lane_first;
            scores[j].at[r] = within >= begin && within < end ? scores[j].at[r] : dead;
        });
    }

    HF_INLINE void take_logits(const Step &step, Scores &scores) const {
        each_spot<logit_loads>(
            step, [&](int j, int r, Spot spot) { scores[j].at[r] = logit(args, spot, scores[j].at[r]); });
        mask(step, scores, lowest<Total>());
    }

    // Calls visit(j, r, the factor).
    template <class Visit> HF_INLINE void each_factor(const Step &step, Visit visit) const {
        each_spot<factor_loads>(step, [&](int j, int r, Spot spot) { visit(j, r, factor(args, spot, 0)); });
    }
};

// The largest logit so far, before its scale, and the lane's part of the sum of the terms relative to that.
struct OnlineSoftmax {
    PerRow peak = for_each_row([](int) { return lowest<Total>(); }), mass = {};

    // Turns logits into terms, and returns the factors by which the earlier ones have shrunk.
    HF_INLINE PerRow absorb(const Rows &rows, Scores &scores) {
        constexpr Total LARGEST_ROUNDED_SHIFT = 1024;
        const Total to_base_2 = rows.args.scale * LOG2_E;
        PerRow top = peak;
        each_result<STRIPS>([&](int j, int r) {
            top.at[Layout::slot(r)] = op::max(top.at[Layout::slot(r)], scores[j].at[r]);
        });
        top = across_lanes(top, rows.lane, [](Total a, Total b) { return op::max(a, b); });
        const PerRow base =
            for_each_row([&](int slot) { return top.at[slot] == lowest<Total>() ? 0 : top.at[slot]; });
        const PerRow shrink =
            for_each_row([&](int slot) { return power_of_two((peak.at[slot] - base.at[slot]) * to_base_2); });
        PerRow shift = for_each_row([&](int slot) { return base.at[slot] * to_base_2; });
        // Each row decides for itself, since the lane's others may be padding with any content.
        auto subtracts = [&](int slot) {
            return !IS_ROUGH || op::abs(shift.at[slot]) > LARGEST_ROUNDED_SHIFT;
        };
        bool any_subtracts = false;
        HF_UNROLL
        for (int slot = 0; slot < Layout::ROWS; slot++)
            any_subtracts |= subtracts(slot);
        if (any_subtracts) {
            const PerRow taken = for_each_row([&](int slot) { return subtracts(slot) ? base.at[slot] : 0; });
            each_result<STRIPS>([&](int j, int r) { scores[j].at[r] -= taken.at[Layout::slot(r)]; });
            shift = for_each_row([&](int slot) { return subtracts(slot) ? 0 : shift.at[slot]; });
        }
        PerRow added = {};
        each_result<STRIPS>([&](int j, int r) {
            scores[j].at[r] = power_of_two(op::fma(scores[j].at[r], to_base_2, -shift.at[Layout::slot(r)]));
            added.at[Layout::slot(r)] += scores[j].at[r];
        });
        mass =
            for_each_row([&](int slot) { return op::fma(mass.at[slot], shrink.at[slot], added.at[slot]); });
        peak = top;
        return shrink;
    }
};

template <int COUNT> HF_INLINE void scale_rows(Strip (&sums)[COUNT], const PerRow &factors) {
    each_result<COUNT>([&](int j, int r) { sums[j].at[r] *= factors.at[Layout::slot(r)]; });
}

// What the backward needs of one query. One that does not exist, or has no live key, gets no probability.
struct QueryTotals {
    static constexpr bool IS_IN_BASE_2 = IS_ROUGH && IS_SCALED;
    Total shift = highest<Total>(), delta = 0;

    HF_INLINE void load(const Args &args, index_t batch, index_t head, i32 query) {
        if constexpr (TensorStats::EXISTS) {
            const Total stats = convert<Total>(*row_of<TensorStats>(args, batch, head, query));
            shift = stats == lowest<Total>() ? highest<Total>() : IS_IN_BASE_2 ? stats * LOG2_E : stats;
        }
        if constexpr (TensorDelta::EXISTS)
            delta = *row_of<TensorDelta>(args, batch, head, query);
    }

    HF_INLINE static Total probability(const Args &args, Total logit, Total shift) {
        return power_of_two(IS_IN_BASE_2 ? op::fma(logit, args.scale * LOG2_E, -shift)
                                         : op::fma(logit, args.scale, -shift) * LOG2_E);
    }
};

// Those of a step's queries, where the keys are the own rows.
struct alignas(16) StepTotals {
    Total shifts[TILE_N], deltas[TILE_N];

    HF_INLINE static QueryTotals load(const Args &args, const Place &place, const Step &step, int query) {
        QueryTotals totals;
        if (step.at + query < place.other_length)
            totals.load(args, place.batch, step.head, step.at + query);
        return totals;
    }

    HF_INLINE void set(int query, QueryTotals totals) {
        shifts[query] = totals.shift;
        deltas[query] = totals.delta;
    }
};
