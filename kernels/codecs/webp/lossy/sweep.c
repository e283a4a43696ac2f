/* Each lane of a vector works along a row of its own, and then goes down by eight rows. */
#include "kernels/codecs/webp/lossy/sweep.h"

#include <string.h>

#include "kernels/codecs/webp/lossy/choose.h"
#include "kernels/cpu/vector.h"

/* The last decoded row of a macroblock. */
typedef struct {
    uint8_t of[YCBCR_PLANES][MACROBLOCK_SIDE];
} Bottom;

typedef struct {
    const Vp8Job *job;
    Frame frame;
    Batch batch;
    Lanes level_pairs[BLOCK_COUNT][BLOCK_SIZE / 2];
    Bottom bottoms[MAX_FRAME_COLUMNS]; /* the latest of each column */
} Sweep;

static int side_of(int plane)
{
    return plane ? MACROBLOCK_SIDE / 2 : MACROBLOCK_SIDE;
}

/* 12.2 and 12.3. The canvases still hold the macroblock to the left, and the row above that. */
static void load_edges(Sweep *sweep, int column, int row, int lane)
{
    const Bottom *above = &sweep->bottoms[column];
    Canvas *canvases = sweep->batch.canvases;
    for (int plane = 0; plane < YCBCR_PLANES; plane++) {
        int side = side_of(plane);
        for (int y = 0; y <= side; y++)
            canvases[plane].at[y][0][lane] = column     ? canvases[plane].at[y][side][lane]
                                             : y || row ? LEFT_OF_FRAME
                                                        : ABOVE_FRAME;
        for (int x = 0; x < side; x++)
            canvases[plane].at[0][1 + x][lane] = above->of[plane][x];
    }
    for (int i = 0; i < BLOCK_SIZE; i++)
        canvases[0].at[i / 4 * 4][1 + MACROBLOCK_SIDE + i % 4][lane] =
            column + 1 < sweep->frame.columns ? above[1].of[0][i % 4] : above->of[0][MACROBLOCK_SIDE - 1];
}

static void load(Sweep *sweep, int column, int row, int lane)
{
    Batch *batch = &sweep->batch;
    const Macroblock *macroblock = macroblock_at(&sweep->frame, column, row);
    load_edges(sweep, column, row, lane);
    for (int b = 0; b < MEANS_BLOCK; b++)
        for (int y = 0; y < 4; y++)
            batch->source[b][y][lane] = (int32_t)macroblock->source[b][y];
    for (int i = 0; i < 4; i++) {
        batch->block_modes[0][1 + i][lane] = macroblock[-sweep->frame.stride].chosen.block_modes[12 + i];
        batch->block_modes[1 + i][0][lane] = macroblock[-1].chosen.block_modes[4 * i + 3];
    }
    batch->hidden[lane] = (int32_t)macroblock->hidden;
    batch->segment[lane] = macroblock->segment;
    batch->has_above[lane] = -(row > 0);
    batch->has_left[lane] = -(column > 0);
    batch->mode_room[lane] = (column ? batch->mode_room[lane] : 0) + sweep->job->setup->search.mode_room;
}

/* Halves the values that must leave their lanes one by one. */
VECTORISED static void pair_levels(Sweep *sweep)
{
    for (int b = 0; b < BLOCK_COUNT; b++) {
        const Lanes *levels = sweep->batch.blocks[b].levels.at;
        for (int i = 0; i < BLOCK_SIZE / 2; i++)
            sweep->level_pairs[b][i] = (levels[2 * i] & 0xffff) | levels[2 * i + 1] * 0x10000;
    }
}

static void store_decoded(const Sweep *sweep, int column, int row, int lane)
{
    for (int plane = 0; plane < YCBCR_PLANES; plane++)
        for (int i = 0, side = side_of(plane); i < side * side; i++)
            *sample_at(sweep->job, &sweep->job->decoded, plane, column * side + i % side,
                       row * side + i / side) =
                sweep->batch.canvases[plane].at[1 + i / side][1 + i % side][lane];
}

static void store(Sweep *sweep, int column, int row, int lane)
{
    const Batch *batch = &sweep->batch;
    for (int plane = 0; plane < YCBCR_PLANES; plane++)
        for (int x = 0, side = side_of(plane); x < side; x++)
            sweep->bottoms[column].of[plane][x] = batch->canvases[plane].at[side][1 + x][lane];
    Macroblock *macroblock = macroblock_at(&sweep->frame, column, row);
    Choices *chosen = &macroblock->chosen;
    int ends = 0;
    for (int b = 0; b < BLOCK_COUNT; b++) {
        ends |= chosen->ends[b] = batch->blocks[b].end[lane];
        for (int i = 0; i < BLOCK_SIZE / 2; i++)
            memcpy(&macroblock->levels[b][2 * i], &(int32_t){sweep->level_pairs[b][i][lane]}, 4);
    }
    for (int b = 0; b < FIRST_CB; b++)
        chosen->block_modes[b] = batch->block_modes[1 + b / 4][1 + b % 4][lane];
    chosen->luma_mode = batch->luma_mode[lane];
    chosen->chroma_mode = batch->chroma_mode[lane];
    chosen->is_split = batch->is_split[lane];
    chosen->is_empty = !ends;
    const Choices *left = &macroblock[-1].chosen, *above = &macroblock[-sweep->frame.stride].chosen;
    chosen->has_means_left = left->is_split ? left->has_means_left : left->ends[MEANS_BLOCK];
    chosen->has_means_above = above->is_split ? above->has_means_above : above->ends[MEANS_BLOCK];
    if (sweep->job->decoded.of[0])
        store_decoded(sweep, column, row, lane);
}

/* In a narrow frame the first lane waits for the last before it starts another row. */
static int turns_per_row(int columns)
{
    return max_i32(columns, SWEEP_LAG * LANE_COUNT);
}

int sweep_turns(int columns, int rows)
{
    return (rows - 1) / LANE_COUNT * turns_per_row(columns) + (rows - 1) % LANE_COUNT * SWEEP_LAG + columns;
}

static void visit_lanes(Sweep *sweep, int turn, void (*visit)(Sweep *sweep, int column, int row, int lane))
{
    int period = turns_per_row(sweep->frame.columns);
    for (int lane = 0; lane < LANE_COUNT && turn >= 0; lane++, turn -= SWEEP_LAG) {
        int column = turn % period, row = turn / period * LANE_COUNT + lane;
        if (column < sweep->frame.columns && row < sweep->frame.rows)
            visit(sweep, column, row, lane);
    }
}

bool sweep_on_host(const Vp8Job *job, const Cancel *cancel)
{
    Sweep sweep = {job, job_frame(job)};
    memset(sweep.bottoms, ABOVE_FRAME, sweep.frame.columns * sizeof(Bottom));
    for (int turn = 0, turns = sweep_turns(sweep.frame.columns, sweep.frame.rows); turn < turns; turn++) {
        if (cancel_check(cancel, &(Error){0}))
            return false;
        visit_lanes(&sweep, turn, load);
        choose_batch(&job->setup->search, &sweep.batch);
        pair_levels(&sweep);
        visit_lanes(&sweep, turn, store);
    }
    return true;
}
