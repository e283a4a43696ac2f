/* A TIFF's strips or tiles, interleaved or in planes, read as samples. */
#ifndef KERNELS_CODECS_TIFF_SAMPLES_H
#define KERNELS_CODECS_TIFF_SAMPLES_H

#include "kernels/codecs/tiff/file.h"

typedef struct {
    uint16_t bits, format; /* format: one of SAMPLEFORMAT_* */
    uint16_t count;        /* in each pixel */
    bool is_planar;
    bool has_alpha; /* the last sample that is read */
    bool is_index;  /* into a palette, and so not to be scaled */
    double no_data; /* GDAL's value for it, as a sample holds it */
    bool has_no_data;
    bool blanks_non_numbers; /* NaN, infinities and the like are no data too */
} TiffSamples;

bool tiff_samples_supported(const TiffSamples *samples);

/* No real data fills the range of such a type, so the pieces are read twice: first to find the extremes. */
bool tiff_samples_need_measuring(const TiffSamples *samples);

/* Fills `image` with the first of each pixel's samples, as many as it has channels. Integers are
 * scaled from their type's range; floating point and 32-bit colours from the range that a census of
 * them gives, no-data aside. A picture that applies the request's range uses that for the colours. */
Status tiff_samples_read(TiffFile *file, const TiffSamples *samples, const Image *image, Error *err);

#endif
