#include "kernels/passes/layout/swap.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void swap_on_host(const NodeIo *io, const void *params)
{
    FOR_EACH(swap_at, Swap, io, params, ((const Swap *)params)->words, io->dst.shape.height);
}

const Kernel kernel_swap = {"swap", STAGE_FILTER, swap_on_host, ON_DEVICE(swap_on_device)};

void swap_in_place(const Image *image)
{
    swap_on_host(&(NodeIo){.src = *image, .dst = *image}, &(Swap){swap_words(image->shape)});
}
