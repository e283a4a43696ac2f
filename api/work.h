/* A request and its files as a task for the runner. Planning is a pure function of them and of the facts. */
#ifndef API_WORK_H
#define API_WORK_H

#include "api/request.h"
#include "kernels/codecs/asset.h"
#include "kernels/codecs/source.h"
#include "kernels/program/runner.h"

/* What the program gives for one of the request's outputs. */
typedef struct {
    const char *format, *content_type;
    const char *encoder;
    Shape shape;
    BufferId bytes;
} Result;

/* What a result takes from the upload: its picture, all its bands, or those less its no-data pixels. */
typedef enum { READ_PICTURE, READ_BANDS, READ_MEASURES, READ_COUNT } Reading;

typedef struct {
    Task task;
    const Request *request;
    Source sources[REQUEST_MAX_FILES];      /* in the order of the table of named images */
    const Asset *assets[REQUEST_MAX_FILES]; /* set by the caller where one stands for a source's file */
    Source again[READ_COUNT];       /* the upload, where a result needs another reading than the first */
    const Source *read[READ_COUNT]; /* the one that serves each */
    Result results[REQUEST_MAX_OUTPUTS];
    unsigned step_warnings[REQUEST_MAX_OUTPUTS];         /* of each result, in any frame */
    Fact facts[1 + REQUEST_MAX_OUTPUTS][PLAN_MAX_STEPS]; /* of the shared steps, then of each result's */
    Fact *awaited;                                       /* set while the program only surveys */
    FrameWriter writer;
    bool needs_srgb; /* the pages differ in profile, and the result holds only one */
} Work;

/* The request's names are resolved, and `files` has the upload and then its parts. Planning reads only their
 * headers, so every limit refuses before anything is decoded. */
void work_init(Work *work, const Request *request, const Bytes *files);

/* Of the image, on its way to a result that is counted from 1; 0 stands for all results. */
unsigned work_warnings(const Work *work, int result);

#endif
