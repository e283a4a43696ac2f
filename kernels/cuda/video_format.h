/* Pictures as the GPU's video decoders (NVDEC) see them. */
#ifndef KERNELS_CUDA_VIDEO_FORMAT_H
#define KERNELS_CUDA_VIDEO_FORMAT_H

#include <stddef.h>
#include <stdint.h>

/* Each format defines its own; see video_codec.h. */
typedef struct VideoCodec VideoCodec;

/* Chroma is halved both ways. The size is the coded one. */
typedef struct {
    const VideoCodec *codec;
    int bits, width, height;
} VideoFormat;

/* Cb and Cr alternate. Above 8 bits, a sample fills the top of two bytes. */
typedef struct {
    const uint8_t *luma, *chroma;
    size_t stride;
} VideoPlanes;

/* Why the decoders leave a file to the host. */
typedef enum {
    VIDEO_SOUND,
    VIDEO_NO_DECODER,
    VIDEO_NO_MEMORY,
    VIDEO_IRREGULAR_STREAM,
    VIDEO_RECONFIGURE_FAILED,
    VIDEO_NO_PARSER,
    VIDEO_PARSE_FAILED,
    VIDEO_NO_SEQUENCE,
    VIDEO_OTHER_SIZE,
    VIDEO_OTHER_FORMAT,
    VIDEO_NOT_INTRA,
    VIDEO_OTHER_COUNT,
    VIDEO_DECODE_FAILED,
    VIDEO_MAP_FAILED,
    VIDEO_STATUS_FAILED,
    VIDEO_DAMAGE_FOUND,
    VIDEO_UNMAP_FAILED,
    VIDEO_ONLY_GREY,
} VideoFault;

/* Room for a blank picture, which takes under 4 bits for 256 pixels in every codec, and for a copy of it. */
static inline size_t blank_room_bytes(VideoFormat format)
{
    return 4096 + (size_t)format.width * format.height / 128;
}

#endif
