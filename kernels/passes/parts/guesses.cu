#include "kernels/cuda/block.cuh"
#include "kernels/cuda/each.cuh"
#include "kernels/passes/parts/guesses.h"

enum { SCORE_THREADS = 128, SCORE_WARPS = SCORE_THREADS / WARP_LANES, CHOOSE_THREADS = 512 };

/* A warp scores one trial. */
static __global__ void score_kernel(Search search, uint8_t *scratch)
{
    int index = blockIdx.x * SCORE_WARPS + threadIdx.x / WARP_LANES, lane = threadIdx.x % WARP_LANES;
    if (index >= search_trials(&search))
        return;
    long long score = warp_total((long long)search_score(&search, scratch, index, lane, WARP_LANES), Add());
    if (lane == 0)
        search_scores(&search, scratch)[index] = search_favoured(&search, index, score);
}

/* Each thread reads only the keys that it wrote. */
static __global__ void choose_kernel(Search search, uint8_t *scratch, Guesses *guesses)
{
    const float *scores = search_scores(&search, scratch);
    unsigned long long *keys = (unsigned long long *)scratch, best = 0, key = ~0ULL;
    int trials = search_trials(&search);
    for (int i = threadIdx.x; i < trials; i += CHOOSE_THREADS)
        keys[i] = search_key(&search, scores, i);
    if (threadIdx.x == 0)
        *guesses = {};
    do {
        unsigned long long greatest = 0;
        for (int i = threadIdx.x; i < trials; i += CHOOSE_THREADS)
            greatest = keys[i] < key && keys[i] > greatest ? keys[i] : greatest;
        key = block_total(greatest, Greatest());
        best = best ? best : key;
    } while (__syncthreads_or(threadIdx.x == 0 && guesses_add(guesses, &search, scores, key, best)));
}

void guesses_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Search *search = (const Search *)params;
    Shape shape = search_shape(search);
    launch_each<Search, search_detail_at>(io, search, shape.width, PYRAMID_COUNT * shape.height, stream);
    launch_each<Search, search_turn_at>(io, search, shape.width, (2 * search->reach_turn + 1) * shape.height,
                                        stream);
    launch(score_kernel, div_up(search_trials(search), SCORE_WARPS), SCORE_THREADS, 0, stream, *search,
           io->scratch);
    launch(choose_kernel, 1, CHOOSE_THREADS, 0, stream, *search, io->scratch, (Guesses *)io->dst.pixels);
}
