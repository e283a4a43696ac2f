/* Round, transparent corners. The parameter is an int: their diameter, at most the shorter side. */
#ifndef KERNELS_PASSES_COMPOSE_CORNERS_H
#define KERNELS_PASSES_COMPOSE_CORNERS_H

#include <math.h>

#include "kernels/core/rgba.h"
#include "kernels/program/builder.h"

/* How far a pixel's centre lies outwards of the nearer corner's centre, in half pixels. */
PIXEL_FN int corners_offset(int at, int side, int diameter)
{
    return diameter - 1 - 2 * min_i32(at, side - 1 - at);
}

/* Coverage falls from 1 to 0 across the pixel that the arc passes through. Each operation on floats is
 * correctly rounded, so both back ends agree. */
PIXEL_FN Rgba corners_pixel(int diameter, const Image *src, int x, int y)
{
    Rgba pixel = rgba_at(src, x, y);
    float across = (float)corners_offset(x, src->shape.width, diameter);
    float down = (float)corners_offset(y, src->shape.height, diameter);
    if (across <= 0 || down <= 0)
        return pixel;
    float coverage = ((float)diameter + 1 - sqrtf(across * across + down * down)) / 2;
    int alpha = rgba_channel(pixel, RGBA_ALPHA);
    return (pixel & 0xffffff) | (Rgba)clamp_i32((int)(coverage * (float)alpha + 0.5F), 0, alpha) << 24;
}

DECLARE_KERNEL(corners);

/* 8 bits only. */
EXTERN_C Status corners_append(Cursor *cursor, int diameter, Error *err);

#endif
