/* The boolean coder in parallel. Its only state is the range, one of 128 values, and its lower bound is a
 * sum. So each partition is cut into pieces:
 *
 *   trace  a warp works out what its piece makes of every range: the last range, and the shifts
 *   chain  a block follows the true range through a partition, which gives each piece its first bit
 *   write  a thread codes its piece from there, with a lower bound of 0
 *   join   it adds what it had not yet written to the words of the pieces after it */
#include "kernels/codecs/webp/lossy/partitions.h"

#include "kernels/codecs/webp/lossy/symbols.h"
#include "kernels/cuda/block.cuh"

enum { THREADS = 256, WARPS = THREADS / WARP_LANES, RANGE_COUNT = TRACED_RANGES * WARP_LANES };

/* On a photograph either kind of piece has some 500 to 1,000 symbols. */
enum { MODES_PER_PIECE = 8, TOKENS_PER_PIECE = 2 };

struct Counts {
    uint32_t of[FORK_COUNT][2], arrivals;
};

/* What a piece has not written: the amounts for two words. */
struct Tail {
    uint32_t *word;
    uint64_t amounts[2];
};

/* A range is packed in the low byte, below a count of bits. */
struct Coder {
    Counts *counts;
    uint8_t *chances;
    uint32_t (*traces)[RANGE_COUNT];
    uint64_t *starts;
    Tail *tails;
};

/* The header is piece 0, and the modes follow it. */
struct Pieces {
    int macroblocks, first_of_tokens, count;
};

static __host__ __device__ Pieces pieces_for(int macroblocks)
{
    int first_of_tokens = 1 + div_up(macroblocks, MODES_PER_PIECE);
    return {macroblocks, first_of_tokens, first_of_tokens + div_up(macroblocks, TOKENS_PER_PIECE)};
}

/* Calls `pause` between macroblocks' modes, and between blocks' tokens. */
template <typename Pause>
static __device__ __forceinline__ void put_piece(Sink *sink, const Frame &frame, Pieces pieces, int piece,
                                                 Pause pause)
{
    if (!piece)
        return put_header(sink);
    bool has_tokens = piece >= pieces.first_of_tokens;
    int length = has_tokens ? (int)TOKENS_PER_PIECE : (int)MODES_PER_PIECE;
    int first = (piece - (has_tokens ? pieces.first_of_tokens : 1)) * length,
        end = min(first + length, pieces.macroblocks);
    for (int i = first; i < end; i++) {
        const Macroblock *macroblock = macroblock_at(&frame, i % frame.columns, i / frame.columns);
        if (!has_tokens) {
            put_modes(sink, &frame, macroblock);
            pause();
            continue;
        }
        for (int turn = first_turn(macroblock); turn < BLOCK_COUNT; turn++) {
            put_tokens(sink, &frame, macroblock, turn);
            pause();
        }
    }
    put_bits(sink, 0, end == pieces.macroblocks ? FINAL_ZEROS : 0);
}

/* A warp takes a macroblock: a thread for each block's tokens, and one for the modes. */
static __global__ __launch_bounds__(THREADS) void count_kernel(Vp8Job job, Coder coder)
{
    __shared__ uint32_t counts[FORK_COUNT][2];
    for (int fork = threadIdx.x; fork < FORK_COUNT; fork += THREADS)
        counts[fork][0] = counts[fork][1] = 0;
    __syncthreads();
    Frame frame = job_frame(&job);
    Sink sink = {TASK_COUNT, job.setup, NULL, counts};
    int stride = counting_stride(&frame), turn = threadIdx.x % WARP_LANES;
    for (int i = blockIdx.x * WARPS + threadIdx.x / WARP_LANES;; i += gridDim.x * WARPS) {
        int row = i / frame.columns * stride + stride / 2;
        if (row >= frame.rows)
            break;
        const Macroblock *macroblock = macroblock_at(&frame, i % frame.columns, row);
        if (turn == BLOCK_COUNT)
            put_modes(&sink, &frame, macroblock);
        else if (turn < BLOCK_COUNT && turn >= first_turn(macroblock))
            put_tokens(&sink, &frame, macroblock, turn);
    }
    __syncthreads();
    uint32_t(*totals)[2] = coder.counts->of;
    for (int i = threadIdx.x; i < 2 * FORK_COUNT; i += THREADS)
        if (counts[i / 2][i % 2])
            atomicAdd(&totals[i / 2][i % 2], counts[i / 2][i % 2]);
    if (!block_arrives_last(&coder.counts->arrivals, gridDim.x))
        return;
    for (int fork = threadIdx.x; fork < FORK_COUNT; fork += THREADS)
        coder.chances[fork] =
            fit_chance(job.setup, &frame, fork, __ldcg(&totals[fork][0]), __ldcg(&totals[fork][1]));
}

