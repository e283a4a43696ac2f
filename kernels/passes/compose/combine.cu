#include "kernels/cuda/each.cuh"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/compose/combine.h"

namespace
{

constexpr int THREADS = 256;

template <CombineKind KIND, SampleType SAMPLE>
__device__ __forceinline__ uint32_t combine_word(float scale, uint32_t own, uint32_t other)
{
    if (KIND == COMBINE_ABSDIFF)
        return word_distance<SAMPLE>(own, other);
    uint32_t word = 0, white = sample_white(SAMPLE);
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8 << SAMPLE)
        word |= (uint32_t)combine_sample({KIND, scale}, own >> shift & white, other >> shift & white, white)
                << shift;
    return word;
}

/* The three images are laid out alike, so each is one array of vectors, padding and all. */
template <CombineKind KIND, SampleType SAMPLE>
__global__ void __launch_bounds__(THREADS)
    vectors_kernel(uint4 *dst, const uint4 *src, const uint4 *other, size_t count, float scale)
{
    size_t at = (size_t)blockIdx.x * THREADS + threadIdx.x;
    if (at >= count)
        return;
    uint4 a = __ldg(src + at), b = __ldg(other + at);
    dst[at] =
        make_uint4(combine_word<KIND, SAMPLE>(scale, a.x, b.x), combine_word<KIND, SAMPLE>(scale, a.y, b.y),
                   combine_word<KIND, SAMPLE>(scale, a.z, b.z), combine_word<KIND, SAMPLE>(scale, a.w, b.w));
}

template <SampleType SAMPLE>
void launch_vectors(const NodeIo *io, const Combine *combine, Stream *stream)
{
    auto kernel = combine->kind == COMBINE_ABSDIFF    ? &vectors_kernel<COMBINE_ABSDIFF, SAMPLE>
                  : combine->kind == COMBINE_SUBTRACT ? &vectors_kernel<COMBINE_SUBTRACT, SAMPLE>
                  : combine->kind == COMBINE_DIVIDE   ? &vectors_kernel<COMBINE_DIVIDE, SAMPLE>
                                                      : &vectors_kernel<COMBINE_MASK, SAMPLE>;
    size_t count = shape_bytes(io->dst.shape) / sizeof(uint4);
    launch(kernel, (unsigned)(align_up(count, THREADS) / THREADS), THREADS, 0, stream,
           (uint4 *)io->dst.pixels, (const uint4 *)io->src.pixels, (const uint4 *)io->other.pixels, count,
           combine->scale);
}

} // namespace

void combine_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Combine *combine = (const Combine *)params;
    if (!combine_is_by_sample(combine, io->src.shape, io->other.shape))
        launch_each_pixel<Combine, combine_at>(io, combine, stream);
    else if (io->src.shape.sample == SAMPLE_U8)
        launch_vectors<SAMPLE_U8>(io, combine, stream);
    else
        launch_vectors<SAMPLE_U16>(io, combine, stream);
}
