/* Reads an array of numbers as it lies in an upload, in any byte order and memory order, into an image. */
#ifndef KERNELS_PASSES_LAYOUT_ARRAY_H
#define KERNELS_PASSES_LAYOUT_ARRAY_H

#include <string.h>

#include "kernels/passes/colour/ramp.h"

typedef enum { NUMBER_U8, NUMBER_U16, NUMBER_I16, NUMBER_F32 } NumberType;

typedef struct {
    NumberType type;
    bool is_big_endian;
    size_t x_bytes, y_bytes, channel_bytes; /* from a number to the next along each axis */
} ArrayLayout;

PIXEL_FN int number_bytes(NumberType type)
{
    return type == NUMBER_U8 ? 1 : type == NUMBER_F32 ? 4 : 2;
}

/* `data` may have any alignment. */
PIXEL_FN double array_number(const uint8_t *data, const ArrayLayout *layout, int x, int y, int channel)
{
    const uint8_t *at = data + x * layout->x_bytes + y * layout->y_bytes + channel * layout->channel_bytes;
    if (layout->type == NUMBER_U8)
        return at[0];
    int last = layout->is_big_endian ? number_bytes(layout->type) - 1 : 0;
    uint32_t bits = at[last] | at[last ^ 1] << 8;
    if (layout->type != NUMBER_F32)
        return layout->type == NUMBER_I16 ? (int16_t)bits : (int)bits;
    bits |= at[last ^ 2] << 16 | (uint32_t)at[last ^ 3] << 24;
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

typedef struct {
    ArrayLayout layout;
    Line colour, alpha;
} Array;

PIXEL_FN void array_at(const NodeIo *io, const Array *array, int x, int y)
{
    int channels = io->dst.shape.channels, colours = channels - shape_has_alpha(io->dst.shape);
    for (int c = 0; c < channels; c++) {
        double number = array_number(io->src.pixels, &array->layout, x, y, c);
        sample_store(&io->dst, x * channels + c, y,
                     line_level(c < colours ? array->colour : array->alpha, number));
    }
}

DECLARE_KERNEL(array);

#endif
