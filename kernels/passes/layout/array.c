#include "kernels/passes/layout/array.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED __attribute__((flatten)) static void array_on_host(const NodeIo *io, const void *params)
{
    FOR_EACH_PIXEL(array_at, Array, io, params);
}

const Kernel kernel_array = {"array", STAGE_DECODE, array_on_host, ON_DEVICE(array_on_device)};
