#include "codegen/wgmma_tiles.h"

#include "codegen/cost.h"

#include <math.h>

enum { COLUMN_GRAIN = 32, MOST_RESULTS = 128 * 256, MOST_TEAM_RESULTS = 128 * 192 };

bool hf_needs_second_slab(hf_product product, hf_tile_rules rules) {
    enum { FEW_INSTRUCTIONS = 8, FEW_STEPS = 8 };
    return rules.epilogue_instructions > FEW_INSTRUCTIONS ||
           product.k * hf_dtype_bytes(product.type) <= (int64_t)FEW_STEPS * HF_STEP_BYTES;
}

bool hf_is_largest_of_team(hf_product product, hf_wgmma_tile tile) {
    return tile.teams > 1 && tile.m * tile.n * product.accumulators == MOST_TEAM_RESULTS;
}

bool hf_has_few_columns(hf_product product, hf_wgmma_tile tile) {
    int few = hf_is_largest_of_team(product, tile) ? 16 : tile.m > 64 ? 8 : 4;
    return hf_ceil_div(product.n, tile.n) <= few;
}

/* With up to three tiles along its side, a block stays with the same part of an operand: the cores of each
 * Hopper chip are a multiple of six. */
static void keep_operand(const hf_chip *chip, hf_product product, hf_tile_rules rules, hf_wgmma_tile *tile) {
    enum { MOST_BYTES = 128 << 10, MOST_TILES = 3, LEAST_ROUNDS = 2 };
    int64_t steps = hf_ceil_div(product.k * hf_dtype_bytes(product.type), HF_STEP_BYTES);
    int64_t down = hf_ceil_div(product.m, tile->m), across = hf_ceil_div(product.n, tile->n);
    bool is_a = product.m < product.n;
    int side = is_a ? tile->m : tile->n * product.accumulators;
    double sharers = (double)down * (double)across * (is_a ? (double)product.batches : 1);
    if (rules.may_keep[!is_a] && tile->cluster_m * tile->cluster_n == 1 &&
        (is_a ? down : across) <= MOST_TILES && steps * HF_STEP_BYTES <= MOST_BYTES / side &&
        sharers >= LEAST_ROUNDS * chip->cores) {
        tile->kept_steps = (int)steps;
        tile->keeps_a = is_a;
    }
}

static bool is_legal(hf_product product, hf_tile_rules rules, hf_wgmma_tile tile) {
    int columns = tile.n * product.accumulators;
    int most_of_team = rules.is_lean ? MOST_TEAM_RESULTS : MOST_RESULTS / 2;
    if (columns > HF_WIDEST_TILE || tile.m * columns > (tile.teams > 1 ? most_of_team : MOST_RESULTS))
        return false; /* the sums would not fit the registers */
    if (hf_is_fp8_operand(product.type) && columns > HF_WIDEST_TILE / 2)
        return false; /* nor would the second set, in which FP8 is summed */
    if (tile.teams > 1 && (hf_is_fp8_operand(product.type) || rules.m))
        return false; /* both need all the waves at once */
    if ((rules.m && tile.m != rules.m) || (rules.n && tile.n != rules.n) ||
        (rules.n_multiple && tile.n % rules.n_multiple))
        return false;
    if (rules.spans_row)
        return tile.cluster_m == 1 && tile.cluster_n == hf_ceil_div(product.n, tile.n);
    if (tile.cluster_m * tile.cluster_n > 2)
        return false; /* larger clusters leave cores over */
    if (tile.teams > 1 && tile.cluster_m * tile.cluster_n > 1)
        return false; /* a team's steps are too short to wait for another block */
    return (tile.cluster_m == 1 || product.m > tile.m) && (tile.cluster_n == 1 || product.n > tile.n);
}

/* The model's constants are microseconds, from some 2,700 pairs of shape and tile on an H100 or H200. */
static double step_time(hf_product product, hf_tile_rules rules, hf_wgmma_tile tile, double busy_share) {
    enum { SHORT_STEPS = 32 };
    const double arithmetic = 0.625, latency = 0.145, overhead = 0.025;
    const double core_bytes = 140e3, cache_bytes = 6.7e6; /* in a microsecond, for one core */
    double columns = tile.n * product.accumulators, rows = fmin(tile.m, (double)product.m);
    double multiplying = arithmetic * tile.m * fmax(columns, 64) / MOST_RESULTS;
    bool streams_a = !tile.keeps_a, streams_b = !tile.kept_steps || tile.keeps_a;
    double receiving = (streams_a * tile.m + streams_b * columns) * HF_STEP_BYTES / core_bytes;
    /* Most of a team's tiles are small for what they load. The tall ones keep up if few lie side by side or
     * the steps are few, and the flat one with a fifth stage, which a second slab leaves no room for. */
    bool is_short = product.k * hf_dtype_bytes(product.type) <= (int64_t)SHORT_STEPS * HF_STEP_BYTES;
    if (tile.teams > 1 && tile.m > 64)
        multiplying *=
            is_short || hf_is_largest_of_team(product, tile) || hf_has_few_columns(product, tile) ? 1 : 1.08;
    else if (tile.teams > 1 && !tile.kept_steps && hf_needs_second_slab(product, rules))
        multiplying *= 1.07;
    double contention = (streams_a * rows / tile.cluster_n + streams_b * columns / tile.cluster_m) *
                        HF_STEP_BYTES * busy_share / cache_bytes;
    return fmax(fmax(multiplying, receiving), latency) + overhead + contention;
}

