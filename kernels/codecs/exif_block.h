/* The EXIF block of a result: the resolution, the artist and the copyright, as far as `metadata` has them. */
#ifndef KERNELS_CODECS_EXIF_BLOCK_H
#define KERNELS_CODECS_EXIF_BLOCK_H

#include "kernels/codecs/codec.h"

enum { EXIF_BLOCK_MAX_BYTES = 2 * CREDIT_MAX_BYTES + 128 };

typedef struct {
    size_t size; /* 0 if there is nothing to say but 72 dpi */
    uint8_t data[EXIF_BLOCK_MAX_BYTES];
} ExifBlock;

void exif_block_write(const Metadata *metadata, ExifBlock *block);

/* For a format that has its own place for the resolution. */
void exif_block_write_credit(const Metadata *metadata, ExifBlock *block);

#endif
