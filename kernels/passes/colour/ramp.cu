#include "kernels/cuda/each.cuh"
#include "kernels/passes/colour/ramp.h"

void ramp_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    launch_each_pixel<Ramp, ramp_at>(io, params, stream);
}
