/* Three launches: count slices of each tile, build each tile's table, apply the tables. */
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/colour/levels.h"

enum { COUNT_WARPS = LEVEL_COUNT / WARP_LANES, LOADS_IN_FLIGHT = 8 };

/* A warp's share: columns `left` up to `right` of one row, which may overhang it. */
template <int CHANNELS>
static __device__ void count_row(uint32_t *counts, const uint8_t *row, int width, int left, int right)
{
    int x = left + threadIdx.x % WARP_LANES;
    for (; x + (LOADS_IN_FLIGHT - 1) * WARP_LANES < min_i32(right, width);
         x += LOADS_IN_FLIGHT * WARP_LANES) {
        int lumas[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++)
            lumas[i] = luma_of_pixel(row + (x + i * WARP_LANES) * CHANNELS, CHANNELS);
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++)
            atomicAdd(&counts[lumas[i]], 1U);
    }
    for (; x < right; x += WARP_LANES)
        atomicAdd(&counts[luma_of_pixel(row + levels_mirror(x, width) * CHANNELS, CHANNELS)], 1U);
}

template <int CHANNELS>
static __global__ void count_kernel(uint32_t *slice_counts, Image src, Levels levels)
{
    __shared__ uint32_t counts[LEVEL_COUNT];
    counts[threadIdx.x] = 0;
    __syncthreads();
    int slice = blockIdx.x, tile = blockIdx.y;
    int left = tile % levels.tiles * levels.tile_width, top = tile / levels.tiles * levels.tile_height;
    for (int y = slice * COUNT_WARPS + threadIdx.x / WARP_LANES; y < levels.tile_height;
         y += levels.slices * COUNT_WARPS)
        count_row<CHANNELS>(counts, image_row(&src, levels_mirror(top + y, src.shape.height)),
                            src.shape.width, left, left + levels.tile_width);
    __syncthreads();
    slice_counts[(tile * levels.slices + slice) * LEVEL_COUNT + threadIdx.x] = counts[threadIdx.x];
}

/* Sets sums[i] to the total of the values of threads 0 to i. */
template <typename Sum>
static __device__ void running_sums(Sum *sums, Sum value)
{
    sums[threadIdx.x] = value;
    __syncthreads();
    for (unsigned gap = 1; gap < LEVEL_COUNT; gap *= 2) {
        value += threadIdx.x >= gap ? sums[threadIdx.x - gap] : 0;
        __syncthreads();
        sums[threadIdx.x] = value;
        __syncthreads();
    }
}

/* A level is above the threshold exactly when some lower level has the highest score. */
static __device__ int otsu_entry(const uint32_t *upto, uint32_t count, Report *report)
{
    __shared__ uint64_t sum_upto[LEVEL_COUNT];
    __shared__ double best[LEVEL_COUNT];
    int level = threadIdx.x;
    running_sums(sum_upto, (uint64_t)level * count);
    double score = best[level] = otsu_score(upto, sum_upto, level);
    __syncthreads();
    for (int gap = 1; gap < LEVEL_COUNT; gap *= 2) {
        score = level >= gap && best[level - gap] > score ? best[level - gap] : score;
        __syncthreads();
        best[level] = score;
        __syncthreads();
    }
    bool is_above = level > 0 && best[level - 1] == best[LEVEL_COUNT - 1];
    if (!is_above && best[level] == best[LEVEL_COUNT - 1])
        report->found[0] = level;
    return is_above ? 255 : 0;
}

static __global__ void build_kernel(uint8_t *tables, const uint32_t *slice_counts, Levels levels,
                                    Report *report)
{
    __shared__ uint32_t upto[LEVEL_COUNT];
    int tile = blockIdx.x, level = threadIdx.x;
    uint32_t count = 0;
#pragma unroll 16
    for (int slice = 0; slice < levels.slices; slice++)
        count += slice_counts[(tile * levels.slices + slice) * LEVEL_COUNT + level];
    running_sums(upto, count < levels.clip ? count : levels.clip);
    tables[tile * LEVEL_COUNT + level] =
        levels.kind == LEVELS_OTSU ? otsu_entry(upto, count, report) : levels_entry(&levels, upto, level);
}

template <typename Mapping>
static __device__ __forceinline__ Rgba shift_luma(Rgba pixel, Mapping mapping)
{
    int luma = rgba_channel(rgba_to_grey(pixel), 0), mapped = mapping(luma);
    return rgba_make(levels_shift(rgba_channel(pixel, 0), luma, mapped),
                     levels_shift(rgba_channel(pixel, 1), luma, mapped),
                     levels_shift(rgba_channel(pixel, 2), luma, mapped), rgba_channel(pixel, RGBA_ALPHA));
}

static __global__ void apply_kernel(Image dst, Image src, const uint8_t *__restrict__ table, LevelsKind kind)
{
    PixelRun run;
    run.load(src);
    if (dst.shape.channels < 3)
        run.map([&](Rgba pixel) { return grey_look_up(rgba_to_grey(pixel), table); });
    else if (kind == LEVELS_NORMALIZE)
        run.map([&](Rgba pixel) { return rgba_look_up(pixel, table); });
    else
        run.map([&](Rgba pixel) { return shift_luma(pixel, [&](int luma) { return table[luma]; }); });
    run.store(dst);
}

static __global__ void blend_kernel(Image dst, Image src, const uint8_t *__restrict__ tables, Levels levels)
{
    PixelRun run;
    run.load(src);
    TilePair rows = clahe_pair(&levels, run.y(), levels.y_step);
    int x = run.x();
    run.map([&](Rgba pixel) {
        TilePair columns = clahe_pair(&levels, x++, levels.x_step);
        return shift_luma(pixel, [&](int luma) { return clahe_level(&levels, tables, columns, rows, luma); });
    });
    run.store(dst);
}

void levels_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Levels *levels = (const Levels *)params;
    constexpr decltype(&count_kernel<1>) counters[] = {count_kernel<1>, count_kernel<2>, count_kernel<3>,
                                                       count_kernel<4>};
    uint8_t *tables = io->scratch;
    uint32_t *slice_counts = (uint32_t *)(tables + levels_table_bytes(levels));
    int tiles = levels->tiles * levels->tiles;
    launch(counters[io->src.shape.channels - 1], dim3(levels->slices, tiles), LEVEL_COUNT, 0, stream,
           slice_counts, io->src, *levels);
    launch(build_kernel, tiles, LEVEL_COUNT, 0, stream, tables, slice_counts, *levels, io->report);
    if (levels->kind == LEVELS_CLAHE)
        launch_runs(blend_kernel, io->dst.shape, stream, io->dst, io->src, tables, *levels);
    else
        launch_runs(apply_kernel, io->dst.shape, stream, io->dst, io->src, tables, levels->kind);
}
