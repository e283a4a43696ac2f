/* A block's search of its segment for repeated pixels, in the steps of repeats.h. */
#ifndef KERNELS_CODECS_PNG_REPEATS_CUH
#define KERNELS_CODECS_PNG_REPEATS_CUH

#include "kernels/codecs/png/piece.cuh"

enum { OVERLAP_WORDS = 3 /* what load_eight() reads, and odd */, COPIED_WORDS = PIECE_WORDS + OVERLAP_WORDS };

/* Shared memory for the search. */
struct Search {
    union {
        Latest latest;
        uint32_t copy[SEGMENT_PIECES * COPIED_WORDS]; /* once the cells are linked */
    };
    Tokens tokens[SEGMENT_PIECES];
    uint64_t starts[SEGMENT_PIECES];
    uint8_t costs[256];
};

static __device__ __forceinline__ void note_cell(Latest *latest, Cell cell)
{
#pragma unroll
    for (int k = 0; k < LINKS; k++)
        if (cell.position)
            atomicMax(&latest->at[k][cell.links[k]], (uint32_t)cell.position);
}

/* Of the segment that begins `offset` bytes from the block's; empty unless one of `starts` lies in it.
 * Threads take neighbouring cells, so that a warp reads few lines of the cache. */
static __device__ __forceinline__ Cell hash_cell(const PngJob &job, const uint64_t *starts, int offset,
                                                 int cell)
{
    int shift = cell_shift(job.rows), first = cell << shift;
    uint32_t own = ((const uint8_t *)starts)[first >> 3] >> (first & 7) & ((1 << (1 << shift)) - 1);
    if (!own)
        return {0, {0, 0, 0}};
    return cell_at(job.rows, segment_of(job), offset + first + 31 - __clz(own));
}

/* Each batch needs the one before, so a warp does all of link `k`. It loads several at once to hide the
 * latency. */
static __device__ __forceinline__ void link_cells(Cell *cells, int count, int k, uint32_t *latest)
{
    static_assert((int)LINK_BATCH == WARP_LANES);
    const int ahead = 16;
    for (Cell *cell = cells + threadIdx.x % WARP_LANES; cell < cells + count; cell += ahead * LINK_BATCH) {
        uint32_t positions[ahead], links[ahead];
#pragma unroll
        for (int i = 0; i < ahead; i++)
            positions[i] = cell[i * LINK_BATCH].position, links[i] = cell[i * LINK_BATCH].links[k];
#pragma unroll
        for (int i = 0; i < ahead; i++) {
            uint32_t *entry = &latest[links[i]];
            links[i] = *entry;
            __syncwarp();
            if (positions[i])
                atomicMax(entry, positions[i]);
            __syncwarp();
        }
#pragma unroll
        for (int i = 0; i < ahead; i++)
            cell[i * LINK_BATCH].links[k] = (uint16_t)links[i];
    }
}

/* Adds to the piece's tokens, and leaves the new matches in the PngSegment. Contains barriers. */
static __device__ __forceinline__ void find_repeats(const PngJob &job, uint8_t own_cost, bool is_drawn,
                                                    Search *search, Tokens *own)
{
    int p = threadIdx.x, cell_count = SEGMENT_BYTES >> cell_shift(job.rows);
    Cell *cells = job.cells + (size_t)blockIdx.x * cell_count;
    search->costs[p] = own_cost;
    search->tokens[p] = *own;
    for (int i = p; i < LINKS << HASH_BITS; i += SEGMENT_PIECES)
        search->latest.at[i >> HASH_BITS][i % (1 << HASH_BITS)] = 0;
    if (is_drawn) {
        search->starts[p] = earlier_piece_starts(job.rows, segment_of(job), blockIdx.x, p);
        __syncthreads();
        for (int cell = p; cell < cell_count; cell += SEGMENT_PIECES)
            note_cell(&search->latest, hash_cell(job, search->starts, -SEGMENT_BYTES, cell));
        __syncthreads();
    }
    search->starts[p] = piece_match_starts(job.rows, blockIdx.x, p, own->literals);
    __syncthreads();
    for (int cell = p; cell < cell_count; cell += SEGMENT_PIECES)
        cells[cell] = hash_cell(job, search->starts, 0, cell);
    __syncthreads();
    if (int k = p / WARP_LANES; k < LINKS)
        link_cells(cells, cell_count, k, search->latest.at[k]);
    __syncthreads();

    for (unsigned i = p; i < SEGMENT_PIECES * COPIED_WORDS; i += SEGMENT_PIECES)
        search->copy[i] = __ldg((const uint32_t *)segment_of(job) + (i - i / COPIED_WORDS * OVERLAP_WORDS));
    __syncthreads();
    Haystack haystack = {segment_of(job), (const uint8_t *)search->copy, 4 * OVERLAP_WORDS, search->starts,
                         cells,           cell_shift(job.rows),          search->costs};
    int span = is_drawn ? DRAWN_SPAN : 1,
        pieces = div_up(png_segment_bytes(job.rows, blockIdx.x), PIECE_BYTES);
    if (!is_drawn || p % DRAWN_SPAN == 0)
        span_find_repeats(&haystack, p, min(p + span, pieces), search->tokens,
                          job.segments[blockIdx.x].matches);
    __syncthreads();
    *own = search->tokens[p];
}

#endif
