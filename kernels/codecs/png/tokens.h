/* Turns a piece of the filtered stream into literals and runs of one byte (RFC 1951), found with bit masks.
 * In a mask, bit i stands for the piece's byte i. */
#ifndef KERNELS_CODECS_PNG_TOKENS_H
#define KERNELS_CODECS_PNG_TOKENS_H

#if defined(__SSE2__) && !defined(__cplusplus)
#include <emmintrin.h>
#endif

#include "kernels/codecs/png/stream.h"
#include "kernels/core/bits.h"

enum {
    END_OF_BLOCK = 256,
    FIRST_LENGTH = 257,
    LITERAL_SYMBOLS = 286,
    FIRST_DISTANCE = 288, /* both alphabets share one table */
    DISTANCE_SYMBOLS = 30,
    SYMBOLS = 320,
    MIN_MATCH = 3, /* so at most one starts in each pair of bytes */
    PIECE_PAIRS = PIECE_BYTES / 2,
    MAX_MATCH = 258,
    MIN_RUN = 6, /* shorter runs cost a blurred photograph more than their literals do */
};

typedef struct {
    uint64_t literals;
    uint64_t matches; /* their first bytes */
} Tokens;

/* Symbols and extra bits, ready to be written. */
typedef struct {
    uint32_t length_symbol : 5, length_extra : 5, distance_symbol : 5, distance_extra : 17;
} Match;

PIXEL_FN Tokens tokens_of_literals(int piece_bytes)
{
    Tokens tokens = {bits_below(piece_bytes), 0};
    return tokens;
}

PIXEL_FN int length_extra_bits(int length_symbol)
{
    return length_symbol < 8 || length_symbol == 28 ? 0 : length_symbol / 4 - 1;
}

PIXEL_FN int distance_extra_bits(int distance_symbol)
{
    return max_i32(distance_symbol / 2 - 1, 0);
}

PIXEL_FN int symbol_extra_bits(int symbol)
{
    if (symbol >= FIRST_DISTANCE)
        return distance_extra_bits(symbol - FIRST_DISTANCE);
    return symbol >= FIRST_LENGTH ? length_extra_bits(symbol - FIRST_LENGTH) : 0;
}

PIXEL_FN Match match_of(int length, int distance)
{
    uint32_t over = length - 3, back = distance - 1;
    int length_bits = highest_one(over | 4) - 2, distance_bits = highest_one(back | 2) - 1;
    Match match = {length == MAX_MATCH ? 28 : 4 * length_bits + (over >> length_bits),
                   length == MAX_MATCH ? 0 : over & ((1 << length_bits) - 1),
                   2 * distance_bits + (back >> distance_bits), back & ((1 << distance_bits) - 1)};
    return match;
}

/* `matches` has an entry for each of the piece's pairs. */
PIXEL_FN void tokens_add_match(Tokens *tokens, Match *matches, int at, int length, int distance)
{
    matches[at / 2] = match_of(length, distance);
    tokens->matches |= (uint64_t)1 << at;
}

PIXEL_FN uint32_t zero_byte_tops(uint32_t word)
{
    return ~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
}

/* A bit for each of eight bytes that is 0. The product gathers them in its top byte, without carries. */
PIXEL_FN uint32_t zero_byte_bits(uint32_t low, uint32_t high)
{
    return ((zero_byte_tops(low) >> 4) + zero_byte_tops(high)) * 0x00204081 >> 24;
}

/* The bytes that equal the one before. `before` is the preceding word. */
PIXEL_FN uint64_t piece_equal_bytes(const uint32_t *words, uint32_t before)
{
#if defined(__SSE2__) && !defined(__cplusplus)
    uint64_t equal = 0;
    __m128i last = _mm_cvtsi32_si128((int)(before >> 24));
    for (int i = 0; i < PIECE_BYTES / 16; i++) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)words + i);
        equal |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_slli_si128(bytes, 1) | last))
                 << 16 * i;
        last = _mm_srli_si128(bytes, 15);
    }
    return equal;
#else
    uint32_t halves[2] = {0, 0};
    UNROLL
    for (int w = 0; w < PIECE_WORDS; w += 2) {
        uint32_t low = words[w] ^ (words[w] << 8 | (w ? words[w - 1] : before) >> 24);
        uint32_t high = words[w + 1] ^ (words[w + 1] << 8 | words[w] >> 24);
        halves[w / 8] += zero_byte_bits(low, high) << w % 8 * 4;
    }
    return (uint64_t)halves[1] << 32 | halves[0];
#endif
}

/* The bytes in runs of at least MIN_RUN, given the equal bytes of this piece and of its neighbours. */
PIXEL_FN uint64_t piece_run_bytes(uint64_t previous, uint64_t own, uint64_t next)
{
    uint64_t starts = own, earlier_starts = previous;
    UNROLL
    for (int i = 1; i < MIN_RUN; i++) {
        starts &= own >> i | next << (64 - i);
        earlier_starts &= previous >> i | own << (64 - i);
    }
    uint64_t covered = starts;
    UNROLL
    for (int i = 1; i < MIN_RUN; i++)
        covered |= starts << i | earlier_starts >> (64 - i);
    return covered;
}

PIXEL_FN int low_ones(uint64_t bits)
{
    return ~bits ? lowest_one(~bits) : 64;
}

PIXEL_FN int high_ones(uint64_t bits)
{
    return ~bits ? 63 - highest_one(~bits) : 64;
}

/* The same for runs of at least PIECE_BYTES, which must touch an end of the piece. */
PIXEL_FN uint64_t piece_long_run_bytes(uint64_t previous, uint64_t own, uint64_t next)
{
    int head = low_ones(own), tail = high_ones(own);
    return (high_ones(previous) + head >= PIECE_BYTES ? bits_below(head) : 0) |
           (tail + low_ones(next) >= PIECE_BYTES ? ~bits_below(PIECE_BYTES - tail) : 0);
}

#endif
