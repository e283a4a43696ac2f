/* A block stages the range weights and a tile of packed pixels; a thread filters a few pixels of a row
 * together, so that they share the loops and the spatial weights. */
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/denoise/bilateral.h"

namespace
{

constexpr int PIXELS = 2, WIDTH = PIXELS * WARP_LANES, WARPS = 8, ROWS = 32;

template <int CHANNELS>
__device__ __forceinline__ void add_tap(uint32_t *sums, uint32_t own, uint32_t neighbour,
                                        const uint32_t *range, uint32_t space)
{
    constexpr uint32_t COLOUR = CHANNELS % 2 ? ~0U : 0xffffff;
    uint32_t weight =
        bilateral_weight(range[__vsadu4(own & COLOUR, neighbour & COLOUR)], space, neighbour, CHANNELS);
    sums[BILATERAL_TOTAL] += weight;
#pragma unroll
    for (int c = 0; c < colour_channels(CHANNELS); c++)
        sums[c] += weight * byte_of(&neighbour, c);
}

/* `own` points at the first of the thread's pixels, which lie a warp's width apart. */
template <int CHANNELS>
__device__ __forceinline__ void sum_discs(uint64_t (&sums)[PIXELS][4], const uint32_t *own, int pitch,
                                          const uint32_t *range, const Bilateral &bilateral)
{
    int radius = bilateral.radius;
    for (int j = 0; j <= 2 * radius; j++) {
        const uint32_t *row = own + (j - radius) * pitch;
        uint32_t row_sums[PIXELS][4] = {};
#pragma unroll 2
        for (int dx = -bilateral.half_width[j]; dx <= bilateral.half_width[j]; dx++)
#pragma unroll
            for (int p = 0; p < PIXELS; p++)
                add_tap<CHANNELS>(row_sums[p], own[p * WARP_LANES], row[p * WARP_LANES + dx], range,
                                  bilateral.space[radius + dx]);
#pragma unroll
        for (int i = 0; i < PIXELS * 4; i++)
            sums[i / 4][i % 4] += (uint64_t)bilateral.space[j] * row_sums[i / 4][i % 4];
    }
}

template <int CHANNELS>
__global__ void __launch_bounds__(WARPS *WARP_LANES)
    bilateral_kernel(Image dst, Image src, Bilateral bilateral, const uint32_t *table)
{
    __shared__ uint32_t range[BILATERAL_DISTANCES];
    uint32_t *tile = (uint32_t *)dynamic_shared;
    int radius = bilateral.radius, pitch = WIDTH + 2 * radius, left = blockIdx.x * WIDTH,
        top = blockIdx.y * ROWS;
    int lane = threadIdx.x % WARP_LANES, warp = threadIdx.x / WARP_LANES;
    for (int i = threadIdx.x; i < BILATERAL_DISTANCES; i += WARPS * WARP_LANES)
        range[i] = table[i];
    for (int j = warp; j < ROWS + 2 * radius; j += WARPS)
        for (int i = lane; i < pitch; i += WARP_LANES)
            tile[j * pitch + i] =
                pack_pixel(load_pixel<CHANNELS>(src, left - radius + i, top - radius + j).at, CHANNELS);
    __syncthreads();

    for (int j = warp; j < min_i32(ROWS, src.shape.height - top); j += WARPS) {
        const uint32_t *own = tile + (radius + j) * pitch + radius + lane;
        uint64_t sums[PIXELS][4] = {};
        sum_discs<CHANNELS>(sums, own, pitch, range, bilateral);
#pragma unroll
        for (int p = 0; p < PIXELS; p++) {
            Samples<uint8_t, CHANNELS> out;
            bilateral_finish(out.at, own[p * WARP_LANES], sums[p], CHANNELS);
            if (int x = left + p * WARP_LANES + lane; x < src.shape.width)
                store_pixel(dst, x, top + j, out);
        }
    }
}

constexpr size_t tile_bytes(int radius)
{
    return sizeof(uint32_t) * (WIDTH + 2 * radius) * (ROWS + 2 * radius);
}
static_assert(tile_bytes(BILATERAL_MAX_RADIUS) + sizeof(uint32_t) * BILATERAL_DISTANCES <= MAX_SHARED_BYTES);

} // namespace

void bilateral_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Bilateral *bilateral = (const Bilateral *)params;
    Shape shape = io->src.shape;
    dim3 grid(div_up(shape.width, WIDTH), div_up(shape.height, ROWS));
    launch(KERNEL_FOR_CHANNELS(bilateral_kernel, shape.channels), grid, WARPS * WARP_LANES,
           tile_bytes(bilateral->radius), stream, io->dst, io->src, *bilateral,
           (const uint32_t *)(io->tables + bilateral->range_table));
}
