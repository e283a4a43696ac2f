/* A warp spells each unit, first to count its tokens and then to write them. The symbols are sorted by CDF,
 * and a warp follows each CDF through the tile and turns its symbols into intervals. Then a thread codes each
 * piece of those. */
#include "kernels/codecs/avif/tile.h"

#include "kernels/cuda/block.cuh"

static __global__ void __launch_bounds__(WARP_LANES)
    av1_count_kernel(const __grid_constant__ Tile tile, TileScratch scratch)
{
    __shared__ SyntaxMemory memory;
    ASSUME(blockDim.x == WARP_LANES);
    UnitTally tally = spell_unit({&tile, &memory, true, nullptr, 0}, blockIdx.x);
    if (!threadIdx.x)
        scratch.tallies[blockIdx.x] = tally;
}

static __global__ void __launch_bounds__(WARP_LANES)
    av1_spell_kernel(const __grid_constant__ Tile tile, TileScratch scratch)
{
    __shared__ SyntaxMemory memory;
    ASSUME(blockDim.x == WARP_LANES);
    int end = 0, uncovered = 0;
#pragma unroll 4
    for (unsigned unit = threadIdx.x; unit <= blockIdx.x; unit += WARP_LANES) {
        end += scratch.tallies[unit].tokens;
        uncovered |= scratch.tallies[unit].uncovered;
    }
    UnitTally so_far = {team_sum(end), team_sum(uncovered)};
    if (blockIdx.x == gridDim.x - 1 && !threadIdx.x)
        scratch.tallies[gridDim.x] = so_far;
    if (so_far.tokens <= scratch.room)
        spell_unit(
            {&tile, &memory, false, scratch.tokens + so_far.tokens - scratch.tallies[blockIdx.x].tokens, 0},
            blockIdx.x);
}

/* None if the tile is left to the host. */
static __device__ __forceinline__ int tokens_to_code(const TileScratch &scratch, int units)
{
    int count = scratch.tallies[units].tokens;
    return count <= scratch.room ? count : 0;
}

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
    int count = tokens_to_code(scratch, units), length = div_up(count, CHUNKS);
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
struct __align__(16) Step
{
    int symbol, kept, rise;
};

/* The busiest CDF takes a tenth of all symbols, and the tile waits for it. Long rounds halve its time. */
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

enum { PIECES = 256, TOKENS_AT_ONCE = 8 };

/* Visits a thread's intervals from `first` to `end` or a little past it. It loads GROUPS of them ahead. */
template <int GROUPS, typename Visit>
static __device__ __forceinline__ void visit_piece(const Token *tokens, int first, int end, Visit visit)
{
    static_assert((GROUPS + 1) * TOKENS_AT_ONCE <= SPARE_TOKENS);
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
    uint32_t width = __float_as_uint((float)range), shifts = 0;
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

/* A piece must start with the range that the one before it ends with. It starts with a guess, and is coded
 * again whenever that end changes. Two ranges become one after some thousands of intervals, so a few rounds
 * settle all pieces; at worst each round settles one. */
static __global__ void __launch_bounds__(PIECES)
    av1_range_kernel(const __grid_constant__ Tile tile, TileScratch scratch, CodedTile *coded,
                     Word *host_words)
{
    __shared__ uint32_t ends[PIECES];
    int piece = threadIdx.x, count = tokens_to_code(scratch, tile_units(&tile));
    if (piece < SPARE_TOKENS) /* these leave the range as it is */
        scratch.tokens[count + piece] = interval_token(CDF_ONE, 0, 0);
    int length = div_up(count, PIECES * TOKENS_AT_ONCE) * TOKENS_AT_ONCE;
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
    unsigned long long *digits = (unsigned long long *)scratch.sorted; /* which is done with */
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

void av1_tiles_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Frames *frames = (const Frames *)params;
    Arena arena = {io->scratch, 0};
    TileScratch scratch = tile_scratch_take(&arena, frames->frames);
    for (const Frame *frame = frames->frames; frame < frames->frames + frames->count; frame++)
        for (int index = 0; index < frame_tiles(frame); index++) {
            Tile tile = tile_of(frame, index, (const Word *)io->src.pixels, io->tables);
            int units = tile_units(&tile);
            launch(av1_count_kernel, units, WARP_LANES, 0, stream, tile, scratch);
            launch(av1_spell_kernel, units, WARP_LANES, 0, stream, tile, scratch);
            launch(av1_sort_kernel, CHUNKS, WARP_LANES, 0, stream, scratch, units);
            launch(av1_adapt_kernel, CDF_KEYS, WARP_LANES, 0, stream, scratch, tile.cdfs);
            launch(av1_range_kernel, 1, PIECES, 0, stream, tile, scratch,
                   (CodedTile *)(io->dst.pixels + coded_tile_offset(frame, index)), (Word *)io->dst.pixels);
        }
}
