/* One line of weights applied down and then across a 16-bit or float image: blur, box and sharpen. The time
 * grows with the radius. Each call makes a group of neighbouring samples, which may reach into a row's
 * padding. */
#ifndef KERNELS_PASSES_BLUR_SEPARABLE_16_H
#define KERNELS_PASSES_BLUR_SEPARABLE_16_H

#include "kernels/core/weighted_16.h"
#include "kernels/program/builder.h"

enum {
    SEPARABLE_GROUP = IMAGE_ROW_ALIGN / sizeof(uint16_t),
    SEPARABLE_FLOAT_GROUP = IMAGE_ROW_ALIGN / sizeof(float),
    SEPARABLE_AMOUNT_BITS = 16
};

typedef struct {
    int radius;
    uint32_t
        weights; /* offset of 2 * radius + 1 uint32_t that total 2^WEIGHT_16_BITS, or for floats of doubles */
    int amount;  /* of sharpening, at most 10; 0 blurs */
    bool has_one_tap; /* the centre has all the weight */
} Separable;

PIXEL_FN int separable_groups(Shape shape)
{
    return div_up(shape_row_bytes(shape), IMAGE_ROW_ALIGN);
}

/* The scratch holds the weighted averages down, each row with `radius` repeated pixels on either side. */
PIXEL_FN size_t separable_pitch(Shape shape, int radius)
{
    return (shape_stride(shape) >> shape.sample) + (size_t)2 * radius * shape.channels;
}

PIXEL_FN size_t separable_scratch_bytes(Shape shape, int radius)
{
    return separable_pitch(shape, radius) * shape.height * sizeof(uint32_t);
}

PIXEL_FN uint32_t *separable_row(const NodeIo *io, int radius, int y)
{
    return (uint32_t *)io->scratch + separable_pitch(io->src.shape, radius) * y;
}

PIXEL_FN void separable_down_at(const NodeIo *io, const Separable *filter, int group, int y)
{
    Shape shape = io->src.shape;
    int radius = filter->radius, channels = shape.channels, first = group * SEPARABLE_GROUP;
    const uint32_t *weights = (const uint32_t *)(io->tables + filter->weights);
    uint64_t sums[SEPARABLE_GROUP] = {0};
    for (int k = 0; k <= 2 * radius; k++) {
        const uint16_t *row = image_row_16(&io->src, clamp_i32(y + k - radius, 0, shape.height - 1)) + first;
        if (shape_has_alpha(shape))
            for (int i = 0; i < SEPARABLE_GROUP; i++)
                sums[i] += (uint64_t)weights[k] * weighted_16(row, i, channels);
        else
            for (int i = 0; i < SEPARABLE_GROUP; i++)
                sums[i] += (uint64_t)weights[k] * weighted_16(row, i, 1);
    }
    uint32_t *out = separable_row(io, radius, y) + radius * channels;
    for (int i = 0, length = shape.width * channels; i < SEPARABLE_GROUP && first + i < length; i++) {
        int at = first + i, before = at < channels ? radius : 0, after = at >= length - channels ? radius : 0;
        for (int k = -before; k <= after; k++)
            out[at + k * channels] = weighted_16_average((int64_t)sums[i], WEIGHT_16_BITS);
    }
}

/* Sample `index` of the result, from the averages of whole pixels. Sharpening leaves alpha alone. */
PIXEL_FN uint16_t separable_finish(const uint32_t *averages, int index, int channels, int own, int amount)
{
    int64_t sharp = (int64_t)own << LEVEL_16_FRACTION_BITS,
            blurred = weighted_16_level(averages, index, channels, own);
    if (!amount)
        return (uint16_t)round_and_clamp(blurred, LEVEL_16_FRACTION_BITS, WHITE_16);
    if (channels % 2 == 0 && !is_weighted_by_alpha(index, channels))
        return (uint16_t)own;
    return (uint16_t)round_and_clamp((sharp << SEPARABLE_AMOUNT_BITS) + amount * (sharp - blurred),
                                     LEVEL_16_FRACTION_BITS + SEPARABLE_AMOUNT_BITS, WHITE_16);
}

PIXEL_FN void separable_across_at(const NodeIo *io, const Separable *filter, int group, int y)
{
    int channels = io->src.shape.channels, first = group * SEPARABLE_GROUP;
    const uint32_t *weights = (const uint32_t *)(io->tables + filter->weights);
    const uint32_t *row = separable_row(io, filter->radius, y) + first;
    uint64_t sums[SEPARABLE_GROUP] = {0};
    for (int k = 0; k <= 2 * filter->radius; k++, row += channels)
        for (int i = 0; i < SEPARABLE_GROUP; i++)
            sums[i] += (uint64_t)weights[k] * row[i];
    uint32_t averages[SEPARABLE_GROUP];
    for (int i = 0; i < SEPARABLE_GROUP; i++)
        averages[i] = weighted_16_average((int64_t)sums[i], WEIGHT_16_BITS);
    const uint16_t *own = image_row_16(&io->src, y) + first;
    for (int i = 0; i < SEPARABLE_GROUP; i++)
        image_row_16(&io->dst, y)[first + i] =
            separable_finish(averages, i, channels, own[i], filter->amount);
}

/* Sums of doubles round to the same float wherever the image is flat. */
PIXEL_FN void separable_float_down_at(const NodeIo *io, const Separable *filter, int group, int y)
{
    Shape shape = io->src.shape;
    int radius = filter->radius, channels = shape.channels, first = group * SEPARABLE_FLOAT_GROUP;
    const double *weights = (const double *)(io->tables + filter->weights);
    double sums[SEPARABLE_FLOAT_GROUP] = {0};
    for (int k = 0; k <= 2 * radius; k++) {
        const float *row = image_row_float(&io->src, clamp_i32(y + k - radius, 0, shape.height - 1)) + first;
        for (int i = 0; i < SEPARABLE_FLOAT_GROUP; i++)
            sums[i] += weights[k] * row[i];
    }
    float *out = (float *)separable_row(io, radius, y) + radius * channels;
    for (int i = 0, length = shape.width * channels; i < SEPARABLE_FLOAT_GROUP && first + i < length; i++) {
        int at = first + i, before = at < channels ? radius : 0, after = at >= length - channels ? radius : 0;
        for (int k = -before; k <= after; k++)
            out[at + k * channels] = (float)sums[i];
    }
}

PIXEL_FN void separable_float_across_at(const NodeIo *io, const Separable *filter, int group, int y)
{
    int first = group * SEPARABLE_FLOAT_GROUP;
    const double *weights = (const double *)(io->tables + filter->weights);
    const float *row = (const float *)separable_row(io, filter->radius, y) + first;
    double sums[SEPARABLE_FLOAT_GROUP] = {0};
    for (int k = 0; k <= 2 * filter->radius; k++, row += io->src.shape.channels)
        for (int i = 0; i < SEPARABLE_FLOAT_GROUP; i++)
            sums[i] += weights[k] * row[i];
    for (int i = 0; i < SEPARABLE_FLOAT_GROUP; i++)
        image_row_float(&io->dst, y)[first + i] = (float)sums[i];
}

DECLARE_KERNEL(separable_16);

/* Fills in the weights: a bell, which is flat if `sigma` is infinite. */
EXTERN_C Status separable_16_append(Cursor *cursor, Separable filter, double sigma, Error *err);

#endif
