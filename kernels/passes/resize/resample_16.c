#include "kernels/passes/resize/resample_16.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void resample_16_on_host(const NodeIo *io, const void *params)
{
    int rows = ((const Resample *)params)->row_count;
    if (io->src.shape.sample == SAMPLE_F32) {
        FOR_EACH(resample_float_across_at, Resample, io, params, io->dst.shape.width, rows);
        FOR_EACH_PIXEL(resample_float_down_at, Resample, io, params);
        return;
    }
    FOR_EACH(resample_16_across_at, Resample, io, params, io->dst.shape.width, rows);
    FOR_EACH_PIXEL(resample_16_down_at, Resample, io, params);
}

const Kernel kernel_resample_16 = {"resample-16", STAGE_FILTER, resample_16_on_host,
                                   ON_DEVICE(resample_16_on_device)};
