/* The frames of an animated PNG, composed as a browser shows them. */
#ifndef KERNELS_CODECS_PNG_PLAYER_H
#define KERNELS_CODECS_PNG_PLAYER_H

#include "kernels/codecs/png/chunks.h"

/* Those that the file both announces and has; 0 for a still. A hidden default image is not one. */
int png_count_frames(const PngChunks *png);

/* After the default image has been described: corrects the channels and the cost. */
Status png_probe_player(Picture *picture, const PngChunks *png, Error *err);

Status png_play(Picture *picture, Error *err);

#endif
