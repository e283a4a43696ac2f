#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/blur/gaussian.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int RUN = 8; /* outputs that share each sample a thread loads */

/* The whole filter with RUN - 1 zeros at either end, so that a run needs no bounds checks. */
struct PaddedTaps {
    int radius;
    uint32_t weight[2 * TAPS_MAX_RADIUS + 2 * RUN - 1];
};

PaddedTaps pad_taps(const Taps &taps)
{
    PaddedTaps padded = {taps.radius, {}};
    for (int k = -taps.radius; k <= taps.radius; k++)
        padded.weight[RUN - 1 + taps.radius + k] = taps.weight[k < 0 ? -k : k];
    return padded;
}

/* Filters RUN neighbouring positions; load(j) gives the samples at the first one plus j. */
template <typename Sum, int COUNT, typename Load>
__device__ __forceinline__ void filter_run(Sum (&sums)[RUN][COUNT], const PaddedTaps &taps, Load load)
{
#pragma unroll 4
    for (int j = 0; j < RUN + 2 * taps.radius; j++) {
        Samples<uint32_t, COUNT> samples = load(j - taps.radius);
#pragma unroll
        for (int i = 0; i < RUN * COUNT; i++)
            sums[i / COUNT][i % COUNT] += (Sum)taps.weight[RUN - 1 + j - i / COUNT] * samples.at[i % COUNT];
    }
}

template <int CHANNELS>
__device__ __forceinline__ Samples<uint32_t, CHANNELS> load_weighted(const Image &src, int x, int y)
{
    Samples<uint8_t, CHANNELS> pixel = load_pixel<CHANNELS>(src, x, y);
    Samples<uint32_t, CHANNELS> samples;
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        samples.at[c] = weighted_sample(pixel.at, c, CHANNELS);
    return samples;
}

template <int CHANNELS>
__device__ __forceinline__ void finish_pixel(const Image &dst, const Image &src, int x, int y,
                                             const uint32_t *sums, int amount)
{
    Samples<uint8_t, CHANNELS> own = load_pixel<CHANNELS>(src, x, y), out;
    gaussian_finish(out.at, own.at, sums, CHANNELS, amount);
    store_pixel(dst, x, y, out);
}

__host__ __device__ int tile_width(int radius)
{
    return (THREADS - 2 * radius) / RUN * RUN;
}

/* A thread filters a run down one column into shared memory, then a run along one row from there. */
template <int CHANNELS>
__global__ void __launch_bounds__(THREADS) alpha_kernel(Image dst, Image src, PaddedTaps taps, int amount)
{
    __shared__ Samples<uint32_t, CHANNELS> tile[RUN][THREADS + 1];
    int left = blockIdx.x * tile_width(taps.radius), top = blockIdx.y * RUN;

    uint32_t columns[RUN][CHANNELS] = {};
    filter_run(columns, taps, [&](int j) {
        return load_weighted<CHANNELS>(src, left - taps.radius + threadIdx.x, top + j);
    });
#pragma unroll
    for (int i = 0; i < RUN * CHANNELS; i++)
        tile[i / CHANNELS][threadIdx.x].at[i % CHANNELS] = columns[i / CHANNELS][i % CHANNELS];
    __syncthreads();

    int row = threadIdx.x % RUN, first = threadIdx.x - row;
    if (first >= tile_width(taps.radius) || top + row >= src.shape.height)
        return;
    uint64_t rows[RUN][CHANNELS] = {};
    filter_run(rows, taps, [&](int j) { return tile[row][first + taps.radius + j]; });
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        uint32_t sums[CHANNELS];
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums[c] = rows[i][c] >> WEIGHTED_BITS;
        if (left + first + i < src.shape.width)
            finish_pixel<CHANNELS>(dst, src, left + first + i, top + row, sums, amount);
    }
}

/* The tent filter down the columns: a row of full width for every row of knots. */
template <int CHANNELS>
__global__ void gather_columns_kernel(uint32_t *rows, Image src, Taps tent, int shift)
{
    int x = blockIdx.x * THREADS + threadIdx.x;
    if (x >= src.shape.width)
        return;
    Samples<uint32_t, CHANNELS> sums = {};
#pragma unroll 4
    for (int k = -tent.radius; k <= tent.radius; k++) {
        Samples<uint32_t, CHANNELS> samples =
            load_weighted<CHANNELS>(src, x, knot_position(blockIdx.y, shift) + k);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums.at[c] += tent.weight[k < 0 ? -k : k] * samples.at[c];
    }
    ((Samples<uint32_t, CHANNELS> *)rows)[(size_t)blockIdx.y * src.shape.width + x] = sums;
}

