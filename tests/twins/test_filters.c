/* The neighbourhood filters where their kernels change: at the edges of tiles, and at the parameters that
 * choose another kernel or strip height. */
#include "tests/twins/twins.h"

#include <stdio.h>

/* Sizes just past one block of a kernel. Some divide rows by bytes and some by pixels. */
typedef struct {
    const char *steps;
    int bytes, pixels, rows;
} Case;

static const Case cases[] = {
    {"blur:0.1", 496, 0, 16},
    {"blur:1.07", 480, 0, 16},
    {"blur:1.08", 496, 0, 16},
    {"blur:2", 464, 0, 16},
    {"blur:2.01", 448, 0, 16},
    {"blur:3.3", 416, 0, 16},
    {"blur:5.1", 352, 0, 16},
    {"blur:8", 0, 192, 16},
    {"blur:8.01", 0, 256, 16},
    {"blur:2.2", 0, 128, 16},
    {"blur:12", 0, 160, 16},
    {"blur:12.01", 0, 256, 16},
    {"blur:16.01", 0, 256, 32},
    {"blur:40", 0, 64, 64},
    {"blur:200", 0, 256, 32},
    {"sharpen:1", 480, 0, 16},
    {"sharpen:7,10", 448, 0, 16},
    {"sharpen:20,3", 0, 64, 16},
    {"box:3", 0, 1016, 8},
    {"box:17", 0, 1000, 16},
    {"box:255", 0, 768, 32},
    {"adaptive:7,2", 0, 1016, 8},
    {"adaptive:97,-3", 0, 920, 32},
    {"conv:3,divisor=2", 256, 0, 32},
    {"conv:1,2,1,2,4,2,1,2,1", 256, 0, 32},
    {"conv:-4096,0,4096,0,1,0,4096,0,-4096,offset=100", 256, 0, 32},
    {"conv:0,0.37,0,-4000.04,0.63,4000.04,0,0,0,offset=-3", 256, 0, 2}, /* needs fine weights */
    {"emboss", 256, 0, 32},
    {"sobel", 0, 256, 32},
    {"scharr:y", 0, 16, 4},
    {"laplacian", 0, 24, 4},
    {"canny:20,60", 0, 256, 32},
    {"canny:0,500", 0, 64, 32},
    {"erode:1", 256, 0, 32},
    {"dilate:3", 256, 0, 32},
    {"close:5", 256, 0, 32},
    {"tophat:7", 256, 0, 32},
    {"erode:9", 4064, 0, 2},
    {"dilate:11", 16, 0, 502},
    {"open:17", 64, 0, 24},
    {"blackhat:65", 64, 0, 70},
    {"erode:255", 3072, 0, 1},
    {"dilate:255", 16, 0, 258},
    {"median:3", 256, 0, 32},
    {"median:5", 256, 0, 32},
    {"median:7", 64, 0, 46},
    {"median:17", 0, 192, 3},
    {"median:31", 8, 0, 94},
    {"bilateral:0.1,1000", 0, 64, 32},
    {"bilateral:2.6,30", 0, 64, 32},
    {"bilateral:16,200", 0, 8, 4},
};

static void compare(Random *random, const char *steps, Shape shape)
{
    Image image = twins_image(random, shape, (Pattern)random_between(random, 0, PATTERN_COUNT - 1));
    CHECK(twins_compare_steps(&image, steps, NULL, NULL) == STATUS_OK, "%s was refused", steps);
    twins_recycle();
}

static void compare_case(Random *random, const Case *test, int channels)
{
    int width = test->pixels ? test->pixels : test->bytes / channels;
    compare(random, test->steps, (Shape){width + random_between(random, 1, 9), test->rows + 1, channels});
    compare(random, test->steps,
            (Shape){random_between(random, 1, 3), random_between(random, 1, 3), channels});
    for (int round = 0; round < twins_effort(0, 6); round++)
        compare(
            random, test->steps,
            (Shape){max_i32(random_between(random, 1, 3) * width + random_between(random, -1, 1) * round, 1),
                    random_between(random, 1, 3) * test->rows + round, channels});
}

static void compare_kernels_of_size(Random *random, int size, int channels)
{
    char steps[8 * 15 * 15];
    int length = 0, least = random_between(random, 0, 1) ? 0 : -40;
    for (int i = 0; i < size * size; i++)
        length += snprintf(steps + length, sizeof steps - length, "%s%d",
                           i ? "," : "conv:", random_between(random, least, 99));
    compare(random, steps, (Shape){256 / channels + random_between(random, 1, 9), 33, channels});
}

/* The centre leaves 16 bits too few for the decimals around it. The image is nearly flat, or the gain would
 * turn every result black or white. */
static void compare_fine_kernel(Random *random, int channels)
{
    char steps[8 * 15 * 15];
    int length = 0, count = 15 * 15;
    for (int i = 0; i < count; i++)
        length += snprintf(steps + length, sizeof steps - length, "%s%.3f",
                           i ? "," : "conv:", i == count / 2 ? 1 + 1.003 * (count - 1) : -1.003);
    Shape shape = {256 / channels + random_between(random, 1, 9), 17, channels};
    Image image = twins_image(random, shape, PATTERN_NOISE);
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < shape_row_bytes(shape); i++)
            image_row(&image, y)[i] = image_row(&image, y)[i] < 32 ? 101 : 100;
    CHECK(twins_compare_steps(&image, steps, NULL, NULL) == STATUS_OK, "%s was refused", steps);
    twins_recycle();
}

/* Rows end at every place within a vector. */
static void compare_row_ends(Random *random, int channels)
{
    for (int width = 1; width <= 33; width++)
        compare(random, "blur:1/emboss/median:3/box:3/open:9/sobel", (Shape){width, 3, channels});
}

/* One faint line winds through many blocks, and hangs on a single strong pixel at its far end. */
static void compare_long_hysteresis(Random *random, Shape shape)
{
    Image image = twins_image(random, shape, PATTERN_NOISE);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++) {
            bool is_turn = y / 8 % 2 ? x >= 4 && x < 8 : x >= shape.width - 8 && x < shape.width - 4;
            bool is_line = y % 8 < 4 && x >= 4 && x < shape.width - 4;
            image_row(&image, y)[x] = is_line || is_turn ? 20 : 0;
        }
    image_row(&image, shape.height - 6)[shape.width / 2] = 255;
    CHECK(twins_compare_steps(&image, "canny:30,300", NULL, NULL) == STATUS_OK, "canny was refused");
    twins_recycle();
}

int main(void)
{
    Random random = twins_start();
    for (int channels = 1; channels <= 4; channels++) {
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            compare_case(&random, &cases[i], channels);
        for (int size = 5; size <= 15; size += 2)
            compare_kernels_of_size(&random, size, channels);
        compare_fine_kernel(&random, channels);
        compare_row_ends(&random, channels);
    }
    compare_long_hysteresis(&random, (Shape){twins_effort(150, 2000), twins_effort(72, 1600), 1});
    return twins_finish();
}
