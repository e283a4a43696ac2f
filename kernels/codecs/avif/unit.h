/* A warp's copy of a unit, and the trial of a predictor on one of its blocks. */
#ifndef KERNELS_CODECS_AVIF_UNIT_H
#define KERNELS_CODECS_AVIF_UNIT_H

#include <stdalign.h>

#include "kernels/codecs/avif/job.h"
#include "kernels/codecs/avif/quantise.h"

/* One plane of a unit, with the row above it from x = -1 and the column to its left. The samples start as the
 * source's, and a block's become the decoder's when it is coded. */
typedef struct {
    alignas(8) uint8_t samples[UNIT_AREA];
    uint8_t above[1 + 2 * UNIT_SIDE], left[UNIT_SIDE];
} Window;

/* Squares of samples have their rows UNIT_SIDE apart if they are the unit's, and no gaps if a block's. */
typedef struct {
    Window windows[MAX_PLANES];
    alignas(8) uint8_t alpha[UNIT_AREA];         /* set only if Job.alpha is */
    uint8_t modes[1 + UNIT_SPAN][1 + UNIT_SPAN]; /* of the cells, from -1 */
    Edges edges;
    uint8_t predicted[UNIT_AREA];
    int16_t residual[UNIT_AREA], coefficients[UNIT_AREA];
    LevelMap map;
} Unit;

/* The levels take the place of the residual, which the transform has used up. */
#define unit_levels(unit) ((unit)->residual)

/* One plane of a block. */
typedef struct {
    const Model *model;
    int plane, shift, grade;
    int cell_x, cell_y; /* in the unit */
    int log2_side;      /* in the plane's samples */
    bool has_above, has_left, is_beside_smooth;
    bool reaches_next_row; /* its lower left neighbour is in a later row of units, yet comes first in the file
                            */
    bool is_alpha, may_be_hidden;
    int above_context, left_context;
    int dc;
} Block;

typedef struct {
    int cost, eob, cfl_alpha;
} Trial;

WARP_FN int plane_at(Plane plane, int x, int y)
{
    return plane
        .samples[(size_t)clamp_i32(y, 0, plane.height - 1) * plane.width + clamp_i32(x, 0, plane.width - 1)];
}

WARP_FN uint8_t plane_load(Plane plane, int x, int y)
{
    return warp_load(plane.samples + (size_t)clamp_i32(y, 0, plane.height - 1) * plane.width +
                     clamp_i32(x, 0, plane.width - 1));
}

/* Copies a unit's square of a plane, eight samples at a time. */
WARP_FN void load_square(Plane plane, int column, int row, int n, uint8_t *square)
{
    const uint8_t *corner = plane.samples + (((size_t)row * plane.width + column) << n);
    FOR_LANES (i, 1 << (2 * n - 3)) {
        int y = i >> (n - 3), x = 8 * i - (y << n);
        warp_load_8(square + y * UNIT_SIDE + x, corner + y * plane.width + x);
    }
}

WARP_FN void store_square(Plane plane, int column, int row, int n, const uint8_t *square)
{
    uint8_t *corner = plane.samples + (((size_t)row * plane.width + column) << n);
    FOR_LANES (i, 1 << (2 * n - 3)) {
        int y = i >> (n - 3), x = 8 * i - (y << n);
        warp_store_8(corner + y * plane.width + x, square + y * UNIT_SIDE + x);
    }
}

/* The border comes from `around`. */
WARP_FN void unit_load(Unit *unit, const Job *job, int plane, Plane around, int column, int row)
{
    Window *window = &unit->windows[plane];
    int n = UNIT_LOG2 - frame_shift(&job->frame, plane);
    load_square(job->source[plane], column, row, n, window->samples);
    FOR_LANES (i, 1 << n) {
        int x = (column << n) - 1, y = (row << n) - 1;
        uint8_t corner = plane_load(around, x, y), left = plane_load(around, x, y + 1 + i);
        uint8_t above = plane_load(around, x + 1 + i, y),
                beyond = plane_load(around, x + 1 + i + (1 << n), y);
        window->left[i] = left;
        window->above[1 + i] = above;
        window->above[1 + i + (1 << n)] = beyond;
        if (!i)
            window->above[0] = corner;
    }
}

WARP_FN void unit_load_alpha(Unit *unit, const Job *job, int column, int row)
{
    if (job->alpha.samples)
        load_square(job->alpha, column, row, UNIT_LOG2, unit->alpha);
}

WARP_FN uint8_t window_at(const Window *window, int x, int y)
{
    return *(y < 0 ? &window->above[x + 1] : x < 0 ? &window->left[y] : &window->samples[y * UNIT_SIDE + x]);
}

/* Where a unit lies. */
typedef struct {
    int column, row;
    int cell_columns, cell_rows; /* from its corner to the end of its tile */
    bool has_above, has_left;
} Site;

WARP_FN Site site_of(const Frame *frame, int column, int row)
{
    int x = column % frame->across.units, y = row % frame->down.units;
    Site site = {column,
                 row,
                 min_i32(frame->cell_columns - column * UNIT_SPAN, (frame->across.units - x) * UNIT_SPAN),
                 min_i32(frame->cell_rows - row * UNIT_SPAN, (frame->down.units - y) * UNIT_SPAN),
                 y > 0,
                 x > 0};
    return site;
}

WARP_FN bool site_holds(Site site, int order, int span)
{
    return cell_x_of(order) + span <= site.cell_columns && cell_y_of(order) + span <= site.cell_rows;
}

