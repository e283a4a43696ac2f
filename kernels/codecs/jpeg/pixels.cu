/* From a buffer of coefficients to planes. */
#include "kernels/codecs/jpeg/decode.cuh"

#include "kernels/codecs/jpeg/idct.h"
#include "kernels/codecs/jpeg/samples.h"

enum { ACROSS = 32, DOWN = 4 };

struct Steps {
    uint32_t of[3][IDCT_PAIRS];
};

/* A thread holds one block in registers. */
static __global__ __launch_bounds__(ACROSS *DOWN) void idct_kernel(const __grid_constant__ JpegJob job,
                                                                   const __grid_constant__ JpegScan scan,
                                                                   const __grid_constant__ Steps steps,
                                                                   const __grid_constant__ JpegPlanes planes,
                                                                   uint32_t *is_irregular)
{
    int x = blockIdx.x * ACROSS + threadIdx.x, y = blockIdx.y * DOWN + threadIdx.y, component = blockIdx.z;
    const Image &plane = planes.at[component];
    if (8 * x >= plane.shape.width || 8 * y >= plane.shape.height)
        return;
    size_t index = jpeg_block_index(&scan, component, x, y);
    uint4 rows[8];
#pragma unroll
    for (int row = 0; row < 8; row++)
        rows[row] = __ldg((const uint4 *)(job.coefficients + index * JPEG_BLOCK_SAMPLES) + row);
    uint16_t values[JPEG_BLOCK_SAMPLES];
#pragma unroll
    for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
        values[idct_zigzag(i)] = ((const uint16_t *)rows)[i] + (i ? 0 : job.dc_offsets[index]);
    uint32_t pairs[IDCT_PAIRS], samples[IDCT_WORDS];
#pragma unroll
    for (int i = 0; i < IDCT_PAIRS; i++)
        pairs[i] = values[2 * i] | (uint32_t)values[2 * i + 1] << 16;
    if (!idct_block(pairs, steps.of[component], samples))
        *is_irregular = 1;
    idct_store(&plane, x, y, samples);
}

void cuda_jpeg_pixels(const JpegJob *job, const JpegScan *scan, const JpegPlanes &planes,
                      uint32_t *is_irregular, Stream *stream)
{
    Steps steps = {};
    for (int i = 0; i < scan->shape.channels * IDCT_PAIRS; i++)
        steps.of[i / IDCT_PAIRS][i % IDCT_PAIRS] =
            idct_steps(scan->quantisers[i / IDCT_PAIRS], i % IDCT_PAIRS);
    Shape luma = planes.at[0].shape;
    dim3 blocks(div_up(luma.width, 8 * ACROSS), div_up(luma.height, 8 * DOWN), scan->shape.channels);
    launch(idct_kernel, blocks, dim3(ACROSS, DOWN), 0, stream, *job, *scan, steps, planes, is_irregular);
}
