/* A tile is first spelled out as tokens, in the order in which the decoder reads them. A token is a symbol
 * with its CDF, or an interval for the range coder. A literal bit is an interval from the start. A symbol
 * becomes one once the earlier symbols of its CDF have adapted that (8.2.6), whatever the other CDFs do. */
#ifndef KERNELS_CODECS_AVIF_TOKENS_H
#define KERNELS_CODECS_AVIF_TOKENS_H

#include "kernels/codecs/avif/cdfs.h"

typedef uint32_t Token;

enum { IS_SYMBOL = 1 << 30, SYMBOL_BITS = 8 };
enum { EC_PROB_SHIFT = 6, EC_MIN_PROB = 4 };

/* At the frame's edges these two are read from a partition's CDF, which they leave as it is (8.3.2). */
enum { PARTITION_TYPES = 10, SPLIT_OR_VERT = PARTITION_TYPES, SPLIT_OR_HORZ };

/* `cdf` is the place of its first entry in Cdfs. The rest takes the lowest SYMBOL_BITS. */
PIXEL_FN Token symbol_token(int cdf, int symbols, int symbol)
{
    return IS_SYMBOL | cdf << SYMBOL_BITS | (symbols - 1) << 4 | symbol;
}

PIXEL_FN int token_cdf(Token token)
{
    return (int)(token - IS_SYMBOL) >> SYMBOL_BITS;
}

PIXEL_FN int token_last_symbol(Token token)
{
    return token >> 4 & 15;
}

PIXEL_FN int token_symbol(Token token)
{
    return token & 15;
}

/* A CDF has two entries or more, so half its place tells it from the others. */
enum { CDF_KEYS = sizeof(Cdfs) / sizeof(uint16_t) / 2 };

PIXEL_FN int token_key(Token token)
{
    return token_cdf(token) / 2;
}

/* `from` is the chance of a symbol or a later one, and `past` that of one of the `later` ones, in CDF_ONE.
 * The first symbol's `from` is doubled, so that range_put() finds all of the range in it. */
enum { PAST_SHIFT = 8, FROM_SHIFT = 17 };

PIXEL_FN Token interval_token(uint32_t from, uint32_t past, int later)
{
    return (from + (from & CDF_ONE)) >> EC_PROB_SHIFT << FROM_SHIFT | past >> EC_PROB_SHIFT << PAST_SHIFT |
           EC_MIN_PROB * later;
}

PIXEL_FN Token bit_token(bool bit)
{
    return bit ? interval_token(CDF_ONE / 2, 0, 0) : interval_token(CDF_ONE, CDF_ONE / 2, 1);
}

PIXEL_FN bool token_adapts(Token token)
{
    return token_symbol(token) <= token_last_symbol(token);
}

/* While it adapts, a CDF is held as the chances that a symbol is at least 0, 1 and so on. */
enum { MAX_CHANCES = 17 };

PIXEL_FN int default_chance(const Cdfs *defaults, Token token, int symbol)
{
    const uint16_t *cdf = (const uint16_t *)defaults + token_cdf(token);
    return symbol > token_last_symbol(token) ? 0 : CDF_ONE - (symbol ? cdf[symbol - 1] : 0);
}

PIXEL_FN Token token_interval(Token token, const uint16_t *chances)
{
    int symbol = token_symbol(token);
    if (token_adapts(token))
        return interval_token(chances[symbol], chances[symbol + 1], token_last_symbol(token) - symbol);
    /* A split has the chance of the six partitions that cut the other way. */
    int split = 0;
    for (int i = 0; i < 6; i++) {
        int partition = digit_of(symbol == SPLIT_OR_VERT ? 0x865431 : 0x976432, i);
        split += chances[partition] - chances[partition + 1];
    }
    return interval_token(split, 0, 0);
}

enum { SETTLED_USES = 32 };

/* The chances up to the symbol's move by 1 / 2^rate of the way to CDF_ONE, and the others of the way to 0.
 * The steps are rounded down. `uses` counts the CDF's earlier symbols. */
PIXEL_FN int token_rate(Token token, int uses)
{
    return 4 + (token_last_symbol(token) > 2) + (min_i32(uses, SETTLED_USES) >> 4);
}

#endif
