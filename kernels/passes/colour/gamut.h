/* Colour conversion: curves place a pixel in a cube of nodes, tetrahedral interpolation gives linear-light
 * sRGB, and a last table encodes that. Nodes are not clipped to the gamut, so its edge stays sharp, and a
 * matrix profile is exact with two nodes a side. */
#ifndef KERNELS_PASSES_COLOUR_GAMUT_H
#define KERNELS_PASSES_COLOUR_GAMUT_H

#include "kernels/core/rgba.h"
#include "kernels/program/builder.h"

/* Nodes lie within +-GAMUT_MAX_LIGHT and weights sum to GAMUT_ONE, so a sum stays within +-2^30. */
enum { GAMUT_BITS = 14, GAMUT_ONE = 1 << GAMUT_BITS, GAMUT_MAX_LIGHT = 4 * GAMUT_ONE };

typedef struct __attribute__((aligned(16))) {
    int32_t red, green, blue;
} GamutNode;

typedef struct {
    int side;          /* nodes along each edge; red varies fastest */
    uint32_t curves;   /* offset of 3 x 256 uint32_t: the cell << 16 | the way through it, 0 to GAMUT_ONE */
    uint32_t nodes;    /* offset of side^3 GamutNode */
    uint32_t encoding; /* offset of GAMUT_ONE + 1 bytes */
} Gamut;

PIXEL_FN void gamut_add(GamutNode *sum, GamutNode node, int weight)
{
    sum->red += node.red * weight;
    sum->green += node.green * weight;
    sum->blue += node.blue * weight;
}

PIXEL_FN int gamut_encode(const uint8_t *encoding, int sum)
{
    return encoding[clamp_i32(sum + GAMUT_ONE / 2, 0, GAMUT_ONE << GAMUT_BITS) >> GAMUT_BITS];
}

PIXEL_FN Rgba gamut_pixel(const Gamut *gamut, const uint8_t *tables, Rgba pixel)
{
    const uint32_t *curves = (const uint32_t *)(tables + gamut->curves);
    int r = curves[rgba_channel(pixel, 0)], g = curves[256 + rgba_channel(pixel, 1)];
    int b = curves[512 + rgba_channel(pixel, 2)];
    int side = gamut->side, plane = side * side, far = 1 + side + plane;
    const GamutNode *near =
        (const GamutNode *)(tables + gamut->nodes) + (r >> 16) + (g >> 16) * side + (b >> 16) * plane;
    r &= 0xffff, g &= 0xffff, b &= 0xffff;

    /* The path to the far corner takes the axes in order of their fractions. */
    int most = max_i32(r, max_i32(g, b)), least = min_i32(r, min_i32(g, b)),
        middle = r + g + b - most - least;
    int first_axis = min_i32(r == most ? 1 : plane, g == most ? side : plane);
    int last_axis = max_i32(b == least ? plane : 1, g == least ? side : 1);
    GamutNode sum = {0, 0, 0};
    gamut_add(&sum, near[0], GAMUT_ONE - most);
    gamut_add(&sum, near[first_axis], most - middle);
    gamut_add(&sum, near[far - last_axis], middle - least);
    gamut_add(&sum, near[far], least);
    const uint8_t *encoding = tables + gamut->encoding;
    return rgba_make(gamut_encode(encoding, sum.red), gamut_encode(encoding, sum.green),
                     gamut_encode(encoding, sum.blue), rgba_channel(pixel, RGBA_ALPHA));
}

DECLARE_KERNEL(gamut);

/* Makes room in the plan for the three tables, which lie together from `curves` on. */
EXTERN_C Status gamut_add_tables(Cursor *cursor, int side, Gamut *gamut, Error *err);
EXTERN_C size_t gamut_table_bytes(int side);

/* Its tables have been filled. */
EXTERN_C Status gamut_append(Cursor *cursor, Gamut gamut, Error *err);

#endif
