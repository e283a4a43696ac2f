#include "kernels/cuda/each.cuh"
#include "kernels/passes/blur/convolve_16.h"

void convolve_16_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    launch_each_pixel<Convolve16, convolve_16_at>(io, params, stream);
}
