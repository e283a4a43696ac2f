#include "kernels/passes/denoise/median.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"
#include "kernels/passes/denoise/median_16.h"

#include <string.h>

#define NETWORK_SAMPLE uint8_t
#include "kernels/passes/denoise/median_network.h"

ALWAYS_INLINE void two_rows_of_size(uint8_t *restrict upper, uint8_t *restrict lower, Window *window, int y,
                                    int size)
{
    ptrdiff_t channels = window->image->shape.channels, length = shape_row_bytes(window->image->shape);
    const uint8_t *lines[MEDIAN_MAX_NETWORK_SIZE + 1];
    for (int j = 0; j <= size; j++)
        lines[j] = (const uint8_t *)window_row(window, y - size / 2 + j) - size / 2 * channels;
#pragma GCC ivdep
    for (ptrdiff_t x = 0; x < length; x++) {
        NetworkRow rows[MEDIAN_MAX_NETWORK_SIZE + 1];
        Lanes medians[2];
        NETWORK_UNROLL
        for (int j = 0; j <= size; j++) {
            NETWORK_UNROLL
            for (int i = 0; i < size; i++)
                rows[j].at[i] = lines[j][x + i * channels];
            network_sort_row(&rows[j], size);
        }
        network_medians(medians, rows, size);
        upper[x] = medians[0];
        lower[x] = medians[1];
    }
}

VECTORISED static void median_by_network(const NodeIo *io, int size)
{
    uint8_t *spare_row = io->scratch;
    Window window = window_open(&io->src, WINDOW_BYTES, size + 1, size / 2, &spare_row);
    for (int y = 0; y < io->src.shape.height; y += 2) {
        uint8_t *lower = y + 1 < io->src.shape.height ? image_row(&io->dst, y + 1) : spare_row;
        if (size == 3)
            two_rows_of_size(image_row(&io->dst, y), lower, &window, y, 3);
        else
            two_rows_of_size(image_row(&io->dst, y), lower, &window, y, 5);
    }
}

/* Larger sizes follow Perreault and Hebert: every column keeps a histogram, and the square's is their
 * sliding sum. Each has a coarse level for the high four bits and 16 fine ones for the low four. Counts
 * are cumulative, so a rank is found by one comparison. */
typedef int16_t Counts __attribute__((vector_size(32)));

typedef struct {
    Counts coarse, fine[16];
} Histogram;
_Static_assert(sizeof(Histogram) == MEDIAN_HISTOGRAM_BYTES, "planning reserves the scratch");

ALWAYS_INLINE void histogram_count(Histogram *histogram, int value, int sign)
{
    static const int16_t step[32] = {[16] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    Counts coarse, fine;
    memcpy(&coarse, step + 16 - value / 16, sizeof coarse);
    memcpy(&fine, step + 16 - value % 16, sizeof fine);
    histogram->coarse += coarse * (int16_t)sign;
    histogram->fine[value / 16] += fine * (int16_t)sign;
}

/* The bin that holds the sample of this rank, counted from 0. */
ALWAYS_INLINE int bin_of_rank(const Counts *counts, int rank)
{
    typedef uint64_t Quads __attribute__((vector_size(32)));
    Quads passed = (Quads)(*counts - (int16_t)(rank + 1)) >> 15 & 0x0001000100010001;
    return (int)((passed[0] + passed[1] + passed[2] + passed[3]) * 0x0001000100010001 >> 48);
}

/* Brings one fine level of the square from where it was last needed to `x`. */
ALWAYS_INLINE void catch_up(Counts *fine, const Histogram *columns, int bin, int from, int x, int size)
{
    Counts sum = *fine;
    if (2 * (x - from) > size) {
        sum = columns[x].fine[bin];
        for (int i = 1; i < size; i++)
            sum += columns[x + i].fine[bin];
    } else {
        for (int i = from; i < x; i++)
            sum += columns[i + size].fine[bin] - columns[i].fine[bin];
    }
    *fine = sum;
}

ALWAYS_INLINE void medians_of_row(uint8_t *out, size_t channels, const Histogram *columns, int width,
                                  int size)
{
    Histogram square = {0};
    int rank = size * size / 2, fine_at[16];
    for (int bin = 0; bin < 16; bin++)
        fine_at[bin] = -size;
    for (int i = 0; i < size - 1; i++)
        square.coarse += columns[i].coarse;
    for (int x = 0; x < width; x++) {
        square.coarse += columns[x + size - 1].coarse;
        int bin = bin_of_rank(&square.coarse, rank), below = bin ? square.coarse[bin - 1] : 0;
        catch_up(&square.fine[bin], columns, bin, fine_at[bin], x, size);
        fine_at[bin] = x;
        out[x * channels] = (uint8_t)(16 * bin + bin_of_rank(&square.fine[bin], rank - below));
        square.coarse -= columns[x].coarse;
    }
}

VECTORISED static void median_of_strip(const NodeIo *io, int left, int channel, int size)
{
    Shape shape = io->src.shape;
    int radius = size / 2, width = min_i32(MEDIAN_STRIP, shape.width - left), count = width + size - 1;
    Histogram *columns = memset(io->scratch, 0, count * sizeof *columns);
    for (int y = 1 - size; y < shape.height; y++) {
        const uint8_t *entering = clamped_row(&io->src, y + radius) + channel;
        const uint8_t *leaving = clamped_row(&io->src, y - radius - 1) + channel;
        for (int i = 0; i < count; i++) {
            int offset = clamp_i32(left - radius + i, 0, shape.width - 1) * shape.channels;
            histogram_count(&columns[i], entering[offset], 1);
            if (y > 0)
                histogram_count(&columns[i], leaving[offset], -1);
        }
        if (y >= 0)
            medians_of_row(image_row(&io->dst, y) + left * shape.channels + channel, shape.channels, columns,
                           width, size);
    }
}

static void median_on_host(const NodeIo *io, const void *params)
{
    int size = *(const int *)params;
    if (size <= MEDIAN_MAX_NETWORK_SIZE) {
        median_by_network(io, size);
        return;
    }
    for (int left = 0; left < io->src.shape.width; left += MEDIAN_STRIP)
        for (int channel = 0; channel < io->src.shape.channels; channel++)
            median_of_strip(io, left, channel, size);
}

const Kernel kernel_median = {"median", STAGE_FILTER, median_on_host, ON_DEVICE(median_on_device)};

static Status append_at_16_bits(Cursor *cursor, int size, Error *err)
{
    _Static_assert(MEDIAN_16_MAX_SIZE == 7, "the refusal names it");
    if (size > MEDIAN_16_MAX_SIZE)
        return plan_require_8_bits(cursor, "a size above 7", err);
    Shape shape = cursor->out;
    Cost cost = {0.1 * size * size * shape.channels * window_pixels(shape, size / 2),
                 median_16_scratch_bytes(size, shape)};
    return plan_append(cursor, &(Node){&kernel_median_16, NODE_PARAMS(size), .out = shape, .cost = cost},
                       err);
}

Status median_append(Cursor *cursor, int size, Error *err)
{
    Shape shape = cursor->out;
    if (shape.sample == SAMPLE_U16)
        return append_at_16_bits(cursor, size, err);
    double sample_ns = size <= MEDIAN_MAX_NETWORK_SIZE ? 0.2 * size : 15;
    Cost cost = {sample_ns * shape.channels * window_pixels(shape, size / 2),
                 median_scratch_bytes(size, shape)};
    return plan_append_keeping_mask(
        cursor, &(Node){&kernel_median, NODE_PARAMS(size), .out = shape, .cost = cost}, err);
}
