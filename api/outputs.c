#include "api/outputs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "api/options.h"
#include "api/request_json.h"
#include "api/request_path.h"
#include "kernels/codecs/encode.h"

#define EXAMPLE "[{\"name\": \"small.jpg\", \"steps\": \"fit:320x320\", \"quality\": 70}]"

static bool is_safe_name(Bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum(name.data[i]) && (i == 0 || !name.data[i] || !strchr("-_.", name.data[i])))
            return false;
    return name.size && name.size <= OUTPUT_MAX_NAME;
}

/* Moves what follows the last dot from `name` to the result; empty if there is no dot. */
static Bytes cut_ending(Bytes *name)
{
    const uint8_t *dot = memrchr(name->data, '.', name->size);
    if (!dot)
        return (Bytes){0};
    Bytes ending = {dot + 1, name->data + name->size - dot - 1};
    name->size = dot - name->data;
    return ending;
}

static Status read_ending(Output *output, Bytes name, Error *err)
{
    Bytes stem = name, ending = cut_ending(&stem), measure = cut_ending(&stem);
    for (output->kind = ROUTE_STATS; output->kind <= ROUTE_HOG; output->kind++)
        if (word_is(ending, "json") && word_is(measure, route_names[output->kind]))
            return STATUS_OK;
    output->kind = ROUTE_FILTER;
    for (int i = 0; encoders[i]; i++)
        for (int n = 0; n < ENCODER_MAX_ENDINGS && encoders[i]->endings[n]; n++)
            if (word_is(ending, encoders[i]->endings[n]))
                return options_set(output->options, ROUTE_FILTER, word_of("format"),
                                   word_of(encoders[i]->name), err);
    Phrase endings = {""};
    for (int i = 0; encoders[i]; i++)
        phrase_add(&endings, ".%s, ", encoders[i]->endings[0]);
    return error_set(err, STATUS_BAD_REQUEST,
                     "the result %s must end in %s.stats.json, .blobs.json or .hog.json",
                     word_quote(name).text, endings.text);
}

static Status add_output(Request *request, Bytes name, Error *err)
{
    if (!is_safe_name(name))
        return error_set(err, STATUS_BAD_REQUEST,
                         "%s cannot name a result: use at most %d letters, digits and -_. and start with a "
                         "letter or digit",
                         word_quote(name).text, OUTPUT_MAX_NAME);
    if (request->output_count == REQUEST_MAX_OUTPUTS)
        return error_set(err, STATUS_BAD_REQUEST,
                         "a request has at most %d results; ask for %s and the rest in a second one",
                         REQUEST_MAX_OUTPUTS, word_quote(name).text);
    Output *output = &request->outputs[request->output_count];
    *output = (Output){0};
    memcpy(output->name, name.data, name.size);
    for (const Output *other = request->outputs; other < output; other++)
        if (!strcasecmp(other->name, output->name))
            return error_set(err, STATUS_BAD_REQUEST,
                             "two results are named %s, ignoring letter case; rename one",
                             word_quote(name).text);
    if (read_ending(output, name, err))
        return err->status;
    request->output_count++;
    return STATUS_OK;
}

/* The last result's steps are read as if they continued the request's, which numbers and limits them as its
 * own route would. This then moves those past `shared` to the result. */
static Status finish_output(Request *request, int shared, Status status, Error *err)
{
    Output *output = &request->outputs[request->output_count - 1];
    int count = request->step_count - shared;
    if (!status && count && !(output->steps = malloc(count * sizeof(Step))))
        status = error_set(err, STATUS_BUSY, "no memory is free for the steps");
    if (status) {
        err->result = request->output_count;
    } else if (output->steps) {
        memcpy(output->steps, request->steps + shared, count * sizeof(Step));
        memset(request->steps + shared, 0, count * sizeof(Step));
        output->step_count = count;
        request->step_count = shared;
    }
    return status;
}

