/* Finds where the blocks of a sequential scan start, and their DC values. A thread block unstuffs a window of
 * the scan into shared memory, and a thread takes a piece of it. A window waits only for those that took
 * their tickets earlier, which are therefore running or done. */
#include "kernels/codecs/jpeg/decode.cuh"

#include "kernels/codecs/jpeg/skims.h"
#include "kernels/cuda/block.cuh"
#include "kernels/cuda/posts.cuh"

enum {
    /* A window also skims the end of the one before, so that it nearly always guesses its first state. */
    LEAD_PIECES = 18,
    OWN_WORDS = (END_PIECE - LEAD_PIECES) * SCAN_PIECE_WORDS,
    /* A state is passed across one window in each round but the first. A scan that has not fallen into step
     * by then, 160 kB on, goes to libjpeg-turbo; that is what bounds the kernel's time. */
    SYNC_ROUNDS = 13,
    PREPARE_THREADS = 256,
};

/* What a window tells those after it. Each word is 0 until it is published. */
struct WindowPost {
    uint64_t ends_scan;
    uint64_t rounds[SYNC_ROUNDS]; /* its first and last states and its blocks, as each round left them */
    uint64_t dc;
};

/* Adds the sizes of pieces, up to the one that ends the scan. */
struct AddSizes {
    static constexpr int ENDED = 1 << 16;
    __device__ int operator()(int earlier, int later) const
    {
        return earlier >= ENDED ? earlier : earlier + later;
    }
};

struct AddDcSums {
    __device__ DcSums operator()(DcSums earlier, DcSums later) const
    {
        return dc_sums_add(earlier, later);
    }
};

static_assert(LOOKUP_ENTRIES % PREPARE_THREADS == 0, "a thread makes each entry");

/* Makes the lookups, and zeroes the posts. */
static __global__
__launch_bounds__(PREPARE_THREADS) void prepare_kernel(JpegJob job, const __grid_constant__ JpegScan scan)
{
    __shared__ JpegTable tables[JPEG_TABLES]; /* constant memory would serialise the threads' searches */
    int own = blockIdx.x * PREPARE_THREADS + threadIdx.x;
    for (int i = threadIdx.x; i < (int)sizeof tables / 4; i += PREPARE_THREADS)
        ((uint32_t *)tables)[i] = ((const uint32_t *)scan.tables)[i];
    for (int i = own; i < job.windows; i += LOOKUP_ENTRIES)
        job.posts[i] = {};
    if (own == 0)
        *job.tickets = 0;
    __syncthreads();
    lookups_make_entry(&scan, tables, own, job.lookups, job.value_entries);
}

/* The first window has no lead. */
static __device__ bool is_own_piece(int index)
{
    return (!index || threadIdx.x >= LEAD_PIECES) && threadIdx.x < END_PIECE;
}

enum Ending { GOES_ON, ENDS_IMAGE, ENDS_BADLY };

/* Fills the window, apart from bytes that no symbol should reach, and begins its skims. Returns whether the
 * scan ends in the thread's piece. */
static __device__ Ending unstuff(const JpegScan *scan, const uint32_t *data, int index, ScanWindow *window,
                                 Skims *skims)
{
    size_t first_word = (size_t)index * OWN_WORDS + threadIdx.x * SCAN_PIECE_WORDS;
    StuffedPiece piece;
    piece_read(scan, data, first_word, &piece);
    int before = block_scan(count_ones(piece.data) + piece.ends_scan * AddSizes::ENDED, AddSizes()).before;
    bool is_in_scan = before < AddSizes::ENDED;
    if (is_in_scan)
        piece_unstuff(&piece, before, window);
    skims_begin(skims, threadIdx.x, before % AddSizes::ENDED,
                is_in_scan && piece_repeats(scan, data, first_word, &piece));
    if (!is_in_scan || !piece.ends_scan || !is_own_piece(index))
        return GOES_ON;
    return piece_ends_image(scan, data, first_word, &piece) ? ENDS_IMAGE : ENDS_BADLY;
}

