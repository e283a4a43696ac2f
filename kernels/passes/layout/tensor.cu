#include "kernels/cuda/each.cuh"
#include "kernels/passes/layout/tensor.h"

void tensor_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    launch_each<Tensor, tensor_at>(io, params, io->src.shape.width, io->src.shape.height, stream);
}
