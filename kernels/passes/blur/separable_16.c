#include "kernels/passes/blur/separable_16.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void separable_16_on_host(const NodeIo *io, const void *params)
{
    Shape shape = io->src.shape;
    if (shape.sample == SAMPLE_F32) {
        FOR_EACH(separable_float_down_at, Separable, io, params, separable_groups(shape), shape.height);
        FOR_EACH(separable_float_across_at, Separable, io, params, separable_groups(shape), shape.height);
        return;
    }
    FOR_EACH(separable_down_at, Separable, io, params, separable_groups(shape), shape.height);
    FOR_EACH(separable_across_at, Separable, io, params, separable_groups(shape), shape.height);
}

const Kernel kernel_separable_16 = {"separable-16", STAGE_FILTER, separable_16_on_host,
                                    ON_DEVICE(separable_16_on_device)};

static double bell(int distance, double sigma)
{
    return exp(-distance * distance / (2 * sigma * sigma));
}

Status separable_16_append(Cursor *cursor, Separable filter, double sigma, Error *err)
{
    int radius = filter.radius, taps = 2 * radius + 1;
    if (plan_add_table(cursor, taps * sizeof(double), &filter.weights, err))
        return err->status;
    uint8_t *weights = plan_table(cursor, filter.weights);
    double sum = 0, total = 0;
    for (int k = 0; k < taps; k++)
        sum += bell(k - radius, sigma);
    for (int k = 0; k < taps; k++)
        if (cursor->out.sample == SAMPLE_F32)
            ((double *)weights)[k] = bell(k - radius, sigma) / sum;
        else
            ((uint32_t *)weights)[k] = (uint32_t)weight_16_take(&total, bell(k - radius, sigma) / sum);
    Shape shape = cursor->out;
    filter.has_one_tap = shape.sample == SAMPLE_U16 && ((uint32_t *)weights)[radius] == 1 << WEIGHT_16_BITS;
    double samples = (double)(shape_bytes(shape) >> shape.sample);
    Cost cost = {(8 + (shape_has_alpha(shape) ? 1.5 : 0.7) * taps) * samples,
                 separable_scratch_bytes(shape, radius)};
    return plan_append(cursor, &(Node){&kernel_separable_16, NODE_PARAMS(filter), .out = shape, .cost = cost},
                       err);
}
