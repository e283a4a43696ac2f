#include "kernels/passes/compose/corners.h"

#include "kernels/passes/geometry/remap.h"

static void corners_on_host(const NodeIo *io, const void *params)
{
    int diameter = *(const int *)params;
    Shape shape = io->dst.shape;
    kernel_remap.on_host(io, &(Remap){.x_step = 1, .y_step = 1});
    for (int y = 0; y < shape.height; y++) {
        if (corners_offset(y, shape.height, diameter) <= 0)
            continue;
        uint8_t *row = image_row(&io->dst, y);
        for (int left = 0, right = shape.width - 1; left < diameter / 2; left++, right--) {
            rgba_store(row + left * shape.channels, shape.channels,
                       corners_pixel(diameter, &io->src, left, y));
            rgba_store(row + right * shape.channels, shape.channels,
                       corners_pixel(diameter, &io->src, right, y));
        }
    }
}

const Kernel kernel_corners = {"corners", STAGE_FILTER, corners_on_host, ON_DEVICE(corners_on_device)};

Status corners_append(Cursor *cursor, int diameter, Error *err)
{
    Node pass = {&kernel_corners, NODE_PARAMS(diameter), .out = cursor->out};
    pass.out.channels = shape_colours(cursor->out) + 1;
    pass.cost.work_ns = 1.0 * shape_pixels(pass.out) + 5.0 * diameter * diameter;
    return plan_append(cursor, &pass, err);
}
