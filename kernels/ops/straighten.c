/* Steps that undo how a picture was taken: the angle of view, the lens, a tilt, a margin. */
#include <math.h>

#include "kernels/core/warning.h"
#include "kernels/ops/geometry.h"
#include "kernels/ops/layout.h"
#include "kernels/passes/geometry/margin.h"
#include "kernels/passes/geometry/skew.h"
#include "kernels/passes/geometry/warp.h"

/* Black, and transparent if the image can be. */
static Rgba nothing(Shape shape)
{
    return rgba_make(0, 0, 0, shape_has_alpha(shape) ? 0 : 255);
}

enum { PERSPECTIVE_CORNERS, PERSPECTIVE_SIZE };
static const Param perspective_params[] = {
    [PERSPECTIVE_CORNERS] = {.name = "corners",
                             .type = PARAM_LIST,
                             .min = -1e6,
                             .max = 1e6,
                             .required = true,
                             .example = "60,10,190,25,230,150,15,135",
                             .help = "x and y of four points: the top left one, then clockwise."},
    [PERSPECTIVE_SIZE] = {.name = "size",
                          .type = PARAM_SIZE,
                          .min = 1,
                          .max = IMAGE_MAX_SIDE,
                          .example = "210x297",
                          .help = "The result's. By default each side is the longer of two opposite edges, "
                                  "counting both end pixels; with one side left out, that ratio is kept."},
    {0},
};

typedef struct {
    double x, y;
} Vector;

/* From one corner to the next. */
static Vector edge_after(const double *corners, int corner)
{
    const double *from = corners + 2 * (corner % 4), *to = corners + 2 * ((corner + 1) % 4);
    return (Vector){to[0] - from[0], to[1] - from[1]};
}

/* Twice the area of the triangle that the corner makes with its neighbours; positive if they run clockwise.
 */
static double bend_at(const double *corners, int corner)
{
    Vector in = edge_after(corners, corner + 3), out = edge_after(corners, corner);
    return in.x * out.y - in.y * out.x;
}

static Status perspective_check(const Value *args, Error *err)
{
    const Value *corners = &args[PERSPECTIVE_CORNERS];
    if (corners->list_count != 8)
        return error_set(err, STATUS_BAD_PIPELINE,
                         "corners has %d numbers, and needs 8: x and y of four points", corners->list_count);
    for (int i = 0; i < 4; i++)
        if (bend_at(corners->list, i) * copysign(1, bend_at(corners->list, 0)) < 1e-6)
            return error_set(err, STATUS_BAD_PIPELINE,
                             "the corners must go round a convex shape, with no three on one line; give the "
                             "top left one, then the others clockwise");
    return STATUS_OK;
}

static int longer_edge_pixels(const double *corners, int first)
{
    Vector one = edge_after(corners, first), opposite = edge_after(corners, first + 2);
    return 1 + (int)lround(fmax(hypot(one.x, one.y), hypot(opposite.x, opposite.y)));
}

/* In homogeneous coordinates the four points are a parallelogram, once each is weighted by the area of the
 * triangle that the other three make. */
static Projection projection_onto(const double *corners, Shape out)
{
    double weighted[4][3];
    for (int i = 0; i < 4; i++) {
        double weight = bend_at(corners, i + 2) / bend_at(corners, 2);
        weighted[i][0] = corners[2 * i] * weight;
        weighted[i][1] = corners[2 * i + 1] * weight;
        weighted[i][2] = weight;
    }
    Projection projection;
    for (int row = 0; row < 3; row++) {
        projection.matrix[row][0] = (weighted[1][row] - weighted[0][row]) / max_i32(out.width - 1, 1);
        projection.matrix[row][1] = (weighted[3][row] - weighted[0][row]) / max_i32(out.height - 1, 1);
        projection.matrix[row][2] = weighted[0][row];
    }
    return projection;
}

static Status perspective_plan(const Value *args, Cursor *cursor, Error *err)
{
    const double *corners = args[PERSPECTIVE_CORNERS].list;
    const Value *size = &args[PERSPECTIVE_SIZE];
    Shape out = {longer_edge_pixels(corners, 0), longer_edge_pixels(corners, 1), cursor->out.channels,
                 cursor->out.sample};
    if (size->given)
        out = shape_resized(out, size);
    Warp warp = {WARP_PROJECTION, nothing(out), .projection = projection_onto(corners, out)};
    return warp_append(cursor, warp, out, err);
}

#define LENS_PARAM(name_, least, most, example_, help_)                                                      \
    {                                                                                                        \
        .name = (name_), .type = PARAM_REAL, .min = (least), .max = (most), .required = true,                \
        .example = (example_), .help = (help_)                                                               \
    }

