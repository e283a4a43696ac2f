/* The measurements that a request can ask for in place of an image. */
#ifndef KERNELS_OPS_ANALYSIS_H
#define KERNELS_OPS_ANALYSIS_H

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    BLOBS_MAX_LIMIT = 100000,  /* the device ranks the listed blobs by comparing every pair */
    HOG_MAX_PIXELS = 16 << 20, /* 9.4 million features, 75 MB of JSON */
};

typedef enum { ANALYSIS_STATS, ANALYSIS_BLOBS, ANALYSIS_HOG, ANALYSIS_LABELS } AnalysisKind;

typedef struct {
    AnalysisKind kind;
    int min_area, limit;    /* blobs and labels */
    const size_t *left_out; /* stats, once the file is read: so many pixels of zeros are no data; or NULL */
    int max_area;           /* blobs and labels; 0 for any */
    Units units;            /* stats and labels */
} Analysis;

/* Refuses an image that the analysis does not suit. Its result is the same bytes on both back ends. */
Status analysis_plan(const Analysis *analysis, Cursor *cursor, Error *err);

/* Once the file has been read: refuses labels that did not each keep a level of their own. */
Status analysis_check_units(const Analysis *analysis, Error *err);

#ifdef __cplusplus
}
#endif
#endif
