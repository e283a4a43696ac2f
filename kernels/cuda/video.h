/* Intra pictures through the GPU's video decoders (NVDEC). A format describes its pictures as a VideoJob,
 * whose node borrows one pooled decoder and, unlike any other, blocks while that works.
 *
 * A damaged picture may leave part of a surface unwritten. So a job first decodes a blank picture of its own
 * size into every surface, under a new parser, and nothing of an earlier job remains where it reads. */
#ifndef KERNELS_CUDA_VIDEO_H
#define KERNELS_CUDA_VIDEO_H

#include "kernels/cuda/video_format.h"
#include "kernels/program/program.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The first member of the parameters of a node with kernel_video. If the node declines the file, its
 * Report.found holds the VideoFault, the driver's code or a count, and the picture (-1 for the blank). */
typedef struct VideoJob VideoJob;
struct VideoJob {
    VideoFormat format;
    int picture_count;   /* with none, place() gets every surface as the blank picture leaves it */
    size_t packet_bytes; /* the room that any of its pictures needs, and at least blank_room_bytes() */
    size_t (*write_picture)(const VideoJob *job, int index,
                            uint8_t *packet); /* its size; 0 declines the job */
    /* Enqueues the work that reads the planes, which are on the device. Called for each picture in order. */
    void (*place)(const VideoJob *job, int index, VideoPlanes planes, const NodeIo *io, Stream *stream);
    size_t scratch_bytes; /* for place() */
};

DECLARE_KERNEL(video);

bool video_is_used_by(const Program *program);

const char *video_fault_text(VideoFault fault);

#ifdef __cplusplus
}
#endif
#endif
