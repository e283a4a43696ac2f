/* Chooses a transform block's levels and its end for the least cost. Each level is chosen on its own, in the
 * context that plain rounding of its neighbours gives, so that all can be chosen at once. */
#ifndef KERNELS_CODECS_AVIF_QUANTISE_H
#define KERNELS_CODECS_AVIF_QUANTISE_H

#include "kernels/codecs/avif/model.h"
#include "kernels/codecs/avif/predict.h"
#include "kernels/codecs/avif/words.h"

/* The model's tables for one transform block. */
typedef struct {
    const ScanEntry *entries;
    const uint16_t *ends;
    const uint8_t *inverse_matrix, *sensitivity;
    const LevelCosts *costs;
    Quantiser quantiser;
    int log2_side;
} Quantising;

typedef struct {
    int cost, eob; /* the cost is beside that of dropping every coefficient */
} Quantised;

/* q2 of 7.12.3 */
WARP_FN int step_of(const Quantising *q, ScanEntry entry)
{
    return round2((entry.position ? q->quantiser.ac_step : q->quantiser.dc_step) * entry.matrix, 5);
}

/* dqDenom: the coefficients of the largest blocks are halved. */
WARP_FN int denominator_log2(const Quantising *q)
{
    return q->log2_side == UNIT_LOG2;
}

/* How much a difference in a coefficient shows. `scale` is a Quantiser's, or twice that. */
WARP_FN int error_of(int difference, int sensitivity, uint32_t scale)
{
    uint32_t factor = scale << (32 - SCALE_BITS - SENSITIVITY_BITS);
    return (int)((uint64_t)(uint32_t)(abs_i32(difference) * sensitivity) * factor >> 32);
}

/* Errors are cut to this, so that a block's squares sum to less than 2^30. It is still never worth making. */
enum { MAX_ERROR = 1023 };

/* The cost of dropping every coefficient, or an estimate of what quantise() would bring that down to. There a
 * small coefficient costs its square, and a larger one its bits, whose curve is taken as two lines. */
WARP_ROUTINE int plain_cost(Quantising quantising, const int16_t *coefficients, bool is_estimate)
{
    int sum = 0, steep = is_estimate ? 1800 : MAX_ERROR * MAX_ERROR, gentle = is_estimate ? 4000 : steep;
    uint32_t scale = quantising.quantiser.scale << denominator_log2(&quantising);
    FOR_FOURS (i, 1 << 2 * quantising.log2_side) {
        int size = min_i32(error_of(GET(coefficients, i), GET(quantising.sensitivity, i), scale), MAX_ERROR);
        sum += min_i32(size * size, min_i32(steep + 22 * size, gentle + 6 * size));
    }
    return team_sum(sum);
}

/* Maps the levels that the coefficients are likely to get: one that lies 5/8 of a step above a level is
 * rounded up. Returns the end in the scan of those that are not 0, as no block is worth ending later. A
 * level's low four bits in the map are cut to 3 and the high ones to 5, so that the neighbours of either
 * context add up without a carry. Zeros follow the levels, four to a row and then two rows. */
WARP_FN int map_likely_levels(const Quantising *q, const int16_t *coefficients, uint8_t *map, int n)
{
    int side = 1 << n, end = 0, halved = denominator_log2(q);
    int most = 5 * (MATRIX_PRODUCT / MATRIX_ONE) * q->quantiser.ac_step >> halved;
    int ac_inverse = q->quantiser.ac_inverse << halved,
        dc_extra = (q->quantiser.dc_inverse << halved) - ac_inverse;
    FOR_SAMPLES (i, x, y, n) {
        int scaled = min_i32(abs_i32(GET(coefficients, i)) * GET(q->inverse_matrix, i), most);
        int level = (scaled * (ac_inverse + !i * dc_extra) + (3 << (INVERSE_BITS - 3))) >> INVERSE_BITS;
        end = max_i32(end, GET(q->ends, i) * min_i32(level, 1));
        PUT(map + y * (side + 4), x, 16 * level + min_i32(level, 3));
    }
    FOR_COLUMNS (i, side)
        *(uint32_t *)(map + i * (side + 4) + side) = *(uint32_t *)(map + side * (side + 4) + 4 * i) = 0;
    warp_sync();
    return team_max(end);
}

/* A coefficient's level, and what coding that adds to the cost of dropping the coefficient. */
typedef struct {
    int level, change, change_as_last;
} Level;

