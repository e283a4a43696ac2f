#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pixel_map.cuh"
#include "kernels/passes/colour/point.h"

/* Plain multiplies: with __dp2a the compiler keeps all 48 sums of a run alive at once, and spills. */
static __device__ __forceinline__ Rgba mix(Rgba pixel, const PointStage &stage)
{
    int red = pixel & 255, green = __byte_perm(pixel, 0, 0x4441), blue = __byte_perm(pixel, 0, 0x4442);
    return rgba_recolour(pixel, matrix_sample(stage.matrix[0], red, green, blue),
                         matrix_sample(stage.matrix[1], red, green, blue),
                         matrix_sample(stage.matrix[2], red, green, blue));
}

static __device__ __forceinline__ Rgba flatten(Rgba pixel, Rgba background)
{
    Rgba flat = 0;
#pragma unroll
    for (int c = 0; c < 3; c++)
        flat |= flatten_sample(rgba_channel(pixel, c), rgba_channel(pixel, RGBA_ALPHA),
                               rgba_channel(background, c))
                << (8 * c);
    return flat;
}

static __device__ __forceinline__ void run_stage(PixelRun &run, const PointStage &stage, const uint8_t *table)
{
    switch (stage.kind) {
    case POINT_TABLE:
        if (stage.colours == 1)
            run.map([&](Rgba pixel) { return grey_look_up(pixel, table); });
        else
            run.map([&](Rgba pixel) { return rgba_look_up(pixel, table); });
        break;
    case POINT_INVERT:
        run.map([](Rgba pixel) { return pixel ^ 0xffffff; });
        break;
    case POINT_THRESHOLD:
        run.map([&](Rgba pixel) {
            return rgba_channel(pixel, 0) > stage.level ? pixel | 0xffffff : pixel & 0xff000000;
        });
        break;
    case POINT_LUMA:
        run.map([](Rgba pixel) { return rgba_to_grey(pixel); });
        break;
    case POINT_MATRIX:
        run.map([&](Rgba pixel) { return mix(pixel, stage); });
        break;
    case POINT_FLATTEN:
        run.map([&](Rgba pixel) { return flatten(pixel, stage.background); });
        break;
    }
}

/* Registers spent on hoisting look-ups are better spent on more loads in flight. */
#if __CUDA_ARCH__ >= 800
enum { RESIDENT_BLOCKS = 5 };
#else
enum { RESIDENT_BLOCKS = 4 };
#endif
enum { BLOCK_THREADS = WARP_LANES * RUN_BLOCK_ROWS };

/* A table of bytes covers each bank twice, so a warp's look-up takes two turns at worst. */
static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    point_kernel(Image dst, Image src, const uint8_t *tables, Point point)
{
    static_assert((int)POINT_MAX_STAGES <= (int)RUN_BLOCK_ROWS, "each warp fetches one stage's table");
    __shared__ uint2 stage_tables[POINT_MAX_STAGES][WARP_LANES];
    uint2 entries = make_uint2(0, 0);
    if ((int)threadIdx.y < point.stage_count && point.stages[threadIdx.y].kind == POINT_TABLE)
        entries = __ldg((const uint2 *)(tables + point.stages[threadIdx.y].table) + threadIdx.x);
    PixelRun run;
    run.load(src);
    stage_tables[threadIdx.y][threadIdx.x] = entries;
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < point.stage_count; i++)
        run_stage(run, point.stages[i], (const uint8_t *)stage_tables[i]);
    run.store(dst);
}

void point_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Point *point = (const Point *)params;
    launch_runs(point_kernel, io->dst.shape, stream, io->dst, io->src, io->tables, *point);
}
