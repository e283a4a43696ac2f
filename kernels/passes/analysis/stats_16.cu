/* Integer sums do not depend on the order of the atomics. */
#include "kernels/cuda/each.cuh"
#include "kernels/passes/analysis/stats_16.h"

/* Every thread or block ends by adding to the result, so a grid only fills a large device. */
enum { TARGET_THREADS = 1 << 17, TARGET_BLOCKS = 1024, SHARE_COLUMNS = 256 };

/* A block counts one channel in every gridDim.y-th row, and has a thread for each bin. */
static __global__ void histogram_kernel(Image image, uint8_t *result)
{
    __shared__ uint32_t counts[STATS_LEVELS];
    int channel = blockIdx.x, channels = image.shape.channels, shift = stats_16_bin_shift(result, channels);
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int y = blockIdx.y; y < image.shape.height; y += gridDim.y)
        for (int x = threadIdx.x; x < image.shape.width; x += STATS_LEVELS)
            atomicAdd(&counts[image_row_16(&image, y)[x * channels + channel] >> shift], 1u);
    __syncthreads();
    if (counts[threadIdx.x])
        atomicAdd((uint32_t *)result + channel * STATS_LEVELS + threadIdx.x, counts[threadIdx.x]);
}

void stats_16_on_device(const NodeIo *io, const void *, Stream *stream)
{
    Shape shape = io->src.shape;
    int pairs = shape.channels * shape.channels, wanted = div_up(TARGET_THREADS, pairs);
    Shares shares = {min_i32(min_i32(wanted, SHARE_COLUMNS), shape.width), 0};
    shares.rows = min_i32(max_i32(wanted / shares.columns, EACH_ROWS), shape.height);
    stream_zero(stream, io->dst.pixels, stats_16_result_bytes(shape.channels));
    launch_each<Shares, stats_16_sum_at>(io, &shares, pairs * shares.columns, shares.rows, stream);
    launch(histogram_kernel, dim3(shape.channels, min_i32(TARGET_BLOCKS / shape.channels, shape.height)),
           STATS_LEVELS, 0, stream, io->src, io->dst.pixels);
}
