#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/colour/gamut.h"

static __global__ void gamut_kernel(Image dst, Image src, const uint8_t *__restrict__ tables, Gamut gamut)
{
    PixelRun run;
    run.load(src);
    run.map([&](Rgba pixel) { return gamut_pixel(&gamut, tables, pixel); });
    run.store(dst);
}

void gamut_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Gamut *gamut = (const Gamut *)params;
    launch_runs(gamut_kernel, io->dst.shape, stream, io->dst, io->src, io->tables, *gamut);
}
