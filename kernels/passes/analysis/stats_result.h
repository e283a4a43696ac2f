/* The part of a statistics result that both depths have. */
#ifndef KERNELS_PASSES_ANALYSIS_STATS_RESULT_H
#define KERNELS_PASSES_ANALYSIS_STATS_RESULT_H

#include "kernels/core/image.h"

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

#endif
