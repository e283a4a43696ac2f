#include "server/http/images.h"

#include "api/options.h"
#include "api/outputs.h"
#include "kernels/codecs/encode.h"
#include "kernels/core/clock.h"
#include "server/http/form.h"
#include "server/http/headers.h"
#include "server/http/respond.h"
#include "server/intake/stores.h"
#include "server/process/metrics.h"

#include <string.h>

enum { WARM_UP_TICK_MS = 20, HOLD_TICK_MS = 100 };

static int64_t begin_hold(Exchange *exchange)
{
    exchange->peer.deadline_ns = NEVER_NS;
    return clock_now_ns();
}

/* Time that the server makes a client wait does not count against its upload. */
static void end_hold(Exchange *exchange, int64_t start_ns)
{
    exchange->upload_deadline_ns += clock_now_ns() - start_ns;
    exchange->peer.deadline_ns = exchange->upload_deadline_ns;
}

static bool is_overloaded(const Engine *engine)
{
    return !queue_has_room(&engine->queue) || 2 * queue_depth(&engine->queue) > engine->queue.limits.capacity;
}

/* Discarding a body is far from free, and clients that ignore Retry-After would have the cores doing little
 * else. So they wait out that time here with their bodies unread, unless the overload ends first. */
static void await_retry_time(Exchange *exchange, const Engine *engine)
{
    int64_t start_ns = begin_hold(exchange);
    while (clock_now_ns() < exchange->peer.retry_ns && is_overloaded(engine) && !engine->is_closing)
        clock_sleep_until(clock_now_ns() + HOLD_TICK_MS * MILLISECOND_NS);
    end_hold(exchange, start_ns);
}

static void await_warm_up(Exchange *exchange)
{
    const Service *service = exchange->service;
    int64_t start_ns = begin_hold(exchange);
    while (!service->engine && clock_now_ns() < exchange->start_ns + service->config->timeout_ns)
        clock_sleep_until(clock_now_ns() + WARM_UP_TICK_MS * MILLISECOND_NS);
    end_hold(exchange, start_ns);
}

static Status check_capacity(Exchange *exchange, Error *err)
{
    Service *service = exchange->service;
    if (exchange->peer.is_spare)
        return error_set(err, STATUS_BUSY, "the server has all the connections it allows; retry shortly");
    if (!service->engine)
        await_warm_up(exchange);
    const Engine *engine = service->engine;
    if (!engine)
        return error_set(err, STATUS_BUSY, "the server is still warming up; retry shortly");
    if (engine_check_sound(engine, err))
        return err->status;
    if (exchange->is_late)
        return error_set(err, STATUS_DRAINING, "this instance is shutting down; retry on another");
    if (clock_now_ns() < exchange->peer.retry_ns)
        await_retry_time(exchange, engine);
    if (engine_check_open(engine, err))
        return err->status;
    return queue_has_room(&engine->queue) ? STATUS_OK : engine_refuse_as_full(engine, err);
}

static Status admit_body(Exchange *exchange, size_t declared_bytes, Error *err)
{
    size_t max_bytes = exchange->service->config->max_body_bytes;
    if (upload_check_size(declared_bytes, max_bytes, err) || check_capacity(exchange, err))
        return err->status;
    exchange->upload = (Upload){exchange->service->engine->uploads, declared_bytes, max_bytes};
    return STATUS_OK;
}

/* A stored file is never a form, whatever the request's headers say. */
static const char *body_type(const Exchange *exchange)
{
    return exchange->fetch.store ? NULL : exchange_header(exchange, "Content-Type");
}

/* Reads what Accept decides. */
static void negotiate(Exchange *exchange)
{
    Request *request = &exchange->request;
    exchange->varies_by_accept = options_are_auto(request) || request->route == ROUTE_MULTI;
    const Encoder *const *offered = exchange->service->config->auto_formats.encoders;
    for (int count = 0; options_are_auto(request) && *offered; offered++)
        if (headers_accept(exchange->peer.link, (*offered)->content_type)) {
            request->accepted.encoders[count++] = *offered;
            caching_add(&exchange->caching, word_of((*offered)->name));
        }
    if (request->route == ROUTE_MULTI) {
        exchange->job.wants_form = headers_accept(exchange->peer.link, "multipart/form-data");
        caching_add(&exchange->caching, word_of(exchange->job.wants_form ? "form" : "tar"));
    }
}

Status images_admit(Exchange *exchange, const Address *address, Error *err)
{
    if (address_read(exchange, address, err) ||
        form_check_declared(body_type(exchange), &exchange->request, err))
        return err->status;
    negotiate(exchange);
    /* A stored file is admitted later, so that even a full server answers 304. */
    return exchange->fetch.store ? STATUS_OK : admit_body(exchange, exchange->upload.declared_bytes, err);
}

static bool has_client_left(void *context)
{
    Exchange *exchange = context;
    return socket_is_abandoned(exchange->peer.socket, &exchange->may_probe);
}

static bool is_unchanged(const Exchange *exchange)
{
    return exchange->caching.tag[0] && headers_match_tag(exchange->peer.link, exchange->caching.tag);
}

