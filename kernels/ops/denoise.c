/* Smoothing that keeps edges. */
#include "kernels/ops/op.h"
#include "kernels/passes/denoise/bilateral.h"
#include "kernels/passes/denoise/median_16.h"

#include <math.h>

enum { MEDIAN_SIZE };
static const Param median_params[] = {
    [MEDIAN_SIZE] = {.name = "size",
                     .type = PARAM_ODD,
                     .min = 3,
                     .max = MEDIAN_MAX_SIZE,
                     .required = true,
                     .example = "5",
                     .help = "Side of the square in pixels; at 16 bits, at most 7."},
    {0},
};

static Status median_16_plan(Median median, Cursor *cursor, Error *err)
{
    _Static_assert(MEDIAN_16_MAX_SIZE == 7, "the refusal names it");
    if (median.size > MEDIAN_16_MAX_SIZE)
        return plan_require_8_bits(cursor, "a size above 7", err);
    Cost cost = {0.1 * median.size * median.size * cursor->out.channels *
                     padded_pixels(cursor->out, median.size / 2),
                 median_16_scratch_bytes(median.size, cursor->out)};
    return plan_append(
        cursor, &(Node){&kernel_median_16, NODE_PARAMS(median), .out = cursor->out, .cost = cost}, err);
}

static Status median_plan(const Value *args, Cursor *cursor, Error *err)
{
    int size = (int)args[MEDIAN_SIZE].number;
    Median median = {size};
    if (cursor->out.sample == SAMPLE_U16)
        return median_16_plan(median, cursor, err);
    Node pass = {&kernel_median, NODE_PARAMS(median), .out = cursor->out};
    pass.cost.scratch_bytes = median_scratch_bytes(size, cursor->out);
    pass.cost.work_ns = (size <= MEDIAN_MAX_NETWORK_SIZE ? 0.2 * size : 15) * cursor->out.channels *
                        padded_pixels(cursor->out, size / 2);
    return plan_append_keeping_mask(cursor, &pass, err);
}

enum { BILATERAL_SPACE, BILATERAL_COLOR };
static const Param bilateral_params[] = {
    [BILATERAL_SPACE] = {.name = "space",
                         .type = PARAM_REAL,
                         .min = 0.1,
                         .max = BILATERAL_MAX_RADIUS / 1.5,
                         .required = true,
                         .example = "3",
                         .help = "Sigma in pixels; the cost grows with its square."},
    [BILATERAL_COLOR] = {.name = "color",
                         .type = PARAM_REAL,
                         .min = 0.1,
                         .max = 1000,
                         .required = true,
                         .example = "40",
                         .help = "Sigma in levels; edges much stronger than this survive."},
    {0},
};

static uint32_t bell(int distance, double sigma, int bits)
{
    return (uint32_t)lround(ldexp(exp(-distance * distance / (2 * sigma * sigma)), bits));
}

static Status bilateral_plan(const Value *args, Cursor *cursor, Error *err)
{
    double space = args[BILATERAL_SPACE].number;
    int radius = max_i32((int)lrint(1.5 * space), 1), taps = 0; /* halves go to even, as in OpenCV */
    Bilateral bilateral = {.radius = radius};
    Node pass = {&kernel_bilateral, NODE_PARAMS(bilateral), .out = cursor->out};
    for (int k = -radius; k <= radius; k++) {
        int half_width = (int)sqrt(radius * radius - k * k);
        bilateral.space[radius + k] = (uint16_t)bell(k, space, BILATERAL_SPACE_BITS);
        bilateral.half_width[radius + k] = (uint8_t)half_width;
        taps += 2 * half_width + 1;
    }

    Status status =
        plan_add_table(cursor, BILATERAL_DISTANCES * sizeof(uint32_t), &bilateral.range_table, err);
    if (status != STATUS_OK)
        return status;
    uint32_t *range = (uint32_t *)plan_table(cursor, bilateral.range_table);
    for (int distance = 0; distance < BILATERAL_DISTANCES; distance++)
        range[distance] = bell(distance, args[BILATERAL_COLOR].number, BILATERAL_RANGE_BITS);

    pass.cost.scratch_bytes = bilateral_scratch_bytes(radius, cursor->out);
    /* The CPU filters LINE_SLACK pixels of a row at a time, however few are left. */
    pass.cost.work_ns = (10.0 + taps) * (double)align_up(cursor->out.width, LINE_SLACK) * cursor->out.height;
    return plan_append(cursor, &pass, err);
}

const Op ops_denoise[] = {
    {"median", "Median of a square, on every channel: removes specks.", median_params, median_plan,
     .depths = DEPTHS_8_AND_16},
    {"bilateral", "Smooth among similar colours, as OpenCV's bilateralFilter. Keeps alpha.", bilateral_params,
     bilateral_plan, .clears_unseen = true},
    {0},
};
