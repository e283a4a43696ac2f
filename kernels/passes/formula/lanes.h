/* A formula works on CALC_LANES pixels of a row at once, CALC_LANE_STEP apart; the file that includes this
 * one chooses both. Every loop over lanes has a constant length and constant indices, so the CPU makes
 * vectors of them, and a GPU keeps them in registers. */
#ifndef KERNELS_PASSES_FORMULA_LANES_H
#define KERNELS_PASSES_FORMULA_LANES_H

#include "kernels/core/sample.h"
#include "kernels/passes/formula/functions.h"

#ifdef __CUDACC__
#define LANES_FN static __forceinline__ __device__
#else
#define LANES_FN static inline __attribute__((always_inline))
#endif
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared
#define EACH_LANE(i) UNROLLED_ON_DEVICE for (int i = 0; (i) < CALC_LANES; (i)++)

/* The first lane's pixel. Lanes past the row's end repeat its last pixel, and are not stored. */
typedef struct {
    int x, y, width;
    bool is_in_runs; /* only on a GPU, where calc.cu then places the lanes */
} Span;

LANES_FN bool span_is_plain(Span span, int channels)
{
    return channels == 1 && span.x + (CALC_LANES - 1) * CALC_LANE_STEP < span.width;
}

LANES_FN void lanes_gather_as(SampleType sample, float *lanes, Image image, int channel, Span span)
{
    int channels = image.shape.channels, last = (span.width - 1 - span.x) * channels;
    image.shape.sample = sample; /* as a constant */
    image.pixels = image_row(&image, span.y) + ((span.x * channels + channel) << sample);
    if (span_is_plain(span, channels))
        EACH_LANE (i)
            lanes[i] = sample_number(&image, i * CALC_LANE_STEP, 0);
    else
        EACH_LANE (i)
            lanes[i] = sample_number(&image, min_i32(i * CALC_LANE_STEP * channels, last), 0);
}

LANES_FN void lanes_gather(float *lanes, Image image, int channel, Span span)
{
    if (image.shape.sample == SAMPLE_U8)
        lanes_gather_as(SAMPLE_U8, lanes, image, channel, span);
    else if (image.shape.sample == SAMPLE_U16)
        lanes_gather_as(SAMPLE_U16, lanes, image, channel, span);
    else
        lanes_gather_as(SAMPLE_F32, lanes, image, channel, span);
}

LANES_FN void number_store(const Image *row, int index, float number)
{
    float white = (float)sample_white(row->shape.sample);
    float level = number + number * 0; /* NaN for an infinity too */
    level = level > 0 ? level : 0;
    if (row->shape.sample == SAMPLE_F32)
        image_row_float(row, 0)[index] = finite_or_zero(number);
    else
        sample_store(row, index, 0, (int)rintf(level < white ? level : white));
}

LANES_FN void lanes_scatter_as(SampleType sample, const float *lanes, Image image, int channel, Span span)
{
    int channels = image.shape.channels;
    image.shape.sample = sample;
    image.pixels = image_row(&image, span.y) + ((span.x * channels + channel) << sample);
    if (span_is_plain(span, channels)) {
        EACH_LANE (i)
            number_store(&image, i * CALC_LANE_STEP, lanes[i]);
        return;
    }
    EACH_LANE (i)
        if (i * CALC_LANE_STEP < span.width - span.x)
            number_store(&image, i * CALC_LANE_STEP * channels, lanes[i]);
}

LANES_FN void lanes_scatter(const float *lanes, Image image, int channel, Span span)
{
    if (image.shape.sample == SAMPLE_U8)
        lanes_scatter_as(SAMPLE_U8, lanes, image, channel, span);
    else if (image.shape.sample == SAMPLE_U16)
        lanes_scatter_as(SAMPLE_U16, lanes, image, channel, span);
    else
        lanes_scatter_as(SAMPLE_F32, lanes, image, channel, span);
}

#endif
