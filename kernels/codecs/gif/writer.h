/* Writes a GIF's blocks to memory, through giflib. */
#ifndef KERNELS_CODECS_GIF_WRITER_H
#define KERNELS_CODECS_GIF_WRITER_H

#include <gif_lib.h>
#include <stdio.h>

#include "kernels/passes/palette/colormap.h"
#include "kernels/program/node.h"

typedef struct {
    int plays; /* 0 for ever */
    int frame_count;
    /* These start as zeros. */
    GifFileType *gif;
    FILE *stream;
    char *data;
    size_t size;
} GifWriter;

typedef struct {
    Image indices; /* of the whole canvas */
    Colormap map;  /* only its first colour may be transparent */
    Region region; /* the part that is written */
    int delay_cs;
    bool is_cleared; /* the region becomes transparent before the next frame */
} GifFrame;

/* What one frame can add to a file. */
size_t gif_frame_bound(Shape shape);
double gif_frame_work_ns(Shape shape);

Status gif_writer_add(GifWriter *writer, const GifFrame *frame, const Cancel *cancel, Error *err);

/* Ends the file, and makes it the node's output. */
Status gif_writer_deliver(GifWriter *writer, const NodeIo *io, Error *err);

void gif_writer_release(GifWriter *writer);

#endif
