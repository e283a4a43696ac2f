/* A separable filter of wide numbers in one launch, on the tensor cores. A block filters the columns of a
 * tile and its side margins from the image into shared memory, then filters the rows from there. After each
 * direction it keeps the top 32 bits of the exact sums. A `Filter` has:
 *
 *     Sample, CHANNELS            of the image
 *     WIDE_BYTES, widen(pixel, c) what is summed down a column
 *     WEIGHT_BYTES, weight(k)     for k from -radius to radius; they total 256^WEIGHT_BYTES
 *     ROUNDS                      whether the bits that are dropped round to the nearest, or down
 *     finish(out, own, averages)  makes a pixel */
#ifndef KERNELS_PASSES_BLUR_WIDE_FILTER_CUH
#define KERNELS_PASSES_BLUR_WIDE_FILTER_CUH

#include "kernels/cuda/neighbours.cuh"
#include "kernels/cuda/tensor.cuh"
#include "kernels/program/node.h"

enum { WIDE_FILTER_MAX_RADIUS = 48 };

namespace wide_filter
{

constexpr int WARPS = 5, SIDE = TENSOR_FILTERS; /* a warp makes squares of this side */
/* Columns of a tile, margins included. An odd multiple of 32 puts four rows in different banks. */
constexpr int SPAN = 2 * WARPS * SIDE;
constexpr int MAX_STEPS = (SIDE + 2 * WIDE_FILTER_MAX_RADIUS + TENSOR_DEPTH - 1) / TENSOR_DEPTH;

static __host__ __device__ int tile_width(int radius)
{
    return (SPAN - 2 * radius) / SIDE * SIDE;
}

/* The first step stands apart, since sums that are known to be 0 need no clearing. */
template <typename Step>
static __device__ __forceinline__ void for_each_step(int count, Step step)
{
    step(0);
#pragma unroll 1
    for (int i = 1; i < count; i++)
        step(i);
}

/* planes[b] gets byte b of each of four values. */
static __device__ __forceinline__ void split_bytes(uint32_t (&planes)[4], const uint32_t *values)
{
#pragma unroll
    for (int b = 0; b < 4; b += 2) {
        uint32_t front = __byte_perm(values[0], values[1], 0x5140 + b * 0x1111);
        uint32_t back = __byte_perm(values[2], values[3], 0x5140 + b * 0x1111);
        planes[b] = __byte_perm(front, back, 0x5410);
        planes[b + 1] = __byte_perm(front, back, 0x7632);
    }
}

/* Byte by byte, the weights that SIDE neighbouring outputs give to the samples from `radius` before the first
 * on. It is the same in both directions. */
template <typename Filter>
struct Band {
    TensorWeights steps[MAX_STEPS][Filter::WEIGHT_BYTES][WARP_LANES];

    __device__ __forceinline__ void fill(const Filter &filter, int step_count)
    {
        for (int word = threadIdx.y; word < 4 * step_count; word += WARPS) {
            int sample = word / 4 * TENSOR_DEPTH + tensor_part() * TENSOR_PART_BYTES + word / 2 % 2 * 4;
            int first = sample - (tensor_group() + word % 2 * 8) - filter.radius;
            uint32_t weights[4], planes[4];
#pragma unroll
            for (int i = 0; i < 4; i++)
                weights[i] = abs(first + i) <= filter.radius ? filter.weight(first + i) : 0;
            split_bytes(planes, weights);
#pragma unroll
            for (int b = 0; b < Filter::WEIGHT_BYTES; b++)
                ((uint32_t *)&steps[word / 4][b][threadIdx.x])[word % 4] = planes[b];
        }
    }
};

/* The products of bytes, added up by their place value. */
template <int SAMPLE_BYTES, int WEIGHT_BYTES>
struct Sums {
    static constexpr int PLACES = SAMPLE_BYTES + WEIGHT_BYTES - 1;
    TensorSums places[PLACES] = {};

    __device__ __forceinline__ void add(const TensorWeights (&weights)[WEIGHT_BYTES][WARP_LANES],
                                        const uint2 *samples)
    {
#pragma unroll
        for (int w = 0; w < WEIGHT_BYTES; w++) {
#pragma unroll
            for (int s = 0; s < SAMPLE_BYTES; s++)
                places[s + w] = tensor_add<uint8_t>(places[s + w], weights[w][threadIdx.x], samples[s]);
        }
    }

