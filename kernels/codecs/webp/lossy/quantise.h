/* Turns a block's coefficients into levels, weighing the error against an estimate of the bits. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_QUANTISE_H
#define KERNELS_CODECS_WEBP_LOSSY_QUANTISE_H

#include "kernels/codecs/webp/lossy/lanes.h"
#include "kernels/codecs/webp/lossy/setup.h"

/* A score is the weighted squared error of the coefficients plus the rate times its price, less this many
 * bits. A block's squared coefficients sum to under 2^22, so its score is under 2^26, and a plane's under
 * 2^30. The means' sum to under 2^28. */
enum { SCORE_SHIFT = 2 };

/* A level's rate is estimated from its size alone: the lesser of two lines, one for small and one for large.
 */
enum { ZERO_RATE = 11, SMALL_RATE = 20, SMALL_SLOPE = 12, LARGE_RATE = 60, LARGE_SLOPE = 2 };

/* Just under a half, with 16 fraction bits. */
enum { LEVEL_ROUNDING = 122 << 8 };

typedef struct {
    Lanes steps[2], reciprocals[2]; /* for the first coefficient, and for the others */
    Lanes weights[FREQUENCY_GROUPS];
    Lanes price, guess_price;
    Lanes head_start; /* makes up for the first coefficient of whole luma, which has no weight and no token */
} Quantiser;

INLINE_FN void quantiser_fill(Quantiser *quantiser, const SearchSetup *setup, int kind, Lanes segment)
{
    UNROLL
    for (int i = 0; i < 2; i++) {
        quantiser->steps[i] = look_up(setup->kinds[kind].steps[i], segment);
        quantiser->reciprocals[i] = look_up(setup->kinds[kind].reciprocals[i], segment);
    }
    UNROLL
    for (int i = 0; i < FREQUENCY_GROUPS; i++)
        quantiser->weights[i] = all(setup->kinds[kind].weights[i]);
    quantiser->price = look_up(setup->prices, segment);
    quantiser->head_start = quantiser->price * (kind == KIND_LUMA_AC ? ZERO_RATE : 0);
    quantiser->guess_price = look_up(setup->guess_prices, segment);
}

typedef struct {
    Block levels; /* in the order of writing; from `end` on they mean nothing */
    Lanes end;
} Levels;

/* 13: the coefficient that is written at each position. */
INLINE_FN int zigzag(int position)
{
    return (int)(0xfeb7adc963258410 >> 4 * position & 15);
}

INLINE_FN int frequency_group(int position)
{
    return (position > 0) + (position > 2) + (position > 5);
}

/* One coefficient, rounded or dropped. `gain` is how much of its energy that saves, less the bits' price. */
typedef struct {
    Lanes level, energy, gain;
} Rounded;

INLINE_FN Rounded round_coefficient(Lanes value, Lanes step, Lanes reciprocal, Lanes weight, Lanes price)
{
    Lanes size = magnitude(value), level = (size * reciprocal + (int)LEVEL_ROUNDING) >> 16;
    Lanes error = size - level * step, energy = size * size * weight;
    Lanes rate =
        lesser((int)SMALL_RATE + (int)SMALL_SLOPE * level, (int)LARGE_RATE + (int)LARGE_SLOPE * level);
    Lanes gain = energy - error * error * weight - rate * price, gain_of_zero = -ZERO_RATE * price;
    Rounded rounded = {pick(gain > gain_of_zero, pick(value < 0, -level, level), all(0)), energy,
                       greater(gain, gain_of_zero)};
    return rounded;
}

/* Returns the score. The block ends where the gains so far sum to most. */
INLINE_FN Lanes quantise(const Block *coefficients, const Quantiser *quantiser, Levels *out)
{
    Lanes energy = all(0), gain = quantiser->head_start, best_gain = all(0), end = all(0);
    UNROLL_EVERYWHERE
    for (int i = 0; i < BLOCK_SIZE; i++) {
        Rounded rounded = round_coefficient(coefficients->at[zigzag(i)], quantiser->steps[i > 0],
                                            quantiser->reciprocals[i > 0],
                                            quantiser->weights[frequency_group(i)], quantiser->price);
        energy += rounded.energy;
        gain += rounded.gain;
        end = pick(gain > best_gain, all(i + 1), end);
        best_gain = greater(gain, best_gain);
        out->levels.at[i] = rounded.level;
    }
    out->end = end;
    return (energy - best_gain) >> SCORE_SHIFT;
}

INLINE_FN void dequantise(const Levels *levels, const Quantiser *quantiser, Block *coefficients)
{
    UNROLL_EVERYWHERE
    for (int i = 0; i < BLOCK_SIZE; i++)
        coefficients->at[zigzag(i)] =
            pick(levels->end > i, levels->levels.at[i], all(0)) * quantiser->steps[i > 0];
}

#endif
