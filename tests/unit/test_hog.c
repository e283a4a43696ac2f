/* The integer orientation and length of every possible gradient, against floating point. */
#include "kernels/passes/analysis/hog.h"
#include "tests/unit/check.h"

static void check_gradient(int dx, int dy)
{
    double degrees = dy ? fmod(atan2(dy, dx) * 180 / M_PI + 180, 180) : 0;
    CHECK(hog_bin(dx, dy) == (int)(degrees / 20), "(%d, %d) at %f degrees", dx, dy, degrees);
    CHECK(hog_magnitude(dx, dy) == lround(ldexp(hypot(dx, dy), HOG_MAGNITUDE_BITS)), "(%d, %d)", dx, dy);
}

/* Four cells, each with all it can hold in one bin, give four features of 1/2. */
static void check_fullest_block(void)
{
    uint32_t cells[2 * HOG_BINS] = {0}, features[HOG_BLOCK_FEATURES];
    cells[2] = cells[HOG_BINS + 2] = HOG_CELL * HOG_CELL * hog_magnitude(255, 255);
    hog_normalise(cells, cells, features);
    for (int i = 0; i < HOG_BLOCK_FEATURES; i++)
        CHECK(features[i] == (i % HOG_BINS == 2 ? HOG_ONE / 2 : 0), "feature %d is %u", i, features[i]);
}

int main(void)
{
    for (int dy = -255; dy <= 255; dy++)
        for (int dx = -255; dx <= 255; dx++)
            check_gradient(dx, dy);
    Random random = random_start();
    for (int i = 0; i < 10000; i++) {
        uint64_t root = random_next(&random) % 3800000000u + 1;
        CHECK(hog_root(root * root) == root && hog_root(root * root - 1) == root - 1, "%u", (uint32_t)root);
    }
    check_fullest_block();
    return 0;
}
