/* Planning the linear filters at 16 bits. */
#ifndef KERNELS_OPS_BLUR_16_H
#define KERNELS_OPS_BLUR_16_H

#include "kernels/ops/op.h"
#include "kernels/passes/blur/convolve_16.h"
#include "kernels/passes/blur/separable_16.h"

/* An `amount` of 0 blurs, and any other sharpens. */
Status gaussian_16_append(Cursor *cursor, double sigma, double amount, Error *err);

Status box_16_append(Cursor *cursor, int size, Error *err);

/* Fills in the weights and the bias of `convolve`. */
Status convolve_16_append(Cursor *cursor, Convolve16 convolve, const double *weights, double divisor,
                          double offset, Error *err);

#endif
