#include "kernels/cuda/each.cuh"
#include "kernels/passes/layout/array.h"

void array_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    launch_each_pixel<Array, array_at>(io, params, stream);
}
