/* The exact sums of /v1/stats at 16 bits. A result starts as in stats_result.h, but its products include each
 * channel's squares and its bins may be wider than a level; a BandTotals for each channel follows. */
#ifndef KERNELS_PASSES_ANALYSIS_STATS_16_H
#define KERNELS_PASSES_ANALYSIS_STATS_16_H

#include "kernels/core/atomic.h"
#include "kernels/core/sample.h"
#include "kernels/passes/analysis/stats_result.h"
#include "kernels/program/node.h"

/* Zeros are counted apart, since some may turn out to be no data. */
typedef struct {
    uint64_t sum, zeros;
    uint32_t max, darkest; /* the latter is 2^16 less the least sample above 0 */
} BandTotals;

PIXEL_FN size_t stats_16_result_bytes(int channels)
{
    return stats_result_bytes(channels) + sizeof(BandTotals) * channels;
}

PIXEL_FN BandTotals *stats_16_totals(const uint8_t *result, int channels)
{
    return (BandTotals *)(result + stats_result_bytes(channels));
}

/* A bin is 2^shift levels wide. */
PIXEL_FN int stats_16_bin_shift(const uint8_t *result, int channels)
{
    int shift = 0;
    for (int c = 0; c < channels; c++)
        while (stats_16_totals(result, channels)[c].max >> shift >= STATS_LEVELS)
            shift++;
    return shift;
}

/* Each pair of channels is summed in columns * rows shares. A share takes every columns-th pixel of every
 * rows-th row. */
typedef struct {
    int columns, rows;
} Shares;

PIXEL_FN void stats_16_total_share(const NodeIo *io, const Shares *shares, int channel, int left, int top)
{
    Shape shape = io->src.shape;
    BandTotals own = {0, 0, 0, 0}, *totals = stats_16_totals(io->dst.pixels, shape.channels) + channel;
    for (int y = top; y < shape.height; y += shares->rows) {
        for (int x = left; x < shape.width; x += shares->columns) {
            int level = image_row_16(&io->src, y)[x * shape.channels + channel];
            own.sum += level;
            own.zeros += !level;
            own.max = max_i32((int)own.max, level);
            own.darkest = max_i32((int)own.darkest, -level & WHITE_16);
        }
    }
    atomic_add_64(&totals->sum, own.sum);
    atomic_add_64(&totals->zeros, own.zeros);
    atomic_max_32(&totals->max, own.max);
    atomic_max_32(&totals->darkest, own.darkest);
}

/* `index` counts the second channel, then the first, then the share's column. 65535^4 fits a product. */
PIXEL_FN void stats_16_sum_at(const NodeIo *io, const Shares *shares, int index, int top)
{
    Shape shape = io->src.shape;
    int channels = shape.channels, j = index % channels, i = index / channels % channels;
    int left = index / channels / channels;
    if (i > j)
        return;
    uint64_t product = 0;
    for (int y = top; y < shape.height; y += shares->rows) {
        const uint16_t *row = image_row_16(&io->src, y);
        for (int x = left; x < shape.width; x += shares->columns)
            product += (uint64_t)row[x * channels + i] * row[x * channels + j];
    }
    atomic_add_64((uint64_t *)(io->dst.pixels + stats_products_offset(channels)) + i * channels + j, product);
    if (i == j)
        stats_16_total_share(io, shares, i, left, top);
}

DECLARE_KERNEL(stats_16);

#endif
