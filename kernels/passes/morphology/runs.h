/* Connected regions as disjoint sets of runs of pixels along rows, for blobs and for filling holes. runs.c
 * finds them on the host, and runs.cuh on a GPU. */
#ifndef KERNELS_PASSES_MORPHOLOGY_RUNS_H
#define KERNELS_PASSES_MORPHOLOGY_RUNS_H

#include "kernels/core/image.h"

/* Foreground pixels also join at their corners; background pixels only along their sides. */
typedef enum { RUNS_FOREGROUND, RUNS_BACKGROUND } RunsOf;

/* Any colour that is not black; alpha plays no part. */
PIXEL_FN bool blob_covers(const uint8_t *pixel, int channels)
{
    return channels < 3 ? pixel[0] : pixel[0] | pixel[1] | pixel[2];
}

/* Below 2^31, so an int numbers them. */
PIXEL_FN size_t blob_runs_most(Shape shape)
{
    return (size_t)div_up(shape.width, 2) * shape.height;
}

/* The device holds the foreground as a bit for each pixel, and cuts runs at the ends of its words. */
enum { BLOB_WORD_PIXELS = 32, BLOB_WORD_RUNS = BLOB_WORD_PIXELS / 2 };

PIXEL_FN size_t blob_words(Shape shape)
{
    return (size_t)div_up(shape.width, BLOB_WORD_PIXELS) * shape.height;
}

/* What each back end's Runs take; both are multiples of 4. */
PIXEL_FN size_t runs_host_bytes(Shape shape)
{
    return 12 * blob_runs_most(shape) + 4 * ((size_t)shape.height + 1) + align_up(shape.width, 4);
}

PIXEL_FN size_t runs_device_bytes(Shape shape)
{
    return (4 + 8 * BLOB_WORD_RUNS) * blob_words(shape);
}

typedef struct {
    uint16_t first, last;
    int parent;     /* never a later run, so a set's root is its first run */
    uint32_t tally; /* on a root, its area; then the caller's to use */
} Run;

typedef struct {
    Run *runs;
    int *row_starts; /* each row's first run, and then the number of runs */
} Runs;

/* On the host, in runs_host_bytes() of `memory`. Leaves every run pointing at its root. */
Runs runs_find(const Image *image, RunsOf of, uint8_t *memory);

#endif
