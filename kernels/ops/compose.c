/* Steps that paint over the image. */
#include "kernels/ops/compose.h"

#include <math.h>

#include "kernels/ops/geometry.h"
#include "kernels/ops/layout.h"
#include "kernels/ops/profile.h"
#include "kernels/passes/compose/corners.h"
#include "kernels/passes/compose/mosaic.h"
#include "kernels/passes/compose/overlay.h"
#include "kernels/passes/resize/scaling.h"

enum {
    OVERLAY_PART,
    OVERLAY_AT,
    OVERLAY_WIDTH,
    OVERLAY_OPACITY,
    OVERLAY_MARGIN,
    OVERLAY_SCALE,
    OVERLAY_X,
    OVERLAY_Y
};
static const Param overlay_params[] = {
    [OVERLAY_PART] = {.name = "part",
                      .type = PARAM_PART,
                      .required = true,
                      .example = "logo",
                      .help = "The form part that holds the watermark."},
    [OVERLAY_AT] = {.name = "at",
                    .type = PARAM_CHOICE,
                    .choices = anchor_names,
                    .preset = "se",
                    .help = "Where it goes."},
    [OVERLAY_WIDTH] = {.name = "width",
                       .type = PARAM_INT,
                       .min = 1,
                       .max = IMAGE_MAX_SIDE,
                       .example = "80",
                       .help = "Its width in pixels, if not its own. The ratio is kept."},
    [OVERLAY_OPACITY] = {.name = "opacity",
                         .type = PARAM_REAL,
                         .min = 0,
                         .max = 1,
                         .preset = "1",
                         .help = "Multiplies its alpha."},
    [OVERLAY_MARGIN] = {.name = "margin",
                        .type = PARAM_INT,
                        .min = 0,
                        .max = IMAGE_MAX_SIDE,
                        .preset = "0",
                        .help = "Pixels to keep clear at each edge, as far as the image allows."},
    [OVERLAY_SCALE] = {.name = "scale",
                       .type = PARAM_REAL,
                       .min = 0.001,
                       .max = 1,
                       .example = "0.2",
                       .help = "Its width as a share of the image's, in place of width."},
    [OVERLAY_X] = {.name = "x",
                   .type = PARAM_INT,
                   .min = -IMAGE_MAX_SIDE,
                   .max = IMAGE_MAX_SIDE,
                   .example = "20",
                   .help = "Its left edge, in place of at and margin; it is then clipped, not shrunk. 0 if "
                           "only y is given."},
    [OVERLAY_Y] = {.name = "y",
                   .type = PARAM_INT,
                   .min = -IMAGE_MAX_SIDE,
                   .max = IMAGE_MAX_SIDE,
                   .example = "10",
                   .help = "Its top edge, likewise."},
    {0},
};

static Status overlay_check(const Value *args, Error *err)
{
    if (args[OVERLAY_WIDTH].given && args[OVERLAY_SCALE].given)
        return error_set(err, STATUS_BAD_PIPELINE, "width and scale both set the mark's width; keep one");
    return STATUS_OK;
}

Region region_within_margin(Shape image, int margin)
{
    int left = min_i32(margin, (image.width - 1) / 2), top = min_i32(margin, (image.height - 1) / 2);
    return (Region){left, top, image.width - 2 * left, image.height - 2 * top};
}

static Region overlay_region(const Value *args, Shape image, Shape part)
{
    Region room = region_within_margin(image, (int)args[OVERLAY_MARGIN].number);
    int anchor = args[OVERLAY_AT].choice;
    Shape size = args[OVERLAY_WIDTH].given ? shape_at_width(part, (int)args[OVERLAY_WIDTH].number) : part;
    if (args[OVERLAY_SCALE].given)
        size = shape_at_width(part, max_i32((int)lround(args[OVERLAY_SCALE].number * image.width), 1));
    if (args[OVERLAY_X].given || args[OVERLAY_Y].given)
        return (Region){(int)args[OVERLAY_X].number, (int)args[OVERLAY_Y].number, size.width, size.height};
    size = shape_inside(size, room.width, room.height);
    return (Region){room.x + (int)anchor_left(anchor, room.width - size.width),
                    room.y + (int)anchor_top(anchor, room.height - size.height), size.width, size.height};
}

Region region_clipped(Region region, Shape image)
{
    int x = max_i32(region.x, 0), y = max_i32(region.y, 0);
    int width = min_i32(region.x + region.width, image.width) - x;
    int height = min_i32(region.y + region.height, image.height) - y;
    return width > 0 && height > 0 ? (Region){x, y, width, height} : (Region){0};
}

Status overlay_append(Cursor *mark, Region region, double opacity, Cursor *cursor, Error *err)
{
    int colours = max_i32(shape_colours(cursor->out), shape_colours(mark->out));
    if (profile_match(mark, cursor, err))
        return err->status;
    Overlay overlay = {region, (uint32_t)lround(ldexp(opacity, OPACITY_BITS))};
    return overlay_append_blend(cursor, mark, overlay, colours, err);
}

