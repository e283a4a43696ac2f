#include "kernels/passes/blur/gaussian.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"
#include "kernels/passes/blur/separable_16.h"

#include <math.h>
#include <string.h>

enum { MAX_TAPS = 2 * TAPS_MAX_RADIUS + 1 };

static void *take_line(uint8_t **scratch, Shape shape, size_t sample_bytes)
{
    uint8_t *line = scratch_take(scratch, line_bytes(shape, TAPS_MAX_RADIUS + 2, sample_bytes));
    return line + sample_bytes * TAPS_MAX_RADIUS * shape.channels;
}

/* The weight of the two samples at +-k. The centre pairs with itself; symmetry makes its weight even. */
static inline uint32_t pair_weight(const Taps *taps, int k)
{
    return k ? taps->weight[k] : taps->weight[0] / 2;
}

typedef struct {
    const uint16_t *before, *after;
} LinePair;

/* (sum + half) >> shift of the lines at each distance from the centre, whose samples have 15 bits. */
VECTORISED static void filter_opaque(uint16_t *out, const LinePair *lines, const Taps *taps, int length,
                                     uint32_t half, int shift)
{
    enum { SAMPLES = 2 * VECTOR_WORDS, VECTORS = LINE_SLACK / SAMPLES }; /* that share each tap's set-up */
    uint32_t weights[TAPS_MAX_RADIUS + 1];
    for (int k = 0; k <= taps->radius; k++)
        weights[k] = pair_weight(taps, k);
    for (int x = 0; x < length; x += VECTORS * SAMPLES) {
        Words both[VECTORS] = {0}, high[VECTORS] = {0};
        for (int k = 0; k <= taps->radius; k++) {
            const uint16_t *before = lines[k].before + x, *after = lines[k].after + x;
            for (int v = 0; v < VECTORS; v++) {
                Words pairs = WORDS_AT(before + v * SAMPLES) + WORDS_AT(after + v * SAMPLES);
                both[v] += pairs * weights[k];
                high[v] += (pairs >> 16) * weights[k];
            }
        }
        for (int v = 0; v < VECTORS; v++)
            WORDS_AT(out + x + v * SAMPLES) =
                (both[v] - (high[v] << 16) + half) >> shift | (high[v] + half) >> shift << 16;
    }
}

VECTORISED static void finish_opaque(uint8_t *restrict out, const uint8_t *own, const uint16_t *blurred_q8,
                                     int length, int amount)
{
    for (int i = 0; i < length; i++)
        out[i] = amount ? gaussian_sharpen(own[i], blurred_q8[i], amount) : round_q8(blurred_q8[i]);
}

static void blur_opaque(const NodeIo *io, const Gaussian *gaussian)
{
    Shape shape = io->src.shape;
    const Taps taps = gaussian->taps;
    int radius = taps.radius, length = shape_row_bytes(shape);
    uint8_t *scratch = io->scratch;
    uint16_t *columns = take_line(&scratch, shape, sizeof *columns);
    uint16_t *blurred = take_line(&scratch, shape, sizeof *blurred);
    Window window = window_open(&io->src, WINDOW_WORDS, 2 * radius + 1, 0, &scratch);
    LinePair rows[TAPS_MAX_RADIUS + 1], shifted[TAPS_MAX_RADIUS + 1];
    for (int y = 0; y < shape.height; y++) {
        for (int k = 0; k <= radius; k++) {
            rows[k] = (LinePair){window_row(&window, y - k), window_row(&window, y + k)};
            shifted[k] = (LinePair){columns - k * shape.channels, columns + k * shape.channels};
        }
        filter_opaque(columns, rows, &taps, length, GAUSSIAN_COLUMN_HALF, GAUSSIAN_COLUMN_SHIFT);
        line_repeat_edges(columns, shape.width, shape.channels * sizeof *columns, radius);
        filter_opaque(blurred, shifted, &taps, length, 0, GAUSSIAN_ROW_SHIFT);
        finish_opaque(image_row(&io->dst, y), image_row(&io->src, y), blurred, length, gaussian->amount);
    }
}

static void weighted_columns(uint32_t *sums, Window *window, int y, const Taps *taps)
{
    const uint16_t *lines[MAX_TAPS];
    uint32_t weights[MAX_TAPS];
    for (int k = -taps->radius; k <= taps->radius; k++) {
        lines[taps->radius + k] = window_row(window, y + k);
        weights[taps->radius + k] = taps->weight[k < 0 ? -k : k];
    }
    lines_sum(sums, lines, weights, 2 * taps->radius + 1, shape_row_bytes(window->image->shape));
}

/* taps_apply() at every position at once. The lines are `pitch` apart and end `before` and `after`
 * lines from the centre. Finishes its last vector. */
