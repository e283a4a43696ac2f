#include "kernels/core/packed.h"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/cuda/tensor.cuh"
#include "kernels/passes/colour/ycbcr.cuh"
#include "kernels/passes/resize/resample.cuh"

namespace
{

constexpr int ACROSS_WARPS = 8, DOWN_WARPS = 4, DOWN_TURNS = 4 /* that share their weights */;
constexpr int OUTPUTS = TENSOR_FILTERS / 2; /* of one product: each has a row of low bytes and one of high */
static_assert(OUTPUTS == TILE_WIDTH_STEP && (int)GROUP_PIXELS == TILE_INPUT_ALIGN);

/* Taps `first` to `first` + 7 of a window, which are 0 outside it; `first` is a multiple of ALIGN. No weight
 * exceeds 1.5 * 2^14, so each is a signed byte plus 256 times another. */
template <int ALIGN>
__device__ __forceinline__ TensorWeights split_weights(const int16_t *window, int taps, int first)
{
    using Taps = Samples<uint16_t, ALIGN>;
    Taps loaded[TENSOR_PART_BYTES / ALIGN] = {};
#pragma unroll
    for (int i = 0; i < TENSOR_PART_BYTES; i += ALIGN)
        if ((unsigned)(first + i) < (unsigned)taps)
            loaded[i / ALIGN] = ((const Taps *)(window + first))[i / ALIGN];
    uint32_t pairs[4], raised[4];
    memcpy(pairs, loaded, sizeof pairs);
#pragma unroll
    for (int i = 0; i < 4; i++)
        raised[i] = __vadd2(pairs[i], 0x00800080);
    return {__byte_perm(pairs[0], pairs[1], 0x6420), __byte_perm(raised[0], raised[1], 0x7531),
            __byte_perm(pairs[2], pairs[3], 0x6420), __byte_perm(raised[2], raised[3], 0x7531)};
}

/* The windows of a warp's outputs, of which each group of lanes has one. The weights of the first steps,
 * which are all that most resizes take, are loaded at once and kept. */
template <int ALIGN>
class Windows
{
    static constexpr int KEPT_STEPS = 2;
    const int16_t *window;
    int taps, bits, start, first, end;
    TensorWeights kept[KEPT_STEPS];

    __device__ __forceinline__ int part_at(int step) const
    {
        return first + step * TENSOR_DEPTH + tensor_part() * TENSOR_PART_BYTES;
    }

  public:
    /* The groups' outputs do not decrease. Windows start `shift` later than the tables say, and have no
     * weight from `limit` on. */
    __device__ __forceinline__ Windows(const ResampleAxis &axis, const uint8_t *tables, int output, int shift,
                                       int limit)
        : window(resample_weights(&axis, tables, output)), taps(axis.taps), bits(axis.bits),
          start(resample_start(&axis, tables, output) + shift),
          first(__shfl_sync(ALL_LANES, start, 0) & -TENSOR_PART_BYTES),
          end(min_i32(__shfl_sync(ALL_LANES, start, WARP_LANES - 1) + taps, limit))
    {
#pragma unroll
        for (int step = 0; step < KEPT_STEPS; step++)
            kept[step] = split_weights<ALIGN>(window, taps, part_at(step) - start);
    }

    /* Resamples PRODUCTS times TENSOR_LINES lines, and gives a lane two bytes of its output from each
     * product. load(product, at) gives the samples of the group's line from `at` on. */
    template <int PRODUCTS, typename Load>
    __device__ __forceinline__ void apply(uint32_t (&words)[PRODUCTS / 2], Load load) const
    {
        TensorSums sums[PRODUCTS] = {};
        auto add = [&](int step, TensorWeights weights) {
#pragma unroll
            for (int i = 0; i < PRODUCTS; i++)
                sums[i] = tensor_add<int8_t>(sums[i], weights, load(i, part_at(step)));
        };
        add(0, kept[0]);
        if (first + TENSOR_DEPTH < end)
            add(1, kept[1]);
#pragma unroll 1
        for (int step = KEPT_STEPS; first + step * TENSOR_DEPTH < end; step++)
            add(step, split_weights<ALIGN>(window, taps, part_at(step) - start));
        auto level = [&](int i) {
            return (sums[i / 2].second[i % 2] * 256 + sums[i / 2].first[i % 2] + (1 << (bits - 1))) >> bits;
        };
#pragma unroll
        for (int i = 0; i < 2 * PRODUCTS; i += 4)
            words[i / 4] = pack_clamped(level(i), level(i + 1), level(i + 2), level(i + 3));
    }
};

/* A source of pixels calls put(row, planes) for GROUP_PIXELS columns of rows `y` and `y` + 1. */
template <int COUNT>
struct FromImage {
    static constexpr int CHANNELS = COUNT;
    Image image;

