/* Filling holes: a mask that is black only where the background reaches the image's border. */
#ifndef KERNELS_PASSES_MORPHOLOGY_HOLES_H
#define KERNELS_PASSES_MORPHOLOGY_HOLES_H

#include "kernels/passes/morphology/runs.h"
#include "kernels/program/builder.h"

PIXEL_FN bool run_touches_border(Shape shape, int first, int last, int y)
{
    return first == 0 || last == shape.width - 1 || y == 0 || y == shape.height - 1;
}

PIXEL_FN size_t holes_scratch_bytes(Shape shape)
{
    return max_size(runs_host_bytes(shape), runs_device_bytes(shape));
}

DECLARE_KERNEL(holes);

EXTERN_C Status holes_append(Cursor *cursor, Error *err);

#endif
