#include "kernels/passes/colour/tone.h"

#include <math.h>

#include "kernels/cpu/vector.h"
#include "kernels/passes/colour/point.h"
#include "kernels/passes/colour/ramp.h"

static double curve_at(Tone tone, double amount, double level)
{
    if (tone == TONE_BRIGHTNESS)
        return level * amount;
    if (tone == TONE_GAMMA)
        return 255 * pow(level / 255, 1 / amount);
    if (tone == TONE_CONTRAST)
        return 128 + (level - 128) * amount;
    return round(level * (amount - 1) / 255) * 255 / (amount - 1);
}

static Status append_grey(Cursor *cursor, Error *err)
{
    PointStage luma = {.kind = POINT_LUMA, .colours = 1};
    return shape_colours(cursor->out) == 1 ? STATUS_OK : point_append(cursor, luma, err);
}

static Status append_at_8_bits(Cursor *cursor, Tone tone, double amount, Error *err)
{
    if (tone == TONE_GREY)
        return append_grey(cursor, err);
    if (tone == TONE_THRESHOLD) {
        PointStage threshold = {.kind = POINT_THRESHOLD, .colours = 1, .level = (int)amount};
        return append_grey(cursor, err) ? err->status : point_append(cursor, threshold, err);
    }
    if (tone == TONE_INVERT) {
        bool was_mask = cursor->is_mask;
        Status status = point_append(
            cursor, (PointStage){.kind = POINT_INVERT, .colours = shape_colours(cursor->out)}, err);
        cursor->is_mask = was_mask;
        return status;
    }
    uint8_t table[256];
    for (int level = 0; level < 256; level++)
        table[level] = (uint8_t)clamp_i32((int)lround(curve_at(tone, amount, level)), 0, 255);
    return point_append_table(cursor, table, err);
}

/* A call of pow() for each level would take over a millisecond. Past the first levels, where the curve bends
 * sharply, one serves a span, through its Taylor cubic. For powers up to 100 that errs by under 0.001 levels.
 */
VECTORISED static void fill_power_table(uint16_t *table, double power)
{
    enum { FIRST_LEVELS = 1024, SPAN = 32 };
    for (int level = 0; level < FIRST_LEVELS; level++)
        table[level] = (uint16_t)lround(WHITE_16 * pow((double)level / WHITE_16, power));
    for (int start = FIRST_LEVELS; start <= WHITE_16; start += SPAN) {
        double centre = start + (SPAN - 1) / 2.0, value = WHITE_16 * pow(centre / WHITE_16, power);
        double first = value * power / centre, second = first * (power - 1) / (2 * centre);
        double third = second * (power - 2) / (3 * centre);
        for (int i = 0; i < SPAN; i++) {
            double away = i - (SPAN - 1) / 2.0;
            table[start + i] = (uint16_t)(int)(value + 0.5 + away * (first + away * (second + away * third)));
        }
    }
}

static Status append_at_16_bits(Cursor *cursor, Tone tone, double amount, Error *err)
{
    if (tone == TONE_THRESHOLD)
        return ramp_append(cursor, ramp_between(amount, amount + 1, SAMPLE_U16, SAMPLE_U8), true, err);
    Ramp ramp = ramp_between(0, WHITE_16, SAMPLE_U16, SAMPLE_U16);
    if (tone == TONE_GREY)
        return shape_colours(cursor->out) == 1 ? STATUS_OK : ramp_append(cursor, ramp, true, err);
    if (tone == TONE_INVERT)
        ramp.colour = line_between(WHITE_16, 0, SAMPLE_U16);
    if (tone == TONE_BRIGHTNESS)
        ramp.colour.slope = amount;
    if (tone == TONE_GAMMA) {
        ramp.has_table = true;
        if (plan_add_table(cursor, (WHITE_16 + 1) * sizeof(uint16_t), &ramp.table, err))
            return err->status;
        fill_power_table((uint16_t *)plan_table(cursor, ramp.table), 1 / amount);
    }
    return ramp_append(cursor, ramp, false, err);
}

Status tone_append(Cursor *cursor, Tone tone, double amount, Error *err)
{
    return (cursor->out.sample == SAMPLE_U16 ? append_at_16_bits : append_at_8_bits)(cursor, tone, amount,
                                                                                     err);
}
