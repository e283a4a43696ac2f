/* The query's options: one table drives their parsing, their errors, /v1/ops and OpenAPI. */
#ifndef API_OPTIONS_H
#define API_OPTIONS_H

#include "api/request.h"
#include "kernels/codecs/encode.h"

/* A parameter table. */
typedef struct {
    Param params[OPTION_COUNT + 1];
    FormatNames formats[OPTION_COUNT]; /* those that take each; none if it does not depend on the format */
} OptionList;

OptionList options_of_route(Route route);

/* The first route that takes an option of this name; ROUTE_COUNT if none does. */
Route options_route_of(Bytes name);

/* The option that a form's text field of this name is taken for, or NULL. Only the oldest options count:
 * pages may have long had fields of their own named `page` or `metadata`. */
const char *options_refuse_as_field(Bytes name);

/* Sets one of `values`, the request's or a result's. text.data is NULL for a bare key. */
Status options_set(Value values[OPTION_COUNT], Route route, Bytes name, Bytes text, Error *err);

/* After the last query argument: refuses one that the others leave without effect. */
Status options_check(const Request *request, Error *err);

/* Refuses a result's own option that only the whole request can have. */
Status options_check_result(const Request *request, const Output *output, Error *err);

/* The server's limits, with what the options ask of the main image's decoder. */
DecodeOptions options_decoding(const Request *request, const Limits *limits);

/* Makes them ask for floats that are the file's own numbers. */
DecodeOptions options_as_numbers(DecodeOptions decoding);

/* The result's own value, else the request's, else the default if there is one. */
Value option_value(const Request *request, const Output *output, Option option);

/* Whether the format follows the caller's Accept, and so `accepted` must be set. */
bool options_are_auto(const Request *request);

/* `image` is the result's; NULL stands for all the frames of an animation. */
const Encoder *options_encoder(const Request *request, const Output *output, const Picture *source,
                               const Cursor *image);

EncodeOptions options_for_encoder(const Request *request, const Output *output, const Encoder *encoder,
                                  const Picture *source);

#endif
