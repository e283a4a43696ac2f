/* Refines each guess on the way down the pyramids, by Gauss-Newton steps, and keeps the best. Every patch has
 * a brightness and a contrast of its own, and a say that grows with how well it correlates, so neither uneven
 * light nor defects pull at the motion. Floats are added in one order on both back ends: down a patch's
 * columns, then across them by halves, then from patch to patch. */
#ifndef KERNELS_PASSES_PARTS_MATCH_H
#define KERNELS_PASSES_PARTS_MATCH_H

#include "kernels/passes/parts/guesses.h"
#include "kernels/passes/parts/patches.h"

/* One descent more than there are guesses starts low down and with no motion, for a pattern so fine that the
 * top shows nothing of it. */
enum { MATCH_DESCENTS = GUESSES_MOST + 1, MATCH_MOST_STEPS = 8 /* on a level */ };

typedef struct {
    Motion motion;
    float agreement; /* the patches' mean correlation, on the level where that counts most */
    float score;     /* ranks the descents; 0 for one that was given up */
} Match;

typedef struct {
    Pyramids pyramids;
    float most_tangent; /* 0 allows no turn at all */
} Matching;

enum { MATCH_IN_GUESSES, MATCH_IN_PYRAMIDS, MATCH_IN_PATCHES };

/* Over a patch, of the image's values: alone, squared, and times each of the patch's planes. */
enum { SUM_PLAIN, SUM_SQUARES, SUM_VALUES, SUM_SLOPES_X, SUM_SLOPES_Y, SUM_COUNT };

/* What a patch adds to the normal equations for a step in x, y and the turn, and to two means of the
 * correlation. */
enum {
    VOTE_XX,
    VOTE_XY,
    VOTE_XT,
    VOTE_YY,
    VOTE_YT,
    VOTE_TT,
    VOTE_X,
    VOTE_Y,
    VOTE_T,
    VOTE_WEIGHT,
    VOTE_WEIGHTED,
    VOTE_SCORE_WEIGHT,
    VOTE_SCORE,
    VOTE_COUNT,
    VOTE_MATRIX_COUNT = VOTE_X,
};

typedef enum { DESCENT_MOVING, DESCENT_SCORING, DESCENT_OVER } DescentPhase;

typedef struct {
    Match match;
    DescentPhase phase;
    int level, first_level, steps;
    float damping[VOTE_MATRIX_COUNT]; /* from the levels above, so that one with only noise moves little */
    float weight, weighted;           /* over the levels scored so far */
} Descent;

/* What the patches of a level are compared with. */
typedef struct {
    Image image;
    Lookup lookup;
    const Patch *patches;
    int patch_count;
} View;

PIXEL_FN Descent descent_start(const Matching *matching, const Guesses *guesses, int index)
{
    Descent descent = {{{0, 0, 0}, 0, 0}, DESCENT_MOVING};
    descent.level = descent.first_level = index ? matching->pyramids.top : min_i32(matching->pyramids.top, 1);
    if (index > guesses->count)
        descent.phase = DESCENT_OVER;
    else if (index)
        descent.match.motion = guesses->motions[index - 1];
    return descent;
}

PIXEL_FN View descent_view(const Descent *descent, const Matching *matching, uint8_t *levels,
                           const Patch *patches)
{
    Image image = pyramid_level(&matching->pyramids, levels, PYRAMID_IMAGE, descent->level);
    View view = {image, lookup_of(descent->match.motion, &matching->pyramids, descent->level),
                 patches + descent->level * PATCHES_MOST, cells_of(image.shape).count};
    return view;
}

/* Whether the image has the whole patch, and a pixel around it. */
PIXEL_FN bool view_holds(const View *view, const Patch *patch)
{
    bool is_inside = patch->energy > 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        Position at = lookup_position(&view->lookup, patch->left + i % 2 * (PATCH_SIDE - 1),
                                      patch->top + i / 2 * (PATCH_SIDE - 1));
        is_inside &= at.x > 0.6F && at.y > 0.6F && at.x < (float)view->image.shape.width - 1.6F &&
                     at.y < (float)view->image.shape.height - 1.6F;
    }
    return is_inside;
}

