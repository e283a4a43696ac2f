/* JPEG out. A GPU writes the file from its Huffman tables on, and the host puts the rest before that. */
#ifndef KERNELS_CODECS_JPEG_ENCODE_H
#define KERNELS_CODECS_JPEG_ENCODE_H

#include "kernels/codecs/jpeg/frame.h"
#include "kernels/program/builder.h"

typedef struct {
    JpegFrame frame;
    Metadata metadata;
    bool is_progressive;
    bool fits_codes; /* on the host; a GPU always fits the Huffman tables to the image */
} JpegOut;

/* A DeviceRoute. For a progressive file the GPU only transforms, and `on_host` then reads the frame's blocks
 * in the order of a baseline scan. Each has 64 quantised coefficients of 16 bits, row by row. */
EXTERN_C Status jpeg_plan_encode_on_device(const Node *on_host, Cursor *cursor, Error *err);

#endif
