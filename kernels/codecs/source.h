/* A file, what has been learned about it so far, and the nodes that decode it. */
#ifndef KERNELS_CODECS_SOURCE_H
#define KERNELS_CODECS_SOURCE_H

#include "kernels/codecs/codec.h"
#include "kernels/program/builder.h"

/* Start it zeroed but for `file` and `part_name`. It must stay where it is while a program refers to it. */
typedef struct {
    Bytes file;
    const char *part_name; /* NULL for the main image */
    Picture picture;       /* as probed for the present program; the caller releases it */

    Fact declined, rows;
    bool is_decoded;
    /* As the host's decoder found them, once `rows` is known. */
    Raster raster;
    Range range;
    /* As the last decode left them. */
    const char *decoder;
    unsigned warnings;
    size_t no_data_pixels;
    Units units;
} Source;

/* Probes the file and starts `cursor` with the nodes that make it an upright image. */
Status source_plan(Source *source, const DecodeOptions *options, Program *program, Cursor *cursor,
                   Error *err);

/* Moves a planned source to another frame or page, and says whether its nodes suit that too. */
Status source_turn_to(Source *source, int page, bool *is_alike, Error *err);

/* Whether a later page has another profile than this probed one. A damaged page counts as having one. */
bool source_mixes_profiles(const Picture *first);

#endif
