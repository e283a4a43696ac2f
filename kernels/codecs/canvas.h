/* The canvas that a GIF's or an animated PNG's frames are drawn on. It starts transparent. */
#ifndef KERNELS_CODECS_CANVAS_H
#define KERNELS_CODECS_CANVAS_H

#include "kernels/codecs/format.h"
#include "kernels/core/rgba.h"

/* What becomes of a frame's region before the next is drawn. These are PNG's numbers. */
typedef enum { DISPOSAL_KEEP, DISPOSAL_CLEAR, DISPOSAL_RESTORE } Disposal;

typedef struct {
    Region region; /* it may overhang to the right and below */
    Disposal disposal;
} CanvasFrame;

/* What a probe learns of the canvas from the frames' headers. Start it with the size alone. */
typedef struct {
    int width, height;
    bool is_covered; /* the next frame is drawn over no transparent pixel */
    bool has_alpha, restores;
} CanvasOutline;

void canvas_outline_frame(CanvasOutline *outline, CanvasFrame frame, bool is_opaque);

typedef struct {
    Image image;
    uint8_t *own_pixels; /* unless it lies in the picture's buffer */
    uint8_t *covered;    /* a second canvas, for what lies under a frame that is to be undone */
    CanvasFrame last;
} Canvas;

/* Without a frame reader it lies in the picture's buffer, which must have room for this many channels. */
Status canvas_open(Canvas *canvas, const Picture *picture, int channels, Error *err);
void canvas_close(Canvas *canvas);

/* What canvas_open() and canvas_begin_frame() allocate. */
size_t canvas_library_bytes(const CanvasOutline *outline, const Picture *picture, int channels);

/* Disposes of the frame before. The caller then draws this one. */
Status canvas_begin_frame(Canvas *canvas, const Picture *picture, CanvasFrame frame, Error *err);

#endif
