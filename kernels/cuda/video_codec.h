/* What a format tells the video decoders about its codec. For C alone: the driver's headers clash with
 * CUDA's.
 */
#ifndef KERNELS_CUDA_VIDEO_CODEC_H
#define KERNELS_CUDA_VIDEO_CODEC_H

#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_nvcuvid.h> /* needs the one before */

#include "kernels/core/image.h"
#include "kernels/cuda/video_format.h"

struct VideoCodec {
    const char *name;
    cudaVideoCodec id;
    bool has_status; /* cuvidGetDecodeStatus supports it */
    /* Whether the driver's parser read a lone intra picture of this format. Clears its references to others.
     */
    VideoFault (*check_picture)(VideoFormat format, CUVIDPICPARAMS *params);
    /* A mid-grey picture that also resets whatever the hardware keeps, in blank_room_bytes(). */
    size_t (*write_blank)(VideoFormat format, uint8_t *packet);

    /* For the test at start-up. Each seed gives another picture, of at most a byte a pixel; 0 on failure. */
    size_t (*write_pattern)(VideoFormat format, int seed, uint8_t *packet);
    /* Whether the host's library decodes the packet to these planes, which lie in host memory. */
    bool (*decodes_to)(VideoFormat format, Bytes packet, VideoPlanes planes);
};

/* `host` has luma, Cb and Cr apart, with strides in bytes and deep samples at the bottom of two bytes. */
static inline bool video_planes_equal(VideoFormat format, VideoPlanes planes, const uint8_t *const host[3],
                                      const int strides[3])
{
    for (int plane = 0; plane < 3; plane++) {
        int shift = plane > 0;
        for (int y = 0; y < format.height >> shift; y++) {
            const uint8_t *ours = (plane ? planes.chroma : planes.luma) + planes.stride * y;
            const uint8_t *theirs = host[plane] + (size_t)strides[plane] * y;
            for (int x = 0, at = plane / 2; x < format.width >> shift; x++, at += 1 + shift)
                if (format.bits > 8
                        ? ((const uint16_t *)ours)[at] >> (16 - format.bits) != ((const uint16_t *)theirs)[x]
                        : ours[at] != theirs[x])
                    return false;
        }
    }
    return true;
}

#endif
