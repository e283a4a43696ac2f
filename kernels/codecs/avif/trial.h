/* Tries a predictor and a transform on one plane of a block. */
#ifndef KERNELS_CODECS_AVIF_TRIAL_H
#define KERNELS_CODECS_AVIF_TRIAL_H

#include "kernels/codecs/avif/block.h"
#include "kernels/codecs/avif/quantise.h"

typedef struct {
    int cost, eob, cfl_alpha;
} Trial;

WARP_FN Quantising block_quantising(const Block *block, int tx_type)
{
    const Model *model = block->job->model;
    int type = block->plane > 0, matrix = tx_type == IDTX ? FLAT_MATRIX : type;
    int first = first_position(block->log2_side);
    Quantising quantising = {model->entries[matrix] + first,
                             model->scan_ends + first,
                             model->inverse_matrix[matrix] + first,
                             model->sensitivity[matrix] + first,
                             &model->levels[block->log2_side - 2][type],
                             model->quantisers[block->grade][block->plane],
                             block->log2_side};
    return quantising;
}

/* Loads the block's square of a plane of the full size into the spare memory. */
WARP_FN const uint8_t *load_full_size(const Block *block, Plane plane)
{
    int shift = block->shift;
    uint8_t *square = (uint8_t *)block->work.spare;
    load_square(plane, block->x << shift, block->y << shift, block->log2_side + shift, square);
    return square;
}

/* The luma under each sample of chroma, with 3 fraction bits. Returns their mean. */
WARP_FN int subsample_luma(const uint8_t *luma, int16_t *out, int shift, int n)
{
    int sum = 0;
    if (shift) {
        FOR_SAMPLES (i, x, y, n) {
            const uint8_t *upper = luma + (y << (n + 2)) + 2 * x, *lower = upper + (2 << n);
            int value = 2 * (upper[0] + upper[1] + lower[0] + lower[1]);
            PUT(out, i, value);
            sum += value;
        }
    } else {
        FOR_FOURS (i, 1 << 2 * n) {
            sum += 8 * GET(luma, i);
            PUT(out, i, 8 * GET(luma, i));
        }
    }
    return round2(team_sum(sum), 2 * n);
}

/* Predicts chroma from luma with the alpha of least squared error, and returns that. The sums stay within
 * 1024 * 2040 * 255 < 2^29. */
WARP_FN int predict_cfl(const Block *block, int n)
{
    Work work = block->work;
    const uint8_t *luma = load_full_size(block, block->job->planes[0]);
    int mean = subsample_luma(luma, work.values, block->shift, n), energy = 0, match = 0;
    FOR_FOURS (i, 1 << 2 * n) {
        int varying = GET(work.values, i) - mean;
        energy += varying * varying >> 4;
        match += varying * (GET(work.source, i) - block->dc);
    }
    energy = team_sum(energy);
    match = team_sum(match);
    int size =
        min_i32((int)((4 * (uint32_t)abs_i32(match) + energy / 2) / (uint32_t)(energy + 1)), MAX_CFL_ALPHA);
    int step = block->job->model->quantisers[block->grade][block->plane].ac_step;
    bool is_worth_its_bits = (int64_t)size * abs_i32(match) > step * step / 2;
    int alpha = is_worth_its_bits * (match < 0 ? -size : size);
    FOR_FOURS (i, 1 << 2 * n)
        PUT(work.predicted, i, predict_from_luma(block->dc, alpha, GET(work.values, i) - mean));
    return alpha;
}

WARP_FN bool is_shown(const uint8_t *alpha, int x, int y, int shift, int n)
{
    const uint8_t *upper = alpha + (((y << (n + shift)) + x) << shift), *lower = upper + (shift << (n + 1));
    return upper[0] | upper[shift] | lower[0] | lower[shift];
}

