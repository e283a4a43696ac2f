#include "kernels/cuda/passes.cuh"
#include "kernels/cuda/pixel_map.cuh"

/* __dp2a wants both sides signed, so samples are taken less 128 and `bias` gives that back. */
struct MatrixRow {
    int red_green, blue, bias;

    __device__ MatrixRow(int red_weight, int green_weight, int blue_weight)
        : red_green(__byte_perm(red_weight, green_weight, 0x5410)), blue(blue_weight & 0xffff),
          bias(128 * (red_weight + green_weight + blue_weight))
    {
    }

    __device__ uint32_t operator()(int centred) const
    {
        return matrix_round(__dp2a_hi(blue, centred, __dp2a_lo(red_green, centred, bias)));
    }
};

static __device__ __forceinline__ void mix(PixelRun &run, const PointStage &stage)
{
    MatrixRow red(stage.matrix[0][0], stage.matrix[0][1], stage.matrix[0][2]);
    MatrixRow green(stage.matrix[1][0], stage.matrix[1][1], stage.matrix[1][2]);
    MatrixRow blue(stage.matrix[2][0], stage.matrix[2][1], stage.matrix[2][2]);
    run.map([&](Rgba pixel) {
        int centred = (int)(pixel ^ 0x808080);
        return __byte_perm(__byte_perm(red(centred), green(centred), 0x40),
                           __byte_perm(blue(centred), pixel, 0x70), 0x5410);
    });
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
        mix(run, stage);
        break;
    case POINT_FLATTEN:
        run.map([&](Rgba pixel) { return flatten(pixel, stage.background); });
        break;
    }
}

/* A table of bytes covers each bank twice, so a warp's look-up takes two turns at worst. */
static __global__ void __launch_bounds__(WARP_LANES *RUN_BLOCK_ROWS)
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

void cuda_point(const PassIo *io, const Point *point, cudaStream_t stream)
{
    launch_runs(point_kernel, io->dst.shape, stream, io->dst, io->src, io->tables, *point);
}
