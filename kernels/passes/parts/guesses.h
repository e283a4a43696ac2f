/* Tries every turn and whole shift on the top of the pyramids, and keeps the motions that score above their
 * neighbours. A repeated pattern gives many, which only finer levels can tell apart. What is compared is each
 * pixel's difference from those around it, so light plays no part; and its square root, so that a glaring
 * defect does not outweigh the rest. */
#ifndef KERNELS_PASSES_PARTS_GUESSES_H
#define KERNELS_PASSES_PARTS_GUESSES_H

#include <math.h>
#include <stdlib.h>

#include "kernels/passes/parts/motion.h"

enum { GUESSES_MOST = 32, DETAIL_RADIUS = 2 };

/* The best come first, and the unused are zeros. */
typedef struct {
    int count;
    Motion motions[GUESSES_MOST];
} Guesses;

typedef struct {
    Pyramids pyramids;
    int reach_x, reach_y, reach_turn; /* the steps to either side */
    float tangent_step;
} Search;

typedef struct {
    int dx, dy, turn;
} Trial;

/* Planes of detail have the top's size: one for each pyramid, and then the image's at each turn. */
PIXEL_FN int search_planes(const Search *search)
{
    return PYRAMID_COUNT + 2 * search->reach_turn + 1;
}

PIXEL_FN int search_trials(const Search *search)
{
    return (2 * search->reach_x + 1) * (2 * search->reach_y + 1) * (2 * search->reach_turn + 1);
}

PIXEL_FN Shape search_shape(const Search *search)
{
    return pyramid_shape(&search->pyramids, search->pyramids.top);
}

/* The scratch has a key for each trial, a score for each, and the planes. */
PIXEL_FN float *search_scores(const Search *search, uint8_t *scratch)
{
    return (float *)((uint64_t *)scratch + search_trials(search));
}

PIXEL_FN int16_t *search_plane(const Search *search, uint8_t *scratch, int plane)
{
    return (int16_t *)(search_scores(search, scratch) + search_trials(search)) +
           plane * shape_pixels(search_shape(search));
}

PIXEL_FN Trial search_trial(const Search *search, int index)
{
    int across = 2 * search->reach_x + 1, down = 2 * search->reach_y + 1;
    Trial trial = {index % across - search->reach_x, index / across % down - search->reach_y,
                   index / across / down - search->reach_turn};
    return trial;
}

PIXEL_FN Motion trial_motion(const Search *search, Trial trial)
{
    int scale = 1 << search->pyramids.top;
    Motion motion = {(float)(trial.dx * scale), (float)(trial.dy * scale),
                     (float)trial.turn * search->tangent_step};
    return motion;
}

/* `row` counts through both pyramids. The sum is below 25 * 2^16, so a detail lies within 640 of 0. */
PIXEL_FN void search_detail_at(const NodeIo *io, const Search *search, int x, int row)
{
    Shape shape = search_shape(search);
    int y = row % shape.height, sum = 0;
    Image top = pyramid_level(&search->pyramids, io->src.pixels, row / shape.height, search->pyramids.top);
    for (int dy = -DETAIL_RADIUS; dy <= DETAIL_RADIUS; dy++)
        for (int dx = -DETAIL_RADIUS; dx <= DETAIL_RADIUS; dx++)
            sum += image_row_16(&top, y)[x] -
                   image_row_16(
                       &top, clamp_i32(y + dy, 0, shape.height - 1))[clamp_i32(x + dx, 0, shape.width - 1)];
    float size = sqrtf(fabsf((float)sum)) / 2;
    search_plane(search, io->scratch, 0)[row * shape.width + x] = (int16_t)(sum < 0 ? -size : size);
}

