#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/compose/mosaic.h"

enum { MAX_TEAM_SIDE = 16, BLOCK_THREADS = MAX_TEAM_SIDE * MAX_TEAM_SIDE, MIN_SHARE_SIDE = 4 };

/* A square team of threads sums each cell. */
static __global__ void average_kernel(Rgba *cells, Image src, Mosaic mosaic, int team_side)
{
    __shared__ CellSum sums[BLOCK_THREADS];
    int team_size = team_side * team_side, member = threadIdx.x % team_size;
    int index = blockIdx.x * (BLOCK_THREADS / team_size) + threadIdx.x / team_size;
    bool has_cell = index < mosaic.columns * mosaic.rows;
    Region cell = has_cell ? mosaic_cell(&mosaic, index % mosaic.columns, index / mosaic.columns) : Region{};
    sums[threadIdx.x] = cell_sum(&src, cell, member % team_side, member / team_side, team_side);
    for (int half = team_size / 2; half; half /= 2) {
        __syncthreads();
        if (member < half)
            cell_sum_add(&sums[threadIdx.x], sums[threadIdx.x + half]);
    }
    if (has_cell && member == 0)
        cells[index] = cell_mean(sums[threadIdx.x], cell);
}

struct MosaicPainter {
    Image src;
    const Rgba *cells;
    Mosaic mosaic;

    __device__ Rgba operator()(int x, int y) const
    {
        Region region = mosaic.region;
        return region_holds(region, x, y) ? mosaic_pixel(&mosaic, cells, x - region.x, y - region.y)
                                          : rgba_at(&src, x, y);
    }
};

void mosaic_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Mosaic *mosaic = (const Mosaic *)params;
    Rgba *cells = (Rgba *)io->scratch;
    if (mosaic->style != MOSAIC_BLACK) {
        int team_side = 1;
        while (team_side < MAX_TEAM_SIDE && 2 * team_side * MIN_SHARE_SIDE <= mosaic->size)
            team_side *= 2;
        int blocks = div_up(mosaic->columns * mosaic->rows, BLOCK_THREADS / (team_side * team_side));
        launch(average_kernel, blocks, BLOCK_THREADS, 0, stream, cells, io->src, *mosaic, team_side);
    }
    launch_paint(io->dst, stream, MosaicPainter{io->src, cells, *mosaic});
}
