/* One launch at any size. A block walks down a strip and its side margins; each thread keeps the sliding
 * sums of four columns, and for every row a prefix sum across the block turns those into squares. */
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/blur/box.h"

namespace
{

constexpr int THREADS = 256, PIXELS = 4, SPAN = THREADS * PIXELS;

__host__ __device__ int margin_of(const Box &box)
{
    return (box.radius / PIXELS + 1) * PIXELS;
}

/* Four pixels as they lie in memory. */
template <int CHANNELS>
struct Quad {
    uint32_t words[CHANNELS];

    __device__ __forceinline__ Samples<uint8_t, CHANNELS> pixel(int index) const
    {
        Samples<uint8_t, CHANNELS> samples;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            samples.at[c] = byte_of(words, index * CHANNELS + c);
        return samples;
    }
};

template <int CHANNELS>
__device__ __forceinline__ Quad<CHANNELS> load_quad(const Image &src, int x, int y)
{
    Quad<CHANNELS> quad;
    const uint8_t *row = clamped_row(src, y);
    auto sample = [&](int i) {
        return __ldg(row + clamp_i32(x + i / CHANNELS, 0, src.shape.width - 1) * CHANNELS + i % CHANNELS);
    };
    if (x >= 0 && x + PIXELS <= src.shape.width) {
#pragma unroll
        for (int w = 0; w < CHANNELS; w++)
            quad.words[w] = __ldg((const uint32_t *)(row + x * CHANNELS) + w);
    } else {
#pragma unroll
        for (int w = 0; w < CHANNELS; w++)
            quad.words[w] =
                pack_bytes(sample(4 * w), sample(4 * w + 1), sample(4 * w + 2), sample(4 * w + 3));
    }
    return quad;
}

/* The two uses of the kernel: what a pixel adds to each of PLANES sums, and what is made of them. */
template <int COUNT>
struct Mean {
    static constexpr int CHANNELS = COUNT, PLANES = COUNT, OUT_CHANNELS = COUNT;

    static __device__ __forceinline__ uint32_t sample(const uint8_t *pixel, int plane)
    {
        return box_sample(pixel, plane, CHANNELS);
    }

    static __device__ __forceinline__ uint32_t result(const Box &box, const uint32_t *sums,
                                                      const uint8_t *own, int channel)
    {
        return box_average(&box, sums, own, channel, CHANNELS);
    }
};

template <int COUNT>
struct Threshold {
    static constexpr int CHANNELS = COUNT, PLANES = 1, OUT_CHANNELS = 2 - COUNT % 2;

    static __device__ __forceinline__ uint32_t sample(const uint8_t *pixel, int)
    {
        return luma_of_pixel(pixel, CHANNELS);
    }

