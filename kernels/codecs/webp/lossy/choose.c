#include "kernels/codecs/webp/lossy/choose.h"

#include "kernels/cpu/vector.h"

typedef struct {
    const SearchSetup *setup;
    Batch *batch;
    Target targets[MEANS_BLOCK];
    Quantiser by_kind[KIND_COUNT];
    Lanes split_score, mode_rate;
} Search;

ALWAYS_INLINE void replace_levels(Levels *levels, const Levels *others, Lanes where)
{
    for (int i = 0; i < BLOCK_SIZE; i++)
        levels->levels.at[i] = pick(where, others->levels.at[i], levels->levels.at[i]);
    levels->end = pick(where, others->end, levels->end);
}

VECTORISED static void predict_block(const Lanes *restrict taps, const Lanes *mode,
                                     Block *restrict prediction)
{
    UNROLL_EVERYWHERE
    for (int i = 0; i < BLOCK_SIZE; i++) {
        Lanes sample = taps[TAP_MEAN];
        UNROLL_EVERYWHERE
        for (int each = BLOCK_DC + 1; each < BLOCK_MODE_COUNT; each++)
            sample = pick(*mode == each, taps[tap_of(each, i)], sample);
        prediction->at[i] = sample;
    }
}

VECTORISED static void try_lanes(const Target *target, const Block *prediction, const Quantiser *quantiser,
                                 Levels *restrict levels, Lanes *restrict mean, Lanes *restrict score)
{
    *score += try_block(target, prediction, quantiser, levels, mean);
}

VECTORISED static void paint_lanes(Canvas *canvases, int b, const Block *prediction,
                                   Block *restrict coefficients, const Lanes *where)
{
    paint(&canvases[place_of(b).plane], place_of(b), prediction, coefficients, *where);
}

/* The least guess above `last`. */
ALWAYS_INLINE Lanes next_guess(const Lanes *guesses, Lanes last)
{
    Lanes next = all(INT32_MAX);
    for (int mode = 0; mode < BLOCK_MODE_COUNT; mode++)
        next = lesser(next, pick(guesses[mode] > last, guesses[mode], next));
    return next;
}

/* Codes a luma block by a mode of its own. */
VECTORISED static void code_block(Search *search, int b)
{
    Batch *batch = search->batch;
    const Quantiser *quantiser = &search->by_kind[KIND_LUMA];
    const int32_t(*rates)[MODE_CONTEXTS] = search->setup->block_mode_rates;
    Lanes context =
        batch->block_modes[b / 4][1 + b % 4] * (int)BLOCK_MODE_COUNT + batch->block_modes[1 + b / 4][b % 4];
    Lanes taps[TAP_COUNT], guesses[BLOCK_MODE_COUNT];
    Block prediction, best_prediction = {0}, coefficients;
    UNROLL_EVERYWHERE
    for (int i = 0; i < BLOCK_SIZE; i++)
        make_taps(&batch->canvases[0], place_of(b & 15), i, taps);
    for (int mode = 0; mode < BLOCK_MODE_COUNT; mode++) {
        UNROLL_EVERYWHERE
        for (int i = 0; i < BLOCK_SIZE; i++)
            prediction.at[i] = taps[tap_of(mode, i)];
        Lanes rate = look_up(rates[mode], context);
        guesses[mode] =
            ranked(guess_error(&search->targets[b], &prediction) + guess_of_rate(quantiser, rate), all(mode));
    }
    Lanes guess = all(-1), best = all(INT32_MAX), best_rate = {0};
    for (int tried = 0; tried < search->setup->block_tries; tried++) {
        guess = next_guess(guesses, guess);
        Lanes mode = guess & (int)MODE_MASK,
              rate = look_up((const int32_t *)rates, mode * (int)MODE_CONTEXTS + context);
        Levels levels;
        Lanes score = score_of_rate(quantiser, rate), mean;
        predict_block(taps, &mode, &prediction);
        try_lanes(&search->targets[b], &prediction, quantiser, &levels, &mean, &score);
        score = ranked(score, mode);
        for (int i = 0; i < BLOCK_SIZE; i++)
            best_prediction.at[i] = pick(score < best, prediction.at[i], best_prediction.at[i]);
        replace_levels(&batch->blocks[b], &levels, score < best);
        best_rate = pick(score < best, rate, best_rate);
        best = lesser(score, best);
    }
    batch->block_modes[1 + b / 4][1 + b % 4] = best & (int)MODE_MASK;
    search->split_score += best >> (int)MODE_BITS;
    search->mode_rate += best_rate;
    dequantise(&batch->blocks[b], quantiser, &coefficients);
    paint_lanes(batch->canvases, b, &best_prediction, &coefficients, (Lanes[]){all(-1)});
}

/* All of luma, or of chroma, by one mode. */
typedef struct {
    int first, end; /* its blocks */
    const Quantiser *quantiser;
    const int32_t *mode_rates;
    Lanes edge_means[YCBCR_PLANES];
    Lanes mode, cost;
    Block means;
    Levels blocks[BLOCK_COUNT];
} Whole;

