/* Steps that scale the image. */
#include <math.h>

#include "kernels/ops/geometry.h"
#include "kernels/ops/layout.h"
#include "kernels/passes/resize/scaling.h"

/* In the order of ResizeKernel. */
static const char *const kernel_names[] = {"lanczos", "cubic", "linear", "nearest", "area", NULL};

#define KERNEL_PARAM                                                                                         \
    {                                                                                                        \
        .name = "kernel", .type = PARAM_CHOICE, .choices = kernel_names, .preset = "lanczos",                \
        .help = "The filter; all but nearest are anti-aliased. area is the mean of a pixel's footprint."     \
    }

static Status scalings_plan(Scaling across, Scaling down, ResizeKernel kernel, Cursor *cursor, Error *err)
{
    Status status = plan_check_shape(cursor, (Shape){across.count, down.count, cursor->out.channels}, err);
    if (status != STATUS_OK)
        return status;
    if (across.scaled == across.from && down.scaled == down.from) {
        Region kept = {(int)across.skipped, (int)down.skipped, across.count, down.count};
        return crop_append(kept, cursor, err);
    }
    if ((size_t)across.count * down.from <= cursor->program->limits.max_pixels)
        return scaling_append(cursor, across, down, kernel, err);
    /* The two possible middle images multiply to the input times the output, so the other one fits. */
    status = scaling_append(cursor, scaling_whole(across.from, across.from), down, kernel, err);
    if (status != STATUS_OK)
        return status;
    return scaling_append(cursor, across, scaling_whole(down.count, down.count), kernel, err);
}

static Status shape_plan(Shape out, ResizeKernel kernel, Cursor *cursor, Error *err)
{
    return scalings_plan(scaling_whole(cursor->out.width, out.width),
                         scaling_whole(cursor->out.height, out.height), kernel, cursor, err);
}

enum { RESIZE_SIZE, RESIZE_KERNEL };
static const Param resize_params[] = {
    [RESIZE_SIZE] = {.name = "size",
                     .type = PARAM_SIZE,
                     .min = 1,
                     .max = IMAGE_MAX_SIDE,
                     .required = true,
                     .example = "160x",
                     .help = "The new size; with one side left out, the ratio is kept."},
    [RESIZE_KERNEL] = KERNEL_PARAM,
    {0},
};

static Status resize_plan(const Value *args, Cursor *cursor, Error *err)
{
    Shape out = shape_resized(cursor->out, &args[RESIZE_SIZE]);
    return shape_plan(out, args[RESIZE_KERNEL].choice, cursor, err);
}

enum { FIT_ENLARGE = RESIZE_KERNEL + 1 };
static const Param fit_params[] = {
    [RESIZE_SIZE] = {.name = "size",
                     .type = PARAM_SIZE,
                     .min = 1,
                     .max = IMAGE_MAX_SIDE,
                     .required = true,
                     .example = "120x120",
                     .help = "The box; a side left out sets no limit."},
    [RESIZE_KERNEL] = KERNEL_PARAM,
    [FIT_ENLARGE] = {.name = "enlarge",
                     .type = PARAM_CHOICE,
                     .choices = (const char *const[]){"no", "yes", NULL},
                     .preset = "no",
                     .help = "Whether a smaller image grows to the box."},
    {0},
};

static Status fit_plan(const Value *args, Cursor *cursor, Error *err)
{
    const Value *box = &args[RESIZE_SIZE];
    int width = box->width ? box->width : IMAGE_MAX_SIDE, height = box->height ? box->height : IMAGE_MAX_SIDE;
    Shape out = (args[FIT_ENLARGE].choice ? shape_fitted : shape_inside)(cursor->out, width, height);
    return shape_plan(out, args[RESIZE_KERNEL].choice, cursor, err);
}

enum { COVER_SIZE, COVER_AT, COVER_KERNEL, COVER_FX, COVER_FY, COVER_ENLARGE };
static const Param cover_params[] = {
    [COVER_SIZE] = {.name = "size",
                    .type = PARAM_SIZE,
                    .min = 1,
                    .max = IMAGE_MAX_SIDE,
                    .required = true,
                    .example = "120x120",
                    .help = "The box, with both sides."},
    [COVER_AT] = {.name = "at",
                  .type = PARAM_CHOICE,
                  .choices = anchor_names,
                  .preset = "center",
                  .help = "The part of the image to keep."},
    [COVER_KERNEL] = KERNEL_PARAM,
    [COVER_FX] =
        {.name = "fx",
         .type = PARAM_REAL,
         .min = 0,
         .max = 1,
         .example = "0.3",
         .help = "Centres the crop this share of the way across, as far as the edges allow. Overrides at."},
    [COVER_FY] = {.name = "fy",
                  .type = PARAM_REAL,
                  .min = 0,
                  .max = 1,
                  .example = "0.4",
                  .help = "The same, downwards."},
    [COVER_ENLARGE] = {.name = "enlarge",
                       .type = PARAM_CHOICE,
                       .choices = (const char *const[]){"no", "yes", NULL},
                       .preset = "yes",
                       .help = "With no, a smaller image is only cropped to the box's shape."},
    {0},
};

static Status cover_check(const Value *args, Error *err)
{
    int width = args[COVER_SIZE].width, height = args[COVER_SIZE].height, side = max_i32(width, height);
    if (width && height)
        return STATUS_OK;
    return error_set(err, STATUS_BAD_PIPELINE,
                     "size needs both sides, such as %dx%d; resize keeps the ratio from one", side, side);
}

static void centre_on(const Value *share, Scaling *scaling)
{
    double skipped = round(share->number * scaling->scaled - scaling->count / 2.0);
    if (share->given)
        scaling->skipped = fmin(fmax(skipped, 0), scaling->scaled - scaling->count);
}

static Status cover_plan(const Value *args, Cursor *cursor, Error *err)
{
    Shape in = cursor->out;
    Shape box = {args[COVER_SIZE].width, args[COVER_SIZE].height};
    if (!args[COVER_ENLARGE].choice) /* One side is then the image's own, so nothing is scaled. */
        box = shape_inside(box, in.width, in.height);
    int width = box.width, height = box.height;
    Scaling across = scaling_whole(in.width, width), down = scaling_whole(in.height, height);
    if ((int64_t)width * in.height >= (int64_t)height * in.width)
        down.scaled = side_scaled(in.height, width, in.width);
    else
        across.scaled = side_scaled(in.width, height, in.height);
    across.skipped = anchor_left(args[COVER_AT].choice, across.scaled - width);
    down.skipped = anchor_top(args[COVER_AT].choice, down.scaled - height);
    centre_on(&args[COVER_FX], &across);
    centre_on(&args[COVER_FY], &down);
    return scalings_plan(across, down, args[COVER_KERNEL].choice, cursor, err);
}

const Op ops_resize[] = {
    {"resize", "Scale to an exact size.", resize_params, resize_plan, .depths = DEPTHS_8_AND_16,
     .clears_unseen = true},
    {"fit", "Shrink to fit inside a box, keeping the ratio. Enlarges only if asked to.", fit_params, fit_plan,
     .depths = DEPTHS_8_AND_16, .clears_unseen = true},
    {"cover", "Scale to fill a box, keeping the ratio, and crop what overhangs.", cover_params, cover_plan,
     cover_check, DEPTHS_8_AND_16, .clears_unseen = true},
    {0},
};
