/* Divides a unit into blocks, and chooses their predictors. It predicts from the source's samples in place of
 * the decoder's, so that all units can be searched at once. */
#ifndef KERNELS_CODECS_AVIF_SEARCH_H
#define KERNELS_CODECS_AVIF_SEARCH_H

#include "kernels/codecs/avif/survey.h"

/* Costs are cut to MAX_COST in each plane, so that those of a unit's 16 blocks stay below FORBIDDEN. */
enum { MAX_COST = 1 << 24, FORBIDDEN = 1 << 30 };

/* The fast search looks no further into a square of 16x16 that costs less. */
enum { SLIGHT_COST = 150 * BIT_COST };

typedef struct {
    Unit unit;
    Survey survey;
} Search;

/* A square as one block. */
typedef struct {
    int cost;
    Choice choice;
    int cfl_cost; /* of chroma's errors and levels with CfL; FORBIDDEN if it was not tried */
} Option;

/* Orders predictors by their cost. Each entry is a cost with its predictor in the low 6 bits. */
typedef struct {
    int entries[SHORTLIST];
    uint64_t tried;
} Shortlist;

WARP_FN int entry_of(int cost, int predictor)
{
    return (cost & ~63) | predictor;
}

WARP_FN uint64_t predictor_bit(int predictor)
{
    return (uint64_t)1 << predictor;
}

WARP_FN int trial_cost(Unit *unit, const Block *block, int predictor, int tx_type, Rigour rigour)
{
    return min_i32(block_try(unit, *block, predictor, tx_type, rigour).cost, MAX_COST);
}

WARP_FN int luma_cost(Unit *unit, const Block *block, int predictor, int tx_type, Rigour rigour)
{
    return trial_cost(unit, block, predictor, tx_type, rigour) + luma_naming_cost(block, predictor, tx_type);
}

WARP_FN void shortlist_try(Shortlist *list, Unit *unit, const Block *block, uint64_t predictors,
                           Rigour rigour)
{
    for (uint64_t rest = predictors & ~list->tried; rest; rest &= rest - 1) {
        int predictor = lowest_one(rest);
        int entry =
            entry_of(luma_cost(unit, block, predictor, default_tx_type(predictor, block->log2_side), rigour),
                     predictor);
        WARP_UNROLL
        for (int i = 0; i < SHORTLIST; i++) {
            int worse = max_i32(entry, list->entries[i]);
            list->entries[i] = min_i32(entry, list->entries[i]);
            entry = worse;
        }
    }
    list->tried |= predictors;
}

WARP_FN uint64_t first_predictors(int direction, bool is_thorough)
{
    uint64_t always = predictor_bit(direction) | predictor_bit(PREDICT_DC) | predictor_bit(PREDICT_SMOOTH) |
                      predictor_bit(PREDICT_PAETH);
    if (!is_thorough)
        return always | predictor_bit(abs_i32(direction - PREDICT_DOWN) < DIRECTIONS / 4 ? PREDICT_DOWN
                                                                                         : PREDICT_ACROSS);
    for (int mode = 0; mode < DIRECTIONAL_MODES; mode++)
        always |= predictor_bit(mode * ANGLE_DELTAS + ANGLE_DELTAS / 2);
    return always | predictor_bit(PREDICT_SMOOTH_V) | predictor_bit(PREDICT_SMOOTH_H);
}

/* After the first predictors, each round turns the best direction a step either way. */
WARP_FN Shortlist shortlist_luma(Unit *unit, const Block *block, int direction, bool is_thorough)
{
    Shortlist list = {{FORBIDDEN, FORBIDDEN, FORBIDDEN, FORBIDDEN}};
    if (block->reaches_next_row) /* rows of units are coded in turn, so those samples are not known in time */
        list.tried = bits_below(DIRECTIONS) & ~bits_below(PREDICT_ACROSS + 1);
    uint64_t next = first_predictors(direction, is_thorough);
    for (int round = 0; round < 2 + is_thorough; round++) {
        shortlist_try(&list, unit, block, next, is_thorough ? TRIAL_EXACT : TRIAL_ROUGH);
        int best = list.entries[0] & 63;
        if (best < DIRECTIONS)
            next =
                predictor_bit((best + 1) % DIRECTIONS) | predictor_bit((best + DIRECTIONS - 1) % DIRECTIONS);
    }
    return list;
}

