/* The device's JPEG is, byte for byte, the one that libjpeg-turbo writes with optimised tables. So its
 * coefficients are equal, and it is no larger. At the best effort it is the CPU back end's. */
#include <string.h>

#include "kernels/codecs/encode.h"
#include "tests/twins/jpeg_reference.h"
#include "tests/twins/twins.h"

static Cursor plan_on_device(const Image *image, int quality, bool halves_chroma)
{
    Error err;
    Raster raster = raster_of_image(*image, ORIENT_UPRIGHT);
    Cursor cursor = twins_plan(&backend_cuda, &raster);
    EncodeOptions options = {.quality = quality, .keeps_full_chroma = !halves_chroma};
    CHECK(!encoder_jpeg.plan(&options, &cursor, &err), "%s", err.detail);
    return cursor;
}

static Image flattened(const Image *image)
{
    Shape shape = image->shape;
    if (!shape_has_alpha(shape))
        return *image;
    int colours = --shape.channels;
    Image flat = image_at(twins_memory(shape_bytes(shape)), shape);
    for (int y = 0; y < shape.height; y++) {
        for (int i = 0; i < shape_row_bytes(shape); i++) {
            const uint8_t *pixel = image_row(image, y) + i / colours * (colours + 1);
            int alpha = pixel[colours];
            image_row(&flat, y)[i] =
                (uint8_t)((pixel[i % colours] * alpha + 255 * (255 - alpha) + 127) / 255);
        }
    }
    return flat;
}

static void compare(const Image *image, int quality, bool halves_chroma)
{
    Shape shape = image->shape;
    Image flat = flattened(image);
    int side = halves_chroma && shape.channels >= 3 ? 2 : 1;
    Bytes wanted = jpeg_make(&flat, (JpegSettings){quality, side, side, .optimises_tables = true});
    Cursor cursor = plan_on_device(image, quality, halves_chroma);
    Bytes got;
    twins_run(&cursor, &got);
    size_t same = 0;
    while (same < got.size && same < wanted.size && got.data[same] == wanted.data[same])
        same++;
    CHECK(same == wanted.size && same == got.size,
          "%dx%dx%d, quality %d, sampling %dx%d: %zu bytes for libjpeg-turbo's %zu, and byte %zu differs",
          shape.width, shape.height, shape.channels, quality, side, side, got.size, wanted.size, same);
}

static Status encode(Cursor *cursor, const void *options, Error *err)
{
    return encoder_jpeg.plan(options, cursor, err);
}

static void compare_samplings(const Image *image, int quality)
{
    Raster raster = raster_of_image(*image, ORIENT_UPRIGHT);
    EncodeOptions best = {quality, .keeps_full_chroma = quality % 3 == 0, .is_progressive = quality % 8 == 0,
                          .effort = EFFORT_BEST};
    CHECK(!twins_compare(&raster, encode, &best, "the best JPEG"), "the image was refused");
    compare(image, quality, true);
    if (image->shape.channels >= 3)
        compare(image, quality, false);
    twins_recycle();
}

/* Each sample becomes 0 or 255, which makes the largest coefficients and the longest files. */
static void harden(const Image *image)
{
    for (size_t i = 0; i < shape_bytes(image->shape); i++)
        image->pixels[i] = image->pixels[i] < 128 ? 0 : 255;
}

static void compare_extremes(Random *random, Shape shape)
{
    for (int quality = 1; quality <= 100; quality += 99) {
        Image image = twins_image(random, shape, PATTERN_NOISE);
        harden(&image);
        compare_samplings(&image, quality);
        image = twins_image(random, shape, PATTERN_MASK);
        compare_samplings(&image, quality);
    }
    Image flat = twins_image(random, shape, PATTERN_NOISE);
    memset(flat.pixels, 128, shape_bytes(shape));
    compare_samplings(&flat, 85);
}

static Status do_nothing(const NodeIo *io, const void *params, Error *err)
{
    (void)io, (void)params, (void)err;
    return STATUS_OK;
}

/* The device keeps within too small a buffer, as twins_run() checks, and still reports the whole size. */
static void check_short_buffers(Random *random)
{
    Image image = twins_image(random, (Shape){200, 150, 3}, PATTERN_NOISE);
    Cursor cursor = plan_on_device(&image, 90, true);
    Bytes whole, unused;
    twins_run(&cursor, &whole);
    size_t wanted = program_report(cursor.program, cursor.image - 1)->size;
    const size_t capacities[] = {whole.size, whole.size - 1, whole.size / 2, whole.size - wanted};
    for (size_t i = 0; i < sizeof capacities / sizeof *capacities; i++) {
        cursor = plan_on_device(&image, 90, true);
        Entry *head = &cursor.program->entries[cursor.image], *scan = head - 1;
        scan->node.out_bytes = capacities[i];
        Kernel ignores_size = *head->node.kernel;
        ignores_size.after_slot = do_nothing;
        head->node.kernel = i ? &ignores_size : head->node.kernel;
        twins_run(&cursor, &unused);
        CHECK(program_report(cursor.program, cursor.image - 1)->size == wanted, "with room for %zu",
              capacities[i]);
    }
    twins_recycle();
}

int main(void)
{
    Random random = twins_start();
    check_short_buffers(&random);
    /* Among them: exactly one tile of 192 blocks, and one block more. */
    const Shape extremes[] = {{1, 1, 1}, {1, 1, 4}, {128, 96, 1}, {1537, 3, 2}, {128, 64, 3}, {211, 157, 3}};
    for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++)
        compare_extremes(&random, extremes[i]);

    /* Every quality, and every way in which an edge can cut an MCU, in each direction. */
    for (int n = 0; n < twins_effort(100, 1600); n++) {
        Shape shape = {1 + n % 32, 1 + (n + n / 32 * 7) % 32, n % 3 ? 3 : random_between(&random, 1, 4)};
        Image image = twins_image(&random, shape, PATTERN_NOISE);
        compare_samplings(&image, 1 + n % 100);
    }
    for (int n = 0, side = twins_effort(300, 2500); n < twins_effort(16, 160); n++) {
        Shape shape = {random_between(&random, 1, side), random_between(&random, 1, side), 1 + n % 4};
        Image image = twins_image(&random, shape, n / 4 % PATTERN_COUNT);
        compare_samplings(&image, random_between(&random, 1, 100));
    }

    /* The longest sides. The first has more tiles than one of them looks back over, and codes that would
     * pass 16 bits. */
    const Shape long_shapes[] = {{65500, 33, 1}, {2, 65500, 3}};
    for (size_t i = 0; i < sizeof long_shapes / sizeof *long_shapes; i++) {
        Image image = twins_image(&random, long_shapes[i], PATTERN_SMOOTH);
        compare_samplings(&image, 95);
    }
    if (twins_effort(0, 1))
        compare_extremes(&random, (Shape){6001, 4003, 3});
    return twins_finish();
}
