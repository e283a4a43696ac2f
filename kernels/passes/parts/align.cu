#include "kernels/cuda/launch.cuh"
#include "kernels/passes/parts/align.h"

enum { COLUMNS = 64, ROWS = 4, BLOCK_ROWS = 32 };

/* CHANNELS is 0 for 16 bits, where one kernel serves all. */
template <int CHANNELS>
static __global__ void align_kernel(NodeIo io)
{
    __shared__ Warp shared;
    if (threadIdx.x == 0 && threadIdx.y == 0)
        shared = align_warp(&io);
    __syncthreads();
    Warp warp = {WARP_TURN, 0, {shared.turn}};
    io.src.shape.sample = CHANNELS ? SAMPLE_U8 : SAMPLE_U16; /* as constants */
    io.src.shape.channels = CHANNELS ? CHANNELS : io.src.shape.channels;
    int x = blockIdx.x * COLUMNS + threadIdx.x,
        end = min_i32((blockIdx.y + 1) * BLOCK_ROWS, io.dst.shape.height);
    if (x < io.dst.shape.width)
        for (int y = blockIdx.y * BLOCK_ROWS + threadIdx.y; y < end; y += ROWS)
            align_at(&io, &warp, x, y);
}

void align_on_device(const NodeIo *io, const void *, Stream *stream)
{
    void (*const kernels[])(NodeIo) = {align_kernel<0>, align_kernel<1>, align_kernel<2>, align_kernel<3>,
                                       align_kernel<4>};
    Shape shape = io->dst.shape;
    launch(kernels[shape.sample == SAMPLE_U8 ? shape.channels : 0],
           dim3(div_up(shape.width, COLUMNS), div_up(shape.height, BLOCK_ROWS)), dim3(COLUMNS, ROWS), 0,
           stream, *io);
}
