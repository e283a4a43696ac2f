/* Both back ends choose the same palette and indices, and so write the same PNG and GIF. */
#include <string.h>

#include "kernels/codecs/encode.h"
#include "tests/twins/twins.h"

typedef struct {
    const Encoder *encoder;
    EncodeOptions options;
} Way;

static Status encode(Cursor *cursor, const void *context, Error *err)
{
    const Way *way = context;
    return encode_plan(way->encoder, &way->options, cursor, err);
}

static void compare(const Image *image, const Encoder *encoder, int colours, bool dithers)
{
    Raster raster = raster_of_image(*image, ORIENT_UPRIGHT);
    Way way = {encoder, {.colours = colours, .dithers = dithers}};
    CHECK(!twins_compare(&raster, encode, &way, encoder->name), "the image was refused");
}

/* Each of the first `count` pixels gets a colour of its own, and the rest repeat them. */
static void limit_colours(const Image *image, int count)
{
    for (int y = 0, at = 0; y < image->shape.height; y++)
        for (int x = 0; x < image->shape.width; x++, at++)
            memcpy(image_row(image, y) + 4 * x,
                   (uint8_t[]){at % count, at % count >> 8, 7, at % count % 3 * 127}, 4);
}

int main(void)
{
    Random random = twins_start();
    const int counts[] = {2, 3, 16, 17, 100, 256};
    for (int n = 0, side = twins_effort(70, 1300); n < twins_effort(24, 96); n++) {
        Shape shape = {random_between(&random, 1, side), random_between(&random, 1, side), 1 + n % 4};
        Image image = twins_image(&random, shape, n / 4 % PATTERN_COUNT);
        compare(&image, n % 5 ? &encoder_png : &encoder_gif, counts[random_between(&random, 0, 5)], n % 7);
        twins_recycle();
    }

    /* On each side of the census's limits. A third of the colours are transparent. */
    const int limits[] = {1, 255, 256, 257, 382, 383, 384, 1500};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        Image image =
            twins_image(&random, (Shape){twins_effort(41, 901), twins_effort(39, 703), 4}, PATTERN_NOISE);
        limit_colours(&image, limits[i]);
        compare(&image, &encoder_png, 256, true);
        twins_recycle();
    }

    const Shape extremes[] = {{1, 1, 4},
                              {twins_effort(3001, 65535), 1, 3},
                              {1, twins_effort(3001, 65535), 2},
                              {twins_effort(9, 6001), twins_effort(9, 4003), 3}};
    for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++) {
        Image image = twins_image(&random, extremes[i], PATTERN_SMOOTH);
        compare(&image, &encoder_png, 40, true);
        twins_recycle();
    }
    return twins_finish();
}
