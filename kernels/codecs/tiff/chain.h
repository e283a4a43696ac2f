/* A TIFF's directories as they lie in the file, read without libtiff. */
#ifndef KERNELS_CODECS_TIFF_CHAIN_H
#define KERNELS_CODECS_TIFF_CHAIN_H

#include "kernels/codecs/format.h"

/* Counts the pages into picture->frames, and finds the directory of the one that the options ask for, or of
 * the last if there are fewer. Overviews and masks are no pages. A broken or circular chain only ends the
 * count, unless a cut has taken a page that is wanted. With a frame reader, each walk goes on from the one
 * before. */
Status tiff_find_page(Picture *picture, uint64_t *directory, Error *err);

typedef struct {
    uint64_t count; /* of its values; 0 if there is no such tag */
    Bytes bytes;    /* its values, if each is a byte and they lie inside the file */
} TiffTag;

TiffTag tiff_find_tag(Bytes file, uint64_t directory, int tag);

/* libtiff copies every tag of each page that it opens, and a thousand pages may share megabytes of profile or
 * XMP. If `copy` is of the directory's entries, this empties the long ones that the pixels do not depend on.
 */
void tiff_hide_long_tags(Bytes file, uint64_t directory, uint64_t copied_from, uint8_t *copy, size_t size);

#endif
