/* HEIC on the GPU: its video decoder gives each tile's planes, which are joined and then converted. */
#ifndef KERNELS_CODECS_HEIF_DEVICE_H
#define KERNELS_CODECS_HEIF_DEVICE_H

#include "kernels/codecs/heif/yuv.h"
#include "kernels/cuda/video.h"

/* A tile's part of the joined planes, whose corner is at (x, y) in the tile's own. Both are even. */
typedef struct {
    VideoPlanes tile;
    int x, y;
    YuvPlanes part;
} TileCopy;

/* The image's corner is at (x, y) in the planes. */
typedef struct {
    YuvPlanes planes;
    int x, y;
    Image out;
    YuvConversion conversion;
    uint32_t *has_colour; /* set to whether any pixel is not grey */
} PlanesToRgb;

EXTERN_C void heic_copy_tile(const TileCopy *copy, Stream *stream);
EXTERN_C void heic_convert(const PlanesToRgb *job, Stream *stream);
EXTERN_C void heic_decline_grey(const uint32_t *has_colour, Report *report, Stream *stream);

#endif
