/* Answers run to millions of numbers, so they are written by hand: printf would take longer than the
 * analysis. Every put_ function returns the new end of the text. */
#include "api/analysis_json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/passes/analysis/blobs.h"
#include "kernels/passes/analysis/hog.h"
#include "kernels/passes/analysis/labels.h"
#include "kernels/passes/analysis/stats_16.h"
#include "kernels/passes/analysis/stats_float.h"

/* The most that each can take, with its comma. A real is at worst -1.23456789e-100. */
enum {
    COUNT_BYTES = 11,
    REAL_BYTES = 17,
    BLOB_BYTES = 216,
    LABEL_BYTES = 20,
    NUMBER_BYTES = 25,
    FEATURE_BYTES = 8,
    FRAME_BYTES = 256
};

static char *put_text(char *at, const char *text)
{
    return mempcpy(at, text, strlen(text));
}

/* Exactly `digits` of them. */
static char *put_digits(char *at, uint32_t number, int digits)
{
    for (int i = digits - 1; i >= 0; i--, number /= 10)
        at[i] = (char)('0' + number % 10);
    return at + digits;
}

static char *put_count(char *at, uint32_t number)
{
    int digits = 1;
    for (uint32_t rest = number; rest >= 10; rest /= 10)
        digits++;
    return put_digits(at, number, digits);
}

/* Nine significant digits, without trailing zeros. */
static char *put_real(char *at, double number)
{
    double size = fabs(number);
    if (size == 0)
        return put_text(at, "0");
    if (size < 0.1 || size >= 1e9)
        return at + snprintf(at, REAL_BYTES, "%.9g", number);
    uint32_t unit = 1000000000;
    int decimals = 9;
    for (; size * unit >= 1e9; decimals--)
        unit /= 10;
    uint32_t scaled = (uint32_t)lrint(size * unit);
    at = put_count(put_text(at, number < 0 ? "-" : ""), scaled / unit);
    if (scaled % unit == 0)
        return at;
    at = put_digits(put_text(at, "."), scaled % unit, decimals);
    while (at[-1] == '0')
        at--;
    return at;
}

/* A file's own number: exact if it is whole and a double holds it so. */
static char *put_number(char *at, double number)
{
    bool is_whole = number == trunc(number) && fabs(number) <= 0x1p53;
    return is_whole && fabs(number) >= 1e9 ? at + snprintf(at, NUMBER_BYTES, "%.0f", number)
                                           : put_real(at, number);
}

static char *put_member(char *at, const char *before, uint32_t number)
{
    return put_count(put_text(at, before), number);
}

/* Items are each followed by a comma; this takes back the last one. */
static char *close_list(char *at, const char *closing)
{
    return put_text(at - (at[-1] == ','), closing);
}

static char *put_counts(char *at, const uint32_t *counts, int count)
{
    at = put_text(at, "[");
    for (int i = 0; i < count; i++)
        at = put_text(put_count(at, counts[i]), ",");
    return close_list(at, "],");
}

/* Pixels that are left out are 0, so they add nothing to any sum: only the counts need correcting. */
static void copy_histogram(const uint32_t *histograms, int channel, size_t left_out,
                           uint32_t counts[STATS_LEVELS])
{
    memcpy(counts, histograms + channel * STATS_LEVELS, STATS_LEVELS * sizeof *counts);
    counts[0] -= (uint32_t)left_out;
}

typedef struct {
    uint64_t pixels;
    uint32_t min[IMAGE_MAX_BANDS], max[IMAGE_MAX_BANDS];
    uint64_t sum[IMAGE_MAX_BANDS], squares[IMAGE_MAX_BANDS];
} Moments;

static void find_moments(const uint32_t *histograms, Shape shape, size_t left_out, Moments *moments)
{
    *moments = (Moments){shape_pixels(shape) - left_out};
    for (int channel = 0; channel < shape.channels; channel++) {
        uint32_t counts[STATS_LEVELS];
        copy_histogram(histograms, channel, left_out, counts);
        moments->min[channel] = moments->pixels ? STATS_LEVELS - 1 : 0;
        for (int level = 0; level < STATS_LEVELS; level++) {
            if (!counts[level])
                continue;
            moments->min[channel] = min_i32(moments->min[channel], level);
            moments->max[channel] = level;
            moments->sum[channel] += (uint64_t)counts[level] * level;
            moments->squares[channel] += (uint64_t)counts[level] * level * level;
        }
    }
}

