/* The sequential JPEG decoder on the device. It finds where each block starts, and then a thread decodes and
 * transforms each, so that no coefficient is ever in global memory. */
#ifndef KERNELS_CODECS_JPEG_DECODE_CUH
#define KERNELS_CODECS_JPEG_DECODE_CUH

#include "kernels/codecs/jpeg/blocks.h"
#include "kernels/codecs/jpeg/planes.h"
#include "kernels/core/arena.h"
#include "kernels/cuda/launch.cuh"

struct WindowPost;

/* The decoder's buffers on the device. */
struct JpegJob {
    int windows;
    ScanLookups *lookups;
    uint32_t *value_entries;
    uint32_t *tickets;
    WindowPost *posts;
    uint32_t *words; /* each window unstuffed, and then room for a block to be read past the last */
    uint32_t word_count;
    BlockNote *notes;
    int16_t *dc_offsets; /* for each block: what to add to its note's DC */
};

JpegJob cuda_jpeg_lay_out(const JpegScan *scan, Arena *arena);

/* `data` is the scan's, padded to whole words. Both set *is_irregular, in pinned memory, if the pixels will
 * be wrong. */
void cuda_jpeg_find_blocks(const JpegJob *job, const JpegScan *scan, const uint32_t *data,
                           uint32_t *is_irregular, Stream *stream);
void cuda_jpeg_decode_blocks(const JpegJob *job, const JpegScan *scan, const JpegPlanes &planes,
                             uint32_t *is_irregular, Stream *stream);

#endif
