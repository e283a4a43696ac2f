/* What several families need to choose a result's channels and to place one box in another. */
#ifndef KERNELS_OPS_LAYOUT_H
#define KERNELS_OPS_LAYOUT_H

#include "kernels/core/rgba.h"
#include "kernels/ops/op.h"

static inline Rgba value_rgba(const Value *value)
{
    return rgba_load(value->color, 4);
}

/* The fewest channels that hold both the image and `colour`. */
int channels_to_hold(Shape shape, Rgba colour);

/* The choices of every `at` parameter. */
extern const char *const anchor_names[];

/* How much of the spare width or height lies before a box at that anchor. */
double anchor_left(int anchor, double spare_width);
double anchor_top(int anchor, double spare_height);

/* side * numerator / denominator to the nearest pixel, at least 1. */
double side_scaled(int side, int numerator, int denominator);

/* The same ratio at that width or height. An absurd other side stops at INT_MAX. */
Shape shape_at_width(Shape shape, int width);
Shape shape_at_height(Shape shape, int height);

/* At a PARAM_SIZE; with one side left out, the ratio is kept. */
Shape shape_resized(Shape shape, const Value *size);

/* As large as fits the box. */
Shape shape_fitted(Shape shape, int width, int height);

/* Shrunk, if it must be, to fit the box. */
Shape shape_inside(Shape shape, int width, int height);

#endif
