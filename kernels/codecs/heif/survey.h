/* Finds every coded picture behind a HEIF image, and holds their real sizes and their total work to the
 * limits before any decoder runs. */
#ifndef KERNELS_CODECS_HEIF_SURVEY_H
#define KERNELS_CODECS_HEIF_SURVEY_H

#include "kernels/codecs/heif/container.h"
#include "kernels/codecs/heif/hevc.h"
#include "kernels/codecs/heif/track.h"

/* Encoders pad a picture to whole blocks, of at most this side. */
enum { HEIF_MAX_PADDING = 128 };

/* An image's colour, or its alpha. One that is not cut into tiles is a grid of one. */
typedef struct {
    int width, height;
    int columns, rows, tile_width, tile_height;
    size_t first_tile; /* in HeifSurvey.tiles or .av1_tiles, where the rest follow row by row */
    /* If each tile of the colour brings its own alpha: their grid. One that brings none is opaque. */
    const HeifItem *tiles_of;
} HeifGrid;

typedef struct {
    const HeifItem *item;
    Bytes data;
    int width, height;
} Av1Picture;

typedef struct {
    HeifFile file;
    HeifGrid colour, alpha; /* of the primary image; alpha.width is 0 if it has none */
    bool is_composed;       /* takes more than placing equal tiles: an overlay, for example */
    HevcPicture *tiles;
    Av1Picture *av1_tiles;
    size_t tile_count, av1_count;
    HeifTrack track, alpha_track; /* of an AVIF sequence; their sample_count is 0 if there is none */
    bool reads_track;             /* instead of the primary image */
    size_t image_count, coded_pixels, coded_bytes;
    size_t largest_pixels; /* of one coded picture, with the padding that it may have */
} HeifSurvey;

/* Release the survey even if this fails. */
Status heif_survey(HeifSurvey *survey, Picture *picture, Error *err);
void heif_survey_release(HeifSurvey *survey);

#endif
