/* Both back ends write the same AVIF; tests/unit/test_av1.c holds the CPU's to two decoders. */
#include "kernels/codecs/encode.h"
#include "tests/twins/twins.h"

static Status encode(Cursor *cursor, const void *options, Error *err)
{
    return encode_plan(&encoder_avif, options, cursor, err);
}

static void compare(Random *random, Shape shape, Pattern pattern, EncodeOptions options)
{
    Raster raster = raster_of_image(twins_image(random, shape, pattern), ORIENT_UPRIGHT);
    CHECK(!twins_compare(&raster, encode, &options, "AVIF"), "the image was refused");
    twins_recycle();
}

int main(void)
{
    Random random = twins_start();
    for (int n = 0; n < twins_effort(16, 96); n++) {
        int side = n % 5 ? twins_effort(90, 400) : 12;
        Shape shape = {random_between(&random, 1, side), random_between(&random, 1, side), 1 + n % 4};
        EncodeOptions options = {n % 7 == 0   ? 1
                                 : n % 7 == 1 ? 100
                                              : random_between(&random, 2, 99),
                                 .keeps_full_chroma = random_between(&random, 0, 1),
                                 .is_subsampling_given = true,
                                 .effort = random_between(&random, EFFORT_FAST, EFFORT_BEST)};
        compare(&random, shape, n / 4 % PATTERN_COUNT, options);
    }
    /* Long runs of one CDF's symbols; then more symbols than a GPU has room for. */
    compare(&random, (Shape){200, 150, 1}, PATTERN_NOISE, (EncodeOptions){30});
    compare(&random, (Shape){64, 40, 4}, PATTERN_NOISE, (EncodeOptions){100});
    /* Two tiles across; then two rows of them, and more runs than a GPU holds at once. */
    compare(&random, (Shape){4100, twins_effort(1, 100), twins_effort(1, 4)}, PATTERN_BLOCKS,
            (EncodeOptions){50});
    if (twins_effort(0, 1)) {
        compare(&random, (Shape){4096, 2400, 1}, PATTERN_BLOCKS, (EncodeOptions){50});
        compare(&random, (Shape){40, 32768, 3}, PATTERN_SMOOTH, (EncodeOptions){50});
    }
    return twins_finish();
}
