/* Appends bits to a deflate stream, lowest first. Each back end has its own writer with the same interface:
 * `count` is the position modulo at least 8, and bits_put() takes at least 32 bits. */
#ifndef KERNELS_CODECS_PNG_BIT_WRITER_H
#define KERNELS_CODECS_PNG_BIT_WRITER_H

#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
#include "kernels/cuda/launch.cuh"

#define EMIT_FN static __device__ __forceinline__

/* Writes into zeroed shared memory; its first and last words are its neighbours' too. */
struct BitWriter {
    uint32_t *next;
    uint32_t pending;
    int count; /* below 32 between calls */
};

EMIT_FN void bits_put(BitWriter *writer, uint32_t value, int count)
{
    writer->pending |= value << writer->count;
    if (writer->count + count >= 32) {
        atomicOr(writer->next++, writer->pending);
        writer->pending = __funnelshift_l(value, 0, writer->count);
    }
    writer->count = (writer->count + count) & 31;
}
#else
#include "kernels/cpu/vector.h"

#define EMIT_FN ALWAYS_INLINE

typedef struct {
    uint8_t *next;
    uint64_t pending;
    int count; /* below 8 between calls */
} BitWriter;

/* Takes up to 56 bits. Stores eight bytes every time, which is cheaper than asking how many are ready.
 * Little-endian. */
EMIT_FN void bits_put(BitWriter *writer, uint64_t value, int count)
{
    writer->pending |= value << writer->count;
    writer->count += count;
    memcpy(writer->next, &writer->pending, sizeof writer->pending);
    writer->next += writer->count >> 3;
    writer->pending >>= writer->count & ~7;
    writer->count &= 7;
}
#endif

#endif
