#include <string.h>

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"
#include "kernels/passes/geometry/remap.h"

/* A transposing read touches a cache line per pixel, so it works in strips whose lines stay cached. */
enum { TRANSPOSE_STRIP = 64 };

ALWAYS_INLINE void fill(uint8_t *row, int from, int to, Rgba colour, int channels)
{
    for (int x = from; x < to; x++)
        rgba_store(row + x * channels, channels, colour);
}

ALWAYS_INLINE void copy_stepping(uint8_t *restrict out, const uint8_t *restrict in, ptrdiff_t step, int count,
                                 int channels)
{
    for (int x = 0; x < count; x++)
        memcpy(out + x * channels, in + x * step, channels);
}

ALWAYS_INLINE void widen(uint8_t *out, const uint8_t *in, int in_channels, int count, int channels)
{
    for (int x = 0; x < count; x++)
        rgba_store(out + x * channels, channels, rgba_load(in + x * in_channels, in_channels));
}

/* Crops and padding. */
ALWAYS_INLINE void shift(Image src, Image dst, Remap remap, int channels)
{
    int left = max_i32(-remap.x0, 0), right = min_i32(src.shape.width - remap.x0, dst.shape.width);
    for (int y = 0; y < dst.shape.height; y++) {
        uint8_t *out = image_row(&dst, y);
        if (remap.y0 + y < 0 || remap.y0 + y >= src.shape.height) {
            fill(out, 0, dst.shape.width, remap.outside, channels);
            continue;
        }
        const uint8_t *in = image_row(&src, remap.y0 + y) + (remap.x0 + left) * src.shape.channels;
        fill(out, 0, left, remap.outside, channels);
        if (src.shape.channels == channels)
            memcpy(out + left * channels, in, (right - left) * channels);
        else
            widen(out + left * channels, in, src.shape.channels, right - left, channels);
        fill(out, right, dst.shape.width, remap.outside, channels);
    }
}

/* Flips and quarter turns, which never leave the source or change its layout. */
ALWAYS_INLINE void mirror(Image src, Image dst, Remap remap, int channels)
{
    ptrdiff_t along = remap.x_step * channels, down = remap.y_step * (ptrdiff_t)src.stride;
    const uint8_t *origin = image_row(&src, remap.y0) + remap.x0 * channels;
    int width = dst.shape.width, strip = remap.transposes ? TRANSPOSE_STRIP : width;
    for (int x = 0; x < width; x += strip) {
        for (int y = 0; y < dst.shape.height; y++) {
            uint8_t *out = image_row(&dst, y) + x * channels;
            if (remap.transposes)
                copy_stepping(out, origin + y * along + x * down, down, min_i32(strip, width - x), channels);
            else if (remap.x_step < 0)
                copy_stepping(out, origin + y * down, -channels, width, channels);
            else
                memcpy(out, origin + y * down, width * channels);
        }
    }
}

VECTORISED static void remap_on_host(const NodeIo *io, const void *params)
{
    const Remap *remap = params;
    if (io->dst.shape.sample != SAMPLE_U8)
        FOR_EACH_PIXEL(remap_16_at, Remap, io, remap);
    else if (remap->transposes || remap->x_step < 0 || remap->y_step < 0)
        CALL_WITH_CHANNELS(io->dst.shape.channels, mirror, io->src, io->dst, *remap);
    else
        CALL_WITH_CHANNELS(io->dst.shape.channels, shift, io->src, io->dst, *remap);
}

const Kernel kernel_remap = {"remap", STAGE_FILTER, remap_on_host, ON_DEVICE(remap_on_device)};

Status remap_append(Cursor *cursor, Remap remap, Shape out, Error *err)
{
    Node pass = {&kernel_remap, NODE_PARAMS(remap), .out = out, .cost.work_ns = 2.0 * shape_pixels(out)};
    int outside = rgba_channel(remap.outside, 0);
    bool keeps_mask = out.channels == 1 && (outside == 0 || outside == 255);
    return keeps_mask ? plan_append_keeping_mask(cursor, &pass, err) : plan_append(cursor, &pass, err);
}
