/* A block's search of its segment for repeated pixels, in the steps of repeats.h. */
#ifndef KERNELS_CODECS_PNG_REPEATS_CUH
#define KERNELS_CODECS_PNG_REPEATS_CUH

#include "kernels/codecs/png/piece.cuh"

/* Shared memory for the search. */
struct Search {
    Latest latest;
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

static __device__ __forceinline__ void hash_piece(const PngJob &job, uint64_t starts, Cell *cells)
{
    int shift = cell_shift(job.rows), first = threadIdx.x * PIECE_BYTES;
    for (int i = 0; i < PIECE_BYTES >> shift; i++)
        cells[(first >> shift) + i] = Cell{};
    for (; starts; starts &= starts - 1) {
        int at = first + lowest_one(starts);
        cells[at >> shift] = cell_at(job.rows, segment_of(job), at);
    }
}

/* One warp's work, since each batch needs the one before. Several are loaded at once to hide the latency. */
static __device__ __forceinline__ void link_cells(Cell *cells, PngRows rows, Latest *latest)
{
    static_assert((int)LINK_BATCH == WARP_LANES);
    const int ahead = 8;
    for (int first = threadIdx.x; first < SEGMENT_BYTES >> cell_shift(rows); first += ahead * LINK_BATCH) {
        Cell held[ahead];
#pragma unroll
        for (int i = 0; i < ahead; i++)
            held[i] = cells[first + i * LINK_BATCH];
#pragma unroll
        for (int i = 0; i < ahead; i++) {
            cells[first + i * LINK_BATCH] = cell_linked(held[i], latest);
            __syncwarp();
            note_cell(latest, held[i]);
            __syncwarp();
        }
    }
}

/* Adds to the piece's tokens, and leaves the new matches in the PngSegment. Contains barriers. */
static __device__ __forceinline__ void find_repeats(const PngJob &job, uint8_t own_cost, bool is_drawn,
                                                    Search *search, Tokens *own)
{
    auto &[latest, tokens, starts, costs] = *search;
    int p = threadIdx.x;
    costs[p] = own_cost;
    for (int i = p; i < LINKS << HASH_BITS; i += SEGMENT_PIECES)
        latest.at[i >> HASH_BITS][i % (1 << HASH_BITS)] = 0;
    Cell *cells = job.cells + (size_t)blockIdx.x * (SEGMENT_BYTES >> cell_shift(job.rows));
    tokens[p] = *own;
    starts[p] = piece_match_starts(job.rows, blockIdx.x, p, own->literals);
    hash_piece(job, starts[p], cells);
    __syncthreads();
    for (uint64_t left = is_drawn ? earlier_piece_starts(job.rows, segment_of(job), blockIdx.x, p) : 0; left;
         left &= left - 1)
        note_cell(&latest,
                  cell_at(job.rows, segment_of(job), p * PIECE_BYTES + lowest_one(left) - SEGMENT_BYTES));
    __syncthreads();
    if (p < WARP_LANES)
        link_cells(cells, job.rows, &latest);
    __syncthreads();
    int span = is_drawn ? DRAWN_SPAN : 1,
        pieces = div_up(png_segment_bytes(job.rows, blockIdx.x), PIECE_BYTES);
    if (p % span == 0)
        span_find_repeats(job.rows, segment_of(job), p, min(p + span, pieces), starts, cells, costs, tokens,
                          job.segments[blockIdx.x].matches);
    __syncthreads();
    *own = tokens[p];
}

#endif
