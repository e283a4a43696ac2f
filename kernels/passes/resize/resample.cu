/* Two launches, across and then down; the image between them mostly stays in the L2 cache.
 *
 * Opaque images take two taps per __dp2a. That wants both sides signed, so samples are taken less 128;
 * the weights sum to 2^bits, so starting from 128 * 2^bits gives it back. */
#include <type_traits>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/resize/resample.h"

enum { BLOCK_WARPS = 8, BLOCK_THREADS = BLOCK_WARPS * WARP_LANES };
enum { TILE_ROWS = WARP_LANES, MAX_TILE_WIDTH = 128, MIN_TILE_WIDTH = 8 };
constexpr uint32_t LESS_128 = 0x80808080;

static __device__ __forceinline__ int sum_start(int bits)
{
    return 257 << (bits - 1); /* 128, and a half for rounding */
}

static __device__ __forceinline__ uint32_t sums_to_bytes(const int *sums, int bits)
{
    uint32_t bytes[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        bytes[i] = clamp_i32(sums[i] >> bits, 0, 255);
    uint32_t word;
    quad_pack<1>(bytes, &word);
    return word;
}

/* A block makes `width` outputs in each of TILE_ROWS rows. Shared memory holds its inputs, then its
 * outputs. A lane takes a row, so a warp shares its weights, and odd pitches keep lanes in separate banks. */
struct AcrossTile {
    int width;
    int runs;                /* the inputs of a row, in sixteens */
    int in_pitch, out_pitch; /* in words */

    AcrossTile(const ResampleAxis &axis, int channels, int outputs) : width(outputs)
    {
        int64_t last_start =
            GROUP_PIXELS - RESAMPLE_GROUP + (int64_t)(outputs - 1) * axis.stride / 256 + RESAMPLE_GROUP;
        runs = div_up((int)last_start + axis.taps, GROUP_PIXELS);
        in_pitch = runs * GROUP_PIXELS * channels / 4 | 1;
        out_pitch = outputs * channels / 4 | 1;
    }

    size_t shared_bytes() const
    {
        return sizeof(uint32_t) * TILE_ROWS * (in_pitch + out_pitch);
    }
};

/* Stores each group of four pixels as a word per channel. A warp takes 4 rows of 8 runs, which hits every
 * bank once. */
template <int CHANNELS>
static __device__ __forceinline__ void load_tile(uint32_t *inputs, int pitch, const Image &src, int first_run,
                                                 int runs)
{
    int row = threadIdx.x / 8, y = min_i32(blockIdx.y * TILE_ROWS + row, src.shape.height - 1);
    for (int run = threadIdx.x % 8; run < runs; run += 8) {
        PixelGroup<CHANNELS> group(src, (first_run + run) * GROUP_PIXELS, y);
        const uint32_t *words = group.words;
        uint32_t *out = inputs + row * pitch + run * 4 * CHANNELS;
#pragma unroll
        for (int i = 0; i < 4 * CHANNELS; i += CHANNELS) {
            if constexpr (CHANNELS == 1) {
                out[i] = words[i] ^ LESS_128;
            } else {
                out[i] =
                    __byte_perm(__byte_perm(words[i], words[i + 1], 0x0630), words[i + 2], 0x5210) ^ LESS_128;
                out[i + 1] =
                    __byte_perm(__byte_perm(words[i], words[i + 1], 0x0741), words[i + 2], 0x6210) ^ LESS_128;
                out[i + 2] =
                    __byte_perm(__byte_perm(words[i], words[i + 1], 0x0052), words[i + 2], 0x7410) ^ LESS_128;
            }
        }
    }
}

/* Four outputs of one row, from `x` on; `inputs` starts at pixel `origin`. */
template <int CHANNELS>
static __device__ __forceinline__ void across_quad(uint32_t *out, const uint32_t *inputs, int origin, int x,
                                                   int last_x, const ResampleAxis &axis,
                                                   const uint8_t *tables)
{
    const uint32_t *windows[QUAD_PIXELS];
    const int2 *weights[QUAD_PIXELS];
    int sums[QUAD_PIXELS * CHANNELS];
#pragma unroll
    for (int i = 0; i < QUAD_PIXELS; i++) {
        int output = min_i32(x + i, last_x);
        windows[i] =
            inputs + (unsigned)(resample_start(&axis, tables, output) - origin) / RESAMPLE_GROUP * CHANNELS;
        weights[i] = (const int2 *)resample_weights(&axis, tables, output);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums[i * CHANNELS + c] = sum_start(axis.bits);
    }
#pragma unroll 2
    for (int group = 0; group < axis.taps / RESAMPLE_GROUP; group++) {
#pragma unroll
        for (int i = 0; i < QUAD_PIXELS; i++) {
            int2 weight = __ldg(weights[i] + group);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                int samples = (int)windows[i][group * CHANNELS + c], &sum = sums[i * CHANNELS + c];
                sum = __dp2a_hi(weight.y, samples, __dp2a_lo(weight.x, samples, sum));
            }
        }
    }
#pragma unroll
    for (int i = 0; i < CHANNELS; i++)
        out[i] = sums_to_bytes(sums + 4 * i, axis.bits);
}

