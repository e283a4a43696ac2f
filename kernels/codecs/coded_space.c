/* A profile for a file that names its colour space instead of embedding one, and for grey that is written as
 * RGB. */
#include <lcms2.h>
#include <math.h>

#include "kernels/codecs/format.h"
#include "kernels/codecs/metadata.h"

enum { TRANSFER_PQ = 16, TRANSFER_HLG = 18 };
enum { DATE_AT = 24, DATE_BYTES = 12 };

#define D65 0.3127, 0.3290

const ColourSpace colour_space_srgb = {"sRGB primaries", {D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06}};

/* Writers round these figures in many ways, and give sRGB's curve as a gamma of 2.2. */
static bool means_srgb(const ColourSpace *space, bool is_grey)
{
    for (int i = 0; i < 8 && !is_grey; i++)
        if (fabs(space->points[i] - colour_space_srgb.points[i]) > 0.002)
            return false;
    return space->gamma == 0 || fabs(space->gamma - 2.2) < 0.03;
}

static cmsToneCurve *curve_of_space(const ColourSpace *space)
{
    static const cmsFloat64Number srgb_curve[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    return space->gamma > 0 ? cmsBuildGamma(NULL, space->gamma)
                            : cmsBuildParametricToneCurve(NULL, 4, srgb_curve);
}

/* The light of each level, whichever way the profile states it. NULL if it cannot be read. */
static cmsToneCurve *curve_of_grey_profile(Bytes file)
{
    cmsHPROFILE grey = cmsOpenProfileFromMem(file.data, file.size), xyz = cmsCreateXYZProfile();
    cmsHTRANSFORM transform = grey && xyz
                                  ? cmsCreateTransform(grey, TYPE_GRAY_8, xyz, TYPE_XYZ_DBL,
                                                       INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE)
                                  : NULL;
    cmsCloseProfile(grey);
    cmsCloseProfile(xyz);
    if (!transform)
        return NULL;
    uint16_t lights[256];
    for (int level = 0; level < 256; level++) {
        cmsCIEXYZ colour;
        cmsDoTransform(transform, &(uint8_t){level}, &colour, 1);
        lights[level] = (uint16_t)lround(UINT16_MAX * fmin(fmax(colour.Y, 0), 1));
    }
    cmsDeleteTransform(transform);
    return cmsBuildTabulatedToneCurve16(NULL, 256, lights);
}

/* Frees the curve. NULL without one, or if the primaries span no space. */
static cmsHPROFILE create_profile(const ColourSpace *space, cmsToneCurve *curve, bool is_grey)
{
    if (!curve)
        return NULL;
    const double *xy = space->points;
    cmsCIExyY white = {xy[0], xy[1], 1};
    cmsCIExyYTRIPLE primaries = {{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
    cmsHPROFILE profile =
        is_grey ? cmsCreateGrayProfile(cmsD50_xyY(), curve)
                : cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){curve, curve, curve});
    cmsFreeToneCurve(curve);
    return profile;
}

static bool describe(cmsHPROFILE profile, const char *name)
{
    cmsMLU *text = cmsMLUalloc(NULL, 1);
    bool ok = text && cmsMLUsetASCII(text, "en", "US", name) &&
              cmsWriteTag(profile, cmsSigProfileDescriptionTag, text);
    cmsMLUfree(text);
    return ok;
}

/* Closes the profile. Empty if memory runs out. */
static Bytes save(cmsHPROFILE profile, const char *name, uint8_t room[MADE_PROFILE_MAX_BYTES])
{
    cmsUInt32Number size = MADE_PROFILE_MAX_BYTES;
    bool is_saved = describe(profile, name) && cmsSaveProfileToMem(profile, room, &size);
    cmsCloseProfile(profile);
    memset(room + DATE_AT, 0, DATE_BYTES); /* so that one upload always gives the same answer */
    return (Bytes){room, is_saved ? load_be32(room) : 0};
}

Status metadata_keep_space(Picture *picture, const ColourSpace *space, Error *err)
{
    int channels = picture->raster.shape.channels;
    bool is_grey = channels == 1 || channels == 2;
    if (picture->metadata.profile.size || means_srgb(space, is_grey))
        return STATUS_OK;
    cmsHPROFILE profile = create_profile(space, curve_of_space(space), is_grey);
    if (!profile)
        return STATUS_OK;
    uint8_t room[MADE_PROFILE_MAX_BYTES];
    Bytes saved = save(profile, space->name, room);
    return saved.size ? metadata_keep_profile(picture, saved, err) : picture_out_of_memory(picture, err);
}

Bytes metadata_profile_as_rgb(const Metadata *metadata, uint8_t room[MADE_PROFILE_MAX_BYTES])
{
    Bytes grey = metadata_profile_for(metadata, 1);
    cmsHPROFILE profile =
        grey.size ? create_profile(&colour_space_srgb, curve_of_grey_profile(grey), false) : NULL;
    return profile ? save(profile, "Grey as RGB", room) : metadata_profile_for(metadata, 3);
}

Status metadata_keep_coded_space(Picture *picture, int primaries, int transfer, Error *err)
{
    static const ColourSpace spaces[] = {
        [4] = {"BT.470 M", {0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08}},
        [5] = {"BT.601, 625 lines", {D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06}},
        [6] = {"BT.601, 525 lines", {D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}},
        [7] = {"SMPTE 240M", {D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}},
        [9] = {"BT.2020", {D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046}},
        [11] = {"DCI-P3", {0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}},
        [12] = {"Display P3", {D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}}};
    /* Browsers show the curves of television cameras, such as BT.709's, as sRGB's. */
    static const double gammas[] = {[4] = 2.2, [5] = 2.8, [8] = 1, [17] = 2.6};
    if (transfer == TRANSFER_PQ || transfer == TRANSFER_HLG)
        return STATUS_OK;
    bool is_known = (size_t)primaries < sizeof spaces / sizeof spaces[0] && spaces[primaries].name;
    ColourSpace space = is_known ? spaces[primaries] : colour_space_srgb;
    space.gamma = (size_t)transfer < sizeof gammas / sizeof gammas[0] ? gammas[transfer] : 0;
    return metadata_keep_space(picture, &space, err);
}
