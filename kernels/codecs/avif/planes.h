/* Splits an image into a job's planes: BT.601 luma and chroma at full range, and alpha. They reach to
 * the end of the last unit, and repeat the image's edge. */
#ifndef KERNELS_CODECS_AVIF_PLANES_H
#define KERNELS_CODECS_AVIF_PLANES_H

#include "kernels/codecs/avif/job.h"
#include "kernels/core/rgba.h"

/* The weights have 16 fraction bits. Those of either sign sum to 2^15, so the sums are not negative. */
PIXEL_FN void put_chroma(const Job *job, int x, int y, Rgba colour)
{
    int red = rgba_channel(colour, 0), green = rgba_channel(colour, 1), blue = rgba_channel(colour, 2);
    int middle = (128 << 16) + (1 << 15) - 1;
    *plane_at(job->planes[1], x, y) = (Sample)((-11059 * red - 21709 * green + 32768 * blue + middle) >> 16);
    *plane_at(job->planes[2], x, y) = (Sample)((32768 * red - 27439 * green - 5329 * blue + middle) >> 16);
}

/* For a square of four pixels. Its halved chroma is that of their mean, weighted by alpha. */
PIXEL_FN void planes_at(const NodeIo *io, const Job *job, int column, int row)
{
    RgbaMix mean = {0};
    for (int i = 0; i < 4; i++) {
        int x = 2 * column + i % 2, y = 2 * row + i / 2;
        Rgba pixel = rgba_at(&io->src, min_i32(x, job->frame.width - 1), min_i32(y, job->frame.height - 1));
        int luma =
            19595 * rgba_channel(pixel, 0) + 38470 * rgba_channel(pixel, 1) + 7471 * rgba_channel(pixel, 2);
        *plane_at(job->planes[0], x, y) = (Sample)((luma + (1 << 15)) >> 16);
        if (job->alpha.samples)
            *plane_at(job->alpha, x, y) = (Sample)rgba_channel(pixel, RGBA_ALPHA);
        if (job->frame.subsampling)
            rgba_mix_add(&mean, pixel, RGBA_MIX_ONE / 4);
        else if (job->frame.plane_count > 1)
            put_chroma(job, x, y, pixel);
    }
    if (job->frame.subsampling)
        put_chroma(job, column, row, rgba_mix_result(mean));
}

#endif
