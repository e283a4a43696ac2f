/* A path, a query and a form's JSON fields, turned into validated steps, results and options. */
#ifndef API_REQUEST_H
#define API_REQUEST_H

#include "api/value.h"
#include "kernels/codecs/auto_format.h"
#include "kernels/ops/op.h"

enum { REQUEST_MAX_JSON_BYTES = 256 << 10, REQUEST_MAX_OUTPUTS = 32, OUTPUT_MAX_NAME = 64 };

/* The table of named images has the upload, then the form parts and assets, then the names that `as` gives.
 */
enum { REQUEST_MAX_PARTS = 16, REQUEST_MAX_FILES = 1 + REQUEST_MAX_PARTS, REQUEST_MAX_NAMES = 16 };

/* The routes that take an image. The first four are also the kinds of result. */
typedef enum {
    ROUTE_FILTER,
    ROUTE_STATS,
    ROUTE_BLOBS,
    ROUTE_HOG,
    ROUTE_MULTI,
    ROUTE_INFO,
    ROUTE_COUNT
} Route;

extern const char *const route_names[ROUTE_COUNT];

typedef enum {
    OPTION_FORMAT,
    OPTION_QUALITY,
    OPTION_SUBSAMPLING,
    OPTION_PROGRESSIVE,
    OPTION_LOSSLESS,
    OPTION_COLORS,
    OPTION_DITHER,
    OPTION_EFFORT,
    OPTION_METADATA,
    OPTION_LAYOUT,
    OPTION_DTYPE,
    OPTION_MEAN,
    OPTION_STD,
    OPTION_PAGE,
    OPTION_FRAMES,
    OPTION_DEPTH,
    OPTION_MIN_AREA,
    OPTION_LIMIT,
    OPTION_MAX_AREA,
    OPTION_RANGE,
    OPTION_RAW,
    OPTION_AXES,
    OPTION_LABELS,
    OPTION_COUNT
} Option;

/* One result. Every route but /v1/multi has at most one, with no name, steps or options of its own. */
typedef struct {
    char name[OUTPUT_MAX_NAME + 1];
    Route kind;
    Step *steps; /* owned; they follow the request's */
    int step_count;
    Value options[OPTION_COUNT]; /* those `given` override the request's */
    unsigned files_named;        /* by its steps and the request's, as bits in the order of the table */
} Output;

/* A named image, and the first step that names it. */
typedef struct {
    const char *name, *op;
    int step, result; /* as in an Error */
    bool is_numbers;  /* as Op.names_numbers, of any step that names it */
} Name;

typedef struct {
    Route route;
    bool
        is_signed; /* It came by a signed link or a preset, so nothing in its body may change what is done. */
    Step steps[PLAN_MAX_STEPS];
    int step_count;
    Name parts[REQUEST_MAX_PARTS], names[REQUEST_MAX_NAMES]; /* set by names_resolve() */
    int part_count, name_count;
    Value options[OPTION_COUNT];
    AutoFormats accepted; /* what format=auto may pick for this caller */
    int output_count;
    Output outputs[REQUEST_MAX_OUTPUTS]; /* not cleared beyond output_count */
} Request;

void request_init(Request *request, Route route);
void request_release(Request *request);

void request_drop_outputs(Request *request);

#endif
