/* A lossy WebP, still or animated. The back end codes each frame's colour, and the host then codes its alpha
 * and puts the chunks together. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_H
#define KERNELS_CODECS_WEBP_LOSSY_H

#include "kernels/codecs/encode.h"

Status webp_plan_lossy(const EncodeOptions *options, Cursor *cursor, Error *err);
Status webp_plan_lossy_frame(const EncodeOptions *options, Cursor *cursor, Error *err);

#endif
