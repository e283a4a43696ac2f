/* Plans a resample at any depth: its windows, their integer weights, and its kernel. */
#ifndef KERNELS_PASSES_RESIZE_SCALING_H
#define KERNELS_PASSES_RESIZE_SCALING_H

#include "kernels/program/builder.h"

typedef enum { KERNEL_LANCZOS, KERNEL_CUBIC, KERNEL_LINEAR, KERNEL_NEAREST, KERNEL_AREA } ResizeKernel;

/* A side of `from` pixels is scaled to `scaled`, of which `count` are kept after skipping `skipped`.
 * Those two are whole numbers, but may be too large for an int. */
typedef struct {
    int from, count;
    double scaled, skipped;
    bool is_aliased; /* the kernel does not widen for a reduction */
} Scaling;

static inline Scaling scaling_whole(int from, int to)
{
    return (Scaling){.from = from, .count = to, .scaled = to};
}

Status scaling_append(Cursor *cursor, Scaling across, Scaling down, ResizeKernel kernel, Error *err);

#endif
