/* Divides a unit into blocks, and chooses their predictors. It predicts from the source's samples in place of
 * the decoder's, so that all units can be searched at once. A thorough search weighs every square exactly;
 * the fast one estimates, and leaves out the trials that seldom win. */
#ifndef KERNELS_CODECS_AVIF_SEARCH_H
#define KERNELS_CODECS_AVIF_SEARCH_H

#include "kernels/codecs/avif/survey.h"
#include "kernels/codecs/avif/trial.h"

/* Costs are cut to MAX_COST in each plane, so that those of a unit's 16 blocks stay below FORBIDDEN. */
enum { MAX_COST = 1 << 24, FORBIDDEN = 1 << 30, UNKNOWN_COST = -1 };

/* Below these, the fast search keeps a square of 16x16 whole, and takes its chroma for settled. */
enum { SLIGHT_COST = 200 * BIT_COST, SLIGHT_CFL_COST = 200 * BIT_COST };

typedef struct {
    Unit unit;
    Survey survey;
} Search;

/* A square as one block. */
typedef struct {
    int cost;
    int cfl_cost; /* of its chroma with CfL, without naming that */
    Choice choice;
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

WARP_FN void shortlist_try(Shortlist *list, Unit *unit, const Block *block, uint64_t predictors,
                           Rigour rigour)
{
    for (uint64_t rest = predictors & ~list->tried; rest; rest &= rest - 1) {
        int predictor = lowest_one(rest), tx_type = default_tx_type(predictor, block->log2_side);
        int cost = trial_cost(unit, block, predictor, tx_type, rigour);
        int entry = entry_of(cost + luma_naming_cost(block, predictor, tx_type), predictor);
        WARP_UNROLL
        for (int i = 0; i < SHORTLIST; i++) {
            int worse = max_i32(entry, list->entries[i]);
            list->entries[i] = min_i32(entry, list->entries[i]);
            entry = worse;
        }
    }
    list->tried |= predictors;
}

WARP_FN Rigour rigour_for(Care care)
{
    return care >= CARE_DRAWN ? TRIAL_EXACT : TRIAL_ROUGH;
}

WARP_FN uint64_t first_predictors(int direction, int span_log2, Care care)
{
    uint64_t predictors = predictor_bit(direction) | predictor_bit(PREDICT_DC);
    int axis = abs_i32(direction - PREDICT_DOWN) < DIRECTIONS / 4 ? PREDICT_DOWN : PREDICT_ACROSS;
    if (span_log2 > (care == CARE_PLAIN))
        predictors |= predictor_bit(PREDICT_SMOOTH);
    if (care == CARE_SHARP && span_log2 < 2)
        predictors |= predictor_bit(span_log2 ? axis : (int)PREDICT_PAETH);
    if (care == CARE_DRAWN)
        predictors |=
            predictor_bit(PREDICT_PAETH) | predictor_bit(PREDICT_DOWN) | predictor_bit(PREDICT_ACROSS);
    if (care == CARE_THOROUGH) { /* every mode, with no angle delta */
        predictors |= bits_below(PREDICT_CFL) & ~bits_below(DIRECTIONS);
        for (int mode = 0; mode < DIRECTIONAL_MODES; mode++)
            predictors |= predictor_bit(mode * ANGLE_DELTAS + ANGLE_DELTAS / 2);
    }
    return predictors;
}

/* After the first predictors, each round turns the best direction a step either way. */
WARP_FN Shortlist shortlist_luma(Unit *unit, const Block *block, uint64_t predictors, Care care)
{
    Shortlist list = {{FORBIDDEN, FORBIDDEN, FORBIDDEN, FORBIDDEN}};
    if (block->reaches_next_row) /* rows of units are coded in turn, so those samples are not known in time */
        list.tried = bits_below(DIRECTIONS) & ~bits_below(PREDICT_ACROSS + 1);
    int rounds = care >= CARE_DRAWN ? 3 : care == CARE_SHARP && block->log2_side == CELL_LOG2 ? 2 : 1;
    WARP_ROLLED
    for (int round = 0; round < rounds; round++) {
        shortlist_try(&list, unit, block, predictors, rigour_for(care));
        int best = list.entries[0] & 63;
        if (best < DIRECTIONS)
            predictors =
                predictor_bit((best + 1) % DIRECTIONS) | predictor_bit((best + DIRECTIONS - 1) % DIRECTIONS);
    }
    return list;
}

WARP_FN int choose_luma(Search *search, const Job *job, Site site, int order, Choice *choice)
{
    int span_log2 = choice->span_log2, direction = survey_direction(&search->survey, order, span_log2);
    Care care = survey_care(&search->survey, order, span_log2);
    Block block = block_open(&search->unit, job, site, 0, order, span_log2, choice->grade);
    Shortlist list =
        shortlist_luma(&search->unit, &block, first_predictors(direction, span_log2, care), care);
    int cost = list.entries[0], best = cost & 63;
    WARP_UNROLL
    for (int i = 0; i < SHORTLIST; i++) /* a clear loser would lose against the decoder's samples too */
        choice->luma[i] =
            list.entries[i] - cost < 8 * BIT_COST + cost / 16 ? list.entries[i] & 63 : NO_PREDICTOR;
    choice->tx_type = (uint8_t)default_tx_type(best, block.log2_side);

    /* IDTX suits the edges of text and drawings. An estimate flatters it, as it does the smallest blocks. */
    bool is_estimate = rigour_for(care) == TRIAL_ROUGH;
    if (block.log2_side < UNIT_LOG2 && care >= CARE_SHARP) {
        int with_idtx = trial_cost(&search->unit, &block, best, IDTX, rigour_for(care)) +
                        luma_naming_cost(&block, best, IDTX);
        with_idtx += is_estimate ? with_idtx / 6 : 0;
        if (with_idtx < cost)
            choice->tx_type = IDTX;
        cost = min_i32(cost, with_idtx);
    }
    return cost + (is_estimate && span_log2 == 0 ? cost / 20 + BIT_COST : 0);
}

/* The two planes share a predictor. A `cfl_cost` that is known already settles it. */
WARP_FN int choose_chroma(Unit *unit, const Job *job, Site site, int order, Option *option)
{
    Choice *choice = &option->choice;
    const uint16_t *mode_costs = job->model->uv_mode[predictor_mode(choice->luma[0])];
    bool is_thorough = job->frame.is_thorough;
    choice->chroma = PREDICT_CFL;
    if (option->cfl_cost != UNKNOWN_COST)
        return option->cfl_cost + mode_costs[UV_CFL_PRED];
    int least = FORBIDDEN;
    WARP_ROLLED
    for (int i = 0; i < (is_thorough ? 4 : 2); i++) {
        int predictor = i == 1   ? choice->luma[0]
                        : i == 0 ? (int)PREDICT_CFL
                                 : PREDICT_DC + i - 2; /* then SMOOTH */
        int cost = 0;
        WARP_ROLLED
        for (int plane = 1; plane < MAX_PLANES; plane++) {
            Block block = block_open(unit, job, site, plane, order, choice->span_log2, choice->grade);
            cost += trial_cost(unit, &block, predictor, default_tx_type(predictor, block.log2_side),
                               is_thorough ? TRIAL_EXACT : TRIAL_ROUGH);
        }
        option->cfl_cost = i ? option->cfl_cost : cost;
        cost += mode_costs[predictor_mode(predictor)] + job->model->angle_delta[predictor];
        least = min_i32(least, entry_of(cost, predictor));
        if (!is_thorough && least < 60 * BIT_COST << choice->span_log2) /* little is left to gain */
            break;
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
                                int cfl_cost)
{
    Option option = {
        0, cfl_cost, {(uint8_t)span_log2, (uint8_t)survey_grade(&search->survey, order, span_log2)}};
    if (!site_holds(site, order, 1 << span_log2)) {
        option.cost = site_holds(site, order, 1) ? FORBIDDEN : 0;
    } else if (job->frame.is_alpha && has_flat_cell(&search->unit, order, span_log2)) {
        /* Such a cell shares a block only with its like, so that it stays exact. */
        option.cost = flat_alpha(&search->unit, order, span_log2) >= 0 ? 0 : FORBIDDEN;
    } else {
        option.cost = block_overhead(span_log2) + choose_luma(search, job, site, order, &option.choice);
        if (job->frame.plane_count > 1)
            option.cost += choose_chroma(&search->unit, job, site, order, &option);
    }
    return option;
}

/* Whether the chroma of a square's parts, or of the square that they make up, is worth no trial. */
WARP_FN bool is_settled(const Job *job, int cfl_cost)
{
    return !job->frame.is_thorough && cfl_cost != UNKNOWN_COST && cfl_cost < SLIGHT_CFL_COST;
}

WARP_FN void keep_choice(Choice *choices, int order, Choice choice)
{
    FOR_LANES (lane, 1)
        choices[order] = choice;
}

/* A guess at the `cfl_cost` of a square of four cells if its chroma is nearly flat: half of what leaving its
 * variation out would cost. */
WARP_FN int flat_chroma_cost(const Search *search, const Job *job, int order)
{
    if (job->frame.plane_count == 1 || job->frame.is_thorough)
        return UNKNOWN_COST;
    int shift = job->frame.subsampling, n = CELL_LOG2 + 1 - shift,
        grade = survey_grade(&search->survey, order, 1);
    int offset = (cell_y_of(order) * UNIT_SIDE + cell_x_of(order)) * CELL_SIDE >> shift;
    int64_t cost = 0;
    WARP_ROLLED
    for (int plane = 1; plane < MAX_PLANES; plane++) {
        const uint8_t *samples = search->unit.windows[plane].samples + offset;
        int sum = 0, squares = 0;
        FOR_SAMPLES (x, y, n) {
            sum += samples[y * UNIT_SIDE + x];
            squares += samples[y * UNIT_SIDE + x] * samples[y * UNIT_SIDE + x];
        }
        /* A coefficient is 8 times its orthonormal size. */
        int64_t total = warp_sum(sum), scale = 8 * job->model->quantisers[grade][plane].scale;
        cost += (warp_sum(squares) - (total * total >> 2 * n)) * scale * scale >> (2 * SCALE_BITS + 1);
    }
    return cost < SLIGHT_CFL_COST ? (int)cost : (int)UNKNOWN_COST;
}

/* The cost below which a square of four cells stays whole. An even texture gains little from a split. */
WARP_FN int least_to_split(const Survey *survey, int order)
{
    if (survey_care(survey, order, 1) >= CARE_DRAWN)
        return 4 * block_overhead(0);
    return SLIGHT_COST + SLIGHT_COST / 2 * survey_evenness(survey, order);
}

/* Keeps the better way for a square of four cells. Returns that way's cost and `span_log2`. */
WARP_FN Option search_quarter(Search *search, const Job *job, Site site, int order)
{
    Option whole = weigh_block(search, job, site, order, 1, flat_chroma_cost(search, job, order));
    int cfl_share = is_settled(job, whole.cfl_cost) ? whole.cfl_cost / 4 : (int)UNKNOWN_COST, spent = 0,
        done = 0;
    bool may_split = whole.cost >= least_to_split(&search->survey, order);
    WARP_ROLLED
    for (; may_split && done < 4 && spent < whole.cost; done++) {
        Option part = weigh_block(search, job, site, order + done, 0, cfl_share);
        keep_choice(site_choices(job, site), order + done, part.choice);
        spent += part.cost;
    }
    if (done == 4 && spent < whole.cost) {
        whole.cost = spent;
        whole.choice.span_log2 = 0;
    } else {
        keep_choice(site_choices(job, site), order, whole.choice);
    }
    return whole;
}

WARP_FN void search_unit(Search *search, const Job *job, int column, int row)
{
    Unit *unit = &search->unit;
    Site site = site_of(&job->frame, column, row);
    WARP_ROLLED
    for (int plane = 0; plane < job->frame.plane_count; plane++)
        unit_load(unit, job, plane, job->source[plane], column, row);
    unit_load_alpha(unit, job, column, row);
    FOR_LANES (i, (1 + UNIT_SPAN) * (1 + UNIT_SPAN))
        unit->modes[i / (1 + UNIT_SPAN)][i % (1 + UNIT_SPAN)] = DC_PRED;
    survey_unit(&search->survey, unit, job->source[0], site, job->frame.is_thorough);

    int spent = 0, cfl_cost = 0;
    bool has_cells = false;
    WARP_ROLLED
    for (int order = 0; order < UNIT_CELLS; order += 4) {
        Option quarter = search_quarter(search, job, site, order);
        spent += quarter.cost;
        cfl_cost += quarter.cfl_cost;
        has_cells |= quarter.choice.span_log2 == 0;
    }
    if (has_cells && !job->frame.is_thorough)
        return;
    Option whole = weigh_block(search, job, site, 0, 2, is_settled(job, cfl_cost) ? cfl_cost : UNKNOWN_COST);
    if (whole.cost <= spent)
        keep_choice(site_choices(job, site), 0, whole.choice);
}

#endif
