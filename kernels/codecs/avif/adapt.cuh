/* Turns a tile's symbols into intervals on a GPU. They are sorted by CDF, and a warp follows each CDF through
 * the tile. */
#ifndef KERNELS_CODECS_AVIF_ADAPT_CUH
#define KERNELS_CODECS_AVIF_ADAPT_CUH

#include "kernels/codecs/avif/tile.h"

static __device__ __forceinline__ int earlier_lanes(unsigned lanes)
{
    return __popc(lanes & ((1u << threadIdx.x) - 1));
}

/* An interval gets one past the last. */
static __device__ __forceinline__ int key_of(Token token)
{
    return token & IS_SYMBOL ? token_key(token) : (int)CDF_KEYS;
}

/* Has the whole warp visit each 32 tokens in turn, with their places. Those past the end are intervals. */
template <typename Visit>
static __device__ __forceinline__ void visit_tokens(const Token *tokens, int first, int end, Visit visit)
{
    enum { LOADS_AT_ONCE = 8 };
    for (; first < end; first += LOADS_AT_ONCE * WARP_LANES) {
        Token loaded[LOADS_AT_ONCE];
#pragma unroll
        for (int i = 0, at = first + threadIdx.x; i < LOADS_AT_ONCE; i++, at += WARP_LANES)
            loaded[i] = at < end ? tokens[at] : 0;
#pragma unroll
        for (int i = 0; i < LOADS_AT_ONCE; i++)
            visit(loaded[i], first + i * WARP_LANES + threadIdx.x);
    }
}

/* A warp's counting sort of a chunk. A sorted symbol has its place among the tokens instead of its CDF's. */
static __global__ void __launch_bounds__(WARP_LANES) av1_sort_kernel(TileScratch scratch, int units)
{
    __shared__ int next[CDF_KEYS + 1];
    ASSUME(blockDim.x == WARP_LANES);
    int count = tokens_to_code(&scratch, units), length = div_up(count, CHUNKS);
    int first = min_i32(blockIdx.x * length, count), end = min_i32(first + length, count);
    FOR_LANES (key, CDF_KEYS + 1)
        next[key] = 0;
    __syncwarp();
    visit_tokens(scratch.tokens, first, end,
                 [&](Token token, uint32_t) { atomicAdd(&next[key_of(token)], 1); });
    __syncwarp();
    int sum = first;
    FOR_LANES (key, warp_whole_rounds(CDF_KEYS + 1)) {
        int start = team_running_sum(&sum, key < CDF_KEYS ? next[key] : 0);
        if (key <= CDF_KEYS)
            scratch.starts[blockIdx.x * (CDF_KEYS + 1) + key] = next[key] = start;
    }
    visit_tokens(scratch.tokens, first, end, [&](Token token, uint32_t place) {
        int key = key_of(token);
        unsigned peers = __match_any_sync(ALL_LANES, key);
        __syncwarp();
        int start = next[key];
        __syncwarp();
        if (!earlier_lanes(peers))
            next[key] = start + __popc(peers);
        if (key < CDF_KEYS)
            scratch.sorted[start + earlier_lanes(peers)] = place << SYMBOL_BITS | token % (1 << SYMBOL_BITS);
    });
}

/* A lane holds one chance of the CDF. */
struct Adapting {
    int chance, uses;
};

/* What a symbol does to a chance: a factor, and what is added if it rises. */
struct alignas(16) Step {
    int symbol, kept, rise;
};

/* The busiest CDF takes a tenth of all symbols, and the tile waits for it. Long rounds shorten that. */
enum { LONG_ROUND = 4 };

struct AdaptMemory {
    Step steps[LONG_ROUND * WARP_LANES];
    uint16_t before[LONG_ROUND * WARP_LANES][MAX_CHANCES + 1]; /* rows start in different banks */
};

/* Turns `count` sorted symbols, of which each lane brings up to EACH, into intervals. The lanes first take
 * their chances through all of them, and note those before each. */
