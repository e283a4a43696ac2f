/* Steps for parts that lie askew under a camera, or touch each other. */
#include "kernels/ops/arithmetic.h"
#include "kernels/passes/parts/align.h"
#include "kernels/passes/parts/split.h"

enum { ALIGN_PART, ALIGN_MAX };
static const Param align_params[] = {
    [ALIGN_PART] = {.name = "part",
                    .type = PARAM_PART,
                    .required = true,
                    .example = "golden",
                    .help = "The form part to move onto. It has the image's size: at least 32 pixels each "
                            "way, and at most 50 times as long as wide."},
    [ALIGN_MAX] = {.name = "max",
                   .type = PARAM_REAL,
                   .min = 0,
                   .max = 45,
                   .preset = "5",
                   .help = "The largest turn to give, in degrees; 0 only shifts."},
    {0},
};

static Status align_plan(const Value *args, Cursor *cursor, Error *err)
{
    const Cursor *part = &cursor->parts[args[ALIGN_PART].part];
    if (part_check_size(cursor->out, part->out, err))
        return err->status;
    return align_append(cursor, part, args[ALIGN_MAX].number, err);
}

static Status distance_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return distance_append(cursor, err);
}

static const Param split_params[] = {
    {.name = "depth",
     .type = PARAM_REAL,
     .min = 0.1,
     .max = 10000,
     .preset = "2",
     .help = "How many pixels nearer the edge a neck must be than the centres on both sides of it."},
    {0},
};

static Status split_plan(const Value *args, Cursor *cursor, Error *err)
{
    return split_append(cursor, (float)args[0].number, err);
}

const Op ops_parts[] = {
    {"align",
     "Shift and turn the image onto another, by up to a tenth of a side, whatever their brightness and "
     "contrast. "
     "Bilinear; the part shows where the image does not reach. X-Image gives the clockwise degrees about the "
     "centre, and then the shift dx, dy. Images that do not match are refused.",
     align_params, align_plan, .depths = DEPTHS_8_AND_16, .clears_unseen = true, .decimals = ALIGN_DECIMALS},
    {"distance", "Each pixel's exact distance to the nearest black one, as floats; 0 if there is none.", NULL,
     distance_plan, .depths = DEPTHS_8_AND_16},
    {"split", "A mask of the pixels that are not black, with touching objects cut apart at their necks.",
     split_params, split_plan, .depths = DEPTHS_8_AND_16},
    {0},
};
