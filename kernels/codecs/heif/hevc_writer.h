/* The simplest HEVC pictures of a given size. Each is an IDR picture with its parameter sets and start codes,
 * and is written within blank_room_bytes(). */
#ifndef KERNELS_CODECS_HEIF_HEVC_WRITER_H
#define KERNELS_CODECS_HEIF_HEVC_WRITER_H

#include "kernels/cuda/video_format.h"

/* Mid-grey: every block is predicted, and none has a residue. */
size_t hevc_write_blank(VideoFormat format, uint8_t *packet);

/* Coloured clouds: in each plane, each block lies a random step above or below its prediction. */
size_t hevc_write_pattern(VideoFormat format, int seed, uint8_t *packet);

#endif
