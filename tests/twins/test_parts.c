/* align on pictures that match, which random ones never do; and distance and split on large masks. */
#include "kernels/passes/parts/match.h"
#include "tests/twins/twins.h"

static void compare(Random *random, Shape shape, Pattern pattern, const char *steps)
{
    Image image = twins_image(random, shape, pattern);
    CHECK(!twins_compare_steps(&image, steps, NULL, NULL), "%s was refused", steps);
    twins_recycle();
}

/* The part is another picture, so descents wander, and some are given up. */
static Status match_badly(Cursor *cursor, const void *context, Error *err)
{
    Cursor part = plan_branch(cursor);
    Image other = *(const Image *)context;
    Bytes rows = {other.pixels, shape_bytes(other.shape)};
    return plan_borrow(&part, rows, other.shape, err) ? err->status : match_append(cursor, &part, 0.1, err);
}

/* The Match's floats are compared bit for bit. */
static void compare_matches(Random *random, Shape shape, Pattern pattern)
{
    Image image = twins_image(random, shape, pattern), part = twins_image(random, shape, pattern);
    Raster raster = raster_of_image(image, ORIENT_UPRIGHT);
    CHECK(!twins_compare(&raster, match_badly, &part, "match"), "the search was refused");
    twins_recycle();
}

int main(void)
{
    static const char *const moves[] = {
        "blur:1/as:p/rotate:2.3,888/border:9/crop:12,9,%d,%d/align:p",
        "blur:1/as:p/rotate:-1,888/border:9/crop:7,12,%d,%d/align:p,max=20",
        "blur:1/as:c/gray/as:p/from:c/border:3,0,0,2/crop:0,0,%d,%d/align:p,max=0",
    };
    Random random = twins_start();
    for (int channels = 1, n = 0; channels <= 4; channels++) {
        for (SampleType sample = SAMPLE_U8; sample <= SAMPLE_U16; sample++, n++) {
            bool is_large = n % 3 == 0;
            Shape shape = {is_large ? twins_effort(141, 1531) : 67, is_large ? twins_effort(90, 1025) : 49,
                           channels, sample};
            char steps[128];
            snprintf(steps, sizeof steps, moves[(n + n / 3) % 3], shape.width, shape.height);
            compare(&random, shape, PATTERN_NOISE, steps);
            compare(&random, shape, PATTERN_MASK, "distance");
            compare(&random, shape, PATTERN_MASK, "split:0.5");
        }
    }
    Shape frame = {twins_effort(130, 1224), twins_effort(97, 1024), 1};
    compare(&random, frame, PATTERN_NOISE, "blur:2/threshold:126/split");
    compare(&random, frame, PATTERN_NOISE, "threshold:40/split:1000"); /* every hill joins, in many rounds */
    compare(&random, frame, PATTERN_NOISE, "threshold:0/distance");
    compare_matches(&random, frame, PATTERN_BLOCKS);
    compare_matches(&random, (Shape){32, 33, 2, SAMPLE_U16}, PATTERN_SMOOTH);
    return twins_finish();
}
