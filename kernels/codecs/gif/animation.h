/* An animated GIF out. */
#ifndef KERNELS_CODECS_GIF_ANIMATION_H
#define KERNELS_CODECS_GIF_ANIMATION_H

#include "kernels/codecs/encode.h"
#include "kernels/passes/palette/dither.h"

/* As an Encoder's plan_frame(). Each frame draws in at most `colours` colours. */
Status gif_plan_frame(const EncodeOptions *options, int colours, Dither dither, Cursor *cursor, Error *err);

#endif
