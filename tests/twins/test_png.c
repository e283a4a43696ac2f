/* Both PNG encoders write the same bytes; tests/http/test_png.py reads the CPU's back with other decoders. */
#include <string.h>

#include "kernels/codecs/encode.h"
#include "tests/twins/twins.h"

static Status encode(Cursor *cursor, const void *is_mask, Error *err)
{
    cursor->is_mask = *(const bool *)is_mask;
    return encoder_png.plan(&(EncodeOptions){.allows_one_bit = true}, cursor, err);
}

static void compare(const Image *image, bool is_mask)
{
    Raster raster = raster_of_image(*image, ORIENT_UPRIGHT);
    CHECK(!twins_compare(&raster, encode, &is_mask, "PNG"), "the image was refused");
}

/* Sharp marks that recur, as letters do. */
static void stamp_glyphs(Random *random, const Image *image)
{
    int row_bytes = shape_row_bytes(image->shape), glyph_bytes = 7 * image->shape.channels;
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *row = image_row(image, y);
        for (int at = 4 * glyph_bytes; at < row_bytes; at += glyph_bytes) {
            int glyph = random_between(random, 0, 7), size = min_i32(glyph_bytes, row_bytes - at);
            if (glyph < 4)
                memcpy(row + at, row + glyph * glyph_bytes, size);
            else
                memset(row + at, 255, size);
        }
    }
}

/* Each row repeats its start, but for the odd byte. */
static void tile_rows(Random *random, const Image *image)
{
    int period = image->shape.channels * random_between(random, 1, random_between(random, 0, 1) ? 8 : 140);
    for (int y = 0; y < image->shape.height; y++)
        for (int i = period; i < shape_row_bytes(image->shape); i++)
            image_row(image, y)[i] = image_row(image, y)[i - period] + !random_between(random, 0, 900);
}

static void repeat_first_channel(const Image *image)
{
    for (int y = 0; y < image->shape.height; y++)
        for (int i = 0; i < shape_row_bytes(image->shape); i++)
            image_row(image, y)[i] = image_row(image, y)[i - i % image->shape.channels];
}

static void compare_patterns(Random *random, Shape shape)
{
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        Image image = twins_image(random, shape, pattern);
        compare(&image, false);
        if (pattern == PATTERN_MASK && shape.channels == 1)
            compare(&image, true);
        if (pattern == PATTERN_NOISE) {
            Image grey = twins_image(random, shape, PATTERN_SMOOTH);
            repeat_first_channel(&grey);
            compare(&grey, false);
            stamp_glyphs(random, &image);
            compare(&image, false);
            tile_rows(random, &image);
            compare(&image, false);
            memset(image.pixels, 0, shape_bytes(shape));
            compare(&image, false);
        }
        twins_recycle();
    }
}

int main(void)
{
    Random random = twins_start();
    /* Among them: streams of exactly one segment, exactly one group, and one byte more. */
    const Shape shapes[] = {{1, 1, 1},      {1, 1, 4},     {1, 70, 3},   {5000, 1, 2}, {127, 128, 1},
                            {2047, 128, 1}, {4032, 65, 1}, {1366, 3, 3}, {65535, 2, 4}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        compare_patterns(&random, shapes[i]);
    for (int n = 0, side = twins_effort(150, 1500); n < twins_effort(12, 60); n++)
        compare_patterns(
            &random, (Shape){random_between(&random, 1, side), random_between(&random, 1, side), 1 + n % 4});
    for (int channels = 1; channels <= 4; channels++)
        compare_patterns(&random,
                         (Shape){twins_effort(131, 1031), twins_effort(23, 700), channels, SAMPLE_U16});
    if (twins_effort(0, 1))
        compare_patterns(&random, (Shape){6001, 5803, 4}); /* more groups than a block has threads */
    return twins_finish();
}
