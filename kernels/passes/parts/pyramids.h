/* The brightness of an image and of a part of its size, in 16 bits, and ever smaller copies of both. A level
 * is half as wide and high as the one below, less any odd row or column, and the top one is level `top`. */
#ifndef KERNELS_PASSES_PARTS_PYRAMIDS_H
#define KERNELS_PASSES_PARTS_PYRAMIDS_H

#include "kernels/core/bits.h"
#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

enum { PYRAMID_IMAGE, PYRAMID_PART, PYRAMID_COUNT };

typedef struct {
    int width, height, top;
} Pyramids;

PIXEL_FN Shape pyramid_shape(const Pyramids *pyramids, int level)
{
    Shape shape = {pyramids->width >> level, pyramids->height >> level, 1, SAMPLE_U16};
    return shape;
}

/* Of the levels below that one, which lie before it. */
PIXEL_FN size_t pyramids_bytes(const Pyramids *pyramids, int level)
{
    size_t size = 0;
    for (int i = 0; i < level; i++)
        size += PYRAMID_COUNT * shape_bytes(pyramid_shape(pyramids, i));
    return size;
}

PIXEL_FN Image pyramid_level(const Pyramids *pyramids, uint8_t *memory, int which, int level)
{
    Shape shape = pyramid_shape(pyramids, level);
    return image_at(memory + pyramids_bytes(pyramids, level) + which * shape_bytes(shape), shape);
}

/* What is transparent counts as black. */
PIXEL_FN uint16_t pyramid_brightness(const Image *image, int x, int y)
{
    Pixel pixel = pixel_load(image, x, y);
    uint32_t luma = image->shape.channels < 3 ? pixel.channel[0] : pixel_luma(pixel);
    uint32_t unit = image->shape.sample == SAMPLE_U8 ? WHITE_16 / 255 : 1;
    return (uint16_t)(shape_has_alpha(image->shape)
                          ? luma * unit * (pixel.channel[RGBA_ALPHA] * unit) / WHITE_16
                          : luma * unit);
}

/* A pixel of the next level weighs four columns, and four rows, as 1, 3, 3 and 1. Edges repeat. */
PIXEL_FN uint32_t pyramid_column(const Image *below, int x, int y)
{
    int last = below->shape.height - 1;
    return image_row_16(below, max_i32(2 * y - 1, 0))[x] + image_row_16(below, min_i32(2 * y + 2, last))[x] +
           3 * (image_row_16(below, 2 * y)[x] + image_row_16(below, 2 * y + 1)[x]);
}

PIXEL_FN uint16_t pyramid_halved(const Image *below, int x, int left, int right, int y)
{
    return (uint16_t)((pyramid_column(below, left, y) + pyramid_column(below, right, y) +
                       3 * (pyramid_column(below, 2 * x, y) + pyramid_column(below, 2 * x + 1, y)) + 32) /
                      64);
}

PIXEL_FN uint16_t pyramid_halved_anywhere(const Image *below, int x, int y)
{
    return pyramid_halved(below, x, max_i32(2 * x - 1, 0), min_i32(2 * x + 2, below->shape.width - 1), y);
}

DECLARE_KERNEL(pyramids);

/* Chooses the levels. The node writes plain bytes. */
EXTERN_C Status pyramids_append(Cursor *cursor, const Cursor *part, Pyramids *pyramids, Error *err);

#endif