/* The nearest level or the one below it, for place `c` of the scan. */
WARP_FN Level choose_level(const Quantising *q, const int16_t *coefficients, const uint8_t *map, int c)
{
    ScanEntry entry = q->entries[c];
    int n = q->log2_side, stride = (1 << n) + 4;
    const uint8_t *at = map + entry.position + 4 * (entry.position >> n);
    int near = at[1] + at[stride] + at[stride + 1], all = near + at[2] + at[2 * stride];
    int base = 4 * (entry.base_context + min_i32(((all & 15) + 1) >> 1, c ? 4 : 0));
    int br = (GOLOMB_LEVEL + 1) * (entry.br_context + min_i32((near + 16) >> 5, 6));

    int coefficient = coefficients[entry.position], magnitude = abs_i32(coefficient) << denominator_log2(q);
    int step = step_of(q, entry), nearest = (int)((uint32_t)(magnitude + step / 2) / (uint32_t)step);
    Level both[2];
    WARP_UNROLL
    for (int i = 0; i < 2; i++) {
        int level = max_i32(nearest - i, 0);
        int error = error_of(magnitude - level * step, entry.sensitivity, q->quantiser.scale);
        both[i].level = level;
        both[i].change_as_last = error * error + q->costs->br[br + min_i32(level, GOLOMB_LEVEL)];
        both[i].change = both[i].change_as_last + q->costs->base[base + min_i32(level, 3)];
    }
    Level chosen = both[1].change < both[0].change ? both[1] : both[0];

    int dropped = min_i32(error_of(magnitude, entry.sensitivity, q->quantiser.scale), MAX_ERROR);
    int golomb_bits = 2 * (31 - leading_zeros_32(max_i32(chosen.level - GOLOMB_LEVEL + 1, 1)));
    int either_way = BIT_COST * golomb_bits - dropped * dropped;
    chosen.change += either_way;
    chosen.change_as_last += either_way + entry.eob_cost +
                             q->costs->base_eob[4 * coeff_base_eob_context(c, n) + min_i32(chosen.level, 3)];
    chosen.level = coefficient < 0 ? -chosen.level : chosen.level;
    return chosen;
}

/* Writes the first `eob` levels, in the order of the scan. */
WARP_ROUTINE Quantised quantise(Quantising quantising, const int16_t *__restrict__ coefficients,
                                uint8_t *__restrict__ map, int16_t *__restrict__ levels)
{
    enum { NO_END = 1 << 30 };
    const uint16_t *all_zero = quantising.costs->all_zero;
    int end = WITH_HELPFUL_SIDE(quantising.log2_side, map_likely_levels, &quantising, coefficients, map);
    Quantised none = {all_zero[1], 0};
    if (!any_team(end))
        return none;

    int changes = 0, least = NO_END, eob = 0, total = 0;
    FOR_STRETCHES (c, end) {
        Level chosen = choose_level(&quantising, coefficients, map, c);
        int as_last = chosen.level ? changes + chosen.change_as_last : (int)NO_END;
        levels[c] = (int16_t)chosen.level;
        changes += chosen.change;
        eob = as_last < least ? c + 1 : eob;
        least = min_i32(least, as_last);
    }
    warp_sync();
    int before = team_running_sum(&total, changes);
    least += eob ? before : 0;
    int best = team_min(least);
    Quantised some = {best + all_zero[0], team_min(least == best ? eob : INT32_MAX)};
    return some.cost < none.cost ? some : none;
}

/* Makes the decoder's coefficients of the levels (7.12.3), and writes their words. */
WARP_ROUTINE void dequantise(Quantising quantising, const int16_t *__restrict__ levels, int eob,
                             Word *__restrict__ words, int16_t *__restrict__ coefficients)
{
    int n = quantising.log2_side;
    FOR_FOURS (position, 1 << 2 * n)
        PUT(coefficients, position, 0);
    warp_sync();
    FOR_LANES (c, eob) {
        ScanEntry entry = quantising.entries[c];
        int level = levels[c],
            magnitude = abs_i32(level) * step_of(&quantising, entry) >> denominator_log2(&quantising);
        coefficients[entry.position] = (int16_t)clamp_16_bits(level < 0 ? -magnitude : magnitude);
        words[c] = (Word)level;
    }
    warp_sync();
}

#endif
