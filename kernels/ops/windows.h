/* The windows and integer weights of a resample. */
#ifndef KERNELS_OPS_WINDOWS_H
#define KERNELS_OPS_WINDOWS_H

#include "kernels/passes/resize/resample.h"
#include "kernels/program/builder.h"

typedef enum { KERNEL_LANCZOS, KERNEL_CUBIC, KERNEL_LINEAR, KERNEL_NEAREST, KERNEL_AREA } ResizeKernel;

/* A side of `from` pixels is scaled to `scaled`, of which `count` are kept after skipping `skipped`.
 * Those two are whole numbers, but may be too large for an int. */
typedef struct {
    int from, count;
    double scaled, skipped;
} Scaling;

static inline Scaling scaling_whole(int from, int to)
{
    return (Scaling){.from = from, .count = to, .scaled = to};
}

Status windows_append(Scaling across, Scaling down, ResizeKernel kernel, Cursor *cursor, Error *err);

#endif
