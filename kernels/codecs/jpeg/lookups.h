/* A sequential scan's Huffman tables, as lookups by the bits that come next. */
#ifndef KERNELS_CODECS_JPEG_LOOKUPS_H
#define KERNELS_CODECS_JPEG_LOOKUPS_H

#include "kernels/codecs/jpeg/scan.h"

/* A step says what one symbol or several do, in fields that leave room to add steps up: the bits that they
 * take, values included; whether the last ends the block; and the coefficients that they pass, an end of
 * block counting as one. A single symbol's step also has the size of its value, which must be masked off
 * before adding. */
enum {
    STEP_BITS = 63,
    STEP_ENDS_BLOCK = 1 << 6,
    STEP_COEFFICIENT = 1 << 7,
    STEP_SIZE = 1 << 12,
    STEP_INVALID = 16 | STEP_ENDS_BLOCK | STEP_COEFFICIENT | 15 * STEP_SIZE,
    /* A sum of steps from a block's start has reached the block's end if it has one of these bits, and has
     * passed it if it is no less than STEPS_OVERFLOW. */
    STEPS_DONE = STEP_ENDS_BLOCK | JPEG_BLOCK_SAMPLES * STEP_COEFFICIENT,
    STEPS_OVERFLOW = (JPEG_BLOCK_SAMPLES + 1) * STEP_COEFFICIENT,
};

/* Decoding a block's values takes fewer instructions with another form of AC step: a byte for its bits, a
 * byte for how far it moves through the 16-bit values, and the mask of its own. These two moves leave the
 * block. Taken modulo the block's size, an end of block stores its 0 in the next value. */
enum { END_OF_BLOCK_MOVE = 2 * (JPEG_BLOCK_SAMPLES + 1), INVALID_MOVE = END_OF_BLOCK_MOVE + 2 };

enum {
    /* A table's lookup of symbols has a step for each prefix of each zone of the code space, in turn. */
    MIDDLE_FIRST_ENTRY = JPEG_MIDDLE_START >> (16 - JPEG_SHORT_BITS),
    LONG_FIRST_ENTRY =
        MIDDLE_FIRST_ENTRY + ((JPEG_LONG_START - JPEG_MIDDLE_START) >> (16 - JPEG_MIDDLE_BITS)),
    SYMBOL_ENTRIES = LONG_FIRST_ENTRY + (1 << 16) - JPEG_LONG_START,
    /* Each AC table then has a lookup of leaps: one step for all the codes that lie within a prefix. */
    LEAP_BITS = 10,
    LEAP_ENTRIES = 1 << LEAP_BITS,
    FIRST_AC_ENTRY = 2 * SYMBOL_ENTRIES,
    FIRST_LEAP_ENTRY = JPEG_TABLES * SYMBOL_ENTRIES,
    LOOKUP_ENTRIES = FIRST_LEAP_ENTRY + 2 * LEAP_ENTRIES,
    VALUE_ENTRIES = FIRST_LEAP_ENTRY - FIRST_AC_ENTRY,
    MAX_MCU_BLOCKS = 6,
};

/* Where the lookups of one block of the MCU begin, and which block follows it. */
typedef struct __attribute__((aligned(16))) {
    uint32_t dc, ac, leaps, next;
} BlockLookups;

typedef struct {
    BlockLookups blocks[MAX_MCU_BLOCKS];
    uint16_t entries[LOOKUP_ENTRIES];
} ScanLookups;

PIXEL_FN BlockLookups block_lookups(const JpegScan *scan, int block_in_mcu)
{
    uint32_t dc = scan->block_tables >> 4 * block_in_mcu & 3,
             ac = scan->block_tables >> (4 * block_in_mcu + 2) & 3;
    BlockLookups lookups = {dc * SYMBOL_ENTRIES, ac * SYMBOL_ENTRIES,
                            FIRST_LEAP_ENTRY + ac % 2 * LEAP_ENTRIES,
                            block_in_mcu + 1 < scan->mcu_blocks ? block_in_mcu + 1u : 0};
    return lookups;
}

PIXEL_FN uint32_t first_value_entry(const JpegScan *scan, int block_in_mcu)
{
    return block_lookups(scan, block_in_mcu).ac - FIRST_AC_ENTRY;
}

/* For the symbol at the top of `bits`. Each zone is finer than the one before, so its own term is the
 * greatest there. */
