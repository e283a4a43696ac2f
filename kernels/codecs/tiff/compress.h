/* Codes a page's rows as one strip, with libtiff's codecs. */
#ifndef KERNELS_CODECS_TIFF_COMPRESS_H
#define KERNELS_CODECS_TIFF_COMPRESS_H

#include "kernels/program/node.h"

/* Whether the image is one channel of 0 and 255. */
bool tiff_is_bilevel(const Image *image);

size_t tiff_compressed_bound(Shape shape);
Cost tiff_compress_cost(Shape shape);

/* `compression` is Group 4, in which white is 0, or Adobe's deflate, of integers after horizontal
 * differencing. `out` has room for tiff_compressed_bound(). */
Status tiff_compress(const Image *image, uint16_t compression, const Cancel *cancel, uint8_t *out,
                     size_t *size, Error *err);

#endif
