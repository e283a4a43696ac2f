#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/denoise/median_16.h"
#include "kernels/passes/denoise/median_network_7.h"

template <int SIZE>
using SampleRun = WordRun<SIZE, 4 * sizeof(uint16_t)>;

/* `src` is described as bytes, so its channels are those of a pixel. */
template <int SIZE>
static __global__ void __launch_bounds__(SampleRun<SIZE>::THREADS) median_16_kernel(Image dst, Image src)
{
    constexpr int RUN = SampleRun<SIZE>::RUN;
    SampleRun<SIZE> run;
    if (!run.stage(src))
        return;
    WideRow rows[RUN + SIZE - 1];
#pragma unroll
    for (int j = 0; j < RUN + SIZE - 1; j++)
#pragma unroll
        for (int i = 0; i < SIZE; i++)
            rows[j].at[i] = run.at(j, (i - SIZE / 2) * src.shape.channels);
    Lanes medians[RUN];
#pragma unroll
    for (int j = 0; j < RUN; j += 2)
        network_two_medians(medians + j, rows + j, SIZE);
#pragma unroll
    for (int j = 0; j < RUN; j++)
        run.store(dst, j, medians[j]);
}

void median_16_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    int size = *(const int *)params;
    Image bytes = {io->src.pixels, io->src.stride, unpack_as_bytes(io->src.shape)};
    launch(size == 3   ? &median_16_kernel<3>
           : size == 5 ? &median_16_kernel<5>
                       : &median_16_kernel<7>,
           SampleRun<3>::grid(bytes.shape), SampleRun<3>::THREADS, 0, stream, io->dst, bytes);
}
