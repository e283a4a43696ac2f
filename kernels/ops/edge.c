/* Steps that turn an image into grey edges or a mask. They keep any alpha. */
#include "kernels/ops/op.h"
#include "kernels/passes/blur/box.h"
#include "kernels/passes/edge/canny.h"
#include "kernels/passes/edge/gradient.h"

#include <math.h>
#include <string.h>

enum { DIRECTION_BOTH, DIRECTION_X, DIRECTION_Y };
static const char *const directions[] = {"both", "x", "y", NULL};

enum { DERIVATIVE_DIRECTION };
static const Param derivative_params[] = {
    [DERIVATIVE_DIRECTION] = {.name = "dir",
                              .type = PARAM_CHOICE,
                              .choices = directions,
                              .preset = "both",
                              .help = "x or y gives the absolute derivative in that direction alone."},
    {0},
};

/* A central difference, smoothed across its direction by (side, middle, side). */
static Status append_derivative(Cursor *cursor, int8_t side, int8_t middle, int direction, Error *err)
{
    Gradient gradient = {
        .first = {{-side, 0, side}, {-middle, 0, middle}, {-side, 0, side}},
        .second = {{-side, -middle, -side}, {0, 0, 0}, {side, middle, side}},
    };
    if (direction != DIRECTION_BOTH)
        memset(direction == DIRECTION_X ? gradient.second : gradient.first, 0, sizeof gradient.first);
    return gradient_append(cursor, &gradient, err);
}

static Status sobel_plan(const Value *args, Cursor *cursor, Error *err)
{
    return append_derivative(cursor, 1, 2, args[DERIVATIVE_DIRECTION].choice, err);
}

static Status scharr_plan(const Value *args, Cursor *cursor, Error *err)
{
    return append_derivative(cursor, 3, 10, args[DERIVATIVE_DIRECTION].choice, err);
}

static Status laplacian_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    static const Gradient laplacian = {.first = {{0, 1, 0}, {1, -4, 1}, {0, 1, 0}}};
    return gradient_append(cursor, &laplacian, err);
}

enum { CANNY_LOW, CANNY_HIGH };
static const Param canny_params[] = {
    [CANNY_LOW] = {.name = "low",
                   .type = PARAM_REAL,
                   .min = 0,
                   .max = 1500,
                   .required = true,
                   .example = "50",
                   .help = "An edge continues while its gradient is above this."},
    [CANNY_HIGH] = {.name = "high",
                    .type = PARAM_REAL,
                    .min = 0,
                    .max = 1500,
                    .required = true,
                    .example = "150",
                    .help = "An edge starts where its gradient is above this. As in OpenCV, the two may come "
                            "in either order."},
    {0},
};

static Status canny_plan(const Value *args, Cursor *cursor, Error *err)
{
    double low = fmin(args[CANNY_LOW].number, args[CANNY_HIGH].number);
    double high = fmax(args[CANNY_LOW].number, args[CANNY_HIGH].number);
    Status status = canny_append(cursor, (Canny){(int)(low * low), (int)(high * high)}, err);
    cursor->is_mask = cursor->out.channels == 1;
    return status;
}

enum { ADAPTIVE_BLOCK, ADAPTIVE_C };
static const Param adaptive_params[] = {
    [ADAPTIVE_BLOCK] = {.name = "block",
                        .type = PARAM_ODD,
                        .min = 3,
                        .max = BOX_MAX_SIZE,
                        .required = true,
                        .example = "31",
                        .help = "Side of the square whose mean is the local threshold."},
    [ADAPTIVE_C] = {.name = "c",
                    .type = PARAM_REAL,
                    .min = -255,
                    .max = 255,
                    .required = true,
                    .example = "10",
                    .help = "Taken from the mean; more gives more white."},
    {0},
};

static Status adaptive_plan(const Value *args, Cursor *cursor, Error *err)
{
    Status status = box_append_threshold(cursor, (int)args[ADAPTIVE_BLOCK].number,
                                         (int)ceil(args[ADAPTIVE_C].number), err);
    cursor->is_mask = cursor->out.channels == 1;
    return status;
}

const Op ops_edge[] = {
    {"sobel", "Gradient magnitude of the luma.", derivative_params, sobel_plan, .depths = DEPTHS_8_AND_16},
    {"scharr", "Gradient magnitude of the luma; four times as strong as sobel, and more even in angle.",
     derivative_params, scharr_plan, .depths = DEPTHS_8_AND_16},
    {"laplacian", "Absolute 4-neighbour Laplacian of the luma.", NULL, laplacian_plan,
     .depths = DEPTHS_8_AND_16},
    {"canny",
     "Mask of thin, connected edges, as OpenCV's Canny with the L2 gradient; on colour the strongest "
     "channel counts.",
     canny_params, canny_plan},
    {"adaptive", "Mask of where the luma is above its local mean less c, as OpenCV's adaptiveThreshold.",
     adaptive_params, adaptive_plan},
    {0},
};
