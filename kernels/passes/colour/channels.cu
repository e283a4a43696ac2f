#include "kernels/cuda/each.cuh"
#include "kernels/passes/colour/channels.h"

void channels_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    launch_each_pixel<Channels, channels_at>(io, params, stream);
}
