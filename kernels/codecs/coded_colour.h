/* Samples whose meaning is given by the numbers of ITU-T H.273, as in HEIC, AVIF and PNG, to RGB: the range,
 * the matrix, and tone mapping for HDR. In integers, for either back end. */
#ifndef KERNELS_CODECS_CODED_COLOUR_H
#define KERNELS_CODECS_CODED_COLOUR_H

#include "kernels/core/image.h"

enum { CODE_UNSPECIFIED = 2, MATRIX_IDENTITY = 0, CODED_TRANSFER_PQ = 16, CODED_TRANSFER_HLG = 18 };

typedef struct {
    int primaries, transfer, matrix;
    bool is_full_range;
} ColourCodes;

typedef struct {
    int luma_bits, chroma_bits; /* 8 to 16; no chroma bits means grey. Above 8, a sample takes two bytes. */
    int shift_x, shift_y;       /* 1 where chroma is halved */
} YuvFormat;

enum {
    /* A weighted sum stays within 2.4 times white, so white may take 29 of an int32's 31 bits. */
    YUV_SUM_BITS = 29,
    TONE_SIGNAL_BITS = 12,
    TONE_LIGHT_BITS = 20,
    TONE_GAMUT_BITS = 12,
    TONE_STEP_BITS = 4,
};

/* The tables for one HDR transfer function. They hold no pointers, so a copy on the device serves too. */
typedef struct {
    uint32_t light[1 << TONE_SIGNAL_BITS]; /* by signal; diffuse white is 1 << TONE_LIGHT_BITS */
    uint16_t gain[1 << TONE_SIGNAL_BITS];  /* by a pixel's largest signal; brings its light within 65535 */
    uint16_t srgb[(1 << (16 - TONE_STEP_BITS)) + 1]; /* sRGB's curve, at every 16th value of that light */
} ToneTables;

typedef struct {
    int32_t zero[3];        /* of Y, Cb and Cr */
    int32_t weights[3][3];  /* of those, in R, G and B */
    int signal_bits;        /* of the matrix's result: TONE_SIGNAL_BITS under tone mapping, else out_bits */
    int out_bits;           /* 8 or 16 */
    int32_t gamut[3][3];    /* under tone mapping, from the file's primaries to sRGB's */
    const ToneTables *tone; /* NULL but for PQ and HLG; a kernel's copy points to device memory */
} YuvConversion;

typedef struct {
    int32_t rgb[3];
} YuvColour;

PIXEL_FN int32_t yuv_signal(const YuvConversion *conversion, int channel, int y, int cb, int cr)
{
    const int32_t *weight = conversion->weights[channel], *zero = conversion->zero;
    int shift = YUV_SUM_BITS - conversion->signal_bits;
    int32_t sum = weight[0] * (y - zero[0]) + weight[1] * (cb - zero[1]) + weight[2] * (cr - zero[2]);
    return clamp_i32(sum + (1 << (shift - 1)), 0, (1 << YUV_SUM_BITS) - 1) >> shift;
}

/* One gain for all three channels keeps the hue. */
PIXEL_FN YuvColour yuv_tone_map(const YuvConversion *conversion, YuvColour signal)
{
    const ToneTables *tone = conversion->tone;
    uint64_t gain = tone->gain[max_i32(signal.rgb[0], max_i32(signal.rgb[1], signal.rgb[2]))];
    int32_t light[3];
    for (int c = 0; c < 3; c++)
        light[c] = (int32_t)(tone->light[signal.rgb[c]] * gain >> TONE_LIGHT_BITS);
    YuvColour out;
    for (int c = 0; c < 3; c++) {
        const int32_t *weight = conversion->gamut[c]; /* within +-2, so the sum is within +-2^30 */
        int32_t sum = weight[0] * light[0] + weight[1] * light[1] + weight[2] * light[2];
        int32_t linear = clamp_i32(sum, 0, 65535 << TONE_GAMUT_BITS) >> TONE_GAMUT_BITS;
        const uint16_t *near = tone->srgb + (linear >> TONE_STEP_BITS);
        int32_t between = linear & ((1 << TONE_STEP_BITS) - 1);
        int32_t coded = near[0] + ((near[1] - near[0]) * between >> TONE_STEP_BITS);
        out.rgb[c] = conversion->out_bits == 16 ? coded : (coded + 128) / 257;
    }
    return out;
}

/* Grey and alpha planes pass 0 for `cb` and `cr`, and get three equal channels. */
PIXEL_FN YuvColour yuv_to_rgb(const YuvConversion *conversion, int y, int cb, int cr)
{
    YuvColour signal = {{yuv_signal(conversion, 0, y, cb, cr), yuv_signal(conversion, 1, y, cb, cr),
                         yuv_signal(conversion, 2, y, cb, cr)}};
    return conversion->tone ? yuv_tone_map(conversion, signal) : signal;
}

PIXEL_FN bool colour_is_hdr(ColourCodes codes)
{
    return codes.transfer == CODED_TRANSFER_PQ || codes.transfer == CODED_TRANSFER_HLG;
}

/* False for the matrices that are no weighted sum, such as ICtCp. */
bool yuv_knows_matrix(int matrix);

YuvConversion yuv_conversion(ColourCodes codes, YuvFormat format, int out_bits);

#endif
