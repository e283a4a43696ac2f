/* Divides the units into blocks, and chooses their predictors. It predicts from the source's samples in place
 * of the decoder's, so that all squares of a size can be weighed at once: first the quarters of units, then
 * their cells, then whole units. A thorough search weighs every square exactly; the fast one estimates, and
 * leaves out the trials that seldom win. */
#ifndef KERNELS_CODECS_AVIF_SEARCH_H
#define KERNELS_CODECS_AVIF_SEARCH_H

#include "kernels/codecs/avif/survey.h"
#include "kernels/codecs/avif/trial.h"

/* Costs are cut to MAX_COST in each plane, so that those of a unit's 16 blocks stay below FORBIDDEN. */
enum { MAX_COST = 1 << 24, FORBIDDEN = 1 << 30, UNKNOWN_COST = -1 };

/* Below these, the fast search keeps a quarter whole, and takes its chroma for settled. */
enum { SLIGHT_COST = 200 * BIT_COST, SLIGHT_CFL_COST = 200 * BIT_COST };

/* For sets of predictors. */
WARP_FN uint64_t predictor_bit(int predictor)
{
    return (uint64_t)1 << predictor;
}

/* Orders predictors by their cost. Each entry is a cost with its predictor in the low 6 bits. */
typedef struct {
    int entries[SHORTLIST];
} Shortlist;

WARP_FN int entry_of(int cost, int predictor)
{
    return (cost & ~63) | predictor;
}

WARP_FN void shortlist_add(Shortlist *list, int entry)
{
    WARP_UNROLL
    for (int i = 0; i < SHORTLIST; i++) {
        int worse = max_i32(entry, list->entries[i]);
        list->entries[i] = min_i32(entry, list->entries[i]);
        entry = worse;
    }
}

/* An index that varies would move the list out of a GPU's registers. */
WARP_FN int shortlist_at(const Shortlist *list, int rank)
{
    int entry = 0;
    WARP_UNROLL
    for (int i = 0; i < SHORTLIST; i++)
        entry = i == rank ? list->entries[i] : entry;
    return entry;
}

/* A clear loser is left out, as it would lose against the decoder's samples too. */
WARP_FN uint32_t shortlist_predictors(const Shortlist *list)
{
    uint32_t predictors = 0;
    int cost = list->entries[0];
    WARP_UNROLL
    for (int i = 0; i < SHORTLIST; i++) {
        bool is_close = list->entries[i] - cost < 8 * BIT_COST + cost / 16;
        predictors |= (uint32_t)(is_close ? list->entries[i] & 63 : NO_PREDICTOR) << 8 * i;
    }
    return predictors;
}

WARP_FN int trial_cost(const Block *block, int predictor, int tx_type, Rigour rigour)
{
    return min_i32(block_try(block, predictor, tx_type, rigour).cost, MAX_COST);
}

WARP_FN uint64_t first_predictors(Survey survey, int direction, int span_log2)
{
    enum { SMOOTH_TEXTURE = 24 };
    Care care = (Care)survey.care;
    uint64_t predictors = predictor_bit(PREDICT_DC);
    int axis = abs_i32(direction - PREDICT_DOWN) < DIRECTIONS / 4 ? PREDICT_DOWN : PREDICT_ACROSS;
    if (care >= CARE_DRAWN || survey_coherence(survey, span_log2) >= 200 + 30 * survey.texture)
        predictors |= predictor_bit(direction);
    if (care == CARE_DRAWN ? span_log2 > 0 : span_log2 == 2 && survey.texture < SMOOTH_TEXTURE)
        predictors |= predictor_bit(PREDICT_SMOOTH);
    if (care == CARE_SHARP && span_log2 < 2)
        predictors |= predictor_bit(span_log2 ? axis : (int)PREDICT_PAETH);
    if (care == CARE_DRAWN && span_log2 < 2)
        predictors |=
            predictor_bit(PREDICT_PAETH) | predictor_bit(PREDICT_DOWN) | predictor_bit(PREDICT_ACROSS);
    if (care == CARE_THOROUGH) { /* every mode, with no angle delta */
        predictors |= bits_below(PREDICT_CFL) & ~bits_below(DIRECTIONS);
        for (int mode = 0; mode < DIRECTIONAL_MODES; mode++)
            predictors |= predictor_bit(mode * ANGLE_DELTAS + ANGLE_DELTAS / 2);
    }
    return predictors;
}

