#include "kernels/passes/blur/convolve.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"
#include "kernels/passes/blur/convolve_16.h"

#include <math.h>
#include <string.h>

static void sum_taps(uint32_t *sums, Window *window, int y, const Convolve *convolve)
{
    const uint16_t *lines[CONVOLVE_MAX_SIZE * CONVOLVE_MAX_SIZE];
    uint32_t weights[CONVOLVE_MAX_SIZE * CONVOLVE_MAX_SIZE];
    Shape shape = window->image->shape;
    int count = 0, radius = convolve->size / 2;
    const int16_t *weight = convolve->weight;
    for (int dy = -radius; dy <= radius; dy++) {
        const uint16_t *row = window_row(window, y + dy);
        for (int dx = -radius; dx <= radius; dx++, weight++) {
            lines[count] = row + dx * shape.channels;
            weights[count] = (uint32_t)*weight;
            count += *weight != 0;
        }
    }
    lines_sum(sums, lines, weights, count, shape_row_bytes(shape));
}

ALWAYS_INLINE void keep_alpha(uint8_t *restrict out, const uint8_t *own, Shape shape)
{
    if (shape_has_alpha(shape))
        for (int i = shape.channels - 1; i < shape_row_bytes(shape); i += shape.channels)
            out[i] = own[i];
}

VECTORISED static void finish_row(uint8_t *restrict out, const uint8_t *own, const uint32_t *sums,
                                  Shape shape, const Convolve *convolve)
{
    int length = shape_row_bytes(shape);
    if (convolve->weights_by_alpha) {
        for (int i = 0; i < length; i += shape.channels)
            CALL_WITH_CHANNELS(shape.channels, convolve_finish_weighted, out + i, own + i, sums + i);
        return;
    }
    for (int i = 0; i < length; i++)
        out[i] = convolve_finish(CONVOLVE_ZERO + sums[i], convolve->scale, convolve->bias);
    keep_alpha(out, own, shape);
}

VECTORISED static void fine_row(const NodeIo *io, uint64_t *restrict sums, Window *window, int y,
                                const Convolve *convolve)
{
    Shape shape = io->src.shape;
    int length = shape_row_bytes(shape), radius = convolve->size / 2;
    const uint64_t *weight = (const uint64_t *)(io->tables + convolve->fine_table);
    memset(sums, 0, length * sizeof *sums);
    for (int dy = -radius; dy <= radius; dy++) {
        const uint16_t *row = window_row(window, y + dy);
        for (int dx = -radius; dx <= radius; dx++, weight++)
            for (int i = 0; i < length; i++)
                sums[i] += *weight * row[i + dx * shape.channels];
    }
    uint8_t *out = image_row(&io->dst, y);
    for (int i = 0; i < length; i++)
        out[i] = convolve_finish_fine(sums[i], convolve->bias);
    keep_alpha(out, image_row(&io->src, y), shape);
}

static void convolve_on_host(const NodeIo *io, const void *params)
{
    const Convolve *convolve = params;
    Shape shape = io->src.shape;
    uint8_t *scratch = io->scratch;
    void *sums = scratch_take(&scratch, line_bytes(shape, 0, sizeof(uint64_t)));
    Window window = window_open(&io->src, convolve->weights_by_alpha ? WINDOW_WEIGHTED : WINDOW_WORDS,
                                convolve->size, convolve->size / 2, &scratch);
    for (int y = 0; y < shape.height; y++) {
        if (convolve->is_fine) {
            fine_row(io, sums, &window, y, convolve);
        } else {
            sum_taps(sums, &window, y, convolve);
            finish_row(image_row(&io->dst, y), image_row(&io->src, y), sums, shape, convolve);
        }
    }
}

const Kernel kernel_convolve = {"convolve", STAGE_FILTER, convolve_on_host, ON_DEVICE(convolve_on_device)};

/* The gain may be a little off 1, as with nine weights of 0.111 and divisor=1. */
static bool kernel_is_average(const Weights *kernel)
{
    return !kernel->has_negative && kernel->offset == 0 && fabs(kernel->sum / kernel->divisor - 1) < 1.5e-3;
}

