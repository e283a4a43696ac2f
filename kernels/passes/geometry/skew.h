/* Finds the tilt of a page's lines, and reports it. The page is cut into upright strips, each a column of
 * cells. For each angle the strips slide up or down and their steps in darkness, or edges, are added across
 * the page; where lines fall level their edges pile up, so the sum of the totals' squares peaks. Edges,
 * unlike brightness, are little changed by uneven light. */
#ifndef KERNELS_PASSES_GEOMETRY_SKEW_H
#define KERNELS_PASSES_GEOMETRY_SKEW_H

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

enum {
    SKEW_STEP_HUNDREDTHS = 5, /* of a degree, between the fine angles */
    SKEW_COARSE_STEPS =
        5, /* between steeper ones, which only tell whether the lines lie beyond those allowed */
    SKEW_SLACK_STEPS = 2, /* lines this little beyond are given the greatest turn allowed */
    SKEW_MAX_STRIPS = 128,
    SKEW_SLOPE_BITS = 16,
    SKEW_LEVEL = 16,                 /* a cell's mean counts sixteenths of a level */
    SKEW_MAX_EDGE = 48 * SKEW_LEVEL, /* so that a scanner's black border does not outweigh the text */
};

typedef struct {
    int cell_width, cell_height, strips, rows; /* pixels left over at the right and the bottom are ignored */
    int allowed, fine, tried; /* angles to either side of level; each number includes the one before */
    int overhang;             /* no strip slides further than this many rows */
    uint32_t slopes; /* offset of an int32_t for each angle: how many rows a line climbs in a strip */
} Skew;

/* Where a report has the turn, in hundredths of a degree, and whether the lines need more than is allowed. */
enum { SKEW_TURN, SKEW_IS_BEYOND };

/* How far from level the angle is that lies so many from the middle one. */
PIXEL_FN int skew_steps(const Skew *skew, int index)
{
    int fine = clamp_i32(index, -skew->fine, skew->fine);
    return fine + (index - fine) * SKEW_COARSE_STEPS;
}

PIXEL_FN int skew_angles(const Skew *skew)
{
    return 2 * skew->tried + 1;
}

/* The scratch holds a score for each angle, then the edges strip by strip, then the host's totals. */
PIXEL_FN int16_t *skew_edges(const Skew *skew, uint8_t *scratch, int strip)
{
    return (int16_t *)((uint64_t *)scratch + skew_angles(skew)) + (size_t)strip * skew->rows;
}

PIXEL_FN size_t skew_totals_offset(const Skew *skew)
{
    return sizeof(uint64_t) * skew_angles(skew) + align_up(sizeof(int16_t) * skew->strips * skew->rows, 4);
}

PIXEL_FN size_t skew_scratch_bytes(const Skew *skew)
{
    return skew_totals_offset(skew) + sizeof(int32_t) * (skew->rows + 2 * skew->overhang);
}

/* How dark it is on white paper. A cell has at most 512 x 64 pixels, so the sum fits. */
PIXEL_FN int skew_cell_mean(const Skew *skew, const Image *src, int strip, int row)
{
    uint32_t sum = 0;
    for (int y = row * skew->cell_height; y < (row + 1) * skew->cell_height; y++) {
        for (int x = strip * skew->cell_width; x < (strip + 1) * skew->cell_width; x++) {
            Pixel pixel = pixel_load(src, x, y);
            sum += (255 - pixel_luma(pixel)) * pixel.channel[RGBA_ALPHA];
        }
    }
    return (int)(sum / 255 * SKEW_LEVEL / (skew->cell_width * skew->cell_height));
}

PIXEL_FN int16_t skew_edge(int mean, int mean_above)
{
    return (int16_t)clamp_i32(mean - mean_above, -SKEW_MAX_EDGE, SKEW_MAX_EDGE);
}

/* How many rows a strip slides down to level a line of that slope. */
PIXEL_FN int skew_slide(const Skew *skew, int slope, int strip)
{
    int twice = slope * (2 * strip + 1 - skew->strips), half = 1 << SKEW_SLOPE_BITS;
    return (twice < 0 ? twice - half : twice + half) / (2 * half);
}

/* The furthest that any strip slides for that slope. */
PIXEL_FN int skew_overhang(const Skew *skew, int slope)
{
    return skew_slide(skew, slope < 0 ? slope : -slope, 0);
}

/* The best angle, the smaller of equals. It must score twice the mean of the fine ones, or the page has no
 * lines. */
PIXEL_FN void skew_report(const Skew *skew, const uint64_t *scores, Report *report)
{
    const uint64_t *level = scores + skew->tried;
    uint64_t sum = 0;
    for (int i = -skew->fine; i <= skew->fine; i++)
        sum += level[i];
    int best = 0;
    for (int i = 1; i <= skew->tried; i++) {
        best = level[i] > level[best] ? i : best;
        best = level[-i] > level[best] ? -i : best;
    }
    int steps = level[best] > 2 * (sum / (2 * skew->fine + 1)) ? skew_steps(skew, best) : 0;
    bool is_beyond = max_i32(steps, -steps) > skew->allowed + SKEW_SLACK_STEPS;
    report->found[SKEW_TURN] =
        is_beyond ? 0 : clamp_i32(steps, -skew->allowed, skew->allowed) * SKEW_STEP_HUNDREDTHS;
    report->found[SKEW_IS_BEYOND] = is_beyond;
    report->has_fact = true;
}

DECLARE_KERNEL(skew);

/* For a step's survey: it finds plan_fact(). 8 bits only. */
EXTERN_C Status skew_append(Cursor *cursor, double most_degrees, Error *err);

#endif
