#include "kernels/cuda/each.cuh"
#include "kernels/passes/blur/convolve_16.h"

void convolve_16_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    Shape shape = io->src.shape;
    if (shape.sample == SAMPLE_F32)
        launch_each<Convolve16, convolve_float_at>(io, params, shape.width * shape.channels, shape.height,
                                                   stream);
    else
        launch_each_pixel<Convolve16, convolve_16_at>(io, params, stream);
}