ALWAYS_INLINE void predict_share(const Search *search, const Whole *whole, int b, Block *prediction)
{
    BlockPlace place = place_of(b);
    predict_whole(&search->batch->canvases[place.plane], place, whole->mode, whole->edge_means[place.plane],
                  prediction);
}

VECTORISED static void guess_whole(const Search *search, Whole *whole)
{
    whole->cost = guess_of_rate(whole->quantiser, look_up(whole->mode_rates, whole->mode));
    for (int b = whole->first; b < whole->end; b++) {
        Block prediction;
        predict_share(search, whole, b, &prediction);
        whole->cost += guess_error(&search->targets[b], &prediction);
    }
}

/* Leaves the means as a decoder will have them, and returns their score. */
ALWAYS_INLINE Lanes try_means(Block *means, const Quantiser *quantiser, Levels *levels)
{
    transform(means, walsh, 1, 1);
    Lanes score = quantise(means, quantiser, levels);
    dequantise(levels, quantiser, means);
    transform(means, walsh, 3, 3);
    return score;
}

VECTORISED static void try_whole(const Search *search, Whole *whole)
{
    whole->cost = score_of_rate(whole->quantiser, look_up(whole->mode_rates, whole->mode));
    for (int b = whole->first; b < whole->end; b++) {
        Block prediction;
        predict_share(search, whole, b, &prediction);
        try_lanes(&search->targets[b], &prediction, whole->quantiser, &whole->blocks[b],
                  &whole->means.at[b % BLOCK_SIZE], &whole->cost);
    }
    if (!whole->first)
        whole->cost += try_means(&whole->means, &search->by_kind[KIND_MEANS], &whole->blocks[MEANS_BLOCK]);
}

/* Leaves `whole` as its best mode codes it. */
VECTORISED static void choose_whole(const Search *search, BlockKind kind, Whole *whole)
{
    const Batch *batch = search->batch;
    bool is_chroma = kind == KIND_CHROMA;
    whole->first = is_chroma ? FIRST_CB : 0;
    whole->end = is_chroma ? MEANS_BLOCK : FIRST_CB;
    whole->quantiser = &search->by_kind[kind];
    whole->mode_rates = search->setup->whole_mode_rates[is_chroma];
    for (int plane = is_chroma; plane <= 2 * is_chroma; plane++)
        whole->edge_means[plane] =
            mean_of_edges(&batch->canvases[plane], is_chroma ? 8 : 16, batch->has_above, batch->has_left);
    Lanes best = all(INT32_MAX), best_mode = {0};
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        whole->mode = all(mode);
        (search->setup->tries_whole_modes ? try_whole : guess_whole)(search, whole);
        best_mode = pick(whole->cost < best, whole->mode, best_mode);
        best = lesser(whole->cost, best);
    }
    whole->mode = best_mode;
    try_whole(search, whole);
}

VECTORISED static void keep_whole(const Search *search, const Whole *whole, const Lanes *where)
{
    Batch *batch = search->batch;
    for (int b = whole->first; b < whole->end; b++) {
        Block prediction, coefficients;
        predict_share(search, whole, b, &prediction);
        dequantise(&whole->blocks[b], whole->quantiser, &coefficients);
        if (b < FIRST_CB)
            coefficients.at[0] = whole->means.at[b];
        paint_lanes(batch->canvases, b, &prediction, &coefficients, where);
        replace_levels(&batch->blocks[b], &whole->blocks[b], *where);
    }
}

VECTORISED void choose_batch(const SearchSetup *setup, Batch *batch)
{
    Search search;
    search.setup = setup;
    search.batch = batch;
    search.split_score = search.mode_rate = all(0);
    for (int b = 0; b < MEANS_BLOCK; b++)
        target_fill(&search.targets[b], batch->source[b], batch->hidden, b);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        quantiser_fill(&search.by_kind[kind], setup, kind, batch->segment);
    for (int b = 0; b < FIRST_CB; b++)
        code_block(&search, b);

    Whole whole;
    choose_whole(&search, KIND_LUMA_AC, &whole);
    Lanes is_whole = prefers_whole(whole.cost, search.split_score, search.mode_rate, batch->mode_room);
    keep_whole(&search, &whole, &is_whole);
    for (int b = 0; b < FIRST_CB; b++) {
        Lanes *mode = &batch->block_modes[1 + b / 4][1 + b % 4];
        *mode = pick(is_whole, block_mode_like(whole.mode), *mode);
    }
    batch->blocks[MEANS_BLOCK] = whole.blocks[MEANS_BLOCK];
    batch->blocks[MEANS_BLOCK].end &= is_whole;
    batch->luma_mode = whole.mode;
    batch->is_split = ~is_whole;
    batch->mode_room -= search.mode_rate & batch->is_split;

    choose_whole(&search, KIND_CHROMA, &whole);
    keep_whole(&search, &whole, (Lanes[]){all(-1)});
    batch->chroma_mode = whole.mode;
}
