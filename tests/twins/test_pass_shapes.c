/* What random arguments on small images seldom reach: each way of resampling, long runs of point steps,
 * many slices of a histogram, and colour profiles. */
#include <lcms2.h>

#include "api/step_reader.h"
#include "api/words.h"
#include "kernels/passes/colour/gamut.h"
#include "tests/twins/twins.h"

typedef struct {
    int width, height;
    const char *steps;
    int light_height; /* in place of `height` on the emulator and under a sanitizer; 0 for the same */
} Case;

static const Case small_cases[] = {
    {530, 37, "resize:265x"},
    {700, 35, "resize:110x9"},
    {900, 5, "resize:50x5"},
    {1500, 3, "resize:7x2"},
    {3, 900, "resize:3x4"},
    {90, 9, "resize:301x40"},
    {600, 4, "resize:61x3,nearest"},
    {200, 50, "cover:33x45,at=e"},
    {40, 200, "cover:70x9,at=s"},
    {530, 9,
     "invert/gamma:2/sepia/hue:40/contrast:1.2/saturation:2/invert/flatten:08f/brightness:1.1/gray/"
     "threshold:90"},
    {600, 40, "equalize"},
    {601, 43, "clahe:3,2"},
    {140, 70, "pixelate:65"},
};

static const Case large_cases[] = {
    {3840, 2160, "resize:1920x", 18},
    {4080, 3072, "resize:640x", 26},
    {4080, 3072, "fit:100x100", 82},
    {1921, 1081, "resize:3001x/gamma:2/saturation:1.4/rotate:3/rotate:90", 5},
    {65535, 9, "resize:9x65535/resize:65535x3", 2},
    {3841, 2161, "normalize/equalize/clahe/threshold:otsu", 33},
    {3841, 2161, "pixelate:3/redact:100,10,3000,1500,blur", 23},
};

static void check_cases(Random *random, const Case *cases, int count)
{
    for (int i = 0; i < count; i++) {
        int height =
            cases[i].light_height ? twins_effort(cases[i].light_height, cases[i].height) : cases[i].height;
        for (int channels = 1; channels <= 4; channels++) {
            Image image = twins_image(random, (Shape){cases[i].width, height, channels}, PATTERN_NOISE);
            CHECK(twins_compare_steps(&image, cases[i].steps, NULL, NULL) == STATUS_OK, "%s", cases[i].steps);
            twins_recycle();
        }
    }
}

/* A wide-gamut matrix profile, with or without a table that overrides the matrix. */
static Bytes make_profile(bool has_table)
{
    cmsCIExyYTRIPLE primaries = {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}};
    cmsToneCurve *curve = cmsBuildGamma(NULL, 2.2), *curves[3] = {curve, curve, curve};
    cmsHPROFILE profile = cmsCreateRGBProfile(cmsD50_xyY(), &primaries, curves);
    if (has_table) {
        cmsPipeline *table = cmsPipelineAlloc(NULL, 3, 3);
        cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(NULL, 3, curves));
        CHECK(cmsWriteTag(profile, cmsSigAToB0Tag, table), "the table was not written");
        cmsPipelineFree(table);
    }
    cmsUInt32Number size = 4096;
    uint8_t *data = twins_memory(size);
    CHECK(cmsSaveProfileToMem(profile, data, &size), "the profile was not saved");
    cmsCloseProfile(profile);
    cmsFreeToneCurve(curve);
    return (Bytes){data, size};
}

static Status convert(Cursor *cursor, const void *context, Error *err)
{
    bool has_table = *(const bool *)context;
    cursor->profile = make_profile(has_table);
    Status status = steps_plan(&(Step){step_find_op(word_of("srgb"))}, 1, cursor, err);
    const Node *pass = plan_last(cursor, &kernel_gamut);
    CHECK(pass && (((const Gamut *)pass->params)->side > 2) == has_table, "the wrong kind of table");
    return status;
}

static void check_profile(Random *random, int channels, bool has_table)
{
    Image image = twins_image(random, (Shape){531, twins_effort(9, 700), channels}, PATTERN_NOISE);
    Raster raster = raster_of_image(image, ORIENT_UPRIGHT);
    CHECK(!twins_compare(&raster, convert, &has_table, "srgb"), "the profile was refused");
    twins_recycle();
}

int main(void)
{
    Random random = twins_start();
    check_cases(&random, small_cases, sizeof small_cases / sizeof *small_cases);
    check_cases(&random, large_cases, sizeof large_cases / sizeof *large_cases);
    for (int channels = 3; channels <= 4; channels++) {
        check_profile(&random, channels, false);
        check_profile(&random, channels, true);
    }
    return twins_finish();
}
