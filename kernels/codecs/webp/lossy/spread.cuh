/* transform() and quantise() for a block that is spread over half a warp, which is done sooner
 * than one thread is. A thread holds a sample, row by row, or a coefficient, in the order of writing. The
 * whole warp must call. Several blocks at once hide one another's waits. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_SPREAD_CUH
#define KERNELS_CODECS_WEBP_LOSSY_SPREAD_CUH

#include "kernels/codecs/webp/lossy/quantise.h"
#include "kernels/codecs/webp/lossy/transform.h"
#include "kernels/cuda/launch.cuh"

enum { HALF_WARP = WARP_LANES / 2 };

static __device__ __forceinline__ int place_in_half()
{
    return threadIdx.x % HALF_WARP;
}

static __device__ __forceinline__ int from_half(int value, int place)
{
    return __shfl_sync(ALL_LANES, value, place, HALF_WARP);
}

/* The first place in this half for which it holds, or -1. */
static __device__ __forceinline__ int first_in_half(bool holds)
{
    return __ffs(__ballot_sync(ALL_LANES, holds) >> (threadIdx.x & HALF_WARP) & 0xffff) - 1;
}

/* Each thread runs the butterfly on the values at four places, and keeps one of its results. */
template <Butterfly BUTTERFLY, int COUNT, typename PlaceOf>
static __device__ __forceinline__ void spread_butterfly(int (&values)[COUNT], PlaceOf place_of_input,
                                                        int kept)
{
    int four[COUNT][4];
#pragma unroll
    for (int i = 0; i < 4 * COUNT; i++)
        four[i / 4][i % 4] = from_half(values[i / 4], place_of_input(i % 4));
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        BUTTERFLY(four[i], 1);
        values[i] =
            pick(kept & 2, pick(kept & 1, four[i][3], four[i][2]), pick(kept & 1, four[i][1], four[i][0]));
    }
}

template <Butterfly BUTTERFLY, int COUNT>
static __device__ __forceinline__ void spread_forward(int (&values)[COUNT], int rounding, int shift)
{
    int own = place_in_half(), coefficient = zigzag(own);
    spread_butterfly<BUTTERFLY>(
        values, [=](int y) { return 4 * y + own % 4; }, own / 4);
    spread_butterfly<BUTTERFLY>(
        values, [=](int x) { return coefficient / 4 * 4 + x; }, coefficient % 4);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        values[i] = (values[i] + rounding) >> shift;
}

template <Butterfly BUTTERFLY>
static __device__ __forceinline__ int spread_inverse(int coefficient, int rounding, int shift)
{
    constexpr uint64_t positions = 0xfea9db83c7426510; /* the inverse of zigzag() */
    int own = place_in_half(), values[1] = {coefficient};
    spread_butterfly<BUTTERFLY>(
        values, [=](int y) { return (int)(positions >> 16 * y & 0xffff) >> own % 4 * 4 & 15; }, own / 4);
    spread_butterfly<BUTTERFLY>(
        values, [=](int x) { return own / 4 * 4 + x; }, own % 4);
    return (values[0] + rounding) >> shift;
}

/* For the thread's coefficient. */
struct SpreadQuantiser {
    int step, reciprocal, weight, price;
};

static __device__ __forceinline__ SpreadQuantiser spread_quantiser(const SearchSetup *setup, int kind,
                                                                   int segment)
{
    const KindSetup &of_kind = setup->kinds[kind];
    int own = place_in_half();
    return {of_kind.steps[own > 0][segment], of_kind.reciprocals[own > 0][segment],
            of_kind.weights[frequency_group(own)], setup->prices[segment]};
}

struct SpreadLevel {
    int level, score; /* the score is the block's */
    bool is_best_end; /* the gains up to here sum to the most, and to more than nothing */
};

template <int COUNT>
static __device__ __forceinline__ void
spread_quantise(const int (&values)[COUNT], const SpreadQuantiser &quantiser, SpreadLevel (&levels)[COUNT])
{
    Rounded sums[COUNT];
    int best[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        sums[i] = round_coefficient(values[i], quantiser.step, quantiser.reciprocal, quantiser.weight,
                                    quantiser.price);
#pragma unroll
    for (int by = 1; by < HALF_WARP; by *= 2) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            int earlier = __shfl_up_sync(ALL_LANES, sums[i].gain, by, HALF_WARP);
            best[i] = sums[i].gain += place_in_half() >= by ? earlier : 0;
            sums[i].energy += __shfl_xor_sync(ALL_LANES, sums[i].energy, by);
        }
    }
#pragma unroll
    for (int by = 1; by < HALF_WARP; by *= 2) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            best[i] = max(best[i], __shfl_xor_sync(ALL_LANES, best[i], by));
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        levels[i] = {sums[i].level, (sums[i].energy - max(best[i], 0)) >> SCORE_SHIFT,
                     best[i] > 0 && sums[i].gain == best[i]};
}

static __device__ __forceinline__ int spread_end(const SpreadLevel &level)
{
    return first_in_half(level.is_best_end) + 1;
}

#endif
