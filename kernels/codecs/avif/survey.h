/* What the search learns of a unit from its luma before any trial: how much each cell's errors show, and
 * which way its edges run. */
#ifndef KERNELS_CODECS_AVIF_SURVEY_H
#define KERNELS_CODECS_AVIF_SURVEY_H

#include "kernels/codecs/avif/unit.h"

/* A patch is 4x4 pixels. Those of the unit and of one cell all round it are measured. */
enum { PATCH_SIDE = 4, PATCH_SPAN = 2 * (UNIT_SPAN + 2), FULL_WEIGHT_LOG2 = 16 };

/* How wide a search a block is worth. */
typedef enum {
    CARE_PLAIN,
    CARE_SHARP,    /* it has strong edges */
    CARE_DRAWN,    /* it has edges beside flat colour, as text does, where estimates are poor */
    CARE_THOROUGH, /* effort=best */
} Care;

typedef struct {
    uint16_t sums[PATCH_SPAN * PATCH_SPAN], variances[PATCH_SPAN * PATCH_SPAN];
    /* For each cell in coding order: the weight of its squared errors, and its structure tensor as the sums
     * of gx^2 - gy^2 and 2 gx gy. */
    int weights[UNIT_CELLS], tensors[UNIT_CELLS][2];
    int textures[UNIT_CELLS];
    uint8_t cares[UNIT_CELLS];
} Survey;

/* These two have 4 fraction bits in the logarithm, and are straight between powers of two. */
WARP_FN int rough_log2(int value)
{
    int whole = highest_one(value);
    return 16 * (whole - 1) + (int)((uint32_t)value << 4 >> whole);
}

WARP_FN int rough_exp2(int log)
{
    return (16 + (log & 15)) << (log >> 4) >> 4;
}

WARP_FN void measure_patch(Survey *survey, Plane luma, Site site, int patch)
{
    int left = site.column * UNIT_SIDE - CELL_SIDE + patch % PATCH_SPAN * PATCH_SIDE;
    int top = site.row * UNIT_SIDE - CELL_SIDE + patch / PATCH_SPAN * PATCH_SIDE, sum = 0, squares = 0;
    WARP_UNROLL
    for (int i = 0; i < PATCH_SIDE * PATCH_SIDE; i++) {
        int sample = *plane_at(luma, left + i % PATCH_SIDE, top + i / PATCH_SIDE);
        sum += sample;
        squares += sample * sample;
    }
    survey->sums[patch] = (uint16_t)sum;
    survey->variances[patch] = (uint16_t)((16 * squares - sum * sum) >> 8);
}

/* The variance of the means of the patches that lie up to `reach` patches from a cell, whose own start at
 * `first`. The means have 2 fraction bits, so the products stay below (36 * 1020)^2 < 2^31. */
WARP_FN int contrast_around(const Survey *survey, int first, int reach)
{
    int span = 2 + 2 * reach, count = span * span, sum = 0, squares = 0;
    WARP_ROLLED
    for (int y = -reach; y < 2 + reach; y++)
        WARP_ROLLED
    for (int x = -reach; x < 2 + reach; x++) {
        int mean = survey->sums[first + y * PATCH_SPAN + x] >> 2;
        sum += mean;
        squares += mean * mean;
    }
    return (count * squares - sum * sum) / (16 * count * count);
}

/* The variances within a cell's four patches, added up. */
WARP_FN int texture_of(const Survey *survey, int first)
{
    const uint16_t *variances = survey->variances + first;
    return variances[0] + variances[1] + variances[PATCH_SPAN] + variances[PATCH_SPAN + 1];
}

/* Errors hide among the contrast around a cell, and in its own texture. The weight falls with the power 7/32
 * of their variances, once those pass that of a faint texture. */
WARP_FN int masked_weight(const Survey *survey, int first)
{
    enum { FAINT = 64 };
    int variance = FAINT + texture_of(survey, first);
    WARP_ROLLED
    for (int reach = 1; reach <= 2; reach++)
        variance += contrast_around(survey, first, reach);
    return rough_exp2(16 * FULL_WEIGHT_LOG2 - (rough_log2(variance) - rough_log2(FAINT)) * 7 / 32);
}

