/* From marks to bytes. Each byte of a match gets a link to the byte that it repeats, and then takes over that
 * byte's link until it holds a literal. All do so at once, so a chain halves at each step. A block first does
 * this within its tile, in shared memory; only the links that leave the tile then go through global memory.
 * Periodic spans are left out, and no link leads into one.
 *
 * Threads read links while others replace them. That is harmless: old or new, a link leads to the same
 * literal, and always backwards. A block waits only for blocks that took their tickets earlier, which are
 * therefore running or done. */
#include "kernels/codecs/png/decode.cuh"

enum { OWN = MARK_SPAN / WARP_LANES /* bytes of each thread */, TILE_SPANS = INFLATE_TILE_BYTES / MARK_SPAN };

/* A link is this plus a position, which puts it above any distance and below any literal. */
constexpr uint32_t LINK = MARK_MAX_DISTANCE + 1;

struct Tile {
    volatile uint32_t *cells; /* shared: a literal or a link for each byte */
    int first;                /* the position of its first byte */
    uint32_t own[OWN];        /* this thread's cells */

    /* A warp takes a span. */
    static __device__ __forceinline__ int place(int i)
    {
        return threadIdx.y * MARK_SPAN + i * WARP_LANES + threadIdx.x;
    }

    __device__ __forceinline__ bool leaves(uint32_t cell) const
    {
        return cell < LINK + first;
    }

    __device__ __forceinline__ uint32_t follow(uint32_t link) const
    {
        return cells[link - LINK - first];
    }

    /* Bytes past the end of the output become zeros. */
    __device__ __forceinline__ void link(const InflateJob &job)
    {
        int lane = threadIdx.x, carried_start = 0;
        uint32_t carried_mark = 0;
#pragma unroll
        for (int i = 0; i < OWN; i++)
            own[i] = first + place(i) < job.out_bytes ? job.marks[first + place(i)] : MARK_LITERAL;
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            int at = first + place(i);
            uint32_t marked = __ballot_sync(ALL_LANES, own[i] != 0), up_to_here = marked << (31 - lane);
            int back = __clz(up_to_here);
            uint32_t nearest = __shfl_sync(ALL_LANES, own[i], (lane - back) & 31);
            uint32_t mark = up_to_here ? nearest : carried_mark;
            int start = up_to_here ? at - back : carried_start;
            if (marked) {
                carried_mark = __shfl_sync(ALL_LANES, mark, 31);
                carried_start = at - lane + 31 - __clz(marked);
            }
            own[i] = mark >= MARK_LITERAL ? mark : LINK + match_source(start, mark, at);
        }
        Period periods[OWN];
#pragma unroll
        for (int i = 0; i < OWN; i++)
            periods[i] = own[i] < MARK_LITERAL ? __ldg(&job.periods[(own[i] - LINK) / MARK_SPAN]) : 0;
#pragma unroll
        for (int i = 0; i < OWN; i++)
            cells[place(i)] = own[i] = periods[i] ? LINK + period_source(periods[i], own[i] - LINK) : own[i];
    }

    /* Afterwards a cell is a literal, a link that leaves the tile, or a link to such a cell. */
    __device__ __forceinline__ void jump_within()
    {
        uint32_t pending = 0;
#pragma unroll
        for (int i = 0; i < OWN; i++)
            pending |= (uint32_t)(own[i] < MARK_LITERAL && !leaves(own[i])) << i;
        while (pending) {
#pragma unroll
            for (int i = 0; i < OWN; i++) {
                if (!(pending >> i & 1))
                    continue;
                uint32_t next = follow(own[i]);
                if (!leaves(next))
                    cells[place(i)] = own[i] = next;
                if (leaves(next) || next >= MARK_LITERAL)
                    pending &= ~(1u << i);
            }
        }
    }

    /* Follows the links that leave the tile. A value below LINK is a mark that its tile has yet to replace.
     */
    __device__ __forceinline__ void jump_beyond(volatile uint32_t *links)
    {
        for (bool is_pending = true; is_pending;) {
            uint32_t next[OWN];
#pragma unroll
            for (int i = 0; i < OWN; i++)
                next[i] = leaves(own[i]) ? links[own[i] - LINK] : 0;
            bool has_moved = is_pending = false;
#pragma unroll
            for (int i = 0; i < OWN; i++) {
                if (next[i] >= LINK) {
                    cells[place(i)] = own[i] = next[i];
                    links[first + place(i)] = next[i];
                    has_moved = true;
                }
                is_pending |= leaves(own[i]);
            }
            if (is_pending && !has_moved)
                __nanosleep(200);
        }
    }
};

static __global__ __launch_bounds__(WARP_LANES *TILE_SPANS,
                                    2) void resolve_kernel(const __grid_constant__ InflateJob job)
{
    __shared__ uint32_t cells[INFLATE_TILE_BYTES];
    __shared__ int first_span;
    if (!job.counters->is_chained)
        return;
    if (threadIdx.x == 0 && threadIdx.y == 0)
        first_span = atomicAdd(&job.counters->span_tickets, (uint32_t)TILE_SPANS);
    __syncthreads();
    if (__ldg(&job.periods[first_span + threadIdx.y]))
        return;
    Tile tile = {cells, first_span * MARK_SPAN};
    tile.link(job);
    __syncthreads();
    tile.jump_within();
    volatile uint32_t *links = job.marks;
#pragma unroll
    for (int i = 0; i < OWN; i++)
        links[tile.first + Tile::place(i)] = tile.own[i];
    __syncthreads();
    tile.jump_beyond(links);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < OWN; i++)
        job.out[tile.first + Tile::place(i)] =
            (uint8_t)(tile.own[i] >= MARK_LITERAL ? tile.own[i] : tile.follow(tile.own[i]));
}

void cuda_png_resolve(const InflateJob *job, Stream *stream)
{
    launch(resolve_kernel, div_up(job->out_bytes, INFLATE_TILE_BYTES), dim3(WARP_LANES, TILE_SPANS), 0,
           stream, *job);
}