WARP_FN Choice *site_choices(const Job *job, Site site)
{
    return job->choices + ((size_t)site.row * job->frame.unit_columns + site.column) * UNIT_CELLS;
}

WARP_FN bool is_smooth(int mode)
{
    return mode >= SMOOTH_PRED && mode <= SMOOTH_H_PRED;
}

WARP_FN int block_offset(const Block *block)
{
    return (block->cell_y * UNIT_SIDE + block->cell_x) * CELL_SIDE >> block->shift;
}

WARP_FN uint8_t *block_samples(Unit *unit, const Block *block)
{
    return unit->windows[block->plane].samples + block_offset(block);
}

/* Of a block's square in a plane of the full size. */
WARP_FN int sum_of_cells(const uint8_t *samples, int order, int span_log2)
{
    const uint8_t *first = samples + (cell_y_of(order) * UNIT_SIDE + cell_x_of(order)) * CELL_SIDE;
    int sum = 0;
    FOR_SAMPLES (x, y, CELL_LOG2 + span_log2)
        sum += first[y * UNIT_SIDE + x];
    return warp_sum(sum);
}

/* AboveRow and LeftCol of 7.11.2.1. A count of 0 stands for an edge that is missing. */
WARP_FN void gather_edges(Unit *unit, const Block *block, int above_count, int left_count)
{
    const Window *window = &unit->windows[block->plane];
    int x = block->cell_x * CELL_SIDE >> block->shift, y = block->cell_y * CELL_SIDE >> block->shift;
    FOR_LANES (at, 1 + (2 << block->log2_side)) {
        int i = at - 1, above = 127 + (i < 0), left = 129 - (i < 0);
        if (above_count && left_count) {
            above = window_at(window, x + min_i32(i, above_count - 1), y - 1);
            left = window_at(window, x - 1, y + min_i32(i, left_count - 1));
        } else if (above_count) {
            above = window_at(window, x + clamp_i32(i, 0, above_count - 1), y - 1);
            left = window_at(window, x, y - 1);
        } else if (left_count) {
            above = window_at(window, x - 1, y);
            left = window_at(window, x - 1, y + clamp_i32(i, 0, left_count - 1));
        }
        unit->edges.plain[EDGE_ABOVE][EDGE_START + i] = (uint8_t)above;
        unit->edges.plain[EDGE_LEFT][EDGE_START + i] = (uint8_t)left;
    }
}

/* Readies the unit for trials on the block that starts at the cell `order`. The comparisons of order stand
 * for BlockDecoded (5.11.3 and 5.11.35). */
WARP_ROUTINE Block block_open(Unit *unit, const Job *job, Site site, int plane, int order, int span_log2,
                              int grade)
{
    int x = cell_x_of(order), y = cell_y_of(order), span = 1 << span_log2,
        shift = frame_shift(&job->frame, plane);
    Block block = {
        job->model,        plane, shift, grade, x, y, CELL_LOG2 + span_log2 - shift, y || site.has_above,
        x || site.has_left};
    int super_x = site.column % 2 * UNIT_SPAN + x, super_y = site.row % 2 * UNIT_SPAN + y;
    int own = cell_order(super_x, super_y);
    bool has_above_right =
        !super_y || (super_x + span < SUPERBLOCK_SPAN && cell_order(super_x + span, super_y - 1) < own);
    bool has_below_left =
        super_y + span < SUPERBLOCK_SPAN && (!super_x || cell_order(super_x - 1, super_y + span) < own);
    block.reaches_next_row = has_below_left && y + span == UNIT_SPAN;
    int above_cells = min_i32(span << has_above_right, site.cell_columns - x);
    int left_cells = min_i32(span << has_below_left, min_i32(site.cell_rows, UNIT_SPAN) - y);
    gather_edges(unit, &block, block.has_above * above_cells * CELL_SIDE >> shift,
                 block.has_left * left_cells * CELL_SIDE >> shift);
    block.dc = predict_dc(&unit->edges, block.has_above, block.has_left, block.log2_side);

    int above = block.has_above ? unit->modes[y][x + 1] : (int)DC_PRED,
        left = block.has_left ? unit->modes[y + 1][x] : (int)DC_PRED;
    block.is_beside_smooth = is_smooth(above) || is_smooth(left);
    block.above_context = mode_context(above);
    block.left_context = mode_context(left);
    block.is_alpha = job->frame.is_alpha;
    block.may_be_hidden = job->alpha.samples &&
                          sum_of_cells(unit->alpha, order, span_log2) < 255 << 2 * (CELL_LOG2 + span_log2);
    return block;
}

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
    const uint8_t *source = block_samples(unit, block),
                  *luma = unit->windows[0].samples + (block_offset(block) << block->shift);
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
    int unusual = tx_type == default_tx_type(predictor, block->log2_side) ? 0
                  : tx_type == IDTX                                       ? 4 * BIT_COST
                                                                          : 3 * BIT_COST / 2;
    return unusual +
           block->model->y_mode[block->above_context][block->left_context][predictor_mode(predictor)] +
           block->model->angle_delta[predictor];
}

/* Returns 0 or 255 if all of a block of alpha has that value, else -1. */
WARP_FN int flat_alpha(const Unit *unit, int order, int span_log2)
{
    int n = CELL_LOG2 + span_log2, sum = sum_of_cells(unit->windows[0].samples, order, span_log2);
    return sum == 0 ? 0 : sum == 255 << 2 * n ? 255 : -1;
}

#endif
