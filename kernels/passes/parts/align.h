/* Moves an image onto a part by the Match that an earlier node has left in the slot. The host never waits for
 * that: it reads the Match once the slot's work is done, and then reports it or refuses the request. */
#ifndef KERNELS_PASSES_PARTS_ALIGN_H
#define KERNELS_PASSES_PARTS_ALIGN_H

#include "kernels/passes/geometry/warp.h"
#include "kernels/passes/parts/match.h"

enum { ALIGN_IN_MATCH = 2 /* after the image and the part */, ALIGN_DECIMALS = 3 };

PIXEL_FN int64_t align_fixed(double number)
{
    return (int64_t)(number * (1 << TURN_BITS));
}

/* In doubles, since floats would be a hundredth of a pixel out across a large image. */
PIXEL_FN Warp align_warp(const NodeIo *io)
{
    Motion motion = ((const Match *)io->in[ALIGN_IN_MATCH].pixels)->motion;
    Shape shape = io->src.shape;
    double tangent = motion.tangent, scale = 1 / (1 + tangent * tangent);
    double cosine = (1 - tangent * tangent) * scale, sine = 2 * tangent * scale;
    double centre_x = (shape.width - 1) / 2.0, centre_y = (shape.height - 1) / 2.0;
    double x = centre_x + motion.dx, y = centre_y + motion.dy,
           bias = (int)TURN_BIAS + 0.5 / (1 << warp_bits(shape.sample));
    Turn turn = {align_fixed(centre_x - cosine * x - sine * y + bias),
                 align_fixed(centre_y + sine * x - cosine * y + bias), (int32_t)align_fixed(cosine),
                 (int32_t)align_fixed(sine)};
    Warp warp = {WARP_TURN, 0, {turn}};
    return warp;
}

PIXEL_FN void align_at(const NodeIo *io, const Warp *warp, int x, int y)
{
    Shape shape = io->src.shape;
    WarpPlace place = turn_place(&warp->turn, x, y, warp_bits(shape.sample));
    if (place.left < 0 || place.top < 0 || place.left + (place.right > 0) >= shape.width ||
        place.top + (place.below > 0) >= shape.height) {
        Pixel pixel = pixel_load(&io->other, x, y);
        pixel.channel[0] = shape.channels < 3 ? pixel_luma(pixel) : pixel.channel[0];
        pixel_store(&io->dst, x, y, pixel);
    } else if (shape.sample == SAMPLE_U16) {
        warp_16_at(io, warp, x, y);
    } else {
        rgba_store(image_row(&io->dst, y) + x * shape.channels, shape.channels,
                   warp_pixel(&io->src, place, warp->outside));
    }
}

DECLARE_KERNEL(align);

/* The part has the image's size and depth. */
EXTERN_C Status align_append(Cursor *cursor, const Cursor *part, double most_degrees, Error *err);

#endif
