/* Parses a plane of residues into the literals and copies of a lossless WebP (RFC 9649). */
#ifndef KERNELS_CODECS_WEBP_LOSSY_COPIES_H
#define KERNELS_CODECS_WEBP_LOSSY_COPIES_H

#include "kernels/codecs/png/huffman.h"
#include "kernels/core/cancel.h"

/* Symbols are numbered as in deflate's CodeBuilder, which has room for the first 32 of the distances'. */
enum { FIRST_COPY = 256 };

enum { HASH_BITS = 12, HASH_COUNT = 3, SPARE_BYTES = 32 };

/* A literal has no distance, and its value in place of a length. */
typedef struct {
    uint16_t length_less_one, distance_code;
} Token;

typedef struct {
    const Cancel *cancel;
    int width;
    size_t size, token_count;
    uint8_t *residues; /* with room for SPARE_BYTES more */
    Token *tokens;
    uint32_t counts[SYMBOLS];
    uint8_t costs[SYMBOLS];                      /* with the extra bits */
    uint32_t latest[HASH_COUNT][1 << HASH_BITS]; /* where each hash was last seen */
} Parser;

/* A length or a distance code, less one, is a symbol for its two highest bits, and then the rest. */
static inline int symbol_of(int first_symbol, uint32_t less_one)
{
    int extra_bits = less_one < 4 ? 0 : highest_one(less_one) - 1;
    return first_symbol + 2 * extra_bits + (int)(less_one >> extra_bits);
}

static inline int extra_bits_of(int symbol)
{
    return max_i32((symbol - (symbol < FIRST_DISTANCE ? FIRST_COPY : FIRST_DISTANCE)) / 2 - 1, 0);
}

/* Takes at each place the copy that saves most at guessed costs, and counts the symbols. */
Status parser_run(Parser *parser, Error *err);

/* Prices the symbols by their counts, and returns what they cost in all. */
double parser_fit_costs(Parser *parser);

#endif
