/* The chunks around the IDAT chunks. */
#ifndef KERNELS_CODECS_PNG_FRAME_H
#define KERNELS_CODECS_PNG_FRAME_H

#include "kernels/codecs/codec.h"
#include "kernels/passes/palette/colormap.h"

enum { PNG_TAIL_BYTES = 12 };

typedef struct {
    Shape shape;
    int bit_depth;
    bool is_indexed;
    Metadata metadata;
} PngFrame;

/* The room that png_frame() needs before the IDAT chunks; a multiple of 16. */
size_t png_head_bytes(const PngFrame *frame);

/* Returns the whole file. `map` is NULL unless the frame is indexed. */
Bytes png_frame(uint8_t *idat, size_t idat_bytes, const PngFrame *frame, const Colormap *map);

#endif
