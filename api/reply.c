#include "api/reply.h"

#include "api/text.h"

#include <glib.h>

const char *const stage_names[STAGE_COUNT] = {"queue", "decode", "h2d", "filter", "encode", "d2h", "total"};

void reply_x_timing(const Timing *timing, const Request *request, char header[REPLY_TIMING_BYTES])
{
    Text text = {header, REPLY_TIMING_BYTES};
    text_add(&text, "{");
    if (timing->is_fetched)
        text_add(&text, "\"fetch_ms\":%.3f,", timing->fetch_ms);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        text_add(&text, "\"%s_ms\":%.3f,", stage_names[stage], timing->times.stage_ms[stage]);
    text_add(&text, "\"steps\":[");
    for (int i = 0; i < request->step_count; i++)
        text_add(&text, "%s{\"op\":\"%s\",\"ms\":%.3f}", i ? "," : "", request->steps[i].op->name,
                 timing->times.step_ms[i]);
    text_add(&text, "],\"backend\":\"%s\",\"decoder\":\"%s\",\"encoder\":\"%s\"", timing->backend,
             timing->decoder, timing->encoder);
    if (timing->is_on_gpu)
        text_add(&text, ",\"device\":%d,\"stream\":%d", timing->device, timing->stream);
    text_add(&text, "}");
}

void reply_server_timing(const Timing *timing, char header[REPLY_TIMING_BYTES])
{
    Text text = {header, REPLY_TIMING_BYTES};
    if (timing->is_fetched)
        text_add(&text, "fetch;dur=%.3f, ", timing->fetch_ms);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        text_add(&text, "%s%s;dur=%.3f", stage ? ", " : "", stage_names[stage],
                 timing->times.stage_ms[stage]);
}

static const ProblemKind problems[STATUS_CANCELLED + 1] = {
    [STATUS_BAD_PIPELINE] = {400, "bad_pipeline", "Bad Request"},
    [STATUS_BAD_REQUEST] = {400, "bad_request", "Bad Request"},
    [STATUS_NO_IMAGE] = {400, "no_image", "Bad Request"},
    [STATUS_UNAUTHORIZED] = {401, "unauthorized", "Unauthorized"},
    [STATUS_NOT_FOUND] = {404, "not_found", "Not Found"},
    [STATUS_BAD_METHOD] = {405, "bad_method", "Method Not Allowed"},
    [STATUS_TIMEOUT] = {408, "timeout", "Request Timeout"},
    [STATUS_BODY_TOO_LARGE] = {413, "body_too_large", "Content Too Large"},
    [STATUS_IMAGE_TOO_LARGE] = {413, "image_too_large", "Content Too Large"},
    [STATUS_TOO_MUCH_WORK] = {413, "too_much_work", "Content Too Large"},
    [STATUS_UNKNOWN_FORMAT] = {415, "unknown_format", "Unsupported Media Type"},
    [STATUS_DAMAGED_IMAGE] = {422, "damaged_image", "Unprocessable Content"},
    [STATUS_CANNOT_APPLY] = {422, "cannot_apply", "Unprocessable Content"},
    [STATUS_UNKNOWN_CODING] = {501, "unknown_coding", "Not Implemented"},
    [STATUS_BAD_ORIGIN] = {502, "bad_origin", "Bad Gateway"},
    [STATUS_ORIGIN_TIMEOUT] = {504, "origin_timeout", "Gateway Timeout"},
    [STATUS_BUSY] = {503, "busy", "Service Unavailable"},
    [STATUS_DRAINING] = {503, "draining", "Service Unavailable"},
    [STATUS_DEVICE_LOST] = {503, "device_lost", "Service Unavailable"},
};

ProblemKind reply_problem_kind(Status status)
{
    return problems[status].code ? problems[status] : (ProblemKind){500, "internal", "Internal Server Error"};
}

json_t *reply_json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

size_t reply_problem(const Error *error, const Request *request, char text[REPLY_PROBLEM_BYTES])
{
    const char *output =
        error->result && request->route == ROUTE_MULTI ? request->outputs[error->result - 1].name : NULL;
    ProblemKind kind = reply_problem_kind(error->status);
    json_auto_t *problem = json_pack("{si ss ss so so* ss*}", "status", kind.http_status, "title", kind.title,
                                     "code", kind.code, "detail", reply_json_text(error->detail), "step",
                                     error->step ? json_integer(error->step) : NULL, "output", output);
    size_t length = json_dumpb(problem, text, REPLY_PROBLEM_BYTES - 1, 0);
    text[length] = '\n';
    return length + 1;
}
