#include "server/http/routes.h"

#include "api/describe.h"

#include "kernels/core/clock.h"
#include "server/http/headers.h"
#include "server/http/images.h"
#include "server/http/respond.h"
#include "server/process/metrics.h"

#include <stdlib.h>
#include <string.h>

/* A 503 waits for a body up to this size, so that the connection can be used again. */
#define MAX_DISCARD_BYTES ((size_t)16 << 20)
/* An overdue upload gets its 408 with its next piece. If none comes for this long, the main thread steps in.
 */
#define UPLOAD_GRACE_NS (500 * MILLISECOND_NS)

typedef struct {
    const char *name, *path;
    void (*answer)(Exchange *exchange);
    Route route; /* if it takes an image */
    bool is_preset;
} Endpoint;

static char *ops_json;

bool routes_create(void)
{
    ops_json = describe_ops();
    return ops_json;
}

void routes_destroy(void)
{
    free(ops_json);
}

static void answer_text(Exchange *exchange, const char *content_type, const char *text, bool is_lasting)
{
    respond(exchange, &(Answer){MHD_HTTP_OK,
                                {(const uint8_t *)text, strlen(text)},
                                is_lasting,
                                {{"Content-Type", content_type}, {"Cache-Control", "no-cache"}}});
}

static void answer_ops(Exchange *exchange)
{
    answer_text(exchange, "application/json", ops_json, true);
}

static void answer_openapi(Exchange *exchange)
{
    answer_text(exchange, "application/json", openapi_json, true);
}

static void answer_health(Exchange *exchange)
{
    answer_text(exchange, "text/plain; charset=utf-8", "ok\n", true);
}

static void answer_readiness(Exchange *exchange)
{
    Phase phase = exchange->service->phase;
    if (phase == PHASE_STARTING)
        error_set(&exchange->error, STATUS_BUSY, "the server is still warming up");
    else if (!engine_check_sound(exchange->service->engine, &exchange->error) && phase != PHASE_SERVING)
        error_set(&exchange->error, STATUS_DRAINING, "this instance is shutting down");
    if (exchange->error.status)
        respond_problem(exchange);
    else
        answer_health(exchange);
}

static void print_metrics(const Service *service, FILE *out)
{
    const Engine *engine = service->engine;
    metrics_print_single(out, "filterd_ready", "gauge", "1 while /readyz answers 200.",
                         engine && !engine->is_lost && service->phase == PHASE_SERVING);
    metrics_print_single(out, "filterd_connections", "gauge", "Open connections.", service->connections);
    metrics_print_single(out, "filterd_requests_in_flight", "gauge",
                         "Requests begun and not finished, this one included.", service->requests);
    if (engine)
        engine_print_metrics(engine, out);
    metrics_print(out);
}

static void answer_metrics(Exchange *exchange)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (out)
        print_metrics(exchange->service, out);
    if (out && fclose(out) == 0) {
        answer_text(exchange, "text/plain; version=0.0.4; charset=utf-8", text, false);
    } else {
        error_set(&exchange->error, STATUS_BUSY, "no memory is free; retry shortly");
        respond_problem(exchange);
    }
    free(text);
}

static void answer_playground(Exchange *exchange)
{
    const PlaygroundFile *file = &exchange->document;
    respond(exchange, &(Answer){MHD_HTTP_OK,
                                word_of(file->text),
                                true,
                                {{"Content-Type", file->content_type},
                                 {"Content-Security-Policy", playground_policy},
                                 {"Cache-Control", "no-cache"}}});
}

/* A browser's preflight carries no token, and learns of a bad pipeline only from the real request. */
static void answer_options(Exchange *exchange)
{
    Answer answer = {MHD_HTTP_NO_CONTENT, .headers = {{"Allow", exchange->allowed_methods}}};
    if (exchange->allowed_origin) {
        const char *asked = exchange_header(exchange, "Access-Control-Request-Headers");
        answer.headers[1] = (Header){"Access-Control-Allow-Methods", exchange->allowed_methods};
        answer.headers[2] = (Header){"Access-Control-Allow-Headers",
                                     asked ? asked : "Authorization, Content-Type, X-Request-Id"};
        answer.headers[3] = (Header){"Access-Control-Max-Age", "7200"};
    }
    respond(exchange, &answer);
}

static const Endpoint routes[] = {
    {"filter", "/v1/filter", images_answer, ROUTE_FILTER},
    {"stats", "/v1/stats", images_answer, ROUTE_STATS},
    {"blobs", "/v1/blobs", images_answer, ROUTE_BLOBS},
    {"hog", "/v1/hog", images_answer, ROUTE_HOG},
    {"multi", "/v1/multi", images_answer, ROUTE_MULTI},
    {"info", "/v1/info", images_answer, ROUTE_INFO},
    {"preset", "/v1/preset", images_answer, ROUTE_FILTER, true},
    {"ops", "/v1/ops", answer_ops},
    {"healthz", "/healthz", answer_health},
    {"readyz", "/readyz", answer_readiness},
    {"metrics", "/metrics", answer_metrics},
    {"openapi", "/openapi.json", answer_openapi},
    {0},
};
static const Endpoint playground_route = {"playground", "", answer_playground};

