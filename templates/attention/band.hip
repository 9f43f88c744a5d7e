// Which rows a block works on. It owns TILE_M rows, and meets the other side's in steps of TILE_N, but only
// those in its band. Each side has two tensors: side 0 is Q and K, and side 1 is dO and V.
//
// Parameters:
//   OWNS_KEYS  the own rows are keys, and they meet the queries of GROUP heads. Where fewer heads share
//              a value than a key, that takes several ROUNDS.
//   PACK       so many heads share their keys, and their queries take turns in the own rows

template <int SIDE> using QueryTensor = Either<SIDE, TensorDO, TensorQ>;
template <int SIDE> using KeyTensor = Either<SIDE, TensorV, TensorK>;
template <int SIDE> using OwnTensor = Either<OWNS_KEYS, KeyTensor<SIDE>, QueryTensor<SIDE>>;
template <int SIDE> using OtherTensor = Either<OWNS_KEYS, QueryTensor<SIDE>, KeyTensor<SIDE>>;
template <int SIDE> constexpr int DEPTH = SIDE ? DEPTH_1 : DEPTH_0;
// Whether a side's own and other rows are multiplied, and whether its other rows are summed with weights.
template <int SIDE> constexpr bool IS_MULTIPLIED = SIDE == 0 || SUMS_0 || SUMS_SCORES;
template <int SIDE> constexpr bool IS_SUMMED = SIDE ? SUMS_1 : SUMS_0;

constexpr int MASK_BLOCK = 128;
static_assert(!TensorBlockMask::EXISTS ||
              (MASK_BLOCK % TILE_M == 0 && MASK_BLOCK % TILE_N == 0 && PACK == 1));

template <class T> HF_INLINE T clamp(T value, T low, T high) {
    return op::min(op::max(value, low), high);
}

// The rows of one batch and head.
template <class Tensor> struct Sequence {
    typedef Either<is_same<Tensor, TensorK>, TensorKPages, TensorVPages> Pages;
    static constexpr bool IS_PAGED = (is_same<Tensor, TensorK> || is_same<Tensor, TensorV>) && Pages::EXISTS;
    const Args &args;
    const index_t batch, head;
    const typename Tensor::Type *const first = IS_PAGED ? nullptr : Tensor::start(args, batch, head);

    HF_INLINE auto operator[](i32 row) const {
        if constexpr (IS_PAGED) {
            const Divisor page_size = Pages::page_size(args);
            const index_t entry = page_size.quotient(row);
            const i32 page = Pages::start(args, batch, 0)[entry * Pages::row_stride(args)];
            return Tensor::start(args, clamp(page, 0, i32(Pages::last_page(args))), head) +
                   (row - entry * page_size.size) * Tensor::row_stride(args);
        } else {
            return first + index_t(row) * Tensor::row_stride(args);
        }
    }
};

template <class Tensor> HF_INLINE auto row_of(const Args &args, index_t batch, index_t head, i32 row) {
    return Sequence<Tensor>{args, batch, head}[row];
}

template <class Tensor, int COUNT>
constexpr bool HAS_WHOLE_PIECES = Tensor::ALIGNMENT && Tensor::SIZE % COUNT == 0;

// What lies past the row's end is zero.
template <class Tensor, int COUNT>
HF_INLINE auto load_piece(const Args &args, const typename Tensor::Type *row, int column) {
    typedef typename Tensor::Type Type;
    if constexpr (HAS_WHOLE_PIECES<Tensor, COUNT>)
        return column < Tensor::SIZE ? load_pack<COUNT, Tensor::ALIGNMENT>(row + column)
                                     : Pack<Type, COUNT>{};
    else
        return collect<Type, COUNT>(column, [&](index_t at) {
            return at < Tensor::SIZE ? row[at * Tensor::column_stride(args)] : Type{};
        });
}

template <class Lengths> HF_INLINE i32 length_of(const Args &args, index_t batch, index_t longest) {
    if constexpr (Lengths::EXISTS)
        return clamp(*Lengths::start(args, batch, 0), 0, i32(longest));
    else
        return i32(longest);
}

