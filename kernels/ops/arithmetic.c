/* Steps that work on the image and another of its size, pixel by pixel. The other's values count as they
 * are, whatever its profile. */
#include "kernels/ops/arithmetic.h"

#include "kernels/ops/layout.h"
#include "kernels/passes/compose/combine.h"

#define PART_PARAM(example_, help_)                                                                          \
    {                                                                                                        \
        .name = "part", .type = PARAM_PART, .required = true, .example = (example_), .help = (help_)         \
    }

Status part_check_size(Shape image, Shape part, Error *err)
{
    if (part.width != image.width || part.height != image.height)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the part is %dx%d and the image at this step %dx%d; they must be the same size",
                         part.width, part.height, image.width, image.height);
    return STATUS_OK;
}

static Status check_part(CombineKind kind, Shape image, Shape part, Error *err)
{
    if (part_check_size(image, part, err))
        return err->status;
    if (kind == COMBINE_MASK)
        return STATUS_OK;
    if (shape_colours(part) > shape_colours(image))
        return error_set(
            err, STATUS_CANNOT_APPLY,
            "the part has %d channels and the image at this step %d; send a grey part, or put rgb first",
            part.channels, image.channels);
    return STATUS_OK;
}

static Status combine_plan(Combine combine, const Value *named, Cursor *cursor, Error *err)
{
    const Cursor *part = &cursor->parts[named->part];
    if (check_part(combine.kind, cursor->out, part->out, err))
        return err->status;
    return combine_append(cursor, part, combine, err);
}

static const Param difference_params[] = {
    PART_PARAM("golden",
               "The form part to compare with. It has the image's size, and its colour channels or one."),
    {0},
};

static Status absdiff_plan(const Value *args, Cursor *cursor, Error *err)
{
    return combine_plan((Combine){COMBINE_ABSDIFF}, args, cursor, err);
}

static Status subtract_plan(const Value *args, Cursor *cursor, Error *err)
{
    return combine_plan((Combine){COMBINE_SUBTRACT}, args, cursor, err);
}

enum { DIVIDE_PART, DIVIDE_SCALE };
static const Param divide_params[] = {
    [DIVIDE_PART] = PART_PARAM(
        "flat",
        "The form part that shows the light alone. It has the image's size, and its colour channels or one."),
    [DIVIDE_SCALE] = {.name = "scale",
                      .type = PARAM_REAL,
                      .min = 0,
                      .max = WHITE_16,
                      .example = "200",
                      .help = "The result where image and part are equal; by default white."},
    {0},
};

static Status divide_plan(const Value *args, Cursor *cursor, Error *err)
{
    double scale = args[DIVIDE_SCALE].given ? args[DIVIDE_SCALE].number : sample_white(cursor->out.sample);
    return combine_plan((Combine){COMBINE_DIVIDE, (float)scale}, &args[DIVIDE_PART], cursor, err);
}

static const Param mask_params[] = {
    PART_PARAM("region", "The form part that says what to keep. It has the image's size."),
    {0},
};

static Status mask_plan(const Value *args, Cursor *cursor, Error *err)
{
    return combine_plan((Combine){COMBINE_MASK}, args, cursor, err);
}

const Op ops_arithmetic[] = {
    {"absdiff", "The difference from another image: abs(x - p). Keeps alpha.", difference_params,
     absdiff_plan, .depths = DEPTHS_8_AND_16},
    {"subtract", "The image less another: x - p, and not below 0. Keeps alpha.", difference_params,
     subtract_plan, .depths = DEPTHS_8_AND_16},
    {"divide", "Correct uneven light by a flat field: x * scale / p, and 0 where p is 0. Keeps alpha.",
     divide_params, divide_plan, .depths = DEPTHS_8_AND_16},
    {"mask", "Make the image black wherever another is black. Keeps alpha.", mask_params, mask_plan,
     .depths = DEPTHS_8_AND_16},
    {0},
};