enum { LENS_FX, LENS_FY, LENS_CX, LENS_CY, LENS_K1, LENS_K2, LENS_P1, LENS_P2, LENS_K3 };
static const Param undistort_params[] = {
    [LENS_FX] = LENS_PARAM("fx", 0.001, 1e7, "160", "The focal length in pixels, across."),
    [LENS_FY] = LENS_PARAM("fy", 0.001, 1e7, "160", "The same, downwards."),
    [LENS_CX] = LENS_PARAM("cx", -1e6, 1e6, "120", "The optical centre's x."),
    [LENS_CY] = LENS_PARAM("cy", -1e6, 1e6, "80", "Its y."),
    [LENS_K1] = LENS_PARAM("k1", -1e6, 1e6, "0.4",
                           "Radial distortion, by the radius squared; negative for a barrel."),
    [LENS_K2] = LENS_PARAM("k2", -1e6, 1e6, "0", "Radial distortion, by its fourth power."),
    [LENS_P1] = LENS_PARAM("p1", -1e6, 1e6, "0", "Tangential distortion."),
    [LENS_P2] = LENS_PARAM("p2", -1e6, 1e6, "0", "Tangential distortion."),
    [LENS_K3] = {.name = "k3",
                 .type = PARAM_REAL,
                 .min = -1e9,
                 .max = 1e9,
                 .preset = "0",
                 .help = "Radial distortion, by its sixth power."},
    {0},
};

static Status undistort_plan(const Value *args, Cursor *cursor, Error *err)
{
    Lens lens = {args[LENS_FX].number,     args[LENS_FY].number,    args[LENS_CX].number,
                 args[LENS_CY].number,     args[LENS_K1].number,    args[LENS_K2].number,
                 args[LENS_P1].number,     args[LENS_P2].number,    args[LENS_K3].number,
                 1 / args[LENS_FX].number, 1 / args[LENS_FY].number};
    return warp_append(cursor, (Warp){WARP_LENS, nothing(cursor->out), .lens = lens}, cursor->out, err);
}

static const Param deskew_params[] = {
    {.name = "max",
     .type = PARAM_REAL,
     .min = 0,
     .max = 45,
     .preset = "15",
     .help = "The largest turn to give, in degrees."},
    {0},
};

static Status deskew_survey_plan(const Value *args, Cursor *cursor, Error *err)
{
    return skew_append(cursor, args[0].number, err);
}

static Status deskew_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    int hundredths = plan_fact(cursor)->found[SKEW_TURN];
    cursor->warnings |= plan_fact(cursor)->found[SKEW_IS_BEYOND] ? WARNING_NOT_DESKEWED : 0;
    return hundredths ? warp_append_turn(cursor, hundredths * M_PI / 18000, rgba_make(255, 255, 255, 255),
                                         cursor->out, err)
                      : STATUS_OK;
}

static const Param trim_params[] = {
    {.name = "tolerance",
     .type = PARAM_INT,
     .min = 0,
     .max = WHITE_16,
     .preset = "10",
     .help = "How many levels the margin may differ from the top left pixel, in any channel."},
    {0},
};

static Status trim_survey_plan(const Value *args, Cursor *cursor, Error *err)
{
    return margin_append(cursor, (int)args[0].number, err);
}

static Status trim_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    const int32_t *box = plan_fact(cursor)->found;
    return crop_append((Region){box[0], box[1], box[2], box[3]}, cursor, err);
}

static const Survey deskew_survey = {&kernel_skew, deskew_survey_plan, .decimals = 2};
static const Survey trim_survey = {&kernel_margin, trim_survey_plan, .decides_size = true};

const Op ops_straighten[] = {
    {"perspective",
     "Stretch four points to the result's corner pixels. Bilinear, and black or transparent outside the "
     "image.",
     perspective_params, perspective_plan, perspective_check, DEPTHS_8_AND_16, .clears_unseen = true},
    {"undistort",
     "Correct a lens, given the numbers from OpenCV's calibrateCamera. Bilinear, and black or transparent "
     "outside the image.",
     undistort_params, undistort_plan, .depths = DEPTHS_8_AND_16, .clears_unseen = true},
    {"deskew",
     "Level the lines of a page, at the same size, on white. X-Image gives the clockwise turn as degrees. A "
     "page with no lines is left alone; so is one tilted beyond max, with the warning not_deskewed.",
     deskew_params, deskew_plan, .survey = &deskew_survey, .clears_unseen = true},
    {"trim",
     "Crop a margin that is like the top left pixel, or transparent; if a corner is transparent, only that. "
     "X-Image gives the box. A flat image is left alone.",
     trim_params, trim_plan, .depths = DEPTHS_8_AND_16, .survey = &trim_survey},
    {0},
};
