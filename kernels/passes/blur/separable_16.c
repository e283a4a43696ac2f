#include "kernels/passes/blur/separable_16.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void separable_16_on_host(const NodeIo *io, const void *params)
{
    Shape shape = io->src.shape;
    FOR_EACH(separable_down_at, Separable, io, params, separable_groups(shape), shape.height);
    FOR_EACH(separable_across_at, Separable, io, params, separable_groups(shape), shape.height);
}

const Kernel kernel_separable_16 = {"separable-16", STAGE_FILTER, separable_16_on_host,
                                    ON_DEVICE(separable_16_on_device)};
