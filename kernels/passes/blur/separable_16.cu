#include "kernels/cuda/each.cuh"
#include "kernels/passes/blur/separable_16.h"

void separable_16_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    Shape shape = io->src.shape;
    if (shape.sample == SAMPLE_F32) {
        launch_each<Separable, separable_float_down_at>(io, params, separable_groups(shape), shape.height,
                                                        stream);
        launch_each<Separable, separable_float_across_at>(io, params, separable_groups(shape), shape.height,
                                                          stream);
        return;
    }
    launch_each<Separable, separable_down_at>(io, params, separable_groups(shape), shape.height, stream);
    launch_each<Separable, separable_across_at>(io, params, separable_groups(shape), shape.height, stream);
}