Status outputs_parse_argument(Request *request, Bytes key, Bytes value, Error *err)
{
    if (!key.size && !value.size) /* a stray ampersand */
        return STATUS_OK;
    if (request->route != ROUTE_MULTI || !key.size || !memchr(key.data, '.', key.size))
        return options_set(request->options, request->route, key, value, err);
    int shared = request->step_count;
    if (add_output(request, key, err))
        return err->status;
    return finish_output(request, shared, request_parse_path(request, value, err), err);
}

/* jansson refuses only keys that are spelt exactly alike. */
static bool is_repeated(json_t *object, Bytes key)
{
    int count = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        count += !strcasecmp(json_object_iter_key(at), (const char *)key.data);
    return count > 1;
}

/* Options choose among words, such as yes or 8, which JSON has other ways to write: true, 8.0. */
static Bytes as_in_query(const json_t *value, Phrase *room)
{
    if (json_is_boolean(value))
        return word_of(json_is_true(value) ? "yes" : "no");
    Bytes text = request_json_text(value, room);
    if (json_is_real(value) && text.size > 2 && !memcmp(text.data + text.size - 2, ".0", 2))
        text.size -= 2;
    return text;
}

static Status read_member(Request *request, json_t *object, Bytes key, json_t *value, Error *err)
{
    Phrase room;
    Bytes text = as_in_query(value, &room);
    if (is_repeated(object, key))
        return error_set(err, STATUS_BAD_REQUEST, "the result gives %s twice, ignoring letter case; keep one",
                         word_quote(key).text);
    if (json_is_null(value) || word_is(key, "name"))
        return STATUS_OK;
    if (!word_is(key, "steps"))
        return options_set(request->outputs[request->output_count - 1].options, ROUTE_MULTI, key, text, err);
    if (json_is_array(value) || json_is_object(value))
        return request_add_json_steps(request, value, err);
    return request_parse_path(request, text, err);
}

static Status read_output(Request *request, json_t *object, Error *err)
{
    const json_t *name = request_json_member(object, "name");
    int shared = request->step_count;
    if (!json_is_string(name))
        return error_set(err, STATUS_BAD_REQUEST,
                         "result %d has no \"name\"; the outputs are a list such as " EXAMPLE,
                         request->output_count + 1);
    if (add_output(request, request_json_text(name, NULL), err))
        return err->status;
    Status status = STATUS_OK;
    for (void *at = json_object_iter(object); at && !status; at = json_object_iter_next(object, at))
        status =
            read_member(request, object, word_of(json_object_iter_key(at)), json_object_iter_value(at), err);
    if (!status)
        status = options_check_result(request, &request->outputs[request->output_count - 1], err);
    return finish_output(request, shared, status, err);
}

Status outputs_parse_json(Request *request, Bytes json, Error *err)
{
    json_auto_t *root = NULL;
    if (request_load_json(json, "outputs field", EXAMPLE, &root, err))
        return err->status;
    Status status = json_is_object(root) ? read_output(request, root, err) : STATUS_OK;
    for (size_t i = 0; i < json_array_size(root) && !status; i++)
        status = read_output(request, json_array_get(root, i), err);
    return status;
}

Status outputs_check(const Request *request, Error *err)
{
    if (request->route == ROUTE_MULTI && !request->output_count)
        return error_set(err, STATUS_BAD_REQUEST,
                         "the request names no result; give them in the query, as in "
                         "/v1/multi?small.jpg=fit:320x320&large.webp, or in a form field 'outputs'");
    for (int i = 0; i < request->output_count; i++) {
        int count = request->step_count + request->outputs[i].step_count;
        if (count <= PLAN_MAX_STEPS)
            continue;
        error_set(err, STATUS_BAD_PIPELINE, "the result's chain has %d steps, and the limit is %d", count,
                  PLAN_MAX_STEPS);
        err->result = i + 1;
        return err->status;
    }
    return STATUS_OK;
}
