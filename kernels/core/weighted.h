/* Averages that weight colour by alpha. A weighted sample has 16 bits; summed with weights that
 * total 2^16 it fills 32, so nothing is rounded before the final division. */
#ifndef KERNELS_CORE_WEIGHTED_H
#define KERNELS_CORE_WEIGHTED_H

#include "kernels/core/image.h"

enum { WEIGHTED_BITS = 16 };

PIXEL_FN bool is_alpha_channel(int channel, int channels)
{
    return channels % 2 == 0 && channel == channels - 1;
}

PIXEL_FN int colour_channels(int channels)
{
    return channels < 3 ? 1 : 3;
}

/* Colours from the low byte up, alpha in the top one, and 0 for what the layout lacks. */
PIXEL_FN uint32_t pack_pixel(const uint8_t *pixel, int channels)
{
    uint32_t colour = channels < 3 ? pixel[0] : pixel[0] | pixel[1] << 8 | pixel[2] << 16;
    return channels % 2 ? colour : colour | (uint32_t)pixel[channels - 1] << 24;
}

PIXEL_FN uint32_t packed_channel(uint32_t packed, int channel)
{
    return packed >> 8 * channel & 255;
}

/* Colour times alpha; alpha itself, and the channels of an opaque image, times 256. */
PIXEL_FN uint32_t weighted_sample(const uint8_t *pixel, int channel, int channels)
{
    return pixel[channel] * (channels % 2 || channel == channels - 1 ? 256U : pixel[channels - 1]);
}

/* `value` is not 0. */
PIXEL_FN int leading_zeros(uint32_t value)
{
#ifdef __CUDA_ARCH__
    return __clz(value);
#else
    return __builtin_clz(value);
#endif
}

/* The divisor lies in [2^15, 2^16), so the quotient is under 2^17 and a GPU's estimate in floats is within
 * 1/16 of it. Adding 2^23 rounds that to the right whole number or the next, which the remainder's sign
 * tells. */
PIXEL_FN int divide_by_16_bits(uint32_t value, uint32_t divisor)
{
#ifdef __CUDA_ARCH__
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"((float)divisor));
    int nearest = __float_as_int(__fmaf_rn((float)value, reciprocal, 0x1p23F)) - __float_as_int(0x1p23F);
    return nearest + ((int)(value - nearest * divisor) >> 31);
#else
    return (int)(value / divisor);
#endif
}

/* One channel of the average, with 8 fraction bits. Where nothing visible was averaged the colour stays
 * that of `own`. Alpha is scaled to 16 significant bits, so faint pixels are as exact as solid ones;
 * a colour's sum never exceeds alpha's, so the same shift suits it. */
PIXEL_FN int weighted_average_q8(const uint32_t *sums, const uint8_t *own, int channel, int channels)
{
    if (channels % 2 || channel == channels - 1)
        return (int)(sums[channel] >> WEIGHTED_BITS);
    uint32_t alpha = sums[channels - 1];
    if (alpha == 0)
        return own[channel] << 8;
    int shift = leading_zeros(alpha);
    return min_i32(divide_by_16_bits(sums[channel] << shift, alpha << shift >> 16), 255 << 8);
}

PIXEL_FN uint8_t round_q8(int value)
{
    return (uint8_t)((value + 128) >> 8);
}

#endif