    template <typename Put>
    __device__ __forceinline__ void read_pair(int x, int y, Put put) const
    {
#pragma unroll
        for (int row = 0; row < 2; row++) {
            PixelGroup<CHANNELS> group(image, x, clamp_i32(y + row, 0, image.shape.height - 1));
            uint32_t planes[CHANNELS][4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const uint32_t *words = group.words + i * CHANNELS;
                if constexpr (CHANNELS == 1) {
                    planes[0][i] = words[0];
                } else {
                    planes[0][i] = __byte_perm(__byte_perm(words[0], words[1], 0x0630), words[2], 0x5210);
                    planes[1][i] = __byte_perm(__byte_perm(words[0], words[1], 0x0741), words[2], 0x6210);
                    planes[2][i] = __byte_perm(__byte_perm(words[0], words[1], 0x0052), words[2], 0x7410);
                }
            }
            put(row, planes);
        }
    }
};

template <bool IS_HALF_WIDE>
struct FromYcbcr {
    static constexpr int CHANNELS = 3;
    YcbcrPlanes source;

    template <typename Put>
    __device__ __forceinline__ void read_pair(int x, int y, Put put) const
    {
        YcbcrPair<IS_HALF_WIDE> pair(source, x, y);
#pragma unroll
        for (int row = 0; row < 2; row++) {
            uint32_t planes[CHANNELS][4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                int rgb[4][CHANNELS];
#pragma unroll
                for (int k = 0; k < 4; k++)
                    pair.read(source, row, 4 * i + k, rgb[k]);
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    planes[c][i] = pack_clamped(rgb[0][c], rgb[1][c], rgb[2][c], rgb[3][c]);
            }
            put(row, planes);
        }
    }
};

/* A block makes `tile_width` outputs in each row of a strip, from a plane of inputs for each channel. Line
 * 2 p + k of product i is row 8 p + 2 i + k, so that a lane ends with eight neighbouring rows. */
template <typename Source>
__global__ void __launch_bounds__(ACROSS_WARPS *WARP_LANES, 3)
    across_kernel(Strips strips, const __grid_constant__ Source source, const uint8_t *__restrict__ tables,
                  ResampleAxis axis, int width, int tile_width)
{
    constexpr int CHANNELS = Source::CHANNELS, PITCH = TILE_ROW_BYTES / CHANNELS;
    constexpr int PRODUCTS = STRIP_ROWS / TENSOR_LINES; /* for each channel */
    /* The last product of a row may read past its end. */
    __shared__ uint4 memory[(STRIP_ROWS * TILE_ROW_BYTES + TENSOR_DEPTH) / sizeof(uint4)];
    auto inputs = (uint8_t(*)[TENSOR_LINES][PITCH])memory;

    int left = blockIdx.x * tile_width, last = min_i32(left + tile_width, width) - 1;
    int origin = resample_start(&axis, tables, left) & -TILE_INPUT_ALIGN;
    int count = resample_start(&axis, tables, last) + axis.taps - origin;
#pragma unroll 1
    for (int at = threadIdx.x * GROUP_PIXELS; at < count; at += WARP_LANES * GROUP_PIXELS) {
#pragma unroll 1
        for (unsigned pair = threadIdx.y; pair < STRIP_ROWS / 2; pair += ACROSS_WARPS) {
            auto put = [&](int row, const uint32_t(&planes)[CHANNELS][4]) {
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    *(uint4 *)&inputs[c * PRODUCTS + pair % PRODUCTS][pair / PRODUCTS * 2 + row][at] =
                        make_uint4(planes[c][0], planes[c][1], planes[c][2], planes[c][3]);
            };
            source.read_pair(origin + at, strips.top + blockIdx.y * STRIP_ROWS + 2 * pair, put);
        }
    }
    __syncthreads();

    auto load = [&](int product, int at) { return *(const uint2 *)(inputs[product][tensor_group()] + at); };
#pragma unroll 1
    for (int first = left + threadIdx.y * OUTPUTS; first <= last; first += ACROSS_WARPS * OUTPUTS) {
        int x = min_i32(first + tensor_group(), last);
        uint32_t words[2 * CHANNELS];
        Windows<RESAMPLE_GROUP>(axis, tables, x, -origin, count)
            .template apply<CHANNELS * PRODUCTS>(words, load);
        uint8_t *out = strips.bytes + strips_offset(&strips, x * CHANNELS, blockIdx.y * STRIP_ROWS);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            if (x == first + tensor_group())
                ((uint2 *)(out + c * STRIP_ROWS))[tensor_part()] = make_uint2(words[2 * c], words[2 * c + 1]);
    }
}

/* A warp makes STRIP_COLUMN_ALIGN bytes at a time in each of OUTPUTS rows. Line 2 p + k of product i is
 * column 16 p + 2 i + k, so that a lane ends with sixteen neighbouring bytes. */
__global__ void __launch_bounds__(DOWN_WARPS *WARP_LANES)
    down_kernel(Image dst, Strips strips, const uint8_t *__restrict__ tables, ResampleAxis axis,
                int first_row)
{
    constexpr int PRODUCTS = STRIP_COLUMN_ALIGN / TENSOR_LINES;
    int y = blockIdx.y * OUTPUTS + tensor_group(), rows = strips.count * STRIP_ROWS;
    Windows<1> windows(axis, tables, min_i32(y, dst.shape.height - 1), first_row - strips.top, rows);
#pragma unroll 1
    for (int left = (blockIdx.x * DOWN_WARPS + threadIdx.y) * STRIP_COLUMN_ALIGN; left < strips.columns;
         left += gridDim.x * DOWN_WARPS * STRIP_COLUMN_ALIGN) {
        int column = left + tensor_group() / 2 * 2 * PRODUCTS + tensor_group() % 2;
        uint32_t words[PRODUCTS / 2];
        windows.apply<PRODUCTS>(words, [&](int product, int row) {
            size_t offset = strips_offset(&strips, column, min_i32(row, rows - TENSOR_PART_BYTES));
            return __ldg((const uint2 *)(strips.bytes + offset + 2 * product * STRIP_ROWS));
        });
        size_t x = left + tensor_part() * sizeof(uint4);
        if (y < dst.shape.height && x < dst.stride)
            *(uint4 *)(image_row(&dst, y) + x) = make_uint4(words[0], words[1], words[2], words[3]);
    }
}

template <typename Source>
void across(const Source &source, const NodeIo *io, const Resample *resample, Stream *stream)
{
    Strips strips = strips_at(io->scratch, resample, io->dst.shape);
    int width = io->dst.shape.width, tile_width = strips_tile_width(&resample->across, Source::CHANNELS);
    launch(across_kernel<Source>, dim3(div_up(width, tile_width), strips.count),
           dim3(WARP_LANES, ACROSS_WARPS), 0, stream, strips, source, io->tables, resample->across, width,
           tile_width);
}

} // namespace

void cuda_strips_across(const NodeIo *io, const Resample *resample, Stream *stream)
{
    if (io->src.shape.channels == 1)
        across(FromImage<1>{io->src}, io, resample, stream);
    else
        across(FromImage<3>{io->src}, io, resample, stream);
}

void cuda_strips_across_ycbcr(const NodeIo *io, const Resample *resample, const Ycbcr *layout, Stream *stream)
{
    YcbcrPlanes planes(*layout, io->src.pixels);
    if (layout->is_half_wide)
        across(FromYcbcr<true>{planes}, io, resample, stream);
    else
        across(FromYcbcr<false>{planes}, io, resample, stream);
}

void cuda_strips_down(const NodeIo *io, const Resample *resample, Stream *stream)
{
    Strips strips = strips_at(io->scratch, resample, io->dst.shape);
    dim3 grid(div_up(strips.columns, DOWN_TURNS * DOWN_WARPS * STRIP_COLUMN_ALIGN),
              div_up(io->dst.shape.height, OUTPUTS));
    launch(down_kernel, grid, dim3(WARP_LANES, DOWN_WARPS), 0, stream, io->dst, strips, io->tables,
           resample->down, resample->first_row);
}
