/* A request's defaults and its query arguments. The steps are read by request_path.c and request_json.c. */
#include "api/request.h"

#include <stdlib.h>

static const char *const formats[] = {
    [FORMAT_PNG] = "png", [FORMAT_JPEG] = "jpeg", [FORMAT_WEBP] = "webp", NULL};
static const char *const depths[] = {"8", NULL};

enum { OPTION_FORMAT, OPTION_QUALITY, OPTION_DEPTH };
static const Param filter_options[] = {
    [OPTION_FORMAT] = {.name = "format",
                       .type = PARAM_CHOICE,
                       .choices = formats,
                       .preset = "png",
                       .help = "The answer's format. JPEG flattens alpha onto white."},
    [OPTION_QUALITY] = {.name = "quality",
                        .type = PARAM_INT,
                        .min = 1,
                        .max = 100,
                        .preset = "85",
                        .help = "For JPEG and WebP only."},
    [OPTION_DEPTH] = {.name = "depth",
                      .type = PARAM_CHOICE,
                      .choices = depths,
                      .help = "Keeps a mask from being written as a 1-bit PNG."},
    {0},
};

enum { OPTION_MIN_AREA, OPTION_LIMIT };
static const Param blobs_options[] = {
    [OPTION_MIN_AREA] = {.name = "min_area",
                         .type = PARAM_INT,
                         .min = 0,
                         .max = INT32_MAX,
                         .preset = "1",
                         .help = "Regions of fewer pixels are neither counted nor listed."},
    [OPTION_LIMIT] = {.name = "limit",
                      .type = PARAM_INT,
                      .min = 0,
                      .max = BLOBS_MAX_LIMIT,
                      .preset = "1000",
                      .help = "Shortens the list, but not the count."},
    {0},
};

const Param *request_options(const AnalysisKind *analysis)
{
    return !analysis ? filter_options : *analysis == ANALYSIS_BLOBS ? blobs_options : NULL;
}

static const Param *options_of(const Request *request)
{
    return request_options(request->is_analysis ? &request->analysis.kind : NULL);
}

static Status set_option(Request *request, const Param *option, Bytes text, Error *err)
{
    Value value = {0};
    if (!value_parse(option, text, &value))
        return value_refuse(option, text, STATUS_BAD_REQUEST, err);
    if (option == &filter_options[OPTION_FORMAT])
        request->format = (OutputFormat)value.choice;
    else if (option == &filter_options[OPTION_QUALITY])
        request->quality = (int)value.number;
    else if (option == &filter_options[OPTION_DEPTH])
        request->allows_one_bit = false;
    else if (option == &blobs_options[OPTION_MIN_AREA])
        request->analysis.min_area = (int)value.number;
    else
        request->analysis.limit = (int)value.number;
    return STATUS_OK;
}

void request_init(Request *request, const AnalysisKind *analysis)
{
    *request = (Request){.is_analysis = analysis, .allows_one_bit = true};
    if (analysis)
        request->analysis.kind = *analysis;
    Error unused;
    for (const Param *option = request_options(analysis); option && option->name; option++)
        if (option->preset)
            set_option(request, option, word_of(option->preset), &unused);
}

void request_release(Request *request)
{
    for (int i = 0; i < PLAN_MAX_STEPS; i++) {
        free(request->lists[i]);
        request->lists[i] = NULL;
    }
}

static Status refuse_option(const Param *options, Bytes key, Error *err)
{
    Guess guess = params_guess(options, key);
    const char *hint = params_find(filter_options, key)  ? "it belongs to /v1/filter"
                       : params_find(blobs_options, key) ? "it belongs to /v1/blobs"
                                                         : "steps go in the path, as in /blur:2/sobel";
    return error_set(err, STATUS_BAD_REQUEST, "unknown query argument %s%s: this route takes %s; %s",
                     word_quote(key).text, guess_phrase(&guess).text,
                     options ? params_names(options).text : "none", hint);
}

Status request_parse_option(Request *request, Bytes key, Bytes value, Error *err)
{
    if (!key.size && !value.size) /* a stray ampersand */
        return STATUS_OK;
    const Param *options = options_of(request), *option = params_find(options, key);
    if (!option)
        return refuse_option(options, key, err);
    unsigned bit = 1u << (option - options);
    if (request->options_seen & bit)
        return error_set(err, STATUS_BAD_REQUEST, "the query gives %s twice; keep one", option->name);
    request->options_seen |= bit;
    return set_option(request, option, word_trim(value), err);
}

Status request_check_options(const Request *request, Error *err)
{
    if (!request->is_analysis && request->format == FORMAT_PNG &&
        request->options_seen & 1u << OPTION_QUALITY)
        return error_set(err, STATUS_BAD_REQUEST,
                         "quality has no effect on PNG, which is lossless; use format=jpeg or format=webp, "
                         "or leave quality out");
    return STATUS_OK;
}
