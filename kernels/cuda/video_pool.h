/* The process's video decoders, which take too long to make for a request. Adding and destroying them is for
 * one thread, while no request runs; the rest is thread-safe. A build without CUDA never has any. */
#ifndef KERNELS_CUDA_VIDEO_POOL_H
#define KERNELS_CUDA_VIDEO_POOL_H

#include <stdbool.h>

#include "kernels/core/error.h"
#include "kernels/cuda/video_format.h"

bool video_pool_takes(VideoFormat format);
void video_pool_destroy(void);

#ifdef FILTERD_CUDA
#include "kernels/cuda/video_codec.h"

enum { VIDEO_MOST_OF_A_KIND = 10 };

/* A picture gets the smallest kind of decoder that holds it. */
typedef struct {
    VideoFormat largest;
    int surface_count;
} VideoKind;

/* Call first. False if the driver's library is missing. */
bool video_pool_load(void);

/* A failure says why the device cannot have this kind. */
Status video_pool_ask(int device, const VideoKind *kind, Error *err);

/* Makes up to `count` decoders in parallel, and returns how many; `err` says why it made no more. `kind` must
 * outlive them. */
int video_pool_fill(int device, const VideoKind *kind, int count, Error *err);

/* Destroys the device's decoders of one kind. */
void video_pool_drop(int device, const VideoKind *kind);

/* The functions of the driver's libnvcuvid, which is loaded at run time. */
typedef struct {
    tcuvidGetDecoderCaps *cuvidGetDecoderCaps;
    tcuvidCreateDecoder *cuvidCreateDecoder;
    tcuvidDestroyDecoder *cuvidDestroyDecoder;
    tcuvidReconfigureDecoder *cuvidReconfigureDecoder;
    tcuvidDecodePicture *cuvidDecodePicture;
    tcuvidGetDecodeStatus *cuvidGetDecodeStatus;
    tcuvidMapVideoFrame64 *cuvidMapVideoFrame64;
    tcuvidUnmapVideoFrame64 *cuvidUnmapVideoFrame64;
    tcuvidCreateVideoParser *cuvidCreateVideoParser;
    tcuvidParseVideoData *cuvidParseVideoData;
    tcuvidDestroyVideoParser *cuvidDestroyVideoParser;
} VideoApi;

typedef struct {
    const VideoApi *api;
    CUvideodecoder handle;
    int surface_count;
    int width, height; /* of the frames that it maps */
} VideoDecoder;

static inline bool video_decoder_fits(const VideoDecoder *decoder, VideoFormat format)
{
    return decoder->width == format.width && decoder->height == format.height;
}

/* Waits for its turn, so a thread may hold only one. NULL if the device has none for this format. */
VideoDecoder *video_pool_borrow(int device, VideoFormat format);
void video_pool_give_back(VideoDecoder *decoder);
#endif

#endif
