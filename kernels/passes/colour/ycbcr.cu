#include "kernels/passes/colour/ycbcr.cuh"

#include "kernels/core/packed.h"

enum { BLOCK_WARPS = 4 };

/* A warp takes a pair of rows. It trades its vectors through shared memory, so that it writes whole lines. */
template <bool IS_HALF_WIDE>
static __global__ void __launch_bounds__(BLOCK_WARPS *WARP_LANES)
    ycbcr_kernel(Image dst, const __grid_constant__ YcbcrPlanes planes)
{
    __shared__ uint4 trades[BLOCK_WARPS][2][3 * WARP_LANES];
    auto &trade = trades[threadIdx.y];
    int x = (blockIdx.x * WARP_LANES + threadIdx.x) * GROUP_PIXELS;
    int odd_y = 2 * (blockIdx.y * BLOCK_WARPS + threadIdx.y) - 1;
    if (x < dst.shape.width) {
        YcbcrPair<IS_HALF_WIDE> pair(planes, x, odd_y);
#pragma unroll
        for (int row = 0; row < 2; row++) {
            int levels[3 * GROUP_PIXELS];
            uint32_t words[3 * GROUP_PIXELS / 4];
#pragma unroll
            for (int i = 0; i < GROUP_PIXELS; i++)
                pair.read(planes, row, i, levels + 3 * i);
#pragma unroll
            for (int i = 0; i < 3 * GROUP_PIXELS; i += 4)
                words[i / 4] = pack_clamped(levels[i], levels[i + 1], levels[i + 2], levels[i + 3]);
#pragma unroll
            for (int i = 0; i < 3; i++)
                trade[row][3 * threadIdx.x + i] =
                    make_uint4(words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]);
        }
    }
    __syncwarp();
    int first = 3 * WARP_LANES * blockIdx.x + threadIdx.x, vectors = (int)(dst.stride / sizeof(uint4));
#pragma unroll
    for (int row = 0; row < 2; row++) {
        if (odd_y + row < 0 || odd_y + row >= dst.shape.height)
            continue;
        uint4 *out = (uint4 *)image_row(&dst, odd_y + row) + first;
#pragma unroll
        for (int i = 0; i < 3 * WARP_LANES; i += WARP_LANES)
            if (first + i < vectors)
                out[i] = trade[row][i + threadIdx.x];
    }
}

void ycbcr_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Ycbcr *layout = (const Ycbcr *)params;
    dim3 grid(div_up(layout->shape.width, WARP_LANES * GROUP_PIXELS),
              div_up(layout->shape.height + 1, 2 * BLOCK_WARPS));
    launch(layout->is_half_wide ? ycbcr_kernel<true> : ycbcr_kernel<false>, grid,
           dim3(WARP_LANES, BLOCK_WARPS), 0, stream, io->dst, YcbcrPlanes(*layout, io->src.pixels));
}
