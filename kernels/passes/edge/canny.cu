/* Three launches whatever the edges' length. Hysteresis is a union of sets: each weak pixel is a node, and
 * one more node stands for all the strong ones. It has the lowest number, so it stays a root. */
#include "kernels/core/weighted.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/cuda/union_find.cuh"
#include "kernels/passes/edge/canny.h"

namespace
{

constexpr int THREADS = 256, WIDTH = 64, ROWS = 32, MARGIN = 16, STRONG_NODE = 0;

/* A pixel's number indexes both arrays. */
struct Ridges {
    uint8_t *classes;
    int *parents;
    int width, height;

    __device__ __forceinline__ int node(int x, int y) const
    {
        return y * width + x + 1;
    }
};

template <int CHANNELS>
__global__ void __launch_bounds__(THREADS) classify_kernel(Ridges ridges, Image src, Canny canny)
{
    constexpr int PITCH = WIDTH * CHANNELS + 2 * MARGIN;
    __shared__ uint4 tile[PITCH / 16 * (ROWS + 4)];
    __shared__ int slopes[ROWS + 2][WIDTH + 2];
    int left = blockIdx.x * WIDTH, top = blockIdx.y * ROWS;
    stage_tile<PITCH / 16, ROWS + 4, THREADS>(tile, src, left * CHANNELS - MARGIN, top - 2, CHANNELS);

    for (int index = threadIdx.x; index < (ROWS + 2) * (WIDTH + 2); index += THREADS) {
        int i = index % (WIDTH + 2), j = index / (WIDTH + 2), x = left + i - 1, y = top + j - 1, slope = 0;
        const uint8_t *pixel = (const uint8_t *)tile + (j + 1) * PITCH + MARGIN + (i - 1) * CHANNELS;
#pragma unroll
        for (int c = 0; c < colour_channels(CHANNELS); c++)
            slope = canny_steeper(slope,
                                  canny_slope_at(pixel + c - PITCH, pixel + c, pixel + c + PITCH, CHANNELS));
        slopes[j][i] = x >= 0 && x < ridges.width && y >= 0 && y < ridges.height ? slope : 0;
    }
    __syncthreads();

    int i = threadIdx.x % WIDTH;
    if (left + i >= ridges.width)
        return;
    for (int j = threadIdx.x / WIDTH; j < min_i32(ROWS, ridges.height - top); j += THREADS / WIDTH) {
        int node = ridges.node(left + i, top + j);
        uint8_t kind =
            canny_classify(&canny, &slopes[j][i + 1], &slopes[j + 1][i + 1], &slopes[j + 2][i + 1]);
        ridges.classes[node] = kind;
        if (kind == CANNY_WEAK)
            ridges.parents[node] = node;
        if (node == ridges.node(0, 0))
            ridges.parents[STRONG_NODE] = STRONG_NODE;
    }
}

__global__ void join_kernel(Ridges ridges)
{
    int x = blockIdx.x * THREADS + threadIdx.x, y = blockIdx.y, node = ridges.node(x, y);
    if (x >= ridges.width || ridges.classes[node] != CANNY_WEAK)
        return;
    bool touches_strong = false;
    for (int other_y = max_i32(y - 1, 0); other_y <= min_i32(y + 1, ridges.height - 1); other_y++)
        for (int other_x = max_i32(x - 1, 0); other_x <= min_i32(x + 1, ridges.width - 1); other_x++) {
            int other = ridges.node(other_x, other_y);
            touches_strong |= ridges.classes[other] == CANNY_STRONG;
            if (ridges.classes[other] == CANNY_WEAK && other < node)
                union_find_unite(ridges.parents, node, other);
        }
    if (touches_strong)
        union_find_unite(ridges.parents, node, STRONG_NODE);
}

__global__ void mask_kernel(Image dst, Image src, Ridges ridges)
{
    int x = blockIdx.x * THREADS + threadIdx.x, y = blockIdx.y, node = ridges.node(x, y);
    if (x >= ridges.width)
        return;
    uint8_t kind = ridges.classes[node], *out = image_row(&dst, y) + x * dst.shape.channels;
    bool is_edge =
        kind == CANNY_STRONG || (kind == CANNY_WEAK && union_find_root(ridges.parents, node) == STRONG_NODE);
    out[0] = is_edge ? 255 : 0;
    if (shape_has_alpha(src.shape))
        out[1] = image_row(&src, y)[(x + 1) * src.shape.channels - 1];
}

} // namespace

void canny_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Canny *canny = (const Canny *)params;
    Shape shape = io->src.shape;
    Ridges ridges = {io->scratch, (int *)(io->scratch + canny_map_bytes(shape)), shape.width, shape.height};
    dim3 tiles(div_up(shape.width, WIDTH), div_up(shape.height, ROWS)),
        pixels(div_up(shape.width, THREADS), shape.height);
    launch(KERNEL_FOR_CHANNELS(classify_kernel, shape.channels), tiles, THREADS, 0, stream, ridges, io->src,
           *canny);
    launch(join_kernel, pixels, THREADS, 0, stream, ridges);
    launch(mask_kernel, pixels, THREADS, 0, stream, io->dst, io->src, ridges);
}
