/* Correlation with a small square kernel. Alpha is left alone unless the kernel is an average. */
#ifndef KERNELS_PASSES_BLUR_CONVOLVE_H
#define KERNELS_PASSES_BLUR_CONVOLVE_H

#include "kernels/core/weighted.h"
#include "kernels/core/window.h"
#include "kernels/program/builder.h"

enum { CONVOLVE_MAX_SIZE = 15 };

typedef struct {
    int size;
    bool weights_by_alpha; /* then no weight is negative, they total INT16_MAX, and only they are used */
    uint32_t scale;        /* Q32 */
    bool is_fine;          /* 16 bits are too coarse: `fine_table` stands in for `weight` and `scale` */
    uint32_t fine_table;   /* uint64_t weights over the divisor, in Q32 modulo 2^64 */
    uint64_t bias;         /* Q32, modulo 2^64: the offset and the rounding, less any scaled CONVOLVE_ZERO */
    /* Row by row. A sum of bytes stays within 225 * 255 * 2^15 < 2^31. */
    int16_t weight[CONVOLVE_MAX_SIZE * CONVOLVE_MAX_SIZE];
} Convolve;

/* Sums start from this, so that scaling one is a single unsigned multiply-add. */
#define CONVOLVE_ZERO 0x80000000U

PIXEL_FN uint8_t convolve_finish(uint32_t sum, uint32_t scale, uint64_t bias)
{
    return (uint8_t)clamp_i32((int32_t)(((uint64_t)sum * scale + bias) >> 32), 0, 255);
}

/* Fine weights lie within +-2^44, so a sum of bytes stays within 225 * 255 * 2^44 < 2^60. */
PIXEL_FN uint8_t convolve_finish_fine(uint64_t sum, uint64_t bias)
{
    return (uint8_t)clamp_i32((int32_t)((sum + bias) >> 32), 0, 255);
}

/* Doubled, the weights fall short of 2^16 by too little to move a level. */
PIXEL_FN void convolve_finish_weighted(uint8_t *out, const uint8_t *own, const uint32_t *sums, int channels)
{
    uint32_t doubled[4] = {0};
    for (int c = 0; c < channels; c++)
        doubled[c] = 2 * sums[c];
    for (int c = 0; c < channels; c++)
        out[c] = round_q8(weighted_average_q8(doubled, own, c, channels));
}

PIXEL_FN size_t convolve_scratch_bytes(int size, Shape shape)
{
    return line_bytes(shape, 0, sizeof(uint64_t)) + window_bytes(shape, size, size / 2, sizeof(uint16_t));
}

DECLARE_KERNEL(convolve);

/* A kernel as the caller means it: the sum of weight times sample, over the divisor, plus the offset. */
typedef struct {
    const double *weights;
    int size;
    double divisor, offset;
    double sum, largest;
    bool has_negative;
} Weights;

EXTERN_C Status convolve_append(Cursor *cursor, const Weights *kernel, Error *err);

#endif