/* Contains a barrier. */
static __device__ __forceinline__ const uint8_t *share_chances(const Coder &coder)
{
    __shared__ uint8_t chances[FORK_COUNT];
    for (int fork = threadIdx.x; fork < FORK_COUNT; fork += blockDim.x)
        chances[fork] = coder.chances[fork];
    __syncthreads();
    return chances;
}

struct Or {
    __device__ uint64_t operator()(uint64_t a, uint64_t b) const
    {
        return a | b;
    }
};

/* Ranges that meet stay together, and after a few dozen symbols a warp has a thread for each that is left.
 * Then `merged` gets, for each of the thread's own, the shifts so far above the thread that follows it on. */
static __device__ __forceinline__ void narrow_trace(Trace *trace, uint32_t merged[TRACED_RANGES])
{
    if (trace->is_narrow)
        return;
    uint64_t low = 0, high = 0;
#pragma unroll
    for (int i = 0; i < TRACED_RANGES; i++) {
        uint64_t bit = 1ull << (trace->ranges[i] & 63);
        low |= trace->ranges[i] & 64 ? 0 : bit;
        high |= trace->ranges[i] & 64 ? bit : 0;
    }
    low = warp_total(low, Or()), high = warp_total(high, Or());
    auto count_below = [&](int range) {
        return (int)(count_ones(low & bits_below(range - LEAST_RANGE)) +
                     count_ones(high & bits_below(range - LEAST_RANGE - 64)));
    };
    if (count_below(LEAST_RANGE + RANGE_COUNT) > WARP_LANES)
        return;
#pragma unroll
    for (int i = 0; i < TRACED_RANGES; i++)
        merged[i] = trace->shifts[i] << 8 | count_below(trace->ranges[i]);
    int range = LEAST_RANGE;
    for (int step = RANGE_COUNT / 2; step; step /= 2)
        range += count_below(range + step) <= (int)threadIdx.x % WARP_LANES ? step : 0;
    trace->ranges[0] = range;
    trace->shifts[0] = 0;
    trace->is_narrow = true;
}

static __global__ __launch_bounds__(THREADS) void trace_kernel(Vp8Job job, Coder coder)
{
    Sink sink = {TASK_TRACE, job.setup, share_chances(coder)};
    Frame frame = job_frame(&job);
    Pieces pieces = pieces_for(frame.columns * frame.rows);
    int piece = blockIdx.x * WARPS + threadIdx.x / WARP_LANES, lane = threadIdx.x % WARP_LANES;
    if (piece >= pieces.count)
        return;
    Trace *trace = &sink.trace;
    uint32_t merged[TRACED_RANGES] = {0};
#pragma unroll
    for (int i = 0; i < TRACED_RANGES; i++)
        trace->ranges[i] = LEAST_RANGE + i * WARP_LANES + lane;
    put_piece(&sink, frame, pieces, piece, [&] { narrow_trace(trace, merged); });
#pragma unroll
    for (int i = 0; i < TRACED_RANGES; i++) {
        uint32_t onward = __shfl_sync(ALL_LANES, trace->shifts[0] << 8 | trace->ranges[0], merged[i] & 255);
        coder.traces[piece][i * WARP_LANES + lane] =
            trace->is_narrow ? (merged[i] & ~255u) + onward : trace->shifts[i] << 8 | trace->ranges[i];
    }
}

/* A block for each partition. One thread follows the range, through traces that all bring near. */
static __global__ __launch_bounds__(THREADS) void chain_kernel(Vp8Job job, Coder coder)
{
    enum { HELD = 64 };
    __shared__ uint4 held[HELD * RANGE_COUNT / 4];
    Frame frame = job_frame(&job);
    Pieces pieces = pieces_for(frame.columns * frame.rows);
    int end = blockIdx.x ? pieces.count : pieces.first_of_tokens;
    uint64_t bits = 0;
    uint32_t range = FIRST_RANGE;
    for (int first = blockIdx.x ? pieces.first_of_tokens : 0; first < end; first += HELD) {
        int count = min(end - first, (int)HELD);
#pragma unroll
        for (int i = 0; i < HELD * RANGE_COUNT / 4; i += THREADS)
            held[i + threadIdx.x] =
                ((const uint4 *)coder.traces[first])[min(i + (int)threadIdx.x, count * RANGE_COUNT / 4 - 1)];
        __syncthreads();
        for (int i = 0; i < count && threadIdx.x == 0; i++) {
            coder.starts[first + i] = bits << 8 | range;
            uint32_t trace = ((const uint32_t *)held)[i * RANGE_COUNT + range - LEAST_RANGE];
            bits += trace >> 8, range = trace & 255;
        }
        __syncthreads();
    }
    if (threadIdx.x == 0)
        job.outcome->partition_bytes[blockIdx.x] = bits / 32 * 4;
}