WARP_FN int choose_luma(Search *search, const Job *job, Site site, int order, Choice *choice)
{
    Unit *unit = &search->unit;
    bool is_thorough = job->frame.is_thorough;
    Block block = block_open(unit, job, site, 0, order, choice->span_log2, choice->grade);
    Shortlist list = shortlist_luma(unit, &block, survey_direction(&search->survey, order, choice->span_log2),
                                    is_thorough);
    int cost = list.entries[0], best = cost & 63;
    WARP_UNROLL
    for (int i = 0; i < SHORTLIST; i++) /* a clear loser would lose against the decoder's samples too */
        choice->luma[i] =
            list.entries[i] - cost < 8 * BIT_COST + cost / 16 ? list.entries[i] & 63 : NO_PREDICTOR;
    choice->tx_type = (uint8_t)default_tx_type(best, block.log2_side);

    /* IDTX suits the sharp edges of text and drawings. */
    bool may_suit_idtx = block.log2_side < 5 && cost > 20 * BIT_COST &&
                         (is_thorough || luma_cost(unit, &block, best, IDTX, TRIAL_ROUGH) < cost + cost / 8);
    if (!is_thorough) /* the sizes are compared by exact costs */
        cost = luma_cost(unit, &block, best, choice->tx_type, TRIAL_EXACT);
    int with_idtx = may_suit_idtx ? luma_cost(unit, &block, best, IDTX, TRIAL_EXACT) : FORBIDDEN;
    if (with_idtx < cost)
        choice->tx_type = IDTX;
    return min_i32(cost, with_idtx);
}

/* The two planes share a predictor. */
WARP_FN int choose_chroma(Unit *unit, const Job *job, Site site, int order, int outer_cfl_cost,
                          Option *option)
{
    Choice *choice = &option->choice;
    enum { CANDIDATES = 4, USUAL_CANDIDATES = 2 };
    const int candidates[CANDIDATES] = {PREDICT_CFL, choice->luma[0], PREDICT_DC, PREDICT_SMOOTH};
    bool is_thorough = job->frame.is_thorough;
    int costs[CANDIDATES] = {0}, least = FORBIDDEN;
    const uint16_t *mode_costs = job->model->uv_mode[predictor_mode(choice->luma[0])];
    /* Where CfL has left little of a larger square, its parts have little to gain. */
    if (!is_thorough && outer_cfl_cost < SLIGHT_COST << choice->span_log2) {
        choice->chroma = PREDICT_CFL;
        option->cfl_cost = outer_cfl_cost / 4;
        return option->cfl_cost + mode_costs[UV_CFL_PRED];
    }
    for (int plane = 1; plane < MAX_PLANES; plane++) {
        Block block = block_open(unit, job, site, plane, order, choice->span_log2, choice->grade);
        WARP_UNROLL
        for (int i = 0; i < CANDIDATES; i++)
            costs[i] +=
                i < USUAL_CANDIDATES || is_thorough
                    ? trial_cost(unit, &block, candidates[i], default_tx_type(candidates[i], block.log2_side),
                                 is_thorough ? TRIAL_EXACT : TRIAL_ROUGH)
                    : 2 * MAX_COST;
    }
    option->cfl_cost = costs[0];
    WARP_UNROLL
    for (int i = 0; i < CANDIDATES; i++) {
        int naming = mode_costs[predictor_mode(candidates[i])] + job->model->angle_delta[candidates[i]];
        least = min_i32(least, entry_of(costs[i] + naming, candidates[i]));
    }
    choice->chroma = least & 63;
    return least;
}

