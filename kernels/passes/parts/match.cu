#include "kernels/cuda/launch.cuh"
#include "kernels/passes/parts/match.h"

enum { THREADS = 1024, PATCHES_AT_ONCE = THREADS / PATCH_SIDE };

/* Neighbouring lanes take a patch's columns. Every lane of the warp must call, with or without a patch. */
static __device__ void cast_vote(const View &view, int index, float vote[VOTE_COUNT])
{
    const Patch *patch = view.patches + index;
    bool is_held = index < view.patch_count && view_holds(&view, patch);
    int column = threadIdx.x % PATCH_SIDE;
    float sums[SUM_COUNT] = {};
    if (is_held) {
        float base = view_value(&view, patch->left, patch->top);
#pragma unroll 4
        for (int row = 0; row < PATCH_SIDE; row++)
            sums_add(sums, patch, row * PATCH_SIDE + column,
                     view_value(&view, patch->left + column, patch->top + row), base);
    }
#pragma unroll
    for (int half = PATCH_SIDE / 2; half; half /= 2)
#pragma unroll
        for (int i = 0; i < SUM_COUNT; i++)
            sums[i] += __shfl_xor_sync(ALL_LANES, sums[i], half);
    if (column)
        return;
    if (is_held)
        patch_vote(&view, patch, sums, vote);
    else
        memset(vote, 0, VOTE_COUNT * sizeof *vote);
}

/* A block makes one whole descent. */
static __global__ void __launch_bounds__(THREADS)
    descend_kernel(Matching matching, const Guesses *guesses, uint8_t *levels, const Patch *patches,
                   Match *matches)
{
    __shared__ Descent descent;
    __shared__ float votes[PATCHES_MOST][VOTE_COUNT], totals[VOTE_COUNT];
    if (threadIdx.x == 0)
        descent = descent_start(&matching, guesses, blockIdx.x);
    __syncthreads();
    while (descent.phase != DESCENT_OVER) {
        View view = descent_view(&descent, &matching, levels, patches);
        for (int first = 0; first < view.patch_count; first += PATCHES_AT_ONCE) {
            int index = first + threadIdx.x / PATCH_SIDE;
            cast_vote(view, index, votes[index]);
        }
        __syncthreads();
        if (threadIdx.x < VOTE_COUNT) {
            float total = 0;
#pragma unroll 16
            for (int i = 0; i < view.patch_count; i++)
                total += votes[i][threadIdx.x];
            totals[threadIdx.x] = total;
        }
        __syncthreads();
        if (threadIdx.x == 0)
            descent_advance(&descent, &matching, totals);
        __syncthreads();
    }
    if (threadIdx.x == 0)
        matches[blockIdx.x] = descent.match;
}

static __global__ void choose_kernel(const Match *matches, Match *best)
{
    *best = match_best(matches);
}

void match_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    Match *matches = (Match *)io->scratch;
    launch(descend_kernel, MATCH_DESCENTS, THREADS, 0, stream, *(const Matching *)params,
           (const Guesses *)io->in[MATCH_IN_GUESSES].pixels, io->in[MATCH_IN_PYRAMIDS].pixels,
           (const Patch *)io->in[MATCH_IN_PATCHES].pixels, matches);
    launch(choose_kernel, 1, 1, 0, stream, matches, (Match *)io->dst.pixels);
}