/* Any colour will do for a transparent sample, so it takes the mean residual of those that show. */
WARP_FN void level_hidden(const Block *block, int n)
{
    const uint8_t *alpha = load_full_size(block, block->job->alpha);
    int16_t *residual = block->work.values;
    int sum = 0, shown = 0;
    FOR_SAMPLES (i, x, y, n) {
        sum += is_shown(alpha, x, y, block->shift, n) * residual[i];
        shown += is_shown(alpha, x, y, block->shift, n);
    }
    sum = team_sum(sum);
    int16_t mean = (int16_t)(sum / max_i32(team_sum(shown), 1));
    FOR_SAMPLES (i, x, y, n)
        residual[i] = is_shown(alpha, x, y, block->shift, n) ? residual[i] : mean;
}

/* Aims opaque and transparent samples beside an edge a little past their value, where the decoder's clipping
 * removes the ripples. */
WARP_FN void overshoot_alpha(const Block *block, int n)
{
    int16_t *residual = block->work.values;
    int largest = 0;
    FOR_FOURS (i, 1 << 2 * n)
        largest = max_i32(largest, abs_i32(residual[i]));
    int step = block->job->model->quantisers[0][0].ac_step, most = 255 << RESIDUAL_BITS;
    int margin = min_i32(team_max(largest) / 16, step / 4);
    FOR_FOURS (i, 1 << 2 * n) {
        int sample = block->work.source[i], aim = margin * ((sample == 255) - (sample == 0));
        residual[i] = (int16_t)clamp_i32(residual[i] + aim, -most, most);
    }
}

/* Makes the prediction and the residual, and returns CfL's alpha. A lane has the same samples throughout.
 * Either all teams of a warp use CfL, or none. */
WARP_FN int make_residual(const Block *block, int predictor, int n)
{
    Work work = block->work;
    int alpha = 0;
    if (block->plane && predictor == PREDICT_CFL)
        alpha = predict_cfl(block, n);
    else
        predict_from_edges(work.edges, predictor, block->dc, block->is_beside_smooth, work.predicted, n);
    FOR_FOURS (i, 1 << 2 * n)
        PUT(work.values, i, (GET(work.source, i) - GET(work.predicted, i)) * (1 << RESIDUAL_BITS));
    if (any_team(block->meets_transparency)) {
        if (block->job->frame.is_alpha)
            overshoot_alpha(block, n);
        else
            level_hidden(block, n);
    }
    warp_sync();
    return alpha;
}

typedef enum {
    TRIAL_ROUGH, /* estimates the cost */
    TRIAL_EXACT, /* leaves the prediction and the levels in the block's memory */
    TRIAL_ONLY,  /* the same, where there is no other to compare its cost with */
} Rigour;

/* The cost is without that of naming the predictor. */
WARP_ROUTINE Trial block_try(const Block *block, int predictor, int tx_type, Rigour rigour)
{
    Work work = block->work;
    Trial trial = {0, 0, WITH_HELPFUL_SIDE(block->log2_side, make_residual, block, predictor)};
    transform_forward(work.values, work.spare, tx_type, block->log2_side);
    Quantising quantising = block_quantising(block, tx_type);
    if (rigour != TRIAL_ONLY)
        trial.cost = plain_cost(quantising, work.values, rigour == TRIAL_ROUGH);
    if (any_team(rigour != TRIAL_ROUGH)) {
        Quantised quantised = quantise(quantising, work.values, work.map, work.spare);
        trial.cost += rigour == TRIAL_ROUGH ? 0 : quantised.cost;
        trial.eob = quantised.eob;
    }
    trial.cost += trial.cfl_alpha ? BIT_COST * (9 + abs_i32(trial.cfl_alpha)) / 4 : 0;
    return trial;
}

/* The CDF of a transform's type soon favours the usual one, so its default says little. */
WARP_FN int luma_naming_cost(const Block *block, int predictor, int tx_type)
{
    const Model *model = block->job->model;
    const uint16_t *mode_costs = model->y_mode[block->above_context][block->left_context];
    int cost = mode_costs[predictor_mode(predictor)] + model->angle_delta[predictor];
    if (tx_type != default_tx_type(predictor, block->log2_side))
        cost += tx_type == IDTX ? 4 * BIT_COST : 3 * BIT_COST / 2;
    return cost;
}

#endif