    /* For output tensor_group() + 8 `half` of line 2 tensor_part() + `line`: 32 bits, after DROPPED bytes. */
    template <int DROPPED, bool ROUNDS>
    __device__ __forceinline__ uint32_t total(int half, int line) const
    {
        uint32_t sum = 0;
#pragma unroll
        for (int i = 0; i < PLACES; i++) {
            uint32_t place = (half ? places[i].second : places[i].first)[line];
            if (i <= DROPPED)
                sum = (sum >> 8) + place + (ROUNDS && i == DROPPED - 1 ? 128 : 0);
            else
                sum += place << 8 * (i - DROPPED);
        }
        return sum;
    }
};

/* A plane for each byte of each channel. The last product of a row may read past its end. */
template <int CHANNELS>
struct alignas(uint2) Tile {
    uint8_t planes[CHANNELS][4][SIDE][SPAN], spare[SIDE];
};

template <typename Filter>
using Pixel = Samples<typename Filter::Sample, Filter::CHANNELS>;

/* The rows that a tile reads: few enough for offsets of 32 bits. */
template <typename Filter>
struct Rows {
    using Unit =
        Samples<typename Filter::Sample, Filter::CHANNELS % 2 ? 1 : Filter::CHANNELS>; /* divides a stride */
    const Unit *first;
    int pitch, width;
    int top, last; /* counted from `first`; `top` is `radius` above the tile, so possibly outside the image */

    __device__ __forceinline__ Rows(const Image &src, int tile_top, int radius)
        : pitch((int)(src.stride / sizeof(Unit))), width(src.shape.width)
    {
        int first_y = max_i32(tile_top - radius, 0);
        first = (const Unit *)image_row(&src, first_y);
        top = tile_top - radius - first_y;
        last = min_i32(tile_top + SIDE + radius, src.shape.height) - 1 - first_y;
    }

