/* Steps that choose their levels from the image's own luma. */
#include "kernels/core/sample.h"
#include "kernels/ops/op.h"
#include "kernels/passes/colour/levels.h"
#include "kernels/passes/colour/ramp.h"
#include "kernels/passes/colour/tone.h"

/* So steep a ramp that the least float above the level is white. */
static Status float_threshold_plan(const Value *level, Cursor *cursor, Error *err)
{
    Ramp step = ramp_between(0, 1, SAMPLE_F32, SAMPLE_U8);
    step.colour = (Line){(float)level->number, 1e50, 255};
    return level->choice < 0 ? ramp_append(cursor, step, true, err)
                             : plan_require_depth(cursor, SAMPLE_U16, "otsu", err);
}

static Status fixed_threshold_plan(double level, Cursor *cursor, Error *err)
{
    int white = sample_white(cursor->out.sample);
    if (level < 0 || level > white || level != (int)level)
        return error_set(err, STATUS_BAD_PIPELINE,
                         "level must be a whole number from 0 to %d or otsu on %s image, not %.10g; "
                         "depth=16 and floats allow more",
                         white, white == 255 ? "an 8-bit" : "a 16-bit", level);
    return tone_append(cursor, TONE_THRESHOLD, level, err);
}

static const Param threshold_params[] = {
    {.name = "level",
     .type = PARAM_REAL,
     .min = -3.4e38,
     .max = 3.4e38,
     .choices = (const char *const[]){"otsu", NULL},
     .preset = "otsu",
     .help = "The lightest luma that turns black: a whole level, or any number for floats. otsu finds the "
             "level that best splits the image."},
    {0},
};

static Status threshold_plan(const Value *args, Cursor *cursor, Error *err)
{
    Status status = cursor->out.sample == SAMPLE_F32 ? float_threshold_plan(args, cursor, err)
                    : args[0].choice < 0             ? fixed_threshold_plan(args[0].number, cursor, err)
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
     threshold_plan, .depths = DEPTHS_ALL},
    {"normalize", "Stretch every channel so that the luma's 1st and 99th percentiles become black and white.",
     NULL, normalize_plan, .depths = DEPTHS_8_AND_16},
    {"equalize", "Flatten the luma's histogram, keeping the colour.", NULL, equalize_plan},
    {"clahe", "Equalize tile by tile with a limit on contrast, keeping the colour.", clahe_params,
     clahe_plan},
    {0},
};
