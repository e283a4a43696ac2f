/* The small PNG of effort=best: the shortest of three encodings. */
#ifndef KERNELS_CODECS_PNG_SQUEEZE_H
#define KERNELS_CODECS_PNG_SQUEEZE_H

#include "kernels/codecs/png/stream.h"
#include "kernels/program/node.h"

Cost png_squeeze_cost(PngRows rows);

/* Replaces the image's IDAT chunks, which take `*size` bytes, if it finds a shorter form of them. */
Status png_squeeze(const Image *image, PngRows rows, bool is_indexed, const Cancel *cancel, uint8_t *chunks,
                   size_t *size, Error *err);

#endif
