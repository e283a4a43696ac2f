/* The exact distance from each pixel to the nearest black one: first along its row, and then as the lowest of
 * the parabolas that its column's pixels raise (Meijster, Roerdink and Hesselink, 2000). Nothing beyond a
 * black pixel is nearer than that one, so a line falls into runs that are worked out apart. A call takes the
 * runs that start in one band of a line. */
#ifndef KERNELS_PASSES_PARTS_DISTANCE_H
#define KERNELS_PASSES_PARTS_DISTANCE_H

#include <math.h>

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

enum { DISTANCE_BAND = 16, DISTANCE_NONE = IMAGE_MAX_SIDE /* the row has no black pixel */ };

/* The row whose parabola is the lowest from row `from` down to the next Site's. */
typedef struct {
    uint16_t row, from, across, unused;
} __attribute__((aligned(8))) Site;

/* Planes in the scratch, without padding. A run's stack of sites lies in the run's own pixels. */
typedef struct {
    uint16_t *across; /* the distance along the row */
    Site *sites;
} DistancePlanes;

PIXEL_FN DistancePlanes distance_planes(const NodeIo *io)
{
    Site *sites = (Site *)io->scratch;
    DistancePlanes planes = {(uint16_t *)(sites + shape_pixels(io->src.shape)), sites};
    return planes;
}

/* Alpha plays no part, as for blobs. */
PIXEL_FN bool pixel_is_black(const Image *image, int x, int y)
{
    Pixel pixel = pixel_load(image, x, y);
    return !(pixel.channel[0] | pixel.channel[1] | pixel.channel[2]);
}

PIXEL_FN void distance_across_at(const NodeIo *io, const DistancePlanes *planes, int band, int y)
{
    int width = io->src.shape.width, x = band * DISTANCE_BAND, band_end = min_i32(x + DISTANCE_BAND, width);
    uint16_t *across = planes->across + (size_t)y * width;
    if (x && !pixel_is_black(&io->src, x - 1, y))
        while (x < band_end && !pixel_is_black(&io->src, x, y))
            x++;
    for (; x < band_end; x++) {
        int first = x;
        while (x < width && !pixel_is_black(&io->src, x, y))
            x++;
        for (int i = first; i < x; i++)
            across[i] =
                (uint16_t)min_i32(first ? i - first + 1 : DISTANCE_NONE, x < width ? x - i : DISTANCE_NONE);
        if (x < band_end)
            across[x] = 0;
    }
}

/* Below 2^33. */
PIXEL_FN int64_t site_square(Site site, int y)
{
    return (int64_t)(y - site.row) * (y - site.row) + (int64_t)site.across * site.across;
}

/* The first row where the lower site is nearer than the upper; `end` if there is none before that. The
 * quotient is not negative, and a double holds it closely enough to be rounded down. */
PIXEL_FN int site_takeover(Site upper, Site lower, int end)
{
    double last = (double)(site_square(lower, 0) - site_square(upper, 0)) / (2 * (lower.row - upper.row));
    return last < end ? (int)last + 1 : end;
}

/* Rows `first` to before `end` of a column, with a black pixel or the image's edge at either end. */
PIXEL_FN void distance_of_run(const NodeIo *io, const DistancePlanes *planes, int x, int first, int end)
{
    size_t width = io->src.shape.width;
    Site *stack = planes->sites + first * width + x, top = {0, 0, 0, 0};
    int count = 0;
    for (int y = max_i32(first - 1, 0); y <= min_i32(end, io->src.shape.height - 1); y++) {
        Site site = {(uint16_t)y, 0, planes->across[y * width + x], 0};
        if (site.across == DISTANCE_NONE)
            continue;
        while (count && site_square(top, top.from) > site_square(site, top.from))
            if (--count)
                top = stack[(count - 1) * width];
        int from = count ? site_takeover(top, site, end) : first;
        site.from = (uint16_t)from;
        if (from < end)
            stack[count++ * width] = top = site;
    }
    for (int y = end - 1; y >= first; y--) {
        image_row_float(&io->dst, y)[x] = count ? (float)sqrt((double)site_square(top, y)) : 0;
        if (count > 1 && y == top.from)
            top = stack[(--count - 1) * width];
    }
}

PIXEL_FN void distance_down_at(const NodeIo *io, const DistancePlanes *planes, int x, int band)
{
    size_t width = io->src.shape.width;
    int height = io->src.shape.height, y = band * DISTANCE_BAND,
        band_end = min_i32(y + DISTANCE_BAND, height);
    const uint16_t *across = planes->across + x;
    if (y && across[(y - 1) * width])
        while (y < band_end && across[y * width])
            y++;
    for (; y < band_end; y++) {
        int first = y;
        while (y < height && across[y * width])
            y++;
        if (y > first)
            distance_of_run(io, planes, x, first, y);
        if (y < band_end)
            image_row_float(&io->dst, y)[x] = 0;
    }
}

DECLARE_KERNEL(distance);

/* The result is one channel of floats; all 0 if no pixel is black. */
EXTERN_C Status distance_append(Cursor *cursor, Error *err);

#endif
