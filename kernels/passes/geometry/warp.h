/* Bilinear samples at the places that a map gives, blending into a background along the image's edges.
 * Pixels' centres have whole coordinates. Maps in doubles use only correctly rounded operations, which the
 * build never fuses, so both back ends find the same places. */
#ifndef KERNELS_PASSES_GEOMETRY_WARP_H
#define KERNELS_PASSES_GEOMETRY_WARP_H

#include "kernels/core/bits.h"
#include "kernels/passes/geometry/remap.h"
#include "kernels/program/builder.h"

/* With 30 fraction bits a position drifts by under 2^-13 of a pixel across the largest canvas.
 * Positions carry TURN_BIAS pixels so that they are never negative. */
enum { TURN_BITS = 30, TURN_BIAS = 1 << 18 };

typedef struct {
    int64_t x0, y0; /* where output (0, 0) lies in the source, plus half the step that places are cut to */
    int32_t cosine, sine;
} Turn;

/* Each row gives one of the source's homogeneous coordinates from (x, y, 1). */
typedef struct {
    double matrix[3][3];
} Projection;

/* OpenCV's camera model. */
typedef struct {
    double fx, fy, cx, cy, k1, k2, p1, p2, k3;
    double per_fx, per_fy; /* 1 / fx and 1 / fy */
} Lens;

typedef enum { WARP_TURN, WARP_PROJECTION, WARP_LENS } WarpMap;

typedef struct {
    WarpMap map;
    Rgba outside;
    union {
        Turn turn;
        Projection projection;
        Lens lens;
    };
} Warp;

/* The fraction bits of a place. Rounding it costs at most 1 level of 8 bits, or 4 of 16. */
PIXEL_FN int warp_bits(SampleType sample)
{
    return sample == SAMPLE_U8 ? 8 : 14;
}

/* The top left of four neighbours, and the shares of the right and the lower ones. */
typedef struct {
    int left, top;
    uint32_t right, below;
} WarpPlace;

PIXEL_FN WarpPlace turn_place(const Turn *turn, int x, int y, int bits)
{
    int64_t at_x = turn->x0 + (int64_t)turn->cosine * x + (int64_t)turn->sine * y;
    int64_t at_y = turn->y0 - (int64_t)turn->sine * x + (int64_t)turn->cosine * y;
    uint32_t fraction = (1U << bits) - 1;
    WarpPlace place = {(int)(at_x >> TURN_BITS) - TURN_BIAS, (int)(at_y >> TURN_BITS) - TURN_BIAS,
                       (uint32_t)at_x >> (TURN_BITS - bits) & fraction,
                       (uint32_t)at_y >> (TURN_BITS - bits) & fraction};
    return place;
}

/* Anything beyond the largest image, or not a number, becomes a place outside this one. */
PIXEL_FN WarpPlace place_nearest(double x, double y, int bits)
{
    bool is_near = x > -1 && y > -1 && x < (double)IMAGE_MAX_SIDE && y < (double)IMAGE_MAX_SIDE;
    int one = 1 << bits; /* added so that the casts round down */
    uint32_t at_x = is_near ? (int)(x * one + (one + 0.5)) : 0,
             at_y = is_near ? (int)(y * one + (one + 0.5)) : 0;
    WarpPlace place = {(int)(at_x >> bits) - 1, (int)(at_y >> bits) - 1, at_x & (one - 1), at_y & (one - 1)};
    return place;
}

PIXEL_FN WarpPlace projection_place(const Projection *projection, double x, double y, int bits)
{
    const double(*m)[3] = projection->matrix;
    double scale = 1 / (m[2][0] * x + m[2][2] + m[2][1] * y);
    return place_nearest((m[0][0] * x + m[0][2] + m[0][1] * y) * scale,
                         (m[1][0] * x + m[1][2] + m[1][1] * y) * scale, bits);
}

PIXEL_FN WarpPlace lens_place(const Lens *lens, double column, double row, int bits)
{
    double x = (column - lens->cx) * lens->per_fx, y = (row - lens->cy) * lens->per_fy, r2 = x * x + y * y;
    double radial = 1 + ((lens->k3 * r2 + lens->k2) * r2 + lens->k1) * r2;
    double bent_x = x * radial + lens->p1 * (2 * x * y) + lens->p2 * (r2 + 2 * x * x);
    double bent_y = y * radial + lens->p2 * (2 * x * y) + lens->p1 * (r2 + 2 * y * y);
    return place_nearest(lens->fx * bent_x + lens->cx, lens->fy * bent_y + lens->cy, bits);
}

