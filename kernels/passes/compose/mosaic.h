/* Repainting a region from the means of its square cells, which the scratch memory holds as Rgba.
 * Nothing finer than a cell survives, so unlike a Gaussian the smooth style cannot be deconvolved. */
#ifndef KERNELS_PASSES_COMPOSE_MOSAIC_H
#define KERNELS_PASSES_COMPOSE_MOSAIC_H

#include "kernels/core/rgba.h"
#include "kernels/program/builder.h"

typedef enum { MOSAIC_BLACK, MOSAIC_BLOCKS, MOSAIC_SMOOTH } MosaicStyle;

typedef struct {
    MosaicStyle style;
    Region region; /* inside the image */
    int size, columns, rows;
} Mosaic;

typedef struct {
    uint64_t red, green, blue, alpha;
} CellSum;

PIXEL_FN Region mosaic_cell(const Mosaic *mosaic, int column, int row)
{
    Region region = mosaic->region;
    int x = column * mosaic->size, y = row * mosaic->size;
    Region cell = {region.x + x, region.y + y, min_i32(mosaic->size, region.width - x),
                   min_i32(mosaic->size, region.height - y)};
    return cell;
}

PIXEL_FN void cell_sum_add(CellSum *sum, CellSum more)
{
    sum->red += more.red;
    sum->green += more.green;
    sum->blue += more.blue;
    sum->alpha += more.alpha;
}

/* Every `step`th pixel of every `step`th row, from (x0, y0) within the cell.
 * A row's sum is at most 65535 * 255 * 255 < 2^32. */
PIXEL_FN CellSum cell_sum(const Image *src, Region cell, int x0, int y0, int step)
{
    CellSum sum = {0, 0, 0, 0};
    for (int y = y0; y < cell.height; y += step) {
        RgbaMix row = {0, 0, 0, 0};
        for (int x = x0; x < cell.width; x += step)
            rgba_mix_add(&row, rgba_at(src, cell.x + x, cell.y + y), 1);
        CellSum wide = {row.red, row.green, row.blue, row.alpha};
        cell_sum_add(&sum, wide);
    }
    return sum;
}

PIXEL_FN Rgba cell_mean(CellSum sum, Region cell)
{
    uint64_t alpha = sum.alpha, area = (uint64_t)cell.width * cell.height;
    if (alpha == 0 || area == 0)
        return 0;
    return rgba_make((sum.red + alpha / 2) / alpha, (sum.green + alpha / 2) / alpha,
                     (sum.blue + alpha / 2) / alpha, (alpha + area / 2) / area);
}

/* A quadratic B-spline: the weight, out of 256, of the cell `side` (-1, 0 or 1) away from the one that
 * holds a pixel `phase` / 256 of the way through. */
PIXEL_FN uint32_t mosaic_spline(int phase, int side)
{
    uint32_t before = (256 - phase) * (256 - phase) >> 9, after = phase * phase >> 9;
    return side < 0 ? before : side > 0 ? after : 256 - before - after;
}

/* (x, y) counts from the region's corner. */
PIXEL_FN Rgba mosaic_pixel(const Mosaic *mosaic, const Rgba *cells, int x, int y)
{
    if (mosaic->style == MOSAIC_BLACK)
        return rgba_make(0, 0, 0, 255);
    if (mosaic->style == MOSAIC_BLOCKS)
        return cells[y / mosaic->size * mosaic->columns + x / mosaic->size];
    int at_x = (256 * x + 128) / mosaic->size, at_y = (256 * y + 128) / mosaic->size;
    RgbaMix mix = {0, 0, 0, 0};
    for (int dy = -1; dy <= 1; dy++) {
        const Rgba *row = cells + clamp_i32((at_y >> 8) + dy, 0, mosaic->rows - 1) * mosaic->columns;
        for (int dx = -1; dx <= 1; dx++)
            rgba_mix_add(&mix, row[clamp_i32((at_x >> 8) + dx, 0, mosaic->columns - 1)],
                         mosaic_spline(at_x & 255, dx) * mosaic_spline(at_y & 255, dy));
    }
    return rgba_mix_result(mix);
}

DECLARE_KERNEL(mosaic);

/* `size` is the side of a cell. 8 bits only. */
EXTERN_C Status mosaic_append(Cursor *cursor, MosaicStyle style, Region region, int size, Error *err);

#endif
