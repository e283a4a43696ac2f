#include "kernels/passes/analysis/stats_float.h"

#include <math.h>
#include <string.h>

#include "kernels/core/sample.h"
#include "kernels/cpu/vector.h"

/* Any pixels of zeros will do for those that are left out, so they are the first. */
static bool is_left_out(const float *pixel, int channels, size_t *left_out)
{
    for (int c = 0; c < channels; c++)
        if (!*left_out || pixel[c] != 0)
            return false;
    --*left_out;
    return true;
}

static void add_to_range(FloatStats *stats, const float *pixel, int channels, bool is_first)
{
    for (int c = 0; c < channels; c++) {
        stats->min[c] = is_first || pixel[c] < stats->min[c] ? pixel[c] : stats->min[c];
        stats->max[c] = is_first || pixel[c] > stats->max[c] ? pixel[c] : stats->max[c];
        stats->mean[c] += pixel[c];
    }
}

/* Products of differences from the mean, so that nothing cancels. */
static void add_to_spread(FloatStats *stats, const float *pixel, int channels)
{
    double offsets[IMAGE_MAX_BANDS];
    for (int i = 0; i < channels; i++) {
        stats->histograms[i][min_i32((int)((pixel[i] - stats->bin_start) / stats->bin_width),
                                     STATS_LEVELS - 1)]++;
        offsets[i] = pixel[i] - stats->mean[i];
        for (int j = 0; j <= i; j++)
            stats->covariances[i * channels + j] += offsets[i] * offsets[j];
    }
}

/* The first sweep finds the extremes and the sums, and the second what depends on those. */
VECTORISED __attribute__((flatten)) static Status sweep(const NodeIo *io, size_t left_out, bool is_second,
                                                        Error *err)
{
    FloatStats *stats = (FloatStats *)io->dst.pixels;
    Shape shape = io->src.shape;
    size_t count = 0;
    for (int y = 0; y < shape.height; y++) {
        if (cancel_check(io->cancel, err))
            return err->status;
        const float *pixel = image_row_float(&io->src, y);
        for (int x = 0; x < shape.width; x++, pixel += shape.channels)
            if (is_left_out(pixel, shape.channels, &left_out))
                continue;
            else if (is_second)
                add_to_spread(stats, pixel, shape.channels);
            else
                add_to_range(stats, pixel, shape.channels, !count++);
    }
    return STATUS_OK;
}

static Status measure(const NodeIo *io, const void *params, Error *err)
{
    const size_t *no_data = *(const size_t *const *)params;
    size_t left_out = no_data ? *no_data : 0;
    int channels = io->src.shape.channels;
    double count = (double)(shape_pixels(io->src.shape) - left_out), least = INFINITY, greatest = -INFINITY;
    FloatStats *stats = memset(io->dst.pixels, 0, io->dst_bytes);
    if (sweep(io, left_out, false, err))
        return err->status;
    for (int c = 0; c < channels; c++) {
        stats->mean[c] /= fmax(count, 1);
        least = fmin(least, stats->min[c]);
        greatest = fmax(greatest, stats->max[c]);
    }
    stats->bin_start = least;
    stats->bin_width = greatest > least ? (greatest - least) / STATS_LEVELS : 1;
    if (sweep(io, left_out, true, err))
        return err->status;
    for (int i = 0; i < channels; i++)
        for (int j = 0; j <= i; j++) {
            stats->covariances[i * channels + j] /= fmax(count - 1, 1);
            stats->covariances[j * channels + i] = stats->covariances[i * channels + j];
        }
    return STATUS_OK;
}

static const Kernel kernel_stats_float = {"stats-float", STAGE_FILTER, .after_slot = measure};

Status stats_float_append(Cursor *cursor, const size_t *left_out, Error *err)
{
    int channels = cursor->out.channels;
    Node node = {&kernel_stats_float, NODE_PARAMS(left_out),
                 .out_bytes = sizeof(FloatStats) + sizeof(double) * channels * channels,
                 .cost.work_ns = (double)shape_pixels(cursor->out) * channels * (8 + 0.15 * channels)};
    return plan_append(cursor, &node, err);
}
