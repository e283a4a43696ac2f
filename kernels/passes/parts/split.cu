/* The host cannot know how many rounds a mask needs. The first few have a grid each, which does nothing once
 * no hill joins another, and one block then runs any that are left. */
#include "kernels/cuda/each.cuh"
#include "kernels/passes/parts/split.h"

enum { GRID_ROUNDS = 8, THREADS = 512, MOST_BLOCKS = 512 };

static __device__ void offer_saddles(const Hills &hills)
{
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < hills.counts->border_count;
         i += gridDim.x * THREADS)
        split_offer_saddles(&hills, hills.borders[i]);
}

static __device__ void join(const Hills &hills, uint32_t round)
{
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < hills.counts->peak_count;
         i += gridDim.x * THREADS)
        split_join(&hills, hills.peaks[i], round);
}

static __global__ void offer_saddles_kernel(Hills hills, uint32_t round)
{
    if (split_needs_round(&hills, round))
        offer_saddles(hills);
}

static __global__ void join_kernel(Hills hills, uint32_t round)
{
    if (split_needs_round(&hills, round))
        join(hills, round);
}

static __global__ void last_rounds_kernel(Hills hills, uint32_t first)
{
    for (uint32_t round = first; split_needs_round(&hills, round); round++) {
        offer_saddles(hills);
        __syncthreads();
        join(hills, round);
        __syncthreads();
    }
}

void split_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    Hills hills = hills_of(io, *(const float *)params);
    int blocks = (int)min_size(split_most_peaks(io->src.shape) / THREADS + 1, MOST_BLOCKS);
    /* A small image is quicker without the launches. */
    uint32_t grid_rounds = min_i32(blocks / 2, GRID_ROUNDS);
    stream_zero(stream, hills.counts, sizeof *hills.counts);
    launch_each_pixel<Hills, split_climb_at>(io, &hills, stream);
    launch_each_pixel<Hills, split_list_border_at>(io, &hills, stream);
    for (uint32_t round = 0; round < grid_rounds; round++) {
        launch(offer_saddles_kernel, blocks, THREADS, 0, stream, hills, round);
        launch(join_kernel, blocks, THREADS, 0, stream, hills, round);
    }
    launch(last_rounds_kernel, 1, THREADS, 0, stream, hills, grid_rounds);
    launch_each_pixel<Hills, split_cut_at>(io, &hills, stream);
    launch_each_pixel<Hills, split_climb_again_at>(io, &hills, stream);
    launch_each_pixel<Hills, split_connect_at>(io, &hills, stream);
    launch_each_pixel<Hills, split_sweep_at>(io, &hills, stream);
}
