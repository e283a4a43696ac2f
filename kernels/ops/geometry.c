/* Steps that move pixels without scaling them. */
#include "kernels/ops/geometry.h"

#include <math.h>

#include "kernels/ops/layout.h"
#include "kernels/ops/profile.h"
#include "kernels/passes/geometry/warp.h"

const char *const corner_names[NODE_MAX_FOUND] = {"x", "y"};

Status crop_append(Region region, Cursor *cursor, Error *err)
{
    if (region.width == cursor->out.width && region.height == cursor->out.height)
        return STATUS_OK;
    Remap remap = {.x0 = region.x, .y0 = region.y, .x_step = 1, .y_step = 1};
    return remap_append(cursor, remap,
                        (Shape){region.width, region.height, cursor->out.channels, cursor->out.sample}, err);
}

/* Reads the source from its right or its bottom edge. */
static Status mirror_append(bool from_right, bool from_bottom, bool transposes, Cursor *cursor, Error *err)
{
    Shape in = cursor->out;
    if (transposes) {
        double dpi_x = cursor->dpi_x;
        cursor->dpi_x = cursor->dpi_y;
        cursor->dpi_y = dpi_x;
    }
    Remap remap = {.transposes = transposes,
                   .x0 = from_right ? in.width - 1 : 0,
                   .y0 = from_bottom ? in.height - 1 : 0,
                   .x_step = from_right ? -1 : 1,
                   .y_step = from_bottom ? -1 : 1};
    return remap_append(cursor, remap, transposes ? (Shape){in.height, in.width, in.channels, in.sample} : in,
                        err);
}

enum { CROP_X, CROP_Y, CROP_WIDTH, CROP_HEIGHT };
static const Param crop_params[] = {
    [CROP_X] = {.name = "x",
                .type = PARAM_INT,
                .min = 0,
                .max = IMAGE_MAX_SIDE - 1,
                .required = true,
                .example = "40",
                .help = "The left edge."},
    [CROP_Y] = {.name = "y",
                .type = PARAM_INT,
                .min = 0,
                .max = IMAGE_MAX_SIDE - 1,
                .required = true,
                .example = "20",
                .help = "The top edge."},
    [CROP_WIDTH] = {.name = "w",
                    .type = PARAM_INT,
                    .min = 1,
                    .max = IMAGE_MAX_SIDE,
                    .required = true,
                    .example = "120",
                    .help = "The width."},
    [CROP_HEIGHT] = {.name = "h",
                     .type = PARAM_INT,
                     .min = 1,
                     .max = IMAGE_MAX_SIDE,
                     .required = true,
                     .example = "90",
                     .help = "The height."},
    {0},
};

static Status crop_plan(const Value *args, Cursor *cursor, Error *err)
{
    Shape in = cursor->out;
    Region region = {(int)args[CROP_X].number, (int)args[CROP_Y].number, (int)args[CROP_WIDTH].number,
                     (int)args[CROP_HEIGHT].number};
    if (region.x + region.width > in.width || region.y + region.height > in.height)
        return error_set(
            err, STATUS_CANNOT_APPLY,
            "the region %d,%d,%d,%d leaves the %dx%d image; x + w may be at most %d, and y + h at most %d",
            region.x, region.y, region.width, region.height, in.width, in.height, in.width, in.height);
    return crop_append(region, cursor, err);
}

static const Param centercrop_params[] = {
    {.name = "size",
     .type = PARAM_SIZE,
     .min = 1,
     .max = IMAGE_MAX_SIDE,
     .required = true,
     .example = "96x96",
     .help = "The region; a side left out stays as it is."},
    {0},
};

