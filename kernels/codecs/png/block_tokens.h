/* Reading the literals and matches of a deflate block, a piece at a time, on the host or the device. */
#ifndef KERNELS_CODECS_PNG_BLOCK_TOKENS_H
#define KERNELS_CODECS_PNG_BLOCK_TOKENS_H

#include "kernels/codecs/png/block_header.h"

enum { CODE_LITERALS, CODE_DISTANCES };
enum {
    LITERAL_LOOKUP_BITS = 10,
    DISTANCE_LOOKUP_BITS = 8,
    INFLATE_LOOKUP_ENTRIES = (1 << LITERAL_LOOKUP_BITS) + (1 << DISTANCE_LOOKUP_BITS),
    INFLATE_CODE_LENGTHS = 2 * INFLATE_MAX_CODE_BITS, /* of both codes */
    TOKEN_SLACK_WORDS = 3, /* reading a token touches this many words, from the one where it starts */
};

/* An entry describes a symbol: its code's bits in the lowest four, then its extra bits in four, these flags,
 * and its least value in the upper half. */
enum { ENTRY_LITERAL = 1 << 8, ENTRY_MATCH = 1 << 9, ENTRY_END = 1 << 10, ENTRY_INVALID = 1 };

typedef struct {
    /* For each code and length: where its codes end when padded to 15 bits, and what to add to one of them
     * to find its symbol. */
    int ends[2][INFLATE_MAX_CODE_BITS + 1], offsets[2][INFLATE_MAX_CODE_BITS + 1];
    uint16_t symbols[INFLATE_SYMBOLS];       /* in the order of their codes */
    uint32_t lookup[INFLATE_LOOKUP_ENTRIES]; /* 0 where the code is longer than the index */
} BlockCodes;

/* First step of building the codes, for each `index` below INFLATE_CODE_LENGTHS in any order. */
PIXEL_FN void codes_sort(BlockCodes *codes, const uint8_t *lengths, int index)
{
    int code = index / INFLATE_MAX_CODE_BITS, bits = 1 + index % INFLATE_MAX_CODE_BITS;
    int first = code == CODE_LITERALS ? 0 : (int)INFLATE_DISTANCES_AT;
    int end = code == CODE_LITERALS ? (int)INFLATE_DISTANCES_AT : (int)INFLATE_SYMBOLS;
    int place = first, space = 0;
    for (int symbol = first; symbol < end; symbol++) {
        bool is_shorter = lengths[symbol] && lengths[symbol] < bits;
        place += is_shorter;
        space += is_shorter ? INFLATE_CODE_SPACE >> lengths[symbol] : 0;
    }
    codes->offsets[code][bits] = place - (space >> (INFLATE_MAX_CODE_BITS - bits));
    for (int symbol = first; symbol < end; symbol++) {
        if (lengths[symbol] == bits) {
            codes->symbols[place++] = (uint16_t)(symbol - first);
            space += INFLATE_CODE_SPACE >> bits;
        }
    }
    codes->ends[code][bits] = space;
}

PIXEL_FN uint32_t literal_entry(int symbol)
{
    if (symbol <= INFLATE_END_SYMBOL)
        return symbol == INFLATE_END_SYMBOL ? (uint32_t)ENTRY_END : (uint32_t)symbol << 16 | ENTRY_LITERAL;
    int n = symbol - 257, extra = n < 8 || n == 28 ? 0 : n / 4 - 1;
    int least = n == 28 ? 258 : 3 + (n < 8 ? n : (4 + n % 4) << extra);
    return symbol < INFLATE_LITERAL_SYMBOLS ? (uint32_t)least << 16 | extra << 4 | ENTRY_MATCH : 0;
}

PIXEL_FN uint32_t distance_entry(int symbol)
{
    int extra = symbol < 4 ? 0 : symbol / 2 - 1,
        least = 1 + (symbol < 4 ? symbol : (2 + symbol % 2) << extra);
    return symbol < INFLATE_DISTANCE_SYMBOLS ? (uint32_t)least << 16 | extra << 4 | ENTRY_MATCH : 0;
}

/* A code's first bit is its highest. */
PIXEL_FN int padded_code(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return (int)(__brev(bits) >> (32 - INFLATE_MAX_CODE_BITS));
#else
    int code = 0;
    for (int i = 0; i < INFLATE_MAX_CODE_BITS; i++)
        code = 2 * code + (int)(bits >> i & 1);
    return code;
#endif
}

/* The entry for the code that `bits` start with, which has `shortest` bits or more. */
PIXEL_FN uint32_t codes_search(const BlockCodes *codes, int code, uint32_t bits, int shortest)
{
    int padded = padded_code(bits), length = shortest;
    UNROLL
    for (int n = shortest; n <= INFLATE_MAX_CODE_BITS; n++)
        length += padded >= codes->ends[code][n];
    if (length > INFLATE_MAX_CODE_BITS)
        return ENTRY_INVALID;
    int symbol = codes->symbols[codes->offsets[code][length] + (padded >> (INFLATE_MAX_CODE_BITS - length))];
    return (code == CODE_LITERALS ? literal_entry(symbol) : distance_entry(symbol)) | length;
}

/* Second step, for each `index` below INFLATE_LOOKUP_ENTRIES. */
PIXEL_FN void codes_fill_lookup(BlockCodes *codes, int index)
{
    bool is_literal = index < 1 << LITERAL_LOOKUP_BITS;
    uint32_t entry = codes_search(codes, is_literal ? CODE_LITERALS : CODE_DISTANCES,
                                  index % (1 << LITERAL_LOOKUP_BITS), 1);
    codes->lookup[index] =
        (entry & 15) <= (is_literal ? LITERAL_LOOKUP_BITS : DISTANCE_LOOKUP_BITS) ? entry : 0;
}