/* `row` counts through all the turns. */
PIXEL_FN void search_turn_at(const NodeIo *io, const Search *search, int x, int row)
{
    Shape shape = search_shape(search);
    Trial trial = {0, 0, row / shape.height - search->reach_turn};
    Lookup lookup = lookup_of(trial_motion(search, trial), &search->pyramids, search->pyramids.top);
    Position at = lookup_position(&lookup, x, row % shape.height);
    float detail = 0;
    if (at.x >= 0 && at.y >= 0 && at.x < (float)(shape.width - 1) && at.y < (float)(shape.height - 1)) {
        int left = (int)at.x, top = (int)at.y;
        const int16_t *upper = search_plane(search, io->scratch, PYRAMID_IMAGE) + top * shape.width + left,
                      *lower = upper + shape.width;
        float right = at.x - (float)left, below = at.y - (float)top;
        detail = ((float)upper[0] * (1 - right) + (float)upper[1] * right) * (1 - below) +
                 ((float)lower[0] * (1 - right) + (float)lower[1] * right) * below;
    }
    search_plane(search, io->scratch, PYRAMID_COUNT)[row * shape.width + x] = (int16_t)detail;
}

/* The part's detail times the moved image's, over every `step`th column from `first`. A top has under 2,000
 * columns, so a row's sum fits. */
PIXEL_FN int64_t search_score(const Search *search, uint8_t *scratch, int index, int first, int step)
{
    Shape shape = search_shape(search);
    Trial trial = search_trial(search, index);
    const int16_t *part = search_plane(search, scratch, PYRAMID_PART);
    const int16_t *turned = search_plane(search, scratch, PYRAMID_COUNT + search->reach_turn + trial.turn);
    int64_t score = 0;
    for (int y = max_i32(trial.dy, 0); y < shape.height + min_i32(trial.dy, 0); y++) {
        int sum = 0;
        for (int x = max_i32(trial.dx, 0) + first; x < shape.width + min_i32(trial.dx, 0); x += step)
            sum += part[y * shape.width + x] * turned[(y - trial.dy) * shape.width + x - trial.dx];
        score += sum;
    }
    return score;
}

/* A round part fits at every turn. The bonus keeps a plain shift among its guesses. */
PIXEL_FN float search_favoured(const Search *search, int index, int64_t score)
{
    return (float)score * (search_trial(search, index).turn ? 1 : 1.1F);
}

/* Keys sort as scores do, and hold the trial's index. It is 0 unless the trial beats all its neighbours. */
PIXEL_FN uint64_t search_key(const Search *search, const float *scores, int index)
{
    Trial trial = search_trial(search, index);
    int across = 2 * search->reach_x + 1, down = 2 * search->reach_y + 1;
    union {
        float score;
        uint32_t bits;
    } own = {scores[index]};
    bool is_best = own.score > 0;
    for (int i = 0; i < 27 && is_best; i++) {
        int dx = i % 3 - 1, dy = i / 3 % 3 - 1, turn = i / 9 - 1,
            next = index + (turn * down + dy) * across + dx;
        if (abs(trial.dx + dx) <= search->reach_x && abs(trial.dy + dy) <= search->reach_y &&
            abs(trial.turn + turn) <= search->reach_turn)
            is_best = next < index ? own.score > scores[next] : own.score >= scores[next];
    }
    return is_best ? (uint64_t)own.bits << 32 | (uint32_t)index : 0;
}

/* Takes the keys from the greatest down, until it returns false. One with under half the best score is no
 * rival. */
PIXEL_FN bool guesses_add(Guesses *guesses, const Search *search, const float *scores, uint64_t key,
                          uint64_t best)
{
    if (!key || 2 * scores[(uint32_t)key] < scores[(uint32_t)best])
        return false;
    guesses->motions[guesses->count++] = trial_motion(search, search_trial(search, (int)(uint32_t)key));
    return guesses->count < GUESSES_MOST;
}

DECLARE_KERNEL(guesses);

/* Reads the pyramids, and writes Guesses for shifts of up to a tenth of a side. */
EXTERN_C Status guesses_append(Cursor *cursor, Pyramids pyramids, double most_radians, Error *err);

#endif
