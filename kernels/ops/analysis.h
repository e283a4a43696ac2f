/* The measurements that a request can ask for in place of an image. */
#ifndef KERNELS_OPS_ANALYSIS_H
#define KERNELS_OPS_ANALYSIS_H

#include "kernels/program/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    BLOBS_MAX_LIMIT = 100000,  /* the device ranks the listed blobs by comparing every pair */
    HOG_MAX_PIXELS = 16 << 20, /* 9.4 million features, 75 MB of JSON */
};

typedef enum { ANALYSIS_STATS, ANALYSIS_BLOBS, ANALYSIS_HOG } AnalysisKind;

typedef struct {
    AnalysisKind kind;
    int min_area, limit; /* blobs */
    size_t left_out;     /* stats: this many pixels that are 0 in every channel are no data */
    int max_area;        /* blobs; 0 for any */
} Analysis;

/* Refuses an image that the analysis does not suit. Its result is the same bytes on both back ends. */
Status analysis_plan(const Analysis *analysis, Cursor *cursor, Error *err);

size_t analysis_result_bytes(const Analysis *analysis, Shape shape);

#ifdef __cplusplus
}
#endif
#endif
