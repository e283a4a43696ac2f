#include "kernels/passes/blur/convolve_16.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void convolve_16_on_host(const NodeIo *io, const void *params)
{
    FOR_EACH_PIXEL(convolve_16_at, Convolve16, io, params);
}

const Kernel kernel_convolve_16 = {"convolve-16", STAGE_FILTER, convolve_16_on_host,
                                   ON_DEVICE(convolve_16_on_device)};
