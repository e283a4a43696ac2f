#include "server/http/exchange.h"

#include "kernels/core/clock.h"
#include "server/http/access.h"
#include "server/http/signed_link.h"
#include "server/process/log.h"
#include "server/process/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Longer than the 60 s that proxies keep a connection, so that they are the ones to close it. */
    KEEP_ALIVE_SECONDS = 75,
    MIN_LINGER_MS = 500,
};

static _Atomic uint64_t last_id;

static void seed_ids(void)
{
    last_id = clock_read_ns(CLOCK_REALTIME);
}

void exchange_begin(Exchange *exchange, const char *target)
{
    memset(&exchange->state, 0, sizeof *exchange - offsetof(Exchange, state));
    exchange->service->requests++;
    exchange->state = EXCHANGE_HEADERS;
    exchange->is_late = exchange->service->phase >= PHASE_DRAINING;
    exchange->start_ns = clock_now_ns();
    exchange->upload_deadline_ns = exchange->start_ns + exchange->peer.patience_ns;
    exchange->peer.deadline_ns = exchange->upload_deadline_ns;
    snprintf(exchange->target, sizeof exchange->target, "%s", target);
    exchange->is_ambiguous = signed_link_is_ambiguous(target);
    size_t path_size = strcspn(target, "?");
    exchange->path_has_nul = memmem(target, path_size, "%00", strlen("%00")) != NULL;
    exchange->query_has_nul = strstr(target + path_size, "%00") != NULL;
}

bool exchange_is_get(const Exchange *exchange)
{
    return !strcmp(exchange->method, "GET") || !strcmp(exchange->method, "HEAD");
}

const char *exchange_header(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->peer.link, MHD_HEADER_KIND, name);
}

static bool is_well_formed_id(const char *id)
{
    size_t length = strspn(id, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.:=+/@");
    return length && length <= EXCHANGE_MAX_ID && !id[length];
}

/* W3C Trace Context: version-trace-parent-flags in lower-case hex. Version ff and an id of zeros are invalid,
 * and only versions after 00 may add fields. */
static bool is_traceparent(const char *header)
{
    static const size_t field_digits[] = {2, EXCHANGE_TRACE_DIGITS, 16, 2};
    const char *field = header;
    for (int i = 0; i < 4; i++) {
        size_t digits = field_digits[i];
        if ((i && *field++ != '-') || strspn(field, "0123456789abcdef") != digits ||
            (digits > 2 && strspn(field, "0") == digits))
            return false;
        field += digits;
    }
    return strncmp(header, "ff", 2) != 0 && (!*field || (*field == '-' && strncmp(header, "00", 2) != 0));
}

void exchange_identify(Exchange *exchange, const char *method, const char *version)
{
    static pthread_once_t is_seeded = PTHREAD_ONCE_INIT;
    pthread_once(&is_seeded, seed_ids);
    const char *id = exchange_header(exchange, "X-Request-Id");
    if (id && is_well_formed_id(id))
        snprintf(exchange->id, sizeof exchange->id, "%s", id);
    else /* An odd step visits every value once, and neighbours look unalike. */
        snprintf(exchange->id, sizeof exchange->id, "%016" PRIx64,
                 atomic_fetch_add(&last_id, UINT64_C(0x9e3779b97f4a7c15)));
    const char *trace = exchange_header(exchange, "traceparent");
    if (trace && is_traceparent(trace))
        memcpy(exchange->trace_id, trace + strlen("00-"), EXCHANGE_TRACE_DIGITS);
    snprintf(exchange->method, sizeof exchange->method, "%s", method);
    exchange->may_probe = !strcmp(version, MHD_HTTP_VERSION_1_1);
    exchange->allowed_origin =
        access_allowed_origin(exchange->service->config, exchange_header(exchange, "Origin"));
}

static json_t *json_ms(double ms)
{
    return json_real(round(ms * 1e3) / 1e3);
}

static void log_request(Exchange *exchange, unsigned status)
{
    signed_link_mask(exchange->target);
    signed_link_mask(exchange->error.detail);
    json_t *line =
        json_pack("{ss ss so so si so sI sI}", "id", exchange->id, "client", exchange->peer.address, "method",
                  reply_json_text(exchange->method), "path", reply_json_text(exchange->target), "status",
                  status, "ms", json_ms(clock_ms_since(exchange->start_ns)), "bytes_in",
                  (json_int_t)exchange->received_bytes, "bytes_out", (json_int_t)exchange->sent_bytes);
    if (exchange->trace_id[0])
        json_object_set_new(line, "trace_id", json_string(exchange->trace_id));
    if (exchange->fetch.store)
        json_object_set_new(line, "fetch_ms", json_ms(exchange->fetch.ms));
    if (exchange->fetch.cause[0])
        json_object_set_new(line, "cause", reply_json_text(exchange->fetch.cause));
    const Timing *timing = &exchange->job.timing;
    if (exchange->error.status) {
        json_object_set_new(line, "code", json_string(reply_problem_kind(exchange->error.status).code));
        json_object_set_new(line, "detail", reply_json_text(exchange->error.detail));
    } else if (timing->decoder) {
        json_object_set_new(line, "queue_ms", json_ms(timing->times.stage_ms[STAGE_QUEUE]));
        json_object_set_new(line, "total_ms", json_ms(timing->times.stage_ms[STAGE_TOTAL]));
        json_object_set_new(line, "decoder", json_string(timing->decoder));
    }
    log_fields(status == 500 ? "error" : status >= 400 ? "warning" : "info", line);
}

static void record(Exchange *exchange, bool is_delivered)
{
    /* With no status of ours, a delivered answer is libmicrohttpd's own, to malformed chunks. */
    unsigned status = exchange->http_status ? exchange->http_status : MHD_HTTP_BAD_REQUEST;
    if (!is_delivered && !(exchange->state == EXCHANGE_CUT && exchange->http_status)) {
        status = HTTP_CLIENT_LEFT;
        exchange->sent_bytes = 0;
    }
    metrics_count_request(exchange->route_name, status, exchange->received_bytes, exchange->sent_bytes);
    if (exchange->format)
        metrics_count_result(exchange->format, exchange->sent_bytes);
    if (status >= 400 || exchange->service->config->log == LOG_ALL)
        log_request(exchange, status);
}

/* The client gets the time that its upload would have had. */
static void linger(Exchange *exchange)
{
    int64_t least_ns = clock_now_ns() + MIN_LINGER_MS * MILLISECOND_NS;
    int64_t deadline_ns = exchange->upload_deadline_ns > least_ns ? exchange->upload_deadline_ns : least_ns;
    exchange->peer.deadline_ns = NEVER_NS;
    socket_linger(exchange->peer.socket, deadline_ns);
}

void exchange_end(Exchange *exchange, bool is_delivered)
{
    if (exchange->state == EXCHANGE_IDLE)
        return;
    upload_release(&exchange->upload);
    job_release(exchange->service->engine, &exchange->job);
    if (exchange->has_request)
        request_release(&exchange->request);
    free(exchange->preset);
    caching_release(&exchange->caching);
    if (exchange->route_name)
        record(exchange, is_delivered);
    if (exchange->must_linger)
        linger(exchange);
    exchange->state = EXCHANGE_IDLE;
    exchange->peer.deadline_ns = clock_now_ns() + KEEP_ALIVE_SECONDS * SECOND_NS;
    exchange->service->requests--;
}