/* How often the best direction is turned. A long straight edge needs just the right one. */
WARP_FN int turns_for(Survey survey, int span_log2)
{
    if (survey.care == CARE_THOROUGH || (survey.care == CARE_DRAWN && span_log2 < 2))
        return 2;
    return (survey.care == CARE_SHARP && span_log2 == 0) ||
           survey_coherence(survey, span_log2) >= 2000 + 60 * survey.texture;
}

/* A step either way from a direction. */
WARP_FN uint64_t turned_predictors(int predictor)
{
    if (predictor >= DIRECTIONS)
        return 0;
    return predictor_bit((predictor + 1) % DIRECTIONS) |
           predictor_bit((predictor + DIRECTIONS - 1) % DIRECTIONS);
}

/* Tries the first predictors, and turns the best direction. Only the set `untried` is allowed. Then it tries
 * the winner with IDTX, which suits the edges of text and drawings, and if that comes close the runners-up
 * too. An estimate flatters IDTX, as it does the smallest blocks. */
WARP_FN int choose_luma(const Block *block, Survey survey, uint64_t untried, Choice *choice)
{
    Care care = untried ? (Care)survey.care : CARE_PLAIN;
    Rigour rigour = care >= CARE_DRAWN ? TRIAL_EXACT : TRIAL_ROUGH;
    int span_log2 = block->log2_side - CELL_LOG2, direction = survey_direction(survey, block->job->model);
    int turns = turns_for(survey, span_log2), with_idtx = FORBIDDEN;
    bool wants_idtx = care >= CARE_SHARP && block->log2_side < UNIT_LOG2;
    uint64_t due = first_predictors(survey, direction, span_log2) & untried;
    Shortlist list = {{FORBIDDEN, FORBIDDEN, FORBIDDEN, FORBIDDEN}};
    WARP_ROLLED
    for (int rank = 0; any_team(due || wants_idtx);) {
        int predictor = due ? lowest_one(due) : shortlist_at(&list, rank) & 63;
        int tx_type = !due && wants_idtx ? (int)IDTX : default_tx_type(predictor, block->log2_side);
        int cost =
            trial_cost(block, predictor, tx_type, rigour) + luma_naming_cost(block, predictor, tx_type);
        if (due) {
            shortlist_add(&list, entry_of(cost, predictor));
            untried &= ~predictor_bit(predictor);
            due &= untried;
            if (!due && turns-- > 0)
                due = turned_predictors(list.entries[0] & 63) & untried;
        } else if (wants_idtx) {
            with_idtx =
                min_i32(with_idtx, entry_of(cost + (rigour == TRIAL_ROUGH ? cost / 6 : 0), predictor));
            wants_idtx = rigour == TRIAL_EXACT && rank + 1 < SHORTLIST && with_idtx / 2 < list.entries[0];
            rank += wants_idtx;
        }
    }
    bool is_idtx = with_idtx < list.entries[0];
    shortlist_add(&list, is_idtx ? with_idtx : (int)FORBIDDEN);
    int cost = list.entries[0];
    choice->luma = shortlist_predictors(&list);
    choice->tx_type = (uint8_t)(is_idtx ? (int)IDTX : default_tx_type(cost & 63, block->log2_side));
    return cost + (rigour == TRIAL_ROUGH && span_log2 == 0 ? cost / 20 + BIT_COST : 0);
}

/* The two planes share a predictor. A `cfl_cost` that is known already settles it. */
WARP_FN int choose_chroma(const Job *job, Work work, Site site, bool is_wanted, Option *option)
{
    int luma = shortlisted(option->choice, 0);
    const uint16_t *mode_costs = job->model->uv_mode[predictor_mode(luma)];
    bool is_thorough = job->frame.is_thorough, is_open = is_wanted && option->cfl_cost == UNKNOWN_COST;
    int least = is_open ? (int)FORBIDDEN : entry_of(option->cfl_cost + mode_costs[UV_CFL_PRED], PREDICT_CFL);
    WARP_ROLLED
    for (int i = 0; i < (is_thorough ? 4 : 2) && any_team(is_open); i++) {
        int predictor = i == 0 ? (int)PREDICT_CFL : i == 1 ? luma : PREDICT_DC + i - 2; /* then SMOOTH */
        int cost = 0;
        WARP_ROLLED
        for (int plane = 1; plane < MAX_PLANES; plane++) {
            Block block = block_open(job, work, site, plane, option->choice, ANY_PREDICTOR, false);
            cost += trial_cost(&block, predictor, default_tx_type(predictor, block.log2_side),
                               is_thorough ? TRIAL_EXACT : TRIAL_ROUGH);
        }
        if (is_open) {
            option->cfl_cost = i ? option->cfl_cost : cost;
            cost += mode_costs[predictor_mode(predictor)] + job->model->angle_delta[predictor];
            least = min_i32(least, entry_of(cost, predictor));
            /* Below that, little is left to gain. */
            is_open = is_thorough || least >= 60 * BIT_COST << option->choice.span_log2;
        }
    }
    option->choice.chroma = least & 63;
    return least;
}

