#include "kernels/passes/resize/resample_avx2.h"

#include <string.h>

#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"
#include "kernels/passes/resize/resample.h"

/* A pixel's channels side by side, whatever their number. */
typedef int32_t Lanes __attribute__((vector_size(16), aligned(4), may_alias));

/* `samples` is read in whole groups and whole Lanes, so it ends in zeros. */
ALWAYS_INLINE void load_row(int32_t *restrict samples, const uint8_t *restrict row, int width, int channels)
{
    for (int x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            samples[x * channels + c] = resample_load(row + x * channels, channels, c);
    memset(samples + width * channels, 0, sizeof *samples * 2 * RESAMPLE_GROUP * channels);
}

ALWAYS_INLINE void across_row(uint16_t *out, int width, const int32_t *samples, ResampleAxis axis,
                              const uint8_t *tables, int channels)
{
    for (int x = 0; x < width; x++) {
        const int16_t *weights = resample_weights(&axis, tables, x);
        const int32_t *window = samples + resample_start(&axis, tables, x) * channels;
        Lanes sums = {0};
        for (int group = 0; group < axis.taps; group += RESAMPLE_GROUP)
            for (int t = group; t < group + RESAMPLE_GROUP; t++)
                sums += *(const Lanes *)(window + t * channels) * weights[t];
        for (int c = 0; c < channels; c++)
            out[x * channels + c] = (uint16_t)resample_round(sums[c], axis.bits, channels);
    }
}

ALWAYS_INLINE void down_row(uint8_t *restrict out, int32_t *restrict sums, const Image *middle, int start,
                            const int16_t *weights, ResampleAxis axis, int channels)
{
    int width = middle->shape.width, count = width * channels;
    memset(sums, 0, count * sizeof *sums);
    for (int t = 0; t < min_i32(axis.taps, middle->shape.height - start); t++) {
        const uint16_t *row = (const uint16_t *)image_row(middle, start + t);
        for (int i = 0, weight = weights[t]; i < count; i++)
            sums[i] += row[i] * weight;
    }
    for (int i = 0; i < count; i++)
        sums[i] = resample_round(sums[i], axis.bits, channels);
    for (int x = 0; x < width; x++)
        resample_store(out + x * channels, channels, sums + x * channels);
}

ALWAYS_INLINE void resample_layout(const NodeIo *io, const Resample *resample, int channels)
{
    Image src = resample_source(resample, io->src);
    Image middle = resample_middle(resample, io->scratch, io->dst.shape, sizeof(uint16_t));
    int32_t *staging = (int32_t *)image_row(&middle, middle.shape.height);
    for (int y = 0; y < src.shape.height; y++) {
        load_row(staging, image_row(&src, y), src.shape.width, channels);
        across_row((uint16_t *)image_row(&middle, y), middle.shape.width, staging, resample->across,
                   io->tables, channels);
    }
    const ResampleAxis *down = &resample->down;
    for (int y = 0; y < io->dst.shape.height; y++)
        down_row(image_row(&io->dst, y), staging, &middle, resample_start(down, io->tables, y),
                 resample_weights(down, io->tables, y), *down, channels);
}

VECTORISED void cpu_resample_plain(const NodeIo *io, const Resample *resample)
{
    CALL_WITH_CHANNELS(io->src.shape.channels, resample_layout, io, resample);
}

static void resample_on_host(const NodeIo *io, const void *params)
{
    const Resample *resample = params;
#ifdef __x86_64__
    if (!shape_has_alpha(io->src.shape) && __builtin_cpu_supports("avx2")) {
        cpu_resample_avx2(io, resample);
        return;
    }
#endif
    cpu_resample_plain(io, resample);
}

const Kernel kernel_resample = {"resample", STAGE_FILTER, resample_on_host, ON_DEVICE(resample_on_device)};
const Kernel kernel_resample_ycbcr = {"resample-ycbcr", STAGE_FILTER, NULL,
                                      ON_DEVICE(resample_ycbcr_on_device)};
