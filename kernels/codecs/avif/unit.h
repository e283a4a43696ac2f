/* A warp's copy of a unit, and its working memory. */
#ifndef KERNELS_CODECS_AVIF_UNIT_H
#define KERNELS_CODECS_AVIF_UNIT_H

#include <stdalign.h>

#include "kernels/codecs/avif/job.h"
#include "kernels/codecs/avif/quantise.h"

/* One plane of a unit, with the row above it from x = -1 and the column to its left. The samples start as the
 * source's, and a block's become the decoder's when it is coded. */
typedef struct {
    alignas(8) uint8_t samples[UNIT_AREA];
    uint8_t above[1 + 2 * UNIT_SIDE], left[UNIT_SIDE];
} Window;

/* Squares of samples have their rows UNIT_SIDE apart if they are the unit's, and no gaps if a block's. */
typedef struct {
    Window windows[MAX_PLANES];
    alignas(8) uint8_t alpha[UNIT_AREA];         /* set only if Job.alpha is */
    uint8_t modes[1 + UNIT_SPAN][1 + UNIT_SPAN]; /* of the cells, from -1 */
    Edges edges;
    uint8_t predicted[UNIT_AREA];
    int16_t residual[UNIT_AREA], coefficients[UNIT_AREA];
    LevelMap map;
} Unit;

/* The levels take the place of the residual, which the transform has used up. */
#define unit_levels(unit) ((unit)->residual)

/* The nearest sample that the plane has. */
WARP_FN const uint8_t *plane_at(Plane plane, int x, int y)
{
    size_t row = clamp_i32(y, 0, plane.height - 1);
    return plane.samples + row * plane.width + clamp_i32(x, 0, plane.width - 1);
}

WARP_FN uint8_t plane_load(Plane plane, int x, int y)
{
    return warp_load(plane_at(plane, x, y));
}

/* Copies a unit's square of a plane, eight samples at a time. */
WARP_FN void load_square(Plane plane, int column, int row, int n, uint8_t *square)
{
    const uint8_t *corner = plane.samples + (((size_t)row * plane.width + column) << n);
    FOR_LANES (i, 1 << (2 * n - 3)) {
        int y = i >> (n - 3), x = 8 * i - (y << n);
        warp_load_8(square + y * UNIT_SIDE + x, corner + y * plane.width + x);
    }
}

WARP_FN void store_square(Plane plane, int column, int row, int n, const uint8_t *square)
{
    uint8_t *corner = plane.samples + (((size_t)row * plane.width + column) << n);
    FOR_LANES (i, 1 << (2 * n - 3)) {
        int y = i >> (n - 3), x = 8 * i - (y << n);
        warp_store_8(corner + y * plane.width + x, square + y * UNIT_SIDE + x);
    }
}

/* The border comes from `around`. */
WARP_FN void unit_load(Unit *unit, const Job *job, int plane, Plane around, int column, int row)
{
    Window *window = &unit->windows[plane];
    int n = UNIT_LOG2 - frame_shift(&job->frame, plane);
    load_square(job->source[plane], column, row, n, window->samples);
    FOR_LANES (i, 1 << n) {
        int x = (column << n) - 1, y = (row << n) - 1;
        uint8_t corner = plane_load(around, x, y), left = plane_load(around, x, y + 1 + i);
        uint8_t above = plane_load(around, x + 1 + i, y);
        uint8_t beyond = plane_load(around, x + 1 + i + (1 << n), y);
        window->left[i] = left;
        window->above[1 + i] = above;
        window->above[1 + i + (1 << n)] = beyond;
        if (!i)
            window->above[0] = corner;
    }
}

WARP_FN void unit_load_alpha(Unit *unit, const Job *job, int column, int row)
{
    if (job->alpha.samples)
        load_square(job->alpha, column, row, UNIT_LOG2, unit->alpha);
}

WARP_FN uint8_t window_at(const Window *window, int x, int y)
{
    return *(y < 0 ? &window->above[x + 1] : x < 0 ? &window->left[y] : &window->samples[y * UNIT_SIDE + x]);
}

/* Where a unit lies. */
typedef struct {
    int column, row;
    int cell_columns, cell_rows; /* from its corner to the end of its tile */
    bool has_above, has_left;
} Site;

WARP_FN Site site_of(const Frame *frame, int column, int row)
{
    int x = column % frame->across.units, y = row % frame->down.units;
    Site site = {column,
                 row,
                 min_i32(frame->cell_columns - column * UNIT_SPAN, (frame->across.units - x) * UNIT_SPAN),
                 min_i32(frame->cell_rows - row * UNIT_SPAN, (frame->down.units - y) * UNIT_SPAN),
                 y > 0,
                 x > 0};
    return site;
}

WARP_FN bool site_holds(Site site, int order, int span)
{
    return cell_x_of(order) + span <= site.cell_columns && cell_y_of(order) + span <= site.cell_rows;
}

WARP_FN Choice *site_choices(const Job *job, Site site)
{
    return job->choices + ((size_t)site.row * job->frame.unit_columns + site.column) * UNIT_CELLS;
}

/* Of a block's square in a plane of the full size. */
WARP_FN int sum_of_cells(const uint8_t *samples, int order, int span_log2)
{
    const uint8_t *first = samples + (cell_y_of(order) * UNIT_SIDE + cell_x_of(order)) * CELL_SIDE;
    int sum = 0;
    FOR_SAMPLES (x, y, CELL_LOG2 + span_log2)
        sum += first[y * UNIT_SIDE + x];
    return warp_sum(sum);
}

/* Returns 0 or 255 if all of a block of alpha has that value, else -1. */
WARP_FN int flat_alpha(const Unit *unit, int order, int span_log2)
{
    int n = CELL_LOG2 + span_log2, sum = sum_of_cells(unit->windows[0].samples, order, span_log2);
    return sum == 0 ? 0 : sum == 255 << 2 * n ? 255 : -1;
}

#endif
