/* From block starts to marks. A block of threads takes a window of a deflate block, and each thread a piece
 * of that. A thread first guesses that a token starts where its piece does; a wrong guess soon falls into
 * step with the true tokens, so a few rounds of starting where the piece before ended settle them all. */
#include "kernels/codecs/png/decode.cuh"

#include "kernels/cuda/block.cuh"

enum {
    PIECE_BITS = 32 * INFLATE_PIECE_WORDS,
    WINDOW_BITS = INFLATE_PIECES * PIECE_BITS,
};

/* The kernel's time is bounded by counting steps of about two microseconds. A run may take some 16 ms, which
 * is enough for 5 MB of one coded block; a window of a sound stream takes two to ten rounds. */
enum {
    STORED_HEADER_STEPS = 1,
    CODED_HEADER_STEPS = 8,
    ROUND_STEPS = 8,
    MAX_RUN_STEPS = 8192,
    MAX_STEPS_PER_WINDOW = 32, /* over the whole stream, for each window that it may have */
};

struct Decoder {
    BlockCodes codes;
    uint32_t words[WINDOW_BITS / 32 + TOKEN_SLACK_WORDS];
    uint8_t lengths[INFLATE_SYMBOLS];

    /* From `lengths`. Contains block barriers, but none at the end. */
    __device__ void build_codes()
    {
        __syncthreads();
        if (threadIdx.x < INFLATE_CODE_LENGTHS)
            codes_sort(&codes, lengths, threadIdx.x);
        __syncthreads();
        for (int i = threadIdx.x; i < INFLATE_LOOKUP_ENTRIES; i += INFLATE_PIECES)
            codes_fill_lookup(&codes, i);
    }

    /* `first_bit` starts a word. Ends with a block barrier. */
    __device__ void load(Deflated in, int first_bit, int bits)
    {
#pragma unroll 4
        for (int i = threadIdx.x; i < bits / 32 + TOKEN_SLACK_WORDS; i += INFLATE_PIECES)
            words[i] = deflated_word(in, first_bit / 32 + i);
        __syncthreads();
    }
};

struct Settled {
    uint32_t piece; /* this thread's, as in InflateWindow */
    Skim whole;     /* of the window */
    int rounds;
};

/* Each round settles at least one more piece. Those after the end of the deflate block need not settle. */
static __device__ Settled settle(const Decoder *decoder, int first_entry, int bits)
{
    __shared__ int exits[INFLATE_PIECES], stop;
    int own = threadIdx.x, start = own * PIECE_BITS, end = min(start + PIECE_BITS, bits);
    int entry = own ? start : first_entry, skimmed_from = -1, rounds = 0, last;
    Skim skim = {};
    for (bool is_settled = false; !is_settled; rounds++) {
        if (start < bits && entry != skimmed_from) {
            skim = piece_skim(&decoder->codes, decoder->words, entry, end);
            exits[own] = skim.exit;
            skimmed_from = entry;
        }
        __syncthreads();
        entry = own && start < bits ? exits[own - 1] : entry;
        /* The first piece that is unsettled, or that ends the window, has the greatest vote. */
        bool ends = skim.stop != STOP_NONE || end == bits, is_right = entry == skimmed_from;
        int vote = start < bits && (ends || !is_right) ? 2 * (INFLATE_PIECES - own) + is_right : 0;
        vote = block_total(vote, Greatest());
        last = INFLATE_PIECES - vote / 2;
        is_settled = vote % 2;
    }
    if (own == last)
        stop = skim.stop;
    int bytes = own <= last ? skim.bytes : 0, total = block_total(bytes, Add());
    return {(uint32_t)(bytes << 8 | (entry - start)), {exits[last], stop, total}, rounds};
}

/* Every thread holds the same values, and so takes the same branches. */
struct Runner {
    const InflateJob &job;
    Decoder *decoder;
    int at, bytes, steps;

    /* Counts `cost` steps and, unless `out_bytes` is 0, notes a window. False once a limit is passed. */
    __device__ bool record(int cost, int first_bit, int bits, int out_bytes, bool is_stored, uint32_t piece)
    {
        __shared__ uint32_t index, all_steps;
        __syncthreads();
        if (threadIdx.x == 0) {
            all_steps = atomicAdd(&job.counters->steps, (uint32_t)cost);
            index = out_bytes ? atomicAdd(&job.counters->windows, 1u) : 0;
        }
        __syncthreads();
        if (index >= (uint32_t)job.max_windows)
            return false;
        InflateWindow *window = &job.windows[index];
        if (out_bytes) {
            window->pieces[threadIdx.x] = piece;
            for (int i = threadIdx.x; i < INFLATE_SYMBOLS; i += INFLATE_PIECES)
                window->lengths[i] = decoder->lengths[i];
        }
        if (out_bytes && threadIdx.x == 0) {
            window->run = blockIdx.x;
            window->out_in_run = bytes;
            window->first_bit = first_bit;
            window->bits = bits;
            window->is_stored = is_stored;
        }
        bytes += out_bytes;
        steps += cost;
        return bytes <= job.out_bytes && steps <= MAX_RUN_STEPS &&
               all_steps <= (uint32_t)(MAX_RUN_STEPS + MAX_STEPS_PER_WINDOW * job.max_windows);
    }

