#include "kernels/cuda/each.cuh"
#include "kernels/passes/compose/unseen.h"

void unseen_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    launch_each<Unseen, unseen_at>(io, params, unseen_words(io->dst.shape), io->dst.shape.height, stream);
}
