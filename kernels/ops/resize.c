/* Steps that scale the image. */
#include <math.h>

#include "kernels/ops/geometry.h"
#include "kernels/ops/layout.h"
#include "kernels/passes/resize/scaling.h"

/* In the order of ResizeKernel. */
static const char *const kernel_names[] = {"lanczos", "cubic", "linear", "nearest", "area", NULL};

#define KERNEL_PARAM(preset_)                                                                                \
    {                                                                                                        \
        .name = "kernel", .type = PARAM_CHOICE, .choices = kernel_names, .preset = (preset_),                \
        .help = "The filter. area is the mean of a pixel's footprint."                                       \
    }

#define ANTIALIAS_PARAM                                                                                      \
    {                                                                                                        \
        .name = "antialias", .type = PARAM_CHOICE, .choices = (const char *const[]){"yes", "no", NULL},      \
        .preset = "yes",                                                                                     \
        .help = "With no, the filter is not widened to shrink, so linear is OpenCV's INTER_LINEAR."          \
    }

typedef struct {
    ResizeKernel kernel;
    bool is_aliased;
} Filter;

static Filter filter_of(const Value *kernel, const Value *antialias)
{
    return (Filter){kernel->choice, antialias->choice && kernel->choice != KERNEL_AREA};
}

static Status scalings_plan(Scaling across, Scaling down, Filter filter, Cursor *cursor, Error *err)
{
    Status status = plan_check_shape(cursor, (Shape){across.count, down.count, cursor->out.channels}, err);
    if (status != STATUS_OK)
        return status;
    if (across.scaled == across.from && down.scaled == down.from) {
        Region kept = {(int)across.skipped, (int)down.skipped, across.count, down.count};
        return crop_append(kept, cursor, err);
    }
    across.is_aliased = down.is_aliased = filter.is_aliased;
    if ((size_t)across.count * down.from <= cursor->program->limits.max_pixels)
        return scaling_append(cursor, across, down, filter.kernel, err);
    /* The two possible middle images multiply to the input times the output, so the other one fits. */
    status = scaling_append(cursor, scaling_whole(across.from, across.from), down, filter.kernel, err);
    if (status != STATUS_OK)
        return status;
    return scaling_append(cursor, across, scaling_whole(down.count, down.count), filter.kernel, err);
}

static Status shape_plan(Shape out, Filter filter, Cursor *cursor, Error *err)
{
    return scalings_plan(scaling_whole(cursor->out.width, out.width),
                         scaling_whole(cursor->out.height, out.height), filter, cursor, err);
}

enum { RESIZE_SIZE, RESIZE_KERNEL, RESIZE_ANTIALIAS };
static const Param resize_params[] = {
    [RESIZE_SIZE] = {.name = "size",
                     .type = PARAM_SIZE,
                     .min = 1,
                     .max = IMAGE_MAX_SIDE,
                     .required = true,
                     .example = "160x",
                     .help = "The new size; with one side left out, the ratio is kept."},
    [RESIZE_KERNEL] = KERNEL_PARAM("lanczos"),
    [RESIZE_ANTIALIAS] = ANTIALIAS_PARAM,
    {0},
};

static Status resize_plan(const Value *args, Cursor *cursor, Error *err)
{
    Shape out = shape_resized(cursor->out, &args[RESIZE_SIZE]);
    return shape_plan(out, filter_of(&args[RESIZE_KERNEL], &args[RESIZE_ANTIALIAS]), cursor, err);
}

enum { FIT_ENLARGE = RESIZE_KERNEL + 1, FIT_ANTIALIAS };
static const Param fit_params[] = {
    [RESIZE_SIZE] = {.name = "size",
                     .type = PARAM_SIZE,
                     .min = 1,
                     .max = IMAGE_MAX_SIDE,
                     .required = true,
                     .example = "120x120",
                     .help = "The box; a side left out sets no limit."},
    [RESIZE_KERNEL] = KERNEL_PARAM("lanczos"),
    [FIT_ENLARGE] = {.name = "enlarge",
                     .type = PARAM_CHOICE,
                     .choices = (const char *const[]){"no", "yes", NULL},
                     .preset = "no",
                     .help = "Whether a smaller image grows to the box."},
    [FIT_ANTIALIAS] = ANTIALIAS_PARAM,
    {0},
};

static Status fit_plan(const Value *args, Cursor *cursor, Error *err)
{
    const Value *box = &args[RESIZE_SIZE];
    int width = box->width ? box->width : IMAGE_MAX_SIDE, height = box->height ? box->height : IMAGE_MAX_SIDE;
    Shape out = (args[FIT_ENLARGE].choice ? shape_fitted : shape_inside)(cursor->out, width, height);
    return shape_plan(out, filter_of(&args[RESIZE_KERNEL], &args[FIT_ANTIALIAS]), cursor, err);
}

enum { COVER_SIZE, COVER_AT, COVER_KERNEL, COVER_FX, COVER_FY, COVER_ENLARGE, COVER_ANTIALIAS };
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
    [COVER_KERNEL] = KERNEL_PARAM("lanczos"),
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
    [COVER_ANTIALIAS] = ANTIALIAS_PARAM,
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
    *plan_fact(cursor) =
        (Fact){.found = {(int)-fmin(across.skipped, INT32_MAX), (int)-fmin(down.skipped, INT32_MAX)}};
    return scalings_plan(across, down, filter_of(&args[COVER_KERNEL], &args[COVER_ANTIALIAS]), cursor, err);
}

static const Param shorter_params[] = {
    [RESIZE_SIZE] = {.name = "side",
                     .type = PARAM_INT,
                     .min = 1,
                     .max = IMAGE_MAX_SIDE,
                     .required = true,
                     .example = "128",
                     .help = "The shorter side's new length."},
    [RESIZE_KERNEL] = KERNEL_PARAM("linear"),
    [RESIZE_ANTIALIAS] = ANTIALIAS_PARAM,
    {0},
};

static Status shorter_plan(const Value *args, Cursor *cursor, Error *err)
{
    Shape out = cursor->out;
    double side = args[RESIZE_SIZE].number, shorter = min_i32(out.width, out.height);
    out.width = (int)fmin(side * out.width / shorter, INT32_MAX);
    out.height = (int)fmin(side * out.height / shorter, INT32_MAX);
    return shape_plan(out, filter_of(&args[RESIZE_KERNEL], &args[RESIZE_ANTIALIAS]), cursor, err);
}

const Op ops_resize[] = {
    {"resize", "Scale to an exact size.", resize_params, resize_plan, .depths = DEPTHS_ALL,
     .clears_unseen = true},
    {"fit", "Shrink to fit inside a box, keeping the ratio. Enlarges only if asked to.", fit_params, fit_plan,
     .depths = DEPTHS_ALL, .clears_unseen = true},
    {"cover", "Scale to fill a box, keeping the ratio, and crop what overhangs.", cover_params, cover_plan,
     cover_check, DEPTHS_ALL, .clears_unseen = true, .found = corner_names},
    {"shorter", "Scale the shorter side to this length, as torchvision's Resize: the longer is rounded down.",
     shorter_params, shorter_plan, .depths = DEPTHS_ALL, .clears_unseen = true},
    {0},
};
