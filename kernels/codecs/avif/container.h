/* The boxes of an AVIF file (ISO/IEC 23008-12, and "AV1 Image File Format" 1.1) up to its items' data. */
#ifndef KERNELS_CODECS_AVIF_CONTAINER_H
#define KERNELS_CODECS_AVIF_CONTAINER_H

#include "kernels/codecs/avif/frame.h"

/* An item's ID is one more. Their data lie in the opposite order, so that a browser has alpha before colour.
 */
enum { ITEM_COLOUR, ITEM_ALPHA, ITEM_EXIF, ITEM_COUNT };

enum { AVIF_HEAD_MAX_BYTES = 1024 }; /* without the profile */

typedef struct {
    const Frame *frames;           /* of the first two items */
    size_t item_bytes[ITEM_COUNT]; /* 0 for one that is absent */
    Bytes profile;                 /* empty for sRGB */
} AvifItems;

/* Writes the boxes so that they end at `data`, and returns their size. `start` is where their room begins. */
size_t avif_head_write(const AvifItems *items, uint8_t *start, uint8_t *data);

#endif