    /* A window stops at the next start, where its block most likely ends. */
    __device__ int window_end(int first_bit) const
    {
        int end = min(first_bit + WINDOW_BITS, job.in.end_bit);
        for (int section = at / SECTION_BITS; section * SECTION_BITS < end; section++)
            end = job.starts[section] > at ? min(end, job.starts[section]) : end;
        return end;
    }

    __device__ bool skim_coded_block()
    {
        decoder->build_codes();
        while (at < job.in.end_bit) {
            int first_bit = at & -32, bits = window_end(first_bit) - first_bit;
            decoder->load(job.in, first_bit, bits);
            Settled settled = settle(decoder, at - first_bit, bits);
            Skim whole = settled.whole;
            if (!record(ROUND_STEPS * settled.rounds, first_bit, bits, whole.bytes, false, settled.piece) ||
                whole.stop == STOP_INVALID)
                return false;
            at = first_bit + (whole.stop == STOP_NONE ? whole.exit : whole.stop);
            if (whole.stop != STOP_NONE)
                return true;
        }
        return false;
    }

    __device__ BlockHeader read_header()
    {
        __shared__ BlockHeader header;
        for (int i = threadIdx.x; i < INFLATE_SYMBOLS; i += INFLATE_PIECES)
            decoder->lengths[i] = 0;
        __syncthreads();
        if (threadIdx.x == 0)
            header = block_header_read(job.in, at, decoder->lengths);
        __syncthreads();
        return header;
    }

    /* Returns BlockRun's `next`, which is always a later section. */
    __device__ int skim_blocks()
    {
        for (;;) {
            BlockHeader header = read_header();
            int stored_bits = 8 * header.stored_bytes;
            int cost = header.type == BLOCK_STORED ? STORED_HEADER_STEPS : CODED_HEADER_STEPS;
            at = header.data_bit + stored_bits;
            if (header.type == BLOCK_INVALID ||
                !record(cost, header.data_bit, stored_bits, header.stored_bytes, true, 0) ||
                (header.type != BLOCK_STORED && !skim_coded_block()))
                return RUN_FAILED;
            if (header.is_final)
                return div_up(at, 8) * 8 == job.in.end_bit ? RUN_FINAL : RUN_FAILED;
            if (at >= job.in.end_bit)
                return RUN_FAILED;
            if (job.starts[at / SECTION_BITS] == at)
                return at / SECTION_BITS;
        }
    }
};

/* The runs must lead from the first block to the final one, and fill the output exactly. */
static __device__ void chain_runs(const InflateJob &job)
{
    int section = 0, out = 0;
    do {
        BlockRun *run = &job.runs[section];
        section = __ldcg(&run->next);
        out += __ldcg(&run->bytes);
        run->out_end = out;
    } while (section > 0 && out <= job.out_bytes);
    if (section == RUN_FINAL && out == job.out_bytes)
        job.counters->is_chained = 1;
    else
        *job.is_irregular = 1;
}

static __global__ __launch_bounds__(INFLATE_PIECES,
                                    4) void skim_kernel(const __grid_constant__ InflateJob job)
{
    __shared__ Decoder decoder;
    Runner runner = {job, &decoder, job.starts[blockIdx.x], 0, 0};
    if (runner.at != NO_START) {
        int next = runner.skim_blocks();
        if (threadIdx.x == 0)
            job.runs[blockIdx.x] = {next, runner.bytes, 0};
    }
    if (block_arrives_last(&job.counters->skim_arrivals, gridDim.x) && threadIdx.x == 0)
        chain_runs(job);
}

static __device__ void mark_window(const InflateJob &job, const InflateWindow *window, int out)
{
    __shared__ Decoder decoder;
    if (window->is_stored) {
        const uint8_t *bytes = (const uint8_t *)job.in.words + window->first_bit / 8;
        for (int i = threadIdx.x, count = window->bits / 8; i < count; i += INFLATE_PIECES)
            job.marks[out + i] = MARK_LITERAL | __ldg(bytes + i);
        return;
    }
    for (int i = threadIdx.x; i < INFLATE_SYMBOLS; i += INFLATE_PIECES)
        decoder.lengths[i] = window->lengths[i];
    decoder.build_codes();
    decoder.load(job.in, window->first_bit, window->bits);
    uint32_t piece = window->pieces[threadIdx.x];
    int bytes = piece >> 8, entry = threadIdx.x * PIECE_BITS + (piece & 255);
    out += block_scan(bytes, Add()).before;
    if (!piece_mark(&decoder.codes, decoder.words, entry, job.marks, job.periods, out, bytes))
        *job.is_irregular = 1;
}

static __global__ __launch_bounds__(INFLATE_PIECES) void mark_kernel(const __grid_constant__ InflateJob job)
{
    if (!job.counters->is_chained || blockIdx.x >= job.counters->windows)
        return;
    const InflateWindow *window = &job.windows[blockIdx.x];
    BlockRun run = job.runs[window->run];
    if (run.out_end)
        mark_window(job, window, run.out_end - run.bytes + window->out_in_run);
}

void cuda_png_skim_and_mark(const InflateJob *job, Stream *stream)
{
    launch(skim_kernel, job->sections, INFLATE_PIECES, 0, stream, *job);
    launch(mark_kernel, job->max_windows, INFLATE_PIECES, 0, stream, *job);
}
