#include "kernels/passes/compose/overlay.h"

#include "kernels/passes/geometry/remap.h"

static void overlay_on_host(const NodeIo *io, const void *params)
{
    const Overlay *overlay = params;
    kernel_remap.on_host(io, &(Remap){.x_step = 1, .y_step = 1});
    Region region = overlay->region;
    int channels = io->dst.shape.channels;
    for (int y = region.y; y < region.y + region.height; y++)
        for (int x = region.x; x < region.x + region.width; x++)
            rgba_store(image_row(&io->dst, y) + x * channels, channels,
                       overlay_pixel(overlay, &io->src, &io->other, x, y));
}

const Kernel kernel_overlay = {"overlay", STAGE_FILTER, overlay_on_host, ON_DEVICE(overlay_on_device)};

Status overlay_append_blend(Cursor *cursor, const Cursor *mark, Overlay overlay, int colours, Error *err)
{
    Node pass = {&kernel_overlay, NODE_PARAMS(overlay), .in[1] = mark->image,
                 .out = shape_with_colours(cursor->out, colours),
                 .cost.work_ns = 1.0 * shape_pixels(cursor->out) + 10.0 * shape_pixels(mark->out)};
    return plan_append(cursor, &pass, err);
}