static void find_moments_16(const uint8_t *result, Shape shape, size_t left_out, Moments *moments)
{
    const uint64_t *products = (const uint64_t *)(result + stats_products_offset(shape.channels));
    *moments = (Moments){shape_pixels(shape) - left_out};
    for (int channel = 0; channel < shape.channels; channel++) {
        BandTotals totals = stats_16_totals(result, shape.channels)[channel];
        moments->min[channel] = totals.zeros > left_out ? 0 : -totals.darkest & WHITE_16;
        moments->max[channel] = totals.max;
        moments->sum[channel] = totals.sum;
        moments->squares[channel] = products[channel * shape.channels + channel];
    }
}

/* The subtraction is exact, so nothing cancels. One pixel has no spread, and gives 0. */
static double covariance(uint64_t pixels, uint64_t product, uint64_t sum_a, uint64_t sum_b)
{
    __int128 spread = (__int128)pixels * product - (__int128)sum_a * sum_b;
    return spread ? (double)spread / (double)(pixels * (pixels - 1)) : 0;
}

static char *put_covariances(char *at, Shape shape, const Moments *moments, const uint64_t *products,
                             double step)
{
    for (int i = 0; i < shape.channels; i++) {
        at = put_text(at, "[");
        for (int j = 0; j < shape.channels; j++) {
            uint64_t product =
                i == j ? moments->squares[i] : products[min_i32(i, j) * shape.channels + max_i32(i, j)];
            at = put_real(at, step * step *
                                  covariance(moments->pixels, product, moments->sum[i], moments->sum[j]));
            at = put_text(at, ",");
        }
        at = close_list(at, "],");
    }
    return at;
}

static Units units_of(const Analysis *analysis)
{
    return analysis->units.step ? analysis->units : (Units){0, 1};
}

static char *put_levels(char *at, const uint32_t *levels, int count, Units units)
{
    at = put_text(at, "[");
    for (int i = 0; i < count; i++)
        at = put_text(put_number(at, units.start + levels[i] * units.step), ",");
    return close_list(at, "],");
}

static char *put_numbers(char *at, const double *numbers, int count)
{
    at = put_text(at, "[");
    for (int i = 0; i < count; i++)
        at = put_text(put_real(at, numbers[i]), ",");
    return close_list(at, "],");
}

static char *put_float_stats(char *at, int channels, const FloatStats *stats)
{
    at = put_real(put_text(at, ",\"bin_start\":"), stats->bin_start);
    at = put_real(put_text(at, ",\"bin_width\":"), stats->bin_width);
    at = put_numbers(put_text(at, ",\"min\":"), stats->min, channels);
    at = put_numbers(put_text(at, "\"max\":"), stats->max, channels);
    at = put_text(put_numbers(put_text(at, "\"mean\":"), stats->mean, channels), "\"histogram\":[");
    for (int i = 0; i < channels; i++)
        at = put_counts(at, stats->histograms[i], STATS_LEVELS);
    at = close_list(at, "],\"covariance\":[");
    for (int i = 0; i < channels; i++)
        at = put_numbers(at, stats->covariances + i * channels, channels);
    return at;
}

