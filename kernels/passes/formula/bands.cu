#include "kernels/cuda/each.cuh"
#include "kernels/passes/formula/bands.h"

void bands_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    launch_each_pixel<Bands, bands_at>(io, params, stream);
}
