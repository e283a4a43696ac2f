/* The host's walk through one AC scan of a progressive JPEG, a symbol at a time. It checks every symbol, and
 * marks where each block starts. */
#ifndef KERNELS_CODECS_JPEG_WALK_H
#define KERNELS_CODECS_JPEG_WALK_H

#include "kernels/codecs/jpeg/intervals.h"

/* A run may be marked this far past a scan's last block before the fault is found. */
enum { WALK_SPARE_BLOCKS = 256 };

typedef struct {
    Band band;
    const BandCodes *codes;
    Intervals intervals; /* its `at` is the walk's */
    /* These two have an entry for each block, and WALK_SPARE_BLOCKS more. */
    uint32_t *marks;
    uint64_t *non_zero; /* in zigzag order; a component's scans share these, which start as 0 */

    uint64_t band_mask; /* the band's part of `non_zero` */
    uint64_t band_end;  /* the context of a block of zeros */
    /* A bit for each coefficient that the block has left in the band, which is 1 if it is non-zero, and then
     * one more 1 for the band's end. */
    uint64_t context;
    size_t block, stop;
    size_t run; /* blocks from `stop` on whose band an earlier symbol has ended */
} Walk;

Walk walk_begin(Band band, const BandCodes *codes, Intervals intervals, uint32_t *marks, uint64_t *non_zero);

/* The rest return false on a fault.
 *
 * A stretch runs from the last stop to block `end`, or to the end of the restart interval if that is sooner.
 * Every scan that this one refines must have passed `end`. */
bool walk_begin_stretch(Walk *walk, size_t end);
bool walk_end_stretch(Walk *walk);

/* Within a stretch. */
bool walk_symbol(Walk *walk);
bool walk_to_stop(Walk *walk);

#endif
