#include "kernels/passes/layout/unpack.h"

#include <string.h>

#include "kernels/cpu/vector.h"

/* A turned image is read down its columns, this many rows at a time, so that they stay in the cache. */
enum { TURNED_SPAN = 64 };

ALWAYS_INLINE void copy_pixels(uint8_t *restrict to, const uint8_t *restrict from, ptrdiff_t step, int count,
                               int channels, bool is_bgr)
{
    for (int x = 0; x < count; x++)
        for (int c = 0; c < channels; c++)
            to[x * channels + c] = from[x * step + (is_bgr && c < 3 ? 2 - c : c)];
}

/* The constant arguments let the compiler unroll the common layouts and vectorise BMP's. */
VECTORISED static void copy_span(uint8_t *to, const uint8_t *from, ptrdiff_t step, int count, int channels,
                                 bool is_bgr)
{
    if (step == channels && !is_bgr)
        memcpy(to, from, (size_t)count * channels);
    else if (channels == 3 && is_bgr && step == 3)
        copy_pixels(to, from, 3, count, 3, true);
    else if (channels == 3 && !is_bgr)
        copy_pixels(to, from, step, count, 3, false);
    else
        copy_pixels(to, from, step, count, channels, is_bgr);
}

static void unpack_on_host(const NodeIo *io, const void *params)
{
    const Raster *raster = params;
    const Image *dst = &io->dst;
    Shape shape = unpack_as_bytes(dst->shape);
    ptrdiff_t step = raster_offset(raster, 1, 0, 0) - raster_offset(raster, 0, 0, 0);
    int first_stored = raster->is_bgr ? 2 : 0;
    int span = raster->orientation >= ORIENT_TRANSPOSE ? TURNED_SPAN : shape.width;
    for (int x = 0; x < shape.width; x += span)
        for (int y = 0; y < shape.height; y++)
            copy_span(image_row(dst, y) + x * shape.channels,
                      io->src.pixels + raster_offset(raster, x, y, first_stored), step,
                      min_i32(span, shape.width - x), shape.channels, raster->is_bgr);
}

const Kernel kernel_unpack = {"unpack", STAGE_DECODE, unpack_on_host, ON_DEVICE(unpack_on_device)};
