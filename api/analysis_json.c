/* Answers run to millions of numbers, so they are written by hand: printf would take longer than the
 * analysis. Every put_ function returns the new end of the text. */
#include "api/analysis_json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/ops/measures.h"
#include "kernels/passes/analysis/hog.h"
#include "kernels/passes/analysis/labels.h"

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

static char *put_numbers(char *at, const char *before, const double *numbers, int count,
                         char *(*put)(char *, double))
{
    at = put_text(at, before);
    for (int i = 0; i < count; i++)
        at = put_text(put(at, numbers[i]), ",");
    return close_list(at, "],");
}

static char *put_stats(char *at, const Analysis *analysis, Shape shape, const uint8_t *result)
{
    Statistics stats;
    statistics_read(&stats, analysis, shape, result);
    at = put_member(at, "{\"width\":", shape.width);
    at = put_member(at, ",\"height\":", shape.height);
    at = put_member(at, ",\"channels\":", shape.channels);
    if (shape.sample != SAMPLE_U8) {
        at = put_number(put_text(at, ",\"bin_start\":"), stats.bin_start);
        at = put_number(put_text(at, ",\"bin_width\":"), stats.bin_width);
    }
    at = put_numbers(at, ",\"min\":[", stats.min, shape.channels, put_number);
    at = put_numbers(at, "\"max\":[", stats.max, shape.channels, put_number);
    at = put_text(put_numbers(at, "\"mean\":[", stats.mean, shape.channels, put_real), "\"histogram\":[");
    for (int i = 0; i < shape.channels; i++) {
        uint32_t counts[STATS_LEVELS];
        statistics_histogram(&stats, i, counts);
        at = put_counts(at, counts, STATS_LEVELS);
    }
    at = close_list(at, "],\"covariance\":[");
    for (int i = 0; i < shape.channels; i++) {
        double row[IMAGE_MAX_BANDS];
        statistics_covariances(&stats, i, row);
        at = put_numbers(at, "[", row, shape.channels, put_real);
    }
    return at;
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
    Ellipse ellipse = blob_ellipse(blob);
    at = put_real(put_text(at, ",\"major\":"), ellipse.major);
    at = put_real(put_text(at, ",\"minor\":"), ellipse.minor);
    at = put_real(put_text(at, ",\"angle\":"), ellipse.degrees);
    return put_text(at, is_on_edge ? ",\"edge\":true}," : ",\"edge\":false},");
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
    int count = 0, start = (int)analysis_units(analysis).start;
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
        at = put_stats(at, analysis, shape, result);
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
