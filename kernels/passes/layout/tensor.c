#include "kernels/passes/layout/tensor.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED __attribute__((flatten)) static void tensor_on_host(const NodeIo *io, const void *params)
{
    FOR_EACH(tensor_at, Tensor, io, params, io->src.shape.width, io->src.shape.height);
}

const Kernel kernel_tensor = {"tensor", STAGE_ENCODE, tensor_on_host, ON_DEVICE(tensor_on_device)};

Status tensor_append(Cursor *cursor, const Tensor *tensor, Error *err)
{
    size_t count = shape_pixels(cursor->out) * cursor->out.channels;
    Node pass = {&kernel_tensor, NODE_PARAMS(*tensor),
                 .out_bytes = tensor->head_bytes + count * tensor_number_bytes(tensor, cursor->out.sample),
                 .cost.work_ns = 3.0 * (double)count};
    return plan_append(cursor, &pass, err);
}
