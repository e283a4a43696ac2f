/* What 16 bits add beyond the registry's steps: measurements, arrays in every layout, and rows out. */
#include <string.h>

#include "kernels/codecs/encode.h"
#include "tests/twins/twins.h"

static Shape random_shape(Random *random, int channels)
{
    int side = channels > 4 ? twins_effort(12, 90) : twins_effort(90, 900);
    return (Shape){random_between(random, 1, 3 * side), random_between(random, 1, side / 2), channels,
                   SAMPLE_U16};
}

static void check_measurements(Random *random, int channels, Pattern pattern)
{
    Image image = twins_image(random, random_shape(random, channels), pattern);
    int shift = random_between(random, 0, 9); /* so that the bins have every width */
    for (size_t i = 0; i < shape_bytes(image.shape) / 2; i++)
        ((uint16_t *)image.pixels)[i] >>= shift;
    CHECK(!twins_compare_steps(&image, "", NULL, &(Analysis){ANALYSIS_STATS}), "stats were refused");
    if (channels > 4)
        return;
    CHECK(!twins_compare_steps(&image, "", NULL, &(Analysis){ANALYSIS_BLOBS, 1, 50}), "blobs were refused");
    CHECK(!twins_compare_steps(&image, "threshold:5000", NULL, NULL) &&
              !twins_compare_steps(&image, "window:900.5,7000", NULL, NULL) &&
              !twins_compare_steps(&image, "median:7", NULL, NULL),
          "a step was refused");
}

/* On both sides of each radius that changes the kernel or its steps, and over several tiles. */
static void check_blurs(Random *random, int channels)
{
    static const char *const steps[] = {"blur:0.1",    "blur:0.2", "blur:1.7", "blur:2",
                                        "sharpen:5,3", "box:97",   "box:99"};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        Shape shape = {random_between(random, 145, twins_effort(170, 900)),
                       random_between(random, 17, twins_effort(20, 200)), channels, SAMPLE_U16};
        Image image = twins_image(random, shape, i % 2 ? PATTERN_NOISE : PATTERN_BLOCKS);
        CHECK(!twins_compare_steps(&image, steps[i], NULL, NULL), "%s was refused", steps[i]);
        twins_recycle();
    }
}

/* Takes the noise for numbers, so floats include NaN and infinities. */
static Status read_as_array(Cursor *cursor, const void *context, Error *err)
{
    const Array *array = context;
    Shape shape = {cursor->out.width / 16 - 1, cursor->out.height, (int)array->layout.x_bytes / 4,
                   array->colour.white == 1 ? SAMPLE_F32 : array->colour.white > 255};
    return plan_append(cursor, &(Node){&kernel_array, NODE_PARAMS(*array), .out = shape}, err);
}

static void check_array(Random *random, NumberType type)
{
    Shape bytes = {16 * random_between(random, 2, 150), random_between(random, 1, 20), 1};
    Raster raster = raster_of_image(twins_image(random, bytes, PATTERN_NOISE), ORIENT_UPRIGHT);
    SampleType out = random_between(random, SAMPLE_U8, SAMPLE_F32);
    Array array = {{type, random_between(random, 0, 1), 4 * random_between(random, 1, 4), raster.stride, 3,
                    random_between(random, 0, 1)},
                   line_between(-160.5, random_between(random, 1, 40000), out),
                   line_between(0, 255, out)};
    CHECK(!twins_compare(&raster, read_as_array, &array, "array"), "the array was refused");
}

static Status encode(Cursor *cursor, const void *encoder, Error *err)
{
    return ((const Encoder *)encoder)->plan(&(EncodeOptions){0}, cursor, err);
}

static void check_rows_in_and_out(Random *random, Orientation orientation)
{
    Image image = twins_image(random, random_shape(random, random_between(random, 1, 4)), PATTERN_NOISE);
    Raster raster = raster_of_image(image, orientation);
    if (orientation == ORIENT_UPRIGHT && image.shape.width > 8)
        raster.shape.width -= raster.shape.width % 8; /* rows out that need no padding removed */
    CHECK(!twins_compare(&raster, encode, &encoder_npy, "npy") &&
              !twins_compare(&raster, encode, &encoder_tiff, "TIFF"),
          "the image was refused");
}

int main(void)
{
    Random random = twins_start();
    const int channel_counts[] = {1, 2, 3, 4, 5, 37, twins_effort(70, IMAGE_MAX_BANDS)};
    static const NumberType types[] = {NUMBER_U8,  NUMBER_U16, NUMBER_U32, NUMBER_U64,
                                       NUMBER_I8,  NUMBER_I16, NUMBER_I32, NUMBER_I64,
                                       NUMBER_F16, NUMBER_F32, NUMBER_F64, NUMBER_F80};
    for (int n = 0; n < twins_effort(16, 112); n++) {
        check_measurements(&random, channel_counts[n % 7], n % PATTERN_COUNT);
        check_array(&random, types[n % (sizeof types / sizeof *types)]);
        check_rows_in_and_out(&random, 1 + n % 8);
        twins_recycle();
    }
    for (int channels = 1; channels <= 4; channels++)
        check_blurs(&random, channels);
    return twins_finish();
}
