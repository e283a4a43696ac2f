/* Histograms and the products of channels: directly for up to four channels, through planes for more. */
#include "kernels/passes/analysis/stats.h"

#include <string.h>

#include "kernels/cpu/vector.h"
#include "kernels/passes/analysis/stats_16.h"

/* Neighbours count into different copies; on a flat image each would otherwise wait for the last. */
ALWAYS_INLINE void count_levels(const Image *image, int channels, uint32_t *histograms)
{
    enum { COPIES = 4 };
    uint32_t counts[COPIES * 4][STATS_LEVELS] = {{0}};
    int lanes = COPIES * channels, row_bytes = image->shape.width * channels;
    for (int y = 0; y < image->shape.height; y++) {
        const uint8_t *row = image_row(image, y);
        int at = 0;
        for (; at + lanes <= row_bytes; at += lanes)
            for (int lane = 0; lane < lanes; lane++)
                counts[lane][row[at + lane]]++;
        for (int lane = 0; at + lane < row_bytes; lane++)
            counts[lane][row[at + lane]]++;
    }
    for (int lane = 0; lane < lanes; lane++)
        for (int level = 0; level < STATS_LEVELS; level++)
            histograms[lane % channels * STATS_LEVELS + level] += counts[lane][level];
}

/* A row's sums fit: 65535 * 255^2 < 2^32. */
ALWAYS_INLINE void multiply_row(const uint8_t *row, int width, int channels, uint64_t *products)
{
    uint32_t sums[4][4] = {{0}};
    for (int x = 0; x < width; x++, row += channels)
#pragma GCC unroll 4
        for (int i = 0; i < channels; i++)
#pragma GCC unroll 4
            for (int j = i + 1; j < channels; j++)
                sums[i][j] += row[i] * row[j];
    for (int i = 0; i < channels; i++)
        for (int j = i + 1; j < channels; j++)
            products[i * channels + j] += sums[i][j];
}

ALWAYS_INLINE void sum_layout(const Image *image, int channels, uint32_t *histograms, uint64_t *products)
{
    count_levels(image, channels, histograms);
    for (int y = 0; y < image->shape.height; y++)
        multiply_row(image_row(image, y), image->shape.width, channels, products);
}

VECTORISED static void sum_channels(const Image *image, uint32_t *histograms, uint64_t *products)
{
    if (image->shape.channels == 1)
        sum_layout(image, 1, histograms, products);
    else if (image->shape.channels == 2)
        sum_layout(image, 2, histograms, products);
    else if (image->shape.channels == 3)
        sum_layout(image, 3, histograms, products);
    else
        sum_layout(image, 4, histograms, products);
}

typedef int16_t Plane[STATS_PLANE_PITCH];

/* Four planes by two: eight sums and six operands fill AVX2's registers. */
VECTORISED static void multiply_planes(Plane *planes, int bands, uint64_t *products)
{
    enum { ROWS = STATS_GROUP, COLUMNS = 2 };
    for (int top = 0; top < bands; top += ROWS)
        for (int left = top; left < bands; left += COLUMNS) {
            int32_t sums[ROWS][COLUMNS] = {{0}};
            for (int at = 0; at < STATS_BATCH; at++)
                for (int i = 0; i < ROWS; i++)
                    for (int j = 0; j < COLUMNS; j++)
                        sums[i][j] += planes[top + i][at] * planes[left + j][at];
            for (int i = 0; i < ROWS; i++)
                for (int j = 0; j < COLUMNS; j++)
                    if (top + i < left + j && left + j < bands)
                        products[(top + i) * bands + left + j] += sums[i][j];
        }
}

/* Copies `count` pixels to the planes from `at` on, counting their levels on the way. */
static void fill_planes(const uint8_t *pixels, int count, int bands, Plane *planes, int at,
                        uint32_t *histograms)
{
    for (int band = 0; band < bands; band++)
        for (int i = 0; i < count; i++) {
            uint8_t level = pixels[i * bands + band];
            planes[band][at + i] = level;
            histograms[band * STATS_LEVELS + level]++;
        }
}

static void sum_bands(const Image *image, Plane *planes, uint32_t *histograms, uint64_t *products)
{
    int bands = image->shape.channels, filled = 0;
    memset(planes, 0, stats_scratch_bytes(bands));
    for (int y = 0; y < image->shape.height; y++)
        for (int x = 0, count; x < image->shape.width; x += count) {
            count = min_i32(image->shape.width - x, STATS_BATCH - filled);
            fill_planes(image_row(image, y) + x * bands, count, bands, planes, filled, histograms);
            filled = (filled + count) % STATS_BATCH;
            if (!filled)
                multiply_planes(planes, bands, products);
        }
    for (int band = 0; band < bands; band++)
        memset(planes[band] + filled, 0, sizeof(int16_t) * (STATS_BATCH - filled));
    multiply_planes(planes, bands, products);
}

static void stats_on_host(const NodeIo *io, const void *params)
{
    (void)params;
    const Image *image = &io->src;
    uint8_t *result = io->dst.pixels;
    int channels = image->shape.channels;
    uint64_t *products = (uint64_t *)(result + stats_products_offset(channels));
    memset(result, 0, stats_result_bytes(channels));
    if (channels <= 4)
        sum_channels(image, (uint32_t *)result, products);
    else
        sum_bands(image, (Plane *)io->scratch, (uint32_t *)result, products);
}

const Kernel kernel_stats = {"stats", STAGE_FILTER, stats_on_host, ON_DEVICE(stats_on_device)};

Status stats_append(Cursor *cursor, Error *err)
{
    int channels = cursor->out.channels;
    double samples = (double)shape_pixels(cursor->out) * channels;
    Node of_8 = {&kernel_stats, .out_bytes = stats_result_bytes(channels),
                 .cost = {samples * (1 + 0.02 * channels), stats_scratch_bytes(channels)}};
    Node of_16 = {&kernel_stats_16, .out_bytes = stats_16_result_bytes(channels),
                  .cost.work_ns = samples * (3 + 0.5 * channels)};
    return plan_append(cursor, cursor->out.sample == SAMPLE_U16 ? &of_16 : &of_8, err);
}
