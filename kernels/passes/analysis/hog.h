/* The histogram of oriented gradients in integers. A square root starts from a floating-point guess that
 * an integer test then corrects, so no result depends on how the guess was rounded. */
#ifndef KERNELS_PASSES_ANALYSIS_HOG_H
#define KERNELS_PASSES_ANALYSIS_HOG_H

#include <math.h>

#include "kernels/core/image.h"
#include "kernels/program/builder.h"

/* A result is uint32_t feature[block rows][block columns][2][2][HOG_BINS], in units of 1 / HOG_ONE. */
enum {
    HOG_CELL = 8,
    HOG_BINS = 9,
    HOG_BLOCK_FEATURES = 2 * 2 * HOG_BINS,
    HOG_ONE = 100000,
    HOG_MAGNITUDE_BITS = 14,
};

/* Blocks of 2x2 whole cells, one cell apart. */
PIXEL_FN int hog_blocks_along(int side)
{
    return side / HOG_CELL - 1;
}

PIXEL_FN size_t hog_feature_count(Shape shape)
{
    return (size_t)hog_blocks_along(shape.width) * hog_blocks_along(shape.height) * HOG_BLOCK_FEATURES;
}

/* The CPU keeps two rows of cells, a row each of magnitudes and bins, and three rows of luma. */
PIXEL_FN size_t hog_scratch_bytes(Shape shape)
{
    return 2 * sizeof(uint32_t) * HOG_BINS * (shape.width / HOG_CELL) + (sizeof(uint32_t) + 4) * shape.width;
}

/* Which 20 degrees of 180 the gradient points into. The factors are tan 20, 40, 60 and 80 degrees times
 * 2^20; those are irrational, so no gradient lies on a border, and tests/unit/test_hog.c tries them all. */
PIXEL_FN int hog_bin(int dx, int dy)
{
    int across = dx < 0 ? -dx : dx, up = (dy < 0 ? -dy : dy) << 20;
    int bin =
        (up > across * 381650) + (up > across * 879860) + (up > across * 1816187) + (up > across * 5946770);
    return dx * dy < 0 ? HOG_BINS - 1 - bin : bin;
}

/* The length, rounded to HOG_MAGNITUDE_BITS fraction bits. That is below 2^23, so the guess is the answer or
 * one less, and what its square leaves over fits 32 bits although the square does not. */
PIXEL_FN uint32_t hog_magnitude(int dx, int dy)
{
    int square = dx * dx + dy * dy;
    uint32_t guess = (uint32_t)(int)(sqrtf((float)square) * (1 << HOG_MAGNITUDE_BITS));
    int32_t rest = (int32_t)(((uint32_t)square << 2 * HOG_MAGNITUDE_BITS) - guess * guess);
    return guess + (rest > (int32_t)guess);
}

/* Rounded down; `square` is below 0.8 * 2^64. */
PIXEL_FN uint32_t hog_root(uint64_t square)
{
    uint64_t guess = (uint64_t)sqrt((double)square);
    return (uint32_t)(guess - (guess * guess > square) + ((guess + 1) * (guess + 1) <= square));
}

/* L2-Hys: scale to length 1, clip at 1/5, and scale to length 1 again. The first scaling cancels, which
 * leaves min(5 * bin, length). A cell's bins add up to at most 64 * 361 * 2^14, so the squares of a block
 * stay below 5.8e17, and 25 times that fits. `upper` and `lower` each point to two neighbouring cells. */
PIXEL_FN void hog_normalise(const uint32_t *upper, const uint32_t *lower, uint32_t *features)
{
    enum { HALF = HOG_BLOCK_FEATURES / 2, SCALE_BITS = 44 };
    uint64_t squares = 0, clipped_squares = 0;
    for (int i = 0; i < HALF; i++) {
        features[i] = upper[i];
        features[HALF + i] = lower[i];
    }
    for (int i = 0; i < HOG_BLOCK_FEATURES; i++)
        squares += (uint64_t)features[i] * features[i];
    uint32_t length = hog_root(squares);
    if (!length)
        return;
    for (int i = 0; i < HOG_BLOCK_FEATURES; i++) {
        features[i] = 5 * features[i] < length ? 5 * features[i] : length;
        clipped_squares += (uint64_t)features[i] * features[i];
    }
    uint64_t scale = ((uint64_t)HOG_ONE << SCALE_BITS) / hog_root(clipped_squares);
    for (int i = 0; i < HOG_BLOCK_FEATURES; i++)
        features[i] = (uint32_t)((features[i] * scale + (1ull << (SCALE_BITS - 1))) >> SCALE_BITS);
}

DECLARE_KERNEL(hog);

/* 8 bits only, and at least one block. */
EXTERN_C Status hog_append(Cursor *cursor, Error *err);

#endif
