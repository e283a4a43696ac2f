#include "kernels/cuda/each.cuh"
#include "kernels/passes/colour/ramp.h"

void ramp_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    if (ramp_has_floats(io))
        launch_each_pixel<Ramp, ramp_float_at>(io, params, stream);
    else
        launch_each_pixel<Ramp, ramp_at>(io, params, stream);
}