WARP_FN Care care_for(const Survey *survey, int first)
{
    int texture = texture_of(survey, first), flat_patches = 0;
    for (int i = 0; i < 16; i++)
        flat_patches += !survey->variances[first + (i / 4 - 1) * PATCH_SPAN + i % 4 - 1];
    return flat_patches >= 3 && texture > 80 ? CARE_DRAWN : texture > 1500 ? CARE_SHARP : CARE_PLAIN;
}

/* `luma` is the unit's. Each sum stays within 64 * 510^2 < 2^24. */
WARP_FN void measure_tensor(const uint8_t *luma, int x, int y, int *tensor)
{
    int straight = 0, slanted = 0;
    int end = min_i32((y + 1) * CELL_SIDE, UNIT_SIDE - 1);
    WARP_ROLLED
    for (int row = y * CELL_SIDE; row < end; row++)
        for (int i = 0; i < CELL_SIDE; i++) {
            const uint8_t *at =
                luma + row * UNIT_SIDE + min_i32(x * CELL_SIDE, UNIT_SIDE - CELL_SIDE - 1) + i;
            int falling = at[UNIT_SIDE + 1] - at[0], rising = at[1] - at[UNIT_SIDE];
            int gx = falling + rising, gy = falling - rising;
            straight += gx * gx - gy * gy;
            slanted += 2 * gx * gy;
        }
    tensor[0] = straight;
    tensor[1] = slanted;
}

WARP_ROUTINE void survey_unit(Survey *survey, const Unit *unit, Plane luma, Site site, bool is_thorough)
{
    FOR_LANES (patch, PATCH_SPAN * PATCH_SPAN)
        measure_patch(survey, luma, site, patch);
    FOR_LANES (order, UNIT_CELLS) {
        int x = cell_x_of(order), y = cell_y_of(order), first = 2 * ((y + 1) * PATCH_SPAN + x + 1);
        survey->weights[order] = masked_weight(survey, first);
        survey->textures[order] = texture_of(survey, first);
        survey->cares[order] = (uint8_t)(is_thorough ? CARE_THOROUGH : care_for(survey, first));
        measure_tensor(unit->windows[0].samples, x, y, survey->tensors[order]);
    }
}

/* A block's errors spread over all its cells, so it has their mean weight. */
WARP_FN int survey_grade(const Survey *survey, int order, int span_log2)
{
    int sum = 0;
    FOR_LANES (i, 1 << 2 * span_log2)
        sum += survey->weights[order + i];
    int log = rough_log2(warp_sum(sum) >> 2 * span_log2);
    return clamp_i32((16 * FULL_WEIGHT_LOG2 - log) * GRADES_PER_OCTAVE / 32, 0, GRADES - 1);
}

WARP_FN Care survey_care(const Survey *survey, int order, int span_log2)
{
    int care = CARE_PLAIN;
    FOR_LANES (i, 1 << 2 * span_log2)
        care = max_i32(care, survey->cares[order + i]);
    return (Care)warp_max(care);
}

/* How alike the textures of a square of four cells are, from 0 to 16. */
WARP_FN int survey_evenness(const Survey *survey, int order)
{
    enum { FAINT = 20 };
    const int *four = survey->textures + order;
    int least = min_i32(min_i32(four[0], four[1]), min_i32(four[2], four[3]));
    int most = max_i32(max_i32(four[0], four[1]), max_i32(four[2], four[3]));
    return 16 * (least + FAINT) / (most + FAINT);
}

/* The direction along which the block's luma changes least. */
WARP_FN int survey_direction(const Survey *survey, int order, int span_log2)
{
    int straight = 0, slanted = 0, least = INT32_MAX;
    FOR_LANES (i, 1 << 2 * span_log2) {
        straight += survey->tensors[order + i][0];
        slanted += survey->tensors[order + i][1];
    }
    straight = warp_sum(straight);
    slanted = warp_sum(slanted);
    /* Cut to 11 bits, so that the change and its direction fit one word. */
    int excess = max_i32(highest_one(abs_i32(straight) | abs_i32(slanted) | 1) - 10, 0);
    FOR_LANES (direction, DIRECTIONS) {
        int doubled = (directions[direction].angle * 256 + 90) / 180;
        int change = (straight >> excess) * cos128(doubled) - (slanted >> excess) * cos128(doubled - 64);
        least = min_i32(least, change * 64 + direction);
    }
    return warp_min(least) & 63;
}

#endif
