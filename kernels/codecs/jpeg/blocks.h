/* Decodes one block of a sequential scan, given a note of where it starts. */
#ifndef KERNELS_CODECS_JPEG_BLOCKS_H
#define KERNELS_CODECS_JPEG_BLOCKS_H

#include "kernels/codecs/jpeg/lookups.h"

enum {
    MAX_BLOCK_BITS = JPEG_BLOCK_SAMPLES * (16 + 11),
    MAX_BLOCK_WORDS = MAX_BLOCK_BITS / 32 + 2, /* that decode_block() reads */
    LAST_VALUE_OFFSET = (JPEG_BLOCK_SAMPLES - 1) * sizeof(int16_t),
};

typedef struct __attribute__((aligned(8))) {
    uint32_t word; /* of the unstuffed scan, in which the first AC symbol starts */
    uint16_t bit;
    int16_t dc; /* the sum since the start of its piece of the scan, or since a restart within that */
} BlockNote;

PIXEL_FN uint32_t add_byte(uint32_t sum, uint32_t word, int byte)
{
#ifdef __CUDA_ARCH__
    return __dp4a(word, 1u << 8 * byte, sum);
#else
    return sum + (word >> 8 * byte & 255);
#endif
}

/* Stores the AC coefficients among the zeros of `values`, in the file's order
 * (F.2.2.2). False if a symbol is invalid or passes the block's end. */
PIXEL_FN bool decode_block(const uint32_t *entries, const uint32_t *words, BlockNote note, int16_t *values)
{
    uint32_t at = note.bit, offset = 0, entry;
    do {
        const uint32_t *pair = words + (note.word + at / 32);
        uint32_t bits = shift_in(pair[0], pair[1], at);
        entry = entries[symbol_index(bits)];
        at = add_byte(at, entry, 0);
        offset = add_byte(offset, entry, 1);
        *(int16_t *)((uint8_t *)values + (offset & LAST_VALUE_OFFSET)) =
            (int16_t)symbol_value(bits, entry, entry >> 16);
    } while (offset < LAST_VALUE_OFFSET);
    return offset == LAST_VALUE_OFFSET || (entry >> 8 & 255) == END_OF_BLOCK_MOVE;
}

#endif
