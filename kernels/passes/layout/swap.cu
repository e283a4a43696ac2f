#include "kernels/cuda/each.cuh"
#include "kernels/passes/layout/swap.h"

void swap_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    launch_each<Swap, swap_at>(io, params, ((const Swap *)params)->words, io->dst.shape.height, stream);
}