template <int EACH>
static __device__ __forceinline__ void adapt_round(Adapting *cdf, AdaptMemory *memory, const uint32_t *sorted,
                                                   int count, Token *tokens)
{
    enum { AT_ONCE = EACH > 1 ? 16 : 8, WHOLE_BITS = 7, WHOLE = 1 << WHOLE_BITS };
    int lane = threadIdx.x;
#pragma unroll
    for (int i = 0, at = lane; i < EACH; i++, at += WARP_LANES) {
        bool adapts = at < count && token_adapts(sorted[i]);
        unsigned adapting = __ballot_sync(ALL_LANES, adapts);
        int part = adapts * WHOLE >> token_rate(sorted[i], cdf->uses + earlier_lanes(adapting));
        memory->steps[at] = {token_symbol(sorted[i]), WHOLE - part, part * CDF_ONE};
        cdf->uses += __popc(adapting);
    }
    __syncwarp();
#pragma unroll 1
    for (int first = 0; first < count; first += AT_ONCE) {
        Step steps[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            steps[i] = memory->steps[first + i];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            Step step = steps[i];
            if (lane < MAX_CHANCES)
                memory->before[first + i][lane] = (uint16_t)cdf->chance;
            cdf->chance =
                (cdf->chance * step.kept + (lane <= step.symbol ? step.rise : WHOLE - 1)) >> WHOLE_BITS;
        }
    }
    __syncwarp();
#pragma unroll
    for (int i = 0, at = lane; i < EACH; i++, at += WARP_LANES)
        if (at < count)
            tokens[sorted[i] >> SYMBOL_BITS] = token_interval(sorted[i], memory->before[at]);
}

/* Takes sorted symbols in rounds, while `least` are left. Returns where it stopped. */
template <int EACH>
static __device__ __forceinline__ int adapt_rounds(Adapting *cdf, AdaptMemory *memory,
                                                   const TileScratch &scratch, int first, int end, int least)
{
    uint32_t sorted[EACH], ahead[EACH];
    auto load_ahead = [&](int from) {
#pragma unroll
        for (int i = 0; i < EACH; i++)
            ahead[i] = scratch.sorted[min_i32(from + i * WARP_LANES + threadIdx.x, end - 1)];
    };
    if (end - first >= least)
        load_ahead(first);
    for (; end - first >= least; first += EACH * WARP_LANES) {
#pragma unroll
        for (int i = 0; i < EACH; i++)
            sorted[i] = ahead[i];
        load_ahead(first + EACH * WARP_LANES);
        adapt_round<EACH>(cdf, memory, sorted, min_i32(end - first, EACH * WARP_LANES), scratch.tokens);
    }
    return first;
}

static __global__ void __launch_bounds__(WARP_LANES)
    av1_adapt_kernel(TileScratch scratch, const Cdfs *defaults)
{
    __shared__ AdaptMemory memory;
    int lane = threadIdx.x;
    Adapting cdf = {-1, 0};
    for (int chunks = 0; chunks < CHUNKS; chunks += WARP_LANES) {
        const uint32_t *starts = scratch.starts + (chunks + lane) * (CDF_KEYS + 1) + blockIdx.x;
        int lane_first = starts[0], lane_end = starts[1];
        for (unsigned left = __ballot_sync(ALL_LANES, lane_first < lane_end); left; left &= left - 1) {
            int first = __shfl_sync(ALL_LANES, lane_first, __ffs(left) - 1);
            int end = __shfl_sync(ALL_LANES, lane_end, __ffs(left) - 1);
            if (cdf.chance < 0)
                cdf.chance =
                    default_chance(defaults, scratch.tokens[scratch.sorted[first] >> SYMBOL_BITS], lane);
            first = adapt_rounds<LONG_ROUND>(&cdf, &memory, scratch, first, end, 2 * WARP_LANES);
            adapt_rounds<1>(&cdf, &memory, scratch, first, end, 1);
        }
    }
}

#endif
