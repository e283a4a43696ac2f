#include "kernels/passes/parts/match.h"

#include "kernels/cpu/vector.h"

ALWAYS_INLINE void add_vote(const View *view, const Patch *patch, float votes[VOTE_COUNT])
{
    float values[PATCH_PIXELS], sums[PATCH_SIDE][SUM_COUNT] = {{0}}, vote[VOTE_COUNT];
    for (int i = 0; i < PATCH_PIXELS; i++)
        values[i] = view_value(view, patch->left + i % PATCH_SIDE, patch->top + i / PATCH_SIDE);
    for (int row = 0; row < PATCH_SIDE; row++)
        for (int column = 0; column < PATCH_SIDE; column++)
            sums_add(sums[column], patch, row * PATCH_SIDE + column, values[row * PATCH_SIDE + column],
                     values[0]);
    for (int half = PATCH_SIDE / 2; half; half /= 2)
        for (int column = 0; column < half; column++)
            for (int i = 0; i < SUM_COUNT; i++)
                sums[column][i] += sums[column + half][i];
    patch_vote(view, patch, sums[0], vote);
    for (int i = 0; i < VOTE_COUNT; i++)
        votes[i] += vote[i];
}

VECTORISED __attribute__((flatten)) static void match_on_host(const NodeIo *io, const void *params)
{
    Match matches[MATCH_DESCENTS];
    for (int index = 0; index < MATCH_DESCENTS; index++) {
        Descent descent = descent_start(params, (const Guesses *)io->in[MATCH_IN_GUESSES].pixels, index);
        while (descent.phase != DESCENT_OVER) {
            View view = descent_view(&descent, params, io->in[MATCH_IN_PYRAMIDS].pixels,
                                     (const Patch *)io->in[MATCH_IN_PATCHES].pixels);
            float votes[VOTE_COUNT] = {0};
            for (const Patch *patch = view.patches; patch < view.patches + view.patch_count; patch++)
                if (view_holds(&view, patch))
                    add_vote(&view, patch, votes);
            descent_advance(&descent, params, votes);
        }
        matches[index] = descent.match;
    }
    *(Match *)io->dst.pixels = match_best(matches);
}

const Kernel kernel_match = {"match", STAGE_FILTER, match_on_host, ON_DEVICE(match_on_device)};

Status match_append(Cursor *cursor, const Cursor *part, double most_radians, Error *err)
{
    Matching matching = {.most_tangent = (float)tan(most_radians / 2)};
    if (pyramids_append(cursor, part, &matching.pyramids, err))
        return err->status;
    Cursor patches = plan_branch(cursor);
    /* As for a repeated pattern: every guess is followed down, and looks at each level three times. */
    double looks = 3.0 * MATCH_DESCENTS * (matching.pyramids.top + 1);
    Node node = {
        &kernel_match, NODE_PARAMS(matching), .in[MATCH_IN_PYRAMIDS] = cursor->image,
        .out_bytes = sizeof(Match),
        .cost = {8.0 * looks * PATCH_PIXELS * cells_of(cursor->out).count, MATCH_DESCENTS * sizeof(Match)}};
    if (patches_append(&patches, matching.pyramids, err) ||
        guesses_append(cursor, matching.pyramids, most_radians, err))
        return err->status;
    node.in[MATCH_IN_PATCHES] = patches.image;
    return plan_append(cursor, &node, err);
}
