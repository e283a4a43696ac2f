/* A request and its files, planned as a program. Planning is a pure function of them and of the facts that
 * earlier programs have recorded. */
#ifndef API_WORK_H
#define API_WORK_H

#include "api/request.h"
#include "kernels/codecs/asset.h"
#include "kernels/codecs/source.h"

/* What the program gives for one of the request's outputs. */
typedef struct {
    const char *format, *content_type;
    const char *encoder;
    Shape shape;
    BufferId bytes;
} Result;

enum { WORK_MAX_SOURCES = 2 + PLAN_MAX_PARTS };

/* What all frames of an animation need together, as planned from the headers. */
typedef struct {
    bool is_done;
    size_t pixels, file_bytes; /* sums */
    double work_ns, busy_ns;
    size_t host_bytes, slot_bytes, library_bytes; /* the most for one frame, without room for the file */
    Raster first_raster;
} Tally;

typedef struct {
    const Request *request;
    int source_count;
    int bands_source;                 /* the one that step-less statistics read: the first or the last */
    Source sources[WORK_MAX_SOURCES]; /* the image, the parts that steps name, and the image again */
    const Asset *assets[1 + PLAN_MAX_PARTS]; /* set by the caller where one stands for a source's file */
    Program program;
    Result results[REQUEST_MAX_OUTPUTS];
    Report facts[1 + REQUEST_MAX_OUTPUTS][PLAN_MAX_STEPS]; /* of the shared steps, then of each result's */
    unsigned step_warnings[REQUEST_MAX_OUTPUTS];           /* of each result, in any frame */
    const Report *awaited;                                 /* set while the program only surveys */
    double surveys_ns;                                     /* the work of such programs that have run */
    FrameWriter writer;
    Tally tally;
} Work;

/* `files` has the image, then the parts. */
void work_init(Work *work, const Request *request, const Bytes *files);

/* Reads only headers, so every limit refuses before anything is decoded. Leaves the program to be laid out.
 */
Status work_plan(Work *work, bool has_device, const DecodeOptions *limits, Error *err);

/* Records that the device is to decode no file. False if that cannot change the next plan. */
bool work_leave_decoding_to_host(Work *work);

/* Frees what work_plan() took, whether or not it succeeded, and keeps the facts. */
void work_unplan(Work *work);

/* Of the image and of the parts that a result, counted from 1, is made from; 0 stands for all results. */
unsigned work_warnings(const Work *work, int result);

#endif
