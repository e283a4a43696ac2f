/* The figures that follow from the sums which a measurement leaves. Both back ends give the same sums, and
 * the host does the rest. */
#ifndef KERNELS_OPS_MEASURES_H
#define KERNELS_OPS_MEASURES_H

#include "kernels/ops/analysis.h"
#include "kernels/passes/analysis/blobs.h"
#include "kernels/passes/analysis/stats.h"

static inline Units analysis_units(const Analysis *analysis)
{
    return analysis->units.step ? analysis->units : (Units){0, 1};
}

/* In the file's units. The last group is for the functions below. */
typedef struct {
    double bin_start, bin_width;
    double min[IMAGE_MAX_BANDS], max[IMAGE_MAX_BANDS], mean[IMAGE_MAX_BANDS];

    Shape shape;
    const uint8_t *result;
    size_t left_out;
    double step;
    uint64_t sums[IMAGE_MAX_BANDS], squares[IMAGE_MAX_BANDS];
} Statistics;

/* Borrows `result`, which ANALYSIS_STATS has written for an image of that shape. */
void statistics_read(Statistics *stats, const Analysis *analysis, Shape shape, const uint8_t *result);
void statistics_histogram(const Statistics *stats, int channel, uint32_t counts[STATS_LEVELS]);

/* Of one channel with each. */
void statistics_covariances(const Statistics *stats, int channel, double *row);

/* The ellipse that has a blob's second moments. Its angle is above -90 and up to 90. */
typedef struct {
    double major, minor, degrees;
} Ellipse;

Ellipse blob_ellipse(const Blob *blob);

#endif
