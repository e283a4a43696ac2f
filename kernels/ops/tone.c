/* Steps that pass each colour channel through one curve. */
#include <math.h>

#include "kernels/ops/layout.h"
#include "kernels/ops/stages.h"

static Status curve_plan(double (*curve)(double level, double amount), double amount, Plan *plan, Error *err)
{
    uint8_t table[256];
    for (int level = 0; level < 256; level++)
        table[level] = (uint8_t)clamp_i32((int)lround(curve(level, amount)), 0, 255);
    return stage_append_table(plan, table, err);
}

static Status invert_plan(const Value *args, Plan *plan, Error *err)
{
    (void)args;
    bool is_mask = plan->is_mask;
    Status status =
        stage_append(plan, (PointStage){.kind = POINT_INVERT, .colours = shape_colours(plan->out)}, err);
    plan->is_mask = is_mask;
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

static Status brightness_plan(const Value *args, Plan *plan, Error *err)
{
    return curve_plan(brightness_curve, args[0].number, plan, err);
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

static Status contrast_plan(const Value *args, Plan *plan, Error *err)
{
    return curve_plan(contrast_curve, args[0].number, plan, err);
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

static Status gamma_plan(const Value *args, Plan *plan, Error *err)
{
    return curve_plan(gamma_curve, args[0].number, plan, err);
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

static Status posterize_plan(const Value *args, Plan *plan, Error *err)
{
    return curve_plan(posterize_curve, args[0].number, plan, err);
}

const Op ops_tone[] = {
    {"invert", "Make a negative: 255 - x.", NULL, invert_plan},
    {"brightness", "Scale the brightness: x * f.", brightness_params, brightness_plan},
    {"contrast", "Scale the contrast: 128 + (x - 128) * f.", contrast_params, contrast_plan},
    {"gamma", "Bend the middle tones: 255 * (x / 255)^(1 / g).", gamma_params, gamma_plan},
    {"posterize", "Round each channel to the nearest of a few evenly spaced levels.", posterize_params,
     posterize_plan},
    {0},
};
