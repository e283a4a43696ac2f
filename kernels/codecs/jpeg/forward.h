/* From pixels to coefficients, with the constants and the rounding that make them equal libjpeg-turbo's.
 * idct.h goes the other way. */
#ifndef KERNELS_CODECS_JPEG_FORWARD_H
#define KERNELS_CODECS_JPEG_FORWARD_H

#include "kernels/codecs/jpeg/frame.h"
#include "kernels/codecs/jpeg/scan.h"
#include "kernels/core/bits.h"

/* Chroma rounds a half down, so that it cannot reach 256. */
PIXEL_FN void rgb_to_ycbcr(const int *rgb, int *ycbcr)
{
    int half = 1 << 15, centre = (128 << 16) + half - 1;
    ycbcr[0] = (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + half) >> 16;
    ycbcr[1] = (-11059 * rgb[0] - 21709 * rgb[1] + 32768 * rgb[2] + centre) >> 16;
    ycbcr[2] = (32768 * rgb[0] - 27439 * rgb[1] - 5329 * rgb[2] + centre) >> 16;
}

/* The mean of a square of four. The rounding alternates along the row so that it has no bias. */
PIXEL_FN int downsample_square(int sum, int x)
{
    return (sum + 1 + x % 2) >> 2;
}

/* The odd frequencies' part of the transform. */
PIXEL_FN void dct_odd_half(uint32_t x1, uint32_t x3, uint32_t x5, uint32_t x7, uint32_t *odd)
{
    uint32_t all = (x1 + x3 + x5 + x7) * 9633, x17 = (x1 + x7) * 7373, x35 = (x3 + x5) * 20995;
    uint32_t x37 = all - (x3 + x7) * 16069, x15 = all - (x1 + x5) * 3196;
    odd[0] = x1 * 12299 - x17 + x15;
    odd[1] = x3 * 25172 - x35 + x37;
    odd[2] = x5 * 16819 - x35 + x15;
    odd[3] = x7 * 2446 - x17 + x37;
}

/* In place on v[0], v[step] ... v[7 step]. */
PIXEL_FN void fdct_line(int *v, int step, int shift)
{
    int sums[4], differences[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        sums[i] = v[i * step] + v[(7 - i) * step];
        differences[i] = v[i * step] - v[(7 - i) * step];
    }
    int outer = sums[0] + sums[3], inner = sums[1] + sums[2];
    int outer_slope = sums[0] - sums[3], inner_slope = sums[1] - sums[2];
    int turned = (outer_slope + inner_slope) * 4433, half = 1 << (shift - 1);
    int even[4] = {(outer + inner) * 8192, turned + outer_slope * 6270, (outer - inner) * 8192,
                   turned - inner_slope * 15137};
    uint32_t odd[4];
    dct_odd_half(differences[0], differences[1], differences[2], differences[3], odd);
    UNROLL
    for (int i = 0; i < 4; i++) {
        v[2 * i * step] = (even[i] + half) >> shift;
        v[(2 * i + 1) * step] = ((int)odd[i] + half) >> shift;
    }
}

/* Turns samples less 128 into 8 times their coefficients, which lies within +-2^13. */
PIXEL_FN void fdct_block(int *block)
{
    UNROLL
    for (int row = 0; row < 8; row++)
        fdct_line(block + 8 * row, 1, 11);
    UNROLL
    for (int column = 0; column < 8; column++)
        fdct_line(block + column, 8, 15);
}

/* Just over 2^32 / (8 quantiser), for coefficient `index` in zigzag order. Halving chroma and the decoder's
 * doubling blur it, so for the eye its detail is raised, by up to 1.77; a quantiser of 1 leaves no room for
 * that. */
PIXEL_FN int quantiser_reciprocal(const JpegFrame *frame, int kind, int index)
{
    int quantiser = frame->quantisers[kind][index], reciprocal = (1 << 29) / quantiser + 1;
    if (!frame->rounds_for_eye || !kind || frame->luma_side == 1 || quantiser == 1)
        return reciprocal;
    int at = jpeg_unzigzag(index), u = at % 8, v = at / 8;
    return reciprocal + reciprocal / 128 * (u * u + v * v);
}

/* Divides a result of fdct_block(), and rounds a half away from zero. The reciprocal's excess moves the
 * quotient outward by at most 2^-19, which settles a tie; any other quotient is 2^-12 or more from one. */
PIXEL_FN int quantise(int value, int reciprocal)
{
    return (int)(((int64_t)value * reciprocal + ((int64_t)1 << 31)) >> 32);
}

/* The size of a result of fdct_block(), in 256ths of its quantiser; under 2^19. */
PIXEL_FN int coefficient_size(int value, int reciprocal)
{
    return (int)((uint64_t)(uint32_t)(__builtin_abs(value) << 8) * (uint32_t)reciprocal >> 32);
}

/* Rounding for the eye drops an AC coefficient whose size is inside a dead zone. That is 0.57 of the
 * quantiser, up to 0.2 more at high frequencies, and up to 0.33 more where busy luma hides the loss.
 * `activity` is the sum of the block's AC sizes for luma, and 0 for chroma. */
PIXEL_FN int dead_zone_of_block(int activity)
{
    return 146 + (int)(84 * (uint32_t)activity / (uint32_t)(activity + 128 * 256));
}

PIXEL_FN bool is_in_dead_zone(int size, int block_zone, int index)
{
    return size < block_zone + index * 52 / JPEG_BLOCK_SAMPLES;
}

#endif
