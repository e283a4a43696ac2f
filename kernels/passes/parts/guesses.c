#include "kernels/passes/parts/guesses.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

/* How far a corner of the top moves from one turn to the next. */
static const double TURN_STEP_PIXELS = 1.25;

static uint64_t greatest_key_below(const uint64_t *keys, int count, uint64_t bound)
{
    uint64_t greatest = 0;
    for (int i = 0; i < count; i++)
        greatest = keys[i] < bound && keys[i] > greatest ? keys[i] : greatest;
    return greatest;
}

VECTORISED __attribute__((flatten)) static void guesses_on_host(const NodeIo *io, const void *params)
{
    const Search *search = params;
    Shape shape = search_shape(search);
    int trials = search_trials(search);
    float *scores = search_scores(search, io->scratch);
    uint64_t *keys = (uint64_t *)io->scratch;
    FOR_EACH(search_detail_at, Search, io, search, shape.width, PYRAMID_COUNT * shape.height);
    FOR_EACH(search_turn_at, Search, io, search, shape.width, (2 * search->reach_turn + 1) * shape.height);
    for (int i = 0; i < trials; i++)
        scores[i] = search_favoured(search, i, search_score(search, io->scratch, i, 0, 1));
    for (int i = 0; i < trials; i++)
        keys[i] = search_key(search, scores, i);
    Guesses *guesses = (Guesses *)io->dst.pixels;
    *guesses = (Guesses){0};
    uint64_t best = greatest_key_below(keys, trials, UINT64_MAX);
    for (uint64_t key = best; guesses_add(guesses, search, scores, key, best);)
        key = greatest_key_below(keys, trials, key);
}

const Kernel kernel_guesses = {"guesses", STAGE_FILTER, guesses_on_host, ON_DEVICE(guesses_on_device)};

Status guesses_append(Cursor *cursor, Pyramids pyramids, double most_radians, Error *err)
{
    Shape top = pyramid_shape(&pyramids, pyramids.top);
    double radius = hypot(top.width, top.height) / 2;
    /* A strip that is turned further than this has little left in the frame. */
    double radians = fmin(most_radians, min_i32(top.width, top.height) / radius);
    Search search = {pyramids, div_up(top.width, 10), div_up(top.height, 10),
                     (int)ceil(radians * radius / TURN_STEP_PIXELS)};
    search.tangent_step = (float)(tan(radians / 2) / max_i32(search.reach_turn, 1));
    size_t trials = search_trials(&search), samples = search_planes(&search) * shape_pixels(top);
    Node node = {&kernel_guesses, NODE_PARAMS(search), .out_bytes = sizeof(Guesses),
                 .cost = {trials * (0.15 * shape_pixels(top) + 10.0 * top.height) + 30.0 * samples,
                          trials * (sizeof(uint64_t) + sizeof(float)) + samples * sizeof(int16_t)}};
    return plan_append(cursor, &node, err);
}
