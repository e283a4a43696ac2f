/* Both back ends make the same planes; tests/http/test_output_options.py holds them to libwebp's. */
#include "kernels/passes/layout/ycbcr.h"
#include "tests/twins/twins.h"

typedef struct {
    Chroma chroma;
    bool is_full_range;
} Kind;

static Status split(Cursor *cursor, const void *context, Error *err)
{
    const Kind *kind = context;
    return ycbcr_append(cursor, kind->chroma, kind->is_full_range, &(PlaneLayout){0}, err);
}

int main(void)
{
    Random random = twins_start();
    for (int n = 0; n < twins_effort(96, 480); n++) {
        int side = n < 24 ? 3 : twins_effort(140, 1500);
        Shape shape = {random_between(&random, 1, side), random_between(&random, 1, side), 1 + n % 4};
        Image image = twins_image(&random, shape, random_between(&random, 0, PATTERN_COUNT - 1));
        Raster raster = raster_of_image(image, ORIENT_UPRIGHT);
        CHECK(!twins_compare(&raster, split, &(Kind){n / 4 % 3, n / 12 % 2}, "planes"),
              "the image was refused");
        twins_recycle();
    }
    return twins_finish();
}
