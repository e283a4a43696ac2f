/* Finds where each block starts in each AC scan of a progressive JPEG, and checks every symbol. */
#ifndef KERNELS_CODECS_JPEG_AC_SKIM_H
#define KERNELS_CODECS_JPEG_AC_SKIM_H

#include "kernels/codecs/jpeg/intervals.h"
#include "kernels/codecs/jpeg/leaps.h"
#include "kernels/core/cancel.h"

/* One scan. `marks` and `non_zero` have an entry for each block, and a spare one. */
typedef struct {
    Band band;
    const BandCodes *codes;
    Intervals intervals;
    size_t bytes;
    uint32_t *marks;    /* the result */
    uint64_t *non_zero; /* in zigzag order; a component's scans share these, which start as 0 */
    Leaps *leaps;       /* scratch */

    /* The rest is the skim's own, and starts as 0. */
    uint64_t band_mask;
    uint64_t band_end;     /* the 1 that a first scan has in a block's context */
    uint64_t context_mask; /* the part of a context that `leaps` knows */
    size_t first;          /* the band's, as a whole word */
    size_t block, k;       /* the next coefficient */
    size_t run;            /* blocks from `block` on whose band an earlier symbol has ended */
    size_t stop;           /* the block at which the present stretch ends */
} AcSkim;

/* `scans` are in the file's order. False if one is unsound, or if the work is cancelled. */
bool ac_skim(AcSkim *scans, int count, const Cancel *cancel);

#endif
