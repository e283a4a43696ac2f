/* Appends bits to a deflate stream, lowest first. */
#ifndef KERNELS_CODECS_PNG_BIT_WRITER_H
#define KERNELS_CODECS_PNG_BIT_WRITER_H

#include <stdint.h>
#include <string.h>

#include "kernels/cpu/vector.h"

typedef struct {
    uint8_t *next;
    uint64_t pending;
    int count; /* below 8 between calls */
} BitWriter;

/* Takes up to 56 bits. Stores eight bytes every time, which is cheaper than asking how many are ready.
 * Little-endian. */
ALWAYS_INLINE void bits_put(BitWriter *writer, uint64_t value, int count)
{
    writer->pending |= value << writer->count;
    writer->count += count;
    memcpy(writer->next, &writer->pending, sizeof writer->pending);
    writer->next += writer->count >> 3;
    writer->pending >>= writer->count & ~7;
    writer->count &= 7;
}

#endif
