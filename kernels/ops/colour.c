/* Steps that mix a pixel's channels. */
#include <math.h>

#include "kernels/ops/layout.h"
#include "kernels/ops/profile.h"
#include "kernels/passes/colour/point.h"
#include "kernels/passes/colour/tone.h"

typedef struct {
    double weight[3][3];
} Matrix;

/* Rounds running sums, so that a row which sums to 1 still does and grey stays grey. */
static Status matrix_plan(const Matrix *matrix, Cursor *cursor, Error *err)
{
    PointStage stage = {.kind = POINT_MATRIX, .colours = 3};
    for (int row = 0; row < 3; row++) {
        double sum = 0;
        for (int column = 0; column < 3; column++) {
            long before = lround(sum);
            sum += matrix->weight[row][column] * (1 << MATRIX_BITS);
            stage.matrix[row][column] = (int16_t)(lround(sum) - before);
        }
    }
    return point_append(cursor, stage, err);
}

/* luma + (x - luma) * factor */
static Matrix matrix_saturate(const double luma[3], double factor)
{
    Matrix matrix;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            matrix.weight[row][column] = luma[column] + ((row == column) - luma[column]) * factor;
    return matrix;
}

static Status gray_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return tone_append(cursor, TONE_GREY, 0, err);
}

static const Param saturation_params[] = {
    {.name = "f",
     .type = PARAM_REAL,
     .min = 0,
     .max = 8,
     .required = true,
     .example = "1.8",
     .help = "The factor: 0 gives grey and 1 changes nothing."},
    {0},
};

static Status saturation_plan(const Value *args, Cursor *cursor, Error *err)
{
    if (shape_colours(cursor->out) == 1)
        return STATUS_OK;
    Matrix matrix = matrix_saturate((const double[]){0.299, 0.587, 0.114}, args[0].number);
    return matrix_plan(&matrix, cursor, err);
}

static const Param hue_params[] = {
    {.name = "degrees",
     .type = PARAM_REAL,
     .min = -3600,
     .max = 3600,
     .required = true,
     .example = "120",
     .help = "How far to turn; 120 takes red towards green."},
    {0},
};

static Status hue_plan(const Value *args, Cursor *cursor, Error *err)
{
    static const Matrix by_sine = {{{-0.213, -0.715, 0.928}, {0.143, 0.140, -0.283}, {-0.787, 0.715, 0.072}}};
    if (shape_colours(cursor->out) == 1)
        return STATUS_OK;
    double angle = args[0].number * M_PI / 180;
    Matrix matrix = matrix_saturate((const double[]){0.213, 0.715, 0.072}, cos(angle));
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            matrix.weight[row][column] += by_sine.weight[row][column] * sin(angle);
    return matrix_plan(&matrix, cursor, err);
}

static Status sepia_plan(const Value *args, Cursor *cursor, Error *err)
{
    static const Matrix sepia = {{{0.393, 0.769, 0.189}, {0.349, 0.686, 0.168}, {0.272, 0.534, 0.131}}};
    (void)args;
    return matrix_plan(&sepia, cursor, err);
}

static const Param flatten_params[] = {
    {.name = "color", .type = PARAM_COLOR, .preset = "fff", .help = "The background, which must be opaque."},
    {0},
};

static Status flatten_check(const Value *args, Error *err)
{
    if (args[0].color[RGBA_ALPHA] == 255)
        return STATUS_OK;
    return error_set(err, STATUS_BAD_PIPELINE,
                     "color has alpha %02x but must be opaque; give 3 or 6 hex digits",
                     args[0].color[RGBA_ALPHA]);
}

static Status flatten_plan(const Value *args, Cursor *cursor, Error *err)
{
    if (!shape_has_alpha(cursor->out))
        return STATUS_OK;
    Rgba background;
    if (profile_colour(cursor, &args[0], &background, err))
        return err->status;
    int colours = channels_to_hold(cursor->out, background) - 1;
    return point_append(
        cursor, (PointStage){.kind = POINT_FLATTEN, .colours = colours, .background = background}, err);
}

const Op ops_colour[] = {
    {"gray", "Keep only the BT.601 luma, and any alpha.", NULL, gray_plan, .depths = DEPTHS_8_AND_16},
    {"saturation", "Scale the colour's intensity: luma + (x - luma) * f.", saturation_params,
     saturation_plan},
    {"hue", "Turn the hues, as the CSS filter hue-rotate does.", hue_params, hue_plan},
    {"sepia", "Tone brown, as the CSS filter sepia does. A grey image becomes RGB.", NULL, sepia_plan},
    {"flatten", "Remove alpha by laying the image on a background.", flatten_params, flatten_plan,
     flatten_check},
    {0},
};
