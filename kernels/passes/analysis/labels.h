/* Measures the pixels of each level of a grey image, at either depth. A result is a Label for each level. */
#ifndef KERNELS_PASSES_ANALYSIS_LABELS_H
#define KERNELS_PASSES_ANALYSIS_LABELS_H

#include "kernels/core/atomic.h"
#include "kernels/core/sample.h"
#include "kernels/passes/analysis/blobs.h"
#include "kernels/program/builder.h"

/* Minima are kept with their bits inverted, so that every member starts at 0 and only grows. */
typedef struct {
    uint64_t sum_x, sum_y, squares[BLOB_SQUARES];
    uint32_t area, right, bottom;
    uint32_t not_left, not_first; /* the latter of the first pixel's place in reading order */
    uint32_t zero;                /* in place of padding, so that results compare as bytes */
} Label;

PIXEL_FN size_t labels_count(Shape shape)
{
    return (size_t)sample_white(shape.sample) + 1;
}

PIXEL_FN void label_add_run(Label *label, Shape shape, uint32_t first, uint32_t last, uint32_t y)
{
    BlobSquares squares = blob_run_squares(first, last, y);
    for (int i = 0; i < BLOB_SQUARES; i++)
        atomic_add_64(&label->squares[i], squares.sums[i]);
    atomic_add_64(&label->sum_x, blob_run_sum(first, last));
    atomic_add_64(&label->sum_y, (uint64_t)y * (last - first + 1));
    atomic_add_32(&label->area, last - first + 1);
    atomic_max_32(&label->right, last);
    atomic_max_32(&label->bottom, y);
    atomic_max_32(&label->not_left, ~first);
    atomic_max_32(&label->not_first, ~(y * shape.width + first));
}

/* Adds the runs in one of a row's spans of `*span_pixels`. */
PIXEL_FN void labels_span_at(const NodeIo *io, const int *span_pixels, int span, int y)
{
    Shape shape = io->src.shape;
    int first = span * *span_pixels, end = min_i32(first + *span_pixels, shape.width);
    for (int x = first; x < end; x++) {
        int level = sample_load(&io->src, x * shape.channels, y);
        if (x + 1 < end && sample_load(&io->src, (x + 1) * shape.channels, y) == level)
            continue;
        label_add_run((Label *)io->dst.pixels + level, shape, first, x, y);
        first = x + 1;
    }
}

PIXEL_FN Blob label_as_blob(const Label *label, Shape shape)
{
    Blob blob = {label->sum_x,
                 label->sum_y,
                 label->area,
                 ~label->not_left,
                 ~label->not_first / shape.width,
                 label->right,
                 label->bottom,
                 0,
                 {{label->squares[BLOB_XX], label->squares[BLOB_XY], label->squares[BLOB_YY]}}};
    return blob;
}

DECLARE_KERNEL(labels);

EXTERN_C Status labels_append(Cursor *cursor, Error *err);

#endif
