/* A path, a query and a JSON pipeline, turned into validated steps and options. */
#ifndef API_REQUEST_H
#define API_REQUEST_H

#include "api/value.h"
#include "kernels/analysis.h"
#include "kernels/ops/op.h"

enum { REQUEST_MAX_PART_NAME = VALUE_MAX_PART_NAME, REQUEST_MAX_JSON_BYTES = 256 << 10 };

typedef enum { FORMAT_PNG, FORMAT_JPEG, FORMAT_WEBP } OutputFormat;

typedef struct {
    bool is_analysis;
    Analysis analysis;
    OutputFormat format;
    int quality;
    bool allows_one_bit; /* false after ?depth=8 */
    Step steps[PLAN_MAX_STEPS];
    int step_count;
    char part_names[PLAN_MAX_PARTS][REQUEST_MAX_PART_NAME + 1]; /* in the order of Value.part */
    int part_count;
    double *lists[PLAN_MAX_STEPS]; /* owned: what each step's Value.list points to */
    unsigned options_seen;         /* a bit for each entry of request_options() */
} Request;

/* Sets the defaults. `analysis` is NULL for /v1/filter. */
void request_init(Request *request, const AnalysisKind *analysis);
void request_release(Request *request);

/* `steps` is the path after the route, with or without its first slash, already percent-decoded.
 * It may hold any bytes, NUL included. */
Status request_parse_path(Request *request, Bytes steps, Error *err);

/* One query argument, percent-decoded; value.data is NULL for a bare key. */
Status request_parse_option(Request *request, Bytes key, Bytes value, Error *err);

/* After the last query argument: refuses one that the others leave without effect. */
Status request_check_options(const Request *request, Error *err);

/* The query arguments that a route takes, as for request_init(); NULL if it takes none. */
const Param *request_options(const AnalysisKind *analysis);

/* The form field `pipeline`. Refused if the path has steps too. */
Status request_parse_json(Request *request, Bytes json, Error *err);

#endif
