/* Bilinear colour from a Bayer mosaic. Borders are mirrored about the edge pixel, which keeps each site's
 * colour. A mosaic that was saved in colour gives each site's own channel. Alpha is kept. */
#ifndef KERNELS_PASSES_COLOUR_DEMOSAIC_H
#define KERNELS_PASSES_COLOUR_DEMOSAIC_H

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

/* Where red lies in the top left 2x2. */
typedef struct {
    int red_x, red_y;
} Bayer;

/* The colours of a site: that which shares its row with green, green, and the third. */
typedef struct {
    int along, green, third;
} SiteColours;

/* From the site's own level and the sums of its neighbours: two in its row, two in its column, four corners.
 */
PIXEL_FN SiteColours demosaic_site(bool is_green, int own, int row, int column, int corners)
{
    SiteColours on_green = {(row + 1) >> 1, own, (column + 1) >> 1};
    SiteColours on_other = {own, (row + column + 2) >> 2, (corners + 2) >> 2};
    return is_green ? on_green : on_other;
}

/* `at` is at most 1 outside. */
PIXEL_FN int demosaic_mirror(int at, int side)
{
    return at < 0 ? min_i32(1, side - 1) : at < side ? at : max_i32(side - 2, 0);
}

PIXEL_FN int demosaic_level(const Image *src, const Bayer *bayer, int x, int y)
{
    int channels = src->shape.channels,
        own = channels < 3 ? 0 : ((x ^ bayer->red_x) & 1) + ((y ^ bayer->red_y) & 1);
    return sample_load(src, x * channels + own, y);
}

PIXEL_FN void demosaic_at(const NodeIo *io, const Bayer *bayer, int x, int y)
{
    const Image *src = &io->src;
    int left = demosaic_mirror(x - 1, src->shape.width), right = demosaic_mirror(x + 1, src->shape.width);
    int above = demosaic_mirror(y - 1, src->shape.height), below = demosaic_mirror(y + 1, src->shape.height);
    bool is_blue_row = (y ^ bayer->red_y) & 1;
    SiteColours site =
        demosaic_site(((x ^ bayer->red_x) & 1) != is_blue_row, demosaic_level(src, bayer, x, y),
                      demosaic_level(src, bayer, left, y) + demosaic_level(src, bayer, right, y),
                      demosaic_level(src, bayer, x, above) + demosaic_level(src, bayer, x, below),
                      demosaic_level(src, bayer, left, above) + demosaic_level(src, bayer, right, above) +
                          demosaic_level(src, bayer, left, below) + demosaic_level(src, bayer, right, below));
    Pixel pixel = {{is_blue_row ? site.third : site.along, site.green, is_blue_row ? site.along : site.third,
                    pixel_load(src, x, y).channel[RGBA_ALPHA]}};
    pixel_store(&io->dst, x, y, pixel);
}

DECLARE_KERNEL(demosaic);

EXTERN_C Status demosaic_append(Cursor *cursor, Bayer bayer, Error *err);

#endif
