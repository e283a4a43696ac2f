#include "kernels/cuda/block.cuh"
#include "kernels/passes/parts/patches.h"

/* A block makes one patch, with a thread for each of its pixels. */
static __global__ void patches_kernel(Pyramids pyramids, uint8_t *levels, Patch *patches)
{
    __shared__ Patch patch;
    Image part = pyramid_level(&pyramids, levels, PYRAMID_PART, blockIdx.y);
    Cells cells = cells_of(part.shape);
    if ((int)blockIdx.x >= cells.count)
        return;
    unsigned long long own = cell_best_square(&part, &cells, blockIdx.x, threadIdx.x, PATCH_PIXELS);
    uint64_t square = block_total(own, Greatest());
    patch_sample(&patch, &part, square, threadIdx.x);
    __syncthreads();
    if (threadIdx.x == 0)
        patch_finish(&patch, square);
    __syncthreads();
    uint32_t *words = (uint32_t *)&patches[blockIdx.y * PATCHES_MOST + blockIdx.x];
    for (size_t i = threadIdx.x; i < sizeof patch / sizeof *words; i += PATCH_PIXELS)
        words[i] = ((const uint32_t *)&patch)[i];
}

void patches_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Pyramids *pyramids = (const Pyramids *)params;
    launch(patches_kernel, dim3(PATCHES_MOST, pyramids->top + 1), PATCH_PIXELS, 0, stream, *pyramids,
           io->src.pixels, (Patch *)io->dst.pixels);
}
