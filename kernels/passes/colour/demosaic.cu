#include "kernels/cuda/each.cuh"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/colour/demosaic.h"

namespace
{

/* Adds the levels of a run, and of the pixel on either side of it, to `sums`. */
__device__ __forceinline__ void add_row(int (&sums)[GROUP_PIXELS + 2], const Image &src, int x, int y)
{
    const uint8_t *row = image_row(&src, y);
    uint4 vector = __ldg((const uint4 *)(row + x));
    uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
    sums[0] += __ldg(row + demosaic_mirror(x - 1, src.shape.width));
    sums[GROUP_PIXELS + 1] += __ldg(row + min_i32(x + GROUP_PIXELS, src.shape.width - 1));
#pragma unroll
    for (int i = 0; i < GROUP_PIXELS; i++)
        sums[i + 1] += byte_of(words, i);
}

/* `order` puts a pixel's bytes in the order red, green, blue. */
template <bool STARTS_GREEN>
__device__ __forceinline__ void colour_run(PixelRun &run, const int *own, const int *column, uint32_t order)
{
#pragma unroll
    for (int i = 0; i < GROUP_PIXELS; i++) {
        SiteColours site = demosaic_site(i % 2 != STARTS_GREEN, own[i + 1], own[i] + own[i + 2],
                                         column[i + 1], column[i] + column[i + 2]);
        run.pixels[i] = __byte_perm(__byte_perm(site.along, site.green, 0x40), site.third, order);
    }
}

/* For one channel of 8 bits. A warp keeps to one row, so its lanes branch alike but at the row's end. */
__global__ void __launch_bounds__(WARP_LANES *RUN_BLOCK_ROWS) grey_kernel(Image dst, Image src, Bayer bayer)
{
    int width = src.shape.width, height = src.shape.height;
    int x = min_i32(PixelRun::x(), (int)src.stride - GROUP_PIXELS), y = min_i32(PixelRun::y(), height - 1);
    int own[GROUP_PIXELS + 2] = {}, column[GROUP_PIXELS + 2] = {};
    add_row(column, src, x, demosaic_mirror(y - 1, height));
    add_row(own, src, x, y);
    add_row(column, src, x, demosaic_mirror(y + 1, height));
    if (width - x <= GROUP_PIXELS) {
#pragma unroll
        for (int i = 0; i < GROUP_PIXELS; i++) {
            own[i + 2] = x + i == width - 1 ? own[i] : own[i + 2];
            column[i + 2] = x + i == width - 1 ? column[i] : column[i + 2];
        }
    }
    bool is_blue_row = (y ^ bayer.red_y) & 1;
    PixelRun run;
    if (bayer.red_x != is_blue_row)
        colour_run<true>(run, own, column, is_blue_row ? 0x014 : 0x410);
    else
        colour_run<false>(run, own, column, is_blue_row ? 0x014 : 0x410);
    dst.shape.channels = 3; /* as a constant */
    run.store(dst);
}

} // namespace

void demosaic_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    if (io->src.shape.channels == 1 && io->src.shape.sample == SAMPLE_U8)
        launch_runs(grey_kernel, io->dst.shape, stream, io->dst, io->src, *(const Bayer *)params);
    else
        launch_each_pixel<Bayer, demosaic_at>(io, params, stream);
}
