/* Linear filters: blur, box, sharpen, conv and emboss. */
#include "kernels/ops/blur_16.h"
#include "kernels/passes/blur/box.h"
#include "kernels/passes/blur/convolve.h"
#include "kernels/passes/blur/gaussian.h"

#include <math.h>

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

static Status append_gaussian(Cursor *cursor, double sigma, double amount, Error *err)
{
    Shape shape = cursor->out;
    if (shape.sample == SAMPLE_U16)
        return gaussian_16_append(cursor, sigma, amount, err);
    Gaussian gaussian =
        gaussian_for(sigma, (int)lround(ldexp(amount, GAUSSIAN_AMOUNT_BITS)), shape_has_alpha(shape));
    Node pass = {&kernel_gaussian, NODE_PARAMS(gaussian), .out = shape};
    pass.cost.scratch_bytes = gaussian_scratch_bytes(&gaussian, shape);
    int radius = gaussian.taps.radius, shift = gaussian.knot_shift;
    double tap_ns = shift || shape_has_alpha(shape) ? 0.4 : 0.16;
    double sample_ns = (shape_has_alpha(shape) ? 2.5 : 0.5) + tap_ns * ldexp(radius, -2 * shift);
    pass.cost.work_ns = sample_ns * shape.channels * padded_pixels(shape, shift ? 1 << shift : 0);
    return plan_append(cursor, &pass, err);
}

enum { BLUR_SIGMA };
static const Param blur_params[] = {
    [BLUR_SIGMA] = {.name = "sigma",
                    .type = PARAM_REAL,
                    .min = 0.1,
                    .max = 200,
                    .required = true,
                    .example = "2",
                    .help = "Standard deviation in pixels."},
    {0},
};

static Status blur_plan(const Value *args, Cursor *cursor, Error *err)
{
    return append_gaussian(cursor, args[BLUR_SIGMA].number, 0, err);
}

enum { SHARPEN_SIGMA, SHARPEN_AMOUNT };
static const Param sharpen_params[] = {
    [SHARPEN_SIGMA] = {.name = "sigma",
                       .type = PARAM_REAL,
                       .min = 0.1,
                       .max = 200,
                       .required = true,
                       .example = "1",
                       .help = "Size of the detail to bring out, as the sigma of the blur."},
    [SHARPEN_AMOUNT] = {.name = "amount",
                        .type = PARAM_REAL,
                        .min = 0,
                        .max = 10,
                        .preset = "1",
                        .help = "Strength; 0 changes nothing."},
    {0},
};

static Status sharpen_plan(const Value *args, Cursor *cursor, Error *err)
{
    double amount = args[SHARPEN_AMOUNT].number;
    int bits = cursor->out.sample == SAMPLE_U16 ? SEPARABLE_AMOUNT_BITS : GAUSSIAN_AMOUNT_BITS;
    return lround(ldexp(amount, bits)) ? append_gaussian(cursor, args[SHARPEN_SIGMA].number, amount, err)
                                       : STATUS_OK;
}

enum { BOX_SIZE };
static const Param box_params[] = {
    [BOX_SIZE] = {.name = "size",
                  .type = PARAM_ODD,
                  .min = 3,
                  .max = BOX_MAX_SIZE,
                  .required = true,
                  .example = "9",
                  .help = "Side of the square in pixels."},
    {0},
};

static Status box_plan(const Value *args, Cursor *cursor, Error *err)
{
    if (cursor->out.sample == SAMPLE_U16)
        return box_16_append(cursor, (int)args[BOX_SIZE].number, err);
    Box box = box_of_size((int)args[BOX_SIZE].number);
    Node pass = {&kernel_box, NODE_PARAMS(box), .out = cursor->out};
    pass.cost.scratch_bytes = box_scratch_bytes(&box, cursor->out);
    pass.cost.work_ns = (shape_has_alpha(cursor->out) ? 3 : 1) * cursor->out.channels *
                        padded_pixels(cursor->out, box.radius);
    return plan_append(cursor, &pass, err);
}

/* A kernel as the caller means it: the sum of weight times sample, over the divisor, plus the offset. */
typedef struct {
    const double *weights;
    int size;
    double divisor, offset;
    double sum, largest;
    bool has_negative;
} Weights;

/* Beyond this, a weight over the divisor would not fit Convolve.scale. */
static const double KERNEL_MAX_GAIN = 4096;

