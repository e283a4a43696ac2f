/* The exact sums from which /v1/stats derives everything. Sums and squares follow from the histograms. */
#ifndef KERNELS_PASSES_ANALYSIS_STATS_H
#define KERNELS_PASSES_ANALYSIS_STATS_H

#include "kernels/passes/analysis/stats_result.h"
#include "kernels/program/builder.h"

/* The CPU turns many bands into 16-bit planes, a batch of pixels at a time, and multiplies them in groups
 * that may run past the last plane. The padding keeps the planes out of each other's cache sets. */
enum { STATS_BATCH = 512, STATS_PLANE_PITCH = STATS_BATCH + 32, STATS_GROUP = 4 };

PIXEL_FN size_t stats_scratch_bytes(int channels)
{
    return sizeof(int16_t) * STATS_PLANE_PITCH * align_up(channels, STATS_GROUP);
}

DECLARE_KERNEL(stats);

EXTERN_C Status stats_append(Cursor *cursor, Error *err);

#endif
