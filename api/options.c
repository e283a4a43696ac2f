#include "api/options.h"

#include <string.h>

#include "kernels/ops/analysis.h"

/* Routes, as bits above the encoders' flags. */
enum { ENCODER_FLAGS = 0xffff, FIRST_ROUTE = ENCODER_FLAGS + 1, MULTI = FIRST_ROUTE << ROUTE_MULTI };
enum {
    FILTER = FIRST_ROUTE << ROUTE_FILTER,
    ENCODING = FILTER | MULTI,
    BLOBS = FIRST_ROUTE << ROUTE_BLOBS | MULTI
};
enum { DECODING = (FIRST_ROUTE << ROUTE_INFO) - FIRST_ROUTE }; /* every route that reads pixels */

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    unsigned long takers; /* its routes, and the flag of the encoders that take it if not all do */
    Param param;
} options[OPTION_COUNT] = {
    [OPTION_FORMAT] = {FILTER,
                       {"format", PARAM_CHOICE, .choices = encoder_formats, .preset = "png",
                        .help =
                            "The answer's format. JPEG flattens alpha onto white. `same` is the source's "
                            "format where that can be written, JPEG for HEIC, WebP for every frame of a PNG "
                            "or AVIF, and else PNG. `auto` is the best that the Accept header names."}},
    [OPTION_QUALITY] =
        {ENCODING | TAKES_QUALITY,
         {"quality", PARAM_INT, .min = 1, .max = 100, .preset = "85",
          .help = "Higher is truer and larger. AVIF's default is 74. A lossless WebP ignores it."}},
    [OPTION_SUBSAMPLING] = {ENCODING | TAKES_SUBSAMPLING,
                            {"subsampling", PARAM_CHOICE, .choices = NAMES("420", "444"), .preset = "420",
                             .help = "444 keeps colour at full resolution, for sharp coloured text. It is "
                                     "AVIF's default, up to 16 megapixels."}},
    [OPTION_PROGRESSIVE] = {ENCODING | TAKES_PROGRESSIVE,
                            {"progressive", PARAM_CHOICE, .choices = NAMES("no", "yes"), .preset = "no",
                             .help = "Shows a coarse picture while the file loads."}},
    [OPTION_LOSSLESS] = {ENCODING | TAKES_LOSSLESS,
                         {"lossless", PARAM_CHOICE, .choices = NAMES("no", "yes"), .preset = "no",
                          .help = "Keeps the pixels exactly."}},
    [OPTION_COLORS] =
        {ENCODING | TAKES_PALETTE,
         {"colors", PARAM_INT, .min = 2, .max = 256, .example = "256",
          .help = "A palette of at most this many colours, with alpha. A GIF has 256 unless told."}},
    [OPTION_DITHER] = {ENCODING | TAKES_PALETTE,
                       {"dither", PARAM_CHOICE, .choices = NAMES("no", "yes"), .preset = "yes",
                        .help = "Mixes a palette's colours to show those that it lacks."}},
    [OPTION_EFFORT] = {ENCODING | TAKES_EFFORT,
                       {"effort", PARAM_CHOICE,
                        .choices = NAMES([EFFORT_FAST] = "fast", [EFFORT_BEST] = "best"), .preset = "fast",
                        .help = "`best` spends more time on a smaller file."}},
    [OPTION_METADATA] = {ENCODING | TAKES_METADATA,
                         {"metadata", PARAM_CHOICE, .choices = NAMES("none", "credit"), .preset = "none",
                          .help = "`credit` keeps EXIF's Artist and Copyright."}},
    [OPTION_LAYOUT] = {ENCODING | TAKES_TENSOR,
                       {"layout", PARAM_CHOICE, .choices = NAMES("hwc", "chw"), .preset = "hwc",
                        .help = "chw puts the channels first; grey is then (1, H, W)."}},
    [OPTION_DTYPE] = {ENCODING | TAKES_TENSOR,
                      {"dtype", PARAM_CHOICE, .choices = NAMES("float32", "float16"),
                       .help = "Gives (x / white - mean) / std. White is 1 for floats."}},
    [OPTION_MEAN] = {ENCODING | TAKES_TENSOR,
                     {"mean", PARAM_TUPLE, .min = -1e30, .max = 1e30, .example = "0.485,0.456,0.406",
                      .help = "One number, or one for each channel; by default 0. Implies float32."}},
    [OPTION_STD] = {ENCODING | TAKES_TENSOR,
                    {"std", PARAM_TUPLE, .min = 1e-30, .max = 1e30, .example = "0.229,0.224,0.225",
                     .help = "Likewise; by default 1."}},
    [OPTION_PAGE] = {DECODING,
                     {"page", PARAM_INT, .min = 1, .max = INT32_MAX, .preset = "1",
                      .help = "The frame of an animation, or the page of a TIFF, to work on."}},
    [OPTION_FRAMES] = {FILTER | TAKES_FRAMES,
                       {"frames", PARAM_CHOICE, .choices = NAMES("all"),
                        .help = "Takes every frame or page through the steps."}},
    [OPTION_DEPTH] = {DECODING,
                      {"depth", PARAM_CHOICE,
                       .choices = NAMES([SAMPLE_U8] = "8", [SAMPLE_U16] = "16", [SAMPLE_F32] = "float"),
                       .help = "16 works on 16-bit samples, and float on the file's own numbers. 8 keeps a "
                               "mask from being written as a 1-bit PNG."}},
    [OPTION_MIN_AREA] = {BLOBS,
                         {"min_area", PARAM_INT, .min = 0, .max = INT32_MAX, .preset = "1",
                          .help = "Regions of fewer pixels are neither counted nor listed."}},
    [OPTION_LIMIT] = {BLOBS,
                      {"limit", PARAM_INT, .min = 0, .max = BLOBS_MAX_LIMIT, .preset = "1000",
                       .help = "Shortens the list, but not the count."}},
    [OPTION_MAX_AREA] = {BLOBS,
                         {"max_area", PARAM_INT, .min = 1, .max = INT32_MAX,
                          .help = "Regions of more pixels are neither counted nor listed."}},
    [OPTION_RANGE] =
        {DECODING,
         {"range", PARAM_RANGE, .min = -1e30, .max = 1e30, .choices = NAMES("auto"), .example = "0,4095",
          .help =
              "LOW,HIGH: the file's values that become black and white; auto takes its least and greatest."}},
    [OPTION_RAW] = {DECODING,
                    {"raw", PARAM_LAYOUT, .min = 1, .max = IMAGE_MAX_SIDE, .choices = raw_type_names,
                     .example = "640x480,gray8",
                     .help = "WxH,TYPE: the image is bare rows of gray8, gray16 (little-endian), rgb8, bgr8, "
                             "rgba8 or bgra8; mono is gray."}},
    [OPTION_AXES] = {DECODING,
                     {"axes", PARAM_CHOICE, .choices = NAMES("hwc", "chw"),
                      .help = "Where a numpy array of three axes has its channels. By default they are last, "
                              "unless a first axis of 1, 3 or 4 comes before a last above 4."}},
    [OPTION_LABELS] = {BLOBS,
                       {"labels", PARAM_CHOICE, .choices = NAMES("no", "yes"), .preset = "no",
                        .help = "A blob for each non-zero value of a grey image, with its `label`."}},
};

