/* The frames of an animated WebP, composed by libwebp. */
#ifndef KERNELS_CODECS_WEBP_PLAYER_H
#define KERNELS_CODECS_WEBP_PLAYER_H

#include "kernels/codecs/format.h"

/* Whether the decode must compose frames, which the first alone does not need. */
static inline bool webp_needs_player(const Picture *picture)
{
    return picture->options.page || (picture->options.reader && picture->frames > 1);
}

/* After the probe of the first frame: corrects the channels and the cost. */
Status webp_probe_player(Picture *picture, Error *err);

Status webp_play(Picture *picture, Error *err);

#endif
