/* Codes one plane of a unit's blocks into words, predicting from what the decoder will have. The units to its
 * left, above it and above to its right must have been coded, and for chroma its own luma. */
#ifndef KERNELS_CODECS_AVIF_CODE_H
#define KERNELS_CODECS_AVIF_CODE_H

#include "kernels/codecs/avif/trial.h"

typedef struct {
    int predictor, tx_type;
    Trial trial;
} Pick;

/* Tries the rest of the shortlist, and then the other transforms for its winner, whose trial it leaves in the
 * unit. */
WARP_FN Pick improve_luma(Unit *unit, const Block *block, const Choice *choice, Pick best)
{
    bool is_in_unit = true;
    best.trial.cost += luma_naming_cost(block, best.predictor, best.tx_type);
    for (int i = 1; i < SHORTLIST + (block->log2_side < 5 ? TX_TYPES : 0); i++) {
        int predictor = i < SHORTLIST ? choice->luma[i] : best.predictor;
        if (predictor == NO_PREDICTOR || i - SHORTLIST == best.tx_type)
            continue;
        int tx_type = i < SHORTLIST ? default_tx_type(predictor, block->log2_side) : i - SHORTLIST;
        Pick pick = {predictor, tx_type, block_try(unit, *block, predictor, tx_type, TRIAL_EXACT)};
        pick.trial.cost += luma_naming_cost(block, predictor, tx_type);
        is_in_unit = pick.trial.cost < best.trial.cost;
        best = is_in_unit ? pick : best;
    }
    if (!is_in_unit)
        block_try(unit, *block, best.predictor, best.tx_type, TRIAL_EXACT);
    return best;
}

/* Makes a block of alpha exactly `value`, 0 or 255, by a DC that takes it at least one further for the
 * decoder to clip. A DC of 8 times the side adds 1 to each sample. */
WARP_FN Pick pick_flat(Unit *unit, const Block *block, int value)
{
    Quantising quantising = block_quantising(block, DCT_DCT);
    int distance = abs_i32(value - block->dc), step = step_at(&quantising, 0);
    int level = div_up((distance + 1) * 8 << block->log2_side, step);
    FOR_LANES (i, 1 << 2 * block->log2_side)
        unit->predicted[i] = (uint8_t)block->dc;
    FOR_LANES (lane, 1)
        unit_levels(unit)[0] = (int16_t)(value ? level : -level);
    Pick pick = {PREDICT_DC, DCT_DCT, {0, distance > 0}};
    return pick;
}

WARP_FN void reconstruct_sized(Unit *unit, const Block *block, bool has_residual, int n)
{
    uint8_t *out = block_samples(unit, block);
    FOR_SAMPLES (x, y, n)
        out[y * UNIT_SIDE + x] =
            clip1(unit->predicted[(y << n) + x] + has_residual * unit->residual[(y << n) + x]);
}

/* Returns the end of the block's words. */
WARP_FN Word *code_block(Unit *unit, const Job *job, Site site, int plane, int order, const Choice *choice,
                         Word *words)
{
    int span_log2 = choice->span_log2, flat = job->frame.is_alpha ? flat_alpha(unit, order, span_log2) : -1;
    Block block = block_open(unit, job, site, plane, order, span_log2, choice->grade);
    Pick pick = {plane ? choice->chroma : choice->luma[0],
                 plane ? default_tx_type(choice->chroma, block.log2_side) : choice->tx_type};
    if (flat >= 0) {
        pick = pick_flat(unit, &block, flat);
    } else {
        pick.trial = block_try(unit, block, pick.predictor, pick.tx_type, TRIAL_EXACT);
        /* Beside transparency, the search has seen samples that are far from the decoder's. */
        if (!plane && (job->frame.is_thorough || block.may_be_hidden || block.is_alpha))
            pick = improve_luma(unit, &block, choice, pick);
    }

    int eob = pick.trial.eob;
    bool is_packed = false;
    if (eob) {
        is_packed = dequantise(block_quantising(&block, pick.tx_type), unit_levels(unit), eob, &unit->map,
                               words + HEAD_WORDS, unit->coefficients);
        transform_inverse(unit->coefficients, unit->residual, pick.tx_type, block.log2_side);
    }
    HeadWords head = {{(uint32_t)eob, (uint32_t)pick.predictor, (uint32_t)pick.tx_type,
                       job->model->segments[block.grade], (uint32_t)span_log2, is_packed, flat == 255,
                       pick.trial.cfl_alpha}};
    FOR_LANES (i, HEAD_WORDS)
        words[i] = i ? head.words[1] : head.words[0];
    WITH_HELPFUL_SIDE(block.log2_side, reconstruct_sized, unit, &block, eob > 0);
    FOR_SAMPLES (x, y, span_log2)
        unit->modes[1 + block.cell_y + y][1 + block.cell_x + x] = (uint8_t)predictor_mode(pick.predictor);
    return words + HEAD_WORDS + eob;
}

typedef struct {
    Unit unit;
    Choice choices[UNIT_CELLS];
} Coding;

/* Returns the end of the unit's words. */
WARP_FN Word *code_unit(Coding *coding, const Job *job, int plane, int column, int row, Word *words)
{
    Unit *unit = &coding->unit;
    Site site = site_of(&job->frame, column, row);
    Plane coded = job->coded[plane], modes = job->modes[plane];
    int n = UNIT_LOG2 - frame_shift(&job->frame, plane);
    unit_load(unit, job, plane, coded, column, row);
    unit_load_alpha(unit, job, column, row);
    if (plane)
        load_square(job->coded[0], column, row, UNIT_LOG2, unit->windows[0].samples);
    FOR_LANES (i, UNIT_CELLS)
        coding->choices[i] = site_choices(job, site)[i];
    FOR_LANES (i, UNIT_SPAN) {
        unit->modes[0][1 + i] = plane_load(modes, column * UNIT_SPAN + i, row * UNIT_SPAN - 1);
        unit->modes[1 + i][0] = plane_load(modes, column * UNIT_SPAN - 1, row * UNIT_SPAN + i);
    }

    for (int order = 0; order < UNIT_CELLS; order += 1 << 2 * coding->choices[order].span_log2)
        if (site_holds(site, order, 1))
            words = code_block(unit, job, site, plane, order, &coding->choices[order], words);

    store_square(coded, column, row, n, unit->windows[plane].samples);
    FOR_SAMPLES (x, y, UNIT_LOG2 - CELL_LOG2)
        plane_put(modes, column * UNIT_SPAN + x, row * UNIT_SPAN + y, unit->modes[1 + y][1 + x]);
    return words;
}

#endif
