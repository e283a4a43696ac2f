/* Reads an array of numbers as it lies in an upload, in any byte order and memory order, into an image. */
#ifndef KERNELS_PASSES_LAYOUT_ARRAY_H
#define KERNELS_PASSES_LAYOUT_ARRAY_H

#include <math.h>
#include <string.h>

#include "kernels/passes/colour/ramp.h"

/* The low bits are the base-2 logarithm of a number's bytes. */
enum { NUMBER_SIZE_MASK = 7, NUMBER_SIGNED = 8, NUMBER_FLOAT = 16 };
typedef enum {
    NUMBER_U8,
    NUMBER_U16,
    NUMBER_U32,
    NUMBER_U64,
    NUMBER_I8 = NUMBER_SIGNED,
    NUMBER_I16,
    NUMBER_I32,
    NUMBER_I64,
    NUMBER_F16 = NUMBER_FLOAT + 1,
    NUMBER_F32,
    NUMBER_F64,
    NUMBER_F80, /* x86's long double, padded to 16 bytes */
} NumberType;

typedef struct {
    NumberType type;
    bool is_big_endian;
    size_t x_bytes, y_bytes, channel_bytes; /* from a number to the next along each axis */
    bool blanks_no_data;                    /* infinities and the like become black, as NaN always does */
} ArrayLayout;

PIXEL_FN int number_bytes(NumberType type)
{
    return 1 << (type & NUMBER_SIZE_MASK);
}

PIXEL_FN bool number_is_float(NumberType type)
{
    return type >= NUMBER_F16;
}

/* No real data fills the range of such a type, so black and white depend on the numbers. */
PIXEL_FN bool number_needs_census(NumberType type)
{
    return number_is_float(type) || number_bytes(type) > 2;
}

/* Not NaN, an infinity, or one of the near-infinite values that stand for "no data" in maps. */
PIXEL_FN bool number_is_data(double value)
{
    return fabs(value) < 1e30;
}

/* IEEE 754's binary16. Every operation is exact. */
PIXEL_FN double number_of_half(uint32_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    int64_t scaled = (int64_t)(exponent ? 1024 + fraction : fraction) << max_i32(exponent, 1);
    double size = exponent < 31 ? (double)scaled / (1 << 25) : fraction ? (double)NAN : (double)INFINITY;
    return bits >> 15 ? -size : size;
}

/* Bytes `first` to `first + count - 1`, counted from the least significant, of a number at any alignment. */
PIXEL_FN uint64_t number_bits(const uint8_t *at, const ArrayLayout *layout, int first, int count)
{
    int last = layout->is_big_endian ? number_bytes(layout->type) - 1 : 0;
    uint64_t bits = 0;
    for (int i = 0; i < count; i++)
        bits |= (uint64_t)at[last ^ (first + i)] << 8 * i;
    return bits;
}

PIXEL_FN double float_at(const uint8_t *at, const ArrayLayout *layout)
{
    if (layout->type == NUMBER_F16)
        return number_of_half((uint32_t)number_bits(at, layout, 0, 2));
    if (layout->type == NUMBER_F32) {
        uint32_t bits = (uint32_t)number_bits(at, layout, 0, 4);
        float real;
        memcpy(&real, &bits, sizeof real);
        return real;
    }
    uint64_t bits = number_bits(at, layout, 0, 8);
    double real;
    memcpy(&real, &bits, sizeof real);
    if (layout->type == NUMBER_F64)
        return real;
    /* The 64 bits have 63 after the point, and the exponent's bias is 16383. */
    int top = (int)number_bits(at, layout, 8, 2), exponent = top & 0x7fff;
    real = exponent == 0x7fff && bits << 1 ? (double)NAN : ldexp((double)bits, exponent - 16383 - 63);
    return top >> 15 ? -real : real;
}

PIXEL_FN double array_number(const uint8_t *data, const ArrayLayout *layout, int x, int y, int channel)
{
    const uint8_t *at = data + x * layout->x_bytes + y * layout->y_bytes + channel * layout->channel_bytes;
    if (number_is_float(layout->type))
        return float_at(at, layout);
    int size = number_bytes(layout->type);
    uint64_t bits = size == 1   ? at[0]
                    : size == 2 ? number_bits(at, layout, 0, 2)
                    : size == 4 ? number_bits(at, layout, 0, 4)
                                : number_bits(at, layout, 0, 8);
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return layout->type < NUMBER_I8 ? (double)bits : (double)(int64_t)((bits ^ sign) - sign);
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
        bool is_blank = array->layout.blanks_no_data && !number_is_data(number);
        line_store(&io->dst, x * channels + c, y, c < colours ? array->colour : array->alpha,
                   is_blank ? (double)NAN : number);
    }
}

DECLARE_KERNEL(array);

#endif
