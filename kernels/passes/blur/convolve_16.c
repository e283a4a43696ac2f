#include "kernels/passes/blur/convolve_16.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void convolve_16_on_host(const NodeIo *io, const void *params)
{
    Shape shape = io->src.shape;
    if (shape.sample == SAMPLE_F32)
        FOR_EACH(convolve_float_at, Convolve16, io, params, shape.width * shape.channels, shape.height);
    else
        FOR_EACH_PIXEL(convolve_16_at, Convolve16, io, params);
}

const Kernel kernel_convolve_16 = {"convolve-16", STAGE_FILTER, convolve_16_on_host,
                                   ON_DEVICE(convolve_16_on_device)};

Status convolve_16_append(Cursor *cursor, Convolve16 convolve, const double *weights, double divisor,
                          double offset, Error *err)
{
    int count = convolve.size * convolve.size;
    if (plan_add_table(cursor, (count + 1) * sizeof(int64_t), &convolve.weights, err))
        return err->status;
    double total = 0;
    uint8_t *table = plan_table(cursor, convolve.weights);
    for (int i = 0; i < count; i++)
        if (cursor->out.sample == SAMPLE_F32)
            ((double *)table)[i] = weights[i] / divisor;
        else
            ((int64_t *)table)[i] = weight_16_take(&total, weights[i] / divisor);
    ((double *)table)[count] = offset;
    convolve.bias = llround(ldexp(offset, WEIGHT_16_BITS));
    Node pass = {&kernel_convolve_16, NODE_PARAMS(convolve), .out = cursor->out,
                 .cost.work_ns =
                     (5 + 1.2 * count) * cursor->out.channels * (double)shape_pixels(cursor->out)};
    return plan_append(cursor, &pass, err);
}
