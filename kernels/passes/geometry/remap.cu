#include "kernels/cuda/each.cuh"
#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/geometry/remap.h"

struct RemapPainter {
    Image src;
    Remap remap;

    __device__ Rgba operator()(int x, int y) const
    {
        return remap_pixel(&remap, &src, x, y);
    }
};

void remap_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Remap *remap = (const Remap *)params;
    if (io->dst.shape.sample != SAMPLE_U8)
        launch_each_pixel<Remap, remap_16_at>(io, remap, stream);
    else
        launch_paint(io->dst, stream, RemapPainter{io->src, *remap});
}
