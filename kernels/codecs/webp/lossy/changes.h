/* Finds the macroblocks of an animation's frame that differ from the frame before. The pixels are compared
 * exactly, so no error builds up and the slowest fade keeps its frames. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_CHANGES_H
#define KERNELS_CODECS_WEBP_LOSSY_CHANGES_H

#include "kernels/codecs/webp/lossy/job.h"
#include "kernels/core/atomic.h"

/* The frame before is kept as this gives it. No pixel then equals NEVER_DRAWN, which stands before the first.
 */
enum { NEVER_DRAWN = 0xffffff };

PIXEL_FN Rgba pixel_as_seen(const Image *image, int x, int y)
{
    Rgba pixel = rgba_at(image, x, y);
    return rgba_channel(pixel, RGBA_ALPHA) ? pixel : 0;
}

/* For each macroblock. */
PIXEL_FN void find_changes_at(const NodeIo *io, const Vp8Job *job, int column, int row)
{
    bool is_changed = false, shows_through = false;
    int right = min_i32((column + 1) * MACROBLOCK_SIDE, io->src.shape.width);
    int bottom = min_i32((row + 1) * MACROBLOCK_SIDE, io->src.shape.height);
    for (int y = row * MACROBLOCK_SIDE; y < bottom; y++)
        for (int x = column * MACROBLOCK_SIDE; x < right; x++) {
            Rgba now = pixel_as_seen(&io->src, x, y), before = ((const Rgba *)image_row(&io->other, y))[x];
            is_changed |= now != before;
            shows_through |= rgba_channel(now, RGBA_ALPHA) < 255 && rgba_channel(before, RGBA_ALPHA);
        }
    job->is_changed[row * job->sizes.columns + column] = is_changed;
    if (!is_changed)
        return;
    Changes *changes = &job->outcome->changes;
    atomic_max_32(&changes->past_right, column + 1);
    atomic_max_32(&changes->past_bottom, row + 1);
    atomic_max_32(&changes->from_right, job->sizes.columns - column);
    atomic_max_32(&changes->from_bottom, job->sizes.rows - row);
    atomic_max_32(&changes->must_replace, shows_through);
}

/* Whether the frame leaves this pixel transparent, so that a viewer keeps what it has. */
INLINE_FN bool is_left_as_it_was(const Vp8Job *job, int x, int y)
{
    return job->params.has_previous && !job->outcome->changes.must_replace &&
           !job->is_changed[y / MACROBLOCK_SIDE * job->sizes.columns + x / MACROBLOCK_SIDE];
}

#endif