OptionList options_of_route(Route route)
{
    OptionList list = {0};
    for (int i = 0, count = 0; i < OPTION_COUNT; i++)
        if (options[i].takers & FIRST_ROUTE << route) {
            list.formats[count] = encoders_taking(options[i].takers & ENCODER_FLAGS);
            list.params[count++] = options[i].param;
        }
    return list;
}

static Option find_option(Bytes name)
{
    Option option = 0;
    while (option < OPTION_COUNT && !word_is(name, options[option].param.name))
        option++;
    return option;
}

Route options_route_of(Bytes name)
{
    Option option = find_option(name);
    return option < OPTION_COUNT ? (Route)__builtin_ctz(options[option].takers / FIRST_ROUTE) : ROUTE_COUNT;
}

const char *options_refuse_as_field(Bytes name)
{
    Option option = find_option(name);
    return option == OPTION_FORMAT || option == OPTION_QUALITY || option == OPTION_DEPTH ||
                   option == OPTION_MIN_AREA || option == OPTION_LIMIT
               ? options[option].param.name
               : NULL;
}

static Status refuse_option(Route route, Bytes name, Error *err)
{
    OptionList list = options_of_route(route);
    Guess guess = params_guess(list.params, name);
    Phrase hint = {""};
    if (route == ROUTE_MULTI)
        phrase_add(&hint, "a result's name ends in its format, as in small.jpg=fit:320x320");
    else if (options_route_of(name) != ROUTE_COUNT)
        phrase_add(&hint, "it belongs to /v1/%s", route_names[options_route_of(name)]);
    else
        phrase_add(&hint, "steps go in the path, as in /blur:2/sobel");
    return error_set(err, STATUS_BAD_REQUEST, "unknown query argument %s%s: this route takes %s; %s",
                     word_quote(name).text, guess_phrase(&guess).text,
                     list.params[0].name ? params_names(list.params).text : "none", hint.text);
}

