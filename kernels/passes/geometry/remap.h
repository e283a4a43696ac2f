/* Moving whole pixels: crops, flips, quarter turns and padding. */
#ifndef KERNELS_PASSES_GEOMETRY_REMAP_H
#define KERNELS_PASSES_GEOMETRY_REMAP_H

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

/* Output (x, y) is source (x0 + x_step * x, y0 + y_step * y), with x and y exchanged first if `transposes`.
 */
typedef struct {
    bool transposes;
    int x0, y0;
    int x_step, y_step; /* 1 or -1 */
    Rgba outside;
} Remap;

PIXEL_FN Rgba rgba_at_or(const Image *image, int x, int y, Rgba outside)
{
    Region whole = {0, 0, image->shape.width, image->shape.height};
    return region_holds(whole, x, y) ? rgba_at(image, x, y) : outside;
}

PIXEL_FN Rgba remap_pixel(const Remap *remap, const Image *src, int x, int y)
{
    return rgba_at_or(src, remap->x0 + remap->x_step * (remap->transposes ? y : x),
                      remap->y0 + remap->y_step * (remap->transposes ? x : y), remap->outside);
}

PIXEL_FN void remap_16_at(const NodeIo *io, const Remap *remap, int x, int y)
{
    int from_x = remap->x0 + remap->x_step * (remap->transposes ? y : x);
    int from_y = remap->y0 + remap->y_step * (remap->transposes ? x : y);
    Region whole = {0, 0, io->src.shape.width, io->src.shape.height};
    if (io->dst.shape.sample == SAMPLE_F32) { /* No step pads floats, or changes their channels. */
        for (int c = 0, channels = io->dst.shape.channels; c < channels; c++)
            image_row_float(&io->dst, y)[x * channels + c] =
                image_row_float(&io->src, from_y)[from_x * channels + c];
        return;
    }
    pixel_store(&io->dst, x, y,
                region_holds(whole, from_x, from_y) ? pixel_load(&io->src, from_x, from_y)
                                                    : pixel_of_rgba(remap->outside, SAMPLE_U16));
}

DECLARE_KERNEL(remap);

EXTERN_C Status remap_append(Cursor *cursor, Remap remap, Shape out, Error *err);

#endif
