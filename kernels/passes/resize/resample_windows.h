/* The parameters of a resize, and where they put its windows of weights and its middle image. */
#ifndef KERNELS_PASSES_RESIZE_RESAMPLE_WINDOWS_H
#define KERNELS_PASSES_RESIZE_RESAMPLE_WINDOWS_H

#include "kernels/core/image.h"

/* The positive weights of a window sum to under 1.5, so a sum stays below 2^31 at these precisions. */
enum { RESAMPLE_MIN_BITS = 14, RESAMPLE_MAX_BITS = 22, RESAMPLE_GROUP = 4 };

typedef struct {
    bool copies; /* output i is input i; the tables say the same */
    int taps;    /* the length of every window: whole groups, padded with zero weights */
    int bits;    /* a window's weights sum to exactly 2^bits; RESAMPLE_MIN_BITS with alpha */
    int stride;  /* no window starts more than n * stride / 256 + RESAMPLE_GROUP after the nth before it */
    uint32_t starts;  /* offset of an int32_t per output; they never decrease */
    uint32_t weights; /* offset of `taps` int16_t per output */
} ResampleAxis;

/* Windows across start on a group and end within the group of the last pixel. Windows down count from
 * first_row, and their padding may pass the last row. */
typedef struct {
    ResampleAxis across, down;
    int first_row, row_count; /* the source rows that matter */
} Resample;

PIXEL_FN int resample_start(const ResampleAxis *axis, const uint8_t *tables, int output)
{
    return ((const int32_t *)(tables + axis->starts))[output];
}

PIXEL_FN const int16_t *resample_weights(const ResampleAxis *axis, const uint8_t *tables, int output)
{
    return (const int16_t *)(tables + axis->weights) + (size_t)output * axis->taps;
}

PIXEL_FN Image resample_source(const Resample *resample, Image src)
{
    src.pixels = image_row(&src, resample->first_row);
    src.shape.height = resample->row_count;
    return src;
}

/* The image between the two directions, with samples of `sample_bytes`. */
PIXEL_FN Image resample_middle(const Resample *resample, void *scratch, Shape out, int sample_bytes)
{
    Shape shape = {out.width, resample->row_count, out.channels};
    Image middle = image_at(scratch, shape);
    middle.stride = align_up((size_t)shape_row_bytes(shape) * sample_bytes, IMAGE_ROW_ALIGN);
    return middle;
}

#endif