static Status centercrop_plan(const Value *args, Cursor *cursor, Error *err)
{
    Shape in = cursor->out;
    int width = args[0].width ? args[0].width : in.width,
        height = args[0].height ? args[0].height : in.height;
    if (width > in.width || height > in.height)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the %dx%d image is smaller than %dx%d; put shorter:%d first", in.width, in.height,
                         width, height, max_i32(width, height));
    Region region = {(int)rint((in.width - width) / 2.0), (int)rint((in.height - height) / 2.0), width,
                     height};
    return crop_append(region, cursor, err);
}

enum { FLIP_HORIZONTAL, FLIP_VERTICAL };
static const Param flip_params[] = {
    {.name = "dir",
     .type = PARAM_CHOICE,
     .choices = (const char *const[]){"h", "v", NULL},
     .required = true,
     .example = "h",
     .help = "h exchanges left and right; v exchanges top and bottom."},
    {0},
};

static Status flip_plan(const Value *args, Cursor *cursor, Error *err)
{
    return mirror_append(args[0].choice == FLIP_HORIZONTAL, args[0].choice == FLIP_VERTICAL, false, cursor,
                         err);
}

enum { PAD_SIZE, PAD_AT, PAD_COLOR };
static const Param pad_params[] = {
    [PAD_SIZE] = {.name = "size",
                  .type = PARAM_SIZE,
                  .min = 1,
                  .max = IMAGE_MAX_SIDE,
                  .required = true,
                  .example = "1200x1200",
                  .help = "The canvas; a side left out stays as it is."},
    [PAD_AT] = {.name = "at",
                .type = PARAM_CHOICE,
                .choices = anchor_names,
                .preset = "center",
                .help = "Where the image goes."},
    [PAD_COLOR] = {.name = "color",
                   .type = PARAM_COLOR,
                   .preset = "fff",
                   .help = "The new area's colour; 0000 is transparent."},
    {0},
};

static Status pad_plan(const Value *args, Cursor *cursor, Error *err)
{
    const Value *size = &args[PAD_SIZE];
    Shape in = cursor->out;
    Shape out = {size->width ? size->width : in.width, size->height ? size->height : in.height,
                 channels_to_hold(in, value_rgba(&args[PAD_COLOR])), in.sample};
    if (out.width < in.width || out.height < in.height)
        return error_set(
            err, STATUS_CANNOT_APPLY,
            "a %dx%d canvas cannot hold the %dx%d image; ask for at least that, or put fit:%dx%d first",
            out.width, out.height, in.width, in.height, out.width, out.height);
    Remap remap = {.x0 = -(int)anchor_left(args[PAD_AT].choice, out.width - in.width),
                   .y0 = -(int)anchor_top(args[PAD_AT].choice, out.height - in.height),
                   .x_step = 1,
                   .y_step = 1};
    *plan_fact(cursor) = (Fact){.found = {-remap.x0, -remap.y0}};
    if (out.width == in.width && out.height == in.height)
        return STATUS_OK;
    if (profile_colour(cursor, &args[PAD_COLOR], &remap.outside, err))
        return err->status;
    return remap_append(cursor, remap, out, err);
}

enum { BORDER_TOP, BORDER_RIGHT, BORDER_BOTTOM, BORDER_LEFT, BORDER_COLOR };
static const Param border_params[] = {
    [BORDER_TOP] = {.name = "top",
                    .type = PARAM_INT,
                    .min = 0,
                    .max = IMAGE_MAX_SIDE,
                    .required = true,
                    .example = "10",
                    .help = "Pixels to add above; alone, on every side, as in CSS."},
    [BORDER_RIGHT] = {.name = "right",
                      .type = PARAM_INT,
                      .min = 0,
                      .max = IMAGE_MAX_SIDE,
                      .example = "20",
                      .help = "To the right; by default as top."},
    [BORDER_BOTTOM] = {.name = "bottom",
                       .type = PARAM_INT,
                       .min = 0,
                       .max = IMAGE_MAX_SIDE,
                       .example = "30",
                       .help = "Below; by default as top."},
    [BORDER_LEFT] = {.name = "left",
                     .type = PARAM_INT,
                     .min = 0,
                     .max = IMAGE_MAX_SIDE,
                     .example = "20",
                     .help = "To the left; by default as right."},
    [BORDER_COLOR] = {.name = "color",
                      .type = PARAM_COLOR,
                      .preset = "fff",
                      .help = "The new area's colour; 0000 is transparent."},
    {0},
};

