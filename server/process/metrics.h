/* Counters for /metrics, in Prometheus's text format. Thread-safe, without locks. */
#ifndef SERVER_PROCESS_METRICS_H
#define SERVER_PROCESS_METRICS_H

#include "api/reply.h"

#include <stdio.h>

/* `route` is a static string. */
void metrics_count_request(const char *route, unsigned http_status, size_t received_bytes, size_t sent_bytes);

/* For a job that succeeded. */
void metrics_count_job(const char *decoder, const double stage_ms[STAGE_COUNT]);

/* For a file that a GPU left to the host. Both are static strings. */
void metrics_count_declined(const char *format, const char *reason);

/* For an answer with a result. `format` is a static string. */
void metrics_count_result(const char *format, size_t sent_bytes);

/* `source` is the configuration's own text. */
void metrics_count_fetch(const char *source, Status status, double ms, size_t size_bytes);

/* The counters above, and the process's own figures. */
void metrics_print(FILE *out);

/* For the gauges that other modules print. */
void metrics_declare(FILE *out, const char *name, const char *type, const char *help);
void metrics_print_single(FILE *out, const char *name, const char *type, const char *help, double value);

#endif
