/* Correlation of a 16-bit or float image with a small square kernel. Alpha is left alone unless the kernel is
 * an average. */
#ifndef KERNELS_PASSES_BLUR_CONVOLVE_16_H
#define KERNELS_PASSES_BLUR_CONVOLVE_16_H

#include "kernels/core/weighted_16.h"
#include "kernels/program/builder.h"

/* Weights and bias have WEIGHT_16_BITS of fraction. Weights lie within +-2^12, so a sum of 225 stays within
 * +-2^60; those of an average total 1. */
typedef struct {
    int size;
    bool weights_by_alpha;
    uint32_t weights; /* offset of int64_t, row by row; for floats, of doubles, and then the bias */
    int64_t bias;
} Convolve16;

PIXEL_FN int64_t convolve_16_sum(const NodeIo *io, const Convolve16 *convolve, int x, int y, int channel)
{
    Shape shape = io->src.shape;
    const int64_t *weight = (const int64_t *)(io->tables + convolve->weights);
    int radius = convolve->size / 2;
    int64_t sum = convolve->bias;
    for (int j = -radius; j <= radius; j++) {
        const uint16_t *row = image_row_16(&io->src, clamp_i32(y + j, 0, shape.height - 1));
        for (int i = -radius; i <= radius; i++) {
            int at = clamp_i32(x + i, 0, shape.width - 1) * shape.channels + channel;
            sum += *weight++ * (convolve->weights_by_alpha ? weighted_16(row, at, shape.channels) : row[at]);
        }
    }
    return sum;
}

PIXEL_FN void convolve_16_at(const NodeIo *io, const Convolve16 *convolve, int x, int y)
{
    int channels = io->src.shape.channels, colours = channels - shape_has_alpha(io->src.shape);
    const uint16_t *own = image_row_16(&io->src, y) + x * channels;
    if (convolve->weights_by_alpha) {
        uint32_t averages[4] = {0};
        for (int c = 0; c < channels; c++)
            averages[c] = weighted_16_average(convolve_16_sum(io, convolve, x, y, c), WEIGHT_16_BITS);
        weighted_16_store(&io->dst, x, y, averages, own);
        return;
    }
    for (int c = 0; c < channels; c++)
        image_row_16(&io->dst, y)[x * channels + c] =
            c < colours
                ? (uint16_t)round_and_clamp(convolve_16_sum(io, convolve, x, y, c), WEIGHT_16_BITS, WHITE_16)
                : own[c];
}

/* `index` counts samples along the row. */
PIXEL_FN void convolve_float_at(const NodeIo *io, const Convolve16 *convolve, int index, int y)
{
    Shape shape = io->src.shape;
    const double *weight = (const double *)(io->tables + convolve->weights);
    int radius = convolve->size / 2, x = index / shape.channels, channel = index % shape.channels;
    double sum = 0;
    for (int j = -radius; j <= radius; j++) {
        const float *row = image_row_float(&io->src, clamp_i32(y + j, 0, shape.height - 1)) + channel;
        for (int i = -radius; i <= radius; i++)
            sum += *weight++ * row[clamp_i32(x + i, 0, shape.width - 1) * shape.channels];
    }
    image_row_float(&io->dst, y)[index] = finite_or_zero((float)(sum + *weight));
}

DECLARE_KERNEL(convolve_16);

/* Fills in the weights and the bias. */
EXTERN_C Status convolve_16_append(Cursor *cursor, Convolve16 convolve, const double *weights, double divisor,
                                   double offset, Error *err);

#endif
