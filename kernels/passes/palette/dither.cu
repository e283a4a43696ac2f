/* A thread for each tile. */
#include "kernels/passes/palette/dither.h"

#include "kernels/cuda/launch.cuh"

enum { DITHER_THREADS = 128 };

static __global__ __launch_bounds__(DITHER_THREADS) void dither_kernel(Image src, Image dst, Dither dither,
                                                                       const Colormap *map)
{
    __shared__ ToneSearch search;
    for (int i = threadIdx.x; i < map->count; i += DITHER_THREADS)
        tone_search_set(&search, i, tone_of(map->colours[i]));
    __syncthreads();
    int tile = blockIdx.x * DITHER_THREADS + threadIdx.x, across = div_up(src.shape.width, DITHER_SIDE);
    int left = tile % across * DITHER_SIDE, top = tile / across * DITHER_SIDE;
    if (top < src.shape.height)
        dither_tile(&src, &dst, &dither, map, &search, nullptr, left, top);
}

void dither_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    int tiles = div_up(io->src.shape.width, DITHER_SIDE) * div_up(io->src.shape.height, DITHER_SIDE);
    launch(dither_kernel, div_up(tiles, DITHER_THREADS), DITHER_THREADS, 0, stream, io->src, io->dst,
           *(const Dither *)params, (const Colormap *)io->other.pixels);
}