/* True in a window that holds only what follows the image, such as a gain map. */
static __device__ bool is_past_end(WindowPost *posts, int index, bool ends_scan)
{
    if (threadIdx.x == 0)
        publish(&posts[index].ends_scan, ends_scan);
    bool has_ended = false;
    for (int earlier = threadIdx.x; earlier < index; earlier += WINDOW_PIECES)
        has_ended |= await(&posts[earlier].ends_scan);
    return __syncthreads_or(has_ended);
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
    for (uint32_t count = END_PIECE, taken = 0; count; taken += count) {
        int next = threadIdx.x < count ? skims_extend(scan, window, skims, piece, index) : (int)NO_SKIM;
        count = __syncthreads_count(next != NO_SKIM);
        if (next != NO_SKIM)
            queue[atomicAdd(&queued, 1u) - taken] = (uint16_t)(next * WINDOW_PIECES + piece + 1);
        __syncthreads();
        if (threadIdx.x < count)
            piece = queue[threadIdx.x] % WINDOW_PIECES, index = queue[threadIdx.x] / WINDOW_PIECES;
    }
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
        Scanned<int> own = block_scan(is_own_piece(index) ? (int)skims->path[threadIdx.x].blocks : 0, Add());
        uint64_t post = (uint64_t)own.total << 32 | (uint32_t)skims->path[LEAD_PIECES].entry << 16 |
                        skims->path[END_PIECE].entry;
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

/* Most threads wait for most of the time, so they are held to few registers where the card allows it. */
#if __CUDA_ARCH__ >= 800
enum { RESIDENT_WINDOWS = 6 };
#else
enum { RESIDENT_WINDOWS = 4 };
#endif

static __global__ __launch_bounds__(WINDOW_PIECES, RESIDENT_WINDOWS) void entropy_kernel(
    JpegJob job, const __grid_constant__ JpegScan scan, const uint32_t *__restrict__ data,
    uint32_t *is_irregular)
{
    __shared__ ScanWindow window;
    __shared__ Skims skims;
    __shared__ int index;
    if (blockDim.x != WINDOW_PIECES) /* so that the scans are compiled for this size alone */
        __builtin_unreachable();
    int p = threadIdx.x;
    if (p == 0)
        index = atomicAdd(job.tickets, 1u);
    for (int i = p; i < (int)(sizeof window.lookups / sizeof(uint4)); i += WINDOW_PIECES)
        ((uint4 *)&window.lookups)[i] = __ldg((const uint4 *)job.lookups + i);
    for (int i = p; i < (int)(sizeof window.marks / sizeof *window.marks); i += WINDOW_PIECES)
        window.marks[i] = 0;
    __syncthreads();
    Ending ending = unstuff(&scan, data, index, &window, &skims);
    bool is_last = __syncthreads_or(ending != GOES_ON) || index == job.windows - 1;
    if (is_past_end(job.posts, index, is_last))
        return;
    make_skims(&scan, &window, &skims);
    uint32_t first_word = index * WINDOW_WORDS;
    for (int i = p; i < WINDOW_WORDS / 4; i += WINDOW_PIECES)
        ((uint4 *)(job.words + first_word))[i] = ((const uint4 *)window.words)[i];

    Synchronised own = synchronise(&scan, &window, &skims, job.posts, index);
    PieceNotes to = {job.notes, (int)min(own.blocks_before, (uint64_t)scan.total_blocks + 1), first_word};
    PieceResult piece = {};
    if (is_own_piece(index))
        piece = skim_piece(&scan, &window, &skims, p, skims.path[p].entry, &to);
    else if (p == END_PIECE)
        piece.is_irregular = is_last && to.first_block != scan.total_blocks;
    if (piece.is_irregular || !own.is_settled || ending == ENDS_BADLY)
        *is_irregular = 1;
    note_dc_offsets(&scan, to.first_block, &piece, dc_before(job.posts, index, piece.dc), job.dc_offsets);
}

JpegJob cuda_jpeg_lay_out(const JpegScan *scan, Arena *arena)
{
    size_t lead_words = LEAD_PIECES * SCAN_PIECE_WORDS, blocks = scan->total_blocks;
    size_t own_words = max_size(align_up(scan->data.size, 4) / 4, lead_words + 1) - lead_words;
    JpegJob job = {(int)(align_up(own_words, OWN_WORDS) / OWN_WORDS)};
    job.lookups = (ScanLookups *)arena_take(arena, sizeof(ScanLookups));
    job.value_entries = (uint32_t *)arena_take(arena, VALUE_ENTRIES * sizeof(uint32_t));
    job.tickets = (uint32_t *)arena_take(arena, sizeof(uint32_t));
    job.posts = (WindowPost *)arena_take(arena, job.windows * sizeof(WindowPost));
    job.word_count = (uint32_t)job.windows * WINDOW_WORDS;
    job.words = (uint32_t *)arena_take(arena, ((size_t)job.word_count + MAX_BLOCK_WORDS) * sizeof(uint32_t));
    job.notes = (BlockNote *)arena_take(arena, blocks * sizeof(BlockNote));
    job.dc_offsets = (int16_t *)arena_take(arena, blocks * sizeof(int16_t));
    return job;
}

void cuda_jpeg_find_blocks(const JpegJob *job, const JpegScan *scan, const uint32_t *data,
                           uint32_t *is_irregular, Stream *stream)
{
    launch(prepare_kernel, LOOKUP_ENTRIES / PREPARE_THREADS, PREPARE_THREADS, 0, stream, *job, *scan);
    launch(entropy_kernel, job->windows, WINDOW_PIECES, 0, stream, *job, *scan, data, is_irregular);
}
