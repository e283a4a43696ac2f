/* The strips or tiles of a TIFF's page: their size, what they cost, and reading one. */
#ifndef KERNELS_CODECS_TIFF_PIECES_H
#define KERNELS_CODECS_TIFF_PIECES_H

#include "kernels/codecs/tiff/file.h"

/* A strip is a tile as wide as the image. Of a volume's tiles, those that hold the wanted slice count. */
typedef struct {
    uint32_t width, height, count;
    size_t row_bytes, bytes; /* unpacked */
} Tiling;

/* The picture's shape must be set. */
Tiling tiff_tiling(const TiffFile *file);

/* Refuses pieces that lie outside the file, or whose size or work is out of all proportion to the image.
 * Sets the picture's work_ns and library_bytes to those of reading each piece once. */
Status tiff_pieces_check(const TiffFile *file, Error *err);

/* Unpacks the piece with this corner. `out` has tiling->bytes, and the image takes `rows` of its rows. */
Status tiff_piece_read(TiffFile *file, const Tiling *tiling, int plane, int left, int top, int rows,
                       uint8_t *out, Error *err);

#endif
