/* A clockwise turn about the image's centre, and then a shift. */
#ifndef KERNELS_PASSES_PARTS_MOTION_H
#define KERNELS_PASSES_PARTS_MOTION_H

#include "kernels/passes/parts/pyramids.h"

typedef struct {
    float dx, dy;  /* in pixels of the whole image */
    float tangent; /* of half the turn, which gives its sine and cosine without a library's functions */
} Motion;

/* A motion at one level of the pyramids, backwards: from the part to the image. */
typedef struct {
    float cosine, sine;
    float from_x, from_y, to_x, to_y; /* the image's centre as it lies in the part, and in the image */
} Lookup;

typedef struct {
    float x, y;
} Position;

PIXEL_FN Lookup lookup_of(Motion motion, const Pyramids *pyramids, int level)
{
    float square = motion.tangent * motion.tangent, scale = 1 / (float)(1 << level);
    float x = 0.5F * (float)pyramids->width * scale - 0.5F, y = 0.5F * (float)pyramids->height * scale - 0.5F;
    Lookup lookup = {(1 - square) / (1 + square),
                     2 * motion.tangent / (1 + square),
                     x + motion.dx * scale,
                     y + motion.dy * scale,
                     x,
                     y};
    return lookup;
}

PIXEL_FN Position lookup_position(const Lookup *lookup, int x, int y)
{
    float right = (float)x - lookup->from_x, down = (float)y - lookup->from_y;
    Position position = {lookup->cosine * right + lookup->sine * down + lookup->to_x,
                         lookup->cosine * down - lookup->sine * right + lookup->to_y};
    return position;
}

#endif
