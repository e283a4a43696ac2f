/* Copies an image to host memory as rows without padding, for the formats that hold just that. */
#ifndef KERNELS_PASSES_LAYOUT_ROWS_H
#define KERNELS_PASSES_LAYOUT_ROWS_H

#include "kernels/program/builder.h"

PIXEL_FN size_t rows_bytes(Shape shape)
{
    return (size_t)shape_row_bytes(shape) * shape.height;
}

/* The parameter is a size_t: where in `dst` the rows start. */
EXTERN_C void rows_on_device(const NodeIo *io, const void *params, Stream *stream);

/* Leaves room before and after the rows, for a node that completes the file in place. */
EXTERN_C Status rows_append(Cursor *cursor, size_t head_bytes, size_t tail_bytes, Error *err);

#endif