/* For the symbols that the trials leave out, and for the errors in the decoder's samples, which small blocks
 * lean on most. */
WARP_FN int block_overhead(int span_log2)
{
    return span_log2 == 2 ? 3 * BIT_COST : 9 * BIT_COST / 2;
}

WARP_ROUTINE Option weigh_block(const Job *job, Work work, Site site, Survey survey, int span_log2,
                                int cfl_cost)
{
    Option option = {{0, 0, 0, survey_grade(survey), (uint8_t)span_log2, survey.opacity}, 0, cfl_cost};
    int span = 1 << span_log2;
    uint64_t predictors = bits_below(PREDICT_CFL);
    option.choice.has_above_right = site_has_above_right(site, span);
    option.choice.has_below_left = site_has_below_left(site, span);
    if (option.choice.has_below_left && (site.y + span) % UNIT_SPAN == 0) {
        /* That neighbour lies in the next row of units, which the wavefront reaches later. */
        option.choice.has_below_left = false;
        predictors &= ~bits_below(DIRECTIONS) | bits_below(PREDICT_ACROSS + 1);
    }
    /* A flat cell of alpha shares a block only with its like, so that it stays exact. */
    bool has_flat_cells = job->frame.is_alpha && survey.opacity != MIXED_CELLS;
    bool is_allowed = site_holds(site, span) &&
                      (!has_flat_cells || survey.opacity == CLEAR_CELLS || survey.opacity == OPAQUE_CELLS);
    bool is_wanted = is_allowed && !has_flat_cells;
    if (any_team(is_wanted)) {
        Block block = block_open(job, work, site, 0, option.choice, ANY_PREDICTOR, false);
        option.cost = block_overhead(span_log2) +
                      choose_luma(&block, survey, is_wanted ? predictors : 0, &option.choice);
        if (job->frame.plane_count > 1)
            option.cost += choose_chroma(job, work, site, is_wanted, &option);
    }
    if (!is_wanted) {
        option.cost = is_allowed || !site_holds(site, 1) ? 0 : FORBIDDEN;
        option.choice.luma = PREDICT_DC;
    }
    return option;
}

/* Whether the chroma of a square's parts, or of the square that they make up, is worth no trial. */
WARP_FN bool is_settled(const Job *job, int cfl_cost)
{
    return !job->frame.is_thorough && cfl_cost != UNKNOWN_COST && cfl_cost < SLIGHT_CFL_COST;
}

/* A guess at a quarter's `cfl_cost` if its chroma is nearly flat: half of what leaving its variation out
 * would cost. */
WARP_FN int flat_chroma_cost(const Job *job, Site site, int grade)
{
    if (job->frame.plane_count == 1 || job->frame.is_thorough)
        return UNKNOWN_COST;
    int shift = job->frame.subsampling, n = CELL_LOG2 + 1 - shift;
    int64_t cost = 0;
    WARP_ROLLED
    for (int plane = 1; plane < MAX_PLANES; plane++) {
        Plane chroma = job->planes[plane];
        const Sample *corner = plane_at(chroma, site.x * CELL_SIDE >> shift, site.y * CELL_SIDE >> shift);
        int sum = 0, squares = 0;
        FOR_SAMPLES (i, x, y, n) {
            int sample = GET(corner + y * chroma.width, x);
            sum += sample;
            squares += sample * sample;
        }
        /* A coefficient is 8 times its orthonormal size. */
        int64_t total = team_sum(sum), scale = 8 * job->model->quantisers[grade][plane].scale;
        cost += (team_sum(squares) - (total * total >> 2 * n)) * scale * scale >> (2 * SCALE_BITS + 1);
    }
    return cost < SLIGHT_CFL_COST ? (int)cost : (int)UNKNOWN_COST;
}

