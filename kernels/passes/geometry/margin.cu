#include "kernels/cuda/block.cuh"
#include "kernels/passes/geometry/margin.h"

enum { THREADS = 256, BLOCK_ROWS = 32 };

static __global__ void content_kernel(Image src, int tolerance, int *totals)
{
    Margin margin = margin_of(&src, tolerance);
    int x = blockIdx.x * THREADS + threadIdx.x, top = blockIdx.y * BLOCK_ROWS, reach[EDGE_COUNT] = {};
    for (int y = top; x < src.shape.width && y < min_i32(top + BLOCK_ROWS, src.shape.height); y++)
        if (!margin_holds(margin, pixel_load(&src, x, y)))
            margin_add_content(reach, src.shape, x, y);
#pragma unroll
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        int farthest = block_total(reach[edge], Greatest());
        if (threadIdx.x == 0)
            atomicMax(&totals[edge], farthest);
    }
}

static __global__ void report_kernel(const int *totals, Shape shape, Report *report)
{
    margin_report(totals, shape, report);
}

void margin_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    Shape shape = io->src.shape;
    int *totals = (int *)io->scratch;
    stream_zero(stream, totals, EDGE_COUNT * sizeof *totals);
    launch(content_kernel, dim3(div_up(shape.width, THREADS), div_up(shape.height, BLOCK_ROWS)), THREADS, 0,
           stream, io->src, *(const int *)params, totals);
    launch(report_kernel, 1, 1, 0, stream, totals, shape, io->report);
}
