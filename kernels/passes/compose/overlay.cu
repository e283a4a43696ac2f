#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/compose/overlay.h"

struct OverlayPainter {
    Image src, mark;
    Overlay overlay;

    __device__ Rgba operator()(int x, int y) const
    {
        return overlay_pixel(&overlay, &src, &mark, x, y);
    }
};

void overlay_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Overlay *overlay = (const Overlay *)params;
    launch_paint(io->dst, stream, OverlayPainter{io->src, io->other, *overlay});
}