VECTORISED static void apply_across_lines(uint32_t *out, const uint32_t *centre, ptrdiff_t pitch, int before,
                                          int after, const Taps *taps, int length)
{
    for (int x = 0; x < length; x += VECTOR_WORDS) {
        Words both = {0}, high = {0};
        for (int k = 0; k <= taps->radius; k++) {
            Words first = WORDS_AT(centre + x - pitch * min_i32(k, before));
            Words second = WORDS_AT(centre + x + pitch * min_i32(k, after));
            both += (first + second) * pair_weight(taps, k);
            high += ((first >> 16) + (second >> 16)) * pair_weight(taps, k);
        }
        WORDS_AT(out + x) = high + ((both - (high << 16)) >> 16);
    }
}

static void apply_along_line(uint32_t *out, uint32_t *line, Shape shape, const Taps *taps)
{
    line_repeat_edges(line, shape.width, shape.channels * sizeof *line, taps->radius);
    apply_across_lines(out, line, shape.channels, taps->radius, taps->radius, taps, shape_row_bytes(shape));
}

ALWAYS_INLINE void finish_pixels(uint8_t *restrict out, const uint8_t *own, const uint32_t *sums,
                                 size_t width, int amount, int channels)
{
    for (size_t i = 0; i < width * channels; i += channels)
        gaussian_finish(out + i, own + i, sums + i, channels, amount);
}

VECTORISED static void finish_row(const NodeIo *io, int y, const uint32_t *sums, int amount)
{
    Shape shape = io->src.shape;
    uint8_t *out = image_row(&io->dst, y), *own = image_row(&io->src, y);
    if (shape_has_alpha(shape))
        CALL_WITH_CHANNELS(shape.channels, finish_pixels, out, own, sums, shape.width, amount);
    else
        finish_pixels(out, own, sums, shape_row_bytes(shape), amount, 1);
}

static void blur_with_alpha(const NodeIo *io, const Gaussian *gaussian)
{
    Shape shape = io->src.shape;
    uint8_t *scratch = io->scratch;
    uint32_t *columns = take_line(&scratch, shape, sizeof *columns);
    uint32_t *sums = take_line(&scratch, shape, sizeof *sums);
    Window window = window_open(&io->src, WINDOW_WEIGHTED, 2 * gaussian->taps.radius + 1, 0, &scratch);
    for (int y = 0; y < shape.height; y++) {
        weighted_columns(columns, &window, y, &gaussian->taps);
        apply_along_line(sums, columns, shape, &gaussian->taps);
        finish_row(io, y, sums, gaussian->amount);
    }
}

static void gather_knots(uint32_t *knots, const uint32_t *columns, Shape shape, int shift, const Taps *tent)
{
    for (int i = 0; i < knot_shape(shape, shift).width; i++)
        for (int c = 0; c < shape.channels; c++)
            *knots++ = taps_apply(tent, columns + c, shape.channels, knot_position(i, shift), shape.width);
}

ALWAYS_INLINE void spread_knots(uint32_t *restrict sums, const uint32_t *knots, int width, int shift,
                                int channels)
{
    for (int x = 0; x < width; x++) {
        const uint32_t *before = knots + knot_before(x, shift) * channels;
        for (int c = 0; c < channels; c++)
            *sums++ = knot_interpolate(before[c], before[channels + c], x, shift);
    }
}

VECTORISED static void interpolate_rows(uint32_t *restrict sums, const uint32_t *above, const uint32_t *below,
                                        int y, int shift, int length)
{
    for (int i = 0; i < length; i++)
        sums[i] = knot_interpolate(above[i], below[i], y, shift);
}

static void blur_coarse(const NodeIo *io, const Gaussian *gaussian)
{
    int shift = gaussian->knot_shift;
    Shape shape = io->src.shape, grid = knot_shape(shape, shift);
    ptrdiff_t pitch = shape_row_bytes(grid);
    uint8_t *scratch = io->scratch;
    uint32_t *knots = scratch_take(&scratch, knot_bytes(shape, shift));
    uint32_t *line = take_line(&scratch, shape, sizeof *line);
    uint32_t *spread[2] = {take_line(&scratch, shape, sizeof *line),
                           take_line(&scratch, shape, sizeof *line)};
    Window window = window_open(&io->src, WINDOW_WEIGHTED, 2 << shift, 0, &scratch);
    Taps tent = knot_tent(shift);

    for (int j = 0; j < grid.height; j++) {
        weighted_columns(line, &window, knot_position(j, shift), &tent);
        gather_knots(spread[0], line, shape, shift, &tent);
        apply_along_line(knots + j * pitch, spread[0], grid, &gaussian->taps);
    }
    for (int y = 0, j = knot_before(0, shift); y < shape.height; y++) {
        int above = knot_before(y, shift);
        for (; j <= above + 1; j++) {
            apply_across_lines(line, knots + j * pitch, pitch, j, grid.height - 1 - j, &gaussian->taps,
                               pitch);
            CALL_WITH_CHANNELS(shape.channels, spread_knots, spread[j % 2], line, shape.width, shift);
        }
        interpolate_rows(line, spread[above % 2], spread[1 - above % 2], y, shift, shape_row_bytes(shape));
        finish_row(io, y, line, gaussian->amount);
    }
}

