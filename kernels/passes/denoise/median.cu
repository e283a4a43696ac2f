#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/denoise/median.h"
#include "kernels/passes/denoise/median_network.h"

/* A sample lies in the high byte of its lane. The low byte only breaks ties, so it needs no masking. */

namespace
{

/* Of a run's odd bytes; with `shift` 1, of its even ones. */
template <int SIZE>
__device__ __forceinline__ void medians_of_run(Lanes *medians, const WordRun<SIZE> &run, int channels,
                                               int shift)
{
    constexpr int RUN = WordRun<SIZE>::RUN;
    NetworkRow rows[RUN + SIZE - 1];
#pragma unroll
    for (int j = 0; j < RUN + SIZE - 1; j++) {
#pragma unroll
        for (int i = 0; i < SIZE; i++)
            rows[j].at[i] = run.at(j, (i - SIZE / 2) * channels - shift);
        network_sort_row(&rows[j], SIZE);
    }
#pragma unroll
    for (int j = 0; j < RUN; j += 2)
        network_medians(medians + j, rows + j, SIZE);
}

template <int SIZE>
__global__ void __launch_bounds__(WordRun<SIZE>::THREADS) network_kernel(Image dst, Image src)
{
    WordRun<SIZE> run;
    if (!run.stage(src))
        return;
    Lanes odd[run.RUN], even[run.RUN];
    medians_of_run(odd, run, src.shape.channels, 0);
    medians_of_run(even, run, src.shape.channels, 1);
#pragma unroll
    for (int j = 0; j < run.RUN; j++)
        run.store(dst, j, __byte_perm(even[j], odd[j], 0x7351));
}

constexpr int THREADS = 64;

/* A thread's own histogram, two 16-bit bins to a word and all in one bank, and where its median stands. */
struct Histogram {
    uint32_t *pairs;
    int pair, below; /* the samples in the pairs before `pair` */

    /* Atomic only because that needs no round trip through a register. */
    __device__ __forceinline__ void count(uint32_t value, int sign)
    {
        atomicAdd(&pairs[value / 2 * THREADS], sign * (1 + value % 2 * 0xffff));
        below += (int)(value / 2) < pair ? sign : 0;
    }

    static __device__ __forceinline__ int both(uint32_t bins)
    {
        return bins * 0x10001 >> 16;
    }

    __device__ __forceinline__ int value_of_rank(int rank)
    {
        while (below > rank)
            below -= both(pairs[--pair * THREADS]);
        uint32_t bins = pairs[pair * THREADS];
        for (; below + both(bins) <= rank; bins = pairs[++pair * THREADS])
            below += both(bins);
        return 2 * pair + (below + (int)(bins & 0xffff) <= rank);
    }
};

/* Counts in the window's part of one row and, if it SWAPS, counts out that of another. */
template <bool SWAPS>
__device__ __forceinline__ void count_rows(Histogram &histogram, const uint8_t *entering,
                                           const uint8_t *leaving, int x, Shape shape, int size)
{
    int channel = x % shape.channels, last = shape_row_bytes(shape) - shape.channels + channel;
    x -= size / 2 * shape.channels;
    /* Loading in batches hides the latency that so few threads cannot. */
    constexpr int BATCH = 8;
    for (int first = 0; first < size; first += BATCH) {
        uint32_t in[BATCH], out[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            uint32_t offset = clamp_i32(x + (first + i) * shape.channels, channel, last);
            in[i] = __ldg(entering + offset);
            out[i] = SWAPS ? __ldg(leaving + offset) : 0;
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (first + i < size) {
                histogram.count(in[i], 1);
                if (SWAPS)
                    histogram.count(out[i], -1);
            }
    }
}

/* Huang's method: a thread slides a histogram down `rows` rows of one column of samples. */
__global__ void __launch_bounds__(THREADS) histogram_kernel(Image dst, Image src, int size, int rows)
{
    __shared__ uint32_t pairs[128][THREADS];
    int x = blockIdx.x * THREADS + threadIdx.x, top = blockIdx.y * rows, radius = size / 2;
    if (x >= shape_row_bytes(src.shape))
        return;
    for (int pair = 0; pair < 128; pair++)
        pairs[pair][threadIdx.x] = 0;
    Histogram histogram = {&pairs[0][threadIdx.x], image_row(&src, top)[x] / 2, 0};
    for (int y = top - radius; y <= top + radius; y++)
        count_rows<false>(histogram, clamped_row(src, y), nullptr, x, src.shape, size);
    for (int y = top; y < min_i32(top + rows, src.shape.height); y++) {
        if (y > top)
            count_rows<true>(histogram, clamped_row(src, y + radius), clamped_row(src, y - radius - 1), x,
                             src.shape, size);
        image_row(&dst, y)[x] = histogram.value_of_rank(size * size / 2);
    }
}

} // namespace

void median_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    int size = *(const int *)params;
    Shape shape = io->src.shape;
    if (size <= MEDIAN_MAX_NETWORK_SIZE) {
        launch(size == 3 ? &network_kernel<3> : &network_kernel<5>, WordRun<3>::grid(shape),
               WordRun<3>::THREADS, 0, stream, io->dst, io->src);
        return;
    }
    int rows = 32 + 2 * size; /* filling the first square stays under a fifth of the work */
    dim3 grid(div_up(shape_row_bytes(shape), THREADS), div_up(shape.height, rows));
    launch(histogram_kernel, grid, THREADS, 0, stream, io->dst, io->src, size, rows);
}
