/* STEPS?KEY=VALUE&..., read for each route and then planned. */
#include "tests/fuzz/properties.h"

/* Returns what comes before `separator`, and leaves what follows it in `rest`: NULL if there is none. */
static Bytes take_until(Bytes *rest, char separator)
{
    Bytes all = *rest;
    const uint8_t *end = memchr(all.data, separator, all.size);
    size_t size = end ? (size_t)(end - all.data) : all.size;
    *rest = end ? (Bytes){end + 1, all.size - size - 1} : (Bytes){0};
    return (Bytes){all.data, size};
}

static Status parse(Request *request, Bytes target, Error *err)
{
    Status status = request_parse_path(request, take_until(&target, '?'), err);
    while (status == STATUS_OK && target.data) {
        Bytes value = take_until(&target, '&');
        Bytes key = take_until(&value, '=');
        status = request_parse_option(request, key, value, err);
    }
    return status == STATUS_OK ? request_check_options(request, err) : status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const AnalysisKind blobs = ANALYSIS_BLOBS;
    static Request request;
    for (int is_analysis = 0; is_analysis < 2; is_analysis++) {
        request_init(&request, is_analysis ? &blobs : NULL);
        Error err = {0};
        Status status = parse(&request, (Bytes){data, size}, &err);
        if (status != STATUS_OK)
            check_refusal(status, &err);
        else if (!is_analysis)
            check_plans(&request);
        request_release(&request);
    }
    return 0;
}
