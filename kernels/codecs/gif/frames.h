/* A GIF's frames, one after another. giflib reads the blocks. */
#ifndef KERNELS_CODECS_GIF_FRAMES_H
#define KERNELS_CODECS_GIF_FRAMES_H

#include <gif_lib.h>

#include "kernels/codecs/canvas.h"
#include "kernels/codecs/samples.h"

typedef struct {
    GifFileType *gif; /* gif->Image is the present frame's place on the canvas */
    const Picture *picture;
    Bytes rest;
    bool ran_out;
    GraphicsControlBlock control; /* the present frame's transparent index, disposal and delay */
    int plays;                    /* by the last loop extension so far; 0 for ever */
} GifFrames;

/* `frames` must stay where it is until it is closed, which is safe after a failure too. */
Status gif_frames_open(GifFrames *frames, const Picture *picture, Error *err);
void gif_frames_close(GifFrames *frames);

/* Reads up to the next frame's pixels, and fails if there is none. The caller then draws or skips them. */
Status gif_frames_next(GifFrames *frames, Error *err);

CanvasFrame gif_frame_place(const GifFrames *frames);

/* The transparent entry is all zeros. */
Status gif_frame_palette(const GifFrames *frames, Palette *palette, Error *err);

/* Draws the frame over an RGBA canvas, cut to its size, and leaves it as it is under transparent pixels. */
Status gif_frame_draw(GifFrames *frames, const Image *canvas, Error *err);
Status gif_frame_skip(GifFrames *frames, Error *err);

#endif
