/* Codes one plane of a unit's blocks into words, predicting from what the decoder will have. A block waits
 * for the samples that it reads from the units to its left, above it and above to its right. Its team is a
 * warp. */
#ifndef KERNELS_CODECS_AVIF_CODE_H
#define KERNELS_CODECS_AVIF_CODE_H

#include "kernels/codecs/avif/trial.h"

typedef struct {
    int predictor, tx_type;
    Trial trial;
} Pick;

/* Starts from `best`, which has no trial yet. If `is_open`, it also tries the rest of the shortlist, and then
 * the other transforms for its winner. The last step repeats the best trial if another has overwritten it. */
WARP_FN Pick pick_best(const Block *block, Choice choice, Pick best, bool is_open)
{
    int last = is_open ? SHORTLIST + (block->log2_side < UNIT_LOG2 ? TX_TYPES : 0) : 0;
    bool is_in_memory = false;
    best.trial.cost = INT32_MAX;
    WARP_ROLLED
    for (int step = 0; step < last + !is_in_memory; step++) {
        Pick pick = best;
        if (step && step < last) {
            pick.predictor = step < SHORTLIST ? shortlisted(choice, step) : best.predictor;
            if (pick.predictor == NO_PREDICTOR || step - SHORTLIST == best.tx_type)
                continue;
            pick.tx_type =
                step < SHORTLIST ? default_tx_type(pick.predictor, block->log2_side) : step - SHORTLIST;
        }
        pick.trial = block_try(block, pick.predictor, pick.tx_type, step < last ? TRIAL_EXACT : TRIAL_ONLY);
        if (step == last)
            return pick;
        pick.trial.cost += luma_naming_cost(block, pick.predictor, pick.tx_type);
        is_in_memory = pick.trial.cost < best.trial.cost;
        best = is_in_memory ? pick : best;
    }
    return best;
}

/* Makes a block of alpha exactly `value`, 0 or 255, by a DC that takes it at least one further for the
 * decoder to clip. A DC of 8 times the side adds 1 to each sample. */
WARP_FN Pick pick_flat(const Block *block, int value)
{
    Quantising quantising = block_quantising(block, DCT_DCT);
    int distance = abs_i32(value - block->dc), step = step_of(&quantising, quantising.entries[0]);
    int level = div_up((distance + 1) * 8 << block->log2_side, step);
    FOR_FOURS (i, 1 << 2 * block->log2_side)
        block->work.predicted[i] = (uint8_t)block->dc;
    FOR_COLUMNS (lane, 1)
        block->work.spare[0] = (int16_t)(value ? level : -level);
    warp_sync();
    Pick pick = {PREDICT_DC, DCT_DCT, {0, distance > 0}};
    return pick;
}

/* Returns the end of the block's words. */
WARP_FN Word *code_block(const Job *job, Work work, Site site, int plane, Choice choice, Word *words,
                         bool is_plain)
{
    if (is_plain)
        choice.opacity = OPAQUE_CELLS;
    bool is_flat = !is_plain && job->frame.is_alpha && choice.opacity != MIXED_CELLS;
    /* Beside transparency, the search has seen samples that are far from the decoder's. */
    bool is_open =
        !is_plain && !plane && !is_flat && (job->frame.is_thorough || choice.opacity != OPAQUE_CELLS);
    Pick pick = {plane ? choice.chroma : shortlisted(choice, 0), choice.tx_type};
    Block block =
        block_open(job, work, site, plane, choice, is_open ? (int)ANY_PREDICTOR : pick.predictor, true);
    if (plane)
        pick.tx_type = default_tx_type(pick.predictor, block.log2_side);
    bool is_opaque = is_flat && choice.opacity == OPAQUE_CELLS;
    pick = is_flat ? pick_flat(&block, 255 * is_opaque) : pick_best(&block, choice, pick, is_open);

    int eob = pick.trial.eob;
    if (eob) {
        dequantise(block_quantising(&block, pick.tx_type), work.spare, eob, words + HEAD_WORDS, work.values);
        transform_inverse(work.values, work.spare, pick.tx_type, block.log2_side);
    }
    WITH_HELPFUL_SIDE(block.log2_side, store_square, plane_at(job->planes[plane], block.x, block.y),
                      job->planes[plane].width, work, eob > 0, predictor_mode(pick.predictor));
    HeadWords head = {{(uint32_t)eob, (uint32_t)pick.predictor, (uint32_t)pick.tx_type,
                       job->model->segments[block.grade], choice.span_log2, is_opaque, pick.trial.cfl_alpha}};
    FOR_COLUMNS (i, HEAD_WORDS)
        words[i] = i ? head.words[1] : head.words[0];
    return words + HEAD_WORDS + eob;
}

/* On a GPU a unit's planes take their blocks in step, with chroma one behind luma. So they run much the same
 * code at the same time, and fetch it once. `is_plain` is job_is_plain(); as a constant it shortens that
 * code. */
WARP_ROUTINE void code_unit(const Job *job, Work work, int plane, int column, int row, bool is_plain)
{
    Site unit = site_of_unit(&job->frame, column, row);
    Word *words = job->words + frame_unit_start(&job->frame, plane, column, row);
    for (int order = plane ? -1 : 0; any_plane(order < UNIT_CELLS);) {
        if (order < 0 || order >= UNIT_CELLS) {
            order++;
            continue;
        }
        Choice choice = unit_at(job, column, row)->choices[order];
        Site site = site_in(unit, order);
        if (site_holds(site, 1))
            words = code_block(job, work, site, plane, choice, words, is_plain);
        order += 1 << 2 * choice.span_log2;
    }
}

#endif
