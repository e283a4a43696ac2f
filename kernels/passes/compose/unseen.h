/* Makes every pixel of alpha 0 black, at either depth. */
#ifndef KERNELS_PASSES_COMPOSE_UNSEEN_H
#define KERNELS_PASSES_COMPOSE_UNSEEN_H

#include "kernels/program/builder.h"

/* A pixel with alpha has 2, 4 or 8 bytes, so a little-endian word holds whole pixels, each with its alpha in
 * its top bits. */
typedef struct {
    int pixel_bits;
    uint64_t pixel_mask, alpha_mask; /* of a word's first pixel */
} Unseen;

PIXEL_FN int unseen_words(Shape shape)
{
    return div_up(shape_row_bytes(shape), sizeof(uint64_t));
}

PIXEL_FN uint64_t unseen_cleared(uint64_t word, Unseen unseen)
{
    uint64_t kept = 0;
    for (int shift = 0; shift < 64; shift += unseen.pixel_bits)
        kept |= word & unseen.alpha_mask << shift ? unseen.pixel_mask << shift : 0;
    return word & kept;
}

PIXEL_FN void unseen_at(const NodeIo *io, const Unseen *unseen, int word, int y)
{
    ((uint64_t *)image_row(&io->dst, y))[word] =
        unseen_cleared(((const uint64_t *)image_row(&io->src, y))[word], *unseen);
}

DECLARE_KERNEL(unseen);

/* Does nothing to an image without alpha. */
EXTERN_C Status unseen_append(Cursor *cursor, Error *err);

#endif
