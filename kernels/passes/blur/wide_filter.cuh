/* A separable filter of wide numbers in one launch, on the tensor cores. A block filters the columns of a
 * tile and its side margins from the image into shared memory, then filters the rows from there. After each
 * direction it keeps the top 32 bits of the exact sums. A `Filter` has:
 *
 *     Sample, CHANNELS                    of the image
 *     radius, amount                      the second is of sharpening
 *     WIDE_BYTES, widen(samples, index)   what is summed down columns: a word, for one sample or two
 *     WEIGHT_BYTES, weight(k)             for k from -radius to radius; they total 256^WEIGHT_BYTES
 *     ROUNDS                              whether the dropped bits round to the nearest, or down
 *     finish(out, own, averages, amount)  makes a pixel */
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

/* The radius, rounded up so that loads are aligned. That costs no step, and no width of a tile. */
static inline int margin_for(int radius)
{
    return div_up(radius, SIDE / 2) * (SIDE / 2);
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

/* Byte by byte, the weights that SIDE neighbouring outputs give to the samples from a margin before the first
 * on. It is the same in both directions. */
template <typename Filter>
struct Band {
    TensorWeights steps[MAX_STEPS][Filter::WEIGHT_BYTES][WARP_LANES];

    __device__ __forceinline__ void fill(const Filter &filter, int margin, int step_count)
    {
        for (int word = threadIdx.y; word < 4 * step_count; word += WARPS) {
            int sample = word / 4 * TENSOR_DEPTH + tensor_part() * TENSOR_PART_BYTES + word / 2 % 2 * 4;
            int first = sample - (tensor_group() + word % 2 * 8) - margin;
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

/* The rows that a tile reads: few enough for offsets of 32 bits. A lane loads a run of pixels at once. */
template <typename Filter>
struct Rows {
    using Sample = typename Filter::Sample;
    static constexpr int RUN = Filter::CHANNELS == 1 ? 2 : 1, RUN_SAMPLES = RUN * Filter::CHANNELS;
    using Run = Samples<Sample, RUN_SAMPLES>;
    using Unit = Samples<Sample, alignof(Run) / sizeof(Sample)>; /* divides a stride */

    const Unit *first;
    int pitch, last_x;
    int top, last_y; /* counted from `first`; `top` is a margin above the tile, so may be negative */

    __device__ __forceinline__ Rows(const Image &src, int tile_top, int margin)
        : pitch((int)(src.stride / sizeof(Unit))), last_x(src.shape.width - 1)
    {
        int first_y = max_i32(tile_top - margin, 0);
        first = (const Unit *)image_row(&src, first_y);
        top = tile_top - margin - first_y;
        last_y = min_i32(tile_top + SIDE + margin, src.shape.height) - 1 - first_y;
    }

    /* `x` is a multiple of RUN. Borders repeat. */
    __device__ __forceinline__ Run at(int x, int row) const
    {
        int column = (unsigned)clamp_i32(x, 0, last_x) / RUN * (sizeof(Run) / sizeof(Unit));
        uint32_t offset = clamp_i32(column + (top + row) * pitch, column, column + last_y * pitch);
        Run run = *(const Run *)(first + offset);
        if constexpr (RUN == 2) {
            auto pick = [&](int i) { return clamp_i32(x + i, 0, last_x) % 2U ? 0x32 : 0x10; };
            uint32_t word;
            memcpy(&word, &run, sizeof word);
            word = __byte_perm(word, 0, pick(0) | pick(1) << 8);
            memcpy(&run, &word, sizeof word);
        }
        return run;
    }
};

/* Adds the lane's part of one step down the run at `x`, to a sum for each of its samples. */
template <typename Filter, typename Sum>
static __device__ __forceinline__ void add_run(Sum *sums, const Band<Filter> &band, int step,
                                               const Rows<Filter> &rows, int x)
{
    typename Rows<Filter>::Run runs[TENSOR_PART_BYTES];
#pragma unroll
    for (int i = 0; i < TENSOR_PART_BYTES; i++)
        runs[i] = rows.at(x, step * TENSOR_DEPTH + tensor_part() * TENSOR_PART_BYTES + i);
    constexpr int SAMPLES = Rows<Filter>::RUN_SAMPLES, PER_WORD = 4 / Filter::WIDE_BYTES;
#pragma unroll
    for (int s = 0; s < SAMPLES; s += PER_WORD) {
        uint32_t words[TENSOR_PART_BYTES], front[4], back[4];
#pragma unroll
        for (int i = 0; i < TENSOR_PART_BYTES; i++)
            words[i] = Filter::widen(runs[i].at, s);
        split_bytes(front, words);
        split_bytes(back, words + 4);
        uint2 planes[] = {{front[0], back[0]}, {front[1], back[1]}, {front[2], back[2]}, {front[3], back[3]}};
#pragma unroll
        for (int i = 0; i < PER_WORD && s + i < SAMPLES; i++)
            sums[s + i].add(band.steps[step], planes + i * Filter::WIDE_BYTES);
    }
}

/* Fills a square of the tile from column `at` on, which is the image's `left`. A line is two columns wide, so
 * that a lane ends with four neighbours: a word of each plane. */
template <typename Filter>
static __device__ __forceinline__ void filter_down(Tile<Filter::CHANNELS> *tile, int at,
                                                   const Band<Filter> &band, int step_count,
                                                   const Rows<Filter> &rows, int left)
{
    constexpr int CHANNELS = Filter::CHANNELS, SAMPLES = Rows<Filter>::RUN_SAMPLES;
    constexpr int DROPPED = Filter::WIDE_BYTES + Filter::WEIGHT_BYTES - 4;
    uint32_t values[CHANNELS][2][4];
#pragma unroll
    for (int column = 0; column < 2; column += Rows<Filter>::RUN) {
        Sums<Filter::WIDE_BYTES, Filter::WEIGHT_BYTES> sums[SAMPLES];
        int x = left + 2 * tensor_group() + column;
        for_each_step(step_count, [&](int step) { add_run(sums, band, step, rows, x); });
#pragma unroll
        for (int i = 0; i < 4 * SAMPLES; i++) {
            int s = i / 4, half = i / 2 % 2, line = i % 2;
            values[s % CHANNELS][half][2 * line + column + s / CHANNELS] =
                sums[s].template total<DROPPED, Filter::ROUNDS>(half, line);
        }
    }
#pragma unroll
    for (int i = 0; i < 2 * CHANNELS; i++) {
        uint32_t planes[4];
        split_bytes(planes, values[i / 2][i % 2]);
#pragma unroll
        for (int b = 0; b < 4; b++)
            ((uint32_t *)&tile->planes[i / 2][b][tensor_group() + i % 2 * 8][at])[tensor_part()] = planes[b];
    }
}

/* Filters SIDE pixels in each of TENSOR_LINES rows, from the tile's column `at` and `row` on. */
template <typename Filter>
static __device__ __forceinline__ void filter_across(uint32_t (&averages)[4][Filter::CHANNELS],
                                                     const Tile<Filter::CHANNELS> &tile, int at, int row,
                                                     const Band<Filter> &band, int step_count)
{
#pragma unroll
    for (int c = 0; c < Filter::CHANNELS; c++) {
        Sums<4, Filter::WEIGHT_BYTES> sums;
        for_each_step(step_count, [&](int step) {
            int first = at + step * TENSOR_DEPTH + tensor_part() * TENSOR_PART_BYTES;
            uint2 samples[4];
#pragma unroll
            for (int b = 0; b < 4; b++)
                samples[b] = *(const uint2 *)(tile.planes[c][b][row + tensor_group()] + first);
            sums.add(band.steps[step], samples);
        });
#pragma unroll
        for (int i = 0; i < 4; i++)
            averages[i][c] = sums.template total<Filter::WEIGHT_BYTES, Filter::ROUNDS>(i / 2, i % 2);
    }
}

template <typename Filter>
static __device__ __forceinline__ void store(const Image &dst, const Image &src, int left, int top,
                                             const uint32_t (&averages)[4][Filter::CHANNELS], int amount)
{
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int x = left + tensor_group() + i / 2 * 8, y = top + 2 * tensor_part() + i % 2;
        if (x >= dst.shape.width || y >= dst.shape.height)
            continue;
        size_t row = (size_t)(uint32_t)y * (uint32_t)dst.stride; /* in both images */
        Pixel<Filter> out;
        Filter::finish(out.at, ((const Pixel<Filter> *)(src.pixels + row))[x].at, averages[i], amount);
        ((Pixel<Filter> *)(dst.pixels + row))[x] = out;
    }
}

/* As many as leave a thread the registers for its sums. */
template <typename Filter>
constexpr int BLOCKS_PER_SM = sizeof(Pixel<Filter>) > 4 ? 2
                              : Filter::CHANNELS == 1   ? 5
                                                        : 4;

template <typename Filter>
static __global__ void __launch_bounds__(WARPS *WARP_LANES, BLOCKS_PER_SM<Filter>)
    tile_kernel(Image dst, Image src, const __grid_constant__ Filter filter, int margin, int step_count)
{
    __shared__ Band<Filter> band;
    __shared__ Tile<Filter::CHANNELS> tile;
    int left = blockIdx.x * (SPAN - 2 * margin), top = blockIdx.y * SIDE;
    int width = min_i32(SPAN - 2 * margin, src.shape.width - left);
    Rows<Filter> rows(src, top, margin);
    band.fill(filter, margin, step_count);
    __syncthreads();
#pragma unroll 1
    for (int at = threadIdx.y * SIDE; at < width + 2 * margin; at += WARPS * SIDE)
        filter_down(&tile, at, band, step_count, rows, left - margin + at);
    __syncthreads();
#pragma unroll 1
    for (unsigned half = threadIdx.y; (int)(half / 2 * SIDE) < width; half += WARPS) {
        int at = half / 2 * SIDE, row = half % 2 * TENSOR_LINES;
        uint32_t averages[4][Filter::CHANNELS];
        filter_across(averages, tile, at, row, band, step_count);
        if (filter.amount)
            store<Filter>(dst, src, left + at, top + row, averages, filter.amount);
        else /* a constant, so that a blur runs none of sharpening's code */
            store<Filter>(dst, src, left + at, top + row, averages, 0);
    }
}

} // namespace wide_filter

/* The radius is at most WIDE_FILTER_MAX_RADIUS. No weight may be the whole total: that has a byte more. */
template <typename Filter>
static void launch_wide_filter(const NodeIo *io, const Filter &filter, Stream *stream)
{
    using namespace wide_filter;
    Shape shape = io->src.shape;
    int margin = margin_for(filter.radius);
    launch(tile_kernel<Filter>, dim3(div_up(shape.width, SPAN - 2 * margin), div_up(shape.height, SIDE)),
           dim3(WARP_LANES, WARPS), 0, stream, io->dst, io->src, filter, margin,
           div_up(SIDE + 2 * margin, TENSOR_DEPTH));
}

#endif
