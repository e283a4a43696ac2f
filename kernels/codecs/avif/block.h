/* A block's place in its unit, and what it knows of its neighbours. */
#ifndef KERNELS_CODECS_AVIF_BLOCK_H
#define KERNELS_CODECS_AVIF_BLOCK_H

#include "kernels/codecs/avif/unit.h"

/* One plane of a block. */
typedef struct {
    const Model *model;
    int plane, shift, grade;
    int cell_x, cell_y; /* in the unit */
    int log2_side;      /* in the plane's samples */
    bool has_above, has_left, is_beside_smooth;
    bool reaches_next_row; /* the decoder has its lower left neighbour, from the next row of units */
    bool is_alpha, may_be_hidden;
    int above_context, left_context;
    int dc;
} Block;

WARP_FN bool is_smooth(int mode)
{
    return mode >= SMOOTH_PRED && mode <= SMOOTH_H_PRED;
}

WARP_FN int block_offset(const Block *block)
{
    return (block->cell_y * UNIT_SIDE + block->cell_x) * CELL_SIDE >> block->shift;
}

WARP_FN uint8_t *block_samples(Unit *unit, const Block *block)
{
    return unit->windows[block->plane].samples + block_offset(block);
}

/* AboveRow and LeftCol of 7.11.2.1. A count of 0 stands for an edge that is missing. */
WARP_FN void gather_edges(Unit *unit, const Block *block, int above_count, int left_count)
{
    const Window *window = &unit->windows[block->plane];
    int x = block->cell_x * CELL_SIDE >> block->shift, y = block->cell_y * CELL_SIDE >> block->shift;
    FOR_LANES (at, 1 + (2 << block->log2_side)) {
        int i = at - 1, above = 127 + (i < 0), left = 129 - (i < 0);
        if (above_count && left_count) {
            above = window_at(window, x + min_i32(i, above_count - 1), y - 1);
            left = window_at(window, x - 1, y + min_i32(i, left_count - 1));
        } else if (above_count) {
            above = window_at(window, x + clamp_i32(i, 0, above_count - 1), y - 1);
            left = window_at(window, x, y - 1);
        } else if (left_count) {
            above = window_at(window, x - 1, y);
            left = window_at(window, x - 1, y + clamp_i32(i, 0, left_count - 1));
        }
        unit->edges.plain[EDGE_ABOVE][EDGE_START + i] = (uint8_t)above;
        unit->edges.plain[EDGE_LEFT][EDGE_START + i] = (uint8_t)left;
    }
}

/* Readies the unit for trials on the block that starts at the cell `order`. The comparisons of order stand
 * for BlockDecoded (5.11.3 and 5.11.35). */
WARP_ROUTINE Block block_open(Unit *unit, const Job *job, Site site, int plane, int order, int span_log2,
                              int grade)
{
    int x = cell_x_of(order), y = cell_y_of(order), span = 1 << span_log2;
    int shift = frame_shift(&job->frame, plane);
    Block block = {job->model, plane, shift, grade, x, y, CELL_LOG2 + span_log2 - shift};
    block.has_above = y || site.has_above;
    block.has_left = x || site.has_left;
    int super_x = site.column % 2 * UNIT_SPAN + x, super_y = site.row % 2 * UNIT_SPAN + y;
    int own = cell_order(super_x, super_y);
    bool has_above_right =
        !super_y || (super_x + span < SUPERBLOCK_SPAN && cell_order(super_x + span, super_y - 1) < own);
    bool has_below_left =
        super_y + span < SUPERBLOCK_SPAN && (!super_x || cell_order(super_x - 1, super_y + span) < own);
    block.reaches_next_row = has_below_left && y + span == UNIT_SPAN;
    int above_cells = min_i32(span << has_above_right, site.cell_columns - x);
    int left_cells = min_i32(span << has_below_left, min_i32(site.cell_rows, UNIT_SPAN) - y);
    gather_edges(unit, &block, block.has_above * above_cells * CELL_SIDE >> shift,
                 block.has_left * left_cells * CELL_SIDE >> shift);
    block.dc = predict_dc(&unit->edges, block.has_above, block.has_left, block.log2_side);

    int above = block.has_above ? unit->modes[y][x + 1] : (int)DC_PRED;
    int left = block.has_left ? unit->modes[y + 1][x] : (int)DC_PRED;
    block.is_beside_smooth = is_smooth(above) || is_smooth(left);
    block.above_context = mode_context(above);
    block.left_context = mode_context(left);
    block.is_alpha = job->frame.is_alpha;
    block.may_be_hidden = job->alpha.samples &&
                          sum_of_cells(unit->alpha, order, span_log2) < 255 << 2 * (CELL_LOG2 + span_log2);
    return block;
}

#endif
