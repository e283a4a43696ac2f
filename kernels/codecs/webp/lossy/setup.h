/* All that the encoder looks up. Planning fills it, so no floating point is left for the back ends. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_SETUP_H
#define KERNELS_CODECS_WEBP_LOSSY_SETUP_H

#include "kernels/codecs/webp/lossy/macroblock.h"

/* Rates are in eighths of a bit. */
enum { RATE_PER_BIT = 8, FREQUENCY_GROUPS = 4 };

/* 9.6: the kinds of coefficient whose quantisers differ from that of luma's later ones. */
enum { OFFSET_LUMA_DC, OFFSET_MEANS_DC, OFFSET_MEANS_AC, OFFSET_CHROMA_DC, OFFSET_CHROMA_AC, OFFSET_COUNT };

/* 15.2: the more, the less the loop filter touches detail. */
enum { FILTER_SHARPNESS = 3 };

/* The first partition's size has 19 bits. */
enum { MAX_FIRST_BYTES = (1 << 19) - 1 };

/* How one kind of block is quantised in each segment. Steps are for the first coefficient and the others. */
typedef struct {
    int32_t steps[2][SEGMENT_COUNT], reciprocals[2][SEGMENT_COUNT];
    int32_t weights[FREQUENCY_GROUPS]; /* of a squared error, at most 64, or 8 for the means */
} KindSetup;

/* What the search reads. */
typedef struct {
    KindSetup kinds[KIND_COUNT];
    int32_t prices[SEGMENT_COUNT];       /* of a unit of rate, in a score */
    int32_t guess_prices[SEGMENT_COUNT]; /* and in a guess, with four fraction bits */
    int32_t block_mode_rates[BLOCK_MODE_COUNT][MODE_CONTEXTS];
    int32_t whole_mode_rates[2][MODE_COUNT]; /* of luma, and of chroma */
    int32_t mode_room;   /* the rate that each macroblock adds to its row's allowance for block modes */
    int32_t block_tries; /* so many of a block's modes, those that guess best, are tried in full; even */
    int32_t tries_whole_modes; /* else the guess decides among them */
} SearchSetup;

typedef struct {
    SearchSetup search;
    uint8_t quantisers[SEGMENT_COUNT], filter_levels[SEGMENT_COUNT];
    int8_t offsets[OFFSET_COUNT];
    uint16_t costs[256]; /* of a 0 at each chance, in 256ths of a bit */
    uint8_t default_chances[TOKEN_CHANCE_COUNT], update_chances[TOKEN_CHANCE_COUNT];
    uint8_t block_mode_chances[MODE_CONTEXTS][BLOCK_MODE_FORKS];
} Setup;

INLINE_FN int cost_of(const Setup *setup, bool bit, int chance)
{
    return setup->costs[bit ? 256 - chance : chance];
}

void setup_fill(Setup *setup, int quality, bool is_thorough, int macroblock_count);

#endif
