/* Drawing the node's other input, a mark of the region's size, over the image. */
#ifndef KERNELS_PASSES_COMPOSE_OVERLAY_H
#define KERNELS_PASSES_COMPOSE_OVERLAY_H

#include "kernels/core/rgba.h"
#include "kernels/program/builder.h"

enum { OPACITY_BITS = 15 };

typedef struct {
    Region region; /* inside the image */
    uint32_t opacity;
} Overlay;

/* Porter and Duff's "over". The two coverages have 16 bits and sum to at most 65535. */
PIXEL_FN Rgba overlay_blend(Rgba under, Rgba over, uint32_t opacity)
{
    uint32_t top =
        (rgba_channel(over, RGBA_ALPHA) * 257 * opacity + (1 << (OPACITY_BITS - 1))) >> OPACITY_BITS;
    if (top == 0)
        return under;
    uint32_t bottom = (rgba_channel(under, RGBA_ALPHA) * (65535 - top) + 127) / 255, total = top + bottom;
    Rgba blend = (total + 128) / 257 << 24;
    for (int c = 0; c < 3; c++)
        blend |= (rgba_channel(over, c) * top + rgba_channel(under, c) * bottom + total / 2) / total
                 << (8 * c);
    return blend;
}

PIXEL_FN Rgba overlay_pixel(const Overlay *overlay, const Image *src, const Image *mark, int x, int y)
{
    Region region = overlay->region;
    Rgba under = rgba_at(src, x, y);
    if (!region_holds(region, x, y))
        return under;
    return overlay_blend(under, rgba_at(mark, x - region.x, y - region.y), overlay->opacity);
}

DECLARE_KERNEL(overlay);

/* The result has 1 or 3 `colours`. 8 bits only. */
EXTERN_C Status overlay_append_blend(Cursor *cursor, const Cursor *mark, Overlay overlay, int colours,
                                     Error *err);

#endif
