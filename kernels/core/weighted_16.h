/* Averages of 16-bit samples that weight colour by alpha. A weighted sample has 32 bits; summed with weights
 * that total 2^24 it stays far inside 64. */
#ifndef KERNELS_CORE_WEIGHTED_16_H
#define KERNELS_CORE_WEIGHTED_16_H

#include <math.h>

#include "kernels/core/sample.h"

enum { WEIGHT_16_BITS = 24, LEVEL_16_FRACTION_BITS = 8 };

/* The next weight as an integer. Rounding the running total keeps the sum, and with it flat areas, exact. */
static inline int64_t weight_16_take(double *total, double weight)
{
    int64_t before = llround(ldexp(*total, WEIGHT_16_BITS));
    *total += weight;
    return llround(ldexp(*total, WEIGHT_16_BITS)) - before;
}

/* Where the alpha of a row's sample lies, in an image that has alpha. */
PIXEL_FN int alpha_index(int index, int channels)
{
    return index | (channels - 1);
}

PIXEL_FN bool is_weighted_by_alpha(int index, int channels)
{
    return channels % 2 == 0 && index != alpha_index(index, channels);
}

/* Colour times alpha; alpha itself, and the channels of an opaque image, times 2^16. */
PIXEL_FN uint32_t weighted_16(const uint16_t *row, int index, int channels)
{
    return row[index] *
           (is_weighted_by_alpha(index, channels) ? row[alpha_index(index, channels)] : 1U << 16);
}

/* From averages of weighted samples to a level with LEVEL_16_FRACTION_BITS. Where nothing visible was
 * averaged, a colour is `unseen`. */
PIXEL_FN int weighted_16_level(const uint32_t *averages, int index, int channels, int unseen)
{
    if (!is_weighted_by_alpha(index, channels))
        return (int)(averages[index] >> (16 - LEVEL_16_FRACTION_BITS));
    uint32_t alpha = averages[alpha_index(index, channels)];
    if (!alpha)
        return unseen << LEVEL_16_FRACTION_BITS;
    uint64_t level = ((uint64_t)averages[index] << (16 + LEVEL_16_FRACTION_BITS)) / alpha;
    return (int)min_size(level, WHITE_16 << LEVEL_16_FRACTION_BITS);
}

/* Rounds `bits` away and clamps to 0..`most`. */
PIXEL_FN uint32_t round_and_clamp(int64_t sum, int bits, uint32_t most)
{
    sum += (int64_t)1 << (bits - 1);
    return sum < 0 ? 0 : (uint32_t)min_size((uint64_t)sum >> bits, most);
}

PIXEL_FN uint32_t weighted_16_average(int64_t sum, int bits)
{
    return round_and_clamp(sum, bits, (uint32_t)WHITE_16 << 16);
}

PIXEL_FN void weighted_16_store(const Image *dst, int x, int y, const uint32_t *averages,
                                const uint16_t *unseen)
{
    int channels = min_i32(dst->shape.channels, 4); /* the bound is for the compiler */
    for (int c = 0; c < channels; c++) {
        int level = weighted_16_level(averages, c, channels, unseen ? unseen[c] : 0);
        image_row_16(dst, y)[x * channels + c] =
            (uint16_t)round_and_clamp(level, LEVEL_16_FRACTION_BITS, WHITE_16);
    }
}

#endif
