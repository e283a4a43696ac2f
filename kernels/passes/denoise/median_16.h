/* The median of a square of 16-bit samples, by selection networks alone. The parameter is an int, the size.
 */
#ifndef KERNELS_PASSES_DENOISE_MEDIAN_16_H
#define KERNELS_PASSES_DENOISE_MEDIAN_16_H

#include "kernels/core/window.h"
#include "kernels/passes/layout/unpack.h"

enum { MEDIAN_16_MAX_SIZE = 7 };

PIXEL_FN size_t median_16_scratch_bytes(int size, Shape shape)
{
    return window_bytes(shape, size + 1, size / 2, sizeof(uint16_t)) + line_bytes(shape, 0, sizeof(uint16_t));
}

DECLARE_KERNEL(median_16);

#endif
