/* The PNG encoder on the device: four launches, with no wait for the host between them. */
#ifndef KERNELS_CODECS_PNG_ENCODE_CUH
#define KERNELS_CODECS_PNG_ENCODE_CUH

#include "kernels/codecs/png/huffman.h"
#include "kernels/codecs/png/period.h"
#include "kernels/core/arena.h"
#include "kernels/cuda/launch.cuh"

enum { GROUP_CHUNK_BYTES = GROUP_BYTES + GROUP_OVERHEAD_BYTES };

struct PngGroup {
    GroupCode code;
    uint32_t starts[GROUP_SEGMENTS + 1]; /* see code_place_segments() */
    uint32_t arrivals;
    uint32_t adler_sum, adler_weighted; /* of its bytes, and of each times the bytes from it to the end */
};

/* The encoder's buffers on the device. */
struct PngJob {
    PngRows rows;
    uint8_t *packed_mask;
    uint8_t *stream;
    Tokens *tokens; /* for each piece */
    Match *matches; /* for each pair of bytes */
    Cell *cells;
    uint16_t *counts; /* SYMBOLS for each segment */
    PngGroup *groups;
    uint8_t *chunks; /* one every GROUP_CHUNK_BYTES */
};

PngJob cuda_png_lay_out(PngRows rows, Arena *arena);

/* In this order. The first also resets the groups. */
void cuda_png_filter(const PngJob *job, const Image *image, const Colormap *map, Stream *stream);
void cuda_png_tokenise(const PngJob *job, Stream *stream);
void cuda_png_emit(const PngJob *job, Stream *stream);

/* Adds the checksums and writes the chunks and their total size to pinned host memory. A kernel does the
 * copying because only the device knows the size. */
void cuda_png_deliver(const PngJob *job, uint8_t *out, size_t *out_bytes, Stream *stream);

#endif
