#include "kernels/cuda/each.cuh"
#include "kernels/passes/layout/ycbcr.h"

void ycbcr_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    Shape shape = io->src.shape;
    launch_each<Ycbcr, ycbcr_at>(io, params, div_up(shape.width, 2), div_up(shape.height, 2), stream);
}
