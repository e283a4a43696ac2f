/* VP8 as a codec of the GPU's video decoders. */
#ifndef KERNELS_CODECS_WEBP_VP8_VIDEO_H
#define KERNELS_CODECS_WEBP_VP8_VIDEO_H

#include "kernels/cuda/video_format.h"

extern const VideoCodec video_vp8;

/* Rewrites the size in a key frame's header. */
void vp8_set_size(uint8_t *frame, VideoFormat format);

#endif
