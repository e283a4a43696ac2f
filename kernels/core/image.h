/* An image of interleaved channels, and the small helpers that host and device code share. */
#ifndef KERNELS_CORE_IMAGE_H
#define KERNELS_CORE_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define PIXEL_FN static inline __host__ __device__
#else
#define PIXEL_FN static inline
#endif

enum {
    IMAGE_MAX_SIDE = 65535, /* fits any CUDA grid dimension, and keeps a row's bytes far inside an int */
    IMAGE_MAX_BANDS = 256,
    IMAGE_ROW_ALIGN = 16,
};

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

/* The value is the base-2 logarithm of a sample's bytes. */
typedef enum { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32 } SampleType;

/* 1 grey, 2 grey+alpha, 3 RGB, 4 RGBA; alpha is straight. A float image has no alpha: its channels are only
 * numbers. More than four are bands, which only `bands`, `project` and a step-less /v1/stats see. */
typedef struct {
    int width, height, channels;
    SampleType sample;
} Shape;

/* Rows start on 16-byte boundaries, so whole vectors may be read and written up to `stride`.
 * The padding holds anything, a previous caller's pixels included, and must never reach a result. */
typedef struct {
    uint8_t *pixels;
    size_t stride;
    Shape shape;
} Image;

PIXEL_FN int min_i32(int a, int b)
{
    return a < b ? a : b;
}

PIXEL_FN int max_i32(int a, int b)
{
    return a > b ? a : b;
}

PIXEL_FN int clamp_i32(int value, int low, int high)
{
    return min_i32(max_i32(value, low), high);
}

PIXEL_FN int div_up(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

PIXEL_FN size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

PIXEL_FN size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

PIXEL_FN size_t align_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

PIXEL_FN bool shape_has_alpha(Shape shape)
{
    return (shape.channels == 2 || shape.channels == 4) && shape.sample != SAMPLE_F32;
}

PIXEL_FN int shape_colours(Shape shape)
{
    return shape.sample == SAMPLE_F32 ? shape.channels : shape.channels < 3 ? 1 : 3;
}

PIXEL_FN Shape shape_with_colours(Shape shape, int colours)
{
    shape.channels = colours + shape_has_alpha(shape);
    return shape;
}

PIXEL_FN int shape_depth(Shape shape)
{
    return 8 << shape.sample;
}

PIXEL_FN size_t shape_pixels(Shape shape)
{
    return (size_t)shape.width * shape.height;
}

PIXEL_FN int shape_row_bytes(Shape shape)
{
    return shape.width * shape.channels << shape.sample;
}

PIXEL_FN size_t shape_stride(Shape shape)
{
    return align_up(shape_row_bytes(shape), IMAGE_ROW_ALIGN);
}

PIXEL_FN size_t shape_bytes(Shape shape)
{
    return shape_stride(shape) * shape.height;
}

PIXEL_FN Image image_at(void *memory, Shape shape)
{
    Image image = {(uint8_t *)memory, shape_stride(shape), shape};
    return image;
}

PIXEL_FN uint8_t *image_row(const Image *image, int y)
{
    return image->pixels + image->stride * y;
}

#endif
