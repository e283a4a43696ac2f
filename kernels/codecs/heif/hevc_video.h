/* HEVC as a codec of the GPU's video decoders. */
#ifndef KERNELS_CODECS_HEIF_HEVC_VIDEO_H
#define KERNELS_CODECS_HEIF_HEVC_VIDEO_H

#include "kernels/cuda/video_format.h"

extern const VideoCodec video_hevc;

#endif
