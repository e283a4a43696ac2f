/* Steps that take channels as numbers, or make colour from them. */
#include "kernels/passes/colour/channels.h"

#include <math.h>

#include "kernels/ops/op.h"
#include "kernels/passes/colour/demosaic.h"
#include "kernels/passes/formula/bands.h"
#include "kernels/passes/geometry/remap.h"

static const Param channel_params[] = {
    {.name = "n",
     .type = PARAM_INT,
     .min = 0,
     .max = 3,
     .choices = (const char *const[]){"r", "g", "b", "a", NULL},
     .required = true,
     .example = "b",
     .help = "A number counts the image's own channels from 0. By letter, grey is its own r, g and b, and a "
             "is white without alpha."},
    {0},
};

/* Letters count the channels too, since none is alpha. */
static Status float_channel_plan(const Value *args, Cursor *cursor, Error *err)
{
    bool is_grey = cursor->out.channels == 1 && args[0].choice >= 0 && args[0].choice != RGBA_ALPHA;
    int number = is_grey ? 0 : args[0].choice < 0 ? (int)args[0].number : args[0].choice;
    return bands_append(cursor, (Bands){{number}}, 1, err);
}

static Status channel_plan(const Value *args, Cursor *cursor, Error *err)
{
    Shape in = cursor->out;
    int picked = args[0].choice;
    if (in.sample == SAMPLE_F32)
        return float_channel_plan(args, cursor, err);
    if (picked < 0) {
        int number = (int)args[0].number;
        if (number >= in.channels)
            return error_set(err, STATUS_CANNOT_APPLY,
                             "the image has no channel %d; it has %d, counted from 0", number, in.channels);
        picked = number < shape_colours(in) ? number : RGBA_ALPHA;
    }
    if (in.channels == 1 && picked != RGBA_ALPHA)
        return STATUS_OK;
    return channels_append(cursor, (Channels){CHANNELS_PICK, picked},
                           (Shape){in.width, in.height, 1, in.sample}, err);
}

static Status rgb_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    if (shape_colours(cursor->out) == 3)
        return STATUS_OK;
    return remap_append(cursor, (Remap){.x_step = 1, .y_step = 1}, shape_with_colours(cursor->out, 3), err);
}

static Status hsv_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return channels_append(cursor, (Channels){CHANNELS_HSV}, shape_with_colours(cursor->out, 3), err);
}

static const Param inrange_params[] = {
    {.name = "ranges",
     .type = PARAM_LIST,
     .min = 0,
     .max = WHITE_16,
     .required = true,
     .example = "120,255,0,90,0,70",
     .help = "low,high for each colour channel, or one pair for all; both ends count. A pair with low above "
             "high wraps round, as red hues do."},
    {0},
};

static Status inrange_check(const Value *args, Error *err)
{
    if (args[0].list_count == 2 || args[0].list_count == 6)
        return STATUS_OK;
    return error_set(err, STATUS_BAD_PIPELINE,
                     "ranges has %d numbers; give low,high once, or once for each of three channels",
                     args[0].list_count);
}

static Status inrange_plan(const Value *args, Cursor *cursor, Error *err)
{
    Channels channels = {CHANNELS_IN_RANGE};
    for (int c = 0; c < 3; c++) {
        const double *pair = args[0].list + 2 * c % args[0].list_count;
        bool is_empty =
            pair[0] <= pair[1] && ceil(pair[0]) > floor(pair[1]); /* as 3.2,3.8 is; it must not wrap */
        channels.low[c] = is_empty ? -1 : (int)ceil(pair[0]);
        channels.high[c] = is_empty ? -1 : (int)floor(pair[1]);
    }
    Status status = channels_append(cursor, channels, (Shape){cursor->out.width, cursor->out.height, 1}, err);
    cursor->is_mask = true;
    return status;
}

/* In the reading order of red's place. */
static const Param demosaic_params[] = {
    {.name = "pattern",
     .type = PARAM_CHOICE,
     .choices = (const char *const[]){"rggb", "grbg", "gbrg", "bggr", NULL},
     .preset = "rggb",
     .help = "The colours of the top left 2x2, in reading order."},
    {0},
};

static Status demosaic_plan(const Value *args, Cursor *cursor, Error *err)
{
    return demosaic_append(cursor, (Bayer){args[0].choice % 2, args[0].choice / 2}, err);
}

const Op ops_channels[] = {
    {"channel", "Keep one channel, as grey.", channel_params, channel_plan, .depths = DEPTHS_ALL},
    {"rgb", "Give a grey image three equal channels. Keeps alpha.", NULL, rgb_plan,
     .depths = DEPTHS_8_AND_16},
    {"hsv", "Hue from 0 to 179, saturation and value in place of red, green and blue, as OpenCV has them.",
     NULL, hsv_plan},
    {"inrange", "An 8-bit mask that is white where every colour channel lies in its range.", inrange_params,
     inrange_plan, inrange_check, DEPTHS_8_AND_16},
    {"demosaic", "Make colour from a camera's Bayer mosaic, bilinearly.", demosaic_params, demosaic_plan,
     .depths = DEPTHS_8_AND_16},
    {0},
};
