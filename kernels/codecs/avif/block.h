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

/* These stand for BlockDecoded (5.11.3 and 5.11.35). */
WARP_FN bool site_has_above_right(Site site, int span)
{
    int x = site.x % SUPERBLOCK_SPAN, y = site.y % SUPERBLOCK_SPAN;
    return !y || (x + span < SUPERBLOCK_SPAN && cell_order(x + span, y - 1) < cell_order(x, y));
}

WARP_FN bool site_has_below_left(Site site, int span)
{
    int x = site.x % SUPERBLOCK_SPAN, y = site.y % SUPERBLOCK_SPAN;
    return y + span < SUPERBLOCK_SPAN && (!x || cell_order(x - 1, y + span) < cell_order(x, y));
}

enum { ANY_PREDICTOR = PREDICTORS };

/* One plane of a block. */
typedef struct {
    const Job *job;
    Work work;
    int plane, shift, grade;
    int x, y, log2_side; /* in the plane's samples */
    bool is_coding;      /* its neighbours' samples are the decoder's, not the source's */
    bool meets_transparency, is_beside_smooth;
    int above_context, left_context;
    int dc;
} Block;

WARP_FN bool is_smooth(int mode)
{
    return mode >= SMOOTH_PRED && mode <= SMOOTH_H_PRED;
}

/* Returns whether to load the edges again, because a sample was not yet coded. It then has waited for the
 * last of each. */
WARP_FN bool must_load_again(bool were_coded, const WARP_LIVE Sample *above, const WARP_LIVE Sample *left)
{
    if (warp_all(were_coded))
        return false;
    while (!(*above & *left & IS_CODED))
        warp_nap();
    return true;
}

/* AboveRow and LeftCol of 7.11.2.1, from so many samples. An edge that has none takes the other's first. */
WARP_FN void gather_edges(const Block *block, int above_count, int left_count)
{
    Plane plane = block->job->planes[block->plane];
    Edges *edges = block->work.edges;
    uint8_t *above = edges->plain[EDGE_ABOVE] + EDGE_START, *left = edges->plain[EDGE_LEFT] + EDGE_START;
    /* Offsets count from the corner, whether that is there or not, since unsigned ones are the quicker. */
    const WARP_LIVE Sample *from = plane_at(plane, block->x, block->y) - plane.width - 1;
    unsigned width = plane.width;
    unsigned first_above = above_count ? 1 : width, first_left = left_count ? width : 1;
    int last_above = max_i32(above_count - 1, 0), last_left = max_i32(left_count - 1, 0);
    int side = 1 << block->log2_side, common;
    do {
        common = IS_CODED;
        FOR_COLUMNS (i, side) {
            int corner = 128, over = 127, beyond = 127, beside = 129, below = 129;
            if (above_count || left_count) {
                corner = from[above_count && left_count ? 0 : first_above];
                over = from[first_above + min_i32(i, last_above)];
                beyond = from[first_above + min_i32(side + i, last_above)];
                beside = from[first_left + min_i32(i, last_left) * width];
                below = from[first_left + min_i32(side + i, last_left) * width];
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
    } while (block->is_coding && must_load_again(common, from + (first_above + last_above),
                                                 from + (first_left + last_left * width)));
    warp_sync();
}

/* Readies a block for trials of a predictor, or of ANY_PREDICTOR. It waits only for the neighbours that this
 * reads. */
WARP_FN Block block_open(const Job *job, Work work, Site site, int plane, Choice choice, int predictor,
                         bool is_coding)
{
    int shift = frame_shift(&job->frame, plane), span = 1 << choice.span_log2, cell = CELL_SIDE >> shift;
    Block block = {job,          work,          plane,         shift,
                   choice.grade, site.x * cell, site.y * cell, CELL_LOG2 + choice.span_log2 - shift,
                   is_coding};
    block.meets_transparency = choice.opacity != OPAQUE_CELLS;
    warp_sync();
    load_square(job->planes[plane], block.x, block.y, block.log2_side, work.source);

    bool is_any = predictor == ANY_PREDICTOR;
    int across = span << (choice.has_above_right && (is_any || predictor < PREDICT_DOWN));
    int down =
        span << (choice.has_below_left && (is_any || (predictor > PREDICT_ACROSS && predictor < DIRECTIONS)));
    gather_edges(&block, site.has_above * clamp_i32(site.columns, 1, across) * cell,
                 site.has_left * clamp_i32(site.rows, 1, down) * cell);
    block.dc = predict_dc(work.edges, site.has_above, site.has_left, block.log2_side);

    int above = work.edges->modes[EDGE_ABOVE], left = work.edges->modes[EDGE_LEFT];
    block.is_beside_smooth = is_smooth(above) || is_smooth(left);
    block.above_context = mode_context(above);
    block.left_context = mode_context(left);
    return block;
}

#endif
