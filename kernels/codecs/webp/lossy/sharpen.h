/* Keeps coloured edges sharp. Halved chroma smears colour, and since samples are not in proportion to light,
 * that changes the brightness too. A round works out what a decoder would show, and moves each luma sample to
 * mend its pixel's brightness and each chroma sample to mend its square's colour.
 *
 * Light is taken as the square of a sample. To make up for a difference in it, samples must move by the mean
 * of their own differences, each weighted by the sum of the two samples. Colours have two fraction bits. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_SHARPEN_H
#define KERNELS_CODECS_WEBP_LOSSY_SHARPEN_H

#include "kernels/codecs/webp/lossy/planes.h"

enum { ROUNDS = 3 };

static inline int sharpen_rounds(const Vp8Params *params)
{
    return params->is_thorough && params->shape.channels >= 3 ? ROUNDS : 0;
}

/* With weights of at most 1,020 in all, the sums stay within 2^30. */
typedef struct {
    Lanes light, slope;
} Shortfall;

INLINE_FN void add_shortfall(Shortfall *shortfall, Lanes weight, Lanes wanted, Lanes shown)
{
    shortfall->light += weight * (wanted + shown) * (wanted - shown);
    shortfall->slope += weight * (wanted + shown);
}

/* `chroma` has four fraction bits. */
INLINE_FN void decode_colour(Lanes luma, const Lanes chroma[2], Lanes colour[COLOURS])
{
    Lanes grey = 4769 * 16 * (luma - 16) + (1 << 13), cb = chroma[0] - 128 * 16, cr = chroma[1] - 128 * 16;
    colour[RED] = grey + 6537 * cr;
    colour[GREEN] = grey - 1605 * cb - 3330 * cr;
    colour[BLUE] = grey + 8263 * cb;
    UNROLL
    for (int c = 0; c < COLOURS; c++)
        colour[c] = lesser(greater(colour[c] >> 14, all(0)), all(4 * 255));
}

/* The chroma of nine squares for each lane, with its own in the middle. The frame's edge repeats. */
INLINE_FN void load_chroma(const Vp8Job *job, int plane, int column, int row, Lanes around[3][3])
{
    Region coded = job_region(job);
    int last_column = min_i32(8 * (coded.x + coded.width) - 1, (job->params.shape.width - 1) / 2);
    int last_row = min_i32(8 * (coded.y + coded.height) - 1, (job->params.shape.height - 1) / 2);
    UNROLL
    for (int y = 0; y < 3; y++) {
        const uint8_t *samples =
            sample_at(job, &job->planes, plane, 0, clamp_i32(row + y - 1, 8 * coded.y, last_row));
        UNROLL
        for (int x = 0; x < 3; x++) {
            Lanes loaded = all(0);
            if (column > 8 * coded.x && column + LANE_COUNT <= last_column) {
                UNROLL_EVERYWHERE
                for (int lane = 0; lane < LANE_COUNT; lane++)
                    LANE(loaded, lane) = (samples + column + x - 1)[lane];
            } else {
                for (int lane = 0; lane < LANE_COUNT; lane++)
                    LANE(loaded, lane) = samples[clamp_i32(column + lane + x - 1, 8 * coded.x, last_column)];
            }
            around[y][x] = loaded;
        }
    }
}

INLINE_FN Lanes moved_sample(Lanes sample, Lanes by)
{
    return pick(sample == all(HIDDEN), sample, lesser(greater(sample + by, all(HIDDEN + 1)), all(255)));
}

/* One round, for each LANE_COUNT squares: from the job's planes to its next ones. */
INLINE_FN void sharpen_at(const NodeIo *io, const Vp8Job *job, int group, int row)
{
    const int brightness[COLOURS] = {16, 43, 5};
    int column = group * LANE_COUNT;
    if (!region_holds(job_region(job), column / 8, row / 8))
        return;
    Lanes around[2][3][3];
    Shortfall of_colour[COLOURS] = {{all(0), all(0)}, {all(0), all(0)}, {all(0), all(0)}};
    load_chroma(job, 1, column, row, around[0]);
    load_chroma(job, 2, column, row, around[1]);
    UNROLL
    for (int i = 0; i < 4; i++) {
        int x = i % 2 * 2, y = i / 2 * 2;
        Lanes luma = all(0), chroma[2], shown[COLOURS];
        UNROLL
        for (int p = 0; p < 2; p++) /* as libwebp's decoder spreads it */
            chroma[p] = 9 * around[p][1][1] + 3 * (around[p][1][x] + around[p][y][1]) + around[p][y][x];
        uint8_t *samples = sample_at(job, &job->planes, 0, 2 * column + i % 2, 2 * row + i / 2);
        UNROLL_EVERYWHERE
        for (int lane = 0; lane < LANE_COUNT; lane++)
            LANE(luma, lane) = samples[2 * lane];
        Pixels wanted = shown_pixels(io, job, 2 * column + i % 2, 2 * row + i / 2);
        Shortfall of_brightness = {all(0), all(0)};
        decode_colour(luma, chroma, shown);
        UNROLL
        for (int c = 0; c < COLOURS; c++)
            add_shortfall(&of_brightness, all(brightness[c]), 4 * wanted.colour[c], shown[c]);
        /* A step of luma is 255/219 of a level. */
        luma = moved_sample(luma, (quotient(of_brightness.light * 4, of_brightness.slope) * 55 + 512) >> 10);
        store_samples(samples, 2, luma);
        decode_colour(luma, chroma, shown);
        UNROLL
        for (int c = 0; c < COLOURS; c++)
            add_shortfall(&of_colour[c], wanted.alpha, 4 * wanted.colour[c], shown[c]);
    }
    Lanes by[COLOURS];
    UNROLL
    for (int c = 0; c < COLOURS; c++)
        by[c] = quotient(of_colour[c].light, of_colour[c].slope);
    UNROLL
    for (int plane = 1; plane < YCBCR_PLANES; plane++) {
        Lanes own = all(0);
        UNROLL_EVERYWHERE
        for (int lane = 0; lane < LANE_COUNT; lane++)
            LANE(own, lane) = sample_at(job, &job->planes, plane, column, row)[lane];
        store_samples(sample_at(job, &job->next, plane, column, row), 1,
                      moved_sample(own, (share_of(plane, by) + (1 << 17)) >> 18));
    }
}

/* After a round. */
static inline void swap_planes(Vp8Job *job)
{
    SamplePlanes done = job->next;
    job->next = job->planes;
    job->planes = done;
}

#endif