WARP_FN bool has_flat_cell(const Unit *unit, int order, int span_log2)
{
    for (int i = 0; i < 1 << 2 * span_log2; i++)
        if (flat_alpha(unit, order + i, 0) >= 0)
            return true;
    return false;
}

/* For the symbols that the trials leave out, and for the errors in the decoder's samples, which small blocks
 * lean on most. */
WARP_FN int block_overhead(int span_log2)
{
    return span_log2 == 2 ? 3 * BIT_COST : 9 * BIT_COST / 2;
}

WARP_ROUTINE Option weigh_block(Search *search, const Job *job, Site site, int order, int span_log2,
                                int outer_cfl_cost)
{
    Option option = {
        0, {(uint8_t)span_log2, (uint8_t)survey_grade(&search->survey, order, span_log2)}, FORBIDDEN};
    if (!site_holds(site, order, 1 << span_log2)) {
        option.cost = site_holds(site, order, 1) ? FORBIDDEN : 0;
    } else if (job->frame.is_alpha && has_flat_cell(&search->unit, order, span_log2)) {
        /* Such a cell shares a block only with its like, so that it stays exact. */
        option.cost = flat_alpha(&search->unit, order, span_log2) >= 0 ? 0 : FORBIDDEN;
    } else {
        option.cost = block_overhead(span_log2) + choose_luma(search, job, site, order, &option.choice);
        if (job->frame.plane_count > 1)
            option.cost += choose_chroma(&search->unit, job, site, order, outer_cfl_cost, &option);
    }
    return option;
}

/* Whether a square's parts may still beat it, when `done` of the four have cost `spent`. */
WARP_FN bool may_split(Option whole, int spent, int done)
{
    enum { LEAST_COST = 7 * BIT_COST }; /* that of an empty block */
    return whole.cost == FORBIDDEN || spent + (4 - done) * LEAST_COST < whole.cost;
}

WARP_FN void keep_choice(Choice *choices, int order, Choice choice)
{
    FOR_LANES (lane, 1)
        choices[order] = choice;
}

/* Returns the cost of the better way for a square of four cells. */
WARP_FN int search_quarter(Search *search, const Job *job, Site site, int order, int outer_cfl_cost)
{
    Option whole = weigh_block(search, job, site, order, 1, outer_cfl_cost);
    int spent = 0, done = 0;
    bool is_slight = whole.cost < SLIGHT_COST && !job->frame.is_thorough;
    for (; done < 4 && !is_slight && may_split(whole, spent, done); done++) {
        Option part = weigh_block(search, job, site, order + done, 0, whole.cfl_cost);
        keep_choice(site_choices(job, site), order + done, part.choice);
        spent += part.cost;
    }
    if (done == 4 && spent < whole.cost)
        return spent;
    keep_choice(site_choices(job, site), order, whole.choice);
    return whole.cost;
}

WARP_FN void search_unit(Search *search, const Job *job, int column, int row)
{
    Unit *unit = &search->unit;
    Site site = site_of(&job->frame, column, row);
    for (int plane = 0; plane < job->frame.plane_count; plane++)
        unit_load(unit, job, plane, job->source[plane], column, row);
    unit_load_alpha(unit, job, column, row);
    FOR_LANES (i, (1 + UNIT_SPAN) * (1 + UNIT_SPAN))
        unit->modes[i / (1 + UNIT_SPAN)][i % (1 + UNIT_SPAN)] = DC_PRED;
    survey_unit(&search->survey, unit, job->source[0], site);

    Option whole = weigh_block(search, job, site, 0, 2, FORBIDDEN);
    int spent = 0, done = 0;
    for (; done < 4 && may_split(whole, spent, done); done++)
        spent += search_quarter(search, job, site, 4 * done, whole.cfl_cost);
    if (done < 4 || spent >= whole.cost)
        keep_choice(site_choices(job, site), 0, whole.choice);
}

#endif
