/* The exact sums from which /v1/stats derives everything. Sums and squares follow from the histograms. */
#ifndef KERNELS_PASSES_ANALYSIS_STATS_H
#define KERNELS_PASSES_ANALYSIS_STATS_H

#include "kernels/core/image.h"
#include "kernels/program/node.h"

enum { STATS_LEVELS = 256 };

/* A result is uint32_t histogram[channels][STATS_LEVELS], which holds since 65535^2 < 2^32, and then
 * uint64_t product[channels][channels]: the sum of channel i times channel j where i < j, and 0 elsewhere. */
PIXEL_FN size_t stats_products_offset(int channels)
{
    return sizeof(uint32_t) * STATS_LEVELS * channels;
}

PIXEL_FN size_t stats_result_bytes(int channels)
{
    return stats_products_offset(channels) + sizeof(uint64_t) * channels * channels;
}

/* The CPU turns many bands into 16-bit planes, a batch of pixels at a time, and multiplies them in groups
 * that may run past the last plane. The padding keeps the planes out of each other's cache sets. */
enum { STATS_BATCH = 512, STATS_PLANE_PITCH = STATS_BATCH + 32, STATS_GROUP = 4 };

PIXEL_FN size_t stats_scratch_bytes(int channels)
{
    return sizeof(int16_t) * STATS_PLANE_PITCH * align_up(channels, STATS_GROUP);
}

DECLARE_KERNEL(stats);

#endif
