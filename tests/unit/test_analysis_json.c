/* Analysis answers at sizes too large to upload in a test: valid JSON, right figures, within the bound. */
#include <jansson.h>
#include <math.h>

#include "api/analysis_json.h"
#include "kernels/passes/analysis/blobs.h"
#include "kernels/passes/analysis/stats.h"
#include "tests/unit/check.h"

/* Frees `result`. */
static json_t *write_and_read(Analysis analysis, Shape shape, uint8_t *result)
{
    size_t bound = analysis_json_bound(&analysis, shape);
    char *text = malloc(bound);
    size_t length = analysis_json_write(&analysis, shape, result, text);
    CHECK(length <= bound, "%zu bytes, over the bound of %zu", length, bound);
    json_error_t error;
    json_t *answer = json_loadb(text, length, 0, &error);
    CHECK(answer, "%s", error.text);
    free(text);
    free(result);
    return answer;
}

static void check_nine_digits(const json_t *got, double wanted)
{
    CHECK(json_is_number(got) && fabs(json_number_value(got) - wanted) <= 5.1e-9 * fabs(wanted),
          "%.12g, not %.12g", json_number_value(got), wanted);
}

/* White but for one pixel of 254 in each band, never the same pixel: floating-point sums would lose it. */
static void test_covariance_of_the_largest_image(void)
{
    Analysis analysis = {ANALYSIS_STATS};
    Shape shape = {IMAGE_MAX_SIDE, IMAGE_MAX_SIDE, IMAGE_MAX_BANDS};
    uint64_t pixels = shape_pixels(shape);
    uint8_t *result = calloc(1, stats_result_bytes(shape.channels));
    uint32_t *histograms = (uint32_t *)result;
    uint64_t *products = (uint64_t *)(result + stats_products_offset(shape.channels));
    for (int i = 0; i < shape.channels; i++) {
        histograms[i * STATS_LEVELS + 254] = 1;
        histograms[i * STATS_LEVELS + 255] = (uint32_t)pixels - 1;
        for (int j = i + 1; j < shape.channels; j++)
            products[i * shape.channels + j] = (pixels - 2) * 255 * 255 + 2 * 254 * 255;
    }
    json_t *answer = write_and_read(analysis, shape, result);
    const json_t *row = json_array_get(json_object_get(answer, "covariance"), 7);
    for (int j = 0; j < shape.channels; j++)
        check_nine_digits(json_array_get(row, j), (j == 7 ? 1 : -1 / ((double)pixels - 1)) / (double)pixels);
    json_decref(answer);
}

static void test_centroids_of_every_magnitude(Random *random)
{
    enum { COUNT = 5000 };
    static Blob wanted[COUNT];
    Analysis analysis = {ANALYSIS_BLOBS, 1, COUNT};
    Shape shape = {IMAGE_MAX_SIDE, IMAGE_MAX_SIDE, 1};
    uint8_t *result = malloc(sizeof(BlobTotals) + COUNT * sizeof(Blob));
    *(BlobTotals *)result = (BlobTotals){UINT32_MAX, COUNT};
    for (int i = 0; i < COUNT; i++) {
        uint64_t area = random_next(random) | 1u << 31, power_of_ten = (uint64_t)pow(10, i % 5);
        wanted[i] = (Blob){area * 65534 / random_between(random, 1, 99) >> i % 40,
                           area * power_of_ten - i % 3, /* rounds up to a new digit */
                           (uint32_t)area,
                           10000,
                           10000,
                           65534,
                           65534};
        ((Blob *)(result + sizeof(BlobTotals)))[i] = wanted[i];
    }
    json_t *answer = write_and_read(analysis, shape, result);
    for (int i = 0; i < COUNT; i++) {
        const json_t *blob = json_array_get(json_object_get(answer, "blobs"), i);
        check_nine_digits(json_object_get(blob, "cx"), (double)wanted[i].sum_x / wanted[i].area);
        check_nine_digits(json_object_get(blob, "cy"), (double)wanted[i].sum_y / wanted[i].area);
    }
    json_decref(answer);
}

int main(void)
{
    Random random = random_start();
    test_covariance_of_the_largest_image();
    test_centroids_of_every_magnitude(&random);
    return 0;
}
