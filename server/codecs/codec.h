/* Reading image files on the host: every format behind one probe and one decode. Thread-safe. */
#ifndef SERVER_CODECS_CODEC_H
#define SERVER_CODECS_CODEC_H

#include "kernels/error.h"
#include "kernels/raster.h"

typedef struct Codec Codec;

typedef struct {
    size_t max_pixels;
    bool allow_bands; /* take a TIFF of up to IMAGE_MAX_BANDS bands as it is, for a step-less /v1/stats */
    bool allow_filtered_rows; /* the raster may come out is_png_filtered */
} DecodeLimits;

typedef struct {
    Bytes profile;       /* RGB or grey ICC; empty if there is none */
    double dpi_x, dpi_y; /* of the upright image; 0 if unknown */
} Metadata;

typedef struct {
    const Codec *codec;
    const char *decoder; /* for X-Timing; static */
    bool is_jpeg;
    Bytes file;
    DecodeLimits limits;
    /* The probe gives `shape` and `orientation`; the decode gives the rest, and may lower the channel
     * count (a palette or an alpha channel that turns out to be unused) or change how it is oriented,
     * but never the upright width and height. */
    Raster raster;
    size_t buffer_bytes; /* what the decode needs; 0 when the rows are used where they lie in `file` */
    Metadata metadata;   /* complete after the probe; freed by picture_release() */
    Bytes ink_profile;   /* a CMYK profile, which the decode applies */
} Picture;

/* The most that buffer_bytes can be: four bytes a pixel, under 32 more a row, and 16 rows of PNG scratch. */
static inline size_t picture_max_buffer_bytes(size_t max_pixels)
{
    return 4 * max_pixels + (size_t)(32 + 16 * 4) * IMAGE_MAX_SIDE;
}

/* Recognises the format by content and reads only headers. `picture` borrows `file`. */
Status picture_probe(Bytes file, const DecodeLimits *limits, Picture *picture, Error *err);

/* `buffer` is buffer_bytes long, 16-byte aligned and dirty. raster.data then points into it or `file`.
 * Call it even when buffer_bytes is 0. */
Status picture_decode(Picture *picture, uint8_t *buffer, Error *err);

/* Safe after a failed probe, and on a zeroed Picture. */
void picture_release(Picture *picture);

#endif
