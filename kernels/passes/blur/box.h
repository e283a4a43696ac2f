/* The mean of a square, from running sums whose cost does not depend on its size; or the luma compared
 * with that mean. */
#ifndef KERNELS_PASSES_BLUR_BOX_H
#define KERNELS_PASSES_BLUR_BOX_H

#include "kernels/core/luma.h"
#include "kernels/core/weighted.h"
#include "kernels/core/window.h"
#include "kernels/program/builder.h"

enum { BOX_MAX_SIZE = 255 };

typedef struct {
    int radius;
    uint32_t half_area, reciprocal; /* the latter is 2^(32 + shift) / area, rounded up */
    int shift;
    bool thresholds; /* the result is 255 where luma + margin > mean, with any alpha kept */
    int margin;
} Box;

PIXEL_FN Box box_of_size(int size)
{
    uint32_t area = size * size;
    int shift = 31 - leading_zeros(area);
    Box box = {size / 2, area / 2, (uint32_t)((1ULL << (32 + shift)) / area + 1), shift, false, 0};
    return box;
}

/* Colour times alpha: a square of them sums to at most 255^4 < 2^32. */
PIXEL_FN uint32_t box_sample(const uint8_t *pixel, int channel, int channels)
{
    return pixel[channel] * (channels % 2 || channel == channels - 1 ? 1U : pixel[channels - 1]);
}

/* Exact, because sum * area < 2^(32 + shift). */
PIXEL_FN uint8_t box_mean(const Box *box, uint32_t sum)
{
    return (uint8_t)((uint32_t)((uint64_t)(sum + box->half_area) * box->reciprocal >> 32) >> box->shift);
}

PIXEL_FN uint8_t box_average(const Box *box, const uint32_t *sums, const uint8_t *own, int channel,
                             int channels)
{
    if (channels % 2 || channel == channels - 1)
        return box_mean(box, sums[channel]);
    uint32_t alpha = sums[channels - 1];
    return alpha ? (uint8_t)((sums[channel] + alpha / 2) / alpha) : own[channel];
}

PIXEL_FN uint8_t box_threshold(const Box *box, uint32_t sum, int luma)
{
    return luma + box->margin > box_mean(box, sum) ? 255 : 0;
}

PIXEL_FN size_t box_scratch_bytes(const Box *box, Shape shape)
{
    Shape grey = {shape.width, shape.height, 1};
    size_t lines = 3 * line_bytes(shape, box->radius + 1, sizeof(uint32_t));
    return lines + (box->thresholds && shape.channels > 1 ? shape_bytes(grey) : 0);
}

DECLARE_KERNEL(box);

EXTERN_C Status box_append(Cursor *cursor, int size, Error *err);

/* 8 bits only. */
EXTERN_C Status box_append_threshold(Cursor *cursor, int size, int margin, Error *err);

#endif
