/* The squares of the part that an image is compared with. Each level of its pyramid is cut into cells, and a
 * cell gives its square with the most contrast, so the comparison costs the same at any size. */
#ifndef KERNELS_PASSES_PARTS_PATCHES_H
#define KERNELS_PASSES_PARTS_PATCHES_H

#include <math.h>
#include <stdlib.h>

#include "kernels/passes/parts/pyramids.h"

enum {
    PATCH_SIDE = 8,
    PATCH_PIXELS = PATCH_SIDE * PATCH_SIDE,
    PATCH_PITCH = 4,    /* between the squares that a cell chooses from */
    PATCHES_MOST = 512, /* on a level */
};

/* Each plane sums to 0. The slopes also have no share of the values, so a change of contrast is no motion. */
typedef struct {
    float values[PATCH_PIXELS], slopes_x[PATCH_PIXELS], slopes_y[PATCH_PIXELS];
    float energy, xx, xy, yy; /* sums of the values' squares, and of the slopes' products */
    int left, top;
} Patch;

typedef struct {
    int squares_x, squares_y; /* on the level */
    int side;                 /* of a cell, in squares */
    int across, count;        /* of cells */
} Cells;

/* Squares keep one pixel away from the edges. */
PIXEL_FN Cells cells_of(Shape level)
{
    Cells cells = {(level.width - PATCH_SIDE - 2) / PATCH_PITCH + 1,
                   (level.height - PATCH_SIDE - 2) / PATCH_PITCH + 1};
    cells.side = (int)sqrtf((float)(cells.squares_x * cells.squares_y) / (float)PATCHES_MOST);
    do {
        cells.across = div_up(cells.squares_x, ++cells.side);
        cells.count = cells.across * div_up(cells.squares_y, cells.side);
    } while (cells.count > PATCHES_MOST);
    return cells;
}

/* The best of every `step`th square of a cell from `first`: its contrast, then its top and its left. */
PIXEL_FN uint64_t cell_best_square(const Image *level, const Cells *cells, int cell, int first, int step)
{
    uint64_t best = 0;
    for (int i = first; i < cells->side * cells->side; i += step) {
        int column = cell % cells->across * cells->side + i % cells->side,
            row = cell / cells->across * cells->side + i / cells->side;
        if (column >= cells->squares_x || row >= cells->squares_y)
            continue;
        int left = 1 + column * PATCH_PITCH, top = 1 + row * PATCH_PITCH, across = 0, down = 0;
        UNROLL
        for (int j = 0; j < 9; j++) {
            int x = left + 1 + j % 3 * 2, y = top + 1 + j / 3 * 2, value = image_row_16(level, y)[x];
            across += abs(image_row_16(level, y)[x + 2] - value);
            down += abs(image_row_16(level, y + 2)[x] - value);
        }
        /* A corner fixes both directions, and an edge only one. */
        uint64_t key = (uint64_t)(across + down + min_i32(across, down)) << 32 | (uint32_t)top << 16 | left;
        best = key > best ? key : best;
    }
    return best;
}

/* Weights of three neighbours. */
typedef struct {
    float before, at, after;
} Taps;

/* A quadratic B-spline, at up to half a pixel from the middle one. It blurs alike wherever it is taken, which
 * a bilinear sample does not, and that would pull a motion towards certain fractions of a pixel. */
PIXEL_FN Taps spline_taps(float offset)
{
    Taps taps = {0.5F * (0.5F - offset) * (0.5F - offset), 0.75F - offset * offset,
                 0.5F * (0.5F + offset) * (0.5F + offset)};
    return taps;
}

PIXEL_FN float taps_of_row(Taps taps, const uint16_t *at)
{
    return taps.before * (float)at[-1] + taps.at * (float)at[0] + taps.after * (float)at[1];
}

PIXEL_FN float level_filtered(const Image *level, int x, int y, Taps across, Taps down)
{
    return down.before * taps_of_row(across, image_row_16(level, y - 1) + x) +
           down.at * taps_of_row(across, image_row_16(level, y) + x) +
           down.after * taps_of_row(across, image_row_16(level, y + 1) + x);
}

/* A patch is made by this for each of its pixels, and then patch_finish(). */
PIXEL_FN void patch_sample(Patch *patch, const Image *level, uint64_t square, int i)
{
    int x = (int)(square & 0xffff) + i % PATCH_SIDE, y = (int)(square >> 16 & 0xffff) + i / PATCH_SIDE;
    Taps value = spline_taps(0), slope = {-0.5F, 0, 0.5F};
    patch->values[i] = level_filtered(level, x, y, value, value);
    patch->slopes_x[i] = level_filtered(level, x, y, slope, value);
    patch->slopes_y[i] = level_filtered(level, x, y, value, slope);
}

PIXEL_FN float plane_product(const float *one, const float *other)
{
    float sum = 0;
    for (int i = 0; i < PATCH_PIXELS; i++)
        sum += one[i] * other[i];
    return sum;
}

/* Counting from the first value keeps the sum small, and so exact enough. */
PIXEL_FN void plane_centre(float *plane)
{
    float first = plane[0], sum = 0;
    for (int i = 0; i < PATCH_PIXELS; i++)
        sum += plane[i] - first;
    for (int i = 0; i < PATCH_PIXELS; i++)
        plane[i] = plane[i] - first - sum / (float)PATCH_PIXELS;
}

PIXEL_FN void patch_free_slopes(const Patch *patch, float *slopes)
{
    plane_centre(slopes);
    float share = patch->energy > 0 ? plane_product(slopes, patch->values) / patch->energy : 0;
    for (int i = 0; i < PATCH_PIXELS; i++)
        slopes[i] -= share * patch->values[i];
}

PIXEL_FN void patch_finish(Patch *patch, uint64_t square)
{
    plane_centre(patch->values);
    patch->energy = plane_product(patch->values, patch->values);
    patch_free_slopes(patch, patch->slopes_x);
    patch_free_slopes(patch, patch->slopes_y);
    patch->xx = plane_product(patch->slopes_x, patch->slopes_x);
    patch->xy = plane_product(patch->slopes_x, patch->slopes_y);
    patch->yy = plane_product(patch->slopes_y, patch->slopes_y);
    patch->left = (int)(square & 0xffff);
    patch->top = (int)(square >> 16 & 0xffff);
}

DECLARE_KERNEL(patches);

/* Reads the pyramids, and writes room for PATCHES_MOST on each level, from the base up. */
EXTERN_C Status patches_append(Cursor *cursor, Pyramids pyramids, Error *err);

#endif
