/* The JPEG decoder on the device: two launches from the file's bytes to coefficients, and one to planes. */
#ifndef KERNELS_CODECS_JPEG_DECODE_CUH
#define KERNELS_CODECS_JPEG_DECODE_CUH

#include "kernels/codecs/jpeg/entropy.h"
#include "kernels/codecs/jpeg/planes.h"
#include "kernels/core/arena.h"
#include "kernels/cuda/launch.cuh"

/* A state is passed across this many windows at most. A scan that has not fallen into step by then, 160 kB
 * on, goes to libjpeg-turbo; that is what bounds the kernel's time. */
enum { SYNC_ROUNDS = 21 };

/* What a window tells those after it. Each word is 0 until it is published. */
struct WindowPost {
    uint64_t rounds[SYNC_ROUNDS]; /* its first and last states and its blocks, as each round left them */
    uint64_t dc;
};

/* The decoder's buffers on the device. */
struct JpegJob {
    int windows;
    uint32_t *file;
    ScanLookups *lookups;
    size_t zeroed_bytes; /* from `tickets` to the end of `coefficients` */
    uint32_t *tickets;
    WindowPost *posts;
    int16_t *dc_offsets; /* for each block: what to add to its first coefficient */
    int16_t *coefficients;
};

JpegJob cuda_jpeg_lay_out(const JpegScan *scan, Arena *arena);

/* The caller points job->file at the scan's data, padded to whole words. Both set *is_irregular, in pinned
 * memory, if the pixels will be wrong. */
void cuda_jpeg_coefficients(const JpegJob *job, const JpegScan *scan, uint32_t *is_irregular, Stream *stream);
void cuda_jpeg_pixels(const JpegJob *job, const JpegScan *scan, const JpegPlanes &planes,
                      uint32_t *is_irregular, Stream *stream);

#endif