PIXEL_FN float view_value(const View *view, int x, int y)
{
    Position at = lookup_position(&view->lookup, x, y);
    int column = (int)(at.x + 0.5F), row = (int)(at.y + 0.5F);
    return level_filtered(&view->image, column, row, spline_taps(at.x - (float)column),
                          spline_taps(at.y - (float)row));
}

/* Values count from `base`, the patch's first, so that squares keep their low bits. */
PIXEL_FN void sums_add(float sums[SUM_COUNT], const Patch *patch, int i, float value, float base)
{
    value -= base;
    sums[SUM_PLAIN] += value;
    sums[SUM_SQUARES] += value * value;
    sums[SUM_VALUES] += value * patch->values[i];
    sums[SUM_SLOPES_X] += value * patch->slopes_x[i];
    sums[SUM_SLOPES_Y] += value * patch->slopes_y[i];
}

/* The weight is the inverse of what is left after fitting brightness and contrast, as in least squares. The
 * 0.02 bounds it, and one more square of the correlation silences patches that agree by chance. */
PIXEL_FN void patch_vote(const View *view, const Patch *patch, const float sums[SUM_COUNT],
                         float vote[VOTE_COUNT])
{
    float energy = sums[SUM_SQUARES] - sums[SUM_PLAIN] * sums[SUM_PLAIN] / (float)PATCH_PIXELS;
    float correlation = energy > 0 ? sums[SUM_VALUES] / sqrtf(energy * patch->energy) : 0;
    bool agrees = correlation > 0.1F;
    float square = correlation < 1 ? correlation * correlation : 1;
    float weight = agrees ? square * square / (1.02F - square) : 0;
    float pull = agrees ? weight / sums[SUM_VALUES] : 0, hold = weight / patch->energy;
    /* How a turn of one radian moves the patch. */
    float turn_x = view->lookup.from_y - ((float)patch->top + 0.5F * (PATCH_SIDE - 1));
    float turn_y = (float)patch->left + 0.5F * (PATCH_SIDE - 1) - view->lookup.from_x;
    vote[VOTE_XX] = hold * patch->xx;
    vote[VOTE_XY] = hold * patch->xy;
    vote[VOTE_YY] = hold * patch->yy;
    vote[VOTE_XT] = vote[VOTE_XX] * turn_x + vote[VOTE_XY] * turn_y;
    vote[VOTE_YT] = vote[VOTE_XY] * turn_x + vote[VOTE_YY] * turn_y;
    vote[VOTE_TT] = vote[VOTE_XT] * turn_x + vote[VOTE_YT] * turn_y;
    vote[VOTE_X] = pull * sums[SUM_SLOPES_X];
    vote[VOTE_Y] = pull * sums[SUM_SLOPES_Y];
    vote[VOTE_T] = vote[VOTE_X] * turn_x + vote[VOTE_Y] * turn_y;
    /* A plain ramp correlates wherever it lies, but it has no slopes left. */
    vote[VOTE_WEIGHT] = sqrtf(patch->xx + patch->yy);
    vote[VOTE_WEIGHTED] = vote[VOTE_WEIGHT] * correlation;
    /* By the square, or a motion would gain by pushing patches of mere noise out of the frame. */
    vote[VOTE_SCORE_WEIGHT] = patch->xx + patch->yy;
    vote[VOTE_SCORE] = vote[VOTE_SCORE_WEIGHT] * correlation;
}

/* Solves for a step by elimination, takes it, and returns how far it moves a corner, in pixels of the level.
 * The small constant leaves alone a direction that nothing fixes, as along stripes. */
