/* What goes with an answer: the timing headers, and errors as RFC 9457 problems. */
#ifndef API_REPLY_H
#define API_REPLY_H

#include "api/request.h"

#include <jansson.h>

extern const char *const stage_names[STAGE_COUNT];

typedef struct {
    Times times;
    const char *backend, *decoder, *encoder; /* static */
    bool is_fetched;                         /* the image is a stored file */
    double fetch_ms;
    bool is_on_gpu;
    int device, stream;
} Timing;

/* Room for either header with PLAN_MAX_STEPS steps, which take under 50 bytes each. */
enum { REPLY_TIMING_BYTES = 512 + 50 * PLAN_MAX_STEPS };

void reply_x_timing(const Timing *timing, const Request *request, char header[REPLY_TIMING_BYTES]);
void reply_server_timing(const Timing *timing, char header[REPLY_TIMING_BYTES]);

typedef struct {
    unsigned http_status;
    const char *code, *title;
} ProblemKind;

ProblemKind reply_problem_kind(Status status);

/* Escaping makes a byte of the detail six at most. */
enum { REPLY_PROBLEM_BYTES = 384 + 6 * sizeof((Error *)0)->detail };

/* Returns the length of the text, which is not terminated. `request` is only read if the error names a
 * result. */
size_t reply_problem(const Error *error, const Request *request, char text[REPLY_PROBLEM_BYTES]);

/* A JSON string of any bytes: those that are not UTF-8 become U+FFFD. */
json_t *reply_json_text(const char *text);

#endif