Status options_set(Value values[OPTION_COUNT], Route route, Bytes name, Bytes text, Error *err)
{
    Option option = find_option(name);
    if (option == OPTION_COUNT || !(options[option].takers & FIRST_ROUTE << route))
        return refuse_option(route, name, err);
    const Param *param = &options[option].param;
    if (values[option].given)
        return error_set(err, STATUS_BAD_REQUEST, "the query gives %s twice; keep one", param->name);
    text = word_trim(text);
    if (!value_parse(param, text, &values[option]))
        return value_refuse(param, text, STATUS_BAD_REQUEST, err);
    return STATUS_OK;
}

/* Not `given` if neither the result nor the request has it. */
static const Value *given_value(const Request *request, const Output *output, Option option)
{
    return output->options[option].given ? &output->options[option] : &request->options[option];
}

Value option_value(const Request *request, const Output *output, Option option)
{
    const Param *param = &options[option].param;
    Value value = *given_value(request, output, option);
    if (!value.given && param->preset)
        value_parse(param, word_of(param->preset), &value);
    return value;
}

static Status refuse_for_format(const Encoder *encoder, Option option, Error *err)
{
    const char *name = options[option].param.name;
    FormatNames formats = encoders_taking(options[option].takers & ENCODER_FLAGS);
    Param takers = {.type = PARAM_CHOICE, .choices = formats.names};
    return error_set(err, STATUS_BAD_REQUEST, "%s has no effect on format=%s; use format=%s, or leave %s out",
                     name, encoder->name, value_allowed(&takers).text, name);
}

DecodeOptions options_as_numbers(DecodeOptions decoding)
{
    decoding.sample = SAMPLE_F32;
    decoding.range_kind = RANGE_GIVEN;
    decoding.range = (Range){0, sample_white(SAMPLE_F32)};
    return decoding;
}

DecodeOptions options_decoding(const Request *request, const Limits *limits)
{
    const Value *range = &request->options[OPTION_RANGE], *raw = &request->options[OPTION_RAW];
    const Value *page = &request->options[OPTION_PAGE], *axes = &request->options[OPTION_AXES];
    DecodeOptions decoding = {limits->max_pixels,
                              .cancel = limits->cancel,
                              .sample = request->options[OPTION_DEPTH].choice,
                              .range_kind = !range->given       ? RANGE_OF_TYPE
                                            : range->choice < 0 ? RANGE_GIVEN
                                                                : RANGE_AUTO,
                              .range = {range->number, range->high},
                              .page = page->given ? (int)page->number - 1 : 0,
                              .asks_for_frames = page->given || request->options[OPTION_FRAMES].given,
                              .raw = {raw->width, raw->height, raw->choice},
                              .axes = axes->given ? AXES_HWC + axes->choice : AXES_BY_SHAPE};
    return decoding.sample == SAMPLE_F32 && !range->given ? options_as_numbers(decoding) : decoding;
}

