/* Turns rows as they are stored into an upright image. The parameters are a Raster, whose bytes are `src`. */
#ifndef KERNELS_PASSES_LAYOUT_UNPACK_H
#define KERNELS_PASSES_LAYOUT_UNPACK_H

#include "kernels/core/raster.h"
#include "kernels/program/node.h"

/* A 16-bit sample moves as two channels of a byte each. */
PIXEL_FN Shape unpack_as_bytes(Shape shape)
{
    Shape bytes = {shape.width, shape.height, shape.channels << shape.sample, SAMPLE_U8};
    return bytes;
}

DECLARE_KERNEL(unpack);

#endif
