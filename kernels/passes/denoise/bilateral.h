/* The bilateral filter with OpenCV's rules: a disc of radius 1.5 sigma, and a colour distance that adds
 * the channels' differences. Neighbours also count by their alpha, which itself is left alone.
 * The spatial weight is split: its horizontal part enters 32-bit sums along one row of the disc, and its
 * vertical part carries those into 64 bits, so even a wide disc keeps 18 bits for each tap. */
#ifndef KERNELS_PASSES_DENOISE_BILATERAL_H
#define KERNELS_PASSES_DENOISE_BILATERAL_H

#include "kernels/core/weighted.h"
#include "kernels/core/window.h"
#include "kernels/program/builder.h"

enum {
    BILATERAL_MAX_RADIUS = 24, /* a row sums to at most 49 * 255 * 2^18 < 2^32 */
    BILATERAL_DISTANCES = 3 * 255 + 1,
    BILATERAL_RANGE_BITS = 20,
    BILATERAL_SPACE_BITS = 11,
    BILATERAL_TOTAL = 3, /* where the sum of the weights follows those of the colours */
};

typedef struct {
    int radius;
    uint32_t range_table;                         /* a uint32_t for each distance */
    uint16_t space[2 * BILATERAL_MAX_RADIUS + 1]; /* both from offset -radius on */
    uint8_t half_width[2 * BILATERAL_MAX_RADIUS + 1];
} Bilateral;

PIXEL_FN uint32_t bilateral_weight(uint32_t range, uint32_t space, uint32_t neighbour, int channels)
{
    enum { DROP = BILATERAL_RANGE_BITS + BILATERAL_SPACE_BITS - 18 };
    uint32_t weight = (range * space + (1U << (DROP - 1))) >> DROP;
    return channels % 2 ? weight : (weight * packed_channel(neighbour, 3) + 128) >> 8;
}

/* The total, below 2^41, is cut to 23 bits so that the division takes 32. */
PIXEL_FN void bilateral_finish(uint8_t *out, uint32_t own, const uint64_t *sums, int channels)
{
    int shift = 31 - leading_zeros((uint32_t)(sums[BILATERAL_TOTAL] >> 22) | 1);
    uint32_t total = (uint32_t)(sums[BILATERAL_TOTAL] >> shift);
    for (int c = 0; c < colour_channels(channels); c++)
        out[c] =
            (uint8_t)(total ? ((uint32_t)(sums[c] >> shift) + total / 2) / total : packed_channel(own, c));
    if (channels % 2 == 0)
        out[channels - 1] = (uint8_t)packed_channel(own, 3);
}

PIXEL_FN size_t bilateral_scratch_bytes(int radius, Shape shape)
{
    shape.channels = 1;
    return window_bytes(shape, 2 * radius + 1, radius, sizeof(uint32_t));
}

DECLARE_KERNEL(bilateral);

/* The two sigmas are in pixels and in levels. 8 bits only. */
EXTERN_C Status bilateral_append(Cursor *cursor, double space, double colour, Error *err);

#endif