    __device__ __forceinline__ Pixel<Filter> at(int x, int row) const
    {
        int column = clamp_i32(x, 0, width - 1) * (int)(sizeof(Pixel<Filter>) / sizeof(Unit));
        return *(const Pixel<Filter> *)(first + (uint32_t)clamp_i32(column + (top + row) * pitch, column,
                                                                    column + last * pitch));
    }
};

/* Adds the lane's part of one step down column `x`. */
template <typename Filter, typename Sum>
static __device__ __forceinline__ void add_column(Sum *sums, const Band<Filter> &band, int step,
                                                  const Rows<Filter> &rows, int x)
{
    Pixel<Filter> pixels[TENSOR_PART_BYTES];
#pragma unroll
    for (int i = 0; i < TENSOR_PART_BYTES; i++)
        pixels[i] = rows.at(x, step * TENSOR_DEPTH + tensor_part() * TENSOR_PART_BYTES + i);
#pragma unroll
    for (int c = 0; c < Filter::CHANNELS; c++) {
        uint32_t values[TENSOR_PART_BYTES], front[4], back[4];
#pragma unroll
        for (int i = 0; i < TENSOR_PART_BYTES; i++)
            values[i] = Filter::widen(pixels[i].at, c);
        split_bytes(front, values);
        split_bytes(back, values + 4);
        uint2 samples[] = {
            {front[0], back[0]}, {front[1], back[1]}, {front[2], back[2]}, {front[3], back[3]}};
        sums[c].add(band.steps[step], samples);
    }
}

/* Fills a square of the tile from column `at` on, which is the image's `left`. Line 2 p + k of turn i is
 * column 4 p + 2 i + k, so that a lane ends with four neighbours. */
template <typename Filter>
static __device__ __forceinline__ void filter_down(Tile<Filter::CHANNELS> *tile, int at,
                                                   const Band<Filter> &band, int step_count,
                                                   const Rows<Filter> &rows, int left)
{
    constexpr int CHANNELS = Filter::CHANNELS, DROPPED = Filter::WIDE_BYTES + Filter::WEIGHT_BYTES - 4;
    uint32_t values[2 * CHANNELS][4];
#pragma unroll
    for (int turn = 0; turn < 2; turn++) {
        Sums<Filter::WIDE_BYTES, Filter::WEIGHT_BYTES> sums[CHANNELS];
        int x = left + tensor_group() / 2 * 4 + 2 * turn + tensor_group() % 2;
        for_each_step(step_count, [&](int step) { add_column(sums, band, step, rows, x); });
#pragma unroll
        for (int i = 0; i < 4 * CHANNELS; i++)
            values[i / 2][2 * turn + i % 2] =
                sums[i / 4].template total<DROPPED, Filter::ROUNDS>(i / 2 % 2, i % 2);
    }
#pragma unroll
    for (int i = 0; i < 2 * CHANNELS; i++) {
        uint32_t planes[4];
        split_bytes(planes, values[i]);
#pragma unroll
        for (int b = 0; b < 4; b++)
            ((uint32_t *)&tile->planes[i / 2][b][tensor_group() + i % 2 * 8][at])[tensor_part()] = planes[b];
    }
}

/* Makes SIDE pixels in each of TENSOR_LINES rows, from the tile's column `at` and `row` on. */
template <typename Filter>
static __device__ __forceinline__ void
filter_across(const Image &dst, const Image &src, int left, int top, const Filter &filter,
              const Tile<Filter::CHANNELS> &tile, int at, int row, const Band<Filter> &band, int step_count)
{
    constexpr int CHANNELS = Filter::CHANNELS;
    uint32_t totals[4][CHANNELS];
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
        Sums<4, Filter::WEIGHT_BYTES> sums;
        for_each_step(step_count, [&](int step) {
            uint2 samples[4];
#pragma unroll
            for (int b = 0; b < 4; b++)
                samples[b] = ((const uint2 *)(tile.planes[c][b][row + tensor_group()] + at +
                                              step * TENSOR_DEPTH))[tensor_part()];
            sums.add(band.steps[step], samples);
        });
#pragma unroll
        for (int i = 0; i < 4; i++)
            totals[i][c] = sums.template total<Filter::WEIGHT_BYTES, Filter::ROUNDS>(i / 2, i % 2);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int x = left + tensor_group() + i / 2 * 8, y = top + 2 * tensor_part() + i % 2;
        if (x >= dst.shape.width || y >= dst.shape.height)
            continue;
        Pixel<Filter> out;
        filter.finish(out.at, ((const Pixel<Filter> *)image_row(&src, y))[x].at, totals[i]);
        ((Pixel<Filter> *)image_row(&dst, y))[x] = out;
    }
}

template <typename Filter>
static __global__ void __launch_bounds__(WARPS *WARP_LANES, sizeof(Pixel<Filter>) > 4 ? 2 : 4)
    tile_kernel(Image dst, Image src, const __grid_constant__ Filter filter)
{
    __shared__ Band<Filter> band;
    __shared__ Tile<Filter::CHANNELS> tile;
    int radius = filter.radius, step_count = div_up(SIDE + 2 * radius, TENSOR_DEPTH);
    int left = blockIdx.x * tile_width(radius), top = blockIdx.y * SIDE;
    int width = min_i32(tile_width(radius), src.shape.width - left);
    Rows<Filter> rows(src, top, radius);
    band.fill(filter, step_count);
    __syncthreads();
#pragma unroll 1
    for (int at = threadIdx.y * SIDE; at < width + 2 * radius; at += WARPS * SIDE)
        filter_down(&tile, at, band, step_count, rows, left - radius + at);
    __syncthreads();
#pragma unroll 1
    for (unsigned half = threadIdx.y; (int)half / 2 * SIDE < width; half += WARPS) {
        int at = half / 2 * SIDE, row = half % 2 * TENSOR_LINES;
        filter_across(dst, src, left + at, top + row, filter, tile, at, row, band, step_count);
    }
}

} // namespace wide_filter

/* The radius is at most WIDE_FILTER_MAX_RADIUS. No weight may be the whole total, which fits no WEIGHT_BYTES.
 */
template <typename Filter>
static void launch_wide_filter(const NodeIo *io, const Filter &filter, Stream *stream)
{
    using namespace wide_filter;
    Shape shape = io->src.shape;
    launch(tile_kernel<Filter>,
           dim3(div_up(shape.width, tile_width(filter.radius)), div_up(shape.height, SIDE)),
           dim3(WARP_LANES, WARPS), 0, stream, io->dst, io->src, filter);
}

#endif
