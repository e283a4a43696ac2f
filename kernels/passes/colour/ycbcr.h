/* From planes of luma and chroma to RGB, exactly as libjpeg-turbo does it: triangle-filter upsampling, and
 * JFIF's matrix. It runs only on a GPU, after a decoder there. A resize reads the planes in its place. */
#ifndef KERNELS_PASSES_COLOUR_YCBCR_H
#define KERNELS_PASSES_COLOUR_YCBCR_H

#include "kernels/program/node.h"

/* The three planes follow each other in one buffer, and may be larger than the picture. */
typedef struct {
    Shape shape; /* of the picture */
    Shape luma, chroma;
    bool is_half_wide, is_half_high; /* chroma is */
} Ycbcr;

PIXEL_FN size_t ycbcr_plane_offset(const Ycbcr *layout, int component)
{
    return component ? shape_bytes(layout->luma) + (component - 1) * shape_bytes(layout->chroma) : 0;
}

PIXEL_FN Image ycbcr_plane(const Ycbcr *layout, uint8_t *memory, int component)
{
    return image_at(memory + ycbcr_plane_offset(layout, component),
                    component ? layout->chroma : layout->luma);
}

DECLARE_KERNEL(ycbcr);

#endif