static double epilogue_time(hf_product product, hf_tile_rules rules, hf_wgmma_tile tile) {
    const double overhead = 0.2, storing = 1.05, instruction = 0.1;
    double share = (double)tile.m * tile.n * product.accumulators / MOST_RESULTS;
    return overhead + share * (storing + instruction * rules.epilogue_instructions);
}

static double memory_time(const hf_chip *chip, hf_product product) {
    const double efficiency = 0.95, ramp = 0.52, longest_ramp = 5.2;
    double elements =
        (double)product.batches * (double)(product.m + product.n * product.accumulators) * (double)product.k;
    if (product.distinct)
        elements = fmin(elements, (double)product.distinct);
    double streaming = elements * hf_dtype_bytes(product.type) / chip->bytes_per_microsecond / efficiency;
    return streaming + fmin(ramp * streaming, longest_ramp);
}

static double predict(const hf_chip *chip, hf_product product, hf_tile_rules rules, hf_wgmma_tile tile) {
    const double cluster_start = 0.35, refill = 1.5, overlap = 2.9;
    int cluster = tile.cluster_m * tile.cluster_n;
    double tiles = (double)product.batches *
                   (double)hf_ceil_div(product.m, (int64_t)tile.m * tile.cluster_m) *
                   (double)hf_ceil_div(product.n, (int64_t)tile.n * tile.cluster_n);
    /* A cluster lies within one of the chip's groups of cores, whose sizes are even. */
    int at_once = (chip->cores - (cluster > 2 ? 4 * (cluster - 1) : 0)) / cluster;
    double rounds = ceil(tiles / at_once);
    double loop = (double)hf_ceil_div(product.k * hf_dtype_bytes(product.type), HF_STEP_BYTES) *
                  step_time(product, rules, tile, fmin(tiles, at_once) * cluster / chip->cores);
    double alone = loop + epilogue_time(product, rules, tile);
    double each_further = tile.teams > 1 ? fmax(loop, alone / 2) : alone;
    if (tile.teams > 1 && rules.has_inputs) /* the teams share one inbox */
        each_further = fmax(each_further, alone - loop + refill);
    double computing = alone + (rounds - 1) * each_further + (cluster > 1) * cluster_start;
    /* The longer of the two, and somewhat more where they are alike. */
    return pow(pow(computing, overlap) + pow(memory_time(chip, product), overlap), 1 / overlap);
}

static bool is_better(hf_wgmma_tile tile, hf_wgmma_tile best, int longest_side) {
    bool is_wished = hf_max(tile.m, tile.n) <= longest_side,
         best_is_wished = hf_max(best.m, best.n) <= longest_side;
    return !best.m || (is_wished == best_is_wished ? tile.microseconds < best.microseconds : is_wished);
}

hf_wgmma_tile hf_choose_wgmma_tile(const hf_chip *chip, hf_product product, hf_tile_rules rules) {
    static const int clusters[][2] = {{1, 1}, {2, 1}, {1, 2}, {1, 3}, {1, HF_MOST_ROW_BLOCKS}};
    static const int rows[][2] = {{64, 1}, {128, 1}, {256, 1}, {64, 2}, {128, 2}}; /* and teams */
    hf_wgmma_tile best = {0};
    for (int i = 0; i < HF_COUNT(rows); i++) {
        for (int n = COLUMN_GRAIN; n <= HF_WIDEST_TILE; n += COLUMN_GRAIN) {
            for (int j = 0; j < HF_COUNT(clusters); j++) {
                hf_wgmma_tile tile = {.m = rows[i][0],
                                      .n = n,
                                      .cluster_m = clusters[j][0],
                                      .cluster_n = clusters[j][1],
                                      .teams = rows[i][1]};
                if (!is_legal(product, rules, tile))
                    continue;
                keep_operand(chip, product, rules, &tile);
                tile.microseconds = predict(chip, product, rules, tile);
                if (is_better(tile, best, rules.longest_side))
                    best = tile;
            }
        }
    }
    return best;
}
