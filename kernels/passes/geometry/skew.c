#include "kernels/passes/geometry/skew.h"

#include <string.h>

#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

ALWAYS_INLINE void find_edges(Skew skew, Image src, uint8_t *scratch, int channels)
{
    src.shape.channels = channels; /* as constants */
    src.shape.sample = SAMPLE_U8;
    int above[SKEW_MAX_STRIPS];
    for (int row = 0; row < skew.rows; row++) {
        for (int strip = 0; strip < skew.strips; strip++) {
            int mean = skew_cell_mean(&skew, &src, strip, row);
            skew_edges(&skew, scratch, strip)[row] = skew_edge(mean, row ? above[strip] : mean);
            above[strip] = mean;
        }
    }
}

ALWAYS_INLINE uint64_t score(Skew skew, int slope, uint8_t *scratch)
{
    int overhang = skew_overhang(&skew, slope), count = skew.rows + 2 * overhang;
    int32_t *totals = memset(scratch + skew_totals_offset(&skew), 0, count * sizeof *totals);
    for (int strip = 0; strip < skew.strips; strip++) {
        const int16_t *edges = skew_edges(&skew, scratch, strip);
        int32_t *slid = totals + overhang + skew_slide(&skew, slope, strip);
        for (int row = 0; row < skew.rows; row++)
            slid[row] += edges[row];
    }
    uint64_t squares = 0;
    for (int row = 0; row < count; row++)
        squares += (int64_t)totals[row] * totals[row];
    return squares;
}

VECTORISED __attribute__((flatten)) static void skew_on_host(const NodeIo *io, const void *params)
{
    const Skew *skew = params;
    const int32_t *slopes = (const int32_t *)(io->tables + skew->slopes);
    uint64_t *scores = (uint64_t *)io->scratch;
    CALL_WITH_CHANNELS(io->src.shape.channels, find_edges, *skew, io->src, io->scratch);
    for (int angle = 0; angle < skew_angles(skew); angle++)
        scores[angle] = score(*skew, slopes[angle], io->scratch);
    skew_report(skew, scores, io->report);
}

const Kernel kernel_skew = {"skew", STAGE_FILTER, skew_on_host, ON_DEVICE(skew_on_device),
                            .found = {"degrees"}};
