/* filterd's own encoder of a VP8 key frame, which holds the colour of a lossy WebP. One node takes a picture
 * through these steps, whose arithmetic both back ends share:
 *
 *   changes.h     in an animation, finds what differs from the frame before
 *   planes.h      makes luma, chroma and alpha
 *   sharpen.h     with effort=best, mends what halved chroma does to coloured edges
 *   survey.h      gathers the macroblocks, and sorts them by their detail
 *   sweep.h       chooses their modes and levels
 *   partitions.h  fits the chances and codes the symbols */
#ifndef KERNELS_CODECS_WEBP_LOSSY_FRAME_H
#define KERNELS_CODECS_WEBP_LOSSY_FRAME_H

#include "kernels/codecs/encode.h"
#include "kernels/codecs/webp/lossy/job.h"

enum { VP8_SCRATCH_BYTES_PER_PIXEL = 14 }; /* on a GPU; the host takes 6 */

/* `previous` is the frame before as RGBA, or 0 for a still. The cursor's buffer, in host memory, is then for
 * vp8_result(); it has `spare_bytes` more room than that needs. */
Status vp8_plan(const EncodeOptions *options, BufferId previous, size_t spare_bytes, Cursor *cursor,
                Vp8Params *params, Error *err);

typedef struct {
    Region region;     /* the pixels that it holds */
    bool must_replace; /* the frame before would show through it */
    Image alpha;       /* of the region; no pixels if the picture has none */
    uint8_t head[FRAME_HEADER_BYTES];
    Bytes partitions; /* they follow the head, and their size is even */
} Vp8Result;

/* For a frame of an animation. It is then transparent, and may be left out. */
bool vp8_is_unchanged(const uint8_t *output);

/* False if the picture has more detail than the format or the room can hold. */
bool vp8_result(const Vp8Params *params, uint8_t *output, Vp8Result *result);

/* The node's work. Tests call it themselves, to see the job's planes. */
void vp8_code_on_host(const NodeIo *io, Vp8Job *job);

EXTERN_C Status vp8_plan_on_device(const Node *on_host, Cursor *cursor, Error *err);

#endif
