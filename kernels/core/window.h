/* Costs of the CPU's sliding windows of rows (cpu/window.h), which planning has to know. */
#ifndef KERNELS_CORE_WINDOW_H
#define KERNELS_CORE_WINDOW_H

#include "kernels/core/image.h"

/* Loops may run this far past the end of a line, to finish a vector. */
enum { LINE_SLACK = 64 };

/* A row with `margin` more pixels on either side. */
PIXEL_FN size_t line_bytes(Shape shape, int margin, size_t sample_bytes)
{
    return align_up(((size_t)(shape.width + 2 * margin) * shape.channels + LINE_SLACK) * sample_bytes, 64);
}

PIXEL_FN size_t window_bytes(Shape shape, int rows, int margin, size_t sample_bytes)
{
    return min_i32(rows, shape.height) * line_bytes(shape, margin, sample_bytes);
}

/* The pixels that a window of this radius pays for. The CPU also works through the margins of each row, the
 * rest of its last vector, and the rows that fill the first window: most of the cost on a thin image. */
PIXEL_FN double window_pixels(Shape shape, int radius)
{
    return (double)(shape.width + 2 * radius + LINE_SLACK) * (shape.height + radius);
}

#endif
