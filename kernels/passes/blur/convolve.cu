/* A thread owns four bytes of RUN rows of a tile, and adds up the kernel one column at a time. */
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/blur/convolve.h"

namespace
{

constexpr int THREADS = WordRun<1>::THREADS;
constexpr uint32_t SIGN_BITS = 0x80808080; /* flipping them takes 128 from each byte; `start` gives it back */

template <int SIZE>
struct Weights {
    ColumnWeights<SIZE> columns[SIZE];
    uint32_t start, scale;
    uint64_t bias;
};

template <int SIZE>
__global__ void __launch_bounds__(THREADS) convolve_kernel(Image dst, Image src, Weights<SIZE> weights)
{
    constexpr int RUN = WordRun<SIZE>::RUN, RADIUS = SIZE / 2;
    WordRun<SIZE> run;
    if (!run.stage(src))
        return;
    int channels = src.shape.channels;
    int sums[RUN][4];
#pragma unroll
    for (int i = 0; i < RUN * 4; i++)
        sums[i / 4][i % 4] = weights.start;
#pragma unroll(SIZE <= 5 ? SIZE : 1)
    for (int column = 0; column < SIZE; column++) {
        uint32_t words[RUN + SIZE - 1];
#pragma unroll
        for (int j = 0; j < RUN + SIZE - 1; j++)
            words[j] = run.at(j, (column - RADIUS) * channels) ^ SIGN_BITS;
        filter_columns(sums, words, weights.columns[column]);
    }

    uint32_t keep = alpha_bytes(channels);
    auto level = [&](int sum) { return convolve_finish(sum, weights.scale, weights.bias); };
#pragma unroll
    for (int j = 0; j < RUN; j++) {
        uint32_t word =
            pack_bytes(level(sums[j][0]), level(sums[j][1]), level(sums[j][2]), level(sums[j][3]));
        run.store(dst, j, (word & ~keep) | (run.at(j + RADIUS, 0) & keep));
    }
}

template <int SIZE>
void convolve_sized(const NodeIo *io, const Convolve *convolve, Stream *stream)
{
    if constexpr (SIZE < CONVOLVE_MAX_SIZE)
        if (convolve->size > SIZE)
            return convolve_sized<SIZE + 2>(io, convolve, stream);
    Weights<SIZE> weights = {{}, CONVOLVE_ZERO, convolve->scale, convolve->bias};
    for (int i = 0; i < SIZE * SIZE; i++) {
        weights.columns[i % SIZE].set(i / SIZE, convolve->weight[i]);
        weights.start += 128 * convolve->weight[i];
    }
    launch(convolve_kernel<SIZE>, WordRun<SIZE>::grid(io->src.shape), THREADS, 0, stream, io->dst, io->src,
           weights);
}

template <int CHANNELS>
__global__ void weighted_kernel(Image dst, Image src, Convolve convolve)
{
    int x = blockIdx.x * THREADS + threadIdx.x, y = blockIdx.y, radius = convolve.size / 2;
    if (x >= src.shape.width)
        return;
    uint32_t sums[CHANNELS] = {};
    for (int dy = -radius, tap = 0; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++, tap++) {
            Samples<uint8_t, CHANNELS> pixel = load_pixel<CHANNELS>(src, x + dx, y + dy);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                sums[c] += convolve.weight[tap] * weighted_sample(pixel.at, c, CHANNELS);
        }
    Samples<uint8_t, CHANNELS> own = load_pixel<CHANNELS>(src, x, y), out;
    convolve_finish_weighted(out.at, own.at, sums, CHANNELS);
    store_pixel(dst, x, y, out);
}

/* A thread owns one byte. */
__global__ void fine_kernel(Image dst, Image src, const uint64_t *weight, int radius, uint64_t bias)
{
    int i = blockIdx.x * THREADS + threadIdx.x, y = blockIdx.y, channels = src.shape.channels;
    int x = i / channels, c = i % channels;
    if (x >= src.shape.width)
        return;
    if (is_alpha_channel(c, channels)) {
        image_row(&dst, y)[i] = image_row(&src, y)[i];
        return;
    }
    uint64_t sum = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        const uint8_t *row = clamped_row(src, y + dy) + c;
        for (int dx = -radius; dx <= radius; dx++)
            sum += *weight++ * row[clamp_i32(x + dx, 0, src.shape.width - 1) * channels];
    }
    image_row(&dst, y)[i] = convolve_finish_fine(sum, bias);
}

} // namespace

void convolve_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Convolve *convolve = (const Convolve *)params;
    Shape shape = io->src.shape;
    if (convolve->weights_by_alpha)
        launch(shape.channels == 2 ? &weighted_kernel<2> : &weighted_kernel<4>,
               dim3(div_up(shape.width, THREADS), shape.height), THREADS, 0, stream, io->dst, io->src,
               *convolve);
    else if (convolve->is_fine)
        launch(fine_kernel, dim3(div_up(shape_row_bytes(shape), THREADS), shape.height), THREADS, 0, stream,
               io->dst, io->src, (const uint64_t *)(io->tables + convolve->fine_table), convolve->size / 2,
               convolve->bias);
    else
        convolve_sized<1>(io, convolve, stream);
}
