#include "kernels/passes/parts/distance.h"

#include "kernels/cpu/each.h"

static void distance_on_host(const NodeIo *io, const void *params)
{
    (void)params;
    Shape shape = io->src.shape;
    DistancePlanes planes = distance_planes(io);
    FOR_EACH(distance_across_at, DistancePlanes, io, &planes, div_up(shape.width, DISTANCE_BAND),
             shape.height);
    FOR_EACH(distance_down_at, DistancePlanes, io, &planes, shape.width, div_up(shape.height, DISTANCE_BAND));
}

const Kernel kernel_distance = {"distance", STAGE_FILTER, distance_on_host, ON_DEVICE(distance_on_device)};

Status distance_append(Cursor *cursor, Error *err)
{
    Shape in = cursor->out;
    Node pass = {&kernel_distance, .out = {in.width, in.height, 1, SAMPLE_F32},
                 .cost = {30.0 * shape_pixels(in), (sizeof(Site) + sizeof(uint16_t)) * shape_pixels(in)}};
    cursor->profile = (Bytes){0};
    return plan_append(cursor, &pass, err);
}
