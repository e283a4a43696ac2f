/* /v1/stats of floats. Their sums depend on the order of the additions, so the host makes them for both back
 * ends. */
#ifndef KERNELS_PASSES_ANALYSIS_STATS_FLOAT_H
#define KERNELS_PASSES_ANALYSIS_STATS_FLOAT_H

#include "kernels/passes/analysis/stats_result.h"
#include "kernels/program/builder.h"

/* The bins span the extremes of all channels, and the last includes its end. */
typedef struct {
    double bin_start, bin_width;
    double min[IMAGE_MAX_BANDS], max[IMAGE_MAX_BANDS], mean[IMAGE_MAX_BANDS];
    uint32_t histograms[IMAGE_MAX_BANDS][STATS_LEVELS];
    double covariances[]; /* channels by channels */
} FloatStats;

/* When the node runs, `*left_out` pixels that are 0 in every channel are no data. It may be NULL. */
Status stats_float_append(Cursor *cursor, const size_t *left_out, Error *err);

#endif
