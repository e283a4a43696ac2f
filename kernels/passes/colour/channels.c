#include "kernels/passes/colour/channels.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED __attribute__((flatten)) static void channels_on_host(const NodeIo *io, const void *params)
{
    FOR_EACH_PIXEL(channels_at, Channels, io, params);
}

const Kernel kernel_channels = {"channels", STAGE_FILTER, channels_on_host, ON_DEVICE(channels_on_device)};
