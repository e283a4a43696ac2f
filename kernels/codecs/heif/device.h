/* HEIC on the GPU: its video decoder gives each tile's planes, and a kernel converts them into their place.
 */
#ifndef KERNELS_CODECS_HEIF_DEVICE_H
#define KERNELS_CODECS_HEIF_DEVICE_H

#include "kernels/codecs/heif/yuv.h"
#include "kernels/cuda/video.h"

/* A tile's part of the canvas, whose corner is at (x, y) in the planes. */
typedef struct {
    VideoPlanes planes;
    int bits, x, y;
    Image part;
    YuvConversion conversion;
    uint32_t *has_colour; /* set to 1 if a pixel is not grey */
} TilePlacement;

EXTERN_C void heic_forget_colour(uint32_t *has_colour, Stream *stream);
EXTERN_C void heic_place_tile(const TilePlacement *tile, Stream *stream);
EXTERN_C void heic_decline_grey(const uint32_t *has_colour, Report *report, Stream *stream);

#endif