static void gaussian_on_host(const NodeIo *io, const void *params)
{
    const Gaussian *gaussian = params;
    if (gaussian->knot_shift)
        blur_coarse(io, gaussian);
    else if (shape_has_alpha(io->src.shape))
        blur_with_alpha(io, gaussian);
    else
        blur_opaque(io, gaussian);
}

const Kernel kernel_gaussian = {"gaussian", STAGE_FILTER, gaussian_on_host, ON_DEVICE(gaussian_on_device)};

/* Up to here a Gaussian is applied tap by tap; knots then keep sigma between half of this and this.
 * Alpha needs closer knots, because dividing by it magnifies their error in the tails. */
static const double OPAQUE_MAX_SIGMA = 8, ALPHA_MAX_SIGMA = TAPS_MAX_RADIUS / 4.0;

/* Rounds the running total from the tail inwards, so the weights sum to exactly 2^bits and a long tail
 * of tiny weights keeps its mass. */
static Taps gaussian_taps(double sigma, int radius, int bits)
{
    double exact[TAPS_MAX_RADIUS + 1], total = 1, tail = 0;
    for (int k = 1; k <= radius; k++) {
        exact[k] = exp(-k * k / (2 * sigma * sigma));
        total += 2 * exact[k];
    }
    Taps taps = {.radius = radius};
    uint32_t given = 0;
    for (int k = radius; k > 0; k--) {
        tail += exact[k];
        taps.weight[k] = (uint32_t)lround(ldexp(tail / total, bits)) - given;
        given += taps.weight[k];
    }
    taps.weight[0] = (1U << bits) - 2 * given;
    return taps;
}

/* An opaque filter ends 3.25 sigma out, where the rest could move a pixel by 0.6 levels at most. Faint
 * pixels take their whole colour from the tail, and sharpening magnifies it, so those reach 4 sigma. */
static Gaussian gaussian_for(double sigma, int amount, bool has_alpha)
{
    Gaussian gaussian = {.amount = amount};
    while (sigma > ldexp(has_alpha ? ALPHA_MAX_SIGMA : OPAQUE_MAX_SIGMA, gaussian.knot_shift))
        gaussian.knot_shift++;
    if (gaussian.knot_shift == 0 && !has_alpha) {
        int radius =
            amount > 1 << GAUSSIAN_AMOUNT_BITS ? (int)lround(4 * sigma) : (int)ceil(3.25 * sigma - 0.5);
        gaussian.taps =
            gaussian_taps(sigma, clamp_i32(radius, 1, GAUSSIAN_OPAQUE_MAX_RADIUS), GAUSSIAN_OPAQUE_BITS);
        return gaussian;
    }
    /* Gathering and interpolating are tent filters, of variance (spacing^2 - 1) / 6 each. */
    double spacing = 1 << gaussian.knot_shift;
    double rest = sqrt(sigma * sigma - (spacing * spacing - 1) / 3) / spacing;
    gaussian.taps = gaussian_taps(rest, (int)lround(4 * rest), WEIGHTED_BITS);
    return gaussian;
}

static Status append_at_16_bits(Cursor *cursor, double sigma, double amount, Error *err)
{
    /* What lies over 4.5 sigma out could move a pixel by under one level in 65535. */
    Separable filter = {(int)ceil(4.5 * sigma), .amount = (int)lround(ldexp(amount, SEPARABLE_AMOUNT_BITS))};
    return amount && !filter.amount ? STATUS_OK : separable_16_append(cursor, filter, sigma, err);
}

Status gaussian_append(Cursor *cursor, double sigma, double amount, Error *err)
{
    Shape shape = cursor->out;
    if (shape.sample != SAMPLE_U8)
        return append_at_16_bits(cursor, sigma, amount, err);
    Gaussian gaussian =
        gaussian_for(sigma, (int)lround(ldexp(amount, GAUSSIAN_AMOUNT_BITS)), shape_has_alpha(shape));
    if (amount && !gaussian.amount)
        return STATUS_OK;
    Node pass = {&kernel_gaussian, NODE_PARAMS(gaussian), .out = shape};
    pass.cost.scratch_bytes = gaussian_scratch_bytes(&gaussian, shape);
    int radius = gaussian.taps.radius, shift = gaussian.knot_shift;
    double tap_ns = shift || shape_has_alpha(shape) ? 0.4 : 0.16;
    double sample_ns = (shape_has_alpha(shape) ? 2.5 : 0.5) + tap_ns * ldexp(radius, -2 * shift);
    pass.cost.work_ns = sample_ns * shape.channels * window_pixels(shape, shift ? 1 << shift : 0);
    return plan_append(cursor, &pass, err);
}
