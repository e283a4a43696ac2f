#include "kernels/ops/analysis.h"

#include <math.h>

#include "kernels/passes/analysis/blobs.h"
#include "kernels/passes/analysis/hog.h"
#include "kernels/passes/analysis/labels.h"
#include "kernels/passes/analysis/stats.h"
#include "kernels/passes/analysis/stats_float.h"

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

static Status labels_check(Shape shape, Error *err)
{
    if (shape_colours(shape) == 1)
        return STATUS_OK;
    return error_set(err, STATUS_CANNOT_APPLY,
                     "labels are the values of one channel, and the image has %d; choose one, as in "
                     "/v1/blobs/channel:0",
                     shape.channels);
}

Status analysis_plan(const Analysis *analysis, Cursor *cursor, Error *err)
{
    Shape shape = cursor->out;
    if (shape.channels > (analysis->kind == ANALYSIS_STATS ? IMAGE_MAX_BANDS : 4))
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the image has %d bands; /v1/stats takes up to %d, and the other routes up to 4",
                         shape.channels, IMAGE_MAX_BANDS);
    if (analysis->kind == ANALYSIS_STATS)
        return shape.sample == SAMPLE_F32 ? stats_float_append(cursor, analysis->left_out, err)
                                          : stats_append(cursor, err);
    if (analysis->kind != ANALYSIS_HOG && plan_require_depth(cursor, SAMPLE_U16, "blobs", err))
        return err->status;
    if (analysis->kind == ANALYSIS_BLOBS)
        return blobs_append(cursor, (BlobChoice){analysis->min_area, analysis->limit, analysis->max_area},
                            err);
    if (analysis->kind == ANALYSIS_LABELS)
        return labels_check(shape, err) ? err->status : labels_append(cursor, err);
    return plan_require_8_bits(cursor, "hog", err) || hog_check(shape, err) ? err->status
                                                                            : hog_append(cursor, err);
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
