/* Chooses a transform block's levels and its end for the least cost. Each level is chosen on its own, in the
 * context that plain rounding of its neighbours gives, so that all can be chosen at once. */
#ifndef KERNELS_CODECS_AVIF_QUANTISE_H
#define KERNELS_CODECS_AVIF_QUANTISE_H

#include "kernels/codecs/avif/model.h"
#include "kernels/codecs/avif/predict.h"
#include "kernels/codecs/avif/words.h"

/* The model's tables for one transform block. */
typedef struct {
    const uint16_t *scan, *places;
    const uint8_t *matrix, *sensitivity;
    const LevelCosts *costs;
    Quantiser quantiser;
    int log2_side;
} Quantising;

typedef struct {
    int cost, eob; /* the cost is beside that of dropping every coefficient */
} Quantised;

/* q2 of 7.12.3, for a position and its entry in the matrix. */
WARP_FN int step_of(const Quantising *q, int position, int entry)
{
    return round2((q->quantiser.ac_step + !position * (q->quantiser.dc_step - q->quantiser.ac_step)) * entry,
                  5);
}

WARP_FN int step_at(const Quantising *q, int position)
{
    return step_of(q, position, q->matrix[position]);
}

/* Undoes dqDenom. */
WARP_FN int magnitude_of(const Quantising *q, int coefficient)
{
    return abs_i32(coefficient) << (q->log2_side == 5);
}

/* Below 2^18, as a sensitivity is below 2. */
WARP_FN uint32_t weight_of(const Quantising *q, int sensitivity)
{
    return (uint32_t)(sensitivity * q->quantiser.scale) >> SENSITIVITY_BITS;
}

/* Below 2^10, so that a block's squares sum to less than 2^30. An error that is cut to that is still never
 * worth making. */
WARP_FN int error_of(int difference, uint32_t weight)
{
    return min_i32((int)((uint32_t)min_i32(abs_i32(difference), (1 << 14) - 1) * weight >> SCALE_BITS), 1023);
}

WARP_FN int error_cost(int difference, uint32_t weight)
{
    int error = error_of(difference, weight);
    return error * error;
}

/* The cost of dropping every coefficient, or an `estimate` of what quantise() would bring that down to. There
 * a small coefficient costs its square, and a larger one its bits, whose curve is taken as two lines. */
WARP_ROUTINE int plain_cost(Quantising quantising, const int16_t *coefficients, bool is_estimate)
{
    int sum = 0, steep = is_estimate ? 1800 : 1 << 20, gentle = is_estimate ? 4000 : 1 << 20;
    FOR_FOURS (position, 1 << 2 * quantising.log2_side) {
        int size = error_of(magnitude_of(&quantising, GET(coefficients, position)),
                            weight_of(&quantising, GET(quantising.sensitivity, position)));
        sum += min_i32(size * size, min_i32(steep + 22 * size, gentle + 6 * size));
    }
    return team_sum(sum);
}

/* What follows coeff_base. */
WARP_FN int high_level_cost(const LevelCosts *costs, int context, int level)
{
    if (level <= NUM_BASE_LEVELS)
        return 0;
    int golomb_bits = level < GOLOMB_LEVEL ? 0 : 63 - 2 * leading_zeros_32(level - GOLOMB_LEVEL + 1);
    return costs->br[context][min_i32(level, GOLOMB_LEVEL) - NUM_BASE_LEVELS - 1] + BIT_COST * golomb_bits;
}

/* Writes the first `eob` levels, in the order of the scan. */
WARP_ROUTINE Quantised quantise(Quantising quantising, const int16_t *coefficients, LevelMap *map,
                                int16_t *levels)
{
    const Quantising *q = &quantising;
    int n = q->log2_side, end = 0;
    const LevelCosts *costs = q->costs;
    const uint16_t *scan = q->scan;
    /* No block ends on a coefficient under 5/8 of a step, and one that far above a level is likely rounded
     * up. */
    FOR_FOURS (position, 1 << 2 * n) {
        int step = step_of(q, position, GET(q->matrix, position));
        bool may_end = 8 * magnitude_of(q, GET(coefficients, position)) >= 5 * step;
        end = max_i32(end, (GET(q->places, position) + 1) & -may_end);
    }
    end = team_max(end);
    Quantised none = {costs->all_zero[1], 0};
    if (!any_team(end))
        return none;

    map_clear(map, n);
    FOR_LANES (c, end) {
        int position = scan[c], step = step_at(q, position),
            magnitude = magnitude_of(q, coefficients[position]);
        int nearest = (int)((uint32_t)(magnitude + step / 2) / (uint32_t)step);
        int likely = nearest - (8 * (nearest * step - magnitude) > 3 * step);
        levels[c] = (int16_t)nearest;
        map_put(map, position, n, likely);
    }
    warp_sync();

    /* `change` is what coding a coefficient adds to the cost of dropping it. */
    int changes = 0, least = INT32_MAX, eob = 0, rounded_end = warp_whole_rounds(end);
    FOR_LANES (lane_c, rounded_end) {
        int c = lane_c < end ? lane_c : 0, position = scan[c], level = lane_c < end ? levels[c] : 0;
        Contexts contexts = contexts_at(map, position, n);
        const uint16_t *base = costs->base[contexts.base];
        int change = 0;
        if (level) {
            int step = step_at(q, position), magnitude = magnitude_of(q, coefficients[position]);
            uint32_t weight = weight_of(q, q->sensitivity[position]);
            int kept =
                error_cost(magnitude - level * step, weight) + high_level_cost(costs, contexts.br, level);
            int lowered = error_cost(magnitude - (level - 1) * step, weight) +
                          high_level_cost(costs, contexts.br, level - 1);
            bool is_lowered = lowered + base[min_i32(level - 1, 3)] < kept + base[min_i32(level, 3)];
            change = (is_lowered ? lowered : kept) - error_cost(magnitude, weight);
            level -= is_lowered;
            levels[c] = (int16_t)(coefficients[position] < 0 ? -level : level);
        }
        int before = team_running_sum(&changes, change + base[min_i32(level, 3)]);
        if (level) {
            int as_last = before + change + costs->base_eob[coeff_base_eob_context(c, n)][min_i32(level, 3)] +
                          costs->eob_pt[eob_pt_of(c + 1) - 1];
            eob = as_last < least ? c + 1 : eob;
            least = min_i32(least, as_last);
        }
    }
    warp_sync();
    int best = team_min(least);
    eob = team_min(least == best ? eob : INT32_MAX);
    if (best >= costs->all_zero[1] - costs->all_zero[0])
        return none;
    Quantised some = {best + costs->all_zero[0], eob};
    return some;
}

/* Makes the decoder's coefficients of the levels (7.12.3), and writes their words. */
WARP_ROUTINE void dequantise(Quantising quantising, const int16_t *levels, int eob, Word *words,
                             int16_t *coefficients)
{
    int n = quantising.log2_side;
    const uint16_t *scan = quantising.scan;
    FOR_FOURS (position, 1 << 2 * n)
        PUT(coefficients, position, 0);
    warp_sync();
    FOR_LANES (c, eob) {
        int position = scan[c], level = abs_i32(levels[c]);
        int magnitude = level * step_at(&quantising, position) >> (n == 5);
        coefficients[position] = (int16_t)clamp_16_bits(levels[c] < 0 ? -magnitude : magnitude);
        words[c] = levels[c];
    }
    warp_sync();
}

#endif
