#include "kernels/passes/geometry/skew.h"

#include <math.h>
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

/* A page is seen with about this many rows to its width. The fine angles span at least 10 degrees to either
 * side, so that a peak has something to stand out from. The coarse ones go on to 60. */
enum {
    SKEW_ROWS_PER_WIDTH = 1024,
    SKEW_MIN_FINE = 1000 / SKEW_STEP_HUNDREDTHS,
    SKEW_STEEPEST = 6000 / SKEW_STEP_HUNDREDTHS
};

Status skew_append(Cursor *cursor, double most_degrees, Error *err)
{
    Shape in = cursor->out;
    Skew skew = {div_up(in.width, SKEW_MAX_STRIPS),
                 min_i32(div_up(in.width, SKEW_ROWS_PER_WIDTH), in.height)};
    skew.strips = in.width / skew.cell_width;
    skew.rows = in.height / skew.cell_height;
    skew.allowed = (int)lround(most_degrees * 100) / SKEW_STEP_HUNDREDTHS;
    skew.fine = max_i32(skew.allowed, SKEW_MIN_FINE);
    skew.tried = skew.fine + (SKEW_STEEPEST - skew.fine) / SKEW_COARSE_STEPS;
    int angles = skew_angles(&skew);
    if (plan_add_table(cursor, angles * sizeof(int32_t), &skew.slopes, err))
        return err->status;
    int32_t *slopes = (int32_t *)plan_table(cursor, skew.slopes);
    /* Only a sliver of an image has cells longer than this, and the limit keeps skew_slide() within an int.
     */
    double cell_ratio = fmin((double)skew.cell_width / skew.cell_height, 64);
    for (int i = 0; i < angles; i++) {
        double radians = skew_steps(&skew, i - skew.tried) * SKEW_STEP_HUNDREDTHS * M_PI / 18000;
        slopes[i] = (int32_t)lround(ldexp(tan(radians) * cell_ratio, SKEW_SLOPE_BITS));
    }
    skew.overhang = skew_overhang(&skew, slopes[0]);
    double sums = (double)angles * skew.strips * (skew.rows + LINE_SLACK);
    Node node = {&kernel_skew, NODE_PARAMS(skew), .fact = plan_fact(cursor),
                 .cost = {2.0 * shape_pixels(in) + 0.2 * sums, skew_scratch_bytes(&skew)}};
    return plan_append(cursor, &node, err);
}
