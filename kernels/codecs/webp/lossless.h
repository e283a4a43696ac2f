/* A lossless WebP, still or animated, which libwebp writes. */
#ifndef KERNELS_CODECS_WEBP_LOSSLESS_H
#define KERNELS_CODECS_WEBP_LOSSLESS_H

#include "kernels/codecs/encode.h"

Status webp_plan_lossless(const EncodeOptions *options, Cursor *cursor, Error *err);
Status webp_plan_lossless_frame(const EncodeOptions *options, Cursor *cursor, Error *err);

#endif
