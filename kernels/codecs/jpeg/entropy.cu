/* From a scan's bytes to coefficients. A block unstuffs a window of the scan into shared memory
 * and a thread decodes a piece of it. A block waits only for blocks that took their tickets earlier, which
 * are therefore running or done. */
#include "kernels/codecs/jpeg/decode.cuh"

#include "kernels/codecs/jpeg/samples.h"
#include "kernels/codecs/jpeg/skims.h"
#include "kernels/cuda/block.cuh"
#include "kernels/cuda/posts.cuh"

enum {
    /* A window also skims the end of the one before, so that it nearly always guesses its first state. */
    LEAD_PIECES = 32,
    DECODED_WORDS = (LAST_PIECE - LEAD_PIECES) * SCAN_PIECE_WORDS,
    PREPARE_THREADS = 256,
    ZEROED_PER_THREAD = 8 * sizeof(uint4),
};
struct AddDcSums {
    __device__ DcSums operator()(DcSums earlier, DcSums later) const
    {
        return dc_sums_add(earlier, later);
    }
};

/* Zeroes the job's buffers, while the first blocks make its lookups. */
static __global__
__launch_bounds__(PREPARE_THREADS) void prepare_kernel(JpegJob job, const __grid_constant__ JpegScan scan)
{
    __shared__ JpegTable tables[JPEG_TABLES]; /* constant memory would serialise the threads' searches */
    size_t own = (size_t)blockIdx.x * PREPARE_THREADS + threadIdx.x;
    for (size_t i = own; i < job.zeroed_bytes / sizeof(uint4); i += (size_t)gridDim.x * PREPARE_THREADS)
        ((uint4 *)job.tickets)[i] = make_uint4(0, 0, 0, 0);
    if (own - threadIdx.x >= LOOKUPS * LOOKUP_ENTRIES)
        return;
    for (int i = threadIdx.x; i < (int)sizeof tables; i += PREPARE_THREADS)
        ((uint8_t *)tables)[i] = ((const uint8_t *)scan.tables)[i];
    __syncthreads();
    if (own < LOOKUPS * LOOKUP_ENTRIES)
        job.lookups->entries[own] = lookup_entry(tables, (int)own);
    if (own < JPEG_BLOCK_SAMPLES)
        job.lookups->unzigzag[own] = (uint8_t)jpeg_unzigzag((int)own);
}

/* Returns the piece's first byte in the window. Bytes that no symbol should reach may stay unwritten. */
static __device__ int unstuff(const uint32_t *file, size_t file_bytes, int index, ScanWindow *window)
{
    int64_t first = (int64_t)index * DECODED_WORDS + ((int)threadIdx.x - LEAD_PIECES) * SCAN_PIECE_WORDS;
    int bytes_left = first >= 0 && 4 * (size_t)first < file_bytes
                         ? (int)min(file_bytes - 4 * (size_t)first, (size_t)2 * SCAN_PIECE_BYTES)
                         : 0;
    uint32_t words[SCAN_PIECE_WORDS + 2];
#pragma unroll
    for (int i = -1; i <= SCAN_PIECE_WORDS; i++)
        words[i + 1] = bytes_left && 4 * i < bytes_left && (first || i >= 0) ? __ldg(file + first + i) : 0;

    int size = 0;
#pragma unroll
    for (int i = 0; i < SCAN_PIECE_WORDS; i++)
        size += __popc(word_roles(words[i], words[i + 1], words[i + 2], bytes_left - 4 * i).data);
    int start = block_scan(size, Add()).before, at = start;
#pragma unroll
    for (int i = 0; i < SCAN_PIECE_WORDS; i++) {
        WordRoles roles = word_roles(words[i], words[i + 1], words[i + 2], bytes_left - 4 * i);
        for (uint32_t left = roles.markers; left; left &= left - 1) {
            int mark = at + __popc(roles.data & ((left & -left) - 1));
            atomicOr(&window->marks[mark / 32], 1u << mark % 32);
        }
#pragma unroll
        for (int byte = 0; byte < 4; byte++)
            if (roles.data >> 8 * byte & 128)
                ((uint8_t *)window->words)[at++ ^ 3] = (uint8_t)(words[i + 1] >> 8 * byte);
    }
    return start;
}

