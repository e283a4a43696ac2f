#include "kernels/ops/analysis.h"

#include <math.h>

#include "kernels/passes/analysis/blobs.h"
#include "kernels/passes/analysis/hog.h"
#include "kernels/passes/analysis/labels.h"
#include "kernels/passes/analysis/stats_16.h"
#include "kernels/passes/colour/ramp.h"

static Status hog_check(Shape shape, Error *err)
{
    if (shape.width < 2 * HOG_CELL || shape.height < 2 * HOG_CELL)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "hog needs at least %dx%d pixels, one block, but the image is %dx%d; enlarge it "
                         "first, as in /v1/hog/resize:64x128",
                         2 * HOG_CELL, 2 * HOG_CELL, shape.width, shape.height);
    if (shape_pixels(shape) > HOG_MAX_PIXELS)
        return error_set(err, STATUS_IMAGE_TOO_LARGE,
                         "hog takes at most %d pixels, but the image is %dx%d; shrink it first, as in "
                         "/v1/hog/fit:4096x4096",
                         HOG_MAX_PIXELS, shape.width, shape.height);
    return STATUS_OK;
}

Status analysis_plan(const Analysis *analysis, Cursor *cursor, Error *err)
{
    Shape shape = cursor->out;
    if (shape.channels > (analysis->kind == ANALYSIS_STATS ? IMAGE_MAX_BANDS : 4))
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the image has %d bands; /v1/stats takes up to %d, and the other routes up to 4",
                         shape.channels, IMAGE_MAX_BANDS);
    double pixels = (double)shape_pixels(shape);
    BlobChoice choice = {analysis->min_area, analysis->limit, analysis->max_area};
    Node node = {NODE_PARAMS(choice), .out_bytes = analysis_result_bytes(analysis, shape)};
    switch (analysis->kind) {
    case ANALYSIS_STATS:
        node.kernel = &kernel_stats;
        node.cost = (Cost){pixels * shape.channels * (1 + 0.02 * shape.channels),
                           stats_scratch_bytes(shape.channels)};
        if (shape.sample == SAMPLE_U16) {
            node.kernel = &kernel_stats_16;
            node.cost = (Cost){pixels * shape.channels * (3 + 0.5 * shape.channels)};
        }
        break;
    case ANALYSIS_BLOBS:
        /* Every sample above 0 stays so in 8 bits, while the plan goes on describing the image measured. */
        if (shape.sample == SAMPLE_U16 &&
            ramp_append(cursor, ramp_between(0, 1, SAMPLE_U16, SAMPLE_U8), false, err))
            return err->status;
        cursor->out = shape;
        node.kernel = &kernel_blobs;
        node.cost = (Cost){4 * pixels, blobs_scratch_bytes(shape, analysis->limit)};
        break;
    case ANALYSIS_HOG:
        if (plan_require_8_bits(cursor, "hog", err) || hog_check(shape, err))
            return err->status;
        node.kernel = &kernel_hog;
        node.cost = (Cost){5 * pixels, hog_scratch_bytes(shape)};
        break;
    case ANALYSIS_LABELS:
        if (shape.channels > 2)
            return error_set(err, STATUS_CANNOT_APPLY,
                             "labels are the values of one channel, and the image has %d; choose one, as in "
                             "/v1/blobs/channel:0",
                             shape.channels);
        node.kernel = &kernel_labels;
        node.cost = (Cost){8 * pixels + 0.2 * (double)node.out_bytes};
        break;
    }
    return plan_append(cursor, &node, err);
}

Status analysis_check_units(const Analysis *analysis, Error *err)
{
    Units units = analysis->units;
    if (analysis->kind != ANALYSIS_LABELS || !units.step ||
        (units.step == 1 && units.start == trunc(units.start) && fabs(units.start) <= INT32_MAX - WHITE_16))
        return STATUS_OK;
    return error_set(
        err, STATUS_CANNOT_APPLY,
        "labels must be whole numbers, at most %d apart, and the file's run from %.9g to %.9g; number "
        "them from 1",
        WHITE_16, units.start, units.start + WHITE_16 * units.step);
}

size_t analysis_result_bytes(const Analysis *analysis, Shape shape)
{
    switch (analysis->kind) {
    case ANALYSIS_STATS:
        return (shape.sample == SAMPLE_U16 ? stats_16_result_bytes : stats_result_bytes)(shape.channels);
    case ANALYSIS_BLOBS:
        return sizeof(BlobTotals) + sizeof(Blob) * blobs_listed_most(shape, analysis->limit);
    case ANALYSIS_HOG:
        return sizeof(uint32_t) * hog_feature_count(shape);
    case ANALYSIS_LABELS:
        return sizeof(Label) * labels_count(shape);
    }
    return 0;
}
