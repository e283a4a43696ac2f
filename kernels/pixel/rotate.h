/* Turning by any angle: bilinear samples, which blend into the background along the image's edges. */
#ifndef KERNELS_PIXEL_ROTATE_H
#define KERNELS_PIXEL_ROTATE_H

#include "kernels/pixel/remap.h"

/* With 30 fraction bits a position drifts by under 2^-13 of a pixel across the largest canvas.
 * Positions carry ROTATE_BIAS pixels so that they are never negative. */
enum { ROTATE_BITS = 30, ROTATE_BIAS = 1 << 18 };

typedef struct {
    int64_t x0, y0; /* where output (0, 0) lies in the source */
    int32_t cosine, sine;
    Rgba outside;
} Rotate;

PIXEL_FN Rgba rotate_pixel(const Rotate *rotate, const Image *src, int x, int y)
{
    int at_x =
        (int)((rotate->x0 + (int64_t)rotate->cosine * x + (int64_t)rotate->sine * y) >> (ROTATE_BITS - 8));
    int at_y =
        (int)((rotate->y0 - (int64_t)rotate->sine * x + (int64_t)rotate->cosine * y) >> (ROTATE_BITS - 8));
    int left = (at_x >> 8) - ROTATE_BIAS, top = (at_y >> 8) - ROTATE_BIAS;
    Region reach = {-1, -1, src->shape.width + 1, src->shape.height + 1};
    if (!region_holds(reach, left, top))
        return rotate->outside;
    uint32_t right = at_x & 255, below = at_y & 255;
    RgbaMix mix = {0, 0, 0, 0};
    rgba_mix_add(&mix, rgba_at_or(src, left, top, rotate->outside), (256 - right) * (256 - below));
    rgba_mix_add(&mix, rgba_at_or(src, left + 1, top, rotate->outside), right * (256 - below));
    rgba_mix_add(&mix, rgba_at_or(src, left, top + 1, rotate->outside), (256 - right) * below);
    rgba_mix_add(&mix, rgba_at_or(src, left + 1, top + 1, rotate->outside), right * below);
    return rgba_mix_result(mix);
}

#endif