template <int CHANNELS>
static __global__ void __launch_bounds__(BLOCK_THREADS)
    across_tile_kernel(Image dst, Image src, const uint8_t *__restrict__ tables, ResampleAxis axis,
                       AcrossTile tile)
{
    uint32_t *inputs = (uint32_t *)dynamic_shared, *outputs = inputs + TILE_ROWS * tile.in_pitch;
    int lane = threadIdx.x % WARP_LANES, warp = threadIdx.x / WARP_LANES;
    int left = blockIdx.x * tile.width, width = min_i32(tile.width, dst.shape.width - left),
        last_x = left + width - 1;
    int first_run = resample_start(&axis, tables, left) / GROUP_PIXELS;
    int end_run = div_up(resample_start(&axis, tables, last_x) + axis.taps, GROUP_PIXELS);
    load_tile<CHANNELS>(inputs, tile.in_pitch, src, first_run, end_run - first_run);
    __syncthreads();
    for (int quad = warp; quad * QUAD_PIXELS < width; quad += BLOCK_WARPS)
        across_quad<CHANNELS>(outputs + lane * tile.out_pitch + quad * CHANNELS,
                              inputs + lane * tile.in_pitch, first_run * GROUP_PIXELS,
                              left + quad * QUAD_PIXELS, last_x, axis, tables);
    __syncthreads();
    int top = blockIdx.y * TILE_ROWS, words = div_up(width * CHANNELS, 4);
    for (int row = warp; row < min_i32(TILE_ROWS, dst.shape.height - top); row += BLOCK_WARPS) {
        uint32_t *out = (uint32_t *)(image_row(&dst, top + row) + left * CHANNELS);
#pragma unroll
        for (int i = 0; i < MAX_TILE_WIDTH * CHANNELS / 4; i += WARP_LANES)
            if (i + lane < words)
                out[i + lane] = outputs[row * tile.out_pitch + i + lane];
    }
}

/* For alpha, and for windows too long for a tile. `team` neighbouring lanes share each window. */
template <int CHANNELS>
static __global__ void across_team_kernel(Image dst, Image src, const uint8_t *__restrict__ tables,
                                          ResampleAxis axis, int team)
{
    using Sample = std::conditional_t<CHANNELS % 2 == 1, uint8_t, uint16_t>;
    int thread = blockIdx.x * WARP_LANES + threadIdx.x, member = thread % team, x = thread / team;
    int y = blockIdx.y * BLOCK_WARPS + threadIdx.y, sums[CHANNELS] = {};
    bool inside = x < dst.shape.width && y < dst.shape.height;
    if (inside) {
        int start = resample_start(&axis, tables, x);
        const int16_t *weights = resample_weights(&axis, tables, x);
        for (int t = member; t < min_i32(axis.taps, src.shape.width - start); t += team) {
            const uint8_t *in = image_row(&src, y) + (start + t) * CHANNELS;
            uint32_t word = CHANNELS == 4 ? *(const uint32_t *)in : 0; /* one load instead of four */
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                sums[c] +=
                    weights[t] * resample_load(CHANNELS == 4 ? (const uint8_t *)&word : in, CHANNELS, c);
        }
    }
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
        for (int gap = team / 2; gap; gap /= 2)
            sums[c] += __shfl_xor_sync(ALL_LANES, sums[c], gap);
        if (inside && member == 0)
            ((Sample *)image_row(&dst, y))[x * CHANNELS + c] = resample_round(sums[c], axis.bits, CHANNELS);
    }
}

/* Two rows of four samples. */
static __device__ __forceinline__ void down_pair(int *sums, uint32_t above, uint32_t below, int weights)
{
    int front = (int)(__byte_perm(above, below, 0x5140) ^ LESS_128),
        back = (int)(__byte_perm(above, below, 0x7362) ^ LESS_128);
    sums[0] = __dp2a_lo(weights, front, sums[0]);
    sums[1] = __dp2a_hi(weights, front, sums[1]);
    sums[2] = __dp2a_lo(weights, back, sums[2]);
    sums[3] = __dp2a_hi(weights, back, sums[3]);
}

