/* The VP8 key frames (RFC 6386) that the GPU's video decoder gets. */
#ifndef KERNELS_CODECS_WEBP_VP8_H
#define KERNELS_CODECS_WEBP_VP8_H

#include "kernels/codecs/format.h"
#include "kernels/cuda/video.h"

/* Plans a still picture, or leaves it to libwebp. `chunks` is its ALPH chunk, if any, and its VP8 chunk. */
Status vp8_plan_decode_on_device(Picture *picture, Bytes chunks, Cursor *cursor, Error *err);

#endif
