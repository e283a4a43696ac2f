/* From coefficients to an upright image. */
#include "kernels/codecs/jpeg/decode.cuh"

#include "kernels/codecs/jpeg/samples.h"
#include "kernels/passes/layout/unpack.h"

enum { ACROSS = 32, DOWN = 4 };

static __device__ __forceinline__ uint32_t pack_bytes(const int *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* A thread holds one block in registers. `luma` stands in for the first plane, and may be the grey image
 * itself: its rows are padded to whole blocks, and those below it are left out. */
static __global__ __launch_bounds__(ACROSS *DOWN) void idct_kernel(const __grid_constant__ JpegJob job,
                                                                   const __grid_constant__ JpegScan scan,
                                                                   Image luma, uint32_t *is_irregular)
{
    int x = blockIdx.x * ACROSS + threadIdx.x, y = blockIdx.y * DOWN + threadIdx.y, component = blockIdx.z;
    Image plane = component ? job.planes[component] : luma;
    if (8 * x >= plane.shape.width || 8 * y >= plane.shape.height)
        return;
    size_t index = jpeg_block_index(&scan, component, x, y);
    int block[JPEG_BLOCK_SAMPLES];
#pragma unroll
    for (int row = 0; row < 8; row++) {
        uint4 vector = __ldg((const uint4 *)(job.coefficients + index * JPEG_BLOCK_SAMPLES) + row);
        uint32_t pairs[4] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
        for (int i = 0; i < 8; i++) {
            int16_t value = (int16_t)((pairs[i / 2] >> i % 2 * 16) + (row || i ? 0 : job.dc_offsets[index]));
            block[8 * row + i] = value * scan.quantisers[component][8 * row + i];
        }
    }
    if (!idct_block(block))
        *is_irregular = 1;
#pragma unroll
    for (int row = 0; row < 8; row++)
        if (8 * y + row < plane.shape.height)
            ((uint2 *)image_row(&plane, 8 * y + row))[x] =
                make_uint2(pack_bytes(block + 8 * row), pack_bytes(block + 8 * row + 4));
}

/* A thread makes eight pixels. A warp gathers its row's, so that each store fills whole sectors. */
template <bool IS_HALF_WIDE, bool IS_HALF_HIGH>
static __global__ __launch_bounds__(ACROSS *DOWN) void colour_kernel(const __grid_constant__ JpegJob job,
                                                                     Image dst)
{
    __shared__ uint2 rows[DOWN][3 * ACROSS];
    int octet = blockIdx.x * ACROSS + threadIdx.x, y = blockIdx.y * DOWN + threadIdx.y;
    if (y >= dst.shape.height)
        return;
    uint2 *row = rows[threadIdx.y];
    int rgb[24] = {};
    if (8 * octet < dst.shape.width) {
        uint2 lumas = ((const uint2 *)image_row(&job.planes[0], y))[octet];
        int cb[8], cr[8];
        upsample_eight(&job.planes[1], dst.shape, IS_HALF_WIDE, IS_HALF_HIGH, 8 * octet, y, cb);
        upsample_eight(&job.planes[2], dst.shape, IS_HALF_WIDE, IS_HALF_HIGH, 8 * octet, y, cr);
#pragma unroll
        for (int i = 0; i < 8; i++)
            ycbcr_to_rgb((i < 4 ? lumas.x : lumas.y) >> i % 4 * 8 & 255, cb[i], cr[i], rgb + 3 * i);
    }
#pragma unroll
    for (int i = 0; i < 3; i++)
        row[3 * threadIdx.x + i] = make_uint2(pack_bytes(rgb + 8 * i), pack_bytes(rgb + 8 * i + 4));
    __syncwarp();
    int first = 3 * ACROSS * blockIdx.x;
#pragma unroll
    for (int i = threadIdx.x; i < 3 * ACROSS; i += ACROSS)
        if (first + i < (int)dst.stride / 8)
            ((uint2 *)image_row(&dst, y))[first + i] = row[i];
}

void cuda_jpeg_pixels(const JpegJob *job, const JpegScan *scan, Orientation orientation, const Image *dst,
                      uint32_t *is_irregular, Stream *stream)
{
    bool is_upright = orientation == ORIENT_UPRIGHT, is_grey = scan->shape.channels == 1;
    Image luma = is_grey && is_upright ? *dst : job->planes[0];
    dim3 threads(ACROSS, DOWN);
    dim3 blocks(div_up(luma.shape.width, 8 * ACROSS), div_up(luma.shape.height, 8 * DOWN),
                scan->shape.channels);
    launch(idct_kernel, blocks, threads, 0, stream, *job, *scan, luma, is_irregular);

    Image stored = {luma.pixels, luma.stride, scan->shape};
    if (!is_grey) {
        stored = is_upright ? *dst : image_at(job->coefficients, scan->shape);
        auto kernel = scan->luma_across == 2
                          ? (scan->luma_down == 2 ? colour_kernel<true, true> : colour_kernel<true, false>)
                          : (scan->luma_down == 2 ? colour_kernel<false, true> : colour_kernel<false, false>);
        launch(kernel, dim3(div_up(stored.shape.width, 8 * ACROSS), div_up(stored.shape.height, DOWN)),
               threads, 0, stream, *job, stored);
    }
    if (!is_upright) {
        Raster raster = raster_of_image(stored, orientation);
        cuda_unpack(&raster, dst, stream);
    }
}
