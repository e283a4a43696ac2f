#include "kernels/ops/measures.h"

#include <math.h>
#include <string.h>

#include "kernels/passes/analysis/stats_16.h"
#include "kernels/passes/analysis/stats_float.h"

static bool has_floats(const Statistics *stats)
{
    return stats->shape.sample == SAMPLE_F32;
}

static uint64_t product_of(const Statistics *stats, int a, int b)
{
    int channels = stats->shape.channels;
    const uint64_t *products = (const uint64_t *)(stats->result + stats_products_offset(channels));
    return products[min_i32(a, b) * channels + max_i32(a, b)];
}

/* Pixels that are left out are 0, so they add nothing to any sum: only the counts need correcting. */
void statistics_histogram(const Statistics *stats, int channel, uint32_t counts[STATS_LEVELS])
{
    const FloatStats *floats = (const FloatStats *)stats->result;
    const uint32_t *all = has_floats(stats) ? floats->histograms[0] : (const uint32_t *)stats->result;
    memcpy(counts, all + channel * STATS_LEVELS, STATS_LEVELS * sizeof *counts);
    counts[0] -= has_floats(stats) ? 0 : (uint32_t)stats->left_out;
}

/* These two leave the extremes in levels. */
static void read_8_bits(Statistics *stats, int channel)
{
    uint32_t counts[STATS_LEVELS];
    statistics_histogram(stats, channel, counts);
    for (int level = STATS_LEVELS - 1; level >= 0; level--) {
        if (!counts[level])
            continue;
        stats->min[channel] = level;
        stats->max[channel] = fmax(stats->max[channel], level);
        stats->sums[channel] += (uint64_t)counts[level] * level;
        stats->squares[channel] += (uint64_t)counts[level] * level * level;
    }
}

static void read_16_bits(Statistics *stats, int channel)
{
    BandTotals totals = stats_16_totals(stats->result, stats->shape.channels)[channel];
    stats->min[channel] = totals.zeros > stats->left_out ? 0 : -totals.darkest & WHITE_16;
    stats->max[channel] = totals.max;
    stats->sums[channel] = totals.sum;
    stats->squares[channel] = product_of(stats, channel, channel);
}

void statistics_read(Statistics *stats, const Analysis *analysis, Shape shape, const uint8_t *result)
{
    Units units = analysis_units(analysis);
    *stats = (Statistics){units.start, .shape = shape, result, analysis->left_out ? *analysis->left_out : 0,
                          units.step};
    const FloatStats *floats = (const FloatStats *)stats->result;
    if (has_floats(stats)) {
        stats->bin_start = floats->bin_start;
        stats->bin_width = floats->bin_width;
        memcpy(stats->min, floats->min, shape.channels * sizeof(double));
        memcpy(stats->max, floats->max, shape.channels * sizeof(double));
        memcpy(stats->mean, floats->mean, shape.channels * sizeof(double));
        return;
    }
    bool is_deep = shape.sample == SAMPLE_U16;
    stats->bin_width = ldexp(units.step, is_deep ? stats_16_bin_shift(result, shape.channels) : 0);
    double pixels = (double)max_size(shape_pixels(shape) - stats->left_out, 1);
    for (int i = 0; i < shape.channels; i++) {
        (is_deep ? read_16_bits : read_8_bits)(stats, i);
        stats->min[i] = units.start + stats->min[i] * units.step;
        stats->max[i] = units.start + stats->max[i] * units.step;
        stats->mean[i] = units.start + (double)stats->sums[i] / pixels * units.step;
    }
}

/* The subtraction is exact, so nothing cancels. One pixel has no spread, and gives 0. */
static double covariance(const Statistics *stats, int a, int b)
{
    uint64_t pixels = shape_pixels(stats->shape) - stats->left_out;
    uint64_t product = a == b ? stats->squares[a] : product_of(stats, a, b);
    __int128 spread = (__int128)pixels * product - (__int128)stats->sums[a] * stats->sums[b];
    return spread ? stats->step * stats->step * ((double)spread / (double)(pixels * (pixels - 1))) : 0;
}

void statistics_covariances(const Statistics *stats, int channel, double *row)
{
    const FloatStats *floats = (const FloatStats *)stats->result;
    for (int i = 0, channels = stats->shape.channels; i < channels; i++)
        row[i] =
            has_floats(stats) ? floats->covariances[channel * channels + i] : covariance(stats, channel, i);
}

/* Exact until the division, so that a symmetrical blob has no tilt from rounding. */
static double second_moment(const Blob *blob, int square, uint64_t sum_a, uint64_t sum_b)
{
    __int128 scaled = (__int128)blob->squares.sums[square] * blob->area - (__int128)sum_a * sum_b;
    return (double)scaled / blob->area / blob->area;
}

Ellipse blob_ellipse(const Blob *blob)
{
    double xx = second_moment(blob, BLOB_XX, blob->sum_x, blob->sum_x);
    double xy = second_moment(blob, BLOB_XY, blob->sum_x, blob->sum_y);
    double yy = second_moment(blob, BLOB_YY, blob->sum_y, blob->sum_y);
    double mean = (xx + yy) / 2, spread = hypot((xx - yy) / 2, xy),
           degrees = atan2(2 * xy, xx - yy) * 90 / M_PI;
    /* Nine digits would show the least angles as -90. */
    return (Ellipse){4 * sqrt(fmax(mean + spread, 0)), 4 * sqrt(fmax(mean - spread, 0)),
                     degrees < -89.9999999 ? 90 : degrees};
}