static Status overlay_plan(const Value *args, Cursor *cursor, Error *err)
{
    Cursor mark = plan_branch(&cursor->parts[args[OVERLAY_PART].part]);
    Shape part = mark.out;
    Region whole = overlay_region(args, cursor->out, part);
    if (plan_check_shape(cursor, (Shape){whole.width, whole.height, part.channels}, err))
        return err->status;
    Region shown = region_clipped(whole, cursor->out);
    if (!shown.width)
        return STATUS_OK;
    Region kept = {shown.x - whole.x, shown.y - whole.y, shown.width, shown.height};
    bool is_scaled = whole.width != part.width || whole.height != part.height;
    if ((is_scaled && scaling_append(&mark, scaling_whole(part.width, whole.width),
                                     scaling_whole(part.height, whole.height), KERNEL_LANCZOS, err)) ||
        crop_append(kept, &mark, err))
        return err->status;
    return overlay_append(&mark, shown, args[OVERLAY_OPACITY].number, cursor, err);
}

static const Param round_params[] = {
    {.name = "radius",
     .type = PARAM_INT,
     .min = 0,
     .max = IMAGE_MAX_SIDE,
     .choices = (const char *const[]){"max", NULL},
     .required = true,
     .example = "30",
     .help = "In pixels. max, or anything larger, is half the shorter side, which makes a square a disc."},
    {0},
};

static Status round_plan(const Value *args, Cursor *cursor, Error *err)
{
    int diameter = min_i32(cursor->out.width, cursor->out.height);
    if (args[0].choice < 0)
        diameter = min_i32(diameter, 2 * (int)args[0].number);
    return diameter ? corners_append(cursor, diameter, err) : STATUS_OK;
}

static const Param pixelate_params[] = {
    {.name = "size",
     .type = PARAM_INT,
     .min = 1,
     .max = IMAGE_MAX_SIDE,
     .preset = "8",
     .help = "The side of a block, in pixels."},
    {0},
};

static Status pixelate_plan(const Value *args, Cursor *cursor, Error *err)
{
    int size = (int)args[0].number;
    Region whole = {0, 0, cursor->out.width, cursor->out.height};
    return size == 1 ? STATUS_OK : mosaic_append(cursor, MOSAIC_BLOCKS, whole, size, err);
}

enum { REDACT_X, REDACT_Y, REDACT_WIDTH, REDACT_HEIGHT, REDACT_MODE, REDACT_SIZE };
enum { REDACT_REACH = 1000000, REDACT_MIN_CELL = 16 };
static const Param redact_params[] = {
    [REDACT_X] = {.name = "x",
                  .type = PARAM_INT,
                  .min = -REDACT_REACH,
                  .max = REDACT_REACH,
                  .required = true,
                  .example = "40",
                  .help = "The left edge."},
    [REDACT_Y] = {.name = "y",
                  .type = PARAM_INT,
                  .min = -REDACT_REACH,
                  .max = REDACT_REACH,
                  .required = true,
                  .example = "50",
                  .help = "The top edge."},
    [REDACT_WIDTH] = {.name = "w",
                      .type = PARAM_INT,
                      .min = 1,
                      .max = REDACT_REACH,
                      .required = true,
                      .example = "140",
                      .help = "The width."},
    [REDACT_HEIGHT] = {.name = "h",
                       .type = PARAM_INT,
                       .min = 1,
                       .max = REDACT_REACH,
                       .required = true,
                       .example = "40",
                       .help = "The height."},
    /* In the order of MosaicStyle. */
    [REDACT_MODE] = {.name = "mode",
                     .type = PARAM_CHOICE,
                     .choices = (const char *const[]){"fill", "pixelate", "blur", NULL},
                     .preset = "fill",
                     .help =
                         "fill is opaque black and keeps nothing; the others keep the mean of each block."},
    [REDACT_SIZE] = {.name = "size",
                     .type = PARAM_INT,
                     .min = 8,
                     .max = IMAGE_MAX_SIDE,
                     .example = "24",
                     .help =
                         "The side of a block; by default half the region's shorter side, and at least 16."},
    {0},
};

static Status redact_plan(const Value *args, Cursor *cursor, Error *err)
{
    Shape in = cursor->out;
    int x = (int)args[REDACT_X].number, y = (int)args[REDACT_Y].number;
    int width = (int)args[REDACT_WIDTH].number, height = (int)args[REDACT_HEIGHT].number;
    Region region = region_clipped((Region){x, y, width, height}, in);
    if (!region.width)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the region %d,%d,%d,%d lies outside the %dx%d image, so nothing would be hidden; "
                         "it must reach into x 0 to %d and y 0 to %d",
                         x, y, width, height, in.width, in.height, in.width - 1, in.height - 1);
    /* Even a letter as tall as the region spans just two blocks. */
    int size = max_i32(div_up(min_i32(region.width, region.height), 2), REDACT_MIN_CELL);
    if (args[REDACT_SIZE].given)
        size = (int)args[REDACT_SIZE].number;
    cursor->clears_unseen |= args[REDACT_MODE].choice != MOSAIC_BLACK;
    return mosaic_append(cursor, args[REDACT_MODE].choice, region, size, err);
}

const Op ops_compose[] = {
    {"overlay", "Draw a watermark from another form part, shrunk if it would not fit.", overlay_params,
     overlay_plan, overlay_check},
    {"round", "Make the corners round and transparent.", round_params, round_plan, .clears_unseen = true},
    {"pixelate", "Replace each square block with its mean.", pixelate_params, pixelate_plan,
     .clears_unseen = true},
    {"redact", "Hide a region, clipped to the image. One wholly outside it is an error.", redact_params,
     redact_plan},
    {0},
};
