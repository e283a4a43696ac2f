/* Values are turned back into text, so that they meet the same rules and messages as in a path. */
#include "api/request_json.h"

#include <stdlib.h>
#include <string.h>

#include "api/step_reader.h"

#define EXAMPLE "[{\"op\": \"blur\", \"sigma\": 2}, {\"op\": \"sobel\"}]"

Bytes request_json_text(const json_t *value, Phrase *room)
{
    if (json_is_string(value))
        return (Bytes){(const uint8_t *)json_string_value(value), json_string_length(value)};
    *room = (Phrase){""};
    size_t flags = JSON_ENCODE_ANY | JSON_COMPACT;
    /* 15 digits show 0.1 as it was written; 17 are needed to keep every double. */
    json_dumpb(value, room->text, sizeof room->text - 1, flags | JSON_REAL_PRECISION(15));
    if (json_is_real(value) && strtod(room->text, NULL) != json_real_value(value))
        json_dumpb(value, room->text, sizeof room->text - 1, flags);
    return word_of(room->text);
}

static Status read_item(StepReader *reader, Bytes name, const json_t *item, bool is_first, Error *err)
{
    Phrase room;
    Bytes text = request_json_text(item, &room);
    const Param *param = params_find(reader->step->op->params, name);
    if (is_first && param->type == PARAM_LIST && text.size &&
        memchr(text.data, ',', text.size)) /* It would pass for a whole list. */
        return value_refuse(param, text, STATUS_BAD_PIPELINE, err);
    return is_first ? step_add_named(reader, name, text, err) : step_add_positional(reader, text, err);
}

/* Flat, or a square of nested rows. */
static Status read_list(StepReader *reader, const Param *param, const json_t *list, Error *err)
{
    bool is_nested = json_is_array(json_array_get(list, 0));
    size_t count = json_array_size(list), row_size = is_nested ? count : 1;
    for (size_t y = 0; y < count; y++) {
        const json_t *row = json_array_get(list, y);
        if (is_nested && json_array_size(row) != count)
            return error_set(err, STATUS_BAD_PIPELINE,
                             "%s must be square: it has %zu rows, but row %zu holds %zu numbers", param->name,
                             count, y + 1, json_array_size(row));
        for (size_t x = 0; x < row_size; x++)
            if (read_item(reader, word_of(param->name), is_nested ? json_array_get(row, x) : row, !x && !y,
                          err))
                return err->status;
    }
    return STATUS_OK;
}

static Status read_member(StepReader *reader, Bytes name, const json_t *value, Error *err)
{
    const Param *param = params_find(reader->step->op->params, name);
    if (json_is_null(value) && step_takes(reader, name)) /* how serialisers write an unset field */
        return STATUS_OK;
    if (param && (param->type == PARAM_LIST || param->type == PARAM_FORMULAS) && json_array_size(value))
        return read_list(reader, param, value, err);
    Phrase room;
    Bytes text = request_json_text(value, &room);
    /* As a number, 1e3 or 112233 might mean its digits or its value. */
    if (param && (param->type == PARAM_COLOR || param_is_text(param)) && !json_is_string(value))
        return error_set(err, STATUS_BAD_PIPELINE, "%s must be a string holding %s, not %.48s", param->name,
                         value_allowed(param).text, room.text);
    return step_add_named(reader, name, text, err);
}

const json_t *request_json_member(json_t *object, const char *name)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (word_is(word_of(json_object_iter_key(at)), name))
            return json_object_iter_value(at);
    return NULL;
}

static Status read_step(Request *request, json_t *object, Error *err)
{
    StepReader reader = {.request = request};
    Phrase room;
    const json_t *op = request_json_member(object, "op");
    if (!op) {
        error_set(err, STATUS_BAD_PIPELINE, "%s; the pipeline is a list of steps, such as " EXAMPLE,
                  json_is_object(object) ? "it has no \"op\"" : "it is not an object");
        return step_end(&reader, STATUS_BAD_PIPELINE, err);
    }
    Status status = step_begin(&reader, request, word_trim(request_json_text(op, &room)), err);
    for (void *at = json_object_iter(object); at && !status; at = json_object_iter_next(object, at))
        if (json_object_iter_value(at) != op)
            status = read_member(&reader, word_of(json_object_iter_key(at)), json_object_iter_value(at), err);
    return step_end(&reader, status, err);
}

Status request_add_json_steps(Request *request, json_t *steps, Error *err)
{
    Status status = json_is_object(steps) ? read_step(request, steps, err) : STATUS_OK;
    for (size_t i = 0; i < json_array_size(steps) && !status; i++)
        status = read_step(request, json_array_get(steps, i), err);
    return status;
}

static Status refuse_syntax(Bytes json, const char *what, const char *example, const json_error_t *syntax,
                            Error *err)
{
    Bytes text = word_trim(json);
    if (text.size && memchr(text.data, 0, text.size))
        return error_set(err, STATUS_BAD_PIPELINE,
                         "the %s holds zero bytes, as UTF-16 text does; save it as UTF-8", what);
    if (!text.size || (text.data[0] != '[' && text.data[0] != '{' && text.data[0] != '/'))
        return error_set(
            err, STATUS_BAD_PIPELINE,
            "the %s must be JSON such as %s, not %s; curl reads it from a file with -F '%.*s=<steps.json'",
            what, example, word_quote(text).text, (int)strcspn(what, " "), what);
    const char *cure = "JSON has straight double quotes, and no comments or trailing commas";
    bool goes_on = json_error_code(syntax) == json_error_end_of_input_expected;
    if (json_error_code(syntax) == json_error_duplicate_key)
        cure = "keep one";
    else if (json_error_code(syntax) == json_error_invalid_utf8)
        cure = "save it as UTF-8";
    else if (goes_on)
        cure = "put them all in one list, such as ";
    return error_set(err, STATUS_BAD_PIPELINE, "the %s is not valid JSON at line %d, column %d: %s; %s%s",
                     what, syntax->line, syntax->column, syntax->text, cure, goes_on ? example : "");
}

Status request_load_json(Bytes json, const char *what, const char *example, json_t **root, Error *err)
{
    if (json.size > REQUEST_MAX_JSON_BYTES)
        return error_set(err, STATUS_BAD_PIPELINE, "the %s is %zu bytes of JSON; the limit is %d", what,
                         json.size, REQUEST_MAX_JSON_BYTES);
    if (json.size >= 3 && !memcmp(json.data, "\xef\xbb\xbf", 3)) /* a byte order mark */
        json = (Bytes){json.data + 3, json.size - 3};
    json_error_t syntax;
    *root = json_loadb((const char *)json.data, json.size, JSON_REJECT_DUPLICATES, &syntax);
    return *root ? STATUS_OK : refuse_syntax(json, what, example, &syntax, err);
}

Status request_parse_json(Request *request, Bytes json, Error *err)
{
    if (request->step_count)
        return error_set(err, STATUS_BAD_PIPELINE,
                         "both the path and the form field \"pipeline\" hold steps; use one or the other");
    json_auto_t *root = NULL;
    if (request_load_json(json, "pipeline", EXAMPLE, &root, err))
        return err->status;
    return request_add_json_steps(request, root, err);
}
