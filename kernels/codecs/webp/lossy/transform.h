/* VP8's transforms (RFC 6386, section 14). The inverses must be the decoder's to the bit, since later blocks
 * are predicted from their results. Coefficients are twice those of an orthonormal transform. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_TRANSFORM_H
#define KERNELS_CODECS_WEBP_LOSSY_TRANSFORM_H

#include "kernels/codecs/webp/lossy/lanes.h"

/* Each of these four changes four values, `step` apart, and doubles their norm. */
typedef void Butterfly(Lanes *at, int step);

/* The square root of 2 times the cosine and the sine of an eighth of pi, with 16 fraction bits. The first is
 * less one. Values stay within 2^15, so products stay within 2^31. */
enum { COSINE = 20091, SINE = 35468 };

INLINE_FN void cosine_forward(Lanes *at, int step)
{
    Lanes outer = at[0] + at[3 * step], inner = at[step] + at[2 * step];
    Lanes wide = at[0] - at[3 * step], narrow = at[step] - at[2 * step];
    at[0] = outer + inner;
    at[step] = wide + ((wide * COSINE + narrow * SINE + (1 << 15)) >> 16);
    at[2 * step] = outer - inner;
    at[3 * step] = ((wide * SINE - narrow * COSINE + (1 << 15)) >> 16) - narrow;
}

INLINE_FN void cosine_inverse(Lanes *at, int step)
{
    Lanes outer = at[0] + at[2 * step], inner = at[0] - at[2 * step], low = at[step], high = at[3 * step];
    Lanes wide = low + (low * COSINE >> 16) + (high * SINE >> 16);
    Lanes narrow = (low * SINE >> 16) - high - (high * COSINE >> 16);
    at[0] = outer + wide;
    at[step] = inner + narrow;
    at[2 * step] = inner - narrow;
    at[3 * step] = outer - wide;
}

/* It is its own inverse. */
INLINE_FN void walsh(Lanes *at, int step)
{
    Lanes outer = at[0] + at[3 * step], inner = at[step] + at[2 * step];
    Lanes wide = at[0] - at[3 * step], narrow = at[step] - at[2 * step];
    at[0] = outer + inner;
    at[step] = wide + narrow;
    at[2 * step] = outer - inner;
    at[3 * step] = wide - narrow;
}

/* Columns, then rows, then (value + rounding) >> shift. */
INLINE_FN void transform(Block *block, Butterfly *butterfly, int rounding, int shift)
{
    UNROLL
    for (int x = 0; x < 4; x++)
        butterfly(block->at + x, 4);
    UNROLL
    for (int y = 0; y < 4; y++)
        butterfly(block->at + 4 * y, 1);
    UNROLL
    for (int i = 0; i < BLOCK_SIZE; i++)
        block->at[i] = (block->at[i] + rounding) >> shift;
}

#endif
