/* What random arguments seldom reach: pages with lines, real lenses, and rows that span several blocks. */
#include "kernels/passes/compose/unseen.h"
#include "tests/twins/twins.h"

static void compare(Random *random, Shape shape, Pattern pattern, const char *steps)
{
    Image image = twins_image(random, shape, pattern), part = twins_image(random, shape, PATTERN_NOISE);
    CHECK(!twins_compare_steps(&image, steps, &part, NULL), "%s was refused", steps);
    twins_recycle();
}

static Status clear_unseen(Cursor *cursor, const void *context, Error *err)
{
    (void)context;
    return unseen_append(cursor, err);
}

/* A mask has wide areas of one label, and of alpha 0. */
static void compare_masks(Random *random, Shape shape)
{
    Image image = twins_image(random, shape, PATTERN_MASK);
    Raster raster = raster_of_image(image, ORIENT_UPRIGHT);
    CHECK(!twins_compare(&raster, clear_unseen, NULL, "unseen"), "clearing was refused");
    CHECK(shape.channels > 2 || !twins_compare_steps(&image, "", NULL, &(Analysis){ANALYSIS_LABELS}),
          "labels were refused");
    twins_recycle();
}

int main(void)
{
    static const char *const wide_steps[] = {"tophat:255,3",  "close:41,7,ellipse", "dilate:9,5,cross",
                                             "demosaic:gbrg", "absdiff:p",          "divide:p,200"};
    Random random = twins_start();
    for (int channels = 1; channels <= 4; channels++) {
        Shape page = {twins_effort(150, 2481), twins_effort(90, 1753), channels};
        compare(&random, page, PATTERN_BLOCKS, "rotate:-4.3,fff/deskew/trim");
        for (page.sample = SAMPLE_U8; page.sample <= SAMPLE_U16; page.sample++) {
            compare(&random, page, PATTERN_NOISE, "undistort:900,880,70,50,-0.2,0.05,0.001,-0.002");
            compare(&random, page, PATTERN_NOISE, "perspective:9,4,140,-3,155,80,2,88.5,size=301x67");
            compare(&random, page, PATTERN_NOISE, "crop:0,0,99,9/pad:700x70,color=000/trim");
            Shape strip = {4300 / channels, twins_effort(5, 301), channels, page.sample};
            compare_masks(&random, strip);
            for (size_t i = 0; i < sizeof wide_steps / sizeof *wide_steps; i++)
                compare(&random, strip, PATTERN_SMOOTH, wide_steps[i]);
        }
    }
    return twins_finish();
}
