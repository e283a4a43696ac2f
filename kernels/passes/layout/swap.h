/* Exchanges the two bytes of every 16-bit sample, for a format that puts the high one first. */
#ifndef KERNELS_PASSES_LAYOUT_SWAP_H
#define KERNELS_PASSES_LAYOUT_SWAP_H

#include "kernels/program/node.h"

/* Four samples at a time, which may reach into the row's padding. */
PIXEL_FN int swap_words(Shape shape)
{
    return div_up(shape_row_bytes(shape), sizeof(uint64_t));
}

typedef struct {
    int words; /* in a row */
} Swap;

PIXEL_FN void swap_at(const NodeIo *io, const Swap *swap, int word, int y)
{
    (void)swap;
    const uint64_t low_bytes = 0x00ff00ff00ff00ff;
    uint64_t samples = ((const uint64_t *)image_row(&io->src, y))[word];
    ((uint64_t *)image_row(&io->dst, y))[word] = (samples & low_bytes) << 8 | (samples >> 8 & low_bytes);
}

DECLARE_KERNEL(swap);

/* For a decoder on the host. */
EXTERN_C void swap_in_place(const Image *image);

#endif
