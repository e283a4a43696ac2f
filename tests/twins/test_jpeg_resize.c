/* A resize that reads a JPEG's planes gives what the CPU makes of the decoded picture. */
#include <string.h>

#include "kernels/codecs/jpeg/device.h"
#include "kernels/codecs/jpeg/headers.h"
#include "kernels/passes/resize/resample.h"
#include "kernels/passes/resize/scaling.h"
#include "tests/twins/jpeg_reference.h"
#include "tests/twins/twins.h"

/* From a sixtieth to thrice, and any part of that. */
static Scaling random_scaling(Random *random, int from)
{
    int scaled =
        div_up(from * random_between(random, 1, 3), random_between(random, 1, random_between(random, 1, 60)));
    int skipped = random_between(random, 0, 1) ? random_between(random, 0, scaled - 1) : 0;
    return (Scaling){from, scaled - skipped, scaled, skipped};
}

static Cursor plan_decoder(Bytes file)
{
    Cursor cursor = twins_plan(&backend_cuda, NULL);
    JpegScan scan;
    Error err;
    CHECK(jpeg_scan_read(file, &scan) && !jpeg_plan_scan(&scan, ORIENT_UPRIGHT, 0, &cursor, &err),
          "not planned");
    return cursor;
}

static Cursor plan_resize(Cursor cursor, const Scaling *sides, ResizeKernel kernel)
{
    Error err;
    CHECK(!scaling_append(&cursor, sides[0], sides[1], kernel, &err), "%s", err.detail);
    return cursor;
}

static Image run(Cursor cursor)
{
    Bytes pixels;
    CHECK(!twins_run(&cursor, &pixels), "declined");
    return image_at(memcpy(twins_memory(pixels.size), pixels.data, pixels.size), cursor.out);
}

static void check_equal(Image got, Image wanted)
{
    for (int y = 0; y < wanted.shape.height; y++)
        CHECK(!memcmp(image_row(&got, y), image_row(&wanted, y), shape_row_bytes(wanted.shape)),
              "row %d of %dx%d differs", y, wanted.shape.width, wanted.shape.height);
}

int main(void)
{
    Random random = twins_start();
    int count = twins_effort(60, 600), fused = 0;
    for (int n = 0; n < count; n++) {
        Shape shape = {random_between(&random, 5, n % 3 ? 100 : 1100),
                       random_between(&random, 1, twins_effort(70, 700)), 3};
        Image image = twins_image(&random, shape, PATTERN_NOISE);
        Bytes file = jpeg_make(&image, (JpegSettings){70, 1 + n % 2, 1 + n / 2 % 2});
        Scaling sides[] = {random_scaling(&random, shape.width), random_scaling(&random, shape.height)};
        ResizeKernel kernel = random_between(&random, KERNEL_LANCZOS, KERNEL_AREA);

        Image decoded = run(plan_decoder(file));
        Raster raster = raster_of_image(decoded, ORIENT_UPRIGHT);
        Image wanted = run(plan_resize(twins_plan(&backend_cpu, &raster), sides, kernel));
        Cursor resized = plan_resize(plan_decoder(file), sides, kernel);
        fused += plan_last(&resized, &kernel_resample_ycbcr) != NULL;
        check_equal(run(resized), wanted);

        Cursor whole = plan_decoder(file); /* another result still gets the picture */
        plan_resize(plan_branch(&whole), sides, kernel);
        check_equal(run(whole), decoded);
        twins_recycle();
    }
    CHECK(fused > count / 2, "only %d resizes read the planes", fused);
    return twins_finish();
}
