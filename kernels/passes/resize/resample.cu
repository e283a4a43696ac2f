/* Two launches, across and then down. Most opaque images take those of resample_strips.cu. */
#include "kernels/passes/resize/resample.cuh"

enum { BLOCK_WARPS = 8 };

/* Where the direction across leaves its samples. */
struct ToRows {
    Image middle;

    __device__ void put(int column, int y, int sample) const
    {
        ((uint16_t *)image_row(&middle, y))[column] = sample;
    }
};

struct ToStrips {
    Strips strips;
    int first_row;

    __device__ void put(int column, int y, int sample) const
    {
        strips.bytes[strips_offset(&strips, column, first_row + y - strips.top)] = sample;
    }
};

/* For alpha, and for windows too long for a tile. `team` neighbouring lanes share each window. */
template <int CHANNELS, typename Target>
static __global__ void across_team_kernel(Target target, int width, Image src,
                                          const uint8_t *__restrict__ tables, ResampleAxis axis, int team)
{
    int thread = blockIdx.x * WARP_LANES + threadIdx.x, member = thread % team, x = thread / team;
    int y = blockIdx.y * BLOCK_WARPS + threadIdx.y, sums[CHANNELS] = {};
    bool inside = x < width && y < src.shape.height;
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
            target.put(x * CHANNELS + c, y, resample_round(sums[c], axis.bits, CHANNELS));
    }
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

template <int CHANNELS, typename Target>
static void across_in_teams(const Target &target, const NodeIo *io, const Resample *resample, Stream *stream)
{
    int width = io->dst.shape.width, team = 1;
    while (team < WARP_LANES && team * 16 < resample->across.taps)
        team *= 2;
    launch_rows(across_team_kernel<CHANNELS, Target>, width * team, resample->row_count, stream, target,
                width, resample_source(resample, io->src), io->tables, resample->across, team);
}

template <int CHANNELS>
static void resample_opaque(const NodeIo *io, const Resample *resample, Stream *stream)
{
    if (strips_tile_width(&resample->across, CHANNELS))
        cuda_strips_across(io, resample, stream);
    else
        across_in_teams<CHANNELS>(
            ToStrips{strips_at(io->scratch, resample, io->dst.shape), resample->first_row}, io, resample,
            stream);
    cuda_strips_down(io, resample, stream);
}

template <int CHANNELS>
static void resample_with_alpha(const NodeIo *io, const Resample *resample, Stream *stream)
{
    const Image &dst = io->dst;
    Image middle = resample_middle(resample, io->scratch, dst.shape, sizeof(uint16_t));
    across_in_teams<CHANNELS>(ToRows{middle}, io, resample, stream);
    launch_rows(down_alpha_kernel<CHANNELS>, dst.shape.width, dst.shape.height, stream, dst, middle,
                io->tables, resample->down);
}

void resample_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Resample *resample = (const Resample *)params;
    constexpr decltype(&resample_opaque<1>) layouts[] = {resample_opaque<1>, resample_with_alpha<2>,
                                                         resample_opaque<3>, resample_with_alpha<4>};
    layouts[io->src.shape.channels - 1](io, resample, stream);
}

void resample_ycbcr_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const ResampleYcbcr *both = (const ResampleYcbcr *)params;
    cuda_strips_across_ycbcr(io, &both->resample, &both->layout, stream);
    cuda_strips_down(io, &both->resample, stream);
}