/* `divisor` may be NULL. */
static Weights kernel_of(const double *weights, int count, const double *divisor, double offset)
{
    Weights kernel = {.weights = weights, .size = (int)lround(sqrt(count)), .offset = offset};
    double absolute_sum = 0;
    for (int i = 0; i < count; i++) {
        kernel.sum += weights[i];
        absolute_sum += fabs(weights[i]);
        kernel.largest = fmax(kernel.largest, fabs(weights[i]));
        kernel.has_negative |= weights[i] < 0;
    }
    if (fabs(kernel.sum) <= 1e-3 * absolute_sum) /* weights that would cancel but for their rounding */
        kernel.sum = 0;
    kernel.divisor = divisor ? *divisor : kernel.sum != 0 ? kernel.sum : 1;
    return kernel;
}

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

static Status append_convolve(Cursor *cursor, const Weights *kernel, Error *err)
{
    Convolve convolve = {0};
    Node pass = {&kernel_convolve, NODE_PARAMS(convolve), .out = cursor->out};
    convolve.size = kernel->size;
    convolve.weights_by_alpha = shape_has_alpha(cursor->out) && kernel_is_average(kernel);
    if (cursor->out.sample == SAMPLE_U16) {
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
        (1 + tap_ns * kernel->size * kernel->size) * cursor->out.channels * padded_pixels(cursor->out, 0);
    return plan_append(cursor, &pass, err);
}

enum { CONV_KERNEL, CONV_DIVISOR, CONV_OFFSET };
static const Param conv_params[] = {
    [CONV_KERNEL] = {.name = "kernel",
                     .type = PARAM_LIST,
                     .min = -1e6,
                     .max = 1e6,
                     .required = true,
                     .example = "0,-1,0,-1,5,-1,0,-1,0",
                     .help = "The weights of an odd square up to 15x15, row by row."},
    [CONV_DIVISOR] = {.name = "divisor",
                      .type = PARAM_REAL,
                      .min = -1e9,
                      .max = 1e9,
                      .example = "1",
                      .help = "By default the sum of the weights, or 1 if they cancel to within a thousandth "
                              "of their absolute sum."},
    [CONV_OFFSET] = {.name = "offset",
                     .type = PARAM_REAL,
                     .min = -65535,
                     .max = 65535,
                     .preset = "0",
                     .help = "Added after the division."},
    {0},
};

static Weights conv_kernel(const Value *args)
{
    const Value *divisor = &args[CONV_DIVISOR];
    return kernel_of(args[CONV_KERNEL].list, args[CONV_KERNEL].list_count,
                     divisor->given ? &divisor->number : NULL, args[CONV_OFFSET].number);
}

static Status conv_check(const Value *args, Error *err)
{
    Weights kernel = conv_kernel(args);
    if (kernel.size % 2 == 0 || kernel.size * kernel.size != args[CONV_KERNEL].list_count)
        return error_set(err, STATUS_BAD_PIPELINE,
                         "%d weights do not make an odd square; give 1, 9, 25, 49, 81, 121, 169 or 225, and "
                         "divisor= and offset= by name",
                         args[CONV_KERNEL].list_count);
    if (fabs(kernel.divisor) < 1e-30)
        return error_set(err, STATUS_BAD_PIPELINE,
                         "cannot divide by %g; give another divisor=", kernel.divisor);
    if (kernel.largest > KERNEL_MAX_GAIN * fabs(kernel.divisor))
        return error_set(err, STATUS_BAD_PIPELINE,
                         "the weight %g is over %g times the divisor %g; give a larger divisor=",
                         kernel.largest, KERNEL_MAX_GAIN, kernel.divisor);
    return STATUS_OK;
}

static Status conv_plan(const Value *args, Cursor *cursor, Error *err)
{
    Weights kernel = conv_kernel(args);
    return append_convolve(cursor, &kernel, err);
}

static Status emboss_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    static const double weights[] = {-2, -1, 0, -1, 1, 1, 0, 1, 2};
    Weights kernel = kernel_of(weights, 9, NULL, 0);
    return append_convolve(cursor, &kernel, err);
}

const Op ops_blur[] = {
    {"blur", "Gaussian blur.", blur_params, blur_plan, .depths = DEPTHS_8_AND_16, .clears_unseen = true},
    {"box", "Mean of a square.", box_params, box_plan, .depths = DEPTHS_8_AND_16, .clears_unseen = true},
    {"sharpen", "Unsharp mask: x + amount * (x - blur).", sharpen_params, sharpen_plan,
     .depths = DEPTHS_8_AND_16, .clears_unseen = true},
    {"conv", "Apply your own kernel, as OpenCV's filter2D. Alpha changes only if the kernel is an average.",
     conv_params, conv_plan, conv_check, DEPTHS_8_AND_16, .clears_unseen = true},
    {"emboss", "Relief effect: conv:-2,-1,0,-1,1,1,0,1,2.", NULL, emboss_plan, .clears_unseen = true},
    {0},
};
