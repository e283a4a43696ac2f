/* Gaussian blur and unsharp masking, columns first and then rows, in one of three ways:
 *  - opaque: Q15 weights, with 7 fraction bits kept between the two directions;
 *  - with alpha: Q16 weights on weighted samples;
 *  - coarse, for a large sigma: the weighted samples are gathered onto a grid of knots with a tent
 *    filter, blurred there and interpolated back, so the cost does not grow with sigma. */
#ifndef KERNELS_PASSES_BLUR_GAUSSIAN_H
#define KERNELS_PASSES_BLUR_GAUSSIAN_H

#include "kernels/core/weighted.h"
#include "kernels/core/window.h"
#include "kernels/program/builder.h"

enum {
    TAPS_MAX_RADIUS = 48,
    GAUSSIAN_OPAQUE_BITS = 15,
    GAUSSIAN_OPAQUE_MAX_RADIUS = 26,
    GAUSSIAN_COLUMN_SHIFT = 8, /* leaves a column's sum 15 bits, so that two of them add within 16 */
    GAUSSIAN_COLUMN_HALF = 1 << (GAUSSIAN_COLUMN_SHIFT - 1),
    GAUSSIAN_ROW_SHIFT = 14, /* leaves the result 8 fraction bits */
    GAUSSIAN_AMOUNT_BITS = 10,
};

/* One half of a symmetric filter, centre first, zero beyond the radius. */
typedef struct {
    int radius;
    uint32_t weight[TAPS_MAX_RADIUS + 1];
} Taps;

typedef struct {
    Taps taps;
    int knot_shift; /* knots lie 2^knot_shift pixels apart; 0 when there are none */
    int amount;     /* of sharpening, at most 10 in Q10; 0 blurs */
} Gaussian;

/* The sum stays within 11 * 2^26. */
PIXEL_FN uint8_t gaussian_sharpen(int own, int blurred_q8, int amount)
{
    enum { BITS = 8 + GAUSSIAN_AMOUNT_BITS };
    int sum = (own << BITS) + amount * ((own << 8) - blurred_q8) + (1 << (BITS - 1));
    return (uint8_t)(clamp_i32(sum, 0, 255 << BITS) >> BITS);
}

/* From sums of weighted samples to a pixel. Sharpening leaves alpha alone. */
PIXEL_FN void gaussian_finish(uint8_t *out, const uint8_t *own, const uint32_t *sums, int channels,
                              int amount)
{
    for (int c = 0; c < channels; c++) {
        int blurred = weighted_average_q8(sums, own, c, channels);
        if (amount == 0)
            out[c] = round_q8(blurred);
        else
            out[c] = is_alpha_channel(c, channels) ? own[c] : gaussian_sharpen(own[c], blurred, amount);
    }
}

/* Q16 taps around `centre` on a line of `length` sums that lie `pitch` apart. */
PIXEL_FN uint32_t taps_apply(const Taps *taps, const uint32_t *line, size_t pitch, int centre, int length)
{
    uint64_t sum = (uint64_t)taps->weight[0] * line[pitch * clamp_i32(centre, 0, length - 1)];
    for (int k = 1; k <= taps->radius; k++) {
        sum += (uint64_t)taps->weight[k] * line[pitch * clamp_i32(centre - k, 0, length - 1)];
        sum += (uint64_t)taps->weight[k] * line[pitch * clamp_i32(centre + k, 0, length - 1)];
    }
    return (uint32_t)(sum >> WEIGHTED_BITS);
}

/* The first and last knots see nothing but repeated border, so they can be repeated in turn. */
PIXEL_FN int knot_position(int knot, int shift)
{
    return (knot - 1) * (1 << shift);
}

PIXEL_FN Shape knot_shape(Shape shape, int shift)
{
    Shape knots = {div_up(shape.width - 1, 1 << shift) + 3, div_up(shape.height - 1, 1 << shift) + 3,
                   shape.channels};
    return knots;
}

PIXEL_FN int knot_before(int position, int shift)
{
    return (position >> shift) + 1;
}

PIXEL_FN Taps knot_tent(int shift)
{
    Taps tent = {(1 << shift) - 1, {0}};
    for (int k = 0; k <= tent.radius; k++)
        tent.weight[k] = (uint32_t)((1 << shift) - k) << (WEIGHTED_BITS - 2 * shift);
    return tent;
}

PIXEL_FN uint32_t knot_interpolate(uint32_t before, uint32_t after, int position, int shift)
{
    uint32_t past = position & ((1 << shift) - 1);
    return (before >> shift) * ((1U << shift) - past) + (after >> shift) * past;
}

PIXEL_FN size_t knot_bytes(Shape shape, int shift)
{
    Shape knots = knot_shape(shape, shift);
    return align_up((shape_pixels(knots) * knots.channels + LINE_SLACK) * sizeof(uint32_t), 64);
}

PIXEL_FN size_t gaussian_scratch_bytes(const Gaussian *gaussian, Shape shape)
{
    int shift = gaussian->knot_shift, radius = gaussian->taps.radius;
    size_t lines = 3 * line_bytes(shape, TAPS_MAX_RADIUS + 2, sizeof(uint32_t));
    if (shift == 0)
        return lines + window_bytes(shape, 2 * radius + 1, 0, sizeof(uint16_t));
    size_t knots = knot_bytes(shape, shift);
    size_t cpu_bytes = knots + lines + window_bytes(shape, 2 << shift, 0, sizeof(uint16_t));
    size_t knot_rows = knot_shape(shape, shift).height * sizeof(uint32_t) * shape_row_bytes(shape);
    return max_size(cpu_bytes, knots + max_size(knots, knot_rows));
}

DECLARE_KERNEL(gaussian);

/* An `amount` of 0 blurs. Any other sharpens, unless it is too small to change a pixel. */
EXTERN_C Status gaussian_append(Cursor *cursor, double sigma, double amount, Error *err);

#endif
