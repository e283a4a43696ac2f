#include "server/http/respond.h"

#include "kernels/core/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void add_header(Answer *answer, const char *name, const char *value)
{
    Header *header = answer->headers;
    while (header->name)
        header++;
    *header = (Header){name, value};
}

static void add_common_headers(const Exchange *exchange, Answer *answer)
{
    add_header(answer, "X-Request-Id", exchange->id);
    add_header(answer, "X-Content-Type-Options", "nosniff");
    if (exchange->service->config->cors_origins.count) /* In one line, as older caches read only the last. */
        add_header(answer, "Vary", exchange->varies_by_accept ? "Accept, Origin" : "Origin");
    else if (exchange->varies_by_accept)
        add_header(answer, "Vary", "Accept");
    if (exchange->allowed_origin) {
        add_header(answer, "Access-Control-Allow-Origin", exchange->allowed_origin);
        add_header(answer, "Access-Control-Expose-Headers",
                   "X-Image, X-Timing, Server-Timing, X-Request-Id, Retry-After, ETag, Content-Disposition");
        add_header(answer, "Timing-Allow-Origin", exchange->allowed_origin);
    }
    if (exchange->must_linger || exchange->peer.is_spare || exchange->service->phase >= PHASE_LEAVING)
        add_header(answer, "Connection", "close");
}

void respond(Exchange *exchange, Answer *answer)
{
    add_common_headers(exchange, answer);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(answer->body.size, (void *)answer->body.data,
                                        answer->is_lasting ? MHD_RESPMEM_PERSISTENT : MHD_RESPMEM_MUST_COPY);
    exchange->state = EXCHANGE_CUT;
    if (!response)
        return;
    for (const Header *header = answer->headers; header->name; header++)
        if (header->value)
            MHD_add_response_header(response, header->name, header->value);
    exchange->peer.deadline_ns = clock_now_ns() + exchange->peer.patience_ns;
    if (MHD_queue_response(exchange->peer.link, answer->status, response) == MHD_YES) {
        exchange->state = EXCHANGE_ANSWERED;
        exchange->http_status = answer->status;
        exchange->sent_bytes = strcmp(exchange->method, "HEAD") ? answer->body.size : 0;
    }
    MHD_destroy_response(response);
}

static Answer describe_problem(Exchange *exchange, char text[REPLY_PROBLEM_BYTES])
{
    Answer answer = {
        reply_problem_kind(exchange->error.status).http_status,
        {(uint8_t *)text, reply_problem(&exchange->error, &exchange->request, text)},
        .headers = {{"Content-Type", "application/problem+json"}, {"Cache-Control", "no-store"}}};
    if (answer.status == MHD_HTTP_UNAUTHORIZED)
        add_header(&answer, "WWW-Authenticate", "Bearer realm=\"filterd\"");
    if (answer.status == MHD_HTTP_METHOD_NOT_ALLOWED)
        add_header(&answer, "Allow", exchange->allowed_methods);
    if (answer.status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        const Engine *engine = exchange->service->engine;
        int seconds = engine && exchange->error.status == STATUS_BUSY ? engine_retry_seconds(engine) : 1;
        snprintf(exchange->retry_after, sizeof exchange->retry_after, "%d", seconds);
        add_header(&answer, "Retry-After", exchange->retry_after);
        exchange->peer.retry_ns = clock_now_ns() + seconds * SECOND_NS;
    }
    return answer;
}

void respond_problem(Exchange *exchange)
{
    char text[REPLY_PROBLEM_BYTES];
    Answer answer = describe_problem(exchange, text);
    respond(exchange, &answer);
}

void respond_interrupt(Exchange *exchange)
{
    char text[REPLY_PROBLEM_BYTES], *message = NULL;
    Answer answer = describe_problem(exchange, text);
    exchange->state = EXCHANGE_CUT;
    exchange->must_linger = true;
    add_common_headers(exchange, &answer);
    char date[32];
    strftime(date, sizeof date, "%a, %d %b %Y %T GMT", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    add_header(&answer, "Date", date);
    size_t length;
    FILE *out = open_memstream(&message, &length);
    if (!out)
        return;
    fprintf(out, "HTTP/1.1 %u %s\r\n", answer.status, reply_problem_kind(exchange->error.status).title);
    for (const Header *header = answer.headers; header->name; header++)
        fprintf(out, "%s: %s\r\n", header->name, header->value);
    fprintf(out, "Content-Length: %zu\r\n\r\n%.*s", answer.body.size, (int)answer.body.size, text);
    if (fclose(out) == 0 && send(exchange->peer.socket, message, length, MSG_DONTWAIT | MSG_NOSIGNAL) > 0) {
        exchange->http_status = answer.status;
        exchange->sent_bytes = answer.body.size;
    }
    free(message);
}
