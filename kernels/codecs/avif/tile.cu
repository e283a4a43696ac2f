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
#pragma unroll 8
    for (int i = first + threadIdx.x; i < end; i += WARP_LANES)
        atomicAdd(&next[key_of(__ldg(scratch.tokens + i))], 1);
    __syncwarp();
    int sum = first;
    FOR_LANES (key, warp_whole_rounds(CDF_KEYS + 1)) {
        int start = team_running_sum(&sum, key < CDF_KEYS ? next[key] : 0);
        if (key <= CDF_KEYS)
            scratch.starts[blockIdx.x * (CDF_KEYS + 1) + key] = next[key] = start;
    }
    FOR_LANES (in_chunk, warp_whole_rounds(end - first)) {
        int i = first + in_chunk;
        Token token = i < end ? __ldg(scratch.tokens + i) : 0;
        int key = key_of(token);
        unsigned peers = __match_any_sync(ALL_LANES, key);
        __syncwarp();
        int start = next[key];
        __syncwarp();
        if (key == CDF_KEYS)
            continue;
        scratch.sorted[start + earlier_lanes(peers)] =
            (uint32_t)i << SYMBOL_BITS | token % (1 << SYMBOL_BITS);
        if (!earlier_lanes(peers))
            next[key] = start + __popc(peers);
    }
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

/* Each of the first `count` lanes brings a sorted symbol, and gets its interval. Between the two, the lanes
 * take their chances through all those symbols. */
static __device__ __forceinline__ Token adapt_round(Adapting *cdf, uint32_t sorted, int count)
{
    enum { AT_ONCE = 8, WHOLE_BITS = 7, WHOLE = 1 << WHOLE_BITS };
    __shared__ Step steps[WARP_LANES];
    __shared__ uint16_t before[WARP_LANES][WARP_LANES + 2]; /* rows start in different banks */
    int lane = threadIdx.x;
    bool adapts = lane < count && token_adapts(sorted);
    unsigned adapting = __ballot_sync(ALL_LANES, adapts);
    int part = adapts ? WHOLE >> token_rate(sorted, cdf->uses + earlier_lanes(adapting)) : 0;
    steps[lane] = {token_symbol(sorted), WHOLE - part, part * CDF_ONE};
    cdf->uses += __popc(adapting);
    __syncwarp();
    for (int first = 0; first < count; first += AT_ONCE) {
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            Step step = steps[first + i];
            before[first + i][lane] = (uint16_t)cdf->chance;
            cdf->chance =
                (cdf->chance * step.kept + (lane <= step.symbol ? step.rise : WHOLE - 1)) >> WHOLE_BITS;
        }
    }
    __syncwarp();
    return lane < count ? token_interval(sorted, before[lane]) : 0;
}

static __global__ void __launch_bounds__(WARP_LANES)
    av1_adapt_kernel(TileScratch scratch, const Cdfs *defaults)
{
    int lane = threadIdx.x;
    Adapting cdf = {-1, 0};
    for (int chunks = 0; chunks < CHUNKS; chunks += WARP_LANES) {
        const uint32_t *starts = scratch.starts + (chunks + lane) * (CDF_KEYS + 1) + blockIdx.x;
        int lane_first = starts[0], lane_end = starts[1];
        for (unsigned left = __ballot_sync(ALL_LANES, lane_first < lane_end); left; left &= left - 1) {
            int first = __shfl_sync(ALL_LANES, lane_first, __ffs(left) - 1);
            int end = __shfl_sync(ALL_LANES, lane_end, __ffs(left) - 1);
            uint32_t ahead = scratch.sorted[min_i32(first + lane, end - 1)];
            if (cdf.chance < 0)
                cdf.chance = default_chance(defaults, scratch.tokens[ahead >> SYMBOL_BITS], lane);
            for (; first < end; first += WARP_LANES) {
                uint32_t sorted = ahead;
                ahead = scratch.sorted[min_i32(first + WARP_LANES + lane, end - 1)];
                Token interval = adapt_round(&cdf, sorted, min_i32(end - first, WARP_LANES));
                if (first + lane < end)
                    scratch.tokens[sorted >> SYMBOL_BITS] = interval;
            }
        }
    }
}

enum { PIECES = 256, TOKENS_AT_ONCE = SPARE_TOKENS / 2 };

/* Codes the intervals from `first` to `end` or a little past it. If `is_writing`, it adds to the digits. */
static __device__ __forceinline__ RangeCoder code_piece(RangeCoder coder, const Token *tokens, int first,
                                                        int end, unsigned long long *digits, bool is_writing)
{
    struct __align__(16) Group
    {
        Token intervals[TOKENS_AT_ONCE];
    };
    const Group *groups = (const Group *)(tokens + first);
    Group ahead = *groups;
    for (; first < end; first += TOKENS_AT_ONCE) {
        Group group = ahead;
        ahead = *++groups;
#pragma unroll
        for (Token interval : group.intervals)
            if (range_put(&coder, interval) && is_writing) {
                atomicAdd(digits + coder.position / DIGIT_BITS - 1, (unsigned long long)coder.digit);
                coder.digit = 0;
            }
    }
    if (is_writing)
        atomicAdd(digits + coder.position / DIGIT_BITS, (unsigned long long)coder.digit);
    return coder;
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
    RangeCoder start = range_start();
    uint32_t bits = 0;
    for (bool is_stale = true; __syncthreads_or(is_stale);) {
        if (is_stale) {
            RangeCoder last = code_piece(start, scratch.tokens, first, end, nullptr, false);
            ends[piece] = last.range;
            bits = last.position - start.position;
        }
        __syncthreads();
        is_stale = piece && !is_empty && start.range != ends[piece - 1];
        start.range = is_stale ? ends[piece - 1] : start.range;
    }

    Scanned<uint32_t> scanned = block_scan(bits, Add());
    uint32_t last_position = start.position + scanned.total;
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
    start.position += scanned.before;
    code_piece(start, scratch.tokens, first, end, digits, true);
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
