/* Which video decoders a GPU gets at the start. video_pool_destroy() ends them. */
#ifndef KERNELS_CODECS_VIDEO_DECODERS_H
#define KERNELS_CODECS_VIDEO_DECODERS_H

#include <stddef.h>

typedef struct {
    size_t device_bytes, host_bytes;
} VideoMemory;

typedef struct {
    int count;
    size_t device_bytes;
    char missing[640]; /* what is left to the host, and why; empty if nothing is */
} VideoPoolInfo;

/* Adds to the pool the decoders that fit in `room`, at most `most_of_a_kind` for each codec, depth and size.
 * A codec keeps none if one of its kinds fails video_trial(). For one thread, while no request runs. */
VideoPoolInfo video_decoders_add(int device, VideoMemory room, int most_of_a_kind);

#endif
