/* Resizing 16-bit samples or floats, with the parameters and tables of resample.h. The image between the two
 * directions holds weighted samples, or floats. */
#ifndef KERNELS_PASSES_RESIZE_RESAMPLE_16_H
#define KERNELS_PASSES_RESIZE_RESAMPLE_16_H

#include "kernels/core/weighted_16.h"
#include "kernels/passes/resize/resample.h"

PIXEL_FN size_t resample_16_scratch_bytes(const Resample *resample, Shape out)
{
    return sizeof(uint32_t) * out.width * out.channels * resample->row_count;
}

PIXEL_FN uint32_t *resample_16_middle(const NodeIo *io, int x, int row)
{
    return (uint32_t *)io->scratch + ((size_t)row * io->dst.shape.width + x) * io->dst.shape.channels;
}

/* `row` counts from first_row. Both directions stop short of a window's padding that passes the image. */
PIXEL_FN void resample_16_across_at(const NodeIo *io, const Resample *resample, int x, int row)
{
    const ResampleAxis *axis = &resample->across;
    const int16_t *weights = resample_weights(axis, io->tables, x);
    const uint16_t *samples = image_row_16(&io->src, resample->first_row + row);
    int channels = io->src.shape.channels, start = resample_start(axis, io->tables, x);
    for (int c = 0, taps = min_i32(axis->taps, io->src.shape.width - start); c < channels; c++) {
        int64_t sum = 0;
        for (int k = 0; k < taps; k++)
            sum += (int64_t)weights[k] * weighted_16(samples, (start + k) * channels + c, channels);
        resample_16_middle(io, x, row)[c] = weighted_16_average(sum, axis->bits);
    }
}

PIXEL_FN void resample_16_down_at(const NodeIo *io, const Resample *resample, int x, int y)
{
    const ResampleAxis *axis = &resample->down;
    const int16_t *weights = resample_weights(axis, io->tables, y);
    int start = resample_start(axis, io->tables, y), taps = min_i32(axis->taps, resample->row_count - start);
    uint32_t averages[4] = {0};
    for (int c = 0; c < io->dst.shape.channels; c++) {
        int64_t sum = 0;
        for (int k = 0; k < taps; k++)
            sum += (int64_t)weights[k] * resample_16_middle(io, x, start + k)[c];
        averages[c] = weighted_16_average(sum, axis->bits);
    }
    weighted_16_store(&io->dst, x, y, averages, NULL);
}

/* The numbers lie `step` apart. The products are exact, and so is their sum where the image is flat. */
PIXEL_FN float resample_floats(const ResampleAxis *axis, const int16_t *weights, int taps,
                               const float *numbers, size_t step)
{
    double sum = 0;
    for (int k = 0; k < taps; k++)
        sum += (double)weights[k] * numbers[k * step];
    return finite_or_zero((float)(sum / (1 << axis->bits)));
}

PIXEL_FN void resample_float_across_at(const NodeIo *io, const Resample *resample, int x, int row)
{
    const ResampleAxis *axis = &resample->across;
    int channels = io->src.shape.channels, start = resample_start(axis, io->tables, x);
    const float *first = image_row_float(&io->src, resample->first_row + row) + start * channels;
    for (int c = 0, taps = min_i32(axis->taps, io->src.shape.width - start); c < channels; c++)
        ((float *)resample_16_middle(io, x, row))[c] =
            resample_floats(axis, resample_weights(axis, io->tables, x), taps, first + c, channels);
}

PIXEL_FN void resample_float_down_at(const NodeIo *io, const Resample *resample, int x, int y)
{
    const ResampleAxis *axis = &resample->down;
    int channels = io->src.shape.channels, start = resample_start(axis, io->tables, y);
    const float *first = (const float *)resample_16_middle(io, x, start);
    for (int c = 0, taps = min_i32(axis->taps, resample->row_count - start); c < channels; c++)
        image_row_float(&io->dst, y)[x * channels + c] =
            resample_floats(axis, resample_weights(axis, io->tables, y), taps, first + c,
                            (size_t)io->dst.shape.width * channels);
}

DECLARE_KERNEL(resample_16);

#endif
