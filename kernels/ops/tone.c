/* Steps that pass each colour channel through one curve. */
#include <math.h>

#include "kernels/ops/layout.h"
#include "kernels/ops/stages.h"
#include "kernels/passes/colour/ramp.h"

static Status curve_plan(double (*curve)(double level, double amount), double amount, Cursor *cursor,
                         Error *err)
{
    uint8_t table[256];
    for (int level = 0; level < 256; level++)
        table[level] = (uint8_t)clamp_i32((int)lround(curve(level, amount)), 0, 255);
    return stage_append_table(cursor, table, err);
}

static Status invert_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    if (cursor->out.sample == SAMPLE_U16)
        return ramp_append(cursor, ramp_between(WHITE_16, 0, SAMPLE_U16, SAMPLE_U16), false, err);
    bool is_mask = cursor->is_mask;
    Status status =
        stage_append(cursor, (PointStage){.kind = POINT_INVERT, .colours = shape_colours(cursor->out)}, err);
    cursor->is_mask = is_mask;
    return status;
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

static double brightness_curve(double level, double factor)
{
    return level * factor;
}

static Status brightness_plan(const Value *args, Cursor *cursor, Error *err)
{
    if (cursor->out.sample == SAMPLE_U16) {
        Ramp ramp = ramp_between(0, WHITE_16, SAMPLE_U16, SAMPLE_U16);
        ramp.colour.slope = args[0].number;
        return ramp_append(cursor, ramp, false, err);
    }
    return curve_plan(brightness_curve, args[0].number, cursor, err);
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

static double contrast_curve(double level, double factor)
{
    return 128 + (level - 128) * factor;
}

static Status contrast_plan(const Value *args, Cursor *cursor, Error *err)
{
    return curve_plan(contrast_curve, args[0].number, cursor, err);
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

static double gamma_curve(double level, double gamma)
{
    return 255 * pow(level / 255, 1 / gamma);
}

static Status gamma_plan(const Value *args, Cursor *cursor, Error *err)
{
    if (cursor->out.sample == SAMPLE_U8)
        return curve_plan(gamma_curve, args[0].number, cursor, err);
    Ramp ramp = ramp_between(0, WHITE_16, SAMPLE_U16, SAMPLE_U16);
    ramp.has_table = true;
    if (plan_add_table(cursor, (WHITE_16 + 1) * sizeof(uint16_t), &ramp.table, err))
        return err->status;
    uint16_t *table = (uint16_t *)plan_table(cursor, ramp.table);
    for (int level = 0; level <= WHITE_16; level++)
        table[level] = (uint16_t)lround(257 * gamma_curve(level / 257.0, args[0].number));
    return ramp_append(cursor, ramp, false, err);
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

static double posterize_curve(double level, double levels)
{
    return round(level * (levels - 1) / 255) * 255 / (levels - 1);
}

static Status posterize_plan(const Value *args, Cursor *cursor, Error *err)
{
    return curve_plan(posterize_curve, args[0].number, cursor, err);
}

enum { WINDOW_LOW, WINDOW_HIGH };
static const Param window_params[] = {
    [WINDOW_LOW] = {.name = "low",
                    .type = PARAM_REAL,
                    .min = -1e6,
                    .max = 1e6,
                    .required = true,
                    .example = "60",
                    .help = "The level that becomes black."},
    [WINDOW_HIGH] = {.name = "high",
                     .type = PARAM_REAL,
                     .min = -1e6,
                     .max = 1e6,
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
     window_params, window_plan, window_check, DEPTHS_8_AND_16},
    {0},
};
