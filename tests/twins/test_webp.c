/* Both lossy WebP encoders write the same bytes; tests/unit/test_vp8.c holds the CPU's to libwebp's decoder.
 */
#include <string.h>

#include "kernels/codecs/encode.h"
#include "tests/twins/twins.h"

typedef struct {
    EncodeOptions options;
    FrameWriter *writers; /* for the CPU and for CUDA, or NULL */
} Trial;

static Status encode(Cursor *cursor, const void *context, Error *err)
{
    const Trial *trial = context;
    EncodeOptions options = trial->options;
    options.writer = trial->writers ? &trial->writers[cursor->program->has_device] : NULL;
    return encode_plan(&encoder_webp, &options, cursor, err);
}

static void compare(const Image *image, const Trial *trial)
{
    Raster raster = raster_of_image(*image, ORIENT_UPRIGHT);
    CHECK(!twins_compare(&raster, encode, trial, "WebP"), "the image was refused");
}

static Trial random_trial(Random *random)
{
    int quality = min_i32(random_between(random, 1, 120), 100);
    return (Trial){{.quality = quality, .effort = random_between(random, EFFORT_FAST, EFFORT_BEST)}};
}

static void fill_patch(Random *random, const Image *image, int level)
{
    Shape shape = image->shape;
    int x = random_between(random, 0, shape.width - 1), y = random_between(random, 0, shape.height - 1);
    int width = random_between(random, 1, shape.width - x),
        bottom = random_between(random, y + 1, shape.height);
    for (; y < bottom; y++)
        memset(image_row(image, y) + x * shape.channels, level, (size_t)width * shape.channels);
}

static void compare_still(Random *random, Shape shape, Pattern pattern, Trial trial)
{
    Image image = twins_image(random, shape, pattern);
    if (shape_has_alpha(shape))
        fill_patch(random, &image, 0);
    compare(&image, &trial);
    twins_recycle();
}

/* The frames stay the same, or gain a patch that is opaque, transparent or between. */
static void compare_animation(Random *random, Shape shape)
{
    static const int levels[] = {-1, 255, -1, 0, 90, 255};
    enum { FRAMES = sizeof levels / sizeof *levels };
    FrameWriter writers[2] = {{.reader.delay_ms = 40, .count = FRAMES},
                              {.reader.delay_ms = 40, .count = FRAMES}};
    Trial trial = {random_trial(random).options, writers};
    Image image = twins_image(random, shape, PATTERN_SMOOTH);
    for (int frame = 0; frame < FRAMES; frame++) {
        if (levels[frame] >= 0)
            fill_patch(random, &image, levels[frame]);
        writers[0].index = writers[1].index = frame;
        compare(&image, &trial);
    }
    CHECK(writers[1].written > 1 && writers[1].written < FRAMES, "%d frames", writers[1].written);
    for (int i = 0; i < 2; i++)
        writers[i].close(writers[i].state);
    twins_recycle();
}

int main(void)
{
    Random random = twins_start();
    const Shape edges[] = {{1, 1, 1},
                           {1, 1, 4},
                           {1, 70, 3},
                           {16, 16, 3},
                           {17, 33, 2},
                           {twins_effort(300, 16383), 2, 3},
                           {3, twins_effort(150, 16383), 4}};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        compare_still(&random, edges[i], PATTERN_NOISE, random_trial(&random));
    int side = twins_effort(80, 900);
    for (int n = 0; n < twins_effort(16, 96); n++) {
        Shape shape = {random_between(&random, 1, side), random_between(&random, 1, side), 1 + n % 4};
        compare_still(&random, shape, n / 4 % PATTERN_COUNT, random_trial(&random));
    }
    for (int channels = 1; channels <= 4; channels++)
        compare_animation(
            &random, (Shape){random_between(&random, 20, side), random_between(&random, 20, side), channels});
    /* More pieces than are chained at once; on a GPU also too many macroblocks for all to have block modes.
     */
    compare_still(&random, (Shape){twins_effort(210, 4500), twins_effort(160, 4000), 1}, PATTERN_NOISE,
                  (Trial){{.quality = 100}});
    return twins_finish();
}
