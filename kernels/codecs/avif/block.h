/* A block's place in the frame, and what it knows of its neighbours. */
#ifndef KERNELS_CODECS_AVIF_BLOCK_H
#define KERNELS_CODECS_AVIF_BLOCK_H

#include "kernels/codecs/avif/work.h"

/* Where a square starts, in cells. */
typedef struct {
    int x, y;
    int columns, rows; /* from there to the end of its tile */
    bool has_above, has_left;
} Site;

WARP_FN Site site_of_unit(const Frame *frame, int column, int row)
{
    int x = column % frame->across.units, y = row % frame->down.units;
    Site site = {column * UNIT_SPAN,
                 row * UNIT_SPAN,
                 min_i32(frame->cell_columns - column * UNIT_SPAN, (frame->across.units - x) * UNIT_SPAN),
                 min_i32(frame->cell_rows - row * UNIT_SPAN, (frame->down.units - y) * UNIT_SPAN),
                 y > 0,
                 x > 0};
    return site;
}

WARP_FN Site site_in(Site unit, int order)
{
    int x = cell_x_of(order), y = cell_y_of(order);
    Site site = {unit.x + x,    unit.y + y,          unit.columns - x,
                 unit.rows - y, y || unit.has_above, x || unit.has_left};
    return site;
}

WARP_FN bool site_holds(Site site, int span)
{
    return span <= site.columns && span <= site.rows;
}

/* One plane of a block. */
typedef struct {
    const Job *job;
    Work work;
    int plane, shift, grade;
    int x, y, log2_side; /* in the plane's samples */
    bool is_coding;      /* its neighbours' samples are the decoder's, not the source's */
    bool may_be_hidden, is_beside_smooth;
    bool reaches_next_row; /* the decoder has its lower left neighbour, from the next row of units */
    int above_context, left_context;
    int dc;
} Block;

WARP_FN bool is_smooth(int mode)
{
    return mode >= SMOOTH_PRED && mode <= SMOOTH_H_PRED;
}

/* AboveRow and LeftCol of 7.11.2.1, from so many samples. An edge that has none takes the other's first. */
WARP_FN void gather_edges(const Block *block, int above_count, int left_count)
{
    Plane plane = block->job->planes[block->plane];
    Edges *edges = block->work.edges;
    uint8_t *above = edges->plain[EDGE_ABOVE] + EDGE_START, *left = edges->plain[EDGE_LEFT] + EDGE_START;
    const WARP_LIVE Sample *own = plane_at(plane, block->x, block->y);
    int side = 1 << block->log2_side, common;
    int to_above = above_count ? -plane.width : -1, last_above = max_i32(above_count - 1, 0);
    int to_left = left_count ? -1 : -plane.width, last_left = max_i32(left_count - 1, 0);
    do {
        common = IS_CODED;
        FOR_COLUMNS (i, side) {
            int corner = 128, over = 127, beyond = 127, beside = 129, below = 129;
            if (above_count || left_count) {
                corner = own[to_above - (above_count && left_count)];
                over = own[to_above + min_i32(i, last_above)];
                beyond = own[to_above + min_i32(side + i, last_above)];
                beside = own[to_left + min_i32(i, last_left) * plane.width];
                below = own[to_left + min_i32(side + i, last_left) * plane.width];
                common &= corner & over & beyond & beside & below;
            }
            above[i] = (uint8_t)over;
            above[side + i] = (uint8_t)beyond;
            left[i] = (uint8_t)beside;
            left[side + i] = (uint8_t)below;
            if (!i) {
                above[-1] = left[-1] = (uint8_t)corner;
                edges->modes[EDGE_ABOVE] = above_count ? over >> MODE_SHIFT & 15 : (int)DC_PRED;
                edges->modes[EDGE_LEFT] = left_count ? beside >> MODE_SHIFT & 15 : (int)DC_PRED;
            }
        }
    } while (block->is_coding && must_load_again(common, own + (to_above + last_above),
                                                 own + (to_left + last_left * plane.width)));
    warp_sync();
}

/* Readies a block for trials of the `predictors`, a set of bits, and waits only for the neighbours that those
 * read. The comparisons of order stand for BlockDecoded (5.11.3 and 5.11.35). */
WARP_FN Block block_open(const Job *job, Work work, Site site, int plane, Choice choice, uint64_t predictors,
                         bool is_coding)
{
    int shift = frame_shift(&job->frame, plane), span = 1 << choice.span_log2, cell = CELL_SIDE >> shift;
    Block block = {job,           work,
                   plane,         shift,
                   choice.grade,  site.x * cell,
                   site.y * cell, CELL_LOG2 + choice.span_log2 - shift,
                   is_coding,     !job->frame.is_alpha && choice.opacity != OPAQUE_CELLS};
    warp_sync();
    load_square(job->planes[plane], block.x, block.y, block.log2_side, false, work.source);

    int x = site.x & (SUPERBLOCK_SPAN - 1), y = site.y & (SUPERBLOCK_SPAN - 1), own = cell_order(x, y);
    bool has_above_right = !y || (x + span < SUPERBLOCK_SPAN && cell_order(x + span, y - 1) < own);
    bool has_below_left = y + span < SUPERBLOCK_SPAN && (!x || cell_order(x - 1, y + span) < own);
    block.reaches_next_row = has_below_left && y + span == UNIT_SPAN;
    has_above_right &= (predictors & READ_ABOVE_RIGHT) != 0;
    has_below_left &= (predictors & READ_BELOW_LEFT) && !block.reaches_next_row;
    gather_edges(&block, site.has_above * clamp_i32(site.columns, 1, span << has_above_right) * cell,
                 site.has_left * clamp_i32(site.rows, 1, span << has_below_left) * cell);
    block.dc = predict_dc(work.edges, site.has_above, site.has_left, block.log2_side);

    int above = work.edges->modes[EDGE_ABOVE], left = work.edges->modes[EDGE_LEFT];
    block.is_beside_smooth = is_smooth(above) || is_smooth(left);
    block.above_context = mode_context(above);
    block.left_context = mode_context(left);
    return block;
}

#endif