static int number_or(const Value *value, int otherwise)
{
    return value->given ? (int)value->number : otherwise;
}

static Status border_plan(const Value *args, Cursor *cursor, Error *err)
{
    int top = (int)args[BORDER_TOP].number, right = number_or(&args[BORDER_RIGHT], top);
    int bottom = number_or(&args[BORDER_BOTTOM], top), left = number_or(&args[BORDER_LEFT], right);
    if (!top && !right && !bottom && !left)
        return STATUS_OK;
    Rgba colour;
    if (profile_colour(cursor, &args[BORDER_COLOR], &colour, err))
        return err->status;
    Shape in = cursor->out;
    Shape out = {left + in.width + right, top + in.height + bottom, channels_to_hold(in, colour), in.sample};
    Remap remap = {.x0 = -left, .y0 = -top, .x_step = 1, .y_step = 1, .outside = colour};
    return remap_append(cursor, remap, out, err);
}

enum { ROTATE_DEGREES, ROTATE_COLOR };
static const Param rotate_params[] = {
    [ROTATE_DEGREES] = {.name = "degrees",
                        .type = PARAM_REAL,
                        .min = -3600,
                        .max = 3600,
                        .required = true,
                        .example = "15",
                        .help = "The angle, clockwise."},
    [ROTATE_COLOR] = {.name = "color",
                      .type = PARAM_COLOR,
                      .preset = "0000",
                      .help = "The new corners' colour."},
    {0},
};

static Status any_angle_plan(double radians, const Value *corners, Cursor *cursor, Error *err)
{
    Rgba colour;
    if (profile_colour(cursor, corners, &colour, err))
        return err->status;
    Shape in = cursor->out;
    double cosine = cos(radians), sine = sin(radians), slack = 1e-6;
    Shape out = {(int)ceil(in.width * fabs(cosine) + in.height * fabs(sine) - slack),
                 (int)ceil(in.width * fabs(sine) + in.height * fabs(cosine) - slack),
                 channels_to_hold(in, colour), in.sample};
    return warp_append_turn(cursor, radians, colour, out, err);
}

static Status rotate_plan(const Value *args, Cursor *cursor, Error *err)
{
    double degrees = args[ROTATE_DEGREES].number;
    if (fmod(degrees, 90) != 0)
        return any_angle_plan(degrees * M_PI / 180, &args[ROTATE_COLOR], cursor, err);
    int turns = ((int)degrees / 90 % 4 + 4) % 4;
    return turns ? mirror_append(turns >= 2, turns <= 2, turns != 2, cursor, err) : STATUS_OK;
}

const Op ops_geometry[] = {
    {"crop", "Keep a region, which must lie inside the image.", crop_params, crop_plan, .depths = DEPTHS_ALL},
    {"centercrop", "Keep the middle, as torchvision's CenterCrop: half a pixel rounds to even.",
     centercrop_params, centercrop_plan, .depths = DEPTHS_ALL},
    {"flip", "Mirror the image.", flip_params, flip_plan, .depths = DEPTHS_ALL},
    {"pad", "Place the image on a larger canvas.", pad_params, pad_plan, .depths = DEPTHS_8_AND_16,
     .found = corner_names},
    {"border", "Add margins.", border_params, border_plan, .depths = DEPTHS_8_AND_16},
    {"rotate",
     "Turn clockwise on a canvas that grows to fit. Quarter turns are exact; other angles are bilinear.",
     rotate_params, rotate_plan, .depths = DEPTHS_8_AND_16, .clears_unseen = true},
    {0},
};
