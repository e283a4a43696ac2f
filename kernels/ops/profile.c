/* Conversion between colour spaces. Little CMS fills the tables, and the back ends apply them. */
#include "kernels/ops/profile.h"

#include <assert.h>
#include <lcms2.h>
#include <math.h>
#include <string.h>

#include "kernels/ops/conversions.h"
#include "kernels/ops/layout.h"
#include "kernels/passes/colour/point.h"
#include "kernels/passes/colour/ramp.h"

enum { LUT_PROFILE_SIDE = 33, CURVE_CHECK_STEP = 5 /* levels */ };

static const cmsTagSignature curve_tags[3] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};

static cmsHPROFILE profile_open(Bytes profile)
{
    return profile.size ? cmsOpenProfileFromMem(profile.data, profile.size) : cmsCreate_sRGBProfile();
}

/* Tables, where a profile has them too, override its matrix. */
static bool is_matrix(cmsHPROFILE profile)
{
    return cmsGetColorSpace(profile) == cmsSigRgbData && cmsIsMatrixShaper(profile) &&
           !cmsIsTag(profile, cmsSigAToB0Tag) && !cmsIsTag(profile, cmsSigDToB0Tag) &&
           !cmsIsTag(profile, cmsSigBToA0Tag) && !cmsIsTag(profile, cmsSigBToD0Tag);
}

static float light_at(const cmsToneCurve *curve, double level)
{
    return cmsEvalToneCurveFloat(curve, (float)level / 255);
}

/* The curve of a matrix profile that has the same one for each channel, as nearly all do; else NULL. */
static const cmsToneCurve *shared_curve(cmsHPROFILE profile)
{
    const cmsToneCurve *curves[3];
    for (int c = 0; c < 3; c++)
        if (!is_matrix(profile) || !(curves[c] = cmsReadTag(profile, curve_tags[c])))
            return NULL;
    for (int level = 0; level < 256; level += CURVE_CHECK_STEP)
        for (int c = 1; c < 3; c++)
            if (light_at(curves[c], level) != light_at(curves[0], level))
                return NULL;
    return curves[0];
}

static bool has_srgb_primaries(cmsHPROFILE profile)
{
    static const cmsTagSignature tags[3] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                            cmsSigBlueColorantTag};
    /* Under D50. Published sRGB profiles differ in the fourth decimal. */
    static const cmsCIEXYZ srgb[3] = {
        {0.4361, 0.2225, 0.0139}, {0.3851, 0.7169, 0.0971}, {0.1431, 0.0606, 0.7141}};
    for (int c = 0; c < 3; c++) {
        const cmsCIEXYZ *own = cmsReadTag(profile, tags[c]);
        if (!own || fabs(own->X - srgb[c].X) + fabs(own->Y - srgb[c].Y) + fabs(own->Z - srgb[c].Z) > 1e-3)
            return false;
    }
    return true;
}

static bool is_srgb_curve(const cmsToneCurve *curve)
{
    for (int level = 0; level < 256; level += CURVE_CHECK_STEP) {
        double light = light_at(curve, level);
        double signal = light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
        if (!(fabs(255 * signal - level) < 0.5))
            return false;
    }
    return true;
}

/* Most embedded profiles are sRGB, and seeing that takes far less time than building a transform. */
static bool means_srgb(Bytes bytes)
{
    if (!bytes.size)
        return true;
    cmsHPROFILE profile = profile_open(bytes);
    const cmsToneCurve *curve = profile && has_srgb_primaries(profile) ? shared_curve(profile) : NULL;
    bool is_srgb = curve && is_srgb_curve(curve);
    cmsCloseProfile(profile);
    return is_srgb;
}

static bool is_same_space(Bytes a, Bytes b)
{
    return (a.size && a.size == b.size && !memcmp(a.data, b.data, a.size)) ||
           (means_srgb(a) && means_srgb(b));
}

static Status unusable(Error *err)
{
    return error_set(err, STATUS_CANNOT_APPLY,
                     "the embedded ICC profile is damaged or does not describe these pixels; "
                     "leave this step out, or save the image again with a sound profile");
}

/* Also maps NaN, which a damaged profile can produce, to `low`. */
static int fixed_point(double value, int low, int high)
{
    return (int)lround(fmin(fmax(value * GAMUT_ONE, low), high));
}

/* Three bytes either way, of which a grey profile uses the first. */
static cmsUInt32Number colour_format(cmsHPROFILE profile)
{
    return cmsGetColorSpace(profile) == cmsSigGrayData ? TYPE_GRAY_8 | EXTRA_SH(2) : TYPE_RGB_8;
}

/* In place. A grey level goes in and comes out as three equal channels. */
static bool convert_colours(cmsHPROFILE source, cmsHPROFILE target, uint8_t colours[][3], int count)
{
    cmsHTRANSFORM transform = cmsCreateTransform(source, colour_format(source), target, colour_format(target),
                                                 INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE);
    if (!transform)
        return false;
    cmsDoTransform(transform, colours, colours, count);
    cmsDeleteTransform(transform);
    for (int i = 0; i < count && colour_format(target) != TYPE_RGB_8; i++)
        colours[i][1] = colours[i][2] = colours[i][0];
    return true;
}

