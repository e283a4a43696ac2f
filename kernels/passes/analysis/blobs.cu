/* Only the blobs that get listed are measured beyond their area. */
#include "kernels/cuda/largest_keys.cuh"
#include "kernels/passes/analysis/blobs.h"
#include "kernels/passes/morphology/runs.cuh"

enum { THREADS = RUNS_THREADS };

/* A root's tally is its area, and later its place in the list plus 1, or 0. */
struct BlobScratch : DeviceRuns {
    KeyList all, spare, listed;
};

/* A large blob would draw an atomic from every run to one address. So a block first sums in shared memory,
 * where each slot goes to the first blob that asks; the others, mostly small, go straight to their totals.
 * Returns the slot, or -1. */
enum { NO_OWNER = -1 };
static __device__ int claim_slot(int *owners, int blob)
{
    static_assert(THREADS == 1 << 8, "the hash has 8 bits");
    int slot = (uint32_t)blob * 2654435761u >> 24, owner = atomicCAS(&owners[slot], NO_OWNER, blob);
    return owner == NO_OWNER || owner == blob ? slot : -1;
}

/* Also points every node straight at its root, and empties the lists. */
static __global__ void area_kernel(BlobScratch scratch)
{
    __shared__ int owners[THREADS];
    __shared__ uint32_t areas[THREADS];
    owners[threadIdx.x] = NO_OWNER;
    areas[threadIdx.x] = 0;
    if (scratch.word() == 0)
        *scratch.all.count = *scratch.spare.count = *scratch.listed.count = 0;
    __syncthreads();
    for (uint32_t bits = scratch.bits(); bits;) {
        uint32_t run = take_run(bits), length = __popc(run);
        int node = run_node(scratch.word(), run), root = union_find_root(scratch.parent, node);
        atomicMin(&scratch.parent[node], root);
        int slot = claim_slot(owners, root);
        if (slot >= 0)
            atomicAdd(&areas[slot], length);
        else
            atomicAdd(&scratch.tally[root], length);
    }
    __syncthreads();
    if (owners[threadIdx.x] != NO_OWNER)
        atomicAdd(&scratch.tally[owners[threadIdx.x]], areas[threadIdx.x]);
}

/* Lists the key of every blob of a chosen size, and clears the tallies. Only roots have an area. */
static __global__ void collect_kernel(BlobScratch scratch, BlobChoice choice)
{
    __shared__ uint64_t keys[THREADS * BLOB_WORD_RUNS];
    __shared__ uint32_t count, start;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    for (uint32_t bits = scratch.bits(); bits;) {
        int node = run_node(scratch.word(), take_run(bits));
        uint32_t area = scratch.tally[node];
        if (area)
            scratch.tally[node] = 0;
        if (area && blob_is_chosen(&choice, area))
            keys[atomicAdd(&count, 1u)] = blob_key(area, node);
    }
    __syncthreads();
    if (threadIdx.x == 0 && count)
        start = atomicAdd(scratch.all.count, count);
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < count; i += THREADS)
        scratch.all.keys[start + i] = keys[i];
}

/* A blob's place is the number of larger keys. Writes the whole result, `room` Blobs included. */
static __global__ void rank_kernel(BlobScratch scratch, uint32_t room, BlobTotals *totals, Blob *blobs)
{
    __shared__ uint64_t others[THREADS];
    uint32_t listed = *scratch.listed.count, index = blockIdx.x * THREADS + threadIdx.x, place = 0;
    if (index == 0)
        *totals = BlobTotals{*scratch.all.count, listed};
    if (index >= listed && index < room)
        blobs[index] = Blob{};
    if (blockIdx.x * THREADS >= listed)
        return;
    uint64_t key = index < listed ? scratch.listed.keys[index] : 0;
    for (uint32_t start = 0; start < listed; start += THREADS) {
        others[threadIdx.x] = start + threadIdx.x < listed ? scratch.listed.keys[start + threadIdx.x] : 0;
        __syncthreads();
#pragma unroll 16
        for (int i = 0; i < THREADS; i++)
            place += others[i] > key;
        __syncthreads();
    }
    if (index >= listed)
        return;
    Blob blob = blob_from_key(key);
    blob.top = blob_key_root(key) / BLOB_WORD_RUNS / scratch.across;
    blobs[place] = blob;
    scratch.tally[blob_key_root(key)] = place + 1;
}

/* The sums fit: a block covers 8192 pixels, each with coordinates below 2^16. */
struct Extent {
    uint32_t sum_x, sum_y, left, right, bottom;
};

