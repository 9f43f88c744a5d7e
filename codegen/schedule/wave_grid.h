/* What the main loops share whose waves form a grid over the tile: the matrix unit, feeding.hip and
 * staging.hip. */
#ifndef HF_CODEGEN_SCHEDULE_WAVE_GRID_H
#define HF_CODEGEN_SCHEDULE_WAVE_GRID_H

#include "codegen/schedule/contraction.h"

enum { HF_FRAGMENT_SIDE = 16 };

/* `columns` counts those of all the accumulators. */
typedef struct hf_wave_grid {
    int m, columns, depth_bytes, waves_m, waves_n, stages;
} hf_wave_grid;

/* Chooses the unit and the vectors, whatever the tile. The functions below need it done. */
void hf_plan_feeding(hf_schedule *s);

int64_t hf_grid_blocks(const hf_schedule *s, hf_wave_grid grid);
/* Of shared memory: one stage of A or of the Bs, the epilogue's rows, and all that the general loop needs. */
int hf_grid_tile_bytes(const hf_schedule *s, hf_wave_grid grid, int side);
int hf_grid_staging_bytes(const hf_schedule *s, hf_wave_grid grid);
int hf_grid_shared_bytes(const hf_schedule *s, hf_wave_grid grid);
/* A thread's registers for its sums, and those in which it holds the next tiles. */
int hf_grid_sum_registers(const hf_schedule *s, hf_wave_grid grid);
int64_t hf_grid_fetch_registers(const hf_schedule *s, hf_wave_grid grid);
/* Whether the epilogue and the knobs allow the tile. */
bool hf_grid_is_allowed(const hf_schedule *s, hf_wave_grid grid);
bool hf_grid_is_half_padding(const hf_schedule *s, hf_wave_grid grid);

void hf_use_grid(hf_schedule *s, hf_main_loop loop, hf_wave_grid grid);

#endif