PIXEL_FN int symbol_index(uint32_t bits)
{
    int middle = (int)(bits >> (32 - JPEG_MIDDLE_BITS)) - (JPEG_MIDDLE_START >> (16 - JPEG_MIDDLE_BITS));
    return max_i32(max_i32((int)(bits >> (32 - JPEG_SHORT_BITS)), middle + MIDDLE_FIRST_ENTRY),
                   (int)(bits >> 16) - JPEG_LONG_START + LONG_FIRST_ENTRY);
}

/* The least 16 bits that have this index. */
PIXEL_FN int symbol_prefix(int index)
{
    if (index >= LONG_FIRST_ENTRY)
        return JPEG_LONG_START + index - LONG_FIRST_ENTRY;
    if (index >= MIDDLE_FIRST_ENTRY)
        return JPEG_MIDDLE_START + ((index - MIDDLE_FIRST_ENTRY) << (16 - JPEG_MIDDLE_BITS));
    return index << (16 - JPEG_SHORT_BITS);
}

/* The symbol at the top of 16 bits. It is invalid if it has no code of up to `max_bits`, or a larger value
 * than 8-bit samples give (F.1.2). */
PIXEL_FN uint32_t symbol_step(const JpegTable *table, bool is_dc, int prefix, int max_bits)
{
    if (prefix >= table->ends[max_bits - 1])
        return STEP_INVALID;
    int i = 0;
    for (int by = 8; by; by /= 2)
        i += prefix >= table->ends[i + by - 1] ? by : 0;
    int symbol = table->symbols[table->firsts[i] + ((prefix - (i ? table->ends[i - 1] : 0)) >> (15 - i))];
    int run = symbol >> 4, size = symbol & 15;
    if (size > 10 + is_dc)
        return STEP_INVALID;
    if (!is_dc && !size && run < 15)
        return (i + 1) | STEP_ENDS_BLOCK | STEP_COEFFICIENT;
    return (i + 1 + size) | (run + 1) * STEP_COEFFICIENT | size * STEP_SIZE;
}

/* Only the last symbol's value may lie beyond the prefix. A leap over no symbol is 0. */
PIXEL_FN uint32_t leap_step(const JpegTable *table, int prefix)
{
    uint32_t leap = 0;
    for (int bits = 0; bits < LEAP_BITS && !(leap & STEP_ENDS_BLOCK); bits = (int)(leap & STEP_BITS)) {
        uint32_t step = symbol_step(table, false, prefix << bits & 0xffff, LEAP_BITS - bits);
        if (step == STEP_INVALID)
            break;
        leap += step % STEP_SIZE;
    }
    return leap;
}

PIXEL_FN uint32_t step_value_mask(uint32_t step)
{
    return (1u << step / STEP_SIZE) - 1;
}

PIXEL_FN uint32_t value_entry(uint32_t step)
{
    uint32_t move = 2 * (step % STEP_SIZE / STEP_COEFFICIENT);
    if (step & STEP_ENDS_BLOCK)
        move = step == STEP_INVALID ? INVALID_MOVE : END_OF_BLOCK_MOVE;
    return (step & STEP_BITS) | move << 8 | step_value_mask(step) << 16;
}

/* Call for each index below LOOKUP_ENTRIES. `tables` are the scan's, or a copy. */
PIXEL_FN void lookups_make_entry(const JpegScan *scan, const JpegTable *tables, int index,
                                 ScanLookups *lookups, uint32_t *value_entries)
{
    int table = index / SYMBOL_ENTRIES, leap = index - FIRST_LEAP_ENTRY;
    uint32_t step =
        leap < 0 ? symbol_step(&tables[table], table < 2, symbol_prefix(index % SYMBOL_ENTRIES), 16)
                 : leap_step(&tables[2 + leap / LEAP_ENTRIES], leap % LEAP_ENTRIES << (16 - LEAP_BITS));
    lookups->entries[index] = (uint16_t)step;
    if (index >= FIRST_AC_ENTRY && leap < 0)
        value_entries[index - FIRST_AC_ENTRY] = value_entry(step);
    if (index < MAX_MCU_BLOCKS)
        lookups->blocks[index] = block_lookups(scan, index);
}

/* Shifts by the low five bits of `count`. */
PIXEL_FN uint32_t shift_in(uint32_t high, uint32_t low, uint32_t count)
{
#ifdef __CUDA_ARCH__
    return __funnelshift_l(low, high, count);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) << (count & 31) >> 32);
#endif
}

/* The value of the symbol at the top of `bits`, whose length is in the low five bits of `length` (F.2.2.1).
 */
PIXEL_FN int symbol_value(uint32_t bits, uint32_t length, uint32_t mask)
{
    uint32_t value = shift_in(0, bits, length) & mask;
    return (int)(2 * value > mask ? value : value - mask);
}

#endif
