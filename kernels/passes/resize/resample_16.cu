#include "kernels/cuda/each.cuh"
#include "kernels/passes/resize/resample_16.h"

void resample_16_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    int rows = ((const Resample *)params)->row_count;
    if (io->src.shape.sample == SAMPLE_F32) {
        launch_each<Resample, resample_float_across_at>(io, params, io->dst.shape.width, rows, stream);
        launch_each_pixel<Resample, resample_float_down_at>(io, params, stream);
        return;
    }
    launch_each<Resample, resample_16_across_at>(io, params, io->dst.shape.width, rows, stream);
    launch_each_pixel<Resample, resample_16_down_at>(io, params, stream);
}