/* Until the matches are resolved each inflated byte has a word, its mark. That is MARK_LITERAL plus a byte;
 * the distance of a match that starts there; or 0 where the match before goes on. A mark at a multiple of
 * MARK_SPAN is never 0, so that a span can be read by itself. */
#define MARK_LITERAL 0x80000000u
enum { MARK_SPAN = 512, MARK_MAX_DISTANCE = 32768 };

typedef struct {
    int bits;  /* 1 to 48 */
    int bytes; /* 0 at the end of the block and for an invalid code */
    uint32_t mark;
    bool is_end;
} BlockToken;

PIXEL_FN int entry_bits(uint32_t entry)
{
    return (int)((entry & 15) + (entry >> 4 & 15));
}

PIXEL_FN int entry_value(uint32_t entry, uint32_t bits)
{
    return (int)((entry >> 16) + (bits >> (entry & 15) & ((1u << (entry >> 4 & 15)) - 1)));
}

PIXEL_FN BlockToken token_read(const BlockCodes *codes, const uint32_t *words, int at)
{
    uint32_t bits = bits_across(words[at >> 5], words[(at >> 5) + 1], at);
    uint32_t entry = codes->lookup[bits % (1 << LITERAL_LOOKUP_BITS)];
    if (!entry)
        entry = codes_search(codes, CODE_LITERALS, bits, LITERAL_LOOKUP_BITS + 1);
    BlockToken token = {entry_bits(entry), (entry & ENTRY_LITERAL) != 0, MARK_LITERAL | entry >> 16,
                        (entry & ENTRY_END) != 0};
    if (!(entry & ENTRY_MATCH))
        return token;

    int length = entry_value(entry, bits);
    at += token.bits;
    bits = bits_across(words[at >> 5], words[(at >> 5) + 1], at);
    entry = codes->lookup[(1 << LITERAL_LOOKUP_BITS) + bits % (1 << DISTANCE_LOOKUP_BITS)];
    if (!entry)
        entry = codes_search(codes, CODE_DISTANCES, bits, DISTANCE_LOOKUP_BITS + 1);
    token.bits += entry_bits(entry);
    token.bytes = entry & ENTRY_MATCH ? length : 0;
    token.mark = (uint32_t)entry_value(entry, bits);
    return token;
}

enum { STOP_NONE = 0, STOP_INVALID = -1 };

typedef struct {
    int exit;  /* where the first token after the piece starts */
    int stop;  /* one of the above, or the bit after the end of the block */
    int bytes; /* that the tokens before the stop stand for */
} Skim;

/* Reads the tokens that start from bit `at` up to `end`. It goes on after a stop, because `at` may be a wrong
 * guess and the exit is still likely to be right. */
PIXEL_FN Skim piece_skim(const BlockCodes *codes, const uint32_t *words, int at, int end)
{
    Skim skim = {0, STOP_NONE, 0};
    while (at < end) {
        BlockToken token = token_read(codes, words, at);
        at += token.bits;
        if (skim.stop == STOP_NONE && !token.bytes)
            skim.stop = token.is_end ? at : (int)STOP_INVALID;
        skim.bytes += skim.stop == STOP_NONE ? token.bytes : 0;
    }
    skim.exit = at;
    return skim;
}

/* The byte before `start` that the one at `at` repeats, in a match from `start` that may overlap itself. */
PIXEL_FN int match_source(int start, uint32_t distance, int at)
{
    uint32_t ahead = (uint32_t)(at - start);
    return start - (int)distance + (int)(ahead < distance ? ahead : distance == 1 ? 0 : ahead % distance);
}

/* Flat colour makes long stretches of matches with one short distance. A span inside one is periodic: it
 * only repeats the end of the span in which the stretch began, so it needs no resolving. Its Period holds the
 * number of the span after that one, and the distance. Any other span's is 0. */
typedef uint32_t Period;
enum { PERIOD_DISTANCES = 2 * MARK_SPAN };

PIXEL_FN int period_start(Period period)
{
    return (int)(period / PERIOD_DISTANCES) * MARK_SPAN;
}

PIXEL_FN int period_distance(Period period)
{
    return (int)(period % PERIOD_DISTANCES);
}

PIXEL_FN int period_source(Period period, int at)
{
    return match_source(period_start(period), period_distance(period), at);
}

/* Writes the marks and periods from `out` on, for the `bytes` that a skim from `at` counted; they start as 0.
 * False if a match reaches back before the stream, in which case a literal takes its place. */
PIXEL_FN bool piece_mark(const BlockCodes *codes, const uint32_t *words, int at, uint32_t *marks,
                         Period *periods, int out, int bytes)
{
    bool is_valid = true;
    uint32_t last_distance = 0;
    for (int end = out + bytes, marked = out; out < end;) {
        BlockToken token = token_read(codes, words, at);
        if (token.mark < MARK_LITERAL && token.mark > (uint32_t)out) {
            token.mark = MARK_LITERAL;
            is_valid = false;
        }
        /* Matches in a row with one distance are as good as one, which resolves in fewer steps. */
        if (token.mark != last_distance)
            marks[marked = out] = token.mark;
        last_distance = token.mark < MARK_LITERAL ? token.mark : 0;
        int span_start = (out + token.bytes - 1) & -MARK_SPAN;
        if (span_start >= out) {
            marks[span_start] = token.mark;
            if (marked < span_start - MARK_SPAN && token.mark <= MARK_SPAN)
                periods[span_start / MARK_SPAN - 1] =
                    (marked / MARK_SPAN + 1) * PERIOD_DISTANCES + token.mark;
        }
        at += token.bits;
        out += token.bytes;
    }
    return is_valid;
}

#endif
