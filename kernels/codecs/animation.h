/* What lasts from one frame's program to the next when every frame of a file is worked on. */
#ifndef KERNELS_CODECS_ANIMATION_H
#define KERNELS_CODECS_ANIMATION_H

#include "kernels/core/image.h"

enum { ANIMATION_MAX_FRAMES = 1000 };

/* How far a walk along a file's chain of pages has come. */
typedef struct {
    int count; /* 0 until they have been counted */
    int page;
    uint64_t offset;
} PagePlace;

/* The reading side: a decoder's canvas and its place in the file. */
typedef struct {
    void *state; /* NULL before the first decode, and for pages that stand alone */
    void (*close)(void *state);
    int delay_ms; /* of the frame that was decoded last */
    int plays;    /* 0 for ever */
    PagePlace place;
} FrameReader;

/* The writing side: an encoder, and the file so far. */
typedef struct {
    void *state;
    void (*close)(void *state);
    FrameReader reader;
    int index, count;  /* the present frame, from 0; `count` is 0 for a single image */
    int written;       /* the frames in the finished file */
    Shape first_shape; /* of the result; zeroed until that has been planned */
    size_t room_bytes; /* for the whole file; 0 until every frame has been planned */
} FrameWriter;

#endif
