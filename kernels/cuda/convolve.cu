/* A thread owns four bytes of RUN rows of a tile, and adds up the kernel one column at a time. */
#include "kernels/cuda/neighbours.cuh"
#include "kernels/cuda/passes.cuh"

namespace
{

constexpr int THREADS = 256, WORDS = 64, RUN = 8, ROWS = THREADS / WORDS * RUN;
constexpr uint32_t SIGN_BITS = 0x80808080; /* flipping them takes 128 from each byte */

template <int SIZE>
struct Weights {
    ColumnWeights<SIZE> columns[SIZE];
    int32_t total, scale;
    int64_t bias;
};

template <int SIZE>
__global__ void __launch_bounds__(THREADS) convolve_kernel(Image dst, Image src, Weights<SIZE> weights)
{
    /* Room for SIZE / 2 pixels of four bytes, and the word that word_at() reads past them. */
    constexpr int RADIUS = SIZE / 2, MARGIN = (RADIUS / 4 + 1) * 16, VECTORS = (4 * WORDS + 2 * MARGIN) / 16;
    __shared__ uint4 tile[VECTORS * (ROWS + SIZE - 1)];
    int channels = src.shape.channels, left = blockIdx.x * 4 * WORDS, top = blockIdx.y * ROWS;
    stage_tile<VECTORS, ROWS + SIZE - 1, THREADS>(tile, src, left - MARGIN, top - RADIUS, RADIUS * channels);

    int x = threadIdx.x % WORDS * 4, y = threadIdx.x / WORDS * RUN;
    if (left + x >= shape_row_bytes(src.shape))
        return;
    const uint32_t *run = (const uint32_t *)(tile + y * VECTORS) + (MARGIN + x) / 4;
    int sums[RUN][4];
#pragma unroll
    for (int i = 0; i < RUN * 4; i++)
        sums[i / 4][i % 4] = 128 * weights.total;
#pragma unroll(SIZE <= 5 ? SIZE : 1)
    for (int column = 0; column < SIZE; column++) {
        uint32_t words[RUN + SIZE - 1];
#pragma unroll
        for (int j = 0; j < RUN + SIZE - 1; j++)
            words[j] = word_at(run + j * 4 * VECTORS, (column - RADIUS) * channels) ^ SIGN_BITS;
        filter_columns(sums, words, weights.columns[column]);
    }

    uint32_t keep = alpha_bytes(channels);
    auto level = [&](int sum) { return convolve_finish(sum, weights.scale, weights.bias); };
#pragma unroll
    for (int j = 0; j < RUN; j++) {
        uint32_t word =
            pack_bytes(level(sums[j][0]), level(sums[j][1]), level(sums[j][2]), level(sums[j][3]));
        if (top + y + j < src.shape.height)
            *(uint32_t *)(image_row(&dst, top + y + j) + left + x) =
                (word & ~keep) | (run[(j + RADIUS) * 4 * VECTORS] & keep);
    }
}

template <int SIZE>
void convolve_sized(const PassIo *io, const Convolve *convolve, cudaStream_t stream)
{
    if constexpr (SIZE < CONVOLVE_MAX_SIZE)
        if (convolve->size > SIZE)
            return convolve_sized<SIZE + 2>(io, convolve, stream);
    Weights<SIZE> weights = {{}, 0, convolve->scale, convolve->bias};
    for (int i = 0; i < SIZE * SIZE; i++) {
        weights.columns[i % SIZE].set(i / SIZE, convolve->weight[i]);
        weights.total += convolve->weight[i];
    }
    Shape shape = io->src.shape;
    dim3 grid(div_up(shape_row_bytes(shape), 4 * WORDS), div_up(shape.height, ROWS));
    launch(convolve_kernel<SIZE>, grid, THREADS, 0, stream, io->dst, io->src, weights);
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

} // namespace

void cuda_convolve(const PassIo *io, const Convolve *convolve, cudaStream_t stream)
{
    Shape shape = io->src.shape;
    if (convolve->weights_by_alpha)
        launch(shape.channels == 2 ? &weighted_kernel<2> : &weighted_kernel<4>,
               dim3(div_up(shape.width, THREADS), shape.height), THREADS, 0, stream, io->dst, io->src,
               *convolve);
    else
        convolve_sized<1>(io, convolve, stream);
}
