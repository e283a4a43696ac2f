/* The PNG encoder on the device: four launches, with no wait for the host between them. */
#ifndef KERNELS_CODECS_PNG_ENCODE_CUH
#define KERNELS_CODECS_PNG_ENCODE_CUH

#include "kernels/codecs/png/huffman.h"
#include "kernels/codecs/png/period.h"
#include "kernels/core/arena.h"
#include "kernels/cuda/launch.cuh"

enum { GROUP_CHUNK_BYTES = GROUP_BYTES + GROUP_OVERHEAD_BYTES };

/* What a group's segments add up, from zeros. */
struct PngSums {
    uint32_t arrivals;
    uint32_t bytes;                 /* for Adler-32 */
    unsigned long long by_position; /* each byte times its place in the group */
};

struct PngGroup {
    GroupCode code;
    uint32_t starts[GROUP_SEGMENTS + 1]; /* see code_place_segments() */
    PngSums sums;
};

/* Were pieces of only literals listed side by side, all the threads of a warp would write to one bank. */
enum { FULL_PIECE_PADDING = 2, LIST_VECTORS = SEGMENT_PIECES * (PIECE_BYTES + FULL_PIECE_PADDING) / 8 };

struct alignas(128) PngSegment {
    union {
        Match matches[SEGMENT_PIECES * PIECE_PAIRS]; /* while it is searched */
        uint4 symbols[LIST_VECTORS];                 /* see symbols.cuh */
    };
    uint16_t counts[SYMBOLS];
    int vectors; /* of symbols */
};

/* The encoder's buffers on the device. */
struct PngJob {
    PngRows rows;
    uint8_t *packed_mask;
    uint8_t *stream;
    Cell *cells;
    PngSegment *segments;
    PngGroup *groups;
    uint8_t *chunks; /* one every GROUP_CHUNK_BYTES */
};

static __device__ inline uint32_t *payload_words(const PngJob &job, int group)
{
    return (uint32_t *)(job.chunks + (size_t)group * GROUP_CHUNK_BYTES + CHUNK_HEAD_BYTES);
}

PngJob cuda_png_lay_out(PngRows rows, Arena *arena);

/* In this order. The first also resets the groups. */
void cuda_png_filter(const PngJob *job, const Image *image, const Colormap *map, Stream *stream);
void cuda_png_tokenise(const PngJob *job, Stream *stream);
void cuda_png_emit(const PngJob *job, Stream *stream);

/* Adds the checksums and writes the chunks and their total size to pinned host memory. A kernel does the
 * copying because only the device knows the size. */
void cuda_png_deliver(const PngJob *job, uint8_t *out, size_t *out_bytes, Stream *stream);

#endif