static bool takes_image(const Endpoint *route)
{
    return route->answer == images_answer;
}

static bool takes_steps(const Endpoint *route)
{
    return takes_image(route) && route->route != ROUTE_INFO;
}

static const Endpoint *find_route(Exchange *exchange, const char *path)
{
    for (const Endpoint *route = routes; route->name; route++) {
        size_t length = strlen(route->path);
        if (strncasecmp(path, route->path, length) != 0)
            continue;
        if (!path[length] || (path[length] == '/' && (takes_steps(route) || !path[length + 1])))
            return route;
    }
    exchange->document = playground_find(path);
    return exchange->document.text ? &playground_route : NULL;
}

static Status refuse_method(const Exchange *exchange, const Endpoint *route, const char *path, bool is_upload,
                            Error *err)
{
    const char *stored = route->is_preset ? ", or add /SOURCE/KEY to get a stored one"
                                          : ", or add ?src=SOURCE/KEY to get a stored one";
    return error_set(
        err, STATUS_BAD_METHOD,
        "'%.200s' takes %s, not %s; send an image as in: curl --data-binary @photo.jpg -o out.png "
        "HOST%s/blur:2%s",
        path, is_upload ? "POST or PUT" : "GET", exchange->method,
        takes_steps(route) && !route->is_preset ? route->path : "/v1/filter", is_upload ? stored : "");
}

static Status dispatch(Exchange *exchange, const char *method, const char *path, Error *err)
{
    const Endpoint *route = find_route(exchange, path);
    if (!route)
        return error_set(
            err, STATUS_NOT_FOUND,
            "nothing is at '%.200s'; images go to /v1/filter/STEP/STEP, /v1/preset/NAME, /v1/multi, "
            "/v1/stats, /v1/blobs, /v1/hog or /v1/info, and /v1/ops lists the steps",
            path);
    exchange->route_name = route->name;
    Address address = {0};
    if (takes_image(route))
        address = address_split(exchange, route->route, route->is_preset, path, path + strlen(route->path));
    bool is_upload = takes_image(route) && !address.names_file;
    exchange->allowed_methods = is_upload ? "POST, PUT, OPTIONS" : "GET, HEAD, OPTIONS";
    exchange->answer = strcmp(method, "OPTIONS") != 0 ? route->answer : answer_options;
    if (exchange->answer == answer_options)
        return STATUS_OK;
    bool sends_image = takes_image(route) && (!strcmp(method, "POST") || !strcmp(method, "PUT"));
    if (!sends_image && (is_upload || !exchange_is_get(exchange)))
        return refuse_method(exchange, route, path, is_upload, err);
    return takes_image(route) ? images_admit(exchange, &address, err) : STATUS_OK;
}

void routes_open(Exchange *exchange, const char *method, const char *path, const char *version)
{
    exchange_identify(exchange, method, version);
    Framing framing;
    exchange->route_name = "unknown";
    Status status = headers_read_framing(exchange->peer.link, version, &framing, &exchange->error);
    exchange->upload.declared_bytes = framing.declared_bytes;
    exchange->must_linger = framing.must_close;
    if (!status)
        status = dispatch(exchange, method, path, &exchange->error);
    exchange->error.status = status;
    exchange->state = EXCHANGE_BODY;
    if (!framing.is_chunked && !framing.declared_bytes && !framing.must_close)
        return; /* Answered at the next call, which keeps the connection alive. */
    bool discards = status == STATUS_BUSY && !framing.is_chunked &&
                    framing.declared_bytes <= MAX_DISCARD_BYTES && !exchange->peer.is_spare &&
                    !exchange_header(exchange, "Expect");
    if (exchange->upload.heap || discards) {
        exchange->peer.deadline_ns = exchange->upload_deadline_ns + UPLOAD_GRACE_NS;
    } else {
        exchange->must_linger = true;
        routes_answer(exchange);
    }
}

void routes_receive(Exchange *exchange, Bytes piece)
{
    Error *err = &exchange->error;
    Upload *upload = &exchange->upload;
    exchange->received_bytes += piece.size;
    if (clock_now_ns() > exchange->upload_deadline_ns) {
        routes_time_out(exchange);
    } else if (!err->status && upload_append(upload, piece, err)) {
        upload_release(upload);
        if (!upload->declared_bytes || upload->declared_bytes > MAX_DISCARD_BYTES)
            respond_interrupt(exchange);
    }
}

void routes_answer(Exchange *exchange)
{
    exchange->peer.deadline_ns = NEVER_NS;
    if (exchange->error.status)
        respond_problem(exchange);
    else
        exchange->answer(exchange);
}

void routes_time_out(Exchange *exchange)
{
    error_set(
        &exchange->error, STATUS_TIMEOUT,
        "the upload was unfinished after %g s, with %zu bytes in; send it faster, or raise the server's "
        "--timeout",
        clock_seconds(exchange->peer.patience_ns), exchange->received_bytes);
    respond_interrupt(exchange);
}