static Status grey_plan(cmsHPROFILE source, cmsHPROFILE target, Cursor *cursor, Error *err)
{
    uint8_t table[256], colours[256][3];
    for (int level = 0; level < 256; level++)
        memset(colours[level], level, 3);
    if (!convert_colours(source, target, colours, 256))
        return unusable(err);
    for (int level = 0; level < 256; level++)
        table[level] = colours[level][1];
    return point_append_table(cursor, table, err);
}

/* To an RGB target. Every 15th level is converted, which includes white, and the rest are interpolated. */
static Status deep_grey_plan(cmsHPROFILE source, cmsHPROFILE target, Cursor *cursor, Error *err)
{
    enum { SPAN = 15 };
    Ramp ramp = ramp_between(0, WHITE_16, SAMPLE_U16, SAMPLE_U16);
    ramp.has_table = true;
    if (plan_add_table(cursor, (WHITE_16 + 1) * sizeof(uint16_t), &ramp.table, err))
        return err->status;
    cmsHTRANSFORM transform =
        cmsCreateTransform(source, TYPE_GRAY_16, target, TYPE_RGB_16, INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE);
    if (!transform)
        return unusable(err);
    uint16_t *table = (uint16_t *)plan_table(cursor, ramp.table), colour[3];
    for (int level = 0; level <= WHITE_16; level += SPAN) {
        cmsDoTransform(transform, &(uint16_t){level}, colour, 1);
        table[level] = colour[1];
        for (int back = 1; level && back < SPAN; back++)
            table[level - back] = (table[level - SPAN] * back + colour[1] * (SPAN - back) + SPAN / 2) / SPAN;
    }
    cmsDeleteTransform(transform);
    return ramp_append(cursor, ramp, false, err);
}

/* Level n takes over at the light of n - 0.5. A damaged curve may fall, or give NaN. */
static void fill_encoding(uint8_t *encoding, const cmsToneCurve *curve)
{
    int from = 0;
    for (int level = 0; level < 256; level++) {
        double end = level == 255 ? INFINITY : ceilf(light_at(curve, level + 0.5) * GAMUT_ONE);
        int to = (int)fmin(fmax(end, from), GAMUT_ONE + 1);
        memset(encoding + from, level, to - from);
        from = to;
    }
}

/* The light of one channel at `value`, with the other two half on. */
static void sample_axis(float light[3], cmsHTRANSFORM to_light, int channel, float value)
{
    float device[3] = {0.5F, 0.5F, 0.5F};
    device[channel] = value;
    cmsDoTransform(to_light, device, light, 1);
}

/* Nodes are evenly spaced in levels, but a cell is crossed in proportion to light. That makes the
 * interpolation exact for any profile whose channels add. */
static void fill_curve(uint32_t *places, cmsHTRANSFORM to_light, int channel, int side)
{
    assert(side >= 2 && side <= LUT_PROFILE_SIDE);
    float ends[LUT_PROFILE_SIDE][3], light[3];
    for (int node = 0; node < side; node++)
        sample_axis(ends[node], to_light, channel, node / (side - 1.0F));
    for (int level = 0; level < 256; level++) {
        int cell = min_i32(level * (side - 1) / 255, side - 2);
        sample_axis(light, to_light, channel, level / 255.0F);
        double along = 0, length = 0;
        for (int c = 0; c < 3; c++) {
            double span = ends[cell + 1][c] - ends[cell][c];
            along += (light[c] - ends[cell][c]) * span;
            length += span * span;
        }
        double share = length > 0 ? along / length : level * (side - 1) / 255.0 - cell;
        places[level] = cell << 16 | fixed_point(share, 0, GAMUT_ONE);
    }
}

static void fill_nodes(GamutNode *nodes, cmsHTRANSFORM to_light, int side)
{
    for (int i = 0; i < side * side * side; i++) {
        int red = i % side, green = i / side % side, blue = i / (side * side);
        float last = side - 1, device[3] = {red / last, green / last, blue / last}, light[3];
        cmsDoTransform(to_light, device, light, 1);
        nodes[i] = (GamutNode){fixed_point(light[0], -GAMUT_MAX_LIGHT, GAMUT_MAX_LIGHT),
                               fixed_point(light[1], -GAMUT_MAX_LIGHT, GAMUT_MAX_LIGHT),
                               fixed_point(light[2], -GAMUT_MAX_LIGHT, GAMUT_MAX_LIGHT)};
    }
}

static Status fill_gamut(cmsHTRANSFORM to_light, const cmsToneCurve *curve, int side, Cursor *cursor,
                         Gamut *gamut, Error *err)
{
    if (gamut_add_tables(cursor, side, gamut, err))
        return err->status;
    for (int c = 0; c < 3; c++)
        fill_curve((uint32_t *)plan_table(cursor, gamut->curves) + 256 * c, to_light, c, side);
    fill_nodes((GamutNode *)plan_table(cursor, gamut->nodes), to_light, side);
    fill_encoding(plan_table(cursor, gamut->encoding), curve);
    return STATUS_OK;
}

