/* An uploaded file, what has been learned about it so far, and the nodes that decode it. */
#ifndef KERNELS_CODECS_SOURCE_H
#define KERNELS_CODECS_SOURCE_H

#include "kernels/codecs/codec.h"
#include "kernels/program/builder.h"

/* Start it zeroed but for `file` and `part_name`. It must stay where it is while a program refers to it. */
typedef struct {
    Bytes file;
    const char *part_name; /* NULL for the main image */
    Picture picture;       /* as probed for the present program; the caller releases it */

    /* Facts, which outlast a program. */
    Report declined; /* why the device left the file to the host, if it did */
    Raster raster;   /* as the host's decoder left it, which the probe can only guess; else zeroed */
    const uint8_t *decoded_at; /* where those rows still lie; the caller clears it with that memory */
    const char *decoder;
    unsigned warnings;
    size_t no_data_pixels;
    Units units;
    bool has_range; /* the decode has looked for the extremes */
    Range range;
} Source;

/* Probes the file and starts `cursor` with the nodes that make it an upright image. */
Status source_plan(Source *source, const DecodeOptions *options, Program *program, Cursor *cursor,
                   Error *err);

#endif
