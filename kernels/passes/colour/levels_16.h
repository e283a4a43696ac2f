/* Otsu's threshold and `normalize` at 16 bits, by the rules of levels.h. Five rounds: count the luma, total
 * each chunk of levels, search each chunk, choose among the chunks, and apply. */
#ifndef KERNELS_PASSES_COLOUR_LEVELS_16_H
#define KERNELS_PASSES_COLOUR_LEVELS_16_H

#include "kernels/core/atomic.h"
#include "kernels/passes/colour/levels_kind.h"
#include "kernels/passes/colour/ramp.h"

enum { LEVEL_CHUNKS = 256, CHUNK_LEVELS = 256 };

typedef struct {
    uint64_t pixels, sum;
} Tally;

/* The scratch, which starts as zeros. */
typedef struct {
    uint32_t counts[LEVEL_CHUNKS][CHUNK_LEVELS];
    Tally tallies[LEVEL_CHUNKS];
    double best_scores[LEVEL_CHUNKS];
    int best_levels[LEVEL_CHUNKS];
    int low, high; /* the 1st and 99th percentiles */
    Ramp ramp;
} LevelSearch;

PIXEL_FN void levels_16_count_at(const NodeIo *io, const LevelsKind *kind, int x, int y)
{
    (void)kind;
    int luma = pixel_luma(pixel_load(&io->src, x, y));
    atomic_add_32(&((LevelSearch *)io->scratch)->counts[luma / CHUNK_LEVELS][luma % CHUNK_LEVELS], 1);
}

PIXEL_FN Tally tally_add(Tally tally, uint64_t pixels, uint64_t sum)
{
    Tally total = {tally.pixels + pixels, tally.sum + sum};
    return total;
}

PIXEL_FN void levels_16_total_at(const NodeIo *io, const LevelsKind *kind, int chunk, int y)
{
    (void)kind, (void)y;
    LevelSearch *search = (LevelSearch *)io->scratch;
    Tally tally = {0, 0};
    for (int i = 0; i < CHUNK_LEVELS; i++)
        tally = tally_add(tally, search->counts[chunk][i],
                          (uint64_t)search->counts[chunk][i] * (chunk * CHUNK_LEVELS + i));
    search->tallies[chunk] = tally;
}

/* Just one level holds each rank, so no two calls write `low` or `high`. */
PIXEL_FN void levels_16_search_at(const NodeIo *io, const LevelsKind *kind, int chunk, int y)
{
    (void)kind, (void)y;
    LevelSearch *search = (LevelSearch *)io->scratch;
    Tally dark = {0, 0}, all = {0, 0};
    for (int i = 0; i < LEVEL_CHUNKS; i++) {
        dark = i == chunk ? all : dark;
        all = tally_add(all, search->tallies[i].pixels, search->tallies[i].sum);
    }
    uint64_t low_rank = all.pixels / 100, high_rank = all.pixels - 1 - low_rank;
    for (int i = 0; i < CHUNK_LEVELS; i++) {
        uint64_t count = search->counts[chunk][i], before = dark.pixels;
        int level = chunk * CHUNK_LEVELS + i;
        dark = tally_add(dark, count, count * level);
        if (before <= low_rank && low_rank < dark.pixels)
            search->low = level;
        if (before <= high_rank && high_rank < dark.pixels)
            search->high = level;
        double score =
            otsu_split_score((double)dark.pixels, (double)dark.sum, (double)all.pixels, (double)all.sum);
        if (score > search->best_scores[chunk]) {
            search->best_scores[chunk] = score;
            search->best_levels[chunk] = level;
        }
    }
}

PIXEL_FN void levels_16_choose_at(const NodeIo *io, const LevelsKind *kind, int x, int y)
{
    (void)x, (void)y;
    LevelSearch *search = (LevelSearch *)io->scratch;
    int low = search->low, high = search->high, best = 0;
    if (*kind == LEVELS_OTSU) {
        for (int chunk = 1; chunk < LEVEL_CHUNKS; chunk++)
            best = search->best_scores[chunk] > search->best_scores[best] ? chunk : best;
        io->report->found[0] = low = search->best_levels[best];
        high = low + 1;
    } else if (low == high) {
        low = 0;
        high = WHITE_16;
    }
    search->ramp = ramp_between(low, high, SAMPLE_U16, io->dst.shape.sample);
}

PIXEL_FN void levels_16_apply_at(const NodeIo *io, const LevelsKind *kind, int x, int y)
{
    (void)kind;
    ramp_at(io, &((const LevelSearch *)io->scratch)->ramp, x, y);
}

/* The parameter is LEVELS_OTSU or LEVELS_NORMALIZE. */
DECLARE_KERNEL(levels_16);
EXTERN_C const Kernel kernel_otsu_16;

#endif
