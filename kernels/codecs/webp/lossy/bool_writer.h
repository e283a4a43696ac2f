/* VP8's arithmetic coder (RFC 6386, section 7). */
#ifndef KERNELS_CODECS_WEBP_LOSSY_BOOL_WRITER_H
#define KERNELS_CODECS_WEBP_LOSSY_BOOL_WRITER_H

#include "kernels/codecs/webp/lossy/tables.h"

enum { EVEN_CHANCE = 128, LEAST_RANGE = 128, FIRST_RANGE = 255 };

/* These push out all that a decoder reads, and a byte more for those that read ahead. */
enum { FINAL_ZEROS = 49 };

typedef struct {
    uint8_t *at, *end; /* `at` stops within four bytes of `end`, and then the output is void */
    uint64_t low;      /* the interval's lower bound: a carry, the pending bits and eight more */
    uint32_t range;    /* 128 to 255 */
    int pending;
} BoolWriter;

INLINE_FN BoolWriter bool_writer_at(uint8_t *start, uint8_t *end)
{
    BoolWriter writer = {start, end, 0, FIRST_RANGE, 0};
    return writer;
}

INLINE_FN bool bool_writer_is_full(const BoolWriter *writer)
{
    return writer->end - writer->at < 4;
}

/* What a symbol does to the interval: its lower bound rises, and then both are shifted. */
typedef struct {
    uint32_t rise;
    int shift;
} Narrowing;

INLINE_FN Narrowing narrow_range(uint32_t *range, bool bit, int chance)
{
    uint32_t split = 1 + ((*range - 1) * chance >> 8), if_one = -(uint32_t)bit;
    uint32_t rest = split + ((*range - 2 * split) & if_one);
    Narrowing narrowing = {split & if_one, leading_zeros_32(rest) - 24};
    *range = rest << narrowing.shift;
    return narrowing;
}

INLINE_FN void put_bool(BoolWriter *writer, bool bit, int chance)
{
    Narrowing narrowing = narrow_range(&writer->range, bit, chance);
    writer->low = (writer->low + narrowing.rise) << narrowing.shift;
    writer->pending += narrowing.shift;
    if (writer->pending < 32)
        return;
    writer->pending -= 32;
    uint64_t word = writer->low >> (writer->pending + 8);
    writer->low -= word << (writer->pending + 8);
    if (bool_writer_is_full(writer))
        return;
    /* The bound stays below one, so a carry ends within the bytes written. */
    for (uint8_t *last = writer->at; word >> 32 && !++*--last;)
        ;
    for (int i = 0; i < 4; i++)
        *writer->at++ = (uint8_t)(word >> (24 - 8 * i));
}

static inline void put_field(BoolWriter *writer, uint32_t field, int bits)
{
    while (bits-- > 0)
        put_bool(writer, field >> bits & 1, EVEN_CHANCE);
}

static inline void bool_writer_finish(BoolWriter *writer)
{
    for (int i = 0; i < FINAL_ZEROS; i++)
        put_bool(writer, false, EVEN_CHANCE);
}

#endif
