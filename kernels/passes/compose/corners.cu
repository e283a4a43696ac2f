#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/compose/corners.h"

struct CornersPainter {
    Image src;
    int diameter;

    __device__ Rgba operator()(int x, int y) const
    {
        return corners_pixel(diameter, &src, x, y);
    }
};

void corners_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    launch_paint(io->dst, stream, CornersPainter{io->src, *(const int *)params});
}
