/* Splits the picture into BT.601 luma from 16 to 235, halved chroma, and alpha. No colour under an alpha of 0
 * reaches them. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_PLANES_H
#define KERNELS_CODECS_WEBP_LOSSY_PLANES_H

#include "kernels/codecs/webp/lossy/changes.h"
#include "kernels/codecs/webp/lossy/lanes.h"

enum { RED, GREEN, BLUE, COLOURS };

/* How much a colour raises a plane, with 16 fraction bits more than the colour has. */
INLINE_FN Lanes share_of(int plane, const Lanes colour[COLOURS])
{
    return plane == 0   ? 16839 * colour[RED] + 33059 * colour[GREEN] + 6420 * colour[BLUE]
           : plane == 1 ? -9719 * colour[RED] - 19081 * colour[GREEN] + 28800 * colour[BLUE]
                        : 28800 * colour[RED] - 24116 * colour[GREEN] - 4684 * colour[BLUE];
}

typedef struct {
    Lanes colour[COLOURS], alpha;
} Pixels;

/* The lanes take every second pixel from (x, y) on. Outside the picture they are transparent. */
INLINE_FN Pixels shown_pixels(const NodeIo *io, const Vp8Job *job, int x, int y)
{
    Shape shape = io->src.shape;
    Lanes words = all(0);
    bool has_row = y >= 0 && y < shape.height;
    if (has_row && shape.channels >= 3 && x >= 0 && x + 2 * LANE_COUNT <= shape.width &&
        !is_left_as_it_was(job, x, y) && !is_left_as_it_was(job, x + 2 * (LANE_COUNT - 1), y)) {
        const uint8_t *first = image_row(&io->src, y) + x * shape.channels;
        UNROLL_EVERYWHERE
        for (int lane = 0; lane < LANE_COUNT; lane++)
            LANE(words, lane) = (int32_t)rgba_load(first + 2 * lane * shape.channels, 4);
        words |= shape.channels == 3 ? ~0xffffff : 0; /* that was the next pixel's red */
    } else if (has_row) {
        for (int lane = 0, at = x; lane < LANE_COUNT; lane++, at += 2)
            if (at >= 0 && at < shape.width && !is_left_as_it_was(job, at, y))
                LANE(words, lane) = (int32_t)rgba_at(&io->src, at, y);
    }
    Pixels pixels = {{words & 255, words >> 8 & 255, words >> 16 & 255}, words >> 24 & 255};
    return pixels;
}

INLINE_FN void store_samples(uint8_t *first, int step, Lanes samples)
{
    UNROLL_EVERYWHERE
    for (int lane = 0; lane < LANE_COUNT; lane++)
        first[step * lane] = (uint8_t)LANE(samples, lane);
}

/* Adds colour by its alpha, in the lanes that `where` names. */
INLINE_FN void mix_in(Pixels *sum, const Pixels *pixels, Lanes where)
{
    Lanes alpha = pick(where, pixels->alpha, all(0));
    UNROLL
    for (int c = 0; c < COLOURS; c++)
        sum->colour[c] += alpha * pixels->colour[c];
    sum->alpha += alpha;
}

/* For each LANE_COUNT squares of four pixels, which have one sample of chroma each. A decoder spreads that a
 * pixel further, so a transparent square takes the colour of the pixels around it. */
INLINE_FN void split_planes_at(const NodeIo *io, const Vp8Job *job, int group, int row)
{
    int column = group * LANE_COUNT;
    if (!region_holds(job_region(job), column / 8, row / 8))
        return;
    Pixels sum = {{all(0), all(0), all(0)}, all(0)};
    for (int i = 0; i < 4; i++) {
        int x = 2 * column + i % 2, y = 2 * row + i / 2;
        Pixels pixels = shown_pixels(io, job, x, y);
        Lanes luma = 16 + ((share_of(0, pixels.colour) + (1 << 15)) >> 16);
        uint8_t *samples = sample_at(job, &job->planes, 0, x, y);
        store_samples(samples, 2, pick(pixels.alpha > 0, luma, all(HIDDEN)));
        if (job->alpha)
            store_samples(job->alpha + (samples - job->planes.of[0]), 2, pixels.alpha);
        mix_in(&sum, &pixels, all(-1));
    }
    Lanes is_transparent = sum.alpha == 0;
    int any_transparent = 0;
    UNROLL_EVERYWHERE
    for (int lane = 0; lane < LANE_COUNT; lane++)
        any_transparent |= LANE(is_transparent, lane);
    for (int i = 0; i < 16 && any_transparent; i++) {
        Pixels pixels = shown_pixels(io, job, 2 * column - 1 + i % 4, 2 * row - 1 + i / 4);
        mix_in(&sum, &pixels, is_transparent);
    }
    Lanes mean[COLOURS]; /* with four fraction bits */
    UNROLL
    for (int c = 0; c < COLOURS; c++)
        mean[c] = quotient(16 * sum.colour[c], sum.alpha);
    UNROLL
    for (int plane = 1; plane < YCBCR_PLANES; plane++)
        store_samples(sample_at(job, &job->planes, plane, column, row), 1,
                      pick(sum.alpha > 0, 128 + ((share_of(plane, mean) + (1 << 19)) >> 20), all(HIDDEN)));
}

#endif
