/* What the search learns from the luma before any trial: how much each cell's errors show, and which way its
 * edges run. Patches are measured first, and then cells. */
#ifndef KERNELS_CODECS_AVIF_SURVEY_H
#define KERNELS_CODECS_AVIF_SURVEY_H

#include "kernels/codecs/avif/job.h"
#include "kernels/codecs/avif/predict.h"

enum { FULL_WEIGHT_LOG2 = 16 };

/* These two have 4 fraction bits in the logarithm, and are straight between powers of two. */
WARP_FN int rough_log2(int value)
{
    int whole = 31 - leading_zeros_32(value);
    return 16 * (whole - 1) + (int)((uint32_t)value << 4 >> whole);
}

WARP_FN int rough_exp2(int log)
{
    return (16 + (log & 15)) << (log >> 4) >> 4;
}

/* The nearest that the plane has. */
WARP_FN Patch *patch_at(const Job *job, int x, int y)
{
    int columns = job->planes->width / PATCH_SIDE, rows = job->planes->height / PATCH_SIDE;
    return job->patches + clamp_i32(y, 0, rows - 1) * columns + clamp_i32(x, 0, columns - 1);
}

WARP_FN void measure_patch(const NodeIo *io, const Job *job, int x, int y)
{
    (void)io;
    int sum = 0, squares = 0;
    for (int row = 0; row < PATCH_SIDE; row++) {
        const Sample *samples = plane_at(job->planes[0], x * PATCH_SIDE, y * PATCH_SIDE + row);
        for (int i = 0; i < PATCH_SIDE; i++) {
            sum += samples[i];
            squares += samples[i] * samples[i];
        }
    }
    /* Rounded up from 5/8, so that few of a photograph's patches count as flat. */
    Patch patch = {(uint16_t)sum, (uint16_t)((16 * squares - sum * sum + 96) >> 8)};
    *patch_at(job, x, y) = patch;
}

/* Of a cell's four patches, and all that lie up to `reach` patches from them. */
typedef struct {
    int contrast; /* the variance of their means */
    int texture;  /* their variances, added up */
    int flat_patches;
} Surroundings;

/* The means have 2 fraction bits, so the products stay below (36 * 1020)^2 < 2^31. */
WARP_FN Surroundings look_around(const Job *job, int cell_x, int cell_y, int reach)
{
    Surroundings around = {0};
    int span = 2 + 2 * reach, count = span * span, sum = 0, squares = 0;
    WARP_ROLLED
    for (int y = -reach; y < 2 + reach; y++)
        for (int x = -reach; x < 2 + reach; x++) {
            Patch patch = *patch_at(job, 2 * cell_x + x, 2 * cell_y + y);
            sum += patch.sum >> 2;
            squares += (patch.sum >> 2) * (patch.sum >> 2);
            around.texture += patch.variance;
            around.flat_patches += !patch.variance;
        }
    around.contrast = (count * squares - sum * sum) / (16 * count * count);
    return around;
}

/* Errors hide among the contrast around a cell, and in its own texture. The weight falls with the power 7/32
 * of their variances, once those pass that of a faint texture. */
WARP_FN int masked_weight(int variance)
{
    enum { FAINT = 64 };
    return rough_exp2(16 * FULL_WEIGHT_LOG2 - (rough_log2(FAINT + variance) - rough_log2(FAINT)) * 7 / 32);
}

/* Each sum stays within 64 * 510^2 < 2^24. */
WARP_FN void measure_tensor(Plane luma, int cell_x, int cell_y, Survey *survey)
{
    int straight = 0, slanted = 0, left = min_i32(cell_x * CELL_SIDE, luma.width - CELL_SIDE - 1);
    WARP_ROLLED
    for (int y = cell_y * CELL_SIDE; y < min_i32((cell_y + 1) * CELL_SIDE, luma.height - 1); y++) {
        const Sample *upper = plane_at(luma, left, y), *lower = upper + luma.width;
        for (int i = 0; i < CELL_SIDE; i++) {
            int falling = lower[i + 1] - upper[i], rising = upper[i + 1] - lower[i];
            straight += falling * rising; /* as gx is their sum, and gy their difference */
            slanted += falling * falling - rising * rising;
        }
    }
    survey->straight = 4 * straight;
    survey->slanted = 2 * slanted;
}

