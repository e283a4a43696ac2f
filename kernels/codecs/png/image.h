/* The pixels of one PNG image: a file's default one, or a frame. */
#ifndef KERNELS_CODECS_PNG_IMAGE_H
#define KERNELS_CODECS_PNG_IMAGE_H

#include "kernels/codecs/png/chunks.h"

/* Sets the picture's shape, buffer and cost. */
Status png_image_describe(Picture *picture, const PngChunks *png, Error *err);

Status png_image_decode(Picture *picture, const PngChunks *png, Error *err);

#endif