/* `map` is the warp's, passed apart so that it can be a constant. */
PIXEL_FN WarpPlace warp_place(const Warp *warp, WarpMap map, int x, int y, SampleType sample)
{
    if (map == WARP_TURN)
        return turn_place(&warp->turn, x, y, warp_bits(sample));
    if (map == WARP_PROJECTION)
        return projection_place(&warp->projection, x, y, warp_bits(sample));
    return lens_place(&warp->lens, x, y, warp_bits(sample));
}

/* The usual case, four opaque neighbours, needs no weighting by alpha. */
PIXEL_FN bool warp_is_opaque(Shape shape, WarpPlace place)
{
    return shape.channels % 2 && (uint32_t)place.left < (uint32_t)shape.width - 1 &&
           (uint32_t)place.top < (uint32_t)shape.height - 1;
}

PIXEL_FN uint32_t warp_blend_rows(uint32_t top, uint32_t bottom, WarpPlace place)
{
    return (top * (256 - place.below) + bottom * place.below + RGBA_MIX_ONE / 2) >> RGBA_MIX_BITS;
}

PIXEL_FN uint32_t warp_opaque_sample(const Image *src, WarpPlace place, int channel)
{
    int channels = src->shape.channels;
    const uint8_t *top = image_row(src, place.top) + place.left * channels + channel,
                  *bottom = top + src->stride;
    return warp_blend_rows(top[0] * (256 - place.right) + top[channels] * place.right,
                           bottom[0] * (256 - place.right) + bottom[channels] * place.right, place);
}

PIXEL_FN Rgba warp_pixel(const Image *src, WarpPlace place, Rgba outside)
{
    if (warp_is_opaque(src->shape, place)) {
        uint32_t red = warp_opaque_sample(src, place, 0);
        if (src->shape.channels == 1)
            return rgba_make(red, red, red, 255);
        return rgba_make(red, warp_opaque_sample(src, place, 1), warp_opaque_sample(src, place, 2), 255);
    }
    int left = place.left, top = place.top;
    uint32_t right = place.right, below = place.below;
    Region reach = {-1, -1, src->shape.width + 1, src->shape.height + 1};
    if (!region_holds(reach, left, top))
        return outside;
    RgbaMix mix = {0, 0, 0, 0};
    rgba_mix_add(&mix, rgba_at_or(src, left, top, outside), (256 - right) * (256 - below));
    rgba_mix_add(&mix, rgba_at_or(src, left + 1, top, outside), right * (256 - below));
    rgba_mix_add(&mix, rgba_at_or(src, left, top + 1, outside), (256 - right) * below);
    rgba_mix_add(&mix, rgba_at_or(src, left + 1, top + 1, outside), right * below);
    return rgba_mix_result(mix);
}

/* A sum has 28 bits of weight, 16 of alpha and 16 of colour. */
PIXEL_FN void warp_16_at(const NodeIo *io, const Warp *warp, int x, int y)
{
    WarpPlace place = warp_place(warp, warp->map, x, y, SAMPLE_U16);
    Region whole = {0, 0, io->src.shape.width, io->src.shape.height};
    uint64_t one = 1U << warp_bits(SAMPLE_U16), alpha = 0, sums[3] = {0, 0, 0};
    UNROLL
    for (int i = 0; i < 4; i++) {
        int from_x = place.left + i % 2, from_y = place.top + i / 2;
        Pixel pixel = region_holds(whole, from_x, from_y) ? pixel_load(&io->src, from_x, from_y)
                                                          : pixel_of_rgba(warp->outside, SAMPLE_U16);
        uint64_t weight = (i % 2 ? place.right : one - place.right) *
                          (i / 2 ? place.below : one - place.below) * pixel.channel[RGBA_ALPHA];
        alpha += weight;
        for (int c = 0; c < 3; c++)
            sums[c] += weight * pixel.channel[c];
    }
    Pixel mix = {{0, 0, 0, (int)((alpha + one * one / 2) / (one * one))}};
    double scale = alpha ? 1 / (double)(int64_t)alpha : 0;
    for (int c = 0; c < 3; c++)
        mix.channel[c] = (int)((double)(int64_t)sums[c] * scale + 0.5);
    pixel_store(&io->dst, x, y, mix);
}

DECLARE_KERNEL(warp);

EXTERN_C Status warp_append(Cursor *cursor, Warp warp, Shape out, Error *err);

/* Turns the image clockwise about its centre, which becomes that of `out`. */
EXTERN_C Status warp_append_turn(Cursor *cursor, double radians, Rgba outside, Shape out, Error *err);

#endif