/* The skims of each turn are queued, so that they fill as few warps as they can. Each turn begins at least a
 * piece further on than the last. Begins and ends with a barrier. */
static __device__ void make_skims(const JpegScan *scan, const ScanWindow *window, Skims *skims)
{
    __shared__ uint16_t queue[WINDOW_PIECES];
    __shared__ uint32_t queued; /* over all turns */
    if (threadIdx.x == 0)
        queued = 0;
    __syncthreads();
    int piece = threadIdx.x, index = 0;
    for (uint32_t count = LAST_PIECE, taken = 0; count; taken += count) {
        int next = threadIdx.x < count ? skims_extend(scan, window, skims, piece, index) : (int)NO_SKIM;
        count = __syncthreads_count(next != NO_SKIM);
        if (next != NO_SKIM)
            queue[atomicAdd(&queued, 1u) - taken] = (uint16_t)(next * WINDOW_PIECES + piece + 1);
        __syncthreads();
        if (threadIdx.x < count)
            piece = queue[threadIdx.x] % WINDOW_PIECES, index = queue[threadIdx.x] / WINDOW_PIECES;
    }
}

static __device__ bool is_own_piece()
{
    return threadIdx.x >= LEAD_PIECES && threadIdx.x < LAST_PIECE;
}

struct Synchronised {
    uint64_t blocks_before; /* the thread's piece, in the whole scan */
    bool is_settled;
};

/* A window is settled once it and every earlier one began in the state that its predecessor ended in. Its
 * post then stands for all the rounds to come. */
static __device__ Synchronised synchronise(const JpegScan *scan, const ScanWindow *window, Skims *skims,
                                           WindowPost *posts, int index)
{
    const uint64_t out_of_step = 1ull << 44; /* above any sum of blocks, and adds up without overflow */
    ScanState given = 0;
    for (int round = 0;; round++) {
        if (threadIdx.x == 0 && (round == 0 || given != skims->path[LEAD_PIECES].entry))
            skims_walk(scan, window, skims, round ? (int)LEAD_PIECES : 0, given);
        __syncthreads();
        Scanned<int> own = block_scan(is_own_piece() ? (int)skims->path[threadIdx.x].blocks : 0, Add());
        uint64_t post = (uint64_t)own.total << 32 | (uint32_t)skims->path[LEAD_PIECES].entry << 16 |
                        skims->path[LAST_PIECE].entry;
        if (threadIdx.x == 0)
            publish(&posts[index].rounds[round], post);

        uint64_t sum = 0;
        for (int earlier = threadIdx.x; earlier < index; earlier += WINDOW_PIECES) {
            uint64_t theirs = await(&posts[earlier].rounds[round]);
            uint64_t next = earlier + 1 < index ? await(&posts[earlier + 1].rounds[round]) : post;
            sum += (theirs >> 32) + ((ScanState)theirs == (ScanState)(next >> 16) ? 0 : out_of_step);
        }
        sum = block_total(sum, Add());
        if (sum < out_of_step || round == SYNC_ROUNDS - 1) {
            if ((int)threadIdx.x > round && threadIdx.x < SYNC_ROUNDS)
                publish(&posts[index].rounds[threadIdx.x], post);
            return {sum % out_of_step + own.before, sum < out_of_step};
        }
        given = (ScanState)await(&posts[index - 1].rounds[round]);
    }
}

