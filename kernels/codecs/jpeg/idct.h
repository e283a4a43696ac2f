/* From a block's coefficients to its samples: the Loeffler-Ligtenberg-Moschytz inverse DCT in 13-bit fixed
 * point, with the constants and the rounding that make them equal libjpeg-turbo's. Its factors are multiplied
 * out, since a GPU multiplies and adds in one instruction. */
#ifndef KERNELS_CODECS_JPEG_IDCT_H
#define KERNELS_CODECS_JPEG_IDCT_H

#include "kernels/codecs/jpeg/scan.h"
#include "kernels/core/bits.h"
#include "kernels/core/packed.h"

enum { IDCT_PAIRS = JPEG_BLOCK_SAMPLES / 2, IDCT_WORDS = JPEG_BLOCK_SAMPLES / 4 };
enum { IDCT_COLUMN_SHIFT = 11, IDCT_ROW_SHIFT = 18 };

/* A regular block's dequantised coefficients and centred samples lie in [-limit, limit), about twice what an
 * encoder can produce. Beyond that, libjpeg-turbo's vector code and its plain code may differ.
 *
 * A line's weights total 61,213 in size. So such coefficients give sums within 61,213^2, too small to wrap
 * into the samples' range. The transform keeps lengths, so such samples in turn bound the values between the
 * two passes, and any sum of two, to the 16 bits that the vector code has for them. */
enum { IDCT_COEFFICIENT_LIMIT = 1 << IDCT_COLUMN_SHIFT, IDCT_SAMPLE_LIMIT = 512 };

/* The inverse of jpeg_unzigzag(). */
PIXEL_FN int idct_zigzag(int position)
{
    bool is_late = position / 8 + position % 8 > 7;
    int early = is_late ? 63 - position : position, row = early / 8, diagonal = row + early % 8;
    int index = diagonal * (diagonal + 1) / 2 + (diagonal % 2 ? row : diagonal - row);
    return is_late ? 63 - index : index;
}

/* The quantisers of a pair of coefficients, placed so that dot_pair() takes one with each half. */
PIXEL_FN uint32_t idct_steps(const uint8_t *quantisers, int pair)
{
    return quantisers[jpeg_unzigzag(2 * pair)] | (uint32_t)quantisers[jpeg_unzigzag(2 * pair + 1)] << 24;
}

/* In place on v[0], v[step] ... v[7 step], adding `bias` to each. Unsigned, so that a hostile block wraps
 * rather than overflows. */
PIXEL_FN void idct_line(uint32_t *v, int step, uint32_t bias)
{
    const int odd[4][4] = {{11363, 9633, 6437, 2260},
                           {9633, -2259, -11362, -6436},
                           {6437, -11362, 2261, 9633},
                           {2260, -6436, 9633, -11363}};
    uint32_t x[8];
    UNROLL
    for (int i = 0; i < 8; i++)
        x[i] = v[i * step];
    uint32_t mean = multiply_add(x[0], 8192, bias);
    uint32_t sum = multiply_add(x[4], 8192, mean), difference = multiply_add(x[4], -8192, mean);
    uint32_t outer = multiply_add(x[6], 4433, multiply_add(x[2], 10703, sum));
    uint32_t inner = multiply_add(x[6], -10704, multiply_add(x[2], 4433, difference));
    uint32_t even[4] = {outer, inner, 2 * difference - inner, 2 * sum - outer};
    UNROLL
    for (int i = 0; i < 4; i++) {
        uint32_t out = even[i];
        UNROLL
        for (int k = 0; k < 4; k++)
            out = multiply_add(x[2 * k + 1], odd[i][k], out);
        v[i * step] = out;
        v[(7 - i) * step] = 2 * even[i] - out;
    }
}

/* `pairs` are the quantised coefficients in the file's order, two to a word, and `steps` their idct_steps().
 * Fills `samples` row by row, four to a word. False if the block is not regular.
 *
 * Values are raised by their limit as they are made, so that one OR of them all checks the range. The shift
 * that follows takes the excess off again. */
PIXEL_FN bool idct_block(const uint32_t *pairs, const uint32_t *steps, uint32_t *samples)
{
    uint32_t v[JPEG_BLOCK_SAMPLES], coefficient_bits = 0, sample_bits = 0;
    UNROLL
    for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++) {
        int index = idct_zigzag(i);
        v[i] = dot_pair(pairs[index / 2], steps[index / 2], index % 2, IDCT_COEFFICIENT_LIMIT);
        coefficient_bits |= v[i];
    }
    uint32_t excess[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    idct_line(excess, 1, 0);
    UNROLL
    for (int column = 0; column < 8; column++) {
        idct_line(v + column, 8, 1 << (IDCT_COLUMN_SHIFT - 1));
        UNROLL
        for (int i = column; i < JPEG_BLOCK_SAMPLES; i += 8)
            v[i] = ((int)v[i] >> IDCT_COLUMN_SHIFT) - excess[i / 8];
    }
    UNROLL
    for (int row = 0; row < 8; row++) {
        idct_line(v + 8 * row, 1, (2 * IDCT_SAMPLE_LIMIT + 1) << (IDCT_ROW_SHIFT - 1));
        int levels[8];
        UNROLL
        for (int i = 0; i < 8; i++) {
            sample_bits |= v[8 * row + i];
            levels[i] = ((int)v[8 * row + i] >> IDCT_ROW_SHIFT) - IDCT_SAMPLE_LIMIT + 128;
        }
        samples[2 * row] = pack_clamped(levels[0], levels[1], levels[2], levels[3]);
        samples[2 * row + 1] = pack_clamped(levels[4], levels[5], levels[6], levels[7]);
    }
    return coefficient_bits < 2 * IDCT_COEFFICIENT_LIMIT &&
           sample_bits >> IDCT_ROW_SHIFT < 2 * IDCT_SAMPLE_LIMIT;
}

/* Writes the plane's block (x, y). */
PIXEL_FN void idct_store(const Image *plane, int x, int y, const uint32_t *samples)
{
    uint8_t *to = image_row(plane, 8 * y) + 8 * x;
    UNROLL
    for (int row = 0; row < 8; row++, to += plane->stride)
        *(uint64_t *)to = samples[2 * row] | (uint64_t)samples[2 * row + 1] << 32;
}

#endif
