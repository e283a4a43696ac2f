/* What the video decoders' C code needs from the CUDA runtime. */
#ifndef KERNELS_CUDA_VIDEO_RUNTIME_H
#define KERNELS_CUDA_VIDEO_RUNTIME_H

#include "kernels/cuda/video_format.h"
#include "kernels/program/node.h"

/* Makes the device's context this thread's. */
EXTERN_C void video_use_device(int device);

/* False if a call has failed. `handle` receives the stream's own. */
EXTERN_C bool video_begin(Stream *stream, int *device, void **handle);
EXTERN_C void video_flush(Stream *stream);
EXTERN_C void video_wait(Stream *stream);

/* For start-up: runs a node's function on a stream of its own, and waits. False if a call has failed. */
EXTERN_C bool video_run_alone(const Kernel *kernel, const NodeIo *io, const void *params);

/* Packs both planes' rows, `row_bytes` each, at `to`. */
EXTERN_C void video_copy_planes(VideoPlanes planes, int row_bytes, int height, uint8_t *to, Stream *stream);

#endif
