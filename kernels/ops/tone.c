/* Steps that pass each colour channel through one curve. */
#include "kernels/passes/colour/tone.h"
#include "kernels/ops/op.h"
#include "kernels/passes/colour/ramp.h"

static Status invert_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return tone_append(cursor, TONE_INVERT, 0, err);
}

static const Param brightness_params[] = {
    {.name = "f",
     .type = PARAM_REAL,
     .min = 0,
     .max = 255,
     .required = true,
     .example = "1.4",
     .help = "The factor: 0 gives black and 1 changes nothing."},
    {0},
};

static Status brightness_plan(const Value *args, Cursor *cursor, Error *err)
{
    return tone_append(cursor, TONE_BRIGHTNESS, args[0].number, err);
}

static const Param contrast_params[] = {
    {.name = "f",
     .type = PARAM_REAL,
     .min = 0,
     .max = 255,
     .required = true,
     .example = "1.6",
     .help = "The factor: 0 gives flat grey and 1 changes nothing."},
    {0},
};

static Status contrast_plan(const Value *args, Cursor *cursor, Error *err)
{
    return tone_append(cursor, TONE_CONTRAST, args[0].number, err);
}

static const Param gamma_params[] = {
    {.name = "g",
     .type = PARAM_REAL,
     .min = 0.01,
     .max = 100,
     .required = true,
     .example = "2.2",
     .help = "Above 1 lightens the middle tones; below 1 darkens them."},
    {0},
};

static Status gamma_plan(const Value *args, Cursor *cursor, Error *err)
{
    return tone_append(cursor, TONE_GAMMA, args[0].number, err);
}

static const Param posterize_params[] = {
    {.name = "levels",
     .type = PARAM_INT,
     .min = 2,
     .max = 256,
     .preset = "4",
     .help = "How many values each channel keeps, black and white among them."},
    {0},
};

static Status posterize_plan(const Value *args, Cursor *cursor, Error *err)
{
    return tone_append(cursor, TONE_POSTERIZE, args[0].number, err);
}

enum { WINDOW_LOW, WINDOW_HIGH };
static const Param window_params[] = {
    [WINDOW_LOW] = {.name = "low",
                    .type = PARAM_REAL,
                    .min = -3.4e38,
                    .max = 3.4e38,
                    .required = true,
                    .example = "60",
                    .help = "The level that becomes black."},
    [WINDOW_HIGH] = {.name = "high",
                     .type = PARAM_REAL,
                     .min = -3.4e38,
                     .max = 3.4e38,
                     .required = true,
                     .example = "180",
                     .help = "The level that becomes white; below `low` it gives a negative."},
    {0},
};

static Status window_check(const Value *args, Error *err)
{
    if (args[WINDOW_LOW].number != args[WINDOW_HIGH].number)
        return STATUS_OK;
    return error_set(err, STATUS_BAD_PIPELINE,
                     "low and high are both %g; give two levels, as in window:0,4095",
                     args[WINDOW_LOW].number);
}

static Status window_plan(const Value *args, Cursor *cursor, Error *err)
{
    Ramp ramp =
        ramp_between(args[WINDOW_LOW].number, args[WINDOW_HIGH].number, cursor->out.sample, SAMPLE_U8);
    return ramp_append(cursor, ramp, false, err);
}

const Op ops_tone[] = {
    {"invert", "Make a negative: white - x.", NULL, invert_plan, .depths = DEPTHS_8_AND_16},
    {"brightness", "Scale the brightness: x * f.", brightness_params, brightness_plan,
     .depths = DEPTHS_8_AND_16},
    {"contrast", "Scale the contrast: 128 + (x - 128) * f.", contrast_params, contrast_plan},
    {"gamma", "Bend the middle tones: white * (x / white)^(1 / g).", gamma_params, gamma_plan,
     .depths = DEPTHS_8_AND_16},
    {"posterize", "Round each channel to the nearest of a few evenly spaced levels.", posterize_params,
     posterize_plan},
    {"window", "Make an 8-bit image of the levels from low to high: 255 * (x - low) / (high - low).",
     window_params, window_plan, window_check, DEPTHS_ALL},
    {0},
};