/* The DC sums of every earlier piece of the whole scan. */
static __device__ DcSums dc_before(WindowPost *posts, int index, DcSums value)
{
    Scanned<DcSums> own = block_scan(value, AddDcSums());
    if (threadIdx.x == 0)
        publish(&posts[index].dc, own.total);
    DcSums before = 0;
    for (int first = 0; first < index; first += WINDOW_PIECES) {
        int earlier = first + threadIdx.x;
        before =
            dc_sums_add(before, block_total(earlier < index ? await(&posts[earlier].dc) : 0, AddDcSums()));
    }
    return dc_sums_add(before, own.before);
}

static __global__ __launch_bounds__(WINDOW_PIECES,
                                    4) void entropy_kernel(JpegJob job, const __grid_constant__ JpegScan scan,
                                                           uint32_t *is_irregular)
{
    __shared__ ScanWindow window;
    __shared__ Skims skims;
    __shared__ int index;
    int p = threadIdx.x;
    if (p == 0)
        index = atomicAdd(job.tickets, 1u);
    for (int i = p; i < (int)(sizeof window.lookups / sizeof(uint4)); i += WINDOW_PIECES)
        ((uint4 *)&window.lookups)[i] = __ldg((const uint4 *)job.lookups + i);
    for (int i = p; i < WINDOW_MARK_WORDS; i += WINDOW_PIECES)
        window.marks[i] = 0;
    __syncthreads();
    skims_begin(&skims, p, unstuff(job.file, scan.data.size, index, &window));
    make_skims(&scan, &window, &skims);

    Synchronised own = synchronise(&scan, &window, &skims, job.posts, index);
    int first_block = (int)min(own.blocks_before, (uint64_t)scan.total_blocks + 1);
    PieceResult piece = {};
    if (is_own_piece())
        piece = write_piece(&scan, &window, &skims, p, first_block, job.coefficients);
    else if (p == LAST_PIECE)
        piece.is_irregular = index == job.windows - 1 && first_block != scan.total_blocks;
    if (piece.is_irregular || !own.is_settled)
        *is_irregular = 1;

    DcSums dc = dc_before(job.posts, index, piece.dc);
    int end_block = min(first_block + piece.blocks_before_restart, scan.total_blocks);
    for (int block = first_block; block < end_block; block++)
        job.dc_offsets[block] = dc_sum(dc, jpeg_block_component(&scan, block % scan.mcu_blocks));
}

JpegJob cuda_jpeg_lay_out(const JpegScan *scan, Arena *arena)
{
    size_t words = align_up(scan->data.size, 4) / 4, blocks = scan->total_blocks;
    JpegJob job = {(int)(align_up(words, DECODED_WORDS) / DECODED_WORDS)};
    job.lookups = (ScanLookups *)arena_take(arena, sizeof(ScanLookups));

    /* One buffer, so that one loop clears it. */
    size_t posts_at = sizeof(uint64_t), offsets_at = posts_at + job.windows * sizeof(WindowPost);
    size_t coefficients_at = align_up(offsets_at + blocks * sizeof(int16_t), ARENA_ALIGN);
    job.zeroed_bytes = coefficients_at + blocks * JPEG_BLOCK_SAMPLES * sizeof(int16_t);
    uint8_t *zeroed = (uint8_t *)arena_take(arena, job.zeroed_bytes);
    if (zeroed) {
        job.tickets = (uint32_t *)zeroed;
        job.posts = (WindowPost *)(zeroed + posts_at);
        job.dc_offsets = (int16_t *)(zeroed + offsets_at);
        job.coefficients = (int16_t *)(zeroed + coefficients_at);
    }
    return job;
}

void cuda_jpeg_coefficients(const JpegJob *job, const JpegScan *scan, uint32_t *is_irregular, Stream *stream)
{
    size_t threads = max_size(LOOKUPS * LOOKUP_ENTRIES, job->zeroed_bytes / ZEROED_PER_THREAD);
    launch(prepare_kernel, align_up(threads, PREPARE_THREADS) / PREPARE_THREADS, PREPARE_THREADS, 0, stream,
           *job, *scan);
    launch(entropy_kernel, job->windows, WINDOW_PIECES, 0, stream, *job, *scan, is_irregular);
}
