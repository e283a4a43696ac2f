#include "kernels/cuda/block.cuh"
#include "kernels/cuda/each.cuh"
#include "kernels/passes/geometry/skew.h"

enum { THREADS = 256 };
static_assert((int)THREADS >= SKEW_MAX_STRIPS, "a thread works out each strip's slide");

PIXEL_FN void edge_at(const NodeIo *io, const Skew *skew, int strip, int row)
{
    skew_edges(skew, io->scratch, strip)[row] =
        skew_edge(skew_cell_mean(skew, &io->src, strip, row),
                  skew_cell_mean(skew, &io->src, strip, max_i32(row - 1, 0)));
}

/* A block scores one angle. */
static __global__ void score_kernel(Skew skew, const int32_t *slopes, uint8_t *scratch)
{
    __shared__ int slides[SKEW_MAX_STRIPS];
    if ((int)threadIdx.x < skew.strips)
        slides[threadIdx.x] = skew_slide(&skew, slopes[blockIdx.x], threadIdx.x);
    __syncthreads();
    unsigned long long squares = 0;
    int overhang = skew_overhang(&skew, slopes[blockIdx.x]);
    for (int row = (int)threadIdx.x - overhang; row < skew.rows + overhang; row += THREADS) {
        int total = 0;
        for (int strip = 0; strip < skew.strips; strip++) {
            int from = row - slides[strip];
            total += from >= 0 && from < skew.rows ? skew_edges(&skew, scratch, strip)[from] : 0;
        }
        squares += (int64_t)total * total;
    }
    squares = block_total(squares, Add());
    if (threadIdx.x == 0)
        ((uint64_t *)scratch)[blockIdx.x] = squares;
}

static __global__ void choose_kernel(Skew skew, const uint64_t *scores, Report *report)
{
    skew_report(&skew, scores, report);
}

void skew_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Skew *skew = (const Skew *)params;
    launch_each<Skew, edge_at>(io, skew, skew->strips, skew->rows, stream);
    launch(score_kernel, skew_angles(skew), THREADS, 0, stream, *skew,
           (const int32_t *)(io->tables + skew->slopes), io->scratch);
    launch(choose_kernel, 1, 1, 0, stream, *skew, (const uint64_t *)io->scratch, io->report);
}
