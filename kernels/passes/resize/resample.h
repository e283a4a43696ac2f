/* Resizing: each output is a weighted sum of a window of inputs, across first and then down.
 *
 * Opaque images are rounded and clamped to 8 bits between the two. With alpha the samples are
 * colour * alpha and 255 * alpha in 16 bits, so that faint pixels keep their colour exactly. */
#ifndef KERNELS_PASSES_RESIZE_RESAMPLE_H
#define KERNELS_PASSES_RESIZE_RESAMPLE_H

#include "kernels/passes/colour/ycbcr.h"
#include "kernels/passes/resize/resample_strips.h"

/* The middle image, then room for the CPU to stage one row of either image as int32_t; or a GPU's strips. */
PIXEL_FN size_t resample_scratch_bytes(const Resample *resample, Shape in, Shape out)
{
    size_t row_pixels = max_i32(in.width, out.width) + 2 * RESAMPLE_GROUP;
    size_t row_bytes = resample_middle(resample, NULL, out, 2).stride;
    Strips strips = strips_at(NULL, resample, out);
    return max_size(row_bytes * resample->row_count + row_pixels * in.channels * sizeof(int32_t),
                    strips_offset(&strips, 0, strips.count * STRIP_ROWS));
}

PIXEL_FN int resample_load(const uint8_t *pixel, int channels, int channel)
{
    if (channels % 2)
        return pixel[channel];
    return (channel == channels - 1 ? 255 : pixel[channel]) * pixel[channels - 1];
}

PIXEL_FN int resample_round(int sum, int bits, int channels)
{
    return min_i32(max_i32(sum + (1 << (bits - 1)), 0) >> bits, channels % 2 ? 255 : 255 * 255);
}

PIXEL_FN void resample_store(uint8_t *pixel, int channels, const int32_t *samples)
{
    if (channels % 2) {
        for (int c = 0; c < channels; c++)
            pixel[c] = (uint8_t)samples[c];
        return;
    }
    uint32_t alpha = samples[channels - 1];
    for (int c = 0; c < channels - 1; c++)
        pixel[c] = alpha ? (uint8_t)min_i32((samples[c] * 255u + alpha / 2) / alpha, 255) : 0;
    pixel[channels - 1] = (uint8_t)((alpha + 127) / 255);
}

DECLARE_KERNEL(resample);

/* Does the work of kernel_ycbcr too, so that the large image is never written. */
typedef struct {
    Resample resample;
    Ycbcr layout;
} ResampleYcbcr;

DECLARE_KERNEL(resample_ycbcr);

/* The loop for any CPU, which kernel_resample runs unless resample_avx2.h applies. */
EXTERN_C void cpu_resample_plain(const NodeIo *io, const Resample *resample);

#endif