/* The pass interpolates in linear light and applies the target's curve last, so that curve is taken out of
 * `target`. A target that has no single curve is left whole, and is interpolated on a fine grid. A
 * floating-point transform does not clip. */
static Status colour_tables(cmsHPROFILE source, cmsHPROFILE target, Cursor *cursor, Gamut *gamut, Error *err)
{
    const cmsToneCurve *shared = shared_curve(target);
    int side = shared && is_matrix(source) ? 2 : LUT_PROFILE_SIDE;
    cmsToneCurve *straight = cmsBuildGamma(NULL, 1), *curve = cmsDupToneCurve(shared ? shared : straight);
    bool is_ready = straight && curve;
    for (int c = 0; c < 3 && shared && is_ready; c++)
        is_ready = cmsWriteTag(target, curve_tags[c], NULL) && cmsWriteTag(target, curve_tags[c], straight);
    cmsHTRANSFORM to_light = is_ready ? cmsCreateTransform(source, TYPE_RGB_FLT, target, TYPE_RGB_FLT,
                                                           INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE)
                                      : NULL;
    Status status = to_light ? fill_gamut(to_light, curve, side, cursor, gamut, err) : unusable(err);
    if (to_light)
        cmsDeleteTransform(to_light);
    cmsFreeToneCurve(curve);
    cmsFreeToneCurve(straight);
    return status;
}

/* Appends the pass for a grey image, and only fills `gamut` for one in colour. */
static Status work_out(Cursor *cursor, Bytes profile, Gamut *gamut, Error *err)
{
    cmsHPROFILE source = profile_open(cursor->profile), target = profile_open(profile);
    Status status;
    if (!source || !target)
        status = unusable(err);
    else if (shape_colours(cursor->out) > 1)
        status = colour_tables(source, target, cursor, gamut, err);
    else
        status = (cursor->out.sample == SAMPLE_U16 ? deep_grey_plan : grey_plan)(source, target, cursor, err);
    cmsCloseProfile(target);
    cmsCloseProfile(source);
    return status;
}

static Status colour_plan(Cursor *cursor, Bytes profile, Error *err)
{
    Gamut gamut;
    if (conversion_recall(cursor, profile, &gamut, err))
        return err->status;
    if (!gamut.side) {
        if (work_out(cursor, profile, &gamut, err))
            return err->status;
        conversion_remember(cursor, profile, gamut);
    }
    return gamut_append(cursor, gamut, err);
}

static Status convert(Cursor *cursor, Bytes profile, Error *err)
{
    Status status = STATUS_OK;
    if (!is_same_space(cursor->profile, profile))
        status = shape_colours(cursor->out) > 1 ? colour_plan(cursor, profile, err)
                                                : work_out(cursor, profile, NULL, err);
    cursor->profile = profile;
    return status;
}

static Status convert_if_usable(Cursor *cursor, Bytes profile, Error *err)
{
    Error cause;
    Status status = convert(cursor, profile, &cause);
    return !status || status == STATUS_CANNOT_APPLY ? STATUS_OK : error_set(err, status, "%s", cause.detail);
}

Status profile_match(Cursor *mark, Cursor *image, Error *err)
{
    if (shape_colours(mark->out) > shape_colours(image->out) && convert_if_usable(image, (Bytes){0}, err))
        return err->status;
    return convert_if_usable(mark, image->profile, err);
}

Status profile_colour(Cursor *cursor, const Value *colour, Rgba *stored, Error *err)
{
    uint8_t rgb[1][3] = {{colour->color[0], colour->color[1], colour->color[2]}};
    bool is_grey = rgb[0][0] == rgb[0][1] && rgb[0][1] == rgb[0][2];
    bool is_black_or_white = is_grey && (rgb[0][0] == 0 || rgb[0][0] == 255);
    *stored = value_rgba(colour);
    if (!is_grey && shape_colours(cursor->out) == 1)
        return convert_if_usable(cursor, (Bytes){0}, err);
    if (is_black_or_white || means_srgb(cursor->profile))
        return STATUS_OK;
    cmsHPROFILE srgb = profile_open((Bytes){0}), target = profile_open(cursor->profile);
    if (srgb && target)
        convert_colours(srgb, target, rgb, 1);
    cmsCloseProfile(target);
    cmsCloseProfile(srgb);
    *stored = rgba_make(rgb[0][0], rgb[0][1], rgb[0][2], colour->color[RGBA_ALPHA]);
    return STATUS_OK;
}

static Status srgb_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return convert(cursor, (Bytes){0}, err);
}

const Op ops_profile[] = {
    {"srgb", "Convert from the embedded ICC profile, if there is one, to sRGB, and drop the profile.", NULL,
     srgb_plan},
    {0},
};
