#include "kernels/passes/colour/channels.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED __attribute__((flatten)) static void channels_on_host(const NodeIo *io, const void *params)
{
    FOR_EACH_PIXEL(channels_at, Channels, io, params);
}

const Kernel kernel_channels = {"channels", STAGE_FILTER, channels_on_host, ON_DEVICE(channels_on_device)};

Status channels_append(Cursor *cursor, Channels channels, Shape out, Error *err)
{
    double ns_per_pixel = channels.kind == CHANNELS_PICK ? 3 : 6;
    Node pass = {&kernel_channels, NODE_PARAMS(channels), .out = out,
                 .cost.work_ns = ns_per_pixel * shape_pixels(out)};
    cursor->profile = (Bytes){0};
    return plan_append(cursor, &pass, err);
}
