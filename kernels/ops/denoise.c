/* Smoothing that keeps edges. */
#include "kernels/ops/op.h"
#include "kernels/passes/denoise/bilateral.h"
#include "kernels/passes/denoise/median.h"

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

static Status median_plan(const Value *args, Cursor *cursor, Error *err)
{
    return median_append(cursor, (int)args[MEDIAN_SIZE].number, err);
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

static Status bilateral_plan(const Value *args, Cursor *cursor, Error *err)
{
    return bilateral_append(cursor, args[BILATERAL_SPACE].number, args[BILATERAL_COLOR].number, err);
}

const Op ops_denoise[] = {
    {"median", "Median of a square, on every channel: removes specks.", median_params, median_plan,
     .depths = DEPTHS_8_AND_16},
    {"bilateral", "Smooth among similar colours, as OpenCV's bilateralFilter. Keeps alpha.", bilateral_params,
     bilateral_plan, .clears_unseen = true},
    {0},
};
