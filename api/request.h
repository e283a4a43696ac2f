/* A path, a query and a form's JSON fields, turned into validated steps, results and options. */
#ifndef API_REQUEST_H
#define API_REQUEST_H

#include "api/value.h"
#include "kernels/ops/op.h"

enum { REQUEST_MAX_JSON_BYTES = 256 << 10, REQUEST_MAX_OUTPUTS = 16, OUTPUT_MAX_NAME = 64 };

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
    OPTION_EFFORT,
    OPTION_METADATA,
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
} Output;

/* A form part that steps name, and the first that does. */
typedef struct {
    char name[VALUE_MAX_PART_NAME + 1];
    const char *op;
    int step, result; /* as in an Error */
} NamedPart;

typedef struct {
    Route route;
    bool is_signed; /* It came by a signed link, so nothing in its body may change what is done. */
    Step steps[PLAN_MAX_STEPS];
    int step_count;
    NamedPart parts[PLAN_MAX_PARTS]; /* in the order of Value.part */
    int part_count;
    Value options[OPTION_COUNT];
    int output_count;
    int reading_result; /* whose steps are being read, counted from 1; 0 for the shared ones */
    Output outputs[REQUEST_MAX_OUTPUTS]; /* not cleared beyond output_count */
} Request;

void request_init(Request *request, Route route);
void request_release(Request *request);

/* Forgets the results, and the parts that only they name. */
void request_drop_outputs(Request *request);

#endif