WARP_FN uint8_t opacity_of(Plane alpha, int cell_x, int cell_y)
{
    int sum = 0;
    WARP_ROLLED
    for (int y = 0; y < CELL_SIDE; y++)
        for (int x = 0; x < CELL_SIDE; x++)
            sum += plane_at(alpha, cell_x * CELL_SIDE, cell_y * CELL_SIDE + y)[x];
    return sum == 0 ? CLEAR_CELLS : sum == 255 * CELL_SIDE * CELL_SIDE ? OPAQUE_CELLS : MIXED_CELLS;
}

WARP_FN void survey_cell(const NodeIo *io, const Job *job, int x, int y)
{
    (void)io;
    int texture = look_around(job, x, y, 0).texture;
    Surroundings near = look_around(job, x, y, 1);
    Survey survey = {masked_weight(texture + near.contrast + look_around(job, x, y, 2).contrast)};
    measure_tensor(job->planes[0], x, y, &survey);
    survey.texture = (uint16_t)texture;
    survey.care = job->frame.is_thorough                   ? CARE_THOROUGH
                  : near.flat_patches >= 3 && texture > 80 ? CARE_DRAWN
                  : texture > 3000                         ? CARE_SHARP
                                                           : CARE_PLAIN;
    survey.opacity = job->alpha.samples ? opacity_of(job->alpha, x, y) : (uint8_t)OPAQUE_CELLS;
    unit_at(job, x / UNIT_SPAN, y / UNIT_SPAN)->surveys[cell_order(x % UNIT_SPAN, y % UNIT_SPAN)] = survey;
}

/* Of a square of cells. Its errors spread over all of them, so it has their mean weight, and texture. */
WARP_FN Survey survey_join(const Survey *cells, int span_log2)
{
    Survey all = {0};
    int texture = 0;
    for (int i = 0; i < 1 << 2 * span_log2; i++) {
        Survey cell = cells[i];
        all.weight += cell.weight;
        texture += cell.texture;
        all.straight += cell.straight;
        all.slanted += cell.slanted;
        all.care = (uint8_t)max_i32(all.care, cell.care);
        all.opacity |= cell.opacity;
    }
    all.texture = (uint16_t)(texture >> 2 * span_log2);
    all.weight >>= 2 * span_log2;
    return all;
}

WARP_FN uint8_t survey_grade(Survey survey)
{
    int below_full = 16 * FULL_WEIGHT_LOG2 - rough_log2(survey.weight);
    return (uint8_t)clamp_i32(below_full * GRADES_PER_OCTAVE / 32, 0, GRADES - 1);
}

/* How alike the textures of a square of cells are, from 0 to 16. */
WARP_FN int survey_evenness(const Survey *cells, int span_log2)
{
    enum { FAINT = 20 };
    int least = INT32_MAX, most = 0;
    for (int i = 0; i < 1 << 2 * span_log2; i++) {
        least = min_i32(least, cells[i].texture);
        most = max_i32(most, cells[i].texture);
    }
    return 16 * (least + FAINT) / (most + FAINT);
}

/* How much a square's edges run one way, for each cell. */
WARP_FN int survey_coherence(Survey survey, int span_log2)
{
    return (abs_i32(survey.straight) + abs_i32(survey.slanted)) >> 2 * span_log2;
}

/* The direction along which the luma changes least. */
WARP_FN int survey_direction(Survey survey, const Model *model)
{
    /* Cut to 11 bits, so that the change and its direction fit one word. */
    int excess = max_i32(21 - leading_zeros_32(abs_i32(survey.straight) | abs_i32(survey.slanted) | 1), 0);
    int straight = survey.straight >> excess, slanted = survey.slanted >> excess, least = INT32_MAX;
    FOR_FOURS (direction, DIRECTIONS) {
        int change = straight * GET(model->doubled_cosines, direction) -
                     slanted * GET(model->doubled_sines, direction);
        least = min_i32(least, change * 64 + direction);
    }
    return team_min(least) & 63;
}

#endif
