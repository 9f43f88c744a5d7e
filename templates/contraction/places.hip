// Which results and which part of the depth a tile stands for.

// The columns of a tile's sums: those of each accumulator, side by side.
constexpr int TILE_COLUMNS = TILE_N * ACCUMULATORS;

struct Place {
    index_t batch, first_m, first_n, first_k, end_k;
};

// An operand's anchor is the part of its offsets that many accesses share. Unless it is taken afresh,
// NVIDIA's compiler saves registers by computing it again for each, divisions and all.
template <class Anchor> HF_INLINE Anchor taken_afresh(Anchor anchor) {
    if constexpr (sizeof anchor >= 4)
        anchor = move_words(anchor, [](u32 word) { return afresh(word); });
    return anchor;
}

// Where the split of a batch starts along k, or the one after it.
HF_INLINE index_t start_of_split(const Args &args, index_t batch, int later = 0) {
    if constexpr (!IS_SPLIT)
        return later ? args.k_size : 0;
    const index_t split = args.batches_per_split.quotient(batch) + later;
    return op::min(split * args.depth_per_split + op::min(split, args.longer_splits) * args.split_surplus,
                   args.k_size);
}

// A phase of a strided gradient may lack its last taps, or all. Every main loop needs a vector to start with.
HF_INLINE index_t end_of_terms(const Args &args, index_t batch, index_t first_k, index_t end_k) {
    if constexpr (SKIPS_TAPS) {
        const index_t least_end = first_k + 16, tap = depth_of_tap(args);
        while (end_k > least_end && !has_terms(args, batch, end_k - 1))
            end_k = op::max((end_k - 1) / tap * tap, least_end);
    }
    return end_k;
}

// Tiles, or clusters of DOWN x ACROSS, are numbered down a SWATH of rows before they move along n, so that
// neighbours in time share operands.
template <int DOWN = 1, int ACROSS = 1> struct Tiles {
    const Args &args;

    HF_INLINE index_t count() const { return args.batch_size * args.tiles_per_batch.size; }

    // Chiplets take the blocks in turn. This gives each a run of tiles, whose operands meet in its cache.
    template <int CHIPLETS> HF_INLINE index_t number_of(index_t block) const {
        const index_t chiplet = block % CHIPLETS;
        return chiplet * (count() / CHIPLETS) + op::min(chiplet, count() % CHIPLETS) + block / CHIPLETS;
    }

    HF_INLINE Place place(index_t number) const {
        const index_t batch = args.tiles_per_batch.quotient(number);
        const index_t tile = number - batch * args.tiles_per_batch.size;
        const index_t swath = args.tiles_per_swath.quotient(tile);
        const index_t within = tile - swath * args.tiles_per_swath.size;
        const bool is_whole = SWATH == 1 || swath < args.whole_swaths;
        const index_t column = is_whole ? within / SWATH : args.last_swath.quotient(within);
        const index_t row = swath * SWATH + within - column * (is_whole ? SWATH : args.last_swath.size);
        const index_t first_k = start_of_split(args, batch), end_k = start_of_split(args, batch, 1);
        return {batch, row * (DOWN * TILE_M), column * (ACROSS * TILE_N), first_k,
                end_of_terms(args, batch, first_k, end_k)};
    }
};