struct Place {
    index_t split, batch, head; // of the first own row
    i32 first_row;
    i32 own_length, other_length;
    i32 lowest, highest; // of the other row's number less the own one's
    i32 first, end;      // of the other rows that it meets

    HF_INLINE void find_band(const Args &args) {
        const i32 queries = length_of<TensorQueryLengths>(args, batch, args.query_size),
                  keys = length_of<TensorKeyLengths>(args, batch, args.key_size);
        const i32 diagonal = IS_BOTTOM_RIGHT ? keys - queries : 0;
        const i32 left = diagonal - i32(args.left_bound), right = diagonal + i32(args.right_bound);
        own_length = OWNS_KEYS ? keys : queries;
        other_length = OWNS_KEYS ? queries : keys;
        lowest = OWNS_KEYS ? -right : left;
        highest = OWNS_KEYS ? -left : right;
        const i32 top = first_row / PACK, bottom = op::min((first_row + TILE_M - 1) / PACK, own_length - 1);
        first = op::max(top + lowest, 0) & -TILE_N;
        end = top < own_length ? op::min(bottom + highest + 1, other_length) : 0;
    }

    HF_INLINE void keep_split(const Args &args) {
        const index_t steps = op::max(end - first + TILE_N - 1, 0) / TILE_N;
        const i32 share = i32(args.splits.quotient(steps + args.splits.size - 1)) * TILE_N;
        first += i32(split) * share;
        end = op::min(end, first + share);
    }
};

// Tiles are numbered pack by pack, so that the other rows stay in the cache. Under a causal mask a pack's
// turns get ever lighter, and they zigzag so that each two tiles weigh the same. The last packs are mixed,
// heaviest first, to even out the blocks' ends.
HF_INLINE Place locate(const Args &args, index_t number) {
    const index_t whole = args.splits.quotient(number), turns = args.row_tiles.size;
    index_t pack = args.row_tiles.quotient(whole), turn = whole - pack * turns;
    if (pack < args.zigzag_packs) {
        turn = pack % 2 ? turns - 1 - turn : turn;
        turn = turn % 2 ? turns - 1 - turn / 2 : turn / 2;
    } else {
        const index_t within = whole - args.zigzag_packs * turns;
        turn = args.last_packs.quotient(within);
        pack = args.zigzag_packs + within - turn * args.last_packs.size;
    }
    Place place;
    place.split = number - whole * args.splits.size;
    place.batch = args.packs_per_batch.quotient(pack);
    place.head = (pack - place.batch * args.packs_per_batch.size) * (PACK * GROUP * ROUNDS);
    place.first_row = i32(OWNS_KEYS ? turn : turns - 1 - turn) * TILE_M;
    place.find_band(args);
    if constexpr (IS_SPLIT)
        place.keep_split(args);
    return place;
}

// One of a place's steps, and the way to the next. All the threads of a block see the same.
struct Step {
    i32 at;
    index_t head;

    HF_INLINE Step(const Args &args, const Place &place) : at(place.first), head(place.head) {
        skip_masked(args, place);
    }

    HF_INLINE bool exists(const Place &place) const { return at < place.end; }

    HF_INLINE void skip_masked(const Args &args, const Place &place) {
        if constexpr (TensorBlockMask::EXISTS) {
            const auto *bits = row_of<TensorBlockMask>(args, place.batch, head, place.first_row / MASK_BLOCK);
            while (exists(place) && !(bits[at / MASK_BLOCK / 8 * TensorBlockMask::column_stride(args)] >>
                                          (at / MASK_BLOCK % 8) &
                                      1))
                at += TILE_N;
        }
    }

    HF_INLINE void advance(const Args &args, const Place &place) {
        at += SUMS_SCORES ? i32(args.column_period) : TILE_N;
        if (GROUP > 1 && !exists(place) && head + 1 < place.head + GROUP) {
            at = place.first;
            head++;
        }
        skip_masked(args, place);
    }
};
