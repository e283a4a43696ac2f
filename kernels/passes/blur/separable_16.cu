#include "kernels/cuda/each.cuh"
#include "kernels/passes/blur/separable_16.h"
#include "kernels/passes/blur/wide_filter.cuh"

namespace
{

template <int COUNT>
struct DeepFilter {
    using Sample = uint16_t;
    static constexpr int CHANNELS = COUNT, WEIGHT_BYTES = WEIGHT_16_BITS / 8;
    /* The low half of an opaque image's weighted_16() is 0, and need not be multiplied. */
    static constexpr int WIDE_BYTES = CHANNELS % 2 ? 2 : 4;
    static constexpr bool ROUNDS = true;
    int radius, amount;
    const uint32_t *weights;

    __device__ uint32_t weight(int k) const
    {
        return weights[radius + k];
    }

    static __device__ uint32_t widen(const Sample *samples, int index)
    {
        if (WIDE_BYTES == 4)
            return weighted_16(samples, index, CHANNELS);
        return samples[index] | (CHANNELS == 3 && index == 2 ? 0 : (uint32_t)samples[index + 1] << 16);
    }

    static __device__ void finish(Sample *out, const Sample *own, const uint32_t *averages, int amount)
    {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            out[c] = separable_finish(averages, c, CHANNELS, own[c], amount);
    }
};

template <int CHANNELS>
void filter_in_tiles(const NodeIo *io, const Separable *filter, Stream *stream)
{
    const uint32_t *weights = (const uint32_t *)(io->tables + filter->weights);
    launch_wide_filter(io, DeepFilter<CHANNELS>{filter->radius, filter->amount, weights}, stream);
}

} // namespace

void separable_16_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    Shape shape = io->src.shape;
    if (shape.sample == SAMPLE_F32) {
        launch_each<Separable, separable_float_down_at>(io, params, separable_groups(shape), shape.height,
                                                        stream);
        launch_each<Separable, separable_float_across_at>(io, params, separable_groups(shape), shape.height,
                                                          stream);
        return;
    }
    const Separable *filter = (const Separable *)params;
    if (filter->radius <= WIDE_FILTER_MAX_RADIUS && !filter->has_one_tap)
        return KERNEL_FOR_CHANNELS(filter_in_tiles, shape.channels)(io, filter, stream);
    launch_each<Separable, separable_down_at>(io, params, separable_groups(shape), shape.height, stream);
    launch_each<Separable, separable_across_at>(io, params, separable_groups(shape), shape.height, stream);
}
