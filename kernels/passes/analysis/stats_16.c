#include "kernels/passes/analysis/stats_16.h"

#include <string.h>

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void stats_16_on_host(const NodeIo *io, const void *params)
{
    (void)params;
    Shape shape = io->src.shape;
    Shares rows = {1, shape.height}; /* a row stays in the cache for all its pairs */
    uint32_t *histograms = memset(io->dst.pixels, 0, stats_16_result_bytes(shape.channels));
    FOR_EACH(stats_16_sum_at, Shares, io, &rows, shape.channels * shape.channels, shape.height);
    int shift = stats_16_bin_shift(io->dst.pixels, shape.channels);
    for (int y = 0; y < shape.height; y++) {
        const uint16_t *sample = image_row_16(&io->src, y);
        for (int x = 0; x < shape.width; x++)
            for (int c = 0; c < shape.channels; c++)
                histograms[c * STATS_LEVELS + (*sample++ >> shift)]++;
    }
}

const Kernel kernel_stats_16 = {"stats-16", STAGE_FILTER, stats_16_on_host, ON_DEVICE(stats_16_on_device)};
