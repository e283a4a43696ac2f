/* Packs an image as a model's input: its channels first or last, as they are or as normalised floats. The
 * arithmetic is torchvision's ToTensor and Normalize, operation for operation. */
#ifndef KERNELS_PASSES_LAYOUT_TENSOR_H
#define KERNELS_PASSES_LAYOUT_TENSOR_H

#include <math.h>
#include <string.h>

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

typedef enum { TENSOR_OF_SAMPLES, TENSOR_OF_FLOAT32, TENSOR_OF_FLOAT16 } TensorType;

typedef struct {
    bool is_planar; /* (C, H, W) */
    TensorType type;
    float mean[4], std[4];
    size_t head_bytes; /* left free at the start of `dst`; a multiple of 4 */
} Tensor;

PIXEL_FN int tensor_number_bytes(const Tensor *tensor, SampleType sample)
{
    return tensor->type == TENSOR_OF_SAMPLES ? 1 << sample : tensor->type == TENSOR_OF_FLOAT32 ? 4 : 2;
}

/* IEEE 754's binary16, rounded to even, of any number but NaN. Its exponent's bias is 112 less than a
 * float's, its fraction 13 bits shorter, and below 2^-14 it counts in steps of 2^-24. */
PIXEL_FN uint16_t half_of_float(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    int size = (int)(bits & 0x7fffffff) - (112 << 23);
    int half = fabsf(number) < 0x1p-14F ? (int)rintf(fabsf(number) * 0x1p24F)
                                        : min_i32((size + 0xfff + (size >> 13 & 1)) >> 13, 0x7c00);
    return (uint16_t)((bits >> 16 & 0x8000) | half);
}

PIXEL_FN void tensor_at(const NodeIo *io, const Tensor *tensor, int x, int y)
{
    Shape shape = io->src.shape;
    size_t pixel = (size_t)y * shape.width + x;
    int size = tensor_number_bytes(tensor, shape.sample);
    uint8_t *numbers = io->dst.pixels + tensor->head_bytes;
    for (int c = 0; c < 4 && c < shape.channels; c++) {
        size_t at = tensor->is_planar ? c * shape_pixels(shape) + pixel : pixel * shape.channels + c;
        float number = sample_number(&io->src, x * shape.channels + c, y);
        if (tensor->type != TENSOR_OF_SAMPLES)
            number = (number / (float)sample_white(shape.sample) - tensor->mean[c]) / tensor->std[c];
        if (size == 4)
            ((float *)numbers)[at] = number;
        else if (size == 2)
            ((uint16_t *)numbers)[at] =
                tensor->type == TENSOR_OF_FLOAT16 ? half_of_float(number) : (uint16_t)number;
        else
            numbers[at] = (uint8_t)number;
    }
}

DECLARE_KERNEL(tensor);

EXTERN_C Status tensor_append(Cursor *cursor, const Tensor *tensor, Error *err);

#endif