/* Each word is written by the one piece in which it fills up. */
static __global__ __launch_bounds__(WARP_LANES) void write_kernel(Vp8Job job, Coder coder)
{
    Sink sink = {TASK_WRITE, job.setup, share_chances(coder)};
    Frame frame = job_frame(&job);
    Pieces pieces = pieces_for(frame.columns * frame.rows);
    int piece = blockIdx.x * WARP_LANES + threadIdx.x;
    if (piece >= pieces.count || !partitions_fit(&job.sizes, job.outcome))
        return;
    uint64_t bits = coder.starts[piece] >> 8;
    uint8_t *partition =
        job.partitions + (piece < pieces.first_of_tokens ? 0 : job.outcome->partition_bytes[0]);
    sink.writer = {partition + bits / 32 * 4, job.partitions + job.sizes.partitions_room, 0,
                   (uint32_t)coder.starts[piece] & 255, (int)(bits % 32)};
    put_piece(&sink, frame, pieces, piece, [] {});
    uint64_t low = sink.writer.low;
    int beyond = sink.writer.pending + 8 - 32; /* how many of its bits lie past the first word */
    coder.tails[piece] = {
        (uint32_t *)sink.writer.at,
        {beyond > 0 ? low >> beyond : low << -beyond, beyond > 0 ? (uint32_t)(low << (32 - beyond)) : 0}};
}

/* The words are the digits of one big-endian number. */
static __device__ void add_with_carry(uint32_t *word, uint64_t amount)
{
    for (uint32_t seen = 0; amount;) {
        uint64_t sum = __byte_perm(seen, 0, 0x0123) + amount;
        uint32_t found = atomicCAS(word, seen, __byte_perm((uint32_t)sum, 0, 0x0123));
        if (found == seen)
            amount = sum >> 32, word--;
        seen = found;
    }
}

/* The final zeros push every tail inside its partition. */
static __global__ __launch_bounds__(THREADS) void join_kernel(Vp8Job job, Coder coder)
{
    Frame frame = job_frame(&job);
    int piece = blockIdx.x * THREADS + threadIdx.x;
    if (piece >= pieces_for(frame.columns * frame.rows).count || !partitions_fit(&job.sizes, job.outcome))
        return;
    Tail tail = coder.tails[piece];
    add_with_carry(tail.word, tail.amounts[0]);
    add_with_carry(tail.word + 1, tail.amounts[1]);
}

void partitions_write_on_device(const Vp8Job *job, Arena *arena, Stream *stream)
{
    Pieces most = pieces_for(job->sizes.columns * job->sizes.rows);
    Coder coder;
    coder.counts = (Counts *)arena_take(arena, sizeof(Counts));
    coder.chances = (uint8_t *)arena_take(arena, FORK_COUNT);
    coder.traces = (uint32_t(*)[RANGE_COUNT])arena_take(arena, most.count * sizeof *coder.traces);
    coder.starts = (uint64_t *)arena_take(arena, most.count * sizeof *coder.starts);
    coder.tails = (Tail *)arena_take(arena, most.count * sizeof *coder.tails);
    if (!stream)
        return;
    stream_zero(stream, coder.counts, sizeof(Counts));
    launch(count_kernel, min_i32(div_up(most.macroblocks, 8 * WARPS), 256), THREADS, 0, stream, *job, coder);
    launch(trace_kernel, div_up(most.count, WARPS), THREADS, 0, stream, *job, coder);
    launch(chain_kernel, 2, THREADS, 0, stream, *job, coder);
    launch(write_kernel, div_up(most.count, WARP_LANES), WARP_LANES, 0, stream, *job, coder);
    launch(join_kernel, div_up(most.count, THREADS), THREADS, 0, stream, *job, coder);
}
