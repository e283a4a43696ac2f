/* The alpha plane of a lossy WebP whose colour the GPU decodes. libwebp reads an ALPH chunk only beside a
 * frame, so it is given a blank one, which takes it little time. */
#ifndef KERNELS_CODECS_WEBP_ALPHA_H
#define KERNELS_CODECS_WEBP_ALPHA_H

#include "kernels/codecs/format.h"

typedef struct {
    Bytes chunk;        /* with its header and padding */
    size_t blank_bytes; /* the room for a blank VP8 chunk; the next writes one, and returns its size */
    size_t (*write_blank)(Shape shape, uint8_t *chunk);
} WebpAlpha;

/* Makes the plane the cursor's image, and moves its share of picture->work_ns to that node. */
Status webp_plan_alpha(Picture *picture, const WebpAlpha *alpha, Cursor *cursor, Error *err);

#endif