/* A thread makes 16 bytes. A block's rows overlap in their windows, which the first-level cache serves. */
static __global__ void __launch_bounds__(BLOCK_THREADS)
    down_opaque_kernel(Image dst, Image src, const uint8_t *__restrict__ tables, ResampleAxis axis)
{
    int vector = blockIdx.x * WARP_LANES + threadIdx.x, y = blockIdx.y * BLOCK_WARPS + threadIdx.y;
    if (vector * sizeof(uint4) >= dst.stride || y >= dst.shape.height)
        return;
    const int2 *weights = (const int2 *)resample_weights(&axis, tables, y);
    int row = resample_start(&axis, tables, y), last_row = src.shape.height - 1, sums[16];
#pragma unroll
    for (int i = 0; i < 16; i++)
        sums[i] = sum_start(axis.bits);
    for (int group = 0; group < axis.taps / RESAMPLE_GROUP; group++) {
        uint4 in[RESAMPLE_GROUP];
#pragma unroll
        for (int i = 0; i < RESAMPLE_GROUP; i++)
            in[i] = __ldg((const uint4 *)image_row(&src, min_i32(row++, last_row)) + vector);
        int2 weight = __ldg(weights + group);
#pragma unroll
        for (int i = 0; i < RESAMPLE_GROUP; i += 2) {
            int pair = i ? weight.y : weight.x;
            down_pair(sums, in[i].x, in[i + 1].x, pair);
            down_pair(sums + 4, in[i].y, in[i + 1].y, pair);
            down_pair(sums + 8, in[i].z, in[i + 1].z, pair);
            down_pair(sums + 12, in[i].w, in[i + 1].w, pair);
        }
    }
    ((uint4 *)image_row(&dst, y))[vector] =
        make_uint4(sums_to_bytes(sums, axis.bits), sums_to_bytes(sums + 4, axis.bits),
                   sums_to_bytes(sums + 8, axis.bits), sums_to_bytes(sums + 12, axis.bits));
}

template <int CHANNELS>
static __global__ void down_alpha_kernel(Image dst, Image src, const uint8_t *__restrict__ tables,
                                         ResampleAxis axis)
{
    struct alignas(2 * CHANNELS) Pixel {
        uint16_t samples[CHANNELS];
    };
    int x = blockIdx.x * WARP_LANES + threadIdx.x, y = blockIdx.y * BLOCK_WARPS + threadIdx.y;
    if (x >= dst.shape.width || y >= dst.shape.height)
        return;
    const int16_t *weights = resample_weights(&axis, tables, y);
    int start = resample_start(&axis, tables, y), sums[CHANNELS] = {};
    for (int t = 0; t < min_i32(axis.taps, src.shape.height - start); t++) {
        Pixel pixel = ((const Pixel *)image_row(&src, start + t))[x];
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums[c] += weights[t] * pixel.samples[c];
    }
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = resample_round(sums[c], axis.bits, CHANNELS);
    resample_store(image_row(&dst, y) + x * CHANNELS, CHANNELS, sums);
}

template <typename Kernel, typename... Args>
static void launch_rows(Kernel kernel, int row_threads, int rows, Stream *stream, const Args &...args)
{
    launch(kernel, dim3(div_up(row_threads, WARP_LANES), div_up(rows, BLOCK_WARPS)),
           dim3(WARP_LANES, BLOCK_WARPS), 0, stream, args...);
}

template <int CHANNELS>
static void across(const Image &dst, const Image &src, const uint8_t *tables, const ResampleAxis &axis,
                   Stream *stream)
{
    if constexpr (CHANNELS % 2 == 1) {
        for (int width = MAX_TILE_WIDTH; width >= MIN_TILE_WIDTH; width /= 2) {
            AcrossTile tile(axis, CHANNELS, width);
            if (tile.shared_bytes() > MAX_SHARED_BYTES)
                continue;
            dim3 grid(div_up(dst.shape.width, width), div_up(dst.shape.height, TILE_ROWS));
            launch(across_tile_kernel<CHANNELS>, grid, BLOCK_THREADS, tile.shared_bytes(), stream, dst, src,
                   tables, axis, tile);
            return;
        }
    }
    int team = 1;
    while (team < WARP_LANES && team * 16 < axis.taps)
        team *= 2;
    launch_rows(across_team_kernel<CHANNELS>, dst.shape.width * team, dst.shape.height, stream, dst, src,
                tables, axis, team);
}

template <int CHANNELS>
static void resample_layout(const NodeIo *io, const Resample *resample, Stream *stream)
{
    const Image &dst = io->dst;
    Image src = resample_source(resample, io->src);
    Image middle = resample_middle(resample, io->scratch, dst.shape, CHANNELS % 2 ? 1 : 2);
    bool needs_down = CHANNELS % 2 == 0 || !resample->down.copies;
    across<CHANNELS>(needs_down ? middle : dst, src, io->tables, resample->across, stream);
    if constexpr (CHANNELS % 2 == 0)
        launch_rows(down_alpha_kernel<CHANNELS>, dst.shape.width, dst.shape.height, stream, dst, middle,
                    io->tables, resample->down);
    else if (needs_down)
        launch_rows(down_opaque_kernel, dst.stride / sizeof(uint4), dst.shape.height, stream, dst, middle,
                    io->tables, resample->down);
}

void resample_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Resample *resample = (const Resample *)params;
    constexpr decltype(&resample_layout<1>) layouts[] = {resample_layout<1>, resample_layout<2>,
                                                         resample_layout<3>, resample_layout<4>};
    layouts[io->src.shape.channels - 1](io, resample, stream);
}
