/* Steps that choose their levels from the image's own luma. */
#include "kernels/core/sample.h"
#include "kernels/ops/op.h"
#include "kernels/passes/colour/levels.h"
#include "kernels/passes/colour/tone.h"

static Status fixed_threshold_plan(int level, Cursor *cursor, Error *err)
{
    if (level > sample_white(cursor->out.sample))
        return error_set(err, STATUS_BAD_PIPELINE,
                         "level must be a whole number from 0 to 255 or otsu on an 8-bit image, not %d; "
                         "depth=16 allows more",
                         level);
    return tone_append(cursor, TONE_THRESHOLD, level, err);
}

static const Param threshold_params[] = {
    {.name = "level",
     .type = PARAM_INT,
     .min = 0,
     .max = WHITE_16,
     .choices = (const char *const[]){"otsu", NULL},
     .preset = "otsu",
     .help = "The lightest luma that turns black, at most 255 at 8 bits; otsu finds the one that best splits "
             "the image."},
    {0},
};

static Status threshold_plan(const Value *args, Cursor *cursor, Error *err)
{
    Status status = args[0].choice < 0 ? fixed_threshold_plan((int)args[0].number, cursor, err)
                                       : levels_append(cursor, LEVELS_OTSU, 1, 0, err);
    cursor->is_mask = cursor->out.channels == 1;
    return status;
}

static Status normalize_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return levels_append(cursor, LEVELS_NORMALIZE, 1, 0, err);
}

static Status equalize_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return levels_append(cursor, LEVELS_EQUALIZE, 1, 0, err);
}

enum { CLAHE_CLIP, CLAHE_TILES };
static const Param clahe_params[] = {
    [CLAHE_CLIP] = {.name = "clip",
                    .type = PARAM_REAL,
                    .min = 0,
                    .max = 256,
                    .preset = "2",
                    .help = "The most that contrast may grow, as a factor; 0 sets no limit."},
    [CLAHE_TILES] = {.name = "tiles",
                     .type = PARAM_INT,
                     .min = 1,
                     .max = 64,
                     .preset = "8",
                     .help = "Tiles along each side."},
    {0},
};

static Status clahe_plan(const Value *args, Cursor *cursor, Error *err)
{
    return levels_append(cursor, LEVELS_CLAHE, (int)args[CLAHE_TILES].number, args[CLAHE_CLIP].number, err);
}

const Op ops_histogram[] = {
    {"threshold", "Make a mask: white where the luma is above the level, else black.", threshold_params,
     threshold_plan, .depths = DEPTHS_8_AND_16},
    {"normalize", "Stretch every channel so that the luma's 1st and 99th percentiles become black and white.",
     NULL, normalize_plan, .depths = DEPTHS_8_AND_16},
    {"equalize", "Flatten the luma's histogram, keeping the colour.", NULL, equalize_plan},
    {"clahe", "Equalize tile by tile with a limit on contrast, keeping the colour.", clahe_params,
     clahe_plan},
    {0},
};