static char *put_stats(char *at, const Analysis *analysis, Shape shape, const uint8_t *result)
{
    size_t left_out = analysis->left_out ? *analysis->left_out : 0;
    Units units = units_of(analysis);
    const uint32_t *histograms = (const uint32_t *)result;
    Moments moments;
    if (shape.sample == SAMPLE_U16)
        find_moments_16(result, shape, left_out, &moments);
    else
        find_moments(histograms, shape, left_out, &moments);
    if (shape.sample == SAMPLE_U16) {
        at = put_number(put_text(at, ",\"bin_start\":"), units.start);
        at = put_number(put_text(at, ",\"bin_width\":"),
                        ldexp(units.step, stats_16_bin_shift(result, shape.channels)));
    }
    at = put_levels(put_text(at, ",\"min\":"), moments.min, shape.channels, units);
    at = put_levels(put_text(at, "\"max\":"), moments.max, shape.channels, units);
    at = put_text(at, "\"mean\":[");
    for (int i = 0; i < shape.channels; i++) {
        double mean_level = (double)moments.sum[i] / (double)max_size(moments.pixels, 1);
        at = put_text(put_real(at, units.start + mean_level * units.step), ",");
    }
    at = close_list(at, "],\"histogram\":[");
    for (int i = 0; i < shape.channels; i++) {
        uint32_t counts[STATS_LEVELS];
        copy_histogram(histograms, i, left_out, counts);
        at = put_counts(at, counts, STATS_LEVELS);
    }
    at = close_list(at, "],\"covariance\":[");
    return put_covariances(at, shape, &moments,
                           (const uint64_t *)(result + stats_products_offset(shape.channels)), units.step);
}

/* Exact until the division, so that a symmetrical blob has no tilt from rounding. */
static double second_moment(const Blob *blob, int square, uint64_t sum_a, uint64_t sum_b)
{
    __int128 scaled = (__int128)blob->squares.sums[square] * blob->area - (__int128)sum_a * sum_b;
    return (double)scaled / blob->area / blob->area;
}

/* The ellipse that has the blob's second moments. */
static char *put_ellipse(char *at, const Blob *blob)
{
    double xx = second_moment(blob, BLOB_XX, blob->sum_x, blob->sum_x);
    double xy = second_moment(blob, BLOB_XY, blob->sum_x, blob->sum_y);
    double yy = second_moment(blob, BLOB_YY, blob->sum_y, blob->sum_y);
    double mean = (xx + yy) / 2, spread = hypot((xx - yy) / 2, xy),
           degrees = atan2(2 * xy, xx - yy) * 90 / M_PI;
    at = put_real(put_text(at, ",\"major\":"), 4 * sqrt(fmax(mean + spread, 0)));
    at = put_real(put_text(at, ",\"minor\":"), 4 * sqrt(fmax(mean - spread, 0)));
    return put_real(put_text(at, ",\"angle\":"),
                    degrees < -89.9999999 ? 90 : degrees); /* never shown as -90 */
}

/* Its members, and the brace that closes them. */
static char *put_blob(char *at, Shape shape, const Blob *blob)
{
    at = put_member(at, "\"area\":", blob->area);
    at = put_member(at, ",\"x\":", blob->left);
    at = put_member(at, ",\"y\":", blob->top);
    at = put_member(at, ",\"width\":", blob->right - blob->left + 1);
    at = put_member(at, ",\"height\":", blob->bottom - blob->top + 1);
    at = put_real(put_text(at, ",\"cx\":"), (double)blob->sum_x / blob->area);
    at = put_real(put_text(at, ",\"cy\":"), (double)blob->sum_y / blob->area);
    bool is_on_edge = !blob->left || !blob->top || (int)blob->right == shape.width - 1 ||
                      (int)blob->bottom == shape.height - 1;
    return put_text(put_ellipse(at, blob), is_on_edge ? ",\"edge\":true}," : ",\"edge\":false},");
}

static char *put_blobs(char *at, Shape shape, const uint8_t *result)
{
    const BlobTotals *totals = (const BlobTotals *)result;
    const Blob *blobs = (const Blob *)(totals + 1);
    at = put_text(put_member(at, "{\"count\":", totals->count), ",\"blobs\":[");
    for (const Blob *blob = blobs; blob < blobs + totals->listed; blob++)
        at = put_blob(put_text(at, "{"), shape, blob);
    return at;
}

/* Labels are listed as blobs are: largest first, and equals in the reading order of their first pixels. */
typedef struct {
    uint64_t key;
    int level;
} Rank;

static int compare_ranks(const void *a, const void *b)
{
    return ((const Rank *)a)->key < ((const Rank *)b)->key ? 1 : -1; /* no two share a first pixel */
}

static size_t labels_most(Shape shape)
{
    return min_size(labels_count(shape), shape_pixels(shape));
}

