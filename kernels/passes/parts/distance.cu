#include "kernels/cuda/each.cuh"
#include "kernels/passes/parts/distance.h"

void distance_on_device(const NodeIo *io, const void *, Stream *stream)
{
    Shape shape = io->src.shape;
    DistancePlanes planes = distance_planes(io);
    launch_each<DistancePlanes, distance_across_at>(io, &planes, div_up(shape.width, DISTANCE_BAND),
                                                    shape.height, stream);
    launch_each<DistancePlanes, distance_down_at>(io, &planes, shape.width,
                                                  div_up(shape.height, DISTANCE_BAND), stream);
}