    static __device__ __forceinline__ uint32_t result(const Box &box, const uint32_t *sums,
                                                      const uint8_t *own, int channel)
    {
        return channel ? own[CHANNELS - 1] : box_threshold(&box, sums[0], luma_of_pixel(own, CHANNELS));
    }
};

template <typename Use>
__device__ __forceinline__ void add_quad(uint32_t (&columns)[Use::PLANES][PIXELS],
                                         const Quad<Use::CHANNELS> &quad, int sign)
{
#pragma unroll
    for (int i = 0; i < Use::PLANES * PIXELS; i++)
        columns[i / PIXELS][i % PIXELS] += sign * Use::sample(quad.pixel(i % PIXELS).at, i / PIXELS);
}

/* Inclusive sums modulo 2^32. Column 4 * t + i lies at [i][t], which keeps lanes in their own banks. The
 * first barrier also ends the reading of the previous row's. */
template <int PLANES>
__device__ __forceinline__ void sum_prefixes(uint32_t (&prefixes)[PLANES][PIXELS][THREADS],
                                             const uint32_t (&columns)[PLANES][PIXELS])
{
    __shared__ Samples<uint32_t, 4> warp_totals[THREADS / WARP_LANES];
    int lane = threadIdx.x % WARP_LANES, warp = threadIdx.x / WARP_LANES;
    Samples<uint32_t, 4> totals = {};
#pragma unroll
    for (int p = 0; p < PLANES; p++) {
        totals.at[p] = columns[p][0] + columns[p][1] + columns[p][2] + columns[p][3];
#pragma unroll
        for (int distance = 1; distance < WARP_LANES; distance *= 2) {
            uint32_t earlier = __shfl_up_sync(ALL_LANES, totals.at[p], distance);
            totals.at[p] += lane >= distance ? earlier : 0;
        }
    }
    if (lane == WARP_LANES - 1)
        warp_totals[warp] = totals;
    __syncthreads();
#pragma unroll
    for (int w = 0; w < THREADS / WARP_LANES - 1; w++)
#pragma unroll
        for (int p = 0; p < PLANES; p++)
            totals.at[p] += w < warp ? warp_totals[w].at[p] : 0;
#pragma unroll
    for (int p = 0; p < PLANES; p++)
#pragma unroll
        for (int i = PIXELS - 1; i >= 0; i--) {
            prefixes[p][i][threadIdx.x] = totals.at[p];
            totals.at[p] -= columns[p][i];
        }
    __syncthreads();
}

template <typename Use>
__device__ __forceinline__ void store_quad(const Image &dst, int x, int y, const Quad<Use::CHANNELS> &own,
                                           const uint32_t (&prefixes)[Use::PLANES][PIXELS][THREADS],
                                           const Box &box)
{
    uint32_t levels[PIXELS * Use::OUT_CHANNELS];
#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
        uint32_t last = threadIdx.x * PIXELS + i + box.radius, before = last - 2 * box.radius - 1,
                 sums[Use::PLANES];
#pragma unroll
        for (int p = 0; p < Use::PLANES; p++)
            sums[p] =
                prefixes[p][last % PIXELS][last / PIXELS] - prefixes[p][before % PIXELS][before / PIXELS];
#pragma unroll
        for (int c = 0; c < Use::OUT_CHANNELS; c++)
            levels[i * Use::OUT_CHANNELS + c] = Use::result(box, sums, own.pixel(i).at, c);
    }
#pragma unroll
    for (int w = 0; w < Use::OUT_CHANNELS; w++)
        if (int offset = x * Use::OUT_CHANNELS + 4 * w; offset < (int)dst.stride)
            *(uint32_t *)(image_row(&dst, y) + offset) =
                pack_bytes(levels[4 * w], levels[4 * w + 1], levels[4 * w + 2], levels[4 * w + 3]);
}

template <typename Use>
__global__ void __launch_bounds__(THREADS) box_kernel(Image dst, Image src, Box box, int rows)
{
    __shared__ uint32_t prefixes[Use::PLANES][PIXELS][THREADS];
    int margin = margin_of(box), column = threadIdx.x * PIXELS, top = blockIdx.y * rows;
    int x = blockIdx.x * (SPAN - 2 * margin) - margin + column;
    bool is_needed = x < src.shape.width + margin;
    bool stores = column >= margin && column < SPAN - margin && x < src.shape.width;
    auto load = [&](int y) { return load_quad<Use::CHANNELS>(src, is_needed ? x : 0, y); };

    uint32_t columns[Use::PLANES][PIXELS] = {};
#pragma unroll 8
    for (int y = top - box.radius; y <= top + box.radius; y++)
        add_quad<Use>(columns, load(y), 1);
    for (int y = top; y < min_i32(top + rows, src.shape.height); y++) {
        /* Asked for first, so that they arrive during the prefix sum. */
        Quad<Use::CHANNELS> entering = load(y + box.radius + 1), leaving = load(y - box.radius),
                            own = load(y);
        sum_prefixes(prefixes, columns);
        if (stores)
            store_quad<Use>(dst, x, y, own, prefixes, box);
        add_quad<Use>(columns, entering, 1);
        add_quad<Use>(columns, leaving, -1);
    }
}

template <int CHANNELS>
auto kernel_for(const Box &box)
{
    return box.thresholds ? &box_kernel<Threshold<CHANNELS>> : &box_kernel<Mean<CHANNELS>>;
}

} // namespace

void box_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Box *box = (const Box *)params;
    Shape shape = io->src.shape;
    /* A block first adds up a whole window of rows, which takes a taller strip to repay. */
    int rows = box->radius < 8 ? 8 : box->radius < 48 ? 16 : 32;
    dim3 grid(div_up(shape.width, SPAN - 2 * margin_of(*box)), div_up(shape.height, rows));
    launch(KERNEL_FOR_CHANNELS(kernel_for, shape.channels)(*box), grid, THREADS, 0, stream, io->dst, io->src,
           *box, rows);
}
