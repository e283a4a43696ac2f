/* Samples and pixels of any depth, for passes that are written once for all. */
#ifndef KERNELS_CORE_SAMPLE_H
#define KERNELS_CORE_SAMPLE_H

#include "kernels/core/luma.h"
#include "kernels/core/rgba.h"

enum { WHITE_16 = 65535 };

PIXEL_FN int sample_white(SampleType type)
{
    return type == SAMPLE_U8 ? 255 : type == SAMPLE_U16 ? WHITE_16 : 1;
}

/* A level stands for the number start + level * step. A step of 0 means that levels are the numbers. */
typedef struct {
    double start, step;
} Units;

/* For 8 and 16 bits. `index` counts samples along the row. */
PIXEL_FN int sample_load(const Image *image, int index, int y)
{
    const uint8_t *row = image_row(image, y);
    return image->shape.sample == SAMPLE_U16 ? ((const uint16_t *)row)[index] : row[index];
}

PIXEL_FN void sample_store(const Image *image, int index, int y, int value)
{
    uint8_t *row = image_row(image, y);
    if (image->shape.sample == SAMPLE_U16)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        row[index] = (uint8_t)value;
}

PIXEL_FN uint16_t *image_row_16(const Image *image, int y)
{
    return (uint16_t *)image_row(image, y);
}

PIXEL_FN float *image_row_float(const Image *image, int y)
{
    return (float *)image_row(image, y);
}

/* A sample of any type. */
PIXEL_FN float sample_number(const Image *image, int index, int y)
{
    return image->shape.sample == SAMPLE_F32 ? image_row_float(image, y)[index]
                                             : (float)sample_load(image, index, y);
}

/* What a float image holds of a result. The back ends give NaN different bits, so no image may have one. */
PIXEL_FN float finite_or_zero(float number)
{
    return number - number == 0 ? number : 0;
}

/* Red, green, blue and alpha in the image's own units. Grey fills all three colours. */
typedef struct {
    int channel[4];
} Pixel;

PIXEL_FN Pixel pixel_load(const Image *image, int x, int y)
{
    int channels = image->shape.channels, at = x * channels, first = sample_load(image, at, y);
    Pixel pixel = {{first, first, first, sample_white(image->shape.sample)}};
    if (channels >= 3) {
        pixel.channel[1] = sample_load(image, at + 1, y);
        pixel.channel[2] = sample_load(image, at + 2, y);
    }
    if (shape_has_alpha(image->shape))
        pixel.channel[RGBA_ALPHA] = sample_load(image, at + channels - 1, y);
    return pixel;
}

/* A grey image takes the red. */
PIXEL_FN void pixel_store(const Image *image, int x, int y, Pixel pixel)
{
    int channels = image->shape.channels, at = x * channels;
    sample_store(image, at, y, pixel.channel[0]);
    if (channels >= 3) {
        sample_store(image, at + 1, y, pixel.channel[1]);
        sample_store(image, at + 2, y, pixel.channel[2]);
    }
    if (shape_has_alpha(image->shape))
        sample_store(image, at + channels - 1, y, pixel.channel[RGBA_ALPHA]);
}

PIXEL_FN Pixel pixel_of_rgba(Rgba colour, SampleType type)
{
    int unit = sample_white(type) / 255;
    Pixel pixel = {{unit * rgba_channel(colour, 0), unit * rgba_channel(colour, 1),
                    unit * rgba_channel(colour, 2), unit * rgba_channel(colour, RGBA_ALPHA)}};
    return pixel;
}

/* The sum is at most 65535.5 * 2^15, which an int holds. */
PIXEL_FN int pixel_luma(Pixel pixel)
{
    return luma_of_rgb(pixel.channel[0], pixel.channel[1], pixel.channel[2]);
}

#endif
