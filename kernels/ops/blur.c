/* Linear filters: blur, box, sharpen, conv and emboss. */
#include "kernels/ops/op.h"
#include "kernels/passes/blur/box.h"
#include "kernels/passes/blur/convolve.h"
#include "kernels/passes/blur/gaussian.h"

#include <math.h>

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
    return gaussian_append(cursor, args[BLUR_SIGMA].number, 0, err);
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
    return amount ? gaussian_append(cursor, args[SHARPEN_SIGMA].number, amount, err) : STATUS_OK;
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
    return box_append(cursor, (int)args[BOX_SIZE].number, err);
}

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
    return convolve_append(cursor, &kernel, err);
}

static Status emboss_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    static const double weights[] = {-2, -1, 0, -1, 1, 1, 0, 1, 2};
    Weights kernel = kernel_of(weights, 9, NULL, 0);
    return convolve_append(cursor, &kernel, err);
}

const Op ops_blur[] = {
    {"blur", "Gaussian blur.", blur_params, blur_plan, .depths = DEPTHS_ALL, .clears_unseen = true},
    {"box", "Mean of a square.", box_params, box_plan, .depths = DEPTHS_ALL, .clears_unseen = true},
    {"sharpen", "Unsharp mask: x + amount * (x - blur).", sharpen_params, sharpen_plan,
     .depths = DEPTHS_8_AND_16, .clears_unseen = true},
    {"conv", "Apply your own kernel, as OpenCV's filter2D. Alpha changes only if the kernel is an average.",
     conv_params, conv_plan, conv_check, DEPTHS_ALL, .clears_unseen = true},
    {"emboss", "Relief effect: conv:-2,-1,0,-1,1,1,0,1,2.", NULL, emboss_plan, .clears_unseen = true},
    {0},
};