/* Whether a square is an opaque part of a photograph, in a fast search. There fewer blocks cost few bytes. */
WARP_FN bool is_ordinary(Survey survey)
{
    return survey.care < CARE_DRAWN && survey.opacity == OPAQUE_CELLS;
}

/* Whether a unit is so even that its parts are not worth weighing. */
WARP_FN bool stays_whole(const Unit *unit, Site site)
{
    return site_holds(site, UNIT_SPAN) && is_ordinary(survey_join(unit->surveys, 2)) &&
           survey_evenness(unit->surveys, 2) > 0;
}

WARP_FN void search_quarter(const Job *job, Work work, int column, int row, int quarter)
{
    Unit *unit = unit_at(job, column, row);
    Site of_unit = site_of_unit(&job->frame, column, row), site = site_in(of_unit, 4 * quarter);
    Survey survey = survey_join(unit->surveys + 4 * quarter, 1);
    int cfl_cost = flat_chroma_cost(job, site, survey_grade(survey));
    Option option = {
        {0, 0, 0, 0, 0, 0, 0, 0}, UNKNOWN_COST, cfl_cost == UNKNOWN_COST ? (int)SLIGHT_CFL_COST : cfl_cost};
    if (!stays_whole(unit, of_unit))
        option = weigh_block(job, work, site, survey, 1, cfl_cost);
    FOR_COLUMNS (lane, 1)
        unit->quarters[quarter] = option;
}

/* A quarter that costs little stays whole. An even texture gains little from a split. */
WARP_FN bool may_split(const Unit *unit, int quarter)
{
    const Survey *four = unit->surveys + 4 * quarter;
    Survey survey = survey_join(four, 1);
    int least =
        SLIGHT_COST + (is_ordinary(survey) ? SLIGHT_COST : SLIGHT_COST / 2) * survey_evenness(four, 1);
    if (survey.care >= CARE_DRAWN)
        least = 4 * block_overhead(0);
    return unit->quarters[quarter].cost >= least;
}

/* The teams of a warp have the cells of one quarter. */
WARP_FN void search_cell(const Job *job, Work work, int column, int row, int order)
{
    Unit *unit = unit_at(job, column, row);
    Option option = {{0}, FORBIDDEN / 4};
    if (may_split(unit, order / 4)) {
        int cfl_cost = unit->quarters[order / 4].cfl_cost;
        option = weigh_block(job, work, site_in(site_of_unit(&job->frame, column, row), order),
                             unit->surveys[order], 0,
                             is_settled(job, cfl_cost) ? cfl_cost / 4 : (int)UNKNOWN_COST);
    }
    FOR_COLUMNS (lane, 1)
        unit->cells[order] = option;
}

/* Each block takes time to code, so an ordinary square's parts must save 1 / `share` of their cost to be
 * worth it.
 */
WARP_FN int with_margin(Survey survey, int cost, int share)
{
    return is_ordinary(survey) ? cost + cost / share : cost;
}

/* Weighs the unit as one block, unless it has shown a need for the smallest, and keeps the cheapest way. */
WARP_FN void search_unit(const Job *job, Work work, int column, int row)
{
    Unit *unit = unit_at(job, column, row);
    Survey survey = survey_join(unit->surveys, 2);
    int spent = 0, cfl_cost = 0, split_quarters = 0;
    for (int quarter = 0; quarter < 4; quarter++) {
        const Option *cells = unit->cells + 4 * quarter, *whole = unit->quarters + quarter;
        int when_split =
            with_margin(survey, cells[0].cost + cells[1].cost + cells[2].cost + cells[3].cost, 16);
        split_quarters |= (when_split < whole->cost) << quarter;
        spent += min_i32(when_split, whole->cost);
        cfl_cost += whole->cfl_cost;
    }
    Option whole = {{0}, FORBIDDEN};
    if (!split_quarters || job->frame.is_thorough)
        whole = weigh_block(job, work, site_of_unit(&job->frame, column, row), survey, 2,
                            is_settled(job, cfl_cost) ? cfl_cost : (int)UNKNOWN_COST);
    bool is_whole = unit->quarters->cost == UNKNOWN_COST || whole.cost <= with_margin(survey, spent, 8);
    FOR_COLUMNS (order, UNIT_CELLS) {
        const Option *part =
            split_quarters >> order / 4 & 1 ? &unit->cells[order] : &unit->quarters[order / 4];
        unit->choices[order] = is_whole ? whole.choice : part->choice;
    }
}

#endif
