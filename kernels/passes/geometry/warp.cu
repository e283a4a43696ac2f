#include "kernels/cuda/each.cuh"
#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/geometry/warp.h"

namespace
{

constexpr int ROWS_EACH = QUAD_PIXELS, WARPS = PAINT_SIDE / ROWS_EACH;

/* Blends the two RGB pixels whose six bytes start `skip` bytes into `words`. */
__device__ __forceinline__ uint3 blend_pair(const uint32_t *words, int skip, uint32_t weights)
{
    uint32_t first = __ldg(words), second = __ldg(words + 1), third = skip == 3 ? __ldg(words + 2) : 0;
    uint32_t low = __funnelshift_r(first, second, 8 * skip), high = __funnelshift_r(second, third, 8 * skip);
    uint32_t reds_greens = __byte_perm(low, high, 0x4130), blues = __byte_perm(low, high, 0x52);
    return make_uint3(__dp2a_lo(weights, reds_greens, 0U), __dp2a_hi(weights, reds_greens, 0U),
                      __dp2a_lo(weights, blues, 0U));
}

/* warp_pixel() for the usual case in RGB, with four or six loads in place of twelve. */
__device__ __forceinline__ Rgba opaque_rgb(const Image &src, WarpPlace place)
{
    uint32_t offset = 3 * place.left, weights = place.right << 16 | (256 - place.right);
    const uint8_t *at = image_row(&src, place.top) + (offset & ~3U);
    uint3 top = blend_pair((const uint32_t *)at, offset % 4, weights);
    uint3 bottom = blend_pair((const uint32_t *)(at + src.stride), offset % 4, weights);
    return rgba_recolour(~0U, warp_blend_rows(top.x, bottom.x, place),
                         warp_blend_rows(top.y, bottom.y, place), warp_blend_rows(top.z, bottom.z, place));
}

/* A block makes a square. Lanes take neighbouring pixels, so that a load touches few cache lines, and then
 * trade them through shared memory so that each stores whole words. */
template <WarpMap MAP, int CHANNELS>
__global__ void __launch_bounds__(WARP_LANES *WARPS) warp_kernel(Image dst, Image src, Warp warp)
{
    __shared__ uint4 quads[WARPS][WARP_LANES];
    src.shape.channels = CHANNELS;
    int left = blockIdx.x * PAINT_SIDE, top = blockIdx.y * PAINT_SIDE + threadIdx.y * ROWS_EACH;
    WarpPlace places[ROWS_EACH];
    bool are_opaque = true;
#pragma unroll
    for (int row = 0; row < ROWS_EACH; row++) {
        places[row] = warp_place(&warp, MAP, left + threadIdx.x, top + row, SAMPLE_U8);
        are_opaque &= warp_is_opaque(src.shape, places[row]);
    }
    Rgba pixels[ROWS_EACH];
    if (CHANNELS == 3 && are_opaque) { /* One branch for all, so that their loads overlap. */
#pragma unroll
        for (int row = 0; row < ROWS_EACH; row++)
            pixels[row] = opaque_rgb(src, places[row]);
    } else {
#pragma unroll
        for (int row = 0; row < ROWS_EACH; row++)
            pixels[row] = warp_pixel(&src, places[row], warp.outside);
    }
#pragma unroll
    for (int row = 0; row < ROWS_EACH; row++)
        ((Rgba *)quads[threadIdx.y])[row * PAINT_SIDE + threadIdx.x] = pixels[row];
    __syncwarp();
    uint4 traded = quads[threadIdx.y][threadIdx.x];
    Rgba quad[QUAD_PIXELS] = {traded.x, traded.y, traded.z, traded.w};
    int x = left + threadIdx.x * QUAD_PIXELS % PAINT_SIDE, y = top + threadIdx.x * QUAD_PIXELS / PAINT_SIDE;
    if (y < dst.shape.height)
        quad_store(dst, x, y, quad);
}

template <WarpMap MAP>
void launch_warp(const NodeIo *io, const Warp &warp, Stream *stream)
{
    void (*const kernels[])(Image, Image, Warp) = {warp_kernel<MAP, 1>, warp_kernel<MAP, 2>,
                                                   warp_kernel<MAP, 3>, warp_kernel<MAP, 4>};
    dim3 grid(div_up(io->dst.shape.width, PAINT_SIDE), div_up(io->dst.shape.height, PAINT_SIDE));
    launch(kernels[io->src.shape.channels - 1], grid, dim3(WARP_LANES, WARPS), 0, stream, io->dst, io->src,
           warp);
}

} // namespace

void warp_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Warp *warp = (const Warp *)params;
    if (io->src.shape.sample == SAMPLE_U16)
        launch_each_pixel<Warp, warp_16_at>(io, warp, stream);
    else if (warp->map == WARP_TURN)
        launch_warp<WARP_TURN>(io, *warp, stream);
    else if (warp->map == WARP_PROJECTION)
        launch_warp<WARP_PROJECTION>(io, *warp, stream);
    else
        launch_warp<WARP_LENS>(io, *warp, stream);
}