/* Sets the tag, and reads the file unless its validator shows that the client has the answer already. */
static Status fetch_file(Exchange *exchange, Error *err)
{
    Fetch *fetch = &exchange->fetch;
    Caching *caching = &exchange->caching;
    fetch->cancel = (Cancel){has_client_left, exchange};
    fetch->deadline_ns = clock_now_ns() + exchange->service->config->timeout_ns;
    caching_add_request(caching, &exchange->request);
    if (exchange_header(exchange, "If-None-Match")) {
        if (stores_fetch(fetch, NULL, err) ||
            (fetch->validator[0] && caching_set_tag(caching, fetch, (Bytes){0}, err)))
            return err->status;
        if (is_unchanged(exchange))
            return STATUS_OK;
    }
    int64_t start_ns = clock_now_ns();
    if (admit_body(exchange, 0, err))
        return err->status;
    fetch->deadline_ns += clock_now_ns() - start_ns;
    exchange->peer.deadline_ns = NEVER_NS;
    if (stores_fetch(fetch, &exchange->upload, err))
        return err->status;
    return caching_set_tag(caching, fetch, upload_finish(&exchange->upload), err);
}

/* A decoder's message may quote the file, which the caller has not sent and may not be meant to read. */
static void hide_file(Fetch *fetch, Error *err)
{
    if (err->status == STATUS_DAMAGED_IMAGE || err->status == STATUS_UNKNOWN_FORMAT)
        memcpy(fetch->cause, err->detail, sizeof fetch->cause);
    if (err->status == STATUS_DAMAGED_IMAGE)
        error_set(err, err->status, "the stored file is damaged; the server's log says how");
    else if (err->status == STATUS_UNKNOWN_FORMAT || err->status == STATUS_NO_IMAGE)
        error_set(err, err->status, "the stored file is not an image of a kind that filterd reads");
}

static Status run_job(Exchange *exchange, Error *err)
{
    Job *job = &exchange->job;
    job->request = &exchange->request;
    job->client = (Cancel){has_client_left, exchange};
    if (!form_unpack(body_type(exchange), upload_finish(&exchange->upload), &exchange->request, job->files,
                     err) &&
        !outputs_check(&exchange->request, err) && !job_run(exchange->service->engine, job, err))
        return STATUS_OK;
    if (exchange->fetch.store)
        hide_file(&exchange->fetch, err);
    return err->status;
}

typedef struct {
    const char *name, *ending;
} Format;

static Format format_of(const Job *job)
{
    for (const Encoder *const *encoder = encoders; *encoder; encoder++)
        if (!strcmp((*encoder)->content_type, job->content_type))
            return (Format){(*encoder)->name, (*encoder)->endings[0]};
    const char *name = job->request->route != ROUTE_MULTI ? "json" : job->wants_form ? "form" : "tar";
    return (Format){name, name};
}

static void respond_unchanged(Exchange *exchange)
{
    char control[CACHING_CONTROL_BYTES];
    caching_control(&exchange->caching, exchange->service->config->max_age_seconds, control);
    respond(exchange, &(Answer){MHD_HTTP_NOT_MODIFIED,
                                .headers = {{"ETag", exchange->caching.tag}, {"Cache-Control", control}}});
}

static void respond_result(Exchange *exchange)
{
    Job *job = &exchange->job;
    Format format = format_of(job);
    exchange->format = format.name;
    metrics_count_job(job->timing.decoder, job->timing.times.stage_ms);
    bool is_stored = job->timing.is_fetched = exchange->fetch.store != NULL;
    job->timing.fetch_ms = exchange->fetch.ms;
    job->timing.times.stage_ms[STAGE_TOTAL] += exchange->fetch.ms;
    char x_timing[REPLY_TIMING_BYTES], server_timing[REPLY_TIMING_BYTES];
    char control[CACHING_CONTROL_BYTES], disposition[CACHING_DISPOSITION_BYTES];
    reply_x_timing(&job->timing, job->request, x_timing);
    reply_server_timing(&job->timing, server_timing);
    if (is_stored) {
        caching_control(&exchange->caching, exchange->service->config->max_age_seconds, control);
        caching_disposition(exchange->fetch.key, format.ending, disposition);
    }
    respond(exchange, &(Answer){MHD_HTTP_OK,
                                job->reply,
                                true,
                                {{"Content-Type", job->content_type},
                                 {"X-Image", job->x_image},
                                 {"X-Timing", x_timing},
                                 {"Server-Timing", server_timing},
                                 {"ETag", is_stored ? exchange->caching.tag : NULL},
                                 {"Cache-Control", is_stored ? control : NULL},
                                 {"Content-Disposition", is_stored ? disposition : NULL}}});
}

void images_answer(Exchange *exchange)
{
    Error *err = &exchange->error;
    Status status = exchange->fetch.store ? fetch_file(exchange, err) : STATUS_OK;
    bool is_needed = !status && !is_unchanged(exchange);
    if (is_needed)
        status = run_job(exchange, err);
    upload_release(&exchange->upload);
    bool has_left = exchange->job.is_abandoned || status == STATUS_CANCELLED;
    err->status = has_left ? STATUS_OK : status;
    if (has_left)
        exchange->state = EXCHANGE_CUT;
    else if (status)
        respond_problem(exchange);
    else if (is_needed)
        respond_result(exchange);
    else
        respond_unchanged(exchange);
}