template <typename Total>
static __device__ void add_extent(Total *total, const Extent &part)
{
    atomicAdd(&total->sum_x, (decltype(total->sum_x))part.sum_x);
    atomicAdd(&total->sum_y, (decltype(total->sum_y))part.sum_y);
    atomicMin(&total->left, part.left);
    atomicMax(&total->right, part.right);
    atomicMax(&total->bottom, part.bottom);
}

/* Shared memory has fast atomics only for 32 bits. A block's 4096 runs at most have sums of squares below
 * 2^45, so their low 20 bits and the rest each add up within that. */
struct SplitSquares {
    static constexpr int LOW_BITS = 20;
    uint32_t low[BLOB_SQUARES], high[BLOB_SQUARES];

    __device__ void add(const BlobSquares &part)
    {
        for (int i = 0; i < BLOB_SQUARES; i++) {
            atomicAdd(&low[i], (uint32_t)part.sums[i] % (1 << LOW_BITS));
            atomicAdd(&high[i], (uint32_t)(part.sums[i] >> LOW_BITS));
        }
    }

    __device__ BlobSquares whole() const
    {
        BlobSquares squares;
        for (int i = 0; i < BLOB_SQUARES; i++)
            squares.sums[i] = ((uint64_t)high[i] << LOW_BITS) + low[i];
        return squares;
    }
};

static __device__ void add_to_blob(Blob *blob, const Extent &extent, const BlobSquares &squares)
{
    add_extent(blob, extent);
    for (int i = 0; i < BLOB_SQUARES; i++)
        atomicAdd(&blob->squares.sums[i], squares.sums[i]);
}

static __global__ void measure_kernel(BlobScratch scratch, Blob *blobs)
{
    __shared__ int owners[THREADS];
    __shared__ Extent extents[THREADS];
    __shared__ SplitSquares squares[THREADS];
    squares[threadIdx.x] = SplitSquares{};
    owners[threadIdx.x] = NO_OWNER;
    extents[threadIdx.x] = Extent{0, 0, IMAGE_MAX_SIDE, 0, 0};
    __syncthreads();
    int word = scratch.word();
    uint32_t x = word % scratch.across * BLOB_WORD_PIXELS, y = word / scratch.across;
    for (uint32_t bits = scratch.bits(); bits;) {
        uint32_t run = take_run(bits), first = x + __ffs(run) - 1, last = first + __popc(run) - 1;
        int place = (int)scratch.tally[scratch.parent[run_node(word, run)]] - 1;
        if (place < 0)
            continue;
        Extent extent = {blob_run_sum(first, last), y * (last - first + 1), first, last, y};
        int slot = claim_slot(owners, place);
        if (slot >= 0) {
            add_extent(&extents[slot], extent);
            squares[slot].add(blob_run_squares(first, last, y));
        } else {
            add_to_blob(&blobs[place], extent, blob_run_squares(first, last, y));
        }
    }
    __syncthreads();
    if (owners[threadIdx.x] != NO_OWNER)
        add_to_blob(&blobs[owners[threadIdx.x]], extents[threadIdx.x], squares[threadIdx.x].whole());
}

/* Cuts the scratch, and enqueues the search for runs at its end. */
static BlobScratch start_search(const Image &image, uint8_t *memory, int limit, Stream *stream)
{
    uint32_t *counts = (uint32_t *)memory;
    KeyList all = {(uint64_t *)(counts + 4), &counts[0]};
    KeyList spare = {all.keys + blobs_most(image.shape), &counts[1]};
    KeyList listed = {spare.keys + blobs_most(image.shape) / LARGEST_KEYS_SPARE_DIVISOR, &counts[2]};
    uint8_t *rest = (uint8_t *)(listed.keys + blobs_listed_most(image.shape, limit));
    return {runs_find_on_device(image, RUNS_FOREGROUND, rest, stream), all, spare, listed};
}

void blobs_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const BlobChoice *choice = (const BlobChoice *)params;
    const Image *image = &io->src;
    uint8_t *result = io->dst.pixels;
    BlobScratch scratch = start_search(*image, io->scratch, choice->limit, stream);
    Blob *blobs = (Blob *)(result + sizeof(BlobTotals));
    int blocks = scratch.blocks(), room = (int)blobs_listed_most(image->shape, choice->limit);

    launch(area_kernel, blocks, THREADS, 0, stream, scratch);
    launch(collect_kernel, blocks, THREADS, 0, stream, scratch, *choice);
    if (room)
        cuda_largest_keys(scratch.all, blobs_most(image->shape), room, scratch.spare, scratch.listed, stream);
    launch(rank_kernel, room / THREADS + 1, THREADS, 0, stream, scratch, (uint32_t)room, (BlobTotals *)result,
           blobs);
    if (room)
        launch(measure_kernel, blocks, THREADS, 0, stream, scratch, blobs);
}
