/* The length of the response of the luma to two 3x3 kernels; with the second all zero, the absolute
 * response to the first. The result is grey, and keeps any alpha. */
#ifndef KERNELS_PASSES_EDGE_GRADIENT_H
#define KERNELS_PASSES_EDGE_GRADIENT_H

#include <math.h>

#include "kernels/core/sample.h"
#include "kernels/core/window.h"
#include "kernels/program/builder.h"

/* Each kernel sums to 0, and its responses fit 13 bits and a sign. */
typedef struct {
    int8_t first[3][3], second[3][3];
} Gradient;

enum { GRADIENT_MAX_SQUARE = 255 * 255 };

PIXEL_FN int gradient_square(int first, int second)
{
    return min_i32(first * first + second * second, GRADIENT_MAX_SQUARE);
}

/* The nearest integer to the root is the largest r with r * (r - 1) < square. */
PIXEL_FN uint8_t gradient_root(uint16_t square)
{
    uint16_t root = 0;
    for (int bit = 7; bit >= 0; bit--) {
        uint16_t trial = (uint16_t)(root | 1 << bit);
        root = (uint16_t)(trial * (trial - 1)) < square ? trial : root;
    }
    return (uint8_t)root;
}

PIXEL_FN size_t gradient_scratch_bytes(Shape shape)
{
    shape.channels = 1;
    return 4 * line_bytes(shape, 1, 1);
}

/* Responses fit 21 bits, so their squares add exactly, and IEEE fixes the root's rounding. */
PIXEL_FN void gradient_16_at(const NodeIo *io, const Gradient *gradient, int x, int y)
{
    Shape shape = io->src.shape;
    int first = 0, second = 0;
    for (int j = 0; j < 3; j++) {
        for (int i = 0; i < 3; i++) {
            int near_x = clamp_i32(x + i - 1, 0, shape.width - 1);
            const uint16_t *near =
                image_row_16(&io->src, clamp_i32(y + j - 1, 0, shape.height - 1)) + near_x * shape.channels;
            int luma = shape.channels < 3 ? near[0] : luma_of_rgb(near[0], near[1], near[2]);
            first += gradient->first[j][i] * luma;
            second += gradient->second[j][i] * luma;
        }
    }
    Pixel pixel = pixel_load(&io->src, x, y);
    pixel.channel[0] = min_i32((int)(sqrt((double)first * first + (double)second * second) + 0.5), WHITE_16);
    pixel_store(&io->dst, x, y, pixel);
}

DECLARE_KERNEL(gradient);

EXTERN_C Status gradient_append(Cursor *cursor, const Gradient *gradient, Error *err);

#endif
