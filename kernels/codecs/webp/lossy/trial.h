/* The steps of the search for one block, which choose.c and sweep.cu put in order.
 *
 * A block's modes are first guessed at by absolute difference, and the best few are tried in full. A
 * macroblock is coded both ways, split into blocks with modes of their own and whole, and the lower score
 * stays. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_TRIAL_H
#define KERNELS_CODECS_WEBP_LOSSY_TRIAL_H

#include "kernels/codecs/webp/lossy/predict.h"
#include "kernels/codecs/webp/lossy/quantise.h"
#include "kernels/codecs/webp/lossy/transform.h"

typedef struct {
    Block samples;
    Lanes is_hidden; /* then any prediction is right */
} Target;

INLINE_FN void target_fill(Target *target, const Lanes rows[4], Lanes hidden, int block)
{
    UNROLL
    for (int i = 0; i < BLOCK_SIZE; i++)
        target->samples.at[i] = rows[i / 4] >> 8 * (i % 4) & 255;
    target->is_hidden = (hidden >> block & 1) != 0;
}

/* A guess or a score with its mode, so that the least is the best and no two are equal. */
enum { MODE_BITS = 4, MODE_MASK = (1 << MODE_BITS) - 1 };

INLINE_FN Lanes ranked(Lanes cost, Lanes mode)
{
    return cost << (int)MODE_BITS | mode;
}

INLINE_FN Lanes guess_error(const Target *target, const Block *prediction)
{
    Lanes sum = all(0);
    UNROLL_EVERYWHERE
    for (int i = 0; i < BLOCK_SIZE; i++)
        sum += magnitude(target->samples.at[i] - prediction->at[i]);
    return pick(target->is_hidden, all(0), sum);
}

INLINE_FN Lanes guess_of_rate(const Quantiser *quantiser, Lanes rate)
{
    return rate * quantiser->guess_price >> 4;
}

INLINE_FN Lanes score_of_rate(const Quantiser *quantiser, Lanes rate)
{
    return rate * quantiser->price >> (int)SCORE_SHIFT;
}

/* Returns the score. `mean` gets the first coefficient, which whole luma codes apart. */
INLINE_FN Lanes try_block(const Target *target, const Block *prediction, const Quantiser *quantiser,
                          Levels *levels, Lanes *mean)
{
    Block block;
    UNROLL
    for (int i = 0; i < BLOCK_SIZE; i++)
        block.at[i] = pick(target->is_hidden, all(0), (target->samples.at[i] - prediction->at[i]) * 8);
    transform(&block, cosine_forward, 8, 4);
    *mean = block.at[0];
    return quantise(&block, quantiser, levels);
}

/* Whether the whole luma takes the place of the split. `mode_room` is what is left of the row's allowance. */
INLINE_FN Lanes prefers_whole(Lanes whole_score, Lanes split_score, Lanes mode_rate, Lanes mode_room)
{
    return (whole_score <= split_score) | (mode_rate > mode_room);
}

/* Decodes a block onto the canvas, in the lanes that `where` names. It spoils the coefficients. */
INLINE_FN void paint(Canvas *canvas, BlockPlace place, const Block *prediction, Block *coefficients,
                     Lanes where)
{
    transform(coefficients, cosine_inverse, 4, 3);
    UNROLL
    for (int i = 0; i < BLOCK_SIZE; i++) {
        Samples *sample = &canvas->at[1 + place.y + i / 4][1 + place.x + i % 4];
        *sample = pick(where, clamp_sample(prediction->at[i] + coefficients->at[i]), *sample);
    }
}

#endif