/* The labels are sorted in the room that follows their text. */
static size_t labels_text_bytes(const Analysis *analysis, Shape shape)
{
    size_t listed = min_size(labels_most(shape), analysis->limit);
    return align_up(FRAME_BYTES + (LABEL_BYTES + BLOB_BYTES) * listed, sizeof(Rank));
}

static char *put_labels(char *at, const Analysis *analysis, Shape shape, const Label *labels, Rank *ranks)
{
    BlobChoice choice = {analysis->min_area, analysis->limit, analysis->max_area};
    int count = 0, start = (int)units_of(analysis).start;
    for (int level = 0; level < (int)labels_count(shape); level++)
        if (start + level && labels[level].area && blob_is_chosen(&choice, labels[level].area))
            ranks[count++] = (Rank){(uint64_t)labels[level].area << 32 | labels[level].not_first, level};
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    at = put_text(put_member(at, "{\"count\":", count), ",\"blobs\":[");
    for (const Rank *rank = ranks; rank < ranks + min_i32(count, choice.limit); rank++) {
        Blob blob = label_as_blob(&labels[rank->level], shape);
        at = put_number(put_text(at, "{\"label\":"), start + rank->level);
        at = put_blob(put_text(at, ","), shape, &blob);
    }
    return at;
}

static char *put_hog(char *at, Shape shape, const uint32_t *features)
{
    _Static_assert(HOG_ONE == 100000, "a feature is written as 0.123 and then 45");
    char thousandths[1000][4];
    for (uint32_t i = 0; i < 1000; i++)
        *put_digits(thousandths[i], i, 3) = ',';
    uint32_t sides[] = {hog_blocks_along(shape.height), hog_blocks_along(shape.width), 2, 2, HOG_BINS};
    at = put_text(put_counts(put_text(at, "{\"shape\":"), sides, 5), "\"features\":[");
    for (const uint32_t *end = features + hog_feature_count(shape); features < end; features++) {
        uint32_t feature = *features;
        at[0] = feature < HOG_ONE ? '0' : '1';
        at[1] = feature ? '.' : ',';
        memcpy(at + 2, thousandths[feature / 100 % 1000], 4);
        memcpy(at + 5, thousandths[feature % 100] + 1, 3);
        at += feature ? FEATURE_BYTES : 2;
    }
    return at;
}

size_t analysis_json_bound(const Analysis *analysis, Shape shape)
{
    size_t channels = shape.channels;
    switch (analysis->kind) {
    case ANALYSIS_STATS: /* The spare items cover a channel's min, max, mean and brackets. */
        return FRAME_BYTES +
               channels * (STATS_LEVELS * COUNT_BYTES + 2 * NUMBER_BYTES + (channels + 1) * REAL_BYTES);
    case ANALYSIS_BLOBS:
        return FRAME_BYTES + BLOB_BYTES * blobs_listed_most(shape, analysis->limit);
    case ANALYSIS_HOG:
        return FRAME_BYTES + FEATURE_BYTES * hog_feature_count(shape);
    case ANALYSIS_LABELS:
        return labels_text_bytes(analysis, shape) + sizeof(Rank) * labels_most(shape);
    }
    return 0;
}

size_t analysis_json_write(const Analysis *analysis, Shape shape, const uint8_t *result, char *text)
{
    char *at = text;
    switch (analysis->kind) {
    case ANALYSIS_STATS:
        at = put_member(at, "{\"width\":", shape.width);
        at = put_member(at, ",\"height\":", shape.height);
        at = put_member(at, ",\"channels\":", shape.channels);
        at = shape.sample == SAMPLE_F32 ? put_float_stats(at, shape.channels, (const FloatStats *)result)
                                        : put_stats(at, analysis, shape, result);
        break;
    case ANALYSIS_BLOBS:
        at = put_blobs(at, shape, result);
        break;
    case ANALYSIS_HOG:
        at = put_hog(at, shape, (const uint32_t *)result);
        break;
    case ANALYSIS_LABELS:
        at = put_labels(at, analysis, shape, (const Label *)result,
                        (Rank *)(text + labels_text_bytes(analysis, shape)));
        break;
    }
    return close_list(at, "]}\n") - text; /* Each ends inside its last list. */
}
