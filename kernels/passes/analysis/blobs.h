/* What both back ends agree on about blobs: which of them count, the order, and the result's layout. */
#ifndef KERNELS_PASSES_ANALYSIS_BLOBS_H
#define KERNELS_PASSES_ANALYSIS_BLOBS_H

#include "kernels/passes/morphology/runs.h"
#include "kernels/program/builder.h"

/* Sums of x * x, x * y and y * y over a blob's pixels; below 2^64 even on the largest image. */
enum { BLOB_XX, BLOB_XY, BLOB_YY, BLOB_SQUARES };
typedef struct {
    unsigned long long sums[BLOB_SQUARES];
} BlobSquares;

typedef struct {
    unsigned long long sum_x, sum_y; /* the type that CUDA's atomics take */
    uint32_t area;
    uint32_t left, top, right, bottom; /* all inside the blob's box */
    uint32_t zero;                     /* in place of padding, so that results compare as bytes */
    BlobSquares squares;
} Blob;

/* Which blobs count, and how many of them are listed. */
typedef struct {
    int min_area, limit;
    int max_area; /* 0 for any */
} BlobChoice;

PIXEL_FN bool blob_is_chosen(const BlobChoice *choice, uint32_t area)
{
    return area >= (uint32_t)choice->min_area && (!choice->max_area || area <= (uint32_t)choice->max_area);
}

/* A result is this, then blobs_listed_most() Blobs, of which those past `listed` are zero. */
typedef struct {
    uint32_t count, listed;
} BlobTotals;

/* Blobs are listed by falling key: largest first, and equals in the reading order of their first pixels.
 * `root` is any number that rises with that order. */
PIXEL_FN uint64_t blob_key(uint32_t area, int root)
{
    return (uint64_t)area << 32 | (uint32_t)(INT32_MAX - root);
}

PIXEL_FN int blob_key_root(uint64_t key)
{
    return INT32_MAX - (int)(uint32_t)key;
}

/* A blob with no run measured yet. */
PIXEL_FN Blob blob_from_key(uint64_t key)
{
    Blob blob = {0, 0, (uint32_t)(key >> 32), IMAGE_MAX_SIDE, IMAGE_MAX_SIDE, 0, 0, 0};
    return blob;
}

/* first + ... + last, which is below 65535^2 / 2. */
PIXEL_FN uint32_t blob_run_sum(uint32_t first, uint32_t last)
{
    return (first + last) * (last - first + 1) / 2;
}

/* With n pixels, the squares of 0 to n - 1 add up to n (n - 1) (2 n - 1) / 6. */
PIXEL_FN BlobSquares blob_run_squares(uint64_t first, uint64_t last, uint64_t y)
{
    uint64_t n = last - first + 1;
    BlobSquares squares = {{n * first * last + n * (n - 1) * (2 * n - 1) / 6,
                            y * blob_run_sum((uint32_t)first, (uint32_t)last), n * y * y}};
    return squares;
}

/* The pixels of a 2x2 square all touch, so each square starts at most one blob. */
PIXEL_FN size_t blobs_most(Shape shape)
{
    return (size_t)div_up(shape.width, 2) * div_up(shape.height, 2);
}

PIXEL_FN size_t blobs_listed_most(Shape shape, int limit)
{
    return blobs_most(shape) < (size_t)limit ? blobs_most(shape) : (size_t)limit;
}

/* About 6 bytes a pixel on the CPU and 6.4 on the device. */
PIXEL_FN size_t blobs_scratch_bytes(Shape shape, int limit)
{
    size_t cpu = runs_host_bytes(shape), device = 16 + 9 * blobs_most(shape) + runs_device_bytes(shape);
    return max_size(cpu, device) + sizeof(uint64_t) * blobs_listed_most(shape, limit);
}

DECLARE_KERNEL(blobs);

EXTERN_C Status blobs_append(Cursor *cursor, BlobChoice choice, Error *err);

#endif
