#include "kernels/passes/blur/gaussian.cuh"
#include "kernels/passes/blur/wide_filter.cuh"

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

template <int COUNT>
struct AlphaFilter {
    using Sample = uint8_t;
    static constexpr int CHANNELS = COUNT, WIDE_BYTES = 2, WEIGHT_BYTES = WEIGHTED_BITS / 8;
    static constexpr bool ROUNDS = false;
    int radius, amount;
    Taps taps;

    __device__ uint32_t weight(int k) const
    {
        return taps.weight[abs(k)];
    }

    /* Two weighted_sample()s by one multiplication. */
    static __device__ uint32_t widen(const Sample *pixel, int channel)
    {
        uint32_t word = 0;
        memcpy(&word, pixel, CHANNELS);
        /* Two colours, or a colour and 256. */
        uint32_t pair =
            __byte_perm(word, 1, is_alpha_channel(channel + 1, CHANNELS) ? 0x4550 + channel : 0x5150);
        return pair * byte_of(&word, CHANNELS - 1);
    }

    /* With nothing visible told apart first, the channels' divisions share one reciprocal. */
    static __device__ void finish(Sample *out, const Sample *own, const uint32_t *averages, int amount)
    {
        if (averages[CHANNELS - 1])
            gaussian_finish(out, own, averages, CHANNELS, amount);
        else
            memcpy(out, own, CHANNELS);
    }
};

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
    uint64_t sums[RUN] = {};
#pragma unroll 4
    for (int j = 0; j < RUN + 2 * taps.radius; j++) {
        uint32_t knot = in[start + lines.group * clamp_i32(first + j - taps.radius, 0, lines.length - 1)];
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] += (uint64_t)taps.weight[RUN - 1 + j - i] * knot;
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (first + i < lines.length)
            out[start + lines.group * (first + i)] = sums[i] >> WEIGHTED_BITS;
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
    static_assert((int)TAPS_MAX_RADIUS <= WIDE_FILTER_MAX_RADIUS);
    const Taps &taps = gaussian->taps;
    if (taps.weight[0] == 1 << WEIGHTED_BITS) /* too narrow to change a pixel */
        stream_copy(stream, io->dst.pixels, io->src.pixels, shape_bytes(io->src.shape),
                    cudaMemcpyDeviceToDevice);
    else if (io->src.shape.channels == 2)
        launch_wide_filter(io, AlphaFilter<2>{taps.radius, gaussian->amount, taps}, stream);
    else
        launch_wide_filter(io, AlphaFilter<4>{taps.radius, gaussian->amount, taps}, stream);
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