PIXEL_FN double descent_step(Descent *descent, const Matching *matching, const float votes[VOTE_COUNT])
{
    Shape shape = pyramid_shape(&matching->pyramids, descent->level);
    double radius = 0.35 * (shape.width + shape.height), m[VOTE_MATRIX_COUNT];
    for (int i = 0; i < VOTE_MATRIX_COUNT; i++)
        m[i] = (double)votes[i] + descent->damping[i];
    double least = 1e-3 + 1e-5 * (m[VOTE_XX] + m[VOTE_YY]), xx = m[VOTE_XX] + least;
    double y_by_x = m[VOTE_XY] / xx, t_by_x = m[VOTE_XT] / xx;
    double yy = m[VOTE_YY] + least - y_by_x * m[VOTE_XY], yt = m[VOTE_YT] - y_by_x * m[VOTE_XT];
    double tt = m[VOTE_TT] + least * radius * radius - t_by_x * m[VOTE_XT] - yt * yt / yy;
    double y_pull = votes[VOTE_Y] - y_by_x * votes[VOTE_X];
    double turn =
        matching->most_tangent > 0 ? (votes[VOTE_T] - t_by_x * votes[VOTE_X] - yt / yy * y_pull) / tt : 0;
    double dy = (y_pull - yt * turn) / yy, dx = votes[VOTE_X] / xx - y_by_x * dy - t_by_x * turn;
    /* The patches see no further than about this. */
    double length = sqrt(dx * dx + dy * dy) + fabs(turn) * radius, share = length > 2 ? 2 / length : 1;
    Motion *motion = &descent->match.motion;
    motion->dx += (float)(share * dx * (1 << descent->level));
    motion->dy += (float)(share * dy * (1 << descent->level));
    motion->tangent += (float)(share * turn / 2) * (1 + motion->tangent * motion->tangent);
    return length;
}

PIXEL_FN float votes_correlation(const float votes[VOTE_COUNT])
{
    return votes[VOTE_WEIGHT] > 0 ? votes[VOTE_WEIGHTED] / votes[VOTE_WEIGHT] : 0;
}

PIXEL_FN void descent_move(Descent *descent, const Matching *matching, const float votes[VOTE_COUNT])
{
    if (descent_step(descent, matching, votes) > (descent->level ? 0.1 : 0.01) &&
        ++descent->steps < MATCH_MOST_STEPS)
        return;
    descent->steps = 0;
    if (descent->level == descent->first_level && votes_correlation(votes) < 0.2F) {
        descent->phase = DESCENT_OVER;
    } else if (descent->level) {
        /* In the next level's pixels a shift is known a quarter as well, and a turn as well as here. A
         * quarter of that damps. */
        for (int i = 0; i < VOTE_MATRIX_COUNT; i++)
            descent->damping[i] = (descent->damping[i] + votes[i]) / (i == VOTE_TT                   ? 4.0F
                                                                      : i == VOTE_XT || i == VOTE_YT ? 8.0F
                                                                                                     : 16.0F);
        descent->level--;
    } else {
        descent->phase = DESCENT_SCORING;
    }
}

/* Goes up again with the final motion. Of equal fits, as of a repeated pattern or a round part, the least
 * motion wins. */
PIXEL_FN void descent_score(Descent *descent, const Matching *matching, const float votes[VOTE_COUNT])
{
    const Pyramids *pyramids = &matching->pyramids;
    Match *match = &descent->match;
    descent->weight += votes[VOTE_SCORE_WEIGHT];
    descent->weighted += votes[VOTE_SCORE];
    /* Noise hides a match on the base but not higher up, where a wrong place in a pattern also fits fairly.
     */
    float agreement = votes_correlation(votes) - (descent->level ? 0.2F : 0);
    match->agreement = agreement > match->agreement ? agreement : match->agreement;
    if (descent->level++ < pyramids->top)
        return;
    float shift =
        fabsf(match->motion.dx) / (float)pyramids->width + fabsf(match->motion.dy) / (float)pyramids->height;
    float turn = matching->most_tangent > 0 ? fabsf(match->motion.tangent) / matching->most_tangent : 0;
    match->score =
        descent->weight > 0 ? descent->weighted / descent->weight - 0.01F * shift - 0.003F * turn : 0;
    descent->phase = DESCENT_OVER;
}

/* Takes the total of the votes on descent_view(). */
PIXEL_FN void descent_advance(Descent *descent, const Matching *matching, const float votes[VOTE_COUNT])
{
    if (descent->phase == DESCENT_MOVING)
        descent_move(descent, matching, votes);
    else
        descent_score(descent, matching, votes);
}

PIXEL_FN Match match_best(const Match matches[MATCH_DESCENTS])
{
    int best = 0;
    for (int i = 1; i < MATCH_DESCENTS; i++)
        best = matches[i].score > matches[best].score ? i : best;
    return matches[best];
}

DECLARE_KERNEL(match);

/* Appends the whole search for the motion that takes the cursor's image onto the part. It writes a Match. */
EXTERN_C Status match_append(Cursor *cursor, const Cursor *part, double most_radians, Error *err);

#endif