Status options_check_result(const Request *request, const Output *output, Error *err)
{
    const Value *own = output->options;
    if (!own[OPTION_RANGE].given && !own[OPTION_RAW].given && !own[OPTION_AXES].given &&
        !own[OPTION_PAGE].given && own[OPTION_DEPTH].choice <= request->options[OPTION_DEPTH].choice)
        return STATUS_OK;
    return error_set(err, STATUS_BAD_REQUEST,
                     "the image is read once for all results, so depth=16 or float, range, raw, axes and "
                     "page go in the query");
}

bool options_are_auto(const Request *request)
{
    return !strcmp(encoder_formats[request->options[OPTION_FORMAT].choice], "auto");
}

/* NULL if it depends on the image. */
static const Encoder *named_encoder(const Request *request, const Output *output)
{
    return options_are_auto(request) ? NULL : encoders[option_value(request, output, OPTION_FORMAT).choice];
}

Status options_check(const Request *request, Error *err)
{
    if (request->route != ROUTE_FILTER)
        return STATUS_OK;
    if (request->options[OPTION_PAGE].given && request->options[OPTION_FRAMES].given)
        return error_set(err, STATUS_BAD_REQUEST,
                         "page takes one frame and frames=all every one; keep one of them");
    const Encoder *encoder = named_encoder(request, request->outputs);
    for (Option option = 0; encoder && option < OPTION_COUNT; option++)
        if (request->options[option].given && options[option].takers & ENCODER_FLAGS & ~encoder->options)
            return refuse_for_format(encoder, option, err);
    return STATUS_OK;
}

const Encoder *options_encoder(const Request *request, const Output *output, const Picture *source,
                               const Cursor *image)
{
    if (options_are_auto(request))
        return image ? auto_format_of_still(&request->accepted, image,
                                            option_value(request, output, OPTION_LOSSLESS).choice)
                     : auto_format_of_animation(&request->accepted);
    const Encoder *named = named_encoder(request, output);
    return named ? named : encoders[encoder_like(source, request->options[OPTION_FRAMES].given)];
}

static int quality_for(const Request *request, const Encoder *encoder, const Value *quality)
{
    if (!options_are_auto(request))
        return quality->given ? (int)quality->number : encoder->default_quality;
    return auto_format_quality(encoder, quality->given ? (int)quality->number : encoder_jpeg.default_quality);
}

EncodeOptions options_for_encoder(const Request *request, const Output *output, const Encoder *encoder,
                                  const Picture *source)
{
    const Value *depth = given_value(request, output, OPTION_DEPTH),
                *quality = given_value(request, output, OPTION_QUALITY),
                *dtype = given_value(request, output, OPTION_DTYPE),
                *mean = given_value(request, output, OPTION_MEAN),
                *std = given_value(request, output, OPTION_STD);
    bool tries_harder = options_are_auto(request) && encoder == &encoder_jpeg &&
                        !given_value(request, output, OPTION_EFFORT)->given;
    return (EncodeOptions){
        .quality = quality_for(request, encoder, quality),
        .allows_one_bit = !depth->given || depth->choice != SAMPLE_U8,
        .keeps_full_chroma = option_value(request, output, OPTION_SUBSAMPLING).choice,
        .is_quality_given = quality->given || options_are_auto(request),
        .is_subsampling_given = given_value(request, output, OPTION_SUBSAMPLING)->given,
        .is_progressive = option_value(request, output, OPTION_PROGRESSIVE).choice,
        .is_lossless = option_value(request, output, OPTION_LOSSLESS).choice,
        .colours = (int)given_value(request, output, OPTION_COLORS)->number,
        .dithers = option_value(request, output, OPTION_DITHER).choice,
        .effort = tries_harder ? EFFORT_BEST : option_value(request, output, OPTION_EFFORT).choice,
        .is_planar = option_value(request, output, OPTION_LAYOUT).choice,
        .float_bits = dtype->given ? 32 >> dtype->choice : 0,
        .mean = {mean->tuple, mean->list_count},
        .std = {std->tuple, std->list_count},
        .credit =
            option_value(request, output, OPTION_METADATA).choice ? source->metadata.credit : (Credit){{0}},
    };
}
