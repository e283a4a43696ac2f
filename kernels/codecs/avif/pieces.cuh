/* Runs the range coder over a tile's intervals on a GPU, with a thread for each piece of them. */
#ifndef KERNELS_CODECS_AVIF_PIECES_CUH
#define KERNELS_CODECS_AVIF_PIECES_CUH

#include "kernels/codecs/avif/tile.h"
#include "kernels/cuda/block.cuh"

enum { PIECES = 256, GROUP_TOKENS = 8 };

/* Visits a thread's intervals from `first` to `end`, in whole groups. It loads GROUPS of those ahead. */
template <int GROUPS, typename Visit>
static __device__ __forceinline__ void visit_piece(const Token *tokens, int first, int end, Visit visit)
{
    static_assert((GROUPS + 1) * GROUP_TOKENS <= SPARE_TOKENS);
    const uint4 *next = (const uint4 *)(tokens + first);
    uint4 ahead[2 * GROUPS];
#pragma unroll
    for (uint4 &four : ahead)
        four = __ldcg(next++);
    for (;;) {
#pragma unroll
        for (int i = 0; i < 2 * GROUPS; i++, first += 4) {
            if (i % 2 == 0 && first >= end)
                return;
            uint4 four = ahead[i];
            ahead[i] = __ldcg(next++);
            visit(four.x), visit(four.y), visit(four.z), visit(four.w);
        }
    }
}

/* A power of two with these bits as its mantissa. */
static __device__ __forceinline__ float with_mantissa(float power, uint32_t bits)
{
    return __uint_as_float(__float_as_uint(power) | bits);
}

/* Does to the range and the position what range_put() does, with half as long a chain of dependent
 * instructions. All of it is exact: a float's exponent is the shift, and floats from 2^23 up are whole
 * numbers. */
static __device__ __forceinline__ RangeCoder follow_range(uint32_t range, const Token *tokens, int first,
                                                          int end)
{
    constexpr float WHOLE = 0x1p23f, ONE = CDF_ONE;
    uint32_t width = __float_as_uint((float)range), shifts = 0; /* the first is a float's bits */
    visit_piece<4>(tokens, first, end, [&](Token interval) {
        float from = with_mantissa(0x1p14f, interval >> FROM_SHIFT) - 0x1p14f; /* both as parts of 1 */
        float past = with_mantissa(0x1p6f, interval & ((1 << FROM_SHIFT) - (1 << PAST_SHIFT))) - 0x1p6f;
        float least = with_mantissa(WHOLE, interval % (1 << PAST_SHIFT));
        float coarse = with_mantissa(ONE, width & 0x7F0000),
              all = with_mantissa(ONE, width & 0x7FFFFF) + WHOLE;
        float prev = fminf(all, __fmaf_rd(coarse, from, least + EC_MIN_PROB));
        width = __float_as_uint(prev - __fmaf_rd(coarse, past, least));
        shifts += (__float_as_uint(ONE) >> 23) - (width >> 23);
    });
    return {(uint32_t)with_mantissa(ONE, width & 0x7FFFFF), shifts, 0};
}

/* For the host to code them. */
static __device__ void copy_words(const Tile &tile, Word *to)
{
    for (int plane = 0; plane < tile.frame.plane_count; plane++) {
        size_t size_bytes =
            div_up(tile.cell_columns, UNIT_SPAN) * frame_unit_words(&tile.frame, plane) * sizeof(Word);
        for (int y = 0; y < tile.cell_rows; y += UNIT_SPAN) {
            const Word *from = unit_words(&tile, plane, 0, y);
            for (size_t i = threadIdx.x; i < size_bytes / sizeof(uint4); i += PIECES)
                ((uint4 *)(to + (from - tile.words)))[i] = ((const uint4 *)from)[i];
        }
    }
}

/* A piece must start with the range that the one before it ends with. It starts with a guess, and is
 * followed again whenever that end changes. Two ranges become one after some thousands of intervals, so a few
 * rounds settle all pieces; at worst each round settles one. */
static __global__ void __launch_bounds__(PIECES)
    av1_range_kernel(const __grid_constant__ Tile tile, TileScratch scratch, CodedTile *coded,
                     Word *host_words)
{
    __shared__ uint32_t ends[PIECES];
    int piece = threadIdx.x, count = tokens_to_code(&scratch, tile_units(&tile));
    if (piece < SPARE_TOKENS) /* these leave the range as it is */
        scratch.tokens[count + piece] = interval_token(CDF_ONE, 0, 0);
    int length = div_up(count, PIECES * GROUP_TOKENS) * GROUP_TOKENS;
    bool is_empty = piece * length >= count;
    int first = is_empty ? 0 : piece * length, end = is_empty ? 0 : min_i32(first + length, count);
    RangeCoder coder = range_start();
    uint32_t bits = 0;
    for (bool is_stale = true; __syncthreads_or(is_stale);) {
        if (is_stale) {
            RangeCoder last = follow_range(coder.range, scratch.tokens, first, end);
            ends[piece] = last.range;
            bits = last.position;
        }
        __syncthreads();
        is_stale = piece && !is_empty && coder.range != ends[piece - 1];
        coder.range = is_stale ? ends[piece - 1] : coder.range;
    }

    Scanned<uint32_t> scanned = block_scan(bits, Add());
    uint32_t last_position = coder.position + scanned.total;
    int digit_count = last_position / DIGIT_BITS + 1;
    bool fits = count && digit_count <= scratch.room / TOKENS_PER_DIGIT;
    if (!piece)
        *coded = {fits ? last_position : 0, !scratch.tallies[tile_units(&tile)].uncovered};
    if (!fits)
        return copy_words(tile, host_words);
    unsigned long long *digits = (unsigned long long *)scratch.sorted; /* no longer needed */
    for (int i = piece; i < digit_count; i += PIECES)
        digits[i] = 0;
    __syncthreads();
    coder.position += scanned.before;
    visit_piece<1>(scratch.tokens, first, end, [&](Token interval) {
        if (range_put(&coder, interval)) {
            atomicAdd(digits + coder.position / DIGIT_BITS - 1, (unsigned long long)coder.digit);
            coder.digit = 0;
        }
    });
    atomicAdd(digits + coder.position / DIGIT_BITS, (unsigned long long)coder.digit);
    __syncthreads();
#pragma unroll 8
    for (int i = piece; i < digit_count; i += PIECES)
        ((unsigned long long *)(coded + 1))[i] = __ldcg(digits + i);
}

#endif
