/* What a decoder on the device writes: each component's samples, in whole blocks. Other nodes make the
 * upright picture of them. */
#ifndef KERNELS_CODECS_JPEG_PLANES_H
#define KERNELS_CODECS_JPEG_PLANES_H

#include "kernels/codecs/jpeg/scan.h"
#include "kernels/core/raster.h"
#include "kernels/program/builder.h"

typedef struct {
    Image at[3];
} JpegPlanes;

/* `memory` is the decoder's `dst`. */
EXTERN_C JpegPlanes jpeg_planes(const JpegScan *scan, uint8_t *memory);

/* Appends the decoder, whose output it sets, and those other nodes. */
EXTERN_C Status jpeg_plan_planes(Cursor *cursor, Node decoder, const JpegScan *scan, Orientation orientation,
                                 Error *err);

#endif