__global__ void gather_rows_kernel(uint32_t *knots, const uint32_t *rows, Shape grid, int width, Taps tent,
                                   int shift)
{
    int i = blockIdx.x * THREADS + threadIdx.x, channels = grid.channels;
    const uint32_t *line = rows + (size_t)blockIdx.y * width * channels + i % channels;
    if (i < shape_row_bytes(grid))
        knots[(size_t)blockIdx.y * shape_row_bytes(grid) + i] =
            taps_apply(&tent, line, channels, knot_position(i / channels, shift), width);
}

/* Where the samples of a grid of knots lie, seen as lines in one direction. */
struct Lines {
    int count, length; /* lines, and knots on each */
    int group;         /* lines that are interleaved sample by sample */
};

__global__ void blur_knots_kernel(uint32_t *out, const uint32_t *in, Lines lines, PaddedTaps taps)
{
    int runs = div_up(lines.length, RUN), index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= lines.count * runs)
        return;
    int first = index / lines.group % runs * RUN;
    int start = index / lines.group / runs * lines.length * lines.group + index % lines.group;
    uint64_t sums[RUN][1] = {};
    filter_run(sums, taps, [&](int j) {
        return Samples<uint32_t, 1>{{in[start + lines.group * clamp_i32(first + j, 0, lines.length - 1)]}};
    });
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (first + i < lines.length)
            out[start + lines.group * (first + i)] = sums[i][0] >> WEIGHTED_BITS;
}

void blur_knots(uint32_t *out, const uint32_t *in, Lines lines, const PaddedTaps &taps, Stream *stream)
{
    int blocks = div_up(lines.count * div_up(lines.length, RUN), THREADS);
    launch(blur_knots_kernel, blocks, THREADS, 0, stream, out, in, lines, taps);
}

/* A thread fills one column between two rows of knots. */
template <int CHANNELS>
__global__ void spread_kernel(Image dst, Image src, const uint32_t *knots, int pitch, int shift, int amount)
{
    int x = blockIdx.x * THREADS + threadIdx.x, top = blockIdx.y << shift;
    if (x >= src.shape.width)
        return;
    const uint32_t *corner = knots + knot_before(top, shift) * pitch + knot_before(x, shift) * CHANNELS;
    uint32_t above[CHANNELS], below[CHANNELS], sums[CHANNELS];
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
        above[c] = knot_interpolate(corner[c], corner[CHANNELS + c], x, shift);
        below[c] = knot_interpolate(corner[pitch + c], corner[pitch + CHANNELS + c], x, shift);
    }
    for (int y = top; y < min_i32(top + (1 << shift), src.shape.height); y++) {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums[c] = knot_interpolate(above[c], below[c], y, shift);
        finish_pixel<CHANNELS>(dst, src, x, y, sums, amount);
    }
}

} // namespace

void cuda_gaussian_with_alpha(const NodeIo *io, const Gaussian *gaussian, Stream *stream)
{
    Shape shape = io->src.shape;
    dim3 grid(div_up(shape.width, tile_width(gaussian->taps.radius)), div_up(shape.height, RUN));
    launch(shape.channels == 2 ? &alpha_kernel<2> : &alpha_kernel<4>, grid, THREADS, 0, stream, io->dst,
           io->src, pad_taps(gaussian->taps), gaussian->amount);
}

void cuda_gaussian_coarse(const NodeIo *io, const Gaussian *gaussian, Stream *stream)
{
    int shift = gaussian->knot_shift;
    Shape shape = io->src.shape, grid = knot_shape(shape, shift);
    int pitch = shape_row_bytes(grid), blocks = div_up(shape.width, THREADS);
    uint32_t *knots = (uint32_t *)io->scratch, *spare = (uint32_t *)(io->scratch + knot_bytes(shape, shift));
    Taps tent = knot_tent(shift);
    PaddedTaps taps = pad_taps(gaussian->taps);

    launch(KERNEL_FOR_CHANNELS(gather_columns_kernel, shape.channels), dim3(blocks, grid.height), THREADS, 0,
           stream, spare, io->src, tent, shift);
    launch(gather_rows_kernel, dim3(div_up(pitch, THREADS), grid.height), THREADS, 0, stream, knots, spare,
           grid, shape.width, tent, shift);
    blur_knots(spare, knots, {grid.height * grid.channels, grid.width, grid.channels}, taps, stream);
    blur_knots(knots, spare, {pitch, grid.height, pitch}, taps, stream);
    launch(KERNEL_FOR_CHANNELS(spread_kernel, shape.channels), dim3(blocks, div_up(shape.height, 1 << shift)),
           THREADS, 0, stream, io->dst, io->src, knots, pitch, shift, gaussian->amount);
}
