/* PNG out: either back end writes whole IDAT chunks, and the host puts the other chunks around them. */
#ifndef KERNELS_CODECS_PNG_ENCODE_H
#define KERNELS_CODECS_PNG_ENCODE_H

#include "kernels/codecs/png/stream.h"
#include "kernels/program/builder.h"

typedef struct {
    PngRows rows;
    size_t head_bytes; /* room before the chunks; a multiple of 16 */
    bool is_indexed;   /* the node's `other` is then the Colormap */
} PngChunksOut;

/* Appends nodes that do on the GPU what `on_host` would, at the same cost and into a buffer of the same size.
 */
EXTERN_C Status png_plan_encode_on_device(const Node *on_host, Cursor *cursor, Error *err);

#endif
