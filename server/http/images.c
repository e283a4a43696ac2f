#include "server/http/images.h"

#include "api/options.h"
#include "api/outputs.h"
#include "api/request_path.h"
#include "kernels/core/clock.h"
#include "server/http/access.h"
#include "server/http/form.h"
#include "server/http/headers.h"
#include "server/http/respond.h"
#include "server/http/signed_link.h"
#include "server/process/metrics.h"

#include <string.h>

enum { WARM_UP_TICK_MS = 20, HOLD_TICK_MS = 100 };

static enum MHD_Result parse_option(void *context, enum MHD_ValueKind kind, const char *key, size_t key_size,
                                    const char *value, size_t value_size)
{
    (void)kind;
    Exchange *exchange = context;
    if (exchange->request.is_signed && signed_link_owns(key))
        return MHD_YES;
    exchange->error.status =
        outputs_parse_argument(&exchange->request, (Bytes){(const uint8_t *)key, key_size},
                               (Bytes){(const uint8_t *)value, value_size}, &exchange->error);
    return exchange->error.status ? MHD_NO : MHD_YES;
}

static Status parse_request(Exchange *exchange, Route route, const char *steps, Error *err)
{
    request_init(&exchange->request, route);
    exchange->has_request = true;
    exchange->request.is_signed = signed_link_is_offered(exchange->peer.link);
    if (request_parse_path(&exchange->request, (Bytes){(const uint8_t *)steps, strlen(steps)}, err))
        return err->status;
    MHD_get_connection_values_n(exchange->peer.link, MHD_GET_ARGUMENT_KIND, parse_option, exchange);
    if (exchange->error.status || options_check(&exchange->request, err))
        return exchange->error.status;
    return form_check_declared(exchange_header(exchange, "Content-Type"), &exchange->request, err);
}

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
    return !queue_has_room(engine->queue) || 2 * queue_depth(engine->queue) > engine->limits.capacity;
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
    return queue_has_room(engine->queue) ? STATUS_OK : engine_refuse_as_full(engine, err);
}

/* A signed link is judged as one whatever else comes with it. */
static Status check_access(const Exchange *exchange, const char *path, Error *err)
{
    if (signed_link_is_offered(exchange->peer.link))
        return signed_link_check(exchange->peer.link, path, exchange->is_ambiguous, err);
    return access_check_token(exchange_header(exchange, "Authorization"), err);
}

Status images_admit(Exchange *exchange, Route route, const char *path, const char *steps, Error *err)
{
    const Config *config = exchange->service->config;
    Upload *upload = &exchange->upload;
    if (check_access(exchange, path, err) || parse_request(exchange, route, steps, err) ||
        upload_check_size(upload->declared_bytes, config->max_body_bytes, err) ||
        check_capacity(exchange, err))
        return err->status;
    upload->heap = exchange->service->engine->uploads;
    upload->max_bytes = config->max_body_bytes;
    return STATUS_OK;
}

static bool has_client_left(void *context)
{
    Exchange *exchange = context;
    return socket_is_abandoned(exchange->peer.socket, &exchange->may_probe);
}

static Status run_job(Exchange *exchange, Error *err)
{
    Job *job = &exchange->job;
    job->request = &exchange->request;
    job->wants_form = headers_accept(exchange->peer.link, "multipart/form-data");
    job->client = (Cancel){has_client_left, exchange};
    if (form_unpack(exchange_header(exchange, "Content-Type"), upload_finish(&exchange->upload),
                    &exchange->request, job->files, err) ||
        outputs_check(&exchange->request, err))
        return err->status;
    return job_run(exchange->service->engine, job, err);
}

void images_answer(Exchange *exchange)
{
    Job *job = &exchange->job;
    Status status = run_job(exchange, &exchange->error);
    upload_release(&exchange->upload);
    exchange->error.status = job->is_abandoned ? STATUS_OK : status;
    if (job->is_abandoned) {
        exchange->state = EXCHANGE_CUT;
        return;
    }
    if (status) {
        respond_problem(exchange);
        return;
    }
    metrics_count_job(job->timing.decoder, job->timing.times.stage_ms);
    char x_timing[REPLY_TIMING_BYTES], server_timing[REPLY_TIMING_BYTES];
    reply_x_timing(&job->timing, job->request, x_timing);
    reply_server_timing(&job->timing, server_timing);
    respond(exchange, &(Answer){MHD_HTTP_OK,
                                job->reply,
                                true,
                                {{"Content-Type", job->content_type},
                                 {"X-Image", job->x_image},
                                 {"X-Timing", x_timing},
                                 {"Server-Timing", server_timing}}});
}
