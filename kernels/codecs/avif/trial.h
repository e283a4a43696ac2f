/* Tries a predictor and a transform on one plane of a block. */
#ifndef KERNELS_CODECS_AVIF_TRIAL_H
#define KERNELS_CODECS_AVIF_TRIAL_H

#include "kernels/codecs/avif/block.h"

typedef struct {
    int cost, eob, cfl_alpha;
} Trial;

WARP_FN Quantising block_quantising(const Block *block, int tx_type)
{
    int type = block->plane > 0;
    Quantising quantising = {block->model, block->model->quantisers[block->grade][block->plane],
                             block->log2_side, type, tx_type == IDTX ? PLANE_TYPES : type};
    return quantising;
}

/* Predicts chroma from luma with the alpha of least squared error, and returns that. The sums stay within
 * 1024 * 2040 * 255 < 2^29. */
WARP_FN int predict_cfl(Unit *unit, const Block *block, int n)
{
    const uint8_t *source = block_samples(unit, block);
    const uint8_t *luma = unit->windows[0].samples + (block_offset(block) << block->shift);
    int16_t *ac = unit->coefficients;
    int sum = 0, energy = 0, match = 0;
    if (block->shift) {
        FOR_SAMPLES (x, y, n) {
            const uint8_t *at = luma + 2 * (y * UNIT_SIDE + x);
            ac[(y << n) + x] = (int16_t)(2 * (at[0] + at[1] + at[UNIT_SIDE] + at[UNIT_SIDE + 1]));
        }
    } else {
        FOR_SAMPLES (x, y, n)
            ac[(y << n) + x] = (int16_t)(8 * luma[y * UNIT_SIDE + x]);
    }
    FOR_LANES (i, 1 << 2 * n)
        sum += ac[i];
    int mean = round2(warp_sum(sum), 2 * n), dc = block->dc;
    FOR_SAMPLES (x, y, n) {
        int varying = ac[(y << n) + x] - mean;
        energy += varying * varying >> 4;
        match += varying * (source[y * UNIT_SIDE + x] - dc);
    }
    energy = warp_sum(energy);
    match = warp_sum(match);
    int size =
        min_i32((int)((4 * (uint32_t)abs_i32(match) + energy / 2) / (uint32_t)(energy + 1)), MAX_CFL_ALPHA);
    int step = block->model->quantisers[block->grade][block->plane].ac_step;
    bool is_worth_its_bits = (int64_t)size * abs_i32(match) > step * step / 2;
    int alpha = is_worth_its_bits * (match < 0 ? -size : size);
    FOR_LANES (i, 1 << 2 * n)
        unit->predicted[i] = predict_from_luma(dc, alpha, ac[i] - mean);
    return alpha;
}

WARP_FN bool is_shown(const Unit *unit, const Block *block, int x, int y)
{
    int shift = block->shift;
    const uint8_t *at = unit->alpha + ((block_offset(block) + y * UNIT_SIDE + x) << shift);
    return at[0] | at[shift] | at[shift * UNIT_SIDE] | at[shift * (UNIT_SIDE + 1)];
}

/* Any colour will do for a transparent sample, so it takes the mean residual of those that show. */
WARP_FN void level_hidden(Unit *unit, const Block *block, int n)
{
    int sum = 0, shown = 0;
    FOR_SAMPLES (x, y, n) {
        sum += is_shown(unit, block, x, y) * unit->residual[(y << n) + x];
        shown += is_shown(unit, block, x, y);
    }
    int16_t mean = (int16_t)(warp_sum(sum) / max_i32(warp_sum(shown), 1));
    FOR_SAMPLES (x, y, n)
        unit->residual[(y << n) + x] = is_shown(unit, block, x, y) ? unit->residual[(y << n) + x] : mean;
}

/* Aims opaque and transparent samples beside an edge a little past their value, where the decoder's clipping
 * removes the ripples. */
WARP_FN void overshoot_alpha(Unit *unit, const Block *block, int n)
{
    const uint8_t *source = block_samples(unit, block);
    int largest = 0;
    FOR_LANES (i, 1 << 2 * n)
        largest = max_i32(largest, abs_i32(unit->residual[i]));
    int step = block->model->quantisers[0][0].ac_step, most = 255 << RESIDUAL_BITS;
    int margin = min_i32(warp_max(largest) / 16, step / 4);
    FOR_SAMPLES (x, y, n) {
        int sample = source[y * UNIT_SIDE + x], aim = margin * ((sample == 255) - (sample == 0));
        unit->residual[(y << n) + x] = (int16_t)clamp_i32(unit->residual[(y << n) + x] + aim, -most, most);
    }
}

/* Fills `predicted` and `residual`, and returns CfL's alpha. */
WARP_FN int subtract_sized(Unit *unit, const Block *block, int predictor, int n)
{
    const uint8_t *source = block_samples(unit, block);
    int alpha = 0, dc = block->dc;
    if (predictor == PREDICT_CFL) {
        alpha = predict_cfl(unit, block, n);
    } else if (predictor == PREDICT_DC) {
        FOR_LANES (i, 1 << 2 * n)
            unit->predicted[i] = (uint8_t)dc;
    } else {
        predict_from_edges(&unit->edges, predictor, block->is_beside_smooth, unit->predicted, n);
    }
    FOR_SAMPLES (x, y, n)
        unit->residual[(y << n) + x] =
            (int16_t)((source[y * UNIT_SIDE + x] - unit->predicted[(y << n) + x]) * (1 << RESIDUAL_BITS));
    if (block->may_be_hidden)
        level_hidden(unit, block, n);
    if (block->is_alpha)
        overshoot_alpha(unit, block, n);
    return alpha;
}

typedef enum { TRIAL_ROUGH, TRIAL_EXACT } Rigour;

/* An exact trial leaves the prediction and the levels in the unit. The cost is without that of naming the
 * predictor. */
WARP_ROUTINE Trial block_try(Unit *unit, Block block, int predictor, int tx_type, Rigour rigour)
{
    int alpha = WITH_HELPFUL_SIDE(block.log2_side, subtract_sized, unit, &block, predictor);
    transform_forward(unit->residual, unit->coefficients, tx_type, block.log2_side);
    Quantised quantised = {0};
    if (rigour == TRIAL_EXACT)
        quantised =
            quantise(block_quantising(&block, tx_type), unit->coefficients, &unit->map, unit_levels(unit));
    else
        quantised.cost = estimate_cost(block_quantising(&block, tx_type), unit->coefficients);
    int alpha_cost = alpha ? BIT_COST * (9 + abs_i32(alpha)) / 4 : 0;
    Trial trial = {quantised.cost + alpha_cost, quantised.eob, alpha};
    return trial;
}

/* The CDF of a transform's type soon favours the usual one, so its default says little. */
WARP_FN int luma_naming_cost(const Block *block, int predictor, int tx_type)
{
    const uint16_t *mode_costs = block->model->y_mode[block->above_context][block->left_context];
    int cost = mode_costs[predictor_mode(predictor)] + block->model->angle_delta[predictor];
    if (tx_type != default_tx_type(predictor, block->log2_side))
        cost += tx_type == IDTX ? 4 * BIT_COST : 3 * BIT_COST / 2;
    return cost;
}

#endif