/* Over half of the most that fits 16 bits, and a multiple of a power of ten, so decimals scale exactly.
 * It takes over the divisor's sign. */
static double kernel_magnification(const Weights *kernel)
{
    double most = (INT16_MAX - 1) / fmax(kernel->largest, fabs(kernel->divisor) * 1e-9);
    double power = pow(10, floor(log10(most)));
    return copysign(floor(most / power) * power, kernel->divisor);
}

/* Rounding the result adds another half, and the two together must stay within one level. */
static const double KERNEL_MAX_ERROR_LEVELS = 0.5;

/* The most that the 16-bit weights and their scale can move a result: white under every weight that errs
 * one way, and black under the rest. */
static double kernel_error_levels(const Weights *kernel, const Convolve *convolve)
{
    double over = 0, under = 0;
    for (int i = 0; i < kernel->size * kernel->size; i++) {
        double error = 0x1p-32 * convolve->scale * convolve->weight[i] - kernel->weights[i] / kernel->divisor;
        over += fmax(error, 0);
        under += fmax(-error, 0);
    }
    return 255 * fmax(over, under);
}

/* These err by at most 225 * 255 * 2^-33 levels. */
static Status convolve_refine(Convolve *convolve, const Weights *kernel, Cursor *cursor, Error *err)
{
    int count = kernel->size * kernel->size;
    Status status = plan_add_table(cursor, count * sizeof(uint64_t), &convolve->fine_table, err);
    if (status != STATUS_OK)
        return status;
    uint64_t *weights = (uint64_t *)plan_table(cursor, convolve->fine_table);
    for (int i = 0; i < count; i++)
        weights[i] = (uint64_t)llround(0x1p32 * kernel->weights[i] / kernel->divisor);
    convolve->bias = (uint64_t)llround(0x1p32 * (kernel->offset + 0.5));
    convolve->is_fine = true;
    return STATUS_OK;
}

Status convolve_append(Cursor *cursor, const Weights *kernel, Error *err)
{
    Convolve convolve = {0};
    Node pass = {&kernel_convolve, NODE_PARAMS(convolve), .out = cursor->out};
    convolve.size = kernel->size;
    convolve.weights_by_alpha = shape_has_alpha(cursor->out) && kernel_is_average(kernel);
    if (cursor->out.sample != SAMPLE_U8) {
        double divisor = convolve.weights_by_alpha ? kernel->sum : kernel->divisor;
        return convolve_16_append(cursor, (Convolve16){kernel->size, convolve.weights_by_alpha},
                                  kernel->weights, divisor, kernel->offset, err);
    }
    double factor = convolve.weights_by_alpha ? INT16_MAX / kernel->sum : kernel_magnification(kernel);
    convolve.scale = (uint32_t)llround(0x1p32 / (factor * kernel->divisor));
    convolve.bias =
        (uint64_t)llround(0x1p32 * (kernel->offset + 0.5)) - (uint64_t)convolve.scale * CONVOLVE_ZERO;

    /* Rounding the running total keeps the sum, and with it flat areas, exact. */
    double total = 0;
    for (int i = 0; i < kernel->size * kernel->size; i++) {
        long before = lround(total);
        total += kernel->weights[i] * factor;
        convolve.weight[i] = (int16_t)(lround(total) - before);
    }
    /* An average needs no check: its errors alternate, so total under 113 * 255 / INT16_MAX < 1 level. */
    if (!convolve.weights_by_alpha && kernel_error_levels(kernel, &convolve) > KERNEL_MAX_ERROR_LEVELS) {
        Status status = convolve_refine(&convolve, kernel, cursor, err);
        if (status != STATUS_OK)
            return status;
    }
    pass.cost.scratch_bytes = convolve_scratch_bytes(kernel->size, cursor->out);
    double tap_ns = convolve.is_fine ? 0.4 : 0.05;
    pass.cost.work_ns =
        (1 + tap_ns * kernel->size * kernel->size) * cursor->out.channels * window_pixels(cursor->out, 0);
    return plan_append(cursor, &pass, err);
}
