#include "kernels/ops/blur_16.h"

#include <math.h>

/* What lies further out could move a pixel by under one level in 65535. */
static const double GAUSSIAN_REACH_SIGMAS = 4.5;

/* Rounding the running total keeps the sum, and with it flat areas, exact. */
static int64_t take_weight(double *total, double weight)
{
    int64_t before = llround(ldexp(*total, WEIGHT_16_BITS));
    *total += weight;
    return llround(ldexp(*total, WEIGHT_16_BITS)) - before;
}

static double bell(int distance, double sigma)
{
    return exp(-distance * distance / (2 * sigma * sigma));
}

static Status separable_append(Cursor *cursor, Separable filter, double sigma, Error *err)
{
    int radius = filter.radius, taps = 2 * radius + 1;
    if (plan_add_table(cursor, taps * sizeof(uint32_t), &filter.weights, err))
        return err->status;
    uint32_t *weights = (uint32_t *)plan_table(cursor, filter.weights);
    double sum = 0, total = 0;
    for (int k = 0; k < taps; k++)
        sum += bell(k - radius, sigma);
    for (int k = 0; k < taps; k++)
        weights[k] = (uint32_t)take_weight(&total, bell(k - radius, sigma) / sum);
    Shape shape = cursor->out;
    double samples = (double)separable_groups(shape) * SEPARABLE_GROUP * shape.height;
    Cost cost = {(8 + (shape_has_alpha(shape) ? 1.5 : 0.7) * taps) * samples,
                 separable_scratch_bytes(shape, radius)};
    return plan_append(cursor, &(Node){&kernel_separable_16, NODE_PARAMS(filter), .out = shape, .cost = cost},
                       err);
}

Status gaussian_16_append(Cursor *cursor, double sigma, double amount, Error *err)
{
    Separable filter = {(int)ceil(GAUSSIAN_REACH_SIGMAS * sigma),
                        .amount = (int)lround(ldexp(amount, SEPARABLE_AMOUNT_BITS))};
    return separable_append(cursor, filter, sigma, err);
}

/* A bell of infinite width is flat. */
Status box_16_append(Cursor *cursor, int size, Error *err)
{
    return separable_append(cursor, (Separable){size / 2}, INFINITY, err);
}

Status convolve_16_append(Cursor *cursor, Convolve16 convolve, const double *weights, double divisor,
                          double offset, Error *err)
{
    int count = convolve.size * convolve.size;
    if (plan_add_table(cursor, count * sizeof(int64_t), &convolve.weights, err))
        return err->status;
    double total = 0;
    for (int i = 0; i < count; i++)
        ((int64_t *)plan_table(cursor, convolve.weights))[i] = take_weight(&total, weights[i] / divisor);
    convolve.bias = llround(ldexp(offset, WEIGHT_16_BITS));
    Node pass = {&kernel_convolve_16, NODE_PARAMS(convolve), .out = cursor->out,
                 .cost.work_ns =
                     (5 + 1.2 * count) * cursor->out.channels * (double)shape_pixels(cursor->out)};
    return plan_append(cursor, &pass, err);
}
