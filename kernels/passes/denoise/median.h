/* The median of a square, on every channel: sorting networks for small sizes, histograms above. The
 * parameter is an int, the size. */
#ifndef KERNELS_PASSES_DENOISE_MEDIAN_H
#define KERNELS_PASSES_DENOISE_MEDIAN_H

#include "kernels/core/window.h"
#include "kernels/program/builder.h"

enum {
    MEDIAN_MAX_SIZE = 31,
    MEDIAN_MAX_NETWORK_SIZE = 5,
    MEDIAN_STRIP = 192, /* columns whose histograms the CPU keeps at a time */
    MEDIAN_HISTOGRAM_BYTES = (16 + 256) * sizeof(uint16_t),
};

PIXEL_FN size_t median_scratch_bytes(int size, Shape shape)
{
    if (size <= MEDIAN_MAX_NETWORK_SIZE)
        return window_bytes(shape, size + 1, size / 2, 1) + line_bytes(shape, 0, 1);
    return (size_t)(min_i32(shape.width, MEDIAN_STRIP) + size - 1) * MEDIAN_HISTOGRAM_BYTES;
}

DECLARE_KERNEL(median);

EXTERN_C Status median_append(Cursor *cursor, int size, Error *err);

#endif
